//! The strict profile's arithmetic, as a model's WGSL sees it.

mod formula;
mod maths;
mod sampler;
