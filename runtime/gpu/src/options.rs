//! How a GPU is chosen and used.

/// Which adapter to open, and how to use it. No option changes a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GpuOptions {
    /// Whether a driver that runs on the CPU will do.
    pub allow_software: bool,
    /// A position in [`adapters`](crate::adapters). By default, the first.
    pub adapter: Option<usize>,
    /// The rows in a chunk, a power of two. By default it follows each table's size. A table whose
    /// rows die or give birth has at least 32.
    pub chunk_rows: Option<u32>,
    /// The most bytes in one storage buffer, if less than the adapter allows. At least 1 KiB.
    pub binding_limit: Option<u64>,
}
