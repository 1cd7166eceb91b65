//! A mistake in a model gets a coded error, with a remedy, that points at the user's own line.

use std::fmt::Write;

use myriad::{Code, Model, ModelFiles};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The code, the text to replace in `wolf-sheep`, and what replaces it. The error must point at
/// the line of the replacement.
const MISTAKES: &[(Code, &str, &str)] = &[
    (Code::Syntax, "energy.value -= 1.0;", "energy.value -= ;"),
    (Code::Syntax, "let draw = rand_below(8u);", "let draw = rand_below(8u;"),
    (Code::Syntax, "struct Energy { value: f32 }", "struct Energy { value f32 }"),
    (Code::Syntax, "const SHEEP_GAIN", "/* const SHEEP_GAIN"),
    (Code::Type, "energy.value -= 1.0;", "energy.value -= draw;"),
    (Code::Type, "energy.value -= 1.0;", "energy.value = draw;"),
    (Code::Type, "energy.value -= 1.0;", "if draw { }"),
    (Code::Type, "spawn_Sheep(position, *energy,", "spawn_Sheep(*energy, position,"),
    (Code::Type, "spawn_Sheep(position, *energy,", "spawn_Sheep(position,"),
    (Code::Type, "spawn_Sheep(position, *energy,", "spawn_Sheep(position, energy,"),
    (Code::Type, "rand_below(8u)", "rand_below(8.5)"),
    (Code::Type, "if won_graze() {", "position.cell.x = 0; if won_graze() {"),
    (Code::UnknownName, "energy.value -= 1.0;", "energy.valeu -= 1.0;"),
    (Code::UnknownName, "spawn_Wolf(", "spawn_Wolff("),
    (
        Code::UnknownName,
        "fn regrow(grass: ptr<function, Grass>)",
        "fn regrow(grass: ptr<function, Gras>)",
    ),
    (Code::ReservedWord, "let spot =", "let target = 1; let spot ="),
    (Code::ReservedWord, "fn regrow(", "fn move() {} fn regrow("),
    (Code::DuplicateName, "fn regrow(", "fn walk() {} fn regrow("),
    (Code::Parameter, "params.wolf_birth", "params.wolf_births"),
    (Code::Parameter, "struct Params { size", "struct Params { rain: f32, size"),
    (Code::TinyFloat, "energy.value -= 1.0;", "energy.value -= 1e-35;"),
    (Code::Unsupported, "energy.value -= 1.0;", "workgroupBarrier();"),
    (Code::Unsupported, "const SHEEP_GAIN", "var<workgroup> total: atomic<u32>; const SHEEP_GAIN"),
    (
        Code::UnknownComponent,
        "fn sheep_fall(position: Position)",
        "fn sheep_fall(position: Position, n: u32)",
    ),
    (
        Code::Signature,
        "fn sheep_fall(position: Position)",
        "fn sheep_fall(position: Position, twin: Position)",
    ),
    (
        Code::Signature,
        "fn sow(grass: ptr<function, Grass>)",
        "fn sow(grass: ptr<function, Grass>, e: Energy)",
    ),
    (Code::SystemAccess, "if claimed_graze() {", "if claimed_graze() { despawn();"),
    (Code::SystemAccess, "energy.value -= 1.0;", "position.cell = cell();"),
    (Code::SystemAccess, "energy.value -= 1.0;", "params.size = 1u;"),
    (Code::SystemOrder, "energy.value -= 1.0;", "energy.value -= f32(won_graze());"),
    (Code::Manifest, "regrowth = 10", "regrowth = ten"),
    (Code::Manifest, "edges = \"clamp\"", "edges = \"clamped\""),
    (Code::Manifest, "[grids.pasture]", "[grids.\"the pasture\"]"),
    (Code::Manifest, "size = [\"size\", \"size\"]", "size = [\"size\"]"),
    (Code::Manifest, "with = [\"Wolf\"]", "with = \"Wolf\""),
    (Code::Manifest, "count = \"wolves\"", "count = -5"),
    (Code::Manifest, "{ count = \"Wolf\" }", "{ count = \"Wolf\", sum = \"Energy.value\" }"),
    (Code::UnknownKey, "components = [\"Grass\"]", "componets = [\"Grass\"]"),
    (Code::UnknownKey, "[metrics]", "[metric]"),
    (Code::UnknownKey, "{ count = \"Wolf\" }", "{ average = \"Energy.value\" }"),
    (Code::UnknownComponent, "components = [\"Grass\"]", "components = [\"Gras\"]"),
    (Code::UnknownComponent, "with = [\"Wolf\"]", "with = [\"Wolves\"]"),
    (Code::UnknownComponent, "{ count = \"Wolf\" }", "{ sum = \"Health.value\" }"),
    (Code::UnknownName, "{ count = \"Wolf\" }", "{ sum = \"Energy.level\" }"),
    (Code::UnknownName, "name = \"regrow\"", "name = \"regrew\""),
    (Code::UnknownName, "on = \"pasture\"", "on = \"meadow\""),
    (Code::UnknownName, "Grass.countdown == 0", "Grass.count == 0"),
    (Code::Type, "Grass.countdown == 0", "Grass.countdown"),
    (Code::Syntax, "Grass.countdown == 0", "true); } fn f() { (1"),
    (Code::SystemAccess, "Grass.countdown == 0", "rand() < 0.5"),
    (Code::Type, "position = \"Position.cell\"", "position = \"Energy.value\""),
    (Code::Parameter, "regrowth = 10", "regrowht = 10"),
    (Code::Parameter, "regrowth = 10", "regrowth = 2.5"),
    (Code::Parameter, "sheep_birth = 0.4", "sheep_birth = nan"),
    (Code::Parameter, "sheep_birth = 0.4", "sheep_birth = 1e-40"),
    (Code::Parameter, "count = \"wolves\"", "count = \"wolfs\""),
    (Code::Parameter, "count = \"wolves\"", "count = \"wolf_birth\""),
    (Code::SystemOrder, "name = \"regrow\"", "name = \"wolf_walk\""),
    (Code::SystemOrder, "name = \"regrow\"", "after = [\"regrow\"]\nname = \"regrow\""),
    (Code::Signature, "name = \"regrow\"", "name = \"regrow\"\nwith = [\"Wolf\"]"),
    (Code::Syntax, "energy.value -= 1.0;", "energy.value\u{a0}-= 1.0;"),
    (Code::Manifest, "regrowth = 10", "regrowth =\u{a0}10"),
    (Code::Manifest, "on = \"pasture\"", "on = “pasture”"),
    (Code::Unsupported, "energy.value -= 1.0;", "var n = pasture_near(1); if pasture_next(&n) {}"),
    (Code::Manifest, "energy.value -= 1.0;", "_ = weighted_Wolf();"),
    (Code::UnknownName, "name = \"regrow\"", "repeat = \"ever\"\nname = \"regrow\""),
    (Code::SystemOrder, "[metrics]", "[repeats.idle]\n[metrics]"),
    (
        Code::Manifest,
        "{ count = \"Wolf\" }",
        "{ histogram = \"Energy.value\", range = [3, 3], bins = 2 }",
    ),
    (Code::Type, "count = \"wolves\"", "weight = \"Position.cell\""),
    (Code::UnknownName, "energy.value -= 1.0;", "insert_Sick();"),
    (Code::UnknownName, "Grass.countdown == 0", "Wolf"),
    (Code::DuplicateName, "wolves = { count", "tick = { count"),
    (Code::DuplicateName, "[kinds.Wolf]", "[kinds.Energy]"),
    (Code::Syntax, "energy.value -= 1.0;", "# a comment"),
    (Code::Syntax, "energy.value -= 1.0;", "if draw > 1u and draw < 3u { }"),
    (Code::Syntax, "energy.value -= 1.0;", "if draw = 1u { }"),
    (Code::Type, "energy.value -= 1.0;", "energy.value = energy.value ^ energy.value;"),
    (Code::Type, "energy.value -= 1.0;", "draw = 1u;"),
    (Code::UnknownName, "energy.value -= 1.0;", "energy.value = log10(energy.value);"),
    (Code::UnknownName, "energy.value -= 1.0;", "energy.value = wolf_birth;"),
    (Code::UnknownName, "energy.value -= 1.0;", "var me: Wolf;"),
    (
        Code::SystemAccess,
        "energy.value -= 1.0;",
        "for (var n = pasture_near(1); pasture_next(&n);) { n.Position.cell.x = 0; }",
    ),
    (Code::Manifest, "edges = \"clamp\"", "edges = \"C:\\data\""),
];

fn texts() -> [String; 2] {
    let files = ModelFiles::find("wolf-sheep").unwrap();
    [files.manifest.text().into(), files.code[0].text().into()]
}

#[test]
fn each_mistake_is_explained_at_its_own_line() {
    let (mut report, mut misplaced) = (String::new(), Vec::new());
    for (code, right, wrong) in MISTAKES {
        let mut texts = texts();
        let file = usize::from(!texts[0].contains(right));
        let line = texts[file][..texts[file].find(right).expect(right)].matches('\n').count() + 1;
        texts[file] = texts[file].replacen(right, wrong, 1);
        let error = Model::from_text(&texts[0], &texts[1]).expect_err(wrong);
        let place = error.location().map(ToString::to_string);
        if (error.code(), place)
            != (*code, Some(format!("{}:{line}", ["model.toml", "model.wgsl"][file])))
        {
            misplaced.push(format!("{wrong} on line {line}: {error:?}"));
        }
        let marked = error.location().map_or("", |location| location.text());
        writeln!(
            report,
            "{wrong}\n  {}: {error}\n  at: {marked}\n  help: {}\n",
            error.code(),
            error.remedy().unwrap()
        )
        .unwrap();
    }
    assert!(misplaced.is_empty(), "{}", misplaced.join("\n"));
    insta::assert_snapshot!(report);
}

#[test]
fn a_model_may_reuse_the_names_of_built_ins_and_of_the_library() {
    let model = myriad_tests::model(
        r#"kinds.Thing = { components = ["Value"], count = 1 }
        systems = [{ name = "step" }]"#,
        "struct Value { x: f32 }
        fn threefry() -> f32 { return 2.0; }
        fn tick() -> f32 { return 3.0; }
        fn step(value: ptr<function, Value>) { let cell = floor(rand()); value.x = threefry() * tick() + cell; }",
    );
    assert_eq!(myriad_tests::run(&model, 1).column(0, "Thing", "Value.x").unwrap(), [6.0]);
}

#[test]
fn input_past_a_limit_is_refused() {
    let doubling: String = (1..40)
        .map(|n| format!("fn g{n}(x: u32) -> u32 {{ return g{0}(g{0}(x)); }}\n", n - 1))
        .collect();
    for code in [
        format!(
            "fn g0(x: u32) -> u32 {{ return x * x + 1u; }}\n{doubling} fn go() {{ _ = g39(tick()); }}"
        ),
        format!("fn go() {{ _ = tick(){}; }}", " + tick()".repeat(50_000)),
        format!("fn go() {{ _ = {}tick(){}; }}", "(".repeat(50_000), ")".repeat(50_000)),
        format!("fn go() {{ {} {} }}", "if true {".repeat(20_000), "}".repeat(20_000)),
        "fn go() { var vast: array<array<u32, 10000>, 10000>; }".into(),
    ] {
        let error = Model::from_text("systems = [{ name = 'go' }]", &code).unwrap_err();
        assert_eq!(error.code(), Code::Limit, "{error:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_slip_of_the_hand_panics_or_shows_generated_code(
        file in 0..2usize,
        at in any::<prop::sample::Index>(),
        removed in 0..12usize,
        typed in "[ -~\né]{0,2}",
    ) {
        let mut texts = texts();
        let start = at.index(texts[file].len() - removed);
        texts[file].replace_range(start..start + removed, &typed);
        if let Err(error) = Model::from_text(&texts[0], &texts[1]) {
            prop_assert!(error.code() != Code::Internal && error.remedy().is_some(), "{error:?}");
            prop_assert!(error.location().is_some() || error.code() == Code::Parameter, "{error:?}");
            prop_assert!(!format!("{error:?}").contains("myriad_"), "{error:?}");
        }
    }
}
