//! The wgpu objects behind a device, which a renderer can share.

use myriad_kernel::Result;

use crate::errors::failed;
use crate::{GpuOptions, adapter, quietly};

/// A wgpu device, with all that it came from. Clones share it.
#[derive(Clone, Debug)]
pub struct Handles {
    /// The instance.
    pub instance: wgpu::Instance,
    /// The adapter.
    pub adapter: wgpu::Adapter,
    /// The device. Its limits bound the size of a world.
    pub device: wgpu::Device,
    /// Its queue.
    pub queue: wgpu::Queue,
}

impl Handles {
    /// Opens the adapter that `options` names, or else the best, with all that it can do.
    pub fn open(options: &GpuOptions) -> Result<Self> {
        let (instance, adapter) = adapter::choose(options)?;
        let (device, queue) = pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
            required_features: adapter.features() & wgpu::Features::TIMESTAMP_QUERY,
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        }))
        .map_err(|error| {
            failed(format!("`{}` would not open: {error}", adapter.get_info().name))
        })?;
        Ok(Self { instance, adapter, device, queue })
    }

    /// Waits until all that has been submitted is done. The loss of the device is an error.
    pub fn wait(&self) -> Result<()> {
        poll(&self.device, wgpu::PollType::wait_indefinitely()).map(drop)
    }
}

/// Says whether the wait ended before its time was up.
pub(crate) fn poll(device: &wgpu::Device, wait: wgpu::PollType) -> Result<bool> {
    // wgpu has no error for a device that is lost during a wait: it panics.
    match quietly::catch(|| device.poll(wait)) {
        Ok(Ok(_)) => Ok(true),
        Ok(Err(wgpu::PollError::Timeout)) => Ok(false),
        Ok(Err(error)) => Err(failed(error.to_string())),
        Err(_) => Err(failed("the GPU was lost")),
    }
}
