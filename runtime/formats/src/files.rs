//! What all readers and writers do with files.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;
use myriad_kernel::{Code, Error, Result};
use tempfile::NamedTempFile;

/// The most bytes in an input file, once it is unpacked.
pub(crate) const LARGEST_FILE: u64 = 1 << 31;

/// The error for a file that cannot be opened or read.
pub fn unreadable(path: &Path, error: &dyn Display) -> Error {
    Error::new(Code::Io, format!("cannot read `{}`: {error}", path.display()))
        .help("check the path and its permissions")
}

/// The error for a file that cannot be created or written.
pub fn unwritable(path: &Path, error: &dyn Display) -> Error {
    Error::new(Code::Io, format!("cannot write `{}`: {error}", path.display()))
        .help("check that its folder exists and has room")
}

/// The error for results that would be lost.
pub fn already_exists(path: &Path) -> Error {
    Error::new(Code::Io, format!("`{}` already exists", path.display()))
        .help("choose another name, or pass `--overwrite`")
}

/// Whether two paths lead to one file, which need not exist yet.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let whole = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    whole(a) == whole(b)
}

/// Refuses an output that would replace one of `inputs`, each of which has a name and a file.
pub fn check_spares_inputs<'a>(
    output: &Path,
    inputs: impl IntoIterator<Item = (&'a str, &'a Path)>,
) -> Result<()> {
    inputs.into_iter().find(|(_, input)| is_same_file(input, output)).map_or(Ok(()), |(name, _)| {
        let message =
            format!("`{}` is the input `{name}`, so it cannot be an output", output.display());
        Err(Error::new(Code::Usage, message).help("put the output somewhere else"))
    })
}

/// The error for a file whose contents cannot be used. `fault` goes on from the file's name.
pub(crate) fn faulty(path: &Path, fault: impl Display, help: impl Into<String>) -> Error {
    Error::new(Code::Input, format!("`{}` {fault}", path.display())).help(help)
}

pub(crate) fn too_large(path: &Path, size: impl Display, limit: impl Display) -> Error {
    let message = format!("`{}` has {size}, and the limit is {limit}", path.display());
    Error::new(Code::Limit, message).help("crop it, or keep only what the model needs")
}

/// Runs a library's decoder, some of which panic on a damaged file.
pub(crate) fn decode<T, E: Display>(
    path: &Path,
    format: &str,
    decoder: impl FnOnce() -> Result<T, E>,
) -> Result<T> {
    let reason = match catch_unwind(AssertUnwindSafe(decoder)) {
        Ok(Ok(decoded)) => return Ok(decoded),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "it is damaged".into(),
    };
    let help = format!("check that it is whole, or export it again as plain {format}");
    Err(faulty(path, format!("cannot be read as {format}: {reason}"), help))
}

/// The extension in lower case, passing over a last `.gz`.
pub(crate) fn extension(path: &Path) -> String {
    let unpacked = without_gz(path);
    unpacked.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub(crate) fn is_gzipped(path: &Path) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case("gz"))
}

pub(crate) fn without_gz(path: &Path) -> PathBuf {
    if is_gzipped(path) { path.with_extension("") } else { path.into() }
}

/// Opens a file that is within the limit. A pipe or a device could make a reader wait for ever.
pub(crate) fn open(path: &Path) -> Result<File> {
    let facts = path.metadata().map_err(|error| unreadable(path, &error))?;
    if !facts.is_file() {
        return Err(unreadable(path, &"it is not a plain file"));
    }
    if facts.len() > LARGEST_FILE {
        return Err(too_large(path, format!("{} bytes", facts.len()), LARGEST_FILE));
    }
    File::open(path).map_err(|error| unreadable(path, &error))
}

/// All the bytes of a file, unpacked if its name ends in `.gz`.
pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let (mut file, mut bytes) = (open(path)?, Vec::new());
    if is_gzipped(path) {
        let mut unpacked = MultiGzDecoder::new(file).take(LARGEST_FILE + 1);
        decode(path, "gzip", || unpacked.read_to_end(&mut bytes))?;
    } else {
        file.read_to_end(&mut bytes).map_err(|error| unreadable(path, &error))?;
    }
    if bytes.len() as u64 > LARGEST_FILE {
        return Err(too_large(path, "too many bytes when unpacked", LARGEST_FILE));
    }
    Ok(bytes)
}

/// The text of a file, with no byte-order mark, and `\n` at the end of each line.
pub fn read_text(path: &Path) -> Result<String> {
    // UTF-16 of plain letters is also valid UTF-8, full of zero bytes.
    let text = String::from_utf8(read_bytes(path)?).ok().filter(|text| !text.contains('\0'));
    let mut text = text.ok_or_else(|| {
        faulty(path, "is not UTF-8 text", "save it with the encoding UTF-8 (in Excel, CSV UTF-8)")
    })?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
}

/// The BLAKE3 hash of a file, as `b3sum` prints it.
pub fn file_digest(path: &Path) -> Result<String> {
    let mut hasher = blake3::Hasher::new();
    let hashed = File::open(path).and_then(|file| hasher.update_reader(file).map(drop));
    hashed.map_err(|error| unreadable(path, &error))?;
    Ok(hasher.finalize().to_string())
}

/// A file that appears under its name only once it is whole.
pub struct NewFile {
    path: PathBuf,
    draft: NamedTempFile,
}

impl NewFile {
    /// Starts a hidden draft beside `path`. Dropping it removes the draft.
    pub fn create(path: &Path) -> Result<Self> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        // Results get the permissions of any new file, not the private ones of a temporary one.
        let draft = tempfile::Builder::new()
            .prefix(".myriad-")
            .make_in(folder.unwrap_or(Path::new(".")), |draft| File::create_new(draft))
            .map_err(|error| unwritable(path, &error.kind()))?;
        Ok(Self { path: path.into(), draft })
    }

    /// Writes a whole file.
    pub fn write(path: &Path, contents: &[u8], overwrite: bool) -> Result<()> {
        let new = Self::create(path)?;
        io::Write::write_all(&mut new.file()?, contents)
            .map_err(|error| unwritable(path, &error))?;
        new.keep(overwrite)
    }

    /// Writes a whole file of indented JSON.
    pub fn write_json(path: &Path, record: &impl serde::Serialize, overwrite: bool) -> Result<()> {
        let text =
            serde_json::to_string_pretty(record).map_err(|error| unwritable(path, &error))?;
        Self::write(path, (text + "\n").as_bytes(), overwrite)
    }

    /// The draft, to write to.
    pub fn file(&self) -> Result<File> {
        self.draft.as_file().try_clone().map_err(|error| unwritable(&self.path, &error))
    }

    /// Whether a file of its name has the same bytes as the draft.
    pub fn is_there(&self) -> Result<bool> {
        has_same_bytes(&self.path, self.draft.path())
    }

    /// Gives the draft its name. A file that is there with the same bytes is no obstacle.
    pub fn keep(self, overwrite: bool) -> Result<()> {
        let Self { path, draft } = self;
        draft.as_file().sync_all().map_err(|error| unwritable(&path, &error))?;
        let kept = if overwrite { draft.persist(&path) } else { draft.persist_noclobber(&path) };
        kept.map(drop).or_else(|failure| match failure.error.kind() {
            io::ErrorKind::AlreadyExists => {
                let is_same = has_same_bytes(&path, failure.file.path())?;
                if is_same { Ok(()) } else { Err(already_exists(&path)) }
            }
            _ => Err(unwritable(&path, &failure.error)),
        })
    }
}

fn has_same_bytes(path: &Path, draft: &Path) -> Result<bool> {
    Ok(path.is_file() && file_digest(path)? == file_digest(draft)?)
}
