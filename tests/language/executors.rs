//! The three devices and the hostile interpreter, behind one call.

use std::fmt;
use std::sync::Arc;

use myriad::{Model, Result, Runtime, Start};
use myriad_world::{Authority, Hostile, Limits};

/// The kind that every model of these tests has.
pub const KIND: &str = "Row";

#[derive(Clone, Copy)]
pub enum Executor {
    Device(&'static Runtime),
    Hostile,
}

/// The reference first, and then the others from the quickest to start.
pub fn executors() -> Vec<Executor> {
    let mut executors: Vec<_> = myriad_tests::devices().iter().map(Executor::Device).collect();
    executors.insert(1, Executor::Hostile);
    executors
}

impl Executor {
    /// The columns of `fields` after one tick.
    pub fn columns(self, model: &Model, start: Start, fields: &[String]) -> Result<Vec<Vec<f64>>> {
        match self {
            Self::Device(runtime) => {
                let mut simulation = runtime.start(model, [start])?;
                simulation.step(1)?;
                fields.iter().map(|field| simulation.column(0, KIND, field)).collect()
            }
            Self::Hostile => {
                let mut authority =
                    Authority::new(model, Arc::new(Hostile), vec![start], Limits::default())?;
                authority.step(1)?;
                fields.iter().map(|field| authority.column(0, KIND, field)).collect()
            }
        }
    }
}

impl fmt::Display for Executor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Device(runtime) => runtime.device().fmt(f),
            Self::Hostile => f.write_str("the hostile interpreter"),
        }
    }
}
