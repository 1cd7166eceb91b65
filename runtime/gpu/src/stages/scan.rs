//! Prefix sums, by reduce-then-scan: workgroups cannot wait for each other.

use myriad_shaders::engine;

use super::{Site, each_thread};
use crate::shader::Shader;
use crate::stage::{LANES, Stage};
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
        self.ending_in(site, site.shader("scan_totals"), "")
    }

    /// The scan, and then `plan_world` for each world. Where one workgroup has a thread for each, the
    /// scan's last pass does both.
    pub(super) fn and_plan(&self, site: Site, plan: Shader) -> Vec<Stage> {
        if site.layout.worlds <= LANES {
            return self.ending_in(site, plan, "storageBarrier(); plan_world(thread);");
        }
        self.stages(site).into_iter().chain([plan_worlds(plan)]).collect()
    }

    fn ending_in(&self, site: Site, mut last: Shader, afterwards: &str) -> Vec<Stage> {
        let describe =
            |shader: &mut Shader, [items, scanned]: [Array; 2], length, counts_bits: bool| {
                shader.code(engine::SCAN).array("blocks", self.blocks);
                shader.array("items", items).array("scanned", scanned);
                shader.number("length", length).number("counts_bits", counts_bits.into());
            };
        let (arrays, blocks) = ([self.items, self.prefixes], self.length.div_ceil(SCAN_BLOCK));
        let (is_alone, mut stages) = (blocks <= MOST_BLOCKS_ALONE, Vec::new());
        if is_alone {
            describe(&mut last, arrays, self.length, self.counts_bits);
        } else {
            let mut within = site.shader("scan_blocks");
            describe(&mut within, arrays, self.length, self.counts_bits);
            stages.push(within.code(engine::SCAN_BLOCKS).stage(self.length.div_ceil(4)));
            describe(&mut last, [self.blocks; 2], blocks, false);
        }
        last.code(engine::SCAN_TOTALS).number("is_alone", is_alone.into());
        stages.push(each_thread(last, 1, &format!("scan_totals(thread); {afterwards}")));
        stages
    }
}

/// The stage that runs a shader's `plan_world` for each world.
pub(super) fn plan_worlds(plan: Shader) -> Stage {
    let worlds = plan.layout.worlds;
    each_thread(plan, worlds, "plan_world(thread);")
}
