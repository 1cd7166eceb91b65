//! The command line.

use std::num::NonZeroU32;

use myriad_benches::{WORKLOADS, Workload};

use crate::Result;

pub const USAGE: &str = "\
Usage: cargo xtask <ratios|scaling> [FILTER] [--threads N] [--rounds N]

  ratios       Time Myriad and every peer, and print the ratios beside their targets
  scaling      Print Myriad's time per entity and its memory, at 1x and 10x the size
  FILTER       Run only the rows whose names contain this
  --threads N  The threads of each contender [default: one for each core]
  --rounds N   How many times to time each contender [default: the row's own]";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Help,
    Ratios,
    Scaling,
    /// One row at one size. `scaling` runs this in a new process, whose peak memory is the row's.
    Sample(u32),
}

pub struct Arguments {
    pub mode: Mode,
    /// Never empty.
    pub workloads: Vec<&'static Workload>,
    pub threads: Option<usize>,
    rounds: Option<u32>,
}

impl Arguments {
    pub fn parse(mut words: impl Iterator<Item = String>) -> Result<Self> {
        let mut mode = match words.next().as_deref() {
            None | Some("help" | "--help" | "-h") => Mode::Help,
            Some("ratios") => Mode::Ratios,
            Some("scaling") => Mode::Scaling,
            Some("sample") => Mode::Sample(count("sample", words.next())?),
            Some(other) => return Err(format!("there is no command `{other}`\n\n{USAGE}").into()),
        };
        let (mut filter, mut threads, mut rounds) = (None, None, None);
        while let Some(word) = words.next() {
            match word.as_str() {
                "--help" | "-h" => mode = Mode::Help,
                "--threads" => threads = Some(count(&word, words.next())? as usize),
                "--rounds" => rounds = Some(count(&word, words.next())?),
                _ if filter.is_none() && !word.starts_with("--") => filter = Some(word),
                _ => return Err(format!("`{word}` was not expected\n\n{USAGE}").into()),
            }
        }
        let workloads = matching(&filter.unwrap_or_default(), mode)?;
        Ok(Self { mode, workloads, threads, rounds })
    }

    pub fn rounds(&self, workload: &Workload) -> u32 {
        self.rounds.unwrap_or(workload.rounds)
    }
}

fn count(option: &str, value: Option<String>) -> Result<u32> {
    let count = value.and_then(|value| value.parse::<NonZeroU32>().ok());
    Ok(count.ok_or(format!("`{option}` takes a whole number above 0"))?.get())
}

fn matching(filter: &str, mode: Mode) -> Result<Vec<&'static Workload>> {
    let rows = WORKLOADS.iter().filter(|row| mode != Mode::Scaling || row.scaled_from.is_some());
    let matches: Vec<_> = rows.clone().filter(|row| row.name.contains(filter)).collect();
    if matches.is_empty() {
        let names = rows.map(|row| row.name).collect::<Vec<_>>().join(", ");
        return Err(format!("no row's name contains `{filter}`; the rows are {names}").into());
    }
    Ok(matches)
}
