//! A parallel counting sort of entities by cell.

use std::array;
use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::{Pod, cast};
use rayon::prelude::*;

use super::lanes::{Floats, LANES};
use crate::ecs::TASK_ROWS;

/// Each sorter has a count for every cell, and those are summed on one thread.
const MOST_SORTERS: usize = 8;

/// A copy of entities of `N` floats each, as columns in the order of their cells.
pub struct CellList<const N: usize> {
    /// Padded, so that a vector can be loaded at any place.
    columns: [Vec<f32>; N],
    /// The first place of each cell, and then the number of entities.
    starts: Vec<u32>,
    /// For each row its place, or during a sort its cell.
    places: Vec<u32>,
    /// For each place its row. Atomic only so that threads can fill different places.
    rows: Vec<AtomicU32>,
    /// For each sorter and cell a count, which becomes the next free place.
    cursors: Vec<Vec<u32>>,
}

impl<const N: usize> Default for CellList<N> {
    fn default() -> Self {
        Self {
            columns: array::from_fn(|_| Vec::new()),
            starts: Vec::new(),
            places: Vec::new(),
            rows: Vec::new(),
            cursors: vec![Vec::new(); rayon::current_num_threads().min(MOST_SORTERS)],
        }
    }
}

impl<const N: usize> CellList<N> {
    pub(super) fn rebuild<T: Pod + Sync>(
        &mut self,
        entities: &[T],
        cells: usize,
        cell: impl Fn(&T) -> usize + Sync,
    ) {
        let share = entities.len().div_ceil(self.cursors.len()).max(1);
        self.places.resize(entities.len(), 0);
        self.rows.resize_with(entities.len(), AtomicU32::default);
        self.cursors.par_iter_mut().for_each(|counts| {
            counts.clear();
            counts.resize(cells, 0);
        });
        (entities.par_chunks(share), self.places.par_chunks_mut(share), &mut self.cursors)
            .into_par_iter()
            .for_each(|(entities, cells, counts)| {
                cells.iter_mut().zip(entities).for_each(|(own, entity)| *own = cell(entity) as u32);
                cells.iter().for_each(|&cell| counts[cell as usize] += 1);
            });
        self.sum_counts(cells);
        self.deal(share);
        self.gather(entities);
    }

    fn sum_counts(&mut self, cells: usize) {
        let mut total = 0;
        self.starts.clear();
        self.starts.extend((0..cells).map(|cell| {
            let start = total;
            for counts in &mut self.cursors {
                total += std::mem::replace(&mut counts[cell], total);
            }
            start
        }));
        self.starts.push(total);
    }

    fn deal(&mut self, share: usize) {
        let sorters = self.places.par_chunks_mut(share).zip(&mut self.cursors).enumerate();
        sorters.for_each(|(sorter, (places, cursors))| {
            for (place, row) in places.iter_mut().zip((sorter * share) as u32..) {
                let cursor = &mut cursors[*place as usize];
                *place = *cursor;
                *cursor += 1;
                self.rows[*place as usize].store(row, Relaxed);
            }
        });
    }

    fn gather<T: Pod + Sync>(&mut self, entities: &[T]) {
        let mut pieces = self.columns.each_mut().map(|column| {
            column.resize(entities.len() + LANES, 0.0);
            column.chunks_mut(TASK_ROWS)
        });
        let task = |rows| (rows, pieces.each_mut().map(|column| column.next().expect("as long")));
        let tasks: Vec<_> = self.rows.chunks(TASK_ROWS).map(task).collect();
        tasks.into_par_iter().for_each(|(rows, mut columns)| {
            for (place, row) in rows.iter().enumerate() {
                let fields: [f32; N] = cast(entities[row.load(Relaxed) as usize]);
                columns.iter_mut().zip(fields).for_each(|(column, field)| column[place] = field);
            }
        });
    }

    pub(super) fn places(&self) -> &[u32] {
        &self.places
    }

    #[inline]
    pub(super) fn entity(&self, place: usize) -> [f32; N] {
        array::from_fn(|field| self.columns[field][place])
    }

    /// Visits the members of consecutive cells, a vector at a time, with a mask of the lanes in use.
    #[inline(always)]
    pub(super) fn scan(&self, cells: Range<usize>, mut visit: impl FnMut([Floats; N], Floats)) {
        let (mut place, end) = (self.starts[cells.start] as usize, self.starts[cells.end] as usize);
        let mut lanes = Floats::from(array::from_fn::<_, LANES, _>(|lane| lane as f32));
        let members = Floats::splat((end - place) as i32 as f32);
        while place < end {
            let load = |field: usize| {
                let floats = &self.columns[field][place..place + LANES];
                Floats::from(<[f32; LANES]>::try_from(floats).expect("a whole vector"))
            };
            visit(array::from_fn(load), lanes.simd_lt(members));
            place += LANES;
            lanes += Floats::splat(LANES as f32);
        }
    }
}
