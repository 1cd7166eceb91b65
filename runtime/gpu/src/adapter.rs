//! Finds the adapters of this machine, and chooses one.

use myriad_kernel::{Code, Error, Result};

use crate::GpuOptions;
use crate::stage::{FIRST_SLAB_BINDING, LANES};

/// NVIDIA's driver allows a million, and takes minutes to compile a pass with thousands.
const MOST_STORAGE_BUFFERS: u32 = 128;

/// A GPU, or a driver that imitates one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AdapterSummary {
    /// The device's name.
    pub name: String,
    /// The driver's name and version.
    pub driver: String,
    /// The graphics API: `vulkan`, `metal` or `dx12`.
    pub backend: String,
    /// Whether it runs on the CPU. Its speed then says nothing of a GPU's.
    pub is_software: bool,
    /// The most bytes in one storage binding.
    pub binding_bytes: u64,
    /// The most storage buffers that one pass is given.
    pub storage_buffers: u32,
    /// The most threads in one workgroup.
    pub workgroup_threads: u32,
    /// Whether it can time steps.
    pub has_timestamps: bool,
}

impl AdapterSummary {
    fn of(adapter: &wgpu::Adapter) -> Self {
        Self::within(adapter, &adapter.limits(), adapter.features())
    }

    /// A device may have been opened with less than its adapter can do.
    pub(crate) fn within(
        adapter: &wgpu::Adapter,
        limits: &wgpu::Limits,
        features: wgpu::Features,
    ) -> Self {
        let info = adapter.get_info();
        // Metal has one table of slots for the uniforms and the slabs.
        let slots = limits.max_buffers_and_acceleration_structures_per_shader_stage;
        let slabs = slots.saturating_sub(FIRST_SLAB_BINDING).min(MOST_STORAGE_BUFFERS);
        Self {
            name: info.name,
            driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
            backend: info.backend.to_string(),
            is_software: info.device_type == wgpu::DeviceType::Cpu,
            binding_bytes: limits.max_storage_buffer_binding_size.min(limits.max_buffer_size),
            storage_buffers: limits.max_storage_buffers_per_shader_stage.min(slabs),
            workgroup_threads: limits
                .max_compute_invocations_per_workgroup
                .min(limits.max_compute_workgroup_size_x),
            has_timestamps: features.contains(wgpu::Features::TIMESTAMP_QUERY),
        }
    }
}

/// The adapters of this machine, best first. [`GpuOptions::adapter`] is a position in this list.
pub fn adapters() -> Vec<AdapterSummary> {
    ranked_adapters().1.iter().map(AdapterSummary::of).collect()
}

fn ranked_adapters() -> (wgpu::Instance, Vec<wgpu::Adapter>) {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        flags: wgpu::InstanceFlags::empty().with_env(),
        // Past its budget, Windows would page a GPU's memory and not refuse it.
        memory_budget_thresholds: wgpu::MemoryBudgetThresholds {
            for_resource_creation: cfg!(windows).then_some(95),
            for_device_loss: None,
        },
        ..wgpu::InstanceDescriptor::new_without_display_handle_from_env()
    });
    let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        wgpu::DeviceType::DiscreteGpu => 0,
        wgpu::DeviceType::IntegratedGpu => 1,
        wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => 2,
        wgpu::DeviceType::Cpu => 3,
    });
    (instance, adapters)
}

/// Whether it is plain, without loading any driver, that there is no hardware to find. On Linux a
/// driver reaches its GPU through a file in `/dev`; loading a software one means loading LLVM.
fn has_no_hardware() -> bool {
    const GPU_FILES: [&str; 8] =
        ["dri", "nvidia", "nvgpu", "nvhost", "dxg", "mali", "kgsl", "galcore"];
    let is_gpu = |name: &str| GPU_FILES.iter().any(|prefix| name.starts_with(prefix));
    cfg!(target_os = "linux")
        && std::fs::read_dir("/dev").is_ok_and(|files| {
            !files.flatten().any(|file| is_gpu(&file.file_name().to_string_lossy()))
        })
}

pub(crate) fn choose(options: &GpuOptions) -> Result<(wgpu::Instance, wgpu::Adapter)> {
    if !options.allow_software && has_no_hardware() {
        return Err(Error::new(Code::NoGpu, "this machine shows no hardware GPU")
            .help("run with `--device cpu`, or accept a software driver with `--device gpu`"));
    }
    let (instance, mut adapters) = ranked_adapters();
    if adapters.is_empty() {
        return Err(Error::new(Code::NoGpu, "no GPU adapter was found").help(
            "install your GPU's Vulkan driver, or a software one such as Debian's \
             `mesa-vulkan-drivers`; or run with `--device cpu`",
        ));
    }
    let position = options.adapter.unwrap_or(0);
    if position >= adapters.len() {
        let names = adapters.iter().enumerate();
        let names: Vec<_> =
            names.map(|(at, adapter)| format!("{at} ({})", adapter.get_info().name)).collect();
        return Err(Error::new(Code::NoGpu, format!("there is no adapter {position}"))
            .help(format!("choose one of: {}", names.join(", "))));
    }
    let adapter = adapters.swap_remove(position);
    check(&AdapterSummary::of(&adapter), options).map(|()| (instance, adapter))
}

/// Refuses a device that cannot or should not run plans.
pub(crate) fn check(summary: &AdapterSummary, options: &GpuOptions) -> Result<()> {
    let AdapterSummary { name, is_software, workgroup_threads, .. } = summary.clone();
    if is_software && !options.allow_software {
        return Err(Error::new(Code::NoGpu, format!("`{name}` is a software driver, not a GPU"))
            .help("run with `--device cpu`, which is faster, or accept it with `--device gpu`"));
    }
    if workgroup_threads < LANES {
        let message =
            format!("`{name}` has workgroups of {workgroup_threads}, and Myriad needs {LANES}");
        return Err(Error::new(Code::NoGpu, message).help("run with `--device cpu`"));
    }
    Ok(())
}
