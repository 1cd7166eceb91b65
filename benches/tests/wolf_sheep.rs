//! The peer computes the same model as an independent sequential program: over fixed seeds, the
//! mean of each metric lies within four standard errors of that program's.

use myriad_benches::wolf_sheep::{Census, Settings, bevy};

/// The sequential program's mean and standard deviation for each metric.
struct Reference {
    ticks: u32,
    runs: u32,
    sheep: (f64, f64),
    wolves: (f64, f64),
    grass: (f64, f64),
}

fn run(settings: Settings, seed: u64, ticks: u32) -> Census {
    bevy::use_threads(2);
    let mut model = bevy::WolfSheep::new(settings, seed);
    (0..ticks).for_each(|_| model.step());
    model.census()
}

fn assert_matches(settings: Settings, runs: u32, reference: Reference) {
    let censuses: Vec<Census> = (0..runs)
        .map(|seed| run(settings, seed.into(), reference.ticks))
        .collect();
    let check = |name: &str, metric: fn(&Census) -> usize, (expected, deviation): (f64, f64)| {
        let mean = censuses.iter().map(metric).sum::<usize>() as f64 / f64::from(runs);
        // Both means are samples, so both contribute to the error.
        let error = deviation * (1.0 / f64::from(runs) + 1.0 / f64::from(reference.runs)).sqrt();
        let distance = (mean - expected) / error;
        let summary = format!("{name}: {mean:.1} is {distance:.1} standard errors from {expected}");
        println!("{summary}");
        assert!(distance.abs() <= 4.0, "{summary}");
    };
    check("sheep", |census| census.sheep, reference.sheep);
    check("wolves", |census| census.wolves, reference.wolves);
    check("grass", |census| census.grass, reference.grass);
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
    assert_matches(Settings::at_size(100), 1000, reference);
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
    assert_matches(Settings::at_size(100), 400, reference);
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
    assert_matches(settings, 4000, reference);
}

#[test]
fn a_seed_repeats_its_run() {
    let settings = Settings::at_size(100);
    assert_eq!(run(settings, 7, 50), run(settings, 7, 50));
}

#[test]
#[should_panic(expected = "at most 255 of a species share a cell")]
fn an_overfull_cell_is_refused() {
    let settings = Settings {
        wolves: 256,
        ..Settings::at_size(1)
    };
    run(settings, 0, 1);
}
