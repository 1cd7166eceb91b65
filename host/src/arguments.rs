//! The options that several subcommands share.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use bytesize::ByteSize;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use myriad::{
    Code, Device, Error, GpuOptions, Handles, MOST_WORLDS, Model, Options, Parameters, Result,
    Runtime, Start,
};

use crate::terminal;

/// A model, with its parameters.
#[derive(Args)]
pub struct ModelArguments {
    /// A bundled model's name, a model's folder or its model.toml, or a recipe file
    model: PathBuf,
    /// Set a parameter, or an input's file; a vector takes NAME=1,2
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<String>,
}

impl ModelArguments {
    pub fn load(&self) -> Result<(Model, Parameters)> {
        let model = Model::load(&self.model)?;
        let mut parameters = model.parameters();
        self.set.iter().try_for_each(|setting| parameters.assign(setting))?;
        Ok((model, parameters))
    }
}

/// Which worlds to run, and for how long.
#[derive(Args)]
pub struct WorldArguments {
    /// How many ticks to run
    #[arg(long, value_name = "N", default_value_t = 100)]
    pub ticks: u32,
    /// The seed of the first world
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    /// How many worlds to run together, with seeds S, S+1, ...
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = world_count_parser())]
    worlds: u64,
}

impl WorldArguments {
    pub fn starts(&self, parameters: &Parameters) -> Result<impl Iterator<Item = Start>> {
        let seeds = seeds(self.seed, self.worlds)?;
        Ok(seeds.map(|seed| Start { seed, parameters: parameters.clone() }))
    }
}

pub fn world_count_parser() -> impl TypedValueParser<Value = u64> {
    clap::value_parser!(u64).range(1..=MOST_WORLDS as u64)
}

/// The seeds of one world or more.
pub fn seeds(first: u64, worlds: u64) -> Result<RangeInclusive<u64>> {
    let last = first.checked_add(worlds - 1).ok_or_else(|| {
        let message = format!("{worlds} seeds from {first} run past the largest, {}", u64::MAX);
        Error::new(Code::Usage, message).help("start from a smaller `--seed`")
    })?;
    Ok(first..=last)
}

/// How much of the machine to use.
#[derive(Args)]
pub struct MachineArguments {
    /// How many CPU threads to use [default: one per core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// The most memory that the worlds may take, such as 500MB or 8GiB [default: 3/4 of the machine's]
    #[arg(long, value_name = "SIZE")]
    memory_limit: Option<ByteSize>,
    /// Which GPU to use, by the number that `myriad doctor` gives it [default: the best]
    #[arg(long, value_name = "N")]
    adapter: Option<usize>,
}

impl MachineArguments {
    /// The same options, for another process.
    pub fn as_options(&self) -> Vec<String> {
        let threads = self.threads.map(|threads| format!("--threads={threads}"));
        let memory = self.memory_limit.map(|size| format!("--memory-limit={}", size.as_u64()));
        let adapter = self.adapter.map(|adapter| format!("--adapter={adapter}"));
        [threads, memory, adapter].into_iter().flatten().collect()
    }

    /// Opens a device that is itself the subject, so that nothing may replace it.
    pub fn open(&self, device: Device) -> Result<Runtime> {
        self.open_with(device, true)
    }

    pub fn open_with(&self, device: Device, stays_on_device: bool) -> Result<Runtime> {
        self.open_from(Options { stays_on_device, ..device.into() })
    }

    /// The GPU to draw with. A software driver will do.
    pub fn gpu(&self) -> Result<Handles> {
        Handles::open(&GpuOptions {
            allow_software: true,
            adapter: self.adapter,
            ..Default::default()
        })
    }

    pub fn open_sharing(&self, device: Device, gpu: Handles) -> Result<Runtime> {
        self.open_from(Options { shared_gpu: Some(gpu), ..device.into() })
    }

    fn open_from(&self, options: Options) -> Result<Runtime> {
        let runtime = Runtime::open(&Options {
            adapter: self.adapter,
            threads: self.threads,
            memory_limit: self.memory_limit.map(|size| size.as_u64()),
            stewards: myriad_ecology::STEWARDS,
            ..options
        })?;
        runtime.notices().iter().for_each(|notice| terminal::notice(notice));
        Ok(runtime)
    }
}

pub fn device_parser() -> impl TypedValueParser<Value = Device> {
    PossibleValuesParser::new(Device::ALL.map(Device::name)).try_map(|name| name.parse::<Device>())
}
