//! A tick as data: the tables of a world, and the steps that every executor runs over them.
//!
//! Nothing here knows of systems, claims or deposits. The planner spells those as kernels over
//! scratch columns, so that an executor has only the few kinds of step below to get right.

mod books;

use std::ops::Range;

use myriad_kernel::ir::{Bound, ColumnId, ColumnRef, Kernel, Profile, QueueId, TableId};

pub use books::Books;

/// The table of one row that holds a world's totals.
pub const WORLD_TABLE: TableId = TableId(0);
/// In a table of entities, the slot of each row's id.
pub const SLOT_COLUMN: ColumnId = ColumnId(0);
/// In a table of entities, the generation of each row's id. It is never zero.
pub const GENERATION_COLUMN: ColumnId = ColumnId(1);
/// In an [`Index`], the cell of a member that is in none.
pub const NO_CELL: u32 = u32::MAX;
/// The most rows in one table, and the most records in one queue.
pub const MOST_ROWS: u32 = 1 << 30;

/// Everything that an executor runs.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Whose arithmetic the kernels use.
    pub profile: Profile,
    /// The tables, by [`TableId`].
    pub tables: Vec<Table>,
    /// The queues, by [`QueueId`].
    pub queues: Vec<Queue>,
    /// How many constant words each world has.
    pub constants: usize,
    /// What runs once, before the first tick.
    pub setup: Vec<Step>,
    /// What runs in each tick.
    pub tick: Vec<Step>,
    /// What runs to read the metrics. It changes no state, and never pauses.
    pub measure: Vec<Step>,
    /// The columns of [`WORLD_TABLE`] that `measure` leaves for the host.
    pub readings: Vec<ColumnId>,
    /// A state column of [`WORLD_TABLE`]. A world in which it is not zero begins no further tick.
    pub stop: Option<ColumnId>,
}

/// Rows of one shape, stored as a column of words per scalar.
#[derive(Clone, Debug, Default)]
pub struct Table {
    /// The name of its kind or grid, for messages.
    pub name: String,
    /// Whether its rows are entities, which come and go.
    pub holds_entities: bool,
    /// Whether its rows are set by [`Resize`]. It then has no state, and counts as empty in
    /// reports and states. A table that is neither this nor of entities keeps its size.
    pub is_derived: bool,
    /// The name of each column, for messages.
    pub columns: Vec<String>,
    /// How many of the first columns are the world's state. The rest are scratch, which starts
    /// at zero. In a table of entities, a barrier leaves scratch undefined unless it carries it.
    pub state_columns: usize,
    /// Of the labels that come and go, those that a newborn has.
    pub born_with: Vec<String>,
}

/// Births or events that one pass records, and that one later step takes before the pass runs
/// again. They are in the order of the source's rows, and then of the pushes of each row.
#[derive(Clone, Copy, Debug)]
pub struct Queue {
    /// The table whose rows push.
    pub source: TableId,
    /// The words in a record. For a birth, these are the state columns after the two of the id.
    pub words: usize,
    /// How many records one row may push.
    pub bound: Bound,
}

/// One step of a plan. It is over, for a world, before that world's next step begins.
#[derive(Clone, Debug)]
pub enum Step {
    /// Runs a kernel on every row of a table.
    Pass(Pass),
    /// Counts and ranks entities by cell.
    Index(Index),
    /// Applies births and deaths.
    Barrier(Barrier),
    /// Sets the size of a derived table.
    Resize(Resize),
    /// Copies rows into a derived table in the order of a key.
    Sort(Sort),
    /// Makes running totals.
    Scan(Scan),
    /// Hands the records of a queue to the host, and leaves a receipt whose `births` counts them.
    Publish(QueueId),
    /// May go back to an earlier step.
    Repeat(Repeat),
    /// The host's turn. An executor does nothing here, and nothing may be moved across it.
    Host(Turn),
}

/// A kernel over every row of a table. The order of the rows cannot matter: no column that it
/// gathers is one that it stores or scatters to, and none that it scatters to is loaded or stored.
#[derive(Clone, Debug)]
pub struct Pass {
    /// What it is for, in the model's terms. A fused pass has a label for each part.
    pub labels: Vec<Label>,
    /// The table.
    pub table: TableId,
    /// The kernel, not yet [expanded](myriad_kernel::passes::expand). Between two barriers that
    /// rearrange a table, at most one pass despawns from it.
    pub kernel: Kernel,
    /// What becomes of each output slot. A pass with outputs stores, scatters and pushes nothing.
    pub outputs: Vec<Output>,
}

/// The part of a model that a pass comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Label {
    /// A system, or an init function.
    System(String),
    /// Work that the runtime adds, described.
    Engine(String),
}

/// A reduction over all rows, written to [`WORLD_TABLE`].
#[derive(Clone, Copy, Debug)]
pub struct Output {
    /// How the rows' terms combine.
    pub reduction: Reduction,
    /// Where the result goes. With no rows, the result is zero.
    pub column: ColumnId,
}

/// How the terms of an [`Output`] combine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduction {
    /// The unsigned 64-bit sum. Its high word goes in the next column.
    SumWords,
    /// The sum of floats by one fixed tree: rows 2k and 2k + 1 are added, and so on upwards.
    /// No term is a negative zero, so padding with zeros changes nothing.
    SumFloats,
    /// The unsigned maximum.
    MaxWord,
}

/// Counts the members of a table in each cell of a grid, and orders those that share one.
#[derive(Clone, Copy, Debug)]
pub struct Index {
    /// The table of the members.
    pub members: TableId,
    /// Read: each member's row in the grid, or [`NO_CELL`].
    pub cell: ColumnId,
    /// Written: how many members each cell has. It is scratch that only indexes write.
    pub count: ColumnRef,
    /// The order within cells, if anything asks for it.
    pub ranking: Option<Ranking>,
}

/// The columns of an [`Index`]'s members that order them.
#[derive(Clone, Copy, Debug)]
pub struct Ranking {
    /// Read: a word that no other member has.
    pub lot: ColumnId,
    /// Written: how many members of the same cell have a smaller lot. Zero outside the grid.
    pub rank: ColumnId,
    /// A hint, which an executor may ignore: the only use that kernels make of the rank is to ask
    /// whether it is less than this column of the grid at the member's own cell.
    pub rival: Option<ColumnRef>,
}

/// Applies the births and deaths of some tables. The reference executor defines the result.
#[derive(Clone, Debug)]
pub struct Barrier {
    /// The tables that change, in ascending order.
    pub changes: Vec<Change>,
}

/// One table's part in a [`Barrier`].
#[derive(Clone, Debug)]
pub struct Change {
    /// The table.
    pub table: TableId,
    /// Whether a pass has marked its dead.
    pub has_deaths: bool,
    /// The queues of its births, in canonical order.
    pub queues: Vec<QueueId>,
    /// The scratch columns that move with their rows. They are zero in the newborn.
    pub carried: Vec<ColumnId>,
}

/// Sets the rows of a derived table, or pauses for room. All its columns are then undefined.
#[derive(Clone, Debug)]
pub struct Resize {
    /// The table.
    pub table: TableId,
    /// How many rows it gets.
    pub size: Size,
}

/// A number of rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Size {
    /// One more than the slots that have been issued.
    Slots,
    /// The rows of these tables together. A table may be listed twice.
    Rows(Vec<TableId>),
}

impl Size {
    /// How many that is, in a world with these books.
    pub fn rows(&self, books: &Books) -> u64 {
        match self {
            Self::Slots => u64::from(books.slots) + 1,
            Self::Rows(tables) => tables.iter().map(|of| u64::from(books.rows[of.index()])).sum(),
        }
    }
}

/// Sorts the rows of its sources by key, then by source, then by row.
#[derive(Clone, Debug)]
pub struct Sort {
    /// The rows to sort. One table may be several sources, with different keys.
    pub sources: Vec<SortSource>,
    /// A derived table that has been resized to hold them all.
    pub target: TableId,
    /// Written: the columns of the target that each source's `columns` go to.
    pub columns: Vec<ColumnId>,
    /// Written: in row b, how many keys have a bucket below b. Every key's bucket is below the
    /// last row of this table, so bucket b is the sorted rows from `starts[b]` up to `starts[b + 1]`.
    pub starts: ColumnRef,
    /// The constant that says how far a key is shifted right to give its bucket. None for zero.
    pub shift: Option<u32>,
    /// Above 1, a hint: the next step is the only one that reads the result, and it changes nothing
    /// in a tick that this does not divide. An executor may then skip both.
    pub needed_every: u32,
}

/// One table's part in a [`Sort`].
#[derive(Clone, Debug)]
pub struct SortSource {
    /// The table.
    pub table: TableId,
    /// Read: each row's key.
    pub key: ColumnId,
    /// Read: what is copied.
    pub columns: Vec<ColumnId>,
}

/// Gives each row the unsigned 64-bit sum of a column, up to and including that row.
#[derive(Clone, Copy, Debug)]
pub struct Scan {
    /// The table.
    pub table: TableId,
    /// Read: the terms.
    pub terms: ColumnId,
    /// Written: the low word of the sum.
    pub low: ColumnId,
    /// Written: its high word.
    pub high: ColumnId,
}

/// Ends a round of a loop of steps, and leaves a receipt whose `rows` is 1 if another follows and
/// otherwise 0. Loops are only in [`Plan::tick`], and do not nest. A kernel faults one that runs too long.
#[derive(Clone, Copy, Debug)]
pub struct Repeat {
    /// How many steps before this one are in the loop.
    pub length: usize,
    /// A column of [`WORLD_TABLE`]. Where it is not zero, the world goes round again.
    pub again: ColumnId,
}

/// A point at which the host has the world. It may change any state, and add and remove rows.
/// No births, deaths or events wait across it.
#[derive(Clone, Debug)]
pub struct Turn {
    /// How many systems, in canonical order, have run when it is over.
    pub after: usize,
    /// What the host does.
    pub task: Task,
    /// The scratch that a later step reads. It moves with its rows, and is zero in the newborn.
    pub carried: Vec<ColumnRef>,
}

/// What the host does in a [`Turn`].
#[derive(Clone, Copy, Debug)]
pub enum Task {
    /// Runs Rust systems, side by side where their access allows.
    Run {
        /// The first, in canonical order.
        first: usize,
        /// Within a repeat, the column of [`WORLD_TABLE`] that counts its rounds.
        rounds: Option<ColumnId>,
    },
    /// Applies the commands that are waiting.
    Sync,
    /// Ends a round of a loop that has turns in it.
    Repeat(Repeat),
    /// Applies the deferred commands, and ends the tick.
    End,
}

impl Plan {
    /// A table.
    pub fn table(&self, table: TableId) -> &Table {
        &self.tables[table.index()]
    }

    /// The words in one record of a queue.
    pub fn record_words(&self, queue: QueueId) -> usize {
        self.queues[queue.index()].words
    }

    /// The words of scratch and of derived tables that a world with these books needs in a tick.
    pub fn index_words(&self, books: &Books) -> u64 {
        let mut rows = Vec::from_iter(books.rows.iter().map(|rows| u64::from(*rows)));
        for step in &self.tick {
            if let Step::Resize(Resize { table, size }) = step {
                rows[table.index()] = size.rows(books);
            }
        }
        let tables = self.tables.iter().zip(rows).skip(1);
        tables.map(|(table, rows)| (table.columns.len() - table.state_columns) as u64 * rows).sum()
    }

    /// The steps of all three phases.
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.setup.iter().chain(&self.tick).chain(&self.measure)
    }

    /// The positions of [`Plan::tick`] among those.
    pub fn tick_steps(&self) -> Range<usize> {
        self.setup.len()..self.setup.len() + self.tick.len()
    }

    /// The positions of [`Plan::measure`].
    pub fn measure_steps(&self) -> Range<usize> {
        self.tick_steps().end..self.tick_steps().end + self.measure.len()
    }

    /// Its indexes.
    pub fn indexes(&self) -> impl Iterator<Item = &Index> {
        self.steps()
            .filter_map(|step| if let Step::Index(index) = step { Some(index) } else { None })
    }

    /// As [`Plan::steps`], to change them.
    pub fn steps_mut(&mut self) -> impl Iterator<Item = &mut Step> {
        self.setup.iter_mut().chain(&mut self.tick).chain(&mut self.measure)
    }
}

impl Step {
    /// The loop that the step ends.
    pub fn repeat_mut(&mut self) -> Option<&mut Repeat> {
        match self {
            Self::Repeat(repeat) | Self::Host(Turn { task: Task::Repeat(repeat), .. }) => {
                Some(repeat)
            }
            _ => None,
        }
    }

    /// As [`Step::repeat_mut`].
    pub fn repeat(&self) -> Option<Repeat> {
        match self {
            Self::Repeat(repeat) | Self::Host(Turn { task: Task::Repeat(repeat), .. }) => {
                Some(*repeat)
            }
            _ => None,
        }
    }

    /// The tables that the step rearranges, each of which leaves a receipt.
    pub fn changes(&self) -> &[Change] {
        match self {
            Self::Barrier(barrier) => &barrier.changes,
            _ => &[],
        }
    }
}

/// The sum that [`Reduction::SumFloats`] defines.
pub fn tree_sum(mut level: Vec<f32>) -> f32 {
    while level.len() > 1 {
        level = level.chunks(2).map(|pair| pair[0] + pair.get(1).unwrap_or(&0.0)).collect();
    }
    level.first().copied().unwrap_or(0.0)
}
