//! Sweeps on a real Slurm: `tools/slurm.sh run cargo test --test experiments slurm`.

use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{env, fs, thread};

use crate::common::{command, fails, succeeds};
use crate::{text, workspace};

/// Only the cluster of `tools/slurm.sh` is ever given a job.
fn has_cluster() -> bool {
    let has_cluster =
        ["MYRIAD_TEST_CLUSTER", "SLURM_CONF"].iter().all(|name| env::var_os(name).is_some());
    if !has_cluster {
        // The test harness hides `eprintln!` from a test that passes.
        writeln!(std::io::stderr(), "\n*** SKIPPED: it needs `tools/slurm.sh run` ***\n").ok();
    }
    has_cluster
}

fn slurm(words: &[&str]) -> String {
    let output = Command::new(words[0]).args(&words[1..]).output().unwrap();
    assert!(output.status.success(), "{words:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn wait_for(what: &str, is_there: impl Fn() -> bool) {
    let mut polls = (0..6000).inspect(|_| thread::sleep(Duration::from_millis(50)));
    assert!(polls.any(|_| is_there()), "gave up waiting for {what}");
}

fn job_of(report: &str) -> String {
    report.split(' ').nth(2).unwrap().into()
}

fn wait_for_end(job: &str) {
    wait_for("the job's end", || slurm(&["squeue", "--noheader", "--jobs", job]).is_empty());
}

fn assert_same_tables(one: &Path, other: &Path) {
    for table in ["runs.csv", "metrics.csv"] {
        assert!(text(one, table) == text(other, table), "{table} differs");
    }
}

#[test]
fn an_array_merges_to_the_table_of_a_local_sweep() {
    if !has_cluster() {
        return;
    }
    let folder = workspace();
    let here = folder.path();
    let sweep = "sweep deer --vary bite=-1,1,2 --replicates 5 --ticks 6 --every 2 --device cpu";
    succeeds(here, &format!("{sweep} --out local"));
    let out = "it's 100%j $(touch pwned) `x`\n#SBATCH --hold";
    let mut submit =
        command(here, &format!("{sweep} --slurm --tasks 3 --at-once 2 --plot chart.png"));
    let output = submit
        .args(["--out", out, "--", "--comment=two words", "--cpus-per-task", "2"])
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let job = job_of(&String::from_utf8(output.stdout).unwrap());
    assert!(slurm(&["scontrol", "show", "job", &job]).contains("Comment=two words"));
    wait_for_end(&job);
    assert_same_tables(&here.join(out), &here.join("local"));
    let logs = (1..=3).map(|task| text(&here.join(out), &format!("slurm/{job}_{task}.log")));
    assert!(logs.collect::<String>().contains("2 threads"));
    assert!(here.join("chart.png").exists() && !here.join("pwned").exists());
    fails(here, &format!("{sweep} --out refused --slurm -- --partition=absent"), "E_SLURM");
}

#[test]
fn a_cancelled_task_is_named_and_submitted_again() {
    if !has_cluster() {
        return;
    }
    let folder = workspace();
    let here = folder.path();
    let sweep = "sweep deer --replicates 7 --ticks 6 --every 2 --device reference";
    succeeds(here, &format!("{sweep} --out local"));
    let job = job_of(&succeeds(here, &format!("{sweep} --out o --slurm --tasks 3 -- --hold")));
    slurm(&["scancel", &format!("{job}_2")]);
    slurm(&["scontrol", "release", &format!("{job}_1,{job}_3")]);
    wait_for_end(&job);
    fails(here, "merge o", "2 of the 7 runs are missing: 2,5");
    assert!(
        succeeds(here, "sweep --out o --device reference --slurm --tasks 3 -- --wait")
            .contains("has 1 task")
    );
    assert_same_tables(&here.join("o"), &here.join("local"));
}

#[test]
fn a_requeued_task_goes_on_where_it_stopped() {
    if !has_cluster() {
        return;
    }
    let folder = workspace();
    let here = folder.path();
    let sweep = "sweep wolf-sheep --replicates 600 --every 50 --memory-limit 40MB --device cpu";
    let job = job_of(&succeeds(here, &format!("{sweep} --out o --slurm --tasks 1")));
    let (task, journal) = (format!("{job}_1"), here.join("o/parts/1-of-1.jsonl"));
    wait_for("the first runs", || journal.metadata().is_ok_and(|file| file.len() > 0));
    slurm(&["scontrol", "requeue", &task]);
    wait_for("the requeue", || {
        slurm(&["squeue", "--noheader", "--format=%T", "--jobs", &job]).trim() == "PENDING"
    });
    assert!(text(here, &format!("o/slurm/{task}.log")).contains("E_INTERRUPTED"));
    // Slurm holds it back for `cred_expire`. Started sooner, it may be taken for the job that was killed.
    wait_for_end(&job);
    succeeds(here, &format!("{sweep} --out local"));
    assert_same_tables(&here.join("o"), &here.join("local"));
    assert_eq!(fs::read_to_string(journal).unwrap().matches("\"end\"").count(), 600);
}
