//! Finds the ranks that only ever answer "is there one of the other kind left for me?".

use myriad_kernel::ir::{Binary, ColumnId, ColumnRef, Kernel, Op, Value};
use myriad_kernel::{Emitter, Result, passes};

use super::Planner;
use super::cells::Spot;
use crate::plan::{Index, Step};

impl Planner<'_> {
    /// Sets each [`rival`](crate::plan::Ranking::rival), once all phases are planned.
    pub(super) fn name_rivals(&mut self) -> Result<()> {
        let rivals = self.plan.steps().map(|step| match step {
            Step::Index(index) => self.rival(index),
            _ => Ok(None),
        });
        let rivals = rivals.collect::<Result<Vec<_>>>()?;
        for (step, rival) in self.plan.steps_mut().zip(rivals) {
            if let Step::Index(Index { ranking: Some(ranking), .. }) = step {
                ranking.rival = rival;
            }
        }
        Ok(())
    }

    fn rival(&self, index: &Index) -> Result<Option<ColumnRef>> {
        let Some(ranking) = index.ranking else { return Ok(None) };
        let (mut uses, mut limits) = (0, Vec::new());
        for step in self.plan.steps() {
            let Step::Pass(pass) = step else { continue };
            let here =
                if pass.table == index.members { uses_of(&pass.kernel, ranking.rank) } else { 0 };
            if here > 0 {
                uses += here;
                limits.extend(self.limits(&pass.kernel, index, ranking.rank)?);
            }
        }
        let is_unanimous = limits.len() == uses && limits.iter().all(|limit| *limit == limits[0]);
        Ok(limits.first().copied().filter(|_| is_unanimous))
    }

    /// The column of each comparison `rank < column[own cell]` in a kernel.
    fn limits(&self, kernel: &Kernel, index: &Index, rank: ColumnId) -> Result<Vec<ColumnRef>> {
        let mut grids = self.model.schema.grids.iter();
        let grid = grids.find(|grid| grid.table == index.count.table).expect("it counts in a grid");
        let (mut own, mut limits) = (None, Vec::new());
        // A copy shares equal values, so with the own cell put first, all its spellings are that one.
        passes::rewritten(kernel, |emitter, op| {
            let own = match own {
                Some(own) => own,
                None => *own.insert(self.own_spot(emitter, grid, index.members)?),
            };
            if let Op::Binary(Binary::Less, left, right) = *op
                && emitter.inst(left).op == Op::Load(rank)
            {
                limits.extend(column_at(emitter, right, own));
            }
            Ok(None)
        })?;
        Ok(limits)
    }
}

/// How many operands of a kernel are a column of its own row.
fn uses_of(kernel: &Kernel, column: ColumnId) -> usize {
    let mut uses = 0;
    for op in kernel.ops() {
        op.for_each_operand(|operand| uses += usize::from(kernel[operand].op == Op::Load(column)));
    }
    uses
}

/// The column that `value` reads at `spot`, if that is all it is, and it is zero off the grid.
fn column_at(emitter: &Emitter, value: Value, spot: Spot) -> Option<ColumnRef> {
    let inside = match emitter.inst(value).op {
        _ if spot.exists == Value::TRUE => value,
        Op::Select { condition, yes, no }
            if condition == spot.exists && emitter.constant(no) == Some(0) =>
        {
            yes
        }
        _ => return None,
    };
    match emitter.inst(inside).op {
        Op::Gather { source, row } if row == spot.row => Some(source),
        _ => None,
    }
}
