//! FLAME GPU 2's benchmark: points in a cube that push away near neighbours and pull far ones.

use std::array;

use fastrand::Rng;
use myriad::{Model, Result, Runtime, Simulation};

use super::lanes::{Floats, LANES, compress};
use super::{CellList, Rule, SLICES, Swarm};
use crate::ecs::components;
use crate::workload::{SEED, Subject, start_one, start_peer};

const RADIUS: f32 = 2.0;
const STRENGTH: f32 = 0.05;
#[allow(clippy::approx_constant, reason = "the published model rounds pi so")]
const WAVE_NUMBER: f32 = -2.0 * 3.141 / RADIUS;

/// Its size is the number of points, which is rounded to a cube.
pub(crate) const SUBJECT: Subject = Subject {
    myriad: |runtime, points| myriad(runtime, width_for(points)),
    peer: |peer, points| {
        let width = width_for(points);
        let (rule, points) = (Circles::new(width), &founders(width));
        start_peer!(peer, Own<_> => Swarm::<_, Own<_>, _>::new(rule, points))
    },
    component_bytes: |_, points| points * size_of::<Point>() as u64,
};

fn width_for(points: u32) -> u32 {
    f64::from(points).cbrt().round() as u32
}

/// Starts the model in Myriad.
pub fn myriad(runtime: &Runtime, width: u32) -> Result<Simulation> {
    start_one(runtime, &Model::load("circles")?, &[("width", width)])
}

components! {
    /// Where a point is.
    pub struct Point(pub [f32; 3]);
}

fn founders(width: u32) -> Vec<Point> {
    let mut rng = Rng::with_seed(SEED);
    (0..width.pow(3)).map(|_| Point(array::from_fn(|_| width as f32 * rng.f32()))).collect()
}

/// The rule, and its grid. A point that leaves the cube counts as in the nearest cell.
#[derive(Clone, Copy)]
pub struct Circles {
    /// The cells along y and along z.
    side: usize,
}

impl Circles {
    /// The rule for a cube of this edge.
    pub fn new(width: u32) -> Self {
        Self { side: (width as f32 / RADIUS).ceil() as usize }
    }

    fn locate(self, [x, y, z]: [f32; 3]) -> [usize; 3] {
        let along = |at: f32, slices: usize| {
            ((at * (slices as f32 / RADIUS)) as u32 as usize).min(self.side * slices - 1)
        };
        [along(x, SLICES), along(y, 1), along(z, 1)]
    }

    fn number(self, [x, y, z]: [usize; 3]) -> usize {
        (z * self.side + y) * self.side * SLICES + x
    }

    fn find_neighbours(self, list: &CellList<3>, point: [f32; 3], near: &mut Neighbours) {
        let around = |at: usize, slices| {
            at.saturating_sub(slices)..(at + slices + 1).min(self.side * slices)
        };
        let [x, y, z] = self.locate(point);
        let (columns, centre) = (around(x, SLICES), point.map(Floats::splat));
        let mut count = 0;
        for z in around(z, 1) {
            for y in around(y, 1) {
                let line = self.number([0, y, z]);
                list.scan(line + columns.start..line + columns.end, |others, present| {
                    let offset = array::from_fn(|axis| others[axis] - centre[axis]);
                    let squared = squared_length(offset);
                    let within = squared.simd_lt(Floats::splat(RADIUS * RADIUS));
                    count =
                        near.put(count, offset, present & within & squared.simd_gt(Floats::ZERO));
                });
            }
        }
        near.count = count;
    }
}

impl Rule<3> for Circles {
    type Entity = Point;

    fn cells(&self) -> usize {
        self.side.pow(3) * SLICES
    }

    fn cell(&self, point: &Point) -> usize {
        self.number(self.locate(point.0))
    }

    fn advance(&self, list: &CellList<3>, first: usize, next: &mut [Point]) {
        let mut near = Neighbours::default();
        for (next, place) in next.iter_mut().zip(first..) {
            let point = list.entity(place);
            self.find_neighbours(list, point, &mut near);
            let push = near.mean_push();
            *next = Point(array::from_fn(|axis| point[axis] + push[axis]));
        }
    }
}

fn squared_length([x, y, z]: [Floats; 3]) -> Floats {
    x.mul_add(x, y.mul_add(y, z * z))
}

/// The offsets to one point's neighbours, packed so that no sine is taken for a mere candidate.
#[derive(Default)]
struct Neighbours {
    /// Always with a vector's room past the last.
    offsets: [Vec<f32>; 3],
    count: usize,
    phases: Vec<Floats>,
}

impl Neighbours {
    /// Puts the chosen lanes at `place`, and returns the place after them.
    #[inline(always)]
    fn put(&mut self, place: usize, offset: [Floats; 3], chosen: Floats) -> usize {
        let mask = chosen.to_bitmask();
        for (column, axis) in self.offsets.iter_mut().zip(offset) {
            if column.len() < place + 2 * LANES {
                column.resize(2 * (place + LANES), 0.0);
            }
            column[place..place + LANES].copy_from_slice(&compress(axis, mask).to_array());
        }
        place + mask.count_ones() as usize
    }

    fn vector(&self, number: usize) -> [Floats; 3] {
        self.offsets.each_ref().map(|column| Floats::from(column.as_chunks::<LANES>().0[number]))
    }

    fn mean_push(&mut self) -> [f32; 3] {
        let vectors = self.count.div_ceil(LANES);
        self.phases.resize(vectors, Floats::ZERO);
        for number in 0..vectors {
            self.phases[number] = squared_length(self.vector(number)).sqrt() * WAVE_NUMBER;
        }
        let (used, spare) =
            bytemuck::cast_slice_mut::<_, f32>(&mut self.phases).split_at_mut(self.count);
        used.iter_mut().for_each(|phase| *phase = phase.sin());
        spare.fill(0.0);

        let mut sum = [Floats::ZERO; 3];
        for (number, &sine) in self.phases.iter().enumerate() {
            let offset = self.vector(number);
            // A spare lane may have no length, and must not give 0 / 0.
            let weight = sine / squared_length(offset).sqrt().fast_max(Floats::splat(1e-30));
            sum = array::from_fn(|axis| weight.mul_add(offset[axis], sum[axis]));
        }
        sum.map(|sum| STRENGTH * sum.reduce_add() / self.count.max(1) as f32)
    }
}
