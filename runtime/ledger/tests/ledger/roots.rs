//! The root stands for the facts that hold, and for nothing else. A rollback returns to one.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use myriad_ledger::{Change, Code, Draft, Fact, Ledger, Root, Standing};

use crate::support::*;

/// Dense, scattered, clustered, and at both ends, so that branches come and go at every height.
fn subject(random: &mut Rng) -> u64 {
    match random.u8(..4) {
        0 => random.u64(..200),
        1 => random.u64(..),
        2 => random.u64(..) >> random.u32(..64),
        _ => u64::MAX - random.u64(..40),
    }
}

fn commit_in_batches(ledger: &mut Ledger, changes: &mut [Change], random: &mut Rng) {
    random.shuffle(changes);
    for batch in changes.chunks(random.usize(1..200)) {
        let mut draft = Draft::new();
        for change in batch {
            match *change {
                Change::Asserted(fact) => draft.assert(fact),
                Change::Tombstone(fact) => draft.retract(fact),
            };
        }
        let proposal = draft.seal().unwrap();
        let terms = ledger.terms(&ledger.log().len().to_string(), &proposal);
        ledger.commit(&founder().sign(terms).unwrap(), &proposal).unwrap();
    }
}

fn root_of(facts: &[Fact]) -> Root {
    let mut draft = Draft::new();
    facts.iter().for_each(|fact| _ = draft.assert(*fact));
    commit(&mut meadow(), &founder(), &mut draft).unwrap().root()
}

#[test]
fn order_batching_and_detours_leave_the_root_alone() {
    for seed in 0..200 {
        let mut random = Rng::with_seed(seed);
        let count = random.usize(1..600);
        let subjects = BTreeSet::from_iter((0..count).map(|_| subject(&mut random)));
        let mut facts = Vec::from_iter(subjects.into_iter().map(|subject| {
            let topic = if seed % 2 == 0 || random.bool() { "mass" } else { "age" };
            Fact::actual(topic, subject, &b"abcdefgh"[random.usize(..=8)..])
        }));
        random.shuffle(&mut facts);
        let (kept, passing) = facts.split_at(random.usize(1..=facts.len()));

        let mut ledger = meadow();
        let mut coming = Vec::from_iter(facts.iter().copied().map(Change::Asserted));
        commit_in_batches(&mut ledger, &mut coming, &mut random);
        assert_eq!(ledger.root(), root_of(&facts), "seed {seed}");
        let mut going = Vec::from_iter(passing.iter().copied().map(Change::Tombstone));
        commit_in_batches(&mut ledger, &mut going, &mut random);
        assert_eq!(ledger.root(), root_of(kept), "seed {seed}");

        let held =
            ["age", "mass"].into_iter().flat_map(|topic| ledger.facts(topic, Standing::Actual));
        assert!(held.eq(BTreeSet::from_iter(kept.iter().copied())), "seed {seed}");
        let value = |fact: &Fact| ledger.fact(fact.topic, fact.standing, fact.subject);
        assert!(kept.iter().all(|fact| value(fact) == Some(fact.value)), "seed {seed}");
        assert!(passing.iter().all(|fact| value(fact).is_none()), "seed {seed}");
    }
}

#[test]
fn shuffled_calls_give_the_same_proposal() {
    let sealed = (0..20).map(|seed| {
        let (mut calls, mut draft) = (Vec::from_iter(0..120u64), Draft::new());
        Rng::with_seed(seed).shuffle(&mut calls);
        for n in calls {
            let (topic, bytes) = (["age", "mass"][n as usize / 60], n.to_be_bytes());
            match n % 6 {
                0 => draft.assert(Fact::actual(topic, n, &bytes)),
                1 => draft.retract(Fact::simulated(topic, n, &bytes)),
                2 => draft.mint(topic, n, &bytes),
                3 => draft.spend(topic, n),
                4 => draft.store(topic, &bytes),
                _ => draft.grant(topic, myriad_ledger::Key::from_secret(&bytes).actor(), &[]),
            };
        }
        draft.seal().unwrap().digest()
    });
    assert_eq!(BTreeSet::from_iter(sealed).len(), 1);
}

#[test]
fn every_part_of_a_fact_counts() {
    let sets: [&[Fact]; 9] = [
        &[mass(1, "ab")],
        &[mass(2, "ab")],
        &[mass(1, "a")],
        &[Fact::actual("mas", 1, b"ab")],
        &[Fact::predicted("mass", 1, b"ab")],
        &[Fact::simulated("mass", 1, b"ab")],
        &[mass(1, "a"), mass(2, "b")],
        &[mass(1, "b"), mass(2, "a")],
        &[mass(1, "ab"), mass(2, "")],
    ];
    let roots = BTreeMap::from_iter(sets.map(|facts| (root_of(facts), facts)));
    assert_eq!(roots.len(), sets.len());
    assert!(!roots.contains_key(&meadow().root()));
}

#[test]
fn a_rollback_is_one_more_entry_and_can_be_rolled_back() {
    let (mut ledger, key) = (meadow(), founder());
    let light = commit(&mut ledger, &key, Draft::new().assert(mass(1, "5"))).unwrap();
    let heavy = commit(&mut ledger, &key, Draft::new().replace(mass(1, "5"), b"6")).unwrap();
    assert_refused(ledger.rollback(heavy.root()), Code::LedgerRollback, "already");
    for earlier in [light, heavy] {
        let rollback = ledger.rollback(earlier.root()).unwrap();
        let receipt = commit_on(&mut ledger, &key, &rollback, |terms| terms).unwrap();
        assert_eq!(receipt.root(), earlier.root());
        assert_ne!(receipt.head(), earlier.head());
        assert_eq!(ledger.verify(&receipt).unwrap().proposal.restores(), Some(earlier.root()));
        ledger.verify(&earlier).unwrap();
    }
    let history = ledger.history("mass", 1).map(|(receipt, change)| (receipt.sequence(), change));
    let (five, six) = (mass(1, "5"), mass(1, "6"));
    let expected = [
        (1, Change::Asserted(five)),
        (2, Change::Tombstone(five)),
        (2, Change::Asserted(six)),
        (3, Change::Tombstone(six)),
        (3, Change::Asserted(five)),
        (4, Change::Tombstone(five)),
        (4, Change::Asserted(six)),
    ];
    assert_eq!(Vec::from_iter(history), expected);
}

#[test]
fn a_rollback_that_has_been_overtaken_is_refused() {
    let (mut ledger, key) = (meadow(), founder());
    commit(&mut ledger, &key, Draft::new().assert(mass(1, ""))).unwrap();
    let rollback = ledger.rollback(meadow().root()).unwrap();
    commit(&mut ledger, &key, Draft::new().assert(mass(2, ""))).unwrap();
    assert_refused(
        commit_on(&mut ledger, &key, &rollback, |terms| terms),
        Code::LedgerRollback,
        "would lead",
    );
}

#[test]
fn a_rollback_cannot_bring_in_the_root_of_another_history() {
    let (mut ledger, mut fork, key) = (meadow(), meadow(), founder());
    let foreign = commit(&mut fork, &key, Draft::new().assert(mass(1, "9"))).unwrap().root();
    commit(&mut fork, &key, Draft::new().retract(mass(1, "9"))).unwrap();
    let rollback = fork.rollback(foreign).unwrap();
    assert_refused(
        commit_on(&mut ledger, &key, &rollback, |terms| terms),
        Code::LedgerRollback,
        "never had",
    );
}
