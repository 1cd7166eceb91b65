//! What `run` and `resume` share: stepping to the end, while outputs and snapshots are written.

use std::path::Path;
use std::time::Instant;

use clap::Args;
use myriad::{Code, Device, Error, Model, Result, Runtime, Simulation, Snapshot};

use crate::arguments::{MachineArguments, device_parser};
use crate::outputs::{CheckedOutputs, OutputArguments, Outputs};
use crate::saves::{SaveArguments, Saves};
use crate::summary::{Seconds, Summary};
use crate::{signals, terminal};

#[derive(Args)]
pub struct CourseArguments {
    /// Where systems run; `auto` takes a hardware GPU, or else the CPU
    #[arg(long, default_value_t, value_parser = device_parser())]
    device: Device,
    #[command(flatten)]
    machine: MachineArguments,
    /// End with an error if the GPU is lost or full, in place of going on elsewhere
    #[arg(long)]
    stay_on_device: bool,
    #[command(flatten)]
    outputs: OutputArguments,
    #[command(flatten)]
    saves: SaveArguments,
    /// Replace output files that exist
    #[arg(long)]
    overwrite: bool,
    /// Print one line of JSON for each world
    #[arg(long)]
    json: bool,
}

/// Where a run comes from.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Founding,
    Snapshot {
        snapshot: &'a Snapshot<'a>,
        /// Its file, unless the run departs from what was saved there.
        continues: Option<&'a Path>,
    },
}

/// A run whose files have been checked.
pub struct Course {
    outputs: CheckedOutputs,
    saves: Saves,
    is_resumed: bool,
    json: bool,
}

impl CourseArguments {
    pub fn open(&self) -> Result<Runtime> {
        self.machine.open_with(self.device, self.stay_on_device)
    }

    /// Refuses files that cannot or should not be written, and touches none.
    pub fn check(&self, model: &Model, origin: Origin) -> Result<Course> {
        let (resumed, continues) = match origin {
            Origin::Founding => (None, None),
            Origin::Snapshot { snapshot, continues } => (Some(snapshot), continues),
        };
        Ok(Course {
            outputs: self.outputs.check(model, resumed, self.overwrite)?,
            saves: self.saves.check(continues, self.outputs.paths(), self.overwrite)?,
            is_resumed: resumed.is_some(),
            json: self.json,
        })
    }
}

impl Course {
    /// Runs to the tick `until`, and prints the summary. The command started when it `began`.
    pub fn run(self, mut simulation: Simulation, until: u32, began: Instant) -> Result<()> {
        let Self { outputs, mut saves, is_resumed, json } = self;
        signals::listen()?;
        let mut outputs = outputs.open()?;
        if !is_resumed {
            outputs.write_first(&mut simulation)?;
        }
        let setup = began.elapsed();
        let rejection = step(&mut simulation, until, &mut outputs, &mut saves)?;
        let steps = began.elapsed() - setup;
        let saved = saves.at_the_end(&mut simulation, &mut outputs);
        outputs.finish();
        if let Some(rejection) = rejection {
            match (saved, saves.path()) {
                (Ok(()), Some(path)) => terminal::notice(&format!(
                    "the last good state, after {} ticks, is saved in `{}`",
                    simulation.tick(),
                    path.display()
                )),
                (Err(error), _) => terminal::notice(error.message()),
                _ => {}
            }
            return Err(rejection);
        }
        saved?;
        let seconds = Seconds { setup: setup.as_secs_f64(), steps: steps.as_secs_f64() };
        let summary = Summary::new(&mut simulation, seconds)?;
        if json { summary.print_json() } else { summary.print() }?;
        tell_notices(&mut simulation);
        if simulation.tick() < until {
            Err(interruption(&simulation, until, &saves))
        } else {
            Ok(())
        }
    }
}

/// Steps until `until` or a signal. Returns why a tick could not run, if one could not: the worlds
/// and the outputs then still agree, which after an error they may not.
fn step(
    simulation: &mut Simulation,
    until: u32,
    outputs: &mut Outputs,
    saves: &mut Saves,
) -> Result<Option<Error>> {
    let (first, worlds) = (simulation.tick(), 0..simulation.starts().len());
    let bar = terminal::progress(until - first);
    bar.suspend(|| tell_notices(simulation));
    while simulation.tick() < until && signals::received().is_none() {
        let tick = simulation.tick();
        let entities = worlds.clone().map(|world| simulation.entities(world)).sum();
        bar.set_message(terminal::counted(entities, "entity", "entities"));
        bar.set_position((tick - first).into());
        let has_ended = worlds.clone().all(|world| simulation.stopped_after(world).is_some());
        let ticks =
            (until - tick).min(if has_ended { u32::MAX } else { saves.ticks_to_next(tick) });
        let advanced = simulation.advance(ticks, outputs.are_listening());
        simulation.take_notices().iter().for_each(|text| bar.suspend(|| terminal::notice(text)));
        match advanced {
            Ok(measurements) => outputs.write(simulation, &measurements)?,
            Err(rejection) => return Ok(Some(rejection)),
        }
        if (tick + 1..until).contains(&simulation.tick()) {
            saves.on_the_way(simulation, outputs)?;
        }
    }
    Ok(None)
}

fn tell_notices(simulation: &mut Simulation) {
    simulation.take_notices().iter().for_each(|notice| terminal::notice(notice));
}

fn interruption(simulation: &Simulation, until: u32, saves: &Saves) -> Error {
    let message = format!("a signal stopped the run after {} of {until} ticks", simulation.tick());
    Error::new(Code::Interrupted, message).help(match saves.path() {
        Some(path) => format!("`myriad resume {} --until {until}` goes on", path.display()),
        None => "with `--save FILE`, a run that is stopped can be resumed".into(),
    })
}
