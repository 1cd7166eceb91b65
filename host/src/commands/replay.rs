//! `myriad replay`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use myriad::{Code, Device, Error, Result};

use crate::arguments::{MachineArguments, device_parser};
use crate::steering::{Journal, Steered};
use crate::summary::{self, Seconds};
use crate::{output, terminal};

#[derive(Args)]
pub struct Replay {
    /// A journal that `myriad view` saved
    file: PathBuf,
    /// Where systems run; `auto` takes a hardware GPU, or else the CPU
    #[arg(long, default_value_t, value_parser = device_parser())]
    device: Device,
    #[command(flatten)]
    machine: MachineArguments,
    /// Write a snapshot of the end
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Replace that file if it exists
    #[arg(long)]
    overwrite: bool,
    /// Print one line of JSON for each world
    #[arg(long)]
    json: bool,
}

impl Replay {
    pub fn execute(self) -> Result<()> {
        let began = Instant::now();
        let journal = Journal::read(&self.file)?;
        self.save.iter().try_for_each(|path| output::check_free(path, self.overwrite))?;
        let mut run = Steered::replay(&self.machine.open_with(self.device, false)?, &journal)?;
        let (setup, bar) = (began.elapsed(), terminal::progress(journal.tick));
        run.run_to(journal.tick, |tick| bar.set_position(tick.into()))?;
        drop(bar);
        let seconds =
            Seconds { setup: setup.as_secs_f64(), steps: (began.elapsed() - setup).as_secs_f64() };
        run.simulation().take_notices().iter().for_each(|notice| terminal::notice(notice));
        if run.journal()? != journal {
            let message = format!(
                "after {} ticks the digest is not the one that `{}` has",
                run.tick(),
                self.file.display()
            );
            return Err(Error::new(Code::Verify, message).help(
                "an input file or the journal has changed, or the model's profile is `native`",
            ));
        }
        self.save.iter().try_for_each(|path| run.simulation().save(path))?;
        if self.json {
            summary::print_json(run.simulation(), seconds)
        } else {
            summary::print(run.simulation(), seconds)
        }
    }
}
