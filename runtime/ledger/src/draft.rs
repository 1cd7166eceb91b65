//! Collects effects in any order, and seals them in their one canonical form.

use std::collections::BTreeMap;
use std::mem::take;

use crate::effect::Verb;
use crate::limits::{self, at_most};
use crate::rights::Rights;
use crate::wire::{ITEM_OVERHEAD, Item, Items, Put};
use crate::{Actor, Error, Fact, Proposal, Result, Right, Root};

/// A [`Proposal`] in the making. The order of the calls does not matter, and [`Draft::seal`]
/// reports any mistake in them.
#[derive(Debug, Default)]
pub struct Draft {
    /// For each topic and verb, the items as they came.
    topics: BTreeMap<Box<str>, [Vec<u8>; Verb::ALL.len()]>,
    bytes: usize,
    /// The first limit that was passed. Nothing is collected after it.
    error: Option<Error>,
    pub(crate) restores: Option<Root>,
}

impl Draft {
    /// A draft with no effects.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes a fact hold. None may hold in its place, unless that is retracted too.
    pub fn assert(&mut self, fact: Fact) -> &mut Self {
        self.add(fact.topic, Verb::Assert(fact.standing), (fact.subject, fact.value))
    }

    /// Puts a tombstone on a fact, which must hold with exactly this value.
    pub fn retract(&mut self, fact: Fact) -> &mut Self {
        self.add(fact.topic, Verb::Retract(fact.standing), (fact.subject, fact.value))
    }

    /// Retracts a fact, and asserts it with another value.
    pub fn replace(&mut self, fact: Fact, value: &[u8]) -> &mut Self {
        self.retract(fact).assert(Fact { value, ..fact })
    }

    /// Makes a resource, under a serial that the topic has never had.
    pub fn mint(&mut self, topic: &str, serial: u64, description: &[u8]) -> &mut Self {
        self.add(topic, Verb::Mint, (serial, description))
    }

    /// Spends a resource, for good.
    pub fn spend(&mut self, topic: &str, serial: u64) -> &mut Self {
        self.add(topic, Verb::Spend, (serial, &[]))
    }

    /// Adds content, under [`crate::ContentId::of`]. The topic only says whose right it takes.
    pub fn store(&mut self, topic: &str, content: &[u8]) -> &mut Self {
        self.add(topic, Verb::Store, (0, content))
    }

    /// Sets all the rights of an actor in a topic. An empty list revokes them.
    pub fn grant(&mut self, topic: &str, actor: Actor, rights: &[Right]) -> &mut Self {
        let bits = Rights::of(rights).0.to_le_bytes();
        self.add(topic, Verb::Grant, (0, &[&actor.0[..], &bits].concat()))
    }

    /// Takes a topic's fence for whoever signs. The token must be one more than the last, from 1.
    pub fn take_fence(&mut self, topic: &str, token: u64) -> &mut Self {
        self.add(topic, Verb::Fence, (token, &[]))
    }

    fn add(&mut self, topic: &str, verb: Verb, item: Item) -> &mut Self {
        if self.error.is_none() {
            self.error = self.try_add(topic, verb, item).err();
        }
        self
    }

    fn try_add(&mut self, topic: &str, verb: Verb, item: Item) -> Result<()> {
        self.bytes += ITEM_OVERHEAD + item.1.len();
        Proposal::check_size(self.bytes)?;
        if let Some(verbs) = self.topics.get_mut(topic) {
            verbs[verb.number()].put_item(item);
            return Ok(());
        }
        limits::check_name(topic, "a topic")?;
        at_most(self.topics.len() + 1, limits::TOPICS, "topics")?;
        self.topics.entry(topic.into()).or_default()[verb.number()].put_item(item);
        Ok(())
    }

    /// Makes the proposal, and leaves the draft empty.
    pub fn seal(&mut self) -> Result<Proposal> {
        let Self { topics, bytes, error, restores } = take(self);
        error.map_or(Ok(()), Err)?;
        let mut sealed = Vec::with_capacity(bytes + 64 * topics.len());
        sealed.put_bytes(restores.as_ref().map_or(&[], |root| &root.0));
        for (topic, verbs) in topics {
            for (verb, items) in Verb::ALL.into_iter().zip(verbs) {
                if !items.is_empty() {
                    sealed.put_bytes(topic.as_bytes());
                    sealed.put_word(verb.number());
                    sealed.put_bytes(&in_order(verb, items));
                }
            }
        }
        Proposal::from_bytes(&sealed)
    }
}

fn in_order(verb: Verb, items: Vec<u8>) -> Vec<u8> {
    if Items(&items).is_sorted_by(|earlier, later| earlier < later) {
        return items;
    }
    let mut list = Vec::from_iter(Items(&items));
    if matches!(verb, Verb::Grant | Verb::Store) {
        list.sort_unstable();
    } else {
        // Two with one number are refused, in whichever order.
        list.sort_unstable_by_key(|(number, _)| *number);
    }
    if verb == Verb::Store {
        list.dedup();
    }
    let mut sorted = Vec::with_capacity(items.len());
    list.into_iter().for_each(|item| sorted.put_item(item));
    sorted
}
