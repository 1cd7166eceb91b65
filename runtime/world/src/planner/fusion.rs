//! Merges passes over one table, so that a row is loaded once for several systems.

use myriad_kernel::ir::Bound;
use myriad_kernel::{Result, passes};

use super::access::{self, Access};
use crate::plan::{Pass, Plan, Step};

/// Past this size a fused kernel spills registers and compiles slowly, for little saved traffic.
const MOST_FUSED_INSTRUCTIONS: usize = 4000;
/// How many steps back a pass looks for one to join.
const FURTHEST_MOVE: usize = 64;

/// The same plan in fewer passes. It gives the same state, and faults in the same ticks.
pub(crate) fn fuse(plan: &Plan) -> Result<Plan> {
    Ok(Plan {
        setup: fuse_steps(plan, &plan.setup)?,
        tick: fuse_steps(plan, &plan.tick)?,
        ..plan.clone()
    })
}

fn fuse_steps(plan: &Plan, steps: &[Step]) -> Result<Vec<Step>> {
    let loop_starts: Vec<usize> = steps
        .iter()
        .enumerate()
        .filter_map(|(at, step)| Some(at - step.repeat()?.length))
        .collect();
    let mut fused: Vec<(Step, Access)> = Vec::new();
    // Nothing moves out of a loop, which begins here among the fused steps.
    let mut floor = 0;
    for (at, step) in steps.iter().enumerate() {
        if loop_starts.contains(&at) {
            floor = fused.len();
        }
        let access = Access::of(step);
        match (step, partner(&mut fused[floor..], step, &access)) {
            (Step::Pass(pass), Some((Step::Pass(earlier), earlier_access))) => {
                earlier.kernel = passes::fuse(&[&earlier.kernel, &pass.kernel])?;
                earlier.labels.extend(pass.labels.iter().cloned());
                *earlier_access = Access::of_pass(earlier);
            }
            _ => {
                let mut step = step.clone();
                step.repeat_mut()
                    .into_iter()
                    .for_each(|repeat| repeat.length = fused.len() - floor);
                fused.push((step, access));
            }
        }
    }
    let mut steps: Vec<Step> = fused.into_iter().map(|(step, _)| step).collect();
    access::keep_live_scratch(plan, &mut steps).map(|()| steps)
}

/// The latest pass that `step` can move back to, and join.
fn partner<'f>(
    fused: &'f mut [(Step, Access)],
    step: &Step,
    access: &Access,
) -> Option<&'f mut (Step, Access)> {
    let Step::Pass(pass) = step else { return None };
    for candidate in fused.iter_mut().rev().take(FURTHEST_MOVE) {
        match &candidate.0 {
            Step::Pass(earlier)
                if can_share_a_kernel(earlier, pass) && candidate.1.interleaves_with(access) =>
            {
                return Some(candidate);
            }
            Step::Barrier(_) | Step::Resize(_) | Step::Repeat(_) | Step::Host(_) => return None,
            _ if !candidate.1.commutes_with(access) => return None,
            _ => {}
        }
    }
    None
}

fn can_share_a_kernel(a: &Pass, b: &Pass) -> bool {
    // A counted kernel runs twice, and a reduction may do nothing else.
    let is_plain = |pass: &Pass| {
        pass.outputs.is_empty()
            && pass.kernel.pushes().iter().all(|(_, bound)| *bound != Bound::Counted)
    };
    let size =
        |pass: &Pass| pass.kernel.insts.len() + pass.kernel.arrays.iter().sum::<u32>() as usize;
    a.table == b.table && is_plain(a) && is_plain(b) && size(a) + size(b) <= MOST_FUSED_INSTRUCTIONS
}
