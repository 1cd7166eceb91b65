//! Birds on a torus that cohere, keep apart and match velocities, all at once.

use std::array;

use fastrand::Rng;
use myriad::{Model, Result, Runtime, Simulation};

use super::lanes::Floats;
use super::{CellList, Rule, SLICES, Swarm};
use crate::ecs::components;
use crate::workload::{SEED, Subject, start_one, start_peer};

const SIGHT: u32 = 5;
const AREA_PER_BIRD: u32 = 2;
const COHESION: f32 = 0.03;
const SEPARATION: f32 = 0.015;
const MATCHING: f32 = 0.05;

/// Its size is the number of birds.
pub(crate) const SUBJECT: Subject = Subject {
    myriad,
    peer: |peer, birds| {
        let (rule, birds) = (Flocking::new(birds), &founders(birds));
        start_peer!(peer, Own<_> => Swarm::<_, Own<_>, _>::new(rule, birds))
    },
    component_bytes: |_, birds| birds * size_of::<Bird>() as u64,
};

fn edge_for(birds: u32) -> u32 {
    (AREA_PER_BIRD * birds).isqrt()
}

/// Starts the model in Myriad.
pub fn myriad(runtime: &Runtime, birds: u32) -> Result<Simulation> {
    let settings = [("size", edge_for(birds)), ("birds", birds), ("sight", SIGHT)];
    start_one(runtime, &Model::load("flocking")?, &settings)
}

components! {
    /// All that a bird is.
    pub struct Bird {
        /// Where it is.
        pub position: [f32; 2],
        /// Its last move.
        pub velocity: [f32; 2],
    }
}

fn founders(birds: u32) -> Vec<Bird> {
    let (edge, mut rng) = (edge_for(birds) as f32, Rng::with_seed(SEED));
    let founder = |_| Bird {
        position: array::from_fn(|_| edge * rng.f32()),
        velocity: array::from_fn(|_| 2.0 * rng.f32() - 1.0),
    };
    (0..birds).map(founder).collect()
}

/// The rule, and its grid.
#[derive(Clone, Copy)]
pub struct Flocking {
    edge: f32,
    /// The cells along y.
    side: usize,
    /// The same for each unit of length.
    cells_per_unit: f32,
}

impl Flocking {
    /// The rule for this many birds.
    ///
    /// # Panics
    /// If the torus would be under three times as wide as a bird's sight.
    pub fn new(birds: u32) -> Self {
        let edge = edge_for(birds);
        let side = (edge / SIGHT) as usize;
        assert!(side >= 3, "a bird must not see round the torus");
        Self { edge: edge as f32, side, cells_per_unit: side as f32 / edge as f32 }
    }

    fn locate(self, [x, y]: [f32; 2]) -> [usize; 2] {
        let along = |at: f32, slices: usize| {
            ((at * self.cells_per_unit * slices as f32) as u32 as usize).min(self.side * slices - 1)
        };
        [along(x, SLICES), along(y, 1)]
    }

    /// The change in a bird's velocity.
    fn steering(self, list: &CellList<4>, [x, y, vx, vy]: [f32; 4]) -> [f32; 2] {
        let ([column, line], columns) = (self.locate([x, y]), self.side * SLICES);
        let mut sums = Sums::default();
        // Across an edge, the bird looks from its image on the other side.
        let below = if line == 0 { (self.side - 1, y + self.edge) } else { (line - 1, y) };
        let above = if line + 1 == self.side { (0, y - self.edge) } else { (line + 1, y) };
        for (line, y) in [below, (line, y), above] {
            let (first, end) = (line * columns, column + SLICES + 1);
            let direct = first + column.saturating_sub(SLICES)..first + end.min(columns);
            list.scan(direct, |others, present| sums.add([x, y], others, present));
            let (wrapped, x) = match column.checked_sub(SLICES) {
                None => (first + columns + column - SLICES..first + columns, x + self.edge),
                Some(_) if end > columns => (first..first + end - columns, x - self.edge),
                Some(_) => continue,
            };
            list.scan(wrapped, |others, present| sums.add([x, y], others, present));
        }
        // The bird has counted itself, at no offset.
        let neighbours = (sums.count.reduce_add() - 1.0).max(1.0);
        let [x_sum, y_sum] = sums.steering.map(Floats::reduce_add);
        [(x_sum - MATCHING * vx) / neighbours, (y_sum - MATCHING * vy) / neighbours]
    }
}

#[derive(Default)]
struct Sums {
    count: Floats,
    steering: [Floats; 2],
}

impl Sums {
    #[inline(always)]
    fn add(&mut self, from: [f32; 2], [x, y, vx, vy]: [Floats; 4], present: Floats) {
        let (dx, dy) = (x - from[0], y - from[1]);
        let squared = dx.mul_add(dx, dy * dy);
        let seen = present & squared.simd_le(Floats::splat(SIGHT.pow(2) as f32));
        let pull = COHESION - (squared.simd_lt(Floats::ONE) & Floats::splat(SEPARATION));
        self.count += seen & Floats::ONE;
        self.steering[0] += seen & pull.mul_add(dx, vx * MATCHING);
        self.steering[1] += seen & pull.mul_add(dy, vy * MATCHING);
    }
}

impl Rule<4> for Flocking {
    type Entity = Bird;

    fn cells(&self) -> usize {
        self.side.pow(2) * SLICES
    }

    fn cell(&self, bird: &Bird) -> usize {
        let [column, line] = self.locate(bird.position);
        line * self.side * SLICES + column
    }

    fn advance(&self, list: &CellList<4>, first: usize, next: &mut [Bird]) {
        for (next, place) in next.iter_mut().zip(first..) {
            let bird @ [x, y, vx, vy] = list.entity(place);
            let steering = self.steering(list, bird);
            *next = Bird { position: [x, y], velocity: [vx + steering[0], vy + steering[1]] };
        }
        // A loop of its own, which vectorises.
        for Bird { position, velocity } in next {
            let speed = (velocity[0].powi(2) + velocity[1].powi(2)).sqrt().max(f32::MIN_POSITIVE);
            for (at, step) in position.iter_mut().zip(velocity) {
                *step /= speed;
                *at += *step;
                *at -= self.edge * (*at / self.edge).floor();
            }
        }
    }
}
