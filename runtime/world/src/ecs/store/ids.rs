//! The host's side of a barrier: which id a newborn gets, and which row goes where. The reference
//! executor's barrier is the definition.

use std::ops::Range;

use myriad_kernel::{Code, Error, Result};

use super::{FREE, Location, Store};
use crate::ecs::Entity;

impl Store {
    fn fresh_slots(&mut self, count: usize) -> Result<u32> {
        let spent = || {
            Error::new(
                Code::Overflow,
                format!("a world has used all {} of its entity slots", u32::MAX),
            )
            .help("use fewer entities")
        };
        let slots = u32::try_from(count).ok().and_then(|count| self.slots.checked_add(count));
        Ok(std::mem::replace(&mut self.slots, slots.ok_or_else(spent)?))
    }

    /// The id that a death frees. A slot at its last generation retires.
    #[inline]
    pub fn successor(&mut self, dead: Entity) -> Result<Entity> {
        Ok(match dead.generation.checked_add(1) {
            Some(generation) => Entity { generation, ..dead },
            None => Entity { slot: self.fresh_slots(1)?, generation: 1 },
        })
    }

    /// The top of the free list must be on the host.
    #[inline]
    pub fn free_id(&mut self, id: Entity) -> Result<()> {
        let free = &mut self.tables[FREE];
        let top = free.rows;
        free.reserve(top + 1)?;
        (free.ids.columns[0][top], free.ids.columns[1][top]) = (id.slot, id.generation);
        free.moved.touch(top, self.now);
        free.rows += 1;
        Ok(())
    }

    /// Takes the top of the free list, which must be on the host, or else a fresh slot.
    #[inline]
    pub fn issue_id(&mut self) -> Result<Entity> {
        let free = &mut self.tables[FREE];
        let Some(top) = free.rows.checked_sub(1) else {
            return self.fresh_slots(1).map(|slot| Entity { slot, generation: 1 });
        };
        free.rows = top;
        free.moved.touch(top, self.now);
        Ok(free.entity(top))
    }

    /// Gives ids to some reserved rows of a table, outside a barrier. The directory must be built.
    pub fn issue_ids(&mut self, table: usize, rows: Range<usize>) -> Result<()> {
        let reused = rows.len().min(self.tables[FREE].rows);
        let (fresh, first_slot) =
            (rows.start + reused..rows.end, self.fresh_slots(rows.len() - reused)?);
        let [own, free] = self.tables.get_disjoint_mut([table, FREE]).expect("they differ");
        let directory = self.directory.get_mut().expect("it is built");
        let popped = free.rows - reused..free.rows;
        for (own, free) in own.ids.columns.iter_mut().zip(&free.ids.columns) {
            own[rows.clone()]
                .iter_mut()
                .zip(free[popped.clone()].iter().rev())
                .for_each(|(own, free)| *own = *free);
        }
        (rows.start..fresh.start)
            .for_each(|row| directory.put(own.entity(row), Location::new(table, row)));
        own.ids.columns[0][fresh.clone()]
            .iter_mut()
            .zip(0..)
            .for_each(|(slot, at)| *slot = first_slot + at);
        own.ids.columns[1][fresh.clone()].fill(1);
        directory.put_fresh(first_slot, Location::new(table, fresh.start), fresh.len() as u32);
        free.rows = popped.start;
        if reused > 0 {
            free.moved.touch_all(popped, self.now);
        }
        Ok(())
    }

    /// Ends the entities in some ascending rows, and frees their ids, outside a barrier. The free
    /// list must have room.
    pub fn free_rows(&mut self, table: usize, dead: &[u32]) -> Result<()> {
        let first = self.tables[FREE].rows;
        let [own, free] = self.tables.get_disjoint_mut([table, FREE]).expect("they differ");
        let [slots, generations] =
            free.ids.columns.get_disjoint_mut([0, 1]).expect("an id has two words");
        let (slots, generations) =
            (&mut slots[first..][..dead.len()], &mut generations[first..][..dead.len()]);
        let ids = [0, 1].map(|half| &own.ids.columns[half][..own.rows]);
        for ((row, slot), generation) in dead.iter().zip(&mut *slots).zip(&mut *generations) {
            (*slot, *generation) = (ids[0][*row as usize], ids[1][*row as usize].wrapping_add(1));
        }
        self.directory.get_mut().expect("it is built").forget_slots(slots);
        let retires = generations.contains(&0);
        free.rows += dead.len();
        free.moved.touch_all(first..free.rows, self.now);
        for set in
            self.sparse.values_mut().map(|set| set.get_mut()).filter(|set| !set.entries.is_empty())
        {
            dead.iter().for_each(|row| set.remove(own.entity(*row as usize), self.now));
        }
        for row in (first..first + dead.len()).filter(|_| retires) {
            if self.tables[FREE].ids.columns[1][row] == 0 {
                let slot = self.fresh_slots(1)?;
                self.tables[FREE]
                    .ids
                    .columns
                    .iter_mut()
                    .zip([slot, 1])
                    .for_each(|(column, word)| column[row] = word);
            }
        }
        Ok(())
    }

    /// Drops the dead rows of a table, which the directory has forgotten.
    #[inline]
    pub fn close(&mut self, table: usize, dead: &[u32], moves: &[(u32, u32)]) {
        let (own, directory) =
            (&mut self.tables[table], self.directory.get_mut().expect("it is built"));
        own.close(dead, moves, self.now);
        directory.note_moves(&own.ids.columns[0], moves);
    }
}

/// Where rows go, each as `(to, from)`, when those from `born.start` on are newborn and `dead`,
/// which ascends, have died. Births fill the holes in order, and then the last survivors do.
pub(crate) fn moves(born: Range<u32>, dead: &[u32]) -> Vec<(u32, u32)> {
    let (holes, stillborn) = dead.split_at(dead.partition_point(|row| *row < born.start));
    let mut stillborn = stillborn.iter().peekable();
    let births = born.clone().filter(|row| stillborn.next_if_eq(&row).is_none());
    let places = holes.iter().copied().chain(born.clone());
    let mut moves: Vec<(u32, u32)> = places.zip(births).collect();
    let holes = holes.get(moves.len()..).unwrap_or_default();
    moves.retain(|(to, from)| to != from);
    let end = born.start - holes.len() as u32;
    let (filled, cut_off) = holes.split_at(holes.partition_point(|row| *row < end));
    let mut is_alive = vec![true; holes.len()];
    cut_off.iter().for_each(|row| is_alive[(row - end) as usize] = false);
    let mut next = moves.len();
    moves.extend(filled.iter().map(|hole| (*hole, 0)));
    // No branch asks whether a row is dead, since that is seldom foreseeable.
    for (row, is_alive) in (end..born.start).zip(is_alive).rev() {
        let Some((_, from)) = moves.get_mut(next) else { break };
        (*from, next) = (row, next + usize::from(is_alive));
    }
    moves
}
