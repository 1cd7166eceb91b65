//! One species: its entities, and its systems for each half of a tick.

use std::ops::Range;

use fastrand::Rng;

use super::rules::{Animal, CHUNK, Crowd, Grid, Lottery, Pasture, Species};
use crate::ecs::Herd;
use crate::shortlist::Shortlist;

/// Aligned, so that the two species' threads never write to one cache line.
#[repr(align(128))]
pub struct Population<H> {
    herd: H,
    grid: Grid,
    species: Species,
    rng: Rng,
    crowd: Crowd,
    /// Per cell, the animals of the other species: the prizes in the hunt's lottery.
    /// Before the hunt each species fills this with its own head counts, and then they trade.
    pub opponents: Vec<u8>,
    newborn: Shortlist<Animal>,
    /// Rows, in ascending order.
    dead: Shortlist<u32>,
    /// Born and eaten within the tick.
    eaten_lambs: Shortlist<Animal>,
}

fn chunks(animals: &mut [Animal]) -> impl Iterator<Item = (Range<u32>, &mut [Animal])> {
    let chunks = animals.chunks_mut(CHUNK).zip((0..).step_by(CHUNK));
    chunks.map(|(animals, first)| (first..first + animals.len() as u32, animals))
}

impl<H: Herd<Animal>> Population<H> {
    pub fn new(grid: Grid, species: Species, count: u32, mut rng: Rng) -> Self {
        let founder = |_| Animal {
            x: rng.u16(..grid.size),
            y: rng.u16(..grid.size),
            energy: rng.u8(1..=2 * species.gain).into(),
        };
        let mut herd = H::default();
        herd.spawn(&(0..count).map(founder).collect::<Vec<_>>());
        Self {
            herd,
            grid,
            species,
            rng,
            crowd: Crowd(vec![0; grid.cells()]),
            opponents: vec![0; grid.cells()],
            newborn: Shortlist::default(),
            dead: Shortlist::default(),
            eaten_lambs: Shortlist::default(),
        }
    }

    pub fn count(&mut self) -> usize {
        self.herd.with_rows(|animals| animals.len())
    }

    /// The sheep's first half. Wolves never touch the grass, so it need not wait for the hunt.
    pub fn graze(&mut self, pasture: &mut Pasture) {
        self.wander();
        let Self { herd, grid, species, rng, crowd, .. } = self;
        herd.with_rows(|sheep| {
            let mut lottery = Lottery::new(*grid, crowd, &mut pasture.meals, rng);
            for sheep in sheep.chunks_mut(CHUNK) {
                let fed = lottery.draw(sheep);
                species.feed_and_breed(sheep, &fed, rng, &mut pasture.lambs);
            }
            pasture.regrow();
            // What the wolves can eat: the sheep that have not starved, and the lambs.
            crowd.0.fill(0);
            crowd.add(*grid, sheep);
            crowd.add(*grid, pasture.lambs.as_slice());
        });
        self.opponents.copy_from_slice(&self.crowd.0);
    }

    /// The wolves' first half.
    pub fn prowl(&mut self) {
        self.wander();
        self.opponents.copy_from_slice(&self.crowd.0);
    }

    /// The sheep's second half.
    pub fn fall_prey(&mut self, pasture: &mut Pasture) {
        let Self { herd, dead, newborn, eaten_lambs, .. } = self;
        let mut lottery =
            Lottery::new(self.grid, &mut self.crowd, &mut self.opponents, &mut self.rng);
        herd.with_rows(|sheep| {
            for (rows, sheep) in chunks(sheep) {
                let eaten = lottery.draw(sheep);
                let dies = sheep.iter().zip(&eaten).map(|(sheep, eaten)| eaten | sheep.starved());
                dead.extend_where(rows, dies);
            }
        });
        for lambs in pasture.lambs.drain().chunks(CHUNK) {
            let eaten = lottery.draw(lambs);
            newborn.extend_where(lambs.iter().copied(), eaten.iter().map(|eaten| !eaten));
            eaten_lambs.extend_where(lambs.iter().copied(), eaten.iter().copied());
        }
        herd.turn_over(dead.drain(), newborn.drain());
        herd.pass_through(eaten_lambs.drain());
    }

    /// The wolves' second half.
    pub fn eat_sheep(&mut self) {
        let Self { herd, species, rng, dead, newborn, .. } = self;
        let mut lottery = Lottery::new(self.grid, &mut self.crowd, &mut self.opponents, rng);
        herd.with_rows(|wolves| {
            for (rows, wolves) in chunks(wolves) {
                let fed = lottery.draw(wolves);
                species.feed_and_breed(wolves, &fed, rng, newborn);
                dead.extend_where(rows, wolves.iter().map(|wolf| wolf.starved()));
            }
        });
        herd.turn_over(dead.drain(), newborn.drain());
    }

    fn wander(&mut self) {
        let (grid, mut directions) = (self.grid, [0; CHUNK]);
        self.crowd.0.fill(0);
        self.herd.with_rows(|animals| {
            for animals in animals.chunks_mut(CHUNK) {
                self.rng.fill(&mut directions);
                for (animal, &direction) in animals.iter_mut().zip(&directions) {
                    grid.step(animal, direction.into());
                }
                self.crowd.add(grid, animals);
            }
        });
    }
}
