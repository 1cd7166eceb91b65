//! `myriad check`.

use clap::Args;
use myriad::Result;

use crate::arguments::ModelArguments;
use crate::terminal::{self, counted};

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    model: ModelArguments,
}

impl Check {
    pub fn execute(self) -> Result<()> {
        let (model, parameters) = self.model.load()?;
        model.check(&parameters)?;
        let systems = counted(model.system_names().count() as u64, "system", "systems");
        let metrics = counted(model.metric_names().count() as u64, "metric", "metrics");
        terminal::print([format!("{} is valid: {systems}, {metrics}", model.name())])
    }
}
