//! `myriad doctor`.

use bytesize::ByteSize;
use clap::Args;
use indexmap::IndexMap;
use myriad::{AdapterSummary, Code, Device, Error, Options, Result, Runtime, Trial, Tuning};
use serde::Serialize;

use crate::terminal;

const PASSED: &str = "ok";

#[derive(Args)]
pub struct Doctor {
    /// Print one line of JSON for each device
    #[arg(long)]
    json: bool,
}

/// What was found out about one device.
#[derive(Serialize)]
struct Examination {
    device: &'static str,
    description: String,
    adapter: Option<Adapter>,
    /// The outcome of each check: `ok`, or what went wrong.
    checks: IndexMap<String, String>,
}

#[derive(Serialize)]
struct Adapter {
    number: usize,
    driver: String,
    api: String,
    software: bool,
    binding_bytes: u64,
    storage_buffers: u32,
    workgroup_threads: u32,
    timestamps: bool,
}

impl Doctor {
    pub fn execute(self) -> Result<()> {
        let (trials, adapters) = (Trial::all()?, myriad::adapters());
        if adapters.is_empty() {
            terminal::notice(
                "there is no GPU adapter; on Linux, a GPU needs its Vulkan driver and the Vulkan loader",
            );
        }
        let gpus = adapters
            .into_iter()
            .enumerate()
            .map(|(number, summary)| (Device::Gpu, Some((number, summary))));
        let mut failures = 0;
        for (device, adapter) in [(Device::Cpu, None)].into_iter().chain(gpus) {
            let examination = examine(device, adapter, &trials);
            failures += examination.checks.values().filter(|outcome| *outcome != PASSED).count();
            if self.json {
                terminal::print_json([&examination])?
            } else {
                terminal::print(examination.lines())?
            }
        }
        if failures > 0 {
            let message =
                format!("{} failed", terminal::counted(failures as u64, "check", "checks"));
            return Err(Error::new(Code::SelfTest, message)
                .help("use a device that passed, and please report this output"));
        }
        Ok(())
    }
}

fn examine(
    device: Device,
    adapter: Option<(usize, AdapterSummary)>,
    trials: &[Trial],
) -> Examination {
    let tuning = Tuning { repeats_self_test: true, ..Tuning::default() };
    let opened = Runtime::open(&Options {
        device,
        adapter: adapter.as_ref().map(|(number, _)| *number),
        stays_on_device: true,
        tuning,
        stewards: myriad_ecology::STEWARDS,
        ..Options::default()
    });
    let mut examination = Examination {
        device: device.name(),
        description: adapter.as_ref().map(|(_, summary)| summary.name.clone()).unwrap_or_default(),
        adapter: adapter.map(|(number, summary)| Adapter {
            number,
            driver: summary.driver,
            api: summary.backend,
            software: summary.is_software,
            binding_bytes: summary.binding_bytes,
            storage_buffers: summary.storage_buffers,
            workgroup_threads: summary.workgroup_threads,
            timestamps: summary.has_timestamps,
        }),
        checks: IndexMap::new(),
    };
    let failure = |error: Error| format!("FAILED: {}: {error}", error.code());
    match opened {
        Err(error) => drop(examination.checks.insert("opening".into(), failure(error))),
        Ok(runtime) => {
            runtime.notices().iter().for_each(|notice| terminal::notice(notice));
            (examination.device, examination.description) =
                (runtime.device().name(), runtime.description());
            examination.checks.insert(
                "self-test".into(),
                runtime.self_test().map_or_else(failure, |()| PASSED.into()),
            );
            for trial in trials {
                let outcome =
                    trial.run_golden(&runtime).map_or_else(failure, |digest| {
                        match digest.to_string() {
                            digest if digest == trial.golden_digest() => PASSED.into(),
                            digest => format!(
                                "FAILED: the digest is {digest}, not {}",
                                trial.golden_digest()
                            ),
                        }
                    });
                examination.checks.insert(trial.model.name().into(), outcome);
            }
        }
    }
    examination
}

impl Examination {
    fn lines(&self) -> Vec<String> {
        let mut lines = vec![format!("{}: {}", self.device, self.description)];
        if let Some(adapter) = &self.adapter {
            lines.push(format!(
                "  --adapter {}, {}, driver {}",
                adapter.number, adapter.api, adapter.driver
            ));
            let (binding, timestamps) =
                (ByteSize(adapter.binding_bytes), if adapter.timestamps { "with" } else { "no" });
            let Adapter { storage_buffers, workgroup_threads, .. } = adapter;
            lines.push(format!("  {storage_buffers} storage buffers of {binding}, {workgroup_threads} threads a workgroup, {timestamps} timestamps"));
        }
        let width = self.checks.keys().map(String::len).max().unwrap_or(0);
        lines.extend(
            self.checks.iter().map(|(check, outcome)| format!("  {check:<width$}  {outcome}")),
        );
        lines
    }
}
