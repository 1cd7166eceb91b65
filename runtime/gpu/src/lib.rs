//! Myriad's GPU executor, on wgpu.
//!
//! [`Gpu`] is a [`Backend`](myriad_world::executor::Backend). It keeps the columns of a batch of
//! worlds on the device, turns each step of a plan into a few dispatches that all the worlds share,
//! and waits for the device once a lease. `docs/gpu.md` describes the storage and the passes.

mod adapter;
mod bandwidth;
mod batch;
mod device;
mod dispatch;
mod errors;
mod gpu;
mod handles;
mod options;
#[cfg(test)]
#[path = "../tests/gpu/plans.rs"]
#[allow(dead_code, reason = "the tests outside the crate use the rest")]
mod plans;
mod program;
mod quietly;
mod shader;
mod stage;
mod stages;
mod storage;
#[cfg(test)]
#[path = "../tests/gpu/support.rs"]
mod support;
#[cfg(test)]
mod tests;
#[cfg(test)]
mod translation;

pub use adapter::{AdapterSummary, adapters};
pub use gpu::Gpu;
pub use handles::Handles;
pub use options::GpuOptions;
pub use wgpu;
