//! The tutorial's commands work, and print what it says that they do.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

const TUTORIAL: &str = include_str!("../../../docs/tutorial.md");

/// The text of each fenced block in this language.
fn blocks(language: &str) -> Vec<&str> {
    let fenced = TUTORIAL.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
fn the_tutorial_runs() {
    let folder = tempfile::tempdir().unwrap();
    let program = Path::new(env!("CARGO_BIN_EXE_myriad")).parent().unwrap().to_owned();
    let path = env::var_os("PATH").unwrap();
    let path = env::join_paths([program].into_iter().chain(env::split_paths(&path))).unwrap();
    let mut shell = Command::new("sh");
    shell.current_dir(folder.path()).env("PATH", path).args(["-euc", &blocks("sh").concat()]);
    let output = shell.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(!blocks("text").is_empty());
    for shown in blocks("text") {
        assert!(printed.contains(shown), "the tutorial shows\n{shown}but it printed\n{printed}");
    }
    assert!(fs::read(folder.path().join("regrowth.png")).unwrap().starts_with(b"\x89PNG"));
}
