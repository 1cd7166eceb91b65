//! Reductions over a world's rows. A kernel reduces its own tiles, and these stages do the rest.

use myriad_kernel::ir::{ColumnId, QueueId, SMALLEST_STRICT_FLOAT, TableId};
use myriad_shaders::engine;
use myriad_world::executor::Pool;
use myriad_world::plan::{Output, Reduction, WORLD_TABLE};

use super::Site;
use crate::shader::Shader;
use crate::stage::{LANES, Stage};
use crate::storage::{Array, Layout};

/// Each thread starts with this many partial results.
const TERMS_PER_THREAD: u32 = 4;

/// What is reduced, which decides where the result goes.
#[derive(Clone, Copy)]
pub enum Total {
    Output(Output),
    /// The records that a counting run would push.
    Records(QueueId),
}

impl Total {
    pub fn reduction(self) -> u32 {
        match self {
            Self::Output(output) => output.reduction as u32,
            Self::Records(_) => Reduction::SumWords as u32,
        }
    }
}

/// How a kernel's threads share out the rows of its table.
#[derive(Clone, Copy)]
pub struct Tiling {
    pub table: TableId,
    pub rows_per_thread: u32,
}

impl Tiling {
    /// The rows that a workgroup reduces together.
    fn tile_rows(self, layout: &Layout) -> u32 {
        layout.pool(self.table).tile_rows() * self.rows_per_thread
    }
}

/// Adds `strict.wgsl`.
pub fn with_strict_arithmetic(shader: &mut Shader) {
    // The exponent bits of which a float needs one, to be no smaller than that.
    let flush_mask = f32::INFINITY.to_bits() & !(SMALLEST_STRICT_FLOAT.to_bits() - 1);
    shader.code(engine::STRICT).number("zero", 0).number("other_zero", 0);
    shader.number("flush_mask", flush_mask);
}

/// Adds `tree.wgsl`, which also needs `strict.wgsl`.
pub fn with_tree(shader: &mut Shader, tiling: Tiling) {
    let (chunks, tile_rows) = (shader.layout.pool(tiling.table), tiling.tile_rows(shader.layout));
    shader
        .code(engine::TREE)
        .constant("SUM_FLOATS", Reduction::SumFloats as u32)
        .constant("MAX_WORD", Reduction::MaxWord as u32)
        .array("partials", Array::Partials)
        .number("tiles", chunks.capacity() / tile_rows)
        .number("tile_shift", tile_rows.ilog2());
}

pub(super) fn stages(site: Site, tiling: Tiling, totals: &[Total]) -> Vec<Stage> {
    if totals.is_empty() || tiling.table == WORLD_TABLE {
        return Vec::new();
    }
    let (chunks, tile_rows) = (site.layout.pool(tiling.table), tiling.tile_rows(site.layout));
    let tiles = chunks.spans().map(|span| span.len() as u32 / tile_rows).max().unwrap_or(0);
    let mut stages = Vec::new();
    let mut stride = 1;
    loop {
        let threads = tiles.div_ceil(stride).div_ceil(TERMS_PER_THREAD);
        if threads <= LANES {
            stages.push(level(site, tiling, totals, stride, threads.next_power_of_two()));
            return stages;
        }
        stages.push(level(site, tiling, totals, stride, threads.next_multiple_of(LANES)));
        stride *= TERMS_PER_THREAD * LANES;
    }
}

fn level(
    site: Site,
    tiling: Tiling,
    totals: &[Total],
    stride: u32,
    threads_per_world: u32,
) -> Stage {
    let mut shader = site.shader("reduce");
    with_strict_arithmetic(&mut shader);
    with_tree(&mut shader, tiling);
    let mut cases = String::new();
    for (number, total) in totals.iter().enumerate() {
        cases +=
            &format!("if output == {number}u {{ {} }}\n", delivery(&mut shader, number, *total));
    }
    let reductions: Vec<_> = totals.iter().map(|total| [total.reduction()]).collect();
    let mut stage = shader
        .code(engine::REDUCE)
        .code(format!("fn deliver(output: u32, world: u32, result: vec2u) {{\n{cases}}}"))
        .pool("table", tiling.table)
        .list("outputs", ("Output", ["reduction"]), &reductions)
        .number("stride", stride)
        .number("threads_per_world", threads_per_world)
        .stage(u64::from(site.layout.worlds) * u64::from(threads_per_world));
    stage.groups[2] = totals.len() as u32;
    stage
}

/// The statements that put the `result` of `world` where it belongs.
pub(super) fn delivery(shader: &mut Shader, number: usize, total: Total) -> String {
    match total {
        Total::Records(queue) => {
            let pool = shader.layout.pool_id(Pool::Records(queue));
            shader.number(format!("queue{number}"), pool.0);
            let capped = "select(result.x, 0xffffffffu, result.y != 0u)";
            format!("set_pool_field(USED, args.queue{number}, world, {capped});")
        }
        Total::Output(Output { reduction, column }) => {
            let words = if reduction == Reduction::SumWords { 2 } else { 1 };
            let store = |word: u32| {
                let name = format!("result{number}_word{word}");
                shader.array(&name, Array::column(WORLD_TABLE, ColumnId(column.0 + word)));
                format!("set_{name}(world_row(world), result[{word}]);")
            };
            (0..words).map(store).collect()
        }
    }
}
