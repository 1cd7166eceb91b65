//! Lowers loops: a short one of known length is unrolled, and any other becomes a loop of the IR.

use std::collections::BTreeMap;

use naga::{Block, Expression, Handle, Statement};

use super::Frame;
use super::path::TargetKind;
use crate::Result;
use crate::ir::{Binary, FaultKind, Op, Origin, Value};

const MOST_UNROLLED_ITERATIONS: usize = 32;
const MOST_UNROLLED_INSTRUCTIONS: usize = 1200;
/// These tell the place in a block of four random words. Each more could cost another try.
const MOST_STEADY_BITS: u32 = 2;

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
    /// The slots that it changes, each with how many of its low bits stay as they are.
    changed: BTreeMap<usize, u32>,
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
            self.keep_rolled(source)?;
        }
        Ok(())
    }

    /// The test of a `for` or `while` goes before the loop and at the end of each round, so that all
    /// rows that begin a round finish it, and nothing in it needs a guard or a select for the test.
    fn keep_rolled(&mut self, source: Loop) -> Result<()> {
        let Some((test, condition)) = self.opening_test(source) else {
            return self.rolled(source.key(), &|frame| frame.iterate(source, 0));
        };
        self.statements(source.body, 0..test)?;
        let condition = self.words(condition)?[0];
        let branch = self.emitter.open_branch(condition);
        self.rolled(source.key(), &|frame| {
            frame.iterate(source, test + 1)?;
            frame.statements(source.body, 0..test + 1)
        })?;
        self.emitter.close_branch(branch);
        Ok(())
    }

    /// The position and the condition of a loop's test, if what comes before it serves it alone.
    fn opening_test(&self, source: Loop) -> Option<(usize, Handle<Expression>)> {
        let names = &self.code.module.functions[self.function?].named_expressions;
        let test = source.body.iter().position(|statement| match statement {
            Statement::Emit(range) => range.clone().any(|own| names.contains_key(&own)),
            _ => true,
        })?;
        match &source.body[test] {
            Statement::If { condition, accept, reject }
                if accept.is_empty() && matches!(reject[..], [Statement::Break]) =>
            {
                Some((test, *condition))
            }
            _ => None,
        }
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
                frame.iterate(source, 0)?;
            }
            Ok(())
        })?;
        let ended = self.emitter.active == Value::FALSE;
        if ended {
            self.emitter.join(breaks, entry);
        }
        Ok(ended)
    }

    /// Lowers the loop as if no more varies than `changed` says. If more does, notes it and gives up.
    fn roll(
        &mut self,
        round: &dyn Fn(&mut Self) -> Result<()>,
        changed: &mut BTreeMap<usize, u32>,
    ) -> Result<bool> {
        // A return leaves the loop like a break, with this flag set, and is finished after it.
        let returning = self.emitter.variable(Value::FALSE).0;
        let earlier_returns = self.emitter.target(TargetKind::Return).len();
        let before = self.emitter.slots.clone();
        let body = self.emitter.begin_loop();
        for (slot, steady) in changed.iter() {
            let carried = self.emitter.emit(Op::Carried(before[*slot]));
            let ending = self.emitter.ending(before[*slot]).cut(*steady);
            self.emitter.assume_ending(carried, ending);
            self.emitter.slots[*slot] = carried;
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
        let mut is_settled = true;
        for (slot, top) in at_top.iter().enumerate() {
            let nexts = paths.iter().map(|path| path.slots[slot]).filter(|next| next != top);
            let assumed = self.emitter.ending(*top).cut(MOST_STEADY_BITS);
            let steady = nexts.map(|next| assumed.common(self.emitter.ending(next)).length).min();
            if let Some(steady) =
                steady.filter(|steady| *steady < assumed.length || !changed.contains_key(&slot))
            {
                changed.insert(slot, steady);
                is_settled = false;
            }
        }
        if !is_settled {
            return Ok(false);
        }

        self.emitter.active = body;
        self.emitter.choose_slots(paths);
        let updates =
            changed.keys().map(|slot| (at_top[*slot], self.emitter.slots[*slot])).collect();
        self.emitter.end_loop(again, updates);
        self.emitter.slots = at_top;
        let returning = self.emitter.slots.pop().expect("pushed above");
        self.emitter.jump_if(returning, TargetKind::Return);
        Ok(true)
    }

    /// One pass through the body, from a statement. The rows still active afterwards go round again.
    fn iterate(&mut self, source: Loop, first: usize) -> Result<()> {
        let rest = first..source.body.len();
        self.joining(TargetKind::Continue, |frame| frame.statements(source.body, rest))?;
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
