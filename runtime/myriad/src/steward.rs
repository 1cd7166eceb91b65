//! Rust that a model calls on between its ticks.

use myriad_kernel::{Code, Error, Result};
use myriad_world::ecs::World;
use myriad_world::{Difference, Mismatch, Model, Start};
use serde::Serialize;

use crate::Runtime;

/// Takes turns with a model whose manifest has `steward = "name"`, for work that no kernel can do,
/// such as keeping a ledger. Each world of such a model is a [`World`].
///
/// It must keep its state in the world, and decide only by what is there. Snapshots, rewinds and
/// digests then cover all that it does. It may not add kinds or components to the model.
pub trait Steward: Send {
    /// The next tick, later than the world's, at which it takes a turn.
    fn next_turn(&self, world: &World) -> u32;

    /// Takes a turn. Every new world has one at tick 0. An error rejects the tick before it.
    fn take_turn(&mut self, world: &mut World, runtime: &Runtime) -> Result<()>;

    /// What it has to show of a world.
    fn sheets(&self, _world: &mut World) -> Result<Vec<Sheet>> {
        Ok(Vec::new())
    }
}

/// The name of a steward, and what makes one for a model.
pub type Appointment = (&'static str, fn(&Model) -> Result<Box<dyn Steward>>);

/// A small table, for people to read.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Sheet {
    /// What it is about.
    pub title: String,
    /// The name of each column.
    pub columns: Vec<String>,
    /// Its rows.
    pub rows: Vec<Vec<String>>,
}

impl Runtime {
    /// A steward's turns are no systems to look into, so only the tick is named.
    pub(crate) fn parity_of_digests(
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

    pub(crate) fn steward_of(&self, model: &Model) -> Result<Box<dyn Steward>> {
        let name = model.steward().unwrap_or_default();
        let (_, appoint) = self.options.stewards.iter().find(|(own, _)| *own == name).ok_or_else(|| {
            Error::new(Code::Unsupported, format!("this model needs the steward `{name}`, which this program lacks"))
                .help("list it in `Options::stewards`; `myriad_ecology::STEWARDS` has that of `genesis`")
        })?;
        appoint(model)
    }
}
