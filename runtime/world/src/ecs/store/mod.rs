//! All that a world is, as the host has it. Some chunks may be missing while a device has newer.

mod block;
mod directory;
mod ids;
mod patch;
mod sparse;
mod table;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use atomic_refcell::AtomicRefCell;
pub(crate) use block::{Block, CHUNK_ROWS, Generation, Marks, stretches};
pub(crate) use directory::{Directory, Location};
pub(crate) use ids::moves;
use myriad_kernel::Result;
pub(crate) use patch::Patch;
pub(crate) use sparse::{Entry, SparseSet};
pub(crate) use table::{BlockId, Part, Role, Table};

use super::Entity;
use super::events::Channel;
use super::keys::Keys;
use super::registry::LabelId;

/// The table of the resources.
pub(crate) const WORLD: usize = 0;
/// The ids that wait to be used again, as a table.
pub(crate) const FREE: usize = 1;

/// How many commits the world's ledger has, and how many of those its components show.
#[derive(Clone, Copy, Default)]
pub(crate) struct Progress {
    pub committed: u64,
    pub admitted: u64,
}

pub(crate) struct Store {
    pub tick: u32,
    /// How many slots have ever been issued.
    pub slots: u32,
    /// In the order in which they were made.
    pub tables: Vec<Table>,
    /// All but the free list, in canonical order.
    pub order: Vec<usize>,
    /// Each table's place in that.
    pub rank: Vec<usize>,
    /// It is built when first needed, after a kernel has moved rows.
    pub directory: OnceLock<Directory>,
    pub sparse: BTreeMap<LabelId, AtomicRefCell<SparseSet>>,
    pub channels: BTreeMap<LabelId, Channel>,
    pub keys: Keys,
    pub progress: Progress,
    /// When that last changed.
    progressed: Generation,
    /// Each parent with each of its children. It follows from `ChildOf`, and is built when needed.
    pub family: Option<BTreeSet<(Entity, Entity)>>,
    pub now: Generation,
    /// Among the world's extras, the change tick.
    pub change_tick: Option<usize>,
    /// Whether a kernel may have killed an entity that still has sparse components.
    pub has_orphans: bool,
}

impl Store {
    pub fn new() -> Result<Self> {
        let mut store = Self::with(vec![
            Table::new("world".into(), Role::World),
            Table::new("free ids".into(), Role::Free),
        ]);
        store.tables[WORLD].reserve(1)?;
        store.tables[WORLD].rows = 1;
        Ok(store)
    }

    fn with(tables: Vec<Table>) -> Self {
        let (directory, sparse, channels, keys) = Default::default();
        Self {
            tick: 0,
            slots: 0,
            tables,
            order: vec![WORLD],
            rank: vec![0; 2],
            directory,
            sparse,
            channels,
            keys,
            progress: Progress::default(),
            progressed: 0,
            family: None,
            now: 1,
            change_tick: None,
            has_orphans: false,
        }
    }

    /// A store of the same shape, with no rows. All that it comes to hold will count as changed.
    pub fn emptied(&self) -> Self {
        let (order, rank) = (self.order.clone(), self.rank.clone());
        Self {
            order,
            rank,
            now: self.now + 1,
            change_tick: self.change_tick,
            ..Self::with(self.tables.iter().map(Table::emptied).collect())
        }
    }

    /// Ends a generation, and returns it: whatever changes from now on has a later one.
    pub fn seal(&mut self) -> Generation {
        self.now += 1;
        self.now - 1
    }

    pub fn set_progress(&mut self, progress: Progress) {
        (self.progress, self.progressed) = (progress, self.now);
    }

    /// Call it after a change of `order`.
    pub fn rank_tables(&mut self) {
        self.rank.resize(self.tables.len(), 0);
        self.order.iter().enumerate().for_each(|(rank, table)| self.rank[*table] = rank);
    }

    /// An entity's children, by ascending id, if their index is built.
    pub fn children(&self, parent: Entity) -> impl DoubleEndedIterator<Item = Entity> {
        let all = (parent, Entity::NONE)..=(parent, Entity::from_bits(u64::MAX));
        self.family
            .as_ref()
            .map(|family| family.range(all))
            .into_iter()
            .flatten()
            .map(|(_, child)| *child)
    }

    /// The tables of entities, in canonical order.
    pub fn kinds(&self) -> impl Iterator<Item = usize> {
        self.order.iter().copied().filter(|table| self.tables[*table].role == Role::Kind)
    }

    pub fn entities(&self) -> u64 {
        self.kinds().map(|table| self.tables[table].rows as u64).sum()
    }

    /// The ids of every kind must be on the host.
    #[inline]
    pub fn directory(&self) -> &Directory {
        self.directory.get_or_init(|| Directory::of(&self.tables, self.slots))
    }

    /// The row of a living entity.
    #[inline]
    pub fn locate(&self, entity: Entity) -> Result<Location> {
        self.directory().find(entity).ok_or_else(|| entity.is_stale())
    }

    /// Whether a row, whose id is `entity`, has a label.
    pub fn has(&self, entity: Entity, location: Location, label: LabelId) -> bool {
        let (table, row) = location.split();
        match self.tables[table].part(label) {
            Some(part) => part.has(row),
            None => self
                .sparse
                .get(&label)
                .is_some_and(|set| set.borrow().entries.contains_key(&entity)),
        }
    }

    /// What a change made now is stamped with.
    #[inline]
    pub fn stamp(&self) -> u32 {
        self.change_tick.map_or(0, |extra| self.word(extra))
    }

    /// One of the world's extras.
    #[inline]
    pub fn word(&self, extra: usize) -> u32 {
        self.tables[WORLD].extras[extra].columns[0][0]
    }

    pub fn named_word(&self, name: &str) -> Option<u32> {
        self.tables[WORLD].extra(name).map(|extra| self.word(extra))
    }

    pub fn set_word(&mut self, extra: usize, word: u32) {
        let block = &mut self.tables[WORLD].extras[extra];
        block.columns[0][0] = word;
        block.written.touch(0, self.now);
    }

    /// Writes a hot label of a row that has a part for it.
    #[inline]
    pub fn write(&mut self, location: Location, part: usize, words: &[u32], stamp: u32) {
        let (table, row) = location.split();
        let part = &mut self.tables[table].parts[part];
        let mut is_new = false;
        if let Some(flags) = part.flags.as_mut().filter(|flags| flags.columns[0][row] == 0) {
            (flags.columns[0][row], is_new) = (1, true);
            flags.written.touch(row, self.now);
            part.holders = part.holders.map(|holders| holders + 1);
        }
        let stamps =
            |differs: bool| [is_new, is_new || differs].map(|is_due| is_due.then_some(stamp));
        write_row(part.values.get_mut(), row, words, stamps, self.now);
    }

    /// Takes a hot label from a row that has it and may lose it.
    #[inline]
    pub fn clear(&mut self, location: Location, part: usize) {
        let (table, row) = location.split();
        let part = &mut self.tables[table].parts[part];
        let (flags, values) = (part.flags.as_mut().expect("it is optional"), part.values.get_mut());
        flags.columns[0][row] = 0;
        values.columns[..part.words].iter_mut().for_each(|column| column[row] = 0);
        flags.written.touch(row, self.now);
        values.written.touch(row, self.now);
        part.holders = part.holders.map(|holders| holders - 1);
    }

    /// Drops the sparse components of those that kernels have killed.
    pub fn drop_orphans(&mut self) {
        if std::mem::take(&mut self.has_orphans) {
            let (directory, now) =
                (self.directory.get_or_init(|| Directory::of(&self.tables, self.slots)), self.now);
            for set in self.sparse.values_mut().map(AtomicRefCell::get_mut) {
                let dead = set.entries.keys().filter(|entity| {
                    **entity != Entity::NONE && directory.find(**entity).is_none()
                });
                dead.copied()
                    .collect::<Vec<_>>()
                    .into_iter()
                    .for_each(|entity| set.remove(entity, now));
            }
        }
    }

    /// The bytes of the rows in use.
    pub fn bytes(&mut self) -> u64 {
        self.tables.iter_mut().map(|table| table.row_bytes() * table.rows as u64).sum()
    }
}

/// Writes the words of one row of a part's values. Told whether any differed, `stamps` gives those
/// of its two stamps that change.
#[inline]
pub(crate) fn write_row(
    values: &mut Block,
    row: usize,
    words: &[u32],
    stamps: impl FnOnce(bool) -> [Option<u32>; 2],
    now: Generation,
) {
    let (columns, own) = values.columns.split_at_mut(words.len());
    values.written.touch(row, now);
    // Reading the old words costs a miss of the cache for each, so only stamps ask for that.
    if !own.is_empty() {
        let differs = columns.iter().zip(words).any(|(column, word)| column[row] != *word);
        own.iter_mut()
            .zip(stamps(differs))
            .for_each(|(column, stamp)| column[row] = stamp.unwrap_or(column[row]));
    }
    columns.iter_mut().zip(words).for_each(|(column, word)| column[row] = *word);
}
