//! Describes the steps of a plan to people.

use myriad_kernel::ir::{Op, TableId};

use crate::plan::{Label, Plan, Step};

impl Step {
    /// What the step does, in the model's terms.
    pub fn describe(&self, plan: &Plan) -> String {
        let name = |table: TableId| plan.table(table).name.as_str();
        match self {
            Self::Pass(pass) => {
                let parts = pass
                    .labels
                    .iter()
                    .map(|(Label::System(part) | Label::Engine(part))| part.as_str());
                format!("{}: {}", name(pass.table), parts.collect::<Vec<_>>().join(" + "))
            }
            Self::Index(index) => format!("{}: index by cell", name(index.members)),
            Self::Resize(resize) => format!("{}: resize", name(resize.table)),
            Self::Sort(sort) => format!("{}: sort", name(sort.target)),
            Self::Scan(scan) => format!("{}: running totals", name(scan.table)),
            Self::Publish(queue) => {
                format!("{}: publish events", name(plan.queues[queue.index()].source))
            }
            Self::Repeat(repeat) => format!("repeat the last {} steps", repeat.length),
            Self::Host(_) => "the host's turn".into(),
            Self::Barrier(barrier) => {
                format!(
                    "{}: barrier",
                    barrier
                        .changes
                        .iter()
                        .map(|change| name(change.table))
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            }
        }
    }

    /// The bytes of its own rows that a pass loads and stores, with so many rows in each table.
    pub fn streamed_bytes(&self, rows: &[u32]) -> Option<u64> {
        let Self::Pass(pass) = self else { return None };
        let columns =
            pass.kernel.ops().filter(|op| matches!(op, Op::Load(_) | Op::Store { .. })).count();
        Some(4 * columns as u64 * u64::from(rows[pass.table.index()]))
    }
}
