//! The contracts of a `World`, in which Rust and WGSL systems meet.

#![allow(clippy::unit_arg, reason = "a system that cannot fail is `Ok` of its one statement")]

mod by_name;
mod commands;
mod components;
mod goblins;
mod hosting;
mod inspection;
mod ledger;
mod naive;
mod observers;
mod queries;
mod recovery;
mod schedule;
mod support;
mod timing;
