//! `myriad check`.

use clap::Args;
use myriad::{Device, Result, Start};

use crate::arguments::{MachineArguments, ModelArguments};
use crate::inputs;
use crate::terminal::{self, counted};

#[derive(Args)]
pub struct Check {
    #[command(flatten)]
    model: ModelArguments,
    /// Also run it briefly, and report additions absorbed, values flushed and deposits rounded to zero
    #[arg(long)]
    numerics: bool,
    /// How many ticks `--numerics` runs
    #[arg(long, value_name = "N", default_value_t = 100, requires = "numerics")]
    ticks: u32,
    /// The seed that `--numerics` runs
    #[arg(long, value_name = "S", default_value_t = 1, requires = "numerics")]
    seed: u64,
    #[command(flatten)]
    machine: MachineArguments,
}

impl Check {
    pub fn execute(self) -> Result<()> {
        let (model, parameters) = self.model.load()?;
        model.check(&parameters)?;
        let systems = counted(model.system_names().count() as u64, "system", "systems");
        let metrics = counted(model.metric_names().count() as u64, "metric", "metrics");
        let mut lines = vec![format!("{} is valid: {systems}, {metrics}", model.name())];
        lines.extend(model.inputs(&parameters)?.iter().map(inputs::describe));
        if self.numerics {
            let findings = self.machine.open(Device::Cpu)?.check_numerics(
                &model,
                Start { seed: self.seed, parameters },
                self.ticks,
            )?;
            let places = counted(findings.len() as u64, "place loses", "places lose");
            lines.push(format!(
                "in {}, {places} amounts",
                counted(self.ticks.into(), "tick", "ticks")
            ));
            lines.extend(
                findings.iter().map(|finding| format!("{finding}\n  {}", finding.remedy())),
            );
        }
        terminal::print(lines)
    }
}
