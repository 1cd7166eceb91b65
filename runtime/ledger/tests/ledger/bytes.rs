//! The byte form is what `tools/vectors/ledger.py` predicts from the manual, and no damage passes.

use myriad_ledger::{Code, Draft, Fact, Ledger, Proposal, Right};

use crate::support::*;

const PREDICTED: &[u8] = include_bytes!("../../../../tests/fixtures/format-1.ledger");

/// The history that the Python vector has.
fn history() -> myriad_ledger::Result<Ledger> {
    let (mut ledger, mut draft) = (meadow(), Draft::new());
    let named = |name: &str, terms| myriad_ledger::Terms { idempotency_key: name.into(), ..terms };
    let rights = [Right::Assert, Right::Retract, Right::Fence, Right::RollBack];
    draft
        .grant("mass", warden().actor(), &rights)
        .store("genome", b"GATTACA")
        .mint("seed", 1, b"oak");
    draft.assert(Fact::predicted("mass", 8, b"3")).assert(Fact::simulated("mass", 8, b"4"));
    (0..50).for_each(|n| _ = draft.assert(mass(n * n * n, &n.to_string())));
    (0..17).for_each(|n| _ = draft.assert(Fact::actual("größe", u64::MAX - (n << 59), b"")));
    let first = commit_on(&mut ledger, &founder(), &draft.seal()?, |terms| named("open", terms))?;

    let sow = draft.spend("seed", 1).seal()?;
    let second = commit_on(&mut ledger, &founder(), &sow, |terms| {
        named("sow", terms).after(first.transaction())
    })?;

    (0..50).step_by(3).for_each(|n| _ = draft.retract(mass(n * n * n, &n.to_string())));
    let cull = draft.take_fence("mass", 1).assert(mass(27, "heavy")).seal()?;
    commit_on(&mut ledger, &warden(), &cull, |terms| {
        named("cull", terms).after(first.transaction()).after(second.transaction())
    })?;

    let undo = ledger.rollback(first.root())?;
    commit_on(&mut ledger, &warden(), &undo, |terms| named("undo", terms).fenced("mass", 1))?;
    Ok(ledger)
}

#[test]
fn the_bytes_roots_and_receipts_are_as_predicted() {
    let ledger = history().unwrap();
    assert!(ledger.to_bytes() == PREDICTED);
    assert_eq!(everything(&Ledger::from_bytes(PREDICTED).unwrap()), everything(&ledger));
}

#[test]
fn any_changed_bit_is_refused() {
    for bytes in [PREDICTED, &meadow().to_bytes()] {
        Ledger::from_bytes(bytes).unwrap();
        for bit in 0..8 * bytes.len() {
            let mut damaged = bytes.to_vec();
            damaged[bit / 8] ^= 1 << (bit % 8);
            // All but the first bit of the format's word make it newer.
            let code =
                if (129..160).contains(&bit) { Code::SnapshotFormat } else { Code::Snapshot };
            assert_eq!(Ledger::from_bytes(&damaged).unwrap_err().code(), code, "bit {bit}");
        }
    }
}

#[test]
fn any_other_length_is_refused() {
    for length in 0..PREDICTED.len() {
        assert_eq!(Ledger::from_bytes(&PREDICTED[..length]).unwrap_err().code(), Code::Snapshot);
    }
    assert_refused(
        Ledger::from_bytes(&[PREDICTED, b"\n\n"].concat()),
        Code::Snapshot,
        "2 bytes follow",
    );
}

#[test]
fn a_log_of_intact_entries_that_breaks_a_rule_is_refused() {
    let (start, once) = (meadow().to_bytes().len(), history().unwrap().as_of(1).to_bytes());
    let mut twice = [&once[..], &once[start..]].concat();
    twice[start - 8] = 2;
    assert_refused(
        Ledger::from_bytes(&twice),
        Code::Snapshot,
        "in commit 2, `open` has been committed",
    );
}

#[test]
fn a_proposal_has_one_form() {
    let [age, mass] =
        ["age", "mass"].map(|topic| Draft::new().spend(topic, 1).spend(topic, 2).seal().unwrap());
    let (age, mass) = (age.as_bytes(), mass.as_bytes());
    Proposal::from_bytes(&[age, &mass[4..]].concat()).unwrap();
    for [first, second] in [[mass, age], [age, age]] {
        let bytes = [first, &second[4..]].concat();
        assert_refused(
            Proposal::from_bytes(&bytes),
            Code::LedgerMalformed,
            "sections are out of order",
        );
    }
    let mut swapped = age.to_vec();
    swapped[age.len() - 24..].rotate_left(12);
    assert_refused(Proposal::from_bytes(&swapped), Code::LedgerMalformed, "items are out of order");
    let spending = [&[32, 0, 0, 0], &meadow().root().0[..], &age[4..]].concat();
    assert_refused(Proposal::from_bytes(&spending), Code::LedgerMalformed, "other than facts");
}
