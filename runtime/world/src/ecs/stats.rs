//! A world's storage, in figures.

use myriad_kernel::Result;

use super::World;
use super::store::{BlockId, Role, WORLD};
use crate::stats::{ColumnStats, Stats};

impl World {
    /// Where its data lives, and how well it fills its room.
    pub fn stats(&mut self) -> Result<Stats> {
        self.fetch(|table, id| table == WORLD || matches!(id, BlockId::Flags(_)))?;
        if self.store.has_orphans {
            self.fetch_ids()?;
        }
        let (mut columns, entities) = (Vec::new(), self.store.entities());
        for table in self.store.order.iter().map(|table| &self.store.tables[*table]) {
            let mut parts = Vec::from_iter(
                table.parts.iter().filter(|part| part.words > 0 || part.flags.is_some()),
            );
            parts.sort_by_key(|part| self.registry[part.label].name());
            for part in parts {
                let mut column = ColumnStats::new(
                    self.registry[part.label].name(),
                    Some(&table.name),
                    if table.role == Role::Content { "interned" } else { "hot" },
                );
                column.add(part.flags.as_ref().and(part.holders).unwrap_or(table.rows), table.rows);
                columns.push(column.advised());
            }
        }
        let mut sparse_bytes = 0;
        for (label, set) in self
            .registry
            .iter()
            .filter_map(|(id, label)| Some((label, self.store.sparse.get(&id)?.borrow())))
        {
            let mut column = ColumnStats::new(label.name(), None, "sparse");
            column.add(set.entries.len(), set.entries.len().max(entities as usize));
            columns.push(column);
            sparse_bytes += set
                .entries
                .iter()
                .map(|(entity, entry)| {
                    size_of_val(entity) + size_of_val(entry) + size_of_val(&*entry.value)
                })
                .sum::<usize>() as u64;
        }
        let own: u64 = self
            .store
            .tables
            .iter_mut()
            .map(|table| table.row_bytes() * table.capacity as u64)
            .sum();
        let (host, device_bytes) =
            self.engine.as_ref().map_or((own, 0), |engine| match engine.batch.memory_used {
                used if engine.batch.backend.has_own_memory() => (own, used),
                used if engine.batch.executor.lends_memory() => (own.max(used), 0),
                used => (own + used, 0),
            });
        let host_bytes = host
            + sparse_bytes
            + self.past.bytes()
            + self.store.directory.get().map_or(0, |directory| directory.bytes());
        Ok(Stats {
            tick: self.tick(),
            entities,
            change_tick: self.store.stamp(),
            host_bytes,
            device_bytes,
            columns,
        })
    }
}
