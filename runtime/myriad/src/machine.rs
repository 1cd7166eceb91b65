//! The threads and the memory that a runtime may use.

use myriad_kernel::{Code, Error, Result};
use myriad_world::Limits;
use rayon::{ThreadPool, ThreadPoolBuilder};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

const MOST_THREADS: usize = 1024;
/// A kernel keeps its local arrays on the stack, for every lane. Untouched pages cost nothing.
const WORKER_STACK_BYTES: usize = 64 << 20;

pub(crate) fn thread_pool(threads: Option<usize>) -> Result<ThreadPool> {
    let threads = threads.unwrap_or_else(|| {
        std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS)
    });
    if !(1..=MOST_THREADS).contains(&threads) {
        let error = Error::new(
            Code::Usage,
            format!(
                "the number of threads must be from 1 to {MOST_THREADS}, and this is {threads}"
            ),
        );
        return Err(error.help("leave it out to use every core"));
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(WORKER_STACK_BYTES).build();
    pool.map_err(|error| {
        Error::new(Code::Limit, format!("cannot start {threads} threads: {error}"))
            .help("ask for fewer")
    })
}

pub(crate) fn default_memory_limit() -> u64 {
    let Ok(mut system) = System::new() else { return Limits::default().memory };
    system.refresh_memory();
    // A job under Slurm or in a container is killed at its control group's limit.
    let own = Pid::from_u32(std::process::id());
    let nothing = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, nothing);
    let confined = system.process(own).and_then(Process::cgroup_limits);
    system.total_memory().min(confined.map_or(u64::MAX, |limits| limits.total_memory)) / 4 * 3
}
