//! `sweep`, `merge` and `verify`.

use std::fs;
use std::process::Stdio;

use crate::common::{command, fails, lines, succeeds};
use crate::{LAND, column, rows, text, workspace};

#[test]
fn any_run_can_be_repeated_from_its_row() {
    let folder = workspace();
    let here = folder.path();
    succeeds(
        here,
        "sweep wolf-sheep --vary sheep=50,80 --set size=12 --replicates 2 --ticks 5 --seed 3 --out o",
    );
    let header = "run,setting,replicate,seed,size,sheep,wolves,regrowth,sheep_birth,wolf_birth,\
                  tick,status,digest,final_sheep,final_wolves,final_grass,reason\n";
    assert!(text(here, "o/runs.csv").starts_with(header));
    assert_eq!(column(here, "o/runs.csv", "sheep"), ["50", "50", "80", "80"]);
    let row = &rows(here, "o/runs.csv")[3];
    let alone = format!(
        "run wolf-sheep --set size=12 --set sheep=80 --ticks 5 --seed {} --json",
        row["seed"]
    );
    let alone = &lines(here, &alone)[0];
    assert_eq!(
        (&alone["digest"], alone["metrics"]["grass"].to_string()),
        (&row["digest"].as_str().into(), row["final_grass"].clone())
    );
    assert!(succeeds(here, "verify o --run 4 --device reference").contains("1 run of"));
    assert!(succeeds(here, "verify o").contains("4 runs of"));
    fs::write(here.join("o/runs.csv"), text(here, "o/runs.csv").replace(&row["digest"], "0"))
        .unwrap();
    fails(here, "verify o", "run 4 was recorded as");
}

#[test]
fn verify_notices_an_edit_of_any_table() {
    let folder = workspace();
    let here = folder.path();
    succeeds(here, "sweep deer --vary bite=1,2.25 --ticks 2 --every 1 --out o --device reference");
    let eaten = column(here, "o/runs.csv", "final_eaten").remove(1);
    for (table, right, cause) in [
        ("o/runs.csv", "2.25", "`bite` of run 2"),
        ("o/runs.csv", &eaten, "`final_eaten` of run 2"),
        ("o/metrics.csv", &eaten, "is not what the runs wrote"),
    ] {
        let whole = text(here, table);
        fs::write(here.join(table), whole.replace(right, "7")).unwrap();
        fails(here, "verify o --device reference", cause);
        fs::write(here.join(table), whole).unwrap();
    }
    succeeds(here, "verify o --device reference");
}

#[test]
fn overwrite_spares_inputs_and_tables_that_no_sweep_wrote() {
    let folder = workspace();
    let here = folder.path();
    let (sweep, herd) = ("sweep deer --ticks 1 --out . --overwrite", text(here, "deer/herd.csv"));
    fs::write(here.join("events.csv"), &herd).unwrap();
    succeeds(here, &format!("{sweep} --device reference"));
    fails(here, &format!("{sweep} --events --set herd=events.csv"), "is the input `herd`");
    assert_eq!(text(here, "events.csv"), herd);
}

#[test]
fn a_chart_says_that_runs_ended_early() {
    let folder = workspace();
    let here = folder.path();
    let sweep = "sweep deer --vary bite=0,1 --ticks 9 --every 1 --stop eaten>0 --device reference";
    succeeds(here, &format!("{sweep} --out o --plot o.svg"));
    assert!(text(here, "o.svg").contains("1 ended early"));
}

#[test]
fn an_experiment_file_varies_files_from_its_own_folder() {
    let folder = workspace();
    let here = folder.path();
    fs::write(here.join("deer/=tall.asc"), LAND.replace("4 5", "40 50")).unwrap();
    fs::write(here.join("deer/design.csv"), "\u{feff}Bite;\r\n0,5;\r\n-1;\r\n").unwrap();
    let experiment = "model = \".\"\nticks = 9\nevery = 2\nstop = \"eaten > 100\"
        [vary]\nland = [\"land.asc\", \"=tall.asc\"]\n[design]\nfile = \"design.csv\"";
    fs::write(here.join("deer/try.toml"), experiment).unwrap();
    let summary = &lines(
        here,
        "sweep deer/try.toml --ticks 4 --out o --plot o.svg --json --device reference",
    )[0];
    assert_eq!((&summary["finished"], &summary["failed"]), (&2.into(), &vec![2, 4].into()));
    assert_eq!(column(here, "o/runs.csv", "final_<b>&grass"), ["10", "", "91", ""]);
    assert_eq!(column(here, "o/runs.csv", "land")[1..3], ["deer/land.asc", "deer/=tall.asc"]);
    assert!(column(here, "o/runs.csv", "reason")[1].starts_with("E_NON_FINITE: in tick 0"));
    assert!(text(here, "o.svg").contains("land = deer/=tall.asc, bite = 0.5"));

    succeeds(
        &here.join("deer"),
        "sweep . --vary land==tall.asc --ticks 0 --out o --device reference",
    );
    assert_eq!(column(here, "deer/o/runs.csv", "land"), ["'=tall.asc"]);
    fails(here, "sweep deer --set bite=-1 --out bad --device reference", "no run succeeded");
}

#[test]
fn shards_merge_to_the_table_of_one_sweep() {
    let folder = workspace();
    let here = folder.path();
    let sweep = "sweep deer --vary bite=1..4 --replicates 2 --ticks 3 --every 1 --events --device reference";
    succeeds(here, &format!("{sweep} --out whole"));
    let shard = |number| {
        command(here, &format!("{sweep} --out shared --shard {number}/3")).spawn().unwrap()
    };
    assert!(
        [shard(0), shard(1)].map(|mut child| child.wait().unwrap()).iter().all(|own| own.success())
    );
    fails(here, "merge shared", "3 of the 8 runs are missing: 2,5,8");
    assert!(succeeds(here, "merge shared --partial").contains("missing: 2,5,8"));
    // What is left needs only the folder, in which the model is as it was.
    fs::write(here.join("deer/model.wgsl"), "edited since").unwrap();
    succeeds(&here.join("deer"), "sweep --out ../shared --shard 2/3 --device reference");
    for table in ["runs.csv", "metrics.csv", "events.csv"] {
        assert_eq!(text(&here.join("shared"), table), text(&here.join("whole"), table));
    }
}

#[test]
fn a_killed_sweep_goes_on_where_it_stopped() {
    let folder = workspace();
    let here = folder.path();
    let sweep = "sweep deer --replicates 3000 --ticks 20 --every 10 --memory-limit 200kB --device reference";
    let mut child =
        command(here, &format!("{sweep} --out killed")).stdout(Stdio::null()).spawn().unwrap();
    let journal = here.join("killed/parts/1-of-1.jsonl");
    while child.try_wait().unwrap().is_none()
        && !journal.metadata().is_ok_and(|file| file.len() > 0)
    {
        std::thread::yield_now();
    }
    child.kill().unwrap();
    child.wait().unwrap();
    succeeds(here, &format!("{sweep} --out killed"));
    succeeds(here, &format!("{sweep} --out whole"));
    for table in ["runs.csv", "metrics.csv"] {
        assert!(text(&here.join("killed"), table) == text(&here.join("whole"), table));
    }
    assert_eq!(fs::read_to_string(journal).unwrap().matches("\"end\"").count(), 3000);
}

#[test]
fn results_are_replaced_only_when_asked() {
    let folder = workspace();
    let here = folder.path();
    let sweep = "sweep deer --ticks 1 --out o --device reference";
    succeeds(here, sweep);
    fs::write(here.join("o/runs.csv"), "annotated").unwrap();
    fs::write(here.join("o/notes.txt"), "mine").unwrap();
    succeeds(here, sweep);
    fails(here, &format!("{sweep} --seed 2"), "holds the results of another sweep");
    fs::write(here.join("deer/land.asc"), LAND.replace("4 5", "5 5")).unwrap();
    fails(here, sweep, "holds the results of another sweep");
    assert_eq!(text(here, "o/runs.csv"), "annotated");
    succeeds(here, &format!("{sweep} --overwrite"));
    assert_eq!((rows(here, "o/runs.csv").len(), text(here, "o/notes.txt")), (1, "mine".into()));
}

#[test]
fn a_bad_sweep_is_refused_before_anything_is_written() {
    let folder = workspace();
    let here = folder.path();
    fs::write(here.join("typo.toml"), "model = \"deer\"\nreplicate = 3").unwrap();
    fs::write(here.join("half.toml"), "model = \"microbes\"\ndesign.file = \"half.csv\"").unwrap();
    fs::write(here.join("half.csv"), "founders\n2.5\n").unwrap();
    succeeds(here, "run wolf-sheep --ticks 1 --set size=9 --save s --device reference");
    for (arguments, cause) in [
        ("--from s --vary wolves=10,20", "no tick reads `wolves`"),
        ("--from s --vary size=9,10", "cannot change its size"),
        ("deer --vary bight=1,2", "no parameter `bight`"),
        ("deer --vary bite=1,x", "must be a number"),
        ("deer --vary bite=0,1,0,2", "takes the value 0 twice"),
        ("deer --vary bite=0.1..0.5", "is not a range"),
        ("deer --vary bite=0..1:1e-9", "the limit is 1048576"),
        ("deer --vary bite=1,2 --set bite=3", "set or varied twice"),
        ("deer --vary bite=1..100000 --replicates 100000", "must have from 1 to 100000000"),
        ("deer --vary land=deer/land.asc,absent.asc", "absent.asc"),
        ("deer --stop eatn>1", "did you mean `eaten`"),
        ("deer --stop eaten", "not a stop condition"),
        ("deer --shard 4/3", "no shard 4 of 3"),
        ("deer --plot chart.pdf", "`.png` or `.svg`"),
        ("deer --slurm -- --array=1-3", "cannot go to sbatch"),
        ("typo.toml", "did you mean `replicates`"),
        ("half.toml", "row 2, column `founders`"),
        ("--replicates 2", "has no model"),
    ] {
        fails(here, &format!("sweep --out o {arguments}"), cause);
        assert!(!here.join("o").exists(), "{arguments}");
    }
}
