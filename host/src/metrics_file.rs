//! `--out`: the metrics of every world after every tick, as CSV.

use std::fs::File;
use std::path::{Path, PathBuf};

use myriad::{Code, Error, Measurement, Result, Simulation};

pub struct MetricsFile {
    path: PathBuf,
    writer: csv::Writer<File>,
}

impl MetricsFile {
    /// Refuses a path that cannot or should not be written, before any work is done.
    pub fn check(path: &Path, overwrite: bool) -> Result<()> {
        let shown = path.display();
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv")) {
            return Err(Error::new(
                Code::Usage,
                format!("`--out` writes CSV, and `{shown}` does not end in `.csv`"),
            )
            .help("rename it"));
        }
        if !overwrite && path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) {
            return Err(Error::new(Code::Io, format!("`{shown}` already exists"))
                .help("choose another name, or pass `--overwrite`"));
        }
        Ok(())
    }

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
            for (start, values) in simulation.starts().iter().zip(&measurement.worlds) {
                let record = [start.seed.to_string(), measurement.tick.to_string()]
                    .into_iter()
                    .chain(values.iter().map(ToString::to_string));
                self.writer.write_record(record).map_err(|error| unwritable(&self.path, &error))?;
            }
        }
        self.writer.flush().map_err(|error| unwritable(&self.path, &error.into()))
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

fn unwritable(path: &Path, error: &csv::Error) -> Error {
    Error::new(Code::Io, format!("cannot write `{}`: {error}", path.display()))
        .help("check that its folder exists and has room")
}
