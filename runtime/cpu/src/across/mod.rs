//! A batch of worlds that are one row each. Their state is a column across worlds, and the lanes
//! of a vector hold different worlds.

mod block;
mod layout;

use std::ops::Range;
use std::slice;
use std::sync::{Mutex, PoisonError};

use myriad_kernel::Result;
use myriad_world::PerWorld;
use myriad_world::executor::{Books, Executor, Founding, Lease, Report, Room, State};
use myriad_world::plan::WORLD_TABLE;
use myriad_world::trace::Tracer;
use rayon::prelude::*;

use crate::program::Program;
use crate::world::World;
use block::{Bench, Block, FRESH, RESTING, Words, books};
pub use layout::Layout;

/// A block runs its whole lease at once, and this many worlds stay in the nearest caches.
const MOST_BLOCK_WORLDS: usize = 512;

pub struct Across {
    /// The transposed plan.
    program: Program,
    layout: Layout,
    block_worlds: usize,
    blocks: Vec<Block>,
    is_timed: bool,
    /// The seconds in each step of a tick.
    seconds: Option<Vec<f64>>,
}

impl Across {
    pub fn new(
        program: Program,
        layout: Layout,
        worlds: usize,
        foundings: impl Fn(Range<usize>) -> Vec<Founding> + Sync,
        chunk_rows: Option<usize>,
    ) -> Self {
        let share = worlds.div_ceil(4 * rayon::current_num_threads());
        let usual = share.next_multiple_of(crate::prelude::abi::MOST_LANES).min(MOST_BLOCK_WORLDS);
        let block_worlds = chunk_rows.unwrap_or(usual).clamp(1, MOST_BLOCK_WORLDS);
        let block = |first: usize| {
            let worlds = foundings(first..worlds.min(first + block_worlds));
            let column = |at: usize| match at.checked_sub(layout.first_constant) {
                Some(number) if at < layout.tick => {
                    Words::new(&Vec::from_iter(worlds.iter().map(|world| world.constants[number])))
                }
                _ => Words::new(&[if at == layout.status { FRESH } else { 0 }]),
            };
            Block { worlds: worlds.len(), columns: (0..layout.columns()).map(column).collect() }
        };
        let blocks = (0..worlds).into_par_iter().step_by(block_worlds).map(block).collect();
        Self { program, layout, block_worlds, blocks, is_timed: false, seconds: None }
    }

    fn serve(&mut self, blocks: Range<usize>, lease: Lease) -> Result<PerWorld<Report>> {
        let (program, layout) = (&self.program, self.layout);
        let room = Room { rows: [self.block_worlds as u32].into(), ..Room::default() };
        let founding =
            Founding { books: Books { rows: [0].into(), ..books() }, room, constants: Vec::new() };
        let timed_steps = if self.is_timed { program.plan.steps().count() } else { 0 };
        let blocks_each = blocks.len().div_ceil(16 * rayon::current_num_threads()).max(1);
        let seconds = Mutex::new(self.seconds.as_deref_mut().unwrap_or_default());
        let share = |blocks: &mut [Block]| {
            let world = World::new(&program.plan, &founding, None)?;
            let (mut bench, mut all) = (Bench { program, layout, world }, PerWorld::default());
            bench.world.seconds = vec![0.0; timed_steps];
            let mut reports = Vec::new();
            for block in blocks {
                reports.resize(block.worlds, Report { books: books(), ..Report::default() });
                reports.iter_mut().for_each(|report| report.readings.clear());
                bench.serve(block, lease, &mut reports);
                reports.iter().for_each(|report| all.push(report));
            }
            let mut sums = seconds.lock().unwrap_or_else(PoisonError::into_inner);
            bench.world.add_tick_seconds(&program.plan, &mut sums);
            Ok(all)
        };
        let shares = self.blocks[blocks].par_chunks_mut(blocks_each).map(share);
        let mut all = PerWorld::default();
        shares.collect::<Result<Vec<_>>>()?.into_iter().for_each(|share| all.append(share));
        Ok(all)
    }

    fn state(&self, world: usize) -> State<'_> {
        let (block, world) = (&self.blocks[world / self.block_worlds], world % self.block_worlds);
        let columns = &block.columns[..self.program.plan.table(WORLD_TABLE).state_columns];
        State {
            tick: *block.columns[self.layout.tick].of(world),
            books: books(),
            tables: vec![
                columns.iter().map(|words| slice::from_ref(words.of(world)).into()).collect(),
            ],
            free: Default::default(),
        }
    }
}

impl Executor for Across {
    /// Such worlds never ask for room, and have no use for it.
    fn grow(&mut self, _: &[(usize, Room)]) -> Result<()> {
        Ok(())
    }

    fn abandon(&mut self, world: usize) {
        let block = &mut self.blocks[world / self.block_worlds];
        block.set(self.layout.status, world % self.block_worlds, crate::prelude::abi::FAULTED);
    }

    fn run(&mut self, lease: Lease) -> Result<Vec<Report>> {
        self.serve(0..self.blocks.len(), lease).map(PerWorld::into_held)
    }

    fn measure_some(&mut self, worlds: Range<usize>) -> Option<Result<Vec<Report>>> {
        let blocks = worlds.start / self.block_worlds..worlds.end.div_ceil(self.block_worlds);
        let first = blocks.start * self.block_worlds;
        let reports = self.serve(blocks, Lease::Measure);
        Some(reports.map(|reports| worlds.map(|world| reports[world - first].clone()).collect()))
    }

    fn read(&mut self, worlds: Range<usize>) -> Result<Vec<State<'_>>> {
        Ok(worlds.map(|world| self.state(world)).collect())
    }

    fn load(&mut self, world: usize, state: &State) -> Result<()> {
        let (block, world) =
            (&mut self.blocks[world / self.block_worlds], world % self.block_worlds);
        let own = state.tables[WORLD_TABLE.index()].iter().map(|column| column[0]).enumerate();
        let added = [(self.layout.tick, state.tick), (self.layout.status, RESTING)];
        own.chain(added).for_each(|(column, word)| block.set(column, world, word));
        Ok(())
    }

    fn trace(&mut self, tracer: Option<Tracer>) {
        self.program.tracer = tracer;
    }

    fn time_steps(&mut self, on: bool) {
        self.is_timed = on;
        if on {
            self.seconds.get_or_insert_with(|| vec![0.0; self.program.plan.tick.len()]);
        }
    }

    fn step_seconds(&self) -> Option<Vec<f64>> {
        self.seconds.clone()
    }
}
