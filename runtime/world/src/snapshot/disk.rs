//! Replaces a file atomically and durably.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, SyncSender};
use std::thread;

use atomic_write_file::AtomicWriteFile;

const BUFFER_BYTES: usize = 1 << 16;
/// After each so many bytes the disk is set to work, so that little is left for the last wait.
const FLUSH_BYTES: usize = 4 << 20;

/// A file that another thread puts on the disk while it is being written.
pub struct Flushed<'a> {
    file: &'a File,
    unflushed: usize,
    flusher: SyncSender<()>,
}

impl Write for Flushed<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.file.write(bytes)?;
        self.unflushed += written;
        if self.unflushed >= FLUSH_BYTES && self.flusher.try_send(()).is_ok() {
            self.unflushed = 0;
        }
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Gives `path` what `write` writes and flushes, or else leaves it as it was.
pub fn replace(
    path: &Path,
    write: impl FnOnce(BufWriter<Flushed>) -> io::Result<()>,
) -> io::Result<()> {
    let replacement = AtomicWriteFile::open(destination(path)?)?;
    let (file, (flusher, requests)) = (replacement.as_file(), mpsc::sync_channel(1));
    thread::scope(|scope| {
        // A failed write-back is reported once, so the last sync would not see it again.
        let flush = || requests.into_iter().try_for_each(|()| file.sync_data());
        let flushing = thread::Builder::new().spawn_scoped(scope, flush)?;
        write(BufWriter::with_capacity(BUFFER_BYTES, Flushed { file, unflushed: 0, flusher }))?;
        flushing.join().expect("a sync does not panic")
    })?;
    replacement.commit()
}

/// Fails where [`replace`] could not begin.
pub fn check(path: &Path) -> io::Result<()> {
    AtomicWriteFile::open(destination(path)?)?.discard()
}

/// The file that a save replaces: behind any link, and never a device or a folder.
fn destination(path: &Path) -> io::Result<PathBuf> {
    match fs::metadata(path) {
        Ok(found) if !found.is_file() => Err(io::Error::other("it is not a regular file")),
        Ok(found) if found.permissions().readonly() => Err(io::Error::other("it is read-only")),
        Ok(_) => path.canonicalize(),
        Err(_) if path.to_string_lossy().ends_with(std::path::is_separator) => {
            Err(io::Error::other("it names a folder"))
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(path.into()),
        Err(error) => Err(error),
    }
}
