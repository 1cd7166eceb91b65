//! Checks an executor's receipts against the authority's own books.

use myriad_kernel::ir::{Bound, QueueId};
use myriad_kernel::{Code, Error, Result};

use crate::compiled::Model;
use crate::event::Event;
use crate::executor::{Books, Receipt, Report};
use crate::plan::{Change, Plan, Step};

/// What is left of one world's report of a lease of ticks.
pub(super) struct Log<'a> {
    receipts: &'a [Receipt],
    readings: &'a [u32],
    events: &'a [u32],
}

impl<'a> Log<'a> {
    pub fn new(report: &'a Report) -> Self {
        Self { receipts: &report.receipts, readings: &report.readings, events: &report.events }
    }

    /// Enters the next tick in `books`. If it was `measured`, returns its events and its readings.
    pub fn tick(
        &mut self,
        model: &Model,
        plan: &Plan,
        world: usize,
        books: &mut Books,
        measured: bool,
    ) -> Result<Option<(Vec<Event>, &'a [u32])>> {
        let published = enter(plan, &plan.tick, books, &mut self.receipts)?;
        if !measured {
            return Ok(None);
        }
        let queues = published
            .into_iter()
            .flat_map(|(own, records)| std::iter::repeat_n(own, records as usize));
        let event = |queue| {
            let words = self.events.split_off(..plan.record_words(queue));
            let words = words.ok_or_else(|| mismatch("an event is missing"))?.into();
            Ok(Event { model: model.clone(), kind: model.event_of(queue), words, world })
        };
        let events = queues.map(event).collect::<Result<_>>()?;
        let readings = self.readings.split_off(..plan.readings.len());
        Ok(Some((events, readings.ok_or_else(|| mismatch("a tick was not measured"))?)))
    }

    pub fn close(&self, books: &Books, report: &Report) -> Result<()> {
        close(books, report, self.receipts.len())
    }
}

/// Enters in `books` the receipts of one run through `steps`, and takes them from `receipts`.
/// Returns each queue that was published, with how many records it had.
pub(crate) fn enter(
    plan: &Plan,
    steps: &[Step],
    books: &mut Books,
    receipts: &mut &[Receipt],
) -> Result<Vec<(QueueId, u32)>> {
    let mut take =
        |count| receipts.split_off(..count).ok_or_else(|| mismatch("a step left no receipt"));
    let (mut published, mut next) = (Vec::new(), 0);
    while let Some(step) = steps.get(next) {
        next += 1;
        match step {
            Step::Barrier(barrier) => {
                enter_barrier(plan, &barrier.changes, books, take(barrier.changes.len())?)?
            }
            Step::Publish(queue) => published.push((*queue, take(1)?[0].births)),
            Step::Repeat(repeat) if take(1)?[0].rows != 0 => next -= repeat.length + 1,
            _ => {}
        }
    }
    Ok(published)
}

fn enter_barrier(
    plan: &Plan,
    changes: &[Change],
    books: &mut Books,
    own: &[Receipt],
) -> Result<()> {
    let (mut freed, mut wanted, mut retired) = (u64::from(books.free), 0, 0);
    for (change, receipt) in changes.iter().zip(own) {
        let rows = &mut books.rows[change.table.index()];
        if !is_possible(plan, change, receipt, *rows) {
            let table = &plan.table(change.table).name;
            return Err(mismatch(&format!(
                "`{table}` had {rows} rows, and its receipt is {receipt:?}"
            )));
        }
        *rows = receipt.rows;
        freed += u64::from(receipt.deaths);
        wanted += u64::from(receipt.births);
        retired += u64::from(receipt.retired);
    }
    let slots = u64::from(books.slots) + retired + wanted.saturating_sub(freed);
    books.slots = slots.try_into().map_err(|_| {
        Error::new(Code::Overflow, format!("a world has used all {} of its entity slots", u32::MAX))
            .help("use fewer entities")
    })?;
    books.free = freed.saturating_sub(wanted) as u32;
    Ok(())
}

fn is_possible(plan: &Plan, change: &Change, receipt: &Receipt, rows: u32) -> bool {
    let can_give_birth =
        change.queues.iter().any(|queue| plan.queues[queue.index()].bound != Bound::AtMost(0));
    let most_deaths = if change.has_deaths { rows } else { 0 };
    (receipt.births == 0 || can_give_birth)
        && receipt.retired <= receipt.deaths
        && receipt.deaths <= most_deaths
        && (rows - receipt.deaths).checked_add(receipt.births) == Some(receipt.rows)
}

pub(crate) fn mismatch(what: &str) -> Error {
    Error::new(Code::Device, format!("the device's receipts do not agree with the books: {what}"))
        .help("nothing of that work was kept; try another `--device`, and please report this with the model")
}

/// Checks that a lease ended where the books say, with no receipt left over.
pub(crate) fn close(books: &Books, report: &Report, receipts_left: usize) -> Result<()> {
    if receipts_left == 0 && *books == report.books {
        return Ok(());
    }
    Err(mismatch(&format!(
        "{books:?} became {:?}, with {receipts_left} receipts to spare",
        report.books
    )))
}
