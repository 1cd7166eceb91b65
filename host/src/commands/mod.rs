//! One module for each subcommand.

pub mod check;
pub mod models;
pub mod run;
