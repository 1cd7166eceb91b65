//! Each claimed cell has one winner, by priority and then by a fair draw.

use myriad::Model;
use myriad_tests::*;

const CODE: &str = "
    struct Bird { number: u32, wins: u32, me: Entity }
    struct Nest { taken: u32, holder: Entity }
    fn hatch(bird: ptr<function, Bird>) { bird.number = index(); bird.me = id(); }
    fn tally(bird: ptr<function, Bird>) { bird.wins += u32(won_nest()); }
    fn record(nest: ptr<function, Nest>) { nest.taken += u32(claimed_nest()); nest.holder = winner_nest(); }";

/// `birds` of each of two kinds contest a row of nests.
fn contest(birds: u32, priority: &str, systems: &str, code: &str) -> Model {
    let repeats = if systems.contains("twice") { "repeats.twice.times = 2" } else { "" };
    model(
        &format!(
            r#"grids.cliff = {{ size = [1000, 1], edges = "open", components = ["Nest"] }}
            claims.nest = {{ on = "cliff" {priority} }}
            kinds.Gull = {{ components = ["Bird"], count = {birds}, init = "hatch" }}
            kinds.Tern = {{ components = ["Bird"], count = {birds}, init = "hatch" }}
            systems = [{systems}]
            {repeats}
            [metrics]
            wins = {{ sum = "Bird.wins" }}
            gull_wins = {{ sum = "Bird.wins", with = ["Gull"] }}
            even_wins = {{ sum = "Bird.wins", where = "Bird.number % 2 == 0" }}
            taken = {{ sum = "Nest.taken" }}
            holders = {{ count = "Bird", where = "Nest_at(vec2(i32(Bird.number / 2), 0)).holder == Bird.me" }}"#
        ),
        &format!("{CODE}\n{code}"),
    )
}

const PLAIN: &str = "{ name = 'ask' }, { name = 'tally' }, { name = 'record' }";
const IN_PAIRS: &str = "fn ask(bird: Bird) { claim_nest(vec2(i32(bird.number / 2u), 0)); }";

#[test]
fn one_claimant_wins_and_each_is_as_likely() {
    let mut simulation = run(&contest(1000, "", PLAIN, IN_PAIRS), 20);
    assert_eq!(
        ["wins", "taken", "holders"].map(|name| metric(&mut simulation, name)),
        [10_000.0, 10_000.0, 500.0]
    );
    assert_chance(metric(&mut simulation, "gull_wins"), 10_000.0, 0.5);
    assert_chance(metric(&mut simulation, "even_wins"), 10_000.0, 0.5);
    // Luck does not last: wins over 20 ticks are binomial.
    let (_, deviation) = moments(&simulation.column(0, "Gull", "Bird.wins").unwrap());
    assert!((deviation - 3.75f64.sqrt()).abs() < 4.0 * (3.75f64 / 2000.0).sqrt(), "{deviation}");
}

#[test]
fn priority_comes_before_the_draw() {
    for (ty, even, odd) in [("f32", "-0.5", "-2.0"), ("i32", "1", "-1"), ("u32", "1u", "0u")] {
        let ask = format!(
            "fn ask(bird: Bird) {{ claim_nest(vec2(i32(bird.number / 2u), 0), select({odd}, {even}, bird.number % 2u == 0u)); }}"
        );
        let mut simulation = run(&contest(1000, &format!(", priority = '{ty}'"), PLAIN, &ask), 2);
        assert_eq!(["wins", "even_wins"].map(|name| metric(&mut simulation, name)), [1000.0; 2]);
        assert_chance(metric(&mut simulation, "gull_wins"), 1000.0, 0.5);
    }
}

#[test]
fn a_claim_outside_the_grid_is_never_won() {
    let mut simulation =
        run(&contest(5, "", PLAIN, "fn ask(bird: Bird) { claim_nest(vec2(-1, 0)); }"), 1);
    assert_eq!(["wins", "taken"].map(|name| metric(&mut simulation, name)), [0.0; 2]);
}

#[test]
fn a_claim_outlasts_a_barrier_and_dies_with_its_claimant() {
    let systems = "{ name = 'ask' }, { name = 'cull' }, { name = 'tally' }, { name = 'record' }";
    let cull = "fn cull(bird: Bird) { if bird.number % 2u == 1u { despawn(); } if bird.number % 8u == 1u { spawn_Tern(Bird(1u, 0u, Entity())); } }";
    let mut simulation = run(&contest(400, "", systems, &format!("{IN_PAIRS}\n{cull}")), 1);
    assert_eq!(
        ["wins", "even_wins", "holders"].map(|name| metric(&mut simulation, name)),
        [200.0; 3]
    );
}

#[test]
fn losers_can_claim_again_within_the_tick() {
    let systems = "{ name = 'ask' }, { name = 'retry' }, { name = 'tally' }";
    let retry = "fn retry(bird: ptr<function, Bird>) {
        if won_nest() { bird.wins += 1u; } else { claim_nest(vec2(i32(bird.number / 2u), 0)); }
    }";
    let mut simulation = run(&contest(100, "", systems, &format!("{IN_PAIRS}\n{retry}")), 1);
    assert_eq!(metric(&mut simulation, "wins"), 100.0);
    assert!(simulation.column(0, "Gull", "Bird.wins").unwrap().iter().all(|wins| *wins <= 1.0));
}

const FIRST_IS_KEEN: &str =
    "fn ask(bird: Bird) { claim_nest(vec2(0), 9u * u32(bird.number == 0u)); }";

#[test]
fn a_repeat_that_has_no_part_in_a_contest_leaves_it_open() {
    let systems = "{ name = 'ask', with = ['Gull'] }, { name = 'cull', repeat = 'twice' }, { name = 'again', function = 'ask', with = ['Tern'] }, { name = 'tally' }";
    let wins = |dying: u32| {
        let cull = format!("fn cull(bird: Bird) {{ if bird.number == {dying}u {{ despawn(); }} }}");
        let mut simulation = run(
            &contest(3, ", priority = 'u32'", systems, &format!("{FIRST_IS_KEEN}\n{cull}")),
            30,
        );
        ["wins", "gull_wins"].map(|name| metric(&mut simulation, name))
    };
    for [all, gulls] in [wins(0), wins(9)] {
        assert!(all == 30.0 && 0.0 < gulls && gulls < 30.0, "{gulls} of {all}");
    }
}

#[test]
fn a_later_system_can_withdraw_a_claim_and_a_constant_can_switch_it_off() {
    let withdraw = format!(
        "{IN_PAIRS}\nfn relent(bird: Bird) {{ if bird.number % 2u == 0u {{ claim_nest(vec2(-1)); }} }}"
    );
    let mut simulation = run(
        &contest(10, "", "{ name = 'ask' }, { name = 'relent' }, { name = 'tally' }", &withdraw),
        4,
    );
    assert_eq!(["wins", "even_wins"].map(|name| metric(&mut simulation, name)), [20.0, 0.0]);
    let never = "const BOLD = false;\nfn ask(bird: Bird) { if BOLD { claim_nest(vec2(0)); } }";
    assert_eq!(metric(&mut run(&contest(10, "", PLAIN, never), 1), "wins"), 0.0);
}
