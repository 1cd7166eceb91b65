//! An open device, with the options that it was asked for by. Those name stewards, whose turns take
//! a runtime, so the three are defined together.

use std::path::Path;
use std::sync::Arc;

use myriad_kernel::ir::Profile;
use myriad_kernel::{Code, Error, Result};
use myriad_recipe::Cancellation;
use myriad_world::ecs::World;
use myriad_world::executor::Backend;
use myriad_world::explain::Explanation;
use myriad_world::snapshot::Snapshot;
use myriad_world::{Finding, Limits, Model, Start};
use rayon::ThreadPool;

use crate::device::{Device, Tuning};
use crate::machine::{default_memory_limit, thread_pool};
use crate::opened::{Opened, open_cpu, open_reference};
use crate::sheet::Sheet;

/// How to run. No option changes a result.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Where systems run.
    pub device: Device,
    /// The GPU to use, as a position among the adapters. By default, the best.
    pub adapter: Option<usize>,
    /// The CPU threads to use. By default, one for each core.
    pub threads: Option<usize>,
    /// The most bytes that one simulation's worlds may take. By default, three quarters of the
    /// machine's memory, or of its control group's if that is less.
    pub memory_limit: Option<u64>,
    /// Whether a lost or full GPU is an error. By default the run goes on elsewhere, with a notice.
    pub stays_on_device: bool,
    /// A device of the caller's own, to use in place of opening one.
    #[cfg(feature = "gpu")]
    pub shared_gpu: Option<myriad_gpu::Handles>,
    /// The stewards that models may name.
    pub stewards: &'static [Appointment],
    /// Tells stewards to give up a turn that is under way. The tick before it is then rejected.
    pub cancellation: Cancellation,
    /// What the runtime otherwise chooses for itself.
    pub tuning: Tuning,
}

impl From<Device> for Options {
    fn from(device: Device) -> Self {
        Self { device, ..Self::default() }
    }
}

/// Takes turns with a model whose manifest has `steward = "name"`, for work that no kernel can do,
/// such as keeping a ledger. Each world of such a model is a [`World`].
///
/// It must keep its state in the world, and decide only by what is there. Snapshots, rewinds and
/// digests then cover all that it does. It may not add kinds or components to the model.
pub trait Steward: Send {
    /// The next tick, later than the world's, at which it takes a turn.
    fn next_turn(&self, world: &World) -> u32;

    /// Takes a turn. Every new world has one at tick 0. An error rejects the tick before it.
    fn take_turn(&mut self, world: &mut World, runtime: &Runtime) -> Result<()>;

    /// What it has to show of a world.
    fn sheets(&self, _world: &mut World) -> Result<Vec<Sheet>> {
        Ok(Vec::new())
    }
}

/// The name of a steward, and what makes one for a model.
pub type Appointment = (&'static str, fn(&Model) -> Result<Box<dyn Steward>>);

/// An open device with its threads, on which simulations start. Cloning it is cheap.
#[derive(Clone)]
pub struct Runtime {
    pub(crate) opened: Opened,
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
            Device::Cpu => open_cpu(options.tuning, &mut notices)?,
            Device::Gpu => open_gpu(options)?,
            Device::Auto => open_gpu(options)
                .and_then(|gpu| gpu.strict_refusal.clone().map_or(Ok(gpu), Err))
                .or_else(|error| {
                    if error.code() != Code::NoGpu {
                        notices.push(format!(
                            "the GPU cannot be used, so this runs on the CPU: {error}"
                        ));
                    }
                    open_cpu(options.tuning, &mut notices)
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
        Ok(Self { opened: open_cpu(self.options.tuning, &mut notices)?, notices, ..self.clone() })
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

    pub(crate) fn steward_of(&self, model: &Model) -> Result<Box<dyn Steward>> {
        let name = model.steward().unwrap_or_default();
        let (_, appoint) = self.options.stewards.iter().find(|(own, _)| *own == name).ok_or_else(|| {
            Error::new(Code::Unsupported, format!("this model needs the steward `{name}`, which this program lacks"))
                .help("list it in `Options::stewards`; `myriad_ecology::STEWARDS` has that of `genesis`")
        })?;
        appoint(model)
    }

    pub(crate) fn backend_for(&self, model: &Model) -> Result<Arc<dyn Backend>> {
        match &self.opened.strict_refusal {
            Some(refusal) if model.profile() == Profile::Strict => Err(refusal.clone()),
            _ => Ok(self.opened.backend.clone()),
        }
    }
}

#[cfg(feature = "gpu")]
fn open_gpu(options: &Options) -> Result<Opened> {
    crate::gpu::open(options.device, options.adapter, options.shared_gpu.as_ref(), options.tuning)
}

#[cfg(not(feature = "gpu"))]
fn open_gpu(_: &Options) -> Result<Opened> {
    Err(Error::new(Code::NoGpu, "this build of Myriad has no GPU executor")
        .help("build it with the feature `gpu`"))
}
