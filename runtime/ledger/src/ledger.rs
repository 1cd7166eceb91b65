//! The ledger, and all that can be read from it.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;

use crate::digest::Domain;
use crate::rights::Rights;
use crate::topic::{Topics, root_of};
use crate::tree::Tree;
use crate::wire::Put;
use crate::{
    Actor, Code, ContentId, Error, Fact, Fence, Head, Proposal, Receipt, Resource, Result, Right,
    Root, Standing, Terms, Transaction, TransactionId, limits,
};

/// One commit in the log.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Who consented, and on what terms.
    pub transaction: Transaction,
    /// What it did.
    pub proposal: Proposal,
    /// What came of it.
    pub receipt: Receipt,
}

/// An append-only log of transactions, and what they come to.
#[derive(Clone)]
pub struct Ledger {
    name: String,
    founder: Actor,
    origin: Head,
    pub(crate) log: Vec<Entry>,
    pub(crate) topics: Topics,

    // Places in the log. These are only looked up, so their order cannot show.
    pub(crate) by_id: HashMap<TransactionId, usize>,
    pub(crate) by_key: HashMap<(Actor, String), usize>,
    /// For each root, how long the log was when it last had it.
    pub(crate) by_root: HashMap<Root, usize>,
    /// Content stays in the proposal that first stored it.
    pub(crate) contents: HashMap<ContentId, (usize, Range<usize>)>,
}

impl Ledger {
    /// An empty ledger, in which the founder has every right and nobody else has any.
    pub fn new(name: &str, founder: Actor) -> Result<Self> {
        limits::check_name(name, "the ledger's name")?;
        let mut identity = Vec::new();
        identity.put_bytes(name.as_bytes());
        identity.extend(founder.0);
        Ok(Self {
            name: name.into(),
            founder,
            origin: Head(Domain::ORIGIN.hash(&identity)),
            log: Vec::new(),
            topics: Topics::new(),
            by_id: HashMap::new(),
            by_key: HashMap::new(),
            by_root: HashMap::from([(root_of(&Topics::new()), 0)]),
            contents: HashMap::new(),
        })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Who has every right.
    pub fn founder(&self) -> Actor {
        self.founder
    }

    /// The head that it had when it was empty.
    pub fn origin(&self) -> Head {
        self.origin
    }

    /// Stands for all that has happened in it.
    pub fn head(&self) -> Head {
        self.log.last().map_or(self.origin, |entry| entry.receipt.head())
    }

    /// Stands for the facts that hold.
    pub fn root(&self) -> Root {
        self.log.last().map_or_else(|| root_of(&self.topics), |entry| entry.receipt.root())
    }

    /// Every commit, in order.
    pub fn log(&self) -> &[Entry] {
        &self.log
    }

    /// The terms on which a proposal could be committed here, with no parents or fences yet.
    pub fn terms(&self, idempotency_key: &str, proposal: &Proposal) -> Terms {
        Terms {
            origin: self.origin,
            effects: proposal.digest(),
            idempotency_key: idempotency_key.into(),
            parents: Default::default(),
            fences: Default::default(),
        }
    }

    /// The commit that a receipt is for, if this ledger issued it.
    pub fn verify(&self, receipt: &Receipt) -> Result<&Entry> {
        let (sequence, name) = (receipt.sequence(), &self.name);
        let place = sequence.checked_sub(1).and_then(|place| usize::try_from(place).ok());
        let message = match place.and_then(|place| self.log.get(place)) {
            Some(entry) if entry.receipt == *receipt => return Ok(entry),
            Some(_) => {
                format!("the receipt is not the one that `{name}` gave for commit {sequence}")
            }
            None => format!("the receipt is for commit {sequence}, which `{name}` does not have"),
        };
        Err(Error::new(Code::LedgerReceipt, message))
    }

    /// The commit of a transaction, such as a causal parent.
    pub fn entry(&self, id: TransactionId) -> Option<&Entry> {
        self.by_id.get(&id).map(|place| &self.log[*place])
    }

    /// The receipt that an actor got under a key, for a caller that has lost it.
    pub fn receipt_for(&self, actor: Actor, idempotency_key: &str) -> Option<Receipt> {
        self.by_key.get(&(actor, idempotency_key.into())).map(|place| self.log[*place].receipt)
    }

    /// The topics that any commit has named, in order.
    pub fn topics(&self) -> impl Iterator<Item = &str> {
        self.topics.keys().map(|name| &**name)
    }

    fn tree(&self, topic: &str, standing: Standing) -> Option<&Tree> {
        Some(&self.topics.get(topic)?.facts[standing as usize])
    }

    /// The value of a fact that holds.
    pub fn fact(&self, topic: &str, standing: Standing, subject: u64) -> Option<&[u8]> {
        self.tree(topic, standing)?.get(subject)
    }

    /// The facts that hold in a topic, by subject.
    pub fn facts<'l>(
        &'l self,
        topic: &'l str,
        standing: Standing,
    ) -> impl Iterator<Item = Fact<'l>> {
        let items = self.tree(topic, standing).into_iter().flat_map(Tree::iter);
        items.map(move |(subject, value)| Fact { topic, standing, subject, value })
    }

    /// How many those are.
    pub fn count(&self, topic: &str, standing: Standing) -> u64 {
        self.tree(topic, standing).and_then(Tree::summary).map_or(0, |(count, _)| count)
    }

    /// A resource that has been minted, spent or not.
    pub fn resource(&self, topic: &str, serial: u64) -> Option<Resource<'_>> {
        self.topics.get(topic)?.resource(serial)
    }

    /// Content that has been stored. It never changes or goes.
    pub fn content(&self, id: ContentId) -> Option<&[u8]> {
        let (place, range) = self.contents.get(&id)?;
        Some(&self.log[*place].proposal.as_bytes()[range.clone()])
    }

    /// A topic's fence, if it has ever been taken.
    pub fn fence(&self, topic: &str) -> Option<Fence> {
        self.topics.get(topic)?.fence
    }

    /// Whether an actor has a right in a topic.
    pub fn allows(&self, actor: Actor, topic: &str, right: Right) -> bool {
        self.rights(actor, topic).has(right)
    }

    pub(crate) fn rights(&self, actor: Actor, topic: &str) -> Rights {
        if actor == self.founder {
            return Rights::ALL;
        }
        self.topics.get(topic).and_then(|own| own.grants.get(&actor).copied()).unwrap_or_default()
    }
}

impl fmt::Debug for Ledger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ledger(`{}`, {} commits, {})", self.name, self.log.len(), self.head())
    }
}
