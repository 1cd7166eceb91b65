//! Lowers loops: a short one of known length is unrolled, and any other becomes a loop of the IR.

use std::collections::BTreeSet;

use naga::{Block, Expression, Handle};

use super::Frame;
use super::path::TargetKind;
use crate::Result;
use crate::ir::{Binary, FaultKind, Op, Origin, Value};

const MOST_UNROLLED_ITERATIONS: usize = 32;
const MOST_UNROLLED_INSTRUCTIONS: usize = 1200;

#[derive(Clone, Copy)]
pub(super) struct Loop<'b> {
    pub body: &'b Block,
    pub continuing: &'b Block,
    pub break_if: Option<Handle<Expression>>,
    pub origin: Origin,
}

impl Loop<'_> {
    /// A number that is this loop's alone, as is the next.
    pub fn key(&self) -> usize {
        std::ptr::from_ref(self.body).addr()
    }
}

/// What earlier tries taught about a loop that stays rolled. Without it, each try at an outer
/// loop would repeat every try at the inner ones.
pub(super) struct LoopNotes {
    /// The slots that it changes.
    changed: BTreeSet<usize>,
    /// How many slots there were.
    slots: usize,
}

impl Frame<'_, '_> {
    pub(super) fn repeat(&mut self, source: Loop) -> Result<()> {
        if let Some(heading) = self.walk_heading(source) {
            return self.walk(source, heading);
        }
        if self.emitter.loop_notes.contains_key(&source.key())
            || !self.attempt(|frame| frame.unroll(source))?
        {
            self.rolled(source.key(), &|frame| frame.iterate(source))?;
        }
        Ok(())
    }

    /// Lowers a loop of the IR. The rows still active after `round` go round again.
    pub(super) fn rolled(
        &mut self,
        key: usize,
        round: &dyn Fn(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let slots = self.emitter.slots.len();
        let notes = self.emitter.loop_notes.remove(&key).filter(|notes| notes.slots == slots);
        let mut changed = notes.map(|notes| notes.changed).unwrap_or_default();
        while self.emitter.active != Value::FALSE
            && !self.attempt(|frame| frame.roll(round, &mut changed))?
        {}
        self.emitter.loop_notes.insert(key, LoopNotes { changed, slots });
        Ok(())
    }

    /// Runs `lower`, and undoes all that it did if it gives up.
    fn attempt(&mut self, lower: impl FnOnce(&mut Self) -> Result<bool>) -> Result<bool> {
        let (mark, slots) = (self.emitter.mark(), self.emitter.slots.clone());
        let returns = self.emitter.target(TargetKind::Return).len();
        let done = lower(self)?;
        if !done {
            self.emitter.rewind(mark);
            self.emitter.slots = slots;
            self.emitter.target(TargetKind::Return).truncate(returns);
        }
        Ok(done)
    }

    fn unroll(&mut self, source: Loop) -> Result<bool> {
        let (entry, size) = (self.emitter.entry(), self.emitter.size());
        let breaks = self.catching(TargetKind::Break, |frame| {
            for _ in 0..=MOST_UNROLLED_ITERATIONS {
                if frame.emitter.active == Value::FALSE
                    || frame.emitter.size() > size + MOST_UNROLLED_INSTRUCTIONS
                {
                    break;
                }
                frame.iterate(source)?;
            }
            Ok(())
        })?;
        let ended = self.emitter.active == Value::FALSE;
        if ended {
            self.emitter.join(breaks, entry);
        }
        Ok(ended)
    }

    /// Lowers the loop as if only the slots in `changed` vary. If others do, adds them and gives up.
    fn roll(
        &mut self,
        round: &dyn Fn(&mut Self) -> Result<()>,
        changed: &mut BTreeSet<usize>,
    ) -> Result<bool> {
        // A return leaves the loop like a break, with this flag set, and is finished after it.
        let returning = self.emitter.variable(Value::FALSE).0;
        let earlier_returns = self.emitter.target(TargetKind::Return).len();
        let before = self.emitter.slots.clone();
        let body = self.emitter.begin_loop();
        for slot in changed.iter().copied() {
            self.emitter.slots[slot] = self.emitter.emit(Op::Carried(before[slot]));
        }
        let at_top = self.emitter.slots.clone();

        let mut paths = self.catching(TargetKind::Break, round)?;
        for mut path in self.emitter.target(TargetKind::Return).split_off(earlier_returns) {
            path.slots[returning] = Value::TRUE;
            paths.push(path);
        }
        let again = self.emitter.active;
        if again != Value::FALSE {
            paths.push(self.emitter.leave());
        }
        let known = changed.len();
        changed.extend(
            (0..at_top.len())
                .filter(|slot| paths.iter().any(|path| path.slots[*slot] != at_top[*slot])),
        );
        if changed.len() > known {
            return Ok(false);
        }

        self.emitter.active = body;
        self.emitter.choose_slots(paths);
        let updates =
            changed.iter().map(|slot| (at_top[*slot], self.emitter.slots[*slot])).collect();
        self.emitter.end_loop(again, updates);
        self.emitter.slots = at_top;
        let returning = self.emitter.slots.pop().expect("pushed above");
        self.emitter.jump_if(returning, TargetKind::Return);
        Ok(true)
    }

    /// One pass through the body. The rows still active afterwards go round again.
    fn iterate(&mut self, source: Loop) -> Result<()> {
        self.joining(TargetKind::Continue, |frame| frame.block(source.body))?;
        self.block(source.continuing)?;
        if self.emitter.active == Value::FALSE {
            return Ok(());
        }
        // The library's loops are bounded by construction, and are not the user's iterations.
        if let Some(model) = &self.model {
            let emitter = &mut *self.emitter;
            emitter.origin = source.origin;
            let done = emitter.get(model.iterations);
            let spent = emitter.with_word(Binary::Equal, done, model.loop_budget);
            emitter.fault_if(spent, FaultKind::LoopBudget(model.loop_budget), done);
            emitter.jump_if(spent, TargetKind::Break);
            let done = emitter.with_word(Binary::Add, done, 1);
            emitter.set(model.iterations, done);
        }
        if let Some(condition) = source.break_if {
            let condition = self.words(condition)?[0];
            self.emitter.jump_if(condition, TargetKind::Break);
        }
        Ok(())
    }
}
