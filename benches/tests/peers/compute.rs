//! Walkers are independent, so each is a sample.

use myriad_benches::Running;
use myriad_benches::compute::{self, Plain, Walker};
use myriad_benches::ecs::{Bevy, Ecs, Flecs, Hecs};

use crate::support::{assert_same_means, rows, runtime};

const WALKERS: u32 = 100_000;
const TICKS: u32 = 30;
const NAMES: [&str; 6] = ["x", "y", "distance^2", "heading^2", "energy", "energy^2"];

fn statistics([x, y, heading, energy]: [f64; 4]) -> [f64; 6] {
    [x, y, x * x + y * y, heading * heading, energy, energy * energy]
}

fn walkers_in<E: Ecs>() -> Vec<Walker> {
    let mut ecs = compute::in_ecs::<E>(WALKERS);
    ecs.step(TICKS);
    ecs.values()
}

#[test]
fn walkers_spread_as_in_myriad() {
    let mut own = compute::myriad(runtime(), WALKERS).unwrap();
    own.step(TICKS).unwrap();
    let fields = ["Walker.position.x", "Walker.position.y", "Walker.heading", "Walker.energy"];
    let own: Vec<_> = rows(&mut own, "Wanderer", fields).into_iter().map(statistics).collect();

    let mut plain = Plain::new(WALKERS);
    plain.step(TICKS);
    for (peer, walkers) in [
        ("bevy", walkers_in::<Bevy>()),
        ("hecs", walkers_in::<Hecs>()),
        ("flecs", walkers_in::<Flecs>()),
        ("plain", plain.0),
    ] {
        assert_eq!(walkers.len(), own.len(), "{peer}");
        let sample = |walker| statistics(bytemuck::cast::<_, [f32; 4]>(walker).map(f64::from));
        assert_same_means(peer, NAMES, &walkers.into_iter().map(sample).collect::<Vec<_>>(), &own);
    }
}
