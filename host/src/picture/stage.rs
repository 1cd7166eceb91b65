//! The device that pictures are drawn on, and the compute passes that go through a frame's rows.

use std::sync::mpsc;

use myriad::wgpu::util::{BufferInitDescriptor, DeviceExt};
use myriad::wgpu::{self, BufferUsages};
use myriad::{Code, Error, Handles, Result};

use super::block::Uniform;

const ROWS_PER_WORKGROUP: u32 = 64 * 32;

/// The entry points of `probes.wgsl`.
#[derive(Clone, Copy)]
pub enum Probe {
    Extremes,
    Id,
    Nearest,
    CountByPixel,
}

/// Clones share all that it has.
#[derive(Clone)]
pub struct Stage {
    pub gpu: Handles,
    pub(super) shader: wgpu::ShaderModule,
    probes: [wgpu::ComputePipeline; 4],
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::new(Code::Device, format!("the picture could not be drawn: {error}"))
        .help("hide a layer, use a smaller world, or choose another `--adapter`")
}

/// Runs `work`, and returns what wgpu objects to as an error. Otherwise it would panic, or be
/// blamed on a simulation that shares the device.
pub(super) fn guarded<T>(device: &wgpu::Device, work: impl FnOnce() -> Result<T>) -> Result<T> {
    use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
    let scopes = [Validation, Internal, OutOfMemory].map(|sort| device.push_error_scope(sort));
    let outcome = work();
    let errors = Vec::from_iter(scopes.into_iter().rev().map(|own| pollster::block_on(own.pop())));
    errors.into_iter().flatten().next().map_or(outcome, |error| Err(failed(error)))
}

impl Stage {
    pub fn new(gpu: &Handles) -> Result<Self> {
        guarded(&gpu.device, || {
            let shader = gpu.device.create_shader_module(wgpu::ShaderModuleDescriptor {
                label: Some("picture"),
                source: wgpu::ShaderSource::Wgsl(myriad_shaders::PICTURE.into()),
            });
            let probes =
                ["find_extremes", "find_id", "find_nearest", "count_by_pixel"].map(|name| {
                    gpu.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                        label: Some(name),
                        layout: None,
                        module: &shader,
                        entry_point: Some(name),
                        compilation_options: Default::default(),
                        cache: None,
                    })
                });
            Ok(Self { gpu: gpu.clone(), shader, probes })
        })
    }

    pub(super) fn buffer(&self, size: u64, usage: BufferUsages) -> wgpu::Buffer {
        let usage = usage | BufferUsages::COPY_DST;
        let wanted = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.gpu.device.create_buffer(&wanted)
    }

    pub(super) fn storage(&self, size: u64) -> wgpu::Buffer {
        self.buffer(size, BufferUsages::STORAGE | BufferUsages::COPY_SRC)
    }

    pub(super) fn encoder(&self) -> wgpu::CommandEncoder {
        self.gpu.device.create_command_encoder(&Default::default())
    }

    pub(super) fn bind(
        &self,
        layout: &wgpu::BindGroupLayout,
        uniform: &Uniform,
        buffers: &[&wgpu::Buffer],
    ) -> wgpu::BindGroup {
        let uniform = self.gpu.device.create_buffer_init(&BufferInitDescriptor {
            label: None,
            contents: bytemuck::bytes_of(uniform),
            usage: BufferUsages::UNIFORM,
        });
        let entries = (0..).zip([&uniform].into_iter().chain(buffers.iter().copied()));
        let entries = Vec::from_iter(entries.map(|(binding, buffer)| wgpu::BindGroupEntry {
            binding,
            resource: buffer.as_entire_binding(),
        }));
        let wanted = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };
        self.gpu.device.create_bind_group(&wanted)
    }

    pub(super) fn probe(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        probe: Probe,
        uniform: &Uniform,
        [rows, found]: [&wgpu::Buffer; 2],
    ) {
        let pipeline = &self.probes[probe as usize];
        let group = self.bind(&pipeline.get_bind_group_layout(0), uniform, &[rows, found]);
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(uniform.rows.div_ceil(ROWS_PER_WORKGROUP), 1, 1);
    }

    /// The eight words that a probe finds in each of some blocks.
    pub(super) fn ask<'b>(
        &self,
        probe: Probe,
        blocks: impl Iterator<Item = (Uniform, &'b wgpu::Buffer)>,
    ) -> Result<Vec<[u32; 8]>> {
        let blocks = Vec::from_iter(blocks);
        if blocks.is_empty() {
            return Ok(Vec::new());
        }
        let words = self.read(32 * blocks.len() as u64, |encoder, answers| {
            for (at, (uniform, rows)) in (0..).zip(&blocks) {
                let found = self.storage(32);
                self.probe(encoder, probe, uniform, [rows, &found]);
                encoder.copy_buffer_to_buffer(&found, 0, answers, 32 * at, 32);
            }
        })?;
        Ok(words.as_chunks().0.into())
    }

    /// Waits for what `fill` puts in a buffer of so many bytes.
    pub(super) fn read(
        &self,
        bytes: u64,
        fill: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Result<Vec<u32>> {
        let (buffer, mut encoder) = (self.buffer(bytes, BufferUsages::MAP_READ), self.encoder());
        fill(&mut encoder, &buffer);
        self.gpu.queue.submit([encoder.finish()]);
        let (sender, receiver) = mpsc::channel();
        buffer.map_async(wgpu::MapMode::Read, .., move |mapped| drop(sender.send(mapped)));
        self.wait()?;
        receiver.recv().map_err(failed)?.map_err(failed)?;
        Ok(bytemuck::pod_collect_to_vec(&buffer.get_mapped_range(..).map_err(failed)?))
    }

    /// Waits until all that has been asked of the device is done.
    pub fn wait(&self) -> Result<()> {
        self.gpu.wait()
    }
}
