//! The model in plain Rust, with the systems fused by hand: a block of rows goes through all of
//! them while it is in the nearest cache, so a tick crosses memory once.

use rayon::prelude::*;

use super::rules::{self, Damage, Health, Position, Sprite, Thrust, Velocity};
use super::{ARCHETYPES, soldier};
use crate::threads::on_pool;
use crate::workload::Running;

/// Short enough for the loads of one system to overlap the arithmetic of the last.
const BLOCK: usize = 64;
const TASK_BLOCKS: usize = 64;

/// The columns of the components that go together.
#[derive(Default)]
pub struct Plain {
    /// Of the drifters, missiles, soldiers and towers, in that order.
    pub positions: Vec<Position>,
    /// Of the drifters, missiles and soldiers.
    pub velocities: Vec<Velocity>,
    /// Of the missiles and soldiers.
    thrusts: Vec<Thrust>,
    /// Of the soldiers and towers, as are the columns below.
    pub healths: Vec<Health>,
    damages: Vec<Damage>,
    /// The frames that show those healths.
    pub sprites: Vec<Sprite>,
}

impl Plain {
    /// Starts the model.
    pub fn new(entities: u32) -> Self {
        let founders =
            |archetypes| (0..archetypes).flat_map(|_| 0..entities / ARCHETYPES).map(soldier);
        Self {
            positions: founders(4).map(|founder| founder.0).collect(),
            velocities: founders(3).map(|founder| founder.1).collect(),
            thrusts: founders(2).map(|founder| founder.2).collect(),
            healths: founders(2).map(|founder| founder.3).collect(),
            damages: founders(2).map(|founder| founder.4).collect(),
            sprites: founders(2).map(|founder| founder.5).collect(),
        }
    }

    fn tick(&mut self) {
        let drifters = self.velocities.len() - self.thrusts.len();
        let (drifting, driven) = self.velocities.split_at_mut(drifters);
        let (drifting_at, driven_at) = self.positions.split_at_mut(drifters);
        let coast = |positions: &mut [Position], velocities: &mut [Velocity]| {
            rules::limit_speed(velocities);
            rules::advance(positions, velocities);
            rules::bounce(velocities, positions);
        };
        (drifting_at.par_chunks_mut(BLOCK), drifting.par_chunks_mut(BLOCK))
            .into_par_iter()
            .with_min_len(TASK_BLOCKS)
            .for_each(|(positions, velocities)| coast(positions, velocities));
        (
            driven_at.par_chunks_mut(BLOCK),
            driven.par_chunks_mut(BLOCK),
            self.thrusts.par_chunks(BLOCK),
        )
            .into_par_iter()
            .with_min_len(TASK_BLOCKS)
            .for_each(|(positions, velocities, thrusts)| {
                rules::accelerate(velocities, thrusts);
                coast(positions, velocities);
            });
        let Self { healths, damages, sprites, .. } = self;
        (healths.par_chunks_mut(BLOCK), damages.par_chunks(BLOCK), sprites.par_chunks_mut(BLOCK))
            .into_par_iter()
            .with_min_len(TASK_BLOCKS)
            .for_each(|(healths, damages, sprites)| {
                rules::wound(healths, damages);
                rules::revive(healths);
                rules::pick_sprite(sprites, healths);
            });
    }
}

impl Running for Plain {
    fn step(&mut self, ticks: u32) {
        on_pool(|| (0..ticks).for_each(|_| self.tick()));
    }
}
