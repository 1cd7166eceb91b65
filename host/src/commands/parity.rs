//! `myriad parity`.

use clap::Args;
use myriad::{Code, Device, Error, Profile, Result};
use serde_json::json;

use crate::arguments::{MachineArguments, ModelArguments, WorldArguments, device_parser};
use crate::terminal::{self, counted};

#[derive(Args)]
pub struct Parity {
    #[command(flatten)]
    model: ModelArguments,
    #[command(flatten)]
    worlds: WorldArguments,
    /// The executor to test
    #[arg(long, default_value_t = Device::Gpu, value_parser = device_parser())]
    device: Device,
    /// The executor to trust
    #[arg(long, value_name = "DEVICE", default_value_t = Device::Reference, value_parser = device_parser())]
    against: Device,
    #[command(flatten)]
    machine: MachineArguments,
    /// Print the outcome as one line of JSON
    #[arg(long)]
    json: bool,
}

impl Parity {
    pub fn execute(self) -> Result<()> {
        let (model, parameters) = self.model.load()?;
        let starts = self.worlds.starts(&parameters)?;
        let (tested, trusted) = (self.machine.open(self.device)?, self.machine.open(self.against)?);
        if tested.device() == trusted.device() {
            let error = Error::new(
                Code::Usage,
                format!("both sides are `{}`, which would prove nothing", tested.device()),
            );
            return Err(error.help("give `--device` and `--against` different executors"));
        }
        let ticks = self.worlds.ticks;
        let mismatch = starts
            .map(|start| tested.parity(&trusted, &model, &start, ticks))
            .find_map(Result::transpose)
            .transpose()?;
        let devices = [tested.device().name(), trusted.device().name()];
        let is_native = model.profile() == Profile::Native;
        if self.json {
            let profile = if is_native { "native" } else { "strict" };
            let agree = mismatch.is_none();
            terminal::print_json([
                json!({ "model": model.name(), "devices": devices, "profile": profile, "ticks": ticks, "agree": agree, "mismatch": mismatch }),
            ])?;
        }
        let sides = format!("{} ({}) and {}", devices[0], tested.description(), devices[1]);
        match mismatch {
            Some(mismatch) => Err(Error::new(Code::Disagreement, format!("{sides} differ {mismatch}")).help(match is_native {
                true => "declare how far this field may stray under `[tolerances]`, or use the strict profile",
                false => "run `myriad doctor`, and please report this with its output and the model",
            })),
            None if self.json => Ok(()),
            None => {
                let how = if is_native { "within the tolerances, from a common state," } else { "bit for bit" };
                terminal::print([format!("{}: {sides} agree {how} in each of {}", model.name(), counted(ticks.into(), "tick", "ticks"))])
            }
        }
    }
}
