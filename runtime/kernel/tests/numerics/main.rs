//! The strict profile's arithmetic, as a model's WGSL sees it.

mod division_and_root;
mod draws;
mod fixed;
mod formula;
mod hostile;
mod maths;
mod open_cases;
mod packing;
mod ranges;
mod sampler;
mod statistics;
