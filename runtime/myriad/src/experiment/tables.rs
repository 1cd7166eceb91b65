//! The columns and rows of a sweep's tables.

use std::path::Path;

use myriad_formats::{Cell, CellType, NewFile, TableWriter};
use myriad_kernel::{Code, Error, Result};
use myriad_world::{Columns, Parameters};

use super::journal::End;
use super::merge::RunResult;
use super::sweep::Sweep;

const OWN_COLUMNS: [&str; 8] =
    ["run", "setting", "replicate", "seed", "tick", "status", "digest", "reason"];
/// In `wolf-sheep`, `sheep` is both a parameter and a metric.
const FINAL: &str = "final_";

/// A table that gets its name once it is whole.
pub(super) struct Draft<'a> {
    sweep: &'a Sweep,
    new: NewFile,
    rows: Rows,
    content: Content,
}

enum Content {
    /// With the setting of the last run, and its values.
    Runs(u64, Parameters),
    Metrics,
    Events,
}

struct Rows {
    writer: TableWriter,
    /// The types of the columns that a journal holds as text.
    journaled: Vec<CellType>,
}

impl Rows {
    fn write(&mut self, before: &[Cell], journaled: &str, after: &[Cell]) -> Result<()> {
        let texts = journaled.split(',').chain(std::iter::repeat(""));
        let cells = self.journaled.iter().zip(texts).map(|(own, text)| own.parse(text));
        let cells: Vec<Cell> = cells.collect::<Option<_>>().ok_or_else(|| {
            Error::new(Code::Input, format!("a journal has the row `{journaled}`"))
                .help("remove the damaged file from `parts`, and run the sweep again")
        })?;
        self.writer.write_row(before.iter().chain(&cells).chain(after).copied())
    }
}

fn columns(names: &[&str], cell_type: CellType) -> Columns {
    names.iter().map(|name| ((*name).into(), cell_type)).collect()
}

/// Every parameter, and the file of every input that the runs read.
fn setting<'p>(
    sweep: &Sweep,
    parameters: &'p Parameters,
) -> impl Iterator<Item = (&'p str, CellType, Cell<'p>)> {
    let inputs = parameters.input_files().filter(|(name, _)| sweep.plan.provenance.reads(name));
    let inputs = inputs
        .map(|(name, file)| (name, CellType::Text, Cell::Text(file.to_str().unwrap_or_default())));
    parameters.cells().map(|(name, own, cell)| (name, own, cell as Cell<'p>)).chain(inputs)
}

/// The columns of `runs.csv` before the metrics, those, and the one after them.
fn run_columns(sweep: &Sweep, parameters: &Parameters) -> [Columns; 3] {
    let metrics = sweep.model.metric_columns().into_iter();
    let finals: Columns = metrics.map(|(name, own)| (format!("{FINAL}{name}"), own)).collect();
    let values = setting(sweep, parameters).map(|(name, cell_type, _)| {
        let is_taken = OWN_COLUMNS.contains(&name) || finals.iter().any(|(own, _)| own == name);
        (if is_taken { format!("params.{name}") } else { name.into() }, cell_type)
    });
    let before = [
        columns(&["run", "setting", "replicate"], CellType::Integer),
        columns(&["seed"], CellType::Unsigned),
        values.collect(),
        columns(&["tick"], CellType::Integer),
        columns(&["status", "digest"], CellType::Text),
    ];
    [before.concat(), finals, columns(&["reason"], CellType::Text)]
}

/// As [`run_columns`], for a table with rows along the way.
fn series_columns(mut own: Columns) -> [Columns; 3] {
    own.iter_mut()
        .filter(|(name, _)| name == "run")
        .for_each(|(name, _)| name.insert_str(0, "metrics."));
    [
        columns(&["run"], CellType::Integer),
        [columns(&["tick"], CellType::Integer), own].concat(),
        Vec::new(),
    ]
}

/// The columns of `runs.csv` that hold numbers which follow from a run: its place in the design, its
/// parameters and its metrics.
pub(super) struct Figures<'a> {
    sweep: &'a Sweep,
    parameters: Parameters,
    pub columns: Columns,
}

impl<'a> Figures<'a> {
    pub fn of(sweep: &'a Sweep) -> Result<Self> {
        let mut parameters = sweep.model.parameters();
        sweep.plan.provenance.apply(&mut parameters, |file| file.into())?;
        let [before, finals, _] = run_columns(sweep, &parameters);
        let columns = [&before[1..3], &before[4..][..parameters.cells().count()], &finals].concat();
        Ok(Self { sweep, parameters, columns })
    }

    /// What a run that came to this end has in them.
    pub fn texts(&mut self, run: u64, end: &End) -> Result<Vec<String>> {
        let (number, replicate) = self.sweep.place_of(run);
        self.sweep.apply(number, &mut self.parameters, |file| file.into())?;
        let values = self.parameters.cells().map(|(.., cell)| cell.to_string());
        let finals = end.values.split(',').chain(std::iter::repeat("")).map(String::from);
        let all = [number, replicate.into()]
            .map(|own| own.to_string())
            .into_iter()
            .chain(values)
            .chain(finals);
        Ok(all.take(self.columns.len()).collect())
    }
}

impl<'a> Draft<'a> {
    /// The table that the file's name stands for.
    pub fn new(sweep: &'a Sweep, path: &Path) -> Result<Self> {
        let (parts, content) = match path.file_stem().and_then(|stem| stem.to_str()) {
            Some("metrics") => (series_columns(sweep.model.metric_columns()), Content::Metrics),
            Some("events") => (series_columns(sweep.model.event_columns()), Content::Events),
            _ => {
                let mut parameters = sweep.model.parameters();
                sweep.plan.provenance.apply(&mut parameters, |file| file.into())?;
                (run_columns(sweep, &parameters), Content::Runs(0, parameters))
            }
        };
        let new = NewFile::create(path)?;
        let writer = TableWriter::new(path, new.file()?, &parts.concat())?;
        let rows = Rows { writer, journaled: parts[1].iter().map(|(_, own)| *own).collect() };
        Ok(Self { sweep, new, rows, content })
    }

    pub fn add(&mut self, result: &mut RunResult) -> Result<()> {
        let (Self { sweep, rows, content, .. }, run) = (self, Cell::Integer(result.run as i64));
        let Content::Runs(known, parameters) = content else {
            return result.entries(|entry| {
                let own = if matches!(content, Content::Metrics) {
                    &entry.metrics
                } else {
                    &entry.events
                };
                own.lines().try_for_each(|row| rows.write(&[run], row, &[]))
            });
        };
        let (number, replicate) = sweep.place_of(result.run);
        if std::mem::replace(known, number) != number {
            sweep.apply(number, parameters, |file| file.into())?;
        }
        let End { seed, tick, status, digest, values, reason } = &result.end;
        let [status, digest, reason] =
            [status, digest, reason].map(|own| CellType::Text.parse(own).unwrap_or(Cell::Missing));
        let ids = [
            run,
            Cell::Integer(number as i64),
            Cell::Integer(replicate.into()),
            Cell::Unsigned(*seed),
        ];
        let before = ids.into_iter().chain(setting(sweep, parameters).map(|(.., cell)| cell));
        let before: Vec<Cell> =
            before.chain([Cell::Integer((*tick).into()), status, digest]).collect();
        rows.write(&before, values, &[reason])
    }

    /// Whether the file of its name has just its bytes.
    pub fn matches_file(self) -> Result<bool> {
        self.rows.writer.finish()?;
        self.new.is_there()
    }

    pub fn keep(self, overwrite: bool) -> Result<()> {
        self.rows.writer.finish()?;
        self.new.keep(overwrite)
    }
}
