//! Opens GPUs, and keeps those that fail the self-test from running the strict profile.

use std::fs;
use std::sync::Arc;

use myriad_gpu::Gpu;
pub use myriad_gpu::{AdapterSummary, GpuOptions, Handles, adapters, wgpu};
use myriad_kernel::{Code, Error, Result};
use myriad_world::executor::{Backend, DevicePiece};
use myriad_world::{self_test, self_test_key};

use crate::device::{Device, Tuning};
use crate::opened::Opened;

/// Some bytes of a buffer on a GPU.
#[derive(Clone, Debug)]
pub struct BufferPart {
    /// The buffer.
    pub buffer: wgpu::Buffer,
    /// The bytes within it.
    pub bytes: std::ops::Range<u64>,
}

impl From<DevicePiece> for BufferPart {
    fn from(DevicePiece { buffer, bytes }: DevicePiece) -> Self {
        Self { buffer: *buffer.downcast().expect("only the GPU has memory of its own"), bytes }
    }
}

pub(crate) fn open(
    device: Device,
    adapter: Option<usize>,
    shared: Option<&Handles>,
    tuning: Tuning,
) -> Result<Opened> {
    let Tuning { chunk_rows, binding_limit, .. } = tuning;
    let allow_software = device == Device::Gpu;
    let own = GpuOptions { allow_software, adapter, chunk_rows, binding_limit };
    let gpu = Arc::new(shared.map_or_else(|| Gpu::open(own), |handles| Gpu::share(handles, own))?);
    let summary = gpu.summary();
    Ok(Opened {
        device: Device::Gpu,
        description: format!(
            "{}{}",
            summary.name,
            if summary.is_software { ", a software driver" } else { "" }
        ),
        strict_refusal: gate(gpu.clone(), summary, tuning.repeats_self_test).err(),
        backend: gpu,
    })
}

/// A pass is remembered for the adapter, driver and system, as an empty file. A failure never is.
fn gate(gpu: Arc<dyn Backend>, adapter: &AdapterSummary, afresh: bool) -> Result<()> {
    // Metal's compiler comes with the system. wgpu does not tell which of two DirectX 12 uses.
    let identity = format!("{adapter:?} {:?}", sysinfo::System::kernel_version());
    let root = myriad_cpu::cache_root().filter(|_| adapter.backend != "dx12");
    let folder = root.map(|root| root.join("self-tests"));
    let pass = folder.as_ref().map(|folder| folder.join(self_test_key(&identity)));
    if !afresh && pass.as_ref().is_some_and(|pass| pass.exists()) {
        return Ok(());
    }
    let mismatch = self_test(gpu)?;
    if let Some((folder, pass)) = folder.zip(pass) {
        // Without a cache the test simply runs again next time.
        let _ = if mismatch.is_none() {
            fs::create_dir_all(folder).and_then(|()| fs::write(pass, []))
        } else {
            fs::remove_file(pass)
        };
    }
    mismatch.map_or(Ok(()), |mismatch| {
        let message = format!("{} ({}) fails the self-test of the strict profile: {mismatch}", adapter.name, adapter.driver);
        Err(Error::new(Code::SelfTest, message).help("update the driver, use `--device cpu`, or set `profile = \"native\"`; please report it"))
    })
}
