//! An edit to a running model keeps its state, compiles only what it reaches, and is part of its history.

use myriad::recipe::{Change, Outcome};
use myriad::{Code, Device, Model, ModelCompiler, ModelFiles, Options, Simulation, Tuning};
use myriad_tests::*;

const MANIFEST: &str = r#"
params = { step = 1, wane = 2 }
kinds.Ant = { components = ["Load"], count = 100 }
kinds.Bee = { components = ["Honey"], count = 10 }
systems = [{ name = "gather" }, { name = "brew" }]
metrics = { load = { sum = "Load.value" }, honey = { sum = "Honey.value" } }
"#;

const CODE: &str = "
struct Params { step: u32, wane: u32 }
struct Load { value: u32 }
struct Honey { value: u32 }
const BONUS = 0u;
fn yield_now() -> u32 { return params.step + BONUS; }
fn gather(load: ptr<function, Load>) { let brew = yield_now(); load.value += brew; }
fn brew(honey: ptr<function, Honey>) { honey.value += params.wane; }
";

fn edited(from: &str, to: &str) -> ModelFiles {
    assert!(MANIFEST.contains(from) || CODE.contains(from));
    ModelFiles::from_text(&MANIFEST.replace(from, to), &CODE.replace(from, to))
}

fn version(from: &str, to: &str) -> Model {
    Model::from_files(edited(from, to)).unwrap()
}

fn seen(run: &mut Simulation) -> (u32, f64, f64) {
    (run.tick(), metric(run, "load"), metric(run, "honey"))
}

#[test]
fn an_edit_reaches_only_the_systems_that_depend_on_it() {
    let cases: [(&str, &str, &[&str]); 6] = [
        ("BONUS = 0u", "BONUS = 5u", &["gather"]),
        ("params.wane;", "params.wane + 1u;", &["brew"]),
        ("const BONUS", "// Why not?\nconst   BONUS", &[]),
        ("step = 1", "step = 4", &[]),
        (r#"name = "brew""#, r#"name = "brew", with = ["Bee"]"#, &["brew"]),
        ("Load { value: u32", "Load { value: u32, more: f32", &["gather", "brew"]),
    ];
    for (from, to, reached) in cases {
        let mut compiler = ModelCompiler::default();
        compiler.compile(ModelFiles::from_text(MANIFEST, CODE)).unwrap();
        compiler.compile(edited(from, to)).unwrap();
        assert_eq!(compiler.changed_systems(), reached, "{to}");
        assert_eq!(compiler.evidence().unwrap().change == Some(Change::None), to.contains("Why"));
    }
}

#[test]
fn a_broken_edit_is_pointed_at_and_the_last_good_model_stays() {
    let mut compiler = ModelCompiler::default();
    compiler.compile(ModelFiles::from_text(MANIFEST, CODE)).unwrap();
    for (from, to) in
        [("+= brew;", "+= brew; {"), ("+ BONUS", "+ yield_now()"), ("+= brew", "+= 0.5")]
    {
        assert_eq!(
            compiler.compile(edited(from, to)).unwrap_err().location().unwrap().file.name(),
            "model.wgsl"
        );
        assert_eq!(compiler.last_good().unwrap().files().code[0].text(), CODE);
    }
    assert_eq!(compiler.evidence().unwrap().outcome, Outcome::Failed);
}

#[test]
fn state_is_kept_and_a_rewind_replays_or_undoes_each_reload() {
    let tuning =
        |ticks| Tuning { checkpoint_ticks: ticks, lease_ticks: Some(1), ..Tuning::default() };
    for runtime in [None, Some(2)]
        .into_iter()
        .flat_map(|ticks| open_all(&Options { tuning: tuning(ticks), ..Options::default() }))
    {
        let first = model(MANIFEST, CODE);
        let mut run = run_on(&runtime, &first, &[first.start(1), first.start(2)], 4);
        run.set_parameter("wane", 3).unwrap();
        run.reload(&version("BONUS = 0u", "BONUS = 5u")).unwrap();
        run.step(2).unwrap();
        // The edited value applies, and the one that was set by hand stays.
        run.reload(&version("step = 1", "step = 10")).unwrap();
        run.step(3).unwrap();
        assert_eq!(seen(&mut run), (9, 4600.0, 230.0));
        run.rewind(7).unwrap();
        assert_eq!(seen(&mut run), (7, 2600.0, 170.0));
        run.rewind(5).unwrap();
        run.step(2).unwrap();
        assert_eq!(seen(&mut run), (7, 2200.0, 170.0));
        run.rewind(3).unwrap();
        run.step(2).unwrap();
        assert_eq!((seen(&mut run), run.model().files().code[0].text()), ((5, 500.0, 100.0), CODE));
    }
}

#[test]
fn a_reload_that_the_state_does_not_fit_leaves_the_old_plan_running() {
    let first = model(MANIFEST, CODE);
    for runtime in devices() {
        let mut run = run_on(runtime, &first, &[first.start(1)], 2);
        let refusal = run.reload(&version("Load { value: u32", "Load { value: u32, more: f32"));
        assert_eq!(refusal.unwrap_err().code(), Code::Migration);
        run.step(1).unwrap();
        assert_eq!(seen(&mut run), (3, 300.0, 60.0));
    }
}

#[test]
fn a_reload_compiles_only_the_kernel_that_changed() {
    // No cache has met this number.
    let bonus = format!("BONUS = {}u", fastrand::u32(1000..));
    for runtime in [Device::Cpu, Device::Gpu].into_iter().filter_map(|device| open(&device.into()))
    {
        let first = model(MANIFEST, CODE);
        let (mut run, before) =
            (run_on(&runtime, &first, &[first.start(1)], 1), runtime.kernels_compiled());
        run.reload(&version("BONUS = 0u", &bonus)).unwrap();
        run.step(1).unwrap();
        assert_eq!(runtime.kernels_compiled() - before, 1, "on {}", runtime.device());
    }
}
