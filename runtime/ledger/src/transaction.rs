//! An actor's consent to exactly one proposal, in one ledger, once.

use std::collections::{BTreeMap, BTreeSet};

use crate::digest::Domain;
use crate::limits::{self, at_most};
use crate::wire::{Put, Reader};
use crate::{Actor, EffectDigest, Error, Head, Result, TransactionId};

/// The power to act as an [`Actor`]. It can be made only from the secret, which no ledger holds.
#[derive(Clone, Debug)]
pub struct Key(Actor);

impl Key {
    /// The same secret always gives the same key, so a run can be repeated or resumed.
    pub fn from_secret(secret: &[u8]) -> Self {
        Self(Actor(Domain::ACTOR.hash(secret)))
    }

    /// Its public name.
    pub fn actor(&self) -> Actor {
        self.0
    }

    /// Consents to some terms, which can then no longer be changed.
    pub fn sign(&self, terms: Terms) -> Result<Transaction> {
        Transaction::new(self.0, terms)
    }
}

/// What an actor is asked to consent to. [`crate::Ledger::terms`] makes them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Terms {
    /// The head that the ledger had when it was empty.
    pub origin: Head,
    /// The effects, and no others.
    pub effects: EffectDigest,
    /// An actor can use each key once.
    pub idempotency_key: String,
    /// The transactions that must have been committed first.
    pub parents: BTreeSet<TransactionId>,
    /// The token that the actor holds for each fenced topic.
    pub fences: BTreeMap<String, u64>,
}

impl Terms {
    /// Adds a causal parent.
    pub fn after(mut self, parent: TransactionId) -> Self {
        self.parents.insert(parent);
        self
    }

    /// Presents a fencing token.
    pub fn fenced(mut self, topic: &str, token: u64) -> Self {
        self.fences.insert(topic.into(), token);
        self
    }
}

/// Signed terms. Only a [`Key`] makes one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transaction {
    id: TransactionId,
    actor: Actor,
    terms: Terms,
}

impl Transaction {
    fn new(actor: Actor, terms: Terms) -> Result<Self> {
        limits::check_name(&terms.idempotency_key, "the idempotency key")?;
        at_most(terms.parents.len(), limits::PARENTS, "parents")?;
        at_most(terms.fences.len(), limits::TOPICS, "fences")?;
        terms.fences.keys().try_for_each(|topic| limits::check_name(topic, "a topic"))?;
        let id = TransactionId(Domain::TRANSACTION.hash(&encode(actor, &terms)));
        Ok(Self { id, actor, terms })
    }

    /// What later transactions call it, as a parent.
    pub fn id(&self) -> TransactionId {
        self.id
    }

    /// Who signed it.
    pub fn actor(&self) -> Actor {
        self.actor
    }

    /// What was signed.
    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        encode(self.actor, &self.terms)
    }

    /// It is not public, since bytes prove nobody's consent.
    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut reader = Reader(bytes);
        let (origin, actor) = (Head(reader.array()?), Actor(reader.array()?));
        let (effects, idempotency_key) = (EffectDigest(reader.array()?), reader.text()?.into());
        let parents = (0..reader.word()?).map(|_| reader.array().map(TransactionId));
        let parents = parents.collect::<Result<_>>()?;
        let fences = (0..reader.word()?).map(|_| Ok((reader.text()?.into(), reader.long()?)));
        let fences = fences.collect::<Result<_>>()?;
        let read = Self::new(actor, Terms { origin, effects, idempotency_key, parents, fences })?;
        if read.to_bytes() != bytes {
            return Err(Error::malformed("the transaction is not in its canonical form"));
        }
        Ok(read)
    }
}

fn encode(actor: Actor, terms: &Terms) -> Vec<u8> {
    let mut bytes = [terms.origin.0, actor.0, terms.effects.0].concat();
    bytes.put_bytes(terms.idempotency_key.as_bytes());
    bytes.put_word(terms.parents.len());
    terms.parents.iter().for_each(|parent| bytes.extend(parent.0));
    bytes.put_word(terms.fences.len());
    for (topic, token) in &terms.fences {
        bytes.put_bytes(topic.as_bytes());
        bytes.put_long(*token);
    }
    bytes
}
