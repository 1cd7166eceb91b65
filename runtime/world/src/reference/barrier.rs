//! The definition of a barrier: which id and which row each newborn gets.
//!
//! 1. Each death frees an id: its slot with the next generation. A slot at its last generation
//!    retires, and a fresh slot is freed in its place. Tables and rows go in ascending order.
//! 2. In each table the k-th birth takes the k-th death's id and row, so a steady population
//!    touches neither the free list nor any other row.
//! 3. The ids that are left go on the free list, by table and row. The births that are left then
//!    pop from it, by table and queue, and take fresh slots once it is empty.
//! 4. The births that are left are appended. Or else the last survivor fills the lowest hole that
//!    is left, until the table is dense.

use super::{Stop, UNDEFINED, World};
use crate::executor::{Pool, Receipt};
use crate::plan::{Barrier, Change, GENERATION_COLUMN, Plan, SLOT_COLUMN};

impl World {
    pub(super) fn barrier(
        &mut self,
        plan: &Plan,
        barrier: &Barrier,
        receipts: &mut Vec<Receipt>,
    ) -> Result<(), Stop> {
        self.require(self.needs(barrier))?;
        let mut tallies = vec![Receipt::default(); barrier.changes.len()];
        let mut ids = Vec::new();
        for (change, receipt) in barrier.changes.iter().zip(&mut tallies) {
            let mut freed = self.freed_ids(change, receipt);
            let surplus = freed.split_off(freed.len().min(self.births(change)));
            self.free.extend(surplus);
            ids.push(freed);
        }
        for ((change, receipt), mut ids) in barrier.changes.iter().zip(&mut tallies).zip(ids) {
            while ids.len() < self.births(change) {
                ids.push(self.free.pop().unwrap_or_else(|| self.fresh_id()));
            }
            self.rearrange(plan, change, &ids, receipt);
        }
        self.books.free = self.free.len() as u32;
        receipts.extend(tallies);
        Ok(())
    }

    fn births(&self, change: &Change) -> usize {
        change.queues.iter().map(|queue| self.queues[queue.index()].count).sum()
    }

    fn needs(&self, barrier: &Barrier) -> Vec<(Pool, u64)> {
        let mut needs = Vec::new();
        let mut free = self.free.len();
        for change in &barrier.changes {
            let (births, deaths) = (self.births(change), self.dead[change.table.index()].len());
            let rows = self.books.rows[change.table.index()] as usize + births - deaths;
            needs.push((Pool::Rows(change.table), rows as u64));
            free += deaths.saturating_sub(births);
        }
        needs.push((Pool::Free, free as u64));
        needs
    }

    fn fresh_id(&mut self) -> [u32; 2] {
        let slot = self.books.slots;
        // The authority refuses the tick if this wraps.
        self.books.slots = slot.wrapping_add(1);
        [slot, 1]
    }

    fn freed_ids(&mut self, change: &Change, receipt: &mut Receipt) -> Vec<[u32; 2]> {
        let table = change.table.index();
        let free = |row: u32| {
            let [slot, generation] = [SLOT_COLUMN, GENERATION_COLUMN]
                .map(|id| self.tables[table][id.index()][row as usize]);
            generation.checked_add(1).map(|next| [slot, next])
        };
        let freed: Vec<_> = self.dead[table].iter().copied().map(free).collect();
        receipt.retired = freed.iter().filter(|id| id.is_none()).count() as u32;
        freed.into_iter().map(|id| id.unwrap_or_else(|| self.fresh_id())).collect()
    }

    fn rearrange(&mut self, plan: &Plan, change: &Change, ids: &[[u32; 2]], receipt: &mut Receipt) {
        let table = change.table.index();
        let holes = std::mem::take(&mut self.dead[table]);
        let records: Vec<u32> = change
            .queues
            .iter()
            .flat_map(|queue| std::mem::take(&mut self.queues[queue.index()]).words)
            .collect();
        let state_columns = plan.tables[table].state_columns;
        let rows = self.books.rows[table] as usize + ids.len() - holes.len();
        for (at, column) in self.tables[table].iter_mut().enumerate() {
            if at >= state_columns && !change.carried.iter().any(|carried| carried.index() == at) {
                *column = vec![UNDEFINED; rows];
                continue;
            }
            for (birth, id) in ids.iter().enumerate() {
                let word = match at {
                    0 | 1 => id[at],
                    _ if at < state_columns => records[birth * (state_columns - 2) + at - 2],
                    _ => 0,
                };
                match holes.get(birth) {
                    Some(hole) => column[*hole as usize] = word,
                    None => column.push(word),
                }
            }
            close_holes(column, holes.get(ids.len()..).unwrap_or_default());
        }
        self.books.rows[table] = rows as u32;
        (receipt.births, receipt.deaths, receipt.rows) =
            (ids.len() as u32, holes.len() as u32, rows as u32);
    }
}

fn close_holes(column: &mut Vec<u32>, mut holes: &[u32]) {
    while let Some((highest, lower)) = holes.split_last() {
        let last = column.pop().expect("a hole is a row");
        if *highest as usize == column.len() {
            holes = lower;
        } else {
            column[holes[0] as usize] = last;
            holes = &holes[1..];
        }
    }
}
