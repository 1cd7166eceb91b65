//! What passes between the executor and a compiled kernel. Both sides compile this file.

/// The rows in the widest vector of any kind of lanes. Columns and chunks hold whole ones.
pub const MOST_LANES: usize = 32;

/// Where rows are worlds, the status of one that takes part in a pass.
pub const RUNNING: u32 = 0;
/// The status that a kernel leaves in such a world if it faults.
pub const FAULTED: u32 = 1;

/// A column, as a kernel sees it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct View {
    /// Its first word.
    pub words: *mut u32,
    /// How many words it has: whole vectors, at least one, and at most 2^32.
    pub length: usize,
}

/// The work of one call.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Call {
    /// A view for each of the kernel's bindings.
    pub views: *const View,
    /// The world's constants.
    pub constants: *const u32,
    /// The rows of each of its tables.
    pub rows: *const u32,
    /// A number for each of the kernel's totals, which the call sets. That of a counted queue
    /// comes in as the place of the chunk's first record.
    pub totals: *mut u64,
    /// The world's tick.
    pub tick: u32,
    /// The first row, which starts a vector.
    pub start: u32,
    /// The row after the last.
    pub end: u32,
    /// Whether other threads run other chunks meanwhile.
    pub shared: bool,
}

/// A compiled kernel. It returns whether a row faulted.
pub type Entry = unsafe extern "C" fn(&Call) -> bool;
