//! Counts and ranks the members of cells, in the same three dispatches however crowded they are.

use myriad_shaders::engine;
use myriad_world::plan::{Index, NO_CELL};

use super::Site;
use crate::shader::{Shader, Stage};
use crate::storage::Array;

const TREE: [(&str, Array); 3] =
    [("root", Array::Roots), ("child", Array::Children), ("lower_count", Array::LowerCounts)];

pub(super) fn stages(site: Site, index: &Index) -> Vec<Stage> {
    let column = |column| Array::column(index.members, column);
    let count = ("count", Array::Column(index.count));
    let [cells, members] =
        [index.count.table, index.members].map(|table| site.layout.pool(table).capacity());
    let shader = |name, code| -> Shader {
        let mut shader = site.shader(name);
        shader.code(code).switch("RANKS", index.ranking.is_some()).constant("NO_CELL", NO_CELL);
        shader.pool("grid", index.count.table).pool("members", index.members);
        shader
    };

    let (mut clear, mut link) =
        (shader("index_clear", engine::INDEX_CLEAR), shader("index_link", engine::INDEX_LINK));
    for (name, array) in TREE.into_iter().chain([count]) {
        clear.array(name, array);
        link.atomic_array(name, array);
    }
    link.array("cell_row", column(index.cell));
    let Some(ranking) = index.ranking else {
        // The code that reads the lot must still compile, though it never runs.
        return vec![clear.stage(cells), link.array("lot", column(index.cell)).stage(members)];
    };
    link.array("lot", column(ranking.lot));

    let mut rank = shader("index_rank", engine::INDEX_RANK);
    for (name, array) in TREE {
        rank.array(name, array);
    }
    rank.array("cell_row", column(index.cell));
    rank.array("lot", column(ranking.lot)).array("rank", column(ranking.rank));
    vec![clear.stage(cells.max(members)), link.stage(members), rank.stage(members)]
}
