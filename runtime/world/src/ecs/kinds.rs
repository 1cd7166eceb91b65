//! Kinds: the tables that entities live in, and how they make room for more.

use bytesize::ByteSize;
use myriad_kernel::{Code, Error, Result};

use super::barrier::label_of;
use super::commands::{Command, Commands};
use super::registry::{LabelId, Use};
use super::store::{Role, Table};
use super::{Bundle, World};

/// The most kinds in one world, with one that the runtime adds.
const MOST_KINDS: usize = 1023;

/// A prefab: a name, and what an entity that is spawned by that name starts with.
///
/// Its name is a tag, so a struct without fields that has the same name stands for it. WGSL
/// spawns one with `spawn_Name`, which takes its components in the order given here.
#[derive(Debug)]
pub struct Kind {
    pub(super) name: String,
    pub(super) prefab: Commands,
}

impl Kind {
    /// A kind with these components and tags, and these values unless a spawn gives others.
    pub fn new(name: &str, prefab: impl Bundle) -> Self {
        let mut commands = Commands::default();
        commands.spawn(prefab);
        Self { name: name.into(), prefab: commands }
    }
}

impl World {
    /// The table for a spawn of a resolved list, with room for all its components.
    #[inline]
    pub(super) fn table_for(&mut self, list: &Commands, spawn: &Command) -> Result<usize> {
        let labels = || spawn.items.clone().map(|item| label_of(list, item));
        match &self.last_spawned {
            Some((same, table)) if labels().eq(same.iter().copied()) => Ok(*table),
            _ => {
                let labels: Vec<LabelId> = labels().collect();
                let table = self.table_of(&labels)?;
                Ok(self.last_spawned.insert((labels, table)).1)
            }
        }
    }

    /// That of the kind among `labels`, or else one that is named after them.
    pub(super) fn table_of(&mut self, labels: &[LabelId]) -> Result<usize> {
        labels.iter().try_for_each(|label| self.registry[*label].definition.refuse_if_owned())?;
        let mut sorted = labels.to_vec();
        sorted.sort_by_key(|label| self.registry[*label].name());
        if let Some(twice) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            let error = Error::new(
                Code::DuplicateName,
                format!("this bundle has `{}` twice", self.registry[twice[0]].name()),
            );
            return Err(error.help("an entity has each component once"));
        }
        sorted.retain(|label| !self.registry[*label].is_sparse());
        let kinds = sorted.iter().filter_map(|label| {
            if let Use::Kind(table) = self.registry[*label].usage { Some(table) } else { None }
        });
        let table = match kinds.collect::<Vec<_>>()[..] {
            [table] if self.store.tables[table].role == Role::Kind => table,
            [] => {
                let name = format!(
                    "({})",
                    sorted
                        .iter()
                        .map(|label| self.registry[*label].name())
                        .collect::<Vec<_>>()
                        .join(", ")
                );
                let parts = sorted
                    .iter()
                    .map(|label| (*label, self.registry[*label].definition.rules.default.clone()))
                    .collect();
                return self
                    .table_named(&name)
                    .map_or_else(|| self.add_table(name, Role::Kind, parts), Ok);
            }
            ref kinds => {
                let names: Vec<&str> =
                    kinds.iter().map(|table| self.store.tables[*table].name.as_str()).collect();
                let error = Error::new(
                    Code::Usage,
                    format!("an entity cannot be of `{}`", names.join("` and `")),
                );
                return Err(error.help("give it one kind, and tags for the rest"));
            }
        };
        sorted
            .into_iter()
            .try_for_each(|label| self.part_for(table, label).map(drop))
            .map(|()| table)
    }

    pub(super) fn table_named(&self, name: &str) -> Option<usize> {
        self.store.order[1..].iter().copied().find(|table| self.store.tables[*table].name == name)
    }

    /// A new table, whose rows start with these labels and values.
    pub(super) fn add_table(
        &mut self,
        name: String,
        role: Role,
        parts: Vec<(LabelId, Vec<u32>)>,
    ) -> Result<usize> {
        if self.store.kinds().count() == MOST_KINDS && role == Role::Kind {
            let error = Error::new(
                Code::Limit,
                format!(
                    "`{name}` would be one more than the {MOST_KINDS} kinds that a world can have"
                ),
            );
            return Err(error.help("each set of components that is spawned is a kind: spawn fewer sets, and insert the rest"));
        }
        let mut table = Table::new(name, role);
        parts.into_iter().try_for_each(|(label, first)| {
            table.add_part(label, &self.registry[label], Some(first)).map(drop)
        })?;
        let (at, key) = (self.store.tables.len(), self.canonical_key(&table));
        let place = self
            .store
            .order
            .partition_point(|other| self.canonical_key(&self.store.tables[*other]) <= key);
        self.store.tables.push(table);
        self.store.order.insert(place, at);
        self.store.rank_tables();
        self.is_plan_stale = true;
        Ok(at)
    }

    /// Kinds sort by their first labels, with their own names, and grids and content by name.
    fn canonical_key(&self, table: &Table) -> (Role, Vec<String>) {
        let first =
            table.parts.iter().filter(|part| part.first.is_some() && table.role == Role::Kind);
        let mut names: Vec<String> = first
            .map(|part| self.registry[part.label].name().into())
            .chain((table.role != Role::Other).then(|| table.name.clone()))
            .collect();
        names.sort();
        names.dedup();
        (table.role, names)
    }

    /// A table's part for a hot label, which is made if need be.
    pub(super) fn part_for(&mut self, table: usize, label: LabelId) -> Result<usize> {
        if let Some(part) = self.store.tables[table].part_index(label) {
            return Ok(part);
        }
        self.check_memory(
            table,
            4 * (self.registry[label].words + 1) as u64 * self.store.tables[table].rows as u64,
        )?;
        self.is_plan_stale = true;
        self.store.tables[table].add_part(label, &self.registry[label], None)
    }

    /// The part of a label that a row is to lose. `None` if the label is sparse.
    pub(super) fn removable_part(&mut self, table: usize, label: LabelId) -> Result<Option<usize>> {
        let own = &mut self.store.tables[table];
        let Some(part) = own.part_index(label) else { return Ok(None) };
        if own.parts[part].flags.is_none() {
            own.make_optional(part, self.registry[label].name())?;
            self.is_plan_stale = true;
        }
        Ok(Some(part))
    }

    /// Gets a table ready for so many more rows.
    #[inline]
    pub(super) fn make_room(&mut self, table: usize, more: usize) -> Result<()> {
        let own = &self.store.tables[table];
        if own.is_behind || own.rows + more > own.capacity {
            self.grow(table, more)
        } else {
            Ok(())
        }
    }

    fn grow(&mut self, table: usize, more: usize) -> Result<()> {
        self.fetch_tail(table, 0)?;
        let own = &mut self.store.tables[table];
        let rows = own.rows.saturating_add(more);
        if rows > own.capacity {
            // Pages that no row has reached take no memory, so what counts is the rows at the next check.
            let added =
                own.row_bytes().saturating_mul((rows.max(2 * own.capacity) - own.rows) as u64);
            self.check_memory(table, added)?;
        }
        self.store.tables[table].reserve(rows)
    }

    fn check_memory(&mut self, table: usize, added: u64) -> Result<()> {
        let (bytes, limit) =
            (self.store.bytes().saturating_add(added), self.machine.limits().memory);
        if bytes <= limit {
            return Ok(());
        }
        let message = format!(
            "room for more of `{}` takes {} in all, and the memory limit is {}",
            self.store.tables[table].name,
            ByteSize(bytes),
            ByteSize(limit)
        );
        Err(Error::new(Code::MemoryLimit, message)
            .help("raise the runtime's `memory_limit`, or check that the population is bounded"))
    }
}
