//! Chooses and opens a device.

use std::path::Path;
use std::sync::Arc;

use myriad_cpu::{Cpu, CpuOptions};
use myriad_kernel::ir::Profile;
use myriad_kernel::{Code, Error, Result};
use myriad_recipe::Cancellation;
use myriad_world::executor::Backend;
use myriad_world::explain::Explanation;
use myriad_world::snapshot::Snapshot;
use myriad_world::{Finding, Limits, Mismatch, Model, Parity, Reference, Start};
use rayon::{ThreadPool, ThreadPoolBuilder};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

#[cfg(feature = "gpu")]
use crate::gpu::open as open_gpu;
use crate::opened::Opened;
use crate::options::{Device, Options, Tuning};

const MOST_THREADS: usize = 1024;
/// A kernel keeps its local arrays on the stack, for every lane. Untouched pages cost nothing.
const WORKER_STACK_BYTES: usize = 64 << 20;

/// An open device with its threads, on which simulations start. Cloning it is cheap.
#[derive(Clone)]
pub struct Runtime {
    opened: Opened,
    pub(crate) pool: Arc<ThreadPool>,
    pub(crate) limits: Limits,
    pub(crate) options: Options,
    notices: Vec<String>,
}

impl Runtime {
    /// Opens the device that `options` asks for.
    pub fn open(options: &Options) -> Result<Self> {
        let mut notices = Vec::new();
        let opened = match options.device {
            Device::Reference => open_reference(),
            Device::Cpu => open_cpu(options, &mut notices)?,
            Device::Gpu => open_gpu(options)?,
            Device::Auto => open_gpu(options)
                .and_then(|gpu| gpu.strict_refusal.clone().map_or(Ok(gpu), Err))
                .or_else(|error| {
                    if error.code() != Code::NoGpu {
                        notices.push(format!(
                            "the GPU cannot be used, so this runs on the CPU: {error}"
                        ));
                    }
                    open_cpu(options, &mut notices)
                })?,
        };
        let limits = Limits {
            memory: options.memory_limit.unwrap_or_else(default_memory_limit),
            lease_ticks: options.tuning.lease_ticks,
            checkpoint_ticks: options.tuning.checkpoint_ticks,
        };
        let pool = thread_pool(options.threads)?.into();
        Ok(Self { opened, pool, limits, options: options.clone(), notices })
    }

    pub(crate) fn may_fall_back(&self) -> bool {
        self.device() == Device::Gpu && !self.options.stays_on_device
    }

    /// The same GPU as a new device, if it opens and is as good as it was.
    pub(crate) fn reopened_gpu(&self) -> Option<Self> {
        let opened = open_gpu(&self.options).ok()?;
        let is_as_good = opened.strict_refusal.is_none() || self.opened.strict_refusal.is_some();
        is_as_good.then(|| Self { opened, notices: Vec::new(), ..self.clone() })
    }

    pub(crate) fn on_cpu(&self) -> Result<Self> {
        let mut notices = Vec::new();
        Ok(Self { opened: open_cpu(&self.options, &mut notices)?, notices, ..self.clone() })
    }

    /// Loses a GPU as a reset by its driver would, to rehearse the recovery. Any thread may call it.
    pub fn destroy_device(&self) {
        self.opened.backend.destroy();
    }

    /// Runs `work` while this runtime's simulations submit nothing to a GPU, even in the middle of a
    /// tick. wgpu needs that to resize a surface. `work` must not itself use a simulation.
    pub fn hold_gpu(&self, work: impl FnOnce()) {
        let mut work = Some(work);
        self.opened.backend.hold(&mut || work.take().into_iter().for_each(|work| work()));
    }

    /// The device that was opened. It is never [`Device::Auto`].
    pub fn device(&self) -> Device {
        self.opened.device
    }

    /// The device in a few words, such as a GPU's name.
    pub fn description(&self) -> String {
        let threads = match self.pool.current_num_threads() {
            1 => "1 thread".into(),
            threads => format!("{threads} threads"),
        };
        match self.device() {
            Device::Gpu => self.opened.description.clone(),
            Device::Cpu => format!("{threads}, {}", self.opened.description),
            _ => threads,
        }
    }

    /// See [`Options::cancellation`].
    pub fn cancellation(&self) -> &Cancellation {
        &self.options.cancellation
    }

    /// How many kernels its device has had to compile so far.
    pub fn kernels_compiled(&self) -> usize {
        self.opened.backend.kernels_compiled()
    }

    /// Why the device is slower than the one that was asked for, if it is.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    /// Reads a snapshot's file, with this runtime's threads and within its memory limit.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Snapshot<'static>> {
        let path = path.as_ref();
        self.pool.install(|| Snapshot::load(path, self.limits.memory))
    }

    /// Runs one world here and on `trusted`, and compares them after each of `ticks` ticks.
    /// `None` means that they agree: bit for bit, or under `native` within the model's tolerances.
    ///
    /// ```
    /// use myriad::{Device, Model, Runtime};
    ///
    /// let model = Model::load("microbes")?;
    /// let (cpu, reference) = (Runtime::open(&Device::Cpu.into())?, Runtime::open(&Device::Reference.into())?);
    /// assert_eq!(cpu.parity(&reference, &model, &model.start(1), 10)?, None);
    /// # Ok::<(), myriad::Error>(())
    /// ```
    pub fn parity(
        &self,
        trusted: &Runtime,
        model: &Model,
        start: &Start,
        ticks: u32,
    ) -> Result<Option<Mismatch>> {
        if model.steward().is_some() {
            return self.parity_of_digests(trusted, model, start, ticks);
        }
        // A device that failed the self-test is just the one to examine.
        let sides = [self, trusted].map(|side| (side.opened.backend.clone(), side.limits));
        self.pool.install(|| Parity { model, start, sides }.check(ticks))
    }

    /// Runs one world for `ticks`, and reports where its floats lose amounts without a fault.
    pub fn check_numerics(&self, model: &Model, start: Start, ticks: u32) -> Result<Vec<Finding>> {
        let backend = self.backend_for(model)?;
        self.pool
            .install(|| myriad_world::check_numerics(model, backend, start, ticks, self.limits))
    }

    /// Checks that the device gives the strict profile's results. A GPU has been tested on opening.
    pub fn self_test(&self) -> Result<()> {
        if self.device() == Device::Gpu {
            return self.opened.strict_refusal.clone().map_or(Ok(()), Err);
        }
        self.pool.install(|| myriad_world::self_test(self.opened.backend.clone()))?.map_or(
            Ok(()),
            |mismatch| {
                Err(Error::new(Code::SelfTest, format!("the CPU fails the self-test {mismatch}"))
                    .help("please report it"))
            },
        )
    }

    /// A model's schedule on this runtime's threads, with the reason for each cut in it.
    pub fn explain(&self, model: &Model) -> Explanation {
        Explanation::of(model, self.pool.current_num_threads())
    }

    /// Times a plain copy of a large buffer, in bytes read plus written per second.
    pub fn copy_bandwidth(&self) -> Result<f64> {
        self.pool.install(|| self.opened.backend.copy_bandwidth())
    }

    pub(crate) fn backend_for(&self, model: &Model) -> Result<Arc<dyn Backend>> {
        match &self.opened.strict_refusal {
            Some(refusal) if model.profile() == Profile::Strict => Err(refusal.clone()),
            _ => Ok(self.opened.backend.clone()),
        }
    }
}

#[cfg(not(feature = "gpu"))]
fn open_gpu(_: &Options) -> Result<Opened> {
    Err(Error::new(Code::NoGpu, "this build of Myriad has no GPU executor")
        .help("build it with the feature `gpu`"))
}

fn open_reference() -> Opened {
    Opened {
        device: Device::Reference,
        backend: Arc::new(Reference),
        description: String::new(),
        strict_refusal: None,
    }
}

fn open_cpu(options: &Options, notices: &mut Vec<String>) -> Result<Opened> {
    let Tuning { chunk_rows, lanes, .. } = options.tuning;
    Ok(match Cpu::find(CpuOptions { chunk_rows, lanes, cache: None })? {
        Some(cpu) => Opened {
            device: Device::Cpu,
            description: format!("{:?}", cpu.lanes()),
            backend: Arc::new(cpu),
            strict_refusal: None,
        },
        None => {
            notices.push("`rustc` was not found, so this runs on the reference executor, with the same results but far more slowly; install Rust from https://rustup.rs".into());
            open_reference()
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
