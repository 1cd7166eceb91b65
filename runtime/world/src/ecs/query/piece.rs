//! Some rows of one table, which one thread goes through chunk by chunk.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use myriad_kernel::{Error, Result};
use smallvec::SmallVec;

use super::cursor::Cursor;
use super::fetch::{Fetch, FetchChunk};
use super::lane::Lane;
use super::scan::{Done, Scan};
use crate::ecs::commands::Value;
use crate::ecs::context::{Row, log_write};
use crate::ecs::store::CHUNK_ROWS;
use crate::ecs::view::View;
use crate::ecs::{Commands, Entity};

pub(super) struct Piece<'p, 'w> {
    pub scan: &'p Scan<'p, 'w>,
    table: &'p str,
    pub rows: Range<usize>,
    ids: [&'p [u32]; 2],
    pub lanes: Vec<Lane<'p>>,
    pub done: Done,
    /// For each row of the chunk: zero if it does not match, and else the same along each run.
    mask: Vec<u32>,
    differs: Vec<u32>,
}

/// Up to [`CHUNK_ROWS`] rows of a piece.
pub(super) struct Chunk<'c, 'p, 'w> {
    view: &'c View<'w>,
    lanes: &'c mut [Lane<'p>],
    /// Within the piece.
    rows: Range<usize>,
    /// Of the whole piece.
    ids: [&'c [u32]; 2],
    /// The first row of the piece in its table.
    first: usize,
    /// `None` where all rows match alike.
    mask: Option<&'c [u32]>,
    commands: &'c mut Commands,
    error: &'c mut Option<Error>,
    /// Set if all that was written is known to be fit to store.
    is_screened: &'c mut bool,
}

impl<'p, 'w> Piece<'p, 'w> {
    pub fn new(
        scan: &'p Scan<'p, 'w>,
        table: &'p str,
        rows: Range<usize>,
        ids: [&'p [u32]; 2],
    ) -> Self {
        Self {
            scan,
            table,
            rows,
            ids,
            lanes: Vec::with_capacity(scan.terms.len()),
            done: Done::default(),
            mask: Vec::new(),
            differs: Vec::new(),
        }
    }

    /// Says whether all went well. It stops at the first chunk in which anything does not.
    pub fn run(&mut self, body: &mut dyn FnMut(Chunk)) -> bool {
        let (view, began) = (self.scan.view, self.scan.view.tracer.map(|_| Instant::now()));
        for start in (0..self.rows.len()).step_by(CHUNK_ROWS) {
            let rows = start..self.rows.len().min(start + CHUNK_ROWS);
            if let Some(is_mixed) = self.select(&rows) {
                self.visit(&rows, is_mixed, body);
            }
            if self.done.error.is_some() || self.done.panic.is_some() {
                return false;
            }
            self.lanes.iter_mut().for_each(|lane| {
                while lane.objects.pop_front_if(|(row, _)| *row < rows.end).is_some() {}
            });
        }
        if let Some((tracer, began)) = view.tracer.zip(began) {
            let counts = [("first", self.rows.start as u64), ("rows", self.rows.len() as u64)];
            tracer.span("rows", &format!("{}: {}", self.table, view.name), began, &counts);
        }
        true
    }

    /// `None` if no row matches, and else whether they differ in how.
    fn select(&mut self, rows: &Range<usize>) -> Option<bool> {
        let mut selecting =
            self.lanes.iter().filter(|lane| lane.selects(self.scan.splits)).peekable();
        if selecting.peek().is_none() {
            return Some(false);
        }
        self.mask.clear();
        self.mask.resize(rows.len(), 1);
        // Only what is fetched can be optional, and those terms come first.
        selecting
            .zip((1..u32::BITS).cycle())
            .for_each(|(lane, bit)| lane.select(rows, &mut self.mask, self.scan.since, 1 << bit));
        let is_mixed = self.mask.iter().fold(0, |any, own| any | (own ^ self.mask[0])) != 0;
        (is_mixed || self.mask[0] != 0).then_some(is_mixed)
    }

    fn visit(&mut self, rows: &Range<usize>, is_mixed: bool, body: &mut dyn FnMut(Chunk)) {
        let view = self.scan.view;
        for lane in self.lanes.iter_mut().filter(|lane| lane.written().is_some()) {
            lane.marks[rows.start / CHUNK_ROWS] = view.store.now;
            if self.scan.is_undone || lane.is_compared() {
                lane.keep(rows);
            }
        }
        let Done { commands, error, panic, .. } = &mut self.done;
        let mut is_screened = false;
        let chunk = Chunk {
            view,
            lanes: &mut self.lanes,
            rows: rows.clone(),
            ids: self.ids,
            first: self.rows.start,
            mask: is_mixed.then_some(&self.mask),
            commands,
            error,
            is_screened: &mut is_screened,
        };
        *panic = catch_unwind(AssertUnwindSafe(|| body(chunk))).err();
        if self.done.error.is_none() && self.done.panic.is_none() {
            self.done.error = self.admit(rows, is_screened).err();
        }
        if self.done.error.is_some() || self.done.panic.is_some() {
            return self.lanes.iter_mut().for_each(|lane| lane.put_back(rows));
        }
        (0..self.lanes.len()).for_each(|lane| self.note_changes(lane, rows));
    }

    fn entity(&self, row: usize) -> Entity {
        Entity::in_columns(self.ids, row)
    }

    /// Refuses the first row with a value that cannot be stored.
    fn admit(&mut self, rows: &Range<usize>, is_screened: bool) -> Result<()> {
        let slots = self.scan.view.store.slots;
        for at in 0..self.lanes.len() {
            let lane = &mut self.lanes[at];
            let Some(label) = lane.written() else { continue };
            let ranges = &label.definition.rules.ranges;
            let mut is_valid = is_screened || lane.admit(label, rows, slots);
            if is_valid && ranges.is_empty() {
                continue;
            }
            // A row that lacks the component has zeros, which need not be in range, and never change.
            lane.compare(rows, &mut self.differs);
            let is_changed = |row: usize| ranges.is_empty() || self.differs[row - rows.start] != 0;
            for range in ranges {
                let words = lane.unique[range.field.word][rows.clone()].iter().zip(&self.differs);
                is_valid &= words
                    .fold(true, |all, (word, differs)| all & (*differs == 0 || range.holds(*word)));
            }
            for row in rows.clone().filter(|row| !is_valid && is_changed(*row)) {
                let place = || {
                    if self.ids[0].is_empty() {
                        format!("in cell {} of `{}`, ", self.rows.start + row, self.table)
                    } else {
                        format!("on {}, ", self.entity(row))
                    }
                };
                label
                    .definition
                    .admit(&mut self.lanes[at].row(label, row), slots)
                    .map_err(|error| error.prefixed(&place()))?;
            }
        }
        Ok(())
    }

    fn note_changes(&mut self, at: usize, rows: &Range<usize>) {
        let (lane, stamp) = (&mut self.lanes[at], self.scan.view.stamp);
        let Some((label, id)) = lane
            .written()
            .zip(lane.term.label)
            .filter(|(label, _)| lane.is_watched || label.is_tracked)
        else {
            return;
        };
        lane.compare(rows, &mut self.differs);
        if !lane.is_watched {
            let stamps = lane.unique[label.words + 1][rows.clone()].iter_mut().zip(&self.differs);
            return stamps
                .for_each(|(own, differs)| *own = if *differs != 0 { stamp } else { *own });
        }
        for row in rows.clone().filter(|row| self.differs[row - rows.start] != 0) {
            let lane = &self.lanes[at];
            let before: SmallVec<[u32; 16]> =
                lane.before.chunks(rows.len()).map(|column| column[row - rows.start]).collect();
            let (after, entity) = (lane.row(label, row), self.entity(row));
            log_write(
                &mut self.done.writes,
                entity,
                id,
                [&before, &after].map(|words| Value { words, object: None }),
                stamp,
            );
        }
    }
}

impl Chunk<'_, '_, '_> {
    pub fn count(&self) -> usize {
        self.mask.map_or(self.rows.len(), |mask| mask.iter().filter(|own| **own != 0).count())
    }

    /// It is inlined with the user's closure, so that the compiler can run several rows at once.
    #[inline]
    pub fn each<Q: Fetch>(self, mut visit: impl FnMut(&mut Row, Q::Item<'_>)) {
        let (start, count) = (self.rows.start, self.rows.len());
        let mut columns = Q::columns(&mut Cursor::new(self.lanes, start, count, self.ids));
        let (mut end, mut doubts) = (0, 0);
        // One plain loop serves both whole chunks and runs, so `visit` has one place of call.
        while end < count {
            let run = self.mask.map_or(0..count, |mask| next_run(mask, end));
            end = run.end;
            for row in run.start..end.min(count) {
                let at = [start + row, self.first + start + row];
                let mut context = Row {
                    view: self.view,
                    commands: self.commands,
                    error: self.error,
                    ids: self.ids,
                    at,
                    random: None,
                };
                let mut held = Q::load(&mut columns, row);
                visit(&mut context, Q::item(&mut held));
                doubts |= Q::store(&mut columns, row, held);
            }
        }
        *self.is_screened = doubts == 0;
    }

    #[inline]
    pub fn runs<Q: FetchChunk>(self, mut visit: impl FnMut(Q::Chunk<'_>)) {
        let Some(mask) = self.mask else {
            return visit(Q::chunk(&mut Cursor::new(
                self.lanes,
                self.rows.start,
                self.rows.len(),
                self.ids,
            )));
        };
        let mut start = self.rows.start;
        for run in mask.chunk_by(|a, b| a == b) {
            if run[0] != 0 {
                visit(Q::chunk(&mut Cursor::new(self.lanes, start, run.len(), self.ids)));
            }
            start += run.len();
        }
    }
}

/// The first stretch of rows that match, from one on. If there is none, it is empty and at the end.
fn next_run(mask: &[u32], from: usize) -> Range<usize> {
    let start = from + mask[from..].iter().take_while(|own| **own == 0).count();
    start..start + mask[start..].iter().take_while(|own| **own != 0).count()
}
