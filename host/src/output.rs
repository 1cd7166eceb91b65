//! What all output files share.

use std::fmt::Display;
use std::path::Path;

use myriad::{Code, Error, Result};

/// Refuses a path that cannot or should not be written, before any work is done.
pub fn check(path: &Path, extension: &str, overwrite: bool) -> Result<()> {
    let shown = path.display();
    if !path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension)) {
        return Err(Error::new(
            Code::Usage,
            format!("`{shown}` must end in `.{extension}`, which is the format that it gets"),
        )
        .help("rename it"));
    }
    if !overwrite && path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) {
        return Err(Error::new(Code::Io, format!("`{shown}` already exists"))
            .help("choose another name, or pass `--overwrite`"));
    }
    Ok(())
}

pub fn unwritable(path: &Path, error: &dyn Display) -> Error {
    Error::new(Code::Io, format!("cannot write `{}`: {error}", path.display()))
        .help("check that its folder exists and has room")
}
