//! The components and the seven systems. Each treats both axes alike, so it loops over bare floats.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::ecs::components;

const STEP: f32 = 0.1;
const TOP_SPEED: f32 = 8.0;
const WALL: f32 = 50.0;
const FULL_HEALTH: i32 = 100;

components! {
    /// Where an entity is.
    pub struct Position(pub [f32; 2]);
    /// How its position changes.
    pub struct Velocity(pub [f32; 2]);
    /// How its velocity changes.
    pub struct Thrust(pub [f32; 2]);
    /// The points that it has left.
    pub struct Health(pub i32);
    /// The points that it loses in a tick.
    pub struct Damage(pub i32);
    /// The frame that shows its health.
    pub struct Sprite(pub u32);
}

fn axes<'a>(
    written: &'a mut [impl Pod],
    read: &'a [impl Pod],
) -> impl Iterator<Item = (&'a mut f32, &'a f32)> {
    cast_slice_mut(written).iter_mut().zip(cast_slice(read))
}

pub fn accelerate(velocities: &mut [Velocity], thrusts: &[Thrust]) {
    for (velocity, thrust) in axes(velocities, thrusts) {
        *velocity += STEP * thrust;
    }
}

pub fn limit_speed(velocities: &mut [Velocity]) {
    for velocity in cast_slice_mut::<_, f32>(velocities) {
        *velocity = velocity.clamp(-TOP_SPEED, TOP_SPEED);
    }
}

pub fn advance(positions: &mut [Position], velocities: &[Velocity]) {
    for (position, velocity) in axes(positions, velocities) {
        *position += STEP * velocity;
    }
}

pub fn bounce(velocities: &mut [Velocity], positions: &[Position]) {
    for (velocity, position) in axes(velocities, positions) {
        let leaving = (position.abs() > WALL) & (position * *velocity > 0.0);
        // Flips the sign. An `if` becomes a masked store, which is slow on some CPUs.
        *velocity = f32::from_bits(velocity.to_bits() ^ u32::from(leaving) << 31);
    }
}

pub fn wound(healths: &mut [Health], damages: &[Damage]) {
    for (health, damage) in healths.iter_mut().zip(damages) {
        health.0 -= damage.0;
    }
}

pub fn revive(healths: &mut [Health]) {
    for health in healths {
        health.0 = if health.0 <= 0 { FULL_HEALTH } else { health.0 };
    }
}

pub fn pick_sprite(sprites: &mut [Sprite], healths: &[Health]) {
    for (sprite, health) in sprites.iter_mut().zip(healths) {
        sprite.0 = u32::from(health.0 > 25) + u32::from(health.0 > 75);
    }
}
