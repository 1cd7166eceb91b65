//! Counts and ranks the members of cells, in the same three dispatches however crowded they are.

use myriad_kernel::ir::Combine;
use myriad_shaders::engine;
use myriad_world::plan::{Index, NO_CELL};

use super::Site;
use super::tally::Tally;
use crate::shader::Shader;
use crate::stage::Stage;
use crate::storage::{Array, RANKED_NODE_WORDS};

/// Adds `search_tree.wgsl`, for nodes of so many words.
pub fn with_search_tree(shader: &mut Shader, node_words: u32) {
    shader.code(engine::SEARCH_TREE).constant("NODE_WORDS", node_words);
    shader.array("nodes", Array::Nodes);
}

/// Adds `search_link.wgsl`, which needs that.
pub fn with_linking(shader: &mut Shader) {
    shader.code(engine::SEARCH_LINK).atomic_array("nodes", Array::Nodes);
}

pub(super) fn stages(site: Site, index: &Index) -> Vec<Stage> {
    let (column, count) =
        (|column| Array::column(index.members, column), Array::Column(index.count));
    let [cells, members] =
        [index.count.table, index.members].map(|table| site.layout.pool(table).threads());
    let shader = |name, code| -> Shader {
        let mut shader = site.shader(name);
        with_search_tree(&mut shader, RANKED_NODE_WORDS);
        shader.code(engine::INDEX).code(code).constant("NO_CELL", NO_CELL);
        shader.pool("grid", index.count.table).pool("members", index.members);
        shader.array("cell_row", column(index.cell));
        shader
    };

    let mut clear = shader("index_clear", engine::INDEX_CLEAR);
    // Without ranks, the code that reads the lot must still compile, though it never runs.
    let lot = index.ranking.map_or(index.cell, |ranking| ranking.lot);
    clear.array("count", count).array("lot", column(lot)).switch("RANKS", index.ranking.is_some());
    let Some(ranking) = index.ranking else {
        let mut counting = shader("index_count", engine::INDEX_COUNT);
        let tally = Tally::of_counts(site.layout, index.members, index.count);
        tally.write(&mut counting);
        let add = tally.function(&mut counting, Combine::Add, index.count);
        counting.code(format!("fn count_member(cell: u32) {{ {add}(cell, 1u); }}"));
        return vec![clear.stage(cells), counting.stage(members)];
    };
    let [mut link, mut rank] =
        [("index_link", engine::INDEX_LINK), ("index_rank", engine::INDEX_RANK)]
            .map(|(name, code)| shader(name, code));
    with_linking(&mut link);
    for shader in [&mut link, &mut rank] {
        shader.atomic_array("count", count).array("rank", column(ranking.rank));
    }
    vec![clear.stage(cells.max(members)), link.stage(members), rank.stage(cells.max(members))]
}
