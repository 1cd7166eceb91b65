//! A lineage is exact, the same on every device, and small when it is pruned.

use std::collections::{BTreeMap, BTreeSet};

use myriad::lineage::{self, Life, Lineage};
use myriad::{Model, Simulation};
use myriad_tests::*;

/// Runs on, and returns all that a lineage has at the end, with the most dead that it held.
pub fn follow(run: &mut Simulation, lineage: &mut Lineage, ticks: u32) -> (Vec<Life>, usize) {
    let (model, until, mut most, mut lives) =
        (run.model().clone(), run.tick() + ticks, 0, Vec::new());
    while run.tick() < until {
        let measurements = run.advance((until - run.tick()).min(20), true).unwrap();
        lineage.extend(measurements.iter().flat_map(|own| Life::ended(own, 0)));
        most = most.max(lineage.held());
        if lineage.is_overgrown() {
            run.read_worlds(|_, state| Ok(()).inspect(|()| lineage.prune(&model, state))).unwrap();
        }
    }
    run.read_worlds(|_, state| Ok(()).inspect(|()| lives = lineage.lives(&model, state))).unwrap();
    (lives, most)
}

/// Each generation is replaced by children of parents that are drawn evenly.
fn wright_fisher(size: u32) -> Model {
    let manifest = format!(
        "lineage = true\nkinds.Copy = {{ components = ['Age'], count = {size} }}\nsystems = [{{ name = 'breed' }}]"
    );
    model(
        &manifest,
        "struct Age { ticks: u32 }\nfn breed(age: Age) { descend_from(random_Copy(), Entity()); spawn_Copy(age); despawn(); }",
    )
}

#[test]
fn births_less_deaths_is_the_change_and_parents_come_first() {
    let plain = Model::load("wolf-sheep").unwrap();
    let model = plain.with_lineage().unwrap();
    let start = start_with(&model, 1, &[("size", 20.0), ("sheep", 60.0), ("wolves", 20.0)]);
    let [lives, others @ ..] = &Vec::from_iter(devices().iter().map(|runtime| {
        follow(
            &mut run_on(runtime, &model, std::slice::from_ref(&start), 0),
            &mut Lineage::new(false),
            30,
        )
        .0
    }))[..] else {
        panic!("there is a device")
    };
    assert!(others.iter().all(|own| own == lives) && lives.len() > 500);
    let mut untraced = run_on(cpu(), &plain, std::slice::from_ref(&start), 0);
    for tick in 0..=30 {
        let alive =
            lives.iter().filter(|own| own.born <= tick && own.died.is_none_or(|died| tick < died));
        let ids = ["Sheep", "Wolf"].map(|kind| untraced.ids(0, kind).unwrap()).concat();
        assert_eq!(
            BTreeSet::from_iter(alive.map(|own| own.id)),
            BTreeSet::from_iter(ids),
            "at {tick}"
        );
        untraced.step((tick < 30).into()).unwrap();
    }
    assert_eq!(untraced.digests().unwrap(), run_on(cpu(), &model, &[start], 30).digests().unwrap());
    let by_id = BTreeMap::from_iter(lives.iter().map(|own| (own.id, own)));
    for life in lives.iter().filter(|own| own.born > 0) {
        let parent = by_id[&life.parents[0]];
        assert!(
            parent.born < life.born
                && parent.died.is_none_or(|died| died >= life.born)
                && parent.kind == life.kind
        );
    }
}

#[test]
fn a_pair_has_a_common_ancestor_after_as_many_generations_as_there_are_copies() {
    let model = wright_fisher(20);
    let times = Vec::from_iter((0..300).map(|seed| {
        let (lives, _) = follow(
            &mut run_on(cpu(), &model, &[model.start(seed)], 0),
            &mut Lineage::new(true),
            250,
        );
        let parents = BTreeMap::from_iter(lives.iter().map(|own| (own.id, own.parents[0])));
        let pair = [1, 2].map(|back| lives[lives.len() - back].id);
        std::iter::successors(Some(pair), |pair| Some(pair.map(|own| parents[&own])))
            .position(|[a, b]| a == b)
            .unwrap() as f64
    }));
    let (mean, deviation) = moments(&times);
    assert!((mean - 20.0).abs() < 4.0 * deviation / 300f64.sqrt(), "{mean} ({deviation})");
}

#[test]
fn pruning_keeps_just_the_ancestors_of_the_living_in_flat_memory() {
    let model = wright_fisher(200);
    let [(whole, all_dead), (pruned, most_held)] = [false, true].map(|is_pruned| {
        follow(&mut run_on(cpu(), &model, &[model.start(1)], 0), &mut Lineage::new(is_pruned), 1000)
    });
    let mut wanted = BTreeSet::new();
    let kept = whole.iter().rev().filter(|own| {
        (own.died.is_none() || wanted.contains(&own.id))
            .then(|| wanted.insert(own.parents[0]))
            .is_some()
    });
    assert_eq!(Vec::from_iter(kept), Vec::from_iter(pruned.iter().rev()));
    assert!(all_dead == 200_000 && most_held < 15_000, "{most_held}");
}

#[test]
fn both_formats_say_who_came_from_whom() {
    let life = |id, parents, born, died| Life { id, parents, born, died, kind: 0 };
    let lives = [
        life(1, [0, 0], 0, Some(5)),
        life(2, [0, 0], 0, None),
        life(3, [1, 0], 2, None),
        life(4, [1, 2], 4, Some(9)),
    ];
    let (mut csv, mut tree) = (Vec::new(), Vec::new());
    lineage::write_csv(&wright_fisher(1), lives, &mut csv)
        .and(lineage::write_newick(&lives, &mut tree))
        .unwrap();
    assert_eq!(
        String::from_utf8(csv).unwrap(),
        "1,[none],0,5,Copy\n2,[none],0,inf,Copy\n3,[1],2,inf,Copy\n4,\"[1,2]\",4,9,Copy\n"
    );
    assert_eq!(String::from_utf8(tree).unwrap(), "((n3:2,n4:4)n1:0,n2:0)root;\n");
}
