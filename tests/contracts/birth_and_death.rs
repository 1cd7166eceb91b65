//! Nobody is lost, doubled or skipped, and an id never comes back.

use std::collections::HashSet;

use myriad::{Code, Model, Options};
use myriad_tests::*;

/// `founders` cells, with `body` as their one system.
fn colony(founders: u32, body: &str) -> Model {
    model(
        &format!(
            r#"kinds.Cell = {{ components = ["Life"], count = {founders}, init = "found" }}
            systems = [{{ name = "live" }}]
            [metrics]
            cells = {{ count = "Cell" }}
            steps = {{ sum = "Life.steps" }}
            most = {{ max = "Life.steps" }}
            mean = {{ mean = "Life.steps" }}
            labels = {{ sum = "Life.label" }}"#
        ),
        &format!(
            "struct Life {{ steps: u32, label: u32 }}
            fn found(life: ptr<function, Life>) {{ life.label = index(); }}
            fn live(life: ptr<function, Life>) {{ life.steps += 1u; {body} }}"
        ),
    )
}

#[test]
fn each_row_is_updated_exactly_once() {
    for rows in [1, 63, 64, 65, 257] {
        let mut simulation = run(&colony(rows, ""), 1);
        assert_eq!(simulation.column(0, "Cell", "Life.steps").unwrap(), vec![1.0; rows as usize]);
    }
}

#[test]
fn each_of_more_rows_than_a_float_can_count_is_updated_exactly_once() {
    let model = colony(16_777_217, "");
    let mut simulation = agree(devices(), &model, &[model.start(1)], 1);
    assert_eq!(
        (metric(&mut simulation, "steps"), metric(&mut simulation, "most")),
        (16_777_217.0, 1.0)
    );
    assert_eq!(metric(&mut simulation, "labels"), 16_777_217.0 * 16_777_216.0 / 2.0);
}

#[test]
fn a_population_that_grows_a_hundredfold_in_a_tick_loses_nobody() {
    let mut simulation =
        run(&colony(30, "for (var n = 0u; n < 99u; n++) { spawn_Cell(Life(0u, 1u)); }"), 2);
    assert_eq!(simulation.entities(0), 300_000);
    assert_eq!(
        simulation.ids(0, "Cell").unwrap().into_iter().collect::<HashSet<_>>().len(),
        300_000
    );
}

#[test]
fn one_parent_may_have_a_million_births() {
    // Sixteen to a turn of the loop, to stay within what lavapipe 22 lets a loop run.
    let births: String =
        (0..16).map(|n| format!("spawn_Cell(Life(0u, 16u * turn + {n}u + 1u));")).collect();
    let in_turns = colony(1, &format!("for (var turn = 0u; turn < 62500u; turn++) {{ {births} }}"));
    let labels = run(&in_turns, 1).column(0, "Cell", "Life.label").unwrap();
    assert!(labels.into_iter().eq((0..=1_000_000).map(f64::from)));
}

#[test]
fn a_driver_that_cuts_a_loop_short_is_caught() {
    let model = colony(1, "for (var n = 0u; n < 1000000u; n++) { spawn_Cell(Life(0u, n)); }");
    for runtime in devices() {
        let mut simulation = runtime.start(&model, [model.start(1)]).unwrap();
        match simulation.step(1) {
            Ok(()) => assert_eq!(simulation.entities(0), 1_000_001),
            Err(error) => assert!(
                error.code() == Code::DriverLoopLimit && runtime.description().contains("llvmpipe"),
                "{error:?}"
            ),
        }
    }
}

#[test]
fn endless_growth_stops_at_the_memory_limit_with_the_last_tick_intact() {
    let model = colony(10, "spawn_Cell(Life(0u, rand_u32()));");
    for runtime in open_all(&Options { memory_limit: Some(8 << 20), ..Options::default() }) {
        let mut simulation = runtime.start(&model, [model.start(1)]).unwrap();
        let error = simulation.step(100).unwrap_err();
        assert_eq!(error.code(), Code::MemoryLimit, "{error:?}");
        let ticks = simulation.tick();
        assert!(
            ticks >= 10
                && error.message().contains(&format!("in tick {ticks}"))
                && error.message().contains("Cell"),
            "{error:?}"
        );
        assert_eq!(simulation.entities(0), 10 << ticks);
        assert_eq!(
            simulation.digests().unwrap(),
            run_on(cpu(), &model, &[model.start(1)], ticks).digests().unwrap()
        );
    }
}

#[test]
fn a_world_too_large_to_start_is_refused_before_it_is_allocated() {
    let model = colony(1_000_000_000, "");
    for runtime in open_all(&Options { memory_limit: Some(1 << 30), ..Options::default() }) {
        assert_eq!(runtime.start(&model, [model.start(1)]).unwrap_err().code(), Code::MemoryLimit);
    }
}

#[test]
fn an_empty_world_steps() {
    assert_eq!(run(&colony(0, "spawn_Cell(*life); despawn();"), 3).tick(), 3);
    assert_eq!(run(&model("", ""), 3).entities(0), 0);
}

#[test]
fn a_lifespan_of_two_is_two_steps_and_then_counts_are_zero_and_means_absent() {
    let mut simulation = run(&colony(100, "if life.steps == 2u { despawn(); }"), 1);
    assert_eq!(
        (metric(&mut simulation, "cells"), metric(&mut simulation, "steps")),
        (100.0, 100.0)
    );
    let extinct = run(simulation.model(), 2).measure().unwrap();
    assert_eq!(
        ["cells", "steps", "mean", "most"].map(|name| extinct.get(0, name)),
        [Some(0.0), Some(0.0), None, None]
    );
}

#[test]
fn despawn_does_not_leave_the_function() {
    let mut simulation = run(&colony(3, "despawn(); spawn_Cell(Life(7u, life.label));"), 1);
    assert_eq!(simulation.column(0, "Cell", "Life.steps").unwrap(), [7.0; 3]);
}

#[test]
fn births_fill_holes_in_order_and_then_the_last_survivors_do() {
    let body = "if life.label % 3u == 0u { despawn(); } if life.label == 5u { spawn_Cell(Life(0u, 100u)); }";
    let mut simulation = run(&colony(10, body), 1);
    assert_eq!(
        simulation.column(0, "Cell", "Life.label").unwrap(),
        [100.0, 1.0, 2.0, 8.0, 4.0, 5.0, 7.0]
    );
}

#[test]
fn an_id_is_never_issued_twice() {
    let model = colony(
        200,
        "if rand() < select(0.1, 0.5, tick() % 8u < 4u) { despawn(); } if rand() < 0.33 { spawn_Cell(Life()); }",
    );
    run(&model, 40);
    let mut simulation = run_on(cpu(), &model, &[model.start(1)], 0);
    let mut seen: HashSet<u64> = simulation.ids(0, "Cell").unwrap().into_iter().collect();
    for _ in 0..40 {
        simulation.step(1).unwrap();
        for (id, steps) in simulation
            .ids(0, "Cell")
            .unwrap()
            .into_iter()
            .zip(simulation.column(0, "Cell", "Life.steps").unwrap())
        {
            assert_eq!(seen.insert(id), steps == 0.0, "only a newborn has a new id");
        }
    }
    assert!(seen.iter().any(|id| id >> 32 > 2), "slots are used again");
}

#[test]
fn cells_and_the_world_can_give_birth_to_a_kind_without_components() {
    let model = model(
        r#"grids.field = { size = [5, 3], edges = "clamp" }
        kinds.Seed = {}
        systems = [{ name = "sow", with = ["field"] }, { name = "gift" }]"#,
        "fn sow() { if cell().x == 0 { spawn_Seed(); } }\nfn gift() { spawn_Seed(); }",
    );
    assert_eq!(run(&model, 2).entities(0), 8);
}
