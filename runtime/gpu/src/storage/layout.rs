//! Gives every array of a batch its place in a slab. Nothing here touches the device.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use myriad_kernel::Result;
use myriad_kernel::ir::TableId;
use myriad_world::executor::{Pool, Room};
use myriad_world::plan::{Plan, Step};

use super::catalog::{Catalog, log_entries_of};
use super::pools::Chunks;
use super::{Array, MARKS_PER_WORD, Plane, PoolField, PoolId, Sizing, WorldField};
use crate::device::too_large;

/// The most ticks and rounds between two waits.
pub const MOST_LAPS: u32 = 2048;
/// A batch whose log would pass 8 MiB waits more often instead.
const MOST_LOG_WORDS: u64 = 1 << 21;
/// An outbox has room for this many words of events beyond those of one tick.
const SPARE_OUTBOX_WORDS: u64 = 1 << 20;

/// The words that an array takes in its slab. Long ones start on a cache line, and none is empty.
pub(super) fn aligned(words: u64) -> u64 {
    if words < 256 { words.max(1) } else { words + 31 }
}

/// Where an array starts. One that fits a slab lies within one, and so needs no switch to find.
#[derive(Clone, Copy, Debug)]
pub struct Home {
    pub slab: usize,
    pub offset: u64,
    pub words: u64,
}

/// Words of an array that growth carries from one position to another.
#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    pub array: Array,
    pub from: u64,
    pub to: u64,
    pub words: u64,
}

pub struct Layout {
    pub plan: Arc<Plan>,
    pub sizing: Sizing,
    pub worlds: u32,
    /// How many columns the log has.
    pub log_entries: u32,
    pub pools: Vec<Chunks>,
    /// The words in each slab.
    pub slabs: Vec<u64>,
    homes: BTreeMap<Array, Home>,
    planes: BTreeMap<Plane, (TableId, u64)>,
}

impl Layout {
    pub fn new(plan: Arc<Plan>, rooms: &[Room], sizing: Sizing) -> Result<Self> {
        let pools = PoolId::all(&plan).map(|pool| Chunks::new(&plan, pool, rooms, sizing));
        let pools = pools.collect::<Result<Vec<_>>>()?;
        let worlds = rooms.len() as u64;
        let extents: Vec<_> = pools.iter().map(Chunks::extent).collect();
        let Catalog { mut arrays, planes } = Catalog::new(&plan, worlds, &extents);
        let (least, spare) = (log_entries_of(&plan), |words: u64| words.min(sizing.slab_words / 4));
        let affordable = (spare(MOST_LOG_WORDS) / worlds.max(1)) as u32;
        let log_entries = affordable.clamp(least, least.saturating_mul(MOST_LAPS));
        arrays.insert(Array::Log, worlds * u64::from(log_entries));
        if plan.tick.iter().any(|step| matches!(step, Step::Publish(_))) {
            *arrays.entry(Array::Outbox).or_default() += spare(SPARE_OUTBOX_WORDS);
        }
        // Worlds that find the outbox full have still asked for their words.
        let mut reaches = arrays.values().map(|words| words + sizing.slab_words);
        if reaches.any(|reach| reach > u32::MAX.into()) || arrays[&Array::Outbox] >= 1 << 31 {
            return Err(too_large("an array of this batch is too long for 32-bit addresses"));
        }
        let (mut slabs, mut homes) = (vec![0], BTreeMap::new());
        let first_column = arrays.keys().copied().find(|array| matches!(array, Array::Column(_)));
        for (array, words) in arrays {
            // Every thread reads the books. In a slab that a pass makes atomic they would miss the
            // nearest cache, and all queue for one line of the next.
            if Some(array) == first_column {
                slabs.push(0);
            }
            homes.insert(array, place(&mut slabs, words, sizing.slab_words));
        }
        Ok(Self { plan, sizing, worlds: worlds as u32, log_entries, pools, slabs, homes, planes })
    }

    pub fn home(&self, array: Array) -> Home {
        self.homes[&array]
    }

    pub fn slabs_of(&self, array: Array) -> Range<usize> {
        let Home { slab, offset, words } = self.home(array);
        slab..slab + (offset + words.max(1)).div_ceil(self.sizing.slab_words) as usize
    }

    /// The slab and offset of a word of an array, and how many words follow it in that slab.
    pub fn locate(&self, array: Array, word: u64) -> Home {
        let (home, size) = (self.home(array), self.sizing.slab_words);
        let (slabs, offset) = ((home.offset + word) / size, (home.offset + word) % size);
        Home { slab: home.slab + slabs as usize, offset, words: size - offset }
    }

    pub fn pool(&self, pool: impl Into<PoolId>) -> &Chunks {
        &self.pools[pool.into().index()]
    }

    pub fn pool_id(&self, pool: Pool) -> PoolId {
        PoolId::of(&self.plan, pool)
    }

    /// Where a pool's chunks start in [`Array::Owners`].
    pub fn first_chunk(&self, pool: PoolId) -> u32 {
        self.pools[..pool.index()].iter().map(|pool| pool.capacity() / pool.rows).sum()
    }

    /// Where a plane starts in [`Array::Marks`], if the plan has it.
    pub fn plane(&self, plane: Plane) -> Option<u32> {
        self.planes.get(&plane).map(|(_, start)| *start as u32)
    }

    /// Where a field's column across the worlds starts in [`Array::Books`].
    pub fn world_field(&self, field: WorldField) -> u64 {
        field as u64 * u64::from(self.worlds)
    }

    /// The same for a field of a pool.
    pub fn pool_field(&self, field: PoolField, pool: PoolId) -> u64 {
        let column = WorldField::COUNT + field as u32 * self.pools.len() as u32 + pool.0;
        u64::from(column) * u64::from(self.worlds)
    }

    /// All that must be copied for `new` to hold what this does, even in the middle of a tick.
    pub(super) fn moves_to(&self, new: &Self) -> Vec<Move> {
        let runs: Vec<_> = self.pools.iter().zip(&new.pools).map(|(a, b)| runs(a, b)).collect();
        let mut moves = Vec::new();
        let mut carry = |array, pool: PoolId, starts: [u64; 2], rows_per_word: u64| {
            moves.extend(runs[pool.index()].iter().map(|[from, to, rows]| Move {
                array,
                from: starts[0] + from / rows_per_word,
                to: starts[1] + to / rows_per_word,
                words: rows / rows_per_word,
            }));
        };
        for (plane, (table, start)) in &self.planes {
            let starts = [*start, new.planes[plane].1];
            carry(Array::Marks, (*table).into(), starts, MARKS_PER_WORD.into());
        }
        for array in self.homes.keys().copied() {
            let (pool, layers) = match array {
                Array::Column(column) => (column.table.into(), 1),
                Array::Records(queue, _) => PoolId::of_records(&self.plan, queue),
                Array::FreeSlots | Array::FreeGenerations => (self.pool_id(Pool::Free), 1),
                _ => continue,
            };
            for layer in 0..u64::from(layers) {
                let start = |layout: &Self| layer * u64::from(layout.pool(pool).capacity());
                carry(array, pool, [start(self), start(new)], 1);
            }
        }
        let whole = |array| Move { array, from: 0, to: 0, words: self.home(array).words };
        moves.extend([Array::Books, Array::Constants].map(whole));
        moves
    }
}

fn place(slabs: &mut Vec<u64>, words: u64, slab_words: u64) -> Home {
    let used = slabs[slabs.len() - 1];
    let mut offset = if aligned(words) > words.max(1) { used.next_multiple_of(32) } else { used };
    if offset == slab_words || (words <= slab_words && offset + words > slab_words) {
        slabs.push(0);
        offset = 0;
    }
    let home = Home { slab: slabs.len() - 1, offset, words };
    slabs.pop();
    let mut end = offset + words.max(1);
    while end > slab_words {
        slabs.push(slab_words);
        end -= slab_words;
    }
    slabs.push(end);
    home
}

/// Each run of rows that moves as one: its old position, its new one and its length.
fn runs(old: &Chunks, new: &Chunks) -> Vec<[u64; 3]> {
    let mut runs: Vec<[u64; 3]> = Vec::new();
    for (old, new) in old.spans().zip(new.spans()) {
        let [from, to] = [old.start, new.start].map(u64::from);
        let rows = old.len().min(new.len()) as u64;
        match runs.last_mut() {
            Some(run) if run[0] + run[2] == from && run[1] + run[2] == to => run[2] += rows,
            _ => runs.push([from, to, rows]),
        }
    }
    runs
}
