//! Repeats, `stop`, events, and metrics that systems read.

use myriad::{Code, Measurement, Model, Runtime, Start};
use myriad_tests::*;

/// Ten walkers, numbered from 0, and a log for the world.
fn walkers(top: &str, systems: &str, code: &str) -> Model {
    model(
        &format!(
            r#"{top}
            params.rounds = 3
            kinds.Walker = {{ components = ["Body"], count = 10, init = "number" }}
            resources.Log = {{}}
            systems = [{systems}]
            metrics.walkers = {{ count = "Walker" }}"#
        ),
        &format!(
            "struct Params {{ rounds: u32 }}
            struct Body {{ number: i32, steps: u32, first: u32, last: u32 }}
            struct Log {{ count: u32, values: array<f32, 4> }}
            fn number(body: ptr<function, Body>) {{ body.number = i32(index()); }}
            fn step(body: ptr<function, Body>) {{ body.steps++; body.first = body.last; body.last = rand_u32(); }}
            {code}"
        ),
    )
}

fn with_rounds(model: &Model, rounds: &[u32]) -> Vec<Start> {
    rounds.iter().map(|rounds| start_with(model, 1, &[("rounds", (*rounds).into())])).collect()
}

fn measured(runtime: &Runtime, model: &Model, starts: &[Start], ticks: u32) -> Vec<Measurement> {
    let (mut simulation, mut measurements) =
        (runtime.start(model, starts.to_vec()).unwrap(), Vec::new());
    while simulation.tick() < ticks {
        measurements.extend(simulation.advance(ticks - simulation.tick(), true).unwrap());
    }
    measurements
}

#[test]
fn each_world_repeats_as_often_as_it_needs_and_draws_afresh() {
    let model =
        walkers("repeats.again.times = 'rounds'", "{ name = 'step', repeat = 'again' }", "");
    let mut simulation = agree(devices(), &model, &with_rounds(&model, &[2, 1, 70]), 1);
    assert_eq!(
        [0, 1, 2].map(|world| simulation.column(world, "Walker", "Body.steps").unwrap()[0]),
        [2.0, 1.0, 70.0]
    );
    let [first, last] =
        ["Body.first", "Body.last"].map(|field| simulation.column(0, "Walker", field).unwrap());
    assert!(first.iter().zip(&last).all(|(first, last)| first != last));
}

#[test]
fn a_repeat_sees_its_own_births_and_ends_on_its_condition() {
    let model = walkers(
        "repeats.grow.until = 'metric_walkers() > 1000 * params.rounds'",
        "{ name = 'split', repeat = 'grow' }",
        "fn split(body: Body) { spawn_Walker(body); }",
    );
    let simulation = agree(devices(), &model, &with_rounds(&model, &[1, 20]), 2);
    assert_eq!([simulation.entities(0), simulation.entities(1)], [2560, 40_960]);
}

#[test]
fn an_endless_repeat_is_a_fault() {
    let error = fails(
        &walkers(
            "repeats.ever = { until = 'Log.count > 0', budget = 40 }",
            "{ name = 'step', repeat = 'ever' }",
            "",
        ),
        1,
    );
    assert!(
        error.code() == Code::LoopBudget
            && error.message().contains("`ever` had not ended after 40 rounds"),
        "{error:?}"
    );
}

#[test]
fn a_stopped_world_keeps_its_last_tick_while_the_others_go_on() {
    let model = walkers(
        "",
        "{ name = 'end' }, { name = 'step' }",
        "fn end(body: Body) { if tick() == params.rounds && body.number > 4 { stop(); } }",
    );
    let starts = with_rounds(&model, &[2, 99, 0]);
    let mut simulation = agree(devices(), &model, &starts, 6);
    assert_eq!([0, 1, 2].map(|world| simulation.stopped_after(world)), [Some(3), None, Some(1)]);
    assert_eq!(
        simulation.digests().unwrap()[0],
        run_on(cpu(), &model, &starts[..1], 3).digests().unwrap()[0]
    );
    assert_eq!(run_on(cpu(), &model, &starts[..1], u32::MAX).stopped_after(0), Some(3));
    for runtime in devices() {
        let living = measured(runtime, &model, &starts, 4)
            .into_iter()
            .map(|tick| tick.worlds.iter().filter(|values| !values.is_empty()).count());
        assert!(living.eq([3, 2, 2, 1]));
    }
}

#[test]
fn events_come_in_canonical_order_and_none_is_dropped() {
    let code = "struct Shout { by: i32, n: u32 }
        fn shout(body: Body) { if body.number % 4 == 1 { for (var n = 0u; n < params.rounds; n++) { emit_Shout(Shout(body.number, n)); } } }
        fn echo() { emit_Shout(Shout(-1, tick())); }";
    let model = walkers("events = ['Shout']", "{ name = 'shout' }, { name = 'echo' }", code);
    let rounds = [2, 0, 30_000];
    for runtime in devices() {
        let measurements = measured(runtime, &model, &with_rounds(&model, &rounds), 3);
        assert_eq!(measurements.len(), 3);
        for (tick, measurement) in (0..).zip(measurements) {
            let of_world = |(world, rounds)| {
                [1, 5, 9]
                    .into_iter()
                    .flat_map(move |by| (0..rounds).map(move |n| (by, n)))
                    .chain([(-1, tick)])
                    .map(move |(by, n)| (world, by, n))
            };
            let found = measurement.events.iter().map(|event| {
                (event.world, event.get("by").unwrap() as i32, event.get("n").unwrap() as u32)
            });
            assert!(
                found.eq(rounds.into_iter().enumerate().flat_map(of_world)),
                "on {}",
                runtime.device()
            );
        }
    }
}

#[test]
fn a_system_reads_a_metric_as_things_stand_before_it() {
    let each = ["sum", "mean", "min", "max"].map(|name| {
        format!("metrics.{name} = {{ {name} = 'Body.number', where = 'Body.number < 0' }}")
    });
    let code = "fn shift(body: ptr<function, Body>) { body.number -= 4; }
        fn read(log: ptr<function, Log>) {
            log.count = 100u * log.count + u32(-metric_sum());
            log.values = array(metric_sum(), metric_mean(), metric_min(), metric_max());
        }";
    let model = walkers(
        &each.join("\n"),
        "{ name = 'early', function = 'read' }, { name = 'shift' }, { name = 'read' }",
        code,
    );
    let mut simulation = run(&model, 2);
    let log = ["count", "values[0]", "values[1]", "values[2]", "values[3]"]
        .map(|field| simulation.column(0, "world", &format!("Log.{field}")).unwrap()[0]);
    assert_eq!(log, [101_036.0, -36.0, -4.5, -8.0, -1.0]);
}

#[test]
fn a_histogram_counts_every_row_once() {
    let model = walkers(
        "metrics.spread = { histogram = 'Body.number', range = [2, 8], bins = 3, where = 'Body.number != 3' }",
        "",
        "",
    );
    let mut simulation = run(&model, 1);
    simulation.measure().unwrap();
    let counts = ["below", "0", "1", "2", "above"]
        .map(|bin| metric(&mut simulation, &format!("spread[{bin}]")));
    assert_eq!(counts, [2.0, 1.0, 2.0, 3.0, 1.0]);
}

#[test]
fn a_histogram_of_large_integers_or_of_floats_has_exact_edges() {
    let bins =
        "metrics.large = { histogram = 'Body.steps', range = [4294967287, 4294967295], bins = 2 }
        metrics.tenths = { histogram = 'Log.values[0]', range = [-0.1, 0.9], bins = 10 }";
    let code = "fn fill(body: ptr<function, Body>) { body.steps = ~u32(body.number); }
        fn note(log: ptr<function, Log>) { log.values[0] = 0.7; }";
    let mut simulation = run(&walkers(bins, "{ name = 'fill' }, { name = 'note' }", code), 1);
    let counts = ["large[below]", "large[0]", "large[1]", "large[above]", "tenths[8]"]
        .map(|bin| metric(&mut simulation, bin));
    assert_eq!(counts, [1.0, 4.0, 5.0, 0.0, 1.0]);
}

#[test]
fn claims_cannot_wait_across_the_edge_of_a_round() {
    let code = "struct Body { n: u32 }
        fn ask(body: Body) { claim_turn(id()); }
        fn read(body: ptr<function, Body>) { body.n += u32(won_turn()); }";
    let check = |systems: [(&str, bool); 2]| {
        let systems = systems.map(|(name, repeats)| {
            format!("{{ name = '{name}' {} }}", if repeats { ", repeat = 'r'" } else { "" })
        });
        let top =
            "kinds.Player.components = ['Body']\nclaims.turn.on = 'Player'\nrepeats.r.times = 2";
        Model::from_text(&format!("{top}\nsystems = [{}]", systems.join(", ")), code)
            .err()
            .map(|error| error.code())
    };
    assert_eq!(
        [[("ask", true), ("read", true)], [("ask", false), ("read", true)]].map(check),
        [None; 2]
    );
    assert_eq!(
        [[("read", true), ("ask", true)], [("ask", true), ("read", false)]].map(check),
        [Some(Code::SystemOrder); 2]
    );
}
