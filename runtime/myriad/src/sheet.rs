//! What a steward shows of a world.

use serde::Serialize;

/// A small table, for people to read.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Sheet {
    /// What it is about.
    pub title: String,
    /// The name of each column.
    pub columns: Vec<String>,
    /// Its rows.
    pub rows: Vec<Vec<String>>,
}
