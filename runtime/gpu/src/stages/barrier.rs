//! Applies births and deaths: scan the marks, plan, list the holes, and move rows.

use myriad_kernel::ir::{Bound, ColumnId, QueueId, TableId};
use myriad_shaders::engine;
use myriad_world::executor::Pool;
use myriad_world::plan::{Barrier, Change, GENERATION_COLUMN, SLOT_COLUMN};

use super::scan::Scan;
use super::{Site, with_log};
use crate::shader::{Shader, Stage};
use crate::storage::{Array, Layout, MARKS_PER_WORD, Note, Plane, PoolId, ReceiptField};

const NO_PLANE: u32 = u32::MAX;
/// Few of a table's rows move at a barrier, so the pass that moves them has a thread for this many.
/// It divides the smallest chunk of a table whose rows die.
const ROWS_PER_MOVER: u32 = 16;

pub(super) fn stages(site: Site, barrier: &Barrier, first_receipt: u32) -> Vec<Stage> {
    let scan = Scan {
        items: Array::Marks,
        counts_bits: true,
        prefixes: Array::MarkPrefixes,
        blocks: Array::MarkBlocks,
    };
    let mut stages = scan.stages(site);
    stages.push(plan(site, barrier, first_receipt));
    // Every table's ids must be on the free list before any table pops from it.
    let dying = barrier.changes.iter().filter(|change| change.has_deaths);
    stages.extend(dying.clone().map(|change| holes(site, change.table)));
    stages.extend(dying.map(|change| tail(site, change)));
    for change in &barrier.changes {
        stages.extend(change.queues.iter().map(|queue| births(site, change, *queue)));
    }
    stages
}

fn shader<'l>(site: Site<'l>, name: &'static str, code: &str) -> Shader<'l> {
    let mut shader = site.shader(name);
    shader
        .code(engine::BARRIER)
        .code(code)
        .enumeration(Note::NAMES)
        .array("marks", Array::Marks)
        .array("prefixes", Array::MarkPrefixes)
        .array("blocks", Array::MarkBlocks)
        .array("notes", Array::Notes)
        .number("free_list", site.layout.pool_id(Pool::Free).0);
    shader
}

fn with_ids(shader: &mut Shader, table: TableId) {
    shader
        .pool("table", table)
        .array("holes", Array::Holes(table))
        .array("slot", Array::column(table, SLOT_COLUMN))
        .array("generation", Array::column(table, GENERATION_COLUMN))
        .array("free_slot", Array::FreeSlots)
        .array("free_generation", Array::FreeGenerations);
}

fn start_of(layout: &Layout, plane: Plane) -> u32 {
    layout.plane(plane).unwrap_or(NO_PLANE)
}

/// How many planes of marks a queue has.
fn planes_of(layout: &Layout, queue: QueueId) -> u32 {
    match layout.plan.queues[queue.index()].bound {
        Bound::AtMost(pushes) => pushes,
        Bound::Counted => 0,
    }
}

fn plan(site: Site, barrier: &Barrier, first_receipt: u32) -> Stage {
    let layout = site.layout;
    let (mut changes, mut queues) = (Vec::new(), Vec::new());
    for (number, change) in (0..).zip(&barrier.changes) {
        let first_queue = queues.len() as u32;
        for queue in change.queues.iter().copied() {
            let source = layout.plan.queues[queue.index()].source;
            queues.push([
                layout.pool_id(Pool::Records(queue)).0,
                source.0,
                planes_of(layout, queue),
                start_of(layout, Plane::Pushed(queue, 0)),
                layout.pool(source).capacity() / MARKS_PER_WORD,
            ]);
        }
        let [dead, retired] = [Plane::Dead(change.table), Plane::Retired(change.table)]
            .map(|plane| if change.has_deaths { start_of(layout, plane) } else { NO_PLANE });
        let receipt = first_receipt + number * ReceiptField::COUNT;
        changes.push([change.table.0, dead, retired, first_queue, queues.len() as u32, receipt]);
    }
    let change = ["table", "dead_plane", "retired_plane", "first_queue", "end_queue", "receipt"];
    let queue = ["pool", "source", "planes", "first_plane", "plane_words"];
    let mut shader = shader(site, "barrier_plan", engine::BARRIER_PLAN);
    with_log(&mut shader);
    shader
        .constant("NO_PLANE", NO_PLANE)
        .enumeration(ReceiptField::NAMES)
        .list("changes", ("Change", change), &changes)
        .list("queues", ("Queue", queue), &queues)
        .stage(layout.worlds)
}

fn holes(site: Site, table: TableId) -> Stage {
    let mut shader = shader(site, "barrier_holes", engine::BARRIER_HOLES);
    with_ids(&mut shader, table);
    shader
        .number("dead_plane", start_of(site.layout, Plane::Dead(table)))
        .number("retired_plane", start_of(site.layout, Plane::Retired(table)))
        .stage(site.layout.pool(table).capacity())
}

fn tail(site: Site, change: &Change) -> Stage {
    let table = change.table;
    let mut shader = shader(site, "barrier_tail", engine::BARRIER_TAIL);
    let state = (0..site.layout.plan.table(table).state_columns).map(ColumnId::new);
    let mut body = String::new();
    for (number, column) in state.chain(change.carried.iter().copied()).enumerate() {
        shader.array(format!("column{number}"), Array::column(table, column));
        body += &format!("set_column{number}(hole, column{number}(survivor));\n");
    }
    shader
        .code(format!("fn move_row(survivor: u32, hole: u32) {{\n{body}}}"))
        .pool("table", table)
        .array("holes", Array::Holes(table))
        .number("dead_plane", start_of(site.layout, Plane::Dead(table)))
        .constant("ROWS_PER_MOVER", ROWS_PER_MOVER)
        .stage(site.layout.pool(table).capacity() / ROWS_PER_MOVER)
}

fn births(site: Site, change: &Change, queue: QueueId) -> Stage {
    let (layout, table) = (site.layout, change.table);
    let mut shader = shader(site, "barrier_births", engine::BARRIER_BIRTHS);
    with_ids(&mut shader, table);
    let mut body = String::new();
    for word in 0..layout.plan.record_words(queue) as u32 {
        let column = ColumnId(GENERATION_COLUMN.0 + 1 + word);
        shader.array(format!("column{word}"), Array::column(table, column));
        shader.array(format!("record{word}"), Array::Records(queue, word));
        body += &format!("set_column{word}(at, record{word}(record));\n");
    }
    for (number, column) in change.carried.iter().enumerate() {
        shader.array(format!("carried{number}"), Array::column(table, *column));
        body += &format!("set_carried{number}(at, 0u);\n");
    }
    let (source, _) = PoolId::of_records(&layout.plan, queue);
    shader
        .code(format!("fn copy_record(record: u32, at: u32) {{\n{body}}}"))
        .constant("PLANES", planes_of(layout, queue))
        .pool("source", source)
        .number("queue", layout.pool_id(Pool::Records(queue)).0)
        .number("first_plane", start_of(layout, Plane::Pushed(queue, 0)))
        .stage(layout.pool(source).capacity())
}
