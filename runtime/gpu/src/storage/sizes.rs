//! A number for each pool of each world, laid out as the device has them.

use myriad_world::executor::Room;
use myriad_world::plan::Plan;

use super::PoolId;

/// A column across the worlds for each pool, so that a million worlds take one allocation.
#[derive(Clone)]
pub struct Sizes {
    words: Vec<u32>,
    worlds: usize,
}

impl Sizes {
    pub fn zeros(plan: &Plan, worlds: usize) -> Self {
        Self { words: vec![0; PoolId::all(plan).count() * worlds], worlds }
    }

    pub fn of_rooms<'r>(plan: &Plan, rooms: impl ExactSizeIterator<Item = &'r Room>) -> Self {
        let mut sizes = Self::zeros(plan, rooms.len());
        rooms.enumerate().for_each(|(world, room)| sizes.set_room(plan, world, room));
        sizes
    }

    pub fn worlds(&self) -> usize {
        self.worlds
    }

    pub fn words(&self) -> &[u32] {
        &self.words
    }

    pub fn of(&self, pool: PoolId) -> &[u32] {
        &self.words[pool.index() * self.worlds..][..self.worlds]
    }

    pub fn set(&mut self, pool: PoolId, world: usize, size: u32) {
        self.words[pool.index() * self.worlds + world] = size;
    }

    pub fn set_room(&mut self, plan: &Plan, world: usize, room: &Room) {
        PoolId::all(plan).for_each(|pool| self.set(pool, world, pool.room(plan, room)));
    }
}
