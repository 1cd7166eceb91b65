//! One world of the model in a peer.
//!
//! In an ECS every animal is one entity for its whole life, and every birth and death is a spawn and
//! a despawn. Those take most of a tick, and no peer can share them out within a world. Each species
//! therefore has its own, and the two run side by side. They meet once a tick, to trade head counts
//! per cell.
//!
//! A seed gives the same run on any number of threads. More than two add nothing.

use std::mem;

use fastrand::Rng;

use super::population::Population;
use super::rules::{Animal, Grid, Pasture, Species};
use super::{Census, Settings};
use crate::ecs::Herd;
use crate::threads::on_pool;
use crate::workload::Running;

const SHEEP_GAIN: u8 = 5;
const WOLF_GAIN: u8 = 13;

/// A running model. A tick panics if over 255 of a species share a cell.
pub struct WolfSheep<H> {
    sheep: Population<H>,
    wolves: Population<H>,
    pasture: Pasture,
}

impl<H: Herd<Animal>> WolfSheep<H> {
    /// Scatters the animals and the grass.
    ///
    /// # Panics
    /// If `size` is outside 1..=65,535 or `regrowth` is outside 1..=255.
    pub fn new(settings: Settings, seed: u64) -> Self {
        let size = u16::try_from(settings.size).expect("size is at most 65,535");
        let regrowth = u8::try_from(settings.regrowth).expect("regrowth is at most 255");
        assert!(size > 0 && regrowth > 0, "size and regrowth are at least 1");
        let (grid, mut rng) = (Grid { size }, Rng::with_seed(seed));
        let sheep = Species::new(SHEEP_GAIN, settings.sheep_birth);
        let wolves = Species::new(WOLF_GAIN, settings.wolf_birth);
        Self {
            sheep: Population::new(grid, sheep, settings.sheep, rng.fork()),
            pasture: Pasture::new(grid, regrowth, &mut rng),
            wolves: Population::new(grid, wolves, settings.wolves, rng.fork()),
        }
    }

    /// Runs `ticks` ticks on the calling thread.
    pub fn step_alone(&mut self, ticks: u32) {
        let Self { sheep, wolves, pasture } = self;
        for _ in 0..ticks {
            sheep.graze(pasture);
            wolves.prowl();
            mem::swap(&mut sheep.opponents, &mut wolves.opponents);
            sheep.fall_prey(pasture);
            wolves.eat_sheep();
        }
    }

    /// Counts the living animals and the grown cells.
    pub fn census(&mut self) -> Census {
        Census {
            sheep: self.sheep.count(),
            wolves: self.wolves.count(),
            grass: self.pasture.countdowns.iter().filter(|&&ticks| ticks == 0).count(),
        }
    }
}

impl<H: Herd<Animal>> Running for WolfSheep<H> {
    fn step(&mut self, ticks: u32) {
        let Self { sheep, wolves, pasture } = self;
        on_pool(|| {
            for _ in 0..ticks {
                rayon::join(|| sheep.graze(pasture), || wolves.prowl());
                mem::swap(&mut sheep.opponents, &mut wolves.opponents);
                rayon::join(|| sheep.fall_prey(pasture), || wolves.eat_sheep());
            }
        });
    }
}
