//! The reference executor, made to behave like the least helpful GPU that WGSL allows.

use std::sync::Arc;

use myriad_kernel::ir::Profile;
use myriad_kernel::{Result, passes};

use super::{Batch, Reference};
use crate::executor::{Backend, Executor, Founding, Room};
use crate::plan::{Plan, Step};

/// A device for tests. It runs the fused and hardened kernels that a GPU gets, on an
/// [interpreter](myriad_kernel::Interpreter::hostile) that takes every liberty with floats.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hostile;

impl Backend for Hostile {
    fn fuses(&self) -> bool {
        true
    }

    fn bytes(&self, plan: &Arc<Plan>, room: &Room) -> u64 {
        Reference.bytes(plan, room)
    }

    fn start(&self, plan: Arc<Plan>, worlds: &[Founding]) -> Result<Box<dyn Executor>> {
        let is_strict = plan.profile == Profile::Strict;
        let mut batch = Batch::new(plan, worlds)?;
        for (step, counter) in batch.program.steps.iter_mut().zip(&mut batch.program.counters) {
            if let (Step::Pass(pass), true) = (step, is_strict) {
                pass.kernel = passes::shortlist(&passes::harden(&pass.kernel)?)?;
                *counter = passes::counting(&pass.kernel)?;
            }
        }
        batch.worlds.iter_mut().for_each(|world| world.is_hostile = true);
        Ok(Box::new(batch))
    }
}
