//! Carries running worlds over to an edited model.

use myriad_kernel::Result;

use super::migrate::Findings;
use super::migration::counterpart;
use super::restore::in_plan;
use super::{Migrated, Snapshot};
use crate::executor::State;
use crate::{Model, Parameters, Start};

/// Worlds as another version of their model has them.
pub(crate) struct Reloaded {
    pub starts: Vec<Start>,
    pub states: Vec<State<'static>>,
    pub notes: Vec<String>,
    pub migrations: Vec<Migrated>,
}

pub(crate) fn reload(
    [old, new]: [&Model; 2],
    tick: u32,
    starts: &[Start],
    states: &[State],
) -> Result<Reloaded> {
    let (before, edits) = (Snapshot::undigested(old, tick, starts, states), |own: &mut _| {
        take_edits([old, new], own)
    });
    let (after, notes) = before.migrated(Some(old), new, &[], edits, Findings::default())?;
    let starts = after.starts();
    let states = after
        .worlds
        .into_iter()
        .map(|own| in_plan(new, &own.start, own.state).map(State::into_owned));
    // That a parameter keeps the value that it was running with is no news.
    let notes =
        notes.into_iter().filter(|note| !note.contains(", where the manifest has ")).collect();
    Ok(Reloaded {
        starts,
        states: states.collect::<Result<_>>()?,
        notes,
        migrations: after.migrations,
    })
}

/// Gives parameters each value that differs between the manifests of two versions of a model.
pub fn take_edits(models: [&Model; 2], parameters: &mut Parameters) -> Result<()> {
    let [old, new] = models.map(Model::parameters);
    for field in &new.layout().fields {
        let words = &new.words()[field.word..][..field.scalar.words()];
        if counterpart(old.layout(), field)
            .is_some_and(|own| !old.words()[own.word..].starts_with(words))
        {
            *parameters = parameters.with_field(field, words);
        }
    }
    Ok(())
}
