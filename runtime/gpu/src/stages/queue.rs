//! What barriers and publishing share: numbering the records of queues, and visiting each.

use myriad_kernel::ir::{Bound, QueueId};
use myriad_shaders::engine;
use myriad_world::executor::Pool;

use super::Site;
use super::scan::Scan;
use crate::shader::Shader;
use crate::storage::{Array, Layout, MARKS_PER_WORD, Note, Plane, PoolId};

pub const NO_PLANE: u32 = u32::MAX;
/// The rows that one thread searches for marks.
const MARKS_PER_THREAD: u32 = 8;

/// Counts the marks of every plane at once.
pub fn scan_marks(site: Site) -> Scan {
    Scan {
        items: Array::Marks,
        length: site.layout.home(Array::Marks).words as u32,
        counts_bits: true,
        prefixes: Array::MarkPrefixes,
        blocks: Array::MarkBlocks,
    }
}

/// A shader with `marks.wgsl`.
pub fn marks_shader<'l>(site: Site<'l>, name: &'static str, code: &str) -> Shader<'l> {
    let mut shader = site.shader(name);
    shader
        .code(engine::MARKS)
        .code(code)
        .enumeration(Note::NAMES)
        .constant("NO_PLANE", NO_PLANE)
        .array("marks", Array::Marks)
        .array("prefixes", Array::MarkPrefixes)
        .array("blocks", Array::MarkBlocks)
        .array("notes", Array::Notes)
        .number("free_list", site.layout.pool_id(Pool::Free).0);
    shader
}

pub fn start_of(layout: &Layout, plane: Plane) -> u32 {
    layout.plane(plane).unwrap_or(NO_PLANE)
}

/// How many planes of marks a queue has.
pub fn planes_of(layout: &Layout, queue: QueueId) -> u32 {
    match layout.plan.queues[queue.index()].bound {
        Bound::AtMost(pushes) => pushes,
        Bound::Counted => 0,
    }
}

/// Adds `queue_count.wgsl`, over these queues.
pub fn with_counting(shader: &mut Shader, queues: &[QueueId]) {
    let layout = shader.layout;
    let describe = |queue: &QueueId| {
        let source = layout.plan.queues[queue.index()].source;
        [
            layout.pool_id(Pool::Records(*queue)).0,
            source.0,
            planes_of(layout, *queue),
            start_of(layout, Plane::Pushed(*queue, 0)),
            layout.pool(source).capacity() / MARKS_PER_WORD,
        ]
    };
    let members = ["pool", "source", "planes", "first_plane", "plane_words"];
    let queues: Vec<_> = queues.iter().map(describe).collect();
    shader.code(engine::QUEUE_COUNT).list("queues", ("Queue", members), &queues);
}

/// Adds `marked_rows.wgsl`, and gives how many threads must call it for a plane of this pool.
pub fn with_marked_rows(shader: &mut Shader, pool: PoolId) -> u32 {
    shader.code(engine::MARKED_ROWS).constant("MARKS_PER_THREAD", MARKS_PER_THREAD);
    shader.layout.pool(pool).capacity() / MARKS_PER_THREAD
}

/// Adds `queue_take.wgsl`, and gives how many threads must call it. `copy` is the body of
/// `copy_record(record, at)`.
pub fn with_taking(shader: &mut Shader, queue: QueueId, copy: &str) -> u32 {
    let layout = shader.layout;
    let (source, _) = PoolId::of_records(&layout.plan, queue);
    shader
        .code(engine::QUEUE_TAKE)
        .code(format!("fn copy_record(record: u32, at: u32) {{\n{copy}}}"))
        .constant("PLANES", planes_of(layout, queue))
        .pool("source", source)
        .number("queue", layout.pool_id(Pool::Records(queue)).0)
        .number("first_plane", start_of(layout, Plane::Pushed(queue, 0)));
    let searchers = with_marked_rows(shader, source);
    if planes_of(layout, queue) > 0 { searchers } else { layout.pool(source).capacity() }
}

/// An expression for a word of `record`.
pub fn record_word(shader: &mut Shader, queue: QueueId, word: u32) -> String {
    shader.array(format!("record{word}"), Array::Records(queue, word));
    format!("record{word}(record)")
}
