//! Lets a workgroup combine the scatters that many of its rows aim at one address.

use std::collections::{BTreeMap, BTreeSet};

use myriad_kernel::ir::{ColumnId, ColumnRef, Combine, Kernel, Op, TableId};
use myriad_shaders::engine;

use crate::shader::Shader;
use crate::storage::{Array, Layout};

const SLOTS: u32 = 64;
/// With their tables' owners, these take at most half of the least workgroup memory.
const MOST_COLUMNS: usize = 16;
/// Below this many rows to a target, two barriers cost more than the atomics that they save.
const CROWDED: u64 = 16;

#[derive(Clone, Copy)]
struct Tallied {
    combine: Combine,
    /// Whether it is a low word of a wider sum, which goes on in the next column.
    carries: bool,
}

/// The columns that one shader combines in its workgroup.
#[derive(Default)]
pub struct Tally(BTreeMap<ColumnRef, Tallied>);

impl Tally {
    /// For a pass in which each row of `table` adds to one column.
    pub fn of_counts(layout: &Layout, table: TableId, counts: ColumnRef) -> Self {
        let column = (counts, Tallied { combine: Combine::Add, carries: false });
        Self(is_crowded(layout, table, counts.table).then_some(column).into_iter().collect())
    }

    pub fn of_kernel(layout: &Layout, table: TableId, kernel: &Kernel) -> Self {
        let mut read = BTreeSet::new();
        kernel.ops().for_each(|op| op.for_each_operand(|operand| _ = read.insert(operand)));
        let mut tables: BTreeMap<TableId, BTreeMap<ColumnRef, Tallied>> = BTreeMap::new();
        for (value, inst) in kernel.iter() {
            if let Op::Scatter { combine, target, .. } = inst.op {
                let columns = tables.entry(target.table).or_default();
                let column = columns.entry(target).or_insert(Tallied { combine, carries: false });
                column.carries |= read.contains(&value);
            }
        }
        let mut tally = Self::default();
        for (target, columns) in tables {
            let adds = |at| columns.get(&at).is_some_and(|column| column.combine == Combine::Add);
            let is_sum = |at: ColumnRef| {
                adds(at) && adds(ColumnRef { column: ColumnId(at.column.0 + 1), ..at })
            };
            if is_crowded(layout, table, target)
                && tally.0.len() + columns.len() <= MOST_COLUMNS
                && columns.iter().all(|(at, column)| !column.carries || is_sum(*at))
            {
                tally.0.extend(columns);
            }
        }
        tally
    }

    /// The name of a function of a position and a word, which combines them and gives what it found.
    pub fn function(&self, shader: &mut Shader, combine: Combine, target: ColumnRef) -> String {
        let direct = direct_function(shader, combine, target);
        if self.0.contains_key(&target) { format!("tally_{direct}") } else { direct }
    }

    /// Writes those functions, `open_tally` and `close_tally`.
    pub fn write(&self, shader: &mut Shader) {
        let tables: BTreeSet<TableId> = self.0.keys().map(|target| target.table).collect();
        let [mut open, mut close] = [const { String::new() }; 2];
        for (number, (target, Tallied { combine, carries })) in self.0.iter().enumerate() {
            let table = tables.range(..target.table).count();
            let direct = direct_function(shader, *combine, *target);
            let atomic = if *combine == Combine::Add { "atomicAdd" } else { "atomicMax" };
            shader.code(format!(
                "fn tally_{direct}(at: u32, word: u32) -> u32 {{\n\
                 if !takes_tally_slot({table}u, at) {{ return {direct}(at, word); }}\n\
                 return {atomic}(&tally_words[tally_slot({number}u, at)], word);\n}}"
            ));
            let owner = format!("&tally_owners[tally_slot({table}u, lane)]");
            let own = format!("&tally_words[tally_slot({number}u, lane)]");
            open += &format!("atomicStore({owner}, 0u); atomicStore({own}, 0u);\n");
            close += &format!(
                "{{ let word = atomicLoad({own}) + carry; var wraps = word < carry;\n\
                 if word != 0u {{ wraps = {direct}(atomicLoad({owner}) - 1u, word) + word < word; }}\n\
                 carry = u32(wraps && {carries}); }}\n"
            );
        }
        if !tables.is_empty() {
            shader
                .code(engine::TALLY)
                .constant("TALLY_SLOTS", SLOTS)
                .constant("TALLY_TABLES", tables.len() as u32)
                .constant("TALLY_COLUMNS", self.0.len() as u32);
            open = format!("if lane < TALLY_SLOTS {{\n{open}}}\nworkgroupBarrier();");
            close = format!(
                "workgroupBarrier();\nif lane < TALLY_SLOTS {{\nvar carry = 0u;\n{close}}}"
            );
        }
        shader.code(format!("fn open_tally(lane: u32) {{\n{open}\n}}"));
        shader.code(format!("fn close_tally(lane: u32) {{\n{close}\n}}"));
    }
}

fn is_crowded(layout: &Layout, table: TableId, target: TableId) -> bool {
    let [rows, targets] = [table, target].map(|table| u64::from(layout.pool(table).capacity()));
    rows >= CROWDED * targets
}

/// The function that combines a word straight into storage.
fn direct_function(shader: &mut Shader, combine: Combine, target: ColumnRef) -> String {
    let name = format!("table{}_target{}", target.table.0, target.column.0);
    shader.atomic_array(&name, Array::Column(target));
    match combine {
        Combine::Add => format!("add_{name}"),
        Combine::Max | Combine::Sole => format!("max_{name}"),
    }
}
