//! Myriad's authority. It turns a model into a plan, leases that plan to an executor, checks what
//! comes back, and only then commits it.

// The derives name the crate as its users do.
extern crate self as myriad;

mod authority;
mod bandwidth;
pub mod column;
mod compiled;
mod digest;
pub mod ecs;
mod event;
pub mod executor;
pub mod explain;
mod health;
mod history;
pub mod join;
pub mod lineage;
mod measurement;
mod metrics;
mod model;
mod numerics;
mod parity;
mod per_world;
pub mod plan;
mod plan_summary;
mod planner;
pub mod projection;
mod reference;
pub mod scene;
mod self_test;
pub mod snapshot;
pub mod stats;
pub mod steady;
mod tidy;
mod timeline;
pub mod trace;

pub use authority::{Authority, Limits, Outcome, check_rewind, pool, tick_after};
pub use compiled::{Model, ModelCompiler};
pub use digest::Digest;
pub use event::Event;
pub use health::Health;
pub use history::History;
pub use measurement::Measurement;
pub use metrics::MetricValue;
pub use model::components::{Metadata, Storage, Visibility, WritePolicy};
pub use model::policy::{Budget, Class, OnFailure};
pub use model::{
    InputFile, MOST_WORLDS, ModelFiles, Parameters, Start, Starts, read_source, toml_error,
};
pub use numerics::{Finding, check_numerics};
pub use parity::{Difference, Mismatch, Parity};
pub use per_world::PerWorld;
pub use plan::tree_sum;
pub use planner::{Loss, Reason};
pub use reference::{Hostile, Reference};
pub use self_test::{self_test, self_test_key};
pub use tidy::{Columns, GridView, TableView};
