//! Experiments: many runs of one model, with results that do not depend on how the work is shared.
//!
//! ```
//! use myriad::experiment::{Experiment, Shard, Sweep};
//! use myriad::{Options, Runtime};
//!
//! let mut experiment = Experiment::of_model("microbes");
//! experiment.vary("birth=0.01,0.02")?;
//! (experiment.replicates, experiment.ticks) = (3, 10);
//!
//! let (folder, runtime) = (tempfile::tempdir()?, Runtime::open(&Options::default())?);
//! let sweep = Sweep::create(folder.path(), &experiment, false)?;
//! sweep.run(&runtime, Shard::WHOLE, &mut ())?;
//! sweep.merge()?;
//! assert_eq!(std::fs::read_to_string(folder.path().join("runs.csv"))?.lines().count(), 7);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checkpoints;
mod design;
mod file;
mod journal;
mod manifest;
mod merge;
mod provenance;
mod runner;
mod running;
mod shard;
mod stop;
mod sweep;
mod tables;

pub use design::Factor;
pub use file::Experiment;
pub use manifest::RunManifest;
pub use merge::{RunResult, Tally, ranges};
pub use provenance::Provenance;
pub use running::Watcher;
pub use shard::Shard;
pub use sweep::Sweep;
