//! How a runtime is asked for.

use std::fmt;
use std::str::FromStr;

use myriad_cpu::Lanes;
use myriad_kernel::{Code, Error, Result};
use myriad_recipe::Cancellation;

use crate::Appointment;

/// Where systems run. All give the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Device {
    /// A hardware GPU that passes the self-test if there is one, and otherwise the CPU.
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

/// Overrides for tests and experiments with speed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tuning {
    /// The rows in a chunk, a power of two.
    pub chunk_rows: Option<u32>,
    /// The ticks that a device runs between commits.
    pub lease_ticks: Option<u32>,
    /// The least ticks between checkpoints in memory.
    pub checkpoint_ticks: Option<u32>,
    /// The most bytes in one GPU buffer.
    pub binding_limit: Option<u64>,
    /// The CPU's instruction set.
    pub lanes: Option<Lanes>,
    /// Whether a GPU takes the self-test even if it has passed before.
    pub repeats_self_test: bool,
}

impl From<Device> for Options {
    fn from(device: Device) -> Self {
        Self { device, ..Self::default() }
    }
}
