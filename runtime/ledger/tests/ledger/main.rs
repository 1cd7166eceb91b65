//! The ledger's contracts, through its public API.

mod bytes;
mod faults;
mod model;
mod refusals;
mod roots;
mod support;
