//! Myriad runs simulations whose systems are written once, in WGSL, and gives the same bits on any
//! GPU or CPU.
//!
//! ```
//! use myriad::{Model, Options, Runtime, Start};
//!
//! let model = Model::load("wolf-sheep")?;
//! let mut parameters = model.parameters();
//! parameters.set("wolves", 200)?;
//!
//! let runtime = Runtime::open(&Options::default())?;
//! let mut simulation = runtime.start(&model, [Start { seed: 7, parameters }])?;
//! simulation.step(20)?;
//!
//! let sheep = simulation.measure()?.get(0, "sheep");
//! println!("{sheep:?} sheep, digest {}", simulation.digests()?[0]);
//! # Ok::<(), myriad::Error>(())
//! ```

mod device;
pub mod experiment;
#[cfg(feature = "gpu")]
mod gpu;
mod machine;
mod opened;
mod parity;
mod recovery;
mod runtime;
mod sheet;
mod simulation;
mod trials;
mod world;

pub use device::{Device, Tuning};
pub use glam;
#[cfg(feature = "gpu")]
pub use gpu::{AdapterSummary, BufferPart, GpuOptions, Handles, adapters, wgpu};
pub use myriad_cpu::Lanes;
pub use myriad_formats as formats;
pub use myriad_kernel::ir::{ColumnRef, Profile, TableId};
pub use myriad_kernel::{Code, Error, Location, Result, Scalar, SourceFile};
pub use myriad_ledger as ledger;
pub use myriad_recipe as recipe;
pub use myriad_world::ecs::{self, World};
pub use myriad_world::executor::{State, Traffic};
pub use myriad_world::snapshot::{self, Snapshot};
pub use myriad_world::{
    Budget, Class, Columns, Difference, Digest, Event, Finding, GridView, Health, InputFile, Loss,
    MOST_WORLDS, Measurement, Metadata, MetricValue, Mismatch, Model, ModelCompiler, ModelFiles,
    OnFailure, Outcome, Parameters, Reason, Start, Starts, Storage, TableView, Visibility,
    WritePolicy, explain, lineage, projection, scene, stats, trace,
};
pub use runtime::{Appointment, Options, Runtime, Steward};
pub use sheet::Sheet;
pub use simulation::{Simulation, StepTime};
pub use trials::Trial;

/// What a program with a [`World`] mostly needs.
pub mod prelude {
    pub use glam::{IVec2, IVec3, Quat, UVec2, UVec3, Vec2, Vec3, Vec4};

    pub use crate::ecs::{
        Buffer, ChildOf, Clock, Commands, Component, Context, Entity, Fixed, Hook, Interned, Kind,
        Observer, Pipeline, Plugin, System, Value, World,
    };
    pub use crate::{Budget, Device, OnFailure, Options, Runtime};
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
#[doc = include_str!("../../../docs/projections.md")]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;
