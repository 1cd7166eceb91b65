//! What makes the runs of a sweep: a pool, or for a model with a steward one simulation at a time.

use myriad_kernel::{Code, Error, Result};
use myriad_world::executor::State;
use myriad_world::pool::{Ended, Ending, Job, Listener, Pool, Protocol};
use myriad_world::{Measurement, Model};

use crate::{Runtime, Simulation};

pub(super) enum Runner {
    Pool(Box<Pool>),
    InTurn(Box<InTurn>),
}

pub(super) struct InTurn {
    pub model: Model,
    pub runtime: Runtime,
    pub protocol: Protocol,
    pub running: Option<(Job, Simulation)>,
}

impl Runner {
    /// Does a little work, and says whether any is left.
    pub fn advance(
        &mut self,
        jobs: &mut dyn Iterator<Item = Result<Job>>,
        listener: &mut dyn Listener,
    ) -> Result<bool> {
        match self {
            Self::Pool(pool) => pool.advance(jobs, listener),
            Self::InTurn(own) => own.advance(jobs, listener),
        }
    }

    /// The runs that can be saved. One with a steward starts over.
    pub fn under_way(&mut self) -> Result<Vec<(Job, State<'static>)>> {
        if let Self::Pool(pool) = self { pool.under_way() } else { Ok(Vec::new()) }
    }
}

impl InTurn {
    fn advance(
        &mut self,
        jobs: &mut dyn Iterator<Item = Result<Job>>,
        listener: &mut dyn Listener,
    ) -> Result<bool> {
        let (job, mut simulation, is_new) = match self.running.take() {
            Some((job, simulation)) => (job, simulation, false),
            None => {
                let Some(job) = jobs.next().transpose()? else { return Ok(false) };
                if job.origin.is_some() {
                    let message = "a sweep of a model with a steward cannot begin from a snapshot";
                    return Err(Error::new(Code::Unsupported, message)
                        .help("fork it with `resume --worlds`"));
                }
                match self.runtime.start(&self.model, [job.start.clone()]) {
                    Ok(simulation) => (job, simulation, true),
                    Err(error) => return Self::end(&job, 0, Err(error), listener),
                }
            }
        };
        match self.step(&job, &mut simulation, is_new, listener).transpose() {
            Some(outcome) => {
                return Self::end(
                    &job,
                    simulation.stopped_after(0).unwrap_or(simulation.tick()),
                    outcome,
                    listener,
                );
            }
            None => self.running = Some((job, simulation)),
        }
        Ok(true)
    }

    /// A failure of the device is none of the run's.
    fn end(
        job: &Job,
        tick: u32,
        outcome: Result<Ended>,
        listener: &mut dyn Listener,
    ) -> Result<bool> {
        match outcome {
            Err(error)
                if matches!(
                    error.code(),
                    Code::Device | Code::DeviceMemory | Code::Unsupported
                ) =>
            {
                return Err(error);
            }
            outcome => listener.end(job, tick, outcome),
        }
        Ok(true)
    }

    /// Runs up to the next tick at which anything is to be seen, and says whether the run ends there.
    fn step(
        &self,
        job: &Job,
        simulation: &mut Simulation,
        is_new: bool,
        listener: &mut dyn Listener,
    ) -> Result<Option<Ended>> {
        let Protocol { until, every, has_events, stop } = &self.protocol;
        let to_sample = every.map_or(u32::MAX, |every| every.get() - simulation.tick() % every);
        let ticks = if *has_events || stop.is_some() {
            1
        } else {
            to_sample.min(until - simulation.tick())
        };
        let measured = if is_new { None } else { simulation.advance(ticks, *has_events)?.pop() };
        let Measurement { mut worlds, events, .. } =
            measured.map_or_else(|| simulation.measure(), Ok)?;
        let (tick, values) =
            (simulation.stopped_after(0).unwrap_or(simulation.tick()), worlds.remove(0));
        events.iter().for_each(|event| listener.event(job, tick, event));
        if every.is_some_and(|every| tick % every == 0) {
            listener.sample(job, tick, &values);
        }
        let met = stop.as_ref().and_then(|stop| stop(&values)).map(Ending::Met);
        let ending = met
            .or(simulation.has_ended().then_some(Ending::Stopped))
            .or((tick >= *until).then_some(Ending::Finished));
        ending
            .map(|ending| Ok(Ended { ending, values, digest: simulation.digests()?[0] }))
            .transpose()
    }
}
