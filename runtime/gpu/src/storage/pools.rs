//! Shares out the chunks of each pool among the worlds.

use std::ops::Range;

use myriad_kernel::Result;
use myriad_kernel::ir::{Bound, QueueId, TableId};
use myriad_world::executor::{Pool, Room};
use myriad_world::plan::{Plan, Step, WORLD_TABLE};

use super::{Sizes, Sizing};
use crate::errors::too_large;
use crate::stage::LANES;

/// A word of marks must belong to one world, so this is the smallest chunk of a marked table.
pub const MARKS_PER_WORD: u32 = u32::BITS;
/// Unless told otherwise, a chunk is at most this fraction of the mean room, which bounds waste.
const CHUNKS_PER_ROOM: u64 = 8;
const LARGEST_DEFAULT_CHUNK: u64 = 4096;
/// The most rows that one thread takes in a pass. Those of a thread are the words of a `vec4u`.
pub const MOST_ROWS_PER_THREAD: u32 = 4;
/// A thread takes several rows only while this many are left, which fill a large GPU twice.
const FEWEST_SHARING_THREADS: u32 = 1 << 19;
/// Positions, and twice positions, must fit a word.
const MOST_POSITIONS: u64 = (1 << 31) - (1 << 25);

/// A pool's number: the tables, then the queues, then the free list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PoolId(pub u32);

impl PoolId {
    pub fn of(plan: &Plan, pool: Pool) -> Self {
        match pool {
            Pool::Rows(table) => table.into(),
            Pool::Records(queue) => Self(plan.tables.len() as u32 + queue.0),
            Pool::Free => Self((plan.tables.len() + plan.queues.len()) as u32),
        }
    }

    pub fn all(plan: &Plan) -> impl Iterator<Item = Self> + use<> {
        (0..=Self::of(plan, Pool::Free).0).map(Self)
    }

    /// The pool that a queue's records lie in, and in how many layers.
    pub fn of_records(plan: &Plan, queue: QueueId) -> (Self, u32) {
        match plan.queues[queue.index()].bound {
            Bound::AtMost(layers) => (plan.queues[queue.index()].source.into(), layers),
            Bound::Counted => (Self::of(plan, Pool::Records(queue)), 1),
        }
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Its size in `room`. A bounded queue has none of its own.
    pub fn room(self, plan: &Plan, room: &Room) -> u32 {
        let Some(queue) = self.index().checked_sub(plan.tables.len()) else {
            return room.rows[self.index()];
        };
        match plan.queues.get(queue).map(|queue| queue.bound) {
            Some(Bound::Counted) => room.records[queue],
            Some(Bound::AtMost(_)) => 0,
            None => room.free,
        }
    }

    fn smallest_chunk(self, plan: &Plan) -> u32 {
        let table = TableId(self.0);
        let mut queues = plan.queues.iter();
        let gives_birth =
            queues.any(|queue| queue.source == table && queue.bound != Bound::Counted);
        if gives_birth || has_deaths(plan, table) { MARKS_PER_WORD } else { 1 }
    }

    /// The chunk that the options ask for. The table of totals stays a column across the worlds.
    fn forced_chunk(self, sizing: Sizing) -> Option<u32> {
        if self == WORLD_TABLE.into() { Some(1) } else { sizing.chunk_rows }
    }
}

impl From<TableId> for PoolId {
    fn from(table: TableId) -> Self {
        Self(table.0)
    }
}

pub fn has_deaths(plan: &Plan, table: TableId) -> bool {
    plan.steps().flat_map(Step::changes).any(|change| change.table == table && change.has_deaths)
}

/// Which chunks of one pool each world has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chunks {
    /// The rows in a chunk.
    pub rows: u32,
    /// The rows that a thread takes in a pass that can share them out, a power of two.
    pub rows_per_thread: u32,
    /// The position of each world's first row, and then the end.
    firsts: Vec<u32>,
}

impl Chunks {
    /// Those of each pool.
    pub fn of_all(plan: &Plan, rooms: &Sizes, sizing: Sizing) -> Result<Vec<Self>> {
        PoolId::all(plan).map(|pool| Self::new(plan, pool, rooms.of(pool), sizing)).collect()
    }

    fn new(plan: &Plan, pool: PoolId, rooms: &[u32], sizing: Sizing) -> Result<Self> {
        let sizes = rooms.iter().copied().map(u64::from);
        let mean = sizes.clone().sum::<u64>() / rooms.len().max(1) as u64;
        let fitting = 1 << (mean / CHUNKS_PER_ROOM).clamp(1, LARGEST_DEFAULT_CHUNK).ilog2();
        let rows = pool.forced_chunk(sizing).unwrap_or(fitting).max(pool.smallest_chunk(plan));
        let (mut firsts, mut end) = (vec![0], 0);
        for size in sizes {
            end += size.next_multiple_of(rows.into());
            if end > MOST_POSITIONS {
                let message = format!("a batch holds at most {MOST_POSITIONS} rows of one table");
                return Err(too_large(message));
            }
            firsts.push(end as u32);
        }
        let affordable = match sizing.chunk_rows {
            Some(_) => MOST_ROWS_PER_THREAD,
            None => end as u32 / FEWEST_SHARING_THREADS,
        };
        let rows_per_thread =
            1 << affordable.min(rows / LANES).clamp(1, MOST_ROWS_PER_THREAD).ilog2();
        Ok(Self { rows, rows_per_thread, firsts })
    }

    pub fn first(&self, world: usize) -> u32 {
        self.firsts[world]
    }

    /// The positions of each world.
    pub fn spans(&self) -> impl Iterator<Item = Range<u32>> {
        self.firsts.windows(2).map(|pair| pair[0]..pair[1])
    }

    /// The positions of all the worlds together.
    pub fn capacity(&self) -> u32 {
        self.firsts[self.firsts.len() - 1]
    }

    /// The threads of such a pass.
    pub fn threads(&self) -> u32 {
        self.capacity() / self.rows_per_thread
    }

    /// The rows that a workgroup can reduce together, since they belong to one world.
    pub fn tile_rows(&self) -> u32 {
        self.rows.min(LANES)
    }

    /// The world of each chunk.
    pub fn owners(&self) -> impl Iterator<Item = u32> {
        let chunks = self.spans().map(|span| span.len() / self.rows as usize);
        (0..).zip(chunks).flat_map(|(world, chunks)| std::iter::repeat_n(world, chunks))
    }

    pub fn extent(&self) -> Extent {
        let per = |rows: u32| u64::from(self.capacity() / rows);
        Extent { rows: per(1), tiles: per(self.tile_rows()), chunks: per(self.rows) }
    }
}

/// The size of a pool, in each unit that arrays are measured in.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub rows: u64,
    pub tiles: u64,
    pub chunks: u64,
}

impl Extent {
    /// A world's share. Whatever the other worlds are, the shares add up to no less than the whole.
    pub fn bound(plan: &Plan, pool: PoolId, room: &Room, sizing: Sizing) -> Self {
        let (size, smallest) = (u64::from(pool.room(plan, room)), pool.smallest_chunk(plan));
        if let Some(chunk) = pool.forced_chunk(sizing) {
            let chunk = u64::from(chunk.max(smallest));
            let rows = size.next_multiple_of(chunk);
            return Self { rows, tiles: rows / chunk.min(LANES.into()), chunks: rows / chunk };
        }
        // Rounding a chunk down to a power of two at most doubles the chunks in a room.
        let rows = size + size.div_ceil(CHUNKS_PER_ROOM) + u64::from(smallest);
        let per = |largest: u64| rows.div_ceil(largest) + 2 * CHUNKS_PER_ROOM + 1;
        Self { rows, tiles: per(LANES.into()), chunks: per(LARGEST_DEFAULT_CHUNK) }
    }
}
