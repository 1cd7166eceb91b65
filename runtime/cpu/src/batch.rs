//! A batch of worlds, and how they share the threads.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use myriad_kernel::Result;
use myriad_kernel::ir::ColumnRef;
use myriad_world::executor::{Executor, Founding, Lease, Loan, Report, Room, Standing, State};
use myriad_world::trace::Tracer;
use rayon::prelude::*;

use crate::lasting::Lasting;
use crate::program::Program;
use crate::serving::Serving;
use crate::spare::Spare;
use crate::team::Team;
use crate::world::World;

pub struct Batch {
    program: Program,
    worlds: Vec<World>,
    chunk_rows: Option<usize>,
    /// As many as there have been worlds running at once.
    spares: Mutex<Vec<Spare>>,
    /// The seconds in each step of a tick, before timing last started or stopped.
    seconds: Option<Vec<f64>>,
}

impl Batch {
    pub fn new(program: Program, worlds: &[Founding], chunk_rows: Option<usize>) -> Result<Self> {
        let lasting =
            (worlds.len() > 1).then(|| Arc::new(Lasting::of(&program.plan, &program.joins)));
        let worlds =
            worlds.par_iter().map(|founding| World::new(&program.plan, founding, lasting.clone()));
        let mut worlds: Vec<World> = worlds.collect::<Result<_>>()?;
        if let [only] = &mut worlds[..] {
            only.is_whole_batch = true;
        }
        Ok(Self { program, worlds, chunk_rows, spares: Mutex::default(), seconds: None })
    }
}

impl Executor for Batch {
    fn grow(&mut self, rooms: &[(usize, Room)]) -> Result<()> {
        rooms
            .iter()
            .try_for_each(|(world, room)| self.worlds[*world].grow(&self.program.plan, room))
    }

    fn fill(&mut self, world: usize, at: ColumnRef, words: &[u32]) -> Result<()> {
        self.worlds[world].forget_results();
        let table = &mut self.worlds[world].storage.tables[at.table.index()];
        table[at.column.index()][..words.len()].copy_from_slice(words);
        Ok(())
    }

    fn abandon(&mut self, world: usize) {
        self.worlds[world].has_faulted = true;
    }

    fn run(&mut self, lease: Lease) -> Result<Vec<Report>> {
        let threads = rayon::current_num_threads();
        let all: u64 = self.worlds.iter().map(World::size).sum();
        let spares = || self.spares.lock().unwrap_or_else(PoisonError::into_inner);
        let run = |world: &mut World| {
            // A world that is a small part of the batch runs alone, and stays in one core's cache.
            let is_small = world.size() * 2 * threads as u64 <= all;
            let threads = if is_small { 1 } else { threads };
            let (team, mut spare) =
                (Team { threads, chunk_rows: self.chunk_rows }, spares().pop().unwrap_or_default());
            let (program, report) = (&self.program, Report::default());
            let report = Serving { world, program, spare: &mut spare, team, report }.run(lease);
            spares().push(spare);
            report
        };
        if threads == 1 || self.worlds.len() == 1 {
            self.worlds.iter_mut().map(run).collect()
        } else {
            self.worlds.par_iter_mut().with_max_len(16).map(run).collect()
        }
    }

    fn read(&mut self, worlds: Range<usize>) -> Result<Vec<State<'_>>> {
        Ok(self.worlds[worlds].iter().map(|world| world.state(&self.program.plan)).collect())
    }

    fn load(&mut self, world: usize, state: &State) -> Result<()> {
        self.worlds[world].load(state);
        Ok(())
    }

    fn lends_memory(&self) -> bool {
        true
    }

    fn lend(&mut self, loans: &mut [Loan]) -> Result<()> {
        loans.iter_mut().for_each(|loan| self.worlds[0].storage.lend(loan));
        Ok(())
    }

    fn reclaim(&mut self, standing: &Standing, loans: &mut [Loan]) -> Result<()> {
        self.worlds[0].reclaim(&self.program.plan, standing, loans)
    }

    fn trace(&mut self, tracer: Option<Tracer>) {
        self.program.tracer = tracer;
    }

    fn time_steps(&mut self, on: bool) {
        self.seconds = self.step_seconds();
        let plan = &self.program.plan;
        if on {
            self.seconds.get_or_insert_with(|| vec![0.0; plan.tick.len()]);
        }
        let steps = if on { plan.steps().count() } else { 0 };
        self.worlds.iter_mut().for_each(|world| world.seconds = vec![0.0; steps]);
    }

    fn step_seconds(&self) -> Option<Vec<f64>> {
        let mut sums = self.seconds.clone()?;
        for world in &self.worlds {
            world.add_tick_seconds(&self.program.plan, &mut sums);
        }
        Some(sums)
    }
}
