//! Effects that anyone may suggest.

use std::fmt;
use std::sync::Arc;

use crate::digest::Domain;
use crate::effect::{Section, Verb};
use crate::limits::{self, at_most};
use crate::wire::Reader;
use crate::{Change, EffectDigest, Error, Fact, Result, Root};

/// Effects in their canonical form. It names no actor and has no power: only a
/// [`crate::Transaction`] that is bound to its digest can commit it. Cloning it is cheap.
#[derive(Clone)]
pub struct Proposal {
    bytes: Arc<[u8]>,
    digest: EffectDigest,
    restores: Option<Root>,
}

impl Proposal {
    /// Reads what [`Proposal::as_bytes`] gave, and refuses any other form of the same effects.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::check_size(bytes.len())?;
        let mut reader = Reader(bytes);
        let misshapen = |_| Error::malformed("the root to restore is not of 32 bytes");
        let restores = match reader.bytes()? {
            [] => None,
            root => Some(Root(root.try_into().map_err(misshapen)?)),
        };
        let (mut last, mut topics) = (None, 0);
        while !reader.0.is_empty() {
            let section = Section::read(&mut reader)?;
            section.check()?;
            topics += usize::from(last.is_none_or(|(topic, _)| topic != section.topic));
            at_most(topics, limits::TOPICS, "topics")?;
            let place = Some((section.topic, section.verb));
            if last >= place {
                return Err(Error::malformed("the sections are out of order"));
            }
            if restores.is_some() && !section.verb.is_about_facts() {
                return Err(Error::malformed("a rollback changes something other than facts"));
            }
            last = place;
        }
        // It would take no right, so anybody could fill the log.
        if last.is_none() {
            return Err(Error::malformed("the proposal has no effects"));
        }
        let digest = EffectDigest(Domain::EFFECTS.hash(bytes));
        Ok(Self { bytes: bytes.into(), digest, restores })
    }

    pub(crate) fn check_size(bytes: usize) -> Result<()> {
        at_most(bytes, limits::PROPOSAL_BYTES, "bytes of a proposal")
    }

    /// Its canonical form.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// What a transaction is bound to.
    pub fn digest(&self) -> EffectDigest {
        self.digest
    }

    /// If it is a rollback, the root that it leads to.
    pub fn restores(&self) -> Option<Root> {
        self.restores
    }

    /// The topics that it has effects in, in order.
    pub fn topics(&self) -> impl Iterator<Item = &str> {
        let mut last = None;
        self.sections()
            .map(|section| section.topic)
            .filter(move |own| last.replace(*own) != Some(*own))
    }

    /// What it does to facts: by topic, and in each the tombstones first.
    pub fn changes(&self) -> impl Iterator<Item = Change<'_>> {
        self.sections().flat_map(changes_of)
    }

    /// As [`Proposal::changes`], for one topic. It does not read the facts of the others.
    pub fn changes_in<'p>(&'p self, topic: &str) -> impl Iterator<Item = Change<'p>> {
        self.sections().filter(move |section| section.topic == topic).flat_map(changes_of)
    }

    pub(crate) fn sections(&self) -> impl Iterator<Item = Section<'_>> {
        let mut reader = Reader(&self.bytes);
        reader.bytes().expect("it has been checked");
        std::iter::from_fn(move || {
            (!reader.0.is_empty()).then(|| Section::read(&mut reader).expect("it has been checked"))
        })
    }

    /// Where a part of its bytes begins.
    pub(crate) fn offset_of(&self, part: &[u8]) -> usize {
        part.as_ptr().addr() - self.bytes.as_ptr().addr()
    }
}

fn changes_of(section: Section<'_>) -> impl Iterator<Item = Change<'_>> {
    section.items.map_while(move |(subject, value)| {
        let fact = |standing| Fact { topic: section.topic, standing, subject, value };
        match section.verb {
            Verb::Assert(standing) => Some(Change::Asserted(fact(standing))),
            Verb::Retract(standing) => Some(Change::Tombstone(fact(standing))),
            _ => None,
        }
    })
}

impl fmt::Debug for Proposal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Proposal({} bytes, {})", self.bytes.len(), self.digest)
    }
}
