//! One module for each subcommand.

pub mod bench;
pub mod check;
pub mod completions;
pub mod diff;
pub mod doctor;
pub mod explain;
mod frame_costs;
pub mod merge;
pub mod models;
pub mod new;
pub mod parity;
pub mod render;
pub mod replay;
pub mod resume;
pub mod run;
pub mod stats;
pub mod sweep;
pub mod verify;
pub mod view;
