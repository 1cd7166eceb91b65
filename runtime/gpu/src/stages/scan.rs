//! Prefix sums, by reduce-then-scan: workgroups cannot wait for each other.

use myriad_shaders::engine;

use super::Site;
use crate::shader::Stage;
use crate::storage::{Array, SCAN_BLOCK};

/// The sum before item `i` is `prefixes[i] + blocks[i / SCAN_BLOCK]`.
pub struct Scan {
    /// It may be the same array as `prefixes`.
    pub items: Array,
    pub length: u32,
    /// Whether an item counts as the number of its one bits.
    pub counts_bits: bool,
    pub prefixes: Array,
    pub blocks: Array,
}

impl Scan {
    pub(super) fn stages(&self, site: Site) -> Vec<Stage> {
        let length = self.length;
        let blocks = length.div_ceil(SCAN_BLOCK);
        let within_blocks = site
            .shader("scan_blocks")
            .code(engine::SCAN)
            .code(engine::SCAN_BLOCKS)
            .array("items", self.items)
            .array("prefixes", self.prefixes)
            .array("blocks", self.blocks)
            .number("length", length)
            .number("counts_bits", self.counts_bits.into())
            .stage(length.div_ceil(4));
        let across_blocks = site
            .shader("scan_totals")
            .code(engine::SCAN)
            .code(engine::SCAN_TOTALS)
            .array("items", self.blocks)
            .array("prefixes", self.blocks)
            .number("length", blocks)
            .number("counts_bits", 0)
            .stage(1u32);
        vec![within_blocks, across_blocks]
    }
}
