//! Relatives are not independent, so a sample is the total over all who inherited a home in one strip.

use myriad_benches::Running;
use myriad_benches::ecs::{BevyHerd, FlecsHerd, HecsHerd, Herd};
use myriad_benches::turnover::{self, Life, Turnover};

use crate::support::{assert_same_means, rows, runtime};

const FOUNDERS: u32 = 200_001;
const TICKS: u32 = 20;
const STRIPS: usize = 1000;

fn totals(lives: impl IntoIterator<Item = [f64; 3]>) -> Vec<[f64; 3]> {
    let mut strips = vec![[0.0; 3]; STRIPS];
    for [home, age, generation] in lives {
        let [count, ages, generations] = &mut strips[(home * STRIPS as f64) as usize];
        *count += 1.0;
        *ages += age;
        *generations += generation;
    }
    strips
}

fn totals_in<H: Herd<Life>>() -> Vec<[f64; 3]> {
    let mut peer = Turnover::<H>::new(FOUNDERS);
    assert_eq!(peer.lives().len(), FOUNDERS as usize);
    peer.step(TICKS);
    totals(peer.lives().iter().map(|it| [it.home[0].into(), it.age.into(), it.generation.into()]))
}

#[test]
fn families_grow_and_age_as_in_myriad() {
    let mut own = turnover::myriad(runtime(), FOUNDERS).unwrap();
    own.step(TICKS).unwrap();
    let own = totals(rows(&mut own, "Creature", ["Life.home.x", "Life.age", "Life.generation"]));
    for (peer, theirs) in [
        ("bevy", totals_in::<BevyHerd<_>>()),
        ("hecs", totals_in::<HecsHerd<_>>()),
        ("flecs", totals_in::<FlecsHerd<_>>()),
        ("plain", totals_in::<Vec<_>>()),
    ] {
        assert_same_means(peer, ["count", "ages", "generations"], &theirs, &own);
    }
}
