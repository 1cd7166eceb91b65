//! The keys of `model.toml`, section by section.

use indexmap::IndexMap;
use serde::Deserialize;
use toml::{Spanned, Value};

use super::components::Metadata;
use super::inputs::written;
use super::policy::{Budget, Class, Clock, Grant, HostSystem, Hosting, OnFailure};

pub(crate) type Name = Spanned<String>;
pub(crate) type Section<T> = IndexMap<Name, T>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Root {
    pub name: Option<String>,
    pub description: String,
    pub profile: Profile,
    pub steward: Option<String>,
    pub include: Vec<Name>,
    pub lineage: bool,
    pub view: Option<super::view::View>,
    pub loop_budget: Option<u32>,
    pub stages: Option<Vec<Name>>,
    pub tags: Vec<Name>,
    pub events: Vec<Name>,
    pub params: Section<Spanned<Value>>,
    pub components: Section<Metadata>,
    pub content: Section<Content>,
    pub inputs: Section<written::Written>,
    pub resources: Section<Resource>,
    pub grids: Section<Grid>,
    pub kinds: Section<Kind>,
    pub spaces: Section<Space>,
    pub networks: Section<Network>,
    pub claims: Section<Claim>,
    pub pairs: Section<Pair>,
    pub repeats: Section<Repeat>,
    pub clocks: Section<Clock>,
    pub deposits: Section<Deposit>,
    pub systems: Vec<System>,
    pub migrations: Vec<Migration>,
    pub metrics: Section<Metric>,
    pub tolerances: Section<Spanned<Value>>,
    pub access: Option<Grant>,
    pub hosting: Option<Hosting>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Profile {
    #[default]
    Strict,
    Native,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Resource {
    pub init: Option<Name>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Content {
    pub count: Option<Spanned<Value>>,
    pub init: Option<Name>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Grid {
    #[serde(default = "written::no_size")]
    pub size: Spanned<Vec<Spanned<Value>>>,
    pub edges: Edges,
    #[serde(default)]
    pub components: Vec<Name>,
    pub init: Option<Name>,
    pub position: Option<Name>,
    pub sort_every: Option<u32>,
    #[serde(default)]
    pub outside: Section<Spanned<Value>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Edges {
    Wrap,
    Clamp,
    Open,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Kind {
    pub components: Vec<Name>,
    pub optional: Vec<Name>,
    pub tags: Vec<Name>,
    pub count: Option<Spanned<Value>>,
    pub weight: Option<Name>,
    pub values: Section<toml::Table>,
    pub init: Option<Name>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Claim {
    pub on: Name,
    pub priority: Option<Priority>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Priority {
    U32,
    I32,
    F32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Deposit {
    pub resolution: Spanned<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct System {
    pub name: Name,
    pub function: Option<Name>,
    #[serde(default)]
    pub with: Vec<Name>,
    #[serde(default)]
    pub without: Vec<Name>,
    #[serde(default)]
    pub optional: Vec<Name>,
    #[serde(default)]
    pub added: Vec<Name>,
    #[serde(default)]
    pub changed: Vec<Name>,
    pub clock: Option<Name>,
    #[serde(default)]
    pub class: Class,
    #[serde(default)]
    pub budget: Budget,
    #[serde(default)]
    pub on_failure: OnFailure,
    pub host: Option<HostSystem>,
    pub together: Option<Name>,
    pub repeat: Option<Name>,
    #[serde(default)]
    pub defer: bool,
    pub stage: Option<Name>,
    #[serde(default)]
    pub order: i64,
    #[serde(default)]
    pub before: Vec<Name>,
    #[serde(default)]
    pub after: Vec<Name>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Metric {
    pub count: Option<Name>,
    pub sum: Option<Name>,
    pub mean: Option<Name>,
    pub min: Option<Name>,
    pub max: Option<Name>,
    pub lost: Option<Name>,
    pub histogram: Option<Name>,
    pub range: Option<[f64; 2]>,
    pub bins: Option<u32>,
    pub with: Vec<Name>,
    pub without: Vec<Name>,
    #[serde(rename = "where")]
    pub condition: Option<Name>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Space {
    pub size: Spanned<Vec<Spanned<Value>>>,
    pub edges: Edges,
    pub position: Name,
    pub cell: Spanned<Value>,
    pub sort_every: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Network {
    pub from: Name,
    pub to: Name,
    #[serde(default)]
    pub directed: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pair {
    pub priority: Option<Priority>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Repeat {
    pub until: Option<Name>,
    pub times: Option<Spanned<Value>>,
    pub budget: Option<Spanned<u32>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Migration {
    pub component: Name,
    pub from: Spanned<u32>,
    pub function: Name,
}

impl System {
    pub fn reads_stamps(&self) -> bool {
        !(self.added.is_empty() && self.changed.is_empty())
    }
}

impl Priority {
    pub fn type_name(self) -> &'static str {
        match self {
            Self::U32 => "u32",
            Self::I32 => "i32",
            Self::F32 => "f32",
        }
    }
}
