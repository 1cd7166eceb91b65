//! The running totals that a plan asks for: 64 bits wide, and for each world apart.

use myriad_shaders::engine;
use myriad_world::plan::Scan;

use super::Site;
use crate::stage::Stage;
use crate::storage::{Array, SCAN_BLOCK};

pub(super) fn stages(site: Site, scan: &Scan) -> Vec<Stage> {
    let rows = site.layout.pool(scan.table).capacity();
    let (blocks, threads) = (rows.div_ceil(SCAN_BLOCK), rows.div_ceil(4));
    let column = |column| Array::column(scan.table, column);
    let shader = |name, code| {
        let mut shader = site.shader(name);
        shader.code(engine::RUNNING).code(code).pool("table", scan.table).number("blocks", blocks);
        shader.array("terms", column(scan.terms)).array("block_runs", Array::BlockRuns);
        shader
    };
    let mut stages = Vec::new();
    if blocks > 1 {
        stages.push(shader("running_blocks", engine::RUNNING_BLOCKS).stage(threads));
        stages.push(shader("running_totals", engine::RUNNING_TOTALS).stage(1u32));
    }
    let mut last = shader("running_rows", engine::RUNNING_ROWS);
    stages
        .push(last.array("low", column(scan.low)).array("high", column(scan.high)).stage(threads));
    stages
}
