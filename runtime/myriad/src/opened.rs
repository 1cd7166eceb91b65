//! A device that is ready for work.

use std::sync::Arc;

use myriad_cpu::{Cpu, CpuOptions};
use myriad_kernel::{Error, Result};
use myriad_world::Reference;
use myriad_world::executor::Backend;

use crate::device::{Device, Tuning};

#[derive(Clone)]
pub(crate) struct Opened {
    pub device: Device,
    pub backend: Arc<dyn Backend>,
    /// Empty for the reference.
    pub description: String,
    /// Why it may not run the strict profile.
    pub strict_refusal: Option<Error>,
}

pub(crate) fn open_reference() -> Opened {
    Opened {
        device: Device::Reference,
        backend: Arc::new(Reference),
        description: String::new(),
        strict_refusal: None,
    }
}

pub(crate) fn open_cpu(tuning: Tuning, notices: &mut Vec<String>) -> Result<Opened> {
    let Tuning { chunk_rows, lanes, .. } = tuning;
    Ok(match Cpu::find(CpuOptions { chunk_rows, lanes, cache: None })? {
        Some(cpu) => Opened {
            device: Device::Cpu,
            description: format!("{:?}", cpu.lanes()),
            backend: Arc::new(cpu),
            strict_refusal: None,
        },
        None => {
            notices.push("`rustc` was not found, so this runs on the reference executor, with the same results but far more slowly; install Rust from https://rustup.rs".into());
            open_reference()
        }
    })
}
