//! Lists the arrays that a plan needs, and their lengths.

use myriad_kernel::ir::{Bound, ColumnId, ColumnRef, QueueId, TableId};
use myriad_world::executor::Pool;
use myriad_world::join::partner;
use myriad_world::plan::{Plan, Step, WORLD_TABLE};

use super::pools::{Extent, has_deaths};
use super::{EventField, MARKS_PER_WORD, Note, PoolField, PoolId, ReceiptField, WorldField};
use crate::stage::LANES;

/// The items that one workgroup scans.
pub const SCAN_BLOCK: u32 = 4 * LANES;
/// The words in a node of a search tree. An index adds the member's lot, and a join two more.
pub const NODE_WORDS: u32 = 3;
pub const RANKED_NODE_WORDS: u32 = NODE_WORDS + 1;
pub const JOINED_NODE_WORDS: u32 = NODE_WORDS + 3;
/// A cell has a bit of [`Array::Visits`] for each side of a join.
pub const CELLS_PER_VISIT_WORD: u32 = u32::BITS / 2;

/// A run of words in the heap. Those up to the columns are the engine's books.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Array {
    /// A column across the worlds for each [`WorldField`], then for each [`PoolField`] and pool.
    Books,
    /// A column across the worlds for each constant.
    Constants,
    /// The world of each chunk, pool after pool.
    Owners,
    /// A column across the worlds for each [`Note`] and pool.
    Notes,
    /// A column across the worlds for each word of a leg's receipts and readings.
    Log,
    /// How many words of the outbox have been asked for in this leg.
    OutboxFill,
    /// Every [`Plane`], so that one scan serves a whole barrier.
    Marks,
    /// The marks before each word within its block, and before each block.
    MarkPrefixes,
    MarkBlocks,
    /// Two words for each tile and output of a reduction.
    Partials,
    Column(ColumnRef),
    /// One word of each record. A bounded queue has a layer as long as its source for each push.
    Records(QueueId, u32),
    FreeSlots,
    FreeGenerations,
    /// For a counted queue, each parent's count and then its prefix; and the prefix of each block.
    Offsets(QueueId),
    OffsetBlocks(QueueId),
    /// During a barrier, the dead rows of a table.
    Holes(TableId),
    /// While an index ranks or a sort runs, each member's node in a search tree.
    Nodes,
    /// While a join runs, which of its sides are in each cell. Between joins these are all zero.
    Visits,
    /// How many nodes the join that is running has.
    Contenders,
    /// The root of each crowded bucket.
    Roots,
    /// How many members of its bucket were counted before each.
    Arrivals,
    /// The members of each bucket. Between sorts these are all zero.
    BucketCounts,
    /// Their prefix sums within blocks, and those of the blocks.
    BucketPrefixes,
    BucketBlocks,
    /// The members, grouped by bucket but in no order there.
    BucketLists,
    /// Three words for each block of a running total.
    BlockRuns,
    /// The events of a leg. When empty, it can take all that any one step publishes.
    Outbox,
}

impl Array {
    pub fn column(table: TableId, column: ColumnId) -> Self {
        Self::Column(ColumnRef { table, column })
    }

    /// If it holds words of a pool's rows from one step to the next: the pool, and how many for each row.
    pub fn rows_of(self, plan: &Plan) -> Option<(PoolId, u32)> {
        match self {
            Self::Column(column) => Some((column.table.into(), 1)),
            Self::Records(queue, _) => Some(PoolId::of_records(plan, queue)),
            Self::FreeSlots | Self::FreeGenerations => Some((PoolId::of(plan, Pool::Free), 1)),
            _ => None,
        }
    }
}

/// A bit for each row of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Plane {
    Dead(TableId),
    /// Dead, and in its slot's last generation.
    Retired(TableId),
    /// The row pushed more than this many records. A queue's planes lie one after another.
    Pushed(QueueId, u32),
}

/// The authority asks for one of these several times for each world, so it keeps plain lists.
pub struct Catalog {
    /// The words in each array that has one use, and in each that steps share.
    owned: Vec<(Array, u64)>,
    shared: Vec<(Array, u64)>,
    /// The table of each plane, and its first word in [`Array::Marks`].
    pub planes: Vec<(Plane, (TableId, u64))>,
}

impl Catalog {
    pub fn new(plan: &Plan, worlds: u64, pools: &[Extent]) -> Self {
        let columns: usize = plan.tables.iter().map(|table| table.columns.len() + 1).sum();
        let (owned, shared) = (Vec::with_capacity(columns), Vec::with_capacity(32));
        let mut catalog = Self { owned, shared, planes: Vec::new() };
        let fields =
            u64::from(WorldField::COUNT) + u64::from(PoolField::COUNT) * pools.len() as u64;
        catalog.owned.push((Array::Books, worlds * fields));
        catalog.owned.push((Array::Constants, worlds * plan.constants as u64));
        catalog.owned.push((Array::Owners, pools.iter().map(|pool| pool.chunks).sum()));
        catalog.owned.push((Array::Log, worlds * u64::from(log_entries_of(plan))));
        catalog.owned.push((Array::OutboxFill, 1));
        catalog.owned.push((Array::Contenders, 1));
        catalog.need(Array::Outbox, 0);
        for free in [Array::FreeSlots, Array::FreeGenerations] {
            catalog.owned.push((free, pools[PoolId::of(plan, Pool::Free).index()].rows));
        }
        catalog.add_tables(plan, pools);
        catalog.add_queues(plan, pools);
        for step in plan.steps() {
            catalog.add_step(plan, step, worlds, pools);
        }
        // The count of marks is also asked for just past the last plane.
        let marks = *catalog.length(Array::Marks) + 1;
        catalog.need(Array::Marks, marks);
        catalog.owned.push((Array::MarkPrefixes, marks));
        catalog.owned.push((Array::MarkBlocks, marks.div_ceil(SCAN_BLOCK.into())));
        catalog
    }

    pub fn arrays(&self) -> impl Iterator<Item = (Array, u64)> {
        self.owned.iter().chain(&self.shared).copied()
    }

    /// The words in an array that steps share.
    fn length(&mut self, array: Array) -> &mut u64 {
        let at = self.shared.iter().take_while(|(known, _)| *known != array).count();
        if at == self.shared.len() {
            self.shared.push((array, 0));
        }
        &mut self.shared[at].1
    }

    /// Steps run one at a time, so those that need the same scratch share it.
    fn need(&mut self, array: Array, words: u64) {
        let length = self.length(array);
        *length = words.max(*length);
    }

    fn add_plane(&mut self, plane: Plane, table: TableId, pools: &[Extent]) {
        let start = *self.length(Array::Marks);
        self.planes.push((plane, (table, start)));
        *self.length(Array::Marks) += pools[table.index()].rows.div_ceil(MARKS_PER_WORD.into());
    }

    fn add_tables(&mut self, plan: &Plan, pools: &[Extent]) {
        for (id, table) in (0..).map(TableId).zip(&plan.tables) {
            let rows = pools[id.index()].rows;
            for column in (0..table.columns.len()).map(ColumnId::new) {
                self.owned.push((Array::column(id, column), rows));
            }
            let dies = has_deaths(plan, id);
            self.owned.push((Array::Holes(id), if dies { rows } else { 0 }));
            if dies {
                self.add_plane(Plane::Dead(id), id, pools);
                self.add_plane(Plane::Retired(id), id, pools);
            }
        }
    }

    fn add_queues(&mut self, plan: &Plan, pools: &[Extent]) {
        let mut counted = vec![0; plan.tables.len()];
        for (id, queue) in (0..).map(QueueId).zip(&plan.queues) {
            let (pool, layers) = PoolId::of_records(plan, id);
            for word in 0..plan.record_words(id) as u32 {
                self.owned
                    .push((Array::Records(id, word), u64::from(layers) * pools[pool.index()].rows));
            }
            if queue.bound == Bound::Counted {
                let source = pools[queue.source.index()];
                counted[queue.source.index()] += 1;
                self.owned.push((Array::Offsets(id), source.rows));
                self.owned.push((Array::OffsetBlocks(id), source.rows.div_ceil(SCAN_BLOCK.into())));
                self.need(Array::Partials, 2 * counted[queue.source.index()] * source.tiles);
            } else {
                (0..layers).for_each(|n| self.add_plane(Plane::Pushed(id, n), queue.source, pools));
            }
        }
    }

    fn add_step(&mut self, plan: &Plan, step: &Step, worlds: u64, pools: &[Extent]) {
        let rows = |table: TableId| pools[table.index()].rows;
        let notes = worlds * u64::from(Note::COUNT) * pools.len() as u64;
        match step {
            Step::Pass(pass) if pass.table == WORLD_TABLE => {}
            Step::Pass(pass) => {
                let outputs = pass.outputs.len() as u64;
                self.need(Array::Partials, 2 * outputs * pools[pass.table.index()].tiles);
            }
            Step::Index(index) => {
                let ranked = index.ranking.map_or(0, |_| rows(index.members));
                self.need(Array::Nodes, u64::from(RANKED_NODE_WORDS) * ranked);
                if let Some(other) = partner(plan, index) {
                    let members = rows(index.members) + rows(other.members);
                    self.need(Array::Nodes, u64::from(JOINED_NODE_WORDS) * members);
                    let cells = rows(index.count.table);
                    self.need(Array::Visits, cells.div_ceil(CELLS_PER_VISIT_WORD.into()));
                }
            }
            Step::Barrier(_) => self.need(Array::Notes, notes),
            Step::Sort(sort) => {
                let (buckets, members) = (rows(sort.starts.table), rows(sort.target));
                self.need(Array::Nodes, u64::from(NODE_WORDS) * members);
                self.need(Array::Roots, buckets);
                self.need(Array::Arrivals, members);
                self.need(Array::BucketCounts, buckets);
                self.need(Array::BucketPrefixes, buckets);
                self.need(Array::BucketBlocks, buckets.div_ceil(SCAN_BLOCK.into()));
                self.need(Array::BucketLists, members);
            }
            Step::Scan(scan) => {
                self.need(Array::BlockRuns, 3 * rows(scan.table).div_ceil(SCAN_BLOCK.into()));
            }
            Step::Publish(queue) => {
                let (pool, layers) = PoolId::of_records(plan, *queue);
                let records = u64::from(layers) * pools[pool.index()].rows;
                // Worlds may stand at different steps, so each queue has a share of its own.
                *self.length(Array::Outbox) += records * plan.record_words(*queue) as u64;
                self.need(Array::Notes, notes);
            }
            Step::Resize(_) | Step::Repeat(_) | Step::Host(_) => {}
        }
    }
}

/// The words that one world logs at a step.
pub fn log_entries(step: &Step) -> u32 {
    match step {
        Step::Publish(_) => EventField::COUNT,
        Step::Repeat(_) => 1,
        _ => ReceiptField::COUNT * step.changes().len() as u32,
    }
}

/// Those of all steps and the readings.
pub(super) fn log_entries_of(plan: &Plan) -> u32 {
    plan.steps().map(log_entries).sum::<u32>() + plan.readings.len() as u32
}
