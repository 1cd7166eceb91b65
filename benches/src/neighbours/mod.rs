//! Models in which every entity looks at those near it, and then all move together.
//!
//! Each tick a peer copies its entities into columns sorted by cell, so that the candidates in a line
//! of cells are consecutive and can be tested a vector at a time.

mod cell_list;
pub mod circles;
pub mod flocking;
mod lanes;

use rayon::prelude::*;

pub use self::cell_list::CellList;
use crate::ecs::{Component, Herd, TASK_ROWS};
use crate::threads::on_pool;
use crate::workload::Running;

/// Cells are this many times narrower along x than the radius. That trims each line's candidates
/// and adds no lines.
const SLICES: usize = 4;
/// Small, since a row costs far more here than in other models, and more in a crowd.
const RULE_TASK_ROWS: usize = 1024;

/// A model whose entities are `N` floats each.
pub trait Rule<const N: usize>: Send + Sync {
    /// All that an entity is.
    type Entity: Component;

    /// How many cells there are.
    fn cells(&self) -> usize;

    /// The cell that holds an entity.
    fn cell(&self, entity: &Self::Entity) -> usize;

    /// Works out the next state of the entities from the place `first` of the list onwards.
    fn advance(&self, list: &CellList<N>, first: usize, next: &mut [Self::Entity]);
}

/// A model in a peer.
pub struct Swarm<R: Rule<N>, H, const N: usize> {
    rule: R,
    herd: H,
    list: CellList<N>,
    /// In the list's order.
    next: Vec<R::Entity>,
}

impl<R: Rule<N>, H: Herd<R::Entity>, const N: usize> Swarm<R, H, N> {
    /// Starts the model with these entities.
    pub fn new(rule: R, founders: &[R::Entity]) -> Self {
        let mut herd = H::default();
        herd.spawn(founders);
        Self { rule, herd, list: CellList::default(), next: Vec::new() }
    }

    /// Every entity. An ECS keeps them in the founders' order.
    pub fn entities(&mut self) -> Vec<R::Entity> {
        self.herd.with_rows(|rows| rows.to_vec())
    }

    fn tick(&mut self) {
        let Self { rule, herd, list, next } = self;
        herd.with_rows(|rows| {
            list.rebuild(rows, rule.cells(), |entity| rule.cell(entity));
            let advance = |sorted: &mut [R::Entity]| {
                let tasks = sorted.par_chunks_mut(RULE_TASK_ROWS).enumerate();
                tasks.for_each(|(task, next)| rule.advance(list, task * RULE_TASK_ROWS, next));
            };
            if !H::HAS_IDS {
                // Rows may stay sorted, which also makes the next sort kind to the cache.
                return advance(rows);
            }
            next.resize(rows.len(), R::Entity::default());
            advance(next);
            let tasks = rows.par_chunks_mut(TASK_ROWS).zip(list.places().par_chunks(TASK_ROWS));
            tasks.for_each(|(rows, places)| {
                rows.iter_mut().zip(places).for_each(|(row, &place)| *row = next[place as usize]);
            });
        });
    }
}

impl<R: Rule<N>, H: Herd<R::Entity>, const N: usize> Running for Swarm<R, H, N> {
    fn step(&mut self, ticks: u32) {
        on_pool(|| (0..ticks).for_each(|_| self.tick()));
    }
}
