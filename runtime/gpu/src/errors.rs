//! The coded errors of a device.

use myriad_kernel::{Code, Error};

pub fn failed(message: impl Into<String>) -> Error {
    Error::new(Code::Device, message)
        .help("run with `--device cpu`, which gives the same results, or update the GPU's driver")
}

pub fn coded(error: wgpu::Error) -> Error {
    match error {
        wgpu::Error::OutOfMemory { .. } => too_large("the GPU is out of memory"),
        error => failed(format!("the GPU refused its work: {error}")),
    }
}

/// The error for a batch that the device cannot hold.
pub fn too_large(message: impl Into<String>) -> Error {
    Error::new(Code::DeviceMemory, message)
        .help("run smaller or fewer worlds, or run with `--device cpu`")
}
