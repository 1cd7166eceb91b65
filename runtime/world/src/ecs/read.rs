//! Reading one entity or resource. It takes `&mut self` because its rows may have to come from a
//! device first: just the chunk that holds them.

use std::sync::Arc;

use myriad_kernel::{Code, Error, Result};

use super::commands::Value;
use super::definition::Object;
use super::receipt::Revision;
use super::registry::{Key, LabelId, Registry, Use};
use super::store::{Location, Store, WORLD};
use super::{Component, Definition, Entity, Record, World};

/// A copy of a component's value.
pub(super) struct Held {
    pub words: smallvec::SmallVec<[u32; 16]>,
    object: Option<Object>,
}

impl Held {
    pub fn of_object(object: &Object) -> Self {
        let words = object.downcast_ref::<Vec<u32>>().map(|words| words[..].into());
        Self { words: words.unwrap_or_default(), object: Some(object.clone()) }
    }

    pub fn value(&self) -> Value<'_> {
        Value { words: &self.words, object: self.object.as_ref() }
    }

    pub fn into_record(self, registry: &Registry, label: LabelId) -> Record {
        Record { definition: registry[label].definition.clone(), words: self.words.into_vec() }
    }
}

impl Store {
    /// A label of a row that is on the host, whose id is `entity`.
    pub(super) fn held(
        &self,
        registry: &Registry,
        entity: Entity,
        location: Location,
        label: LabelId,
    ) -> Result<Option<Held>> {
        let (table, row) = location.split();
        let busy = |_| registry[label].is_borrowed();
        match (self.tables[table].part(label), self.sparse.get(&label)) {
            (Some(part), _) if part.has(row) => {
                let values = part.values.try_borrow().map_err(busy)?;
                Ok(Some(Held {
                    words: values.columns[..part.words].iter().map(|column| column[row]).collect(),
                    object: None,
                }))
            }
            (_, Some(set)) => Ok(set
                .try_borrow()
                .map_err(busy)?
                .entries
                .get(&entity)
                .map(|entry| Held::of_object(&entry.value))),
            _ => Ok(None),
        }
    }

    /// All of the row must be on the host.
    pub(super) fn revision(&self, registry: &Registry, entity: Entity) -> Result<Revision> {
        let (location, mut hasher) = (self.locate(entity)?, blake3::Hasher::new());
        let hot = self.tables[location.table as usize].parts.iter().map(|part| part.label);
        let mut labels: Vec<LabelId> = hot
            .chain(self.sparse.keys().copied())
            .filter(|label| !registry[*label].definition.metadata.presentation)
            .collect();
        labels.sort_by_key(|label| registry[*label].name());
        hasher.update(&entity.to_bits().to_le_bytes());
        for label in labels {
            let Some(held) = self.held(registry, entity, location, label)? else { continue };
            let bytes = held.object.as_ref().map_or_else(
                || Ok(bytemuck::cast_slice(&held.words).to_vec()),
                |object| registry[label].definition.encode(object),
            )?;
            for part in [registry[label].name().as_bytes(), &bytes] {
                hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
            }
        }
        Ok(Revision(*hasher.finalize().as_bytes().first_chunk().expect("32 bytes")))
    }
}

impl World {
    /// Whether an id is of a living entity.
    #[inline]
    pub fn is_alive(&mut self, entity: Entity) -> Result<bool> {
        self.fetch_ids().map(|()| self.store.directory().find(entity).is_some())
    }

    /// A copy of an entity's component.
    #[inline]
    pub fn get<C: Component>(&mut self, entity: Entity) -> Result<C> {
        if !C::IS_SPARSE
            && let Some(label) = self.registry.known(C::info())
            && let Some((table, row)) = self
                .store
                .directory
                .get()
                .and_then(|directory| directory.find(entity))
                .map(Location::split)
            && let Some(table) =
                Some(&mut self.store.tables[table]).filter(|table| !table.is_behind)
            && let Some(part) = table.part_mut(label).filter(|part| part.has(row))
        {
            let mut columns = part.values.get_mut().columns.iter();
            return Ok(C::from_words(&mut || columns.next().expect("the layouts agree")[row]));
        }
        self.get_slowly(entity)
    }

    #[cold]
    fn get_slowly<C: Component>(&mut self, entity: Entity) -> Result<C> {
        self.try_get(entity)?.ok_or_else(|| entity.lacks(C::info().name))
    }

    /// As [`World::get`], but it is no error for a living entity to lack it.
    pub fn try_get<C: Component>(&mut self, entity: Entity) -> Result<Option<C>> {
        let label = self.registry.register(&Key::of::<C>())?;
        Ok(self.held(entity, label)?.map(|held| held.value().typed()))
    }

    /// As [`World::get`], by name.
    pub fn record(&mut self, entity: Entity, key: impl Into<Key>) -> Result<Record> {
        let label = self.registry.register(&key.into())?;
        let held =
            self.held(entity, label)?.ok_or_else(|| entity.lacks(self.registry[label].name()))?;
        Ok(held.into_record(&self.registry, label))
    }

    /// Every component, tag and kind of an entity, by name. One that is a Rust type in sparse
    /// storage shows no fields.
    pub fn records(&mut self, entity: Entity) -> Result<Vec<Record>> {
        let location = self.reach(entity)?;
        let own = |(label, _)| {
            Some(
                self.store
                    .held(&self.registry, entity, location, label)
                    .transpose()?
                    .map(|held| held.into_record(&self.registry, label)),
            )
        };
        self.registry.iter().filter_map(own).collect()
    }

    /// What a component, tag or kind is, by name.
    pub fn definition(&mut self, key: impl Into<Key>) -> Result<Arc<Definition>> {
        self.registry.register(&key.into()).map(|label| self.registry[label].definition.clone())
    }

    /// Whether an entity has a component, tag or kind.
    pub fn has<C: Component>(&mut self, entity: Entity) -> Result<bool> {
        self.has_key(entity, Key::of::<C>())
    }

    /// As [`World::has`], by name.
    pub fn has_key(&mut self, entity: Entity, key: impl Into<Key>) -> Result<bool> {
        let label = self.registry.register(&key.into())?;
        self.has_label(entity, label)
    }

    /// What an entity is now, for [`super::Issued::expecting`].
    pub fn revision(&mut self, entity: Entity) -> Result<Revision> {
        self.reach(entity)?;
        self.store.revision(&self.registry, entity)
    }

    /// A copy of a resource.
    pub fn resource<R: Component>(&mut self) -> Result<R> {
        Ok(self.held_resource(&Key::of::<R>())?.0.value().typed())
    }

    /// As [`World::resource`], by name.
    pub fn resource_record(&mut self, key: impl Into<Key>) -> Result<Record> {
        self.held_resource(&key.into()).map(|(held, label)| held.into_record(&self.registry, label))
    }

    fn held_resource(&mut self, key: &Key) -> Result<(Held, LabelId)> {
        let label = self.employed(key, Use::Resource)?;
        self.fetch_row(WORLD, 0)?;
        let held = self.store.held(&self.registry, Entity::NONE, Location::new(WORLD, 0), label)?;
        Ok((held.ok_or_else(|| Entity::NONE.lacks(self.registry[label].name()))?, label))
    }

    /// Every value of a sparse component, by ascending id.
    pub fn sparse<C: Component>(&mut self) -> Result<impl Iterator<Item = (Entity, &C)>> {
        if !C::IS_SPARSE {
            return Err(Error::new(Code::Usage, format!("`{}` is not sparse", C::info().name))
                .help("use `query`"));
        }
        let label = self.registry.register(&Key::of::<C>())?;
        self.fetch_ids()?;
        let entries =
            self.store.sparse.get_mut(&label).into_iter().flat_map(|set| &set.get_mut().entries);
        Ok(entries.map(|(entity, entry)| {
            (*entity, entry.value.downcast_ref().expect("a label has one type"))
        }))
    }

    /// The row of a living entity.
    #[inline]
    pub(super) fn locate(&mut self, entity: Entity) -> Result<Location> {
        self.fetch_ids()?;
        self.store.locate(entity)
    }

    /// The same, with all of that row on the host.
    #[inline]
    pub(super) fn reach(&mut self, entity: Entity) -> Result<Location> {
        let location = self.locate(entity)?;
        self.fetch_row(location.table as usize, location.row as usize).map(|()| location)
    }

    pub(super) fn has_label(&mut self, entity: Entity, label: LabelId) -> Result<bool> {
        self.reach(entity).map(|location| self.store.has(entity, location, label))
    }

    pub(super) fn held(&mut self, entity: Entity, label: LabelId) -> Result<Option<Held>> {
        let location = self.reach(entity)?;
        self.store.held(&self.registry, entity, location, label)
    }
}
