//! What a finished run prints.

use indexmap::IndexMap;
use myriad::{Digest, Health, Measurement, MetricValue, Result, Simulation};
use serde::Serialize;

use crate::terminal::{self, counted};

/// The time that a whole batch took.
#[derive(Clone, Copy, Serialize)]
pub struct Seconds {
    pub setup: f64,
    pub steps: f64,
}

pub struct Summary<'a> {
    simulation: &'a Simulation,
    measurement: Measurement,
    digests: Vec<Digest>,
    /// For each world, the systems that have failed and were allowed to.
    failed: Vec<Vec<Health>>,
    seconds: Seconds,
}

/// One world's line of `--json`.
#[derive(Serialize)]
struct Line<'a> {
    seed: u64,
    tick: u32,
    digest: String,
    entities: u64,
    device: &'static str,
    metrics: IndexMap<&'a str, MetricValue>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    failed: &'a [Health],
    seconds: Seconds,
}

impl<'a> Summary<'a> {
    pub fn new(simulation: &'a mut Simulation, seconds: Seconds) -> Result<Self> {
        let (measurement, digests) = (simulation.measure()?, simulation.digests()?);
        let failed = (0..digests.len()).map(|world| {
            let all = simulation.health(world)?.into_iter();
            Ok(all.filter(|health| health.failures > 0).collect())
        });
        let failed = failed.collect::<Result<_>>()?;
        Ok(Self { simulation, measurement, digests, failed, seconds })
    }

    pub fn print_json(&self) -> Result<()> {
        let simulation = self.simulation;
        terminal::print_json(simulation.starts().iter().enumerate().map(|(world, start)| {
            Line {
                seed: start.seed,
                tick: simulation.stopped_after(world).unwrap_or(simulation.tick()),
                digest: self.digests[world].to_string(),
                entities: simulation.entities(world),
                device: simulation.runtime().device().name(),
                metrics: simulation
                    .model()
                    .metric_names()
                    .zip(self.measurement.worlds[world].iter().copied())
                    .collect(),
                failed: &self.failed[world],
                seconds: self.seconds,
            }
        }))
    }

    pub fn print(&self) -> Result<()> {
        let (simulation, runtime) = (self.simulation, self.simulation.runtime());
        let (worlds, rows, digest) = match simulation.starts() {
            [only] => (
                format!("seed {}", only.seed),
                self.values(),
                format!("digest {}", self.digests[0]),
            ),
            all => {
                let worlds = format!(
                    "{} worlds, seeds {} to {}",
                    all.len(),
                    all[0].seed,
                    all[all.len() - 1].seed
                );
                (worlds, self.spreads(), "`--json` gives each world's metrics and digest".into())
            }
        };
        let ticks = self.ticks();
        let heading = format!(
            "{}: {ticks}, {worlds}, on {} ({})",
            simulation.model().name(),
            runtime.device(),
            runtime.description()
        );
        let entities = counted(
            (0..self.digests.len()).map(|world| simulation.entities(world)).sum(),
            "entity",
            "entities",
        );
        let timing = format!(
            "{entities}; setup {:.3} s, ticks {:.3} s",
            self.seconds.setup, self.seconds.steps
        );
        let body = terminal::table(&rows).into_iter().chain(self.failures());
        terminal::print([heading].into_iter().chain(body).chain([timing, digest]))
    }

    /// A line for each system that has failed in any world.
    fn failures(&self) -> Vec<String> {
        let mut systems = IndexMap::new();
        for health in self.failed.iter().flatten() {
            systems.entry(&health.system).or_insert((health, 0)).1 += u64::from(health.failures);
        }
        let line = |(health, runs): (&Health, u64)| {
            let outcome = match () {
                _ if health.is_disabled() => "it was disabled",
                _ if health.is_degraded() => "the results are degraded",
                _ => "its prior output was kept",
            };
            format!("`{}` failed in {}: {outcome}", health.system, counted(runs, "run", "runs"))
        };
        systems.into_values().map(line).collect()
    }

    /// How long the run was, and whether worlds stopped by themselves.
    fn ticks(&self) -> String {
        let stops: Vec<u32> = (0..self.digests.len())
            .filter_map(|world| self.simulation.stopped_after(world))
            .collect();
        let ticks = |ticks: u32| counted(ticks.into(), "tick", "ticks");
        match stops.iter().max() {
            None => ticks(self.simulation.tick()),
            Some(last) if stops.len() == self.digests.len() => {
                format!("stopped after {}", ticks(*last))
            }
            Some(_) => {
                format!("{} ({} stopped earlier)", ticks(self.simulation.tick()), stops.len())
            }
        }
    }

    fn values(&self) -> Vec<Vec<String>> {
        let row = |(name, value): (&str, &MetricValue)| {
            vec![name.to_owned(), value.number().map_or("none".into(), |_| value.to_string())]
        };
        self.simulation.model().metric_names().zip(&self.measurement.worlds[0]).map(row).collect()
    }

    /// Each metric across the worlds that have a value for it.
    fn spreads(&self) -> Vec<Vec<String>> {
        let row = |(metric, name): (usize, &str)| {
            let values: Vec<f64> =
                self.measurement.worlds.iter().filter_map(|world| world[metric].number()).collect();
            let count = values.len() as f64;
            let mean = values.iter().sum::<f64>() / count;
            let deviation = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>()
                / (count - 1.0).max(0.0))
            .sqrt();
            let [least, most] =
                [f64::min, f64::max].map(|pick| values.iter().copied().fold(f64::NAN, pick));
            let absent = self.digests.len() - values.len();
            let remark = (absent > 0).then(|| format!("(absent in {absent})"));
            [name.to_owned()]
                .into_iter()
                .chain([mean, deviation, least, most].map(rounded))
                .chain(remark)
                .collect()
        };
        let header = ["", "mean", "sd", "min", "max"].map(String::from).to_vec();
        [header]
            .into_iter()
            .chain(self.simulation.model().metric_names().enumerate().map(row))
            .collect()
    }
}

/// A number to about five figures.
fn rounded(value: f64) -> String {
    match value.abs() {
        size if size.is_nan() => "none".into(),
        size if size < 1e15 && value.fract() == 0.0 => format!("{value}"),
        size if (1e-3..1e15).contains(&size) => {
            format!("{value:.*}", (4.0 - size.log10().floor()).max(0.0) as usize)
        }
        _ => format!("{value:.4e}"),
    }
}
