//! Myriad's contracts, one to a module, tested through the public API.

mod birth_and_death;
mod claims;
mod deposits;
mod determinism;
mod faults;
mod grids;
mod metrics;
mod mistakes;
mod numerics;
mod parity;
mod randomness;
mod ranks;
mod schedule;
mod science;
