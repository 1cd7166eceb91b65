//! Myriad's time per entity and its memory, at two sizes.

use std::process::{Command, Stdio};
use std::{env, fs};

use myriad::Simulation;
use myriad_benches::{Running, Threads, Workload};

use crate::arguments::Arguments;
use crate::{Result, median, print_header, print_row};

const ID_BYTES: u64 = 8;
const MOST_SLOWDOWN: f64 = 1.5;
const MOST_OVERHEAD: f64 = 2.0;

struct Sample {
    entities: f64,
    nanoseconds_per_entity: f64,
    /// Of components and ids, when there were most entities.
    state_bytes: f64,
    /// Of the indexes that the model declares, at that time.
    index_bytes: f64,
    /// Above what the process held before the model started. NaN where the system does not say.
    peak_bytes: f64,
}

impl Sample {
    fn in_new_process(workload: &Workload, size: u32, arguments: &Arguments) -> Result<Self> {
        let mut command = Command::new(env::current_exe()?);
        command.args(["sample", &size.to_string(), workload.name]);
        command.args(["--rounds", &arguments.rounds(workload).to_string()]);
        if let Some(threads) = arguments.threads {
            command.args(["--threads", &threads.to_string()]);
        }
        // Huge pages from `malloc` are for the peers, and would count as Myriad's memory.
        let output = command.env_remove("GLIBC_TUNABLES").stderr(Stdio::inherit()).output()?;
        let text = String::from_utf8(output.stdout)?;
        match text.split_whitespace().flat_map(str::parse).collect::<Vec<f64>>()[..] {
            [entities, nanoseconds_per_entity, state_bytes, index_bytes, peak_bytes] => {
                Ok(Self { entities, nanoseconds_per_entity, state_bytes, index_bytes, peak_bytes })
            }
            _ => {
                Err(format!("`{}` failed at size {size}: {}", workload.name, output.status).into())
            }
        }
    }

    fn memory(&self) -> String {
        if self.peak_bytes.is_nan() {
            return "unknown".into();
        }
        let [peak, state, index] =
            [self.peak_bytes, self.state_bytes, self.index_bytes].map(|own| own / 1e6);
        format!("{peak:.0} / ({state:.0} + {index:.0}) = {:.2}x", peak / (state + index))
    }
}

pub fn print_table(arguments: &Arguments, threads: &Threads) -> Result<()> {
    println!("Myriad at 1x and 10x the size ({}).", threads.runtime.description());
    println!("Memory is peak resident MB / (MB of components and ids + MB of indexes).\n");
    print_header(&[
        "Work",
        "Entities at 1x",
        "ns per entity at 1x",
        "At 10x",
        &format!("Ratio (target {MOST_SLOWDOWN}x)"),
        &format!("Memory at 1x (target {MOST_OVERHEAD}x)"),
        "At 10x",
    ]);
    for workload in &arguments.workloads {
        let size = workload.scaled_from.expect("the filter keeps only rows that scale");
        let small = Sample::in_new_process(workload, size, arguments)?;
        let large = Sample::in_new_process(workload, 10 * size, arguments)?;
        print_row(&[
            workload.name.into(),
            small.entities.to_string(),
            format!("{:.2}", small.nanoseconds_per_entity),
            format!("{:.2}", large.nanoseconds_per_entity),
            format!("{:.2}x", large.nanoseconds_per_entity / small.nanoseconds_per_entity),
            small.memory(),
            large.memory(),
        ]);
    }
    Ok(())
}

/// Prints the fields of a [`Sample`].
pub fn print_sample(arguments: &Arguments, size: u32, threads: &Threads) -> Result<()> {
    let workload = arguments.workloads[0];
    let bytes_before = resident_bytes("VmRSS:");
    let mut simulation = workload.start_cold(size, threads)?;
    let count = Simulation::all_entities;
    // The peak of memory belongs with the peak of the population, which may come early.
    let mut most = (count(&simulation), index_bytes(&mut simulation)?);
    let mut note = |simulation: &mut Simulation| {
        if count(simulation) > most.0 {
            most = (count(simulation), index_bytes(simulation).expect("it has been read before"));
        }
    };
    for _ in 0..workload.warm_up_ticks {
        simulation.step(1)?;
        note(&mut simulation);
    }
    let nanoseconds = median((0..arguments.rounds(workload)).map(|_| {
        let (before, ticks) = (count(&simulation), workload.ticks_per_round);
        let nanoseconds = simulation.time(ticks).as_nanos() as f64;
        let after = count(&simulation);
        note(&mut simulation);
        nanoseconds / f64::from(ticks) / before.midpoint(after) as f64
    }));
    let (most_entities, index_bytes) = most;
    let state_bytes = workload.component_bytes(size, most_entities) + ID_BYTES * most_entities;
    let peak_bytes = resident_bytes("VmHWM:") - bytes_before;
    println!("{} {nanoseconds} {state_bytes} {index_bytes} {peak_bytes}", count(&simulation));
    Ok(())
}

/// The columns in which the plan keeps spaces, ranks and claims, with no room to spare.
fn index_bytes(simulation: &mut Simulation) -> Result<u64> {
    let (plan, mut words) = (simulation.model().plan(true).clone(), 0);
    simulation.read_worlds(|_, state| {
        words += plan.index_words(&state.books);
        Ok(())
    })?;
    Ok(4 * words)
}

/// A line of Linux's account of this process. NaN on other systems.
fn resident_bytes(label: &str) -> f64 {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let line = status.lines().find_map(|line| line.strip_prefix(label));
    let kibibytes = line.and_then(|line| line.split_whitespace().next()?.parse().ok());
    1024.0 * kibibytes.unwrap_or(f64::NAN)
}
