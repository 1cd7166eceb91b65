//! Tables: a row for each thing, and a named column for each variable.

mod delimited;
mod header;
mod numbers;
mod packing;
mod parquet_reader;
mod parquet_writer;
mod times;
mod writer;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use myriad_kernel::{Code, Error, Result};

use crate::files::{self, LARGEST_FILE, faulty, too_large};
pub use header::Wanted;
pub use numbers::DecimalMark;
use numbers::{Notation, Reading};
pub use packing::{pack_parquet, unpack_parquet};
pub use writer::{Cell, CellType, CsvRows, TableFormat, TableWriter};

/// The most rows in a table that is read.
pub const MOST_TABLE_ROWS: usize = 1 << 26;
/// How R, pandas, spreadsheets, databases and SAS write a missing value.
const MISSING: [&str; 9] = ["", "NA", "N/A", "#N/A", "<NA>", "NaN", "null", "None", "."];

/// What a table's file cannot say of itself.
#[derive(Clone, Debug, Default)]
pub struct TableOptions {
    /// The decimal mark. It is needed only where a number such as `1,234` could be either.
    pub decimal: Option<DecimalMark>,
    /// What marks a missing value, beside an empty cell, `NA` and the like.
    pub missing: Vec<String>,
}

/// Some columns of a file, as text.
#[derive(Debug)]
pub struct Table {
    path: PathBuf,
    names: Vec<String>,
    /// The cells end to end, row after row, and where each ends.
    text: String,
    ends: Vec<u32>,
    /// For a text file, the line on which each row begins.
    lines: Vec<u32>,
    notation: Notation,
    missing: Vec<String>,
}

/// Reads the wanted columns of a CSV or Parquet file.
pub fn read_table(path: &Path, wanted: Wanted, options: &TableOptions) -> Result<Table> {
    let table = match files::extension(path).as_str() {
        "parquet" | "pq" => parquet_reader::read(path, wanted)?,
        "xlsx" | "xls" | "ods" => {
            return Err(faulty(path, "is a workbook", "save the sheet as CSV UTF-8"));
        }
        _ => delimited::read(path, wanted, options.decimal)?,
    };
    Ok(Table { missing: options.missing.clone(), ..table })
}

pub(crate) fn means_missing(text: &str) -> bool {
    MISSING.iter().any(|marker| marker.eq_ignore_ascii_case(text))
}

/// As much of a user's text as a message should show.
pub(crate) fn excerpt(text: &str) -> String {
    let end = text.floor_char_boundary(60);
    let shown = text[..end].replace(char::is_control, " ");
    if end < text.len() { shown + "..." } else { shown }
}

impl Table {
    fn new(path: &Path, names: Vec<String>) -> Self {
        let (text, ends, lines, notation, missing) = Default::default();
        Self { path: path.into(), names, text, ends, lines, notation, missing }
    }

    fn push(&mut self, cell: impl Display) -> Result<()> {
        std::fmt::Write::write_fmt(&mut self.text, format_args!("{cell}"))
            .expect("a string takes any text");
        if self.text.len() + self.ends.len() > LARGEST_FILE as usize {
            return Err(too_large(&self.path, "too many bytes as text", LARGEST_FILE));
        }
        if self.ends.len() == MOST_TABLE_ROWS * self.names.len() {
            return Err(too_large(&self.path, "too many rows", MOST_TABLE_ROWS));
        }
        self.ends.push(self.text.len() as u32);
        Ok(())
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The names of the columns, as the file spells them.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        self.ends.len() / self.names.len()
    }

    /// A cell, without the spaces around it.
    pub fn text(&self, row: usize, column: usize) -> &str {
        let at = row * self.names.len() + column;
        let start = at.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..self.ends[at] as usize]
    }

    /// Whether a cell is empty, or says that its value is missing.
    pub fn is_missing(&self, row: usize, column: usize) -> bool {
        let text = self.text(row, column);
        let is_marker = |marker: &String| {
            marker.eq_ignore_ascii_case(text)
                || marker
                    .parse()
                    .is_ok_and(|marker| self.notation.read(text) == Reading::Is(marker))
        };
        means_missing(text) || self.missing.iter().any(is_marker)
    }

    /// A cell as a finite number, or `None` if it is missing.
    pub fn number(&self, row: usize, column: usize) -> Result<Option<f64>> {
        if self.is_missing(row, column) {
            return Ok(None);
        }
        let (fault, help) = match self.notation.read(self.text(row, column)) {
            Reading::Is(number) => return Ok(Some(number)),
            Reading::Ambiguous => (
                "could have a decimal mark or a thousands mark",
                "say which is the decimal mark, with `decimal = \".\"` or `decimal = \",\"`",
            ),
            Reading::Nothing => (
                "is not a number",
                "correct the cell; if it marks a missing value, list it under `missing`",
            ),
        };
        Err(self.error(row, column, fault).help(help))
    }

    /// Where a row is, as a spreadsheet numbers it.
    pub fn place(&self, row: usize) -> String {
        let number = self.lines.get(row).map_or(row + 1, |line| *line as usize);
        format!("`{}`, row {number}", self.path.display())
    }

    /// The error for a cell. `fault` goes on from the cell's text.
    pub fn error(&self, row: usize, column: usize, fault: impl Display) -> Error {
        let cell = match self.text(row, column) {
            "" => "the empty cell".into(),
            text => format!("`{}`", excerpt(text)),
        };
        let (place, column) = (self.place(row), &self.names[column]);
        Error::new(Code::Input, format!("{place}, column `{column}`: {cell} {fault}"))
    }
}
