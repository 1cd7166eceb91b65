//! Spells the copying of many columns of one row as a loop. Written out, a genome of a hundred words
//! takes seconds to compile, and leaves the CPU little room to overlap its misses of the cache.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use myriad_kernel::ir::{
    Bound, ColumnId, ColumnRef, Input, Inst, Kernel, Op, QueueId, TableId, Value,
};
use myriad_world::plan::{GENERATION_COLUMN, Pass, Plan, Step, Table};

use super::function::{Function, list};
use super::{Binding, is_grid};

/// Fewer columns are better off in registers.
pub const LEAST_COLUMNS: usize = 16;

/// For some tables, the ascending columns that are also kept row by row.
pub type Mirrored = BTreeMap<TableId, Vec<ColumnId>>;

/// The columns that are gathered many at a time, and that nothing changes after an entity's birth.
pub fn mirrored(plan: &Plan) -> Mirrored {
    let running = || plan.steps().skip(plan.setup.len());
    let is_wide = |table: &Table| table.holds_entities && table.state_columns > LEAST_COLUMNS;
    let mut mirrored = Mirrored::new();
    if !plan.tables.iter().any(is_wide) || running().any(|step| matches!(step, Step::Host(_))) {
        return mirrored;
    }
    let written = BTreeSet::from_iter(running().flat_map(Step::writes));
    let is_fixed = |at: &ColumnRef| {
        let table = plan.table(at.table);
        let fields = GENERATION_COLUMN.index() + 1..table.state_columns;
        is_wide(table) && fields.contains(&at.column.index()) && !written.contains(at)
    };
    let mut columns = BTreeSet::new();
    for step in running() {
        let Step::Pass(pass) = step else { continue };
        let runs = wide_gathers(plan, pass, &pass.kernel, &BTreeSet::new());
        columns.extend(
            runs.into_iter()
                .filter(|run| run.sources.iter().all(is_fixed))
                .flat_map(|run| run.sources),
        );
    }
    columns.into_iter().for_each(|at| mirrored.entry(at.table).or_default().push(at.column));
    mirrored
}

/// Many gathers that follow each other, from one row.
struct Gathers {
    row: Value,
    guard: Value,
    sources: Vec<ColumnRef>,
}

fn wide_gathers(
    plan: &Plan,
    pass: &Pass,
    kernel: &Kernel,
    counts: &BTreeSet<ColumnRef>,
) -> Vec<Gathers> {
    let gather = |inst: &Inst| match inst.op {
        Op::Gather { source, row } if !counts.contains(&source) => Some((source, row)),
        _ => None,
    };
    let place = |inst: &Inst| gather(inst).map(|(_, row)| (row, inst.guard));
    let (mut depth, mut found) = (0, Vec::new());
    for run in kernel.insts.chunk_by(|a, b| place(a).is_some() && place(a) == place(b)) {
        match run[0].op {
            Op::Loop => depth += 1,
            Op::Repeat { .. } => depth -= 1,
            // Only outside loops is each instruction spelled once, and in order.
            _ if depth > 0 || run.len() < LEAST_COLUMNS || is_grid(plan, pass) => {}
            Op::Gather { row, .. } if kernel[row].op == Op::Input(Input::Row) => {}
            Op::Gather { row, .. } if !kernel[row].uniform => {
                let sources = run.iter().filter_map(gather).map(|(source, _)| source).collect();
                found.push(Gathers { row, guard: run[0].guard, sources });
            }
            _ => {}
        }
    }
    found
}

/// The wide copies of a kernel.
#[derive(Default)]
pub struct Wide {
    /// For the first of some gathers that follow each other from one row: all their columns.
    firsts: HashMap<(ColumnRef, Value, Value), Vec<ColumnRef>>,
    /// For each of those gathers, once the first is spelled: the array and the place that it is in.
    gathered: HashMap<(ColumnRef, Value, Value), (String, usize)>,
    /// The columns that are loaded only to be copied to a queue.
    pub passed_on: BTreeSet<ColumnId>,
}

impl Wide {
    pub fn of(plan: &Plan, pass: &Pass, kernel: &Kernel, counts: &BTreeSet<ColumnRef>) -> Self {
        let runs = wide_gathers(plan, pass, kernel, counts).into_iter();
        let firsts = runs.map(|run| ((run.sources[0], run.row, run.guard), run.sources));
        let mut wide = Self { firsts: firsts.collect(), ..Self::default() };
        let mut used = BTreeSet::new();
        for op in kernel.ops() {
            let copies = match op {
                Op::Push { queue, record } => copies(plan, kernel, counts, *queue, record),
                _ => Vec::new(),
            };
            wide.passed_on.extend(copies.iter().map(|(_, column)| *column));
            op.for_each_operand(|operand| match kernel[operand].op {
                Op::Load(column) if copies.is_empty() => _ = used.insert(column),
                _ => {}
            });
        }
        wide.passed_on.retain(|column| !used.contains(column));
        wide
    }

    /// The array and the place in which a gather that has been spelled has left its words.
    pub fn place_of(&self, inst: &Inst) -> Option<(&str, usize)> {
        let Op::Gather { source, row } = inst.op else { return None };
        self.gathered.get(&(source, row, inst.guard)).map(|(array, at)| (array.as_str(), *at))
    }
}

/// The words of a record that are columns of the parent as they are, if those are many.
pub fn copies(
    plan: &Plan,
    kernel: &Kernel,
    counts: &BTreeSet<ColumnRef>,
    queue: QueueId,
    record: &[Value],
) -> Vec<(usize, ColumnId)> {
    let queue = plan.queues[queue.index()];
    let copy = |(word, value): (usize, &Value)| match kernel[*value].op {
        Op::Load(column) if !counts.contains(&ColumnRef { table: queue.source, column }) => {
            Some((word, column))
        }
        _ => None,
    };
    let copies = Vec::from_iter(record.iter().enumerate().filter_map(copy));
    if queue.bound == Bound::AtMost(1) && copies.len() >= LEAST_COLUMNS {
        copies
    } else {
        Vec::new()
    }
}

impl Function<'_> {
    /// A gather, if it is one of many from its row.
    pub fn wide_gather(&mut self, source: ColumnRef, row: Value, guard: Value) -> Option<String> {
        let Some(sources) = self.wide.firsts.get(&(source, row, guard)).cloned() else {
            let (words, at) = self.wide.gathered.get(&(source, row, guard))?;
            return Some(format!("{words}[{at}]"));
        };
        let words = self.variable(&format!("[splat(0); {}]", sources.len().next_multiple_of(4)));
        let rows = format!("select({guard}, {row}, splat(0))");
        let look_up = match self.place_in_mirror(&sources) {
            Some((first, width)) => {
                let view = self.bind(Binding::Mirror(source.table));
                format!("look_up_records(&mut {words}, whole({view}), {first}, {width}, {rows})")
            }
            None => {
                let views = self.views(sources.iter().map(|source| Binding::Column(*source)));
                format!("look_up_each(&mut {words}, &{views}, {rows})")
            }
        };
        for (at, source) in sources.into_iter().enumerate() {
            self.wide.gathered.insert((source, row, guard), (words.clone(), at));
        }
        Some(format!("{{ {look_up}; {words}[0] }}"))
    }

    /// If a mirror has these columns side by side: where they start in a record, and its width.
    fn place_in_mirror(&self, sources: &[ColumnRef]) -> Option<(usize, usize)> {
        let table = sources[0].table;
        let columns = self.mirrors.get(&table)?;
        let first = columns.binary_search(&sources[0].column).ok()?;
        let own = columns[first..].iter().map(|column| ColumnRef { table, column: *column });
        own.take(sources.len()).eq(sources.iter().copied()).then_some((first, columns.len()))
    }

    /// The name of an array of views.
    pub fn views(&mut self, bindings: impl Iterator<Item = Binding>) -> String {
        let views = list(bindings.map(|binding| self.bind(binding)));
        self.variable(&views)
    }
}

#[cfg(test)]
mod tests {
    use myriad_world::Model;

    use super::*;

    #[test]
    fn a_genome_is_mirrored_until_a_system_changes_it() {
        let manifest = "systems = [{ name = 'copy' }, { name = 'edit' }]
            kinds.Beast = { components = ['Genome'], count = 9 }";
        let width_with = |edit: &str| {
            let code = format!(
                "struct Genome {{ loci: array<u32, 20> }}
                fn copy(genome: Genome) {{ spawn_Beast(Genome_of(random_Beast())); }}
                fn edit(genome: ptr<function, Genome>) {{ {edit} }}"
            );
            let model = Model::from_text(manifest, &code).unwrap();
            mirrored(model.plan(true)).values().map(Vec::len).sum::<usize>()
        };
        assert_eq!(["despawn();", "genome.loci[7]++;"].map(width_with), [20, 0]);
    }
}
