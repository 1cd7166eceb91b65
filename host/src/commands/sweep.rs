//! `myriad sweep`.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use myriad::experiment::{Experiment, Shard, Sweep};
use myriad::formats::TableFormat;
use myriad::{Code, Device, Error, Result};

use super::merge::Conclusion;
use crate::arguments::{MachineArguments, device_parser};
use crate::inputs;
use crate::slurm::SlurmArguments;
use crate::terminal::{self, counted};
use crate::watch::Watch;

/// A chart of one setting over time needs no more samples than this.
const PLOTTED_SAMPLES: u32 = 200;

#[derive(Args)]
pub struct SweepCommand {
    #[command(flatten)]
    experiment: ExperimentArguments,
    /// The folder for the results. With no model, the sweep that is there goes on
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Replace the results of another sweep, and a chart
    #[arg(long, conflicts_with = "shard")]
    overwrite: bool,
    #[command(flatten)]
    conclusion: Conclusion,
    /// Where systems run; `auto` takes a hardware GPU, or else the CPU
    #[arg(long, default_value_t, value_parser = device_parser())]
    device: Device,
    #[command(flatten)]
    machine: MachineArguments,
    /// Make only every N-th run, from the I-th; the last shard to finish merges them
    #[arg(long, value_name = "I/N", conflicts_with = "slurm")]
    shard: Option<Shard>,
    /// How often to save the runs that are under way, such as 30s or 1h
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = humantime::parse_duration)]
    checkpoint_every: Duration,
    #[command(flatten)]
    slurm: SlurmArguments,
}

#[derive(Args, Default, PartialEq)]
struct ExperimentArguments {
    /// A model, or an experiment's TOML file, which the options below then amend
    #[arg(value_name = "MODEL|EXPERIMENT")]
    source: Option<PathBuf>,
    /// Try each of these values, or a range FROM..TO:STEP, with each of every other --vary
    #[arg(long, value_name = "NAME=A,B,C")]
    vary: Vec<String>,
    /// Set a parameter, or an input's file, in every run
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<String>,
    /// How many runs each setting has [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    replicates: Option<u32>,
    /// How many ticks each run lasts [default: 100]
    #[arg(long, value_name = "N")]
    ticks: Option<u32>,
    /// What the seeds of the runs are drawn from [default: 1]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Give each replicate the same seed in every setting
    #[arg(long)]
    paired: bool,
    /// End a run once this holds of its metrics, such as "wolves == 0"
    #[arg(long, value_name = "CONDITION")]
    stop: Vec<String>,
    /// Fork every run from this snapshot, in place of a model
    #[arg(long, value_name = "SNAPSHOT")]
    from: Option<PathBuf>,
    /// Also write the metrics of each run at every N-th tick
    #[arg(long, value_name = "N")]
    every: Option<NonZeroU32>,
    /// Also write the events that systems emit
    #[arg(long)]
    events: bool,
    /// The format of the tables; runs.csv is written in any case [default: csv]
    #[arg(long, value_parser = PossibleValuesParser::new(["csv", "parquet"]).try_map(|name| TableFormat::of(format!("runs.{name}").as_ref())))]
    format: Option<TableFormat>,
}

impl ExperimentArguments {
    fn experiment(&self) -> Result<Experiment> {
        let mut own = self.source.as_deref().map_or(Ok(Experiment::default()), Experiment::find)?;
        self.set.iter().try_for_each(|setting| own.set(setting))?;
        self.vary.iter().try_for_each(|setting| own.vary(setting))?;
        own.replicates = self.replicates.unwrap_or(own.replicates);
        own.ticks = self.ticks.unwrap_or(own.ticks);
        own.seed = self.seed.unwrap_or(own.seed);
        own.format = self.format.unwrap_or(own.format);
        own.every = self.every.or(own.every);
        own.from = self.from.clone().or(own.from);
        own.paired |= self.paired;
        own.events |= self.events;
        own.stop.extend_from_slice(&self.stop);
        Ok(own)
    }
}

impl SweepCommand {
    pub fn execute(self) -> Result<()> {
        let began = Instant::now();
        self.slurm.check()?;
        let sweep = self.plan()?;
        inputs::tell_skipped(sweep.inputs());
        self.conclusion.check_folder()?;
        if sweep.runs_file().exists() {
            terminal::notice("this sweep has been made before, and nothing is run again");
            if !sweep.has_parts() && !self.conclusion.plots() {
                return Ok(());
            }
            return self.conclusion.conclude(&sweep, self.overwrite, None);
        }
        if self.slurm.is_wanted() {
            self.conclusion.make_way(self.overwrite)?;
            return self.slurm.submit(&sweep, &self.task_options()?);
        }
        let shard = self.shard.unwrap_or(Shard::WHOLE);
        let runtime = self.machine.open_with(self.device, false)?;
        let mut watch = Watch::begin(self.checkpoint_every)?;
        if !sweep.run(&runtime, shard, &mut watch)? {
            let help = "the same command goes on where it stopped";
            return Err(watch.interruption("the sweep").help(help));
        }
        drop(watch);
        if !sweep.has_finished_with(shard) {
            let runs = counted(shard.runs(sweep.runs()).count() as u64, "run", "runs");
            terminal::notice(&format!(
                "shard {shard} has made its {runs}; the last to finish merges them"
            ));
            return Ok(());
        }
        let (device, seconds) = (runtime.device(), began.elapsed().as_secs_f64());
        let timing = format!("on {device} ({}), {seconds:.3} s", runtime.description());
        self.conclusion.conclude(&sweep, self.overwrite, Some(timing))
    }

    fn plan(&self) -> Result<Sweep> {
        if self.experiment == ExperimentArguments::default() {
            let sweep = Sweep::open(&self.out)?;
            return self.conclusion.check(&sweep).map(|()| sweep);
        }
        let mut experiment = self.experiment.experiment()?;
        if experiment.model.is_none() && experiment.from.is_none() {
            return Err(Error::new(Code::Usage, "the sweep has no model").help(
                "name a model or an experiment; to go on with a sweep as it is, give only `--out`",
            ));
        }
        if self.conclusion.plots() && !experiment.varies() {
            let every = NonZeroU32::new(experiment.ticks.div_ceil(PLOTTED_SAMPLES).max(1));
            experiment.every = experiment.every.or(every);
        }
        // A chart that is there already is this sweep's own, or is refused when it is drawn.
        if !Sweep::is_in(&self.out) {
            self.conclusion.check_free(self.overwrite)?;
        }
        let sweep = Sweep::plan(&self.out, &experiment)?;
        self.conclusion.check(&sweep)?;
        sweep.settle(self.overwrite)
    }

    /// The options that each task of a job array gets.
    fn task_options(&self) -> Result<Vec<String>> {
        let interval = humantime::format_duration(self.checkpoint_every);
        let own = [format!("--device={}", self.device), format!("--checkpoint-every={interval}")];
        Ok([own.into(), self.machine.as_options(), self.conclusion.as_options()?].concat())
    }
}
