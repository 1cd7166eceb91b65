//! `myriad run`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use myriad::{Device, Result, Simulation};

use crate::arguments::{MachineArguments, ModelArguments, WorldArguments, device_parser};
use crate::events_file::EventsFile;
use crate::metrics_file::MetricsFile;
use crate::summary::{Seconds, Summary};
use crate::{output, terminal};

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    model: ModelArguments,
    #[command(flatten)]
    worlds: WorldArguments,
    /// Where systems run; `auto` takes a hardware GPU, or else the CPU
    #[arg(long, default_value_t, value_parser = device_parser())]
    device: Device,
    #[command(flatten)]
    machine: MachineArguments,
    /// Write the metrics of every tick to this CSV file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write the events that systems emit to this file, a line of JSON for each
    #[arg(long, value_name = "FILE.jsonl")]
    events: Option<PathBuf>,
    /// Replace output files that exist
    #[arg(long)]
    overwrite: bool,
    /// Print one line of JSON for each world
    #[arg(long)]
    json: bool,
}

impl Run {
    pub fn execute(self) -> Result<()> {
        let began = Instant::now();
        let (model, parameters) = self.model.load()?;
        self.out.iter().try_for_each(|path| output::check(path, "csv", self.overwrite))?;
        self.events.iter().try_for_each(|path| output::check(path, "jsonl", self.overwrite))?;
        let starts = self.worlds.starts(&parameters)?;
        let runtime = self.machine.open(self.device)?;
        let mut simulation = runtime.start(&model, starts)?;
        let mut file = self.out.map(|path| MetricsFile::create(&path, &simulation)).transpose()?;
        if let Some(file) = &mut file {
            let first = simulation.measure()?;
            file.write(&simulation, &[first])?;
        }
        let mut events = self.events.as_deref().map(EventsFile::create).transpose()?;
        let setup = began.elapsed();
        step(&mut simulation, self.worlds.ticks, file.as_mut(), events.as_mut())?;
        let seconds =
            Seconds { setup: setup.as_secs_f64(), steps: (began.elapsed() - setup).as_secs_f64() };
        let summary = Summary::new(&runtime, &mut simulation, seconds)?;
        if self.json { summary.print_json() } else { summary.print() }
    }
}

fn step(
    simulation: &mut Simulation,
    until: u32,
    mut file: Option<&mut MetricsFile>,
    mut events: Option<&mut EventsFile>,
) -> Result<()> {
    let bar = terminal::progress(until);
    while simulation.tick() < until {
        let entities = (0..simulation.starts().len()).map(|world| simulation.entities(world)).sum();
        bar.set_message(terminal::counted(entities, "entity", "entities"));
        bar.set_position(simulation.tick().into());
        let measurements =
            simulation.advance(until - simulation.tick(), file.is_some() || events.is_some())?;
        file.iter_mut().try_for_each(|file| file.write(simulation, &measurements))?;
        events.iter_mut().try_for_each(|events| events.write(simulation, &measurements))?;
    }
    Ok(())
}
