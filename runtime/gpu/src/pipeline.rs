//! Compiles shaders, once for each text, and binds them to a heap.

use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroU64;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use myriad_kernel::Result;
use myriad_shaders::engine;
use rayon::prelude::*;

use crate::device::{Device, too_large};
use crate::shader::{BAND_BINDING, CLOCK_BINDING, FIRST_SLAB_BINDING, Stage};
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
pub struct Pipelines {
    stages: Mutex<HashMap<String, Pipeline>>,
    relocate: OnceLock<Result<wgpu::ComputePipeline>>,
    pub compiled: AtomicUsize,
}

impl Pipelines {
    pub fn relocate(&self, device: &Device) -> Result<wgpu::ComputePipeline> {
        self.relocate.get_or_init(|| compile(device, "relocate", engine::RELOCATE, None)).clone()
    }

    /// Compiles those that are missing, side by side. A driver takes tens of milliseconds for each.
    fn prepare<'s>(&self, device: &Device, stages: impl Iterator<Item = &'s Stage>) -> Result<()> {
        let missing = stages.filter(|stage| !self.cache().contains_key(&stage.source));
        let distinct: BTreeMap<_, _> = missing.map(|stage| (&stage.source, stage)).collect();
        distinct.into_par_iter().try_for_each(|(_, stage)| self.get(device, stage).map(drop))
    }

    #[cfg(test)]
    pub fn sources(&self) -> Vec<String> {
        self.cache().keys().cloned().collect()
    }

    fn cache(&self) -> MutexGuard<'_, HashMap<String, Pipeline>> {
        self.stages.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get(&self, device: &Device, stage: &Stage) -> Result<Pipeline> {
        if let Some(pipeline) = self.cache().get(&stage.source) {
            return Ok(pipeline.clone());
        }
        let bindings = bind_group_layout(device, stage.slabs.len() as u32);
        let layout = device.raw.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&bindings)],
            ..Default::default()
        });
        let raw = compile(device, stage.name, &stage.source, Some(&layout))?;
        self.compiled.fetch_add(1, Ordering::Relaxed);
        let pipeline = Pipeline { raw, bindings };
        let mut cache = self.cache();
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

pub fn compile(
    device: &Device,
    name: &str,
    source: &str,
    layout: Option<&wgpu::PipelineLayout>,
) -> Result<wgpu::ComputePipeline> {
    device.checked(|| {
        let module = shader_module(device, name, source);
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

#[allow(
    unsafe_code,
    reason = "wgpu's own count of each loop's turns slows neighbour loops by up to a sixth"
)]
fn shader_module(device: &Device, name: &str, source: &str) -> wgpu::ShaderModule {
    let descriptor = wgpu::ShaderModuleDescriptor {
        label: Some(name),
        source: wgpu::ShaderSource::Wgsl(source.into()),
    };
    let checks = wgpu::ShaderRuntimeChecks { force_loop_bounding: false, ..Default::default() };
    // SAFETY: no loop is endless. A model's own end at its budget, and those of the library and
    // the engine go through a finite range or down a tree. Every other check stays on.
    unsafe { device.raw.create_shader_module_trusted(descriptor, checks) }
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
            has_dynamic_offset: matches!(binding, CLOCK_BINDING | BAND_BINDING),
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
