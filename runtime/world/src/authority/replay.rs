//! One mechanism serves every recovery and every change of course: a checkpoint, and a replay of
//! the journal since.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use std::time::{Duration, Instant};

use myriad_kernel::ir::Profile;
use myriad_kernel::{Code, Error, Result};

use super::batch::Batch;
use super::checkpoint::Checkpoint;
use super::journal::Setting;
use super::pace::Pace;
use super::{Authority, Limits, audit};
use crate::PerWorld;
use crate::compiled::Model;
use crate::executor::State;
use crate::executor::{Backend, Books, Lease, Report, Status};
use crate::model::Start;
use crate::model::Starts;
use crate::snapshot;

/// Reading a world costs about as much as reading this many more bytes.
const CHECKPOINT_BYTES_PER_WORLD: u64 = 256;

/// A batch that a replay has brought to a tick, with its last reports.
pub(super) struct Replayed {
    pub batch: Batch,
    reports: PerWorld<Report>,
}

impl Authority {
    /// Goes back to how the worlds stood when they left an earlier tick. What followed is
    /// forgotten, changes of parameters included.
    pub fn rewind(&mut self, tick: u32) -> Result<()> {
        check_rewind(tick, self.earliest_tick()..=self.tick)?;
        self.batch = None;
        let began = Instant::now();
        let replayed = self.replay(0..self.books.worlds(), tick)?;
        self.history.note_work(began.elapsed());
        self.history.forget_after(tick);
        self.journal.forget_after(tick);
        self.migrations.retain(|own| own.tick <= tick);
        (self.tick, self.rejection, self.model) = (tick, None, self.journal.latest().model.clone());
        self.batch = Some(self.adopt(replayed));
        Ok(())
    }

    /// Gives the worlds other seeds or parameters from the next tick on. It costs a copy of
    /// their state. After an error nothing has changed.
    pub fn set_starts(&mut self, starts: Vec<Start>) -> Result<()> {
        self.model.check_starts(self.starts(), &starts)?;
        let held = Checkpoint::of(&mut self.take_batch()?, starts.len(), self.journal.latest())?;
        let before = self.journal.clone();
        self.journal.record_starts(self.tick, starts.into_iter().collect());
        self.restart(Some(held)).inspect_err(|_| self.journal = before)
    }

    /// Goes on under an edited model from the next tick on, with all that the worlds hold. A
    /// parameter keeps its value unless the edit changes that. Returns notes on what is new,
    /// converted or left behind. After an error nothing has changed.
    pub fn reload(&mut self, model: &Model) -> Result<Vec<String>> {
        let (old, tick, starts) = (self.model.clone(), self.tick, self.starts().to_vec());
        let mut new = snapshot::reload(
            [&old, model],
            tick,
            &starts,
            &self.executor()?.read(0..starts.len())?,
        )?;
        let starts = Starts::from_iter(new.starts);
        let replayed = self.load(model, &starts, Some(new.states), self.limits.memory)?;
        self.journal.record_reload(tick, model.clone(), starts);
        self.migrations.append(&mut new.migrations);
        (self.model, self.rejection) = (model.clone(), None);
        self.batch = Some(self.adopt(replayed));
        Ok(new.notes)
    }

    /// Goes on on another device, or under other limits. If the present device has failed, a
    /// replay brings the worlds back. After an error they are where they were.
    pub fn move_to(&mut self, backend: Arc<dyn Backend>, limits: Limits) -> Result<()> {
        let worlds = self.books.worlds();
        let held = self
            .batch
            .take()
            .and_then(|mut batch| Checkpoint::of(&mut batch, worlds, self.journal.latest()).ok());
        let before = (self.backend.clone(), self.limits, self.pace);
        (self.pace, self.backend, self.limits) = (Pace::new(&*backend), backend, limits);
        self.restart(held).inspect_err(|_| (self.backend, self.limits, self.pace) = before)
    }

    /// The earliest tick that a rewind can reach.
    pub fn earliest_tick(&self) -> u32 {
        self.history.first_tick()
    }

    /// The ticks from which a replay can begin.
    pub fn checkpoint_ticks(&self) -> Vec<u32> {
        self.history.ticks().collect()
    }

    /// What its checkpoints have cost so far.
    pub fn checkpoint_time(&self) -> Duration {
        self.history.time_spent()
    }

    /// Starts the batch anew at the committed tick, which `held` may spare it from replaying.
    fn restart(&mut self, held: Option<Checkpoint>) -> Result<()> {
        self.batch = Some(match held {
            Some(held) => {
                let (worlds, ticks) = (0..self.books.worlds(), self.tick..self.tick);
                let replayed = self.replay_from(&held, worlds, ticks, self.limits.memory)?;
                self.adopt(replayed)
            }
            None => self.take_batch()?,
        });
        self.rejection = None;
        Ok(())
    }

    /// The batch at the committed tick. Whoever takes it gives it back only if it is still there.
    pub(super) fn take_batch(&mut self) -> Result<Batch> {
        if let Some(batch) = self.batch.take() {
            return Ok(batch);
        }
        let began = Instant::now();
        let replayed = self.replay(0..self.books.worlds(), self.tick)?;
        self.history.note_work(began.elapsed());
        // Under `native`, another device may take another course.
        if self.model.profile() == Profile::Strict {
            let mut worlds = self.books.iter().zip(replayed.reports.iter());
            worlds.try_for_each(|(books, report)| audit::close(books, report, 0))?;
        }
        Ok(self.adopt(replayed))
    }

    fn adopt(&mut self, Replayed { batch, reports }: Replayed) -> Batch {
        self.note_stops(&reports, self.tick);
        self.books = reports.map(|report| report.books.clone());
        batch
    }

    /// Takes a checkpoint of the committed tick, if one is due and the worlds leave room for it.
    pub(super) fn keep_history(&mut self, batch: &mut Batch) -> Result<()> {
        let spare = self.limits.memory.saturating_sub(batch.memory_used);
        self.history.shrink_to(spare);
        let bytes = self.books.iter().map(|books| self.checkpoint_bytes(books)).sum();
        if self.history.is_due(self.tick, bytes, spare) {
            let began = Instant::now();
            let checkpoint = Checkpoint::of(batch, self.books.worlds(), self.journal.latest())?;
            self.history.record(self.tick, checkpoint, bytes, began.elapsed());
        }
        Ok(())
    }

    fn checkpoint_bytes(&self, books: &Books) -> u64 {
        let tables = self.plan().tables.iter().zip(&books.rows);
        let words = tables.map(|(table, rows)| table.state_columns as u64 * u64::from(*rows));
        CHECKPOINT_BYTES_PER_WORLD + 4 * (words.sum::<u64>() + 2 * u64::from(books.free))
    }

    /// Some of the worlds as they left `tick`, which is committed.
    pub(super) fn replay(&self, worlds: Range<usize>, tick: u32) -> Result<Replayed> {
        let (from, checkpoint) = self.history.latest_at(tick).expect("the first is never dropped");
        let replay = |limit| self.replay_from(checkpoint, worlds.clone(), from..tick, limit);
        match replay(self.limits.memory) {
            // A replay shares out spare room otherwise than the run did, so near the limit it can
            // fall short. Committed ticks must not be lost for that.
            Err(error) if error.code() == Code::MemoryLimit => {
                let mut replayed = replay(self.limits.memory.saturating_mul(2))?;
                replayed.batch.memory_limit = self.limits.memory;
                Ok(replayed)
            }
            outcome => outcome,
        }
    }

    fn replay_from(
        &self,
        checkpoint: &Checkpoint,
        worlds: Range<usize>,
        Range { start: mut tick, end }: Range<u32>,
        memory: u64,
    ) -> Result<Replayed> {
        let mut setting = &checkpoint.setting;
        let starts = |setting: &Setting| setting.starts.part(worlds.clone());
        let load =
            |setting: &Setting, states| self.load(&setting.model, &starts(setting), states, memory);
        let mut states = checkpoint.states(&worlds)?;
        // Saved worlds need not be started under a setting that ends at once.
        if let Some(next) = self
            .journal
            .after(setting)
            .filter(|next| next.tick <= tick && !next.is_reload && states.is_some())
        {
            setting = next;
        }
        let mut replayed = load(setting, states.take())?;
        loop {
            while let Some(next) = self.journal.after(setting).filter(|next| next.tick <= tick) {
                let mut batch = replayed.batch;
                states = if next.is_reload {
                    let (models, read) =
                        ([&setting.model, &next.model], batch.executor.read(0..worlds.len())?);
                    Some(snapshot::reload(models, tick, &starts(setting).to_vec(), &read)?.states)
                } else {
                    Checkpoint::of(&mut batch, worlds.len(), setting)?.states(&(0..worlds.len()))?
                };
                drop(batch);
                (replayed, setting) = (load(next, states)?, next);
            }
            if tick == end {
                return Ok(replayed);
            }
            let until = self.journal.after(setting).map_or(end, |next| next.tick.min(end));
            if replayed.reports.held().iter().all(|report| report.status == Status::Stopped) {
                tick = until;
                continue;
            }
            tick += self.next_lease(false).min(until - tick);
            let lease = Lease::Ticks { until: tick, measured: false };
            replayed.reports = replayed.batch.replay(lease)?;
        }
    }

    fn load(
        &self,
        model: &Model,
        starts: &Starts,
        mut states: Option<Vec<State>>,
        memory: u64,
    ) -> Result<Replayed> {
        for (state, start) in states.iter_mut().flatten().zip(starts.iter()) {
            snapshot::refit(model, &start, state)?;
        }
        let state = |world| Some(&states.as_deref()?[world]);
        let (mut batch, _) = Batch::start(model, self.backend.clone(), starts, &state, memory)?;
        drop(states);
        Ok(Replayed { reports: batch.replay(Lease::Setup)?, batch })
    }
}

/// Refuses a tick that a run cannot go back to.
pub fn check_rewind(tick: u32, past: RangeInclusive<u32>) -> Result<()> {
    if past.contains(&tick) {
        return Ok(());
    }
    let help = format!("it can go back to ticks {} to {}", past.start(), past.end());
    Err(Error::new(Code::Usage, format!("cannot rewind to tick {tick}")).help(help))
}
