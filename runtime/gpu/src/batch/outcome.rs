//! What the device says at the end of a leg, and each world's way through the leg as the log tells it.

use myriad_kernel::Result;
use myriad_world::executor::{Pool, Receipt, Report};
use myriad_world::plan::WORLD_TABLE;

use super::Batch;
use super::rounds::Rounds;
use super::schedule::{Lap, Schedule};
use super::witness::Witness;
use crate::program::{Program, Work};
use crate::storage::{Array, EventField, Layout, PoolField, PoolId, ReceiptField, WorldField};

/// The least of the outbox that is read unseen.
const FEWEST_EVENT_WORDS: u64 = 1 << 12;

pub struct Outcome {
    /// Part of [`Array::Books`], and where it starts.
    books: Vec<u32>,
    books_start: u64,
    log: Vec<u32>,
    /// The column that [`Plan::stop`](myriad_world::plan::Plan::stop) names, if there is one.
    stops: Vec<u32>,
    events: Vec<u32>,
}

impl Batch {
    /// The leg's one wait. It takes another if there are over twice as many events as last time.
    pub(super) fn collect(&mut self, schedule: &Schedule) -> Result<Outcome> {
        let layout = &self.heap.layout;
        let books =
            layout.world_field(WorldField::End)..layout.pool_field(PoolField::First, PoolId(0));
        let stops = self.plan.stop.map(|stop| Array::column(WORLD_TABLE, stop));
        let outbox = if schedule.keeps_events { layout.home(Array::Outbox).words } else { 0 };
        let guess = (2 * self.event_words).max(FEWEST_EVENT_WORDS).min(outbox);
        let parts = [
            (Array::Books, books.clone()),
            (Array::Log, 0..u64::from(schedule.entries) * u64::from(layout.worlds)),
            stops.map_or((Array::Books, 0..0), |stops| (stops, 0..layout.home(stops).words)),
            (Array::OutboxFill, 0..outbox.min(1)),
            (Array::Outbox, 0..guess),
        ];
        let pieces =
            parts.iter().flat_map(|(array, words)| self.heap.pieces(*array, words.clone()));
        let witness = self.recorder.witness.as_ref();
        let pieces =
            pieces.chain(self.recorder.timer.stamps()).chain(witness.map(Witness::count)).collect();
        let words = self.reader.read(&self.device, &mut self.traffic, pieces)?;
        self.traffic.report_bytes_read += 4 * words.len() as u64;
        let (books_start, mut rest) = (books.start, words.as_slice());
        let [books, log, stops, fill, mut events] = parts.map(|(_, words)| {
            rest.split_off(..(words.end - words.start) as usize).expect("all were read").to_vec()
        });
        if let Some(witness) = witness {
            witness.check(*rest.split_off_last().expect("it was read"))?;
        }
        self.recorder.timer.add(&self.device, rest);

        if let Some(fill) = fill.first() {
            self.event_words = outbox.min((*fill).into());
            if self.event_words > guess {
                let pieces = self.heap.pieces(Array::Outbox, guess..self.event_words);
                events.extend(self.reader.read(&self.device, &mut self.traffic, pieces)?);
                self.traffic.report_bytes_read += 4 * (self.event_words - guess);
            }
        }
        self.heap.settle();
        Ok(Outcome { books, books_start, log, stops, events })
    }
}

/// Where a world stands within its tick.
#[derive(Clone, Copy, Default)]
pub struct Cursor {
    /// Its next step, unless it stands between ticks.
    pub step: Option<u32>,
    /// The rounds that it has done of the loop that it is in.
    rounds: u32,
}

/// How far a world came in a leg.
pub struct Progress {
    pub circuits: u32,
    /// Whether its window was ended early.
    pub is_halted: bool,
}

/// What the device said of one world.
pub struct WorldOutcome<'o> {
    pub outcome: &'o Outcome,
    pub program: &'o Program,
    pub layout: &'o Layout,
    pub world: usize,
}

impl WorldOutcome<'_> {
    /// Follows the world through the schedule, and adds what it logged to its report.
    pub fn follow(
        &self,
        (schedule, granted): (&Schedule, u32),
        cursor: &mut Cursor,
        loops: &mut [Rounds],
        report: &mut Report,
    ) -> Progress {
        let (program, end) = (self.program, self.field(WorldField::End));
        if schedule.entries == 0 && end == granted * program.period() {
            // Nothing was logged, so there are no loops either, and the world never halted.
            cursor.step = None;
            return Progress { circuits: granted, is_halted: false };
        }
        let mut step = cursor.step.map_or(schedule.steps.start, |step| step as usize);
        let mut progress = Progress { circuits: 0, is_halted: false };
        let loop_with = |step| program.loops.iter().position(|body| body.contains(&step));
        for lap in &schedule.laps {
            if progress.is_halted || progress.circuits == granted {
                break;
            }
            if !lap.steps.contains(&step) {
                continue;
            }
            let halt = end.saturating_sub(lap.clock.lap * program.period()) as usize;
            let ran = step..halt.clamp(step, lap.steps.end);
            (step, progress.is_halted) = (ran.end, ran.end < lap.steps.end);
            ran.for_each(|step| self.enter(lap, step, report));
            if let Some(number) = loop_with(lap.steps.end - 1).filter(|_| !progress.is_halted) {
                cursor.rounds = cursor.rounds.saturating_add(1);
                if self.logged(lap, step - 1, 0) != 0 {
                    step = program.loops[number].start;
                } else {
                    loops[number].observe(std::mem::take(&mut cursor.rounds));
                }
            }
            if step == schedule.steps.end {
                (step, progress.circuits) = (schedule.steps.start, progress.circuits + 1);
            }
        }
        if let Some(number) = loop_with(step).filter(|_| !progress.is_halted) {
            // It may need as many rounds again.
            loops[number].observe(cursor.rounds.saturating_mul(2).max(1));
        }
        cursor.step = (step != schedule.steps.start).then_some(step as u32);
        progress
    }

    /// Adds what one step logged to the report.
    fn enter(&self, lap: &Lap, step: usize, report: &mut Report) {
        let logged = |entry: u32| self.logged(lap, step, entry);
        match &self.program.works[step] {
            Work::Barrier(barrier) => {
                for change in 0..barrier.changes.len() as u32 {
                    let field = |field| logged(change * ReceiptField::COUNT + field as u32);
                    report.receipts.push(Receipt {
                        births: field(ReceiptField::Births),
                        deaths: field(ReceiptField::Deaths),
                        retired: field(ReceiptField::Retired),
                        rows: field(ReceiptField::Rows),
                    });
                }
            }
            Work::Publish { queue, .. } => {
                let births = logged(EventField::Count as u32);
                report.receipts.push(Receipt { births, ..Receipt::default() });
                if lap.clock.keeps_events != 0 {
                    let start = logged(EventField::Start as u32) as usize;
                    let words = births as usize * self.layout.plan.record_words(*queue);
                    report.events.extend(&self.outcome.events[start..start + words]);
                }
            }
            Work::Repeat(_) => {
                report.receipts.push(Receipt { rows: logged(0), ..Receipt::default() });
            }
            Work::Readings => {
                report.readings.extend((0..self.layout.plan.readings.len() as u32).map(logged));
            }
            _ => {}
        }
    }

    fn logged(&self, lap: &Lap, step: usize, entry: u32) -> u32 {
        let column = lap.clock.log_origin.wrapping_add(self.program.first_entry(step) + entry);
        self.outcome.log[column as usize * self.layout.worlds as usize + self.world]
    }

    fn column(&self, start: u64) -> u32 {
        self.outcome.books[(start - self.outcome.books_start) as usize + self.world]
    }

    pub fn field(&self, field: WorldField) -> u32 {
        self.column(self.layout.world_field(field))
    }

    pub fn pool_field(&self, field: PoolField, pool: Pool) -> u32 {
        self.column(self.layout.pool_field(field, self.layout.pool_id(pool)))
    }

    pub fn is_told_to_stop(&self) -> bool {
        let row = self.layout.pool(WORLD_TABLE).first(self.world);
        self.outcome.stops.get(row as usize).is_some_and(|stop| *stop != 0)
    }

    /// Derived tables count as empty.
    pub fn used(&self, pool: Pool) -> u32 {
        match pool {
            Pool::Rows(table) if self.layout.plan.table(table).is_derived => 0,
            _ => self.pool_field(PoolField::Used, pool),
        }
    }
}
