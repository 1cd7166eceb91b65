//! What a tick costs in exchanges with the device. These are counts, so they hold on any hardware.

use std::sync::Arc;

use myriad_gpu::Gpu;
use myriad_world::executor::{Backend, Lease, Status, Traffic};
use myriad_world::{Authority, Limits, Model};

use crate::models::starts;
use crate::plans::founding;
use crate::support::gpu;

const LEASE: u32 = 32;

fn start(gpu: &Gpu, name: &str, worlds: u64, settings: &[(&str, u32)]) -> Authority {
    let model = Model::load(name).unwrap();
    // On a slow machine a checkpoint would fall due, and be counted.
    let limits =
        Limits { lease_ticks: Some(LEASE), checkpoint_ticks: Some(u32::MAX), ..Limits::default() };
    Authority::new(&model, Arc::new(gpu.clone()), starts(&model, worlds, settings), limits).unwrap()
}

fn traffic(run: &mut Authority) -> Traffic {
    run.executor().unwrap().traffic()
}

/// The dispatches in a tick of the first lease that needs no more room.
fn steady_dispatches(run: &mut Authority, measured: bool) -> u64 {
    for _ in 0..8 {
        let before = traffic(run);
        run.advance(LEASE, measured).unwrap();
        let after = traffic(run);
        assert_eq!(after.column_bytes_read, 0);
        // Three words for each world say when it runs. A lease unlike the last also uploads clocks.
        let worlds = run.starts().len() as u64;
        let uploaded = after.bytes_uploaded - before.bytes_uploaded;
        if after.waits == before.waits + 1 && uploaded == 12 * worlds {
            return (after.dispatches - before.dispatches) / u64::from(LEASE);
        }
    }
    panic!("every lease took more than one wait, or uploaded more than its grants");
}

#[test]
fn a_lease_takes_one_wait_and_nearly_the_same_dispatches_for_any_number_of_worlds() {
    let gpu = gpu!();
    let [one, thousand] = [1, 1000].map(|worlds| {
        let mut run =
            start(&gpu, "wolf-sheep", worlds, &[("size", 3), ("sheep", 6), ("wolves", 2)]);
        [false, true].map(|measured| steady_dispatches(&mut run, measured))
    });
    // The scan of each of the two barriers takes a second pass once it is long.
    assert_eq!(one.map(|dispatches| dispatches + 2), thousand);
}

#[test]
fn the_bundled_models_take_no_more_dispatches_than_documented() {
    let gpu = gpu!();
    let models = [
        ("wolf-sheep", &[][..], [21, 24]),
        ("microbes", &[], [5, 8]),
        ("life", &[("size", 64)], [2, 5]),
        ("circles", &[("width", 6)], [7, 10]),
    ];
    for (name, settings, documented) in models {
        let mut run = start(&gpu, name, 1, settings);
        for (measured, most) in [false, true].into_iter().zip(documented) {
            let dispatches = steady_dispatches(&mut run, measured);
            assert!((1..=most).contains(&dispatches), "{name} takes {dispatches}, not {most}");
        }
    }
}

#[test]
fn a_large_batch_that_pauses_at_once_launches_few_idle_ticks() {
    let manifest = r#"
        kinds.Cell = { components = ["Age"], count = 2000000 }
        systems = [{ name = "divide" }]
    "#;
    let code = "
        struct Age { ticks: u32 }
        fn divide(age: Age) { if tick() == 0u && age.ticks == 0u { spawn_Cell(age); } }
    ";
    let (gpu, model) = (gpu!(), Model::from_text(manifest, code).unwrap());
    let plan = model.plan(true);
    let world = founding(plan, &[1, 2_000_000], &vec![0; plan.constants]);
    let mut batch = gpu.start(plan.clone(), &[world]).unwrap();
    let reports = batch.run(Lease::Ticks { until: 1000, measured: false }).unwrap();
    assert!(matches!(reports[0].status, Status::Paused(_)));
    assert!(batch.traffic().dispatches < 100, "{:?}", batch.traffic());
}

#[test]
fn reading_a_state_is_counted() {
    let mut run = start(&gpu!(), "life", 1, &[("size", 64)]);
    let before = traffic(&mut run);
    run.digests().unwrap();
    let after = traffic(&mut run);
    assert_eq!((after.column_bytes_read, after.waits), (4 * 64 * 64, before.waits + 1));
}

#[test]
fn steps_are_timed_only_on_request_and_to_no_other_effect() {
    let gpu = gpu!();
    let [mut timed, mut plain] = [(); 2].map(|()| start(&gpu, "microbes", 1, &[]));
    timed.executor().unwrap().time_steps(true);
    for run in [&mut timed, &mut plain] {
        run.step(40).unwrap();
    }
    assert_eq!(timed.digests().unwrap(), plain.digests().unwrap());
    assert_eq!(plain.executor().unwrap().step_seconds(), None);

    let seconds = timed.executor().unwrap().step_seconds();
    assert_eq!(seconds.is_some(), gpu.summary().has_timestamps);
    if let Some(seconds) = seconds {
        assert_eq!(seconds.len(), timed.model().plan(true).tick.len());
        assert!(seconds.iter().all(|seconds| (1e-9..60.0).contains(seconds)), "{seconds:?}");
    }
}
