//! Changing components and resources at once. Each call is a barrier of its own.

use std::sync::Arc;

use myriad_kernel::ir::flush;
use myriad_kernel::{Code, Error, Result};

use super::barrier::label_of;
use super::commands::{Commands, Value, Verb};
use super::permit::Permit;
use super::registry::{Key, LabelId, Naming, Use};
use super::store::{Location, WORLD};
use super::value::Sink;
use super::{Bundle, Component, Entity, Receipt, World};

/// Passes words on as they must be stored, and notes whether all can be.
pub(super) struct Encoder<F> {
    put: F,
    slots: u32,
    pub is_valid: bool,
}

impl<F> Encoder<F> {
    #[inline]
    pub fn new(slots: u32, put: F) -> Self {
        Self { put, slots, is_valid: true }
    }
}

impl<F: FnMut(u32)> Sink for Encoder<F> {
    #[inline]
    fn word(&mut self, word: u32) {
        (self.put)(word);
    }

    #[inline]
    fn float(&mut self, float: f32) {
        self.is_valid &= float.is_finite();
        self.word(flush(float.to_bits()));
    }

    #[inline]
    fn entity(&mut self, entity: Entity) {
        self.is_valid &= entity.is_among(self.slots);
        self.word(entity.slot);
        self.word(entity.generation);
    }
}

impl World {
    /// Gives an entity a component, or a new value of it. No row moves.
    #[inline]
    pub fn insert<C: Component>(&mut self, entity: Entity, component: C) -> Result<()> {
        if self.write_plainly(entity, &component, true) {
            return Ok(());
        }
        self.command(|commands| _ = commands.insert(entity, component)).map(drop)
    }

    /// As [`World::insert`], for several components or for a [`super::Record`].
    pub fn insert_all(&mut self, entity: Entity, bundle: impl Bundle) -> Result<()> {
        self.command(|commands| _ = commands.insert(entity, bundle)).map(drop)
    }

    /// Gives a new value to a component that an entity has.
    #[inline]
    pub fn set<C: Component>(&mut self, entity: Entity, component: C) -> Result<()> {
        if self.write_plainly(entity, &component, false) {
            return Ok(());
        }
        self.command(|commands| _ = commands.set(entity, component)).map(drop)
    }

    /// Changes a component that an entity has.
    pub fn update<C: Component>(
        &mut self,
        entity: Entity,
        change: impl FnOnce(&mut C),
    ) -> Result<()> {
        let mut component = self.get(entity)?;
        change(&mut component);
        self.set(entity, component)
    }

    /// Takes a component from an entity, and says whether it had it. No row moves.
    #[inline]
    pub fn remove<C: Component>(&mut self, entity: Entity) -> Result<bool> {
        if let Some((location, part)) = self.plain_part::<C>(entity) {
            let own = &self.store.tables[location.table as usize].parts[part];
            if own.flags.is_some() {
                let had = own.has(location.row as usize);
                if had {
                    self.store.clear(location, part);
                }
                return Ok(had);
            }
        }
        self.remove_key(entity, Key::of::<C>())
    }

    /// As [`World::remove`], by name.
    pub fn remove_key(&mut self, entity: Entity, key: impl Into<Key>) -> Result<bool> {
        let key = key.into();
        let had = self.has_key(entity, key.clone())?;
        self.command(|commands| _ = commands.remove_key(entity, key)).map(|_| had)
    }

    /// Gives resources new values.
    pub fn set_resource(&mut self, resources: impl Bundle) -> Result<()> {
        self.command(|commands| _ = commands.set_resource(resources)).map(drop)
    }

    /// Applies a list of commands at one barrier. Rejections are on the receipt, and are no error.
    pub fn apply(&mut self, commands: Commands) -> Result<Receipt> {
        self.apply_all([commands])
    }

    /// Applies lists at one barrier, in the order of their sources' names, however they arrived.
    pub fn apply_all(&mut self, lists: impl IntoIterator<Item = Commands>) -> Result<Receipt> {
        let mut lists = Vec::from_iter(lists);
        lists.sort_by(|a, b| a.source.cmp(&b.source));
        if let Some(pair) = lists.windows(2).find(|pair| pair[0].source == pair[1].source) {
            let message = format!(
                "two lists of commands have the source `{}`, so they have no order",
                pair[0].source.as_deref().unwrap_or_default()
            );
            return Err(
                Error::new(Code::DuplicateName, message).help("give each list a name of its own")
            );
        }
        self.fetch_ids()?;
        lists.iter_mut().try_for_each(|list| self.vet(list))?;
        let receipt = self.barrier("commands", lists)?;
        self.file_receipt(Receipt {
            spawned: Vec::new(),
            rejected: receipt.rejected.clone(),
            ..receipt
        });
        Ok(receipt)
    }

    /// A receipt is kept until the next tick, or outside a tick until the next call that has one.
    pub(super) fn file_receipt(&mut self, receipt: Receipt) {
        if !self.is_ticking {
            self.receipts.clear();
        }
        self.receipts.push(receipt);
    }

    /// Applies what `issue` asks for. A rejection of any of that is an error.
    #[inline(never)]
    pub(super) fn command(&mut self, issue: impl FnOnce(&mut Commands)) -> Result<Receipt> {
        let mut commands = Commands::from_source(self.own_source.clone());
        issue(&mut commands);
        let receipt = self.apply(commands)?;
        let own = receipt
            .rejected
            .iter()
            .find(|rejection| Arc::ptr_eq(&rejection.command.source, &self.own_source));
        own.map(|rejection| rejection.to_error()).map_or(Ok(receipt), Err)
    }

    /// Where a component of an entity is or could be, if nothing more than a write is called for.
    #[inline]
    fn plain_part<C: Component>(&self, entity: Entity) -> Option<(Location, usize)> {
        let label = self
            .registry
            .known(C::info())
            .filter(|label| !C::IS_SPARSE && self.registry[*label].is_plain)?;
        let location = self.store.directory.get()?.find(entity)?;
        let table =
            Some(&self.store.tables[location.table as usize]).filter(|table| !table.is_behind)?;
        Some((location, table.part_index(label)?))
    }

    #[inline]
    fn write_plainly<C: Component>(
        &mut self,
        entity: Entity,
        component: &C,
        may_add: bool,
    ) -> bool {
        let Some((location, part)) = self.plain_part::<C>(entity) else { return false };
        let mut words = C::words(|| 0);
        let mut next = words.as_mut().iter_mut();
        let mut encoder = Encoder::new(self.store.slots, |word| {
            *next.next().expect("the array has every word") = word
        });
        component.to_words(&mut encoder);
        let is_allowed = encoder.is_valid
            && (may_add
                || self.store.tables[location.table as usize].parts[part]
                    .has(location.row as usize));
        if is_allowed {
            self.store.write(location, part, words.as_ref(), self.store.stamp());
        }
        is_allowed
    }

    pub(super) fn vet(&self, commands: &mut Commands) -> Result<()> {
        self.vet_as("", &Permit::EVERYTHING, commands)
    }

    pub(super) fn vet_as(&self, who: &str, permit: &Permit, commands: &mut Commands) -> Result<()> {
        permit.vet(who, &self.registry, self.store.slots, commands)
    }

    /// Gives each component in a list its label, which is made if need be.
    pub(super) fn resolve(&mut self, list: &mut Commands) -> Result<()> {
        for at in 0..list.list.len() {
            if list.list[at].is_repeat() {
                continue;
            }
            let (verb, items) = (list.list[at].verb, list.list[at].items.clone());
            for item in items {
                let key = &list.items[item].key;
                let label = match verb {
                    Verb::Resource => self.employed(key, Use::Resource)?,
                    Verb::Emit => self.employed(key, Use::Event)?,
                    Verb::Remove => self.registry.register(key)?,
                    _ => self.component_label(key)?,
                };
                list.items[item].key = Key(Naming::Label(label));
                if self.registry[label_of(list, item)].is_sparse()
                    && list.items[item].object.is_none()
                {
                    list.items[item].object =
                        Some(Arc::new(list.words[list.items[item].words.clone()].to_vec()));
                }
            }
        }
        Ok(())
    }

    /// The label of a resource or an event, which a plugin must have added.
    pub(super) fn employed(&mut self, key: &Key, usage: Use) -> Result<LabelId> {
        let label = self.registry.register(key)?;
        self.registry[label].check_use(usage).map(|()| label)
    }

    pub(super) fn write_resource(&mut self, label: LabelId, value: Value) -> Result<()> {
        self.fetch_row(WORLD, 0)?;
        let stamp = self.store.stamp();
        match self.store.tables[WORLD].part_index(label) {
            Some(part) => self.store.write(Location::new(WORLD, 0), part, value.words, stamp),
            None => self.write_sparse(Entity::NONE, label, value, stamp)?,
        }
        Ok(())
    }
}
