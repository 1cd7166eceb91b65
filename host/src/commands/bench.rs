//! `myriad bench`.

use std::time::{Duration, Instant};

use clap::Args;
use myriad::{Code, Device, Error, Profile, Result, Runtime, Simulation, Trial};
use serde::Serialize;

use crate::arguments::{MachineArguments, device_parser};
use crate::terminal;

/// The whole command aims to take about this long, however many models there are.
const DEFAULT_SECONDS: u64 = 120;
/// The next size takes about four times as long, and must fit a model's share of the time.
const GROWTH: u32 = 6;

#[derive(Args)]
pub struct Bench {
    /// The bundled models to time [default: all]
    models: Vec<String>,
    /// Where systems run
    #[arg(long, default_value_t, value_parser = device_parser())]
    device: Device,
    #[command(flatten)]
    machine: MachineArguments,
    /// About how long to take in all; more allows larger worlds
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SECONDS, value_parser = clap::value_parser!(u64).range(1..=86_400))]
    seconds: u64,
    /// Time what it costs to draw a frame, in place of the models
    #[arg(long, conflicts_with_all = ["models", "seconds"])]
    frames: bool,
    /// Print the figures as one line of JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Figures {
    version: &'static str,
    device: &'static str,
    description: String,
    copy_bytes_per_second: f64,
    models: Vec<Timing>,
}

#[derive(Serialize)]
struct Timing {
    model: String,
    settings: String,
    entities: u64,
    seconds_per_tick: f64,
    native_seconds_per_tick: f64,
    /// Empty where the device cannot time its steps.
    passes: Vec<PassTiming>,
}

#[derive(Serialize)]
struct PassTiming {
    pass: String,
    seconds: f64,
    /// Of the pass's own rows, without what it gathers and scatters.
    bytes_per_second: Option<f64>,
}

impl Bench {
    pub fn execute(self) -> Result<()> {
        if self.frames {
            return super::frame_costs::print(&self.machine, self.device, self.json);
        }
        let trials = self.chosen_trials()?;
        let runtime = self.machine.open(self.device)?;
        let mut figures = Figures {
            version: env!("CARGO_PKG_VERSION"),
            device: runtime.device().name(),
            description: runtime.description(),
            copy_bytes_per_second: runtime.copy_bandwidth()?,
            models: Vec::new(),
        };
        let show = |lines: Vec<String>| if self.json { Ok(()) } else { terminal::print(lines) };
        let copy = figures.copy_bytes_per_second;
        show(vec![format!(
            "myriad {} on {} ({}); a copy moves {:.1} GB/s",
            figures.version,
            figures.device,
            figures.description,
            copy / 1e9
        )])?;
        for trial in &trials {
            let timing =
                time(&runtime, trial, Duration::from_secs(self.seconds) / trials.len() as u32)?;
            show(timing.lines(copy))?;
            figures.models.push(timing);
        }
        if self.json { terminal::print_json([figures]) } else { Ok(()) }
    }

    fn chosen_trials(&self) -> Result<Vec<Trial>> {
        let mut trials = Trial::all()?;
        let names = || trials.iter().map(|trial| trial.model.name());
        if let Some(unknown) = self.models.iter().find(|name| !names().any(|known| known == *name))
        {
            return Err(Error::new(
                Code::ModelNotFound,
                format!("there is no bundled model `{unknown}`"),
            )
            .suggest(unknown, names()));
        }
        trials.retain(|trial| {
            self.models.is_empty() || self.models.iter().any(|name| name == trial.model.name())
        });
        Ok(trials)
    }
}

/// Times one model at the largest size that suits the device, in about `share`.
fn time(runtime: &Runtime, trial: &Trial, share: Duration) -> Result<Timing> {
    let (settings, mut simulation, one_tick) = climb(runtime, trial, share / 5)?;
    let ticks = ((share / 8).div_duration_f64(one_tick) as u32).clamp(1, 64);
    let seconds_per_tick = timed(&mut simulation, ticks)?.as_secs_f64() / f64::from(ticks);
    let entities = simulation.all_entities();
    let pass = |step: myriad::StepTime| PassTiming {
        bytes_per_second: step
            .streamed_bytes
            .filter(|_| step.seconds > 0.0)
            .map(|bytes| bytes as f64 / step.seconds),
        pass: step.description,
        seconds: step.seconds,
    };
    let passes = simulation.time_steps(ticks)?.into_iter().map(pass).collect();
    drop(simulation);
    let mut native =
        runtime.start(&trial.model.with_profile(Profile::Native)?, trial.starts(settings)?)?;
    native.step(trial.warm_up() + 1)?;
    let native_seconds_per_tick = timed(&mut native, ticks)?.as_secs_f64() / f64::from(ticks);
    Ok(Timing {
        model: trial.model.name().into(),
        settings: settings.into(),
        entities,
        seconds_per_tick,
        native_seconds_per_tick,
        passes,
    })
}

/// Warms up ever larger worlds, until the next would take longer than `allowed` or not fit.
/// Returns the last one's settings, the world, and the time of one tick.
fn climb<'t>(
    runtime: &Runtime,
    trial: &'t Trial,
    allowed: Duration,
) -> Result<(&'t str, Simulation, Duration)> {
    let mut largest = None;
    for settings in trial.sizes() {
        let warmed =
            runtime.start(&trial.model, trial.starts(settings)?).and_then(|mut simulation| {
                let (warm_up, one_tick) =
                    (timed(&mut simulation, trial.warm_up())?, timed(&mut simulation, 1)?);
                Ok((simulation, warm_up, one_tick))
            });
        match warmed {
            Err(error)
                if matches!(error.code(), Code::MemoryLimit | Code::DeviceMemory)
                    && largest.is_some() =>
            {
                break;
            }
            Err(error) => return Err(error),
            Ok((simulation, warm_up, one_tick)) => {
                largest = Some((settings.as_str(), simulation, one_tick));
                if warm_up.max(one_tick * 8) * GROWTH > allowed {
                    break;
                }
            }
        }
    }
    Ok(largest.expect("a trial has a size"))
}

fn timed(simulation: &mut Simulation, ticks: u32) -> Result<Duration> {
    let began = Instant::now();
    simulation.step(ticks)?;
    Ok(began.elapsed())
}

impl Timing {
    fn lines(&self, copy_bytes_per_second: f64) -> Vec<String> {
        let milliseconds = |seconds: f64| format!("{:.3}", seconds * 1e3);
        let mut rows = vec![["", "ms", "GB/s", "of a copy"].map(String::from).to_vec()];
        for pass in &self.passes {
            let speeds = pass.bytes_per_second.map(|speed| {
                [
                    format!("{:.1}", speed / 1e9),
                    format!("{:.0}%", 100.0 * speed / copy_bytes_per_second),
                ]
            });
            rows.push(
                [pass.pass.clone(), milliseconds(pass.seconds)]
                    .into_iter()
                    .chain(speeds.into_iter().flatten())
                    .collect(),
            );
        }
        rows.push(vec!["a whole tick".into(), milliseconds(self.seconds_per_tick)]);
        rows.push(vec!["a whole tick, native".into(), milliseconds(self.native_seconds_per_tick)]);
        let heading = format!(
            "\n{} {}: {}",
            self.model,
            self.settings,
            terminal::counted(self.entities, "entity", "entities")
        );
        [heading].into_iter().chain(terminal::table(&rows)).collect()
    }
}
