//! Myriad's authority. It turns a model into a plan, leases that plan to an executor, checks what
//! comes back, and only then commits it.

pub mod executor;
pub mod plan;
mod reference;

pub use reference::{Reference, tree_sum};
