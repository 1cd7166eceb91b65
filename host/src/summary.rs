//! What a finished run prints.

use indexmap::IndexMap;
use myriad::{Health, MetricValue, Model, Outcome, Result, Simulation};
use serde::Serialize;

use crate::spread::Spread;
use crate::terminal::{self, counted};

/// The time that a whole batch took.
#[derive(Clone, Copy, Serialize)]
pub struct Seconds {
    pub setup: f64,
    pub steps: f64,
}

/// What all the worlds come to.
#[derive(Default)]
struct Summary {
    first: Option<Outcome>,
    spreads: Vec<Spread>,
    /// Each system that has failed and was allowed to, with how often in all.
    failed: IndexMap<String, (Health, u64)>,
    stopped: usize,
    last_stop: u32,
}

/// One world's line of `--json`.
#[derive(Serialize)]
struct Line<'a> {
    seed: u64,
    tick: u32,
    digest: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    ledger_root: Option<String>,
    entities: u64,
    device: &'static str,
    metrics: IndexMap<&'a str, MetricValue>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    failed: Vec<Health>,
    seconds: Seconds,
}

pub fn print_json(simulation: &mut Simulation, seconds: Seconds) -> Result<()> {
    /// Standard output is locked and flushed once for so many worlds.
    const LINES: usize = 1024;
    let (model, device) = (simulation.model().clone(), simulation.runtime().device().name());
    let print = |outcomes: &mut Vec<Outcome>| {
        terminal::print_json(outcomes.drain(..).map(|own| Line {
            seed: own.seed,
            tick: own.tick,
            digest: own.digest.to_string(),
            ledger_root: own.ledger_root.map(|root| root.to_string()),
            entities: own.entities,
            device,
            metrics: model.metric_names().zip(own.metrics).collect(),
            failed: own.health.into_iter().filter(|health| health.failures > 0).collect(),
            seconds,
        }))
    };
    let mut waiting = Vec::new();
    simulation.outcomes(|outcome| {
        waiting.push(outcome);
        if waiting.len() == LINES { print(&mut waiting) } else { Ok(()) }
    })?;
    print(&mut waiting)
}

pub fn print(simulation: &mut Simulation, seconds: Seconds) -> Result<()> {
    let mut summary = Summary::default();
    simulation.outcomes(|outcome| {
        summary.add(outcome);
        Ok(())
    })?;
    let (model, runtime, starts) = (simulation.model(), simulation.runtime(), simulation.starts());
    let first = summary.first.as_ref().expect("a batch has a world");
    let (worlds, rows, digest) = match starts.len() {
        1 => (
            format!("seed {}", first.seed),
            values(model, first),
            format!("digest {}", first.digest),
        ),
        all => (
            format!("{all} worlds, seeds {} to {}", first.seed, starts.seed(all - 1)),
            summary.spreads(model, all),
            "`--json` gives each world's metrics and digest".into(),
        ),
    };
    let (name, ticks) = (model.name(), summary.ticks(simulation));
    let heading =
        format!("{name}: {ticks}, {worlds}, on {} ({})", runtime.device(), runtime.description());
    let entities = counted(simulation.all_entities(), "entity", "entities");
    let timing = format!("{entities}; setup {:.3} s, ticks {:.3} s", seconds.setup, seconds.steps);
    let body = terminal::table(&rows).into_iter().chain(summary.failures());
    terminal::print([heading].into_iter().chain(body).chain([timing, digest]))
}

fn values(model: &Model, outcome: &Outcome) -> Vec<Vec<String>> {
    let row = |(name, value): (&str, &MetricValue)| {
        vec![name.to_owned(), value.number().map_or("none".into(), |_| value.to_string())]
    };
    model.metric_names().zip(&outcome.metrics).map(row).collect()
}

impl Summary {
    fn add(&mut self, outcome: Outcome) {
        self.spreads.resize(outcome.metrics.len(), Spread::EMPTY);
        for (spread, value) in self.spreads.iter_mut().zip(&outcome.metrics) {
            value.number().into_iter().for_each(|value| spread.join(Spread::of(value)));
        }
        for health in outcome.health.iter().filter(|health| health.failures > 0) {
            let entry = self.failed.entry(health.system.clone()).or_insert((health.clone(), 0));
            entry.1 += u64::from(health.failures);
        }
        if outcome.has_stopped {
            (self.stopped, self.last_stop) = (self.stopped + 1, self.last_stop.max(outcome.tick));
        }
        self.first.get_or_insert(outcome);
    }

    /// A line for each system that has failed in any world.
    fn failures(&self) -> Vec<String> {
        let line = |(health, runs): &(Health, u64)| {
            let outcome = match () {
                _ if health.is_disabled() => "it was disabled",
                _ if health.is_degraded() => "the results are degraded",
                _ => "its prior output was kept",
            };
            format!("`{}` failed in {}: {outcome}", health.system, counted(*runs, "run", "runs"))
        };
        self.failed.values().map(line).collect()
    }

    /// How long the run was, and whether worlds stopped by themselves.
    fn ticks(&self, simulation: &Simulation) -> String {
        let ticks = |ticks: u32| counted(ticks.into(), "tick", "ticks");
        match self.stopped {
            0 => ticks(simulation.tick()),
            _ if simulation.has_ended() => format!("stopped after {}", ticks(self.last_stop)),
            stopped => format!("{} ({stopped} stopped earlier)", ticks(simulation.tick())),
        }
    }

    fn spreads(&self, model: &Model, worlds: usize) -> Vec<Vec<String>> {
        let row = |(name, own): (&str, &Spread)| {
            let remark =
                (own.count < worlds).then(|| format!("(absent in {})", worlds - own.count));
            let figures = [own.mean, own.deviation(), own.least, own.most].map(rounded);
            [name.to_owned()].into_iter().chain(figures).chain(remark).collect()
        };
        let header = ["", "mean", "sd", "min", "max"].map(String::from).to_vec();
        [header].into_iter().chain(model.metric_names().zip(&self.spreads).map(row)).collect()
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
