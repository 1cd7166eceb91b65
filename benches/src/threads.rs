//! Gives Myriad and every peer the same number of threads.

use std::error::Error;

use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};
use myriad::{Device, Options, Runtime};

/// The process's thread pools. There can be only one, since rayon's and bevy's are global.
pub struct Threads {
    /// Myriad's `cpu` device.
    pub runtime: Runtime,
}

impl Threads {
    /// Starts the pools, by default with one thread for each core.
    pub fn start(count: Option<usize>) -> Result<Self, Box<dyn Error>> {
        let count = count.unwrap_or(std::thread::available_parallelism()?.into());
        let runtime = Runtime::open(&Options { threads: Some(count), ..Device::Cpu.into() })?;
        if runtime.device() != Device::Cpu {
            return Err(runtime.notices().join("; ").into());
        }
        rayon::ThreadPoolBuilder::new().num_threads(count).build_global()?;
        // In bevy the caller runs tasks while it waits, so it takes the place of one worker.
        ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(count - 1).build());
        Ok(Self { runtime })
    }
}

/// Runs `work` on one of rayon's threads, so that its parallel loops need no hand-over each.
pub(crate) fn on_pool(work: impl FnOnce() + Send) {
    rayon::scope(|_| work());
}
