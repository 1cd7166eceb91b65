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

fn sample(simulation: &mut Simulation, name: &str) -> Vec<f64> {
    let measurement = simulation.measure().unwrap();
    (0..measurement.worlds.len()).map(|world| measurement.get(world, name).unwrap()).collect()
}

fn count(sample: &[f64], holds: impl Fn(f64) -> bool) -> f64 {
    sample.iter().filter(|value| holds(**value)).count() as f64
}

#[test]
fn a_fire_crosses_half_the_forests_at_the_percolation_threshold() {
    let model = Model::load("forest-fire").unwrap();
    let crossings = |density, worlds| {
        let mut simulation =
            run_on(cpu(), &model, &seeds(&model, worlds, &[("density", density)]), 65_536);
        assert!((0..worlds as usize).all(|world| simulation.stopped_after(world).is_some()));
        count(&sample(&mut simulation, "far_edge"), |cells| cells > 0.0)
    };
    assert_chance(crossings(0.592746, 100), 100.0, 0.5);
    // At a chance of 0.02, four standard errors above the mean of 40 forests is 4.3.
    assert!(crossings(0.57, 40) <= 4.0 && crossings(0.615, 40) >= 36.0);
}

#[test]
fn a_mutant_fixes_as_often_as_the_exact_chain_says() {
    let model = Model::load("wright-fisher").unwrap();
    for (s, chance) in [(0.0, 0.01), (0.05, 0.093550)] {
        let mutants = sample(
            &mut run_on(cpu(), &model, &seeds(&model, 20_000, &[("s", s)]), 100_000),
            "mutants",
        );
        assert_eq!(count(&mutants, |mutants| mutants == 0.0 || mutants == 100.0), 20_000.0);
        assert_chance(count(&mutants, |mutants| mutants == 100.0), 20_000.0, chance);
    }
}

#[test]
fn reactions_have_the_moments_of_the_master_equation() {
    let (model, worlds) = (Model::load("reactions").unwrap(), 20_000);
    let mut simulation = run_on(cpu(), &model, &seeds(&model, worlds, &[]), 50);
    for (name, mean, deviation) in [("x", 60.65307, 22.38677), ("p", 28.542298, 4.789331)] {
        let ((own_mean, own_deviation), error) =
            (moments(&sample(&mut simulation, name)), deviation / (worlds as f64).sqrt());
        assert!(
            (own_mean - mean).abs() < 4.0 * error
                && (own_deviation - deviation).abs() < 4.0 * error,
            "{name}: {own_mean} ({own_deviation})"
        );
    }
}

/// The fields of each entity of a kind, in the order of their ids.
fn by_id<const N: usize>(
    simulation: &mut Simulation,
    kind: &str,
    fields: [&str; N],
) -> Vec<[f64; N]> {
    let (ids, columns) = (
        simulation.ids(0, kind).unwrap(),
        fields.map(|field| simulation.column(0, kind, field).unwrap()),
    );
    let mut rows: Vec<usize> = (0..ids.len()).collect();
    rows.sort_by_key(|row| ids[*row]);
    rows.into_iter().map(|row| columns.each_ref().map(|column| column[row])).collect()
}

/// Checks one tick against `rule`, which gives an entity's fields from everyone's before.
fn assert_follows<const N: usize>(
    name: &str,
    settings: &[(&str, f64)],
    kind: &str,
    fields: [&str; N],
    rule: impl Fn(&[[f64; N]], [f64; N]) -> [f64; N],
) {
    let model = Model::load(name).unwrap();
    let mut simulation = run_on(cpu(), &model, &seeds(&model, 1, settings), 3);
    let before = by_id(&mut simulation, kind, fields);
    simulation.step(1).unwrap();
    for (own, after) in before.iter().zip(by_id(&mut simulation, kind, fields)) {
        let expected = rule(&before, *own);
        assert!(
            expected.iter().zip(after).all(|(a, b)| (a - b).abs() < 2e-5),
            "{after:?} is not {expected:?}"
        );
    }
}

#[test]
fn circles_follows_its_rule() {
    assert_follows(
        "circles",
        &[("width", 8.0)],
        "Point",
        ["Position.value.x", "Position.value.y", "Position.value.z"],
        |all, own| {
            let offsets = all.iter().map(|other| [0, 1, 2].map(|axis| other[axis] - own[axis]));
            let near: Vec<_> = offsets
                .map(|offset| (offset, offset.iter().map(|x| x * x).sum::<f64>().sqrt()))
                .filter(|(_, d)| 0.0 < *d && *d < 2.0)
                .collect();
            #[allow(clippy::approx_constant, reason = "the benchmark defines it so")]
            let pull = |axis: usize| {
                near.iter()
                    .map(|(offset, d)| 0.05 * (-2.0 * 3.141 * d / 2.0).sin() * offset[axis] / d)
                    .sum::<f64>()
            };
            [0, 1, 2].map(|axis| own[axis] + pull(axis) / near.len().max(1) as f64)
        },
    );
}

#[test]
fn flocking_follows_its_rule() {
    assert_follows(
        "flocking",
        &[],
        "Bird",
        ["Position.value.x", "Position.value.y", "Velocity.value.x", "Velocity.value.y"],
        |all, own| {
            let offset = |other: &[f64; 4]| {
                [0, 1].map(|axis| (other[axis] - own[axis] + 225.0) % 150.0 - 75.0)
            };
            let near: Vec<_> = all
                .iter()
                .filter(|other| **other != own)
                .map(|other| (offset(other), other))
                .filter(|([x, y], _)| x.hypot(*y) <= 15.0)
                .collect();
            let [x, y] = [0, 1].map(|axis| {
                let terms = near.iter().map(|(h, other)| {
                    h[axis] * if h[0].hypot(h[1]) < 1.0 { 0.015 } else { 0.03 }
                        + 0.05 * other[axis + 2]
                });
                own[axis + 2] + terms.sum::<f64>() / near.len().max(1) as f64
            });
            let (x, y) = (x / x.hypot(y), y / x.hypot(y));
            [(own[0] + x).rem_euclid(150.0), (own[1] + y).rem_euclid(150.0), x, y]
        },
    );
}

/// Schelling's rules written plainly: how many are happy at the start of the last tick.
fn plain_schelling(seed: u64, size: usize, agents: usize, ticks: u32) -> f64 {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut town: Vec<Option<usize>> =
        (0..size * size).map(|at| (at < agents).then_some(at % 2)).collect();
    random.shuffle(&mut town);
    let mut happy = 0;
    for _ in 0..ticks {
        let near = |at: usize| at.saturating_sub(2)..(at + 3).min(size);
        let alike = |cell: usize| {
            near(cell / size)
                .flat_map(|y| near(cell % size).map(move |x| y * size + x))
                .filter(|other| town[*other] == town[cell])
                .count()
                - 1
        };
        let mut movers: Vec<usize> =
            (0..town.len()).filter(|cell| town[*cell].is_some() && alike(*cell) < 8).collect();
        happy = agents - movers.len();
        while !movers.is_empty() {
            let empty: Vec<usize> = (0..town.len()).filter(|cell| town[*cell].is_none()).collect();
            random.shuffle(&mut movers);
            movers.retain(|home| {
                let goal = empty[random.usize(..empty.len())];
                let is_taken = town[goal].is_some();
                if !is_taken {
                    town.swap(*home, goal);
                }
                is_taken
            });
        }
    }
    happy as f64
}

#[test]
fn schelling_never_shares_a_cell_and_matches_a_plain_version() {
    let (model, worlds) = (Model::load("schelling").unwrap(), 60);
    let mut simulation = run_on(cpu(), &model, &seeds(&model, worlds, &[]), 0);
    for tick in 1..=20 {
        simulation.step(1).unwrap();
        let homes = by_id(&mut simulation, "Agent", ["Home.cell.x", "Home.cell.y"]);
        assert_eq!(
            homes
                .iter()
                .map(|home| home.map(|along| along as u8))
                .collect::<std::collections::HashSet<_>>()
                .len(),
            8000
        );
        if tick == 3 || tick == 20 {
            let plain: Vec<f64> =
                (0..worlds).map(|seed| plain_schelling(seed, 100, 8000, tick)).collect();
            let (own, plain) = (moments(&sample(&mut simulation, "happy")), moments(&plain));
            assert!(
                (own.0 - plain.0).abs() <= 4.0 * own.1.hypot(plain.1) / (worlds as f64).sqrt(),
                "{own:?} is not {plain:?} at tick {tick}"
            );
        }
    }
}

#[test]
fn ants_conserve_food_and_bring_it_home_faster_with_a_trail() {
    let model = Model::load("ants").unwrap();
    let stored = |evaporation| {
        let mut simulation =
            run_on(cpu(), &model, &seeds(&model, 8, &[("evaporation", evaporation)]), 0);
        let at_first = metric(&mut simulation, "food");
        simulation.step(400).unwrap();
        assert_eq!(
            ["food", "laden", "stored"]
                .map(|name| metric(&mut simulation, name))
                .iter()
                .sum::<f64>(),
            at_first
        );
        moments(&sample(&mut simulation, "stored")).0
    };
    let (with_trail, without) = (stored(0.05), stored(1.0));
    assert!(with_trail > 1.2 * without, "{with_trail} against {without}");
}

/// With a fixed time of infection an epidemic is bond percolation. With every tie rewired, a person
/// has 4 ties of their own and a Poisson number of others', and the network is locally a tree.
#[test]
fn an_epidemic_on_a_random_network_has_the_final_size_of_percolation() {
    let model = Model::load("epidemic").unwrap();
    let settings =
        [("people", 200_000.0), ("rewired", 1.0), ("first_cases", 200.0), ("transmission", 0.05)];
    let (passes, spared) = (1.0 - 0.95f64.powi(5), 0.999);
    let (mut by_own, mut by_others, mut escapes) = (0.5f64, 0.5f64, 0.0);
    for _ in 0..1000 {
        escapes = spared * by_own.powi(4) * (4.0 * (by_others - 1.0)).exp();
        (by_own, by_others) =
            (1.0 - passes * (1.0 - escapes), 1.0 - passes * (1.0 - escapes / by_own));
    }
    let mut run = run_on(cpu(), &model, &[start_with(&model, 1, &settings)], 1000);
    let own = metric(&mut run, "susceptible") / 200_000.0;
    assert!(run.has_ended() && (own - escapes).abs() < 0.006, "{own} and {escapes}");
}

#[test]
fn trade_feeds_more_traders_at_a_price_near_one_and_no_two_share_a_cell() {
    let model = Model::load("sugarscape").unwrap();
    let start = |trades: bool| {
        let mut start = start_with(&model, 1, &[("size", 400.0), ("traders", 12_800.0)]);
        start.parameters.set("trades", trades).map(|()| start).unwrap()
    };
    let mut run = run_on(cpu(), &model, &[start(false), start(true)], 300);
    let end = run.measure().unwrap();
    let [alone, trading] = [0, 1].map(|world| end.get(world, "traders").unwrap());
    assert!(
        trading > alone + 4.0 * alone.sqrt() && end.get(1, "log_price").unwrap().abs() < 0.1,
        "{alone}, {trading}"
    );
    let [x, y] =
        ["x", "y"].map(|axis| run.column(1, "Trader", &format!("Home.cell.{axis}")).unwrap());
    let cells =
        std::collections::BTreeSet::from_iter(x.iter().zip(y).map(|(x, y)| (400.0 * y + x) as u32));
    assert_eq!(cells.len() as f64, trading);
}

#[test]
fn the_example_models_agree_on_every_device_and_behave_as_expected() {
    let load = |name: &str| {
        Model::load(format!("{}/../examples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    };
    let forest = load("forest");
    let start = [start_with(&forest, 1, &[("size", 10.0), ("trees", 60.0)])];
    agree(devices(), &forest, &start, 20);
    let mut run = run_on(cpu(), &forest, &[forest.start(1)], 200);
    let classes = [0, 1, 2, 3, 4].map(|class| metric(&mut run, &format!("diameter[{class}]")));
    assert!(classes.is_sorted_by(|small, large| small > large) && classes[4] > 0.0, "{classes:?}");

    // Without selection or mutation, heterozygosity falls by 1 / 2N in each generation.
    let genetics = load("quantitative-trait");
    let neutral = [("size", 50.0), ("mutation", 0.0), ("width", 1e6)];
    agree(devices(), &genetics, &seeds(&genetics, 1, &neutral), 10);
    let mut run = run_on(cpu(), &genetics, &seeds(&genetics, 200, &neutral), 50);
    let (mean, deviation) = moments(&sample(&mut run, "heterozygosity"));
    assert!((mean - 0.5 * 0.99f64.powi(50)).abs() < 4.0 * deviation / 200f64.sqrt(), "{mean}");
}
