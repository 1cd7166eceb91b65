//! Compiles a recipe of emitters, forces, lifetimes and colours to the text of a model.
//!
//! Every number becomes a parameter of the model, named `NODE_KEY`, and every text a TOML string.
//! Nothing that a user writes reaches the WGSL but the ids of nodes, which are plain names.

mod link;
mod nodes;
mod piece;
mod registry;

use myriad_recipe::{Adapter, Audience, Compiler, Diagnostic, Diagnostics, Graph, Limits};
use myriad_recipe::{Plan, Request, Unit};

pub use link::ModelText;
pub use piece::Piece;
pub use registry::registry;

/// The adapter for recipes of [`registry`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Particles;

impl Adapter for Particles {
    type Fragment = Piece;
    type Output = ModelText;

    fn identity(&self) -> (&str, u32) {
        ("particles", 1)
    }

    fn compile(&self, unit: Unit<Piece>) -> Result<Piece, Diagnostic> {
        nodes::compile(&unit)
    }

    fn link(&self, plan: &Plan<Piece>) -> Result<ModelText, Diagnostics> {
        link::link(plan)
    }
}

/// Compiles the whole of a recipe's file, once. Diagnostics point into it.
pub fn compile(text: &str) -> Result<ModelText, Diagnostics> {
    let graph = Graph::from_toml(text, &registry(), &Limits::default())?;
    // Pieces are too small to share out, and the caller may not have sized its threads yet.
    let request = Request { is_parallel: false, ..Request::new(Audience::Private) };
    let published = Compiler::new(Particles).compile(&graph, &request);
    Ok(published.map_err(|found| found.located_in(text))?.output.clone())
}
