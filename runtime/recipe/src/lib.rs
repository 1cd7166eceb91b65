//! Typed graphs, checked against a closed registry, and compiled a fragment at a time. Nothing
//! here knows of any domain: a [`Registry`] says what nodes there are, and an [`Adapter`] what
//! they compile to.
//!
//! ```
//! use myriad_recipe::{Arity, Change, Graph, Kind, Limits, Recipe, Registry, Type};
//!
//! let gain = Kind::new("gain")
//!     .parameter("factor", Type::Number(0.0..=10.0))
//!     .input("source", "signal", Arity::Optional)
//!     .output("out", "signal");
//! let registry = Registry::new("mixer", 1, [gain], [])?;
//!
//! let text = r#"
//!     recipe = "mixer"
//!     version = 1
//!     nodes.first = { kind = "gain", factor = 2 }
//!     nodes.second = { kind = "gain", factor = 0.5, inputs.source = "first.out" }
//! "#;
//! let limits = Limits::default();
//! let graph = Graph::check(&Recipe::from_toml(text, &limits)?, &registry, &limits)?;
//!
//! let louder = graph.with_parameter("first", "factor", 3.0)?;
//! let diff = graph.whole().diff(louder.whole());
//! assert_eq!(diff.change, Change::Parameter);
//! assert_eq!(diff.affected, ["first", "second"]);
//! # Ok::<(), myriad_recipe::Diagnostics>(())
//! ```

mod blocks;
mod check;
mod compile;
mod diagnostic;
mod diff;
mod digest;
mod file;
mod graph;
mod limits;
mod recipe;
mod registry;
mod topology;
mod value;
mod view;

pub use compile::{
    Adapter, Cancellation, Compiler, Evidence, Fragment, Outcome, Plan, Published, Request, Unit,
};
pub use diagnostic::{Code, Diagnostic, Diagnostics};
pub use diff::{Change, Diff};
pub use digest::{Digest, Encoder};
pub use graph::Graph;
pub use limits::Limits;
pub use recipe::{Audience, Constraint, Edge, Export, Member, Node, Recipe};
pub use registry::{Arity, Kind, Registry};
pub use value::{Type, Value};
pub use view::{Input, NodeView, View};
