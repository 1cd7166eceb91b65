//! Times one tick of every row, for Myriad and each peer, as `<row>/<contender>`.
//!
//! `BENCH_THREADS` sets the number of threads. The default is one per core.

use std::env;
use std::error::Error;
use std::time::Duration;

use criterion::{Criterion, SamplingMode};
use myriad_benches::{Contender, Threads, WORKLOADS};

fn main() -> Result<(), Box<dyn Error>> {
    let count = env::var("BENCH_THREADS").ok().map(|count| count.parse()).transpose();
    let threads = Threads::start(count.map_err(|_| "BENCH_THREADS must be a whole number")?)?;
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(3))
        .configure_from_args();
    for workload in WORKLOADS {
        let mut group = criterion.benchmark_group(workload.name);
        group.sampling_mode(SamplingMode::Flat);
        for contender in Contender::all() {
            // Started on first use, so that what a filter leaves out costs nothing.
            let mut running = None;
            let start = || workload.start(contender, &threads).expect("the model starts");
            group.bench_function(contender.name(), |bencher| {
                let running = running.get_or_insert_with(start);
                bencher.iter_custom(|ticks| running.time(ticks as u32));
            });
        }
        group.finish();
    }
    criterion.final_summary();
    Ok(())
}
