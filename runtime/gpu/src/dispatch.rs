//! Binds compiled stages to a heap, and records them.

use std::num::NonZeroU64;
use std::ops::Range;

use myriad_kernel::Result;

use crate::device::Device;
use crate::device::pipelines::bind_group;
use crate::errors::too_large;
use crate::stage::Stage;
use crate::storage::{Clock, Heap};

impl Device {
    /// The words from one binding in a uniform buffer to the next.
    pub fn uniform_stride(&self) -> usize {
        self.raw.limits().min_uniform_buffer_offset_alignment.max(Clock::BYTES as u32) as usize / 4
    }
}

/// A stage that is ready to be recorded.
pub struct Dispatch {
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    groups: [u32; 3],
    pub has_loops: bool,
}

impl Dispatch {
    /// Fails if the device could not run the stage, before anything is allocated for it.
    pub fn check(device: &Device, stage: &Stage) -> Result<()> {
        let (slabs, most) = (stage.slabs.len(), device.summary.storage_buffers as usize);
        if slabs <= most {
            return Ok(());
        }
        let (pass, adapter) = (stage.name, &device.summary.name);
        Err(too_large(format!(
            "the {pass} pass touches {slabs} storage buffers, and `{adapter}` can bind {most}"
        )))
    }

    /// Binds each step's stages. They share one buffer of arguments.
    pub fn bind_all(
        device: &Device,
        steps: &[Vec<Stage>],
        heap: &Heap,
        [clock, bands]: [&wgpu::Buffer; 2],
    ) -> Result<Vec<Vec<Self>>> {
        device.pipelines.prepare(device, steps.iter().flatten())?;
        let padded =
            |stage: &Stage| stage.arguments.len().next_multiple_of(device.uniform_stride());
        let mut words = Vec::new();
        for stage in steps.iter().flatten() {
            let end = words.len() + padded(stage);
            words.extend(&stage.arguments);
            words.resize(end, 0);
        }
        words.resize(words.len().max(4), 0);
        let arguments = device.filled_buffer(&words, wgpu::BufferUsages::UNIFORM)?;

        let mut offset = 0;
        let mut bind = |stage: &Stage| {
            let pipeline = device.pipelines.get(device, stage)?;
            let bytes = 4 * padded(stage) as u64;
            let uniforms = [
                wgpu::BufferBinding { buffer: &arguments, offset, size: NonZeroU64::new(bytes) },
                wgpu::BufferBinding {
                    buffer: clock,
                    offset: 0,
                    size: NonZeroU64::new(Clock::BYTES),
                },
                wgpu::BufferBinding { buffer: bands, offset: 0, size: NonZeroU64::new(16) },
            ];
            offset += bytes;
            let slabs = stage.slabs.iter().map(|slab| heap.slab(*slab).as_entire_buffer_binding());
            let bindings =
                bind_group(device, &pipeline.bindings, uniforms.into_iter().chain(slabs));
            Ok(Self {
                pipeline: pipeline.raw,
                bindings,
                groups: stage.groups,
                has_loops: stage.has_loops,
            })
        };
        steps.iter().map(|stages| stages.iter().map(&mut bind).collect()).collect()
    }

    pub fn bands(&self) -> u32 {
        self.groups[1]
    }

    pub fn workgroups_per_band(&self) -> u64 {
        u64::from(self.groups[0]) * u64::from(self.groups[2])
    }

    /// `stride` is the bytes from one lap's [`Clock`] or one band's number to the next.
    pub fn record(&self, pass: &mut wgpu::ComputePass, lap: u32, bands: &Range<u32>, stride: u32) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bindings, &[lap * stride, bands.start * stride]);
        pass.dispatch_workgroups(self.groups[0], bands.end - bands.start, self.groups[2]);
    }
}
