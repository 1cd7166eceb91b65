//! Prefix sums, by reduce-then-scan: workgroups cannot wait for each other.

use myriad_shaders::engine;

use super::Site;
use crate::shader::Stage;
use crate::storage::{Array, SCAN_BLOCK};

/// One workgroup scans this many blocks in about the time that a second dispatch would take.
const MOST_BLOCKS_ALONE: u32 = 4;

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
        let shader = |name, code, [items, prefixes]: [Array; 2], length, counts_bits: bool| {
            let mut shader = site.shader(name);
            shader.code(engine::SCAN).code(code).array("blocks", self.blocks);
            shader.array("items", items).array("prefixes", prefixes);
            shader.number("length", length).number("counts_bits", counts_bits.into());
            shader
        };
        let (length, arrays) = (self.length, [self.items, self.prefixes]);
        let blocks = length.div_ceil(SCAN_BLOCK);
        if blocks <= MOST_BLOCKS_ALONE {
            let mut alone =
                shader("scan_totals", engine::SCAN_TOTALS, arrays, length, self.counts_bits);
            return vec![alone.number("is_alone", 1).stage(1u32)];
        }
        let mut within =
            shader("scan_blocks", engine::SCAN_BLOCKS, arrays, length, self.counts_bits);
        let mut across =
            shader("scan_totals", engine::SCAN_TOTALS, [self.blocks; 2], blocks, false);
        vec![within.stage(length.div_ceil(4)), across.number("is_alone", 0).stage(1u32)]
    }
}
