//! A batch of worlds, and how they share the threads.

use std::ops::Range;

use myriad_kernel::Result;
use myriad_world::executor::{Executor, Founding, Lease, Report, Room, State};
use rayon::prelude::*;

use crate::program::Program;
use crate::team::Team;
use crate::world::World;

pub struct Batch {
    program: Program,
    worlds: Vec<World>,
    chunk_rows: Option<usize>,
}

impl Batch {
    pub fn new(program: Program, worlds: &[Founding], chunk_rows: Option<usize>) -> Result<Self> {
        let worlds = worlds.iter().map(|founding| World::new(&program.plan, founding));
        Ok(Self { worlds: worlds.collect::<Result<_>>()?, program, chunk_rows })
    }
}

impl Executor for Batch {
    fn grow(&mut self, rooms: &[(usize, Room)]) -> Result<()> {
        rooms
            .iter()
            .try_for_each(|(world, room)| self.worlds[*world].grow(&self.program.plan, room))
    }

    fn run(&mut self, lease: Lease) -> Result<Vec<Report>> {
        let threads = rayon::current_num_threads();
        let all: u64 = self.worlds.iter().map(World::size).sum();
        let run = |world: &mut World| {
            // A world that is a small part of the batch runs alone, and stays in one core's cache.
            let is_small = world.size() * 2 * threads as u64 <= all;
            let threads = if is_small { 1 } else { threads };
            world.run(&self.program, lease, Team { threads, chunk_rows: self.chunk_rows })
        };
        Ok(if threads == 1 || self.worlds.len() == 1 {
            self.worlds.iter_mut().map(run).collect()
        } else {
            self.worlds.par_iter_mut().with_max_len(16).map(run).collect()
        })
    }

    fn read(&mut self, worlds: Range<usize>) -> Result<Vec<State<'_>>> {
        Ok(self.worlds[worlds].iter().map(|world| world.state(&self.program.plan)).collect())
    }

    fn load(&mut self, world: usize, state: &State) -> Result<()> {
        self.worlds[world].load(state);
        Ok(())
    }
}
