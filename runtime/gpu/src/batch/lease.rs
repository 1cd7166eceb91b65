//! Serves a lease in *legs*: grant each world its laps, submit them all, wait once, read the log.
//! A lease has more than one leg only if its log would not fit, or while a large batch is growing.

use std::ops::Range;
use std::time::Instant;

use myriad_kernel::ir::TableId;
use myriad_kernel::{Code, Error, Result};
use myriad_world::executor::{Books, Lease, Pool, Receipt, Report, Status};

use super::pace::Leg;
use super::{Batch, World};
use crate::stages::steps_per_lap;
use crate::storage::{Array, Layout, PoolField, PoolId, ReceiptField, WorldField};

impl Batch {
    pub(super) fn serve(&mut self, lease: Lease) -> Result<Vec<Report>> {
        let mut reports = vec![Report::default(); self.worlds.len()];
        let mut owed: Vec<u32> = self.worlds.iter().map(|world| world.laps_in(lease)).collect();
        let steps = match lease {
            Lease::Setup => self.program.setup.clone(),
            Lease::Ticks { measured: false, .. } => self.program.tick.clone(),
            Lease::Ticks { measured: true, .. } => {
                self.program.tick.start..self.program.measure.end
            }
            Lease::Measure => self.program.measure.clone(),
        };
        while let Some(most) = owed.iter().copied().max().filter(|most| *most > 0) {
            let laps = most.min(self.heap.layout.laps).min(self.recorder.most_laps(steps.clone()));
            let grants: Vec<u32> = owed.iter().map(|owed| laps.min(*owed)).collect();
            let started = Instant::now();
            self.grant(&grants)?;
            let workgroups =
                self.recorder.submit(&self.device, &mut self.traffic, laps, steps.clone())?;
            let outcome = self.collect(laps)?;

            let (mut fewest, mut most) = (grants.iter().copied().fold(laps, u32::min), 0);
            for (world, granted) in grants.into_iter().enumerate().filter(|(_, laps)| *laps > 0) {
                let report = &mut reports[world];
                let finished = self.settle(&outcome, world, granted, steps.clone(), report)?;
                match lease {
                    Lease::Setup => self.worlds[world].is_set_up = finished == granted,
                    Lease::Ticks { .. } => self.worlds[world].tick += finished,
                    Lease::Measure => {}
                }
                owed[world] = if finished == granted { owed[world] - granted } else { 0 };
                (fewest, most) = (fewest.min(finished), most.max(finished));
            }
            let (finished, elapsed) = ([fewest, most], started.elapsed());
            self.recorder.pace.learn(Leg { laps, finished, workgroups, elapsed });
        }
        for (report, world) in reports.iter_mut().zip(&self.worlds) {
            (report.tick, report.books) = (world.tick, world.books.clone());
            if world.is_faulted {
                report.status = Status::Faulted;
            }
        }
        Ok(reports)
    }

    /// Opens each world's window of time. Worlds at different ticks go on side by side.
    fn grant(&mut self, laps: &[u32]) -> Result<()> {
        let period = steps_per_lap(&self.plan);
        let ticks = self.worlds.iter().map(|world| world.tick);
        let begins = self.worlds.iter().map(|world| world.resume_at.unwrap_or(0));
        let words: Vec<u32> =
            ticks.chain(begins).chain(laps.iter().map(|laps| laps * period)).collect();
        self.write(Array::Books, self.heap.layout.world_field(WorldField::Tick), &words)
    }

    /// The leg's one wait.
    fn collect(&mut self, laps: u32) -> Result<Outcome> {
        let layout = &self.heap.layout;
        let books =
            layout.world_field(WorldField::End)..layout.pool_field(PoolField::First, PoolId(0));
        let log = u64::from(laps) * u64::from(layout.entries_per_lap) * u64::from(layout.worlds);
        let mut pieces = self.heap.pieces(Array::Books, books.clone());
        pieces.extend(self.heap.pieces(Array::Log, 0..log));
        pieces.extend(self.recorder.timer.stamps());

        let mut words = self.reader.read(&self.device, &mut self.traffic, pieces)?;
        self.traffic.report_bytes_read += 4 * words.len() as u64;
        self.heap.settle();
        let mut log_words = words.split_off((books.end - books.start) as usize);
        self.recorder.timer.add(&self.device, &log_words.split_off(log as usize));
        Ok(Outcome { books_start: books.start, books: words, log: log_words })
    }

    /// Brings a world's books and report up to date, and gives how many laps it finished.
    fn settle(
        &mut self,
        outcome: &Outcome,
        index: usize,
        granted: u32,
        steps: Range<usize>,
        report: &mut Report,
    ) -> Result<u32> {
        let told = WorldOutcome { outcome, layout: &self.heap.layout, world: index };
        if told.field(WorldField::LoopCut) != 0 {
            return Err(loop_limit(&self.device.summary.name));
        }
        let (world, period) = (&mut self.worlds[index], steps_per_lap(&self.plan));
        let ran = world.resume_at.take().unwrap_or(0)..told.field(WorldField::End);
        for lap in 0..ran.end.div_ceil(period) {
            for step in steps.clone().filter(|step| ran.contains(&(lap * period + *step as u32))) {
                let receipts = self.program.receipts(step).map(|entry| told.receipt(lap, entry));
                report.receipts.extend(receipts);
                if step + 1 == self.program.measure.end {
                    let entries = 0..self.plan.readings.len() as u32;
                    report.readings.extend(entries.map(|entry| told.logged(lap, entry)));
                }
            }
        }
        world.books = told.books();
        world.is_faulted = told.field(WorldField::Faulted) != 0;
        let (finished, step) = (ran.end / period, ran.end % period);
        if finished < granted && !world.is_faulted {
            world.resume_at = Some(step);
            let needs = self.program.pools(step as usize).into_iter().filter_map(|pool| {
                let needed = told.pool_field(PoolField::Needed, pool);
                (needed > *self.rooms[index].pool(pool)).then_some((pool, needed.into()))
            });
            report.status = Status::Paused(needs.collect());
        }
        Ok(finished)
    }
}

impl World {
    fn laps_in(&self, lease: Lease) -> u32 {
        match lease {
            _ if self.is_faulted => 0,
            Lease::Setup => (!self.is_set_up).into(),
            Lease::Ticks { until, .. } => until.saturating_sub(self.tick),
            Lease::Measure => 1,
        }
    }
}

/// What the device said at the end of a leg.
struct Outcome {
    /// Part of [`Array::Books`], and where it starts.
    books: Vec<u32>,
    books_start: u64,
    log: Vec<u32>,
}

/// What it said of one world.
struct WorldOutcome<'o> {
    outcome: &'o Outcome,
    layout: &'o Layout,
    world: usize,
}

impl WorldOutcome<'_> {
    fn column(&self, start: u64) -> u32 {
        self.outcome.books[(start - self.outcome.books_start) as usize + self.world]
    }

    fn field(&self, field: WorldField) -> u32 {
        self.column(self.layout.world_field(field))
    }

    fn pool_field(&self, field: PoolField, pool: Pool) -> u32 {
        self.column(self.layout.pool_field(field, self.layout.pool_id(pool)))
    }

    fn books(&self) -> Books {
        let used = |pool| self.pool_field(PoolField::Used, pool);
        let tables = (0..self.layout.plan.tables.len()).map(TableId::new);
        Books {
            rows: tables.map(Pool::Rows).map(used).collect(),
            slots: self.field(WorldField::Slots),
            free: used(Pool::Free),
        }
    }

    fn logged(&self, lap: u32, entry: u32) -> u32 {
        let column = lap * self.layout.entries_per_lap + entry;
        self.outcome.log[column as usize * self.layout.worlds as usize + self.world]
    }

    fn receipt(&self, lap: u32, entry: u32) -> Receipt {
        let field = |field: ReceiptField| self.logged(lap, entry + field as u32);
        Receipt {
            births: field(ReceiptField::Births),
            deaths: field(ReceiptField::Deaths),
            retired: field(ReceiptField::Retired),
            rows: field(ReceiptField::Rows),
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
