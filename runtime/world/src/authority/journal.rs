//! What the host has changed between ticks. With a checkpoint, it is all that a replay needs.

use std::sync::Arc;

use super::Starts;

/// The starts that are in force from each tick on, by ascending tick. It is never empty.
#[derive(Clone)]
pub(super) struct Journal(Vec<(u32, Arc<Starts>)>);

impl Journal {
    pub fn new(tick: u32, starts: Arc<Starts>) -> Self {
        Self(vec![(tick, starts)])
    }

    /// The starts with which `tick` runs.
    pub fn at(&self, tick: u32) -> &Arc<Starts> {
        &self.0[self.entries_up_to(tick) - 1].1
    }

    /// The first tick after `tick` that runs with other starts.
    pub fn next_change(&self, tick: u32) -> Option<u32> {
        self.0.get(self.entries_up_to(tick)).map(|(from, _)| *from)
    }

    /// Notes a change at the latest tick.
    pub fn record(&mut self, tick: u32, starts: Arc<Starts>) {
        self.0.pop_if(|(from, _)| *from == tick);
        self.0.push((tick, starts));
    }

    pub fn forget_after(&mut self, tick: u32) {
        self.0.truncate(self.entries_up_to(tick));
    }

    fn entries_up_to(&self, tick: u32) -> usize {
        self.0.partition_point(|(from, _)| *from <= tick)
    }
}
