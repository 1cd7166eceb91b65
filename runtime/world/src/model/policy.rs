//! What a manifest says about how systems run, and what they may touch.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use toml::{Spanned, Value};

use super::manifest::Name;

/// In a list of what is read or written, the set of living entities itself.
pub(crate) const ENTITIES: &str = "entities";

/// Whether a system's results count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    /// They are part of the state.
    #[default]
    Canonical,
    /// They are only for show. It can write nothing but presentation components.
    Presentation,
}

/// How much work a system may do before it fails. It counts operations, never time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Budget {
    /// 10,000.
    Light,
    /// The model's `loop_budget`.
    #[default]
    Standard,
    /// 4,000,000,000.
    Heavy,
}

impl Budget {
    pub(crate) fn operations(self, standard: Option<u32>) -> u32 {
        match self {
            Self::Light => 10_000,
            Self::Standard => standard.unwrap_or(10_000_000),
            Self::Heavy => 4_000_000_000,
        }
    }
}

/// What follows when a system fails. Under all but the first, nothing of that run is kept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnFailure {
    /// The tick is rejected.
    #[default]
    Reject,
    /// Its prior output stands, and it runs again next time.
    Keep,
    /// Its prior output stands, and it never runs again.
    Disable,
    /// As [`OnFailure::Keep`], and it is marked as degraded from then on.
    Degrade,
}

/// `[clocks.name]`. It pulses in a tick if any of these holds.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Clock {
    pub every: Option<Spanned<Value>>,
    pub offset: u32,
    pub on: Vec<Name>,
    pub changed: Vec<Name>,
    pub when: Option<Name>,
}

/// `[access]`: all that some systems may touch.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Grant {
    /// The plugin, for messages.
    pub plugin: String,
    /// By default, those of the same file.
    pub systems: Option<Vec<String>>,
    pub reads: BTreeSet<String>,
    pub writes: BTreeSet<String>,
}

/// How a Rust system shares the world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mode {
    #[default]
    Shared,
    Exclusive,
    Immediate,
}

/// What a Rust system has declared.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HostSystem {
    pub mode: Mode,
    pub main_thread: bool,
    /// Components, resources and events.
    pub reads: BTreeSet<String>,
    /// In place.
    pub writes: BTreeSet<String>,
    /// By command. It may hold [`ENTITIES`].
    pub edits: BTreeSet<String>,
    pub emits: BTreeSet<String>,
}

/// `[hosting]`: what a `World` adds to the manifests of its plugins.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Hosting {
    /// For each kind, what Rust has given to or taken from some of its entities.
    pub optional: BTreeMap<String, BTreeSet<String>>,
    pub watched: Watched,
    pub grants: Vec<Grant>,
    /// The first words of the resources that Rust has added.
    pub resources: BTreeMap<String, Vec<u32>>,
}

/// The changes that hooks or observers wait for, which kernels must leave to the host.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Watched {
    pub arrivals: BTreeSet<String>,
    pub writes: BTreeSet<String>,
    pub removals: BTreeSet<String>,
    /// Whether any death may matter, whatever the entity has.
    pub deaths: bool,
}
