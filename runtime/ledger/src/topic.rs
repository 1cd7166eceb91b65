//! What a ledger holds now, topic by topic. A commit changes copies, which are cheap.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::digest::Domain;
use crate::effect::{Section, Verb};
use crate::rights::Rights;
use crate::tree::{Edit, Mismatch, Tree};
use crate::wire::{Items, Put};
use crate::{Actor, Code, Error, Result, Root, Standing};

/// Who alone may write to a topic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fence {
    /// How often the fence has been taken.
    pub token: u64,
    /// Who took it last.
    pub holder: Actor,
}

/// Something that can be spent once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resource<'l> {
    /// What it was minted with.
    pub description: &'l [u8],
    /// The sequence number of the commit that spent it.
    pub spent_by: Option<u64>,
}

pub(crate) type Topics = BTreeMap<Arc<str>, Arc<Topic>>;

#[derive(Clone, Default)]
pub(crate) struct Topic {
    /// By standing.
    pub facts: [Tree; 3],
    minted: Tree,
    spent: Tree,
    pub fence: Option<Fence>,
    pub grants: Arc<BTreeMap<Actor, Rights>>,
}

impl Topic {
    pub fn resource(&self, serial: u64) -> Option<Resource<'_>> {
        let sequence = |bytes: &[u8]| u64::from_le_bytes(bytes.try_into().expect("it is a long"));
        let spent_by = self.spent.get(serial).map(sequence);
        Some(Resource { description: self.minted.get(serial)?, spent_by })
    }

    /// Applies the sections that say who may write. They have been admitted.
    pub fn change_powers(&mut self, sections: &[Section], actor: Actor) {
        for section in sections {
            match section.verb {
                Verb::Grant => Arc::make_mut(&mut self.grants).extend(section.grants()),
                Verb::Fence => self.fence = Some(Fence { token: section.token(), holder: actor }),
                _ => {}
            }
        }
    }

    pub fn change_resources(&mut self, sections: &[Section], sequence: u64) -> Result<()> {
        let mints = edits(Items::default(), items_of(sections, Verb::Mint));
        self.minted = self.minted.edited(&mints).map_err(|Mismatch(serial)| {
            Error::new(Code::LedgerResource, format!("resource {serial} has been minted before"))
        })?;
        let (spends, spender) = (items_of(sections, Verb::Spend), sequence.to_le_bytes());
        let spends = spends.map(|(serial, _)| match self.resource(serial) {
            None => {
                Err(Error::new(Code::LedgerResource, format!("resource {serial} was never minted")))
            }
            Some(Resource { spent_by: Some(earlier), .. }) => {
                let message = format!("resource {serial} was spent by commit {earlier}");
                Err(Error::new(Code::LedgerDoubleSpend, message))
            }
            Some(_) => Ok(Edit { key: serial, old: None, new: Some(&spender) }),
        });
        let spends = spends.collect::<Result<Vec<_>>>()?;
        self.spent = self.spent.edited(&spends).ok().expect("none of them has been spent");
        Ok(())
    }

    pub fn change_facts(&mut self, sections: &[Section]) -> Result<()> {
        for (standing, tree) in Standing::ALL.into_iter().zip(&mut self.facts) {
            let mut retracted = items_of(sections, Verb::Retract(standing));
            let edits = edits(retracted, items_of(sections, Verb::Assert(standing)));
            *tree = tree.edited(&edits).map_err(|Mismatch(subject)| {
                let why = match (tree.get(subject), retracted.any(|item| item.0 == subject)) {
                    (None, _) => "does not hold, so it cannot be retracted",
                    (Some(_), true) => "has another value than the one retracted",
                    (Some(_), false) => "holds already",
                };
                Error::new(Code::LedgerConflict, format!("the {standing} fact of {subject} {why}"))
            })?;
        }
        Ok(())
    }
}

fn items_of<'b>(sections: &[Section<'b>], verb: Verb) -> Items<'b> {
    sections.iter().find(|section| section.verb == verb).map(|own| own.items).unwrap_or_default()
}

/// Merges what goes with what comes, by key.
fn edits<'b>(going: Items<'b>, coming: Items<'b>) -> Vec<Edit<'b>> {
    let (mut going, mut edits) = (going.peekable(), Vec::with_capacity(coming.count()));
    let removal = |(key, old)| Edit { key, old: Some(old), new: None };
    for (key, new) in coming {
        while let Some(item) = going.next_if(|item| item.0 < key) {
            edits.push(removal(item));
        }
        let old = going.next_if(|item| item.0 == key).map(|item| item.1);
        edits.push(Edit { key, old, new: Some(new) });
    }
    edits.extend(going.map(removal));
    edits
}

pub(crate) fn root_of(topics: &Topics) -> Root {
    let mut bytes = Vec::new();
    for (name, topic) in topics {
        for (standing, tree) in topic.facts.iter().enumerate() {
            if let Some((count, hash)) = tree.summary() {
                bytes.put_bytes(name.as_bytes());
                bytes.put_word(standing);
                bytes.put_long(count);
                bytes.extend(hash);
            }
        }
    }
    Root(Domain::ROOT.hash(&bytes))
}
