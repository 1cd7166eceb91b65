//! The state that the runtime keeps for itself: stamps of changes, clocks, and counts of failures.
//! It is saved with a world. No digest holds it, since what is only drawn can add to it.

use std::collections::BTreeSet;

use myriad_kernel::Scalar;

use super::manifest::{Manifest, Name};
use super::policy::OnFailure;
use super::schema::{Role, Schema};
use crate::plan::WORLD_TABLE;

/// The component and the event that a model with a lineage is given.
pub(crate) const PEDIGREE: &str = "Pedigree";
pub(crate) const LIFE_RECORD: &str = "LifeRecord";
/// Begins the name of each state column that digests leave out.
pub(crate) const UNHASHED: char = '~';
/// The world's column that stamps are copied from. It moves on whenever a system has read them.
pub(crate) const CHANGE_TICK: &str = "~change tick";

/// The columns that say when a row gained a label, and when that last changed.
pub(crate) fn stamps(label: &str) -> [String; 2] {
    ["added", "changed"].map(|what| format!("{UNHASHED}{what} {label}"))
}

/// The world's column with the earliest stamp that a system has yet to see.
pub(crate) fn unseen_by(system: &str) -> String {
    format!("{UNHASHED}unseen by {system}")
}

/// The world's column that counts the runs of a system that have failed.
pub(crate) fn failures(system: &str) -> String {
    format!("{UNHASHED}failures of {system}")
}

/// One of a clock's columns in the world's table.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ClockWord {
    /// Whether it pulses in this tick.
    Due,
    Pulses,
    /// Whether one of its events has been emitted since it was last read.
    Wound,
    /// The earliest stamp that it has yet to see.
    Unseen,
}

impl ClockWord {
    pub fn of(self, clock: &str) -> String {
        format!("{UNHASHED}clock {clock}: {}", ["due", "pulses", "wound", "unseen"][self as usize])
    }
}

/// The components and tags whose changes are stamped.
pub(crate) fn tracked(manifest: &Manifest) -> BTreeSet<&str> {
    let by_systems =
        manifest.systems.iter().flat_map(|system| system.added.iter().chain(&system.changed));
    let by_clocks = manifest.clocks.values().flat_map(|clock| &clock.changed);
    let by_choice = manifest
        .components
        .iter()
        .filter(|(_, metadata)| metadata.is_tracked())
        .map(|(name, _)| name);
    by_systems.chain(by_clocks).chain(by_choice).map(|name| name.get_ref().as_str()).collect()
}

/// Ends the state of each table with its share.
pub(crate) fn reserve(manifest: &Manifest, schema: &mut Schema) {
    let tracked = tracked(manifest);
    for table in schema.tables.iter_mut().filter(|table| !matches!(table.role, Role::Content(_))) {
        let own: Vec<&&str> =
            tracked.iter().filter(|label| table.labels.contains(**label)).collect();
        for label in own {
            let columns = stamps(label).map(|name| table.add_field(name, Scalar::U32));
            table.stamps.insert((*label).into(), columns);
        }
    }
    let mut names = Vec::from_iter((!tracked.is_empty()).then(|| CHANGE_TICK.to_owned()));
    for system in &manifest.systems {
        let name = system.name.get_ref();
        names.extend(system.reads_stamps().then(|| unseen_by(name)));
        names.extend((system.on_failure != OnFailure::Reject).then(|| failures(name)));
    }
    for clock in manifest.clocks.keys().map(Name::get_ref) {
        let words = [ClockWord::Due, ClockWord::Pulses, ClockWord::Wound, ClockWord::Unseen];
        names.extend(words.map(|word| word.of(clock)));
    }
    for name in names {
        schema.tables[WORLD_TABLE.index()].add_field(name, Scalar::U32);
    }
}
