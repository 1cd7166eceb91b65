//! Serves a lease in *legs*: grant each world its circuits, submit them all, wait once, read the
//! log. A lease has more than one leg only if its log or its events would not fit, if a world falls
//! behind in a loop, or while a large batch is growing.

use std::time::Instant;

use myriad_kernel::{Code, Error, Result};
use myriad_world::executor::{Lease, Report, Status};

use super::outcome::{Outcome, Progress, WorldOutcome};
use super::pace::Leg;
use super::rounds::Rounds;
use super::schedule::Schedule;
use super::state::state_pools;
use super::{Batch, World};
use crate::storage::{Array, MOST_LAPS, PoolField, WorldField};

impl Batch {
    pub(super) fn serve(&mut self, lease: Lease) -> Result<Vec<Report>> {
        let mut reports = vec![Report::default(); self.worlds.len()];
        let mut owed: Vec<u32> = self.worlds.iter().map(|world| world.circuits_in(lease)).collect();
        while let Some(most) = owed.iter().copied().max().filter(|most| *most > 0) {
            let mut schedule = self.schedule(lease, most);
            if let Lease::Ticks { .. } = lease {
                let running = self.worlds.iter().zip(&owed).filter(|(_, owed)| **owed > 0);
                let ticks = running.map(|(world, _)| world.tick).collect();
                for lap in &mut schedule.laps {
                    lap.idle = self.program.idle_steps(&ticks, lap.clock.circuit);
                }
            }
            let circuits = schedule.circuits;
            let grants: Vec<u32> = owed.iter().map(|owed| circuits.min(*owed)).collect();
            let started = Instant::now();
            self.grant(&schedule, &grants)?;
            let load = self.recorder.submit(&self.device, &mut self.traffic, &schedule)?;
            let outcome = self.collect(&schedule)?;

            let (elapsed, all_were_busy) = (started.elapsed(), !grants.contains(&0));
            let mut leg = Leg { circuits, any_ran_on: false, all_were_busy, load, elapsed };
            for (index, granted) in grants.into_iter().enumerate().filter(|(_, grant)| *grant > 0) {
                let report = &mut reports[index];
                let progress = self.settle(&outcome, index, (&schedule, granted), report)?;
                leg.any_ran_on |= !progress.is_halted;
                leg.all_were_busy &= progress.circuits == circuits;
                let world = &mut self.worlds[index];
                match lease {
                    Lease::Setup => world.is_set_up = progress.circuits == granted,
                    Lease::Ticks { .. } => world.tick += progress.circuits,
                    Lease::Measure | Lease::Steps { .. } => {}
                }
                let goes_on = report.status == Status::Finished && world.circuits_in(lease) > 0;
                owed[index] = if goes_on { owed[index] - progress.circuits } else { 0 };
            }
            self.recorder.pace.learn(leg);
            self.loops.iter_mut().for_each(Rounds::learn);
        }
        for (index, (report, world)) in reports.iter_mut().zip(&self.worlds).enumerate() {
            (report.tick, report.books) = (world.tick, self.books(index));
            if world.is_faulted {
                report.status = Status::Faulted;
            } else if report.status == Status::Finished && world.has_stopped() {
                report.status = Status::Stopped;
            }
        }
        Ok(reports)
    }

    /// The next leg: up to so many circuits, each with as many of the likely rounds as fit.
    fn schedule(&self, lease: Lease, wanted: u32) -> Schedule {
        let layout = &self.heap.layout;
        let keeps_events = lease.keeps_events() && layout.home(Array::Outbox).words > 0;
        let mut rounds: Vec<_> = self.loops.iter().map(|each| each.guess.min(MOST_LAPS)).collect();
        loop {
            let steps = self.program.steps_of(lease);
            let circuit = Schedule::new(&self.program, steps, &rounds, keeps_events);
            let fitting = (layout.log_entries.checked_div(circuit.entries).unwrap_or(wanted))
                .min(self.recorder.most_circuits(&circuit));
            if fitting > 0 || rounds.iter().all(|rounds| *rounds == 1) {
                return circuit.repeated(fitting.clamp(1, wanted));
            }
            rounds.iter_mut().for_each(|rounds| *rounds = rounds.div_ceil(2));
        }
    }

    /// Opens each world's window of time. Worlds at different ticks go on side by side.
    fn grant(&mut self, schedule: &Schedule, circuits: &[u32]) -> Result<()> {
        let period = self.program.period();
        let first_time = |step: u32| schedule.lap_with(step as usize) * period + step;
        let ticks = self.worlds.iter().map(|world| world.tick);
        let begins = self.worlds.iter().map(|world| world.cursor.step.map_or(0, first_time));
        let ends = circuits.iter().map(|circuits| circuits * schedule.laps_per_circuit() * period);
        let words: Vec<u32> = ticks.chain(begins).chain(ends).collect();
        if schedule.keeps_events {
            self.write(Array::OutboxFill, 0, &[0])?;
        }
        self.write(Array::Books, self.heap.layout.world_field(WorldField::Tick), &words)
    }

    /// Brings a world and its report up to date.
    fn settle(
        &mut self,
        outcome: &Outcome,
        index: usize,
        grant: (&Schedule, u32),
        report: &mut Report,
    ) -> Result<Progress> {
        let (program, layout) = (&self.program, &self.heap.layout);
        let told = WorldOutcome { outcome, program, layout, world: index };
        if told.field(WorldField::LoopCut) != 0 {
            return Err(loop_limit(&self.device.summary.name));
        }
        let world = &mut self.worlds[index];
        let progress = told.follow(grant, &mut world.cursor, &mut self.loops, report);
        for pool in state_pools(&self.plan) {
            self.used.set(layout.pool_id(pool), index, told.used(pool));
        }
        world.slots = told.field(WorldField::Slots);
        world.is_faulted = told.field(WorldField::Faulted) != 0;
        world.is_told_to_stop = told.is_told_to_stop();
        // A world that halted at a step with no pools has only met a full outbox, and goes on.
        let pools = match world.cursor.step {
            Some(step) if progress.is_halted => program.pools(step as usize),
            _ => Vec::new(),
        };
        if !pools.is_empty() {
            let needs = pools.into_iter().filter_map(|pool| {
                let needed = told.pool_field(PoolField::Needed, pool);
                (needed > self.rooms.of(layout.pool_id(pool))[index])
                    .then_some((pool, needed.into()))
            });
            report.status = Status::Paused(needs.collect());
        }
        Ok(progress)
    }
}

impl World {
    fn has_stopped(&self) -> bool {
        self.is_told_to_stop && self.cursor.step.is_none()
    }

    fn circuits_in(&self, lease: Lease) -> u32 {
        match lease {
            _ if self.is_faulted => 0,
            Lease::Setup => (!self.is_set_up).into(),
            Lease::Ticks { .. } if self.has_stopped() => 0,
            Lease::Ticks { until, .. } => until.saturating_sub(self.tick),
            Lease::Measure | Lease::Steps { .. } => 1,
        }
    }
}

fn loop_limit(adapter: &str) -> Error {
    let message = format!("the driver of `{adapter}` ended a system's loop before it was done");
    Error::new(Code::DriverLoopLimit, message).help(
        "older versions of lavapipe allow a system 65,535 iterations in all: \
         use a newer driver, or run with `--device cpu`",
    )
}
