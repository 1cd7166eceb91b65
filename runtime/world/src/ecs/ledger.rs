//! A world's ledger, and the components that only it may change.
//!
//! Such a component mirrors the actual facts of the topic of its name, whose subjects are entities.
//! The ledger changes only between ticks and no system can read it, so a replay needs nothing of it
//! but the [`Progress`] that the journal has.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use myriad_kernel::{Code, Error, Result};
use myriad_ledger::{Change, Ledger, Proposal, Standing, Transaction};

use super::commands::{Commands, Value, Verb};
use super::context::catch;
use super::definition::{Definition, Object};
use super::registry::{Key, LabelId, Naming};
use super::store::Progress;
use super::{Bundle, Entity, Receipt, World};
use crate::snapshot::Snapshot;

const LEDGER_SECTION: &str = "ledger";
const ADMITTED_SECTION: &str = "ledger admitted";

/// What owned components are to become, by name and entity, with `None` for a removal.
type Wanted<'l> = BTreeMap<(&'l str, u64), Option<&'l [u8]>>;

impl World {
    /// Gives the world its ledger, which may have a history. None of that is admitted yet. The world
    /// cannot be rewound to before this.
    pub fn open_ledger(&mut self, ledger: Ledger) -> Result<()> {
        self.refuse_within_tick("open the ledger of")?;
        if let Some(own) = &self.ledger {
            let message = format!("the world already has the ledger `{}`", own.name());
            return Err(Error::new(Code::DuplicateName, message).help("use that one"));
        }
        self.leave_device()?;
        self.store.set_progress(Progress { committed: ledger.log().len() as u64, admitted: 0 });
        self.ledger = Some(ledger);
        self.past.clear();
        Ok(())
    }

    /// Its ledger.
    pub fn ledger(&self) -> Result<&Ledger> {
        self.refuse_within_tick("use the ledger of")?;
        self.ledger.as_ref().ok_or_else(|| {
            Error::new(Code::Usage, "the world has no ledger").help("call `open_ledger` first")
        })
    }

    /// One component, as the value of a fact.
    pub fn fact_value(&mut self, component: impl Bundle) -> Result<Vec<u8>> {
        let mut list = Commands::default();
        list.insert(Entity::NONE, component);
        let [item] = &list.items[..] else {
            let message = format!("a fact holds one component, not {}", list.items.len());
            return Err(Error::new(Code::Usage, message).help("make a fact of each"));
        };
        let definition = self.definition(item.key.clone())?;
        if is_opaque(&definition) {
            let tag: Object = Arc::new(Vec::<u32>::new());
            return definition.encode(item.object.as_ref().unwrap_or(&tag));
        }
        Ok(list.value(item).words.iter().flat_map(|word| word.to_le_bytes()).collect())
    }

    /// Commits to the ledger, unless an owned component could not take a value, or its entity is
    /// dead. No component changes until the receipt is admitted.
    pub fn commit(
        &mut self,
        transaction: &Transaction,
        proposal: &Proposal,
    ) -> Result<myriad_ledger::Receipt> {
        self.ledger()?;
        self.fetch_ids()?;
        let wanted = self.wanted_after([proposal]);
        // A rollback restores the facts of those who have died since, too.
        if proposal.restores().is_none() {
            let mut asserted = wanted.iter().filter(|(_, value)| value.is_some());
            asserted.try_for_each(|((_, subject), _)| {
                self.store.locate(Entity::from_bits(*subject)).map(drop)
            })?;
        }
        self.commands_for(wanted)?;
        let receipt = self.ledger.as_mut().expect("it is open").commit(transaction, proposal)?;
        self.store.set_progress(Progress { committed: receipt.sequence(), ..self.store.progress });
        Ok(receipt)
    }

    /// Brings owned components up to a receipt of this world's ledger, with all the commits before
    /// it, at one barrier. Changes to the dead are listed as rejected.
    pub fn admit(&mut self, receipt: &myriad_ledger::Receipt) -> Result<Receipt> {
        self.ledger()?.verify(receipt)?;
        self.fetch_ids()?;
        let (admitted, sequence) = (self.store.progress.admitted, receipt.sequence());
        if sequence <= admitted {
            let message = format!("commit {sequence} has been admitted already");
            return Err(Error::new(Code::LedgerReplay, message).help("admit each receipt once"));
        }
        let entries = &self.ledger()?.log()[admitted as usize..sequence as usize];
        let wanted = self.wanted_after(entries.iter().map(|entry| &entry.proposal));
        self.mirror(self.commands_for(wanted)?, sequence)
    }

    /// Makes every owned component of the living what the ledger now says, whatever it was. That
    /// admits every commit. A value that is right already is left alone.
    pub fn rebuild_from_ledger(&mut self) -> Result<Receipt> {
        self.ledger()?;
        self.fetch(|_, _| true)?;
        self.fetch_ids()?;
        let (ledger, store, mut wanted) = (self.ledger()?, &self.store, Wanted::new());
        for (id, label) in self.registry.iter().filter(|(_, label)| label.definition.is_owned()) {
            for table in store.kinds().map(|table| &store.tables[table]) {
                for entity in (0..table.rows).map(|row| table.entity(row)) {
                    let fact = ledger.fact(label.name(), Standing::Actual, entity.to_bits());
                    let held = store.held(&self.registry, entity, store.locate(entity)?, id)?;
                    let is_right = match (fact, held) {
                        (Some(fact), Some(held)) => {
                            let (words, object) = self.value_of(id, fact)?;
                            let value = Value { words: &words, object: object.as_ref() };
                            !label.definition.differ(value, held.value())?
                        }
                        (fact, held) => fact.is_none() && held.is_none(),
                    };
                    wanted.extend((!is_right).then_some(((label.name(), entity.to_bits()), fact)));
                }
            }
        }
        self.mirror(self.commands_for(wanted)?, self.store.progress.committed)
    }

    fn owned_label(&self, topic: &str) -> Option<LabelId> {
        self.registry.named(topic).filter(|label| self.registry[*label].definition.is_owned())
    }

    fn wanted_after<'l>(&self, proposals: impl IntoIterator<Item = &'l Proposal>) -> Wanted<'l> {
        let mut wanted = Wanted::new();
        for proposal in proposals {
            let owned = proposal.topics().filter(|topic| self.owned_label(topic).is_some());
            for change in owned.flat_map(|topic| proposal.changes_in(topic)) {
                let (fact, value) = match change {
                    Change::Asserted(fact) => (fact, Some(fact.value)),
                    Change::Tombstone(fact) => (fact, None),
                };
                if fact.standing == Standing::Actual {
                    wanted.insert((fact.topic, fact.subject), value);
                }
            }
        }
        wanted
    }

    /// The one kind of list that may change owned components. It skips [`World::vet`].
    fn commands_for(&self, wanted: Wanted) -> Result<Commands> {
        let mut list = Commands::new("the ledger");
        for ((topic, subject), fact) in wanted {
            let label = self.owned_label(topic).expect("only those are wanted");
            let (key, entity) = (Key(Naming::Label(label)), Entity::from_bits(subject));
            let Some(fact) = fact else {
                list.remove_key(entity, key);
                continue;
            };
            let place = |error: Error| error.prefixed(&format!("in the fact of {entity}, "));
            let (words, object) = self.value_of(label, fact).map_err(place)?;
            let value = Value { words: &words, object: object.as_ref() };
            list.issue(Verb::Insert, entity, |list| list.add_item(key, value));
        }
        Ok(list)
    }

    /// A fact's value as it would be stored, if it can be.
    fn value_of(&self, label: LabelId, fact: &[u8]) -> Result<(Vec<u32>, Option<Object>)> {
        let label = &self.registry[label];
        let (name, definition) = (label.name(), &label.definition);
        let invalid = |why: String| {
            Error::new(Code::InvalidValue, format!("`{name}` is refused: {why}"))
                .help("make the value with `World::fact_value`, from one that it can have")
        };
        let (mut words, mut object) = (Vec::new(), None);
        if let Some(codec) = definition.codec.filter(|_| is_opaque(definition)) {
            object = Some((codec.decode)(fact).map_err(|why| invalid(why.to_string()))?);
        } else if fact.len() == 4 * label.words {
            words.extend(fact.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)));
            definition.admit(&mut words, self.store.slots)?;
        } else {
            return Err(invalid(format!("it takes {} bytes, not {}", 4 * label.words, fact.len())));
        }
        if let Some(validator) = &label.reactions.validator {
            let value = Value { words: &words, object: object.as_ref() };
            catch(&format!("the validator of `{name}`"), || Ok(validator(value, definition)))?
                .map_err(invalid)?;
        }
        Ok((words, object))
    }

    /// After a hook's error nothing counts as admitted, and the same commands can be applied again.
    fn mirror(&mut self, list: Commands, admitted: u64) -> Result<Receipt> {
        let receipt = self.barrier("the ledger", vec![list])?;
        self.store.set_progress(Progress { admitted, ..self.store.progress });
        self.file_receipt(receipt.clone());
        Ok(receipt)
    }

    /// After a rewind, drops the commits that the world has gone back to before.
    pub(super) fn forget_later_commits(&mut self) {
        let committed = self.store.progress.committed;
        if let Some(ledger) = self.ledger.as_mut().filter(|own| own.log().len() as u64 > committed)
        {
            *ledger = ledger.as_of(committed);
        }
    }

    pub(super) fn ledger_sections(
        &self,
    ) -> impl Iterator<Item = (String, Cow<'static, [u8]>)> + use<> {
        let admitted = self.store.progress.admitted.to_le_bytes().to_vec();
        let sections = self
            .ledger
            .as_ref()
            .map(|ledger| [(LEDGER_SECTION, ledger.to_bytes()), (ADMITTED_SECTION, admitted)]);
        sections.into_iter().flatten().map(|(name, bytes)| (name.into(), bytes.into()))
    }
}

/// Whether it is a Rust type in sparse storage, which has no words.
fn is_opaque(definition: &Definition) -> bool {
    definition.codec.is_some() && definition.layout.fields.is_empty()
}

pub(super) fn saved_in(snapshot: &Snapshot) -> Result<(Option<Ledger>, Progress)> {
    let Some(bytes) = snapshot.sections.get(LEDGER_SECTION) else { return Ok(Default::default()) };
    let ledger = Ledger::from_bytes(bytes)?;
    let (committed, section) = (ledger.log().len() as u64, snapshot.sections.get(ADMITTED_SECTION));
    let admitted = section.and_then(|bytes| bytes[..].try_into().ok()).map(u64::from_le_bytes);
    let admitted = admitted.filter(|admitted| *admitted <= committed).ok_or_else(|| {
        super::restoring::invalid("it does not say which of its ledger's commits are admitted")
    })?;
    Ok((Some(ledger), Progress { committed, admitted }))
}
