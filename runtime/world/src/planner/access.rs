//! What each step reads and writes, and what follows from that for barriers.

use std::collections::BTreeSet;

use myriad_kernel::ir::{ColumnRef, Op};

use crate::plan::{Pass, Plan, Step};

/// The columns that a step touches, by the way in which it touches them.
#[derive(Default)]
pub(super) struct Access {
    pub loads: BTreeSet<ColumnRef>,
    pub stores: BTreeSet<ColumnRef>,
    pub gathers: BTreeSet<ColumnRef>,
    pub scatters: BTreeSet<ColumnRef>,
}

impl Access {
    /// A barrier has none: it moves whole rows.
    pub fn of(step: &Step) -> Self {
        match step {
            Step::Pass(pass) => Self::of_pass(pass),
            Step::Barrier(_)
            | Step::Resize(_)
            | Step::Sort(_)
            | Step::Scan(_)
            | Step::Publish(_)
            | Step::Repeat(_) => Self::default(),
            Step::Index(index) => {
                let member = |column| ColumnRef { table: index.members, column };
                Self {
                    loads: [index.cell]
                        .into_iter()
                        .chain(index.ranking.map(|ranking| ranking.lot))
                        .map(member)
                        .collect(),
                    stores: [index.count]
                        .into_iter()
                        .chain(index.ranking.map(|ranking| member(ranking.rank)))
                        .collect(),
                    ..Self::default()
                }
            }
        }
    }

    pub fn of_pass(pass: &Pass) -> Self {
        let mut access = Self::default();
        let own = |column| ColumnRef { table: pass.table, column };
        for op in pass.kernel.ops() {
            match *op {
                Op::Load(column) => access.loads.insert(own(column)),
                Op::Store { column, .. } => access.stores.insert(own(column)),
                Op::Gather { source, .. } => access.gathers.insert(source),
                Op::Scatter { target, .. } => access.scatters.insert(target),
                _ => false,
            };
        }
        access
    }

    fn touches(&self, column: &ColumnRef) -> bool {
        [&self.loads, &self.stores, &self.gathers, &self.scatters]
            .iter()
            .any(|columns| columns.contains(column))
    }

    /// Whether the two steps can change places.
    pub fn commutes_with(&self, other: &Self) -> bool {
        let disturbs =
            |a: &Self, b: &Self| a.stores.iter().chain(&a.scatters).any(|column| b.touches(column));
        !disturbs(self, other) && !disturbs(other, self)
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

/// Has each barrier carry the scratch columns that a later step reads.
pub(super) fn carry_live_scratch(plan: &Plan, steps: &mut [Step]) {
    let mut live: BTreeSet<ColumnRef> = BTreeSet::new();
    for step in steps.iter_mut().rev() {
        let access = Access::of(step);
        live.retain(|column| !access.stores.contains(column));
        let read = access.loads.into_iter().chain(access.gathers).chain(access.scatters);
        live.extend(
            read.filter(|read| read.column.index() >= plan.table(read.table).state_columns),
        );
        if let Step::Barrier(barrier) = step {
            for change in &mut barrier.changes {
                change.carried = live
                    .iter()
                    .filter(|column| column.table == change.table)
                    .map(|column| column.column)
                    .collect();
            }
        }
    }
}
