//! A sweep's tables depend on its plan alone: not on the device, the memory, the shards or any
//! interruption. Each row is what its run gives alone.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::num::NonZeroU32;
use std::path::Path;
use std::time::Duration;

use myriad::experiment::{Experiment, Shard, Sweep, Watcher};
use myriad::formats::{TableOptions, Wanted, read_table};
use myriad::{Code, Device, Model, Options, Runtime, Start, Tuning};
use myriad_tests::{cpu, devices, open, reference};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tempfile::{TempDir, tempdir};

/// Colonies die out and stop, or grow; now and then one faults.
const MANIFEST: &str = r#"
events = ["Birth"]
[params]
birth = 0.2
risk = 0.0
founders = 4
[kinds.Cell]
components = ["Body"]
count = "founders"
[[systems]]
name = "live"
[[systems]]
name = "watch"
[metrics]
cells = { count = "Cell" }
size = { mean = "Body.size" }
"#;
const CODE: &str = "
struct Params { birth: f32, risk: f32, founders: u32 }
struct Body { size: f32 }
struct Birth { parent: Entity, size: f32 }
fn live(body: ptr<function, Body>) {
    body.size += rand() / f32(rand() >= params.risk);
    if rand() < params.birth { emit_Birth(Birth(id(), body.size)); spawn_Cell(Body(0.0)); }
    if rand() < 0.25 { despawn(); }
}
fn watch() { if count_Cell() == 0u { stop(); } }";

type Row = BTreeMap<String, String>;

fn colony() -> (TempDir, Experiment) {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("model.toml"), MANIFEST).unwrap();
    fs::write(folder.path().join("model.wgsl"), CODE).unwrap();
    let mut experiment = Experiment::of_model(folder.path());
    experiment.vary("birth=0.1,0.45").unwrap();
    experiment.vary("risk=0,0.01").unwrap();
    (experiment.replicates, experiment.ticks) = (5, 12);
    (folder, experiment)
}

fn rows(path: &Path) -> Vec<Row> {
    let table = read_table(path, Wanted::Beside(&["run"]), &TableOptions::default()).unwrap();
    let cell =
        |row, (column, name): (usize, &String)| (name.clone(), table.text(row, column).into());
    (0..table.rows())
        .map(|row| table.names().iter().enumerate().map(|own| cell(row, own)).collect())
        .collect()
}

fn tables(sweep: &Sweep) -> Vec<String> {
    sweep.merge().unwrap();
    sweep.tables().iter().map(|path| fs::read_to_string(path).unwrap()).collect()
}

fn swept(runtime: &Runtime, experiment: &Experiment) -> (TempDir, Sweep) {
    let out = tempdir().unwrap();
    let sweep = Sweep::create(out.path(), experiment, false).unwrap();
    assert!(sweep.run(runtime, Shard::WHOLE, &mut ()).unwrap());
    sweep.merge().unwrap();
    (out, sweep)
}

fn start_of(model: &Model, row: &Row) -> Start {
    let mut start = model.start(row["seed"].parse().unwrap());
    for (name, _) in model.parameters().entries() {
        start.parameters.set(name, &row[name]).unwrap();
    }
    start
}

/// Room for a few worlds at a time, and short leases.
fn cramped(device: Device, memory: u64, lease: u32) -> Option<Runtime> {
    let tuning = Tuning { lease_ticks: Some(lease), ..Tuning::default() };
    open(&Options { device, memory_limit: Some(memory), tuning, ..Options::default() })
}

#[test]
fn each_row_is_what_its_run_gives_alone() {
    let (_model, mut experiment) = colony();
    (experiment.every, experiment.stop) =
        (NonZeroU32::new(3), vec!["cells >= 20 and size > 0".into()]);
    let (out, sweep) = swept(cpu(), &experiment);
    let (model, series) = (sweep.model(), rows(&out.path().join("metrics.csv")));
    let mut endings = BTreeSet::new();
    for row in rows(&sweep.runs_file()) {
        let mut alone = reference().start(model, [start_of(model, &row)]).unwrap();
        let (mut samples, mut outcome) = (Vec::new(), Ok(()));
        loop {
            let cells = alone.measure().unwrap().get(0, "cells").unwrap();
            samples.extend(
                alone
                    .tick()
                    .is_multiple_of(3)
                    .then(|| [alone.tick().to_string(), cells.to_string()]),
            );
            if cells >= 20.0 || cells == 0.0 || alone.tick() == 12 {
                break;
            }
            outcome = alone.step(1);
            if outcome.is_err() {
                break;
            }
        }
        assert_eq!(row["tick"], alone.tick().to_string());
        match outcome {
            Ok(()) => assert_eq!(row["digest"], alone.digests().unwrap()[0].to_string()),
            Err(error) => {
                assert!(row["digest"].is_empty() && row["reason"].contains(error.message()))
            }
        }
        let own = series.iter().filter(|sample| sample["run"] == row["run"]);
        assert_eq!(
            Vec::from_iter(own.map(|own| [own["tick"].clone(), own["cells"].clone()])),
            samples
        );
        endings.insert((row["status"].clone(), row["reason"].chars().take(6).collect::<String>()));
    }
    let all =
        [("failed", "E_NON_"), ("finished", ""), ("stopped", "cells "), ("stopped", "stop()")];
    assert!(endings.iter().map(|(status, reason)| (&**status, &**reason)).eq(all), "{endings:?}");
}

#[test]
fn every_device_gives_the_same_tables_in_any_memory() {
    let (_model, mut experiment) = colony();
    for (every, events, stop) in [(5, false, None), (1, true, Some("cells > 15"))] {
        (experiment.every, experiment.events) = (NonZeroU32::new(every), events);
        experiment.stop = stop.map(String::from).into_iter().collect();
        let wanted = tables(&swept(reference(), &experiment).1);
        for runtime in devices() {
            let memory = if runtime.device() == Device::Reference { 30_000 } else { 400_000 };
            for runtime in [runtime, &cramped(runtime.device(), memory, 2).unwrap()] {
                assert_eq!(
                    tables(&swept(runtime, &experiment).1),
                    wanted,
                    "on {}",
                    runtime.device()
                );
            }
        }
    }
}

/// Stops a sweep after so many steps of its pool.
struct Fuse(u32);

impl Watcher for Fuse {
    fn progress(&mut self, _: u64, _: u64) -> bool {
        self.0 = self.0.saturating_sub(1);
        self.0 > 0
    }

    fn notice(&mut self, text: &str) {
        panic!("{text}");
    }

    fn checkpoint_interval(&self) -> Duration {
        if self.0.is_multiple_of(3) { Duration::ZERO } else { Duration::MAX }
    }
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn shards_and_interruptions_change_nothing(
        attempts in prop::collection::vec((0..3u32, 1..4u32, 1..12u32, any::<bool>()), 1..6),
        (memory, lease, events) in (20_000..200_000u64, 1..5u32, any::<bool>()),
    ) {
        let ((_model, mut experiment), out) = (colony(), tempdir().unwrap());
        (experiment.every, experiment.events) = (NonZeroU32::new(2), events);
        let sweep = Sweep::create(out.path(), &experiment, false).unwrap();
        let runtime = cramped(Device::Reference, memory, lease).unwrap();
        for (number, count, steps, is_torn) in &attempts {
            sweep.run(&runtime, Shard::new(number % count, *count).unwrap(), &mut Fuse(*steps)).unwrap();
            let journals = fs::read_dir(out.path().join("parts")).unwrap().map(|entry| entry.unwrap().path());
            for path in journals.filter(|path| *is_torn && path.extension().unwrap() == "jsonl") {
                fs::write(&path, [fs::read(&path).unwrap(), b"{\"run\":1,\"end\":{\"se".into()].concat()).unwrap();
            }
        }
        let count = attempts[attempts.len() - 1].1;
        for number in 0..count {
            prop_assert!(sweep.run(&runtime, Shard::new(number, count).unwrap(), &mut ()).unwrap());
        }
        prop_assert_eq!(tables(&sweep), tables(&swept(reference(), &experiment).1));
    }
}

#[test]
fn a_long_run_goes_on_from_where_it_was_interrupted() {
    let (mut experiment, out) = (Experiment::of_model("microbes"), tempdir().unwrap());
    experiment.set("founders=20").unwrap();
    experiment.ticks = 30;
    let sweep = Sweep::create(out.path(), &experiment, false).unwrap();
    let runtime = cramped(Device::Reference, 1 << 30, 2).unwrap();
    // Each attempt is too short for the whole run.
    let attempts = (1..20).find(|_| sweep.run(&runtime, Shard::WHOLE, &mut Fuse(5)).unwrap());
    assert_eq!(attempts, Some(4));
    assert_eq!(tables(&sweep), tables(&swept(reference(), &experiment).1));
}

#[test]
fn missing_runs_are_named_and_no_table_is_written() {
    let ((_model, experiment), out) = (colony(), tempdir().unwrap());
    let sweep = Sweep::create(out.path(), &experiment, false).unwrap();
    for shard in ["1/5", "2/5", "0/5"] {
        sweep.run(reference(), shard.parse().unwrap(), &mut ()).unwrap();
    }
    let error = sweep.merge().unwrap_err();
    assert!(error.code() == Code::Incomplete && error.message().ends_with("3-4,8-9,13-14,18-19"));
    assert!(!sweep.runs_file().exists());
    assert_eq!(rows(&sweep.merge_partial().unwrap().0).len(), 12);
}

#[test]
fn a_run_that_outgrows_memory_fails_alone() {
    let (model, _) = colony();
    let mut experiment = Experiment::of_model(model.path());
    (experiment.replicates, experiment.ticks) = (3, 40);
    experiment.vary("birth=0.25,1").unwrap();
    let (_out, sweep) = swept(&cramped(Device::Cpu, 1_000_000, 4).unwrap(), &experiment);
    let failed =
        rows(&sweep.runs_file()).into_iter().map(|row| row["reason"].starts_with("E_MEMORY_LIMIT"));
    assert_eq!(Vec::from_iter(failed), [false, false, false, true, true, true]);
}

#[test]
fn a_seed_depends_on_the_values_and_the_replicate_alone() {
    let seeds = |edit: &dyn Fn(&mut Experiment)| {
        let mut experiment = Experiment::of_model("microbes");
        (experiment.replicates, experiment.ticks) = (2, 0);
        edit(&mut experiment);
        let (_out, sweep) = swept(reference(), &experiment);
        Vec::from_iter(
            rows(&sweep.runs_file()).iter().map(|row| row["seed"].parse::<u64>().unwrap()),
        )
    };
    let wide = seeds(&|own| own.vary("birth=0.01..0.03:0.01").unwrap());
    assert_eq!(BTreeSet::from_iter(&wide).len(), 6);
    assert!(wide.iter().all(|seed| *seed as f64 as u64 == *seed));
    assert_eq!(seeds(&|_| {}), wide[2..4], "the default is 0.02");
    assert_eq!(seeds(&|own| own.set("birth=3e-2").unwrap()), wide[4..]);
    assert!(seeds(&|own| own.seed = 2).iter().all(|seed| !wide.contains(seed)));
    let paired = seeds(&|own| {
        own.vary("birth=0.01,0.02").unwrap();
        own.paired = true;
    });
    assert!(paired[..2] == paired[2..] && paired[0] != paired[1]);
}

#[test]
fn a_hypercube_draws_once_from_each_stratum() {
    let folder = tempdir().unwrap();
    let text = "model = \"microbes\"\nticks = 0\n[hypercube]\nsamples = 8
        ranges = { upkeep = [1, 5], founders = [10, 13] }\nlog_ranges.birth = [1e-9, 1e-1]";
    fs::write(folder.path().join("cube.toml"), text).unwrap();
    let (_out, sweep) =
        swept(reference(), &Experiment::find(&folder.path().join("cube.toml")).unwrap());
    let strata = |name: &str, stratum: fn(f64) -> f64| {
        let values = rows(&sweep.runs_file()).into_iter().map(|row| row[name].parse().unwrap());
        Vec::from_iter(values.map(|value| stratum(value) as u32))
    };
    let sorted = |mut strata: Vec<u32>| {
        strata.sort_unstable();
        strata
    };
    let (upkeep, birth) =
        (strata("upkeep", |x| 2.0 * (x - 1.0)), strata("birth", |x| x.log10() + 9.0));
    assert_ne!(upkeep, birth);
    assert_eq!([sorted(upkeep), sorted(birth)], [[0, 1, 2, 3, 4, 5, 6, 7]; 2]);
    assert_eq!(sorted(strata("founders", |x| x - 10.0)), [0, 0, 1, 1, 2, 2, 3, 3]);
}

#[test]
fn replicates_fork_from_the_worlds_of_a_snapshot_in_turn() {
    let (folder, mut experiment) = colony();
    let (model, path) = (Model::load(folder.path()).unwrap(), folder.path().join("burn-in"));
    let starts = [1, 2].map(|seed| myriad_tests::start_with(&model, seed, &[("founders", 30.0)]));
    myriad_tests::run_on(reference(), &model, &starts, 3).save(&path).unwrap();
    (experiment.model, experiment.from, experiment.ticks) = (None, Some(path.clone()), 2);
    let (_out, sweep) = swept(cpu(), &experiment);
    let saved = reference().load(&path).unwrap();
    let safe = rows(&sweep.runs_file()).into_iter().filter(|row| row["risk"] == "0.0");
    let safe: Vec<Row> = safe.collect();
    assert_eq!(safe.len(), 10);
    for row in safe {
        let forks = saved.fork(&model, vec![start_of(&model, &row); 2]).unwrap();
        let mut alone = reference().resume(&forks).unwrap();
        alone.step(2).unwrap();
        let world = (row["replicate"].parse::<usize>().unwrap() - 1) % 2;
        assert_eq!(
            (&*row["tick"], &row["digest"]),
            ("5", &alone.digests().unwrap()[world].to_string())
        );
    }
}

#[test]
fn a_lost_gpu_loses_no_run() {
    struct Saboteur(Runtime, Vec<String>);
    impl Watcher for Saboteur {
        fn progress(&mut self, ended: u64, _: u64) -> bool {
            if ended > 0 && self.1.is_empty() {
                self.0.destroy_device();
            }
            true
        }

        fn notice(&mut self, text: &str) {
            self.1.push(text.into());
        }
    }
    if devices().iter().all(|runtime| runtime.device() != Device::Gpu) {
        return;
    }
    let tuning = Tuning { lease_ticks: Some(2), ..Tuning::default() };
    let gpu = Runtime::open(&Options { tuning, ..Device::Gpu.into() }).unwrap();
    let ((_model, experiment), out) = (colony(), tempdir().unwrap());
    let (sweep, mut saboteur) =
        (Sweep::create(out.path(), &experiment, false).unwrap(), Saboteur(gpu.clone(), Vec::new()));
    assert!(sweep.run(&gpu, Shard::WHOLE, &mut saboteur).unwrap() && !saboteur.1.is_empty());
    assert_eq!(tables(&sweep), tables(&swept(reference(), &experiment).1));
}

#[test]
fn a_metric_that_faults_fails_only_the_runs_that_it_is_read_in() {
    let (folder, _) = colony();
    let faulty =
        "odd = { count = \"Cell\", where = \"array(0, 1)[2 * i32(Body.size > 1.5)] == 0\" }";
    fs::write(folder.path().join("model.toml"), format!("{MANIFEST}{faulty}")).unwrap();
    let mut experiment = Experiment::of_model(folder.path());
    (experiment.replicates, experiment.ticks) = (20, 12);
    // Short leases have the others measured whenever one world stops.
    let (_out, sweep) = swept(&cramped(Device::Reference, 1 << 30, 1).unwrap(), &experiment);
    let failed = rows(&sweep.runs_file()).into_iter().filter(|row| row["status"] == "failed");
    assert_eq!(BTreeSet::from_iter(failed.map(|row| row["tick"].clone())), ["12".into()].into());
}
