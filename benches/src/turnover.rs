//! Births and deaths: each tick a tenth of the entities die, and another tenth give birth.
//!
//! No peer can spawn or despawn on two threads in one world. These entities never meet, so the
//! peers deal them into one world for each thread.

use fastrand::Rng;
use myriad::{Result, Runtime, Simulation};
use rayon::prelude::*;

use crate::ecs::{Herd, components};
use crate::shortlist::Shortlist;
use crate::threads::on_pool;
use crate::workload::{Running, SEED, Subject, local_model, start_one, start_peer};

/// A tenth of the values of a draw.
const SHARE: u32 = u32::MAX / 10;
const CHUNK: usize = 1024;

pub(crate) const SUBJECT: Subject = Subject {
    myriad,
    peer: |peer, entities| start_peer!(peer, Own<_> => Turnover::<Own<_>>::new(entities)),
    component_bytes: |_, entities| entities * size_of::<Life>() as u64,
};

/// Starts the model in Myriad.
pub fn myriad(runtime: &Runtime, entities: u32) -> Result<Simulation> {
    start_one(runtime, &local_model!("turnover")?, &[("entities", entities)])
}

components! {
    /// All that an entity is.
    pub struct Life {
        /// What it inherits.
        pub home: [f32; 2],
        /// The ticks since its birth.
        pub age: u32,
        /// The births between a founder and it.
        pub generation: u32,
    }
}

/// The model in a peer.
pub struct Turnover<H>(Vec<Shard<H>>);

impl<H: Herd<Life>> Turnover<H> {
    /// Starts the model.
    pub fn new(entities: u32) -> Self {
        let (shards, mut rng) = (rayon::current_num_threads(), Rng::with_seed(SEED));
        let shard = |first| Shard::new((first as u32..entities).step_by(shards).len(), rng.fork());
        Self((0..shards).map(shard).collect())
    }

    /// Every entity.
    pub fn lives(&mut self) -> Vec<Life> {
        self.0.iter_mut().flat_map(|shard| shard.herd.with_rows(|lives| lives.to_vec())).collect()
    }
}

impl<H: Herd<Life>> Running for Turnover<H> {
    fn step(&mut self, ticks: u32) {
        on_pool(|| (0..ticks).for_each(|_| self.0.par_iter_mut().for_each(Shard::tick)));
    }
}

/// Aligned, so that two threads never write to one cache line.
#[repr(align(128))]
struct Shard<H> {
    herd: H,
    rng: Rng,
    dead: Shortlist<u32>,
    newborn: Vec<Life>,
}

impl<H: Herd<Life>> Shard<H> {
    fn new(entities: usize, mut rng: Rng) -> Self {
        let founder = |_| Life { home: [rng.f32(), rng.f32()], age: 0, generation: 0 };
        let mut herd = H::default();
        herd.spawn(&(0..entities).map(founder).collect::<Vec<_>>());
        Self { herd, rng, dead: Shortlist::default(), newborn: Vec::new() }
    }

    fn tick(&mut self) {
        let Self { herd, rng, dead, newborn } = self;
        let (mut luck, mut parents) = ([0u32; CHUNK], Shortlist::default());
        newborn.clear();
        herd.with_rows(|lives| {
            for (lives, first) in lives.chunks_mut(CHUNK).zip((0..).step_by(CHUNK)) {
                let count = lives.len() as u32;
                rng.fill(bytemuck::cast_slice_mut(&mut luck));
                lives.iter_mut().for_each(|life| life.age += 1);
                dead.extend_where(first..first + count, luck.iter().map(|&luck| luck < SHARE));
                parents.extend_where(0..count, luck.iter().map(|&luck| luck > !SHARE));
                newborn.extend(parents.drain().iter().map(|&row| {
                    let parent = lives[row as usize];
                    Life { age: 0, generation: parent.generation + 1, ..parent }
                }));
            }
        });
        herd.turn_over(dead.drain(), newborn);
    }
}
