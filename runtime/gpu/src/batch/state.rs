//! Moves whole states between the host and the device.

use std::ops::Range;

use myriad_kernel::ir::{ColumnId, TableId};
use myriad_kernel::{Error, Result};
use myriad_world::executor::{Books, Pool, State};
use myriad_world::plan::{Plan, WORLD_TABLE};

use super::Batch;
use crate::storage::{Array, PoolField, PoolId, WorldField};

pub(super) const FREE_LIST: [Array; 2] = [Array::FreeSlots, Array::FreeGenerations];

impl Batch {
    pub(super) fn books(&self, world: usize) -> Books {
        let tables = (0..self.plan.tables.len()).map(TableId::new);
        Books {
            rows: tables.map(|table| self.used(Pool::Rows(table), world)).collect(),
            slots: self.worlds[world].slots,
            free: self.used(Pool::Free, world),
        }
    }

    fn used(&self, pool: Pool, world: usize) -> u32 {
        self.used.of(PoolId::of(&self.plan, pool))[world]
    }

    pub(super) fn set_books(&mut self, world: usize, books: &Books) {
        self.worlds[world].slots = books.slots;
        for pool in state_pools(&self.plan) {
            self.used.set(PoolId::of(&self.plan, pool), world, used(books, pool));
        }
    }

    /// Tells the device the counts of some worlds.
    pub(super) fn write_books(&mut self, worlds: Range<usize>) -> Result<()> {
        let layout = &self.heap.layout;
        let slots = self.worlds[worlds.clone()].iter().map(|world| world.slots).collect();
        let mut columns = vec![(layout.world_field(WorldField::Slots), slots)];
        for pool in state_pools(&self.plan).map(|pool| layout.pool_id(pool)) {
            let used = self.used.of(pool)[worlds.clone()].to_vec();
            columns.push((layout.pool_field(PoolField::Used, pool), used));
        }
        columns.iter().try_for_each(|(start, words)| {
            self.write(Array::Books, start + worlds.start as u64, words)
        })
    }

    pub(super) fn upload(&mut self, world: usize, state: &State) -> Result<()> {
        let plan = self.plan.clone();
        for pool in state_pools(&plan) {
            let rows = used(&state.books, pool);
            let first = self.heap.layout.pool(self.heap.layout.pool_id(pool)).first(world);
            let free_list;
            let columns: Vec<&[u32]> = match pool {
                Pool::Rows(table) => {
                    state.tables[table.index()].iter().map(AsRef::as_ref).collect()
                }
                _ => {
                    free_list =
                        [0, 1].map(|half| Vec::from_iter(state.free.iter().map(|id| id[half])));
                    free_list.iter().map(Vec::as_slice).collect()
                }
            };
            // Anything longer would run into the next world's rows.
            if rows > self.rooms.of(PoolId::of(&plan, pool))[world]
                || columns.iter().any(|words| words.len() != rows as usize)
            {
                return Err(Error::internal("a loaded state does not fit its books or its room"));
            }
            for (array, words) in state_arrays(&plan, pool).into_iter().zip(columns) {
                self.write(array, first.into(), words)?;
            }
        }
        self.set_books(world, &state.books);
        let loaded = &mut self.worlds[world];
        (loaded.tick, loaded.is_set_up) = (state.tick, true);
        let totals = &state.tables[WORLD_TABLE.index()];
        loaded.is_told_to_stop = plan.stop.is_some_and(|stop| totals[stop.index()][0] != 0);
        self.write_books(world..world + 1)
    }

    /// The positions in a pool from the first world's first row to the last world's last.
    fn stretch(&self, pool: Pool, worlds: &Range<usize>) -> Range<usize> {
        let Some(last) = worlds.clone().last() else { return 0..0 };
        let chunks = self.heap.layout.pool(self.heap.layout.pool_id(pool));
        let end = chunks.first(last) + self.used(pool, last);
        chunks.first(worlds.start) as usize..end as usize
    }

    /// The stretch of each state array, end to end: a copy for each column, however many worlds.
    pub(super) fn download(&mut self, worlds: Range<usize>) -> Result<Vec<u32>> {
        let mut pieces = Vec::new();
        for pool in state_pools(&self.plan) {
            let Range { start, end } = self.stretch(pool, &worlds);
            for array in state_arrays(&self.plan, pool) {
                pieces.extend(self.heap.pieces(array, start as u64..end as u64));
            }
        }
        let words = self.reader.read(&self.device, &mut self.traffic, pieces)?;
        self.traffic.column_bytes_read += 4 * words.len() as u64;
        Ok(words)
    }

    /// The states of the worlds that were just downloaded to the mirror.
    pub(super) fn mirrored_states(&self, worlds: Range<usize>) -> Vec<State<'_>> {
        let blank = |world: usize| State {
            tick: self.worlds[world].tick,
            books: self.books(world),
            ..State::default()
        };
        let mut states: Vec<State> = worlds.clone().map(blank).collect();
        let mut rest = self.mirror.as_slice();
        for pool in state_pools(&self.plan) {
            let stretch = self.stretch(pool, &worlds);
            let take = |_| rest.split_off(..stretch.len()).expect("the mirror holds every column");
            let columns: Vec<&[u32]> =
                state_arrays(&self.plan, pool).into_iter().map(take).collect();
            let chunks = self.heap.layout.pool(self.heap.layout.pool_id(pool));
            for (world, state) in worlds.clone().zip(&mut states) {
                let start = chunks.first(world) as usize - stretch.start;
                let rows = start..start + used(&state.books, pool) as usize;
                if pool == Pool::Free {
                    state.free = rows.map(|at| [columns[0][at], columns[1][at]]).collect();
                } else {
                    state.tables.push(columns.iter().map(|all| all[rows.clone()].into()).collect());
                }
            }
        }
        states
    }
}

/// The pools that hold anything between ticks.
pub(super) fn state_pools(plan: &Plan) -> impl Iterator<Item = Pool> + use<> {
    (0..plan.tables.len()).map(TableId::new).map(Pool::Rows).chain([Pool::Free])
}

fn state_arrays(plan: &Plan, pool: Pool) -> Vec<Array> {
    let Pool::Rows(table) = pool else { return FREE_LIST.into() };
    let columns = (0..plan.table(table).state_columns).map(ColumnId::new);
    columns.map(|column| Array::column(table, column)).collect()
}

fn used(books: &Books, pool: Pool) -> u32 {
    match pool {
        Pool::Rows(table) => books.rows[table.index()],
        Pool::Records(_) => 0,
        Pool::Free => books.free,
    }
}
