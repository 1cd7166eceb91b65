//! Myriad's CPU executor. It prints a plan's kernels as Rust over SIMD lanes, has `rustc` build
//! them into a cached library, and runs that over chunks of rows with rayon.

mod across;
mod backend;
mod barrier;
mod batch;
mod cache;
mod compiler;
mod effort;
mod few;
mod generate;
mod index;
mod join;
mod lanes;
mod lasting;
mod libraries;
mod loans;
mod memo;
mod mirror;
mod moves;
mod pass;
mod prelude;
mod program;
mod serving;
mod sharing;
mod sort;
mod spare;
mod steps;
mod storage;
mod team;
mod world;

use myriad_world::column;

const _: () = assert!(column::VECTOR_WORDS == prelude::abi::MOST_LANES);

pub use backend::{Cpu, CpuOptions};
pub use cache::cache_root;
pub use lanes::Lanes;
