//! Gives every array of a batch its place in a slab. Nothing here touches the device.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use myriad_kernel::Result;
use myriad_kernel::ir::TableId;
use myriad_world::executor::Pool;
use myriad_world::plan::{Plan, Step};

use super::catalog::{Catalog, log_entries_of};
use super::pools::Chunks;
use super::{Array, Plane, PoolField, PoolId, Sizes, Sizing, WorldField};
use crate::errors::too_large;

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

/// Which arrays may share slabs.
#[derive(Clone, Copy, Debug)]
pub enum Packing {
    /// Each pool has its own, which stay as they are when another pool grows.
    ByPool,
    /// All but the books share, for a pass that could not otherwise bind what it touches.
    Tight,
}

/// Arrays that share slabs with each other, and with no others.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Shelf {
    /// Every thread reads these. In a slab that a pass makes atomic they would miss the nearest
    /// cache, and all queue for one line of the next.
    Books,
    Pool(PoolId),
    Rest,
}

impl Shelf {
    fn of(array: Array, plan: &Plan, packing: Packing) -> Self {
        match (array, array.rows_of(plan), packing) {
            _ if array <= Array::Partials => Self::Books,
            (_, Some((pool, _)), Packing::ByPool) => Self::Pool(pool),
            (Array::Holes(table), _, Packing::ByPool) => Self::Pool(table.into()),
            _ => Self::Rest,
        }
    }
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
    shelves: BTreeMap<Shelf, Vec<Array>>,
    pub(super) homes: BTreeMap<Array, Home>,
    pub(super) planes: BTreeMap<Plane, (TableId, u64)>,
}

impl Layout {
    pub fn new(plan: Arc<Plan>, rooms: &Sizes, sizing: Sizing, packing: Packing) -> Result<Self> {
        let pools = Chunks::of_all(&plan, rooms, sizing)?;
        let worlds = rooms.worlds() as u64;
        let extents: Vec<_> = pools.iter().map(Chunks::extent).collect();
        let catalog = Catalog::new(&plan, worlds, &extents);
        let mut arrays: BTreeMap<_, _> = catalog.arrays().collect();
        let planes = catalog.planes.into_iter().collect();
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
        let mut shelves: BTreeMap<Shelf, Vec<Array>> = BTreeMap::new();
        for array in arrays.keys() {
            shelves.entry(Shelf::of(*array, &plan, packing)).or_default().push(*array);
        }
        let (mut slabs, mut homes) = (Vec::new(), BTreeMap::new());
        for shelved in shelves.values() {
            slabs.push(0);
            for array in shelved {
                homes.insert(*array, place(&mut slabs, arrays[array], sizing.slab_words));
            }
        }
        let worlds = worlds as u32;
        Ok(Self { plan, sizing, worlds, log_entries, pools, slabs, shelves, homes, planes })
    }

    /// For each slab that growth from `old` leaves as it was, its number there.
    pub(super) fn kept_slabs(&self, old: &Self) -> BTreeMap<usize, usize> {
        let is_unchanged = |array: &Array| match array.rows_of(&self.plan) {
            Some((pool, _)) => self.pool(pool) == old.pool(pool),
            None => self.home(*array).words == old.home(*array).words,
        };
        let kept = self.shelves.iter().filter(|(shelf, arrays)| {
            **shelf != Shelf::Books
                && old.shelves.get(shelf) == Some(arrays)
                && arrays.iter().all(is_unchanged)
        });
        let arrays = kept.flat_map(|(_, arrays)| arrays);
        arrays.flat_map(|array| self.slabs_of(*array).zip(old.slabs_of(*array))).collect()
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
