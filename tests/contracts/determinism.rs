//! For one model, parameter set and seed, the digest depends on nothing else.

use myriad::{Device, Digest, Model, Options, Runtime, Start, Tuning};
use myriad_tests::*;

const TICKS: u32 = 12;

fn wolf_sheep() -> Model {
    Model::load("wolf-sheep").unwrap()
}

fn digest(runtime: &Runtime, start: Start) -> Digest {
    run_on(runtime, &wolf_sheep(), &[start], TICKS).digests().unwrap()[0]
}

fn assert_one_digest(variants: impl IntoIterator<Item = Options>) {
    let start = wolf_sheep().start(3);
    let expected = digest(reference(), start.clone());
    for options in variants {
        if let Some(runtime) = open(&options) {
            assert_eq!(digest(&runtime, start.clone()), expected, "{options:?}");
        }
    }
}

fn tuned(device: Device, threads: usize, tuning: Tuning) -> Options {
    Options { threads: Some(threads), tuning, ..device.into() }
}

#[test]
fn every_device_agrees_after_every_tick() {
    let model = wolf_sheep();
    let mut runs: Vec<_> =
        devices().iter().map(|runtime| run_on(runtime, &model, &[model.start(1)], 0)).collect();
    let mut seen = Vec::new();
    for _ in 0..=20 {
        let digests: Vec<Digest> = runs.iter_mut().map(|run| run.digests().unwrap()[0]).collect();
        assert!(
            digests.iter().all(|digest| *digest == digests[0]),
            "after {} ticks",
            runs[0].tick()
        );
        assert!(!seen.contains(&digests[0]));
        seen.push(digests[0]);
        runs.iter_mut().for_each(|run| run.step(1).unwrap());
    }
}

#[test]
fn threads_and_chunk_sizes_do_not_matter() {
    let sizes = [Some(16), Some(64), Some(1024), None]
        .map(|chunk_rows| Tuning { chunk_rows, ..Tuning::default() });
    let places = [(Device::Cpu, 1), (Device::Cpu, 2), (Device::Cpu, 3), (Device::Gpu, 1)];
    assert_one_digest(
        places
            .into_iter()
            .flat_map(|(device, threads)| sizes.map(|tuning| tuned(device, threads, tuning))),
    );
}

#[test]
fn lease_lengths_do_not_matter() {
    let lengths = [1, 5, 64].map(|ticks| Tuning { lease_ticks: Some(ticks), ..Tuning::default() });
    let places = [(Device::Reference, 1), (Device::Cpu, 2), (Device::Gpu, 2)];
    assert_one_digest(
        places
            .into_iter()
            .flat_map(|(device, threads)| lengths.map(|tuning| tuned(device, threads, tuning))),
    );
}

#[test]
fn a_world_may_span_several_slabs() {
    // The grid alone takes 160 kB, and the animals more.
    let limits = [128 << 10, 256 << 10]
        .map(|bytes| Tuning { binding_limit: Some(bytes), ..Tuning::default() });
    assert_one_digest(limits.map(|tuning| tuned(Device::Gpu, 2, tuning)));
}

#[test]
fn a_world_in_a_batch_is_the_world_alone() {
    let model = wolf_sheep();
    let starts = [
        start_with(&model, 1, &[("size", 40.0)]),
        start_with(&model, u64::MAX, &[("size", 7.0), ("sheep", 300.0), ("wolves", 0.0)]),
        start_with(&model, 2, &[("size", 1.0), ("sheep", 0.0), ("wolves", 0.0)]),
        start_with(&model, 2, &[("size", 40.0), ("wolf_birth", 0.9)]),
    ];
    let alone: Vec<Digest> =
        starts.iter().map(|start| digest(reference(), start.clone())).collect();
    assert_eq!(agree(devices(), &model, &starts, TICKS).digests().unwrap(), alone);
}

#[test]
fn a_world_too_large_for_one_thread_agrees() {
    let model = wolf_sheep();
    let start =
        start_with(&model, 1, &[("size", 500.0), ("sheep", 25_000.0), ("wolves", 12_500.0)]);
    let one_thread = open(&tuned(Device::Cpu, 1, Tuning::default()));
    agree(
        &fast_devices().iter().cloned().chain(one_thread).collect::<Vec<_>>(),
        &model,
        &[start],
        25,
    );
}

#[test]
fn measuring_every_tick_or_never_gives_one_digest() {
    let model = wolf_sheep();
    let expected = digest(reference(), model.start(1));
    for runtime in devices() {
        let mut simulation = runtime.start(&model, [model.start(1)]).unwrap();
        let mut measurements = Vec::new();
        while simulation.tick() < TICKS {
            measurements.extend(simulation.advance(TICKS - simulation.tick(), true).unwrap());
        }
        assert!(measurements.iter().map(|measurement| measurement.tick).eq(1..=TICKS));
        assert_eq!(measurements.pop().unwrap().worlds, simulation.measure().unwrap().worlds);
        assert_eq!(simulation.digests().unwrap(), [expected]);
    }
}

#[test]
fn a_new_metric_or_idle_system_shifts_nobodys_draws() {
    let plain = wolf_sheep();
    let (manifest, code) = (plain.files().manifest.text(), plain.files().code[0].text());
    let extended = model(
        &format!(
            "{manifest}\n[metrics.fed]\nmean = \"Energy.value\"\n[[systems]]\nname = \"muse\"\norder = -1"
        ),
        &format!(
            "{code}\nfn muse(energy: ptr<function, Energy>) {{ if rand() > 1.0 {{ energy.value = 0.0; }} }}"
        ),
    );
    assert_eq!(run(&extended, TICKS).digests().unwrap(), [digest(cpu(), plain.start(1))]);
}

#[test]
fn every_bit_of_the_seed_counts() {
    let model = Model::load("microbes").unwrap();
    let starts: Vec<Start> = (0..64).map(|bit| model.start(1 << bit)).collect();
    let digests = agree(devices(), &model, &starts, 1).digests().unwrap();
    assert_eq!(digests.iter().collect::<std::collections::HashSet<_>>().len(), 64);
}

#[test]
fn the_gpu_neither_waits_each_tick_nor_reads_columns_back() {
    // On a slow machine a checkpoint would fall due, and read them.
    let tuning = Tuning { checkpoint_ticks: Some(u32::MAX), ..Tuning::default() };
    let Some(gpu) = open(&Options { tuning, ..Device::Gpu.into() }) else { return };
    let model = wolf_sheep();
    let mut simulation = run_on(&gpu, &model, &[model.start(1)], 64);
    let before = simulation.traffic().unwrap();
    simulation.step(128).unwrap();
    let after = simulation.traffic().unwrap();
    assert!(after.waits - before.waits <= 128 / 32, "{before:?} became {after:?}");
    assert!(after.dispatches > before.dispatches);
    assert_eq!(after.column_bytes_read, 0);
}

#[test]
fn every_device_gives_the_golden_digests_and_passes_the_self_test() {
    for runtime in open_all(&Options {
        tuning: Tuning { repeats_self_test: true, ..Tuning::default() },
        ..Options::default()
    }) {
        runtime.self_test().unwrap();
        for trial in myriad::Trial::all().unwrap() {
            let digest = trial.run_golden(&runtime).unwrap().to_string();
            assert_eq!(
                digest,
                trial.golden_digest(),
                "{} on {}",
                trial.model.name(),
                runtime.device()
            );
        }
    }
}

#[test]
fn a_system_that_only_looks_at_neighbours_shifts_nobodys_draws() {
    let plain = wolf_sheep();
    let (manifest, code) = (plain.files().manifest.text(), plain.files().code[0].text());
    let watched = model(
        &format!("{manifest}\n[[systems]]\nname = \"look\""),
        &format!(
            "{code}\nfn look(position: Position) {{ for (var n = pasture_near(1); pasture_next(&n);) {{ if n.distance2 > 2 {{ despawn(); }} }} }}"
        ),
    );
    assert_eq!(
        digest(cpu(), watched.start(1)),
        run_on(cpu(), &watched, &[watched.start(1)], TICKS).digests().unwrap()[0]
    );
}
