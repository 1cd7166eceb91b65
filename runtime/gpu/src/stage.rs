//! A dispatch as text, and the bindings that every one has.

/// The threads in a workgroup. The trees and scans in the shaders have four levels of four.
pub const LANES: u32 = 256;
/// Binding 0 is the arguments.
pub const CLOCK_BINDING: u32 = 1;
pub const BAND_BINDING: u32 = 2;
pub const FIRST_SLAB_BINDING: u32 = 3;
/// A stage's workgroups lie in at most this many rows, its *bands*, which can be submitted apart.
/// A band of the longest pool is within the 65,535 workgroups of a dimension.
pub const MOST_BANDS: u32 = 256;

/// One dispatch, before it is compiled and bound.
pub struct Stage {
    pub name: &'static str,
    pub source: String,
    pub arguments: Vec<u32>,
    /// The slab of each storage binding.
    pub slabs: Vec<usize>,
    pub groups: [u32; 3],
    /// Whether a model's loops make its time hard to foresee.
    pub has_loops: bool,
}
