//! Brings to the host what a device has changed, no sooner and no more than it is needed.

use std::time::Instant;

use myriad_kernel::{Error, Result};

use super::World;
use super::registry::{Key, LabelId};
use super::store::{BlockId, CHUNK_ROWS, Role, WORLD};

/// A wait for the device costs about as much as this many looks at a table that is behind.
const COST_OF_A_MISS: u32 = 512;
/// What a table may cost in looks before all of it is fetched: this, and one for so many rows.
const PATIENCE: u32 = 8 * COST_OF_A_MISS;
const ROWS_PER_LOOK: usize = 64;

impl World {
    fn fetch_chunks(&mut self, wanted: &dyn Fn(usize, BlockId, usize) -> bool) -> Result<()> {
        if let Some(tick) = self.owed_tick {
            self.go_back(tick)?;
        }
        if let Some(engine) = &mut self.engine {
            let (began, before) =
                (Instant::now(), engine.batch.executor.traffic().column_bytes_read);
            let fetched = engine.fetch(&mut self.store, wanted);
            let bytes = engine.batch.executor.traffic().column_bytes_read - before;
            self.tracer.iter().filter(|_| bytes > 0).for_each(|tracer| {
                tracer.span("transfer", "read back", began, &[("bytes", bytes)])
            });
            fetched.or_else(|error| self.rescue(error))?;
        }
        self.store
            .tables
            .iter_mut()
            .filter(|table| table.is_behind)
            .for_each(|table| table.count_holders());
        Ok(())
    }

    /// Fetches whole blocks, by table and block.
    pub(super) fn fetch(&mut self, wanted: impl Fn(usize, BlockId) -> bool) -> Result<()> {
        if self.store.tables.iter().any(|table| table.is_behind) {
            self.fetch_chunks(&|table, id, _| wanted(table, id))?;
        }
        Ok(())
    }

    /// Fetches everything, and lets the executor go.
    pub(super) fn leave_device(&mut self) -> Result<()> {
        self.fetch(|_, _| true)?;
        self.drop_engine();
        Ok(())
    }

    /// Fetches all that one row has.
    #[inline]
    pub(super) fn fetch_row(&mut self, table: usize, row: usize) -> Result<()> {
        if self.store.tables[table].is_behind { self.fetch_rows(table, row, row) } else { Ok(()) }
    }

    /// Fetches a table's last so many rows, and the chunk that it would grow in.
    #[inline]
    pub(super) fn fetch_tail(&mut self, table: usize, count: usize) -> Result<()> {
        let own = &self.store.tables[table];
        if own.is_behind {
            self.fetch_rows(table, own.rows.saturating_sub(count), own.rows)
        } else {
            Ok(())
        }
    }

    #[cold]
    fn fetch_rows(&mut self, table: usize, first: usize, last: usize) -> Result<()> {
        let (own, chunks) = (&mut self.store.tables[table], first / CHUNK_ROWS..=last / CHUNK_ROWS);
        let has_gaps = own.blocks().1.any(|(_, block)| !block.missing.is_empty());
        let is_missing = has_gaps
            && own.blocks().1.any(|(_, block)| {
                chunks.clone().any(|chunk| block.missing.get(chunk) == Some(&true))
            });
        own.misses = own.misses.saturating_add(if is_missing { COST_OF_A_MISS } else { 1 });
        let is_whole = own.misses > PATIENCE + (own.rows / ROWS_PER_LOOK) as u32;
        if is_missing || is_whole || self.owed_tick.is_some() {
            return self.fetch_chunks(&|own, _, chunk| {
                own == table && (is_whole || chunks.contains(&chunk))
            });
        }
        if !has_gaps {
            own.count_holders();
        }
        Ok(())
    }

    /// Builds the directory, if a kernel has moved rows since it was.
    #[inline]
    pub(super) fn fetch_ids(&mut self) -> Result<()> {
        if self.store.directory.get().is_some() && !self.store.has_orphans {
            Ok(())
        } else {
            self.build_directory()
        }
    }

    #[cold]
    fn build_directory(&mut self) -> Result<()> {
        self.fetch_labels(&|_| false)?;
        self.store.directory();
        self.store.drop_orphans();
        Ok(())
    }

    /// Fetches the world's own table, every entity's id, and all that there is of some labels.
    pub(super) fn fetch_labels(&mut self, is_wanted: &dyn Fn(LabelId) -> bool) -> Result<()> {
        if !self.store.tables.iter().any(|table| table.is_behind) {
            return Ok(());
        }
        let tables = self.store.tables.iter().map(|table| {
            (table.role, table.parts.iter().map(|part| is_wanted(part.label)).collect())
        });
        let tables: Vec<(Role, Vec<bool>)> = tables.collect();
        self.fetch(|table, id| match id {
            _ if table == WORLD => true,
            BlockId::Ids => tables[table].0 == Role::Kind,
            BlockId::Values(part) | BlockId::Flags(part) => {
                tables.get(table).and_then(|(_, parts)| parts.get(part)) != Some(&false)
            }
            BlockId::Extra(_) | BlockId::Scratch(_) => false,
        })
    }

    /// The closures of a query may read anything of any entity, but only where they have a `Row`.
    pub(super) fn fetch_for_query<'k>(
        &mut self,
        keys: impl Iterator<Item = &'k Key>,
        has_rows: bool,
    ) -> Result<()> {
        let labels = keys
            .map(|key| self.registry.register(key))
            .collect::<Result<smallvec::SmallVec<[_; 8]>>>()?;
        self.fetch_labels(&|label| has_rows || labels.contains(&label))?;
        if has_rows && self.family_label().is_some() && self.store.family.is_none() {
            self.fetch_family()?;
        }
        if self.store.has_orphans { self.build_directory() } else { Ok(()) }
    }

    /// The device has failed between ticks. A replay into a second store finds again what only it
    /// had, so that nothing is lost of what the host has changed since.
    fn rescue(&mut self, error: Error) -> Result<()> {
        if self.is_ticking {
            return Err(error);
        }
        self.machine.fall_back(error, self.store.tick)?;
        let (second, start) = (self.store.emptied(), self.start.clone());
        let mut own = std::mem::replace(&mut self.store, second);
        let replayed = self.go_back(own.tick).and_then(|()| self.leave_device());
        std::mem::swap(&mut self.store, &mut own);
        (self.start, self.is_plan_stale, self.owed_tick) =
            (start, true, replayed.is_err().then_some(self.store.tick));
        self.store.now = own.now + 1;
        replayed.inspect_err(|_| self.abandon(self.store.tick))?;
        for (table, mut whole) in self.store.tables.iter_mut().zip(own.tables) {
            let mut wholes = std::collections::BTreeMap::from_iter(whole.blocks().1);
            for (id, block) in table.blocks().1 {
                let missing = std::mem::take(&mut block.missing);
                for (column, from) in block
                    .columns
                    .iter_mut()
                    .zip(wholes.remove(&id).iter().flat_map(|whole| &whole.columns))
                {
                    let chunks = column
                        .chunks_mut(CHUNK_ROWS)
                        .zip(from.chunks(CHUNK_ROWS))
                        .zip(&missing)
                        .filter(|(_, is_missing)| **is_missing);
                    chunks.for_each(|((to, from), _)| {
                        to.iter_mut().zip(from).for_each(|(to, from)| *to = *from)
                    });
                }
            }
        }
        Ok(())
    }
}
