//! Each rule refuses what breaks it, with its own code and cause. `commit` checks that nothing changed.

use myriad_ledger::{
    Code, ContentId, Draft, Fact, Key, Ledger, Receipt, Right, Standing, TransactionId, limits,
};

use crate::support::*;

fn granting(topic: &str, rights: &[Right]) -> Ledger {
    let mut ledger = meadow();
    commit(&mut ledger, &founder(), Draft::new().grant(topic, warden().actor(), rights)).unwrap();
    ledger
}

#[test]
fn a_receipt_with_any_bit_changed_is_refused() {
    let mut ledger = meadow();
    let receipts =
        [1, 2, 3].map(|n| commit(&mut ledger, &founder(), Draft::new().assert(mass(n, ""))));
    let genuine = receipts[1].as_ref().unwrap().to_bytes();
    assert_eq!(
        ledger.verify(&Receipt::from_bytes(&genuine).unwrap()).unwrap().receipt.sequence(),
        2
    );
    for bit in 0..8 * Receipt::BYTES {
        let mut forged = genuine;
        forged[bit / 8] ^= 1 << (bit % 8);
        assert_refused(
            ledger.verify(&Receipt::from_bytes(&forged).unwrap()),
            Code::LedgerReceipt,
            "`meadow`",
        );
    }
    assert_refused(Receipt::from_bytes(&genuine[1..]), Code::LedgerMalformed, "too soon");
}

#[test]
fn a_well_made_receipt_of_a_fork_is_refused() {
    let (mut ledger, mut fork) = (meadow(), meadow());
    let forged = commit(&mut fork, &founder(), Draft::new().assert(mass(1, "9"))).unwrap();
    assert_refused(ledger.verify(&forged), Code::LedgerReceipt, "does not have");
    commit(&mut ledger, &founder(), Draft::new().assert(mass(1, "1"))).unwrap();
    assert_refused(ledger.verify(&forged), Code::LedgerReceipt, "is not the one");
}

#[test]
fn a_transaction_is_bound_to_its_effects_and_its_ledger() {
    let (mut ledger, mut other) = (meadow(), Ledger::new("moor", founder().actor()).unwrap());
    let [agreed, swapped] =
        ["1", "2"].map(|value| Draft::new().assert(mass(1, value)).seal().unwrap());
    let transaction = founder().sign(ledger.terms("weigh", &agreed)).unwrap();
    assert_refused(ledger.commit(&transaction, &swapped), Code::LedgerUnbound, "the effects");
    assert_refused(other.commit(&transaction, &agreed), Code::LedgerUnbound, "another ledger");
    ledger.commit(&transaction, &agreed).unwrap();
}

#[test]
fn a_key_serves_each_actor_once_even_after_saving() {
    let mut ledger = granting("mass", &[Right::Assert]);
    let [first, second] = [1, 2].map(|n| Draft::new().assert(mass(n, "")).seal().unwrap());
    let transaction = founder().sign(ledger.terms("weigh", &first)).unwrap();
    let receipt = ledger.commit(&transaction, &first).unwrap();
    let mut ledger = Ledger::from_bytes(&ledger.to_bytes()).unwrap();
    assert_refused(ledger.commit(&transaction, &first), Code::LedgerReplay, "as commit 2");
    assert_eq!(ledger.receipt_for(founder().actor(), "weigh"), Some(receipt));
    let terms = ledger.terms("weigh", &second);
    assert_refused(
        ledger.commit(&founder().sign(terms.clone()).unwrap(), &second),
        Code::LedgerKeyReused,
        "`weigh`",
    );
    ledger.commit(&warden().sign(terms).unwrap(), &second).unwrap();
}

#[test]
fn a_child_waits_for_its_parent() {
    let mut ledger = meadow();
    let [cause, effect] = [1, 2].map(|n| Draft::new().assert(mass(n, "")).seal().unwrap());
    let parent = founder().sign(ledger.terms("cause", &cause)).unwrap();
    let child = founder().sign(ledger.terms("effect", &effect).after(parent.id())).unwrap();
    assert_refused(
        ledger.commit(&child, &effect),
        Code::LedgerParent,
        &format!("{:.12}", parent.id()),
    );
    ledger.commit(&parent, &cause).unwrap();
    ledger.commit(&child, &effect).unwrap();
}

#[test]
fn each_effect_takes_its_own_right_in_its_own_topic() {
    for right in Right::ALL {
        let others = Vec::from_iter(Right::ALL.into_iter().filter(|other| *other != right));
        let mut ledger = granting("mass", &others);
        let (empty, mut draft) = (ledger.root(), Draft::new());
        draft.grant("seed", warden().actor(), &Right::ALL).assert(mass(1, "")).mint("mass", 1, b"");
        commit(&mut ledger, &founder(), &mut draft).unwrap();
        let proposal = match right {
            Right::Assert => draft.assert(mass(2, "")).seal(),
            Right::Predict => draft.assert(Fact::predicted("mass", 1, b"")).seal(),
            Right::Simulate => draft.assert(Fact::simulated("mass", 1, b"")).seal(),
            Right::Retract => draft.retract(mass(1, "")).seal(),
            Right::Mint => draft.mint("mass", 2, b"").seal(),
            Right::Spend => draft.spend("mass", 1).seal(),
            Right::Store => draft.store("mass", b"").seal(),
            Right::Fence => draft.take_fence("mass", 1).seal(),
            Right::Grant => draft.grant("mass", Key::from_secret(b"").actor(), &[]).seal(),
            Right::RollBack => ledger.rollback(empty),
        };
        let proposal = proposal.unwrap();
        let refused = commit_on(&mut ledger, &warden(), &proposal, |terms| terms);
        assert_refused(refused, Code::LedgerCapability, &format!("`{right:?}` in `mass`"));
        commit(&mut ledger, &founder(), draft.grant("mass", warden().actor(), &Right::ALL))
            .unwrap();
        commit_on(&mut ledger, &warden(), &proposal, |terms| terms).unwrap();
    }
}

#[test]
fn nobody_gives_or_takes_more_than_they_have() {
    let (mut ledger, deputy) =
        (granting("mass", &[Right::Grant, Right::Predict]), Key::from_secret(b"deputy"));
    let mut grant = |by: Key, to: &Key, rights: &[Right]| {
        commit(&mut ledger, &by, Draft::new().grant("mass", to.actor(), rights))
    };
    assert_refused(
        grant(warden(), &warden(), &[Right::Assert]),
        Code::LedgerCapability,
        "`Assert`",
    );
    grant(warden(), &deputy, &[Right::Predict]).unwrap();
    grant(founder(), &deputy, &[Right::Mint]).unwrap();
    assert_refused(grant(warden(), &deputy, &[]), Code::LedgerCapability, "`Mint`");
    grant(founder(), &warden(), &[]).unwrap();
    assert!(!ledger.allows(warden().actor(), "mass", Right::Predict));
}

#[test]
fn a_forecast_stays_a_forecast() {
    let mut ledger = granting("mass", &[Right::Predict, Right::Retract]);
    commit(&mut ledger, &warden(), Draft::new().assert(Fact::predicted("mass", 1, b"5"))).unwrap();
    let mut ledger = Ledger::from_bytes(&ledger.to_bytes()).unwrap();
    let held = Standing::ALL.map(|standing| ledger.fact("mass", standing, 1));
    assert_eq!(held, [None, Some(&b"5"[..]), None]);
    assert_refused(
        commit(&mut ledger, &warden(), Draft::new().assert(mass(1, "5"))),
        Code::LedgerCapability,
        "`Assert`",
    );
    commit(&mut ledger, &founder(), Draft::new().assert(mass(1, "6"))).unwrap();
    assert_refused(
        commit(&mut ledger, &warden(), Draft::new().retract(mass(1, "6"))),
        Code::LedgerCapability,
        "`Assert`",
    );
    assert_eq!(ledger.fact("mass", Standing::Predicted, 1), Some(&b"5"[..]));
}

#[test]
fn only_the_last_to_take_a_fence_can_write() {
    let mut ledger = granting("mass", &Right::ALL);
    let [write, elsewhere] =
        ["mass", "age"].map(|topic| Draft::new().store(topic, b"").seal().unwrap());
    let fenced = |ledger: &mut Ledger, key: Key, proposal, token| {
        commit_on(ledger, &key, proposal, |terms| terms.fenced("mass", token))
    };
    assert_refused(fenced(&mut ledger, warden(), &write, 1), Code::LedgerFence, "has no fence");
    commit(&mut ledger, &founder(), Draft::new().take_fence("mass", 1).assert(mass(1, "")))
        .unwrap();
    fenced(&mut ledger, founder(), &write, 1).unwrap();
    for token in [0, 1, 3, u64::MAX] {
        let taken = commit(&mut ledger, &warden(), Draft::new().take_fence("mass", token));
        assert_refused(taken, Code::LedgerFence, "the next token of `mass` is 2");
    }
    commit(&mut ledger, &warden(), Draft::new().take_fence("mass", 2)).unwrap();
    for (key, proposal, token) in [
        (founder(), &write, 1),
        (founder(), &write, 2),
        (founder(), &elsewhere, 1),
        (warden(), &write, 1),
    ] {
        assert_refused(fenced(&mut ledger, key, proposal, token), Code::LedgerFence, "is at 2");
    }
    assert_refused(
        commit_on(&mut ledger, &warden(), &write, |terms| terms),
        Code::LedgerFence,
        "no token",
    );
    fenced(&mut ledger, warden(), &write, 2).unwrap();
    commit(&mut ledger, &founder(), Draft::new().grant("mass", warden().actor(), &[])).unwrap();
    assert_refused(fenced(&mut ledger, warden(), &write, 2), Code::LedgerCapability, "`Store`");
}

#[test]
fn a_resource_is_spent_once_whatever_is_rolled_back() {
    let (mut ledger, key) = (meadow(), founder());
    assert_refused(
        commit(&mut ledger, &key, Draft::new().spend("seed", 1)),
        Code::LedgerResource,
        "never minted",
    );
    let minted = commit(&mut ledger, &key, Draft::new().mint("seed", 1, b"oak")).unwrap();
    assert_refused(
        Draft::new().spend("seed", 1).spend("seed", 1).seal(),
        Code::LedgerDoubleSpend,
        "twice",
    );
    commit(&mut ledger, &key, Draft::new().spend("seed", 1).assert(mass(1, ""))).unwrap();
    let rollback = ledger.rollback(minted.root()).unwrap();
    commit_on(&mut ledger, &key, &rollback, |terms| terms).unwrap();
    assert_refused(
        commit(&mut ledger, &key, Draft::new().spend("seed", 1)),
        Code::LedgerDoubleSpend,
        "by commit 2",
    );
    assert_refused(
        commit(&mut ledger, &key, Draft::new().mint("seed", 1, b"")),
        Code::LedgerResource,
        "minted before",
    );
}

#[test]
fn effects_that_contradict_the_facts_or_each_other_are_refused() {
    let (mut ledger, key) = (meadow(), founder());
    commit(&mut ledger, &key, Draft::new().assert(mass(1, "5"))).unwrap();
    for (draft, cause) in [
        (Draft::new().assert(mass(1, "6")), "holds already"),
        (Draft::new().retract(mass(1, "6")), "another value"),
        (Draft::new().assert(mass(2, "6")).retract(mass(2, "6")), "does not hold"),
        (Draft::new().assert(mass(2, "6")).assert(mass(2, "7")), "asserted twice"),
        (Draft::new().retract(mass(1, "5")).retract(mass(1, "5")), "retracted twice"),
        (Draft::new().take_fence("mass", 1).take_fence("mass", 2), "taken twice"),
        (
            Draft::new().grant("mass", key.actor(), &[]).grant("mass", key.actor(), &Right::ALL),
            "set twice",
        ),
    ] {
        assert_refused(commit(&mut ledger, &key, draft), Code::LedgerConflict, cause);
    }
}

#[test]
fn content_is_found_by_its_hash_however_often_it_is_stored() {
    let mut ledger = meadow();
    let large = vec![7; 1 << 20];
    for topic in ["genome", "recipe"] {
        let mut draft = Draft::new();
        draft.store(topic, &large).store(topic, b"").store(topic, b"A").store(topic, b"A");
        commit(&mut ledger, &founder(), &mut draft).unwrap();
    }
    for content in [&large[..], b"", b"A"] {
        assert_eq!(ledger.content(ContentId::of(content)), Some(content));
    }
    assert_eq!(ledger.content(ContentId::of(b"B")), None);
}

#[test]
fn limits_are_exact() {
    let (mut ledger, key, mut draft) = (meadow(), founder(), Draft::new());
    assert_refused(draft.seal(), Code::LedgerMalformed, "no effects");
    assert_refused(draft.store("", b"").seal(), Code::LedgerMalformed, "a topic is empty");
    let (name, value) = ("n".repeat(limits::NAME_BYTES + 1), "v".repeat(limits::VALUE_BYTES + 1));
    assert_refused(Ledger::new(&name, key.actor()), Code::Limit, "256 bytes");
    assert_refused(draft.store(&name, b"").seal(), Code::Limit, "256 bytes");
    assert_refused(draft.assert(mass(1, &value)).seal(), Code::Limit, "4097 bytes");
    // The pages of a zeroed vector are never touched.
    assert_refused(
        draft.store("mass", &vec![0; limits::PROPOSAL_BYTES]).seal(),
        Code::Limit,
        "proposal",
    );

    let proposal =
        draft.assert(Fact::actual(&name[1..], 1, &value.as_bytes()[1..])).seal().unwrap();
    assert_refused(key.sign(ledger.terms(&name, &proposal)), Code::Limit, "idempotency key");
    let mut terms = ledger.terms("many", &proposal);
    terms
        .parents
        .extend((0..=limits::PARENTS).map(|n| TransactionId(ContentId::of(&n.to_le_bytes()).0)));
    assert_refused(key.sign(terms), Code::Limit, "1025 parents");
    commit_on(&mut ledger, &key, &proposal, |terms| terms).unwrap();

    (1..limits::TOPICS).for_each(|n| _ = draft.store(&n.to_string(), b""));
    commit(&mut ledger, &key, &mut draft).unwrap();
    assert_refused(commit(&mut ledger, &key, draft.store("mass", b"")), Code::Limit, "1025 topics");
}

#[test]
fn the_manual_has_every_code() {
    let manual = include_str!("../../../../docs/ledger.md");
    for code in Code::ALL.iter().filter(|code| code.as_str().starts_with("E_LEDGER_")) {
        assert!(manual.contains(&format!("| `{code}` |")), "{code}");
    }
}
