//! `explain`, `stats` and `--trace`, and what a run says of systems that failed.

mod common;

use std::fs;

use common::{fails, lines, succeeds};
use serde_json::{Value, json};

#[test]
fn explain_and_stats_print_text_or_json() {
    let folder = tempfile::tempdir().unwrap();
    let explained = &lines(folder.path(), "explain microbes --threads 3 --json")[0];
    let system = &explained["systems"][0];
    assert_eq!((&explained["threads"], &system["thread"]), (&json!(3), &json!("device")));
    assert_eq!(explained["sync_points"][0]["reasons"][0]["kind"], "structure");
    assert!(succeeds(folder.path(), "explain microbes").contains(system["name"].as_str().unwrap()));

    let stats = &lines(folder.path(), "stats wolf-sheep --device cpu --ticks 5 --json")[0];
    let run = &lines(folder.path(), "run wolf-sheep --device cpu --ticks 5 --json")[0];
    assert_eq!((&stats["entities"], &stats["device_bytes"]), (&run["entities"], &json!(0)));
    assert!(succeeds(folder.path(), "stats wolf-sheep --device cpu").contains("Energy"));
    fails(folder.path(), "explain wolf-shep", "E_MODEL_NOT_FOUND");
}

#[test]
fn a_trace_has_every_tick_and_changes_no_digest() {
    let folder = tempfile::tempdir().unwrap();
    let run = "run wolf-sheep --device cpu --ticks 4 --json";
    let traced = format!("{run} --trace frame.json");
    assert_eq!(lines(folder.path(), run)[0]["digest"], lines(folder.path(), &traced)[0]["digest"]);
    let text = fs::read_to_string(folder.path().join("frame.json")).unwrap();
    let trace: Value = serde_json::from_str(&text).unwrap();
    let count = |key: &str, value: &str| {
        trace["traceEvents"].as_array().unwrap().iter().filter(|event| event[key] == value).count()
    };
    assert_eq!(count("cat", "tick"), 4);
    assert!(count("cat", "pass") >= 4 && count("cat", "merge") >= 4 && count("ph", "C") >= 4);
    fails(folder.path(), &traced, "already exists");
}

#[test]
fn a_run_says_which_systems_failed() {
    let folder = tempfile::tempdir().unwrap();
    let manifest = r#"kinds.Beast = { components = ["Size"], count = 1 }
        systems = [{ name = "grow", on_failure = "degrade" }]"#;
    let code = "struct Size { value: f32 }
        fn grow(size: ptr<function, Size>) { size.value = 1.0 / f32(tick() % 2u); }";
    fs::write(folder.path().join("model.toml"), manifest).unwrap();
    fs::write(folder.path().join("model.wgsl"), code).unwrap();
    let run = "run . --device reference --ticks 5";
    assert!(
        succeeds(folder.path(), run).contains("`grow` failed in 3 runs: the results are degraded")
    );
    assert_eq!(
        lines(folder.path(), &format!("{run} --json"))[0]["failed"],
        json!([{ "system": "grow", "on_failure": "degrade", "failures": 3 }])
    );
}
