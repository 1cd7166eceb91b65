//! Per-entity compute: a random turn, a sine and cosine, an exponential and a division.

use std::f32::consts::TAU;

use fastrand::Rng;
use myriad::{Result, Runtime, Simulation};
use rayon::prelude::*;

use crate::ecs::{Ecs, TASK_ROWS, components};
use crate::threads::on_pool;
use crate::workload::{Running, SEED, Subject, local_model, start_one, start_peer};

pub(crate) const SUBJECT: Subject = Subject {
    myriad,
    peer: |peer, entities| start_peer!(peer, Own => in_ecs::<Own>(entities), Plain::new(entities)),
    component_bytes: |_, entities| entities * size_of::<Walker>() as u64,
};

/// Starts the model in Myriad.
pub fn myriad(runtime: &Runtime, entities: u32) -> Result<Simulation> {
    start_one(runtime, &local_model!("compute")?, &[("entities", entities)])
}

components! {
    /// All that an entity is.
    pub struct Walker {
        /// Where it is.
        pub position: [f32; 2],
        /// Where it is going, in radians.
        pub heading: f32,
        /// What sets its speed.
        pub energy: f32,
    }
}

fn founders(entities: u32) -> impl ExactSizeIterator<Item = Walker> {
    let mut rng = Rng::with_seed(SEED);
    (0..entities).map(move |_| Walker { position: [0.0; 2], heading: TAU * rng.f32(), energy: 1.0 })
}

fn walk(walkers: &mut [Walker]) {
    // Short loops, so that the calls to libm overlap and the arithmetic around them vectorises.
    const BLOCK: usize = 256;
    let Some(first) = walkers.first() else { return };
    // The first walker's state is a seed that differs for each slice and tick, and is not shared.
    let seed = u64::from(first.heading.to_bits()) << 32 | u64::from(first.position[0].to_bits());
    let mut rng = Rng::with_seed(seed);
    let (mut draws, mut sines, mut cosines) = ([0u32; BLOCK], [0.0; BLOCK], [0.0; BLOCK]);
    let mut gains = [0.0; BLOCK];
    for walkers in walkers.chunks_mut(BLOCK) {
        rng.fill(bytemuck::cast_slice_mut(&mut draws));
        for (row, walker) in walkers.iter_mut().enumerate() {
            walker.heading += (draws[row] >> 8) as f32 / (1 << 24) as f32 - 0.5;
            (sines[row], cosines[row]) = walker.heading.sin_cos();
        }
        for (gain, sine) in gains.iter_mut().zip(&sines[..walkers.len()]) {
            *gain = sine.exp();
        }
        for (row, walker) in walkers.iter_mut().enumerate() {
            let speed = walker.energy / (1.0 + walker.energy);
            walker.position[0] += speed * cosines[row];
            walker.position[1] += speed * sines[row];
            walker.energy = 0.9 * walker.energy + 0.1 * gains[row];
        }
    }
}

/// Starts the model in an ECS.
pub fn in_ecs<E: Ecs>(entities: u32) -> E {
    let mut ecs = E::default();
    ecs.spawn(founders(entities).map(|walker| (walker,)));
    ecs.add_system(walk);
    ecs
}

/// The model in plain Rust.
pub struct Plain(pub Vec<Walker>);

impl Plain {
    /// Starts the model.
    pub fn new(entities: u32) -> Self {
        Self(founders(entities).collect())
    }
}

impl Running for Plain {
    fn step(&mut self, ticks: u32) {
        on_pool(|| (0..ticks).for_each(|_| self.0.par_chunks_mut(TASK_ROWS).for_each(walk)));
    }
}
