//! Immutable values that many entities share by reference.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use myriad_kernel::{Code, Error, Result};
use rustc_hash::FxHashMap;

use super::read::Held;
use super::registry::{Key, LabelId, Registry, Use};
use super::store::{Location, Store};
use super::value::{Access, Sink, Structs, Value};
use super::{Bundle, Commands, Component, Entity, Record, World};

/// Refers to a value that [`World::intern`] has stored. Equal values have equal references.
///
/// In WGSL it is a `u32`, and `Genome_get(reference)` reads a `Genome`.
pub struct Interned<T>(u32, PhantomData<fn() -> T>);

impl<T> Interned<T> {
    /// Refers to nothing. Reading it is an error.
    pub const NONE: Self = Self::from_number(0);

    /// The reference that is this number in WGSL. They count from 1, in the order of interning.
    pub const fn from_number(number: u32) -> Self {
        Self(number, PhantomData)
    }

    /// What it is in WGSL.
    pub fn number(self) -> u32 {
        self.0
    }
}

/// For each kind of content, the first row with each hash of the words.
pub(super) type Index = FxHashMap<LabelId, FxHashMap<blake3::Hash, u32>>;

impl World {
    /// Stores a value for good, unless an equal one is there, and refers to it. A plugin must have
    /// added its type as content.
    pub fn intern<T: Component>(&mut self, value: T) -> Result<Interned<T>> {
        self.intern_as(Key::of::<T>(), value).map(Interned::from_number)
    }

    /// As [`World::intern`], for content that has no Rust type. It gives the reference as WGSL has it.
    pub fn intern_record(&mut self, record: Record) -> Result<u32> {
        self.intern_as(record.definition().name().into(), record)
    }

    /// As [`World::content`], by name.
    pub fn content_record(&mut self, key: impl Into<Key>, reference: u32) -> Result<Record> {
        let label = self.registry.register(&key.into())?;
        let table = content_table(&self.registry, label)?;
        self.fetch(|own, _| own == table)?;
        Ok(self
            .store
            .held_content(&self.registry, label, reference)?
            .into_record(&self.registry, label))
    }

    fn intern_as(&mut self, key: Key, value: impl Bundle) -> Result<u32> {
        let mut commands = Commands::default();
        commands.spawn(value);
        self.vet(&mut commands)?;
        let label = self.registry.register(&key)?;
        let table = content_table(&self.registry, label)?;
        self.fetch(|own, _| own == table)?;
        let (hash, rows) = (
            |words: &[u32]| blake3::hash(bytemuck::cast_slice(words)),
            self.store.tables[table].rows,
        );
        if !self.interned.contains_key(&label) {
            let mut index = FxHashMap::default();
            for row in (0..rows).rev() {
                let held = self.store.held(
                    &self.registry,
                    Entity::NONE,
                    Location::new(table, row),
                    label,
                )?;
                index.insert(hash(&held.expect("every row has it").words), row as u32);
            }
            self.interned.insert(label, index);
        }
        self.make_room(table, 1)?;
        let row = *self
            .interned
            .entry(label)
            .or_default()
            .entry(hash(&commands.words))
            .or_insert(rows as u32);
        if row as usize == rows {
            self.store.tables[table].append(rows..rows + 1, &[], 0, self.store.now);
            self.store.write(Location::new(table, rows), 0, &commands.words, 0);
        }
        Ok(row + 1)
    }

    /// The value that a reference is to.
    pub fn content<T: Component>(&mut self, reference: Interned<T>) -> Result<T> {
        let label = self.registry.register(&Key::of::<T>())?;
        let table = content_table(&self.registry, label)?;
        self.fetch(|own, _| own == table)?;
        self.store.content(&self.registry, label, reference)
    }
}

fn content_table(registry: &Registry, label: LabelId) -> Result<usize> {
    match registry[label].usage {
        Use::Content(table) => Ok(table),
        _ => Err(Error::new(
            Code::UnknownName,
            format!("the world has no content `{}`", registry[label].name()),
        )
        .help("add it with `Plugin::content`")),
    }
}

impl Store {
    pub(super) fn content<T: Component>(
        &self,
        registry: &Registry,
        label: LabelId,
        reference: Interned<T>,
    ) -> Result<T> {
        Ok(self.held_content(registry, label, reference.0)?.value().typed())
    }

    fn held_content(&self, registry: &Registry, label: LabelId, reference: u32) -> Result<Held> {
        let table = content_table(registry, label)?;
        let Some(row) =
            (reference as usize).checked_sub(1).filter(|row| *row < self.tables[table].rows)
        else {
            let message = format!(
                "no `{}` has been interned as number {}",
                registry[label].name(),
                reference
            );
            return Err(Error::new(Code::Argument, message)
                .help("use what `intern` returned, in the same world"));
        };
        Ok(self
            .held(registry, Entity::NONE, Location::new(table, row), label)?
            .expect("every row has it"))
    }
}

impl<T: 'static> Value for Interned<T> {
    const WORDS: usize = 1;
    type Columns<M: Access> = M::Slice<u32>;

    fn wgsl(structs: &mut Structs) -> String {
        u32::wgsl(structs)
    }

    #[inline]
    fn read(next: &mut impl FnMut() -> u32) -> Self {
        Self::from_number(next())
    }

    #[inline]
    fn write(&self, sink: &mut impl Sink) {
        sink.integer(self.0);
    }

    #[inline]
    fn columns<M: Access>(source: &mut impl FnMut() -> M::Slice<u32>) -> Self::Columns<M> {
        source()
    }
}

// Derives would ask the same of `T`.
impl<T> Clone for Interned<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Interned<T> {}

impl<T> Default for Interned<T> {
    fn default() -> Self {
        Self::NONE
    }
}

impl<T> PartialEq for Interned<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Interned<T> {}

impl<T> Hash for Interned<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.hash(hasher);
    }
}

impl<T> fmt::Debug for Interned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Interned").field(&self.0).finish()
    }
}
