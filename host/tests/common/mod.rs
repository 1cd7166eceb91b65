//! Runs the program as a script would.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

pub fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_myriad"));
    command.current_dir(folder).args(arguments.split(' '));
    command
}

pub fn myriad(folder: &Path, arguments: &str) -> Output {
    command(folder, arguments).output().unwrap()
}

#[track_caller]
pub fn succeeds(folder: &Path, arguments: &str) -> String {
    let output = myriad(folder, arguments);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
pub fn fails(folder: &Path, arguments: &str, code: &str) -> String {
    let output = myriad(folder, arguments);
    let errors = String::from_utf8(output.stderr).unwrap();
    assert!(
        matches!(output.status.code(), Some(1 | 2)) && output.stdout.is_empty(),
        "{arguments}: {errors}"
    );
    assert!(errors.contains(code) && errors.contains("help:"), "{arguments}: {errors}");
    errors
}

pub fn lines(folder: &Path, arguments: &str) -> Vec<Value> {
    succeeds(folder, arguments).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
