//! Each world is a sample. The peers are held to Myriad, and to an independent sequential program.

use myriad_benches::Running;
use myriad_benches::ecs::{BevyHerd, FlecsHerd, HecsHerd, Herd};
use myriad_benches::wolf_sheep::{self, Animal, Settings, WolfSheep, Worlds};

use crate::support::{assert_same_means, runtime};

const METRICS: [&str; 3] = ["sheep", "wolves", "grass"];

/// The sequential program's mean and standard deviation for each metric.
struct Reference {
    ticks: u32,
    runs: u32,
    sheep: (f64, f64),
    wolves: (f64, f64),
    grass: (f64, f64),
}

fn censuses<H: Herd<Animal>>(settings: Settings, runs: u32, ticks: u32) -> Vec<[f64; 3]> {
    let mut worlds = Worlds::<H>::new(settings, runs);
    worlds.step(ticks);
    let censuses = worlds.0.iter_mut().map(WolfSheep::census);
    censuses.map(|it| [it.sheep, it.wolves, it.grass].map(|count| count as f64)).collect()
}

fn assert_matches(settings: Settings, runs: u32, reference: Reference) {
    let mut own = wolf_sheep::myriad(runtime(), settings, runs).unwrap();
    own.step(reference.ticks).unwrap();
    let measured = own.measure().unwrap();
    let census = |world| METRICS.map(|metric| measured.get(world, metric).unwrap());
    let own: Vec<_> = (0..runs as usize).map(census).collect();

    for (peer, theirs) in [
        ("bevy", censuses::<BevyHerd<_>>(settings, runs, reference.ticks)),
        ("hecs", censuses::<HecsHerd<_>>(settings, runs, reference.ticks)),
        ("flecs", censuses::<FlecsHerd<_>>(settings, runs, reference.ticks)),
        ("plain", censuses::<Vec<_>>(settings, runs, reference.ticks)),
    ] {
        assert_same_means(peer, METRICS, &theirs, &own);
        let answers = [reference.sheep, reference.wolves, reference.grass];
        for (place, (expected, deviation)) in answers.into_iter().enumerate() {
            let mean = theirs.iter().map(|census| census[place]).sum::<f64>() / f64::from(runs);
            // Both means are samples, so both contribute to the error.
            let error =
                deviation * (1.0 / f64::from(runs) + 1.0 / f64::from(reference.runs)).sqrt();
            let (name, distance) = (METRICS[place], (mean - expected) / error);
            assert!(
                distance.abs() <= 4.0,
                "{peer}, {name}: {mean:.1} is {distance:.1} standard errors from {expected}"
            );
        }
    }
}

#[test]
fn defaults_match_at_tick_20() {
    let reference = Reference {
        ticks: 20,
        runs: 4000,
        sheep: (1985.4, 103.0),
        wolves: (4071.3, 138.2),
        grass: (4291.4, 113.4),
    };
    assert_matches(Settings::at_size(100), 500, reference);
}

#[test]
fn defaults_match_at_tick_100() {
    let reference = Reference {
        ticks: 100,
        runs: 2000,
        sheep: (1320.6, 168.8),
        wolves: (2577.4, 254.3),
        grass: (6592.6, 290.6),
    };
    assert_matches(Settings::at_size(100), 200, reference);
}

#[test]
fn a_small_grid_matches_at_tick_20() {
    let settings = Settings {
        size: 25,
        sheep: 60,
        wolves: 40,
        regrowth: 20,
        sheep_birth: 0.2,
        wolf_birth: 0.1,
    };
    let reference = Reference {
        ticks: 20,
        runs: 20_000,
        sheep: (68.4, 13.8),
        wolves: (63.7, 11.2),
        grass: (229.4, 27.3),
    };
    assert_matches(settings, 1000, reference);
}

#[test]
fn two_threads_give_the_run_of_one() {
    runtime();
    let start = || WolfSheep::<BevyHerd<_>>::new(Settings::at_size(100), 7);
    let (mut shared, mut alone) = (start(), start());
    shared.step(50);
    alone.step_alone(50);
    assert_eq!(shared.census(), alone.census());
}

#[test]
#[should_panic(expected = "at most 255 of a species share a cell")]
fn an_overfull_cell_is_refused() {
    WolfSheep::<Vec<_>>::new(Settings { wolves: 256, ..Settings::at_size(1) }, 0).step_alone(1);
}
