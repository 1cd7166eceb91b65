//! Counts and ranks the members of cells, in the same three dispatches however crowded they are.

use myriad_kernel::ir::Combine;
use myriad_shaders::engine;
use myriad_world::plan::{Index, NO_CELL};

use super::Site;
use super::tally::Tally;
use crate::shader::{Shader, Stage};
use crate::storage::Array;

/// Adds `search_tree.wgsl`.
pub fn with_search_tree(shader: &mut Shader) {
    shader.code(engine::SEARCH_TREE).array("root", Array::Roots);
    shader.array("child", Array::Children).array("lower_count", Array::LowerCounts);
}

/// Adds `search_link.wgsl`, which needs that.
pub fn with_linking(shader: &mut Shader) {
    shader.code(engine::SEARCH_LINK).atomic_array("child", Array::Children);
    shader.atomic_array("lower_count", Array::LowerCounts);
}

pub(super) fn stages(site: Site, index: &Index) -> Vec<Stage> {
    let column = |column| Array::column(index.members, column);
    let [cells, members] =
        [index.count.table, index.members].map(|table| site.layout.pool(table).capacity());
    // Without ranks, the code that reads the lot must still compile, though it never runs.
    let lot = index.ranking.map_or(index.cell, |ranking| ranking.lot);
    let shader = |name, code| -> Shader {
        let mut shader = site.shader(name);
        with_search_tree(&mut shader);
        shader.code(engine::INDEX).code(code);
        shader.switch("RANKS", index.ranking.is_some()).constant("NO_CELL", NO_CELL);
        shader.pool("grid", index.count.table).pool("members", index.members);
        shader.array("cell_row", column(index.cell)).array("lot", column(lot));
        shader
    };

    let mut clear = shader("index_clear", engine::INDEX_CLEAR);
    clear.array("count", Array::Column(index.count));
    let mut link = shader("index_link", engine::INDEX_LINK);
    with_linking(&mut link);
    let tally = Tally::of_counts(site.layout, index.members, index.count);
    tally.write(&mut link);
    let add = tally.function(&mut link, Combine::Add, index.count);
    link.code(format!("fn count_member(cell: u32) {{ {add}(cell, 1u); }}"));
    link.atomic_array("root", Array::Roots);
    let Some(ranking) = index.ranking else {
        return vec![clear.stage(cells), link.stage(members)];
    };
    let mut rank = shader("index_rank", engine::INDEX_RANK);
    rank.array("rank", column(ranking.rank));
    vec![clear.stage(cells.max(members)), link.stage(members), rank.stage(members)]
}
