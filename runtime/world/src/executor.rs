//! The contract between the authority, which decides, and an executor, which does the labour.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use myriad_kernel::ir::{ColumnRef, QueueId, TableId};
use myriad_kernel::{Error, Fault, Result};

use crate::column::Column;
use crate::model::Starts;
pub use crate::plan::Books;
use crate::plan::Plan;
use crate::trace::Tracer;

/// A device that can run plans.
pub trait Backend: Send + Sync {
    /// Whether it wants the plan with its passes fused.
    fn fuses(&self) -> bool {
        true
    }

    /// Whether its worlds lie outside main memory.
    fn has_own_memory(&self) -> bool {
        false
    }

    /// The fewest ticks that are worth a lease, given what a wait for this device costs.
    fn shortest_lease(&self) -> u32 {
        1
    }

    /// The memory that one world takes with this much room, with all that the executor adds.
    /// It never falls as the room grows.
    fn bytes(&self, plan: &Arc<Plan>, room: &Room) -> u64;

    /// Times a plain copy of a large buffer, in bytes read plus written per second.
    fn copy_bandwidth(&self) -> Result<f64> {
        Ok(crate::bandwidth::of_main_memory())
    }

    /// How many kernels it has had to compile so far.
    fn kernels_compiled(&self) -> usize {
        0
    }

    /// Loses the device on purpose, if it is one that can be lost.
    fn destroy(&self) {}

    /// Runs `work` while no thread gives the device anything new.
    fn hold(&self, work: &mut dyn FnMut()) {
        work();
    }

    /// Starts a batch of worlds at tick 0. Every column of every row is zero.
    fn start(&self, plan: Arc<Plan>, worlds: &[Founding]) -> Result<Box<dyn Executor>>;

    /// As [`Backend::start`], for worlds that are like the first in all but their seeds.
    fn start_replicates(
        &self,
        plan: Arc<Plan>,
        first: &Founding,
        starts: &Starts,
    ) -> Result<Box<dyn Executor>> {
        self.start(plan, &first.replicates(starts, 0..starts.len()))
    }
}

/// A batch of worlds on a device.
pub trait Executor: Send {
    /// Gives some worlds more room. All that they hold stays, even in the middle of a tick.
    fn grow(&mut self, rooms: &[(usize, Room)]) -> Result<()>;

    /// Sets a whole column of a world that has yet to be set up.
    fn fill(&mut self, _world: usize, _column: ColumnRef, _words: &[u32]) -> Result<()> {
        Err(Error::internal("this executor takes no inputs"))
    }

    /// Spares itself a world that nobody needs any more, even one that has paused. From then on
    /// the world may be reported as [`Status::Faulted`].
    fn abandon(&mut self, _world: usize) {}

    /// Runs every world until it has finished the lease, paused or faulted, and reports on each.
    /// After a pause the same lease is given again: paused worlds go on from the step that
    /// paused, and the others stay as they are. If all the reports are equal, one may serve.
    fn run(&mut self, lease: Lease) -> Result<Vec<Report>>;

    /// Serves [`Lease::Measure`] for some worlds alone, if it can. It never pauses.
    fn measure_some(&mut self, _worlds: Range<usize>) -> Option<Result<Vec<Report>>> {
        None
    }

    /// The state of some worlds, between ticks.
    fn read(&mut self, worlds: Range<usize>) -> Result<Vec<State<'_>>>;

    /// Some rows of one state column, between ticks.
    fn read_column(&mut self, world: usize, at: ColumnRef, rows: Range<usize>) -> Result<Vec<u32>> {
        Ok(self.read(world..world + 1)?[0].tables[at.table.index()][at.column.index()][rows]
            .to_vec())
    }

    /// Where those are, if they are in a device's own memory.
    fn locate(
        &self,
        _world: usize,
        _at: ColumnRef,
        _rows: Range<usize>,
    ) -> Option<Vec<DevicePiece>> {
        None
    }

    /// Gives a world that has not yet run this state, in place of its setup. It has room for it.
    fn load(&mut self, world: usize, state: &State) -> Result<()>;

    /// Whether [`Executor::lend`] hands over its own columns whole, in place of copies of rows.
    /// The free list is copied in any case.
    fn lends_memory(&self) -> bool {
        false
    }

    /// Gives the host some of the first world, between two leases.
    fn lend(&mut self, _loans: &mut [Loan]) -> Result<()> {
        Err(Error::internal("this executor takes no turns with the host"))
    }

    /// Takes back all that it has handed over whole, or else the rows that the host has changed.
    /// The first world is then set up, and stands as the host says.
    fn reclaim(&mut self, _standing: &Standing, _loans: &mut [Loan]) -> Result<()> {
        Err(Error::internal("this executor takes no turns with the host"))
    }

    /// Why the first world faulted, if this executor can tell.
    fn first_fault(&self) -> Option<&FirstFault> {
        None
    }

    /// What it has cost so far to talk to the device.
    fn traffic(&self) -> Traffic {
        Traffic::default()
    }

    /// Starts or stops timing each step, where the executor can. It is off at first.
    fn time_steps(&mut self, _on: bool) {}

    /// Notes each step from now on with a tracer, or stops.
    fn trace(&mut self, _tracer: Option<Tracer>) {}

    /// The seconds spent so far in each step of [`Plan::tick`], if they have been timed.
    fn step_seconds(&self) -> Option<Vec<f64>> {
        None
    }
}

/// Some bytes of a device's memory.
pub struct DevicePiece {
    /// A buffer, of a type that the device's own crate knows.
    pub buffer: Box<dyn std::any::Any + Send>,
    /// The bytes within it.
    pub bytes: Range<u64>,
}

/// A column of the host's, and the rows of it that go to or from an executor.
pub struct Loan<'a> {
    /// What it is a copy of.
    pub place: Place,
    /// It holds at least all the rows of that.
    pub column: &'a mut Column,
    /// Ascending.
    pub rows: Vec<Range<usize>>,
}

/// A column of a world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// One of a table's.
    Column(ColumnRef),
    /// The slots (0) or the generations (1) of the free list.
    Free(usize),
}

/// A world as the host leaves it after its turn, apart from its columns.
#[derive(Clone, Copy, Debug)]
pub struct Standing<'a> {
    /// How many ticks it has finished.
    pub tick: u32,
    /// Its counts. Those of derived tables mean nothing.
    pub books: &'a Books,
    /// Its room, which is no less than it was.
    pub room: &'a Room,
    /// Its seed, parameters and sizes.
    pub constants: &'a [u32],
}

/// How one world begins.
#[derive(Clone, Debug)]
pub struct Founding {
    /// Its seed, parameters and sizes, as the kernels read them.
    pub constants: Vec<u32>,
    /// Its rows and slots.
    pub books: Books,
    /// Its first room.
    pub room: Room,
}

impl Founding {
    /// Its like, with the seed of each of some worlds.
    pub fn replicates(&self, starts: &Starts, worlds: Range<usize>) -> Vec<Self> {
        let seeded = |world| {
            let (mut own, seed) = (self.clone(), starts.seed(world));
            own.constants[..2].copy_from_slice(&[seed as u32, (seed >> 32) as u32]);
            own
        };
        worlds.map(seeded).collect()
    }
}

/// What a world may use without asking. An executor never goes past it, whatever it has to spare.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Room {
    /// The rows of each table.
    pub rows: Vec<u32>,
    /// The records of each counted queue. The room of a bounded one follows from its source's.
    pub records: Vec<u32>,
    /// The length of the free list.
    pub free: u32,
}

/// One of the numbers in a [`Room`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pool {
    /// The rows of a table.
    Rows(TableId),
    /// The records of a counted queue.
    Records(QueueId),
    /// The free list.
    Free,
}

impl Room {
    /// The size of a pool.
    pub fn pool(&mut self, pool: Pool) -> &mut u32 {
        match pool {
            Pool::Rows(table) => &mut self.rows[table.index()],
            Pool::Records(queue) => &mut self.records[queue.index()],
            Pool::Free => &mut self.free,
        }
    }
}

/// The work that the authority grants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lease {
    /// Run the setup steps.
    Setup,
    /// Run whole ticks.
    Ticks {
        /// How many ticks each world will have finished, in all.
        until: u32,
        /// Whether to run the measuring steps after each, and to report events.
        measured: bool,
    },
    /// Run the measuring steps once.
    Measure,
    /// Run some of [`Plan::tick`] once, and report its events. The host keeps the clock.
    Steps {
        /// The first step. It follows a [`crate::plan::Turn`], or begins the tick or a loop.
        start: usize,
        /// The next turn of the host's.
        end: usize,
    },
}

impl Lease {
    /// Whether the report holds the records that are published.
    pub fn keeps_events(self) -> bool {
        matches!(self, Self::Ticks { measured: true, .. } | Self::Steps { .. })
    }
}

/// What one world did in one call of [`Executor::run`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// Why it stopped.
    pub status: Status,
    /// How many ticks it has finished. A tick counts once it is measured, if the lease asks that.
    pub tick: u32,
    /// Its counts now.
    pub books: Books,
    /// A receipt for each change of each barrier, each `Publish` and each `Repeat`, in order.
    pub receipts: Vec<Receipt>,
    /// The plan's readings, for each time that it was measured.
    pub readings: Vec<u32>,
    /// The words of every record that was published, in order, if the lease was measured.
    pub events: Vec<u32>,
}

/// Why a world stopped.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Status {
    /// It has done all that the lease asked.
    #[default]
    Finished,
    /// It stands between ticks with [`Plan::stop`] set, whether or not the lease asked for more.
    /// It can still be measured.
    Stopped,
    /// Its next step needs these pools to be at least this large, and has changed nothing.
    /// A need above [`crate::plan::MOST_ROWS`] may be given as any number above that.
    Paused(Vec<(Pool, u64)>),
    /// A kernel faulted in the tick after those that it has finished. It never runs again, and
    /// its books and rows mean nothing.
    Faulted,
}

/// What a barrier did to one table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Receipt {
    /// The rows that were added.
    pub births: u32,
    /// The rows that were removed.
    pub deaths: u32,
    /// The deaths whose slot had used its last generation.
    pub retired: u32,
    /// The rows that there are afterwards.
    pub rows: u32,
}

/// All that a world is, between ticks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct State<'a> {
    /// How many ticks it has finished.
    pub tick: u32,
    /// Its counts.
    pub books: Books,
    /// The state columns of each table, each as long as the table.
    pub tables: Vec<Vec<Cow<'a, [u32]>>>,
    /// The free list, from the bottom: each id's slot and generation.
    pub free: Cow<'a, [[u32; 2]]>,
}

impl State<'_> {
    /// The same state, borrowing nothing.
    pub fn into_owned(self) -> State<'static> {
        let own = |table: Vec<Cow<[u32]>>| {
            table.into_iter().map(|column| column.into_owned().into()).collect()
        };
        State {
            tick: self.tick,
            books: self.books,
            tables: self.tables.into_iter().map(own).collect(),
            free: self.free.into_owned().into(),
        }
    }
}

/// Counts of the exchanges between host and device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// Compute dispatches.
    pub dispatches: u64,
    /// Times that the host waited for the device.
    pub waits: u64,
    /// Bytes sent to the device.
    pub bytes_uploaded: u64,
    /// Bytes of reports read back.
    pub report_bytes_read: u64,
    /// Bytes of columns read back.
    pub column_bytes_read: u64,
}

impl std::ops::Add for Traffic {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            dispatches: self.dispatches + other.dispatches,
            waits: self.waits + other.waits,
            bytes_uploaded: self.bytes_uploaded + other.bytes_uploaded,
            report_bytes_read: self.report_bytes_read + other.report_bytes_read,
            column_bytes_read: self.column_bytes_read + other.column_bytes_read,
        }
    }
}

/// The first fault of a world, by pass and then by row.
#[derive(Clone, Debug)]
pub struct FirstFault {
    /// The pass, as a position in [`Plan::steps`].
    pub(crate) step: usize,
    pub(crate) row: u32,
    /// The first two columns of the row, which in a table of entities are its id.
    pub(crate) id: [u32; 2],
    pub(crate) fault: Fault,
}
