//! Any WGSL that makes sense in a system means one thing on every executor, and the rest is refused.

mod constants;
mod control_flow;
mod driver;
mod examples;
mod executors;
mod generator;
mod open_cases;
mod pack;
mod random_programs;
mod refusals;
