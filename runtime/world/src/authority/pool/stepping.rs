//! Runs the leases of a pool's batch, and commits each world on its own.

use std::time::Instant;

use myriad_kernel::{Code, Error, Result};

use super::{ALONE, Ended, Ending, Listener, Member, Pool, Protocol};
use crate::authority::audit::{self, Log};
use crate::authority::{Authority, fault};
use crate::executor::{Lease, Report, Status};
use crate::{Digest, MetricValue};

impl Protocol {
    /// Whether every tick is measured. Otherwise leases end where a sample is due.
    fn measures_all(&self) -> bool {
        self.has_events || self.stop.is_some() || self.every.is_some_and(|every| every.get() == 1)
    }

    fn owes_sample(&self, member: &Member) -> bool {
        self.every.is_some_and(|every| member.tick % every == 0)
            && member.reported < Some(member.tick)
    }

    /// Whether a world must be measured where it stands.
    fn needs_values(&self, member: &Member) -> bool {
        let is_wanted = member.ending.is_some() || self.stop.is_some() || self.owes_sample(member);
        member.is_live && member.values.is_none() && is_wanted
    }

    fn note(&self, member: &mut Member, values: Vec<MetricValue>, listener: &mut dyn Listener) {
        if self.owes_sample(member) {
            listener.sample(&member.job, member.tick, &values);
        }
        if let Some(condition) = self.stop.as_ref().and_then(|stop| stop(&values)) {
            member.ending = Some(Ending::Met(condition));
        }
        member.reported = member.reported.max(Some(member.tick));
        member.values = Some(values);
    }
}

impl Pool {
    /// Runs one lease of ticks. Worlds that are ahead of it wait for the others.
    pub(super) fn step(&mut self, listener: &mut dyn Listener) -> Result<()> {
        let behind = self.live().map(|world| self.members[world].tick).min().expect("some live");
        let (protocol, measured) = (&self.protocol, self.protocol.measures_all());
        let paced = self.pace.ticks(&self.model, self.members.len(), measured, &self.limits);
        let ticks = paced.min(protocol.until - behind).min(match protocol.every {
            // A world cannot be taken back to the tick at which it met a condition.
            _ if protocol.stop.is_some() => 1,
            Some(every) if !measured => every.get() - behind % every,
            _ => u32::MAX,
        });
        let began = Instant::now();
        self.serve(Lease::Ticks { until: behind + ticks, measured }, &[], listener)?;
        self.pace.learn(ticks, began.elapsed(), self.members.len());
        Ok(())
    }

    /// Runs a lease, and commits what each world did. `fresh` marks those that a setup sets up.
    pub(super) fn serve(
        &mut self,
        lease: Lease,
        fresh: &[bool],
        listener: &mut dyn Listener,
    ) -> Result<()> {
        let batch = self.batch.as_mut().expect("a lease has a batch");
        let (reports, mut refusals) = batch.serve_each(lease)?;
        for (world, report) in reports.iter().enumerate() {
            let member = &mut self.members[world];
            if !member.is_live {
                continue;
            }
            let is_wanted = lease != Lease::Measure || self.protocol.needs_values(member);
            let is_whole = matches!(report.status, Status::Finished | Status::Stopped);
            member.is_spoiled = !is_whole;
            let is_sound = match lease {
                Lease::Ticks { measured, .. } => {
                    self.commit_ticks(world, report, measured, listener)?
                }
                Lease::Measure if is_whole && is_wanted => {
                    self.note(world, &report.readings, listener)
                }
                Lease::Setup if is_whole => self.commit_setup(world, report, fresh[world])?,
                _ => true,
            };
            let member = &mut self.members[world];
            if is_whole && is_sound {
                let ending = match report.status {
                    Status::Stopped => Some(Ending::Stopped),
                    _ => (member.tick >= self.protocol.until).then_some(Ending::Finished),
                };
                member.ending = member.ending.or(ending);
            } else {
                self.drop_out(world, lease, is_wanted, refusals.remove(&world), listener)?;
            }
        }
        Ok(())
    }

    fn commit_setup(&mut self, world: usize, report: &Report, is_fresh: bool) -> Result<bool> {
        let (plan, books) = (self.model.plan(self.backend.fuses()), &mut self.members[world].books);
        let mut receipts = &report.receipts[..];
        audit::enter(plan, if is_fresh { &plan.setup } else { &[] }, books, &mut receipts)?;
        audit::close(books, report, receipts.len()).map(|()| true)
    }

    /// Returns whether every metric had a value.
    fn commit_ticks(
        &mut self,
        world: usize,
        report: &Report,
        measured: bool,
        listener: &mut dyn Listener,
    ) -> Result<bool> {
        let mut log = Log::new(report);
        while self.members[world].tick < report.tick {
            let (plan, member) = (self.model.plan(self.backend.fuses()), &mut self.members[world]);
            let seen = log.tick(&self.model, plan, world, &mut member.books, measured)?;
            member.values = None;
            let Some((events, readings)) = seen else {
                member.tick += 1;
                continue;
            };
            let Ok(values) = self.model.evaluate(readings, &member.books) else { return Ok(false) };
            member.tick += 1;
            if self.protocol.has_events && member.reported < Some(member.tick) {
                events.iter().for_each(|event| listener.event(&member.job, member.tick, event));
            }
            self.protocol.note(member, values, listener);
        }
        if matches!(report.status, Status::Finished | Status::Stopped) {
            log.close(&self.members[world].books, report)?;
        }
        Ok(true)
    }

    /// Returns whether every metric had a value.
    fn note(&mut self, world: usize, readings: &[u32], listener: &mut dyn Listener) -> bool {
        let member = &mut self.members[world];
        let values = self.model.evaluate(readings, &member.books);
        values.map(|values| self.protocol.note(member, values, listener)).is_ok()
    }

    /// Ends a run that could not finish a lease, unless its batch may be to blame.
    fn drop_out(
        &mut self,
        world: usize,
        lease: Lease,
        is_wanted: bool,
        refusal: Option<Error>,
        listener: &mut dyn Listener,
    ) -> Result<()> {
        let batch = self.batch.as_mut().expect("a lease has a batch");
        batch.executor.abandon(world);
        let (bytes, is_alone) = (batch.bytes_of(world), self.members.len() == 1);
        let member = &self.members[world];
        let error = match refusal {
            Some(error) if error.code() == Code::MemoryLimit && !is_alone => {
                self.start_over(world, bytes.max(member.least_bytes).saturating_mul(4));
                return Ok(());
            }
            Some(error) => fault::placed(error, lease, member.tick, &member.job.start),
            // It was measured only for the sake of the others.
            None if !is_wanted => {
                self.start_over(world, ALONE);
                return Ok(());
            }
            None => self.explain(member, lease)?,
        };
        self.members[world].fail(error, listener);
        Ok(())
    }

    /// The error that the run gives on its own.
    fn explain(&self, member: &Member, lease: Lease) -> Result<Error> {
        let (model, backend, starts) =
            (&self.model, self.backend.clone(), vec![member.job.start.clone()]);
        let replay = || {
            let mut alone = match member.job.first_state(model)? {
                Some(state) => {
                    Authority::from_states(model, backend, starts, vec![state], self.limits)
                }
                None => Authority::new(model, backend, starts, self.limits),
            }?;
            alone.step(member.tick - alone.tick())?;
            match lease {
                // The call after the one that meets a fault reports it.
                Lease::Ticks { measured, .. } => {
                    (0..2).try_for_each(|_| alone.advance(1, measured).map(drop))
                }
                _ => alone.measure().map(drop),
            }
        };
        match replay() {
            Err(error) if matches!(error.code(), Code::Device | Code::DeviceMemory) => Err(error),
            Err(error) => Ok(error),
            Ok(()) => Err(audit::mismatch("a world faulted in its batch, and does not alone")),
        }
    }

    /// Measures the worlds that need it, and reports those that have ended.
    pub(super) fn conclude(&mut self, listener: &mut dyn Listener) -> Result<()> {
        if self.members.iter().any(|member| self.protocol.needs_values(member)) {
            self.serve(Lease::Measure, &[], listener)?;
        }
        let ended: Vec<usize> =
            self.live().filter(|at| self.members[*at].ending.is_some()).collect();
        let plan = self.model.plan(false).clone();
        let digests = self.read(&ended, |state| Digest::of(&plan, &state))?;
        for (world, digest) in ended.into_iter().zip(digests) {
            self.batch.as_mut().expect("it was just read").executor.abandon(world);
            let member = &mut self.members[world];
            let (ending, values) =
                member.ending.zip(member.values.take()).expect("it was measured");
            member.is_live = false;
            listener.end(&member.job, member.tick, Ok(Ended { ending, values, digest }));
        }
        Ok(())
    }
}
