//! `--out`: the metrics of every world after every tick, as CSV.

use std::fs::File;
use std::path::{Path, PathBuf};

use myriad::{Measurement, Result, Simulation};

use crate::output::unwritable;

pub struct MetricsFile {
    path: PathBuf,
    writer: csv::Writer<File>,
}

impl MetricsFile {
    pub fn create(path: &Path, simulation: &Simulation) -> Result<Self> {
        let unwritable = |error| unwritable(path, &error);
        let mut writer = csv::Writer::from_path(path).map_err(unwritable)?;
        writer
            .write_record(
                ["seed", "tick"].into_iter().chain(simulation.model().metric_names()).map(as_text),
            )
            .map_err(unwritable)?;
        Ok(Self { path: path.into(), writer })
    }

    /// Adds committed ticks. They reach the file at once, so a later error loses none of them.
    pub fn write(&mut self, simulation: &Simulation, measurements: &[Measurement]) -> Result<()> {
        for measurement in measurements {
            for (world, (start, values)) in
                simulation.starts().iter().zip(&measurement.worlds).enumerate()
            {
                if simulation.stopped_after(world).is_some_and(|last| measurement.tick > last) {
                    continue;
                }
                let record = [start.seed.to_string(), measurement.tick.to_string()]
                    .into_iter()
                    .chain(values.iter().map(ToString::to_string));
                self.writer.write_record(record).map_err(|error| unwritable(&self.path, &error))?;
            }
        }
        self.writer.flush().map_err(|error| unwritable(&self.path, &error))
    }
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe marks it as text.
fn as_text(name: &str) -> String {
    if name.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{name}")
    } else {
        name.to_owned()
    }
}
