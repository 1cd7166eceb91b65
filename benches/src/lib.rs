//! Myriad's benchmarks, and the peers that it is measured against.
//!
//! Each model's module holds its rule, written once for all peers. [`ecs`] holds what is particular
//! to each peer, and [`WORKLOADS`] lists the rows of the table.

pub mod compute;
pub mod ecs;
pub mod movement;
pub mod neighbours;
mod shortlist;
pub mod systems;
mod threads;
pub mod turnover;
pub mod wolf_sheep;
mod workload;

pub use threads::Threads;
pub use workload::{Contender, Peer, Running, WORKLOADS, Workload};
