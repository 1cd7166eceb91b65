//! Compiles shaders, once for each text.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use myriad_kernel::Result;
use myriad_shaders::engine;
use rayon::prelude::*;

use super::Device;
use crate::stage::{BAND_BINDING, CLOCK_BINDING, FIRST_SLAB_BINDING, Stage};

/// The cache starts afresh at this size. A batch keeps the pipelines that it uses alive.
const MOST_CACHED: usize = 1024;

#[derive(Clone)]
pub struct Pipeline {
    pub raw: wgpu::ComputePipeline,
    pub bindings: wgpu::BindGroupLayout,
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
    pub fn prepare<'s>(
        &self,
        device: &Device,
        stages: impl Iterator<Item = &'s Stage>,
    ) -> Result<()> {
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

    pub fn get(&self, device: &Device, stage: &Stage) -> Result<Pipeline> {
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

pub fn compile(
    device: &Device,
    name: &str,
    source: &str,
    layout: Option<&wgpu::PipelineLayout>,
) -> Result<wgpu::ComputePipeline> {
    // On DirectX 12, wgpu gives all threads one compiler, which is not safe to share.
    static COMPILER: Mutex<()> = Mutex::new(());
    let _alone = (device.backend == wgpu::Backend::Dx12).then(|| COMPILER.lock());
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
