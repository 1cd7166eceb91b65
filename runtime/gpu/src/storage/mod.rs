//! Where a batch's words live on the device.
//!
//! A *pool* is a table, a counted queue or the free list. It gives each world a run of chunks, and
//! lays the worlds end to end. An *array* is one column of a pool, or some of the engine's own
//! words. The *heap* packs the arrays into storage buffers, the *slabs*.

mod catalog;
mod fields;
mod heap;
mod layout;
mod mover;
mod moves;
mod pools;
mod sizes;
mod transfer;

pub use catalog::{
    Array, CELLS_PER_VISIT_WORD, JOINED_NODE_WORDS, NODE_WORDS, Plane, RANKED_NODE_WORDS,
    SCAN_BLOCK, log_entries,
};
pub use fields::{Clock, EventField, Note, PoolField, ReceiptField, WorldField};
pub use heap::Heap;
pub use layout::{Layout, MOST_LAPS, Packing};
pub use pools::{Chunks, MARKS_PER_WORD, MOST_ROWS_PER_THREAD, PoolId};
pub use sizes::Sizes;
pub use transfer::{Piece, Reader};

use myriad_world::executor::Room;
use myriad_world::plan::{Plan, Step};

/// The sizes that a backend's options and its device fix.
#[derive(Clone, Copy, Debug)]
pub struct Sizing {
    pub chunk_rows: Option<u32>,
    /// The most words in a slab, a power of two.
    pub slab_words: u64,
}

/// One world's share of the heap at its largest, which is while it grows. Summed over the worlds
/// of a batch, this bounds all but the spare room of the log and the outbox, and the window for
/// reading, whose sizes are capped.
pub fn peak_bytes(plan: &Plan, room: &Room, sizing: Sizing) -> u64 {
    let extents: Vec<_> =
        PoolId::all(plan).map(|pool| pools::Extent::bound(plan, pool, room, sizing)).collect();
    let catalog = catalog::Catalog::new(plan, 1, &extents);
    let words: u64 = catalog.arrays().map(|(_, words)| layout::aligned(words)).sum();
    let may_pause = |step: &Step| matches!(step, Step::Barrier(_) | Step::Resize(_));
    let may_grow = !plan.queues.is_empty() || plan.steps().any(may_pause);
    4 * (words + if may_grow { words.min(2 * sizing.slab_words) } else { 0 })
}
