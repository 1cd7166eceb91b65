//! Myriad's contracts, one to a module, tested through the public API.

mod birth_and_death;
mod claims;
mod control;
mod damage;
mod deposits;
mod determinism;
mod edits;
mod faults;
mod fusion;
mod grids;
mod inputs;
mod metrics;
mod migrations;
mod mistakes;
mod neighbours;
mod numerics;
mod parity;
mod policies;
mod randomness;
mod ranks;
mod recovery;
mod references;
mod saving;
mod schedule;
mod science;
mod sweeps;
