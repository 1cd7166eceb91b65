//! One world, and how it serves a lease.

use std::borrow::Cow;
use std::mem::swap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use myriad_kernel::Result;
use myriad_kernel::ir::{ColumnId, TableId};
use myriad_world::executor::{Books, Founding, Lease, Pool, Report, Room, State, Status};
use myriad_world::plan::{Plan, Step, WORLD_TABLE};

use crate::effort::Effort;
use crate::lasting::Lasting;
use crate::program::Program;
use crate::sharing::Watch;
use crate::spare::Spare;
use crate::storage::Storage;
use crate::team::Team;

pub struct World {
    pub constants: Vec<u32>,
    pub books: Books,
    pub tick: u32,
    pub storage: Storage,
    /// Empty unless the world is running.
    pub spare: Spare,
    /// The seconds spent in each of [`Plan::steps`]. Empty unless steps are being timed.
    pub seconds: Vec<f64>,
    /// Whether the threads have no other world to turn to.
    pub is_whole_batch: bool,
    pub room: Room,
    /// The steady sorts whose results it holds, each with how many buckets there were.
    pub sorted: Vec<(usize, usize)>,
    /// By position, for the passes over few rows.
    pub efforts: Vec<Effort>,
    /// The step that paused.
    resume_at: Option<usize>,
    pub is_set_up: bool,
    pub has_faulted: bool,
}

impl World {
    pub fn new(plan: &Plan, founding: &Founding, lasting: Option<Arc<Lasting>>) -> Result<Self> {
        assert_eq!(founding.constants.len(), plan.constants, "a world has the plan's constants");
        Ok(Self {
            constants: founding.constants.clone(),
            books: founding.books.clone(),
            tick: 0,
            storage: Storage::new(plan, &founding.room, lasting)?,
            spare: Spare::default(),
            seconds: Vec::new(),
            is_whole_batch: false,
            room: founding.room.clone(),
            sorted: Vec::new(),
            efforts: Vec::new(),
            resume_at: None,
            is_set_up: false,
            has_faulted: false,
        })
    }

    pub fn grow(&mut self, plan: &Plan, room: &Room) -> Result<()> {
        self.sorted.clear();
        self.storage.grow(plan, room, &self.books)?;
        self.room.clone_from(room);
        Ok(())
    }

    /// The rows of all its tables: a measure of the work in a tick.
    pub fn size(&self) -> u64 {
        self.books.rows.iter().copied().map(u64::from).sum()
    }

    pub fn rows(&self, table: TableId) -> usize {
        self.books.rows[table.index()] as usize
    }

    /// A column of the world's own table.
    pub fn total(&self, column: ColumnId) -> u32 {
        self.storage.tables[WORLD_TABLE.index()][column.index()][0]
    }

    fn has_stopped(&self, plan: &Plan) -> bool {
        self.resume_at.is_none() && plan.stop.is_some_and(|column| self.total(column) != 0)
    }

    pub fn state(&self, plan: &Plan) -> State<'_> {
        let tables = self.storage.tables.iter().zip(&plan.tables).zip(&self.books.rows);
        let tables = tables.map(|((columns, table), rows)| {
            let state = columns[..table.state_columns].iter();
            state.map(|column| Cow::from(&column[..*rows as usize])).collect()
        });
        State {
            tick: self.tick,
            books: self.books.public(plan),
            tables: tables.collect(),
            free: self.storage.free.as_chunks().0[..self.books.free as usize].into(),
        }
    }

    pub fn load(&mut self, state: &State) {
        self.sorted.clear();
        (self.tick, self.books, self.is_set_up) = (state.tick, state.books.clone(), true);
        self.storage.free.as_chunks_mut().0[..state.free.len()].copy_from_slice(&state.free);
        for (columns, saved) in self.storage.tables.iter_mut().zip(&state.tables) {
            for (column, saved) in columns.iter_mut().zip(saved) {
                column[..saved.len()].copy_from_slice(saved);
            }
        }
    }

    pub fn run(
        &mut self,
        program: &Program,
        lease: Lease,
        team: Team,
        spare: &mut Spare,
    ) -> Result<Report> {
        spare.grow(&program.plan, &self.room)?;
        self.storage.borrow(&program.plan, &self.room, &mut spare.lent)?;
        swap(&mut self.spare, spare);
        let mut report = Report::default();
        let status = match self.serve(program, lease, team, &mut report) {
            Ok(()) if self.has_stopped(&program.plan) => Status::Stopped,
            Ok(()) => Status::Finished,
            Err(status) => status,
        };
        swap(&mut self.spare, spare);
        self.storage.give_back(&mut spare.lent);
        if !self.is_whole_batch {
            // Their columns have gone back to the thread.
            self.sorted.clear();
        }
        self.has_faulted = status == Status::Faulted;
        Ok(Report { status, tick: self.tick, books: self.books.public(&program.plan), ..report })
    }

    fn serve(
        &mut self,
        program: &Program,
        lease: Lease,
        team: Team,
        report: &mut Report,
    ) -> Result<(), Status> {
        if self.has_faulted {
            return Err(Status::Faulted);
        }
        // Kernels rely on this for safety. From here on, barriers keep it true.
        let fits = self.books.rows.iter().zip(&self.room.rows).all(|(rows, room)| rows <= room);
        assert!(fits, "a world has room for its rows");
        let plan = &program.plan;
        let tick = plan.tick_steps();
        match lease {
            Lease::Setup if self.is_set_up => {}
            Lease::Setup => {
                self.run_steps(program, 0..tick.start, false, team, report)?;
                self.is_set_up = true;
            }
            Lease::Measure => self.measure(program, team, report)?,
            Lease::Steps { start, end } => {
                self.run_steps(program, tick.start + start..tick.start + end, true, team, report)?;
            }
            Lease::Ticks { until, measured } => {
                while self.tick < until && !self.has_stopped(plan) {
                    let is_shared = team.sized_for(self.size() as usize).is_shared()
                        || self.efforts.iter().any(Effort::is_shared);
                    let _watch = (is_shared && self.is_whole_batch).then(Watch::begin);
                    self.run_steps(program, tick.clone(), measured, team, report)?;
                    if measured {
                        self.measure(program, team, report)?;
                    }
                    self.tick += 1;
                }
            }
        }
        Ok(())
    }

    fn measure(
        &mut self,
        program: &Program,
        team: Team,
        report: &mut Report,
    ) -> Result<(), Status> {
        let plan = &program.plan;
        self.run_steps(program, plan.measure_steps(), false, team, report)?;
        report.readings.extend(plan.readings.iter().map(|column| self.total(*column)));
        Ok(())
    }

    /// Runs a range of [`Plan::steps`], or what is left of it after a pause.
    pub fn run_steps(
        &mut self,
        program: &Program,
        steps: Range<usize>,
        keeps_events: bool,
        team: Team,
        report: &mut Report,
    ) -> Result<(), Status> {
        let plan = &program.plan;
        let mut position = self.resume_at.take().unwrap_or(steps.start);
        while let Some(step) = plan.steps().nth(position).filter(|_| position < steps.end) {
            let started = (!self.seconds.is_empty() || program.tracer.is_some()).then(Instant::now);
            let receipts = report.receipts.len();
            let (mut done, mut back) = (1, 0);
            let outcome = match step {
                Step::Pass(pass) => self.pass(program, position, pass, team),
                Step::Barrier(barrier) => self.barrier(plan, barrier, team, &mut report.receipts),
                Step::Index(_) => {
                    done = self.index_steps(program, position..steps.end, team);
                    Ok(())
                }
                Step::Resize(resize) => self.resize(resize),
                Step::Host(_) => Ok(()),
                Step::Sort(sort) if !self.tick.is_multiple_of(sort.needed_every) => {
                    done = 2;
                    Ok(())
                }
                Step::Sort(sort) => {
                    let mark = (position, self.rows(sort.starts.table));
                    if !self.sorted.contains(&mark) {
                        self.sort(sort, team);
                        self.sorted.retain(|(own, _)| *own != position);
                        self.sorted
                            .extend(program.steady_sorts.contains(&position).then_some(mark));
                    }
                    Ok(())
                }
                Step::Scan(scan) => {
                    self.scan(scan, team);
                    Ok(())
                }
                Step::Publish(queue) => {
                    self.publish(*queue, keeps_events, report);
                    Ok(())
                }
                Step::Repeat(repeat) => {
                    back = if self.repeat(repeat, report) { repeat.length + 1 } else { 0 };
                    Ok(())
                }
            };
            if let Some((tracer, started)) = program.tracer.as_ref().zip(started) {
                tracer.step(plan, step, started, &report.receipts[receipts..]);
            }
            if let Some(started) = started.filter(|_| !self.seconds.is_empty()) {
                let share = started.elapsed().as_secs_f64() / done as f64;
                self.seconds[position..][..done].iter_mut().for_each(|seconds| *seconds += share);
            }
            outcome.inspect_err(|_| self.resume_at = Some(position))?;
            position = position + done - back;
        }
        Ok(())
    }

    /// Adds the seconds in each step of [`Plan::tick`] to `sums`.
    pub fn add_tick_seconds(&self, plan: &Plan, sums: &mut [f64]) {
        let tick = self.seconds.iter().skip(plan.setup.len());
        sums.iter_mut().zip(tick).for_each(|(sum, seconds)| *sum += seconds);
    }

    /// Pauses unless each pool holds at least so many.
    pub fn require(&mut self, mut needs: Vec<(Pool, u64)>) -> Result<(), Status> {
        needs.retain(|(pool, size)| u64::from(*self.room.pool(*pool)) < *size);
        if needs.is_empty() { Ok(()) } else { Err(Status::Paused(needs)) }
    }
}
