//! What a tick costs in exchanges with the device. These are counts, so they hold on any hardware.

use std::sync::Arc;

use myriad_gpu::{Gpu, GpuOptions, Handles};
use myriad_world::executor::{Backend, Lease, Status, Traffic};
use myriad_world::{Authority, Limits, Model};

use crate::models::starts;
use crate::plans::founding;
use crate::support::gpu;

const LEASE: u32 = 32;

fn limits() -> Limits {
    // On a slow machine a checkpoint would fall due, and be counted.
    Limits { lease_ticks: Some(LEASE), checkpoint_ticks: Some(u32::MAX), ..Limits::default() }
}

fn start(gpu: &Gpu, name: &str, worlds: u64, settings: &[(&str, u32)]) -> Authority {
    let model = Model::load(name).unwrap();
    Authority::new(&model, Arc::new(gpu.clone()), starts(&model, worlds, settings), limits())
        .unwrap()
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
    // Each of the two barriers scans in two passes, and plans in a third, once its worlds are many.
    assert_eq!(one.map(|dispatches| dispatches + 4), thousand);
}

#[test]
fn the_bundled_models_take_no_more_dispatches_than_documented() {
    let gpu = gpu!();
    let models = [
        ("wolf-sheep", &[][..], [19, 22]),
        ("microbes", &[], [4, 7]),
        ("life", &[("size", 64)], [2, 5]),
        ("circles", &[("width", 6)], [6, 9]),
        ("epidemic", &[("infectious_days", 1000)], [11, 14]),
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
fn a_sort_is_submitted_only_in_the_ticks_that_need_it() {
    let gpu = gpu!();
    let [never, seldom, always] = [0, LEASE, 1].map(|every| {
        let manifest = format!(
            "grids.land = {{ size = [9, 9], edges = 'wrap', position = 'Body.cell', sort_every = {every} }}
            kinds.Ant = {{ components = ['Body'], count = 50 }}
            systems = [{{ name = 'walk' }}]"
        );
        let code = "struct Body { cell: vec2i }
            fn walk(body: ptr<function, Body>) { body.cell.x = i32(rand_below(9u)); }";
        let (model, backend) = (Model::from_text(&manifest, code).unwrap(), gpu.clone());
        let mut run = Authority::new(&model, Arc::new(backend), [model.start(1)], limits()).unwrap();
        steady_dispatches(&mut run, false)
    });
    // What is left of a rare sort is the pass that finds the cells.
    assert!(seldom == never + 1 && always >= never + 5, "{never}, {seldom} and {always}");
}

#[test]
fn on_a_shared_queue_a_slow_tick_is_cut_and_waited_for_in_pieces_to_the_same_end() {
    let own = gpu!();
    let options = GpuOptions { allow_software: true, ..GpuOptions::default() };
    let shared = Gpu::share(&Handles::open(&options).unwrap(), options).unwrap();
    let [own, shared] = [own, shared].map(|gpu| {
        let mut run = start(&gpu, "life", 1, &[("size", 2048)]);
        let before = traffic(&mut run).waits;
        run.step(1).unwrap();
        (traffic(&mut run).waits - before, run.digests().unwrap())
    });
    assert_eq!((own.0, &own.1), (1, &shared.1));
    assert!(shared.0 > 1 || !gpu!().summary().is_software, "{} waits", shared.0);
}

#[test]
fn a_held_device_is_given_no_work_until_it_is_let_go() {
    gpu!();
    let gpu = Gpu::open(GpuOptions { allow_software: true, ..GpuOptions::default() }).unwrap();
    let (mut run, (done, ended)) = (start(&gpu, "microbes", 1, &[]), std::sync::mpsc::channel());
    std::thread::scope(|scope| {
        let mut step = Some(move || done.send(run.step(1).is_ok()));
        gpu.hold(&mut || {
            scope.spawn(step.take().unwrap());
            assert!(ended.recv_timeout(std::time::Duration::from_millis(300)).is_err());
        });
        assert!(ended.recv().unwrap());
    });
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
