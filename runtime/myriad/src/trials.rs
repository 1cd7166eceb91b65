//! Standard runs of the bundled models: digests that every device must give, and benchmarks.

use std::collections::BTreeMap;

use myriad_kernel::Result;
use myriad_world::{Digest, Model, ModelFiles, Start};
use serde::Deserialize;

use crate::Runtime;

/// The standard runs of one bundled model.
#[derive(Debug)]
pub struct Trial {
    /// The model.
    pub model: Model,
    entry: Entry,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    golden: Golden,
    sizes: Vec<String>,
    warm_up: u32,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Golden {
    set: String,
    ticks: u32,
    digest: String,
}

impl Trial {
    /// One for each bundled model.
    pub fn all() -> Result<Vec<Self>> {
        let mut entries: BTreeMap<String, Entry> =
            toml::from_str(myriad_shaders::TRIALS).expect("the trials are valid");
        let trial = |files: ModelFiles| {
            let entry = entries.remove(&files.name).expect("each bundled model has a trial");
            Ok(Self { model: Model::from_files(files)?, entry })
        };
        ModelFiles::bundled().map(trial).collect()
    }

    /// The digest that [`Trial::run_golden`] must give.
    pub fn golden_digest(&self) -> &str {
        &self.entry.golden.digest
    }

    /// The worlds of the small standard run.
    pub fn golden_starts(&self) -> Result<Vec<Start>> {
        self.starts(&self.entry.golden.set)
    }

    /// The world of the small standard run, and its ticks.
    pub fn golden_run(&self) -> Result<(Start, u32)> {
        Ok((self.starts(&self.entry.golden.set)?.remove(0), self.entry.golden.ticks))
    }

    /// Makes the small standard run.
    pub fn run_golden(&self, runtime: &Runtime) -> Result<Digest> {
        let mut simulation = runtime.start(&self.model, self.golden_starts()?)?;
        simulation.step(self.entry.golden.ticks)?;
        Ok(simulation.digests()?[0])
    }

    /// Settings for a benchmark, each about four times the work of the last.
    pub fn sizes(&self) -> &[String] {
        &self.entry.sizes
    }

    /// The ticks that the model takes to settle, before it is worth timing.
    pub fn warm_up(&self) -> u32 {
        self.entry.warm_up
    }

    /// Seed 1 with settings such as `size=64 density=0.3`, or with `worlds=N` the seeds up to N.
    pub fn starts(&self, settings: &str) -> Result<Vec<Start>> {
        let (mut parameters, mut worlds) = (self.model.parameters(), 1);
        for setting in settings.split_whitespace() {
            match setting.strip_prefix("worlds=").map(str::parse) {
                Some(Ok(count)) => worlds = count,
                _ => parameters.assign(setting)?,
            }
        }
        Ok((1..=worlds).map(|seed| Start { seed, parameters: parameters.clone() }).collect())
    }
}
