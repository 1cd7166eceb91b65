//! `myriad verify`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use myriad::experiment::{RunManifest, Sweep};
use myriad::{Code, Device, Error, Result};

use crate::arguments::{MachineArguments, device_parser};
use crate::terminal::{self, counted};
use crate::watch::Watch;

#[derive(Args)]
pub struct Verify {
    /// A file that `--manifest` wrote, or a sweep's folder
    #[arg(value_name = "MANIFEST|DIR")]
    record: PathBuf,
    /// Of a sweep, repeat only this run [default: all]
    #[arg(long, value_name = "N", value_delimiter = ',')]
    run: Vec<u64>,
    /// Where an input's file, or the `snapshot`, is now
    #[arg(long, value_name = "NAME=PATH")]
    file: Vec<String>,
    /// Where systems run; `auto` takes a hardware GPU, or else the CPU
    #[arg(long, default_value_t, value_parser = device_parser())]
    device: Device,
    #[command(flatten)]
    machine: MachineArguments,
}

impl Verify {
    pub fn execute(self) -> Result<()> {
        let folder = self.record.parent().unwrap_or(Path::new(""));
        let repeated = match self.record.file_name() {
            _ if self.record.is_dir() => self.sweep(&self.record)?,
            Some(name) if name == "sweep.json" => self.sweep(folder)?,
            _ => self.single(folder)?,
        };
        terminal::print([format!("verified: {repeated}")])
    }

    fn single(&self, folder: &Path) -> Result<String> {
        if !self.run.is_empty() {
            return Err(
                Error::new(Code::Usage, "only a sweep has numbered runs").help("leave out `--run`")
            );
        }
        let mut manifest = RunManifest::load(&self.record)?;
        manifest.provenance.relocate(&self.file)?;
        let simulation = manifest.verify(folder, &self.machine.open(self.device)?)?;
        Ok(format!(
            "{} of {}, on {}, gave what was recorded",
            counted(simulation.starts().len() as u64, "world", "worlds"),
            simulation.model().name(),
            simulation.runtime().device()
        ))
    }

    fn sweep(&self, folder: &Path) -> Result<String> {
        let mut sweep = Sweep::open(folder)?;
        sweep.provenance_mut().relocate(&self.file)?;
        let (runtime, mut watch) = (self.machine.open(self.device)?, Watch::begin(Duration::MAX)?);
        let runs = sweep.verify(&runtime, &self.run, &mut watch)?;
        let runs =
            runs.ok_or_else(|| watch.interruption("the check").help("`--run` picks a few runs"))?;
        let (runs, model) = (counted(runs, "run", "runs"), sweep.model().name());
        Ok(format!("{runs} of {model}, on {}, gave what was recorded", runtime.device()))
    }
}
