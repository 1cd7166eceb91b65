//! A file gives the same values however it was saved, or an error that names the cause.

mod rasters;
mod tables;

use std::path::PathBuf;

use myriad_kernel::{Code, Result};
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

/// A file in a folder of its own.
fn file(name: &str, contents: impl AsRef<[u8]>) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, contents).unwrap();
    (folder, path)
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T>, code: Code, cause: &str) {
    let error = outcome.unwrap_err();
    assert!(error.code() == code && error.message().contains(cause), "{error:?}");
    assert!(error.remedy().is_some());
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
