//! How the systems that are allowed to fail have fared.

use myriad_kernel::Result;
use serde::Serialize;

use crate::compiled::Model;
use crate::executor::State;
use crate::model::bookkeeping;
use crate::model::policy::OnFailure;
use crate::plan::WORLD_TABLE;

/// The record of one system whose `on_failure` is not `reject`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Health {
    /// The system.
    pub system: String,
    /// What follows when it fails.
    pub on_failure: OnFailure,
    /// How many of its runs have failed.
    pub failures: u32,
}

impl Health {
    /// `read` gives a column of the world's own table.
    pub(crate) fn all(
        model: &Model,
        mut read: impl FnMut(&str) -> Result<u32>,
    ) -> Result<Vec<Self>> {
        let systems = model
            .declarations()
            .manifest
            .systems
            .iter()
            .filter(|system| system.on_failure != OnFailure::Reject);
        let of = |system: &crate::model::manifest::System| {
            let failures = read(&bookkeeping::failures(system.name.get_ref()))?;
            Ok(Self { system: system.name.to_string(), on_failure: system.on_failure, failures })
        };
        systems.map(of).collect()
    }

    pub(crate) fn of(model: &Model, state: &State) -> Result<Vec<Self>> {
        let table = model.declarations().schema.table(WORLD_TABLE);
        Self::all(
            model,
            |name| Ok(state.tables[WORLD_TABLE.index()][table.column(name).index()][0]),
        )
    }

    /// Whether it will never run again.
    pub fn is_disabled(&self) -> bool {
        self.on_failure == OnFailure::Disable && self.failures > 0
    }

    /// Whether the world's results are marked as degraded because of it.
    pub fn is_degraded(&self) -> bool {
        self.on_failure == OnFailure::Degrade && self.failures > 0
    }
}
