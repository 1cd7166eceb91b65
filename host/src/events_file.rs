//! `--events`: what the systems emit, as a line of JSON for each event.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use myriad::{Measurement, Result, Simulation};
use serde_json::{Map, Value, json};

use crate::output::unwritable;

pub struct EventsFile {
    path: PathBuf,
    writer: BufWriter<File>,
}

impl EventsFile {
    pub fn create(path: &Path) -> Result<Self> {
        Ok(Self {
            path: path.into(),
            writer: BufWriter::new(File::create(path).map_err(|error| unwritable(path, &error))?),
        })
    }

    /// Adds committed ticks. They reach the file at once, so a later error loses none of them.
    pub fn write(&mut self, simulation: &Simulation, measurements: &[Measurement]) -> Result<()> {
        self.write_lines(simulation, measurements).map_err(|error| unwritable(&self.path, &error))
    }

    fn write_lines(
        &mut self,
        simulation: &Simulation,
        measurements: &[Measurement],
    ) -> io::Result<()> {
        for measurement in measurements {
            for event in &measurement.events {
                // Numbers and truth values are JSON as they are shown; an entity's id is text.
                let fields: Map<String, Value> = event
                    .fields()
                    .map(|(path, shown)| {
                        (path.into(), shown.parse().unwrap_or(Value::String(shown)))
                    })
                    .collect();
                let seed = simulation.starts()[event.world].seed;
                writeln!(
                    self.writer,
                    "{}",
                    json!({ "seed": seed, "tick": measurement.tick, "event": event.name(), "fields": fields })
                )?;
            }
        }
        self.writer.flush()
    }
}
