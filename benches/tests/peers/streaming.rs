//! `movement` and `systems` draw nothing and round alike everywhere, so their values are equal.

use myriad::Simulation;
use myriad_benches::ecs::{Bevy, Ecs, Flecs, Hecs};
use myriad_benches::systems::{Health, Position, Sprite, Velocity};
use myriad_benches::{Running, movement, systems};

use crate::support::{rows, runtime};

/// Several tasks for each archetype, the last of them short.
const ENTITIES: u32 = 4 * 35_001;
const TICKS: u32 = 60;

/// Values in an order that does not depend on the peer's.
fn sorted<const N: usize>(values: impl Iterator<Item = [f64; N]>) -> Vec<[u64; N]> {
    let mut bits: Vec<_> = values.map(|value| value.map(f64::to_bits)).collect();
    bits.sort_unstable();
    bits
}

fn own_values<const N: usize>(
    own: &mut Simulation,
    kinds: &[&str],
    fields: [&str; N],
) -> Vec<[u64; N]> {
    sorted(kinds.iter().flat_map(|kind| rows(own, kind, fields)))
}

fn stepped<R: Running>(mut running: R) -> R {
    running.step(TICKS);
    running
}

#[test]
fn movement_equals_myriads() {
    let mut own = stepped(movement::myriad(runtime(), ENTITIES).unwrap());
    let own = own_values(&mut own, &["Body"], ["Position.value.x", "Position.value.y"]);
    for (peer, positions) in [
        ("bevy", stepped(movement::in_ecs::<Bevy>(ENTITIES)).values()),
        ("hecs", stepped(movement::in_ecs::<Hecs>(ENTITIES)).values()),
        ("flecs", stepped(movement::in_ecs::<Flecs>(ENTITIES)).values()),
        ("plain", stepped(movement::Plain::new(ENTITIES)).positions),
    ] {
        assert!(sorted(positions.iter().map(|it| it.0.map(f64::from))) == own, "{peer}");
    }
}

type Written = (Vec<Position>, Vec<Velocity>, Vec<Health>, Vec<Sprite>);

fn written_in<E: Ecs>() -> Written {
    let mut ecs = stepped(systems::in_ecs::<E>(ENTITIES));
    (ecs.values(), ecs.values(), ecs.values(), ecs.values())
}

#[test]
fn the_seven_systems_equal_myriads() {
    let own = &mut stepped(systems::myriad(runtime(), ENTITIES).unwrap());
    let kinds = ["Drifter", "Missile", "Soldier", "Tower"];
    let own_positions = own_values(own, &kinds, ["Position.value.x", "Position.value.y"]);
    let own_velocities = own_values(own, &kinds[..3], ["Velocity.value.x", "Velocity.value.y"]);
    let own_healths = own_values(own, &kinds[2..], ["Health.points"]);
    let own_sprites = own_values(own, &kinds[2..], ["Sprite.frame"]);

    let plain = stepped(systems::Plain::new(ENTITIES));
    for (peer, (positions, velocities, healths, sprites)) in [
        ("bevy", written_in::<Bevy>()),
        ("hecs", written_in::<Hecs>()),
        ("flecs", written_in::<Flecs>()),
        ("plain", (plain.positions, plain.velocities, plain.healths, plain.sprites)),
    ] {
        assert!(sorted(positions.iter().map(|it| it.0.map(f64::from))) == own_positions, "{peer}");
        assert!(
            sorted(velocities.iter().map(|it| it.0.map(f64::from))) == own_velocities,
            "{peer}"
        );
        assert!(sorted(healths.iter().map(|it| [it.0.into()])) == own_healths, "{peer}");
        assert!(sorted(sprites.iter().map(|it| [it.0.into()])) == own_sprites, "{peer}");
    }
}
