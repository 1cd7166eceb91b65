//! The command line, as scripts rely on it.

mod common;

use std::fs;
use std::path::Path;

use common::{command, fails, lines, succeeds};
use serde_json::Value;
use tempfile::{TempDir, tempdir};

const MANIFEST: &str = r#"
[params]
step = 1
[kinds.Walker]
components = ["Place"]
count = 4
[[systems]]
name = "walk"
[metrics]
"=total" = { sum = "Place.x" }
far = { mean = "Place.x", where = "Place.x > 1.5" }
"#;
const CODE: &str = "struct Params { step: f32 }
struct Place { x: f32 }
fn walk(place: ptr<function, Place>) { place.x += params.step / f32(tick() != 5u); }
";

/// A folder that holds the model `walkers`.
fn workspace() -> TempDir {
    let folder = tempdir().unwrap();
    fs::create_dir(folder.path().join("walkers")).unwrap();
    fs::write(folder.path().join("walkers/model.toml"), MANIFEST).unwrap();
    fs::write(folder.path().join("walkers/model.wgsl"), CODE).unwrap();
    folder
}

#[test]
fn json_has_a_line_for_each_world() {
    let here = Path::new(".");
    let batch = lines(here, "run wolf-sheep --ticks 5 --seed 8 --worlds 3 --device cpu --json");
    let alone =
        &lines(here, "run wolf-sheep --ticks 5 --seed 9 --device reference --threads 1 --json")[0];
    assert!(batch.iter().map(|line| &line["seed"]).eq([8, 9, 10].iter()));
    assert!(
        alone
            .as_object()
            .unwrap()
            .keys()
            .eq(["seed", "tick", "digest", "entities", "device", "metrics", "seconds"])
    );
    assert_eq!((&batch[1]["digest"], &batch[1]["metrics"]), (&alone["digest"], &alone["metrics"]));
    assert_eq!(
        (&batch[1]["device"], &alone["device"], &alone["tick"]),
        (&"cpu".into(), &"reference".into(), &5.into())
    );
    let animals = ["sheep", "wolves"].map(|name| alone["metrics"][name].as_u64().unwrap());
    assert_eq!(alone["entities"], animals[0] + animals[1]);
    assert_eq!(alone["digest"].as_str().unwrap().len(), 64);
    assert!(alone["seconds"]["setup"].is_f64() && alone["seconds"]["steps"].is_f64());
}

#[test]
fn the_summary_shows_metrics_and_the_range_of_seeds() {
    let folder = workspace();
    let alone = succeeds(folder.path(), "run walkers --ticks 3 --set step=.5");
    assert!(
        ["walkers: 3 ticks, seed 1", "6.0", "none", "4 entities", "digest "]
            .iter()
            .all(|part| alone.contains(part)),
        "{alone}"
    );
    assert!(
        succeeds(folder.path(), "run walkers/model.toml --ticks 1 --seed 5 --worlds 3")
            .contains("seeds 5 to 7")
    );
}

#[test]
fn out_has_a_row_for_each_tick_and_overwrites_only_when_asked() {
    let folder = workspace();
    let written = || fs::read_to_string(folder.path().join("m.csv")).unwrap();
    succeeds(folder.path(), "run walkers --ticks 2 --worlds 2 --out m.csv");
    let expected =
        "seed,tick,'=total,far\n1,0,0.0,\n2,0,0.0,\n1,1,4.0,\n2,1,4.0,\n1,2,8.0,2.0\n2,2,8.0,2.0\n";
    assert_eq!(written(), expected);
    fails(folder.path(), "run walkers --out m.csv", "E_IO");
    fails(folder.path(), "run walkers --out m.csv --overwrite --set step=x", "E_PARAMETER");
    assert_eq!(written(), expected);
    fails(folder.path(), "run walkers --out m.csv --overwrite", "E_NON_FINITE");
    assert!(written().ends_with("1,5,20.0,5.0\n"), "the ticks before a fault are kept");
}

#[test]
fn check_points_at_the_users_line() {
    let folder = workspace();
    assert!(succeeds(folder.path(), "check walkers").contains("walkers is valid"));
    for padding in [0, 100_000] {
        fs::write(
            folder.path().join("walkers/more.wgsl"),
            format!("\n{}fn helper() {{ wander(); }}", " ".repeat(padding)),
        )
        .unwrap();
        assert!(fails(folder.path(), "check walkers", "E_UNKNOWN_NAME").contains("more.wgsl:2"));
    }
}

#[test]
fn files_as_editors_save_them_give_one_digest() {
    let folder = workspace();
    let digest = || lines(folder.path(), "run walkers --ticks 3 --json")[0]["digest"].clone();
    let clean = digest();
    for (name, text) in [("model.toml", MANIFEST), ("model.wgsl", CODE)] {
        fs::write(
            folder.path().join("walkers").join(name),
            format!("\u{feff}{}", text.trim().replace('\n', "\r\n")),
        )
        .unwrap();
    }
    fs::write(folder.path().join("walkers/._model.wgsl"), [0, 5, 22, 7]).unwrap();
    assert_eq!(digest(), clean);
    let utf16: Vec<u8> = CODE.encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(folder.path().join("walkers/model.wgsl"), utf16).unwrap();
    assert!(fails(folder.path(), "check walkers", "E_IO").contains("UTF-8"));
}

#[test]
fn bad_arguments_get_coded_errors() {
    let folder = workspace();
    for (arguments, code) in [
        ("run wolfsheep", "E_MODEL_NOT_FOUND"),
        ("run .", "E_MODEL_NOT_FOUND"),
        ("run life --set size", "E_USAGE"),
        ("run life --set sise=3", "E_PARAMETER"),
        ("run life --set size=-3", "E_PARAMETER"),
        ("run life --set density=0,5", "E_PARAMETER"),
        ("check life --set size=0", "E_PARAMETER"),
        ("run life --set size=100000", "E_LIMIT"),
        ("run life --memory-limit 1MB", "E_MEMORY_LIMIT"),
        ("run life --device tpu", "E_USAGE"),
        ("run life --ticks many", "E_USAGE"),
        ("run life --threads 0", "E_USAGE"),
        ("run life --worlds 0", "E_USAGE"),
        ("run life --worlds 2 --seed 18446744073709551615", "E_USAGE"),
        ("run walkers --out m.xlsx", "E_USAGE"),
        ("run walkers --out nowhere/m.csv", "E_IO"),
        ("walk", "E_USAGE"),
    ] {
        fails(folder.path(), arguments, code);
    }
}

#[test]
fn models_lists_what_run_takes() {
    let listed = lines(Path::new("."), "models --json");
    assert!(listed.iter().any(|model| model["name"] == "wolf-sheep" && model["parameters"]["sheep_birth"] == 0.4));
    for name in listed.iter().map(|model| model["name"].as_str().unwrap()) {
        succeeds(Path::new("."), &format!("check {name}"));
    }
}

#[test]
fn without_rustc_the_reference_runs_with_a_notice() {
    let folder = workspace();
    let mut bare = command(folder.path(), "run walkers --ticks 2 --device cpu --json");
    let output =
        bare.env_clear().env("HOME", folder.path()).env("PATH", folder.path()).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("`rustc` was not found"));
    let line: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(line["device"], "reference");
    assert_eq!(
        line["digest"],
        lines(folder.path(), "run walkers --ticks 2 --device cpu --json")[0]["digest"]
    );
}

#[test]
fn parity_agrees_and_passes_on_a_fault_of_the_model() {
    let folder = workspace();
    let outcome =
        &lines(folder.path(), "parity walkers --ticks 4 --worlds 2 --device cpu --json")[0];
    assert_eq!((&outcome["agree"], &outcome["mismatch"]), (&true.into(), &Value::Null));
    fails(folder.path(), "parity walkers --device cpu", "E_NON_FINITE");
    fails(folder.path(), "parity walkers --device reference", "E_USAGE");
}

#[test]
fn check_numerics_names_the_line_that_loses_an_amount() {
    let folder = workspace();
    assert!(succeeds(folder.path(), "check walkers --numerics --ticks 3").contains("0 places"));
    fs::write(
        folder.path().join("walkers/model.wgsl"),
        CODE.replace("params.step /", "select(1e9, params.step, tick() > 0u) /"),
    )
    .unwrap();
    let report = succeeds(folder.path(), "check walkers --numerics --ticks 3");
    assert!(
        report.contains("model.wgsl:3: an addition was wholly absorbed in `walk`, 8 times in 12"),
        "{report}"
    );
}

#[test]
fn doctor_checks_every_device() {
    let devices = lines(Path::new("."), "doctor --json");
    assert_eq!(devices[0]["device"], "cpu");
    assert!(devices.len() > 1 || std::env::var_os("CI").is_none(), "CI needs a Vulkan driver");
    assert!(
        devices.iter().all(|device| device["checks"]["self-test"] == "ok"
            && device["checks"]["wolf-sheep"] == "ok")
    );
}

#[test]
fn bench_gives_a_figure_for_each_pass() {
    let figures = &lines(Path::new("."), "bench microbes --device cpu --seconds 1 --json")[0];
    let passes = figures["models"][0]["passes"].as_array().unwrap();
    assert!(
        passes.iter().map(|pass| &pass["pass"]).eq(["Microbe: live", "Microbe: barrier"].iter())
    );
    assert!(figures["copy_bytes_per_second"].is_f64() && passes[0]["bytes_per_second"].is_f64());
}

#[test]
fn a_stopped_world_ends_its_rows_and_events_reach_their_file() {
    let folder = workspace();
    let code =
        CODE.replace("{ place.x", "{ if tick() == 1u { stop(); emit_Place(*place); } place.x");
    fs::write(folder.path().join("walkers/model.wgsl"), code).unwrap();
    fs::write(folder.path().join("walkers/model.toml"), format!("events = ['Place']{MANIFEST}"))
        .unwrap();
    assert_eq!(
        lines(folder.path(), "run walkers --out m.csv --events e.jsonl --json")[0]["tick"],
        2
    );
    let written = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    assert!(written("m.csv").ends_with("1,2,8.0,2.0\n"));
    assert_eq!(
        written("e.jsonl"),
        "{\"seed\":1,\"tick\":2,\"event\":\"Place\",\"fields\":{\"x\":1.0}}\n".repeat(4)
    );
}
