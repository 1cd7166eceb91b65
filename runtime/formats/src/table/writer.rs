//! Writes tidy tables, row by row, in constant memory.

use std::fmt::{self, Write as _};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use myriad_kernel::{Code, Error, Result};

use super::parquet_writer::ParquetWriter;
use crate::files::unwritable;

/// A format that tables are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// A float has the fewest digits that give it back exactly, and a missing cell is nothing.
impl fmt::Display for Cell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => Ok(()),
            Self::Bool(truth) => truth.fmt(f),
            Self::Integer(integer) => integer.fmt(f),
            Self::Unsigned(unsigned) => unsigned.fmt(f),
            Self::Float(float) => write!(f, "{float:?}"),
            Self::Double(double) => write!(f, "{double:?}"),
            Self::Text(text) => f.write_str(text),
        }
    }
}

/// A table on its way to a file.
pub struct TableWriter {
    path: PathBuf,
    sink: Sink,
}

enum Sink {
    /// With room to spell a cell in.
    Csv(Box<csv::Writer<Box<dyn Write + Send>>>, String),
    Parquet(Box<ParquetWriter>),
}

type Failure = Box<dyn std::error::Error>;

impl TableWriter {
    /// Starts a table in `file`, in the format that `path` stands for.
    pub fn new(path: &Path, file: File, columns: &[(String, CellType)]) -> Result<Self> {
        if TableFormat::of(path)? == TableFormat::Parquet {
            let writer = ParquetWriter::new(file, columns);
            let writer = writer.map_err(|error| unwritable(path, &error))?;
            return Ok(Self { path: path.into(), sink: Sink::Parquet(writer.into()) });
        }
        let mut table = Self::csv_rows(path, file);
        table.write_row(columns.iter().map(|(name, _)| Cell::Text(name)))?;
        Ok(table)
    }

    /// Writes rows of CSV with no header.
    pub fn csv_rows(path: &Path, out: impl Write + Send + 'static) -> Self {
        let writer = csv::Writer::from_writer(Box::new(out) as Box<dyn Write + Send>);
        Self { path: path.into(), sink: Sink::Csv(writer.into(), String::new()) }
    }

    /// Adds a row, with a cell for each column.
    pub fn write_row<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) -> Result<()> {
        let cells = &mut cells.into_iter();
        self.attempt(|sink| match sink {
            Sink::Csv(writer, text) => write_csv_row(writer, text, cells),
            Sink::Parquet(writer) => Ok(writer.write_row(cells)?),
        })
    }

    /// Hands the rows of a CSV file to the system. Parquet keeps its rows until it has a group.
    pub fn flush(&mut self) -> Result<()> {
        self.attempt(|sink| match sink {
            Sink::Csv(writer, _) => Ok(writer.flush()?),
            Sink::Parquet(_) => Ok(()),
        })
    }

    /// Ends the file. Parquet cannot be read before that.
    pub fn finish(mut self) -> Result<()> {
        self.attempt(|sink| match sink {
            Sink::Csv(writer, _) => Ok(writer.flush()?),
            Sink::Parquet(writer) => Ok(writer.finish()?),
        })
    }

    fn attempt(&mut self, write: impl FnOnce(&mut Sink) -> Result<(), Failure>) -> Result<()> {
        write(&mut self.sink).map_err(|error| unwritable(&self.path, &error))
    }
}

fn write_csv_row(
    writer: &mut csv::Writer<Box<dyn Write + Send>>,
    text: &mut String,
    cells: &mut dyn Iterator<Item = Cell>,
) -> Result<(), Failure> {
    for cell in cells {
        text.clear();
        // A spreadsheet runs a cell that starts like a formula, unless an apostrophe marks it as text.
        if matches!(cell, Cell::Text(own) if own.trim_start().starts_with(['=', '+', '-', '@'])) {
            text.push('\'');
        }
        write!(text, "{cell}")?;
        writer.write_field(&*text)?;
    }
    Ok(writer.write_record(None::<&[u8]>)?)
}
