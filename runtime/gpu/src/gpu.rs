//! The backend: an opened device, and how batches are laid out on it.

use std::sync::Arc;

use myriad_kernel::{Code, Error, Result};
use myriad_world::executor::{Backend, Executor, Founding, Room};
use myriad_world::plan::Plan;

use crate::batch::Batch;
use crate::device::Device;
use crate::storage::{self, Sizing};
use crate::{AdapterSummary, GpuOptions, Handles, adapter, bandwidth};

/// A wait drains the device, so it should be shared among this many ticks.
const SHORTEST_LEASE: u32 = 32;
const SMALLEST_SLAB_BYTES: u64 = 1 << 10;
const LARGEST_SLAB_BYTES: u64 = 1 << 31;
const LARGEST_CHUNK_ROWS: u32 = 1 << 24;

/// A GPU that can run plans. Clones share the device and its compiled pipelines.
#[derive(Clone)]
pub struct Gpu {
    pub(crate) device: Arc<Device>,
    sizing: Sizing,
}

impl Gpu {
    /// Opens the adapter that `options` names, or else the best: discrete, integrated, software.
    pub fn open(options: GpuOptions) -> Result<Self> {
        Self::on(Arc::new(Device::new(&Handles::open(&options)?).owned()), options)
    }

    /// Uses a device that the caller has opened, and leaves its handlers of errors alone. Work goes to
    /// it in short pieces, between which the caller's own can run.
    pub fn share(handles: &Handles, options: GpuOptions) -> Result<Self> {
        let device = Device::new(handles);
        adapter::check(&device.summary, &options)?;
        Self::on(Arc::new(device), options)
    }

    /// The same device with another `chunk_rows` and `binding_limit`. The options that choose an
    /// adapter are ignored.
    pub fn with_options(&self, options: GpuOptions) -> Result<Self> {
        Self::on(self.device.clone(), options)
    }

    fn on(device: Arc<Device>, options: GpuOptions) -> Result<Self> {
        let GpuOptions { chunk_rows, binding_limit, .. } = options;
        if let Some(rows) = chunk_rows
            && !(rows.is_power_of_two() && rows <= LARGEST_CHUNK_ROWS)
        {
            return Err(Error::new(Code::Usage, format!("a chunk cannot have {rows} rows"))
                .help(format!("use a power of two, up to {LARGEST_CHUNK_ROWS}")));
        }
        let limit = binding_limit.unwrap_or(u64::MAX).min(device.summary.binding_bytes);
        if limit < SMALLEST_SLAB_BYTES {
            return Err(Error::new(
                Code::Usage,
                format!("a binding of {limit} bytes is too small"),
            )
            .help(format!("allow at least {SMALLEST_SLAB_BYTES}")));
        }
        let slab_words = (1 << limit.min(LARGEST_SLAB_BYTES).ilog2()) / 4;
        Ok(Self { device, sizing: Sizing { chunk_rows, slab_words } })
    }

    /// The adapter that was opened.
    pub fn summary(&self) -> &AdapterSummary {
        &self.device.summary
    }

    /// Times a plain copy between two large buffers, in bytes read plus written per second.
    pub fn copy_bandwidth(&self) -> Result<f64> {
        self.device.checked(|| bandwidth::measure(&self.device))
    }
}

impl std::fmt::Debug for Gpu {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Gpu")
            .field("adapter", self.summary())
            .field("sizing", &self.sizing)
            .finish()
    }
}

impl Backend for Gpu {
    fn has_own_memory(&self) -> bool {
        true
    }

    fn copy_bandwidth(&self) -> Result<f64> {
        Gpu::copy_bandwidth(self)
    }

    fn kernels_compiled(&self) -> usize {
        self.device.pipelines.compiled.load(std::sync::atomic::Ordering::Relaxed)
    }

    fn destroy(&self) {
        self.device.raw.destroy();
    }

    fn hold(&self, work: &mut dyn FnMut()) {
        let _held = self.device.gate.write();
        work();
    }

    fn shortest_lease(&self) -> u32 {
        SHORTEST_LEASE
    }

    fn bytes(&self, plan: &Arc<Plan>, room: &Room) -> u64 {
        storage::peak_bytes(plan, room, self.sizing)
    }

    fn start(&self, plan: Arc<Plan>, worlds: &[Founding]) -> Result<Box<dyn Executor>> {
        let start = || Batch::new(self.device.clone(), plan, self.sizing, worlds);
        Ok(Box::new(self.device.checked(start)?))
    }
}
