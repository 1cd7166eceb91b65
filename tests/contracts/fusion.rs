//! Passes fuse where that cannot show, and only there. The reference never fuses.

use myriad::Model;
use myriad_tests::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Systems that touch their own row, each other's rows, a grid and the world in every way.
const SYSTEMS: [&str; 14] = [
    "fn drift(a: ptr<function, A>) { a.x = a.x * 0.9 + rand(); }",
    "fn fade(a: ptr<function, A>) { a.x *= 1e-20; }",
    "fn mix_in(a: A, b: ptr<function, B>) { b.n = 3u * b.n + bitcast<u32>(a.x); }",
    "fn copy_other(b: ptr<function, B>) { let other = random_Bee(); if alive(other) { b.n += B_of(other).n; } }",
    "fn read_cell(b: ptr<function, B>) { b.n ^= Soil_at(spot(*b)).n; }",
    "fn deposit(b: B) { add_Soil(spot(b), Soil(b.n & 15u)); }",
    "fn smear(soil: ptr<function, Soil>) { soil.n = (soil.n + Soil_at(cell() + 1).n) / 2u; }",
    "fn tithe(a: A) { add_Purse(Purse(u32(a.x))); }",
    "fn spend(purse: ptr<function, Purse>) { purse.n = purse.n / 2u + metric_odd(); }",
    "fn earn(b: ptr<function, B>, purse: Purse) { b.n += purse.n; }",
    "fn breed(a: A, b: B) { if rand() < 0.2 { spawn_Bee(a, b); } if rand() < 0.2 { despawn(); } }",
    "fn toggle(b: B) { if b.n % 3u == 0u { insert_Lit(); } else { remove_Lit(); } }",
    "fn glow(b: ptr<function, B>) { b.n += u32(has_Lit(id())); }",
    "fn crowd(b: ptr<function, B>) { for (var n = air_near(1.5); air_next(&n);) { b.n += n.B.n; } }",
];

fn hive(order: &[(usize, bool)]) -> Model {
    let function = |system: usize| SYSTEMS[system][3..].split('(').next().expect("it has a name");
    let entries = order.iter().enumerate().map(|(at, (system, defer))| {
        format!("{{ name = 's{at}', function = '{}', defer = {defer} }}", function(*system))
    });
    model(
        &format!(
            r#"tags = ["Lit"]
            resources.Purse = {{}}
            grids.plot = {{ size = [5, 5], edges = "wrap", components = ["Soil"] }}
            spaces.air = {{ size = [9, 9], edges = "wrap", position = "A.place", cell = 1.5 }}
            kinds.Bee = {{ components = ["A", "B"], count = 70, init = "start" }}
            kinds.Wasp = {{ components = ["A"], count = 20 }}
            metrics.odd = {{ count = "B", where = "B.n % 2 == 1" }}
            systems = [{}]"#,
            entries.collect::<Vec<_>>().join(", ")
        ),
        &format!(
            "struct A {{ x: f32, place: vec2f }} struct B {{ n: u32 }} struct Soil {{ n: u32 }} struct Purse {{ n: u32 }}
            fn spot(b: B) -> vec2i {{ return vec2i(vec2(b.n % 5u, b.n / 5u % 5u)); }}
            fn start(a: ptr<function, A>, b: ptr<function, B>) {{ *a = A(rand(), air_random_place()); b.n = rand_u32(); }}
            {}",
            SYSTEMS.join("\n")
        ),
    )
}

#[test]
fn row_local_systems_share_one_pass_for_each_kind() {
    let model = hive(&[0, 1, 2, 1, 0, 2].map(|system| (system, false)));
    let plan = model.plan(true);
    let steps: Vec<String> = plan
        .tick
        .iter()
        .map(|step| step.describe(plan))
        .filter(|step| step.contains("s0"))
        .collect();
    assert!(
        steps.len() == 2
            && steps[1].ends_with("s0 + s1 + s2 + s3 + s4 + s5")
            && steps[0].ends_with("s0 + s1 + s3 + s4"),
        "{steps:?}"
    );
    run(&model, 3);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 20, ..Default::default() })]

    #[test]
    fn no_order_of_systems_shows_fusion(order in prop::collection::vec((0..SYSTEMS.len(), prop::bool::weighted(0.2)), 12)) {
        run(&hive(&order), 3);
    }
}
