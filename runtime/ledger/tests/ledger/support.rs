//! What the tests share.

use std::fmt::Debug;

use myriad_ledger::{Code, Draft, Fact, Key, Ledger, Proposal, Receipt, Result, Standing, Terms};

pub fn founder() -> Key {
    Key::from_secret(b"founder")
}

pub fn warden() -> Key {
    Key::from_secret(b"warden")
}

pub fn meadow() -> Ledger {
    Ledger::new("meadow", founder().actor()).unwrap()
}

pub fn mass(subject: u64, value: &str) -> Fact<'_> {
    Fact::actual("mass", subject, value.as_bytes())
}

/// Commits under a fresh key, and requires that a refusal leave no trace.
pub fn commit_on(
    ledger: &mut Ledger,
    key: &Key,
    proposal: &Proposal,
    terms: impl FnOnce(Terms) -> Terms,
) -> Result<Receipt> {
    let terms = terms(ledger.terms(&ledger.log().len().to_string(), proposal));
    let before = everything(ledger);
    let outcome = ledger.commit(&key.sign(terms)?, proposal);
    assert_eq!(outcome.is_err(), everything(ledger) == before);
    outcome
}

pub fn commit(ledger: &mut Ledger, key: &Key, draft: &mut Draft) -> Result<Receipt> {
    commit_on(ledger, key, &draft.seal()?, |terms| terms)
}

/// The log, and the state as it is read, which the log alone would not show to be intact.
pub fn everything(ledger: &Ledger) -> (Vec<u8>, Vec<String>) {
    let topics = ledger.topics().map(|topic| {
        let facts = Standing::ALL.map(|standing| Vec::from_iter(ledger.facts(topic, standing)));
        let resources = Vec::from_iter((0..8).map(|serial| ledger.resource(topic, serial)));
        let rights =
            myriad_ledger::Right::ALL.map(|right| ledger.allows(warden().actor(), topic, right));
        format!("{topic} {facts:?} {resources:?} {rights:?} {:?}", ledger.fence(topic))
    });
    (ledger.to_bytes(), topics.collect())
}

#[track_caller]
pub fn assert_refused<T: Debug>(outcome: Result<T>, code: Code, cause: &str) {
    let error = outcome.unwrap_err();
    assert!(error.code() == code && error.message().contains(cause), "{error:?}");
}
