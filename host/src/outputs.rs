//! The files that a run writes as it goes.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use myriad::{Measurement, Model, Result, Simulation, Snapshot};
use serde::{Deserialize, Serialize};

use crate::output::{self, Destination, LineFile, Mark};
use crate::{events_file, metrics_file};

/// Lines wait in memory up to about this size, and never past the end of a lease.
const MOST_WAITING_BYTES: usize = 1 << 20;

#[derive(Args)]
pub struct OutputArguments {
    /// Write the metrics of every tick to this CSV file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write the events that systems emit to this file, a line of JSON for each
    #[arg(long, value_name = "FILE.jsonl")]
    events: Option<PathBuf>,
}

/// What an output holds.
#[derive(Clone)]
struct Format {
    /// The section of a snapshot that says how far it had got.
    section: &'static str,
    extension: &'static str,
    heading: Vec<u8>,
    rows: fn(&Simulation, &Measurement) -> Vec<u8>,
}

/// An output's section of a snapshot.
#[derive(Serialize, Deserialize)]
struct Progress {
    /// A file cannot be continued with other columns.
    heading_crc32: u32,
    #[serde(flatten)]
    mark: Mark,
}

/// Outputs that have been checked, and not yet touched.
pub struct CheckedOutputs(Vec<(Format, Destination)>);

pub struct Outputs(Vec<(Format, LineFile)>);

impl OutputArguments {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.out.iter().chain(&self.events)
    }

    /// Refuses what cannot or should not be written, before any work is done.
    pub fn check(
        &self,
        model: &Model,
        resumed: Option<&Snapshot>,
        overwrite: bool,
    ) -> Result<CheckedOutputs> {
        let metrics = Format {
            section: "--out",
            extension: "csv",
            heading: metrics_file::heading(model),
            rows: metrics_file::rows,
        };
        let events = Format {
            section: "--events",
            extension: "jsonl",
            heading: Vec::new(),
            rows: events_file::rows,
        };
        let check = |(path, format): (&PathBuf, Format)| {
            output::check_extension(path, format.extension)?;
            let mark = resumed.and_then(|snapshot| format.mark_in(snapshot));
            Ok((format, Destination::check(path, mark, overwrite)?))
        };
        let asked = [self.out.as_ref().zip(Some(metrics)), self.events.as_ref().zip(Some(events))];
        asked.into_iter().flatten().map(check).collect::<Result<_>>().map(CheckedOutputs)
    }
}

/// Whether a section of a snapshot is about an output, which is named after its option.
pub fn is_own_section(name: &str) -> bool {
    name.starts_with("--")
}

impl Format {
    fn mark_in(&self, snapshot: &Snapshot) -> Option<Mark> {
        let saved: Progress = serde_json::from_slice(snapshot.sections.get(self.section)?).ok()?;
        (saved.heading_crc32 == crc32fast::hash(&self.heading)).then_some(saved.mark)
    }
}

impl CheckedOutputs {
    pub fn open(self) -> Result<Outputs> {
        let open = |(format, destination): (Format, Destination)| {
            let mut file = destination.open()?;
            if file.is_empty() {
                file.append(&format.heading)?;
            }
            Ok((format, file))
        };
        self.0.into_iter().map(open).collect::<Result<_>>().map(Outputs)
    }
}

impl Outputs {
    /// Whether they need each tick measured.
    pub fn are_listening(&self) -> bool {
        !self.0.is_empty()
    }

    /// Adds the rows of a world's first state. A resumed run has written those before.
    pub fn write_first(&mut self, simulation: &mut Simulation) -> Result<()> {
        if self.0.iter().any(|(format, _)| !format.heading.is_empty()) {
            let first = simulation.measure()?;
            self.write(simulation, &[first])?;
        }
        Ok(())
    }

    /// Adds committed ticks.
    pub fn write(&mut self, simulation: &Simulation, measurements: &[Measurement]) -> Result<()> {
        for (format, file) in &mut self.0 {
            let mut lines = Vec::new();
            for measurement in measurements {
                lines.append(&mut (format.rows)(simulation, measurement));
                if lines.len() > MOST_WAITING_BYTES {
                    file.append(&std::mem::take(&mut lines))?;
                }
            }
            file.append(&lines)?;
        }
        Ok(())
    }

    /// Puts them on the disk, and returns the sections from which a resumed run continues them.
    pub fn sections(&mut self) -> Result<BTreeMap<String, Vec<u8>>> {
        let section = |(format, file): &mut (Format, LineFile)| {
            let progress =
                Progress { heading_crc32: crc32fast::hash(&format.heading), mark: file.mark()? };
            Ok((format.section.into(), serde_json::to_vec(&progress).expect("it is plain data")))
        };
        self.0.iter_mut().map(section).collect()
    }

    pub fn finish(self) {
        self.0.iter().for_each(|(_, file)| file.finish());
    }
}
