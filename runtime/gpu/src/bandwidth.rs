//! Measures how fast the device copies memory, as a yardstick for streaming passes.

use std::time::{Duration, Instant};

use myriad_kernel::Result;
use myriad_shaders::engine;

use crate::device::Device;
use crate::device::pipelines;

/// What one workgroup of the copy moves.
const GROUP_BYTES: u64 = 256 * 16;
/// As many as one dimension holds. That makes 256 MiB, which is past any GPU's cache.
const MOST_GROUPS: u64 = 65_535;
/// A round this long hides the cost of submitting it and of waiting.
const LONG_ENOUGH: Duration = Duration::from_millis(50);

pub fn measure(device: &Device) -> Result<f64> {
    let groups = (device.summary.binding_bytes / GROUP_BYTES).min(MOST_GROUPS);
    let bytes = groups * GROUP_BYTES;
    let buffer = || device.buffer(bytes, wgpu::BufferUsages::STORAGE);
    let buffers = [buffer()?, buffer()?];
    let copy = pipelines::compile(device, "copy", engine::COPY, None)?;
    let bindings = pipelines::bind_group(
        device,
        &copy.get_bind_group_layout(0),
        buffers.iter().map(wgpu::Buffer::as_entire_buffer_binding),
    );
    let time = |copies: u32| -> Result<Duration> {
        let start = Instant::now();
        device.wait(&device.submit(|encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(&copy);
            pass.set_bind_group(0, &bindings, &[]);
            (0..copies).for_each(|_| pass.dispatch_workgroups(groups as u32, 1, 1));
        })?)?;
        Ok(start.elapsed())
    };

    // The first use of a buffer also pays for clearing it.
    time(1)?;
    let mut copies = 1;
    while time(copies)? < LONG_ENOUGH {
        copies *= 2;
    }
    let best = time(copies)?.min(time(copies)?);
    Ok((2 * bytes * u64::from(copies)) as f64 / best.as_secs_f64())
}
