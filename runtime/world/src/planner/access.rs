//! What each step reads and writes, and what follows from that for scratch columns.

use std::collections::BTreeSet;

use myriad_kernel::ir::{ColumnId, ColumnRef, Input, Op, TableId};
use myriad_kernel::{Result, passes};

use super::column_after;
use crate::plan::{Pass, Plan, Reduction, Step, Task, WORLD_TABLE};

/// The columns that a step touches, by the way in which it touches them.
#[derive(Default)]
pub(super) struct Access {
    pub loads: BTreeSet<ColumnRef>,
    pub stores: BTreeSet<ColumnRef>,
    pub gathers: BTreeSet<ColumnRef>,
    pub scatters: BTreeSet<ColumnRef>,
}

fn within(
    table: TableId,
    columns: impl IntoIterator<Item = ColumnId>,
) -> impl Iterator<Item = ColumnRef> {
    columns.into_iter().map(move |column| ColumnRef { table, column })
}

impl Access {
    /// Barriers and resizes have none: they deal in whole rows.
    pub fn of(step: &Step) -> Self {
        let (loads, stores) = match step {
            Step::Pass(pass) => return Self::of_pass(pass),
            Step::Barrier(_) | Step::Resize(_) | Step::Publish(_) => return Self::default(),
            Step::Index(index) => (
                within(
                    index.members,
                    [index.cell].into_iter().chain(index.ranking.map(|ranking| ranking.lot)),
                )
                .collect(),
                within(index.members, index.ranking.map(|ranking| ranking.rank))
                    .chain([index.count])
                    .collect(),
            ),
            Step::Sort(sort) => (
                sort.sources
                    .iter()
                    .flat_map(|source| {
                        within(source.table, source.columns.iter().copied().chain([source.key]))
                    })
                    .collect(),
                within(sort.target, sort.columns.iter().copied()).chain([sort.starts]).collect(),
            ),
            Step::Scan(scan) => (
                within(scan.table, [scan.terms]).collect(),
                within(scan.table, [scan.low, scan.high]).collect(),
            ),
            Step::Repeat(repeat) => {
                (within(WORLD_TABLE, [repeat.again]).collect(), BTreeSet::new())
            }
            Step::Host(turn) => {
                let read = match turn.task {
                    Task::Run { rounds, .. } => rounds,
                    Task::Repeat(repeat) => Some(repeat.again),
                    Task::Sync | Task::End => None,
                };
                (within(WORLD_TABLE, read).collect(), BTreeSet::new())
            }
        };
        Self { loads, stores, ..Self::default() }
    }

    pub fn of_pass(pass: &Pass) -> Self {
        let mut access = Self::default();
        let own = |column| ColumnRef { table: pass.table, column };
        for op in pass.kernel.ops() {
            match *op {
                Op::Load(column) => access.loads.insert(own(column)),
                Op::Store { column, .. } => access.stores.insert(own(column)),
                Op::Gather { source, .. } => access.gathers.insert(source),
                Op::Input(Input::World(column)) => {
                    access.gathers.insert(ColumnRef { table: WORLD_TABLE, column })
                }
                Op::Scatter { target, .. } => access.scatters.insert(target),
                _ => false,
            };
        }
        for output in &pass.outputs {
            let high =
                (output.reduction == Reduction::SumWords).then(|| column_after(output.column, 1));
            access.stores.extend(within(WORLD_TABLE, [output.column].into_iter().chain(high)));
        }
        access
    }

    /// The columns whose earlier contents matter.
    pub fn into_reads(self) -> impl Iterator<Item = ColumnRef> {
        self.loads.into_iter().chain(self.gathers).chain(self.scatters)
    }

    fn touches(&self, column: &ColumnRef) -> bool {
        [&self.loads, &self.stores, &self.gathers, &self.scatters]
            .iter()
            .any(|columns| columns.contains(column))
    }

    /// The columns that one of the two steps changes, and the other touches.
    pub fn shared_with<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = ColumnRef> {
        let disturbed = |a: &'a Self, b: &'a Self| {
            a.stores.iter().chain(&a.scatters).filter(|column| b.touches(column))
        };
        BTreeSet::from_iter(disturbed(self, other).chain(disturbed(other, self)).copied())
            .into_iter()
    }

    /// Whether the two steps can change places.
    pub fn commutes_with(&self, other: &Self) -> bool {
        self.shared_with(other).next().is_none()
    }

    /// Whether one row can finish both passes before another row begins the first.
    pub fn interleaves_with(&self, other: &Self) -> bool {
        let disturbs = |a: &Self, b: &Self| {
            let is_read = |column: &ColumnRef| {
                b.loads.contains(column) || b.gathers.contains(column) || b.stores.contains(column)
            };
            !a.stores.is_disjoint(&b.gathers) || a.scatters.iter().any(is_read)
        };
        !disturbs(self, other) && !disturbs(other, self)
    }
}

impl Step {
    /// The columns whose earlier contents matter to the step, unless it only moves whole rows.
    pub fn reads(&self) -> impl Iterator<Item = ColumnRef> + use<> {
        Access::of(self).into_reads()
    }

    /// The columns that the step may change, unless it only moves whole rows.
    pub fn writes(&self) -> impl Iterator<Item = ColumnRef> + use<> {
        let access = Access::of(self);
        access.stores.into_iter().chain(access.scatters)
    }
}

/// Has each barrier and each turn of the host's carry the scratch that a later step reads, and drops the stores to an
/// entity's scratch that none does.
pub(super) fn keep_live_scratch(plan: &Plan, steps: &mut [Step]) -> Result<()> {
    let is_scratch = |at: &ColumnRef| {
        !plan.table(at.table).is_derived && at.column.index() >= plan.table(at.table).state_columns
    };
    let step_back = |live: &mut BTreeSet<ColumnRef>, step: &Step| {
        let access = Access::of(step);
        live.retain(|column| !access.stores.contains(column));
        live.extend(access.into_reads().filter(is_scratch));
    };
    let mut live = BTreeSet::new();
    for at in (0..steps.len()).rev() {
        if let Some(repeat) = steps[at].repeat() {
            let mut at_top = BTreeSet::new();
            steps[at - repeat.length..at]
                .iter()
                .rev()
                .for_each(|step| step_back(&mut at_top, step));
            live.append(&mut at_top);
        }
        match &mut steps[at] {
            Step::Barrier(barrier) => {
                for change in &mut barrier.changes {
                    change.carried = live
                        .iter()
                        .filter(|column| column.table == change.table)
                        .map(|column| column.column)
                        .collect();
                }
            }
            Step::Pass(pass) if plan.table(pass.table).holds_entities => {
                let table = pass.table;
                let is_dead = |at| is_scratch(&at) && !live.contains(&at);
                passes::drop_stores(&mut pass.kernel, |column| {
                    is_dead(ColumnRef { table, column })
                })?;
            }
            _ => {}
        }
        step_back(&mut live, &steps[at]);
        if let Step::Host(turn) = &mut steps[at] {
            turn.carried = live.iter().copied().collect();
        }
    }
    Ok(())
}
