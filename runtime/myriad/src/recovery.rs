//! Where work goes on when its GPU is lost or full.

use myriad_kernel::{Code, Error, Result};

use crate::{Device, Runtime};

/// What has gone wrong so far with the devices of one run.
#[derive(Default)]
pub(crate) struct Recovery {
    /// The tick at which a GPU last failed.
    last_failure: Option<u32>,
    pub notices: Vec<String>,
}

impl Recovery {
    /// The runtime to go on with after `error` on `failed`: the GPU opened anew, or the CPU if that
    /// does not help. An error that is not the GPU's own comes back.
    pub fn replacement(&mut self, failed: &Runtime, error: Error, tick: u32) -> Result<Runtime> {
        if !failed.may_fall_back() || !matches!(error.code(), Code::Device | Code::DeviceMemory) {
            return Err(error);
        }
        let is_second = self.last_failure.replace(tick) == Some(tick);
        let reopened = if is_second { None } else { failed.reopened_gpu() };
        let runtime = reopened.map_or_else(|| failed.on_cpu(), Ok)?;
        let place =
            if runtime.device() == Device::Gpu { "the GPU, opened anew" } else { "the CPU" };
        self.notices.push(format!("at tick {tick}, {error}; the run goes on on {place}"));
        self.notices.extend_from_slice(runtime.notices());
        Ok(runtime)
    }
}
