//! The whole ecology: it conserves matter, persists and adapts, with one history on every device.

use std::collections::BTreeSet;

use myriad::lineage::Lineage;
use myriad::recipe::Cancellation;
use myriad::{Code, Device, Model, Options, Simulation, Start};
use myriad_ecology::{EVALUATOR, Event, Garden, Phenotype, Trial, history};
use myriad_tests::*;

use crate::lineage::follow;

fn start(model: &Model, seed: u64, settings: &str) -> Start {
    let mut start = model.start(seed);
    settings.split_whitespace().for_each(|own| start.parameters.assign(own).unwrap());
    start
}

const TINY: &str = "size=6 founders=36 strains=3 epoch=10 candidates=3 trial_size=3 trial_ticks=12";

fn genesis(seed: u64, settings: &str, ticks: u32) -> Simulation {
    let model = Model::load("genesis").unwrap();
    run_on(cpu(), &model, &[start(&model, seed, settings)], ticks)
}

fn events(run: &mut Simulation) -> Vec<Event> {
    history(run.world(0).unwrap()).unwrap().into_iter().map(|entry| entry.event).collect()
}

/// Those of a random sample of the living.
fn phenotypes(run: &mut Simulation, count: usize) -> Vec<Phenotype> {
    let references = run.column(0, "Organism", "PhenotypeManifestRef.phenotype").unwrap();
    let (world, mut random) = (run.world(0).unwrap(), fastrand::Rng::with_seed(1));
    let sample = (0..count).map(|_| references[random.usize(..references.len())] as u32);
    sample
        .map(|reference| {
            Phenotype::of(&world.content_record("Phenotype", reference).unwrap()).unwrap()
        })
        .collect()
}

#[test]
fn over_10000_ticks_it_conserves_matter_persists_and_adapts() {
    let mut names = BTreeSet::new();
    for seed in 1..=3 {
        let mut run = genesis(seed, "size=32 founders=1000", 1);
        let (founders, matter) = (phenotypes(&mut run, 64), metric(&mut run, "matter"));
        while run.tick() < 10_000 {
            run.step(99).unwrap();
            let mut total =
                |table: &str, field: &str| run.column(0, table, field).unwrap().iter().sum::<f64>();
            let lying: f64 = ["food.x", "food.y", "litter"]
                .map(|own| total("land", &format!("Soil.{own}")))
                .iter()
                .sum();
            let stocks = ["stock[0]", "stock[1]", "stock[2]", "stock[3]", "waste"];
            assert_eq!(
                lying
                    + stocks
                        .map(|own| total("Organism", &format!("ResourceState.{own}")))
                        .iter()
                        .sum::<f64>(),
                matter
            );
            let [organisms, births, deaths, scouts] =
                ["organisms", "births", "deaths", "scouts"].map(|name| metric(&mut run, name));
            assert!(
                organisms > 200.0 && organisms == births - deaths,
                "{organisms} at {}",
                run.tick()
            );
            assert_eq!(
                scouts,
                run.column(0, "Organism", "RoleEvidenceState.has_role")
                    .unwrap()
                    .iter()
                    .sum::<f64>()
            );
        }
        // The garden has other draws than any trial that chose these genomes, and is larger.
        let elsewhere = start(run.model(), 1000 + seed, "trial_size=16 trial_budget=1000000");
        let mut garden = Garden::new(run.model()).unwrap();
        let [before, after] = [founders, phenotypes(&mut run, 64)].map(|tried| {
            let trials =
                garden.evaluate(cpu(), &elsewhere, &tried, &Cancellation::default()).unwrap();
            moments(&Vec::from_iter(trials.iter().map(|own| {
                if let Trial::Scored(births) = own { f64::from(*births) } else { panic!("{own:?}") }
            })))
        });
        println!(
            "seed {seed}: founders {before:.0?}, evolved {after:.0?}, {} generations",
            metric(&mut run, "generations")
        );
        assert!(
            after.0 - before.0 > 4.0 * before.1.hypot(after.1) / 64f64.sqrt(),
            "seed {seed}: {before:?} and {after:?}"
        );
        names.extend(events(&mut run).iter().map(Event::name));
    }
    let expected = "activation admission archiving disposal dormancy extinction founding pruning reactivation recycling repair roles rollback";
    assert_eq!(Vec::from_iter(expected.split(' ').filter(|name| !names.contains(*name))), [""; 0]);
}

#[test]
fn digest_ledger_and_lineage_are_the_same_on_every_device_and_across_a_resume() {
    let model = Model::load("genesis").and_then(|own| own.with_lineage()).unwrap();
    let starts = [start(&model, 5, TINY)];
    let outcome = |mut run: Simulation, mut lineage: Lineage| {
        let ticks = 75 - run.tick();
        let (lives, _) = follow(&mut run, &mut lineage, ticks);
        (
            run.digests().unwrap(),
            run.world(0).unwrap().ledger().unwrap().root(),
            events(&mut run),
            lives,
        )
    };
    let expected = outcome(run_on(reference(), &model, &starts, 0), Lineage::new(false));
    assert!(expected.2.iter().any(|own| matches!(own, Event::Activation { .. })));
    assert!(
        expected.3.iter().any(|own| own.born > 0)
            && expected.3.iter().any(|own| own.died.is_some())
    );
    let threaded = [1, 3]
        .map(|threads| open(&Options { threads: Some(threads), ..Device::Cpu.into() }).unwrap());
    for runtime in fast_devices().iter().chain(&threaded) {
        assert_eq!(
            outcome(run_on(runtime, &model, &starts, 0), Lineage::new(false)),
            expected,
            "{}",
            runtime.description()
        );
    }
    // Before, between and after the steward's two turns of an epoch.
    for (tick, runtime) in [30, 31, 32, 47].into_iter().zip(fast_devices().iter().cycle()) {
        let (mut first, mut lineage) = (run_on(cpu(), &model, &starts, 0), Lineage::new(false));
        follow(&mut first, &mut lineage, tick);
        let resumed = runtime.resume(&first.snapshot().unwrap()).unwrap();
        assert_eq!(
            outcome(resumed, Lineage::from_bytes(&lineage.to_bytes()).unwrap()),
            expected,
            "from {tick}"
        );
    }
}

#[test]
fn a_candidate_that_times_out_leaves_the_last_good_phenotype() {
    let carried = |run: &mut Simulation| {
        let references = run.column(0, "Organism", "PhenotypeManifestRef.phenotype").unwrap();
        BTreeSet::from_iter(references.into_iter().map(|own| own as u32))
    };
    let mut run = genesis(1, &format!("{TINY} trial_budget=5 uptake=1"), 1);
    let founders = carried(&mut run);
    run.step(60).unwrap();
    let events = events(&mut run);
    assert_eq!(events.iter().filter(|own| matches!(own, Event::Timeout { .. })).count(), 7 * 3);
    assert!(
        !events.iter().any(|own| matches!(own, Event::Admission { .. } | Event::Activation { .. }))
    );
    assert!(carried(&mut run).is_subset(&founders) && metric(&mut run, "births") > 36.0);
}

#[test]
fn a_faulty_phenotype_fails_alone_and_a_cancelled_trial_gives_nothing() {
    let mut run = genesis(1, "size=16 founders=256", 1);
    let (mut garden, start, mut tried) =
        (Garden::new(run.model()).unwrap(), run.starts().get(0), phenotypes(&mut run, 5));
    let (cancellation, show) = (Cancellation::default(), |trials: &[Trial]| format!("{trials:?}"));
    let sound = garden.evaluate(cpu(), &start, &tried, &cancellation).unwrap();
    tried[0].0.iter_mut().find(|(path, _)| path == "gain").unwrap().1 = 1e30;
    let mixed = garden.evaluate(cpu(), &start, &tried, &cancellation).unwrap();
    assert!(
        matches!(&mixed[0], Trial::Failed(error) if error.code() == Code::NonFinite),
        "{mixed:?}"
    );
    assert_eq!(show(&mixed[1..]), show(&sound[1..]));
    cancellation.cancel();
    assert_eq!(
        garden.evaluate(cpu(), &start, &tried, &cancellation).unwrap_err().code(),
        Code::Interrupted
    );
}

#[test]
fn every_phenotype_and_role_has_a_receipt_and_every_admission_its_evaluator() {
    let mut run = genesis(2, "size=16 founders=256 epoch=20", 300);
    let history = history(run.world(0).unwrap()).unwrap();
    let receipts = |is_wanted: fn(&Event) -> bool| {
        BTreeSet::from_iter(
            history.iter().filter(|own| is_wanted(&own.event)).map(|own| own.receipt).chain([0]),
        )
    };
    let mut held = |field| {
        BTreeSet::from_iter(
            run.column(0, "Organism", field).unwrap().into_iter().map(|own| own as u32),
        )
    };
    let admitting = receipts(|own| {
        matches!(
            own,
            Event::Founding { .. }
                | Event::Activation { .. }
                | Event::Rollback { .. }
                | Event::Recycling { .. }
        )
    });
    let (phenotypes, roles) =
        (held("PhenotypeManifestRef.receipt"), held("RoleEvidenceState.receipt"));
    assert!(phenotypes.len() > 3 && phenotypes.is_subset(&admitting));
    assert!(
        roles.len() > 1 && roles.is_subset(&receipts(|own| matches!(own, Event::Roles { .. })))
    );
    let count = |name: &str| history.iter().filter(|own| own.event.name() == name).count() as f64;
    assert_eq!(count("admission") - count("pruning"), metric(&mut run, "elites"));
    assert!(history.iter().all(
        |own| !matches!(own.event, Event::Admission { evaluator, .. } if evaluator != EVALUATOR)
    ));
}

#[test]
fn each_of_the_thirteen_systems_can_be_switched_off() {
    let model = Model::load("genesis").unwrap();
    let switches = Vec::from_iter(
        model
            .parameters()
            .entries()
            .filter(|(name, _)| name.starts_with("on."))
            .map(|(name, _)| format!("{name}=false")),
    );
    assert_eq!(switches.len(), 13);
    // Parameters are no part of these, so only a system's effect can tell two runs apart.
    let states = switches.iter().map(String::as_str).chain([""]).map(|switch| {
        let mut run = run_on(cpu(), &model, &[start(&model, 1, &format!("{TINY} {switch}"))], 45);
        assert_eq!(
            metric(&mut run, "matter"),
            metric(&mut genesis(1, TINY, 0), "matter"),
            "{switch}"
        );
        let mut words = Vec::new();
        run.read_worlds(|_, state| Ok(()).inspect(|()| words = state.tables.concat().concat()))
            .unwrap();
        words
    });
    assert_eq!(BTreeSet::from_iter(states).len(), 14);
}
