//! A batch of worlds that are one row each. Their state is a column across worlds, and the lanes
//! of a vector hold different worlds.

mod block;
mod layout;

use std::ops::Range;
use std::slice;
use std::sync::{Mutex, PoisonError};

use myriad_kernel::Result;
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
        worlds: &[Founding],
        chunk_rows: Option<usize>,
    ) -> Self {
        let share = worlds.len().div_ceil(4 * rayon::current_num_threads());
        let usual = share.next_multiple_of(crate::prelude::abi::MOST_LANES).min(MOST_BLOCK_WORLDS);
        let block_worlds = chunk_rows.unwrap_or(usual).clamp(1, MOST_BLOCK_WORLDS);
        let block = |worlds: &[Founding]| {
            let column = |at: usize| match at.checked_sub(layout.first_constant) {
                Some(number) if at < layout.tick => {
                    Words::new(&Vec::from_iter(worlds.iter().map(|world| world.constants[number])))
                }
                _ => Words::new(&[if at == layout.status { FRESH } else { 0 }]),
            };
            Block { worlds: worlds.len(), columns: (0..layout.columns()).map(column).collect() }
        };
        let blocks = worlds.par_chunks(block_worlds).map(block).collect();
        Self { program, layout, block_worlds, blocks, is_timed: false, seconds: None }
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
        let (program, layout, size) = (&self.program, self.layout, self.block_worlds);
        let room = Room { rows: [size as u32].into(), ..Room::default() };
        let founding =
            Founding { books: Books { rows: [0].into(), ..books() }, room, constants: Vec::new() };
        let timed_steps = if self.is_timed { program.plan.steps().count() } else { 0 };
        let mut reports = Vec::new();
        let worlds = self.blocks.iter().map(|block| block.worlds).sum();
        reports.par_extend(rayon::iter::repeat_n(Report::default(), worlds));
        let blocks_each = self.blocks.len().div_ceil(16 * rayon::current_num_threads()).max(1);
        let seconds = Mutex::new(self.seconds.as_deref_mut().unwrap_or_default());
        let shares = self.blocks.par_chunks_mut(blocks_each);
        shares.zip(reports.par_chunks_mut(blocks_each * size)).try_for_each(
            |(blocks, reports)| {
                let mut bench =
                    Bench { program, layout, world: World::new(&program.plan, &founding, None)? };
                bench.world.seconds = vec![0.0; timed_steps];
                for (block, reports) in blocks.iter_mut().zip(reports.chunks_mut(size)) {
                    bench.serve(block, lease, reports);
                }
                let mut sums = seconds.lock().unwrap_or_else(PoisonError::into_inner);
                bench.world.add_tick_seconds(&program.plan, &mut sums);
                Result::Ok(())
            },
        )?;
        Ok(reports)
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
