//! A fault rejects its tick with one error on every device, which names tick, system, entity and field.

use myriad::{Code, Model};
use myriad_tests::*;

/// A thousand moths, numbered from 0, that run `first` and then `second`.
fn moths(first: &str, second: &str) -> Model {
    model(
        r#"loop_budget = 1000
        params.late = 5
        kinds.Moth = { components = ["Wing"], count = 1000, init = "number" }
        systems = [{ name = "first" }, { name = "second" }]"#,
        &format!(
            "struct Params {{ late: u32 }}
            struct Wing {{ number: u32, span: vec2f, spots: array<i32, 4> }}
            fn number(wing: ptr<function, Wing>) {{ wing.number = index(); }}
            fn first(wing: ptr<function, Wing>) {{ let n = wing.number; {first} }}
            fn second(wing: ptr<function, Wing>) {{ let n = wing.number; {second} }}"
        ),
    )
}

const DIVIDES_BY_ZERO: &str = "wing.span.y = -1.0 / f32(tick() != params.late || n < 700u);";

#[test]
fn storing_an_infinity_is_a_fault() {
    let error = fails(&moths("", DIVIDES_BY_ZERO), 9);
    assert_eq!(error.code(), Code::NonFinite);
    assert_eq!(
        error.message(),
        "in tick 5 of seed 1, `second` on Moth 700v1: `Wing.span.y` would be -infinity"
    );
    assert_eq!(error.location().unwrap().line(), 5);
}

#[test]
fn a_later_system_cannot_hide_a_fault() {
    let error = fails(&moths("wing.span.x = sqrt(f32(n) - 1.0);", "wing.span.x = 0.0;"), 1);
    assert_eq!(
        error.message(),
        "in tick 0 of seed 1, `first` on Moth 0v1: `Wing.span.x` would be NaN"
    );
}

#[test]
fn the_first_fault_is_by_system_and_then_by_row() {
    let error = fails(&moths("wing.spots[3 - i32(n / 200u)] = 1;", "wing.spots[n] = 2;"), 1);
    assert_eq!(error.code(), Code::IndexRange);
    assert_eq!(
        error.message(),
        "in tick 0 of seed 1, `first` on Moth 800v1: the index -1 is outside a length of 4"
    );
}

#[test]
fn an_endless_loop_is_a_fault_and_one_within_its_budget_is_not() {
    run(&moths("for (var i = 0u; i <= n; i++) { wing.spots[0] += 1; }", ""), 1);
    for body in ["wing.spots[0] += 1;", "", "spawn_Moth(*wing);"] {
        let error = fails(&moths(&format!("while n == 321u {{ {body} }}"), ""), 1);
        assert!(
            error.code() == Code::LoopBudget && error.message().contains("Moth 321v1"),
            "{error:?}"
        );
    }
}

#[test]
fn a_batch_stops_at_its_earliest_fault_with_the_tick_before_intact() {
    let model = moths("wing.span.x += rand();", DIVIDES_BY_ZERO);
    let starts = [(1, 7.0), (2, 3.0), (3, 99.0), (4, 3.0)]
        .map(|(seed, late)| start_with(&model, seed, &[("late", late)]));
    let expected = run_on(reference(), &model, &starts, 3).digests().unwrap();
    for runtime in devices() {
        let mut simulation = runtime.start(&model, starts.clone()).unwrap();
        assert!(simulation.step(50).unwrap_err().message().starts_with("in tick 3 of seed 2,"));
        assert_eq!((simulation.tick(), simulation.digests().unwrap()), (3, expected.clone()));
        assert_eq!(simulation.step(1).unwrap_err().code(), Code::NonFinite);
    }
}

#[test]
fn a_fault_in_an_init_function_names_the_cell() {
    let model = model(
        r#"grids.sea = { size = [4, 4], edges = "wrap", components = ["Depth"], init = "sound" }"#,
        "struct Depth { metres: f32 }\nfn sound(depth: ptr<function, Depth>) { depth.metres = 1.0 / f32(cell().x + cell().y - 5); }",
    );
    assert_eq!(
        fails(&model, 0).message(),
        "in setup of seed 1, `sound` on cell (3, 2) of `sea`: `Depth.metres` would be infinity"
    );
}
