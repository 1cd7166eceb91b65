//! `myriad explain`.

use clap::Args;
use myriad::{Device, Result};

use crate::arguments::{MachineArguments, ModelArguments};
use crate::terminal;

#[derive(Args)]
pub struct Explain {
    #[command(flatten)]
    model: ModelArguments,
    #[command(flatten)]
    machine: MachineArguments,
    /// Print one line of JSON
    #[arg(long)]
    json: bool,
}

impl Explain {
    pub fn execute(self) -> Result<()> {
        let (model, _) = self.model.load()?;
        // The plan is the same on every device, so none has to be found.
        terminal::print_report(&self.machine.open(Device::Reference)?.explain(&model), self.json)
    }
}
