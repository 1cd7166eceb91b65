//! Puts the journals of a sweep's shards together as tables, in the order of the runs.

use std::fs::File;
use std::io::{BufReader, Seek};
use std::path::PathBuf;

use myriad_formats::{TableFormat, unreadable};
use myriad_kernel::{Code, Error, Result};

use super::journal::{self, End, Entry};
use super::sweep::{PARTIAL, Sweep};
use super::tables::Draft;

/// An entry's place is its journal's number, and below that its offset.
const OFFSET_BITS: u32 = 44;
const NOWHERE: u64 = u64::MAX;
/// A process may have few files open, so the journals past this many are opened for each read.
const MOST_OPEN: usize = 200;

/// How the runs of a sweep have ended so far.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// How many ran all their ticks, or stopped.
    pub good: u64,
    /// How many of those stopped.
    pub stopped: u64,
    /// The runs that failed.
    pub failed: Vec<u64>,
    /// Why the first of those did.
    pub first_failure: Option<String>,
    /// The runs that have not ended.
    pub missing: Vec<u64>,
}

/// Ascending numbers, with each stretch as `3-7`. Past `most` stretches it says how many are left.
pub fn ranges(numbers: &[u64], most: usize) -> String {
    let mut stretches = numbers.chunk_by(|a, b| a + 1 == *b);
    let show = |stretch: &[u64]| match stretch {
        [first, .., last] => format!("{first}-{last}"),
        _ => stretch[0].to_string(),
    };
    let shown: Vec<String> = stretches.by_ref().take(most).map(show).collect();
    match stretches.map(<[u64]>::len).sum() {
        0usize => shown.join(","),
        left => format!("{} and {left} more", shown.join(",")),
    }
}

/// The journals of a sweep, with the place of each run's last entry.
struct Journals {
    files: Vec<(PathBuf, Option<BufReader<File>>)>,
    ends: Vec<u64>,
    line: Vec<u8>,
}

impl Journals {
    fn entry(&mut self, place: u64) -> Result<Entry> {
        let (number, offset) = ((place >> OFFSET_BITS) as usize, place % (1 << OFFSET_BITS));
        let (path, kept) = &mut self.files[number];
        let mut read = || {
            let mut file = kept.take().map_or_else(|| File::open(&path).map(BufReader::new), Ok)?;
            let here = file.stream_position()?;
            file.seek_relative(offset as i64 - here as i64)?;
            let entry = journal::next_entry(&mut file, &mut self.line)?;
            *kept = (number < MOST_OPEN).then_some(file);
            entry.ok_or(std::io::Error::other("it has changed"))
        };
        read().map_err(|error| unreadable(path, &error))
    }
}

/// One run of a sweep, at its end.
pub struct RunResult<'a> {
    /// Its number.
    pub run: u64,
    pub(super) end: End,
    last: Entry,
    place: u64,
    journals: &'a mut Journals,
}

fn numbers(cells: &str) -> Vec<Option<f64>> {
    cells.split(',').map(|cell| cell.parse().ok()).collect()
}

impl RunResult<'_> {
    /// Its metrics at the end, unless it failed.
    pub fn values(&self) -> Option<Vec<Option<f64>>> {
        (!self.end.digest.is_empty()).then(|| numbers(&self.end.values))
    }

    /// Gives `visit` each tick at which it was sampled, with the metrics.
    pub fn samples(&mut self, mut visit: impl FnMut(u32, &[Option<f64>])) -> Result<()> {
        self.entries(|entry| {
            for row in entry.metrics.lines().map(numbers) {
                visit(row[0].unwrap_or_default() as u32, &row[1..]);
            }
            Ok(())
        })
    }

    pub(super) fn entries(&mut self, mut visit: impl FnMut(&Entry) -> Result<()>) -> Result<()> {
        for offset in &self.last.earlier {
            visit(&self.journals.entry(self.place >> OFFSET_BITS << OFFSET_BITS | offset)?)?;
        }
        visit(&self.last)
    }
}

impl Sweep {
    /// `runs.csv`, which is there once all runs have ended and have been merged.
    pub fn runs_file(&self) -> PathBuf {
        self.table_path("runs", TableFormat::Csv)
    }

    /// The tables that a merge writes. `runs.csv` is the last.
    pub fn tables(&self) -> Vec<PathBuf> {
        self.tables_of(&self.plan)
    }

    /// Gives `visit` each run that has ended, in order.
    pub fn results(&self, mut visit: impl FnMut(&mut RunResult) -> Result<()>) -> Result<Tally> {
        let files = self.parts(".jsonl")?.into_iter().map(|(_, path)| (path, None)).collect();
        let mut journals =
            Journals { files, ends: vec![NOWHERE; self.runs() as usize + 1], line: Vec::new() };
        for (number, (path, _)) in (0u64..).zip(&journals.files) {
            journal::scan(path, |offset, entry| {
                if let (Some(end), Some(_)) = (journals.ends.get_mut(entry.run as usize), entry.end)
                {
                    *end = (*end).min(number << OFFSET_BITS | offset);
                }
            })?;
        }
        let mut tally = Tally::default();
        for run in 1..=self.runs() {
            let place = journals.ends[run as usize];
            let last = (place != NOWHERE).then(|| journals.entry(place)).transpose()?;
            let Some((end, last)) = last.and_then(|mut last| Some((last.end.take()?, last))) else {
                tally.missing.push(run);
                continue;
            };
            if end.digest.is_empty() {
                tally.failed.push(run);
                tally.first_failure.get_or_insert_with(|| end.reason.clone());
            } else {
                tally.good += 1;
                tally.stopped += u64::from(!end.reason.is_empty());
            }
            visit(&mut RunResult { run, end, last, place, journals: &mut journals })?;
        }
        Ok(tally)
    }

    /// Writes the tables, unless some runs are missing. Tables that are there are left as they are.
    pub fn merge(&self) -> Result<Tally> {
        if self.runs_file().exists() && !self.has_parts() {
            let message =
                format!("`{}` has been merged, and its `parts` removed", self.folder.display());
            return Err(Error::new(Code::Io, message)
                .help("work from its tables, or make the sweep again elsewhere"));
        }
        let (tally, drafts) =
            self.draft(self.tables().into_iter().filter(|path| !path.exists()))?;
        if !tally.missing.is_empty() {
            let message = format!(
                "{} of the {} runs are missing: {}",
                tally.missing.len(),
                self.runs(),
                ranges(&tally.missing, 100)
            );
            return Err(Error::new(Code::Incomplete, message).help(format!(
                "wait for them, or make them with `myriad sweep --out {}`; `merge --partial` lists the others",
                self.folder.display()
            )));
        }
        drafts.into_iter().try_for_each(|draft| draft.keep(false)).map(|()| tally)
    }

    /// Writes the rows of `runs.csv` that there are so far to a file of another name, and returns it.
    pub fn merge_partial(&self) -> Result<(PathBuf, Tally)> {
        let path = self.table_path(PARTIAL, TableFormat::Csv);
        let (tally, drafts) = self.draft([path.clone()].into_iter())?;
        drafts.into_iter().try_for_each(|draft| draft.keep(true)).map(|()| (path, tally))
    }

    /// Refuses a table of metrics or events, or of runs in Parquet, that is not what the journals give.
    pub(super) fn check_tables(&self) -> Result<()> {
        let kept = |path: &PathBuf| self.has_parts() && path.exists() && *path != self.runs_file();
        let paths = Vec::from_iter(self.tables().into_iter().filter(kept));
        if paths.is_empty() {
            return Ok(());
        }
        for (draft, path) in self.draft(paths.iter().cloned())?.1.into_iter().zip(&paths) {
            if !draft.matches_file()? {
                let message = format!("`{}` is not what the runs wrote", path.display());
                return Err(Error::new(Code::Verify, message)
                    .help("move it away, and `myriad merge` writes it again"));
            }
        }
        Ok(())
    }

    fn draft(&self, paths: impl Iterator<Item = PathBuf>) -> Result<(Tally, Vec<Draft<'_>>)> {
        let mut drafts = paths.map(|path| Draft::new(self, &path)).collect::<Result<Vec<_>>>()?;
        let tally = self.results(|result| drafts.iter_mut().try_for_each(|own| own.add(result)))?;
        Ok((tally, drafts))
    }
}
