//! Chooses and opens a device.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use myriad_cpu::{Cpu, CpuOptions, Lanes};
use myriad_gpu::{Gpu, GpuOptions};
use myriad_kernel::{Code, Error, Result};
use myriad_world::executor::Backend;
use myriad_world::{Authority, Limits, MOST_WORLDS, Model, Reference, Start};
use rayon::{ThreadPool, ThreadPoolBuilder};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::Simulation;

const MOST_THREADS: usize = 1024;
/// A kernel keeps its local arrays on the stack, for every lane. Untouched pages cost nothing.
const WORKER_STACK_BYTES: usize = 64 << 20;

/// Where systems run. All give the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Device {
    /// A hardware GPU if there is one, and otherwise the CPU.
    #[default]
    Auto,
    /// A GPU, through wgpu. A software driver will do.
    Gpu,
    /// SIMD code that `rustc` builds for this CPU.
    Cpu,
    /// A slow, plain interpreter: the definition of right.
    Reference,
}

impl Device {
    /// Every device.
    pub const ALL: [Self; 4] = [Self::Auto, Self::Gpu, Self::Cpu, Self::Reference];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Gpu => "gpu",
            Self::Cpu => "cpu",
            Self::Reference => "reference",
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let unknown = || {
            Error::new(Code::Usage, format!("there is no device `{name}`"))
                .suggest(name, Self::ALL.map(Self::name))
        };
        Self::ALL.into_iter().find(|device| device.name() == name).ok_or_else(unknown)
    }
}

/// How to run. No option changes a result.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Where systems run.
    pub device: Device,
    /// The CPU threads to use. By default, one for each core.
    pub threads: Option<usize>,
    /// The most bytes that one simulation's worlds may take. By default, three quarters of the
    /// machine's memory, or of its control group's if that is less.
    pub memory_limit: Option<u64>,
    /// What the runtime otherwise chooses for itself.
    pub tuning: Tuning,
}

/// Overrides for tests and experiments with speed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tuning {
    /// The rows in a chunk, a power of two.
    pub chunk_rows: Option<u32>,
    /// The ticks that a device runs between commits.
    pub lease_ticks: Option<u32>,
    /// The most bytes in one GPU buffer.
    pub binding_limit: Option<u64>,
    /// The CPU's instruction set.
    pub lanes: Option<Lanes>,
}

impl From<Device> for Options {
    fn from(device: Device) -> Self {
        Self { device, ..Self::default() }
    }
}

/// An open device with its threads, on which simulations start. Cloning it is cheap.
#[derive(Clone)]
pub struct Runtime {
    opened: Opened,
    pool: Arc<ThreadPool>,
    limits: Limits,
    notices: Vec<String>,
}

#[derive(Clone)]
enum Opened {
    Gpu(Arc<Gpu>),
    Cpu(Arc<Cpu>),
    Reference,
}

impl Runtime {
    /// Opens the device that `options` asks for.
    pub fn open(options: &Options) -> Result<Self> {
        let mut notices = Vec::new();
        let opened = match options.device {
            Device::Reference => Opened::Reference,
            Device::Cpu => open_cpu(options, &mut notices)?,
            Device::Gpu => open_gpu(options)?,
            Device::Auto => open_gpu(options).or_else(|error| {
                if error.code() != Code::NoGpu {
                    notices
                        .push(format!("the GPU cannot be used, so this runs on the CPU: {error}"));
                }
                open_cpu(options, &mut notices)
            })?,
        };
        let limits = Limits {
            memory: options.memory_limit.unwrap_or_else(default_memory_limit),
            lease_ticks: options.tuning.lease_ticks,
        };
        Ok(Self { opened, pool: thread_pool(options.threads)?.into(), limits, notices })
    }

    /// The device that was opened. It is never [`Device::Auto`].
    pub fn device(&self) -> Device {
        match self.opened {
            Opened::Gpu(_) => Device::Gpu,
            Opened::Cpu(_) => Device::Cpu,
            Opened::Reference => Device::Reference,
        }
    }

    /// The device in a few words, such as a GPU's name.
    pub fn description(&self) -> String {
        let threads = match self.pool.current_num_threads() {
            1 => "1 thread".into(),
            threads => format!("{threads} threads"),
        };
        match &self.opened {
            Opened::Gpu(gpu) if gpu.summary().is_software => {
                format!("{}, a software driver", gpu.summary().name)
            }
            Opened::Gpu(gpu) => gpu.summary().name.clone(),
            Opened::Cpu(cpu) => format!("{threads}, {:?}", cpu.lanes()),
            Opened::Reference => threads,
        }
    }

    /// Why the device is slower than the one that was asked for, if it is.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// Founds a world for each start, to be stepped together, and runs their init functions.
    pub fn start(
        &self,
        model: &Model,
        starts: impl IntoIterator<Item = Start>,
    ) -> Result<Simulation> {
        let starts: Vec<Start> = starts.into_iter().take(MOST_WORLDS + 1).collect();
        let authority =
            self.pool.install(|| Authority::new(model, self.backend(), starts, self.limits))?;
        Ok(Simulation::new(authority, self.pool.clone()))
    }

    fn backend(&self) -> Arc<dyn Backend> {
        match &self.opened {
            Opened::Gpu(gpu) => gpu.clone(),
            Opened::Cpu(cpu) => cpu.clone(),
            Opened::Reference => Arc::new(Reference),
        }
    }
}

fn open_gpu(options: &Options) -> Result<Opened> {
    let Tuning { chunk_rows, binding_limit, .. } = options.tuning;
    let allow_software = options.device == Device::Gpu;
    Ok(Opened::Gpu(
        Gpu::open(GpuOptions { allow_software, adapter: None, chunk_rows, binding_limit })?.into(),
    ))
}

fn open_cpu(options: &Options, notices: &mut Vec<String>) -> Result<Opened> {
    let Tuning { chunk_rows, lanes, .. } = options.tuning;
    Ok(match Cpu::find(CpuOptions { chunk_rows, lanes, cache: None })? {
        Some(cpu) => Opened::Cpu(cpu.into()),
        None => {
            notices.push("`rustc` was not found, so this runs on the reference executor, with the same results but far more slowly; install Rust from https://rustup.rs".into());
            Opened::Reference
        }
    })
}

fn thread_pool(threads: Option<usize>) -> Result<ThreadPool> {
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

fn default_memory_limit() -> u64 {
    let Ok(mut system) = System::new() else { return Limits::default().memory };
    system.refresh_memory();
    // A job under Slurm or in a container is killed at its control group's limit.
    let own = Pid::from_u32(std::process::id());
    let nothing = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, nothing);
    let confined = system.process(own).and_then(Process::cgroup_limits);
    system.total_memory().min(confined.map_or(u64::MAX, |limits| limits.total_memory)) / 4 * 3
}
