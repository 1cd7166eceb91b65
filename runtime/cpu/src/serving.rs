//! How a world serves a lease: its ticks, and the steps of each in turn.

use std::ops::Range;
use std::time::Instant;

use myriad_kernel::Result;
use myriad_world::executor::{Lease, Report, Status};
use myriad_world::plan::{Plan, Step};

use crate::effort::Effort;
use crate::program::Program;
use crate::sharing::Watch;
use crate::spare::Spare;
use crate::team::Team;
use crate::world::World;

/// A world with all that it needs to run steps.
pub struct Serving<'a> {
    pub world: &'a mut World,
    pub program: &'a Program,
    pub spare: &'a mut Spare,
    pub team: Team,
    pub report: Report,
}

impl Serving<'_> {
    pub fn run(mut self, lease: Lease) -> Result<Report> {
        let plan = &self.program.plan;
        self.spare.grow(plan, &self.world.room)?;
        self.world.storage.borrow(plan, &self.world.room, &mut self.spare.lent)?;
        self.world.storage.grow_mirrors(&self.program.mirrors, &self.world.room)?;
        let status = match self.serve(lease) {
            Ok(()) if self.world.has_stopped(plan) => Status::Stopped,
            Ok(()) => Status::Finished,
            Err(status) => status,
        };
        let Self { world, spare, report, .. } = self;
        world.storage.give_back(&mut spare.lent);
        if !world.is_whole_batch {
            // Their columns have gone back to the thread.
            world.sorted.clear();
        }
        world.has_faulted = status == Status::Faulted;
        Ok(Report { status, tick: world.tick, books: world.books.public(plan), ..report })
    }

    fn serve(&mut self, lease: Lease) -> Result<(), Status> {
        let (world, plan) = (&self.world, &self.program.plan);
        if world.has_faulted {
            return Err(Status::Faulted);
        }
        // Kernels rely on this for safety. From here on, barriers keep it true.
        let fits = world.books.rows.iter().zip(&world.room.rows).all(|(rows, room)| rows <= room);
        assert!(fits, "a world has room for its rows");
        let first = plan.tick_steps().start;
        match lease {
            Lease::Setup if world.is_set_up => Ok(()),
            Lease::Setup => self.steps(0..first, false).map(|()| self.world.is_set_up = true),
            Lease::Measure => self.measure(),
            Lease::Steps { start, end } => self.steps(first + start..first + end, true),
            Lease::Ticks { until, measured } => self.ticks(plan, until, measured),
        }
    }

    fn ticks(&mut self, plan: &Plan, until: u32, measured: bool) -> Result<(), Status> {
        while self.world.tick < until && !self.world.has_stopped(plan) {
            let is_shared = self.team.sized_for(self.world.size() as usize).is_shared()
                || self.world.efforts.iter().any(Effort::is_shared);
            let _watch = (is_shared && self.world.is_whole_batch).then(Watch::begin);
            self.steps(plan.tick_steps(), measured)?;
            if measured {
                self.measure()?;
            }
            self.world.tick += 1;
        }
        Ok(())
    }

    fn measure(&mut self) -> Result<(), Status> {
        let plan = &self.program.plan;
        self.steps(plan.measure_steps(), false)?;
        self.report.readings.extend(plan.readings.iter().map(|column| self.world.total(*column)));
        Ok(())
    }

    /// Runs a range of [`Plan::steps`], or what is left of it after a pause.
    pub fn steps(&mut self, steps: Range<usize>, keeps_events: bool) -> Result<(), Status> {
        let Program { plan, tracer, .. } = self.program;
        let is_timed = !self.world.seconds.is_empty();
        let mut position = self.world.resume_at.take().unwrap_or(steps.start);
        while let Some(step) = plan.steps().nth(position).filter(|_| position < steps.end) {
            let started = (is_timed || tracer.is_some()).then(Instant::now);
            let receipts = self.report.receipts.len();
            let next = self.step(step, position..steps.end, keeps_events);
            if let Some((tracer, started)) = tracer.as_ref().zip(started) {
                tracer.step(plan, step, started, &self.report.receipts[receipts..]);
            }
            if let Some(started) = started.filter(|_| is_timed) {
                let done = next.as_ref().map_or(1, |next| next.saturating_sub(position).max(1));
                let share = started.elapsed().as_secs_f64() / done as f64;
                self.world.seconds[position..][..done].iter_mut().for_each(|own| *own += share);
            }
            position = next.inspect_err(|_| self.world.resume_at = Some(position))?;
        }
        Ok(())
    }

    /// Runs the first of `left`, and perhaps more of them. Gives the position of the next.
    fn step(
        &mut self,
        step: &Step,
        left: Range<usize>,
        keeps_events: bool,
    ) -> Result<usize, Status> {
        let (program, team, position) = (self.program, self.team, left.start);
        let Self { world, spare, report, .. } = self;
        match step {
            Step::Pass(pass) => world.pass(program, position, pass, team)?,
            Step::Barrier(barrier) => {
                world.barrier(&program.plan, barrier, team, &mut report.receipts)?
            }
            Step::Index(_) => match program.join(position) {
                Some(join) if position == join.positions[1] => {
                    world.match_within_cells(join, &mut spare.joining, &mut spare.workspaces, team)
                }
                Some(_) => {}
                None => {
                    return Ok(
                        position + world.index_steps(program, left, &mut spare.workspaces, team)
                    );
                }
            },
            Step::Resize(resize) => world.resize(resize)?,
            Step::Host(_) => {}
            Step::Sort(sort) if !world.tick.is_multiple_of(sort.needed_every) => {
                return Ok(position + 2);
            }
            Step::Sort(sort) => {
                let mark = (position, world.rows(sort.starts.table));
                if !world.sorted.contains(&mark) {
                    world.sort(sort, &mut spare.sorting, team);
                    world.sorted.retain(|(own, _)| *own != position);
                    world.sorted.extend(program.steady_sorts.contains(&position).then_some(mark));
                }
            }
            Step::Scan(scan) => world.scan(scan, team),
            Step::Publish(queue) => world.publish(*queue, keeps_events, report),
            Step::Repeat(repeat) if world.repeat(repeat, report) => {
                return Ok(position - repeat.length);
            }
            Step::Repeat(_) => {}
        }
        Ok(position + 1)
    }
}
