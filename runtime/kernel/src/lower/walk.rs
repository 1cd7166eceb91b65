//! Lowers `for (var n = sky_near(r); sky_next(&n);) { ... }`.
//!
//! An iterator that searched for the next neighbour would leave SIMD lanes at different places in
//! the search. So the loop is turned inside out: the search becomes two nested loops, over runs of
//! rows and over the rows of a run, with the user's body within.

use naga::{Expression, Handle, Statement};

use super::loops::Loop;
use super::path::TargetKind;
use super::place::Place;
use super::{Emitter, Frame, Operand, Variable};
use crate::Result;
use crate::ir::{Binary, Unary, Value};

/// A search through runs of the rows of some table. It keeps its place in variables of the emitter.
pub trait Walk {
    /// Moves on to the next run. There is always at least one, and any may be empty.
    fn next_run(&self, emitter: &mut Emitter) -> Result<Run>;

    /// Whether the loop's body runs for a row, and the words of the loop's variable if so.
    fn visit(&self, emitter: &mut Emitter, row: Value) -> Result<(Value, Vec<Value>)>;

    /// Whether its rows are [`Binary::Swept`].
    fn is_swept(&self) -> bool {
        false
    }
}

/// Consecutive rows that a [`Walk`] goes through.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    /// The first row.
    pub start: Value,
    /// One past the last.
    pub end: Value,
    /// Whether the walk ends with this run.
    pub is_last: Value,
}

/// A loop whose condition is a call of a walk's `next`.
pub(super) struct Heading<'b> {
    name: &'b str,
    variable: Handle<Expression>,
    /// The positions in the loop's body of that call, and of what follows its test.
    call: usize,
    rest: usize,
}

struct Walking<'w> {
    source: Loop<'w>,
    rest: usize,
    walk: Box<dyn Walk>,
    variable: Place,
    has_broken: Variable,
    cursor: Variable,
}

impl<'a> Frame<'a, '_> {
    pub(super) fn walk_heading(&self, source: Loop) -> Option<Heading<'a>> {
        let mut statements = source
            .body
            .iter()
            .enumerate()
            .filter(|(_, statement)| !matches!(statement, Statement::Emit(_)));
        let (call, Statement::Call { function, arguments, result: Some(result) }) =
            statements.next()?
        else {
            return None;
        };
        let (test, Statement::If { condition, accept, reject }) = statements.next()? else {
            return None;
        };
        let name = self.code.module.functions[*function].name.as_deref()?;
        let is_loop_test =
            condition == result && accept.is_empty() && matches!(reject[..], [Statement::Break]);
        let model = self.model.as_ref()?;
        let is_walk = model.program.source.is_builtin(name) && model.host.is_walk(name);
        (is_loop_test && is_walk && source.break_if.is_none()).then(|| Heading {
            name,
            variable: arguments[0],
            call,
            rest: test + 1,
        })
    }

    pub(super) fn walk(&mut self, source: Loop, heading: Heading) -> Result<()> {
        self.statements(source.body, 0..heading.call)?;
        let Operand::Pointer(variable) = self.operand(heading.variable)? else {
            unreachable!("naga checks the pointer")
        };
        let words = self
            .emitter
            .read(&variable, self.code.words.of_inner(&self.accessed(heading.variable)));
        let slots = self.emitter.slots.len();
        self.emitter.origin = source.origin;
        let host = &mut self.model.as_mut().expect("only a model walks").host;
        let walk = self
            .emitter
            .as_library(|emitter| host.walk(emitter, heading.name, &words))
            .map_err(|error| self.placed(error))?;
        let zero = self.emitter.word(0);
        let (has_broken, cursor) =
            (self.emitter.variable(Value::FALSE), self.emitter.variable(zero));
        self.emitter.walked.push(variable.clone());
        let walking = Walking { source, rest: heading.rest, walk, variable, has_broken, cursor };
        self.rolled(source.key(), &|frame| frame.walk_run(&walking))?;
        self.emitter.walked.pop();
        self.emitter.slots.truncate(slots);
        Ok(())
    }

    fn walk_run(&mut self, walking: &Walking) -> Result<()> {
        let run = self.emitter.as_library(|emitter| walking.walk.next_run(emitter))?;
        self.emitter.set(walking.cursor, run.start);
        let has_rows = self.emitter.binary(Binary::Less, run.start, run.end);
        let branch = self.emitter.open_branch(has_rows);
        self.rolled(walking.source.key() + 1, &|frame| frame.walk_row(walking, run.end))?;
        self.emitter.close_branch(branch);
        self.leave_walk(walking, run.is_last);
        Ok(())
    }

    fn walk_row(&mut self, walking: &Walking, end: Value) -> Result<()> {
        let cursor = self.emitter.get(walking.cursor);
        let row = match walking.walk.is_swept() {
            true => self.emitter.binary(Binary::Swept, cursor, end),
            false => cursor,
        };
        let (is_found, words) =
            self.emitter.as_library(|emitter| walking.walk.visit(emitter, row))?;
        let next = self.emitter.with_word(Binary::Add, cursor, 1);
        self.emitter.set(walking.cursor, next);
        let branch = self.emitter.open_branch(is_found);
        self.emitter.write(&walking.variable, &words);
        let (Loop { body, continuing, .. }, entry) = (walking.source, self.emitter.entry());
        let mut paths = self.catching(TargetKind::Break, |frame| {
            frame.joining(TargetKind::Continue, |frame| {
                frame.statements(body, walking.rest..body.len())
            })?;
            frame.block(continuing)
        })?;
        paths.iter_mut().for_each(|path| path.slots[walking.has_broken.0] = Value::TRUE);
        paths.push(self.emitter.leave());
        self.emitter.join(paths, entry);
        self.emitter.close_branch(branch);
        let has_more = self.emitter.binary(Binary::Less, next, end);
        let is_last = self.emitter.unary(Unary::Not, has_more);
        self.leave_walk(walking, is_last);
        Ok(())
    }

    fn leave_walk(&mut self, walking: &Walking, is_last: Value) {
        let has_broken = self.emitter.get(walking.has_broken);
        let leaves = self.emitter.binary(Binary::Either, has_broken, is_last);
        self.emitter.jump_if(leaves, TargetKind::Break);
    }
}
