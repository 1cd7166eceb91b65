//! What `view` and `render` share: a run, and a device to draw it on.

use std::path::PathBuf;

use clap::Args;
use myriad::{Code, Device, Result, Runtime};

use crate::arguments::{MachineArguments, device_parser};
use crate::picture::Stage;
use crate::steering::Opened;

#[derive(Args)]
pub struct ShowArguments {
    /// A model, a snapshot or a journal
    model: PathBuf,
    /// Set a parameter, or an input's file; a vector takes NAME=1,2
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<String>,
    /// The seed [default: 1]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Where systems run; `auto` takes a hardware GPU, or else the CPU
    #[arg(long, default_value_t, value_parser = device_parser())]
    device: Device,
    #[command(flatten)]
    machine: MachineArguments,
}

/// Opens a device to draw on, and a runtime that shares it if systems run on a GPU.
pub fn open_stage(machine: &MachineArguments, device: Device) -> Result<(Stage, Runtime)> {
    let gpu = machine.gpu().map_err(|error| match error.code() {
        Code::NoGpu if myriad::adapters().is_empty() => error.prefixed("there is nothing to draw with: ").help(
            "install your GPU's Vulkan driver, or a software one such as Debian's `mesa-vulkan-drivers`; `myriad run` needs none",
        ),
        _ => error,
    })?;
    Ok((Stage::new(&gpu)?, machine.open_sharing(device, gpu)?))
}

impl ShowArguments {
    pub fn open(&self) -> Result<(Stage, Runtime, Opened)> {
        let (stage, runtime) = open_stage(&self.machine, self.device)?;
        let opened = Opened::at(&self.model, &runtime, self.seed, &self.set)?;
        Ok((stage, runtime, opened))
    }
}
