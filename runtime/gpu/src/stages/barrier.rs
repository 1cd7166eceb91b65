//! Applies births and deaths: scan the marks, plan, list the holes, and move rows.

use myriad_kernel::ir::{ColumnId, QueueId, TableId};
use myriad_shaders::engine;
use myriad_world::plan::{Barrier, Change, GENERATION_COLUMN, SLOT_COLUMN};

use super::queue::{
    NO_PLANE, marks_shader, record_word, scan_marks, start_of, with_counting, with_marked_rows,
    with_taking,
};
use super::{Site, each_thread, with_log};
use crate::shader::Shader;
use crate::stage::Stage;
use crate::storage::{Array, Plane, ReceiptField};

/// Few of a table's rows move at a barrier, so the pass that moves them has a thread for this many.
/// It divides the smallest chunk of a table whose rows die.
const ROWS_PER_MOVER: u32 = 16;

pub(super) fn stages(site: Site, barrier: &Barrier) -> Vec<Stage> {
    let mut stages = scan_marks(site).and_plan(site, plan(site, barrier));
    // Every table's ids must be on the free list before any table pops from it.
    let dying = barrier.changes.iter().filter(|change| change.has_deaths);
    stages.extend(dying.map(|change| holes(site, change.table)));
    stages.extend(barrier.changes.iter().flat_map(|change| moves(site, change)));
    stages
}

fn with_ids(shader: &mut Shader, table: TableId) {
    shader
        .array("slot", Array::column(table, SLOT_COLUMN))
        .array("generation", Array::column(table, GENERATION_COLUMN))
        .array("free_slot", Array::FreeSlots)
        .array("free_generation", Array::FreeGenerations);
}

fn plan<'l>(site: Site<'l>, barrier: &Barrier) -> Shader<'l> {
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
    shader.enumeration(ReceiptField::NAMES).constant("RECEIPT_FIELDS", ReceiptField::COUNT).list(
        "changes",
        ("Change", change),
        &changes,
    );
    shader
}

fn holes(site: Site, table: TableId) -> Stage {
    let mut shader = marks_shader(site, "barrier_holes", engine::BARRIER_HOLES);
    with_ids(&mut shader, table);
    let threads = with_marked_rows(&mut shader, table.into());
    shader
        .code(engine::THREADS)
        .pool("table", table)
        .array("holes", Array::Holes(table))
        .number("dead_plane", start_of(site.layout, Plane::Dead(table)))
        .number("retired_plane", start_of(site.layout, Plane::Retired(table)))
        .stage(threads)
}

/// A dispatch for each queue, of which the first also closes the holes that are left.
fn moves(site: Site, change: &Change) -> Vec<Stage> {
    let state = (0..site.layout.plan.table(change.table).state_columns).map(ColumnId::new);
    let columns: Vec<_> = state.chain(change.carried.iter().copied()).collect();
    let dispatches = change.queues.len().max(change.has_deaths.into());
    let stages = |number: usize| {
        site.in_parts(&columns, &|columns| {
            let mut shader = marks_shader(site, "barrier_moves", "");
            let (mut threads, mut body) = (0, String::new());
            for column in columns {
                shader.array(format!("column{}", column.0), Array::column(change.table, *column));
            }
            shader.pool("table", change.table).array("holes", Array::Holes(change.table));
            if number == 0 && change.has_deaths {
                threads = with_tail(&mut shader, change.table, columns);
                body += "fill_holes(thread);";
            }
            if let Some(queue) = change.queues.get(number) {
                threads = threads.max(with_births(&mut shader, change.table, *queue, columns));
                body += "take_records(thread);";
            }
            each_thread(shader, threads, &body)
        })
    };
    (0..dispatches).flat_map(stages).collect()
}

/// Gives how many threads it needs.
fn with_tail(shader: &mut Shader, table: TableId, columns: &[ColumnId]) -> u32 {
    let copy =
        |ColumnId(column): &_| format!("set_column{column}(hole, column{column}(survivor));\n");
    let body: String = columns.iter().map(copy).collect();
    let layout = shader.layout;
    shader
        .code(engine::BARRIER_TAIL)
        .code(format!("fn move_row(survivor: u32, hole: u32) {{\n{body}}}"))
        .number("dead_plane", start_of(layout, Plane::Dead(table)))
        .constant("ROWS_PER_MOVER", ROWS_PER_MOVER);
    layout.pool(table).capacity() / ROWS_PER_MOVER
}

/// Likewise.
fn with_births(shader: &mut Shader, table: TableId, queue: QueueId, columns: &[ColumnId]) -> u32 {
    with_ids(shader, table);
    let mut body = String::new();
    for ColumnId(column) in columns {
        let Some(word) = column.checked_sub(GENERATION_COLUMN.0 + 1) else { continue };
        let is_state = (word as usize) < shader.layout.plan.record_words(queue);
        let value = if is_state { &record_word(shader, queue, word) } else { "0u" };
        body += &format!("set_column{column}(at, {value});\n");
    }
    with_taking(shader.code(engine::BARRIER_BIRTHS), queue, &body)
}
