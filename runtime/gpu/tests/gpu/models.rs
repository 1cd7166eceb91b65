//! Whole models under the authority: the same metrics on every tick, and the same states.

use std::sync::Arc;

use myriad_world::executor::{Backend, State};
use myriad_world::{Authority, Limits, Measurement, Model, Reference, Start};

use crate::support::{gpu, sized};
use crate::twin::assert_same_state;

/// Worlds with the seeds 1, 2 and so on.
pub fn starts(model: &Model, worlds: u64, settings: &[(&str, u32)]) -> Vec<Start> {
    let mut parameters = model.parameters();
    for (name, value) in settings {
        parameters.set(name, value).unwrap();
    }
    (1..=worlds).map(|seed| Start { seed, parameters: parameters.clone() }).collect()
}

pub fn found(model: &Model, backend: impl Backend + 'static, starts: &[Start]) -> Authority {
    Authority::new(model, Arc::new(backend), starts.to_vec(), Limits::default()).unwrap()
}

pub struct History {
    model: Model,
    measurements: Vec<Measurement>,
    states: Vec<State<'static>>,
}

impl History {
    fn of(mut run: Authority, ticks: u32) -> Self {
        let mut measurements = vec![run.measure().unwrap()];
        while run.tick() < ticks {
            measurements.extend(run.advance(ticks - run.tick(), true).unwrap());
        }
        let worlds = 0..run.starts().len();
        let states = run.executor().unwrap().read(worlds).unwrap();
        let states = states.into_iter().map(State::into_owned).collect();
        Self { model: run.model().clone(), measurements, states }
    }

    fn assert_is(&self, expected: &Self) {
        for (actual, expected) in self.measurements.iter().zip(&expected.measurements) {
            assert_eq!((actual.tick, &actual.worlds), (expected.tick, &expected.worlds));
        }
        for (world, (actual, expected)) in self.states.iter().zip(&expected.states).enumerate() {
            assert_same_state(self.model.plan(true), world, actual, expected);
        }
    }
}

pub fn assert_matches_reference(
    backend: &(impl Backend + Clone + 'static),
    model: &Model,
    starts: &[Start],
    ticks: u32,
) {
    let expected = History::of(found(model, Reference, starts), ticks);
    History::of(found(model, backend.clone(), starts), ticks).assert_is(&expected);
}

const SMALL_PASTURE: [(&str, u32); 3] = [("size", 30), ("sheep", 200), ("wolves", 40)];

#[test]
fn wolf_sheep_is_the_same_at_any_chunk_and_lease() {
    let (gpu, model) = (gpu!(), Model::load("wolf-sheep").unwrap());
    let starts = starts(&model, 3, &SMALL_PASTURE);
    let expected = History::of(found(&model, Reference, &starts), 40);
    for (chunk_rows, lease) in [(None, 40), (Some(1), 7), (Some(64), 1), (Some(2048), 16)] {
        let limits = Limits { lease_ticks: Some(lease), ..Limits::default() };
        let backend = Arc::new(sized(&gpu, chunk_rows, None));
        let run = Authority::new(&model, backend, starts.clone(), limits).unwrap();
        History::of(run, 40).assert_is(&expected);
    }
    let alone = History::of(found(&model, gpu, &starts[2..]), 40);
    assert_same_state(model.plan(true), 2, &alone.states[0], &expected.states[2]);
}

#[test]
fn wolf_sheep_is_the_same_when_one_column_spans_slabs() {
    let (gpu, model) = (gpu!(), Model::load("wolf-sheep").unwrap());
    // Each column of the 8,281 cells is longer than a slab of 8,192 words.
    let gpu = sized(&gpu, None, Some(32 << 10));
    // As the flock grows, a pass touches more slabs than some drivers can bind.
    let ticks = if gpu.summary().storage_buffers < 16 { 4 } else { 20 };
    let starts = starts(&model, 1, &[("size", 91), ("sheep", 200), ("wolves", 150)]);
    assert_matches_reference(&gpu, &model, &starts, ticks);
}

#[test]
fn a_thousand_worlds_of_different_sizes_keep_apart() {
    let (gpu, model) = (gpu!(), Model::load("wolf-sheep").unwrap());
    let mut starts = starts(&model, 1000, &[("wolves", 3)]);
    for start in &mut starts {
        start.parameters.set("size", 1 + start.seed % 9).unwrap();
        start.parameters.set("sheep", start.seed % 61).unwrap();
    }
    assert_matches_reference(&gpu, &model, &starts, 8);
}

#[test]
fn life_and_microbes_match() {
    let gpu = gpu!();
    let life = Model::load("life").unwrap();
    assert_matches_reference(&gpu, &life, &starts(&life, 1, &[("size", 37)]), 30);
    let microbes = Model::load("microbes").unwrap();
    assert_matches_reference(&gpu, &microbes, &starts(&microbes, 2, &[]), 150);
    assert_matches_reference(&gpu, &microbes, &starts(&microbes, 2, &[("founders", 0)]), 3);
}

#[test]
fn the_models_with_neighbours_loops_and_stops_match() {
    let gpu = gpu!();
    for (name, settings, ticks) in [
        ("ants", &[("size", 16), ("ants", 100)][..], 10),
        ("circles", &[("width", 6)], 3),
        ("flocking", &[("birds", 100)], 4),
        ("forest-fire", &[("size", 12)], 40),
        ("reactions", &[], 3),
        ("schelling", &[("size", 12), ("agents", 120)], 3),
        ("wright-fisher", &[], 10),
    ] {
        let model = Model::load(name).unwrap();
        assert_matches_reference(&gpu, &model, &starts(&model, 3, settings), ticks);
    }
}

#[test]
fn a_run_goes_on_from_the_references_state() {
    let (gpu, model) = (gpu!(), Model::load("wolf-sheep").unwrap());
    let starts = starts(&model, 2, &SMALL_PASTURE);
    let saved = History::of(found(&model, Reference, &starts), 15).states;
    let mut resumed =
        Authority::from_states(&model, Arc::new(gpu), starts.clone(), saved, Limits::default())
            .unwrap();
    let mut unbroken = found(&model, Reference, &starts);
    resumed.step(10).unwrap();
    unbroken.step(25).unwrap();
    assert_eq!(resumed.digests().unwrap(), unbroken.digests().unwrap());
}

#[test]
fn deposits_claims_and_deferred_changes_match() {
    let manifest = r#"
        [resources.Larder]
        [grids.meadow]
        size = [9, 7]
        edges = "wrap"
        components = ["Dung"]
        position = "Place.cell"
        [claims.perch]
        on = "meadow"
        priority = "f32"
        [deposits.Dung]
        resolution = 0.001
        [kinds.Bird]
        components = ["Place", "Fat"]
        count = 300
        [[systems]]
        name = "fly"
        [[systems]]
        name = "breed"
        defer = true
        [[systems]]
        name = "starve"
        [metrics]
        dung = { sum = "Dung.mass" }
        fat = { mean = "Fat.grams" }
        leanest = { min = "Fat.grams" }
        seeds = { sum = "Larder.seeds" }
    "#;
    let code = "
        struct Larder { seeds: i32 }
        struct Dung { mass: f32 }
        struct Place { cell: vec2i }
        struct Fat { grams: f32 }
        fn fly(place: ptr<function, Place>, fat: ptr<function, Fat>) {
            place.cell = meadow_random_cell();
            fat.grams += rand() - 0.4;
            add_Dung(place.cell, Dung(1e6 * fat.grams));
            add_Larder(Larder(i32(rand_below(7u)) - 4));
            claim_perch(place.cell, fat.grams);
        }
        fn breed(place: Place, fat: Fat) {
            if !won_perch() { return; }
            for (var egg = rand_below(4u); egg > 0u; egg--) { spawn_Bird(place, Fat(fat.grams / f32(egg))); }
            if rand() < 0.3 { despawn(); }
        }
        fn starve(fat: Fat) { if fat.grams < 0.0 { despawn(); } }
    ";
    let (gpu, model) = (gpu!(), Model::from_text(manifest, code).unwrap());
    assert_matches_reference(&gpu, &model, &starts(&model, 3, &[]), 12);
}
