//! Inserts and removals take effect at the barrier, in the order in which they were asked for.

use myriad::{Model, Simulation};
use myriad_tests::*;

/// Four imps, numbered from 0, that run `first` and then `second`. `count` runs on the burning.
fn imps(first: &str, second: &str, keys: &str) -> Model {
    model(
        &format!(
            r#"tags = ["Wet"]
            kinds.Imp = {{ components = ["Number", "Horn"], count = 4, init = "number" }}
            resources.Roll = {{}}
            systems = [{{ name = "first" {keys} }}, {{ name = "second" {keys} }}, {{ name = "count", without = ["Wet"] }}]
            [metrics]
            burning = {{ count = "Fire" }}
            heat = {{ sum = "Fire.heat" }}
            coolest = {{ min = "Fire.heat" }}
            horned = {{ count = "Horn" }}
            dry = {{ count = "Imp", without = ["Wet"] }}"#
        ),
        &format!(
            "struct Number {{ n: u32 }}
            struct Horn {{ length: f32 }}
            struct Fire {{ heat: u32 }}
            struct Roll {{ calls: u32 }}
            fn number(number: ptr<function, Number>) {{ number.n = index(); if false {{ remove_Fire(); }} }}
            fn first(number: Number) {{ let n = number.n; {first} }}
            fn second(number: Number) {{ let n = number.n; {second} }}
            fn count(fire: ptr<function, Fire>) {{ fire.heat += 100u; add_Roll(Roll(1u)); }}"
        ),
    )
}

fn outcome(simulation: &mut Simulation) -> [f64; 3] {
    [
        metric(simulation, "burning"),
        metric(simulation, "heat"),
        simulation.column(0, "world", "Roll.calls").unwrap()[0],
    ]
}

#[test]
fn the_next_system_sees_an_insert_unless_it_is_deferred() {
    let ignite = "if n > 0u { insert_Fire(Fire(n)); }";
    let mut at_once = run(&imps(ignite, "", ""), 1);
    assert_eq!(
        (outcome(&mut at_once), metric(&mut at_once, "coolest")),
        ([3.0, 306.0, 3.0], 101.0)
    );
    assert_eq!(outcome(&mut run(&imps(ignite, "", ", defer = true"), 1)), [3.0, 6.0, 0.0]);
}

#[test]
fn the_last_of_an_insert_and_a_removal_stands() {
    let (insert, remove) = ("insert_Fire(Fire(7u));", "remove_Fire();");
    for keys in ["", ", together = 'both'"] {
        assert_eq!(outcome(&mut run(&imps(remove, insert, keys), 1)), [4.0, 428.0, 4.0]);
        assert_eq!(outcome(&mut run(&imps(insert, remove, keys), 1)), [0.0; 3]);
    }
    assert_eq!(outcome(&mut run(&imps(&format!("{insert} {remove}"), "", ""), 1)), [0.0; 3]);
}

#[test]
fn a_kinds_own_component_can_be_removed_and_newborns_have_it_again() {
    let mut simulation = run(
        &imps(
            "insert_Fire(Fire(1u)); remove_Horn();",
            "if n == 2u { spawn_Imp(Number(9u), Horn(1.0)); }",
            "",
        ),
        1,
    );
    assert_eq!((metric(&mut simulation, "horned"), metric(&mut simulation, "burning")), (1.0, 4.0));
}

#[test]
fn a_tag_filters_rows() {
    let mut simulation = run(&imps("insert_Fire(Fire());", "if n == 1u { insert_Wet(); }", ""), 1);
    assert_eq!(
        (outcome(&mut simulation), metric(&mut simulation, "dry")),
        ([4.0, 300.0, 3.0], 3.0)
    );
}

#[test]
fn an_insert_on_the_dying_is_lost_with_them() {
    for keys in [", together = 'both'", ", defer = true"] {
        let mut simulation =
            run(&imps("if n < 3u { despawn(); }", "insert_Fire(Fire(n));", keys), 1);
        assert_eq!((simulation.entities(0), metric(&mut simulation, "heat") % 100.0), (1, 3.0));
    }
}
