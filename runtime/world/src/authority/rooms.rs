//! Decides how much room each world has, within the memory limit.

use std::sync::Arc;

use bytesize::ByteSize;
use myriad_kernel::{Code, Error, Result};

use crate::executor::{Backend, Books, Pool, Room};
use crate::plan::{MOST_ROWS, Plan, Step};

/// The least room that is worth asking for.
const SMALLEST_GRANT: u64 = 64;
/// A pool doubles up to this size, and then grows by half.
const LARGEST_DOUBLING: u64 = 1 << 16;
/// A free list that has had to grow has room for an id for each so many rows of entities.
const ROWS_PER_FREE_ID: u64 = 4;

/// The memory of a batch.
pub(super) struct Budget<'a> {
    pub backend: &'a dyn Backend,
    pub plan: &'a Arc<Plan>,
    pub limit: u64,
    pub used: u64,
}

/// Just the room that a world's rows and free list take now.
pub(super) fn exact(plan: &Plan, books: &Books) -> Room {
    Room { rows: books.rows.clone(), records: vec![0; plan.queues.len()], free: books.free }
}

/// What a world will most likely ask for in its first ticks.
pub(super) fn foreseen_needs(plan: &Plan, books: &Books) -> Vec<(Pool, u64)> {
    let mut needs = Vec::new();
    for change in plan.steps().flat_map(Step::changes) {
        if !change.queues.is_empty() {
            needs.push((Pool::Rows(change.table), books.rows[change.table.index()].into()));
        }
        if change.has_deaths {
            needs.push((Pool::Free, books.free.into()));
        }
    }
    for step in plan.steps() {
        let Step::Resize(resize) = step else { continue };
        needs.push((Pool::Rows(resize.table), resize.size.rows(books)));
    }
    needs
}

impl Budget<'_> {
    pub fn check(&self, what: impl FnOnce() -> String) -> Result<()> {
        if self.used <= self.limit {
            return Ok(());
        }
        let message = format!(
            "{} takes {}, and the memory limit is {}",
            what(),
            ByteSize(self.used),
            ByteSize(self.limit)
        );
        Err(Error::new(Code::MemoryLimit, message).help("raise `--memory-limit`, run fewer or smaller worlds, or check that the population is bounded"))
    }

    /// Grows `room` to meet `needs`, with as much to spare as the limit comfortably allows.
    pub fn grant(&mut self, room: &mut Room, needs: &[(Pool, u64)]) -> Result<()> {
        let Some((pool, size)) = needs.iter().max_by_key(|(_, size)| *size) else { return Ok(()) };
        if *size > MOST_ROWS.into() {
            let message =
                format!("{} is past the limit of {MOST_ROWS}", self.describe(*pool, *size));
            return Err(
                Error::new(Code::Limit, message).help("check that the population is bounded")
            );
        }
        let others = self.used - self.backend.bytes(self.plan, room);
        // A free list that is in use at all would otherwise pause its world at every doubling.
        let tables = self.plan.tables.iter().zip(&room.rows);
        let entities = tables.filter(|(table, _)| table.holds_entities);
        let least_free = entities.map(|(_, rows)| u64::from(*rows)).sum::<u64>() / ROWS_PER_FREE_ID;
        let with_spare = |halvings: u32| {
            let mut wider = room.clone();
            for (pool, size) in needs {
                let least = if *pool == Pool::Free && *size > 0 { least_free } else { 0 };
                let spare = (*size.min(&LARGEST_DOUBLING)).max(size / 2).max(SMALLEST_GRANT);
                let spare = spare.max(least) >> halvings;
                let pool = wider.pool(*pool);
                *pool = (*pool).max((size + spare).min(MOST_ROWS.into()) as u32);
            }
            (others.saturating_add(self.backend.bytes(self.plan, &wider)), wider)
        };
        // Room is never taken back, so what is only spare may use just half of what is left.
        let least = with_spare(32);
        let comfortable = least.0 + self.limit.saturating_sub(least.0) / 2;
        let (used, wider) =
            (0..32).map(with_spare).find(|(used, _)| *used <= comfortable).unwrap_or(least);
        Self { used, ..*self }.check(|| format!("a run with {}", self.describe(*pool, *size)))?;
        (self.used, *room) = (used, wider);
        Ok(())
    }

    fn describe(&self, pool: Pool, size: u64) -> String {
        match pool {
            Pool::Rows(table) => format!("room for {size} of `{}`", self.plan.table(table).name),
            Pool::Records(queue) => format!(
                "room for {size} births or events from `{}`",
                self.plan.table(self.plan.queues[queue.index()].source).name
            ),
            Pool::Free => format!("room for {size} free ids"),
        }
    }
}
