//! The library cache is private, bounded and shared safely, and no state of it can break a run.

#![cfg(unix)]

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use myriad_cpu::{Cpu, CpuOptions};
use myriad_kernel::Code;
use myriad_kernel::ir::{Builder, ColumnId, Op, Profile};
use myriad_world::executor::{Backend, Books, Founding, Lease, Room};
use myriad_world::plan::{Pass, Plan, Step, Table, WORLD_TABLE};
use tempfile::tempdir;

/// Builds and runs a kernel that stores `word`, and checks that it did.
fn run(cache: Option<&Path>, word: u32) {
    let mut builder = Builder::new(Profile::Strict);
    let value = builder.word(word);
    builder.emit(Op::Store { column: ColumnId(0), value });
    let (labels, outputs) = Default::default();
    let (name, columns) = (String::new(), vec![String::new()]);
    let plan = Plan {
        stop: None,
        profile: Profile::Strict,
        tables: vec![Table {
            name,
            holds_entities: false,
            is_derived: false,
            born_with: Vec::new(),
            columns,
            state_columns: 1,
        }],
        queues: Vec::new(),
        constants: 0,
        setup: Vec::new(),
        tick: Vec::new(),
        measure: vec![Step::Pass(Pass {
            labels,
            table: WORLD_TABLE,
            kernel: builder.finish(),
            outputs,
        })],
        readings: vec![ColumnId(0)],
    };
    let founding = Founding {
        constants: Vec::new(),
        books: Books { rows: vec![1], ..Books::default() },
        room: Room { rows: vec![1], ..Room::default() },
    };
    let cpu = Cpu::new(CpuOptions { cache: cache.map(Into::into), ..CpuOptions::default() });
    let mut executor = cpu.unwrap().start(Arc::new(plan), &[founding]).unwrap();
    assert_eq!(executor.run(Lease::Measure).unwrap()[0].readings, [word]);
}

fn files(cache: &Path) -> Vec<PathBuf> {
    fs::read_dir(cache.join("kernels")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn age(path: &Path, days: u64) {
    let then = SystemTime::now() - Duration::from_secs(days * 86_400);
    File::open(path).unwrap().set_modified(then).unwrap();
}

/// Runs one of the ignored tests below in a process of its own.
fn child(test: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--ignored", "--exact", test]).stdout(Stdio::null());
    command
}

#[test]
fn a_library_is_private_and_built_once() {
    let cache = tempdir().unwrap();
    run(Some(cache.path()), 1);
    let [library] = &files(cache.path())[..] else { panic!("one library is cached") };
    assert_eq!(fs::metadata(library.parent().unwrap()).unwrap().mode() & 0o777, 0o700);
    let first = fs::metadata(library).unwrap().ino();
    run(Some(cache.path()), 1);
    assert_eq!(fs::metadata(library).unwrap().ino(), first);
    run(Some(cache.path()), 2);
    assert_eq!(files(cache.path()).len(), 2);
}

#[test]
fn a_damaged_library_is_built_again() {
    let cache = tempdir().unwrap();
    run(Some(cache.path()), 1);
    let whole = fs::read(&files(cache.path())[0]).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [&whole[..whole.len() / 3], &flipped] {
        fs::write(&files(cache.path())[0], damaged).unwrap();
        run(Some(cache.path()), 1);
        let [library] = &files(cache.path())[..] else { panic!("the damaged file is gone") };
        assert_ne!(fs::read(library).unwrap(), damaged);
    }
}

#[test]
fn a_cache_that_cannot_be_made_or_trusted_is_done_without() {
    let cache = tempdir().unwrap();
    let file = cache.path().join("file");
    fs::write(&file, "").unwrap();
    run(Some(&file), 1);

    let folder = cache.path().join("kernels");
    fs::create_dir(&folder).unwrap();
    fs::set_permissions(&folder, Permissions::from_mode(0o777)).unwrap();
    run(Some(cache.path()), 1);
    assert_eq!(files(cache.path()), [] as [PathBuf; 0]);
}

#[test]
fn the_libraries_unused_longest_make_room() {
    let cache = tempdir().unwrap();
    run(Some(cache.path()), 1);
    let used = files(cache.path()).remove(0);
    age(&used, 9);
    let [older, newer, foreign] = [("a".repeat(64), 5), ("b".repeat(64), 4), ("notes".into(), 20)]
        .map(|(key, days)| {
            let path = used.with_file_name(format!("{key}-0.so"));
            File::create(&path).unwrap().set_len(100 << 20).unwrap();
            age(&path, days);
            path
        });
    run(Some(cache.path()), 1);
    run(Some(cache.path()), 2);
    assert_eq!([used, older, newer, foreign].map(|path| path.exists()), [true, false, true, true]);
}

#[test]
fn processes_that_start_together_share_one_cache() {
    let cache = tempdir().unwrap();
    let start = |_| child("runs_with_the_usual_cache").env("MYRIAD_CACHE", cache.path()).spawn();
    for process in [(); 4].map(start) {
        assert!(process.unwrap().wait().unwrap().success());
    }
    let files = files(cache.path());
    assert!(!files.is_empty() && files.iter().all(|file| file.extension().is_some()), "{files:?}");
}

#[test]
fn a_missing_compiler_is_told_apart() {
    let empty = tempdir().unwrap();
    let mut child = child("finds_no_compiler");
    assert!(child.env_remove("RUSTC").env("PATH", empty.path()).status().unwrap().success());
    let misused = Cpu::find(CpuOptions { chunk_rows: Some(100), ..CpuOptions::default() });
    assert_eq!(misused.unwrap_err().code(), Code::Usage);
}

#[test]
#[ignore = "another test runs it in a process of its own"]
fn runs_with_the_usual_cache() {
    run(None, 1);
}

#[test]
#[ignore = "another test runs it in a process of its own"]
fn finds_no_compiler() {
    assert!(Cpu::find(CpuOptions::default()).unwrap().is_none());
    assert_eq!(Cpu::new(CpuOptions::default()).unwrap_err().code(), Code::Compiler);
}
