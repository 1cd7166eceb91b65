//! From Myriad's founders, the peers reach Myriad's state but for the rounding of their sums.

use myriad::Simulation;
use myriad_benches::Running;
use myriad_benches::ecs::{BevyHerd, FlecsHerd, HecsHerd, Herd};
use myriad_benches::neighbours::circles::{self, Circles};
use myriad_benches::neighbours::flocking::{self, Flocking};
use myriad_benches::neighbours::{Rule, Swarm};

use crate::support::{rows, runtime};

/// Few, because rounding soon moves some neighbour across the radius.
const TICKS: u32 = 2;
const TOLERANCE: f64 = 1e-4;

fn stepped<H: Herd<R::Entity>, R: Rule<N>, const N: usize>(
    rule: R,
    founders: &[[f64; N]],
) -> Vec<[f64; N]> {
    let entity = |fields: &[f64; N]| bytemuck::cast(fields.map(|field| field as f32));
    let mut swarm = Swarm::<R, H, N>::new(rule, &founders.iter().map(entity).collect::<Vec<_>>());
    swarm.step(TICKS);
    let fields = |entity| bytemuck::cast::<_, [f32; N]>(entity).map(f64::from);
    swarm.entities().into_iter().map(fields).collect()
}

fn assert_agree<R: Rule<N> + Copy, const N: usize>(
    mut own: Simulation,
    rule: R,
    kind: &str,
    fields: [&str; N],
) {
    let founders = rows(&mut own, kind, fields);
    own.step(TICKS).unwrap();
    let expected = rows(&mut own, kind, fields);
    for (peer, mut theirs) in [
        ("bevy", stepped::<BevyHerd<_>, R, N>(rule, &founders)),
        ("hecs", stepped::<HecsHerd<_>, R, N>(rule, &founders)),
        ("flecs", stepped::<FlecsHerd<_>, R, N>(rule, &founders)),
        ("plain", stepped::<Vec<_>, R, N>(rule, &founders)),
    ] {
        // Rows may have been sorted, so each of Myriad's looks for its own twin.
        for row in &expected {
            let is_twin =
                |other: &[f64; N]| row.iter().zip(other).all(|(a, b)| (a - b).abs() < TOLERANCE);
            let twin = theirs.iter().position(is_twin);
            theirs.swap_remove(twin.unwrap_or_else(|| panic!("{peer} has nothing near {row:?}")));
        }
        assert!(theirs.is_empty(), "{peer} has too many entities");
    }
}

#[test]
fn circles_drift_as_in_myriad() {
    const WIDTH: u32 = 13;
    let fields = ["Position.value.x", "Position.value.y", "Position.value.z"];
    assert_agree(circles::myriad(runtime(), WIDTH).unwrap(), Circles::new(WIDTH), "Point", fields);
}

#[test]
fn birds_fly_as_in_myriad() {
    const BIRDS: u32 = 1500;
    let fields = ["Position.value.x", "Position.value.y", "Velocity.value.x", "Velocity.value.y"];
    assert_agree(flocking::myriad(runtime(), BIRDS).unwrap(), Flocking::new(BIRDS), "Bird", fields);
}
