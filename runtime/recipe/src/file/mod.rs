//! Recipes as TOML.

mod read;
mod write;

use std::ops::Range;

use toml::de::{DeTable, DeValue};

use crate::Diagnostics;

impl Diagnostics {
    /// Gives each diagnostic its place in the file that the recipe was read from.
    pub fn located_in(mut self, text: &str) -> Self {
        if let Ok(document) = DeTable::parse(text) {
            let document = DeValue::Table(document.into_inner());
            for diagnostic in self.0.iter_mut().filter(|diagnostic| diagnostic.span.is_none()) {
                diagnostic.span = span_of(&document, &diagnostic.path);
            }
        }
        self
    }
}

/// Follows a path as far as the file has it, so that a missing key points at its table.
fn span_of(mut value: &DeValue, path: &str) -> Option<Range<usize>> {
    let mut span = None;
    for key in path.split('.') {
        let next = match value {
            DeValue::Array(items) => key.parse().ok().and_then(|at: usize| items[..].get(at)),
            _ => value.get(key),
        };
        let Some(next) = next else { break };
        (value, span) = (next.get_ref(), Some(next.span()));
    }
    span
}
