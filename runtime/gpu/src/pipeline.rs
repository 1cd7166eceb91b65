//! Compiles shaders, once for each text, and binds them to a heap.

use std::collections::HashMap;
use std::num::NonZeroU64;
use std::sync::{Mutex, PoisonError};

use myriad_kernel::Result;

use crate::device::{Device, too_large};
use crate::shader::{CLOCK_BINDING, FIRST_SLAB_BINDING, Stage};
use crate::storage::{Clock, Heap};

/// The cache starts afresh at this size. A batch keeps the pipelines that it uses alive.
const MOST_CACHED: usize = 1024;

#[derive(Clone)]
struct Pipeline {
    raw: wgpu::ComputePipeline,
    bindings: wgpu::BindGroupLayout,
}

/// A device's pipelines, by their source. Sizes and addresses are arguments, so growth and
/// similar tables find theirs here.
#[derive(Default)]
pub struct Pipelines(Mutex<HashMap<String, Pipeline>>);

impl Pipelines {
    fn get(&self, device: &Device, stage: &Stage) -> Result<Pipeline> {
        let cache = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pipeline) = cache().get(&stage.source) {
            return Ok(pipeline.clone());
        }
        let bindings = bind_group_layout(device, stage.slabs.len() as u32);
        let layout = device.raw.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&bindings)],
            ..Default::default()
        });
        let raw = compile(device, stage.name, &stage.source, Some(&layout))?;
        let pipeline = Pipeline { raw, bindings };
        let mut cache = cache();
        if cache.len() >= MOST_CACHED {
            cache.clear();
        }
        cache.insert(stage.source.clone(), pipeline.clone());
        Ok(pipeline)
    }
}

/// A stage that is ready to be recorded.
pub struct Dispatch {
    pipeline: wgpu::ComputePipeline,
    bindings: wgpu::BindGroup,
    groups: [u32; 3],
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
        clock: &wgpu::Buffer,
    ) -> Result<Vec<Vec<Self>>> {
        let padded =
            |stage: &Stage| stage.arguments.len().next_multiple_of(device.uniform_stride());
        let mut words = Vec::new();
        for stage in steps.iter().flatten() {
            let end = words.len() + padded(stage);
            words.extend(&stage.arguments);
            words.resize(end, 0);
        }
        words.resize(words.len().max(4), 0);
        let arguments = device.uniform_buffer(&words)?;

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
            ];
            offset += bytes;
            let slabs = stage.slabs.iter().map(|slab| heap.slab(*slab).as_entire_buffer_binding());
            let bindings =
                bind_group(device, &pipeline.bindings, uniforms.into_iter().chain(slabs));
            Ok(Self { pipeline: pipeline.raw, bindings, groups: stage.groups })
        };
        steps.iter().map(|stages| stages.iter().map(&mut bind).collect()).collect()
    }

    pub fn workgroups(&self) -> u64 {
        self.groups.into_iter().map(u64::from).product()
    }

    /// `clock_offset` is where the lap's [`Clock`] lies in the clock buffer.
    pub fn record(&self, pass: &mut wgpu::ComputePass, clock_offset: u32) {
        let [x, y, z] = self.groups;
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bindings, &[clock_offset]);
        pass.dispatch_workgroups(x, y, z);
    }
}

pub fn compile(
    device: &Device,
    name: &str,
    source: &str,
    layout: Option<&wgpu::PipelineLayout>,
) -> Result<wgpu::ComputePipeline> {
    device.checked(|| {
        let module = device.raw.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: Some(name),
            source: wgpu::ShaderSource::Wgsl(source.into()),
        });
        Ok(device.raw.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(name),
            layout,
            module: &module,
            entry_point: Some("main"),
            compilation_options: wgpu::PipelineCompilationOptions {
                // Every pass writes its workgroup memory before reading it.
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        }))
    })
}

/// Binds buffers in order, from binding 0.
pub fn bind_group<'b>(
    device: &Device,
    layout: &wgpu::BindGroupLayout,
    buffers: impl Iterator<Item = wgpu::BufferBinding<'b>>,
) -> wgpu::BindGroup {
    let entry = |(binding, buffer)| wgpu::BindGroupEntry {
        binding,
        resource: wgpu::BindingResource::Buffer(buffer),
    };
    let entries: Vec<_> = (0..).zip(buffers).map(entry).collect();
    device.raw.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout,
        entries: &entries,
    })
}

fn bind_group_layout(device: &Device, slabs: u32) -> wgpu::BindGroupLayout {
    let entry = |binding| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty: wgpu::BindingType::Buffer {
            ty: match binding {
                FIRST_SLAB_BINDING.. => wgpu::BufferBindingType::Storage { read_only: false },
                _ => wgpu::BufferBindingType::Uniform,
            },
            has_dynamic_offset: binding == CLOCK_BINDING,
            min_binding_size: None,
        },
        count: None,
    };
    let entries: Vec<_> = (0..FIRST_SLAB_BINDING + slabs).map(entry).collect();
    device.raw.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    })
}
