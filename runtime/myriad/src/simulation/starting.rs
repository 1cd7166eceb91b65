//! How a runtime begins a simulation.

use myriad_kernel::Result;
use myriad_world::snapshot::Snapshot;
use myriad_world::{Authority, MOST_WORLDS, Model, Start, Starts};

use super::Simulation;
use crate::Runtime;

impl Runtime {
    /// Founds a world for each start, to be stepped together, and runs their init functions.
    pub fn start(
        &self,
        model: &Model,
        starts: impl IntoIterator<Item = Start>,
    ) -> Result<Simulation> {
        let starts: Starts = starts.into_iter().take(MOST_WORLDS + 1).collect();
        if model.steward().is_some() {
            return Simulation::start_stewarded(self, model, &starts);
        }
        Simulation::begin(self, 0, |runtime| {
            Authority::new(model, runtime.backend_for(model)?, starts.iter(), runtime.limits)
        })
    }

    /// Checks a snapshot in full, and goes on from it with the model that it holds.
    ///
    /// ```
    /// use myriad::{Device, Model, Runtime};
    ///
    /// let (runtime, model) = (Runtime::open(&Device::Cpu.into())?, Model::load("microbes")?);
    /// let mut first = runtime.start(&model, [model.start(1)])?;
    /// first.step(10)?;
    /// let mut second = Runtime::open(&Device::Reference.into())?.resume(&first.snapshot()?)?;
    /// first.step(5)?;
    /// second.step(5)?;
    /// assert_eq!(first.digests()?, second.digests()?);
    /// # Ok::<(), myriad::Error>(())
    /// ```
    pub fn resume(&self, snapshot: &Snapshot) -> Result<Simulation> {
        self.resume_model(&snapshot.model()?, snapshot)
    }

    /// As [`Runtime::resume`], where the snapshot's model is already compiled.
    pub fn resume_model(&self, model: &Model, snapshot: &Snapshot) -> Result<Simulation> {
        if model.steward().is_some() {
            return Simulation::resume_stewarded(self, model, snapshot);
        }
        Simulation::begin(self, snapshot.tick, |runtime| {
            Authority::resume(model, runtime.backend_for(model)?, snapshot, runtime.limits)
        })
    }
}
