//! How a device is asked for.

use std::fmt;
use std::str::FromStr;

use myriad_cpu::Lanes;
use myriad_kernel::{Code, Error, Result};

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
