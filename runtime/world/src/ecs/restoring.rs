//! Makes a world that of a snapshot, in two phases, so that a failure changes nothing.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::mem::{replace, take};
use std::path::Path;
use std::sync::Arc;

use myriad_kernel::{Code, Error, Result};
use serde::de::DeserializeOwned;

use super::blueprint::{SPARE_KIND, manifest_of};
use super::definition::Object;
use super::registry::{LabelId, Use};
use super::store::{Entry, FREE, WORLD};
use super::{Entity, World};
use crate::snapshot::{Migrated, Snapshot};

use super::saving::{HostState, SECTION};

/// Makes a sparse component from the bytes of an older version.
pub(super) type SparseMigration = Arc<dyn Fn(&[u8]) -> postcard::Result<Object> + Send + Sync>;

pub(super) fn invalid(why: impl std::fmt::Display) -> Error {
    Error::new(Code::Snapshot, format!("the snapshot is not valid: {why}"))
        .help("use the original, with the program that saved it")
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> postcard::Result<T> {
    match postcard::take_from_bytes(bytes)? {
        (value, []) => Ok(value),
        _ => Err(postcard::Error::DeserializeBadEncoding),
    }
}

impl World {
    /// As [`World::restore`], from a file.
    pub fn load(&mut self, path: impl AsRef<Path>) -> Result<Vec<String>> {
        let (limit, path) = (self.machine.limits().memory, path.as_ref());
        let snapshot = self.pool.install(|| Snapshot::load(path, limit))?;
        self.restore(&snapshot)
    }

    /// Becomes the world of a snapshot, with its seed and parameters, and goes on with its own
    /// plugins. Components of an older version are migrated. Returns notes on what was new,
    /// converted or left behind. After an error the world is as it was.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<Vec<String>> {
        self.refuse_within_tick("restore")?;
        if snapshot.worlds.len() != 1 {
            return Err(Error::new(
                Code::Usage,
                format!("this snapshot has {} worlds", snapshot.worlds.len()),
            )
            .help("resume it as a `Simulation`"));
        }
        let (ledger, progress) = super::ledger::saved_in(snapshot)?;
        self.model()?;
        self.leave_device()?;
        let second = self.store.emptied();
        let before = (
            replace(&mut self.store, second),
            self.registry.clone(),
            self.model.clone(),
            self.installed.clone(),
            self.start.clone(),
        );
        let pool = self.pool.clone();
        let outcome = pool.install(|| self.take_state(snapshot));
        match outcome {
            Ok(_) => {
                self.ledger = ledger;
                self.store.set_progress(progress);
                self.past.clear();
                self.interned.clear();
                self.receipts.clear();
                self.failures.clear();
                self.hashes = Default::default();
            }
            Err(_) => (self.store, self.registry, self.model, self.installed, self.start) = before,
        }
        self.note_reactions();
        outcome
    }

    fn take_state(&mut self, saved: &Snapshot) -> Result<Vec<String>> {
        self.store.tables[WORLD].reserve(1)?;
        self.store.tables[WORLD].rows = 1;
        self.make_saved_kinds(saved)?;
        self.compile(&[])?;
        let model = self.whole_model()?;
        let migrated = (!saved.fits(&model))
            .then(|| saved.migrate(&model, &self.blueprint.migrations))
            .transpose()?;
        let (snapshot, notes) =
            migrated.as_ref().map_or((saved, &[][..]), |(snapshot, notes)| (snapshot, notes));
        let state = snapshot.states(&model)?.remove(0);
        let free =
            [0, 1].map(|half| Cow::from(Vec::from_iter(state.free.iter().map(|id| id[half]))));
        self.fill_table(FREE, state.free.len(), ["id", "id+1"].into_iter().zip(&free).collect())?;
        for (at, (table, columns)) in model.plan(false).tables.iter().zip(&state.tables).enumerate()
        {
            let Some(own) = self.table_like(at, &table.name) else { continue };
            self.fill_table(
                own,
                state.books.rows[at] as usize,
                table.columns.iter().map(String::as_str).zip(columns).collect(),
            )?;
        }
        (self.store.tick, self.store.slots, self.start) =
            (state.tick, state.books.slots, snapshot.worlds[0].start.clone());
        // Kinds that bundles have made since are no news.
        let mut notes: Vec<String> =
            notes.iter().filter(|note| !note.starts_with("`(")).cloned().collect();
        let host = snapshot
            .sections
            .get(SECTION)
            .map(|bytes| decode(bytes))
            .transpose()
            .map_err(invalid)?
            .unwrap_or_default();
        let applied = self.take_host_state(host, &mut notes)?;
        self.migrated = [&snapshot.migrations[..], &applied].concat();
        Ok(notes)
    }

    /// Makes the kinds of bundles that a snapshot has, and the room that Rust had made in kinds.
    fn make_saved_kinds(&mut self, snapshot: &Snapshot) -> Result<()> {
        let manifest = manifest_of(&snapshot.files)?;
        let is_used = |name: &str| {
            snapshot
                .tables
                .iter()
                .zip(&snapshot.worlds[0].state.books.rows)
                .any(|(table, rows)| table.layout.name == name && *rows > 0)
        };
        for (name, kind) in manifest
            .kinds
            .iter()
            .filter(|(name, _)| name.get_ref() != SPARE_KIND && is_used(name.get_ref()))
        {
            if name.get_ref().starts_with('(') {
                let labels = kind
                    .components
                    .iter()
                    .chain(&kind.tags)
                    .map(|label| self.saved_label(label.get_ref()));
                let labels = labels.collect::<Result<Vec<_>>>()?;
                self.table_of(&labels)?;
            }
            let Some(table) = self.table_named(name.get_ref()) else { continue };
            for label in manifest
                .hosting
                .iter()
                .flat_map(|hosting| hosting.optional.get(name.get_ref()))
                .flatten()
            {
                let label = self.saved_label(label)?;
                self.part_for(table, label).and_then(|_| self.removable_part(table, label))?;
            }
        }
        Ok(())
    }

    fn saved_label(&mut self, name: &str) -> Result<LabelId> {
        let unknown = || {
            Error::new(
                Code::Migration,
                format!("the snapshot has `{name}`, which this world does not know"),
            )
            .help(format!("add it first, with `Plugin::component::<{name}>()`"))
        };
        let label = self.registry.named(name).ok_or_else(unknown)?;
        if self.registry[label].usage == Use::Open {
            self.registry.employ(label, Use::Component)?;
        }
        Ok(label)
    }

    fn fill_table(
        &mut self,
        table: usize,
        rows: usize,
        columns: BTreeMap<&str, &Cow<[u32]>>,
    ) -> Result<()> {
        self.store.tables[table].rows = 0;
        self.make_room(table, rows)?;
        let own = &mut self.store.tables[table];
        for (_, block) in own.blocks().1 {
            let saved = block.names.iter().map(|name| columns.get(name.as_str()));
            saved.zip(&mut block.columns).for_each(|(saved, column)| {
                saved.iter().for_each(|saved| column[..rows].copy_from_slice(saved))
            });
        }
        own.rows = rows;
        own.moved.touch_all(0..rows, self.store.now);
        own.parts.iter_mut().for_each(|part| part.holders = None);
        own.count_holders();
        Ok(())
    }

    fn take_host_state(
        &mut self,
        mut saved: HostState,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Migrated>> {
        let (tick, now, slots, mut applied) =
            (self.store.tick, self.store.now, self.store.slots, Vec::new());
        for (name, set) in take(&mut saved.sparse) {
            let label = self.saved_label(&name)?;
            let (definition, is_resource) = (
                self.registry[label].definition.clone(),
                self.registry[label].usage == Use::Resource,
            );
            let (from, to) = (set.version, definition.metadata.version);
            let migration =
                self.blueprint.sparse_migrations.get(&(name.clone(), from)).filter(|_| from < to);
            let Some(codec) = definition.codec.filter(|_| from == to || migration.is_some()) else {
                let error = Error::new(
                    Code::Migration,
                    format!("nothing migrates the sparse `{name}` from version {from}"),
                );
                return Err(error.help("add `Plugin::migrate_sparse`, and keep it sparse"));
            };
            applied.extend((from != to).then(|| Migrated {
                component: name.clone(),
                from,
                to,
                tick,
            }));
            for (entity, stamps, bytes) in set.entries {
                let value =
                    migration.map_or_else(|| (codec.decode)(&bytes), |migrate| migrate(&bytes));
                let value = value.map_err(|error| {
                    invalid(format!("a `{name}` is not one of version {from} ({error})"))
                })?;
                let fits = value.downcast_ref::<Vec<u32>>().is_none_or(|words| {
                    words.len() == definition.layout.words()
                        && definition.admit(&mut words.clone(), slots).is_ok()
                });
                if !fits
                    || if is_resource {
                        entity != Entity::NONE
                    } else {
                        self.store.directory().find(entity).is_none()
                    }
                {
                    return Err(invalid(format!("{entity} cannot have this `{name}`")));
                }
                self.store
                    .sparse
                    .entry(label)
                    .or_default()
                    .get_mut()
                    .entries
                    .insert(entity, Entry { value, stamps });
            }
        }
        self.store.sparse.values_mut().for_each(|set| set.get_mut().touch_all(now));
        for (label, channel) in &mut self.store.channels {
            let Some(mut own) = saved.events.remove(self.registry[*label].name()) else { continue };
            let (name, width) = (self.registry[*label].name(), self.registry[*label].words);
            let fits = Some(own.words.len()) == own.count.checked_mul(width)
                && own.count <= u32::MAX as usize
                && own.seen.values().all(|seen| *seen <= own.count);
            if !fits
                || own
                    .words
                    .chunks_mut(width.max(1))
                    .any(|words| self.registry[*label].definition.admit(words, slots).is_err())
            {
                return Err(invalid(format!(
                    "its waiting events `{name}` are not those of this world"
                )));
            }
            channel.seen.iter_mut().for_each(|(system, seen)| {
                *seen = own.seen.get(system).copied().unwrap_or(own.count)
            });
            (channel.count, channel.words) = (own.count, own.words);
        }
        let lost = saved.events.iter().filter(|(_, channel)| channel.count > 0);
        notes.extend(lost.map(|(name, channel)| {
            format!("nothing receives `{name}` now, so {} of them are left behind", channel.count)
        }));
        if !saved.keys.is_sorted_by_key(|(used, _)| used)
            || saved.keys.iter().any(|(used, _)| *used > tick)
        {
            return Err(invalid("its idempotency keys are out of order"));
        }
        saved.keys.iter().for_each(|(used, key)| self.store.keys.remember(*used, key, now));
        let resources = self.registry.iter().filter(|(label, own)| {
            own.usage == Use::Resource && own.is_sparse() && !self.store.sparse.contains_key(label)
        });
        resources.map(|(_, own)| own.name()).next().map_or(Ok(applied), |name| {
            Err(Error::new(
                Code::Migration,
                format!("the snapshot has no value for the resource `{name}`"),
            )
            .help("restore first, and add the resource afterwards"))
        })
    }
}
