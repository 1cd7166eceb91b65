//! Runs one world on two executors, and finds where they first part.

mod difference;

use std::fmt;
use std::sync::Arc;

use myriad_kernel::ir::Profile;
use myriad_kernel::{Code, Error, Result};
use serde::Serialize;

use crate::authority::{Authority, Limits};
use crate::compiled::Model;
use crate::executor::{Backend, State};
use crate::metrics::MetricValue;
use crate::model::Start;
use crate::model::tolerances::ulps_between;
use crate::planner::Variant;
pub use difference::Difference;

/// Where two executors first disagree.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mismatch {
    /// The seed of the world.
    pub seed: u64,
    /// The tick, counted from 0. `None` for the setup.
    pub tick: Option<u32>,
    /// The system or init function; several, if they run together. `None` if the difference is
    /// in a metric, or did not come again when the tick was rerun.
    pub system: Option<String>,
    /// What differs after it.
    #[serde(flatten)]
    pub difference: Difference,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Difference { entity, field, values: [tested, trusted], ulps } = &self.difference;
        write!(
            f,
            "in {} of seed {}",
            self.tick.map_or("setup".into(), |tick| format!("tick {tick}")),
            self.seed
        )?;
        self.system.iter().try_for_each(|system| write!(f, ", after `{system}`"))?;
        write!(f, ", on {entity}: {field} is {tested} against {trusted}")?;
        ulps.iter().try_for_each(|ulps| write!(f, ", {ulps} ULP apart"))
    }
}

/// A world, and the two executors to run it on.
pub struct Parity<'a> {
    /// The model.
    pub model: &'a Model,
    /// The world.
    pub start: &'a Start,
    /// The executor under test, and then the one that is trusted.
    pub sides: [(Arc<dyn Backend>, Limits); 2],
}

impl Parity<'_> {
    /// Compares state and metrics after setup and after each tick. Under `native`, each tick
    /// begins from the trusted side's state. A fault that both sides find is an error.
    pub fn check(&self, ticks: u32) -> Result<Option<Mismatch>> {
        let mut runs = match both([0, 1].map(|side| self.begin(self.model, side, None)))? {
            Ok(runs) => runs,
            Err(difference) => return self.locate(None, difference).map(Some),
        };
        loop {
            let done = runs[1].tick();
            if let Some(difference) = self.compare(self.model, &mut runs)? {
                return self.locate(done.checked_sub(1), difference).map(Some);
            }
            if self.model.profile() == Profile::Native {
                runs[0] = self.begin(self.model, 0, Some(runs[1].state(0)?))?;
            } else if let Some(difference) = self.compare_metrics(&mut runs)? {
                return Ok(Some(Mismatch {
                    seed: self.start.seed,
                    tick: done.checked_sub(1),
                    system: None,
                    difference,
                }));
            }
            if done == ticks || runs[1].stopped_after(0).is_some() {
                return Ok(None);
            }
            if let Err(difference) = both(runs.each_mut().map(|run| run.step(1)))? {
                return self.locate(Some(done), difference).map(Some);
            }
        }
    }

    fn begin(&self, model: &Model, side: usize, state: Option<State>) -> Result<Authority> {
        let ((backend, limits), starts) = (self.sides[side].clone(), vec![self.start.clone()]);
        match state {
            Some(state) => Authority::from_states(model, backend, starts, vec![state], limits),
            None => Authority::new(model, backend, starts, limits),
        }
    }

    fn compare(
        &self,
        model: &Model,
        [tested, trusted]: &mut [Authority; 2],
    ) -> Result<Option<Difference>> {
        Ok(difference::first(model, self.start, &[tested.state(0)?, trusted.state(0)?]))
    }

    fn compare_metrics(
        &self,
        [tested, trusted]: &mut [Authority; 2],
    ) -> Result<Option<Difference>> {
        let (tested, trusted) =
            (tested.measure()?.worlds.remove(0), trusted.measure()?.worlds.remove(0));
        let mut metrics = self.model.metric_names().zip(tested.into_iter().zip(trusted));
        Ok(metrics.find(|(_, (a, b))| a != b).map(|(name, values)| Difference {
            ulps: if let (MetricValue::Float(a), MetricValue::Float(b)) = values {
                Some(ulps_between(a, b))
            } else {
                None
            },
            ..Difference::of_world(format!("the metric `{name}`"), [values.0, values.1])
        }))
    }

    /// Reruns a tick, or the setup, with ever more of its systems, until the two sides part.
    fn locate(&self, tick: Option<u32>, at_end: Difference) -> Result<Mismatch> {
        let state_before = |tick| {
            let mut trusted = self.begin(self.model, 1, None)?;
            trusted.step(tick)?;
            trusted.state(0).map(State::into_owned)
        };
        let before = tick.map(state_before).transpose()?;
        let groups = self
            .model
            .groups()
            .iter()
            .enumerate()
            .filter(|(_, group)| group.is_init == tick.is_none());
        for (at, group) in groups {
            let part = self.model.replanned(Variant { groups: at + 1, ..self.model.variant() })?;
            let outcomes = [0, 1].map(|side| {
                let mut run = self.begin(&part, side, before.clone())?;
                run.step(tick.map_or(0, |_| 1)).map(|()| run)
            });
            let found = both(outcomes)?.map_or_else(
                |difference| Ok(Some(difference)),
                |mut runs| self.compare(&part, &mut runs),
            )?;
            if let Some(difference) = found {
                return Ok(Mismatch {
                    seed: self.start.seed,
                    tick,
                    system: Some(group.names.join("` with `")),
                    difference,
                });
            }
        }
        Ok(Mismatch { seed: self.start.seed, tick, system: None, difference: at_end })
    }
}

/// Both results; or a difference, if a tick is rejected on one side only or in two ways; or else
/// the error, if it is the same on both or is not about what the model computes.
fn both<T>(outcomes: [Result<T>; 2]) -> Result<Result<[T; 2], Difference>> {
    use Code::{
        Argument, Disagreement, IndexRange, InvalidValue, LoopBudget, NonFinite, Overflow,
        StaleEntity,
    };
    let is_computed = |error: &Error| {
        matches!(
            error.code(),
            NonFinite
                | InvalidValue
                | IndexRange
                | LoopBudget
                | Argument
                | Overflow
                | StaleEntity
                | Disagreement
        )
    };
    match outcomes {
        [Ok(tested), Ok(trusted)] => Ok(Ok([tested, trusted])),
        [Err(error), _] | [_, Err(error)] if !is_computed(&error) => Err(error),
        [Err(tested), Err(trusted)] if tested.message() == trusted.message() => Err(trusted),
        outcomes => {
            let shown = outcomes.map(|outcome| {
                outcome.map_or_else(
                    |error| format!("{} ({error})", error.code()),
                    |_| "success".into(),
                )
            });
            Ok(Err(Difference::of_world("the outcome", shown)))
        }
    }
}
