//! Matches two kinds within cells, in four dispatches. `join.wgsl` says how.

use myriad_shaders::engine;
use myriad_world::join::Join;
use myriad_world::plan::NO_CELL;

use super::Site;
use super::index::{with_linking, with_search_tree};
use crate::shader::Shader;
use crate::stage::Stage;
use crate::storage::{Array, CELLS_PER_VISIT_WORD, JOINED_NODE_WORDS};

/// Few members contend, so a large join has a thread for this many that might.
const MEMBERS_PER_CONTENDER_THREAD: u32 = 16;
/// A join has a thread for each member up to this many, which about fill a large GPU.
const PLENTY_OF_THREADS: u32 = 1 << 18;

pub(super) fn stages(site: Site, join: &Join) -> Vec<Stage> {
    let [first, second] = join.sides.map(|side| site.layout.pool(side.members));
    let each_member = |mut shader: Shader| {
        let mut stage = shader.stage(first.threads().max(second.threads()));
        stage.groups[2] = 2;
        stage
    };
    let members = first.capacity() + second.capacity();
    let threads = (members / MEMBERS_PER_CONTENDER_THREAD).max(members.min(PLENTY_OF_THREADS));
    // No kernel reads the counts of a join, so one of their columns holds the roots.
    let roots = join.sides[0].count;
    let visit_words = site.layout.pool(roots.table).capacity().div_ceil(CELLS_PER_VISIT_WORD);

    let mut mark = shader(site, join, "join_mark", engine::JOIN_MARK);
    mark.atomic_array("visits", Array::Visits);
    let mut sift = shader(site, join, "join_sift", engine::JOIN_SIFT);
    sift.array("visits", Array::Visits).atomic_array("contenders", Array::Contenders);
    sift.atomic_array("root", Array::Column(roots));
    let mut link = shader(site, join, "join_link", engine::JOIN_LINK);
    with_linking(link.code(engine::THREADS).number("threads", threads));
    link.atomic_array("root", Array::Column(roots));
    let mut answer = shader(site, join, "join_answer", engine::JOIN_ANSWER);
    answer.code(engine::THREADS).number("threads", threads);
    answer.array("visits", Array::Visits).number("visit_words", visit_words);
    vec![
        each_member(mark),
        each_member(sift),
        link.stage(threads),
        answer.stage(threads.max(visit_words)),
    ]
}

fn shader<'l>(site: Site<'l>, join: &Join, name: &'static str, code: &str) -> Shader<'l> {
    let mut shader = site.shader(name);
    with_search_tree(&mut shader, JOINED_NODE_WORDS);
    for (number, side) in join.sides.iter().enumerate() {
        let column = |column| Array::column(side.members, column);
        shader.pool(&format!("members{number}"), side.members);
        shader.array(format!("cell_row{number}"), column(side.cell));
        match side.ranking {
            Some(ranking) => shader
                .array(format!("lot{number}"), column(ranking.lot))
                .array(format!("answer{number}"), column(ranking.rank)),
            // A side that is only counted needs no answers, and any distinct lots will do.
            None => shader
                .code(format!("fn lot{number}(at: u32) -> u32 {{ return reverseBits(at); }}"))
                .code(format!("fn set_answer{number}(at: u32, word: u32) {{}}")),
        };
    }
    shader
        .code(engine::JOIN)
        .code(code)
        .constant("NO_CELL", NO_CELL)
        .constant("CELLS_PER_VISIT_WORD", CELLS_PER_VISIT_WORD)
        .number("grid", join.sides[0].count.table.0)
        .array("contenders", Array::Contenders);
    shader
}
