//! Spells the instructions of a kernel that touch storage.

use std::collections::BTreeSet;

use myriad_kernel::ir::{Bound, ColumnRef, Combine, Input, Kernel, Op, QueueId, TableId, Value};
use myriad_kernel::print;
use myriad_world::executor::Pool;
use myriad_world::plan::WORLD_TABLE;

use super::tally::Tally;
use crate::shader::Shader;
use crate::storage::{Array, MOST_ROWS_PER_THREAD};

/// With no more loads than this to a row, too few are under way at once to keep memory busy.
const MOST_LOADED_AHEAD: usize = 2;

/// Which of a pass's two runs a kernel is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Run {
    /// It only counts its pushes.
    Counting,
    Working,
}

/// Writes `run_rows`. It leaves each row's results in `despawned`, `pushed<queue>` and
/// `term<slot>`, and calls `end_row`.
pub fn write_rows_function(
    shader: &mut Shader,
    table: TableId,
    (kernel, run): (&Kernel, Run),
    has_one_row: bool,
) {
    let tally = Tally::of_kernel(shader.layout, table, kernel);
    tally.write(shader);
    let loads = kernel.ops().filter(|op| matches!(op, Op::Load(_))).count();
    let loads_ahead = !has_one_row && loads <= MOST_LOADED_AHEAD;
    let [helpers, prologue, row_prologue] = Default::default();
    let mut speller =
        Speller { shader, table, run, tally, loads_ahead, helpers, prologue, row_prologue };
    let [uniforms, row] = print::wgsl(kernel, &mut |inst| speller.spell(&inst.op));
    let Speller { helpers, prologue, row_prologue, .. } = speller;
    let [helpers, prologue, row_prologue] =
        [helpers, prologue, row_prologue].map(String::from_iter);
    let mut rows = format!("{row_prologue}{row}end_row();\n");
    if !has_one_row {
        rows = format!("while here.exists {{\n{rows}here = next_place(here);\n}}\n");
    }
    shader.code(helpers).code(format!("fn run_rows() {{\n{prologue}{uniforms}{rows}}}"));
}

struct Speller<'s, 'l> {
    shader: &'s mut Shader<'l>,
    table: TableId,
    run: Run,
    tally: Tally,
    loads_ahead: bool,
    /// Declarations that go before the function, and statements that open it and each row.
    helpers: BTreeSet<String>,
    prologue: BTreeSet<String>,
    row_prologue: BTreeSet<String>,
}

impl Speller<'_, '_> {
    fn spell(&mut self, op: &Op) -> String {
        let own = |column| ColumnRef { table: self.table, column };
        match op {
            Op::Input(Input::Row) => "here.row".to_owned(),
            Op::Input(Input::RowQuotient(number)) => {
                format!("here.row / {}", self.constant(*number))
            }
            Op::Input(Input::Tick) => "world_field(TICK, here.world) + clock.circuit".to_owned(),
            Op::Input(Input::Constant(number)) => self.constant(*number),
            Op::Input(Input::Rows(TableId(table))) => {
                format!("pool_field(USED, {table}u, here.world)")
            }
            Op::Input(Input::World(column)) => {
                let total = self.column(ColumnRef { table: WORLD_TABLE, column: *column });
                format!("{total}({})", self.first_row(WORLD_TABLE))
            }
            Op::Load(column) if self.loads_ahead => self.load_ahead(own(*column)),
            Op::Load(column) => format!("{}(here.at)", self.column(own(*column))),
            Op::Store { column, value } => {
                format!("set_{}(here.at, {value});", self.column(own(*column)))
            }
            Op::Gather { source, row } => {
                format!("{}({} + {row})", self.column(*source), self.first_row(source.table))
            }
            Op::Scatter { combine, target, row, value } => {
                let first = self.first_row(target.table);
                format!("{}({first} + {row}, {value})", self.scatter(*combine, *target))
            }
            Op::Push { queue, record } => self.push(*queue, record),
            Op::Despawn => "despawned = true;".to_owned(),
            Op::Output { slot, value } => format!("term{slot} = {value};"),
            Op::Fault { .. } => "faulted = true;".to_owned(),
            _ => unreachable!("the printer spells all that does not touch storage"),
        }
    }

    fn constant(&mut self, number: u32) -> String {
        self.shader.world_constant(number, "here.world")
    }

    fn column(&mut self, column: ColumnRef) -> String {
        let name = format!("table{}_column{}", column.table.0, column.column.0);
        self.shader.array(&name, Array::Column(column));
        name
    }

    /// The row's word of a column that the thread loads for all its rows at once.
    fn load_ahead(&mut self, column: ColumnRef) -> String {
        let name = self.column(column);
        let load = |row| {
            let at = format!("here.at + {row}u * LANES");
            format!("if {at} < here.end {{ ahead_{name}[{row}] = {name}({at}); }}\n")
        };
        let loads: String = (0..MOST_ROWS_PER_THREAD).map(load).collect();
        self.prologue.insert(format!("var ahead_{name}: vec4u;\n{loads}"));
        self.row_prologue.insert(format!(
            "let own_{name} = ahead_{name}.x; ahead_{name} = ahead_{name}.yzww;\n"
        ));
        format!("own_{name}")
    }

    /// The position of the world's first row in a table.
    fn first_row(&mut self, TableId(table): TableId) -> String {
        self.prologue
            .insert(format!("let first{table} = pool_field(FIRST, {table}u, here.world);\n"));
        format!("first{table}")
    }

    /// After a fault a row number may be anything, and could reach into another world.
    fn scatter(&mut self, combine: Combine, target: ColumnRef) -> String {
        let function = self.tally.function(self.shader, combine, target);
        self.helpers.insert(format!(
            "fn scatter_{function}(at: u32, word: u32) -> u32 {{\n\
             var found = 0u; if !faulted {{ found = {function}(at, word); }} return found;\n}}\n"
        ));
        format!("scatter_{function}")
    }

    fn push(&mut self, queue: QueueId, record: &[Value]) -> String {
        let number = queue.0;
        let count = format!("pushed{number}++;");
        if self.run == Run::Counting {
            return count;
        }
        let position = match self.shader.layout.plan.queues[queue.index()].bound {
            Bound::AtMost(_) => format!("pushed{number} * args.table.capacity + here.at"),
            Bound::Counted => format!("{} + pushed{number}", self.first_record(queue)),
        };
        let mut stores = String::new();
        for (word, value) in (0..).zip(record) {
            let name = format!("queue{number}_word{word}");
            self.shader.array(&name, Array::Records(queue, word));
            stores += &format!("set_{name}(record, {value}); ");
        }
        format!("if !faulted {{ let record = {position}; {stores}{count} }}")
    }

    /// The position of this row's first record in a counted queue.
    fn first_record(&mut self, queue: QueueId) -> String {
        let (number, pool) = (queue.0, self.shader.layout.pool_id(Pool::Records(queue)).0);
        self.shader.array(format!("queue{number}_prefixes"), Array::Offsets(queue));
        self.shader.array(format!("queue{number}_blocks"), Array::OffsetBlocks(queue));
        self.helpers.insert(format!(
            "fn queue{number}_before(at: u32) -> u32 {{\n\
             return queue{number}_prefixes(at) + queue{number}_blocks(at / SCAN_BLOCK);\n}}\n"
        ));
        self.row_prologue.insert(format!(
            "let first_record{number} = pool_field(FIRST, {pool}u, here.world) \
             + queue{number}_before(here.at) - queue{number}_before(here.first);\n"
        ));
        format!("first_record{number}")
    }
}
