//! Finds the pairs of indexes that a join can replace, and has the kernels read its answers.

use myriad_kernel::ir::{Binary, ColumnRef, Op};
use myriad_kernel::{Result, passes};

use crate::plan::{Index, Pass, Plan, Step};

/// Two indexes of one grid that serve only to match the members of one with those of the other.
/// In place of a rank, a member gets 1 if that is below the other side's count, and otherwise 0.
#[derive(Clone, Copy)]
pub struct Join {
    /// The indexes, in the order of their steps.
    pub sides: [Index; 2],
    /// The sides' positions in [`Plan::steps`]. All the work is done at the second.
    pub positions: [usize; 2],
}

/// The joins of a plan, and that plan with kernels that expect them. A rival is left only in the
/// indexes that are joined.
pub fn with_joins(plan: &Plan) -> Result<(Plan, Vec<Join>)> {
    let (mut joined, mut joins) = (plan.clone(), Vec::<Join>::new());
    for (_, index) in indexes(plan) {
        let is_joined =
            joins.iter().flat_map(|join| join.sides).any(|side| side.count == index.count);
        let Some(rival) = rival(index).filter(|_| !is_joined) else { continue };
        let counts = [index.count, rival];
        let Some(pairs) = pair_up(plan, counts) else { continue };
        let answered = reading_answers(&joined, &pairs)?;
        if !answered.steps().any(|step| reads(step, &counts)) {
            joined = answered;
            joins.extend(pairs);
        }
    }
    for (position, step) in joined.steps_mut().enumerate() {
        if let Step::Index(Index { ranking: Some(ranking), .. }) = step {
            ranking.rival.take_if(|_| !joins.iter().any(|join| join.positions.contains(&position)));
        }
    }
    Ok((joined, joins))
}

/// The index with which a join may match this one's members. This is quick, and names every join.
pub fn partner<'p>(plan: &'p Plan, index: &Index) -> Option<&'p Index> {
    let rival = rival(index)?;
    indexes(plan).map(|(_, other)| other).find(|other| other.count == rival)
}

fn rival(index: &Index) -> Option<ColumnRef> {
    index.ranking?.rival
}

fn indexes(plan: &Plan) -> impl Iterator<Item = (usize, &Index)> {
    plan.steps().enumerate().filter_map(|(position, step)| match step {
        Step::Index(index) => Some((position, index)),
        _ => None,
    })
}

/// The indexes that count in these columns, if they are always built two together.
fn pair_up(plan: &Plan, counts: [ColumnRef; 2]) -> Option<Vec<Join>> {
    let all: Vec<_> = indexes(plan).filter(|(_, index)| counts.contains(&index.count)).collect();
    let (pairs, []) = all.as_chunks::<2>() else { return None };
    let join = |pair: &[(usize, &Index); 2]| {
        let join = Join { sides: pair.map(|(_, side)| *side), positions: pair.map(|(at, _)| at) };
        (join.is_mutual() && join.first_can_wait(plan)).then_some(join)
    };
    pairs.iter().map(join).collect()
}

impl Join {
    /// Whether each side that has ranks compares them with the other's counts.
    fn is_mutual(&self) -> bool {
        let [a, b] = &self.sides;
        let faces =
            |own: &Index, other: &Index| own.ranking.is_none() || rival(own) == Some(other.count);
        a.members != b.members && a.count.table == b.count.table && faces(a, b) && faces(b, a)
    }

    /// Whether the steps between the two neither change the first side nor ask for an answer.
    fn first_can_wait(&self, plan: &Plan) -> bool {
        let [first, second] = self.positions;
        let phases = [plan.tick_steps().start, plan.tick_steps().end];
        let ranks: Vec<_> = self.ranks().collect();
        let is_harmless = |step: &Step| {
            matches!(step, Step::Pass(pass) if pass.table != self.sides[0].members)
                && !reads(step, &ranks)
        };
        !phases.iter().any(|start| (first + 1..=second).contains(start))
            && plan.steps().take(second).skip(first + 1).all(is_harmless)
    }

    fn ranks(&self) -> impl Iterator<Item = ColumnRef> {
        let rank =
            |side: &Index| Some(ColumnRef { table: side.members, column: side.ranking?.rank });
        self.sides.iter().filter_map(rank)
    }
}

/// The plan with each comparison of a joined rank replaced by the answer in that rank's column.
fn reading_answers(plan: &Plan, joins: &[Join]) -> Result<Plan> {
    let ranks: Vec<_> = joins.iter().flat_map(Join::ranks).collect();
    let mut plan = plan.clone();
    for step in plan.steps_mut().filter(|step| reads(step, &ranks)) {
        let Step::Pass(Pass { table, kernel, .. }) = step else { continue };
        *kernel = passes::rewritten(kernel, |emitter, op| {
            let Op::Binary(Binary::Less, left, _) = *op else { return Ok(None) };
            let is_rank = matches!(emitter.inst(left).op, Op::Load(column) if ranks.contains(&ColumnRef { table: *table, column }));
            Ok(is_rank.then(|| emitter.word_to_bool(left)))
        })?;
    }
    Ok(plan)
}

/// Whether a step reads any of these columns.
fn reads(step: &Step, columns: &[ColumnRef]) -> bool {
    step.reads().any(|column| columns.contains(&column))
}
