//! A file of rows that each begin with a seed and a tick, which a resumed run can continue.
//!
//! Parquet cannot be continued, nor read before it has been ended. So in a run that may be resumed
//! its rows go to a CSV file beside it, and are packed at the end.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use myriad::formats::{
    Cell, CellType, CsvRows, TableFormat, TableWriter, pack_parquet, unpack_parquet, unwritable,
};
use myriad::{Code, Columns, Error, Result};
use serde::{Deserialize, Serialize};

use super::Past;
use crate::output::{self, Destination, LineFile, Mark};
use crate::terminal;

/// An output's section of a snapshot.
#[derive(Serialize, Deserialize)]
struct Progress {
    /// A file cannot be continued with other columns.
    heading_crc32: u32,
    #[serde(flatten)]
    mark: Mark,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    state_tick: Option<u32>,
}

/// What is known of a stream before it is touched.
struct Outline {
    /// The section of a snapshot that says how far it had got.
    section: String,
    path: PathBuf,
    columns: Columns,
    heading: Vec<u8>,
    /// The file that holds its rows until they are packed as Parquet.
    loose_rows: Option<PathBuf>,
}

pub struct CheckedStream {
    outline: Outline,
    /// `None` for Parquet that is written as it is.
    destination: Option<Destination>,
    state_tick: Option<u32>,
}

pub struct Stream {
    outline: Outline,
    sink: Sink,
    /// For a table of the worlds' state, the tick at which it was last written.
    pub state_tick: Option<u32>,
}

enum Sink {
    Lines(LineFile, Box<CsvRows>),
    Parquet(TableWriter),
}

impl CheckedStream {
    pub fn of_lines(section: String, path: &Path, past: Past) -> Result<Self> {
        let (columns, heading, loose_rows) = Default::default();
        Self::continuable(
            Outline { section, path: path.into(), columns, heading, loose_rows },
            past,
        )
    }

    pub fn of_rows(section: String, path: &Path, own: Columns, past: Past) -> Result<Self> {
        let columns =
            [vec![("seed".into(), CellType::Unsigned), ("tick".into(), CellType::Integer)], own]
                .concat();
        let is_parquet = TableFormat::of(path)? == TableFormat::Parquet;
        let (heading, loose_rows) =
            (CsvRows::heading(&columns), is_parquet.then(|| path.with_added_extension("rows")));
        let outline = Outline { section, path: path.into(), columns, heading, loose_rows };
        if is_parquet && !past.saves && past.resumed.is_none() {
            output::check_free(path, past.overwrite)?;
            return Ok(Self { outline, destination: None, state_tick: None });
        }
        Self::continuable(outline, past)
    }

    fn continuable(outline: Outline, past: Past) -> Result<Self> {
        let Outline { section, path, columns, heading, loose_rows } = &outline;
        let saved = past.resumed.and_then(|(snapshot, _)| snapshot.sections.get(section));
        let saved = saved.and_then(|bytes| serde_json::from_slice::<Progress>(bytes).ok());
        let was_written = saved.is_some();
        let saved = saved.filter(|saved| saved.heading_crc32 == crc32fast::hash(heading));
        let mark = saved.as_ref().map(|saved| saved.mark);
        let is_taken = output::check_free(path, false).is_err();
        let why = match mark {
            Some(_) => "the saved run wrote another file, or this one has been changed",
            None => "the saved run wrote other columns",
        };
        let explained = |error: Error| match was_written && is_taken {
            true => {
                Error::new(Code::Io, format!("`{}` cannot be continued: {why}", path.display()))
                    .help("choose another name; `--overwrite` would drop all its rows")
            }
            false => error,
        };
        let destination = match loose_rows {
            None => Destination::check(path, mark, past.overwrite).map_err(explained)?,
            Some(rows) => {
                let is_unpacked =
                    mark.is_some() && !rows.exists() && unpack_parquet(path, rows, columns).is_ok();
                let destination = Destination::check(rows, mark, past.overwrite);
                if !destination.as_ref().is_ok_and(Destination::is_continued) {
                    if is_unpacked {
                        fs::remove_file(rows).map_err(|error| unwritable(rows, &error))?;
                    }
                    output::check_free(path, past.overwrite).map_err(explained)?;
                }
                destination?
            }
        };
        if was_written && is_taken && !destination.is_continued() {
            terminal::notice(&format!(
                "`{}` is replaced, and not continued: {why}",
                path.display()
            ));
        }
        let state_tick =
            saved.filter(|_| destination.is_continued()).and_then(|saved| saved.state_tick);
        Ok(Self { outline, destination: Some(destination), state_tick })
    }

    pub fn is_continued(&self) -> bool {
        self.destination.as_ref().is_some_and(Destination::is_continued)
    }

    /// Drops whatever the saved run wrote after it saved, in place of checking it.
    pub fn cut_at_save(self) -> Self {
        Self { destination: self.destination.map(Destination::cut_at_mark), ..self }
    }

    pub fn open(self) -> Result<Stream> {
        let Self { outline, destination, state_tick } = self;
        let sink = match destination.map(Destination::open).transpose()? {
            Some(mut file) => {
                if file.is_empty() {
                    file.append(&outline.heading)?;
                }
                Sink::Lines(file, Box::default())
            }
            None => {
                let path = &outline.path;
                let file = File::create(path).map_err(|error| unwritable(path, &error))?;
                Sink::Parquet(TableWriter::new(path, file, &outline.columns)?)
            }
        };
        Ok(Stream { outline, sink, state_tick })
    }
}

impl Stream {
    pub fn is_empty(&self) -> bool {
        matches!(&self.sink, Sink::Lines(file, _) if file.is_empty())
    }

    pub fn has_columns(&self) -> bool {
        !self.outline.columns.is_empty()
    }

    pub fn write_row<'a>(
        &mut self,
        seed: u64,
        tick: u32,
        cells: impl Iterator<Item = Cell<'a>>,
    ) -> Result<()> {
        let cells = [Cell::Unsigned(seed), Cell::Integer(tick.into())].into_iter().chain(cells);
        match &mut self.sink {
            Sink::Parquet(writer) => writer.write_row(cells),
            Sink::Lines(_, rows) => {
                rows.push(cells);
                if rows.is_full() { self.flush() } else { Ok(()) }
            }
        }
    }

    /// For a stream without columns.
    pub fn write_lines(&mut self, lines: &[u8]) -> Result<()> {
        match &mut self.sink {
            Sink::Lines(file, _) if !lines.is_empty() => file.append(lines),
            _ => Ok(()),
        }
    }

    /// Gives `visit` each line that a file which is continued had when its run was saved.
    pub fn each_line_so_far(&self, mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
        let (Sink::Lines(file, _), path) = (&self.sink, &self.outline.path) else { return Ok(()) };
        if file.is_empty() {
            return Ok(());
        }
        let saved = File::open(path).map_err(|error| unwritable(path, &error))?.take(file.bytes());
        BufReader::new(saved)
            .lines()
            .try_for_each(|line| visit(&line.map_err(|error| unwritable(path, &error))?))
    }

    pub fn flush(&mut self) -> Result<()> {
        match &mut self.sink {
            Sink::Lines(file, rows) => file.append(&rows.take()),
            Sink::Parquet(_) => Ok(()),
        }
    }

    /// Puts it on the disk, and returns the section from which a resumed run continues it.
    pub fn section(&mut self) -> Result<(String, Vec<u8>)> {
        self.flush()?;
        let Sink::Lines(file, _) = &mut self.sink else {
            unreachable!("a run that saves writes lines")
        };
        let heading_crc32 = crc32fast::hash(&self.outline.heading);
        let progress = Progress { heading_crc32, mark: file.mark()?, state_tick: self.state_tick };
        Ok((self.outline.section.clone(), serde_json::to_vec(&progress).expect("it is plain data")))
    }

    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        match self.sink {
            Sink::Parquet(writer) => writer.finish(),
            Sink::Lines(file, _) => {
                file.finish();
                let Some(rows) = &self.outline.loose_rows else { return Ok(()) };
                pack_parquet(rows, &self.outline.path, &self.outline.columns)?;
                fs::remove_file(rows).map_err(|error| unwritable(rows, &error))
            }
        }
    }
}
