//! What each shard of a sweep has done: a file of JSON lines that only ever grows.

use std::collections::HashMap;
use std::fmt::Write as _;
use std::fs::{self, File, TryLockError};
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use fixedbitset::FixedBitSet;
use myriad_formats::{Cell, unreadable, unwritable};
use myriad_kernel::{Code, Error, Result};
use myriad_world::pool::{Ended, Ending, Job, Listener};
use myriad_world::{Event, MetricValue};
use serde::{Deserialize, Serialize};

use super::shard::Shard;
use super::sweep::{PARTS, Sweep};

/// The rows of runs that are under way wait in memory up to this size in all.
const MOST_WAITING_BYTES: usize = 16 << 20;

/// Some rows of a run, and with the last of them how it ended.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Entry {
    pub run: u64,
    /// Where the entries with its earlier rows are. Those of an attempt that was cut short are
    /// never named, and so never read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<u64>,
    /// A line for each row: the tick and then the cells, between commas.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub metrics: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub events: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end: Option<End>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct End {
    pub seed: u64,
    pub tick: u32,
    pub status: String,
    /// Empty if it failed.
    pub digest: String,
    /// The metrics, between commas.
    pub values: String,
    pub reason: String,
}

impl End {
    pub fn new(job: &Job, tick: u32, outcome: Result<Ended>, conditions: &[String]) -> Self {
        let (status, reason) = match &outcome {
            Ok(Ended { ending: Ending::Finished, .. }) => ("finished", String::new()),
            Ok(Ended { ending: Ending::Stopped, .. }) => ("stopped", "stop()".into()),
            Ok(Ended { ending: Ending::Met(at), .. }) => ("stopped", conditions[*at].clone()),
            Err(error) => ("failed", format!("{error:?}").replace('\n', "; ")),
        };
        let (digest, values) = outcome.map_or_else(
            |_| Default::default(),
            |Ended { digest, values, .. }| {
                (
                    digest.to_string(),
                    values.iter().map(ToString::to_string).collect::<Vec<_>>().join(","),
                )
            },
        );
        Self { seed: job.start.seed, tick, status: status.into(), digest, values, reason }
    }
}

/// Gives `visit` each entry with its offset, and returns where the whole ones end. A kill can
/// leave half a line, and a loss of power can leave zeros.
pub(super) fn scan(path: &Path, mut visit: impl FnMut(u64, Entry)) -> Result<u64> {
    let mut file = BufReader::new(File::open(path).map_err(|error| unreadable(path, &error))?);
    let (mut offset, mut line) = (0, Vec::new());
    while let Some(entry) =
        next_entry(&mut file, &mut line).map_err(|error| unreadable(path, &error))?
    {
        visit(offset, entry);
        offset += line.len() as u64;
    }
    Ok(offset)
}

pub(super) fn next_entry(
    file: &mut impl BufRead,
    line: &mut Vec<u8>,
) -> std::io::Result<Option<Entry>> {
    line.clear();
    file.read_until(b'\n', line)?;
    Ok(serde_json::from_slice(line).ok().filter(|_| line.ends_with(b"\n")))
}

impl Sweep {
    pub(super) fn part(&self, shard: Shard, ending: &str) -> PathBuf {
        self.folder.join(PARTS).join(shard.stem() + ending)
    }

    /// The files of the shards whose names end so, each with its shard.
    pub(super) fn parts(&self, ending: &str) -> Result<Vec<(Shard, PathBuf)>> {
        let folder = self.folder.join(PARTS);
        if !folder.exists() {
            return Ok(Vec::new());
        }
        let mut parts = Vec::new();
        for entry in fs::read_dir(&folder).map_err(|error| unreadable(&folder, &error))? {
            let path = entry.map_err(|error| unreadable(&folder, &error))?.path();
            let name =
                path.file_name().and_then(|name| name.to_str()).filter(|own| own.ends_with(ending));
            let shard =
                name.and_then(|name| name.split('.').next()?.replace("-of-", "/").parse().ok());
            parts.extend(shard.map(|shard| (shard, path)));
        }
        parts.sort();
        Ok(parts)
    }

    /// Removes the work of all shards, unless one is running.
    pub(super) fn remove_parts(&self) -> Result<()> {
        self.parts(".jsonl")?.iter().try_for_each(|(shard, path)| lock(path, *shard).map(drop))?;
        for (_, path) in self.parts("")? {
            fs::remove_file(&path).map_err(|error| unwritable(&path, &error))?;
        }
        Ok(())
    }
}

/// Opens a journal that no other process has.
fn lock(path: &Path, shard: Shard) -> Result<File> {
    /// Windows' error for a file that another process will not share.
    const SHARING_VIOLATION: i32 = 32;
    let busy = || {
        let message = format!("another process is running shard {shard}, in `{}`", path.display());
        Error::new(Code::Io, message).help("wait for it to end, or stop it")
    };
    let mut options = File::options();
    // A lock there would keep readers out too, so the file is shared for reading only.
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, 1);
    match options.write(true).create(true).truncate(false).open(path) {
        Err(error) if cfg!(windows) && error.raw_os_error() == Some(SHARING_VIOLATION) => {
            Err(busy())
        }
        Err(error) => Err(unwritable(path, &error)),
        Ok(file) if cfg!(unix) && matches!(file.try_lock(), Err(TryLockError::WouldBlock)) => {
            Err(busy())
        }
        // Some file systems of clusters have no locks, and there the scheduler keeps shards apart.
        Ok(file) => Ok(file),
    }
}

/// Which runs have ended, as a bit for each.
pub(super) struct Done(FixedBitSet);

impl Done {
    pub fn has(&self, run: u64) -> bool {
        self.0.contains(run as usize)
    }

    fn note(&mut self, entry: &Entry) {
        if entry.end.is_some() && entry.run < self.0.len() as u64 {
            self.0.insert(entry.run as usize);
        }
    }
}

/// A shard's journal, open for writing.
pub(super) struct Journal<'a> {
    path: PathBuf,
    file: File,
    conditions: &'a [String],
    /// How long the file is, with the lines that have yet to be written.
    length: u64,
    unwritten: Vec<u8>,
    under_way: HashMap<u64, Entry>,
    waiting_bytes: usize,
    /// How many runs have ended since it was opened.
    pub ended: u64,
}

impl<'a> Journal<'a> {
    /// Also says which runs have ended, here or when the sweep was shared out in another way.
    pub fn open(sweep: &'a Sweep, shard: Shard) -> Result<(Self, Done)> {
        let (folder, path) = (sweep.folder.join(PARTS), sweep.part(shard, "jsonl"));
        fs::create_dir_all(&folder).map_err(|error| unwritable(&folder, &error))?;
        let (mut file, mut done) =
            (lock(&path, shard)?, Done(FixedBitSet::with_capacity(sweep.runs() as usize + 1)));
        for (_, other) in sweep.parts(".jsonl")?.iter().filter(|(own, _)| own.count != shard.count)
        {
            scan(other, |_, entry| done.note(&entry))?;
        }
        let length = scan(&path, |_, entry| done.note(&entry))?;
        let cut = file.set_len(length).and_then(|()| file.seek(SeekFrom::End(0)));
        cut.map_err(|error| unwritable(&path, &error))?;
        let (unwritten, under_way, waiting_bytes, ended) = Default::default();
        let conditions = &sweep.plan.stop;
        Ok((
            Self { path, file, conditions, length, unwritten, under_way, waiting_bytes, ended },
            done,
        ))
    }

    fn append(&mut self, entry: &Entry) {
        let before = self.unwritten.len();
        serde_json::to_writer(&mut self.unwritten, entry).expect("an entry is plain data");
        self.unwritten.push(b'\n');
        self.length += (self.unwritten.len() - before) as u64;
        self.waiting_bytes -= entry.metrics.len() + entry.events.len();
    }

    /// Moves the rows that wait in memory to entries of their own.
    fn spill(&mut self) {
        let mut under_way = std::mem::take(&mut self.under_way);
        for own in
            under_way.values_mut().filter(|own| !own.metrics.is_empty() || !own.events.is_empty())
        {
            own.earlier.push(self.length);
            let [metrics, events] = [&mut own.metrics, &mut own.events].map(std::mem::take);
            self.append(&Entry { run: own.run, metrics, events, ..Entry::default() });
        }
        self.under_way = under_way;
    }

    /// Hands the runs that have ended to the system, so that a kill loses none of them.
    pub fn flush(&mut self) -> Result<()> {
        if self.waiting_bytes > MOST_WAITING_BYTES {
            self.spill();
        }
        let lines = std::mem::take(&mut self.unwritten);
        self.file.write_all(&lines).map_err(|error| unwritable(&self.path, &error))
    }

    /// Puts all that it has heard on the disk.
    pub fn sync(&mut self) -> Result<()> {
        self.spill();
        self.flush()?;
        self.file.sync_data().map_err(|error| unwritable(&self.path, &error))
    }

    /// Where the rows so far of a run that is under way are, after [`Journal::sync`].
    pub fn earlier(&self, run: u64) -> Vec<u64> {
        self.under_way.get(&run).map(|own| own.earlier.clone()).unwrap_or_default()
    }

    /// Goes on with a run whose rows so far are at these offsets, if they are in the file.
    pub fn take_up(&mut self, run: u64, earlier: Vec<u64>) -> bool {
        let is_whole = earlier.iter().all(|offset| *offset < self.length);
        self.under_way.extend(is_whole.then(|| (run, Entry { run, earlier, ..Entry::default() })));
        is_whole
    }

    fn add_row<'c>(
        &mut self,
        job: &Job,
        table: fn(&mut Entry) -> &mut String,
        tick: u32,
        cells: impl Iterator<Item = Cell<'c>>,
    ) {
        let entry =
            self.under_way.entry(job.id).or_insert(Entry { run: job.id, ..Entry::default() });
        let rows = table(entry);
        let before = rows.len();
        let write = || {
            write!(rows, "{tick}")?;
            { cells }.try_for_each(|cell| write!(rows, ",{cell}"))?;
            writeln!(rows)
        };
        write().expect("a string takes any text");
        self.waiting_bytes += rows.len() - before;
    }
}

impl Listener for Journal<'_> {
    fn sample(&mut self, job: &Job, tick: u32, values: &[MetricValue]) {
        self.add_row(job, |entry| &mut entry.metrics, tick, values.iter().map(|own| own.cell()));
    }

    fn event(&mut self, job: &Job, tick: u32, event: &Event) {
        self.add_row(job, |entry| &mut entry.events, tick, event.cells());
    }

    fn end(&mut self, job: &Job, tick: u32, outcome: Result<Ended>) {
        let rows = self.under_way.remove(&job.id).unwrap_or_default();
        let end = Some(End::new(job, tick, outcome, self.conditions));
        self.append(&Entry { run: job.id, end, ..rows });
        self.ended += 1;
    }
}
