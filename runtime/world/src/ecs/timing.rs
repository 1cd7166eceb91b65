//! Systems that run less often than once a tick, or more.

use toml::Value;

use super::registry::Key;
use super::system::key_lists;
use super::{Component, System};

/// A named logical clock. It pulses in a tick if any of its causes holds, as things stand just
/// before the first of its systems.
#[derive(Clone, Debug, Default)]
#[must_use = "a clock does nothing until it is added to a plugin or a world"]
pub struct Clock {
    pub(super) name: String,
    pub(super) every: Option<Value>,
    pub(super) offset: u32,
    pub(super) on: Vec<Key>,
    pub(super) changed: Vec<Key>,
    pub(super) when: Option<String>,
}

impl Clock {
    /// A clock with no cause as yet.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// It pulses in the first tick, and then once in so many.
    pub fn every(self, ticks: u32) -> Self {
        Self { every: Some(ticks.into()), ..self }
    }

    /// As [`Clock::every`], with the period in a parameter.
    pub fn every_parameter(self, parameter: &str) -> Self {
        Self { every: Some(parameter.into()), ..self }
    }

    /// Its period begins in this tick.
    pub fn offset(self, tick: u32) -> Self {
        Self { offset: tick, ..self }
    }

    /// It pulses while a WGSL condition on resources, parameters and metrics holds.
    pub fn when(self, condition: &str) -> Self {
        Self { when: Some(condition.into()), ..self }
    }

    key_lists! {
        /// It pulses if an event has been sent since it was last read.
        on, on_key: on;
        /// It pulses if any row has gained a hot component or a resource, or had its bits changed,
        /// since its last pulse.
        changed, changed_key: changed;
    }
}

/// Systems that run round after round within a tick, such as the substeps of physics. They take
/// the pipeline's place in the schedule, and among themselves go by order and then by name.
#[derive(Clone, Debug, Default)]
#[must_use = "a pipeline does nothing until it is added to a plugin or a world"]
pub struct Pipeline {
    pub(super) name: String,
    pub(super) times: Option<Value>,
    pub(super) until: Option<String>,
    pub(super) stage: Option<String>,
    pub(super) order: i64,
    pub(super) systems: Vec<System>,
}

impl Pipeline {
    /// A pipeline with no systems as yet. It needs `times`, `until` or both.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Adds a system.
    pub fn with(mut self, system: System) -> Self {
        self.systems.push(system);
        self
    }

    /// It runs so many rounds.
    pub fn times(self, rounds: u32) -> Self {
        Self { times: Some(rounds.into()), ..self }
    }

    /// As [`Pipeline::times`], with the number in a parameter.
    pub fn times_parameter(self, parameter: &str) -> Self {
        Self { times: Some(parameter.into()), ..self }
    }

    /// It ends after a round in which a WGSL condition on resources, parameters and metrics holds.
    pub fn until(self, condition: &str) -> Self {
        Self { until: Some(condition.into()), ..self }
    }

    /// As [`System::stage`].
    pub fn stage(self, stage: &str) -> Self {
        Self { stage: Some(stage.into()), ..self }
    }

    /// As [`System::order`].
    pub fn order(self, order: i64) -> Self {
        Self { order, ..self }
    }
}
