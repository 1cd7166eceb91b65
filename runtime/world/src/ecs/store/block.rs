//! Some columns that change together, and which of their chunks have.

use std::ops::Range;

use myriad_kernel::Result;

pub(crate) use crate::column::CHUNK_ROWS;
use crate::column::Column;

/// Rises whenever something takes note of the changes so far: a device, a digest or the journal.
pub(crate) type Generation = u64;

/// For each chunk, the generation in which the host last changed it.
#[derive(Clone, Default)]
pub(crate) struct Marks {
    pub chunks: Vec<Generation>,
    /// No chunk's is later.
    pub latest: Generation,
}

impl Marks {
    #[inline]
    pub fn touch(&mut self, row: usize, now: Generation) {
        self.chunks[row / CHUNK_ROWS] = now;
        self.latest = now;
    }

    pub fn touch_all(&mut self, rows: Range<usize>, now: Generation) {
        self.chunks[rows.start / CHUNK_ROWS..rows.end.div_ceil(CHUNK_ROWS)].fill(now);
        self.latest = now;
    }

    pub fn reserve(&mut self, rows: usize) {
        self.chunks.resize(self.chunks.len().max(rows.div_ceil(CHUNK_ROWS)), 0);
    }
}

/// The rows, below `rows`, of the chunks that are `chosen`.
pub(crate) fn stretches(rows: usize, chosen: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    let mut stretches: Vec<Range<usize>> = Vec::new();
    for start in (0..rows).step_by(CHUNK_ROWS).filter(|start| chosen(start / CHUNK_ROWS)) {
        let end = rows.min(start + CHUNK_ROWS);
        match stretches.last_mut() {
            Some(last) if last.end == start => last.end = end,
            _ => stretches.push(start..end),
        }
    }
    stretches
}

#[derive(Default)]
pub(crate) struct Block {
    /// What a plan calls each column.
    pub names: Vec<String>,
    pub columns: Vec<Column>,
    pub written: Marks,
    /// The generation in which a kernel last wrote it.
    pub run_on: Generation,
    /// For each chunk, whether only the device has it as it is. Empty if the host has all.
    pub missing: Vec<bool>,
}

impl Block {
    /// Columns of zeros.
    pub fn new(names: Vec<String>, capacity: usize) -> Result<Self> {
        let mut block = Self::default();
        names.into_iter().try_for_each(|name| block.add_column(name, capacity))?;
        block.written.reserve(capacity);
        Ok(block)
    }

    pub fn add_column(&mut self, name: String, capacity: usize) -> Result<()> {
        let mut column = Column::default();
        if capacity > 0 {
            column.grow(capacity as u64, 0)?;
        }
        self.names.push(name);
        self.columns.push(column);
        Ok(())
    }

    pub fn reserve(&mut self, capacity: usize, kept: usize) -> Result<()> {
        self.written.reserve(capacity);
        self.columns.iter_mut().try_for_each(|column| column.grow(capacity as u64, kept))
    }

    /// The rows that the host has changed or moved after a generation.
    pub fn changed_since(
        &self,
        moved: &Marks,
        rows: usize,
        since: Generation,
    ) -> Vec<Range<usize>> {
        if self.written.latest.max(moved.latest) <= since {
            return Vec::new();
        }
        stretches(rows, |chunk| self.written.chunks[chunk].max(moved.chunks[chunk]) > since)
    }
}
