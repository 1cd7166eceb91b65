//! `myriad stats`.

use clap::Args;
use myriad::{Device, Result};

use crate::arguments::{MachineArguments, ModelArguments, WorldArguments, device_parser};
use crate::terminal;

#[derive(Args)]
#[command(mut_arg("ticks", |ticks| ticks.default_value("0").help("How many ticks to run first")))]
pub struct Stats {
    #[command(flatten)]
    model: ModelArguments,
    #[command(flatten)]
    worlds: WorldArguments,
    /// Where systems run; `auto` takes a hardware GPU, or else the CPU
    #[arg(long, default_value_t, value_parser = device_parser())]
    device: Device,
    #[command(flatten)]
    machine: MachineArguments,
    /// Print one line of JSON
    #[arg(long)]
    json: bool,
}

impl Stats {
    pub fn execute(self) -> Result<()> {
        let (model, parameters) = self.model.load()?;
        let starts = self.worlds.starts(&parameters)?;
        let mut simulation = self.machine.open(self.device)?.start(&model, starts)?;
        simulation.step(self.worlds.ticks)?;
        terminal::print_report(&simulation.stats()?, self.json)
    }
}
