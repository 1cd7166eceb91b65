//! Running worlds.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use myriad_kernel::Result;
use myriad_world::executor::{State, Traffic};
use myriad_world::snapshot::{Sink, Snapshot};
use myriad_world::stats::Stats;
use myriad_world::trace::Tracer;
use myriad_world::{Authority, Digest, Health, Measurement, Model, Outcome, Start, Starts};

use crate::Runtime;
use crate::recovery::Recovery;

/// Worlds of one model that step together. [`Runtime::start`] and [`Runtime::resume`] make one.
///
/// Each world's results are those that it would have alone. After an error in a tick, all stand
/// at the last good one. They can be read and saved there, and go on after a change of parameters,
/// a rewind or a move. If a GPU is lost or full, they go on elsewhere, and leave a notice.
pub struct Simulation {
    authority: Authority,
    runtime: Runtime,
    recovery: Recovery,
}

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
                Ok(authority) => return Ok(Self { authority, runtime, recovery }),
                Err(error) => runtime = recovery.replacement(&runtime, error, tick)?,
            }
        }
    }

    /// Runs `work` on the runtime's threads, and again on another device if this one fails.
    pub(crate) fn on_pool<T: Send>(
        &mut self,
        mut work: impl FnMut(&mut Authority) -> Result<T> + Send,
    ) -> Result<T> {
        loop {
            let mut error = match self.runtime.pool.install(|| work(&mut self.authority)) {
                Ok(done) => return Ok(done),
                Err(error) => error,
            };
            let mut failed = self.runtime.clone();
            loop {
                failed = self.recovery.replacement(&failed, error, self.authority.tick())?;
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
        std::mem::take(&mut self.recovery.notices)
    }

    /// The model.
    pub fn model(&self) -> &Model {
        self.authority.model()
    }

    /// The seed and parameters of each world.
    pub fn starts(&self) -> &Starts {
        self.authority.starts()
    }

    /// How many ticks have run.
    pub fn tick(&self) -> u32 {
        self.authority.tick()
    }

    /// How many ticks a world ran, if it has called `stop`. The others go on without it.
    pub fn stopped_after(&self, world: usize) -> Option<u32> {
        self.authority.stopped_after(world)
    }

    /// How many entities a world has. Cells are not entities.
    pub fn entities(&self, world: usize) -> u64 {
        self.authority.entities(world)
    }

    /// How many all its worlds have together.
    pub fn all_entities(&self) -> u64 {
        self.authority.all_entities()
    }

    /// Whether every world has called `stop`.
    pub fn has_ended(&self) -> bool {
        self.authority.has_ended()
    }

    /// Runs `ticks` more ticks, with nobody listening for events.
    pub fn step(&mut self, ticks: u32) -> Result<()> {
        let until = self.tick_after(ticks)?;
        self.on_pool(|authority| authority.step(until - authority.tick()))
    }

    /// The tick that `ticks` more would reach, if the clock can count that far.
    pub fn tick_after(&self, ticks: u32) -> Result<u32> {
        self.authority.tick_after(ticks)
    }

    /// Runs some of the next `ticks` ticks: a fraction of a second's worth, where they are quick.
    /// If `measured`, returns the metrics and events of each, at no cost in waits for the device.
    pub fn advance(&mut self, ticks: u32, measured: bool) -> Result<Vec<Measurement>> {
        self.on_pool(|authority| authority.advance(ticks, measured))
    }

    /// Sets a parameter in every world, from the next tick on. It costs a copy of their state.
    pub fn set_parameter(&mut self, name: &str, value: impl ToString) -> Result<()> {
        let (mut starts, value) = (self.starts().to_vec(), value.to_string());
        Start::edit_all(&mut starts, |parameters| parameters.set(name, &value))?;
        self.set_starts(&starts)
    }

    /// Gives each world a seed and parameters of its own, from the next tick on.
    pub fn set_starts(&mut self, starts: &[Start]) -> Result<()> {
        self.on_pool(|authority| authority.set_starts(starts.to_vec()))
    }

    /// Goes on under an edited model, with all that the worlds hold. A parameter keeps its value
    /// unless the edit changes that. Only the kernels that differ are compiled, and a rewind undoes
    /// it. Returns notes on what is new, converted or left behind. After an error nothing has changed.
    pub fn reload(&mut self, model: &Model) -> Result<Vec<String>> {
        self.runtime.backend_for(model)?;
        self.on_pool(|authority| authority.reload(model))
    }

    /// Goes back to any tick since it started or resumed, with the model and parameters that it had on
    /// leaving that tick. What followed is forgotten.
    pub fn rewind(&mut self, tick: u32) -> Result<()> {
        self.on_pool(|authority| authority.rewind(tick))
    }

    /// The ticks of which it holds a copy. A rewind replays from the last one that is not later.
    pub fn checkpoint_ticks(&self) -> Vec<u32> {
        self.authority.checkpoint_ticks()
    }

    /// What its checkpoints have cost so far.
    pub fn checkpoint_time(&self) -> Duration {
        self.authority.checkpoint_time()
    }

    /// Goes on with another runtime's device, threads and memory limit.
    pub fn move_to(&mut self, runtime: &Runtime) -> Result<()> {
        let backend = runtime.backend_for(self.model())?;
        runtime.pool.install(|| self.authority.move_to(backend, runtime.limits))?;
        self.runtime = runtime.clone();
        Ok(())
    }

    /// A copy of all that it is now.
    pub fn snapshot(&mut self) -> Result<Snapshot<'static>> {
        self.on_pool(|authority| Ok(authority.snapshot()?.into_owned()))
    }

    /// Writes its snapshot to a file, as [`Snapshot::save`] does, with no copy on the CPU.
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<()> {
        self.save_with(path.as_ref(), &BTreeMap::new())
    }

    /// As [`Simulation::save`], with [sections](Snapshot::sections) of the caller's own.
    pub fn save_with(&mut self, path: &Path, sections: &BTreeMap<String, Vec<u8>>) -> Result<()> {
        self.on_pool(|authority| authority.write_snapshot(Sink::File(path), sections))
    }

    /// Writes the bytes of that file to any stream.
    pub fn write_to(&mut self, mut output: impl Write + Send) -> Result<()> {
        // A device can fail only while it is read, which is before the first byte is written.
        self.on_pool(|authority| {
            authority.write_snapshot(Sink::Stream(&mut output), &BTreeMap::new())
        })
    }

    /// The metrics of every world now.
    pub fn measure(&mut self) -> Result<Measurement> {
        self.on_pool(Authority::measure)
    }

    /// The digest of every world.
    pub fn digests(&mut self) -> Result<Vec<Digest>> {
        self.on_pool(Authority::digests)
    }

    /// Gives `visit` the metrics and digest of each world in turn, and holds only a few at a time.
    pub fn outcomes(&mut self, mut visit: impl FnMut(Outcome) -> Result<()> + Send) -> Result<()> {
        let mut next = 0;
        self.on_pool(|authority| authority.outcomes(&mut next, &mut visit))
    }

    /// Gives `visit` each world in turn, as a [`crate::TableView`] or a [`crate::GridView`] takes it.
    pub fn read_worlds(
        &mut self,
        mut visit: impl FnMut(&Start, &State) -> Result<()> + Send,
    ) -> Result<()> {
        let mut next = 0;
        self.on_pool(|authority| authority.read_worlds(&mut next, &mut visit))
    }

    /// One scalar of every row of a kind, a grid or the `world`, in row order. `field` is a path
    /// such as `Position.cell.x`.
    pub fn column(&mut self, world: usize, table: &str, field: &str) -> Result<Vec<f64>> {
        self.on_pool(|authority| authority.column(world, table, field))
    }

    /// The id of every entity of a kind, in row order: its generation, and below that its slot.
    pub fn ids(&mut self, world: usize, kind: &str) -> Result<Vec<u64>> {
        self.on_pool(|authority| authority.ids(world, kind))
    }

    /// Runs `ticks` more ticks with a clock on each step, and returns the mean times. The list is
    /// empty where the device cannot time its steps.
    pub fn time_steps(&mut self, ticks: u32) -> Result<Vec<StepTime>> {
        let until = self.tick_after(ticks)?;
        self.on_pool(|authority| {
            let ticks = until - authority.tick();
            authority.executor()?.time_steps(true);
            let before = authority.executor()?.step_seconds().unwrap_or_default();
            authority.step(ticks)?;
            let after = authority.executor()?.step_seconds().unwrap_or_default();
            authority.executor()?.time_steps(false);
            let (plan, worlds) = (authority.plan(), 0..authority.starts().len());
            let times =
                plan.tick.iter().zip(after).enumerate().map(|(at, (step, total))| StepTime {
                    description: step.describe(plan),
                    seconds: (total - before.get(at).unwrap_or(&0.0)) / f64::from(ticks.max(1)),
                    streamed_bytes: worlds
                        .clone()
                        .map(|world| step.streamed_bytes(authority.rows(world)))
                        .sum(),
                });
            Ok(times.collect())
        })
    }

    /// The storage of all its worlds together.
    pub fn stats(&mut self) -> Result<Stats> {
        self.on_pool(Authority::stats)
    }

    /// How each system that is allowed to fail has fared in one world.
    pub fn health(&mut self, world: usize) -> Result<Vec<Health>> {
        self.on_pool(|authority| authority.health(world))
    }

    /// Notes all that it does from now on with a tracer, or stops. It then waits for each tick.
    pub fn trace(&mut self, tracer: Option<Tracer>) {
        self.authority.trace(tracer);
    }

    /// What it has cost so far to talk to the device.
    pub fn traffic(&mut self) -> Result<Traffic> {
        self.on_pool(|authority| Ok(authority.executor()?.traffic()))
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
