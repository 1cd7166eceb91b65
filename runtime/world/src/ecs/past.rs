//! A world's past: checkpoints, and a journal of what the host changed between ticks. Replay is
//! exact, so they serve a rejected tick, a lost device and a rewind alike.

use std::collections::BTreeMap;
use std::mem::take;
use std::time::{Duration, Instant};

use myriad_kernel::{Code, Error, Result};

use super::World;
use super::store::{Generation, Patch};
use crate::{History, Start};

/// When the journal outgrows this and the state itself, a new era begins and the last but one is forgotten.
const LEAST_JOURNAL_BYTES: u64 = 32 << 20;

struct Saved {
    patch: Patch,
    start: Start,
}

/// A stretch of ticks that can be replayed.
struct Era {
    history: History<Saved>,
    /// By the tick that the world stood at.
    journal: BTreeMap<u32, Vec<Saved>>,
    journal_bytes: u64,
}

#[derive(Default)]
pub(super) struct Past {
    /// None until the first tick, and then one or two.
    eras: Vec<Era>,
    /// What has changed after this is not in the journal.
    noted: Generation,
    pub is_start_changed: bool,
}

impl Past {
    pub fn clear(&mut self) {
        self.eras.clear();
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> u64 {
        self.eras
            .iter()
            .map(|era| {
                era.history.bytes()
                    + era.journal_bytes
                    + era
                        .history
                        .latest_at(era.history.first_tick())
                        .map_or(0, |(_, first)| first.patch.bytes())
            })
            .sum()
    }
}

impl World {
    /// The earliest tick that [`World::rewind`] can reach.
    pub fn earliest_tick(&self) -> u32 {
        self.past.eras.first().map_or(self.tick(), |era| era.history.first_tick())
    }

    /// Goes back to how the world stood when it left an earlier tick. What followed is forgotten.
    pub fn rewind(&mut self, tick: u32) -> Result<()> {
        self.refuse_within_tick("rewind")?;
        let last = self.tick();
        crate::check_rewind(tick, self.earliest_tick()..=last)?;
        self.note_edits()?;
        self.go_back(tick).inspect_err(|_| _ = self.go_back(last))?;
        self.forget_later_commits();
        self.past.eras.retain(|era| era.history.first_tick() <= tick);
        let era = self.past.eras.last_mut().expect("the tick is in one");
        era.history.forget_after(tick);
        era.journal_bytes -= era
            .journal
            .split_off(&tick.saturating_add(1))
            .values()
            .flatten()
            .map(|saved| saved.patch.bytes())
            .sum::<u64>();
        Ok(())
    }

    fn saved(&mut self, since: Option<Generation>) -> Result<Saved> {
        if since.is_none() {
            self.fetch(|_, _| true)?;
        }
        Ok(Saved { patch: self.store.patch(since), start: self.start.clone() })
    }

    /// Puts in the journal what the host has changed since the last tick.
    pub(super) fn note_edits(&mut self) -> Result<()> {
        if let Some(tick) = self.owed_tick {
            self.go_back(tick)?;
        }
        let (tick, noted, is_start_changed) =
            (self.store.tick, self.past.noted, self.past.is_start_changed);
        let Some(era) = self.past.eras.last() else { return self.begin_era() };
        if !(is_start_changed || self.store.is_changed_since(noted)) {
            return Ok(());
        }
        let is_full =
            era.journal_bytes > LEAST_JOURNAL_BYTES && era.journal_bytes > self.store.bytes();
        if is_full {
            return self.begin_era();
        }
        let (saved, era) =
            (self.saved(Some(noted))?, self.past.eras.last_mut().expect("there is one"));
        era.journal_bytes += saved.patch.bytes();
        era.journal.entry(tick).or_default().push(saved);
        self.mark_noted();
        Ok(())
    }

    fn begin_era(&mut self) -> Result<()> {
        let history = History::new(
            self.store.tick,
            self.saved(None)?,
            self.machine.limits().checkpoint_ticks,
        );
        self.past.eras.drain(..self.past.eras.len().saturating_sub(1));
        self.past.eras.push(Era { history, journal: BTreeMap::new(), journal_bytes: 0 });
        self.mark_noted();
        Ok(())
    }

    fn mark_noted(&mut self) {
        (self.past.noted, self.past.is_start_changed) = (self.store.seal(), false);
        self.store.sparse.values_mut().for_each(|set| set.get_mut().forget_touches());
    }

    /// After ticks that took so long, takes a checkpoint if one is due.
    pub(super) fn keep_history(&mut self, took: Duration) -> Result<()> {
        self.mark_noted();
        let (tick, limit) = (self.store.tick, self.machine.limits().memory);
        let history = &mut self.past.eras.last_mut().expect("a tick has run").history;
        history.note_work(took);
        // It is quick to ask about no bytes at all, and mostly settles it.
        if !history.is_due(tick, 0, u64::MAX) {
            return Ok(());
        }
        let bytes = self.store.bytes();
        if history.is_due(tick, bytes, limit.saturating_sub(2 * bytes)) {
            let (began, saved) = (Instant::now(), self.saved(None)?);
            self.past.eras.last_mut().expect("a tick has run").history.record(
                tick,
                saved,
                bytes,
                began.elapsed(),
            );
        }
        Ok(())
    }

    /// Brings the world back to `from`, where ticks have failed. `Ok` means that it should try again.
    pub(super) fn recover(
        &mut self,
        error: Error,
        from: u32,
        is_one_tick: bool,
        books: (u32, u64),
    ) -> Result<()> {
        let is_unexplained = take(&mut self.is_fault_unexplained);
        self.uncommitted.clear();
        let moved = self.machine.fall_back(error, from);
        self.go_back(from)?;
        if books != (self.store.slots, self.store.entities()) {
            self.past.clear();
            let error = Error::new(
                Code::Disagreement,
                format!(
                    "tick {from} was rejected, and a replay of the ticks before it took another course"
                ),
            );
            return Err(error.help("a canonical system, hook or observer depends on something outside the world: put that in a resource"));
        }
        let Err(mut error) = moved else { return Ok(()) };
        if !is_one_tick {
            return Ok(());
        }
        if is_unexplained {
            let here = self.saved(None)?;
            self.drop_engine();
            (self.is_on_reference, self.is_replay) = (true, true);
            error = self.advance(1).err().unwrap_or(error);
            self.is_replay = false;
            self.return_to(&here).inspect_err(|_| self.abandon(from))?;
            self.mark_noted();
        }
        Err(error.prefixed(&format!("in tick {from}, ")))
    }

    /// Replays up to a committed tick, on another device if this one fails.
    pub(super) fn go_back(&mut self, tick: u32) -> Result<()> {
        let (eras, was_replay) =
            (take(&mut self.past.eras), std::mem::replace(&mut self.is_replay, true));
        let (began, mut outcome) = (Instant::now(), Ok(()));
        self.owed_tick = None;
        while let Err(error) = self.replay(&eras, tick) {
            outcome = self.machine.fall_back(error, tick);
            if outcome.is_err() {
                self.abandon(tick);
                break;
            }
        }
        (self.past.eras, self.is_replay) = (eras, was_replay);
        self.past
            .eras
            .iter_mut()
            .last()
            .into_iter()
            .for_each(|era| era.history.note_work(began.elapsed()));
        self.receipts.clear();
        self.failures.clear();
        self.mark_noted();
        outcome
    }

    /// Leaves the world empty, so that whatever is next asked of it first tries again to reach `tick`.
    pub(super) fn abandon(&mut self, tick: u32) {
        self.drop_engine();
        (self.store, self.owed_tick) = (self.store.emptied(), Some(tick));
        self.store.tick = tick;
        self.store.tables.iter_mut().for_each(|table| table.is_behind = true);
    }

    fn replay(&mut self, eras: &[Era], tick: u32) -> Result<()> {
        let era = eras
            .iter()
            .rfind(|era| era.history.first_tick() <= tick)
            .expect("the tick is committed");
        self.return_to(era.history.latest_at(tick).expect("the first is never dropped").1)?;
        loop {
            for saved in era.journal.get(&self.store.tick).into_iter().flatten() {
                self.is_ticking = true;
                let applied = self
                    .fetch(|_, _| true)
                    .and_then(|()| self.store.apply(&saved.patch))
                    .and_then(|()| self.change_start(saved.start.clone()));
                self.is_ticking = false;
                applied?;
                self.interned.clear();
            }
            if self.store.tick == tick {
                return Ok(());
            }
            let next = era
                .journal
                .range(self.store.tick + 1..)
                .next()
                .map_or(tick, |(next, _)| tick.min(*next));
            while self.store.tick < next {
                let from = self.store.tick;
                self.advance(self.next_lease(next - from))?;
                if self.store.tick == from {
                    return Err(crate::authority::audit::mismatch("a replay stopped early"));
                }
            }
        }
    }

    fn return_to(&mut self, saved: &Saved) -> Result<()> {
        self.drop_engine();
        self.interned.clear();
        (self.store, self.start, self.is_on_reference) =
            (self.store.emptied(), saved.start.clone(), false);
        self.store.apply(&saved.patch)
    }
}
