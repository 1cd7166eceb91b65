//! Applies births and deaths, with the result that the reference executor defines.
//!
//! Once the dead are listed, each birth and each hole knows its place from counts alone, so all
//! of the moving can be shared among threads.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use myriad_world::executor::{Pool, Receipt, Status};
use myriad_world::plan::{Barrier, Change, GENERATION_COLUMN, Plan, SLOT_COLUMN};

use crate::column::Column;
use crate::few::Few;
use crate::prelude::hint::{AHEAD, prefetch};
use crate::storage::List;
use crate::team::{SharedWord, Team};
use crate::world::World;

const SLOT: usize = SLOT_COLUMN.0 as usize;
const GENERATION: usize = GENERATION_COLUMN.0 as usize;
/// The columns before a record's first field.
const ID_COLUMNS: usize = 2;
/// The survivors that fill holes are listed on the stack, from this many rows at a time.
const MOVED_AT_ONCE: usize = 512;

impl World {
    pub fn barrier(
        &mut self,
        plan: &Plan,
        barrier: &Barrier,
        team: Team,
        receipts: &mut Vec<Receipt>,
    ) -> Result<(), Status> {
        self.require(self.needs(barrier))?;
        let first = receipts.len();
        receipts.extend(barrier.changes.iter().map(|change| self.free_ids(change, team)));
        for (change, receipt) in barrier.changes.iter().zip(&receipts[first..]) {
            if receipt.births > receipt.deaths {
                self.issue_ids(change, receipt, team);
            }
            if receipt.births > 0 || receipt.deaths > 0 {
                self.rearrange(plan, change, receipt, team);
            }
        }
        Ok(())
    }

    /// The births and deaths of a table, and its rows afterwards.
    fn count(&self, change: &Change) -> [usize; 3] {
        let births = change.queues.iter().map(|queue| self.storage.queues[queue.index()].count());
        let (births, deaths) = (births.sum(), self.storage.dead[change.table.index()].count());
        [births, deaths, self.books.rows[change.table.index()] as usize + births - deaths]
    }

    fn needs(&self, barrier: &Barrier) -> Few<(Pool, u64)> {
        let mut needs = Few::new();
        let mut free = self.books.free as usize;
        for change in &barrier.changes {
            let [births, deaths, rows] = self.count(change);
            needs.push((Pool::Rows(change.table), rows as u64));
            free += deaths.saturating_sub(births);
        }
        needs.push((Pool::Free, free as u64));
        needs
    }

    /// Leaves in each dead row the id that it frees, and lists those that no birth will take.
    fn free_ids(&mut self, change: &Change, team: Team) -> Receipt {
        let [births, deaths, rows] = self.count(change);
        let mut receipt =
            Receipt { births: births as u32, deaths: deaths as u32, retired: 0, rows: rows as u32 };
        if deaths == 0 {
            return receipt;
        }
        let dead = &mut self.storage.dead[change.table.index()];
        dead.pack();
        let holes = &dead.fields[0][..deaths];
        let [slots, generations] = id_columns(&mut self.storage.tables[change.table.index()]);
        let wrapped = AtomicBool::new(false);
        team.each_chunk(deaths, |part| {
            for hole in &holes[part] {
                let generation = ascend(generations, *hole);
                let next = generation.get().wrapping_add(1);
                generation.set(next);
                if next == 0 {
                    wrapped.store(true, Ordering::Relaxed);
                }
            }
        });
        if wrapped.into_inner() {
            for hole in holes.iter().map(|hole| *hole as usize) {
                if generations[hole].get() == 0 {
                    slots[hole].set(self.books.slots);
                    generations[hole].set(1);
                    // The authority refuses the tick if this wraps.
                    self.books.slots = self.books.slots.wrapping_add(1);
                    receipt.retired += 1;
                }
            }
        }
        let surplus = &holes[births.min(deaths)..];
        let top = SharedWord::slice(&mut self.storage.free[2 * self.books.free as usize..]);
        team.each_chunk(surplus.len(), |part| {
            for (id, hole) in top.as_chunks::<2>().0[part.clone()].iter().zip(&surplus[part]) {
                id[0].set(slots[*hole as usize].get());
                id[1].set(generations[*hole as usize].get());
            }
        });
        self.books.free += surplus.len() as u32;
        receipt
    }

    /// Gives ids to the rows that will be appended.
    fn issue_ids(&mut self, change: &Change, receipt: &Receipt, team: Team) {
        let (table, appended) = (change.table.index(), receipt.births - receipt.deaths);
        let end = self.books.rows[table] as usize;
        let [slots, generations] =
            id_columns(&mut self.storage.tables[table]).map(|ids| &ids[end..]);
        let free = &self.storage.free.as_chunks().0[..self.books.free as usize];
        let first_fresh = self.books.slots;
        team.each_chunk(appended as usize, |part| {
            for birth in part {
                let [slot, generation] = match birth.checked_sub(free.len()) {
                    None => free[free.len() - 1 - birth],
                    Some(fresh) => [first_fresh.wrapping_add(fresh as u32), 1],
                };
                slots[birth].set(slot);
                generations[birth].set(generation);
            }
        });
        let reused = appended.min(self.books.free);
        self.books.free -= reused;
        self.books.slots = first_fresh.wrapping_add(appended - reused);
    }

    fn rearrange(&mut self, plan: &Plan, change: &Change, receipt: &Receipt, team: Team) {
        let (table, storage) = (change.table.index(), &mut self.storage);
        let state_columns = plan.tables[table].state_columns;
        let moves =
            |at: usize| at < state_columns || change.carried.iter().any(|c| c.index() == at);
        let columns = storage.tables[table].iter_mut().enumerate().filter(|(at, _)| moves(*at));
        let rows = Rows {
            columns: columns.map(|(_, column)| SharedWord::slice(column)).collect(),
            end: self.books.rows[table] as usize,
            holes: &storage.dead[table].fields[0][..receipt.deaths as usize],
        };
        let births = team.sized_for(receipt.births as usize);
        let mut next = 0;
        let queues = change.queues.iter().map(|queue| &storage.queues[queue.index()]);
        let parts = queues.flat_map(|queue| {
            let pieces = queue.parts.iter().flat_map(move |part| split(part, births.chunk_rows()));
            pieces.map(move |part| (queue, part))
        });
        let parts = parts.map(|(queue, part)| {
            next += part.len();
            (queue, next - part.len(), part)
        });
        births.each(parts, |(queue, first, part)| rows.place(queue, part, first));
        rows.close(rows.holes.get(receipt.births as usize..).unwrap_or_default(), team);
        drop(rows);

        self.books.rows[table] = receipt.rows;
        storage.dead[table].parts.clear();
        change.queues.iter().for_each(|queue| storage.queues[queue.index()].parts.clear());
    }
}

/// A table while it is rearranged.
struct Rows<'a> {
    /// The id's columns, the other state, and then the scratch that is carried.
    columns: Few<&'a [SharedWord]>,
    /// How many rows there were.
    end: usize,
    /// The dead rows, ascending.
    holes: &'a [u32],
}

impl Rows<'_> {
    /// Writes some records of a queue to their rows. `first` births come before them.
    fn place(&self, queue: &List, records: Range<usize>, first: usize) {
        let holes = self.holes.get(first..).unwrap_or_default();
        let holes = &holes[..records.len().min(holes.len())];
        let start = self.end + first.saturating_sub(self.holes.len());
        let appended = start..start + records.len() - holes.len();
        let (state, carried) = self.columns[ID_COLUMNS..].split_at(queue.fields.len());
        for (column, field) in state.iter().zip(&queue.fields) {
            let (filling, rest) = field[records.clone()].split_at(holes.len());
            holes.iter().zip(filling).for_each(|(hole, word)| ascend(column, *hole).set(*word));
            column[appended.clone()].iter().zip(rest).for_each(|(place, word)| place.set(*word));
        }
        for column in carried {
            holes.iter().for_each(|hole| ascend(column, *hole).set(0));
            column[appended.clone()].iter().for_each(|place| place.set(0));
        }
    }

    /// Fills the lowest of `holes` with the last survivors, until the table is dense.
    fn close(&self, holes: &[u32], team: Team) {
        let new_end = self.end - holes.len();
        let (low, high) = holes.split_at(holes.partition_point(|hole| (*hole as usize) < new_end));
        if low.is_empty() {
            return;
        }
        // Each piece is a range of distances from the old end.
        let move_piece = |piece: Range<usize>| {
            let rows = self.end - piece.end..self.end - piece.start;
            let [from, to] = [rows.start, rows.end]
                .map(|row| high.partition_point(|hole| (*hole as usize) < row));
            let mut is_dead = [false; MOVED_AT_ONCE];
            high[from..to].iter().for_each(|hole| is_dead[*hole as usize - rows.start] = true);
            let (mut survivors, mut count) = ([0; MOVED_AT_ONCE], 0);
            for row in rows.clone().rev() {
                survivors[count] = row as u32;
                count += usize::from(!is_dead[row - rows.start]);
            }
            let later_survivors = piece.start - (high.len() - to);
            let holes = &low[later_survivors..][..count];
            for column in &self.columns {
                for (hole, survivor) in holes.iter().zip(&survivors) {
                    ascend(column, *hole).set(column[*survivor as usize].get());
                }
            }
        };
        team.each_chunk(holes.len(), |chunk| split(&chunk, MOVED_AT_ONCE).for_each(move_piece));
    }
}

/// A word of a column, in a walk up through scattered rows, which the CPU does not foresee.
#[inline(always)]
fn ascend(column: &[SharedWord], row: u32) -> &SharedWord {
    prefetch(column.as_ptr().cast(), row as usize + 2 * AHEAD);
    &column[row as usize]
}

fn id_columns(table: &mut [Column]) -> [&[SharedWord]; 2] {
    let ids = table.get_disjoint_mut([SLOT, GENERATION]).expect("entities have ids");
    ids.map(|column| SharedWord::slice(column))
}

fn split(range: &Range<usize>, most: usize) -> impl Iterator<Item = Range<usize>> + use<> {
    let end = range.end;
    range.clone().step_by(most).map(move |start| start..end.min(start + most))
}
