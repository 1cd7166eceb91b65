//! Running worlds.

mod reading;
mod starting;
mod stewarded;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use myriad_kernel::Result;
use myriad_kernel::ir::TableId;
use myriad_world::executor::Traffic;
use myriad_world::plan::Step;
use myriad_world::snapshot::{Sink, Snapshot};
use myriad_world::stats::Stats;
use myriad_world::trace::Tracer;
use myriad_world::{Authority, Digest, Health, Measurement, Model, Outcome, Start, Starts};

use crate::Runtime;
use crate::recovery::Recovery;
use stewarded::Stewarded;

/// Worlds of one model that step together. [`Runtime::start`] and [`Runtime::resume`] make one.
///
/// Each world's results are those that it would have alone. After an error in a tick, all stand
/// at the last good one. They can be read and saved there, and go on after a change of parameters,
/// a rewind or a move. If a GPU is lost or full, they go on elsewhere, and leave a notice.
pub struct Simulation {
    worlds: Worlds,
    runtime: Runtime,
    recovery: Recovery,
}

enum Worlds {
    Batch(Box<Authority>),
    Stewarded(Box<Stewarded>),
}

/// Makes a call that worlds of either sort answer.
macro_rules! each {
    (($worlds:expr).$($call:tt)*) => {
        match $worlds {
            Worlds::Batch(own) => own.$($call)*,
            Worlds::Stewarded(own) => own.$($call)*,
        }
    };
}
use each;

/// What one step of a tick costs.
#[derive(Clone, Debug)]
pub struct StepTime {
    /// What the step does.
    pub description: String,
    /// Its time in one tick.
    pub seconds: f64,
    /// For a pass, the bytes of its own rows that it loads and stores.
    pub streamed_bytes: Option<u64>,
}

impl Simulation {
    /// Begins at `tick` on `runtime`, or on what replaces it.
    pub(crate) fn begin(
        runtime: &Runtime,
        tick: u32,
        mut found: impl FnMut(&Runtime) -> Result<Authority> + Send,
    ) -> Result<Self> {
        let (mut runtime, mut recovery) = (runtime.clone(), Recovery::default());
        loop {
            match runtime.pool.install(|| found(&runtime)) {
                Ok(authority) => {
                    return Ok(Self { worlds: Worlds::Batch(authority.into()), runtime, recovery });
                }
                Err(error) => runtime = recovery.replacement(&runtime, error, tick)?,
            }
        }
    }

    pub(crate) fn start_stewarded(
        runtime: &Runtime,
        model: &Model,
        starts: &Starts,
    ) -> Result<Self> {
        runtime
            .pool
            .install(|| Stewarded::start(runtime, model, starts))
            .map(|own| Self::of(runtime, own))
    }

    pub(crate) fn resume_stewarded(
        runtime: &Runtime,
        model: &Model,
        saved: &Snapshot,
    ) -> Result<Self> {
        runtime
            .pool
            .install(|| Stewarded::resume(runtime, model, saved))
            .map(|own| Self::of(runtime, own))
    }

    fn of(runtime: &Runtime, worlds: Stewarded) -> Self {
        Self {
            worlds: Worlds::Stewarded(worlds.into()),
            runtime: runtime.clone(),
            recovery: Recovery::default(),
        }
    }

    fn batch(&self) -> Option<&Authority> {
        if let Worlds::Batch(authority) = &self.worlds { Some(authority) } else { None }
    }

    /// Runs `work` on the runtime's threads, and again on another device if this one fails.
    fn on_pool<T: Send>(
        &mut self,
        mut work: impl FnMut(&mut Worlds) -> Result<T> + Send,
    ) -> Result<T> {
        loop {
            let mut error = match self.runtime.pool.install(|| work(&mut self.worlds)) {
                Ok(done) => return Ok(done),
                Err(error) => error,
            };
            let mut failed = self.runtime.clone();
            loop {
                failed = self.recovery.replacement(&failed, error, self.tick())?;
                let Err(next) = self.move_to(&failed) else { break };
                error = next;
            }
        }
    }

    /// The runtime that it is on now.
    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    /// What it has done about failures of its device, since this was last called.
    pub fn take_notices(&mut self) -> Vec<String> {
        if let Worlds::Stewarded(own) = &mut self.worlds {
            self.recovery.notices.append(&mut own.take_notices());
        }
        std::mem::take(&mut self.recovery.notices)
    }

    /// The model.
    pub fn model(&self) -> &Model {
        each!((&self.worlds).model())
    }

    /// The seed and parameters of each world.
    pub fn starts(&self) -> &Starts {
        each!((&self.worlds).starts())
    }

    /// How many ticks have run.
    pub fn tick(&self) -> u32 {
        each!((&self.worlds).tick())
    }

    /// How many ticks a world ran, if it has called `stop`. The others go on without it.
    pub fn stopped_after(&self, world: usize) -> Option<u32> {
        each!((&self.worlds).stopped_after(world))
    }

    /// How many entities a world has. Cells are not entities.
    pub fn entities(&self, world: usize) -> u64 {
        each!((&self.worlds).entities(world))
    }

    /// How many all its worlds have together.
    pub fn all_entities(&self) -> u64 {
        each!((&self.worlds).all_entities())
    }

    /// Whether every world has called `stop`.
    pub fn has_ended(&self) -> bool {
        each!((&self.worlds).has_ended())
    }

    /// Runs `ticks` more ticks, with nobody listening for events.
    pub fn step(&mut self, ticks: u32) -> Result<()> {
        let until = self.tick_after(ticks)?;
        while self.tick() < until {
            self.advance(until - self.tick(), false)?;
        }
        Ok(())
    }

    /// The tick that `ticks` more would reach, if the clock can count that far.
    pub fn tick_after(&self, ticks: u32) -> Result<u32> {
        myriad_world::tick_after(self.tick(), ticks)
    }

    /// Runs some of the next `ticks` ticks: a fraction of a second's worth, where they are quick.
    /// If `measured`, returns the metrics and events of each, at no cost in waits for the device.
    pub fn advance(&mut self, ticks: u32, measured: bool) -> Result<Vec<Measurement>> {
        self.on_pool(|worlds| each!((worlds).advance(ticks, measured)))
    }

    /// Sets a parameter in every world, from the next tick on. It costs a copy of their state.
    pub fn set_parameter(&mut self, name: &str, value: impl ToString) -> Result<()> {
        let (mut starts, value) = (self.starts().to_vec(), value.to_string());
        Start::edit_all(&mut starts, |parameters| parameters.set(name, &value))?;
        self.set_starts(&starts)
    }

    /// Gives each world a seed and parameters of its own, from the next tick on.
    pub fn set_starts(&mut self, starts: &[Start]) -> Result<()> {
        self.on_pool(|worlds| each!((worlds).set_starts(starts.to_vec())))
    }

    /// Goes on under an edited model, with all that the worlds hold. A parameter keeps its value
    /// unless the edit changes that. Only the kernels that differ are compiled, and a rewind undoes
    /// it. Returns notes on what is new, converted or left behind. After an error nothing has changed.
    pub fn reload(&mut self, model: &Model) -> Result<Vec<String>> {
        self.runtime.backend_for(model)?;
        if model.steward() != self.model().steward() {
            return Err(myriad_kernel::Error::new(
                myriad_kernel::Code::Migration,
                "a running model cannot change its steward",
            )
            .help("start a new run"));
        }
        self.on_pool(|worlds| each!((worlds).reload(model)))
    }

    /// Goes back to any tick since it started or resumed, with the model and parameters that it had on
    /// leaving that tick. What followed is forgotten.
    pub fn rewind(&mut self, tick: u32) -> Result<()> {
        self.on_pool(|worlds| each!((worlds).rewind(tick)))
    }

    /// The earliest tick that a rewind can reach.
    pub fn earliest_tick(&self) -> u32 {
        each!((&self.worlds).earliest_tick())
    }

    /// The ticks of which it holds a copy. A rewind replays from the last one that is not later.
    pub fn checkpoint_ticks(&self) -> Vec<u32> {
        self.batch().map_or_else(|| vec![self.earliest_tick()], Authority::checkpoint_ticks)
    }

    /// What its checkpoints have cost so far.
    pub fn checkpoint_time(&self) -> Duration {
        self.batch().map(Authority::checkpoint_time).unwrap_or_default()
    }

    /// Goes on with another runtime's device, threads and memory limit.
    pub fn move_to(&mut self, runtime: &Runtime) -> Result<()> {
        let backend = runtime.backend_for(self.model())?;
        runtime.pool.install(|| match &mut self.worlds {
            Worlds::Batch(own) => own.move_to(backend, runtime.limits),
            Worlds::Stewarded(own) => own.move_to(runtime),
        })?;
        self.runtime = runtime.clone();
        Ok(())
    }

    /// A copy of all that it is now.
    pub fn snapshot(&mut self) -> Result<Snapshot<'static>> {
        self.on_pool(|worlds| each!((worlds).snapshot().map(Snapshot::into_owned)))
    }

    /// Writes its snapshot to a file, as [`Snapshot::save`] does, with no copy on the CPU.
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<()> {
        self.save_with(path.as_ref(), &BTreeMap::new())
    }

    /// As [`Simulation::save`], with [sections](Snapshot::sections) of the caller's own.
    pub fn save_with(&mut self, path: &Path, sections: &BTreeMap<String, Vec<u8>>) -> Result<()> {
        self.on_pool(|worlds| each!((worlds).write_snapshot(Sink::File(path), sections)))
    }

    /// Writes the bytes of that file to any stream.
    pub fn write_to(&mut self, mut output: impl Write + Send) -> Result<()> {
        // A device can fail only while it is read, which is before the first byte is written.
        self.on_pool(|worlds| {
            each!((worlds).write_snapshot(Sink::Stream(&mut output), &BTreeMap::new()))
        })
    }

    /// The metrics of every world now.
    pub fn measure(&mut self) -> Result<Measurement> {
        self.on_pool(|worlds| each!((worlds).measure()))
    }

    /// The digest of every world.
    pub fn digests(&mut self) -> Result<Vec<Digest>> {
        self.on_pool(|worlds| each!((worlds).digests()))
    }

    /// Gives `visit` the metrics and digest of each world in turn, and holds only a few at a time.
    pub fn outcomes(&mut self, mut visit: impl FnMut(Outcome) -> Result<()> + Send) -> Result<()> {
        let mut next = 0;
        self.on_pool(|worlds| each!((worlds).outcomes(&mut next, &mut visit)))
    }

    /// Runs `ticks` more ticks with a clock on each step, and returns the mean times. The list is
    /// empty where the device cannot time its steps.
    pub fn time_steps(&mut self, ticks: u32) -> Result<Vec<StepTime>> {
        let until = self.tick_after(ticks)?;
        let seconds = self.on_pool(|worlds| {
            let ticks = until - each!((worlds).tick());
            each!((worlds).step_seconds(ticks))
        })?;
        let plan = self.model().plan(self.runtime.backend_for(self.model())?.fuses()).clone();
        let mut rows = vec![0; plan.tables.len()];
        for (table, rows) in rows.iter_mut().enumerate() {
            let each = (0..self.starts().len()).map(|world| self.rows(world, TableId::new(table)));
            *rows = each.sum::<Result<usize>>()?.try_into().unwrap_or(u32::MAX);
        }
        let time = |(step, total): (&Step, f64)| StepTime {
            description: step.describe(&plan),
            seconds: total / f64::from(ticks.max(1)),
            streamed_bytes: step.streamed_bytes(&rows),
        };
        Ok(plan.tick.iter().zip(seconds).map(time).collect())
    }

    /// The storage of all its worlds together.
    pub fn stats(&mut self) -> Result<Stats> {
        self.on_pool(|worlds| each!((worlds).stats()))
    }

    /// How each system that is allowed to fail has fared in one world.
    pub fn health(&mut self, world: usize) -> Result<Vec<Health>> {
        self.check_world(world)?;
        self.on_pool(|worlds| each!((worlds).health(world)))
    }

    /// Notes all that it does from now on with a tracer, or stops. It then waits for each tick.
    pub fn trace(&mut self, tracer: Option<Tracer>) {
        each!((&mut self.worlds).trace(tracer));
    }

    /// What it has cost so far to talk to the device.
    pub fn traffic(&mut self) -> Result<Traffic> {
        self.on_pool(|worlds| each!((worlds).traffic()))
    }
}

impl std::fmt::Debug for Simulation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Simulation");
        fields
            .field("model", self.model())
            .field("worlds", &self.starts().len())
            .field("tick", &self.tick())
            .finish()
    }
}
