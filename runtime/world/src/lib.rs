//! Myriad's authority. It turns a model into a plan, leases that plan to an executor, checks what
//! comes back, and only then commits it.

mod authority;
mod digest;
pub mod executor;
mod metrics;
mod model;
pub mod plan;
mod planner;
mod reference;

pub use authority::{Authority, Limits, MOST_WORLDS, Start};
pub use digest::Digest;
pub use metrics::{Measurement, MetricValue};
pub use model::{Model, ModelFiles, Parameters};
pub use reference::{Reference, tree_sum};
