//! Many independent runs, packed as worlds into batches that fit memory.
//!
//! A world that ends or fails leaves its batch, and the others go on. Once half have left, those
//! that remain move to a new batch, with new runs beside them. No result depends on any of that.

mod packing;
mod stepping;

use std::collections::VecDeque;
use std::num::NonZeroU32;
use std::sync::Arc;

use myriad_kernel::{Error, Result};

use super::Limits;
use super::batch::Batch;
use super::pace::Pace;
use crate::executor::{Backend, Books, State};
use crate::model::Start;
use crate::{Digest, Event, MetricValue, Model, Parameters};

/// One run.
#[derive(Clone, Debug)]
pub struct Job {
    /// What the caller knows it by.
    pub id: u64,
    /// Its seed and parameters.
    pub start: Start,
    /// The state that it goes on from, unless it is set up afresh.
    pub origin: Option<Arc<Origin>>,
    /// Whether the listener has already heard all up to that state.
    pub is_resumed: bool,
}

/// A world between ticks, which any number of runs can go on from.
#[derive(Debug)]
pub struct Origin {
    /// The parameters that it had.
    pub parameters: Parameters,
    /// All that it is.
    pub state: State<'static>,
}

/// Says from the metrics which of its conditions ends a run, if any does.
pub type StopRule = Box<dyn Fn(&[MetricValue]) -> Option<usize> + Send>;

/// What is done with every run.
pub struct Protocol {
    /// The tick at which a run ends.
    pub until: u32,
    /// The ticks between samples of the metrics.
    pub every: Option<NonZeroU32>,
    /// Whether events are wanted.
    pub has_events: bool,
    /// Asked before the first tick, and after each.
    pub stop: Option<StopRule>,
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It ran all its ticks.
    Finished,
    /// A system called `stop`.
    Stopped,
    /// It met this condition of the [`StopRule`].
    Met(usize),
}

/// A run at its end.
#[derive(Clone, Debug)]
pub struct Ended {
    /// Why it ended.
    pub ending: Ending,
    /// Its metrics.
    pub values: Vec<MetricValue>,
    /// Its digest.
    pub digest: Digest,
}

/// Hears of each run's committed ticks, once and in order.
pub trait Listener {
    /// The metrics after `tick` ticks.
    fn sample(&mut self, job: &Job, tick: u32, values: &[MetricValue]);

    /// An event of the tick that brought the count to `tick`.
    fn event(&mut self, job: &Job, tick: u32, event: &Event);

    /// The last that is heard of a run, after `tick` good ticks.
    fn end(&mut self, job: &Job, tick: u32, outcome: Result<Ended>);
}

/// Runs on one device. Its memory does not grow with their number.
pub struct Pool {
    model: Model,
    backend: Arc<dyn Backend>,
    limits: Limits,
    protocol: Protocol,
    /// The memory that a batch is packed to reach.
    target_bytes: u64,
    /// How many times its first size a world of the last batch came to.
    growth: f64,
    batch: Option<Batch>,
    /// One for each world of the batch.
    members: Vec<Member>,
    /// Runs that come before any new one.
    waiting: VecDeque<Member>,
    /// Whether there may be new runs.
    has_more: bool,
    pace: Pace,
}

struct Member {
    job: Job,
    /// The last tick that the listener has heard of. A run that starts over is silent until then.
    reported: Option<u32>,
    /// Its memory when it began, and the least that a batch must set aside for it.
    first_bytes: u64,
    least_bytes: u64,
    tick: u32,
    books: Books,
    is_live: bool,
    /// Whether its rows mean nothing.
    is_spoiled: bool,
    ending: Option<Ending>,
    /// Its metrics at this tick, if they are known.
    values: Option<Vec<MetricValue>>,
}

/// The least memory of a run that must have a batch to itself.
const ALONE: u64 = u64::MAX;

impl Member {
    fn new(job: Job) -> Self {
        let origin = job.origin.as_ref().filter(|_| job.is_resumed);
        Self {
            reported: origin.map(|origin| origin.state.tick),
            job,
            first_bytes: 0,
            least_bytes: 0,
            tick: 0,
            books: Books::default(),
            is_live: true,
            is_spoiled: false,
            ending: None,
            values: None,
        }
    }

    fn fail(&mut self, error: Error, listener: &mut dyn Listener) {
        self.is_live = false;
        listener.end(&self.job, self.tick, Err(error));
    }
}

impl Pool {
    /// A pool whose batches are packed to about `target_bytes`, or to half the memory limit.
    pub fn new(
        model: &Model,
        backend: Arc<dyn Backend>,
        limits: Limits,
        target_bytes: u64,
        protocol: Protocol,
    ) -> Self {
        Self {
            model: model.clone(),
            pace: Pace::new(&*backend),
            backend,
            limits,
            protocol,
            target_bytes: target_bytes.min(limits.memory / 2),
            growth: packing::FIRST_GROWTH,
            batch: None,
            members: Vec::new(),
            waiting: VecDeque::new(),
            has_more: true,
        }
    }

    /// Does a fraction of a second's work, where ticks are quick, and takes from `jobs` as room
    /// comes free. Returns `false` once all have ended. An error is no run's own, and ends the pool.
    pub fn advance(
        &mut self,
        jobs: &mut dyn Iterator<Item = Result<Job>>,
        listener: &mut dyn Listener,
    ) -> Result<bool> {
        if self.is_worth_packing() {
            self.pack(jobs, listener)?;
        } else {
            self.step(listener)?;
        }
        if self.batch.is_some() {
            self.conclude(listener)?;
        }
        Ok(self.has_more || !self.waiting.is_empty() || self.live().next().is_some())
    }

    /// The runs that are under way, with their states. The listener has heard all up to those.
    pub fn under_way(&mut self) -> Result<Vec<(Job, State<'static>)>> {
        // One that has started over and not yet caught up has told more than its state holds.
        let is_current = |member: &Member| member.reported <= Some(member.tick);
        let worlds: Vec<usize> = self.live().filter(|at| is_current(&self.members[*at])).collect();
        let states = self.read(&worlds, |state| state.into_owned())?;
        Ok(worlds.iter().map(|world| self.members[*world].job.clone()).zip(states).collect())
    }

    fn live(&self) -> impl Iterator<Item = usize> {
        (0..self.members.len()).filter(|world| self.members[*world].is_live)
    }

    /// Takes a world out of its batch, to start over in a later one with at least this much memory.
    fn start_over(&mut self, world: usize, least_bytes: u64) {
        let member = &mut self.members[world];
        member.is_live = false;
        let again =
            Member { reported: member.reported, least_bytes, ..Member::new(member.job.clone()) };
        self.waiting.push_back(again);
    }
}
