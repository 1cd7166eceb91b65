//! The authority over a batch of worlds: it grants leases, checks the receipts, and commits.

pub(crate) mod audit;
pub(crate) mod batch;
mod checkpoint;
mod commit;
pub(crate) mod fault;
mod inspection;
mod journal;
pub(crate) mod pace;
pub mod pool;
mod reading;
mod replay;
mod rooms;

use std::sync::Arc;
use std::time::Instant;

use myriad_kernel::{Code, Error, Result};

use crate::PerWorld;
use crate::compiled::Model;
use crate::executor::{Backend, Books, Executor, Lease, State, Status};
use crate::history::History;
use crate::measurement::Measurement;
use crate::model::{MOST_WORLDS, Start, Starts};
use crate::plan::Plan;
use crate::snapshot::{Migrated, PackedStates, Snapshot};
use crate::trace::Tracer;
use batch::{Batch, Failure, Served};
use checkpoint::Checkpoint;
use journal::Journal;
use pace::Pace;
pub use reading::Outcome;
pub use replay::check_rewind;

/// Bounds on how a batch is run. None of them changes a result.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most bytes that the worlds may take.
    pub memory: u64,
    /// The ticks in each lease. By default the length adapts to the time that a tick takes.
    pub lease_ticks: Option<u32>,
    /// The least ticks between checkpoints in memory. By default they are paced by their cost.
    pub checkpoint_ticks: Option<u32>,
}

impl Default for Limits {
    fn default() -> Self {
        Self { memory: 4 << 30, lease_ticks: None, checkpoint_ticks: None }
    }
}

/// Worlds of one model, stepping together on one device.
pub struct Authority {
    /// That of the latest setting.
    model: Model,
    backend: Arc<dyn Backend>,
    limits: Limits,
    history: History<Checkpoint>,
    journal: Journal,
    /// What the worlds had been through before they were resumed.
    migrations: Vec<Migrated>,
    /// `None` once the device holds something other than the committed tick. A replay rebuilds it.
    batch: Option<Batch>,
    tick: u32,
    books: PerWorld<Books>,
    /// For each world that has called `stop`, how many ticks it ran.
    stops: PerWorld<Option<u32>>,
    /// Why the next tick cannot run, until the host changes something.
    rejection: Option<Error>,
    pace: Pace,
    /// Where its work is noted, with how many holes barriers have closed since then.
    tracing: Option<(Tracer, u64)>,
}

impl Authority {
    /// Founds the worlds, and runs their init functions.
    pub fn new(
        model: &Model,
        backend: Arc<dyn Backend>,
        starts: impl IntoIterator<Item = Start>,
        limits: Limits,
    ) -> Result<Self> {
        Self::found(model, backend, starts, None, 0, limits)
    }

    /// Goes on from states that an executor of this model has read at one tick.
    pub fn from_states(
        model: &Model,
        backend: Arc<dyn Backend>,
        starts: Vec<Start>,
        states: Vec<State>,
        limits: Limits,
    ) -> Result<Self> {
        assert_eq!(states.len(), starts.len());
        let tick = states.iter().map(|state| state.tick).max().unwrap_or_default();
        Self::found(model, backend, starts, Some(&states), tick, limits)
    }

    /// Checks a snapshot of `model` in full, and goes on from it. No init function runs.
    pub fn resume(
        model: &Model,
        backend: Arc<dyn Backend>,
        snapshot: &Snapshot,
        limits: Limits,
    ) -> Result<Self> {
        let (states, starts) = (snapshot.states(model)?, snapshot.starts());
        let resumed = Self::found(model, backend, starts, Some(&states), snapshot.tick, limits)?;
        Ok(Self { migrations: snapshot.migrations.clone(), ..resumed })
    }

    fn found(
        model: &Model,
        backend: Arc<dyn Backend>,
        starts: impl IntoIterator<Item = Start>,
        states: Option<&[State]>,
        tick: u32,
        limits: Limits,
    ) -> Result<Self> {
        let starts = Starts::from_iter(starts.into_iter().take(MOST_WORLDS + 1));
        check_world_count(starts.len())?;
        let journal = Journal::new(tick, model.clone(), starts);
        let setting = journal.latest().clone();
        let (plan, state) = (model.plan(backend.fuses()), |world| Some(&states?[world]));
        let (started, origin) = rayon::join(
            || Batch::start(model, backend.clone(), &setting.starts, &state, limits.memory),
            || states.into_iter().map(PackedStates::new).collect::<Result<_>>(),
        );
        let (mut batch, books) = started?;
        let mut authority = Self {
            model: model.clone(),
            pace: Pace::new(&*backend),
            backend,
            limits,
            history: History::new(
                tick,
                Checkpoint { setting, parts: origin? },
                limits.checkpoint_ticks,
            ),
            journal,
            migrations: Vec::new(),
            batch: None,
            tick,
            stops: books.map(|_| None),
            books,
            rejection: None,
            tracing: None,
        };
        let Served { reports, failure } = batch.serve(Lease::Setup)?;
        if let Some(failure) = failure {
            drop(batch);
            return Err(authority.explain(failure, Lease::Setup));
        }
        let steps = if states.is_some() { &[][..] } else { &plan.setup };
        let entered = (0..authority.distinct(&reports)).map(|world| {
            let (mut books, report) = (authority.books[world].clone(), &reports[world]);
            let mut receipts = &report.receipts[..];
            audit::enter(plan, steps, &mut books, &mut receipts)?;
            audit::close(&books, report, receipts.len()).map(|()| books)
        });
        authority.books = PerWorld::new(entered.collect::<Result<_>>()?, reports.worlds());
        authority.note_stops(&reports, tick);
        Ok(Self { batch: Some(batch), ..authority })
    }

    /// The model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The seed and parameters with which each world goes on.
    pub fn starts(&self) -> &Starts {
        &self.journal.latest().starts
    }

    /// How many ticks are committed.
    pub fn tick(&self) -> u32 {
        self.tick
    }

    /// How many ticks a world ran, if it has called `stop`.
    pub fn stopped_after(&self, world: usize) -> Option<u32> {
        self.stops[world]
    }

    /// How many entities a world has.
    pub fn entities(&self, world: usize) -> u64 {
        let tables = self.model.plan(false).tables.iter().zip(&self.books[world].rows);
        tables.filter(|(table, _)| table.holds_entities).map(|(_, rows)| u64::from(*rows)).sum()
    }

    /// How many all its worlds have together.
    pub fn all_entities(&self) -> u64 {
        match self.books.held().len() {
            1 => self.entities(0) * self.books.worlds() as u64,
            worlds => (0..worlds).map(|world| self.entities(world)).sum(),
        }
    }

    /// Whether every world has called `stop`.
    pub fn has_ended(&self) -> bool {
        self.stops.held().iter().all(Option::is_some)
    }

    /// The rows of each table of a world.
    pub fn rows(&self, world: usize) -> &[u32] {
        &self.books[world].rows
    }

    /// The plan that the executor runs.
    pub fn plan(&self) -> &Plan {
        self.model.plan(self.backend.fuses())
    }

    /// The executor, holding the committed tick.
    pub fn executor(&mut self) -> Result<&mut dyn Executor> {
        Ok(&mut *self.batch()?.executor)
    }

    /// Runs `ticks` more ticks. After an error the worlds stand at the last good tick.
    pub fn step(&mut self, ticks: u32) -> Result<()> {
        let until = self.tick_after(ticks)?;
        while self.tick < until {
            self.advance(until - self.tick, false)?;
        }
        Ok(())
    }

    /// The tick that `ticks` more would reach, if the clock can count that far.
    pub fn tick_after(&self, ticks: u32) -> Result<u32> {
        tick_after(self.tick, ticks)
    }

    /// Runs and commits one lease of at most `ticks`. If `measured`, returns the metrics after
    /// each tick. The good ticks before a rejected one are committed, and the next call fails.
    pub fn advance(&mut self, ticks: u32, measured: bool) -> Result<Vec<Measurement>> {
        if let Some(rejection) = &self.rejection {
            return Err(rejection.clone());
        }
        if self.has_ended() {
            self.tick = self.tick_after(ticks)?;
            return Ok(Vec::new());
        }
        let ticks = ticks.min(if self.tracing.is_some() { 1 } else { self.next_lease(measured) });
        let until = self.tick_after(ticks)?;
        let mut batch = self.take_batch()?;
        self.keep_history(&mut batch)?;
        batch.executor.trace(self.tracing.as_ref().map(|(tracer, _)| tracer.clone()));
        let began = Instant::now();
        let Served { reports, failure } = batch.serve(Lease::Ticks { until, measured })?;
        self.pace.learn(ticks, began.elapsed(), self.books.worlds());
        self.history.note_work(began.elapsed());
        let reached = if failure.is_some() {
            reports
                .held()
                .iter()
                .filter(|report| report.status != Status::Stopped)
                .map(|report| report.tick)
                .fold(until, u32::min)
        } else {
            until
        };
        let measurements = self.commit(&reports, reached, measured, failure.is_none())?;
        match failure {
            None if self.rejection.is_none() => self.batch = Some(batch),
            Some(failure) if self.rejection.is_none() => {
                drop(batch);
                self.rejection =
                    Some(self.explain(failure, Lease::Ticks { until: reached + 1, measured }));
            }
            _ => {}
        }
        self.trace_tick(began, &reports);
        Ok(measurements)
    }

    /// The metrics of every world now.
    pub fn measure(&mut self) -> Result<Measurement> {
        let mut batch = self.take_batch()?;
        let Served { reports, failure } = batch.serve(Lease::Measure)?;
        if let Some(failure) = failure {
            drop(batch);
            return Err(self.explain(failure, Lease::Measure));
        }
        self.batch = Some(batch);
        let worlds = reports
            .iter()
            .zip(self.books.iter())
            .map(|(report, books)| self.model.evaluate(&report.readings, books));
        Ok(Measurement::new(&self.model, self.tick, worlds.collect::<Result<_>>()?))
    }

    fn batch(&mut self) -> Result<&mut Batch> {
        let batch = self.take_batch()?;
        Ok(self.batch.insert(batch))
    }

    /// The error for a failure in `lease`, which begins at the committed tick.
    fn explain(&self, failure: Failure, lease: Lease) -> Error {
        let start = &self.starts().get(failure.world);
        let diagnose = || match lease {
            Lease::Setup => fault::diagnose(&self.model, start, None, lease),
            _ => {
                let mut alone = self.replay(failure.world..failure.world + 1, self.tick)?.batch;
                fault::diagnose(&self.model, start, alone.executor.read(0..1)?.first(), lease)
            }
        };
        let error = failure.error.unwrap_or_else(|| diagnose().unwrap_or_else(|error| error));
        fault::placed(error, lease, self.tick, start)
    }

    fn next_lease(&self, measured: bool) -> u32 {
        self.pace.ticks(&self.model, self.books.worlds(), measured, &self.limits)
    }
}

/// Refuses a number of worlds that no batch can have.
fn check_world_count(worlds: usize) -> Result<()> {
    if (1..=MOST_WORLDS).contains(&worlds) {
        return Ok(());
    }
    let message = format!("a batch must have from 1 to {MOST_WORLDS} worlds");
    Err(Error::new(Code::Limit, message).help("run several batches"))
}

/// The tick that so many more would reach, if the clock can count that far.
pub fn tick_after(tick: u32, ticks: u32) -> Result<u32> {
    tick.checked_add(ticks).ok_or_else(|| {
        Error::new(Code::Overflow, format!("a world can run {} ticks in all", u32::MAX))
            .help("run fewer ticks")
    })
}
