//! Finds the columns that hold nothing whenever a world stops running. The worlds of a batch borrow
//! those from their thread, in whose cache they then stay.

use std::collections::BTreeSet;

use myriad_kernel::ir::ColumnRef;
use myriad_world::plan::{Plan, Step, WORLD_TABLE};

use crate::generate::Binding;
use myriad_world::join::Join;

/// The columns that a world must have to itself.
pub struct Lasting(BTreeSet<ColumnRef>);

impl Lasting {
    /// The state, and the scratch that some step may read after a stop with no write in between.
    pub fn of(plan: &Plan, joins: &[Join]) -> Self {
        let steps = Vec::from_iter(plan.steps());
        let loops =
            steps.iter().enumerate().filter_map(|(at, step)| Some(at - step.repeat()?.length));
        let entries = Vec::from_iter(loops.chain([plan.tick_steps().start, plan.tick_steps().end]));
        let (mut lasting, mut written) = (BTreeSet::new(), BTreeSet::new());
        for (at, step) in steps.iter().enumerate() {
            if entries.contains(&at) || plan.may_stop_before(step) {
                written.clear();
            }
            // A join reads both of its sides at the second.
            let join = joins.iter().find(|join| join.positions[1] == at);
            let first_side = join.map(|join| steps[join.positions[0]]);
            let reads = step.reads().chain(first_side.into_iter().flat_map(Step::reads));
            lasting.extend(reads.filter(|column| !written.contains(column)));
            written.extend(step.writes());
        }
        Self(lasting)
    }

    pub fn includes(&self, plan: &Plan, binding: Binding) -> bool {
        match binding {
            Binding::Column(at) | Binding::SmallCounts(at) => {
                at.table == WORLD_TABLE
                    || at.column.index() < plan.table(at.table).state_columns
                    || self.0.contains(&at)
            }
            Binding::Mirror(_) => true,
            // A world that stops with records in a list takes a copy of them.
            Binding::Dead(_) | Binding::Field(..) | Binding::Tallies(_) => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use myriad_world::Model;
    use myriad_world::join::with_joins;

    use super::*;

    fn lasting_scratch(model: &str) -> Vec<String> {
        let (plan, joins) = with_joins(Model::load(model).unwrap().plan(true)).unwrap();
        let scratch = Lasting::of(&plan, &joins).0.into_iter().filter(|at| {
            at.table != WORLD_TABLE && at.column.index() >= plan.table(at.table).state_columns
        });
        scratch.map(|at| plan.table(at.table).columns[at.column.index()].clone()).collect()
    }

    #[test]
    fn only_scratch_that_outlives_a_stop_lasts() {
        assert_eq!(lasting_scratch("wolf-sheep"), ["best lot in `graze`"]);
        // Keys are found before the world asks for room to sort by them.
        assert_eq!(lasting_scratch("circles"), ["key"]);
    }
}
