//! Matching two kinds within cells gives what the reference's counts and ranks give.

mod common;

use std::sync::Arc;

use common::Lockstep;
use myriad_world::plan::Step;
use myriad_world::{Authority, Limits, Model, Start};

const HUNT: &str = "field_rank() < field_count_Hare(place.cell)";
const FLIGHT: &str = "field_count_Fox(place.cell) > field_rank()";
const TOGETHER: &str = r#"
    { name = "roam" },
    { name = "hunt", with = ["Fox"], together = "chase" },
    { name = "flee", with = ["Hare"], together = "chase" },"#;

/// Foxes and hares that jump about a field and past its edges, and remember each outcome.
fn chase(edges: &str, systems: &str, hunt: &str, flight: &str) -> Model {
    let manifest = format!(
        r#"
        params = {{ width = 1, foxes = 0, hares = 0 }}
        grids.field = {{ size = ["width", 3], edges = "{edges}", components = ["Soil"], position = "Place.cell" }}
        kinds.Fox = {{ components = ["Place", "Past"], count = "foxes" }}
        kinds.Hare = {{ components = ["Place", "Past"], count = "hares" }}
        systems = [{systems}]"#
    );
    let code = format!(
        "
        struct Params {{ width: u32, foxes: u32, hares: u32 }}
        struct Soil {{ depth: u32 }}
        struct Place {{ cell: vec2i }}
        struct Past {{ outcomes: u32 }}
        fn roam(place: ptr<function, Place>) {{
            place.cell = vec2i(vec2(rand_below(params.width + 2u), rand_below(4u))) - 1;
        }}
        fn hop(place: ptr<function, Place>) {{ roam(place); }}
        fn hunt(place: Place, past: ptr<function, Past>) {{
            past.outcomes = 2u * past.outcomes + u32({hunt});
        }}
        fn hunt_again(place: Place, past: ptr<function, Past>) {{ hunt(place, past); }}
        fn flee(place: Place, past: ptr<function, Past>) {{
            past.outcomes = 2u * past.outcomes + u32({flight});
            if past.outcomes % 8u == 7u {{ despawn(); }}
            if rand() < 0.1 {{ spawn_Hare(place, *past); }}
        }}"
    );
    Model::from_text(&manifest, &code).unwrap()
}

/// Runs worlds of each width and number of foxes and hares. [`Lockstep`] compares their states.
fn run(model: &Model, worlds: &[[u32; 3]]) {
    for (seed, sizes) in (1..).zip(worlds) {
        let mut parameters = model.parameters();
        for (name, size) in ["width", "foxes", "hares"].into_iter().zip(sizes) {
            parameters.set(name, size).unwrap();
        }
        let starts = vec![Start { seed, parameters }];
        let mut run = Authority::new(model, Arc::new(Lockstep), starts, Limits::default()).unwrap();
        run.step(4).unwrap();
    }
}

fn rivals(model: &Model) -> usize {
    let has_rival = |step: &&Step| matches!(step, Step::Index(index) if index.ranking.is_some_and(|ranking| ranking.rival.is_some()));
    model.plan(true).steps().filter(has_rival).count()
}

#[test]
fn matches_are_right_in_empty_sparse_and_crowded_fields_with_any_edge() {
    let worlds = [
        [5, 0, 0],
        [5, 40, 0],
        [900, 1, 1],
        [1, 3000, 3100],
        [2, 9000, 70],
        [700, 500, 1300],
        [50_000, 20_000, 17_000],
    ];
    for edges in ["open", "clamp", "wrap"] {
        let model = chase(edges, TOGETHER, HUNT, FLIGHT);
        assert_eq!(rivals(&model), 2, "{edges}");
        run(&model, &worlds);
    }
}

#[test]
fn one_side_alone_may_ask() {
    let model = chase("open", TOGETHER, "field_rank() >= field_count_Hare(place.cell)", "false");
    assert_eq!(rivals(&model), 1);
    run(&model, &[[1, 4000, 3900], [300, 500, 900]]);
}

#[test]
fn any_other_use_of_a_rank_is_no_match() {
    for hunt in [
        "field_rank() < field_count_Hare(place.cell + vec2(1, 0))",
        "field_rank() <= field_count_Hare(place.cell)",
        "field_rank() < field_count_Hare(place.cell) && field_rank() != 1u",
        "field_rank() < field_count_Hare(place.cell) && field_rank() < Soil_at(place.cell).depth",
    ] {
        let model = chase("open", TOGETHER, hunt, FLIGHT);
        assert_eq!(rivals(&model), 1, "{hunt}");
        run(&model, &[[40, 200, 300]]);
    }
}

#[test]
fn counts_that_are_wanted_for_themselves_are_still_made() {
    let wary = format!("{FLIGHT} || field_count_Hare(place.cell + vec2(1, 0)) == 2u");
    run(&chase("clamp", TOGETHER, HUNT, &wary), &[[40, 200, 300]]);
}

#[test]
fn a_match_follows_one_side_that_moves_on() {
    let twice = format!(
        r#"{TOGETHER} {{ name = "hop", with = ["Hare"] }}, {{ name = "hunt_again", with = ["Fox"] }}"#
    );
    run(&chase("clamp", &twice, HUNT, FLIGHT), &[[40, 200, 300]]);
}
