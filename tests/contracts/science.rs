//! The bundled models give answers that come from outside the project.

use myriad::{Model, Simulation, Start};
use myriad_tests::*;

/// The mean and standard deviation of sheep, wolves and grass in a sequential version of the rules.
type Expected = [(f64, f64); 3];

/// Allows four standard errors, counting the error of the `runs` behind the expected figures too.
fn assert_statistics(simulation: &mut Simulation, runs: f64, expected: Expected) {
    let measurement = simulation.measure().unwrap();
    let worlds = measurement.worlds.len();
    let relative_error = (1.0 / worlds as f64 + 1.0 / runs).sqrt();
    for (name, (mean, deviation)) in ["sheep", "wolves", "grass"].into_iter().zip(expected) {
        let sample: Vec<f64> =
            (0..worlds).map(|world| measurement.get(world, name).unwrap()).collect();
        let (own_mean, own_deviation) = moments(&sample);
        println!(
            "{name} at tick {}: {own_mean:.1} ({own_deviation:.1}), against {mean} ({deviation})",
            measurement.tick
        );
        assert!((own_mean - mean).abs() < 4.0 * deviation * relative_error);
        assert!((own_deviation - deviation).abs() < 4.0 * deviation * relative_error / 2f64.sqrt());
    }
}

fn seeds(model: &Model, count: u64, settings: &[(&str, f64)]) -> Vec<Start> {
    (1..=count).map(|seed| start_with(model, seed, settings)).collect()
}

#[test]
fn wolf_sheep_has_the_right_statistics_at_its_defaults() {
    let model = Model::load("wolf-sheep").unwrap();
    let mut simulation = run_on(cpu(), &model, &seeds(&model, 2000, &[]), 20);
    assert_statistics(&mut simulation, 4000.0, [(1985.4, 103.0), (4071.3, 138.2), (4291.4, 113.4)]);
    simulation.step(80).unwrap();
    assert_statistics(&mut simulation, 2000.0, [(1320.6, 168.8), (2577.4, 254.3), (6592.6, 290.6)]);
}

#[test]
fn wolf_sheep_has_the_right_statistics_in_a_small_world() {
    let model = Model::load("wolf-sheep").unwrap();
    let settings = [
        ("size", 25.0),
        ("sheep", 60.0),
        ("wolves", 40.0),
        ("regrowth", 20.0),
        ("sheep_birth", 0.2),
        ("wolf_birth", 0.1),
    ];
    let mut simulation = run_on(cpu(), &model, &seeds(&model, 20_000, &settings), 20);
    assert_statistics(&mut simulation, 20_000.0, [(68.4, 13.8), (63.7, 11.2), (229.4, 27.3)]);
}

#[test]
fn the_r_pentomino_settles_at_116_cells() {
    let model = Model::load("life").unwrap();
    let mut simulation = run_on(cpu(), &model, &[model.start(1)], 0);
    for (generation, cells) in [(0, 5.0), (821, 319.0), (1102, 118.0), (1103, 116.0)] {
        simulation.step(generation - simulation.tick()).unwrap();
        assert_eq!(metric(&mut simulation, "cells"), cells, "in generation {generation}");
    }
}

#[test]
fn life_agrees_on_every_device() {
    let model = Model::load("life").unwrap();
    let mut simulation =
        agree(devices(), &model, &[start_with(&model, 1, &[("size", 37.0), ("density", 0.4)])], 30);
    assert!(metric(&mut simulation, "cells") > 0.0);
}

#[test]
fn microbes_without_births_starve_on_time() {
    // Energy starts between 10 and 20, and 0.125 is exact, so half are left after 120 ticks.
    let model = Model::load("microbes").unwrap();
    let mut simulation = agree(
        devices(),
        &model,
        &[start_with(&model, 1, &[("birth", 0.0), ("upkeep", 0.125)])],
        80,
    );
    assert_eq!(simulation.entities(0), 1000);
    simulation.step(40).unwrap();
    assert_chance(metric(&mut simulation, "microbes"), 1000.0, 0.5);
    simulation.step(41).unwrap();
    assert_eq!(simulation.entities(0), 0);
}
