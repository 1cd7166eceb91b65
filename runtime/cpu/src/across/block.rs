//! Some worlds of one row each, and how they serve a lease together.

use myriad_world::executor::{Books, Lease, Report, Status};
use myriad_world::plan::WORLD_TABLE;

use super::layout::Layout;
use crate::prelude::abi::{FAULTED, RUNNING};
use crate::program::Program;
use crate::serving::Serving;
use crate::spare::Spare;
use crate::team::Team;
use crate::world::World;

/// The status of a world that has yet to be set up.
pub const FRESH: u32 = FAULTED + 1;
/// The status of any other world that does not take part in the present steps.
pub const RESTING: u32 = FAULTED + 2;

/// A word for each world, or one for them all, as is usual for parameters, ticks and scratch.
pub struct Words(Box<[u32]>);

impl Words {
    pub fn new(words: &[u32]) -> Self {
        let differences = words.iter().fold(0, |any, word| any | word ^ words[0]);
        Self(words[..if differences == 0 { 1 } else { words.len() }].into())
    }

    fn set_all(&mut self, words: &[u32]) {
        match self.0.len() == words.len() {
            true => self.0.copy_from_slice(words),
            false => *self = Self::new(words),
        }
    }

    pub fn of(&self, world: usize) -> &u32 {
        &self.0[world.min(self.0.len() - 1)]
    }

    fn copy_to(&self, words: &mut [u32]) {
        match *self.0 {
            [all] => words.fill(all),
            _ => words.copy_from_slice(&self.0),
        }
    }
}

pub struct Block {
    pub worlds: usize,
    pub columns: Vec<Words>,
}

impl Block {
    pub fn set(&mut self, column: usize, world: usize, word: u32) {
        let words = &mut self.columns[column].0;
        if words.len() < self.worlds && words[0] != word {
            *words = vec![words[0]; self.worlds].into();
        }
        words[world.min(words.len() - 1)] = word;
    }
}

/// A thread's place to run blocks: a world of the transposed plan, with a row for each real one.
pub struct Bench<'a> {
    pub program: &'a Program,
    pub layout: Layout,
    pub world: World,
}

impl Bench<'_> {
    /// Serves a lease, and fills in a report for each world.
    pub fn serve(&mut self, block: &mut Block, lease: Lease, reports: &mut [Report]) {
        self.world.books.rows[WORLD_TABLE.index()] = block.worlds as u32;
        for (at, words) in block.columns.iter().enumerate() {
            words.copy_to(self.column_mut(at));
        }
        let plan = &self.program.plan;
        let tick = plan.tick_steps();
        match lease {
            Lease::Setup => {
                self.wake(|status| status == FRESH);
                self.run(0..tick.start);
            }
            Lease::Steps { .. } => unreachable!("the host has no turn in such a plan"),
            Lease::Measure => {
                self.wake(|status| status != FAULTED);
                self.measure(reports);
            }
            Lease::Ticks { until, measured } => {
                while self.begin_tick(until) {
                    self.run(tick.clone());
                    if measured {
                        self.measure(reports);
                    }
                    let [ticks, statuses] = self.pair(self.layout.tick);
                    let worlds = ticks.iter_mut().zip(statuses);
                    worlds.for_each(|(tick, status)| *tick += u32::from(*status == RUNNING));
                }
            }
        }
        let statuses = self.column_mut(self.layout.status).iter_mut();
        statuses.for_each(|status| *status = if *status == RUNNING { RESTING } else { *status });
        // Neither scratch nor a constant has anything new to keep.
        let state = 0..plan.table(WORLD_TABLE).state_columns;
        for at in state.chain([self.layout.tick, self.layout.status]) {
            block.columns[at].set_all(self.column(at));
        }
        self.report(reports);
    }

    fn column(&self, at: usize) -> &[u32] {
        &self.world.storage.tables[WORLD_TABLE.index()][at][..self.world.rows(WORLD_TABLE)]
    }

    fn column_mut(&mut self, at: usize) -> &mut [u32] {
        let worlds = self.world.rows(WORLD_TABLE);
        &mut self.world.storage.tables[WORLD_TABLE.index()][at][..worlds]
    }

    /// A column, and the statuses.
    fn pair(&mut self, at: usize) -> [&mut [u32]; 2] {
        let worlds = self.world.rows(WORLD_TABLE);
        let table = &mut self.world.storage.tables[WORLD_TABLE.index()];
        let pair = table.get_disjoint_mut([at, self.layout.status]).expect("they differ");
        pair.map(|column| &mut column[..worlds])
    }

    fn wake(&mut self, is_woken: impl Fn(u32) -> bool) {
        let statuses = self.column_mut(self.layout.status).iter_mut();
        statuses.for_each(|status| *status = if is_woken(*status) { RUNNING } else { *status });
    }

    /// Rests the running worlds whose word in a column is too high.
    fn rest_from(&mut self, column: usize, limit: u32) {
        let [words, statuses] = self.pair(column);
        for (word, status) in words.iter().zip(statuses) {
            *status = if *word >= limit && *status == RUNNING { RESTING } else { *status };
        }
    }

    /// Whether any world runs another tick.
    fn begin_tick(&mut self, until: u32) -> bool {
        self.wake(|status| status != FAULTED);
        self.rest_from(self.layout.tick, until);
        if let Some(stop) = self.program.plan.stop {
            self.rest_from(stop.index(), 1);
        }
        self.column(self.layout.status).contains(&RUNNING)
    }

    fn run(&mut self, steps: std::ops::Range<usize>) {
        let mut serving = Serving {
            world: &mut self.world,
            program: self.program,
            spare: &mut Spare::default(),
            team: Team { threads: 1, chunk_rows: None },
            report: Report::default(),
        };
        let outcome = serving.steps(steps, false);
        outcome.expect("these steps never pause, and leave their faults in the statuses");
    }

    fn measure(&mut self, reports: &mut [Report]) {
        let plan = &self.program.plan;
        self.run(plan.measure_steps());
        let columns = Vec::from_iter(plan.readings.iter().map(|at| self.column(at.index())));
        for (world, status) in self.column(self.layout.status).iter().enumerate() {
            if *status == RUNNING {
                reports[world].readings.extend(columns.iter().map(|column| column[world]));
            }
        }
    }

    fn report(&self, reports: &mut [Report]) {
        let [statuses, ticks] = [self.layout.status, self.layout.tick].map(|at| self.column(at));
        let stops = self.program.plan.stop.map(|stop| self.column(stop.index()));
        for (world, report) in reports.iter_mut().enumerate() {
            report.tick = ticks[world];
            report.status = match statuses[world] {
                FAULTED => Status::Faulted,
                _ if stops.is_some_and(|stops| stops[world] != 0) => Status::Stopped,
                _ => Status::Finished,
            };
        }
    }
}

/// The books of each world.
pub fn books() -> Books {
    Books { rows: [1].into(), slots: 0, free: 0 }
}
