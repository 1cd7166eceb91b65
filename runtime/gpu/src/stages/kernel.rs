//! Runs a pass: its counting run if it has one, its kernel, and its reductions.

use myriad_kernel::ir::{Bound, Kernel, Op, QueueId, TableId};
use myriad_shaders::engine;
use myriad_world::executor::Pool;
use myriad_world::plan::{GENERATION_COLUMN, WORLD_TABLE};

use super::Site;
use super::reduce::{self, Tiling, Total, with_strict_arithmetic, with_tree};
use super::scan::Scan;
use super::spelling::{Run, write_rows_function};
use crate::program::DevicePass;
use crate::shader::Shader;
use crate::stage::Stage;
use crate::storage::{Array, MOST_ROWS_PER_THREAD, Plane};

/// More turns than a compiler would peel off a loop.
const CANARY_TURNS: u32 = 4;

/// The statements around a kernel's own.
#[derive(Default)]
struct Frame {
    /// For the whole workgroup before its rows, for a thread after each, and for the workgroup after all.
    open: String,
    end_row: String,
    close: String,
}

pub(super) fn stages(site: Site, pass: &DevicePass) -> Vec<Stage> {
    let mut stages = match &pass.counter {
        Some(counter) => counting(site, pass.table, counter, &pass.counted_queues()),
        None => Vec::new(),
    };
    let totals: Vec<_> = pass.outputs.iter().copied().map(Total::Output).collect();
    // Looping rows gain nothing from sharing a thread, and would share a driver's limit on turns.
    let most_rows = site.layout.pool(pass.table).rows_per_thread;
    let rows_per_thread = if has_loops(&pass.kernel) { 1 } else { most_rows };
    let tiling = Tiling { table: pass.table, rows_per_thread };
    let mut shader = row_shader(site, tiling, &pass.kernel, Run::Working);
    let mut frame = ballots(&mut shader, pass);
    add_reductions(&mut shader, &mut frame, tiling, &totals);
    stages.push(finished(shader, tiling, &pass.kernel, frame));
    stages.extend(reduce::stages(site, tiling, &totals));
    stages
}

/// Counts each row's pushes, pauses the worlds that lack room, and finds where each row's records go.
fn counting(site: Site, table: TableId, counter: &Kernel, queues: &[QueueId]) -> Vec<Stage> {
    let totals: Vec<_> = queues.iter().copied().map(Total::Records).collect();
    let tiling = Tiling { table, rows_per_thread: 1 };
    let (mut shader, mut frame) =
        (row_shader(site, tiling, counter, Run::Counting), Frame::default());
    add_reductions(&mut shader, &mut frame, tiling, &totals);
    for queue @ QueueId(number) in queues {
        shader.array(format!("queue{number}_counts"), Array::Offsets(*queue));
        frame.end_row += &format!("set_queue{number}_counts(here.at, pushed{number});\n");
    }
    let mut stages = vec![finished(shader, tiling, counter, frame)];
    stages.extend(reduce::stages(site, tiling, &totals));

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

fn row_shader<'l>(site: Site<'l>, tiling: Tiling, kernel: &Kernel, run: Run) -> Shader<'l> {
    let mut shader = site.shader("kernel");
    with_strict_arithmetic(&mut shader);
    let canary = (0..CANARY_TURNS).fold(1, |word, turn| word * 3 + turn);
    shader
        .code(engine::KERNEL)
        .pool_with("table", tiling.table.into(), tiling.rows_per_thread)
        .switch("HAS_LOOPS", has_loops(kernel))
        .number("canary_turns", CANARY_TURNS)
        .number("canary_result", canary);
    for (QueueId(queue), _) in kernel.pushes() {
        shader.code(format!("var<private> pushed{queue}: u32;"));
    }
    let has_one_row = run == Run::Counting || has_loops(kernel);
    write_rows_function(&mut shader, tiling.table, (kernel, run), has_one_row);
    shader
}

fn has_loops(kernel: &Kernel) -> bool {
    kernel.ops().any(|op| *op == Op::Loop)
}

fn finished(mut shader: Shader, tiling: Tiling, kernel: &Kernel, frame: Frame) -> Stage {
    let threads = shader.layout.pool(tiling.table).capacity() / tiling.rows_per_thread;
    let stage = shader
        .code(format!("fn open_rows(lane: u32) {{\n{}}}", frame.open))
        .code(format!("fn end_row() {{\n{}}}", frame.end_row))
        .code(format!("fn close_rows(lane: u32) {{\n{}}}", frame.close))
        .stage(threads);
    Stage { has_loops: has_loops(kernel), ..stage }
}

/// The statements that mark the rows which died or pushed.
fn ballots(shader: &mut Shader, pass: &DevicePass) -> Frame {
    let (mut votes, mut resets) = (Vec::new(), String::new());
    if pass.despawns() {
        resets += "despawned = false;\n";
        shader.code("var<private> despawned: bool;");
        shader.array("generation", Array::column(pass.table, GENERATION_COLUMN));
        let retires = "despawned && generation(here.at) == 0xffffffffu";
        votes.push((Plane::Dead(pass.table), "despawned".to_owned()));
        votes.push((Plane::Retired(pass.table), retires.to_owned()));
    }
    for (queue, _) in pass.kernel.pushes() {
        resets += &format!("pushed{} = 0u;\n", queue.0);
        if let Bound::AtMost(planes) = shader.layout.plan.queues[queue.index()].bound {
            let vote = |n| (Plane::Pushed(queue, n), format!("pushed{} > {n}u", queue.0));
            votes.extend((0..planes).map(vote));
        }
    }
    let mut frame = Frame::default();
    if !votes.is_empty() {
        shader.code(engine::BALLOT).array("marks", Array::Marks);
        shader.constant("BALLOTS", votes.len() as u32);
        shader.constant("MOST_ROWS_PER_THREAD", MOST_ROWS_PER_THREAD);
        for (ballot, (plane, condition)) in votes.into_iter().enumerate() {
            let start = shader.layout.plane(plane).expect("a barrier takes whatever a pass marks");
            shader.number(format!("plane{ballot}"), start);
            frame.open += &format!("open_ballot({ballot}u, lane);\n");
            frame.end_row += &format!("vote({ballot}u, {condition});\n");
            frame.close += &format!("close_ballot({ballot}u, lane, args.plane{ballot});\n");
        }
        frame.open += "workgroupBarrier();\n";
        frame.close.insert_str(0, "workgroupBarrier();\n");
    }
    frame.end_row += &resets;
    frame
}

/// Adds the statements that reduce each tile's terms. The term of a world's own row is already the result.
fn add_reductions(shader: &mut Shader, frame: &mut Frame, tiling: Tiling, totals: &[Total]) {
    if !totals.is_empty() && tiling.table != WORLD_TABLE {
        with_tree(shader, tiling);
    }
    for (slot, total) in totals.iter().enumerate() {
        let term = match total {
            Total::Records(queue) => format!("pushed{}", queue.0),
            Total::Output(_) => {
                shader.code(format!("var<private> term{slot}: u32;"));
                format!("term{slot}")
            }
        };
        if tiling.table == WORLD_TABLE {
            let delivery = reduce::delivery(shader, slot, *total);
            let names = format!("let world = here.world; let result = vec2({term}, 0u);");
            frame.end_row += &format!("{{ {names} {delivery} }}\n");
            continue;
        }
        shader.code(format!("var<private> own_terms{slot}: vec4u;"));
        let row = "extractBits(here.at / LANES, 0u, args.table.thread_shift)";
        // FXC cannot store to a component of a vector that an index picks.
        let is_own = format!("vec4u(0u, 1u, 2u, 3u) == vec4({row})");
        frame.end_row +=
            &format!("own_terms{slot} = select(own_terms{slot}, vec4({term}), {is_own});\n");
        let reduction = total.reduction();
        frame.close +=
            &format!("reduce_tile({slot}u, {reduction}u, lane, here, own_terms{slot});\n");
    }
}
