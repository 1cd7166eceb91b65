//! Merges passes over one table, so that a row is loaded once for several systems.

use myriad_kernel::ir::Bound;
use myriad_kernel::{Result, passes};

use super::Reason;
use super::access::{self, Access};
use super::overwritten::drop_overwritten_stores;
use crate::plan::{Pass, Plan, Step};

/// Past this size a fused kernel spills registers and compiles slowly, for little saved traffic.
const MOST_FUSED_INSTRUCTIONS: usize = 4000;
/// How many steps back a pass looks for one to join.
const FURTHEST_MOVE: usize = 64;

/// The same plan in fewer passes. It gives the same state, and faults in the same ticks.
pub(crate) fn fuse(plan: &Plan) -> Result<Plan> {
    Ok(Plan {
        setup: fuse_steps(plan, &plan.setup)?.0,
        tick: fuse_steps(plan, &plan.tick)?.0,
        ..plan.clone()
    })
}

/// For each step of a tick once it is fused, why it is not part of an earlier pass, if it is one.
pub(crate) fn why_apart(plan: &Plan) -> Vec<Option<Reason>> {
    fuse_steps(plan, &plan.tick).expect("it has been fused before").1
}

fn fuse_steps(plan: &Plan, steps: &[Step]) -> Result<(Vec<Step>, Vec<Option<Reason>>)> {
    let mut reasons = Vec::new();
    let loop_starts: Vec<usize> = steps
        .iter()
        .enumerate()
        .filter_map(|(at, step)| Some(at - step.repeat()?.length))
        .collect();
    let mut fused: Vec<(Step, Access)> = Vec::new();
    // Nothing moves out of a loop, which begins here among the fused steps.
    let mut floor = 0;
    for (at, step) in steps.iter().enumerate() {
        // Nor may anything join a pass that is skipped in some ticks.
        let follows_rare_pass =
            matches!(&steps[..at], [.., Step::Sort(sort), _] if sort.needed_every > 1);
        if loop_starts.contains(&at) || follows_rare_pass {
            floor = fused.len();
        }
        let access = Access::of(step);
        match (step, partner(plan, &mut fused[floor..], step, &access)) {
            (Step::Pass(pass), Ok((Step::Pass(earlier), earlier_access))) => {
                earlier.kernel = passes::fuse(&[&earlier.kernel, &pass.kernel])?;
                earlier.labels.extend(pass.labels.iter().cloned());
                *earlier_access = Access::of_pass(earlier);
            }
            (_, apart) => {
                reasons.push(apart.err().flatten());
                let mut step = step.clone();
                step.repeat_mut()
                    .into_iter()
                    .for_each(|repeat| repeat.length = fused.len() - floor);
                fused.push((step, access));
            }
        }
    }
    let mut steps: Vec<Step> = fused.into_iter().map(|(step, _)| step).collect();
    drop_overwritten_stores(plan, &mut steps)?;
    access::keep_live_scratch(plan, &mut steps).map(|()| (steps, reasons))
}

/// The latest pass that `step` can move back to, and join. Or else, for a pass, what stops it.
fn partner<'f>(
    plan: &Plan,
    fused: &'f mut [(Step, Access)],
    step: &Step,
    access: &Access,
) -> Result<&'f mut (Step, Access), Option<Reason>> {
    let Step::Pass(pass) = step else { return Err(None) };
    let (is_far, mut nearest) = (fused.len() > FURTHEST_MOVE, None);
    for candidate in fused.iter_mut().rev().take(FURTHEST_MOVE) {
        let dependence = || {
            Reason::new(
                "dependence",
                candidate
                    .1
                    .shared_with(access)
                    .map(|at| &plan.table(at.table).columns[at.column.index()]),
            )
        };
        match &candidate.0 {
            Step::Pass(earlier) if earlier.table == pass.table => match obstacle(earlier, pass) {
                None if candidate.1.interleaves_with(access) => return Ok(candidate),
                obstacle => {
                    _ = nearest.get_or_insert_with(|| {
                        obstacle.map_or_else(dependence, |kind| Reason::new::<&str>(kind, []))
                    })
                }
            },
            Step::Barrier(_) | Step::Resize(_) | Step::Repeat(_) | Step::Host(_) => {
                return Err(
                    nearest.or_else(|| Some(Reason::new("sync", [candidate.0.describe(plan)])))
                );
            }
            _ => {}
        }
        if !candidate.1.commutes_with(access) {
            return Err(nearest.or_else(|| Some(dependence())));
        }
    }
    Err(nearest.or_else(|| {
        Some(Reason::new(if is_far { "distance" } else { "first" }, [&plan.table(pass.table).name]))
    }))
}

/// Why two passes over one table cannot share a kernel, whatever they read.
fn obstacle(a: &Pass, b: &Pass) -> Option<&'static str> {
    let is_counted =
        |pass: &Pass| pass.kernel.pushes().iter().any(|(_, bound)| *bound == Bound::Counted);
    let size =
        |pass: &Pass| pass.kernel.insts.len() + pass.kernel.arrays.iter().sum::<u32>() as usize;
    match () {
        // A reduction may do nothing else, and a counted kernel runs twice.
        _ if !(a.outputs.is_empty() && b.outputs.is_empty()) => Some("reduction"),
        _ if is_counted(a) || is_counted(b) => Some("counted"),
        _ if size(a) + size(b) > MOST_FUSED_INSTRUCTIONS => Some("size"),
        _ => None,
    }
}
