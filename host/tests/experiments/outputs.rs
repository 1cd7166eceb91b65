//! What `run` and `resume` write.

use std::fs;

use crate::common::{fails, lines, myriad, succeeds};
use crate::{CODE, LAND, column, text, workspace};

#[test]
fn an_input_is_never_an_output() {
    let folder = workspace();
    let here = folder.path();
    let herd = text(here, "deer/herd.csv");
    for output in ["--out", "--events", "--save"] {
        fails(
            here,
            &format!("run deer --overwrite {output} ./deer/herd.csv"),
            "is the input `herd`",
        );
    }
    assert_eq!(text(here, "deer/herd.csv"), herd);
}

#[test]
fn a_resumed_run_says_that_an_input_has_changed() {
    let folder = workspace();
    let here = folder.path();
    succeeds(here, "run deer --ticks 1 --save s --device reference");
    let is_told = || {
        let output = myriad(here, "resume s --model deer --ticks 1 --device reference");
        assert!(output.status.success());
        String::from_utf8(output.stderr).unwrap().contains("snapshot holds for `land`")
    };
    assert!(!is_told());
    fs::write(here.join("deer/land.asc"), LAND.replace("4 5", "5 5")).unwrap();
    assert!(is_told());
}

#[test]
fn check_reads_the_inputs() {
    let folder = workspace();
    let here = folder.path();
    let report = succeeds(here, "check deer");
    assert!(
        report.contains("3 by 2 cells of 10 by 10 from (1000, 2000), 1 outside")
            && report.contains("2 rows")
    );
    fs::write(here.join("bad.csv"), "x,y\n1001,\n").unwrap();
    fails(here, "check deer --set herd=bad.csv", "`bad.csv`, row 2, column `y`");
    fs::rename(here.join("deer/land.asc"), here.join("moved.asc")).unwrap();
    fails(here, "check deer", "E_IO");
    succeeds(here, "check deer --set land=moved.asc");
}

#[test]
fn a_new_model_runs_and_replaces_nothing() {
    let folder = workspace();
    succeeds(folder.path(), "new herds/mine");
    let run = &lines(folder.path(), "run herds/mine --ticks 20 --device reference --json")[0];
    assert!(run["metrics"]["deer"].as_u64() > Some(0));
    fails(folder.path(), "new deer", "already exists");
}

#[test]
fn tables_and_rasters_are_in_map_coordinates() {
    let folder = workspace();
    let here = folder.path();
    let outputs = "--table Deer=deer.csv --table meadow=meadow.csv --grid Grass.height=g{tick}.asc";
    succeeds(here, &format!("run deer --ticks 3 --state-every 2 {outputs} --device reference"));
    assert_eq!(text(here, "g0.asc"), LAND);
    assert!(text(here, "g3.asc").ends_with("-2 2 -9999\n4 5 3\n") && here.join("g2.asc").exists());
    assert_eq!(column(here, "deer.csv", "tick"), ["0", "0", "2", "2", "3", "3"]);
    let first = "seed,tick,id,Body.cell.x,Body.cell.y,Body.eaten,Body.cell.map_x,Body.cell.map_y
1,0,4294967296,0,1,0.0,1005.0,2015.0\n";
    assert!(text(here, "deer.csv").starts_with(first));
    assert!(
        text(here, "meadow.csv")
            .starts_with("seed,tick,x,y,Grass.height,map_x,map_y\n1,0,0,0,4,1005.0,2005.0\n")
    );
    assert_eq!(column(here, "meadow.csv", "x").len(), 3 * 5);
}

#[test]
fn sparse_metrics_are_rows_of_the_full_table() {
    let folder = workspace();
    let here = folder.path();
    let run = "run deer --ticks 7 --worlds 2 --device reference";
    succeeds(here, &format!("{run} --out all.csv"));
    succeeds(here, &format!("{run} --out some.csv --every 3"));
    succeeds(here, &format!("{run} --out heard.csv --every 3 --events events.csv"));
    let all = text(here, "all.csv");
    let wanted =
        all.lines().filter(|line| matches!(line.split(',').nth(1), Some("tick" | "0" | "3" | "6")));
    assert!(text(here, "some.csv").lines().eq(wanted));
    assert_eq!(text(here, "heard.csv"), text(here, "some.csv"));
    assert!(
        text(here, "events.csv")
            .starts_with("seed,tick,event,Meal.who,Meal.size\n1,1,Meal,4294967296,0.")
    );
    assert_eq!(column(here, "events.csv", "tick").len(), 7 * 2 * 2);
}

#[test]
fn a_resumed_run_continues_every_table_without_the_inputs() {
    let folder = workspace();
    let here = folder.path();
    let outputs = |stem: &str| {
        let tables =
            format!("--out {stem}1.parquet --events {stem}2.parquet --table Deer={stem}3.csv");
        format!(
            "{tables} --grid Grass.height={stem}-{{tick}}.tif --every 2 --state-every 2 --device reference"
        )
    };
    succeeds(here, &format!("run deer --ticks 7 {}", outputs("whole")));
    succeeds(here, &format!("run deer --ticks 2 --save early {}", outputs("own")));
    fs::remove_dir_all(here.join("deer")).unwrap();
    succeeds(here, &format!("resume early --ticks 2 --save later {}", outputs("own")));
    // As after a kill, the files have gone further than this snapshot.
    succeeds(here, &format!("resume early --until 7 {}", outputs("own")));
    for ending in ["1.parquet", "2.parquet", "3.csv", "-2.tif", "-7.tif"] {
        let [own, whole] =
            ["own", "whole"].map(|stem| fs::read(here.join(format!("{stem}{ending}"))).unwrap());
        assert!(own == whole, "{ending} differs");
    }
    fails(here, "resume later --ticks 1 --out own2.parquet", "cannot be continued");
    assert!(
        fs::read_dir(here).unwrap().all(|entry| !entry
            .unwrap()
            .path()
            .to_string_lossy()
            .ends_with(".rows"))
    );
}

#[test]
fn parquet_keeps_the_ticks_before_a_fault() {
    let folder = workspace();
    let here = folder.path();
    fails(
        here,
        "run deer --set bite=-1 --out m.parquet --manifest m.json --device reference",
        "E_NON_FINITE",
    );
    assert!(
        fs::read(here.join("m.parquet")).unwrap().ends_with(b"PAR1")
            && !here.join("m.json").exists()
    );
}

#[test]
fn nothing_is_overwritten_unasked_or_refused_late() {
    let folder = workspace();
    let here = folder.path();
    for (option, name) in [
        ("--out ", "a.parquet"),
        ("--events ", "a.csv"),
        ("--table Deer=", "b.csv"),
        ("--grid Grass.height=", "a.tif"),
        ("--plot ", "a.png"),
        ("--manifest ", "a.json"),
    ] {
        let run = |path: &str| format!("run deer --device reference {option}{path}");
        fs::write(here.join(name), "results").unwrap();
        // With so many ticks, only a refusal before the first would come in time.
        fails(here, &format!("{} --ticks 4000000000", run(name)), "already exists");
        fails(here, &format!("{} --ticks 4000000000", run(&format!("absent/{name}"))), "E_IO");
        assert_eq!(text(here, name), "results");
        succeeds(here, &format!("{} --ticks 1 --overwrite", run(name)));
        assert_ne!(fs::read(here.join(name)).unwrap(), b"results");
    }
    for (options, cause) in [
        ("--out c.csv --table Deer=./c.csv", "two outputs"),
        ("--worlds 2 --grid Grass.height=c.tif", "{seed}"),
        ("--grid Grass.heigth=c.tif", "did you mean `Grass.height`"),
        ("--table Dear=c.csv", "did you mean `Deer`"),
        ("--plot c.pdf", "`.png` or `.svg`"),
    ] {
        fails(here, &format!("run deer --device reference {options}"), cause);
    }
}

#[test]
fn a_chart_has_bands_and_keeps_names_as_text() {
    let folder = workspace();
    let here = folder.path();
    succeeds(here, "run deer --ticks 5 --worlds 3 --plot chart.svg --device reference");
    let chart = text(here, "chart.svg");
    assert!(chart.contains("&lt;b&gt;&amp;grass") && !chart.contains("<b>"));
    assert_eq!(chart.matches("<polygon").count(), 2 * 2);
}

#[test]
fn verify_repeats_a_run_from_its_manifest() {
    let folder = workspace();
    let here = folder.path();
    fs::create_dir(here.join("out")).unwrap();
    succeeds(
        here,
        "run deer --ticks 4 --seed 9 --worlds 2 --set bite=0.3 --manifest out/m.json --save s",
    );
    succeeds(here, "resume s --ticks 2 --seed 5 --set bite=2 --manifest out/later.json");
    fails(here, "resume s --ticks 2 --save s --manifest lost.json", "could not be repeated");
    fs::write(here.join("deer/model.wgsl"), CODE.replace("Grass(-1)", "Grass(-2)")).unwrap();
    succeeds(here, "resume s --ticks 2 --model deer --manifest out/migrated.json");
    for manifest in ["m.json", "later.json", "migrated.json"] {
        assert!(
            succeeds(&here.join("out"), &format!("verify {manifest} --device reference"))
                .contains("2 worlds")
        );
    }
    let recorded = text(here, "out/m.json");
    fs::write(here.join("out/forged.json"), recorded.replace("\"bite\": 0.3", "\"bite\": 0.4"))
        .unwrap();
    fails(here, "verify out/forged.json", "seed 9 was recorded as");
    fs::write(here.join("deer/land.asc"), LAND.replace("4 5", "5 5")).unwrap();
    fails(here, "verify out/m.json", "land.asc` has changed");
    fs::write(here.join("old.asc"), LAND).unwrap();
    assert!(myriad(here, "verify out/m.json --file land=old.asc").status.success());
}
