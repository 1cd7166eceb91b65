//! Finds an entity's row from its id.

use std::collections::HashMap;

use myriad_kernel::Result;

use super::{Role, Table};
use crate::ecs::Entity;

/// A row of a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Location {
    pub table: u32,
    pub row: u32,
}

impl Location {
    #[inline]
    pub fn new(table: usize, row: usize) -> Self {
        Self { table: table as u32, row: row as u32 }
    }

    #[inline]
    pub fn split(self) -> (usize, usize) {
        (self.table as usize, self.row as usize)
    }
}

#[derive(Default)]
pub(crate) struct Directory {
    /// For each slot, its living generation or zero, and where that is.
    slots: Vec<(u32, Location)>,
    /// Within a barrier, the newborn whose slot an entity that is yet to die still holds.
    waiting: HashMap<Entity, Location>,
}

impl Directory {
    pub fn of(tables: &[Table], slots: u32) -> Self {
        let mut directory =
            Self { slots: vec![Default::default(); slots as usize], waiting: HashMap::new() };
        for (at, table) in tables.iter().enumerate().filter(|(_, table)| table.role == Role::Kind) {
            (0..table.rows)
                .for_each(|row| directory.put(table.entity(row), Location::new(at, row)));
        }
        directory
    }

    #[inline]
    pub fn find(&self, entity: Entity) -> Option<Location> {
        match self.slots.get(entity.slot as usize) {
            Some((generation, location))
                if *generation == entity.generation && *generation != 0 =>
            {
                Some(*location)
            }
            _ if self.waiting.is_empty() => None,
            _ => self.waiting.get(&entity).copied(),
        }
    }

    /// For each of so many tables, the rows of those of `entities` that are in it, outside a barrier.
    pub fn rows_by_table(&self, mut entities: &[Entity], tables: usize) -> Result<Vec<Vec<u32>>> {
        let (mut all, mut block) = (vec![Vec::new(); tables], [0; 256]);
        // Mostly they are all of one table.
        if let Some(first) = entities.first().and_then(|first| self.find(*first)) {
            all[first.table as usize].reserve(entities.len());
        }
        while let Some(first) = entities.first() {
            let table = self.find(*first).ok_or_else(|| first.is_stale())?.table;
            let mut count = 0;
            for (row, entity) in block.iter_mut().zip(entities) {
                match self.slots.get(entity.slot as usize) {
                    Some((own @ 1.., at)) if *own == entity.generation && at.table == table => {
                        *row = at.row
                    }
                    _ => break,
                }
                count += 1;
            }
            all[table as usize].extend_from_slice(&block[..count]);
            entities = &entities[count..];
        }
        Ok(all)
    }

    /// Notes the rows to which some entities have moved, outside a barrier. `slots` is their table's.
    #[inline]
    pub fn note_moves(&mut self, slots: &[u32], moves: &[(u32, u32)]) {
        let own = &mut self.slots[..];
        moves.iter().for_each(|(row, _)| own[slots[*row as usize] as usize].1.row = *row);
    }

    /// Notes where an entity is, whose slot is free or its own.
    #[inline]
    pub fn put(&mut self, entity: Entity, location: Location) {
        let slot = entity.slot as usize;
        if slot >= self.slots.len() {
            self.slots.resize(slot + 1, Default::default());
        }
        self.slots[slot] = (entity.generation, location);
    }

    /// Notes entities with fresh slots, which follow all others.
    pub fn put_fresh(&mut self, first_slot: u32, first: Location, count: u32) {
        self.slots.resize(first_slot as usize, Default::default());
        self.slots.extend((0..count).map(|at| (1, Location { row: first.row + at, ..first })));
    }

    /// As [`Directory::put`], within a barrier.
    pub fn put_newborn(&mut self, entity: Entity, location: Location) {
        match self.slots.get(entity.slot as usize) {
            Some((1.., _)) => _ = self.waiting.insert(entity, location),
            _ => self.put(entity, location),
        }
    }

    #[inline]
    pub fn forget(&mut self, entity: Entity) {
        match &mut self.slots[entity.slot as usize] {
            (generation, _) if *generation == entity.generation => *generation = 0,
            _ => _ = self.waiting.remove(&entity),
        }
    }

    /// As [`Directory::forget`], for the entities that hold some slots, outside a barrier.
    pub fn forget_slots(&mut self, slots: &[u32]) {
        let own = &mut self.slots[..];
        slots.iter().for_each(|slot| own[*slot as usize].0 = 0);
    }

    /// Gives the newborn of a barrier their slots.
    pub fn end_barrier(&mut self) {
        std::mem::take(&mut self.waiting)
            .into_iter()
            .for_each(|(entity, location)| self.put(entity, location));
    }

    pub fn bytes(&self) -> u64 {
        size_of_val(&self.slots[..]) as u64
    }
}
