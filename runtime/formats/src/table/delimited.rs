//! CSV and its kin, as people save them.

use std::path::Path;

use csv::{ReaderBuilder, StringRecord};
use myriad_kernel::{Code, Error, Result};

use super::numbers::{DecimalMark, Notation};
use super::{Table, Wanted};
use crate::files;

const DELIMITERS: [u8; 5] = *b",;\t| ";
/// How far down the header may be, below titles and notes.
const MOST_ROWS_ABOVE: usize = 100;
const MOST_BYTES_ABOVE: usize = 1 << 20;
const SUMMARY_LABELS: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];

/// The rows of a text under one delimiter.
struct Rows<'a> {
    text: &'a str,
    delimiter: u8,
    reader: csv::Reader<&'a [u8]>,
    record: StringRecord,
    /// Where the current row begins, from 1.
    line: u32,
    /// How many empty lines came just before it.
    lines_skipped: usize,
    /// The current row as it is written.
    raw: &'a str,
}

impl<'a> Rows<'a> {
    fn new(text: &'a str, delimiter: u8) -> Self {
        let mut builder = ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(delimiter);
        let (reader, record) = (builder.from_reader(text.as_bytes()), StringRecord::new());
        Self { text, delimiter, reader, record, line: 0, lines_skipped: 0, raw: "" }
    }

    fn advance(&mut self) -> bool {
        let before = self.reader.position().clone();
        let more = self.reader.read_record(&mut self.record).expect("it is UTF-8, in memory");
        let passed = &self.text[before.byte() as usize..self.reader.position().byte() as usize];
        self.raw = passed.trim_start_matches('\n');
        self.lines_skipped = passed.len() - self.raw.len();
        self.line = before.line() as u32 + self.lines_skipped as u32;
        more
    }

    fn cells(&self) -> impl Iterator<Item = &str> {
        // A quote is not seen as one after a space, as in `1, "doe"`.
        let cells = self.record.iter().map(|cell| match cell.trim_start().len() < cell.len() {
            true => cell.trim().trim_matches('"').trim(),
            false => cell.trim(),
        });
        // Spaces come in runs, and numpy begins its header with `#`.
        cells.filter(|cell| self.delimiter != b' ' || !matches!(*cell, "" | "#"))
    }

    fn is_blank(&self) -> bool {
        self.cells().all(str::is_empty)
    }

    fn owned_cells(&self) -> Vec<String> {
        self.cells().map(String::from).collect()
    }
}

/// A row that may be the header.
#[derive(Default)]
struct Candidate {
    delimiter: u8,
    names: Vec<String>,
    /// The header's line. For a file without one, the line before the first row.
    line: u32,
}

/// The first row that has all the wanted names, or failing that the one with the most.
fn find_header(text: &str, wanted: Wanted) -> Candidate {
    let top = &text[..text.floor_char_boundary(MOST_BYTES_ABOVE)];
    let (mut best, mut best_rank) = (Candidate::default(), None);
    for delimiter in DELIMITERS {
        let mut rows = Rows::new(top, delimiter);
        for _ in 0..MOST_ROWS_ABOVE {
            if !rows.advance() {
                break;
            }
            let cells = rows.owned_cells();
            let score = wanted.score(&cells).min(wanted.full_score());
            let named = cells.iter().filter(|cell| !cell.is_empty()).count();
            // The corner of a matrix is empty.
            let named = named + usize::from(score == 0 && named > 1 && cells[0].is_empty());
            // A title is words between spaces, and a note above the header is narrower than it.
            let rank = Some((score, delimiter != b' ', named, cells.len()));
            if rank > best_rank {
                (best, best_rank) = (Candidate { delimiter, names: cells, line: rows.line }, rank);
            }
        }
    }
    best
}

/// The layout of a file that begins with a row of numbers, if this one does.
fn find_bare_numbers(text: &str, names: &[&str]) -> Option<Candidate> {
    let is_remark = |line: &str| line.trim().is_empty() || line.starts_with('#');
    let (line, first) = (0..).zip(text.lines()).find(|(_, line)| !is_remark(line))?;
    let delimiter = *b";\t| ,"
        .iter()
        .find(|own| first.trim().contains(char::from(**own)))
        .filter(|own| **own != b' ' || !first.contains(", "))
        .unwrap_or(&b',');
    let mut rows = Rows::new(first, delimiter);
    rows.advance();
    let is_number = |cell: &str| cell.replace(',', ".").parse::<f64>().is_ok();
    let names = names.iter().map(|name| (*name).into()).collect();
    rows.cells().all(is_number).then_some(Candidate { delimiter, names, line })
}

pub(super) fn read(path: &Path, wanted: Wanted, decimal: Option<DecimalMark>) -> Result<Table> {
    let text = files::read_text(path)?;
    let mut header = find_header(&text, wanted);
    if let (Wanted::InOrder(names), 0) = (wanted, wanted.score(&header.names)) {
        header = find_bare_numbers(&text, names).unwrap_or(header);
    }
    let columns = wanted.locate(path, &header.names)?;
    let mut table = Table::new(path, columns.iter().map(|at| header.names[*at].clone()).collect());
    read_rows(&mut Rows::new(&text, header.delimiter), &header, &columns, &mut table)?;

    let usual = if header.delimiter == b';' { DecimalMark::Comma } else { DecimalMark::Point };
    let cells = (0..table.rows()).flat_map(|row| (0..columns.len()).map(move |at| (row, at)));
    let infer = || Notation::infer(cells.map(|(row, column)| table.text(row, column)), usual);
    table.notation = decimal.map_or_else(infer, Notation::Declared);
    Ok(table)
}

fn read_rows(
    rows: &mut Rows,
    header: &Candidate,
    columns: &[usize],
    table: &mut Table,
) -> Result<()> {
    let path = table.path.clone();
    let refuse = |line: u32, fault: &str, help: &str| {
        Err(Error::new(Code::Input, format!("`{}`, row {line}: {fault}", path.display()))
            .help(help))
    };
    let width = header.names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    let (mut follows_blank, mut is_summary) = (false, false);
    while rows.advance() {
        if rows.line <= header.line {
            continue;
        }
        if rows.raw.trim_end().contains('\n') && rows.raw.matches('"').count() % 2 == 1 {
            return refuse(rows.line, "a quote opens here and never closes", "close or remove it");
        }
        follows_blank |= rows.lines_skipped > 0;
        // In a table of one column, pandas writes a missing value as two quotes.
        if rows.is_blank() && (width > 1 || !rows.raw.contains('"')) {
            follows_blank = true;
            continue;
        }
        if std::mem::take(&mut follows_blank) && width == 1 && table.rows() > 0 {
            let fault = "the blank row above could be a missing value, or no row at all";
            return refuse(rows.line, fault, "remove it, or write `NA` there");
        }
        let cells: Vec<&str> = rows.cells().collect();
        if cells.len() < width || cells[width..].iter().any(|cell| !cell.is_empty()) {
            let fault = format!("it has {} cells, and the table has {width} columns", cells.len());
            let help = match table.rows() == 0 && cells.len() == width + 1 {
                true => {
                    "quote any cell that holds the separator; from R, write with `row.names = FALSE`"
                }
                false => {
                    "give each row a cell for each column, quote any cell that holds the \
                        separator, and remove notes below the header"
                }
            };
            return refuse(rows.line, &fault, help);
        }
        let label = cells.iter().find(|cell| !cell.is_empty()).unwrap_or(&"").trim_end_matches(':');
        is_summary = SUMMARY_LABELS.iter().any(|own| own.eq_ignore_ascii_case(label));
        table.lines.push(rows.line);
        columns.iter().try_for_each(|column| table.push(cells[*column]))?;
    }
    match table.lines.last().filter(|_| is_summary) {
        Some(line) => refuse(*line, "it looks like a summary of the rows above", "remove it"),
        None => Ok(()),
    }
}
