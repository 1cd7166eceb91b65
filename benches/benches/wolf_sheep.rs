//! Times one tick of a settled wolf-sheep world of size 1000.
//!
//! `BENCH_THREADS` sets the number of threads. The default is one per core.

use std::time::Instant;
use std::{env, thread};

use criterion::{Criterion, SamplingMode};
use myriad::{Device, Model, Options, Runtime, Simulation};
use myriad_benches::wolf_sheep::{Settings, bevy};

const SIZE: u32 = 1000;
const SEED: u64 = 1;
/// The populations swing widely at first, and the cost of a tick with them.
const WARM_UP_TICKS: u32 = 400;

fn thread_count() -> usize {
    match env::var("BENCH_THREADS") {
        Ok(threads) => threads.parse().expect("BENCH_THREADS is a whole number"),
        Err(_) => thread::available_parallelism().map_or(1, usize::from),
    }
}

fn myriad(settings: Settings, threads: usize) -> myriad::Result<Simulation> {
    let model = Model::load("wolf-sheep")?;
    let mut start = model.start(SEED);
    start.parameters.set("size", settings.size)?;
    start.parameters.set("sheep", settings.sheep)?;
    start.parameters.set("wolves", settings.wolves)?;
    Runtime::open(&Options { threads: Some(threads), ..Device::Cpu.into() })?.start(&model, [start])
}

fn steady_ticks(criterion: &mut Criterion) {
    let threads = thread_count();
    let mut group = criterion.benchmark_group(format!("wolf-sheep/{SIZE}/{threads}-threads"));
    group.sampling_mode(SamplingMode::Flat);

    bevy::use_threads(threads);
    let mut peer = bevy::WolfSheep::new(Settings::at_size(SIZE), SEED);
    (0..WARM_UP_TICKS).for_each(|_| peer.step());
    group.bench_function("bevy", |bencher| bencher.iter(|| peer.step()));

    let mut own = myriad(Settings::at_size(SIZE), threads).unwrap();
    own.step(WARM_UP_TICKS).unwrap();
    group.bench_function("myriad", |bencher| {
        bencher.iter_custom(|ticks| {
            let began = Instant::now();
            own.step(ticks as u32).unwrap();
            began.elapsed()
        })
    });

    group.finish();
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    steady_ticks(&mut criterion);
    criterion.final_summary();
}
