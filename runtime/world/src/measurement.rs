//! What is measured at a tick.

use crate::compiled::Model;
use crate::event::Event;
use crate::metrics::MetricValue;

/// The metrics of every world at one tick.
#[derive(Clone, Debug)]
pub struct Measurement {
    model: Model,
    /// How many ticks have run.
    pub tick: u32,
    /// For each world, the values in the order of [`Model::metric_names`]. In the measurement
    /// of a tick that a stopped world did not run, it has none.
    pub worlds: Vec<Vec<MetricValue>>,
    /// In the measurement of a tick, its events: by world, system, kind, event and row.
    pub events: Vec<Event>,
}

impl Measurement {
    pub(crate) fn new(model: &Model, tick: u32, worlds: Vec<Vec<MetricValue>>) -> Self {
        Self { model: model.clone(), tick, worlds, events: Vec::new() }
    }

    /// One world's value of a metric. `None` if it is absent, or there is no such world or metric.
    pub fn get(&self, world: usize, metric: &str) -> Option<f64> {
        self.worlds
            .get(world)?
            .get(self.model.metric_names().position(|name| name == metric)?)?
            .number()
    }
}
