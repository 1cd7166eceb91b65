//! `position += velocity`, which is as fast as memory and no faster.

use bytemuck::{cast_slice, cast_slice_mut};
use myriad::{Result, Runtime, Simulation};
use rayon::prelude::*;

use crate::ecs::{Ecs, TASK_ROWS};
use crate::systems::{Position, Velocity};
use crate::threads::on_pool;
use crate::workload::{Running, Subject, local_model, start_one, start_peer};

/// What a tick reads and writes for each entity.
pub(crate) const STREAMED_BYTES: usize = 2 * size_of::<Position>() + size_of::<Velocity>();

pub(crate) const SUBJECT: Subject = Subject {
    myriad,
    peer: |peer, entities| start_peer!(peer, Own => in_ecs::<Own>(entities), Plain::new(entities)),
    component_bytes: |_, entities| entities * size_of::<(Position, Velocity)>() as u64,
};

/// Starts the model in Myriad.
pub fn myriad(runtime: &Runtime, entities: u32) -> Result<Simulation> {
    start_one(runtime, &local_model!("movement")?, &[("entities", entities)])
}

fn founder(index: u32) -> (Position, Velocity) {
    (Position::default(), Velocity([index % 13, index % 17].map(|speed| 0.1 * speed as f32)))
}

fn advance(positions: &mut [Position], velocities: &[Velocity]) {
    let axes = cast_slice_mut::<_, f32>(positions).iter_mut().zip(cast_slice::<_, f32>(velocities));
    axes.for_each(|(position, velocity)| *position += velocity);
}

/// Starts the model in an ECS.
pub fn in_ecs<E: Ecs>(entities: u32) -> E {
    let mut ecs = E::default();
    ecs.spawn((0..entities).map(founder));
    ecs.add_reading_system(advance);
    ecs
}

/// The model in plain Rust.
pub struct Plain {
    /// Where each entity is.
    pub positions: Vec<Position>,
    velocities: Vec<Velocity>,
}

impl Plain {
    /// Starts the model.
    pub fn new(entities: u32) -> Self {
        let (positions, velocities) = (0..entities).map(founder).unzip();
        Self { positions, velocities }
    }
}

impl Running for Plain {
    fn step(&mut self, ticks: u32) {
        on_pool(|| {
            for _ in 0..ticks {
                let positions = self.positions.par_chunks_mut(TASK_ROWS);
                let tasks = positions.zip(self.velocities.par_chunks(TASK_ROWS));
                tasks.for_each(|(positions, velocities)| advance(positions, velocities));
            }
        });
    }
}
