//! Lists the arrays that a plan needs, and their lengths.

use std::collections::BTreeMap;

use myriad_kernel::ir::{Bound, ColumnId, ColumnRef, QueueId, TableId};
use myriad_world::executor::Pool;
use myriad_world::plan::{Plan, Step};

use super::pools::{Extent, has_deaths};
use super::{MARKS_PER_WORD, Note, PoolField, PoolId, ReceiptField, WorldField};
use crate::shader::LANES;

/// The items that one workgroup scans.
pub const SCAN_BLOCK: u32 = 4 * LANES;

/// A run of words in the heap. They lie in this order, and the columns start a new slab.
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
    /// For each lap, a column across the worlds for each word of its receipts and readings.
    Log,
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
    /// While an index ranks, the tree of each cell.
    Roots,
    Children,
    LowerCounts,
}

impl Array {
    pub fn column(table: TableId, column: ColumnId) -> Self {
        Self::Column(ColumnRef { table, column })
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

#[derive(Default)]
pub struct Catalog {
    /// The words in each array.
    pub arrays: BTreeMap<Array, u64>,
    /// The table of each plane, and its first word in [`Array::Marks`].
    pub planes: BTreeMap<Plane, (TableId, u64)>,
}

impl Catalog {
    pub fn new(plan: &Plan, worlds: u64, laps: u64, pools: &[Extent]) -> Self {
        let mut catalog = Self::default();
        let fields =
            u64::from(WorldField::COUNT) + u64::from(PoolField::COUNT) * pools.len() as u64;
        catalog.need(Array::Books, worlds * fields);
        catalog.need(Array::Constants, worlds * plan.constants as u64);
        catalog.need(Array::Owners, pools.iter().map(|pool| pool.chunks).sum());
        catalog.need(Array::Log, worlds * laps * u64::from(entries_per_lap(plan)));
        for free in [Array::FreeSlots, Array::FreeGenerations] {
            catalog.need(free, pools[PoolId::of(plan, Pool::Free).index()].rows);
        }
        catalog.add_tables(plan, pools);
        catalog.add_queues(plan, pools);
        for step in plan.steps() {
            catalog.add_step(step, worlds, pools);
        }
        // The count of marks is also asked for just past the last plane.
        let marks = catalog.arrays.get(&Array::Marks).unwrap_or(&0) + 1;
        catalog.need(Array::Marks, marks);
        catalog.need(Array::MarkPrefixes, marks);
        catalog.need(Array::MarkBlocks, marks.div_ceil(SCAN_BLOCK.into()));
        catalog
    }

    /// Steps run one at a time, so those that need the same scratch share it.
    fn need(&mut self, array: Array, words: u64) {
        let length = self.arrays.entry(array).or_default();
        *length = words.max(*length);
    }

    fn add_plane(&mut self, plane: Plane, table: TableId, pools: &[Extent]) {
        let marks = self.arrays.entry(Array::Marks).or_default();
        self.planes.insert(plane, (table, *marks));
        *marks += pools[table.index()].rows.div_ceil(MARKS_PER_WORD.into());
    }

    fn add_tables(&mut self, plan: &Plan, pools: &[Extent]) {
        for (id, table) in (0..).map(TableId).zip(&plan.tables) {
            let rows = pools[id.index()].rows;
            for column in (0..table.columns.len()).map(ColumnId::new) {
                self.need(Array::column(id, column), rows);
            }
            let dies = has_deaths(plan, id);
            self.need(Array::Holes(id), if dies { rows } else { 0 });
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
                self.need(Array::Records(id, word), u64::from(layers) * pools[pool.index()].rows);
            }
            if queue.bound == Bound::Counted {
                let source = pools[queue.source.index()];
                counted[queue.source.index()] += 1;
                self.need(Array::Offsets(id), source.rows);
                self.need(Array::OffsetBlocks(id), source.rows.div_ceil(SCAN_BLOCK.into()));
                self.need(Array::Partials, 2 * counted[queue.source.index()] * source.tiles);
            } else {
                (0..layers).for_each(|n| self.add_plane(Plane::Pushed(id, n), queue.source, pools));
            }
        }
    }

    fn add_step(&mut self, step: &Step, worlds: u64, pools: &[Extent]) {
        match step {
            Step::Pass(pass) => {
                let outputs = pass.outputs.len() as u64;
                self.need(Array::Partials, 2 * outputs * pools[pass.table.index()].tiles);
            }
            Step::Index(index) => {
                let ranked =
                    |table: TableId| index.ranking.map_or(0, |_| pools[table.index()].rows);
                self.need(Array::Roots, ranked(index.count.table));
                self.need(Array::Children, 2 * ranked(index.members));
                self.need(Array::LowerCounts, ranked(index.members));
            }
            Step::Barrier(_) => {
                self.need(Array::Notes, worlds * u64::from(Note::COUNT) * pools.len() as u64);
            }
        }
    }
}

/// The words that one world logs in a lap: its readings, and then its receipts.
pub fn entries_per_lap(plan: &Plan) -> u32 {
    let receipts = |steps: &[Step]| steps.iter().flat_map(Step::changes).count() as u32;
    plan.readings.len() as u32
        + ReceiptField::COUNT * receipts(&plan.setup).max(receipts(&plan.tick))
}
