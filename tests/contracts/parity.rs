//! The parity harness can fail, and then it names the right place.

use std::sync::Arc;

use myriad::{Code, Device, Mismatch, Model, Profile};
use myriad_gpu::{Gpu, GpuOptions};
use myriad_kernel::ir::{Binary, FaultKind, Input, Op, Unary, Value};
use myriad_kernel::{Result, passes};
use myriad_tests::*;
use myriad_world::executor::{Backend, Executor, Founding, Room};
use myriad_world::plan::{Label, Pass, Plan, Step};
use myriad_world::{Limits, Parity, Reference, self_test};

/// A device that runs an altered plan.
struct Tampered<F>(Arc<dyn Backend>, F);

impl<F: Fn(&mut Plan) + Send + Sync> Backend for Tampered<F> {
    fn fuses(&self) -> bool {
        false
    }

    fn bytes(&self, plan: &Arc<Plan>, room: &Room) -> u64 {
        self.0.bytes(plan, room)
    }

    fn start(&self, mut plan: Arc<Plan>, worlds: &[Founding]) -> Result<Box<dyn Executor>> {
        self.1(Arc::make_mut(&mut plan));
        self.0.start(plan, worlds)
    }
}

fn passes_of(plan: &mut Plan) -> impl Iterator<Item = &mut Pass> {
    plan.setup
        .iter_mut()
        .chain(&mut plan.tick)
        .filter_map(|step| if let Step::Pass(pass) = step { Some(pass) } else { None })
}

/// The reference, but with `by` added to the bits that one system stores in one row in one tick.
fn perturbed(system: &'static str, tick: u32, row: u32, by: u32) -> Arc<dyn Backend> {
    Arc::new(Tampered(Arc::new(Reference), move |plan: &mut Plan| {
        for pass in passes_of(plan).filter(|pass| pass.labels == [Label::System(system.into())]) {
            let rewritten = passes::rewritten(&pass.kernel, |emitter, op| {
                let Op::Store { column, value } = *op else { return Ok(None) };
                let [is_tick, is_row] =
                    [(Input::Tick, tick), (Input::Row, row)].map(|(input, wanted)| {
                        let input = emitter.emit(Op::Input(input));
                        emitter.with_word(Binary::Equal, input, wanted)
                    });
                let (is_chosen, wrong) = (
                    emitter.binary(Binary::Both, is_tick, is_row),
                    emitter.with_word(Binary::Add, value, by),
                );
                let value = emitter.select(is_chosen, wrong, value);
                Ok(Some(emitter.emit(Op::Store { column, value })))
            });
            pass.kernel = rewritten.unwrap();
        }
    }))
}

fn compare(model: &Model, tested: Arc<dyn Backend>) -> Option<Mismatch> {
    let sides = [tested, Arc::new(Reference)].map(|backend| (backend, Limits::default()));
    Parity { model, start: &model.start(1), sides }.check(6).unwrap()
}

fn comets(top: &str) -> Model {
    model(
        &format!(
            r#"{top}
            kinds.Comet = {{ components = ["Orbit"], count = 300, init = "launch" }}
            systems = [{{ name = "age" }}, {{ name = "swing" }}, {{ name = "glow" }}]"#
        ),
        "struct Orbit { age: u32, speed: f32, glow: f32 }
        fn launch(orbit: ptr<function, Orbit>) { orbit.speed = 1.0 + rand(); }
        fn age(orbit: ptr<function, Orbit>) { orbit.age += 1u; }
        fn swing(orbit: ptr<function, Orbit>) { orbit.speed = orbit.speed * 0.3 * 0.7 + 1.0 + 0.1 * sin(orbit.speed) / 3.0; }
        fn glow(orbit: ptr<function, Orbit>) { orbit.glow = f32(orbit.age) + orbit.speed; }",
    )
}

fn place(mismatch: &Mismatch) -> (Option<u32>, Option<&str>, &str, &str) {
    (
        mismatch.tick,
        mismatch.system.as_deref(),
        &mismatch.difference.entity,
        &mismatch.difference.field,
    )
}

#[test]
fn one_perturbed_value_is_found() {
    let model = comets("");
    assert_eq!(compare(&model, perturbed("swing", 6, 77, 3)), None);
    let mismatch = compare(&model, perturbed("swing", 4, 77, 3)).unwrap();
    assert_eq!(place(&mismatch), (Some(4), Some("swing"), "Comet 77v1", "Orbit.speed"));
    assert_eq!(mismatch.difference.ulps, Some(3));
    let [tested, trusted] = mismatch.difference.values.map(|value| value.parse::<f32>().unwrap());
    assert_eq!(tested.to_bits(), trusted.to_bits() + 3);

    let in_setup = compare(&model, perturbed("launch", 0, 5, 1)).unwrap();
    assert_eq!(place(&in_setup), (None, Some("launch"), "Comet 5v1", "Orbit.speed"));
}

#[test]
fn a_birth_that_goes_missing_is_found() {
    let barren = Tampered(Arc::new(Reference), |plan: &mut Plan| {
        for pass in
            passes_of(plan).filter(|pass| pass.labels == [Label::System("wolf_feed".into())])
        {
            let rewritten = passes::rewritten(&pass.kernel, |emitter, op| {
                Ok(matches!(op, Op::Push { .. }).then(|| emitter.word(0)))
            });
            pass.kernel = rewritten.unwrap();
        }
    });
    let mismatch = compare(&Model::load("wolf-sheep").unwrap(), Arc::new(barren)).unwrap();
    assert_eq!(
        place(&mismatch),
        (Some(0), Some("wolf_feed` with `sheep_fall"), "the world", "the number of `Wolf`")
    );
}

#[test]
fn a_driver_without_the_optimisation_barriers_is_caught() {
    if open(&Device::Gpu.into()).is_none() {
        return;
    }
    let gpu =
        Arc::new(Gpu::open(GpuOptions { allow_software: true, ..GpuOptions::default() }).unwrap());
    let unguarded = Arc::new(Tampered(gpu, |plan: &mut Plan| {
        plan.profile = Profile::Native;
        for pass in passes_of(plan) {
            let without_flushes = passes::rewritten(&pass.kernel, |_, op| {
                Ok(if let Op::Unary(Unary::Flush, value) = op { Some(*value) } else { None })
            });
            pass.kernel = without_flushes.unwrap();
            pass.kernel.profile = Profile::Native;
        }
    }));
    let mismatch = compare(&comets(""), unguarded.clone()).unwrap();
    assert_eq!(
        (mismatch.tick, mismatch.system.as_deref(), &*mismatch.difference.field),
        (Some(0), Some("swing"), "Orbit.speed")
    );
    assert!(self_test(unguarded).unwrap().is_some());
}

#[test]
fn native_is_judged_within_its_tolerances_from_a_common_state() {
    let tolerant =
        |bounds: &str| comets(&format!("profile = 'native'\ntolerances.Orbit = {{ {bounds} }}"));
    for (bounds, agrees) in [
        ("ulps = 8", true),
        ("ulps = 7", false),
        ("relative = 1e-6", true),
        ("absolute = 1e-7", false),
    ] {
        assert_eq!(
            compare(&tolerant(bounds), perturbed("swing", 2, 9, 8)).is_none(),
            agrees,
            "{bounds}"
        );
    }
    let wrong_integer = compare(&tolerant("absolute = 9"), perturbed("age", 1, 9, 1)).unwrap();
    assert_eq!(place(&wrong_integer), (Some(1), Some("age"), "Comet 9v1", "Orbit.age"));
    let model = tolerant("relative = 1e-4");
    for runtime in fast_devices() {
        assert_eq!(runtime.parity(reference(), &model, &model.start(1), 10).unwrap(), None);
    }
}

#[test]
fn a_fault_on_one_side_only_is_a_mismatch() {
    let faulty = Tampered(Arc::new(Reference), |plan: &mut Plan| {
        for pass in passes_of(plan).filter(|pass| pass.labels == [Label::System("glow".into())]) {
            let always = passes::rewritten(&pass.kernel, |emitter, op| {
                if let Op::Store { value, .. } = *op {
                    emitter.fault_if(Value::TRUE, FaultKind::NonFinite("Orbit.glow".into()), value);
                }
                Ok(None)
            });
            pass.kernel = always.unwrap();
        }
    });
    let mismatch = compare(&comets(""), Arc::new(faulty)).unwrap();
    assert_eq!(place(&mismatch), (Some(0), Some("glow"), "the world", "the outcome"));
    assert!(mismatch.difference.values[0].starts_with(Code::Disagreement.as_str()));
}
