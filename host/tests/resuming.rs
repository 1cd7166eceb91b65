//! However a run ends, its last save goes on to the bits and the rows of one that never ended.

mod common;

use std::fs;
use std::path::Path;

use common::{fails, lines, myriad, succeeds};
use tempfile::{TempDir, tempdir};

const MANIFEST: &str = r#"
events = ["Death"]
[params]
founders = 20000
step = 1
[kinds.Walker]
components = ["Place"]
count = "founders"
[[systems]]
name = "walk"
[metrics]
total = { sum = "Place.x" }
"#;
const CODE: &str = "struct Params { founders: u32, step: f32 }
struct Place { x: f32 }
struct Death { x: f32 }
fn walk(place: ptr<function, Place>) {
    place.x += rand() / params.step;
    if rand() < 1e-4 { emit_Death(Death(place.x)); despawn(); spawn_Walker(Place(0.0)); }
}
";

fn write_model(folder: &Path, name: &str, manifest: &str, code: &str) {
    fs::create_dir(folder.join(name)).unwrap();
    fs::write(folder.join(name).join("model.toml"), manifest).unwrap();
    fs::write(folder.join(name).join("model.wgsl"), code).unwrap();
}

/// A folder that holds the model `walkers`.
fn workspace() -> TempDir {
    let folder = tempdir().unwrap();
    write_model(folder.path(), "walkers", MANIFEST, CODE);
    folder
}

fn digests(folder: &Path, arguments: &str) -> Vec<String> {
    let lines = lines(folder, &format!("{arguments} --json"));
    lines
        .iter()
        .map(|line| format!("{} {} {}", line["seed"], line["tick"], line["digest"]))
        .collect()
}

fn notes(folder: &Path, arguments: &str) -> String {
    let output = myriad(folder, arguments);
    let notes = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{notes}");
    notes
}

const OUTPUTS: &str = "--out o.csv --events o.jsonl";

/// Resumes `s` to `until`, and compares all that it gives with a run that was never stopped.
#[track_caller]
fn assert_ends_as_one_run(here: &Path, until: u32) {
    let whole =
        format!("run walkers --ticks {until} --out whole.csv --events whole.jsonl --overwrite");
    assert_eq!(
        digests(here, &format!("resume s --until {until} {OUTPUTS}")),
        digests(here, &whole)
    );
    for extension in ["csv", "jsonl"] {
        let [own, whole] =
            ["o", "whole"].map(|name| fs::read(here.join(name).with_extension(extension)).unwrap());
        assert!(own == whole && !own.is_empty(), "the {extension} differs");
    }
}

#[test]
fn a_snapshot_needs_no_other_file_and_is_replaced_only_by_its_own_run() {
    let folder = workspace();
    let here = folder.path();
    let whole = digests(here, "run walkers --ticks 9 --worlds 2 --set step=2");
    succeeds(here, "run walkers --ticks 4 --worlds 2 --set step=2 --save s --device reference");
    fails(here, "run walkers --save s", "already exists");
    fs::remove_dir_all(here.join("walkers")).unwrap();
    succeeds(here, "resume s --ticks 2 --save ./s");
    fails(here, "resume s --ticks 1 --set step=3 --save s", "already exists");
    assert_eq!(digests(here, "resume s --ticks 3"), whole);
    assert_eq!(digests(here, "resume s --until 9"), whole);
}

#[test]
fn a_burn_in_forks_by_seed_and_by_parameter() {
    let folder = workspace();
    let here = folder.path();
    succeeds(here, "run walkers --ticks 3 --save s");
    let forks = digests(here, "resume s --ticks 3 --worlds 3");
    assert_eq!(forks[..1], digests(here, "run walkers --ticks 6"));
    assert_eq!(forks[2..], digests(here, "resume s --ticks 3 --seed 3"));
    assert_ne!(forks[2..], digests(here, "run walkers --ticks 6 --seed 3"));
    assert_ne!(forks[..1], digests(here, "resume s --ticks 3 --set step=2"));
    let said = notes(here, "resume s --ticks 1 --set founders=5 --set step=2");
    assert!(said.contains("no tick reads `founders`") && !said.contains("step"), "{said}");
}

#[test]
fn a_rejected_tick_saves_the_last_good_one_and_a_new_value_goes_on_from_it() {
    let folder = workspace();
    let here = folder.path();
    succeeds(here, &format!("run walkers --ticks 3 --save first {OUTPUTS}"));
    let broken = format!("resume first --ticks 5 --set step=0 --save s {OUTPUTS}");
    assert!(fails(here, &broken, "E_NON_FINITE").contains("after 3 ticks, is saved in `s`"));
    succeeds(here, &format!("resume s --ticks 2 --set step=1 --save s --overwrite {OUTPUTS}"));
    assert_ends_as_one_run(here, 8);
}

#[test]
fn an_output_is_continued_only_by_the_run_that_wrote_it() {
    let folder = workspace();
    let here = folder.path();
    let read = |name: &str| fs::read_to_string(here.join(name)).unwrap();
    succeeds(here, &format!("run walkers --ticks 3 --save s {OUTPUTS}"));
    succeeds(here, "resume s --ticks 2 --out later.csv");
    let ticks = Vec::from_iter(read("later.csv").lines().map(|line| line[..3].to_owned()));
    assert_eq!(ticks, ["see", "1,4", "1,5"]);
    fails(here, "resume s --ticks 2 --out later.csv", "the saved run wrote another file");

    assert_ends_as_one_run(here, 9);
    let longer = read("o.csv");
    assert!(notes(here, "resume s --ticks 1 --out o.csv").contains("keeps the later rows"));
    fails(here, "resume s --ticks 1 --set step=2 --out o.csv", "has other rows");
    assert_eq!(read("o.csv"), longer);
    fs::write(here.join("o.csv"), format!("{longer}1,10,12\0\0\0\n")).unwrap();
    assert_ends_as_one_run(here, 11);
    succeeds(here, "resume s --ticks 1 --set step=2 --out o.csv --overwrite");
    assert_eq!(read("o.csv").lines().count(), 6);
}

#[test]
fn diff_says_where_and_a_newer_model_takes_over_by_its_migration() {
    let folder = workspace();
    let here = folder.path();
    succeeds(here, "run walkers --ticks 2 --save a --out a.csv");
    succeeds(here, "run walkers --ticks 2 --save b --device reference");
    assert!(succeeds(here, "diff a b").contains("the same worlds"));

    let manifest = format!("{MANIFEST}[components.Place]\nversion = 2\n");
    let code = format!("{CODE}fn halve(old: Place) -> Place {{ return Place(old.x / 2.0); }}");
    write_model(here, "unready", &manifest, &code);
    fails(here, "resume a --ticks 0 --model unready", "nothing migrates `Place` from version 1");
    let migration = "[[migrations]]\ncomponent = 'Place'\nfrom = 1\nfunction = 'halve'";
    write_model(here, "newer", &(manifest + migration), &code);
    let said = notes(here, "resume a --ticks 0 --model newer --save c");
    assert!(said.contains("`Place` is migrated from version 1 to 2"), "{said}");

    let output = myriad(here, "diff a c");
    let listed = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(listed.contains("the version of `Place`: 1 against 2\n"), "{listed}");
    assert!(listed.contains(" in all, the first at Walker 0v1 in seed 1: "), "{listed}");
    assert!(listed.ends_with(", 8388608 ULP apart\n"), "{listed}");
}

#[test]
fn bad_arguments_get_coded_errors() {
    let folder = workspace();
    let here = folder.path();
    succeeds(here, "run walkers --ticks 2 --worlds 2 --save s");
    for (arguments, says) in [
        ("resume s", "E_USAGE"),
        ("resume s --until 1", "2 ticks have run"),
        ("resume s --ticks 4294967295", "2 ticks have run"),
        ("resume s --ticks 1 --worlds 3", "cannot fork into 3"),
        ("resume s --ticks 1 --set stop=1", "did you mean `step`?"),
        ("resume missing --ticks 1", "E_IO"),
        ("resume walkers --ticks 1", "not a regular file"),
        ("diff s walkers/model.toml", "not a Myriad snapshot"),
        ("run walkers --checkpoint-every 5", "--save"),
        ("run walkers --save t --checkpoint-every 0", "E_USAGE"),
        ("run walkers --save t --checkpoint-every soon", "E_USAGE"),
        ("run walkers --save nowhere/t", "E_IO"),
        ("run walkers --save walkers --overwrite", "not a regular file"),
        ("run walkers --save t.csv --out t.csv", "both a snapshot and an output"),
    ] {
        fails(here, arguments, says);
    }
    assert_eq!(fs::read_dir(here).unwrap().count(), 2);
}

#[cfg(unix)]
mod ended_from_outside {
    use std::os::unix::fs::MetadataExt;
    use std::process::{Child, Command, Stdio};
    use std::thread::sleep;
    use std::time::Duration;

    use myriad::{Device, Model, Runtime};

    use super::*;

    /// Starts a run with no end in sight, and waits until it has changed a file.
    fn begin(here: &Path, arguments: &str, watched: &str) -> Child {
        let stamp =
            || here.join(watched).metadata().ok().map(|file| (file.mtime(), file.mtime_nsec()));
        let (before, mut command) =
            (stamp(), common::command(here, &format!("{arguments} --ticks 1000000000")));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        while stamp() == before {
            assert!(child.try_wait().unwrap().is_none(), "{:?}", child.wait_with_output());
            sleep(Duration::from_millis(1));
        }
        child
    }

    #[test]
    fn a_hundred_kills_at_random_moments_lose_no_save_and_no_row() {
        let (folder, mut dice) = (workspace(), fastrand::Rng::with_seed(1));
        let here = folder.path();
        let (cpu, model) = (
            Runtime::open(&Device::Cpu.into()).unwrap(),
            Model::load(here.join("walkers")).unwrap(),
        );
        let mut witness = cpu.start(&model, [model.start(1)]).unwrap();
        for origin in ["run walkers"].into_iter().chain(["resume s"; 99]) {
            let arguments =
                format!("{origin} --device cpu --save s --checkpoint-every 2 {OUTPUTS}");
            let mut child = begin(here, &arguments, "s");
            sleep(Duration::from_micros(dice.u64(..10_000)));
            child.kill().unwrap();
            assert_eq!(child.wait_with_output().unwrap().stderr, b"");
            let saved = cpu.load(here.join("s")).unwrap();
            assert!(saved.tick > witness.tick() && saved.states(&model).is_ok());
            witness.step(saved.tick - witness.tick()).unwrap();
            assert_eq!(witness.digests().unwrap(), [saved.worlds[0].digest]);
        }
        assert_ends_as_one_run(here, witness.tick() + 5);
    }

    #[test]
    fn a_signal_stops_at_the_end_of_a_tick_and_saves() {
        let folder = workspace();
        let here = folder.path();
        for (origin, signal, status) in [("run walkers", "INT", 130), ("resume s", "TERM", 143)] {
            let child = begin(here, &format!("{origin} --save s --json {OUTPUTS}"), "o.jsonl");
            let kill = format!("kill -{signal} {}", child.id());
            assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
            let output = child.wait_with_output().unwrap();
            assert_eq!(output.status.code(), Some(status), "{output:?}");
            assert!(String::from_utf8_lossy(&output.stderr).contains("`myriad resume s --until"));
        }
        let tick = lines(here, "resume s --ticks 0 --json")[0]["tick"].as_u64().unwrap();
        assert_ends_as_one_run(here, tick as u32 + 3);
    }

    #[test]
    fn a_full_disk_ends_in_an_error_and_spares_the_earlier_save() {
        let folder = workspace();
        let here = folder.path();
        succeeds(here, &format!("run walkers --ticks 3 --save s {OUTPUTS}"));
        let earlier = fs::read(here.join("s")).unwrap();
        // Past this limit a write fails part of the way, as on a full disk. A block is 512 bytes.
        for (blocks, until) in [(2, 50), (8, 50), (earlier.len() / 1024, 9)] {
            let script = format!(
                "trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" resume s --until {until} --save s --checkpoint-every 2 {OUTPUTS}"
            );
            let mut limited = Command::new("sh");
            let output = limited
                .current_dir(here)
                .args(["-c", &script, env!("CARGO_BIN_EXE_myriad")])
                .output()
                .unwrap();
            let errors = String::from_utf8(output.stderr).unwrap();
            assert!(output.status.code() == Some(1) && errors.contains("E_IO"), "{errors}");
            assert!(errors.contains("tick 4 was not saved, and the run goes on"), "{errors}");
            assert!(fs::read(here.join("s")).unwrap() == earlier);
            assert_eq!(fs::read_dir(here).unwrap().count(), 4);
        }
        assert_ends_as_one_run(here, 60);
    }
}

#[test]
fn a_projection_goes_on_with_the_deltas_of_a_run_that_never_stopped() {
    let (folder, small) = (workspace(), "walkers --set founders=50 --worlds 2 --every 2");
    let folder = folder.path();
    succeeds(folder, &format!("run {small} --ticks 8 --project whole.jsonl"));
    succeeds(folder, &format!("run {small} --ticks 3 --project parts.jsonl --save s"));
    fails(folder, "resume s --until 8 --project parts.jsonl --audience private", "E_IO");
    succeeds(folder, "resume s --until 8 --every 2 --project parts.jsonl");
    let [whole, parts] = ["whole", "parts"]
        .map(|name| fs::read_to_string(folder.join(format!("{name}.jsonl"))).unwrap());
    assert_eq!((whole.lines().count(), whole.matches("\"format\":1").count()), (10, 2));
    assert_eq!(whole, parts);
    fails(folder, "run walkers --project other.jsonl --channel motion", "E_UNKNOWN_NAME");
}
