//! The host's side of the bundled model `genesis`: it compiles genomes, tries them in worlds of their
//! own, and keeps the ledger. All that is done for each organism is WGSL. `docs/genesis.md` is the manual.
//!
//! ```
//! use myriad::{Model, Options, Runtime};
//!
//! let runtime = Runtime::open(&Options { stewards: myriad_ecology::STEWARDS, ..Options::default() })?;
//! let model = Model::load("genesis")?;
//! let mut simulation = runtime.start(&model, [model.start(1)])?;
//! simulation.step(10)?;
//! let history = myriad_ecology::history(simulation.world(0).expect("it has a steward"))?;
//! assert_eq!(history[0].event.name(), "founding");
//! # Ok::<(), myriad::Error>(())
//! ```

mod books;
mod census;
mod garden;
mod genome;
mod sheets;
mod steward;
mod strain;

pub use books::{Entry, Event, history};
pub use garden::{EVALUATOR, Garden, Trial};
pub use genome::{Genome, GenomeCompiler, LOCI, Phenotype};

/// The stewards of this crate, for [`myriad::Options::stewards`].
pub const STEWARDS: &[myriad::Appointment] =
    &[("genesis", |model| Ok(Box::new(steward::Genesis::new(model)?)))];
