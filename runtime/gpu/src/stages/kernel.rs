//! Runs a pass: its counting run if it has one, its kernel, and its reductions.

use myriad_kernel::ir::{Bound, Kernel, Op, QueueId, TableId};
use myriad_shaders::engine;
use myriad_world::executor::Pool;
use myriad_world::plan::{GENERATION_COLUMN, WORLD_TABLE};

use super::Site;
use super::reduce::{self, Total, with_strict_arithmetic, with_tree};
use super::scan::Scan;
use super::spelling::{Run, write_row_function};
use crate::program::DevicePass;
use crate::shader::{Shader, Stage};
use crate::storage::{Array, Plane};

/// More turns than a compiler would peel off a loop.
const CANARY_TURNS: u32 = 4;

pub(super) fn stages(site: Site, pass: &DevicePass) -> Vec<Stage> {
    let mut stages = match &pass.counter {
        Some(counter) => counting(site, pass.table, counter, &pass.counted_queues()),
        None => Vec::new(),
    };
    let totals: Vec<_> = pass.outputs.iter().copied().map(Total::Output).collect();
    let mut shader = row_shader(site, pass.table, &pass.kernel, Run::Working);
    let finish = ballots(&mut shader, pass) + &tile_reductions(&mut shader, pass.table, &totals);
    stages.push(finished(shader, pass.table, &pass.kernel, &finish));
    stages.extend(reduce::stages(site, pass.table, &totals));
    stages
}

/// Counts each row's pushes, pauses the worlds that lack room, and finds where each row's records go.
fn counting(site: Site, table: TableId, counter: &Kernel, queues: &[QueueId]) -> Vec<Stage> {
    let totals: Vec<_> = queues.iter().copied().map(Total::Records).collect();
    let mut shader = row_shader(site, table, counter, Run::Counting);
    let mut finish = tile_reductions(&mut shader, table, &totals);
    for queue @ QueueId(number) in queues {
        shader.array(format!("queue{number}_counts"), Array::Offsets(*queue));
        finish +=
            &format!("if here.exists {{ set_queue{number}_counts(here.at, pushed{number}); }}\n");
    }
    let mut stages = vec![finished(shader, table, counter, &finish)];
    stages.extend(reduce::stages(site, table, &totals));

    let pools: Vec<_> =
        queues.iter().map(|queue| [site.layout.pool_id(Pool::Records(*queue)).0]).collect();
    let mut reserve = site.shader("reserve");
    reserve.code(engine::RESERVE).list("queues", ("Queue", ["pool"]), &pools);
    stages.push(reserve.stage(site.layout.worlds));

    for queue in queues {
        let (offsets, blocks) = (Array::Offsets(*queue), Array::OffsetBlocks(*queue));
        let length = site.layout.pool(table).capacity();
        let scan = Scan { items: offsets, length, counts_bits: false, prefixes: offsets, blocks };
        stages.extend(scan.stages(site));
    }
    stages
}

fn row_shader<'l>(site: Site<'l>, table: TableId, kernel: &Kernel, run: Run) -> Shader<'l> {
    let mut shader = site.shader("kernel");
    with_strict_arithmetic(&mut shader);
    let canary = (0..CANARY_TURNS).fold(1, |word, turn| word * 3 + turn);
    shader
        .code(engine::KERNEL)
        .pool("table", table)
        .switch("HAS_LOOPS", has_loops(kernel))
        .number("canary_turns", CANARY_TURNS)
        .number("canary_result", canary);
    for (QueueId(queue), _) in kernel.pushes() {
        shader.code(format!("var<private> pushed{queue}: u32;"));
    }
    write_row_function(&mut shader, table, kernel, run);
    shader
}

fn has_loops(kernel: &Kernel) -> bool {
    kernel.ops().any(|op| *op == Op::Loop)
}

fn finished(mut shader: Shader, table: TableId, kernel: &Kernel, finish: &str) -> Stage {
    let rows = shader.layout.pool(table).capacity();
    let stage = shader.code(format!("fn finish_rows(lane: u32) {{\n{finish}}}")).stage(rows);
    Stage { has_loops: has_loops(kernel), ..stage }
}

/// The statements that mark the rows which died or pushed.
fn ballots(shader: &mut Shader, pass: &DevicePass) -> String {
    let mut votes = Vec::new();
    if pass.despawns() {
        shader.code("var<private> despawned: bool;");
        shader.array("generation", Array::column(pass.table, GENERATION_COLUMN));
        let retires = "despawned && generation(here.at) == 0xffffffffu";
        votes.push((Plane::Dead(pass.table), "despawned".to_owned()));
        votes.push((Plane::Retired(pass.table), retires.to_owned()));
    }
    for (queue, _) in pass.kernel.pushes() {
        if let Bound::AtMost(planes) = shader.layout.plan.queues[queue.index()].bound {
            let vote = |n| (Plane::Pushed(queue, n), format!("pushed{} > {n}u", queue.0));
            votes.extend((0..planes).map(vote));
        }
    }
    if votes.is_empty() {
        return String::new();
    }
    shader
        .code(engine::BALLOT)
        .constant("BALLOTS", votes.len() as u32)
        .array("marks", Array::Marks);
    let [mut open, mut vote, mut close] = [const { String::new() }; 3];
    for (ballot, (plane, condition)) in votes.into_iter().enumerate() {
        let start = shader.layout.plane(plane).expect("a barrier takes whatever a pass marks");
        shader.number(format!("plane{ballot}"), start);
        open += &format!("open_ballot({ballot}u, lane);\n");
        vote += &format!("vote({ballot}u, lane, {condition});\n");
        close += &format!("close_ballot({ballot}u, lane, args.plane{ballot});\n");
    }
    [open, vote, close].join("workgroupBarrier();\n")
}

/// The statements that reduce each tile's terms. The term of a world's own row is already the result.
fn tile_reductions(shader: &mut Shader, table: TableId, totals: &[Total]) -> String {
    if !totals.is_empty() && table != WORLD_TABLE {
        with_tree(shader, table);
    }
    let reduce = |(slot, total): (usize, &Total)| {
        let term = match total {
            Total::Records(queue) => format!("pushed{}", queue.0),
            Total::Output(_) => {
                shader.code(format!("var<private> term{slot}: u32;"));
                format!("term{slot}")
            }
        };
        if table == WORLD_TABLE {
            let delivery = reduce::delivery(shader, slot, *total);
            let names = format!("let world = here.world; let result = vec2({term}, 0u);");
            return format!("if here.exists {{ {names} {delivery} }}\n");
        }
        format!("reduce_tile({slot}u, {}u, lane, here, {term});\n", total.reduction())
    };
    totals.iter().enumerate().map(reduce).collect()
}
