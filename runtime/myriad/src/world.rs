//! Gives a [`World`] a runtime to run on.

use std::sync::Arc;

use myriad_kernel::{Error, Result};
use myriad_world::ecs::{Machine, Plugin, World};
use myriad_world::executor::Backend;
use myriad_world::{Limits, Model};
use rayon::ThreadPool;

use crate::Runtime;
use crate::recovery::Recovery;

struct Seat {
    runtime: Runtime,
    recovery: Recovery,
}

impl Machine for Seat {
    fn backend(&self, model: &Model) -> Result<Arc<dyn Backend>> {
        self.runtime.backend_for(model)
    }

    fn pool(&self) -> Arc<ThreadPool> {
        self.runtime.pool.clone()
    }

    fn limits(&self) -> Limits {
        self.runtime.limits
    }

    fn fall_back(&mut self, error: Error, tick: u32) -> Result<()> {
        self.recovery.replacement(&self.runtime, error, tick).map(|runtime| self.runtime = runtime)
    }

    fn notices(&self) -> &[String] {
        &self.recovery.notices
    }
}

impl From<&Runtime> for Box<dyn Machine> {
    fn from(runtime: &Runtime) -> Self {
        Box::new(Seat { runtime: runtime.clone(), recovery: Recovery::default() })
    }
}

impl Runtime {
    /// A world with a plugin, and the seed 1. See [`World::with`].
    pub fn world(&self, plugin: impl Into<Plugin>) -> Result<World> {
        World::with(self, plugin, 1)
    }
}
