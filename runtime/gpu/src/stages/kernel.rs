//! Runs a pass: its counting run if it has one, its kernel, and its reductions.

use myriad_kernel::ir::{Bound, Kernel, Op, QueueId, TableId};
use myriad_shaders::engine;
use myriad_world::executor::Pool;
use myriad_world::plan::{GENERATION_COLUMN, WORLD_TABLE};

use super::Site;
use super::reduce::{self, Total, with_strict_arithmetic, with_tree};
use super::scan::Scan;
use super::spelling::{Run, write_rows_function};
use crate::program::DevicePass;
use crate::shader::{Shader, Stage};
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
    /// Whether they need each thread to have a single row.
    has_one_row: bool,
}

pub(super) fn stages(site: Site, pass: &DevicePass) -> Vec<Stage> {
    let mut stages = match &pass.counter {
        Some(counter) => counting(site, pass.table, counter, &pass.counted_queues()),
        None => Vec::new(),
    };
    let totals: Vec<_> = pass.outputs.iter().copied().map(Total::Output).collect();
    let mut shader = row_shader(site, &pass.kernel);
    let mut frame = ballots(&mut shader, pass);
    frame.close += &tile_reductions(&mut shader, pass.table, &totals);
    frame.has_one_row = !totals.is_empty();
    stages.push(finished(shader, pass.table, (&pass.kernel, Run::Working), frame));
    stages.extend(reduce::stages(site, pass.table, &totals));
    stages
}

/// Counts each row's pushes, pauses the worlds that lack room, and finds where each row's records go.
fn counting(site: Site, table: TableId, counter: &Kernel, queues: &[QueueId]) -> Vec<Stage> {
    let totals: Vec<_> = queues.iter().copied().map(Total::Records).collect();
    let mut shader = row_shader(site, counter);
    let mut close = tile_reductions(&mut shader, table, &totals);
    for queue @ QueueId(number) in queues {
        shader.array(format!("queue{number}_counts"), Array::Offsets(*queue));
        close +=
            &format!("if here.exists {{ set_queue{number}_counts(here.at, pushed{number}); }}\n");
    }
    let frame = Frame { close, has_one_row: true, ..Frame::default() };
    let mut stages = vec![finished(shader, table, (counter, Run::Counting), frame)];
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

fn row_shader<'l>(site: Site<'l>, kernel: &Kernel) -> Shader<'l> {
    let mut shader = site.shader("kernel");
    with_strict_arithmetic(&mut shader);
    let canary = (0..CANARY_TURNS).fold(1, |word, turn| word * 3 + turn);
    shader
        .code(engine::KERNEL)
        .switch("HAS_LOOPS", has_loops(kernel))
        .number("canary_turns", CANARY_TURNS)
        .number("canary_result", canary);
    for (QueueId(queue), _) in kernel.pushes() {
        shader.code(format!("var<private> pushed{queue}: u32;"));
    }
    shader
}

fn has_loops(kernel: &Kernel) -> bool {
    kernel.ops().any(|op| *op == Op::Loop)
}

fn finished(
    mut shader: Shader,
    table: TableId,
    (kernel, run): (&Kernel, Run),
    frame: Frame,
) -> Stage {
    let (chunks, has_loops) = (shader.layout.pool(table), has_loops(kernel));
    // Looping rows gain nothing from sharing a thread, and would share a driver's limit on turns.
    let has_one_row = frame.has_one_row || has_loops;
    let rows_per_thread = if has_one_row { 1 } else { chunks.rows_per_thread };
    write_rows_function(&mut shader, table, (kernel, run), has_one_row);
    let stage = shader
        .pool_with("table", table.into(), rows_per_thread)
        .code(format!("fn open_rows(lane: u32) {{\n{}}}", frame.open))
        .code(format!("fn end_row() {{\n{}}}", frame.end_row))
        .code(format!("fn close_rows(lane: u32) {{\n{}}}", frame.close))
        .stage(chunks.capacity() / rows_per_thread);
    Stage { has_loops, ..stage }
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
