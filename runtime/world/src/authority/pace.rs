//! How many ticks a lease has.

use std::time::Duration;

use super::Limits;
use crate::compiled::Model;
use crate::executor::Backend;
use crate::plan::Step;

/// Leases grow to about this long: enough to hide a wait, and short enough to show progress.
const LEASE_TIME: Duration = Duration::from_millis(200);
/// A lease costs a report from each world, so a vast batch takes longer ones.
const LEASE_TIME_PER_WORLD: Duration = Duration::from_micros(2);
const LONGEST_LEASE: u32 = 1024;
/// Receipts and readings wait in memory until their lease ends.
const MOST_LOGGED_WORDS: usize = 1 << 22;

#[derive(Clone, Copy)]
pub(crate) struct Pace {
    shortest: u32,
    ticks: u32,
}

impl Pace {
    pub fn new(backend: &dyn Backend) -> Self {
        Self::from_shortest(backend.shortest_lease())
    }

    pub fn from_shortest(shortest: u32) -> Self {
        Self { shortest, ticks: shortest }
    }

    /// The most ticks in the next lease of so many worlds.
    pub fn ticks(&self, model: &Model, worlds: usize, measured: bool, limits: &Limits) -> u32 {
        let plan = model.plan(false);
        let receipts = plan.tick.iter().map(|step| match step {
            Step::Publish(_) | Step::Repeat(_) => 1,
            _ => step.changes().len(),
        });
        let readings = plan.readings.len() + 4 * model.metrics().len();
        let words_per_tick = 4 * receipts.sum::<usize>() + if measured { readings } else { 0 };
        let loggable = MOST_LOGGED_WORDS / (words_per_tick * worlds).max(1);
        limits.lease_ticks.unwrap_or(self.ticks).min(loggable as u32).max(1)
    }

    pub fn learn(&mut self, ticks: u32, took: Duration, worlds: usize) {
        let time = LEASE_TIME.max(LEASE_TIME_PER_WORLD * worlds as u32);
        let affordable = f64::from(ticks) * time.div_duration_f64(took);
        let ticks = (affordable as u32).min(self.ticks.saturating_mul(4));
        self.ticks = ticks.clamp(self.shortest, LONGEST_LEASE);
    }
}
