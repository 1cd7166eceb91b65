//! Seven small systems over four archetypes of equal numbers.

mod plain;
mod rules;

use myriad::{Result, Runtime, Simulation};

pub use self::plain::Plain;
pub use self::rules::{Damage, Health, Position, Sprite, Thrust, Velocity};
use crate::ecs::Ecs;
use crate::workload::{Subject, local_model, start_one, start_peer};

const ARCHETYPES: u32 = 4;

type Drifter = (Position, Velocity);
type Missile = (Position, Velocity, Thrust);
type Tower = (Position, Health, Damage, Sprite);
type Soldier = (Position, Velocity, Thrust, Health, Damage, Sprite);

pub(crate) const SUBJECT: Subject = Subject {
    myriad,
    peer: |peer, entities| start_peer!(peer, Own => in_ecs::<Own>(entities), Plain::new(entities)),
    component_bytes: |_, entities| {
        entities / u64::from(ARCHETYPES) * size_of::<(Drifter, Missile, Tower, Soldier)>() as u64
    },
};

/// Starts the model in Myriad.
pub fn myriad(runtime: &Runtime, entities: u32) -> Result<Simulation> {
    start_one(runtime, &local_model!("systems")?, &[("per_kind", entities / ARCHETYPES)])
}

/// The founder with this index in the archetype that has every component. The others have a part.
fn soldier(index: u32) -> Soldier {
    let spread =
        |reach: u32| [index, index / 3].map(|n| (n % (2 * reach + 1)) as f32 - reach as f32);
    let (health, damage) = (Health(1 + (index % 100) as i32), Damage((index % 7) as i32));
    (Position(spread(50)), Velocity(spread(9)), Thrust(spread(3)), health, damage, Sprite(0))
}

/// Starts the model in an ECS.
pub fn in_ecs<E: Ecs>(entities: u32) -> E {
    let soldiers = || (0..entities / ARCHETYPES).map(soldier);
    let mut ecs = E::default();
    ecs.spawn::<Drifter>(soldiers().map(|(position, velocity, ..)| (position, velocity)));
    ecs.spawn::<Missile>(
        soldiers().map(|(position, velocity, thrust, ..)| (position, velocity, thrust)),
    );
    ecs.spawn::<Tower>(
        soldiers().map(|(position, .., health, damage, sprite)| (position, health, damage, sprite)),
    );
    ecs.spawn(soldiers());
    ecs.add_reading_system(rules::accelerate);
    ecs.add_system(rules::limit_speed);
    ecs.add_reading_system(rules::advance);
    ecs.add_reading_system(rules::bounce);
    ecs.add_reading_system(rules::wound);
    ecs.add_system(rules::revive);
    ecs.add_reading_system(rules::pick_sprite);
    ecs
}
