//! Finds the columns that a later pass overwrites before anything can read them.

use std::collections::BTreeSet;

use myriad_kernel::ir::{Bound, ColumnId, ColumnRef, Op};
use myriad_kernel::{Result, passes};

use crate::plan::{Plan, Step};

impl Plan {
    /// Whether a world may stop just before this step, to wait for room or for the host.
    pub fn may_stop_before(&self, step: &Step) -> bool {
        match step {
            Step::Pass(pass) => {
                let mut queues = pass.kernel.pushes().into_iter();
                queues.any(|(queue, _)| self.queues[queue.index()].bound == Bound::Counted)
            }
            Step::Barrier(_) | Step::Resize(_) | Step::Host(_) => true,
            Step::Index(_) | Step::Sort(_) | Step::Scan(_) | Step::Publish(_) | Step::Repeat(_) => {
                false
            }
        }
    }

    /// For each of `steps`, the columns that it loads or stores in its own rows, and whose contents
    /// no longer matter once it is over.
    pub fn spent_columns(&self, steps: &[Step]) -> Vec<BTreeSet<ColumnId>> {
        let mut spent = vec![BTreeSet::new(); steps.len()];
        let mut doomed = BTreeSet::new();
        for (step, spent) in steps.iter().zip(&mut spent).rev() {
            if let Step::Pass(pass) = step {
                let own = |column| ColumnRef { table: pass.table, column };
                let touched = pass.kernel.ops().filter_map(|op| match *op {
                    Op::Load(column) | Op::Store { column, .. } => Some(column),
                    _ => None,
                });
                spent.extend(touched.filter(|column| doomed.contains(&own(*column))));
                doomed.extend(step.writes().filter(|written| written.table == pass.table));
            }
            step.reads().for_each(|read| _ = doomed.remove(&read));
            // Other steps may be put off, skipped or gone back over.
            if !matches!(step, Step::Pass(_) | Step::Scan(_)) || self.may_stop_before(step) {
                doomed.clear();
            }
        }
        spent
    }
}

/// Leaves out each store that nothing reads.
pub(super) fn drop_overwritten_stores(plan: &Plan, steps: &mut [Step]) -> Result<()> {
    for (spent, step) in plan.spent_columns(steps).into_iter().zip(steps) {
        if let Step::Pass(pass) = step {
            passes::drop_stores(&mut pass.kernel, |column| spent.contains(&column))?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::Model;

    /// How many passes of the fused plan store the cells' words, if `body` comes between two systems.
    fn stores_with(body: &str) -> usize {
        let manifest = r#"
            grids.line = { size = [9, 1], edges = "wrap", components = ["Word"] }
            kinds.Eye = { components = ["Seen"], count = 1 }
            systems = [{ name = "draw" }, { name = "look" }, { name = "shift" }]
        "#;
        let code = format!(
            "struct Word {{ bits: u32 }}
            struct Seen {{ bits: u32 }}
            fn draw(word: ptr<function, Word>) {{ word.bits += rand_u32(); }}
            fn look(seen: ptr<function, Seen>) {{ {body} }}
            fn shift(word: ptr<function, Word>) {{ word.bits = Word_at(cell() + 1).bits; }}"
        );
        let model = Model::from_text(manifest, &code).unwrap();
        let plan = model.plan(true);
        let written = plan.tick.iter().flat_map(|step| step.writes());
        written.filter(|at| plan.table(at.table).columns[at.column.index()] == "Word.bits").count()
    }

    #[test]
    fn a_store_stays_only_if_something_may_read_it_before_the_next() {
        let bodies = ["seen.bits++;", "seen.bits = Word_at(vec2(0)).bits;", "despawn();"];
        assert_eq!(bodies.map(stores_with), [1, 2, 2]);
    }
}
