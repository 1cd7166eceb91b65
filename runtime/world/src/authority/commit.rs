//! Turns the reports of a lease into committed ticks.

use myriad_kernel::{Error, Result};

use super::Authority;
use super::audit::Log;
use crate::PerWorld;
use crate::executor::{Books, Report, Status};
use crate::measurement::Measurement;

/// Why a lease was not committed.
enum Refusal {
    /// The receipts are wrong, so nothing of the lease can be trusted.
    Audit(Error),
    /// A metric has no value after this tick.
    Metric(u32, Error),
}

impl Authority {
    /// Checks the receipts up to `reached`, and only then moves the clock. `is_whole` says that
    /// the lease ended there.
    pub(super) fn commit(
        &mut self,
        reports: &PerWorld<Report>,
        reached: u32,
        measured: bool,
        is_whole: bool,
    ) -> Result<Vec<Measurement>> {
        let ticks = if measured { self.tick..reached } else { 0..0 };
        let mut measurements: Vec<_> = ticks
            .map(|tick| Measurement::new(&self.model, tick + 1, vec![Vec::new(); reports.worlds()]))
            .collect();
        let distinct = if measured { reports.worlds() } else { self.distinct(reports) };
        let audited = (0..distinct)
            .map(|world| self.audit(world, &reports[world], reached, is_whole, &mut measurements));
        match audited.collect::<Result<Vec<_>, Refusal>>() {
            Ok(books) => self.books = PerWorld::new(books, reports.worlds()),
            Err(Refusal::Audit(error)) => return Err(error),
            Err(Refusal::Metric(tick, error)) => {
                self.rejection = Some(error);
                return self.commit(reports, tick, measured, false);
            }
        }
        self.note_stops(reports, reached);
        self.tick = reached;
        Ok(measurements)
    }

    pub(super) fn note_stops(&mut self, reports: &PerWorld<Report>, reached: u32) {
        self.stops = reports.map(|report| {
            Some(report.tick).filter(|tick| report.status == Status::Stopped && *tick <= reached)
        });
    }

    /// How many of the reports need an audit: one, if all worlds were alike and still are.
    pub(super) fn distinct(&self, reports: &PerWorld<Report>) -> usize {
        reports.held().len().max(self.books.held().len())
    }

    /// One world's books after `reached`. Adds its metrics and events to `measurements`, if any.
    fn audit(
        &self,
        world: usize,
        report: &Report,
        reached: u32,
        is_whole: bool,
        measurements: &mut [Measurement],
    ) -> Result<Books, Refusal> {
        let (plan, mut books) = (self.plan(), Books::clone(&self.books[world]));
        let mut log = Log::new(report);
        let last =
            if report.status == Status::Stopped { report.tick.min(reached) } else { reached };
        for tick in self.tick..last {
            let measurement = measurements.get_mut((tick - self.tick) as usize);
            let seen = log.tick(&self.model, plan, world, &mut books, measurement.is_some());
            let Some((measurement, (events, own))) = measurement.zip(seen.map_err(Refusal::Audit)?)
            else {
                continue;
            };
            measurement.events.extend(events);
            let when = |error: Error| {
                Refusal::Metric(
                    tick,
                    error.prefixed(&format!(
                        "in tick {tick} of seed {}, ",
                        self.starts().seed(world)
                    )),
                )
            };
            measurement.worlds[world] = self.model.evaluate(own, &books).map_err(when)?;
        }
        if is_whole {
            log.close(&books, report).map_err(Refusal::Audit)?;
        }
        Ok(books)
    }
}
