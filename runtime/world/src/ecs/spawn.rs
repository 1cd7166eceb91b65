//! Spawning and despawning at once. Each call is a barrier of its own. Where no hook waits, it
//! goes straight to the columns.

use std::any::TypeId;
use std::mem::take;
use std::sync::Arc;

use myriad_kernel::{Error, Result};

use super::admit::admit_columns;
use super::edit::Encoder;
use super::registry::{Key, Naming, Use};
use super::store::{self, CHUNK_ROWS, FREE, Location};
use super::{Bundle, Commands, Entity, World};

/// How many bundles are taken apart at a time, so that each column is then one copy.
const STAGED_ROWS: usize = 256;

/// Where the words of one type of bundle go.
pub(super) struct Landing {
    table: usize,
    /// For each of its components.
    parts: Vec<usize>,
    words: usize,
}

impl World {
    /// Adds an entity. If the bundle has a kind's tag, the kind's prefab gives the rest.
    #[inline]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Result<Entity> {
        if self.landing::<B>()? {
            let (landing, store) =
                (self.last_landing.1.as_ref().expect("it is known"), &mut self.store);
            let (table, stamp, slots) = (landing.table, store.stamp(), store.slots);
            let (free, own) = (store.tables[FREE].is_behind, &mut store.tables[table]);
            let row = own.rows;
            if row < own.capacity && !own.is_behind && !free && store.directory.get().is_some() {
                self.spare_words.clear();
                let mut encoder = Encoder::new(slots, |word| self.spare_words.push(word));
                bundle.write(&mut encoder);
                if encoder.is_valid {
                    let mut words = self.spare_words.iter();
                    for part in &landing.parts {
                        let part = &mut own.parts[*part];
                        part.values.get_mut().columns[..part.words]
                            .iter_mut()
                            .zip(&mut words)
                            .for_each(|(column, word)| column[row] = *word);
                    }
                    let entity = store.issue_id()?;
                    let own = &mut store.tables[table];
                    (own.ids.columns[0][row], own.ids.columns[1][row]) =
                        (entity.slot, entity.generation);
                    own.append(row..row + 1, &landing.parts, stamp, store.now);
                    store
                        .directory
                        .get_mut()
                        .expect("it is built")
                        .put(entity, Location::new(table, row));
                    return Ok(entity);
                }
            }
        }
        self.spawn_by_command(|commands| _ = commands.spawn(bundle))
    }

    /// Adds an entity of a kind, with the bundle in place of, or beside, its prefab's components.
    pub fn spawn_kind(&mut self, kind: &str, bundle: impl Bundle) -> Result<Entity> {
        self.spawn_by_command(|commands| _ = commands.spawn_kind(kind, bundle))
    }

    #[cold]
    fn spawn_by_command(&mut self, issue: impl FnOnce(&mut Commands)) -> Result<Entity> {
        Ok(self.command(issue)?.spawned[0])
    }

    /// Adds many entities at one barrier, and returns their ids in order. If a value cannot be
    /// stored, none is added. One that a validator refuses is left out, and that is an error.
    pub fn spawn_batch<B: Bundle>(
        &mut self,
        bundles: impl IntoIterator<Item = B>,
    ) -> Result<Vec<Entity>> {
        let mut bundles = bundles.into_iter();
        if !self.landing::<B>()? {
            return Ok(self
                .command(|commands| bundles.for_each(|bundle| _ = commands.spawn(bundle)))?
                .spawned);
        }
        let landing = self.last_landing.1.clone().expect("it is known");
        self.fetch_ids()?;
        self.make_room(landing.table, bundles.size_hint().0)?;
        let (mut staged, mut count) = (vec![[0; STAGED_ROWS]; landing.words], 0);
        loop {
            let mut rows = 0;
            while rows < STAGED_ROWS
                && let Some(bundle) = bundles.next()
            {
                let mut columns = staged.iter_mut();
                bundle.write(&mut |word| {
                    columns.next().expect("each word has a column")[rows] = word
                });
                rows += 1;
            }
            self.admit_staged(&landing, &mut staged, count, rows)?;
            self.stage(&landing, &staged, count, rows)?;
            count += rows;
            if rows < STAGED_ROWS {
                return self.add_staged(&landing, count);
            }
        }
    }

    /// Copies columns of `rows` words to just past the table's end, after `count` that are there.
    fn stage(
        &mut self,
        landing: &Landing,
        staged: &[[u32; STAGED_ROWS]],
        count: usize,
        rows: usize,
    ) -> Result<()> {
        // Growth keeps only the table's own rows.
        self.store.tables[landing.table].rows += count;
        let grown = self.make_room(landing.table, rows);
        let (own, mut staged) = (&mut self.store.tables[landing.table], staged.iter());
        let first = own.rows;
        own.rows -= count;
        grown?;
        for part in &landing.parts {
            let part = &mut own.parts[*part];
            let columns = part.values.get_mut().columns[..part.words].iter_mut();
            columns.zip(&mut staged).for_each(|(column, words)| {
                column[first..][..rows].copy_from_slice(&words[..rows])
            });
        }
        Ok(())
    }

    fn add_staged(&mut self, landing: &Landing, count: usize) -> Result<Vec<Entity>> {
        self.fetch_tail(FREE, count)?;
        let (first, store) = (self.store.tables[landing.table].rows, &mut self.store);
        let rows = first..first + count;
        store.issue_ids(landing.table, rows.clone())?;
        let (stamp, own) = (store.stamp(), &mut store.tables[landing.table]);
        own.append(rows.clone(), &landing.parts, stamp, store.now);
        let [slots, generations] = [0, 1].map(|half| &own.ids.columns[half][rows.clone()]);
        Ok(slots
            .iter()
            .zip(generations)
            .map(|(slot, generation)| Entity { slot: *slot, generation: *generation })
            .collect())
    }

    /// Refuses a value that cannot be stored, among `rows` bundles that follow `count` others.
    fn admit_staged(
        &self,
        landing: &Landing,
        mut staged: &mut [[u32; STAGED_ROWS]],
        count: usize,
        rows: usize,
    ) -> Result<()> {
        for part in landing.parts.iter().map(|part| &self.store.tables[landing.table].parts[*part])
        {
            let (definition, slots) = (&self.registry[part.label].definition, self.store.slots);
            let own = staged.split_off_mut(..part.words).expect("each word has a column");
            if admit_columns(
                &definition.layout,
                own.iter_mut().map(|column| &mut column[..rows]),
                slots,
            ) {
                continue;
            }
            for row in 0..rows {
                let mut words = Vec::from_iter(own.iter().map(|column| column[row]));
                let place = |error: Error| error.prefixed(&format!("in bundle {}, ", count + row));
                definition.admit(&mut words, slots).map_err(place)?;
            }
        }
        Ok(())
    }

    /// Whether a type of bundle can go straight to the columns. If so, `last_landing` says where.
    #[inline]
    fn landing<B: Bundle>(&mut self) -> Result<bool> {
        if B::IS_PLAIN && self.last_landing.0 != TypeId::of::<B>() {
            let landing = match self.landings.get(&TypeId::of::<B>()) {
                Some(known) => known.clone(),
                None => {
                    let mut keys = Vec::new();
                    B::types(&mut |info| keys.push(Key(Naming::Type(info))));
                    let landing = self.find_landing(&keys)?;
                    self.landings.entry(TypeId::of::<B>()).or_insert(landing).clone()
                }
            };
            self.last_landing = (TypeId::of::<B>(), landing);
        }
        Ok(B::IS_PLAIN && self.last_landing.1.is_some())
    }

    fn find_landing(&mut self, keys: &[Key]) -> Result<Option<Arc<Landing>>> {
        self.fetch_ids()?;
        let labels =
            keys.iter().map(|key| self.component_label(key)).collect::<Result<Vec<_>>>()?;
        let table = self.table_of(&labels)?;
        let own = &self.store.tables[table];
        let born_with = own
            .parts
            .iter()
            .filter(|part| part.first.is_some())
            .map(|part| part.label)
            .chain(labels.iter().copied());
        let is_watched =
            born_with.into_iter().any(|label| self.registry[label].reactions.watches_arrivals());
        let has_ranges =
            labels.iter().any(|label| !self.registry[*label].definition.rules.ranges.is_empty());
        let parts = labels.iter().filter_map(|label| own.part_index(*label)).collect();
        let words = labels.iter().map(|label| self.registry[*label].words).sum();
        Ok((!is_watched && !has_ranges).then(|| Arc::new(Landing { table, parts, words })))
    }

    /// The label of something that an entity is to have.
    pub(super) fn component_label(&mut self, key: &Key) -> Result<super::registry::LabelId> {
        let label = self.registry.register(key)?;
        if !matches!(self.registry[label].usage, Use::Component | Use::Cell | Use::Kind(_)) {
            self.registry.employ(label, Use::Component)?;
            self.note_reactions();
        }
        Ok(label)
    }

    /// Removes an entity, and all its descendants.
    #[inline]
    pub fn despawn(&mut self, entity: Entity) -> Result<()> {
        let location = self.reach(entity)?;
        if !self.reactive.is_empty() {
            return self.command(|commands| _ = commands.despawn(entity)).map(drop);
        }
        let (table, row) = (location.table as usize, location.row);
        self.fetch_tail(table, 1)?;
        self.make_room(FREE, 1)?;
        let (id, last) = (self.store.successor(entity)?, self.store.tables[table].rows as u32 - 1);
        self.forget(entity);
        self.store.close(table, &[row], &[(row, last)][..usize::from(row != last)]);
        self.moves += u64::from(row != last);
        self.store.free_id(id)
    }

    /// Removes many entities at one barrier. If any id is stale, none is removed. One may be given twice.
    pub fn despawn_batch(&mut self, entities: &[Entity]) -> Result<()> {
        self.fetch_ids()?;
        if !self.reactive.is_empty() {
            entities.iter().try_for_each(|entity| self.store.locate(*entity).map(drop))?;
            let mut commands = Commands::new("despawn_batch");
            entities.iter().for_each(|entity| _ = commands.despawn(*entity));
            return self.apply(commands).map(drop);
        }
        let mut rows = self.store.directory().rows_by_table(entities, self.store.tables.len())?;
        let dead = self
            .store
            .kinds()
            .map(|table| (table, ascending(take(&mut rows[table]), self.store.tables[table].rows)));
        let dead: Vec<_> = dead.filter(|(_, dead)| !dead.is_empty()).collect();
        for (table, dead) in &dead {
            if dead.len() * CHUNK_ROWS < self.store.tables[*table].rows {
                dead.iter().try_for_each(|row| self.fetch_row(*table, *row as usize))?;
                self.fetch_tail(*table, dead.len())?;
            } else {
                self.fetch(|own, _| own == *table)?;
            }
        }
        self.make_room(FREE, entities.len())?;
        for (table, dead) in dead {
            self.store.free_rows(table, &dead)?;
            let rows = self.store.tables[table].rows as u32;
            let moves = store::moves(rows..rows, &dead);
            self.store.close(table, &dead, &moves);
            self.moves += moves.len() as u64;
        }
        Ok(())
    }
}

/// Some of a table's `count` rows, in order and once each.
fn ascending(mut rows: Vec<u32>, count: usize) -> Vec<u32> {
    if rows.is_sorted_by(|a, b| a < b) {
        return rows;
    }
    // A bit for each row would cost more than sorting a few.
    if rows.len() < count / 256 {
        rows.sort_unstable();
        rows.dedup();
        return rows;
    }
    let mut words = vec![0u64; count.div_ceil(64)];
    rows.drain(..).for_each(|row| words[row as usize / 64] |= 1 << (row % 64));
    for (first, mut word) in (0..).step_by(64).zip(words) {
        while word != 0 {
            rows.push(first + word.trailing_zeros());
            word &= word - 1;
        }
    }
    rows
}
