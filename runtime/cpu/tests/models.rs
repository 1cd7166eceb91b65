//! Whole models give the reference's states, receipts, pauses, readings and faults.

mod common;

use std::sync::Arc;

use common::Lockstep;
use myriad_kernel::Code;
use myriad_world::executor::Backend;
use myriad_world::{Authority, Limits, Model, Reference, Start};

/// A world for each list of settings.
fn found(model: &Model, backend: Arc<dyn Backend>, worlds: &[&[(&str, f64)]]) -> Authority {
    let start = |(seed, settings): (u64, &&[(&str, f64)])| {
        let mut parameters = model.parameters();
        settings.iter().for_each(|(name, value)| parameters.set(name, value).unwrap());
        Start { seed, parameters }
    };
    let limits = Limits { lease_ticks: Some(3), ..Limits::default() };
    Authority::new(model, backend, (1..).zip(worlds).map(start).collect(), limits).unwrap()
}

/// [`Lockstep`] compares every lease. The unfused reference then has the last word.
fn check(model: &str, worlds: &[&[(&str, f64)]], ticks: u32) {
    let model = Model::load(model).unwrap();
    let [got, wanted] =
        [Arc::new(Lockstep) as Arc<dyn Backend>, Arc::new(Reference)].map(|backend| {
            let mut authority = found(&model, backend, worlds);
            let mut measurements = Vec::new();
            while authority.tick() < ticks {
                measurements.extend(authority.advance(ticks - authority.tick(), true).unwrap());
            }
            (measurements, authority.digests().unwrap())
        });
    assert_eq!(got, wanted);
}

#[test]
fn wolf_sheep_matches() {
    check("wolf-sheep", &[&[]], 30);
    check("wolf-sheep", &[&[("size", 530.0), ("sheep", 40_000.0), ("wolves", 35_000.0)]], 3);
}

#[test]
fn a_batch_of_unequal_worlds_matches() {
    let tiny = [("size", 1.0), ("sheep", 40.0), ("wolves", 3.0)];
    let empty = [("sheep", 0.0), ("wolves", 0.0), ("size", 3.0)];
    let large = [("size", 250.0), ("sheep", 9000.0)];
    check("wolf-sheep", &[&tiny, &large, &empty, &[("size", 30.0)], &tiny], 9);
}

#[test]
fn life_matches() {
    let soup = |size| [("size", size), ("density", 0.4)];
    check("life", &[&soup(1.0), &soup(2.0), &soup(15.0), &soup(64.0), &soup(191.0)], 6);
}

#[test]
fn microbes_match_while_they_boom_and_die_out() {
    let boom = [("founders", 1.0), ("birth", 1.0), ("upkeep", 0.0)];
    check("microbes", &[&boom, &[("founders", 40_001.0), ("upkeep", 1.5)]], 16);
}

#[test]
fn a_model_with_every_sort_of_instruction_matches() {
    let garden = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/models/garden");
    check(garden, &[&[], &[("width", 2.0), ("height", 3.0), ("bees", 17.0)]], 9);
}

#[test]
fn faults_match_and_end_the_pass() {
    let manifest = r#"
        loop_budget = 100000
        params = { mistake = 0 }
        kinds.Thing = { components = ["Value"], count = 20001 }
        systems = [{ name = "work" }]
    "#;
    let code = "
        struct Params { mistake: u32 }
        struct Value { x: f32 }
        fn work(value: ptr<function, Value>) {
            value.x += 1.0;
            if value.x < 5.0 { return; }
            var words: array<f32, 20>;
            words[rand_below(20u)] = 1.0;
            switch params.mistake {
                case 0u: { if rand() < 0.001 { value.x /= 0.0 * value.x; } }
                case 1u: { value.x = words[rand_u32()]; }
                default: { while value.x > 0.0 { spawn_Thing(*value); } }
            }
        }";
    let model = Model::from_text(manifest, code).unwrap();
    for (mistake, code) in
        [(0.0, Code::NonFinite), (1.0, Code::IndexRange), (2.0, Code::LoopBudget)]
    {
        let mut authority = found(&model, Arc::new(Lockstep), &[&[("mistake", mistake)]]);
        assert_eq!(authority.step(9).unwrap_err().code(), code);
        assert_eq!(authority.tick(), 4);
    }
}
