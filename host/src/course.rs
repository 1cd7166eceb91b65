//! What `run` and `resume` share: stepping to the end, while outputs and snapshots are written.

use std::path::Path;
use std::time::Instant;

use clap::Args;
use myriad::formats::check_spares_inputs;
use myriad::{Code, Device, Error, Model, Parameters, Result, Runtime, Simulation, Snapshot};

use crate::arguments::{MachineArguments, device_parser};
use crate::outputs::{CheckedOutputs, OutputArguments, Outputs, Past};
use crate::saves::{SaveArguments, Saves};
use crate::summary::{self, Seconds};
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
        file: &'a Path,
        /// Whether the run goes on just as it was saved.
        continues: bool,
    },
}

/// A run whose files have been checked.
pub struct Course {
    outputs: CheckedOutputs,
    saves: Saves,
    json: bool,
}

impl CourseArguments {
    pub fn open(&self) -> Result<Runtime> {
        self.machine.open_with(self.device, self.stay_on_device)
    }

    pub fn wants_lineage(&self) -> bool {
        self.outputs.wants_lineage()
    }

    /// Refuses files that cannot or should not be written, and touches none.
    pub fn check(&self, model: &Model, parameters: &Parameters, origin: Origin) -> Result<Course> {
        for path in self.outputs.paths().chain(self.saves.path()) {
            check_spares_inputs(path, parameters.input_files())?;
        }
        let (resumed, continues) = match origin {
            Origin::Founding => (None, None),
            Origin::Snapshot { snapshot, file, continues } => {
                (Some((snapshot, file)), continues.then_some(file))
            }
        };
        let past = Past { resumed, saves: self.saves.path().is_some(), overwrite: self.overwrite };
        Ok(Course {
            saves: self.saves.check(continues, self.outputs.paths(), self.overwrite)?,
            outputs: self.outputs.check(model, past)?,
            json: self.json,
        })
    }
}

impl Course {
    /// Runs to the tick `until`, and prints the summary. The command started when it `began`.
    pub fn run(self, mut simulation: Simulation, until: u32, began: Instant) -> Result<()> {
        let Self { outputs, mut saves, json } = self;
        signals::listen()?;
        let (model, first) = (simulation.model(), simulation.starts().parameters(0));
        model.check_series(first, until)?;
        crate::inputs::tell_skipped(model.inputs(first)?);
        let mut outputs = outputs.open(&mut simulation, until, saves.path())?;
        let setup = began.elapsed();
        let rejection = step(&mut simulation, until, &mut outputs, &mut saves)?;
        let steps = began.elapsed() - setup;
        // Tables of a state that a signal chose would make the files differ from a whole run's.
        let state =
            if simulation.tick() == until { outputs.write_state(&mut simulation) } else { Ok(()) };
        let saved = saves.at_the_end(&mut simulation, &mut outputs);
        let written = outputs.finish(&mut simulation, until).and(state);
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
            written.unwrap_or_else(|error| terminal::notice(error.message()));
            return Err(rejection);
        }
        saved.and(written)?;
        let seconds = Seconds { setup: setup.as_secs_f64(), steps: steps.as_secs_f64() };
        if json {
            summary::print_json(&mut simulation, seconds)
        } else {
            summary::print(&mut simulation, seconds)
        }?;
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
    let first = simulation.tick();
    let bar = terminal::progress(until - first);
    bar.suspend(|| tell_notices(simulation));
    while simulation.tick() < until && signals::received().is_none() {
        let tick = simulation.tick();
        bar.set_message(terminal::counted(simulation.all_entities(), "entity", "entities"));
        bar.set_position((tick - first).into());
        let to_next = saves.ticks_to_next(tick).min(outputs.ticks_to_next(tick));
        let ticks = (until - tick).min(if simulation.has_ended() { u32::MAX } else { to_next });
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
