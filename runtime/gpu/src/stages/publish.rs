//! Copies a queue's events to the outbox, where they wait for the host.

use myriad_kernel::ir::QueueId;
use myriad_shaders::engine;
use myriad_world::executor::Pool;

use super::queue::{marks_shader, planes_of, record_word, scan_marks, with_counting, with_taking};
use super::scan::plan_worlds;
use super::{Site, each_thread, with_log};
use crate::stage::Stage;
use crate::storage::{Array, EventField};

/// A queue that no pass has filled still leaves its receipt.
pub(super) fn stages(site: Site, queue: QueueId, is_filled: bool) -> Vec<Stage> {
    let layout = site.layout;
    let words = layout.plan.record_words(queue) as u32;
    let is_marked = is_filled && planes_of(layout, queue) > 0;

    let mut plan = marks_shader(site, "publish_plan", engine::PUBLISH_PLAN);
    with_log(&mut plan, site);
    with_counting(&mut plan, is_filled.then_some(queue).as_slice());
    plan.enumeration(EventField::NAMES)
        .atomic_array("outbox_fill", Array::OutboxFill)
        .number("outbox_words", layout.home(Array::Outbox).words as u32)
        .number("queue", layout.pool_id(Pool::Records(queue)).0)
        .number("record_words", words);
    let mut stages =
        if is_marked { scan_marks(site).and_plan(site, plan) } else { vec![plan_worlds(plan)] };

    if is_filled && words > 0 {
        let mut shader = marks_shader(site, "publish_copy", engine::PUBLISH_COPY);
        shader.array("outbox", Array::Outbox).number("record_words", words);
        let copy = |word| {
            format!("set_outbox(at + {word}u, {});\n", record_word(&mut shader, queue, word))
        };
        let copy: String = (0..words).map(copy).collect();
        let threads = with_taking(&mut shader, queue, &copy);
        stages.push(each_thread(shader, threads, "take_records(thread);"));
    }
    stages
}
