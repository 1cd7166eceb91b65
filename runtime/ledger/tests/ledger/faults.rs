//! A commit that fails, at whichever step and however, changes nothing.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use myriad_ledger::{Code, ContentId, Draft, Fact, Ledger, Proposal, Right, Step, Transaction};

use crate::support::*;

fn with_a_past() -> Ledger {
    let (mut ledger, mut draft) = (meadow(), Draft::new());
    (0..100).for_each(|subject| _ = draft.assert(mass(subject, "1")));
    commit(&mut ledger, &founder(), draft.mint("seed", 1, b"oak")).unwrap();
    ledger
}

/// Something for every step to stage.
fn every_effect() -> Draft {
    let mut draft = Draft::new();
    draft.grant("mass", warden().actor(), &[Right::Assert]).take_fence("mass", 1);
    draft.store("genome", b"GATTACA").mint("seed", 2, b"ash").spend("seed", 1);
    draft
        .replace(mass(5, "1"), b"2")
        .retract(mass(6, "1"))
        .assert(Fact::predicted("mass", 6, b"9"));
    draft
}

fn signed(ledger: &Ledger, proposal: &Proposal) -> Transaction {
    let parent = ledger.log()[0].transaction.id();
    founder().sign(ledger.terms("all", proposal).after(parent)).unwrap()
}

#[test]
fn a_fault_at_any_step_leaves_no_trace() {
    let (mut ledger, proposal) = (with_a_past(), every_effect().seal().unwrap());
    let (transaction, before, mut undisturbed) =
        (signed(&ledger, &proposal), everything(&ledger), ledger.clone());
    let mut steps = Vec::new();
    let expected = undisturbed.commit_while(&transaction, &proposal, |step| {
        steps.push(step);
        true
    });
    let expected = expected.unwrap();
    assert_eq!(steps, Step::ALL);

    for faulty in Step::ALL {
        let stopped = ledger.commit_while(&transaction, &proposal, |step| step != faulty);
        assert_refused(stopped, Code::LedgerCancelled, &format!("{faulty:?}"));
        let panics = |step| step != faulty || resume_unwind(Box::new(()));
        let attempt = AssertUnwindSafe(|| ledger.commit_while(&transaction, &proposal, panics));
        assert!(catch_unwind(attempt).is_err());

        assert_eq!(everything(&ledger), before, "{faulty:?}");
        assert_eq!(ledger.content(ContentId::of(b"GATTACA")), None);
        assert_eq!(ledger.receipt_for(founder().actor(), "all"), None);
        assert!(ledger.entry(transaction.id()).is_none());
        assert_refused(ledger.verify(&expected), Code::LedgerReceipt, "does not have");
        assert_refused(ledger.rollback(expected.root()), Code::LedgerRollback, "never had");
    }
    assert_eq!(ledger.commit(&transaction, &proposal), Ok(expected));
    assert_eq!(everything(&ledger), everything(&undisturbed));
}

#[test]
fn a_conflict_in_the_last_topic_undoes_all_the_others() {
    let mut ledger = with_a_past();
    let outcome =
        commit(&mut ledger, &founder(), every_effect().retract(Fact::actual("zinc", 1, b"")));
    assert_refused(outcome, Code::LedgerConflict, "in `zinc`, the actual fact of 1 does not hold");
    assert_eq!(Vec::from_iter(ledger.topics()), ["mass", "seed"]);
    commit(&mut ledger, &founder(), &mut every_effect()).unwrap();
}

#[test]
fn a_commit_to_a_clone_leaves_the_original_alone() {
    let ledger = with_a_past();
    let (before, mut clone) = (everything(&ledger), ledger.clone());
    commit(&mut clone, &founder(), &mut every_effect()).unwrap();
    assert_eq!(everything(&ledger), before);
    assert_eq!(everything(&clone.as_of(1)), before);
}
