//! Runs a neighbour loop in two phases, for a GPU.
//!
//! Threads go through a loop in step, and few of them find a neighbour in any one
//! round. So a thread first only tests its rows, and lists those that may count as the bits of a few
//! words. It then works down its list, in order, beside threads that are busy too. That repeats the
//! exact test, so the first may let too much by.

use super::{Copier, FIRST_COPIED};
use crate::ir::{Binary, Kernel, Op, Unary, Value};
use crate::loops::{Ball, Loop, Search};
use crate::{Emitter, Result};

/// Less work than this for each neighbour is cheaper in idle threads than it is to list.
const LEAST_LISTED_WORK: usize = 12;
/// The words in a list. A thread whose list is full works it off, and goes on testing.
const LIST_WORDS: u32 = 16;

/// A kernel that does the same as `kernel`, which is [hardened](super::harden) if it is strict.
pub fn shortlist(kernel: &Kernel) -> Result<Kernel> {
    let mut emitter = Emitter::new(kernel.profile);
    let mut copier = Copier::new(kernel, &mut emitter);
    let mut next = FIRST_COPIED;
    while next < kernel.insts.len() {
        let value = Value::new(next);
        let search = Loop::at(kernel, value).and_then(Search::of);
        match search.as_ref().and_then(|search| Shortlist::of(search, &mut emitter)) {
            Some(shortlist) => {
                shortlist.emit(&mut emitter, &mut copier)?;
                next = shortlist.search.runs.repeat.index();
            }
            None => copy(&mut emitter, &mut copier, &[value])?,
        }
        next += 1;
    }
    Ok(emitter.finish())
}

/// Copies instructions, and leaves out the hint that rows are swept.
fn copy(emitter: &mut Emitter, copier: &mut Copier, values: &[Value]) -> Result<()> {
    let active = emitter.active;
    for value in values {
        copier.copy(emitter, *value, |_, op| match *op {
            Op::Binary(Binary::Swept, cursor, _) => Ok(Some(cursor)),
            _ => Ok(None),
        })?;
    }
    emitter.active = active;
    Ok(())
}

/// A loop where `entered` holds. `round` gets its variables, and gives whether to go round again
/// and their next values. Returns their last.
fn repeat(
    emitter: &mut Emitter,
    entered: Value,
    first: &[Value],
    round: impl FnOnce(&mut Emitter, &[Value]) -> Result<(Value, Vec<Value>)>,
) -> Result<Vec<Value>> {
    let outer = std::mem::replace(&mut emitter.active, entered);
    emitter.begin_loop();
    let variables = Vec::from_iter(first.iter().map(|value| emitter.emit(Op::Carried(*value))));
    let (again, next) = round(emitter, &variables)?;
    emitter.end_loop(again, variables.iter().copied().zip(next).collect());
    emitter.active = outer;
    Ok(variables)
}

struct Shortlist<'s> {
    search: &'s Search<'s>,
    work: Vec<Value>,
    /// A row outside this changes nothing. On a grid there is none, and nearly every row counts.
    ball: Ball,
    /// The local arrays of the list: a bit for each of 32 rows, the first row's highest, and that row.
    bits: u32,
    first_rows: u32,
}

impl<'s> Shortlist<'s> {
    fn of(search: &'s Search<'s>, emitter: &mut Emitter) -> Option<Self> {
        let (sweep, kernel) = (&search.sweep, search.runs.kernel);
        let work = search.work(sweep.updates().map(|(_, next)| next));
        let guarded = work.iter().filter(|value| kernel[**value].guard != sweep.rows.body).count();
        let mut tests = work.iter().filter(|test| sweep.is_test(**test));
        let ball = tests.find_map(|test| Ball::of(kernel, *test))?;
        (guarded >= LEAST_LISTED_WORK).then(|| {
            let [bits, first_rows] = [LIST_WORDS; 2].map(|length| emitter.array(length));
            Self { search, work, ball, bits, first_rows }
        })
    }

    /// Lists and works by turns, until the last run is done.
    fn emit(&self, emitter: &mut Emitter, copier: &mut Copier) -> Result<()> {
        let Search { runs, sweep, finding_updates, .. } = self.search;
        let totals = Vec::from_iter(sweep.updates().map(|(total, _)| sweep.rows.first(total)));
        let kept = totals.iter().chain(finding_updates.iter().map(|(variable, _)| variable));
        let mut first = Vec::from_iter(kept.clone().map(|kept| copier.get(runs.first(*kept))));
        first.push(emitter.word(0));
        let last = repeat(emitter, copier.get(runs.entered()), &first, |emitter, variables| {
            let (totals, bookmark) = variables.split_at(totals.len());
            let (bookmark, words, has_more) = self.list(emitter, copier, bookmark)?;
            Ok((has_more, [self.work_off(emitter, copier, totals, words)?, bookmark].concat()))
        })?;
        kept.zip(last).for_each(|(variable, last)| copier.set(*variable, last));
        Ok(())
    }

    /// The first phase. A `bookmark` is the variables that find a run, and how many of that run's rows
    /// are done. Gives the next one, the words in the list, and whether any rows are left.
    fn list(
        &self,
        emitter: &mut Emitter,
        copier: &mut Copier,
        bookmark: &[Value],
    ) -> Result<(Vec<Value>, Value, Value)> {
        let Search { runs, sweep, finding, finding_updates } = self.search;
        let (zero, kept) = (emitter.word(0), finding_updates.len());
        let first = [bookmark, &[zero, Value::TRUE]].concat();
        let last = repeat(emitter, emitter.active, &first, |emitter, variables| {
            let (done, words) = (variables[kept], variables[kept + 1]);
            copier.set(runs.body, emitter.active);
            for ((variable, _), copy) in finding_updates.iter().zip(variables) {
                copier.set(*variable, *copy);
            }
            copy(emitter, copier, finding)?;
            let [start, end, has_rows, has_runs] =
                [sweep.rows.first(sweep.cursor), sweep.end, sweep.rows.entered(), runs.again]
                    .map(|value| copier.get(value));
            let resumed = emitter.binary(Binary::Add, start, done);
            let stopped = repeat(emitter, has_rows, &[resumed, words], |emitter, variables| {
                self.list_word(emitter, copier, variables[0], end, variables[1])
            })?;

            let is_short = emitter.binary(Binary::Less, stopped[0], end);
            let is_cut = emitter.binary(Binary::Both, has_rows, is_short);
            let nexts = finding_updates.iter().zip(variables);
            let mut next = Vec::from_iter(
                nexts.map(|((_, next), now)| emitter.select(is_cut, *now, copier.get(*next))),
            );
            let done = emitter.binary(Binary::Sub, stopped[0], start);
            let has_more = emitter.binary(Binary::Either, is_cut, has_runs);
            next.extend([emitter.select(is_cut, done, zero), stopped[1], has_more]);
            let has_room = emitter.with_word(Binary::Less, stopped[1], LIST_WORDS);
            Ok((emitter.binary(Binary::Both, has_more, has_room), next))
        })?;
        Ok((last[..=kept].to_vec(), last[kept + 1], last[kept + 2]))
    }

    /// A round that tests up to 32 rows from `start`, and adds a word to the list if any may count.
    fn list_word(
        &self,
        emitter: &mut Emitter,
        copier: &mut Copier,
        start: Value,
        end: Value,
        words: Value,
    ) -> Result<(Value, Vec<Value>)> {
        let (zero, furthest) = (emitter.word(0), emitter.with_word(Binary::Add, start, u32::BITS));
        let stop = emitter.binary(Binary::Min, furthest, end);
        let bits = repeat(emitter, emitter.active, &[start, zero], |emitter, variables| {
            let passes = self.rough_test(emitter, copier, variables[0])?;
            let earlier = emitter.with_word(Binary::ShiftLeft, variables[1], 1);
            let next_row = emitter.with_word(Binary::Add, variables[0], 1);
            let next = vec![next_row, emitter.binary(Binary::Or, earlier, passes)];
            Ok((emitter.binary(Binary::Less, next_row, stop), next))
        })?[1];

        let is_listed = emitter.word_to_bool(bits);
        emitter.when(is_listed, |builder| {
            let first_row = builder.with_word(Binary::Sub, stop, u32::BITS);
            builder.emit(Op::WriteLocal { array: self.bits, index: words, value: bits });
            builder.emit(Op::WriteLocal { array: self.first_rows, index: words, value: first_row });
        });
        let one_more = emitter.with_word(Binary::Add, words, 1);
        let words = emitter.select(is_listed, one_more, words);
        let has_rows = emitter.binary(Binary::Less, stop, end);
        let has_room = emitter.with_word(Binary::Less, words, LIST_WORDS);
        Ok((emitter.binary(Binary::Both, has_rows, has_room), vec![stop, words]))
    }

    /// A word that is 1 at least where `row` is in the ball, and otherwise 0.
    fn rough_test(&self, emitter: &mut Emitter, copier: &mut Copier, row: Value) -> Result<Value> {
        let (sweep, Ball { terms, bound }) = (&self.search.sweep, &self.ball);
        copier.set(sweep.rows.body, emitter.active);
        copier.set(sweep.cursor, row);
        copy(emitter, copier, &sweep.rows.instructions_for(terms.iter().chain([bound]).copied()))?;
        let terms = Vec::from_iter(terms.iter().map(|term| copier.get(*term)));
        Ok(may_be_within(emitter, &terms, copier.get(*bound)))
    }

    /// The second phase, over so many words of the list. Gives the new `totals`.
    fn work_off(
        &self,
        emitter: &mut Emitter,
        copier: &mut Copier,
        totals: &[Value],
        words: Value,
    ) -> Result<Vec<Value>> {
        let (sweep, zero) = (&self.search.sweep, emitter.word(0));
        let (active, has_words) = (emitter.active, emitter.word_to_bool(words));
        let entered = emitter.narrow(active, has_words);
        let last =
            repeat(emitter, entered, &[&[zero; 3], totals].concat(), |emitter, variables| {
                let ([taken, bits, first_row], totals) =
                    variables.split_first_chunk().expect("it has them");
                let is_spent = emitter.with_word(Binary::Equal, *bits, 0);
                let fresh = emitter.when(is_spent, |builder| {
                    let read = [self.bits, self.first_rows]
                        .map(|array| builder.emit(Op::ReadLocal { array, index: *taken }));
                    [builder.with_word(Binary::Add, *taken, 1), read[0], read[1]]
                });
                let [taken, bits, first_row] =
                    [(fresh[0], taken), (fresh[1], bits), (fresh[2], first_row)]
                        .map(|(fresh, old)| emitter.select(is_spent, fresh, *old));
                let (skipped, top) =
                    (emitter.unary(Unary::LeadingZeros, bits), emitter.word(1 << 31));
                let bit = emitter.binary(Binary::ShiftRight, top, skipped);
                let bits = emitter.binary(Binary::Xor, bits, bit);

                copier.set(sweep.rows.body, emitter.active);
                copier.set(sweep.cursor, emitter.binary(Binary::Add, first_row, skipped));
                sweep.updates().zip(totals).for_each(|((total, _), copy)| copier.set(total, *copy));
                copy(emitter, copier, &self.work)?;

                let (has_bits, has_words) =
                    (emitter.word_to_bool(bits), emitter.binary(Binary::Less, taken, words));
                let totals = sweep.updates().map(|(_, next)| copier.get(next));
                let next = [taken, bits, first_row].into_iter().chain(totals).collect();
                Ok((emitter.binary(Binary::Either, has_bits, has_words), next))
            })?;
        Ok(last[last.len() - totals.len()..].to_vec())
    }
}

/// A word that is 1 at least where the strict sum of the terms' squares is within `bound`. The
/// driver may fuse and reorder this sum, which is then off by under 16 ULP, or by what a flush drops.
fn may_be_within(emitter: &mut Emitter, terms: &[Value], bound: Value) -> Value {
    let squares =
        Vec::from_iter(terms.iter().map(|term| emitter.binary(Binary::FloatMul, *term, *term)));
    let sum =
        squares.into_iter().reduce(|sum, square| emitter.binary(Binary::FloatAdd, sum, square));
    let past_flushes = emitter.with_word(Binary::MaxSigned, bound, 2f32.powi(-60).to_bits());
    let limit = emitter.with_word(Binary::Add, past_flushes, 16);
    // Floats that are not negative order as their bits do.
    let excess = emitter.binary(Binary::Sub, sum.expect("there is a term"), limit);
    emitter.with_word(Binary::ShiftRight, excess, 31)
}
