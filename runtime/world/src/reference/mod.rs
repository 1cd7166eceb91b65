//! The reference executor: plain, sequential and unfused. It is the definition of right.

mod barrier;
mod derived;
mod hostile;
mod index;
mod loans;
mod pass;

use std::ops::Range;
use std::sync::Arc;

use myriad_kernel::ir::{Bound, ColumnId, ColumnRef, Kernel, TableId};
use myriad_kernel::{Fault, Result, passes};
use rayon::prelude::*;

use crate::executor::FirstFault;
use crate::executor::{
    Backend, Books, Executor, Founding, Lease, Loan, Pool, Receipt, Report, Room, Standing, State,
    Status,
};
use crate::plan::{Plan, Step, WORLD_TABLE};
use crate::trace::Tracer;
pub use hostile::Hostile;

/// What a step leaves in scratch that it makes undefined, so that a plan which counts on it fails.
const UNDEFINED: u32 = 0xdead_beef;

/// The device that interprets.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reference;

impl Backend for Reference {
    fn fuses(&self) -> bool {
        false
    }

    fn bytes(&self, plan: &Arc<Plan>, room: &Room) -> u64 {
        // Beside its columns, a row has a mark and a place in a barrier's or an index's lists.
        let tables = plan
            .tables
            .iter()
            .zip(&room.rows)
            .map(|(table, rows)| (table.columns.len() as u64 + 4) * u64::from(*rows));
        let queues = plan.queues.iter().zip(&room.records).map(|(queue, records)| {
            let records = match queue.bound {
                Bound::AtMost(each) => u64::from(each) * u64::from(room.rows[queue.source.index()]),
                Bound::Counted => u64::from(*records),
            };
            records * (queue.words as u64 + 2)
        });
        4 * (tables.chain(queues).sum::<u64>() + 2 * u64::from(room.free))
    }

    fn start(&self, plan: Arc<Plan>, worlds: &[Founding]) -> Result<Box<dyn Executor>> {
        Ok(Box::new(Batch::new(plan, worlds)?))
    }
}

pub(crate) struct Batch {
    program: Program,
    worlds: Vec<World>,
}

struct Program {
    plan: Arc<Plan>,
    steps: Vec<Step>,
    /// For each step, its first run if it has counted queues.
    counters: Vec<Option<Kernel>>,
    tracer: Option<Tracer>,
}

struct World {
    constants: Vec<u32>,
    books: Books,
    room: Room,
    tick: u32,
    /// The step that paused.
    resume_at: Option<usize>,
    is_set_up: bool,
    /// Whether kernels run as on a [`Hostile`] device.
    is_hostile: bool,
    is_abandoned: bool,
    fault: Option<FirstFault>,
    tables: Vec<Vec<Vec<u32>>>,
    /// The rows of each table that are marked dead, ascending.
    dead: Vec<Vec<u32>>,
    queues: Vec<Records>,
    free: Vec<[u32; 2]>,
}

/// The contents of a queue. A kind may have no components, so the count is kept apart.
#[derive(Clone, Default)]
struct Records {
    count: usize,
    words: Vec<u32>,
}

/// Why a step did not finish.
enum Stop {
    Needs(Vec<(Pool, u64)>),
    Fault(TableId, u32, Fault),
}

impl Batch {
    pub fn new(plan: Arc<Plan>, worlds: &[Founding]) -> Result<Self> {
        let mut steps: Vec<Step> = plan.steps().cloned().collect();
        let mut counters = vec![None; steps.len()];
        for (step, counter) in steps.iter_mut().zip(&mut counters) {
            if let Step::Pass(pass) = step {
                pass.kernel = passes::expand(&pass.kernel)?;
                *counter = passes::counting(&pass.kernel)?;
            }
        }
        let worlds = worlds.iter().map(|founding| World::new(&plan, founding)).collect();
        Ok(Self { program: Program { plan, steps, counters, tracer: None }, worlds })
    }

    pub fn fault(&self, world: usize) -> Option<&FirstFault> {
        self.worlds[world].fault.as_ref()
    }
}

impl Executor for Batch {
    fn grow(&mut self, rooms: &[(usize, Room)]) -> Result<()> {
        for (world, room) in rooms {
            self.worlds[*world].room = room.clone();
        }
        Ok(())
    }

    fn fill(&mut self, world: usize, column: ColumnRef, words: &[u32]) -> Result<()> {
        self.worlds[world].column(column).copy_from_slice(words);
        Ok(())
    }

    fn abandon(&mut self, world: usize) {
        self.worlds[world].is_abandoned = true;
    }

    fn run(&mut self, lease: Lease) -> Result<Vec<Report>> {
        Ok(self.worlds.par_iter_mut().map(|world| world.run(&self.program, lease)).collect())
    }

    fn read(&mut self, worlds: Range<usize>) -> Result<Vec<State<'_>>> {
        Ok(self.worlds[worlds].iter().map(|world| world.state(&self.program.plan)).collect())
    }

    fn load(&mut self, world: usize, state: &State) -> Result<()> {
        let world = &mut self.worlds[world];
        (world.tick, world.books, world.is_set_up) = (state.tick, state.books.clone(), true);
        world.free = state.free.to_vec();
        for ((table, saved), rows) in
            world.tables.iter_mut().zip(&state.tables).zip(&state.books.rows)
        {
            for (at, column) in table.iter_mut().enumerate() {
                *column =
                    saved.get(at).map_or_else(|| vec![0; *rows as usize], |saved| saved.to_vec());
            }
        }
        Ok(())
    }

    fn lend(&mut self, loans: &mut [Loan]) -> Result<()> {
        loans.iter_mut().for_each(|loan| self.worlds[0].lend(loan));
        Ok(())
    }

    fn reclaim(&mut self, standing: &Standing, loans: &mut [Loan]) -> Result<()> {
        self.worlds[0].reclaim(&self.program.plan, standing, loans);
        Ok(())
    }

    fn trace(&mut self, tracer: Option<Tracer>) {
        self.program.tracer = tracer;
    }

    fn first_fault(&self) -> Option<&FirstFault> {
        self.fault(0)
    }
}

impl World {
    fn new(plan: &Plan, founding: &Founding) -> Self {
        let tables = plan.tables.iter().zip(&founding.books.rows);
        Self {
            constants: founding.constants.clone(),
            books: founding.books.clone(),
            room: founding.room.clone(),
            tick: 0,
            resume_at: None,
            is_set_up: false,
            is_hostile: false,
            is_abandoned: false,
            fault: None,
            tables: tables
                .map(|(table, rows)| vec![vec![0; *rows as usize]; table.columns.len()])
                .collect(),
            dead: vec![Vec::new(); plan.tables.len()],
            queues: vec![Records::default(); plan.queues.len()],
            free: Vec::new(),
        }
    }

    fn state(&self, plan: &Plan) -> State<'_> {
        let tables = self.tables.iter().zip(&plan.tables);
        let tables = tables.map(|(columns, table)| {
            columns[..table.state_columns].iter().map(Into::into).collect()
        });
        State {
            tick: self.tick,
            books: self.books.public(plan),
            tables: tables.collect(),
            free: (&self.free).into(),
        }
    }

    fn total(&self, column: ColumnId) -> u32 {
        self.tables[WORLD_TABLE.index()][column.index()][0]
    }

    fn has_stopped(&self, plan: &Plan) -> bool {
        self.resume_at.is_none() && plan.stop.is_some_and(|column| self.total(column) != 0)
    }

    fn column(&mut self, at: ColumnRef) -> &mut Vec<u32> {
        &mut self.tables[at.table.index()][at.column.index()]
    }

    fn run(&mut self, program: &Program, lease: Lease) -> Report {
        let mut report = Report::default();
        if let Err(status) = self.serve(program, lease, &mut report) {
            report.status = status;
        } else if self.has_stopped(&program.plan) {
            report.status = Status::Stopped;
        }
        if !lease.keeps_events() {
            report.events.clear();
        }
        Report { tick: self.tick, books: self.books.public(&program.plan), ..report }
    }

    fn serve(
        &mut self,
        program: &Program,
        lease: Lease,
        report: &mut Report,
    ) -> Result<(), Status> {
        if self.fault.is_some() || self.is_abandoned {
            return Err(Status::Faulted);
        }
        let plan = &program.plan;
        let tick = plan.tick_steps();
        match lease {
            Lease::Setup if self.is_set_up => {}
            Lease::Setup => {
                self.run_steps(program, 0..tick.start, report)?;
                self.is_set_up = true;
            }
            Lease::Measure => self.measure(program, report)?,
            Lease::Steps { start, end } => {
                self.run_steps(program, tick.start + start..tick.start + end, report)?
            }
            Lease::Ticks { until, measured } => {
                while self.tick < until && !self.has_stopped(plan) {
                    self.run_steps(program, tick.clone(), report)?;
                    if measured {
                        self.measure(program, report)?;
                    }
                    self.tick += 1;
                }
            }
        }
        Ok(())
    }

    fn measure(&mut self, program: &Program, report: &mut Report) -> Result<(), Status> {
        let end = program.steps.len();
        self.run_steps(program, end - program.plan.measure.len()..end, report)?;
        report.readings.extend(program.plan.readings.iter().map(|column| self.total(*column)));
        Ok(())
    }

    fn run_steps(
        &mut self,
        program: &Program,
        steps: Range<usize>,
        report: &mut Report,
    ) -> Result<(), Status> {
        let mut step = self.resume_at.take().unwrap_or(steps.start);
        while step < steps.end {
            let (began, receipts) = (
                program.tracer.as_ref().map(|tracer| (tracer, std::time::Instant::now())),
                report.receipts.len(),
            );
            let outcome = self.run_step(program, step, report);
            began.into_iter().for_each(|(tracer, began)| {
                tracer.step(
                    &program.plan,
                    &program.steps[step],
                    began,
                    &report.receipts[receipts..],
                )
            });
            step = match outcome {
                Ok(next) => next,
                Err(Stop::Needs(needs)) => {
                    self.resume_at = Some(step);
                    return Err(Status::Paused(needs));
                }
                Err(Stop::Fault(table, row, fault)) => {
                    let columns = &self.tables[table.index()];
                    let id =
                        [0, 1].map(|at| columns.get(at).map_or(0, |column| column[row as usize]));
                    self.fault = Some(FirstFault { step, row, id, fault });
                    return Err(Status::Faulted);
                }
            };
        }
        Ok(())
    }

    /// Returns the step that comes next.
    fn run_step(
        &mut self,
        program: &Program,
        step: usize,
        report: &mut Report,
    ) -> Result<usize, Stop> {
        match &program.steps[step] {
            Step::Pass(pass) => self.pass(pass, program.counters[step].as_ref())?,
            Step::Index(index) => self.index(index),
            Step::Barrier(barrier) => self.barrier(&program.plan, barrier, &mut report.receipts)?,
            Step::Resize(resize) => self.resize(resize)?,
            Step::Sort(sort) => self.sort(sort),
            Step::Scan(scan) => self.scan(scan),
            Step::Host(_) => {}
            Step::Publish(queue) => {
                let Records { count, words } = std::mem::take(&mut self.queues[queue.index()]);
                report.receipts.push(Receipt { births: count as u32, ..Receipt::default() });
                report.events.extend(words);
            }
            Step::Repeat(repeat) => {
                let again = self.total(repeat.again) != 0;
                report.receipts.push(Receipt { rows: again.into(), ..Receipt::default() });
                if again {
                    return Ok(step - repeat.length);
                }
            }
        }
        Ok(step + 1)
    }

    /// Stops unless each pool holds at least so many.
    fn require(&mut self, mut needs: Vec<(Pool, u64)>) -> Result<(), Stop> {
        needs.retain(|(pool, size)| u64::from(*self.room.pool(*pool)) < *size);
        if needs.is_empty() { Ok(()) } else { Err(Stop::Needs(needs)) }
    }
}
