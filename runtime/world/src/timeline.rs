//! What executors and authorities note in a trace.

use std::time::Instant;

use crate::executor::{Receipt, Traffic};
use crate::plan::{Plan, Step};
use crate::trace::Tracer;

impl Tracer {
    /// Notes a step of a plan that this thread has run, with the receipts that it left.
    pub fn step(&self, plan: &Plan, step: &Step, began: Instant, receipts: &[Receipt]) {
        let total = |count: fn(&Receipt) -> u32| {
            receipts.iter().map(|receipt| u64::from(count(receipt))).sum()
        };
        let (births, deaths) = (total(|receipt| receipt.births), total(|receipt| receipt.deaths));
        match step {
            Step::Host(_) => {}
            Step::Barrier(_) => self.span(
                "merge",
                &step.describe(plan),
                began,
                &[("commands", births + deaths), ("births", births), ("deaths", deaths)],
            ),
            _ => self.span("pass", &step.describe(plan), began, &[]),
        }
    }
}

/// Notes the counters after a tick. All but the rows are totals so far.
pub(crate) fn count_work(tracer: &Tracer, rows: u64, moves: u64, traffic: Traffic) {
    let read = traffic.column_bytes_read + traffic.report_bytes_read;
    let counters = [
        ("rows", rows),
        ("moves", moves),
        ("dispatches", traffic.dispatches),
        ("uploads", traffic.bytes_uploaded),
        ("readbacks", read),
    ];
    counters.into_iter().for_each(|(name, count)| tracer.count(name, &[(name, count)]));
}
