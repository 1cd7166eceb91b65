//! The user's folder of compiled libraries.
//!
//! A file's name holds its key and the digest of its bytes, so a damaged file is never loaded,
//! and processes that race to store one library cannot disagree. No failure here stops a run.

use std::env::consts::DLL_EXTENSION;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use blake3::Hash;

const MOST_BYTES: u64 = 128 << 20;
/// How the name of a file starts until it is whole.
const UNFINISHED: &str = "unfinished-";

/// Where Myriad keeps what it can make again: `MYRIAD_CACHE`, or else in the user's cache folder.
pub fn cache_root() -> Option<PathBuf> {
    let named = std::env::var_os("MYRIAD_CACHE").filter(|root| !root.is_empty());
    named.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("myriad")))
}

#[derive(Debug)]
pub struct Cache {
    folder: PathBuf,
}

impl Cache {
    /// The cache under `root`, `MYRIAD_CACHE` or the user's cache folder, unless it cannot be made
    /// or somebody else could put code in it.
    pub fn open(root: Option<PathBuf>) -> Option<Self> {
        let root = root.or_else(cache_root)?;
        let folder = std::path::absolute(root.join("kernels")).ok()?;
        make_private(&folder).ok()?.then_some(Self { folder })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The path of an intact library with this key.
    pub fn fetch(&self, key: Hash) -> Option<PathBuf> {
        let key_text = key.to_hex();
        let mut candidates = self.files().filter(|(name, _)| name.starts_with(key_text.as_str()));
        candidates.find_map(|(_, entry)| {
            let path = entry.path();
            if self.path(key, &fs::read(&path).ok()?) != path {
                let _ = fs::remove_file(&path);
                return None;
            }
            let mut options = File::options();
            // There a change of time takes a right of its own.
            #[cfg(windows)]
            std::os::windows::fs::OpenOptionsExt::access_mode(&mut options, 0x100);
            let _ = options
                .read(true)
                .open(&path)
                .and_then(|file| file.set_modified(SystemTime::now()));
            Some(path)
        })
    }

    /// Copies a library in, and gives its new path.
    pub fn store(&self, key: Hash, library: &Path) -> io::Result<PathBuf> {
        let bytes = fs::read(library)?;
        self.make_room(bytes.len() as u64);
        let mut file = tempfile::Builder::new().prefix(UNFINISHED).tempfile_in(&self.folder)?;
        file.write_all(&bytes)?;
        let path = self.path(key, &bytes);
        file.persist(&path)?;
        Ok(path)
    }

    fn path(&self, key: Hash, bytes: &[u8]) -> PathBuf {
        self.folder.join(format!("{key}-{}.{DLL_EXTENSION}", blake3::hash(bytes)))
    }

    fn files(&self) -> impl Iterator<Item = (String, fs::DirEntry)> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        entries.filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry)))
    }

    /// Removes the files that have gone unused longest, until `bytes` more fit.
    fn make_room(&self, mut bytes: u64) {
        let is_ours = |name: &str| {
            name.starts_with(UNFINISHED)
                || name.split_once('-').is_some_and(|(key, _)| Hash::from_hex(key).is_ok())
        };
        let describe = |(_, entry): (String, fs::DirEntry)| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        };
        let mut files: Vec<_> =
            self.files().filter(|(name, _)| is_ours(name)).filter_map(describe).collect();
        files.sort();
        for (_, length, path) in files.into_iter().rev() {
            bytes = bytes.saturating_add(length);
            if bytes > MOST_BYTES {
                let _ = fs::remove_file(path);
            }
        }
    }
}

/// Creates the folder if need be, and tells whether only this user can write to it.
#[cfg(unix)]
fn make_private(folder: &Path) -> io::Result<bool> {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt};

    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let metadata = fs::metadata(folder)?;
    Ok(metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0)
}

/// A folder in the user's profile inherits its privacy.
#[cfg(not(unix))]
fn make_private(folder: &Path) -> io::Result<bool> {
    fs::create_dir_all(folder).map(|()| true)
}
