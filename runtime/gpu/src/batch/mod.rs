//! A batch of worlds on the device: the executor.

mod lease;
mod loans;
mod outcome;
mod pace;
mod recorder;
mod rounds;
mod schedule;
mod state;
mod timer;
mod witness;

use std::ops::Range;
use std::sync::Arc;

use myriad_kernel::ir::ColumnRef;
use myriad_kernel::{Error, Result};
use myriad_world::executor::{
    DevicePiece, Executor, Founding, Lease, Loan, Pool, Report, Room, Standing, State, Traffic,
};
use myriad_world::plan::{Plan, Step};
use myriad_world::trace::Tracer;

use crate::device::Device;
use crate::dispatch::Dispatch;
use crate::program::Program;
use crate::stage::Stage;
use crate::stages;
use crate::storage::{
    Array, Chunks, Heap, Layout, Packing, PoolField, PoolId, Reader, Sizes, Sizing,
};
use outcome::Cursor;
use recorder::Recorder;
use rounds::Rounds;

pub struct Batch {
    device: Arc<Device>,
    plan: Arc<Plan>,
    program: Program,
    heap: Heap,
    recorder: Recorder,
    reader: Reader,
    worlds: Vec<World>,
    /// What each world may use of each pool, and what it holds there between ticks.
    rooms: Sizes,
    used: Sizes,
    loops: Vec<Rounds>,
    /// How many words of events the last leg had.
    event_words: u64,
    /// The columns that the last `read` lent out.
    mirror: Vec<u32>,
    traffic: Traffic,
    /// An error that left the device's words in doubt. Every later call repeats it.
    failure: Option<Error>,
}

/// What the host knows of a world between calls.
#[derive(Clone, Default)]
struct World {
    slots: u32,
    tick: u32,
    cursor: Cursor,
    is_set_up: bool,
    is_faulted: bool,
    /// Whether [`Plan::stop`] is set. It still finishes its tick.
    is_told_to_stop: bool,
}

impl Batch {
    pub fn new(
        device: Arc<Device>,
        plan: Arc<Plan>,
        sizing: Sizing,
        foundings: &[Founding],
    ) -> Result<Self> {
        let program = Program::new(&plan)?;
        let rooms = Sizes::of_rooms(&plan, foundings.iter().map(|founding| &founding.room));
        let (layout, stages) = arrange(&device, (&plan, &program), &rooms, sizing)?;
        let heap = Heap::new(&device, layout)?;
        let mut batch = Self {
            recorder: Recorder::new(&device, &program, &stages, &heap)?,
            reader: Reader::default(),
            worlds: vec![World::default(); foundings.len()],
            used: Sizes::zeros(&plan, foundings.len()),
            loops: vec![Rounds::default(); program.loops.len()],
            event_words: 0,
            mirror: Vec::new(),
            traffic: Traffic::default(),
            failure: None,
            device,
            plan,
            program,
            heap,
            rooms,
        };
        for at in 0..batch.plan.constants {
            let column: Vec<u32> =
                foundings.iter().map(|founding| founding.constants[at]).collect();
            batch.write(Array::Constants, (at * column.len()) as u64, &column)?;
        }
        for (world, founding) in foundings.iter().enumerate() {
            batch.set_books(world, &founding.books);
        }
        batch.write_books(0..foundings.len())?;
        batch.write_chunks()?;
        batch.write_rooms()?;
        Ok(batch)
    }

    /// Runs `work`, after whose failure the batch cannot be trusted.
    fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        self.mirror = Vec::new();
        let outcome = self.device.clone().checked(|| work(self));
        outcome.inspect_err(|error| self.failure = Some(error.clone()))
    }

    fn write(&mut self, array: Array, start: u64, words: &[u32]) -> Result<()> {
        self.heap.write(&self.device, &mut self.traffic, (array, start), words)
    }

    /// Tells the device which world has which chunks.
    fn write_chunks(&mut self) -> Result<()> {
        let layout = &self.heap.layout;
        let owners: Vec<u32> = layout.pools.iter().flat_map(|pool| pool.owners()).collect();
        let spans = layout.pools.iter().flat_map(|pool| pool.spans());
        let firsts: Vec<u32> = spans.map(|span| span.start).collect();
        self.write(Array::Books, layout.pool_field(PoolField::First, PoolId(0)), &firsts)?;
        self.write(Array::Owners, 0, &owners)
    }

    fn write_rooms(&mut self) -> Result<()> {
        let start = self.heap.layout.pool_field(PoolField::Room, PoolId(0));
        self.heap.write(&self.device, &mut self.traffic, (Array::Books, start), self.rooms.words())
    }
}

/// A layout whose stages the device can all bind, and those stages.
fn arrange(
    device: &Device,
    (plan, program): (&Arc<Plan>, &Program),
    rooms: &Sizes,
    sizing: Sizing,
) -> Result<(Layout, Vec<Vec<Stage>>)> {
    let packed = |packing| {
        let layout = Layout::new(plan.clone(), rooms, sizing, packing)?;
        let stages = stages::of(program, &layout, device.summary.storage_buffers as usize);
        stages.iter().flatten().try_for_each(|stage| Dispatch::check(device, stage))?;
        Ok((layout, stages))
    };
    packed(Packing::ByPool).or_else(|_| packed(Packing::Tight))
}

impl Executor for Batch {
    fn grow(&mut self, grown: &[(usize, Room)]) -> Result<()> {
        let mut rooms = self.rooms.clone();
        for (world, room) in grown {
            rooms.set_room(&self.plan, *world, room);
        }
        // A size that the device could not bind is refused here, with the batch intact.
        let Layout { sizing, pools, .. } = &self.heap.layout;
        let must_move = Chunks::of_all(&self.plan, &rooms, *sizing)? != *pools;
        let arrange = || arrange(&self.device, (&self.plan, &self.program), &rooms, *sizing);
        let arranged = must_move.then(arrange).transpose()?;
        self.attempt(|batch| {
            batch.rooms = rooms;
            if let Some((layout, stages)) = arranged {
                batch.heap.relocate(&batch.device, &mut batch.traffic, layout)?;
                batch.recorder.bind(&batch.device, &stages, &batch.heap)?;
                batch.write_chunks()?;
            }
            batch.write_rooms()
        })
    }

    fn fill(&mut self, world: usize, at: ColumnRef, words: &[u32]) -> Result<()> {
        let layout = &self.heap.layout;
        let first = layout.pool(layout.pool_id(Pool::Rows(at.table))).first(world);
        self.attempt(|batch| batch.write(Array::column(at.table, at.column), first.into(), words))
    }

    fn abandon(&mut self, world: usize) {
        self.worlds[world].is_faulted = true;
    }

    fn run(&mut self, lease: Lease) -> Result<Vec<Report>> {
        self.attempt(|batch| batch.serve(lease))
    }

    fn read(&mut self, worlds: Range<usize>) -> Result<Vec<State<'_>>> {
        self.mirror = self.attempt(|batch| batch.download(worlds.clone()))?;
        Ok(self.mirrored_states(worlds))
    }

    fn read_column(&mut self, world: usize, at: ColumnRef, rows: Range<usize>) -> Result<Vec<u32>> {
        self.attempt(|batch| {
            batch.traffic.column_bytes_read += 4 * rows.len() as u64;
            batch.reader.read(&batch.device, &mut batch.traffic, batch.heap.rows(world, at, rows))
        })
    }

    fn locate(&self, world: usize, at: ColumnRef, rows: Range<usize>) -> Option<Vec<DevicePiece>> {
        let pieces = self.heap.rows(world, at, rows).into_iter();
        Some(
            pieces
                .map(|own| DevicePiece {
                    buffer: Box::new(own.buffer.clone()),
                    bytes: 4 * own.words.start..4 * own.words.end,
                })
                .collect(),
        )
    }

    fn load(&mut self, world: usize, state: &State) -> Result<()> {
        self.attempt(|batch| batch.upload(world, state))
    }

    fn lend(&mut self, loans: &mut [Loan]) -> Result<()> {
        self.attempt(|batch| batch.download_rows(loans))
    }

    fn reclaim(&mut self, standing: &Standing, loans: &mut [Loan]) -> Result<()> {
        if Sizes::of_rooms(&self.plan, [standing.room].into_iter()).words() != self.rooms.words() {
            self.grow(&[(0, standing.room.clone())])?;
        }
        self.attempt(|batch| batch.upload_rows(standing, loans))
    }

    fn traffic(&self) -> Traffic {
        let bytes_uploaded = self.traffic.bytes_uploaded + self.recorder.bytes_uploaded;
        Traffic { bytes_uploaded, ..self.traffic }
    }

    fn trace(&mut self, tracer: Option<Tracer>) {
        if tracer.is_some() != self.recorder.timer.tracing.is_some() {
            self.time_steps(tracer.is_some());
        }
        let name = |step: &Step| {
            (if step.changes().is_empty() { "pass" } else { "merge" }, step.describe(&self.plan))
        };
        self.recorder.timer.tracing =
            tracer.map(|tracer| (tracer, self.plan.tick.iter().map(name).collect()));
    }

    fn time_steps(&mut self, on: bool) {
        self.recorder.timer.switch(&self.device, self.program.tick.clone(), on);
    }

    fn step_seconds(&self) -> Option<Vec<f64>> {
        self.recorder.timer.seconds()
    }
}
