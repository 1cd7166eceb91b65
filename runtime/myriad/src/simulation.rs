//! Running worlds.

use std::sync::Arc;

use myriad_kernel::Result;
use myriad_world::executor::Traffic;
use myriad_world::{Authority, Digest, Measurement, Model, Start};
use rayon::ThreadPool;

/// Worlds of one model that step together. [`crate::Runtime::start`] makes one.
///
/// Each world's results are those that it would have alone. After an error in a tick, all stand
/// at the last good one, and can still be measured and read.
pub struct Simulation {
    authority: Authority,
    pool: Arc<ThreadPool>,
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
    pub(crate) fn new(authority: Authority, pool: Arc<ThreadPool>) -> Self {
        Self { authority, pool }
    }

    pub(crate) fn on_pool<T: Send>(&mut self, work: impl FnOnce(&mut Authority) -> T + Send) -> T {
        self.pool.install(|| work(&mut self.authority))
    }

    /// The model.
    pub fn model(&self) -> &Model {
        self.authority.model()
    }

    /// The seed and parameters of each world.
    pub fn starts(&self) -> &[Start] {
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

    /// Runs `ticks` more ticks, with nobody listening for events.
    pub fn step(&mut self, ticks: u32) -> Result<()> {
        self.on_pool(|authority| authority.step(ticks))
    }

    /// Runs some of the next `ticks` ticks: a fraction of a second's worth, where they are quick.
    /// If `measured`, returns the metrics and events of each, at no cost in waits for the device.
    pub fn advance(&mut self, ticks: u32, measured: bool) -> Result<Vec<Measurement>> {
        self.on_pool(|authority| authority.advance(ticks, measured))
    }

    /// The metrics of every world now.
    pub fn measure(&mut self) -> Result<Measurement> {
        self.on_pool(Authority::measure)
    }

    /// The digest of every world.
    pub fn digests(&mut self) -> Result<Vec<Digest>> {
        self.on_pool(Authority::digests)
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
        self.on_pool(|authority| {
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
