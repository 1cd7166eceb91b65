//! What all output files share: they overwrite nothing unasked, and a resumed run continues them.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use myriad::Result;
use myriad::formats::{already_exists, unwritable};
use serde::{Deserialize, Serialize};

use crate::terminal;

/// Refuses a path that holds something.
pub fn check_free(path: &Path, overwrite: bool) -> Result<()> {
    if overwrite || !path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) {
        return Ok(());
    }
    Err(already_exists(path))
}

/// How far an output had got when its run was saved.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    bytes: u64,
    crc32: u32,
}

impl Mark {
    fn pass(&mut self, bytes: &[u8]) {
        let mut checksum = crc32fast::Hasher::new_with_initial(self.crc32);
        checksum.update(bytes);
        *self = Self { bytes: self.bytes + bytes.len() as u64, crc32: checksum.finalize() };
    }
}

/// An output that has been checked, and not yet touched.
pub struct Destination {
    path: PathBuf,
    /// Where the file is continued, and how many bytes after that it keeps.
    continuation: Option<(Mark, u64)>,
}

impl Destination {
    /// The file at `path` is continued if it begins with just what `mark` stands for.
    pub fn check(path: &Path, mark: Option<Mark>, overwrite: bool) -> Result<Self> {
        let ahead = |mark| Some((mark, bytes_ahead(path, mark).ok()??));
        let continuation = mark.filter(|_| path.is_file()).and_then(ahead);
        if continuation.is_none() {
            check_free(path, overwrite)?;
        }
        let kept = |(mark, ahead)| (mark, if overwrite { 0 } else { ahead });
        Ok(Self { path: path.into(), continuation: continuation.map(kept) })
    }

    pub fn cut_at_mark(self) -> Self {
        Self { continuation: self.continuation.map(|(mark, _)| (mark, 0)), ..self }
    }

    pub fn is_continued(&self) -> bool {
        self.continuation.is_some()
    }

    pub fn open(self) -> Result<LineFile> {
        let Self { path, continuation } = self;
        let opened = continuation.map_or_else(
            || File::create(&path),
            |(mark, ahead)| {
                let mut file = File::options().read(true).write(true).open(&path)?;
                file.set_len(mark.bytes + ahead)?;
                file.seek(SeekFrom::Start(mark.bytes)).map(|_| file)
            },
        );
        let (mark, ahead) = continuation.unwrap_or_default();
        let file = opened.map_err(|error| unwritable(&path, &error))?;
        Ok(LineFile { path, file, mark, ahead })
    }
}

/// The length of the whole lines after `mark`, if the file begins with what that stands for.
fn bytes_ahead(path: &Path, mark: Mark) -> io::Result<Option<u64>> {
    let (mut file, mut own, mut line) =
        (BufReader::new(File::open(path)?), Mark::default(), vec![]);
    while (&mut file).take((mark.bytes - own.bytes).min(1 << 20)).read_to_end(&mut line)? > 0 {
        own.pass(&line);
        line.clear();
    }
    // A kill can leave half a line, and a loss of power can leave zeros.
    let mut ahead = 0;
    while own == mark && file.read_until(b'\n', &mut line)? > 0 {
        if !line.ends_with(b"\n") || line.contains(&0) {
            // With nothing before it, nothing shows that this file is the run's own.
            return Ok((mark.bytes > 0).then_some(ahead));
        }
        ahead += line.len() as u64;
        line.clear();
    }
    Ok((own == mark).then_some(ahead))
}

/// A file of lines. A run that was killed has written further than it saved; the resumed run
/// checks those lines against its own, and writes only what follows them.
pub struct LineFile {
    path: PathBuf,
    file: File,
    mark: Mark,
    ahead: u64,
}

impl LineFile {
    pub fn is_empty(&self) -> bool {
        self.mark.bytes == 0
    }

    pub fn bytes(&self) -> u64 {
        self.mark.bytes
    }

    /// Adds whole lines. They reach the file at once, so a later error loses none of them.
    pub fn append(&mut self, lines: &[u8]) -> Result<()> {
        let (known, new) = lines.split_at(self.ahead.min(lines.len() as u64) as usize);
        let mut there = vec![0; known.len()];
        self.file.read_exact(&mut there).map_err(|error| unwritable(&self.path, &error))?;
        if there != known {
            let why = "after the saved tick it has other rows than this run gives";
            return Err(unwritable(&self.path, &why)
                .help("choose another name, or pass `--overwrite` to replace those rows"));
        }
        self.file.write_all(new).map_err(|error| unwritable(&self.path, &error))?;
        self.ahead -= known.len() as u64;
        self.mark.pass(lines);
        Ok(())
    }

    /// Puts all that has been added on the disk, as a save that counts on it must first.
    pub fn mark(&mut self) -> Result<Mark> {
        // A pipe or a terminal has nothing to put there.
        if self.path.is_file() {
            self.file.sync_data().map_err(|error| unwritable(&self.path, &error))?;
        }
        Ok(self.mark)
    }

    pub fn finish(&self) {
        if self.ahead > 0 {
            let shown = self.path.display();
            terminal::notice(&format!("`{shown}` keeps the later rows of a run that went further"));
        }
    }
}
