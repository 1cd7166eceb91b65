//! Compares a run on two devices.

use myriad_kernel::Result;
use myriad_world::{Difference, Mismatch, Model, Parity, Start};

use crate::Runtime;

impl Runtime {
    /// Runs one world here and on `trusted`, and compares them after each of `ticks` ticks.
    /// `None` means that they agree: bit for bit, or under `native` within the model's tolerances.
    ///
    /// ```
    /// use myriad::{Device, Model, Runtime};
    ///
    /// let model = Model::load("microbes")?;
    /// let (cpu, reference) = (Runtime::open(&Device::Cpu.into())?, Runtime::open(&Device::Reference.into())?);
    /// assert_eq!(cpu.parity(&reference, &model, &model.start(1), 10)?, None);
    /// # Ok::<(), myriad::Error>(())
    /// ```
    pub fn parity(
        &self,
        trusted: &Runtime,
        model: &Model,
        start: &Start,
        ticks: u32,
    ) -> Result<Option<Mismatch>> {
        if model.steward().is_some() {
            return self.parity_of_digests(trusted, model, start, ticks);
        }
        // A device that failed the self-test is just the one to examine.
        let sides = [self, trusted].map(|side| (side.opened.backend.clone(), side.limits));
        self.pool.install(|| Parity { model, start, sides }.check(ticks))
    }

    /// A steward's turns are no systems to look into, so only the tick is named.
    fn parity_of_digests(
        &self,
        trusted: &Self,
        model: &Model,
        start: &Start,
        ticks: u32,
    ) -> Result<Option<Mismatch>> {
        let mut runs =
            [self.start(model, [start.clone()])?, trusted.start(model, [start.clone()])?];
        for done in 0..=ticks {
            let digests = [runs[0].digests()?[0], runs[1].digests()?[0]];
            if digests[0] != digests[1] {
                let difference = Difference::of_world("the digest", digests);
                return Ok(Some(Mismatch {
                    seed: start.seed,
                    tick: done.checked_sub(1),
                    system: None,
                    difference,
                }));
            }
            runs.iter_mut().try_for_each(|run| run.step((done < ticks).into()))?;
        }
        Ok(None)
    }
}
