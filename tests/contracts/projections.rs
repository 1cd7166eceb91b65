//! Deltas add up to the full view, and an audience learns nothing of what it may not see.

use myriad::projection::{ENTITIES, Frame, Id, Projector, Reading, Replica, Value};
use myriad::{Code, Simulation, Visibility};
use myriad_tests::*;

const MANIFEST: &str = r#"
tags = ["Hungry"]
params = { secret = 1, pace = 1 }
components.Place.channels = ["motion"]
components.Mood.visibility = "refinement"
components.Hoard.visibility = "private"
components.Cursed.visibility = "private"
components.Glow.presentation = true
resources.Clock = {}
grids.land = { size = [3, 2], edges = "wrap", components = ["Soil"] }
kinds.Crow = { components = ["Place", "Mood", "Hoard", "Glow"], count = 12 }
kinds.Stone = { components = ["Place"], count = 2 }
spaces.vault = { size = [8, 8], edges = "wrap", position = "Hoard.at", cell = 1 }
systems = [{ name = "live" }, { name = "hide" }, { name = "silt" }, { name = "count" }]
"#;

const CODE: &str = "
struct Params { secret: u32, pace: u32 }
struct Place { at: vec2f, mate: Entity }
struct Mood { value: i32, age: Fixed }
struct Hoard { at: vec2f }
struct Cursed { since: u32 }
struct Glow { is_lit: bool }
struct Soil { depth: u32 }
struct Clock { turns: u32 }
fn live(place: ptr<function, Place>, mood: ptr<function, Mood>) {
    if params.pace == 0u { return; }
    if rand() < 0.5 { place.at += vec2f(rand(), -1.0); place.mate = id(); }
    if rand() < 0.3 { mood.value -= 1; mood.age -= Fixed(0.25); }
    if rand() < 0.2 { insert_Hungry(); } else if rand() < 0.3 { remove_Hungry(); }
    if params.pace == 2u && rand() < 0.1 { despawn(); }
    if params.pace == 2u && rand() < 0.12 { spawn_Crow(*place, *mood, Hoard(), Glow()); }
}
fn hide(hoard: ptr<function, Hoard>) {
    hoard.at = vault_place(vec2f(rand(), rand()) * f32(params.secret));
    for (var n = vault_near(1.0); vault_next(&n);) { if params.secret > 4u { insert_Cursed(Cursed(tick())); } }
}
fn silt(soil: ptr<function, Soil>) { soil.depth += params.pace * rand_below(2u); }
fn count(clock: ptr<function, Clock>) { clock.turns += params.pace; }
";

fn crows(seed: u64, settings: &[(&str, f64)]) -> Simulation {
    let model = model(MANIFEST, CODE);
    run_on(reference(), &model, &[start_with(&model, seed, settings)], 0)
}

fn project(
    run: &mut Simulation,
    projector: &mut Projector,
    is_due: impl Fn(&str) -> bool + Sync,
) -> Option<Frame> {
    let (model, mut frame) = (run.model().clone(), None);
    run.read_worlds(|_, state| {
        projector.project_channels(&model, state, &is_due).map(|own| frame = own)
    })
    .unwrap();
    frame
}

/// Every scalar of every row.
fn readings(replica: &Replica) -> Vec<(Id, String, Reading)> {
    let mut all = Vec::new();
    for table in &replica.schema().unwrap().tables {
        for component in &table.components {
            let fields =
                component.fields.iter().map(|(path, _)| format!("{}.{path}", component.name));
            for path in fields.chain([component.name.clone()]) {
                all.extend(
                    replica
                        .ids(&table.name)
                        .iter()
                        .map(|id| (*id, path.clone(), replica.get(&table.name, *id, &path))),
                );
            }
        }
    }
    all
}

#[test]
fn replayed_deltas_equal_the_full_view() {
    for seed in 0..12 {
        let (mut run, mut dice) =
            (crows(seed, &[("pace", 2.0), ("secret", 6.0)]), fastrand::Rng::with_seed(seed));
        let audience =
            [Visibility::Public, Visibility::Refinement, Visibility::Private][seed as usize % 3];
        let (mut projector, mut replica) = (Projector::new(audience), Replica::default());
        for _ in 0..25 {
            run.step(dice.u32(..3)).unwrap();
            let held = ["motion", "state", "", ""][dice.usize(..4)];
            if let Some(frame) = project(&mut run, &mut projector, |channel| channel != held) {
                replica
                    .apply(&serde_json::from_str(&serde_json::to_string(&frame).unwrap()).unwrap())
                    .unwrap();
            }
            let mut whole = Replica::default();
            whole
                .apply(&project(&mut run, &mut Projector::new(audience), |_| true).unwrap())
                .unwrap();
            assert!(!held.is_empty() || readings(&replica) == readings(&whole), "seed {seed}");
        }
        let crows =
            run.ids(0, "Crow").unwrap().into_iter().map(|id| Id(id as u32, (id >> 32) as u32));
        project(&mut run, &mut projector, |_| true)
            .iter()
            .for_each(|frame| replica.apply(frame).unwrap());
        for (id, x) in crows.zip(run.column(0, "Crow", "Place.at.x").unwrap()) {
            assert_eq!(
                replica.get(ENTITIES, id, "Place.at.x"),
                Reading::Current(Value::F32(x as f32))
            );
        }
    }
}

#[test]
fn private_data_leaves_no_mark_on_public_bytes() {
    let bytes = |seed, secret: f64, audience| {
        let (mut run, mut projector) =
            (crows(seed, &[("secret", secret)]), Projector::new(audience));
        let frames = (0..8).map(|_| {
            run.step(1).unwrap();
            serde_json::to_string(&project(&mut run, &mut projector, |_| true)).unwrap()
        });
        frames.collect::<String>()
    };
    for seed in 0..8 {
        for audience in [Visibility::Public, Visibility::Refinement] {
            assert_eq!(bytes(seed, 1.0, audience), bytes(seed, 7.0, audience));
        }
        assert_ne!(bytes(seed, 1.0, Visibility::Private), bytes(seed, 7.0, Visibility::Private));
    }
}

#[test]
fn each_way_of_not_knowing_reads_differently() {
    let (mut run, mut projector, mut replica) =
        (crows(1, &[]), Projector::new(Visibility::Public), Replica::default());
    replica.apply(&project(&mut run, &mut projector, |_| true).unwrap()).unwrap();
    run.step(3).unwrap();
    replica
        .apply(&project(&mut run, &mut projector, |channel| channel == "state").unwrap())
        .unwrap();
    let [crow, stone] = ["Crow", "Stone"].map(|kind| Id(run.ids(0, kind).unwrap()[0] as u32, 1));
    assert_eq!(replica.get("world", Id(0, 0), "Clock.turns"), Reading::Current(Value::U32(3)));
    assert_eq!(replica.get(ENTITIES, crow, "Place.at.y"), Reading::Stale(Value::F32(0.0), 0));
    assert_eq!(replica.get(ENTITIES, crow, "Mood.value"), Reading::Undisclosed);
    assert_eq!(replica.get(ENTITIES, crow, "Glow.is_lit"), Reading::Inferred(Value::Bool(false)));
    assert_eq!(replica.get(ENTITIES, stone, "Crow"), Reading::Absent);
    replica.infer(ENTITIES, stone, "Place.at.y", Value::F32(2.0)).unwrap();
    assert_eq!(replica.get(ENTITIES, stone, "Place.at.y"), Reading::Inferred(Value::F32(2.0)));
    replica.apply(&project(&mut run, &mut projector, |_| true).unwrap()).unwrap();
    assert_eq!(replica.get(ENTITIES, stone, "Place.at.y"), Reading::Current(Value::F32(0.0)));

    replica
        .apply(
            &project(&mut run, &mut Projector::new(Visibility::Public).only(["motion"]), |_| true)
                .unwrap(),
        )
        .unwrap();
    assert_eq!(replica.get("world", Id(0, 0), "Clock.turns"), Reading::Unavailable);
}

#[test]
fn an_idle_world_sends_nothing_and_a_missed_frame_is_refused() {
    let (mut run, mut projector, mut replica) =
        (crows(1, &[("pace", 0.0)]), Projector::new(Visibility::Public), Replica::default());
    replica.apply(&project(&mut run, &mut projector, |_| true).unwrap()).unwrap();
    run.step(5).unwrap();
    assert_eq!(project(&mut run, &mut projector, |_| true), None);
    run.set_parameter("pace", 1).unwrap();
    let [_, second] = [1, 1].map(|ticks| {
        run.step(ticks).map(|()| project(&mut run, &mut projector, |_| true)).unwrap()
    });
    assert_eq!(replica.apply(&second.unwrap()).unwrap_err().code(), Code::Input);
}
