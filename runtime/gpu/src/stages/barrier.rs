//! Applies births and deaths: scan the marks, plan, list the holes, and move rows.

use myriad_kernel::ir::{ColumnId, QueueId, TableId};
use myriad_shaders::engine;
use myriad_world::plan::{Barrier, Change, GENERATION_COLUMN, SLOT_COLUMN};

use super::queue::{NO_PLANE, marks_shader, scan_marks, start_of, take_records, with_counting};
use super::{Site, with_log};
use crate::shader::{Shader, Stage};
use crate::storage::{Array, Plane, ReceiptField};

/// Few of a table's rows move at a barrier, so the pass that moves them has a thread for this many.
/// It divides the smallest chunk of a table whose rows die.
const ROWS_PER_MOVER: u32 = 16;

pub(super) fn stages(site: Site, barrier: &Barrier) -> Vec<Stage> {
    let mut stages = scan_marks(site);
    stages.push(plan(site, barrier));
    // Every table's ids must be on the free list before any table pops from it.
    let dying = barrier.changes.iter().filter(|change| change.has_deaths);
    stages.extend(dying.clone().map(|change| holes(site, change.table)));
    stages.extend(dying.map(|change| tail(site, change)));
    for change in &barrier.changes {
        stages.extend(change.queues.iter().map(|queue| births(site, change, *queue)));
    }
    stages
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

fn plan(site: Site, barrier: &Barrier) -> Stage {
    let layout = site.layout;
    let (mut changes, mut queues) = (Vec::new(), Vec::new());
    for change in &barrier.changes {
        let first_queue = queues.len() as u32;
        queues.extend(&change.queues);
        let [dead, retired] = [Plane::Dead(change.table), Plane::Retired(change.table)]
            .map(|plane| if change.has_deaths { start_of(layout, plane) } else { NO_PLANE });
        changes.push([change.table.0, dead, retired, first_queue, queues.len() as u32]);
    }
    let change = ["table", "dead_plane", "retired_plane", "first_queue", "end_queue"];
    let mut shader = marks_shader(site, "barrier_plan", engine::BARRIER_PLAN);
    with_log(&mut shader, site);
    with_counting(&mut shader, &queues);
    shader
        .enumeration(ReceiptField::NAMES)
        .constant("RECEIPT_FIELDS", ReceiptField::COUNT)
        .list("changes", ("Change", change), &changes)
        .stage(layout.worlds)
}

fn holes(site: Site, table: TableId) -> Stage {
    let mut shader = marks_shader(site, "barrier_holes", engine::BARRIER_HOLES);
    with_ids(&mut shader, table);
    shader
        .number("dead_plane", start_of(site.layout, Plane::Dead(table)))
        .number("retired_plane", start_of(site.layout, Plane::Retired(table)))
        .stage(site.layout.pool(table).capacity())
}

fn tail(site: Site, change: &Change) -> Stage {
    let table = change.table;
    let mut shader = marks_shader(site, "barrier_tail", engine::BARRIER_TAIL);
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
    let mut shader = marks_shader(site, "barrier_births", engine::BARRIER_BIRTHS);
    with_ids(&mut shader, table);
    let mut body = String::new();
    for word in 0..layout.plan.record_words(queue) as u32 {
        let column = ColumnId(GENERATION_COLUMN.0 + 1 + word);
        shader.array(format!("column{word}"), Array::column(table, column));
        body += &format!("set_column{word}(at, record{word}(record));\n");
    }
    for (number, column) in change.carried.iter().enumerate() {
        shader.array(format!("carried{number}"), Array::column(table, *column));
        body += &format!("set_carried{number}(at, 0u);\n");
    }
    take_records(shader, queue, &body)
}
