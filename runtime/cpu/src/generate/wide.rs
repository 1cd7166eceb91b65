//! Spells the copying of many columns of one row as a loop. Written out, a genome of a hundred words
//! takes seconds to compile, and leaves the CPU little room to overlap its misses of the cache.

use std::collections::{BTreeSet, HashMap};

use myriad_kernel::ir::{Bound, ColumnId, ColumnRef, Input, Inst, Kernel, Op, QueueId, Value};
use myriad_world::plan::{Pass, Plan};

use super::function::{Function, list};
use super::{Binding, is_grid};

/// Fewer columns are better off in registers.
const LEAST_COLUMNS: usize = 16;

/// The wide copies of a kernel.
#[derive(Default)]
pub struct Wide {
    /// For the first of some gathers that follow each other from one row: all their columns.
    firsts: HashMap<(ColumnRef, Value, Value), Vec<ColumnRef>>,
    /// For the others, once the first is spelled: where each word then is.
    gathered: HashMap<(ColumnRef, Value, Value), String>,
    /// The columns that are loaded only to be copied to a queue.
    pub passed_on: BTreeSet<ColumnId>,
}

impl Wide {
    pub fn of(plan: &Plan, pass: &Pass, kernel: &Kernel, counts: &BTreeSet<ColumnRef>) -> Self {
        let mut wide = Self::default();
        let gather = |inst: &Inst| match inst.op {
            Op::Gather { source, row } if !counts.contains(&source) => Some((source, row)),
            _ => None,
        };
        let place = |inst: &Inst| gather(inst).map(|(_, row)| (row, inst.guard));
        let mut depth = 0;
        for run in kernel.insts.chunk_by(|a, b| place(a).is_some() && place(a) == place(b)) {
            match run[0].op {
                Op::Loop => depth += 1,
                Op::Repeat { .. } => depth -= 1,
                // Only outside loops is each instruction spelled once, and in order.
                _ if depth > 0 || run.len() < LEAST_COLUMNS || is_grid(plan, pass) => {}
                Op::Gather { row, .. } if kernel[row].op == Op::Input(Input::Row) => {}
                Op::Gather { source, row } if !kernel[row].uniform => {
                    let sources = run.iter().filter_map(gather).map(|(source, _)| source);
                    wide.firsts.insert((source, row, run[0].guard), sources.collect());
                }
                _ => {}
            }
        }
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
            return self.wide.gathered.get(&(source, row, guard)).cloned();
        };
        let views = self.views(sources.iter().map(|source| Binding::Column(*source)));
        let words = self.variable(&format!("[splat(0); {}]", sources.len()));
        for (at, source) in sources.into_iter().enumerate() {
            self.wide.gathered.insert((source, row, guard), format!("{words}[{at}]"));
        }
        let rows = format!("select({guard}, {row}, splat(0))");
        Some(format!("{{ look_up_each(&mut {words}, &{views}, {rows}); {words}[0] }}"))
    }

    /// The name of an array of views.
    pub fn views(&mut self, bindings: impl Iterator<Item = Binding>) -> String {
        let views = list(bindings.map(|binding| self.bind(binding)));
        self.variable(&views)
    }
}
