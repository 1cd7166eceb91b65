//! What a manifest can say about components and systems holds on every device, with no host.

use myriad::{Code, Model};
use myriad_tests::{fails, model, run};

const BEAST: &str =
    "struct Age { ticks: u32 } struct Seen { times: u32 } struct Fire { heat: f32 }";

fn beasts(manifest: &str, code: &str) -> Model {
    model(
        &format!(
            "{manifest}\n[kinds.Beast]\ncomponents = [\"Age\", \"Seen\"]\ncount = 3\ninit = \"start\""
        ),
        &format!("{BEAST} fn start(age: ptr<function, Age>) {{ age.ticks += index(); }}\n{code}"),
    )
}

fn seen(model: &Model, ticks: u32) -> Vec<f64> {
    run(model, ticks).column(0, "Beast", "Seen.times").unwrap()
}

#[test]
fn founders_start_at_the_default_or_at_their_kinds_values() {
    let model = model(
        "components.Age = { default.ticks = 7 }\ncomponents.Seen.range.times = [2, inf]\nkinds.Old = { components = [\"Age\", \"Seen\"], count = 1 }\nkinds.Young = { components = [\"Age\"], count = 1, values.Age.ticks = 1 }",
        BEAST,
    );
    let mut simulation = run(&model, 0);
    assert_eq!(
        [("Old", "Age.ticks"), ("Old", "Seen.times"), ("Young", "Age.ticks")]
            .map(|(kind, field)| simulation.column(0, kind, field).unwrap()[0]),
        [7.0, 2.0, 1.0]
    );
}

#[test]
fn a_value_outside_its_range_rejects_the_tick_however_it_is_written() {
    for body in [
        "age.ticks += 4u;",
        "spawn_Beast(Age(6u), Seen());",
        "insert_Age(Age(6u));",
        "add_Age(id(), Age(4u));",
    ] {
        let error = fails(
            &beasts(
                "components.Age.range.ticks = [0, 5]\nsystems = [{ name = \"live\" }]",
                &format!("fn live(age: ptr<function, Age>) {{ {body} }}"),
            ),
            1,
        );
        assert!(
            error.code() == Code::InvalidValue
                && error.message().contains("`Age.ticks` must be from 0 to 5, and would be 6"),
            "{error:?}"
        );
    }
}

#[test]
fn changed_sees_writes_deposits_inserts_and_deferred_births_once_each() {
    let look = "fn look(seen: ptr<function, Seen>) { seen.times += 1u; }";
    let systems = |defer| {
        format!(
            "systems = [{{ name = \"stir\", defer = {defer} }}, {{ name = \"look\", changed = [\"Age\"] }}]"
        )
    };
    let stirred = |body, defer| {
        seen(
            &beasts(
                &systems(defer),
                &format!(
                    "fn stir(age: ptr<function, Age>) {{ if tick() == 2u && age.ticks == 1u {{ {body} }} }} {look}"
                ),
            ),
            5,
        )
    };
    for body in [
        "age.ticks = 9u;",
        "add_Age(id(), Age(1u));",
        "insert_Age(Age(9u));",
        "remove_Age(); insert_Age(Age(1u));",
    ] {
        assert_eq!(stirred(body, false), [1.0, 2.0, 1.0], "{body}");
    }
    assert_eq!(stirred("age.ticks = 1u; insert_Age(Age(1u));", false), [1.0, 1.0, 1.0]);
    assert_eq!(stirred("spawn_Beast(Age(), Seen());", true), [1.0; 4]);
}

#[test]
fn an_optional_parameter_is_zero_where_it_is_absent_and_is_not_written_there() {
    let model = beasts(
        "systems = [{ name = \"light\" }, { name = \"look\", optional = [\"Fire\"] }]\nmetrics.heat.sum = \"Fire.heat\"",
        "fn light(age: Age) { if age.ticks == 1u { insert_Fire(Fire(4.0)); } }
         fn look(seen: ptr<function, Seen>, fire: ptr<function, Fire>) { seen.times = u32(fire.heat) + 10u * u32(has_Fire(id())); fire.heat += 1.0; }",
    );
    assert_eq!(
        (seen(&model, 1), run(&model, 1).column(0, "Beast", "Fire.heat").unwrap()),
        (vec![0.0, 14.0, 0.0], vec![0.0, 5.0, 0.0])
    );
}

#[test]
fn clocks_pulse_by_period_event_change_and_condition() {
    let code = "struct Bell { at: u32 }
        fn stir(age: ptr<function, Age>) { if tick() == 5u { emit_Bell(Bell()); } if tick() == 7u { age.ticks = 0u; } }
        fn look(seen: ptr<function, Seen>) { seen.times |= 1u << tick(); seen.times += (pulses_beat() - countOneBits(seen.times)) << 20u; }";
    for (clock, ticks) in [
        ("every = 2", 0b01_0101_0101),
        ("every = 4, offset = 3", 0b1000_1000),
        ("on = [\"Bell\"]", 0b10_0000),
        ("changed = [\"Age\"]", 0b1000_0001),
        ("when = \"tick() > 7u\"", 0b11_0000_0000),
    ] {
        let model = beasts(
            &format!(
                "events = [\"Bell\"]\nclocks.beat = {{ {clock} }}\nsystems = [{{ name = \"stir\" }}, {{ name = \"look\", clock = \"beat\" }}]"
            ),
            code,
        );
        assert_eq!(seen(&model, 10), [f64::from(ticks); 3], "{clock}");
    }
}

#[test]
fn a_system_that_is_allowed_to_fail_keeps_nothing_of_that_run() {
    let code = "fn look(age: Age, seen: ptr<function, Seen>) { seen.times += 1u; for (var i = 0u; tick() == 1u && age.ticks == 2u && i < 20000u; i++) { seen.times += i; } }";
    let system = |keys| beasts(&format!("systems = [{{ name = \"look\", {keys} }}]"), code);
    assert_eq!(fails(&system("budget = \"light\""), 4).code(), Code::LoopBudget);
    for (policy, runs) in [("keep", 3.0), ("disable", 1.0), ("degrade", 3.0)] {
        let model = system(&*format!("budget = \"light\", on_failure = \"{policy}\"").leak());
        assert_eq!(
            (seen(&model, 4), run(&model, 4).health(0).unwrap()[0].failures),
            (vec![runs; 3], 1)
        );
    }
}

#[test]
fn content_is_read_by_reference() {
    let model = beasts(
        "content.Fire = { count = 2, init = \"kindle\" }\nsystems = [{ name = \"look\" }]",
        "fn kindle(fire: ptr<function, Fire>) { fire.heat = f32(10u + index()); }
         fn look(age: Age, seen: ptr<function, Seen>) { seen.times = u32(Fire_get(min(age.ticks + 1u, 2u + tick())).heat); }",
    );
    assert_eq!(
        (seen(&model, 1), fails(&model, 2).code()),
        (vec![10.0, 11.0, 11.0], Code::Argument)
    );
}

#[test]
fn room_for_an_insert_that_never_happens_shows_in_no_digest() {
    let digest = |body| {
        run(
            &beasts(
                "tags = [\"Old\"]\nsystems = [{ name = \"live\" }]",
                &format!("fn live(age: Age) {{ {body} }}"),
            ),
            1,
        )
        .digests()
        .unwrap()
    };
    assert_eq!(
        digest(""),
        digest("if age.ticks > 9u { insert_Fire(Fire(1.0)); insert_Old(); remove_Seen(); }")
    );
    let changed = ["", "insert_Old();", "remove_Seen();", "insert_Fire(Fire());"].map(digest);
    assert!((0..4).all(|at| !changed[..at].contains(&changed[at])));
}
