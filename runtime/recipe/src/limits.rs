//! How large a recipe may be.

use crate::{Code, Diagnostic, Encoder};

/// The most of each thing that a recipe may have. Anything larger is refused, never cut short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Bytes in its file.
    pub file_bytes: usize,
    /// Nodes.
    pub nodes: usize,
    /// Edges.
    pub edges: usize,
    /// Nodes along one chain of edges.
    pub depth: usize,
    /// Edges into one node.
    pub fan_in: usize,
    /// Edges out of one node.
    pub fan_out: usize,
    /// Exports in its interface.
    pub exports: usize,
    /// Constraints.
    pub constraints: usize,
    /// Bytes in one text value.
    pub text_bytes: usize,
    /// Bytes in one compiled fragment.
    pub fragment_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            file_bytes: 64 << 20,
            nodes: 1 << 18,
            edges: 1 << 20,
            depth: 1 << 17,
            fan_in: 1 << 17,
            fan_out: 1 << 17,
            exports: 1 << 12,
            constraints: 1 << 10,
            text_bytes: 1 << 20,
            fragment_bytes: 16 << 20,
        }
    }
}

impl Limits {
    pub(crate) fn encode(&self, encoder: &mut Encoder) {
        // Taken apart in full, so that a new limit cannot be left out of the cache keys.
        let Self {
            file_bytes,
            nodes,
            edges,
            depth,
            fan_in,
            fan_out,
            exports,
            constraints,
            text_bytes,
            fragment_bytes,
        } = *self;
        encoder.count(file_bytes).count(nodes).count(edges).count(depth);
        encoder.count(fan_in).count(fan_out).count(exports).count(constraints);
        encoder.count(text_bytes).count(fragment_bytes);
    }
}

/// Refuses a `count` of `things` that is past its `limit`.
pub(crate) fn within(
    count: usize,
    limit: usize,
    things: &str,
    path: impl FnOnce() -> String,
) -> Result<(), Diagnostic> {
    if count <= limit {
        return Ok(());
    }
    let message = format!("there are {count} {things}, and the limit is {limit}");
    Err(Diagnostic::new(Code::Limit, path(), message).help("make it smaller, or split the recipe"))
}
