//! Writes tidy tables, row by row, in constant memory.

use std::fmt;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use myriad_kernel::{Code, Error, Result};

use serde::{Deserialize, Serialize};

use super::parquet_writer::ParquetWriter;
use crate::files::unwritable;

/// A format that tables are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TableFormat {
    /// `.csv`
    Csv,
    /// `.parquet`
    Parquet,
}

impl TableFormat {
    /// The format that a file's name stands for.
    pub fn of(path: &Path) -> Result<Self> {
        let is_it = |format: &Self| {
            path.extension().is_some_and(|own| own.eq_ignore_ascii_case(format.extension()))
        };
        [Self::Csv, Self::Parquet].into_iter().find(is_it).ok_or_else(|| {
            let message = format!(
                "`{}` must end in `.csv` or `.parquet`, which is the format that it gets",
                path.display()
            );
            Error::new(Code::Usage, message).help("rename it")
        })
    }

    /// The ending of its files' names.
    pub fn extension(self) -> &'static str {
        if self == Self::Csv { "csv" } else { "parquet" }
    }
}

/// What a column holds, in the rows where it holds anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum CellType {
    Bool,
    Integer,
    Unsigned,
    Float,
    Double,
    Text,
}

/// One value of a row. It is missing, or else of its column's type.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Cell<'a> {
    Missing,
    Bool(bool),
    Integer(i64),
    Unsigned(u64),
    Float(f32),
    Double(f64),
    Text(&'a str),
}

impl CellType {
    /// The cell that prints as `text`, if there is one.
    pub fn parse(self, text: &str) -> Option<Cell<'_>> {
        Some(match self {
            _ if text.is_empty() => Cell::Missing,
            Self::Bool => Cell::Bool(text.parse().ok()?),
            Self::Integer => Cell::Integer(text.parse().ok()?),
            Self::Unsigned => Cell::Unsigned(text.parse().ok()?),
            Self::Float => Cell::Float(text.parse().ok()?),
            Self::Double => Cell::Double(text.parse().ok()?),
            Self::Text => Cell::Text(text),
        })
    }
}

impl Cell<'_> {
    /// A float has the fewest digits that give it back exactly, and a missing cell is nothing.
    #[inline]
    fn spell<T>(self, take: impl FnOnce(&str) -> T) -> T {
        match self {
            Self::Missing => take(""),
            Self::Bool(truth) => take(if truth { "true" } else { "false" }),
            Self::Integer(integer) => take(itoa::Buffer::new().format(integer)),
            Self::Unsigned(unsigned) => take(itoa::Buffer::new().format(unsigned)),
            // This is several times as quick. Outside these ranges it spells exponents another way.
            Self::Float(float) if (1e-4..1e7).contains(&float.abs()) || float == 0.0 => {
                take(zmij::Buffer::new().format_finite(float))
            }
            Self::Double(double) if (1e-4..1e15).contains(&double.abs()) || double == 0.0 => {
                take(zmij::Buffer::new().format_finite(double))
            }
            Self::Float(float) => take(&format!("{float:?}")),
            Self::Double(double) => take(&format!("{double:?}")),
            Self::Text(text) => take(text),
        }
    }
}

impl fmt::Display for Cell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.spell(|text| f.write_str(text))
    }
}

/// Rows of CSV, in memory.
#[derive(Default)]
pub struct CsvRows {
    bytes: Vec<u8>,
    /// Only text goes through this: a number needs no quotes, and it would take thrice as long.
    quoter: csv_core::Writer,
}

impl CsvRows {
    /// The first line of a table with these columns.
    pub fn heading(columns: &[(String, CellType)]) -> Vec<u8> {
        let mut rows = Self::default();
        rows.push(columns.iter().map(|(name, _)| Cell::Text(name)));
        rows.take()
    }

    /// Adds a row.
    pub fn push<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) {
        let start = self.bytes.len();
        cells.into_iter().for_each(|cell| {
            match cell {
                Cell::Text(text) => self.push_text(text),
                _ => cell.spell(|text| self.bytes.extend_from_slice(text.as_bytes())),
            }
            self.bytes.push(b',');
        });
        self.bytes.truncate(start.max(self.bytes.len().saturating_sub(1)));
        // Readers pass over a blank line.
        self.bytes.extend_from_slice(if self.bytes.len() == start { b"\"\"\n" } else { b"\n" });
    }

    fn push_text(&mut self, text: &str) {
        let is_quoted = self.quoter.should_quote(text.as_bytes());
        self.bytes.extend(is_quoted.then_some(b'"'));
        // A spreadsheet runs a cell that starts like a formula, unless an apostrophe marks it as text.
        self.bytes.extend(text.trim_start().starts_with(['=', '+', '-', '@']).then_some(b'\''));
        let start = self.bytes.len();
        self.bytes.resize(start + 2 * text.len(), 0);
        let (_, _, length) =
            csv_core::quote(text.as_bytes(), &mut self.bytes[start..], b'"', b'"', true);
        self.bytes.truncate(start + length);
        self.bytes.extend(is_quoted.then_some(b'"'));
    }

    /// Whether enough rows have gathered to be worth writing.
    pub fn is_full(&self) -> bool {
        self.bytes.len() > 1 << 20
    }

    /// The rows since it was last called.
    pub fn take(&mut self) -> Vec<u8> {
        let next = Vec::with_capacity(self.bytes.len());
        std::mem::replace(&mut self.bytes, next)
    }
}

/// A table on its way to a file.
pub struct TableWriter {
    path: PathBuf,
    sink: Sink,
}

enum Sink {
    Csv(File, Box<CsvRows>),
    Parquet(Box<ParquetWriter>),
}

impl TableWriter {
    /// Starts a table in `file`, in the format that `path` stands for.
    pub fn new(path: &Path, file: File, columns: &[(String, CellType)]) -> Result<Self> {
        Self::of_format(TableFormat::of(path)?, path, file, columns)
    }

    pub(super) fn of_format(
        format: TableFormat,
        path: &Path,
        mut file: File,
        columns: &[(String, CellType)],
    ) -> Result<Self> {
        let sink = match format {
            TableFormat::Csv => {
                file.write_all(&CsvRows::heading(columns))
                    .map_err(|error| unwritable(path, &error))?;
                Sink::Csv(file, Box::default())
            }
            TableFormat::Parquet => {
                let writer = ParquetWriter::new(file, columns);
                Sink::Parquet(writer.map_err(|error| unwritable(path, &error))?.into())
            }
        };
        Ok(Self { path: path.into(), sink })
    }

    /// Adds a row, with a cell for each column.
    pub fn write_row<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) -> Result<()> {
        let written = match &mut self.sink {
            Sink::Csv(file, rows) => {
                rows.push(cells);
                if rows.is_full() { file.write_all(&rows.take()) } else { Ok(()) }
            }
            Sink::Parquet(writer) => writer.write_row(&mut cells.into_iter()).map_err(Into::into),
        };
        written.map_err(|error| unwritable(&self.path, &error))
    }

    /// Ends the file, which is not whole before that.
    pub fn finish(mut self) -> Result<()> {
        let written = match &mut self.sink {
            Sink::Csv(file, rows) => file.write_all(&rows.take()),
            Sink::Parquet(writer) => writer.finish().map_err(Into::into),
        };
        written.map_err(|error| unwritable(&self.path, &error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_spelled_as_the_csv_crate_spells_them() {
        let texts = ["", "a", "a,b", "\"", "say \"so\"", "a\nb", "\r", " é "].map(Cell::Text);
        let numbers = [Cell::Missing, Cell::Integer(-7), Cell::Float(0.0), Cell::Double(1e-9)];
        let (cells, mut random) = ([&texts[..], &numbers].concat(), fastrand::Rng::with_seed(1));
        let mut trusted = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
        let mut rows = CsvRows::default();
        for _ in 0..2000 {
            let row =
                Vec::from_iter((0..random.usize(1..4)).map(|_| cells[random.usize(..cells.len())]));
            trusted.write_record(row.iter().map(Cell::to_string)).unwrap();
            rows.push(row);
        }
        assert_eq!(rows.take(), trusted.into_inner().unwrap());
    }

    #[test]
    fn a_float_comes_back_exactly_and_is_spelled_as_rust_spells_it_but_for_a_tie() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100_000 {
            let double = (random.f64() - 0.5) * 10f64.powi(random.i32(-8..20));
            let double = if random.bool() { double } else { double.round() };
            let float = double as f32;
            let [short, long] =
                [Cell::Float(float), Cell::Double(double)].map(|own| own.to_string());
            assert_eq!((short.parse(), long.parse()), (Ok(float), Ok(double)));
            assert_eq!(
                [short.len(), long.len()],
                [format!("{float:?}").len(), format!("{double:?}").len()],
                "{short}, {long}"
            );
        }
    }
}
