//! The options that ask for outputs, and their checks.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use clap::Args;
use myriad::formats::{NewFile, TableFormat};
use myriad::{Code, Error, Model, Result, TableView};

use super::grids::GridFiles;
use super::lineage::LineageArguments;
use super::projection::ProjectionArguments;
use super::stream::CheckedStream;
use super::{CheckedOutputs, Outputs, Past, Rest};
use crate::chart::{Line, PlotArguments};
use crate::output;

#[derive(Args)]
pub struct OutputArguments {
    /// Write the metrics of every tick to this .csv or .parquet file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Keep the metrics and the projection of every N-th tick only
    #[arg(long, value_name = "N", default_value_t = NonZeroU32::MIN)]
    every: NonZeroU32,
    /// Write the events that systems emit to this .csv, .parquet or .jsonl file
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// At the end, write each entity of a kind, or each cell of a grid, to a .csv or .parquet file
    #[arg(long, value_name = "KIND=FILE", value_parser = named_file)]
    table: Vec<(String, PathBuf)>,
    /// At the end, write a field of a grid to a .tif, .asc or .png file; {seed} and {tick} are filled in
    #[arg(long, value_name = "FIELD=FILE", value_parser = named_file)]
    grid: Vec<(String, PathBuf)>,
    /// Also write the tables and grids at every N-th tick
    #[arg(long, value_name = "N")]
    state_every: Option<NonZeroU32>,
    #[command(flatten)]
    plot: PlotArguments,
    #[command(flatten)]
    projection: ProjectionArguments,
    #[command(flatten)]
    lineage: LineageArguments,
    /// Record the run in this JSON file, from which `myriad verify` repeats it
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,
    /// Write a timeline of what ran where to this JSON file, which Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
}

fn named_file(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (name, file) = text.split_once('=').ok_or("it must be a name, `=`, and a file")?;
    Ok((name.trim().into(), file.into()))
}

impl OutputArguments {
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let named = self.table.iter().chain(&self.grid).map(|(_, path)| path);
        let own = self.out.iter().chain(&self.events).chain(named).chain(&self.manifest);
        own.chain(&self.trace)
            .map(PathBuf::as_path)
            .chain(self.plot.path())
            .chain(self.projection.path())
            .chain(self.lineage.path())
    }

    pub fn wants_lineage(&self) -> bool {
        self.lineage.path().is_some()
    }

    /// Refuses what cannot or should not be written, before any work is done.
    pub fn check(&self, model: &Model, past: Past) -> Result<CheckedOutputs> {
        self.check_options()?;
        let plot = self.plot.check(model)?;
        for path in [self.plot.path(), self.manifest.as_deref(), self.trace.as_deref()]
            .into_iter()
            .flatten()
        {
            output::check_free(path, past.overwrite)?;
            NewFile::create(path)?;
        }
        let grids = self.grid.iter().map(|(field, pattern)| GridFiles::new(model, field, pattern));
        let rest = Rest {
            grids: grids.collect::<Result<_>>()?,
            plot: plot.map(|plot| (Line::new(String::new(), &plot.metrics), plot)),
            manifest: self.manifest.clone(),
            trace_path: self.trace.clone(),
            trace: None,
            snapshot: past.resumed.map(|(_, path)| path.into()),
            provenance: None,
            every: self.every,
            state_every: self.state_every,
            measured: past.resumed.map(|(snapshot, _)| snapshot.tick),
            saves: past.saves,
            overwrite: past.overwrite,
        };
        let table = |(name, path): &(String, PathBuf)| {
            let view = TableView::new(model, name)?;
            let section =
                format!("--table {name} {}", path.extension().unwrap_or_default().display());
            Ok((view.clone(), CheckedStream::of_rows(section, path, view.columns(), past)?))
        };
        let events = |path: &PathBuf| match path.extension() {
            Some(own) if own.eq_ignore_ascii_case("jsonl") => {
                CheckedStream::of_lines("--events".into(), path, past)
            }
            _ => {
                TableFormat::of(path)
                    .map_err(|error| error.help("rename it; `.jsonl` also serves"))?;
                CheckedStream::of_rows("--events".into(), path, model.event_columns(), past)
            }
        };
        let metrics = |path: &PathBuf| {
            CheckedStream::of_rows("--out".into(), path, model.metric_columns(), past)
        };
        Ok(Outputs {
            tables: self.table.iter().map(table).collect::<Result<_>>()?,
            metrics: self.out.as_ref().map(metrics).transpose()?,
            events: self.events.as_ref().map(events).transpose()?,
            projection: self.projection.check(model, past)?,
            lineage: self.lineage.check(model, past)?,
            rest,
        })
    }

    fn check_options(&self) -> Result<()> {
        let paths: Vec<&Path> = self.paths().collect();
        let mut numbered = paths.iter().enumerate();
        let shared = numbered.find(|(at, path)| {
            paths[..*at].iter().any(|own| myriad::formats::is_same_file(own, path))
        });
        let (message, help) = match shared {
            Some((_, path)) => {
                (format!("`{}` cannot hold two outputs", path.display()), "give each its own file")
            }
            None if self.state_every.is_some() && self.table.is_empty() && self.grid.is_empty() => {
                ("`--state-every` has nothing to write".into(), "add `--table` or `--grid`")
            }
            None => return Ok(()),
        };
        Err(Error::new(Code::Usage, message).help(help))
    }
}
