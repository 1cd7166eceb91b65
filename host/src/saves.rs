//! `--save` and `--checkpoint-every`: when a run writes its snapshot.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use myriad::formats::is_same_file;
use myriad::{Code, Error, Result, Simulation, Snapshot};

use crate::outputs::Outputs;
use crate::{output, terminal};

#[derive(Args)]
pub struct SaveArguments {
    /// Write a snapshot when the run ends, is interrupted, or has a tick rejected
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Also write it on the way: every so many ticks, or after a time such as 30s, 10m or 2h
    #[arg(long, value_name = "TICKS|TIME", requires = "save", value_parser = interval)]
    checkpoint_every: Option<Interval>,
}

#[derive(Clone, Copy)]
enum Interval {
    Ticks(NonZeroU32),
    Time(Duration),
}

fn interval(text: &str) -> Result<Interval, &'static str> {
    let time = || humantime::parse_duration(text).ok().filter(|time| !time.is_zero());
    let either = text.parse().ok().map(Interval::Ticks).or_else(|| time().map(Interval::Time));
    either.ok_or("it must be a number of ticks from 1, or a time such as 30s, 10m or 2h")
}

pub struct Saves {
    path: Option<PathBuf>,
    interval: Option<Interval>,
    last_try: Instant,
}

impl SaveArguments {
    pub fn path(&self) -> Option<&Path> {
        self.save.as_deref()
    }

    /// Refuses what cannot or should not be written, before any work is done. A run may replace
    /// the snapshot that it `continues`.
    pub fn check<'a>(
        &self,
        continues: Option<&Path>,
        mut outputs: impl Iterator<Item = &'a Path>,
        overwrite: bool,
    ) -> Result<Saves> {
        if let Some(path) = &self.save {
            if outputs.any(|output| is_same_file(output, path)) {
                let message =
                    format!("`{}` cannot be both a snapshot and an output", path.display());
                return Err(Error::new(Code::Usage, message).help("give each its own file"));
            }
            output::check_free(
                path,
                overwrite || continues.is_some_and(|own| is_same_file(own, path)),
            )?;
            Snapshot::check_path(path)?;
        }
        let (path, interval) = (self.save.clone(), self.checkpoint_every);
        Ok(Saves { path, interval, last_try: Instant::now() })
    }
}

impl Saves {
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The most ticks that may run from `tick` before it is asked again.
    pub fn ticks_to_next(&self, tick: u32) -> u32 {
        match self.interval {
            Some(Interval::Ticks(every)) => every.get() - tick % every,
            _ => u32::MAX,
        }
    }

    /// Saves if it is time to. A save that fails is no reason to give up the work since the last.
    pub fn on_the_way(&mut self, simulation: &mut Simulation, outputs: &mut Outputs) -> Result<()> {
        let is_due = self.interval.is_some_and(|interval| match interval {
            Interval::Ticks(every) => simulation.tick() % every == 0,
            Interval::Time(time) => self.last_try.elapsed() >= time,
        });
        if let Some(path) = self.path().filter(|_| is_due) {
            match simulation.save_with(path, &outputs.sections()?) {
                Err(error) if error.code() == Code::Io => terminal::notice(&format!(
                    "tick {} was not saved, and the run goes on: {error}",
                    simulation.tick()
                )),
                saved => saved?,
            }
            self.last_try = Instant::now();
        }
        Ok(())
    }

    pub fn at_the_end(&self, simulation: &mut Simulation, outputs: &mut Outputs) -> Result<()> {
        self.path().map_or(Ok(()), |path| simulation.save_with(path, &outputs.sections()?))
    }
}
