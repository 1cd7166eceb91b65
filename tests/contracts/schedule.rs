//! Systems run in canonical order, and each sees what those before it did.

use myriad::{Code, Model};
use myriad_tests::*;

/// The order in which the systems `a` to `d` run, as digits from 1 to 4.
fn order(top: &str, keys: [&str; 4]) -> myriad::Result<f64> {
    let names = ["a", "b", "c", "d"];
    let systems: String = names
        .iter()
        .zip(keys)
        .map(|(name, keys)| format!("[[systems]]\nname = '{name}'\n{keys}\n"))
        .collect();
    let code: String = names
        .iter()
        .zip(1..)
        .map(|(name, digit)| {
            format!(
                "fn {name}(log: ptr<function, Log>) {{ log.digits = 10 * log.digits + {digit}; }}"
            )
        })
        .collect();
    let model = Model::from_text(
        &format!("{top}\n[resources.Log]\n{systems}"),
        &format!("struct Log {{ digits: i32 }} {code}"),
    )?;
    Ok(run_on(reference(), &model, &[model.start(1)], 1).column(0, "world", "Log.digits")?[0])
}

#[test]
fn order_is_by_stage_then_order_then_as_written() {
    assert_eq!(order("", ["", "", "", ""]).unwrap(), 1234.0);
    assert_eq!(
        order("", ["stage = 'last'", "order = 1", "", "stage = 'first'\norder = 9"]).unwrap(),
        4321.0
    );
    assert_eq!(order("stages = ['act', 'update']", ["", "", "stage = 'act'", ""]).unwrap(), 3124.0);
}

#[test]
fn before_and_after_move_only_the_system_that_asks() {
    assert_eq!(order("", ["", "", "", "before = ['b']"]).unwrap(), 1423.0);
    assert_eq!(order("", ["after = ['c']", "", "", ""]).unwrap(), 2314.0);
    assert_eq!(order("", ["", "", "before = ['a']", "before = ['c']"]).unwrap(), 4312.0);
}

#[test]
fn a_cycle_is_shown_whole() {
    let error = order("", ["after = ['d']", "after = ['a']", "after = ['a']", "after = ['b']"])
        .unwrap_err();
    assert_eq!(error.code(), Code::SystemOrder);
    assert_eq!(error.message(), "the systems form a cycle: `a` before `b` before `d` before `a`");
}

/// Ten goblins, numbered from 0.
fn camp(systems: &str) -> Model {
    model(
        &format!(
            r#"kinds.Goblin = {{ components = ["Body"], tags = ["Green"], count = 10, init = "number" }}
            kinds.Rock = {{ components = ["Body"], count = 1 }}
            systems = [{systems}]
            metrics.goblins = {{ count = "Goblin" }}
            metrics.visits = {{ sum = "Body.visits" }}
            resources.Roll = {{}}"#
        ),
        "struct Body { number: u32, visits: u32 }
        struct Roll { calls: u32 }
        fn number(body: ptr<function, Body>) { body.number = index(); }
        fn breed(body: Body) { if body.number < 3u { spawn_Goblin(Body(99u, 0u)); } }
        fn odd_die(body: Body) { if body.number % 2u == 1u { despawn(); } }
        fn low_die(body: Body) { if body.number < 4u { despawn(); } }
        fn visit(body: ptr<function, Body>) { body.visits += 1u; add_Roll(Roll(1u)); }
        fn take_visits(body: ptr<function, Body>) { body.number = body.visits; }",
    )
}

/// The goblins that are left after a tick, and how many `visit` found.
fn outcome(systems: &str) -> (f64, f64) {
    let mut simulation = run(&camp(&systems.replace('}', ", with = ['Green'] }")), 1);
    (metric(&mut simulation, "goblins"), simulation.column(0, "world", "Roll.calls").unwrap()[0])
}

#[test]
fn a_system_sees_earlier_births_and_deaths_unless_they_are_deferred() {
    assert_eq!(outcome("{ name = 'breed' }, { name = 'visit' }"), (13.0, 13.0));
    assert_eq!(outcome("{ name = 'breed', defer = true }, { name = 'visit' }"), (13.0, 10.0));
    assert_eq!(outcome("{ name = 'odd_die' }, { name = 'visit' }"), (5.0, 5.0));
    assert_eq!(outcome("{ name = 'odd_die', defer = true }, { name = 'visit' }"), (5.0, 10.0));
}

#[test]
fn deferred_changes_outlast_the_barriers_in_between() {
    assert_eq!(
        outcome("{ name = 'odd_die', defer = true }, { name = 'low_die' }, { name = 'visit' }"),
        (3.0, 6.0)
    );
    assert_eq!(
        outcome("{ name = 'breed', defer = true }, { name = 'low_die' }, { name = 'visit' }"),
        (9.0, 6.0)
    );
    assert_eq!(
        outcome("{ name = 'odd_die', defer = true }, { name = 'breed' }, { name = 'visit' }"),
        (8.0, 13.0)
    );
}

#[test]
fn a_group_shares_a_barrier_and_an_entity_dies_once() {
    let group = ["odd_die", "low_die", "breed", "visit"]
        .map(|name| format!("{{ name = '{name}', together = 'all' }}"));
    assert_eq!(outcome(&group.join(", ")), (6.0, 10.0));
}

#[test]
fn a_group_shares_a_starting_view() {
    let numbers = |key: &str| {
        let model = camp(&format!("{{ name = 'visit' {key} }}, {{ name = 'take_visits' {key} }}"));
        run(&model, 3).column(0, "Goblin", "Body.number").unwrap()
    };
    assert_eq!(numbers(""), [3.0; 10]);
    assert_eq!(numbers(", together = 'both'"), [2.0; 10]);
}

#[test]
fn filters_choose_the_kinds() {
    for (filter, visits) in
        [("", 11.0), (", with = ['Goblin']", 10.0), (", without = ['Green']", 1.0)]
    {
        assert_eq!(
            metric(&mut run(&camp(&format!("{{ name = 'visit' {filter} }}")), 1), "visits"),
            visits
        );
    }
}

#[test]
fn the_first_tick_is_zero() {
    let model = model(
        "resources.Clock = {}\nsystems = [{ name = 'read' }]",
        "struct Clock { sum: u32 }\nfn read(clock: ptr<function, Clock>) { clock.sum += tick(); }",
    );
    assert_eq!(run(&model, 4).column(0, "world", "Clock.sum").unwrap(), [6.0]);
}
