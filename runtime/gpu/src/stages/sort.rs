//! Sorts by counting, in at most five dispatches for any keys, crowds and number of worlds.

use myriad_kernel::ir::TableId;
use myriad_shaders::engine;
use myriad_world::plan::Sort;

use super::Site;
use super::index::{with_linking, with_search_tree};
use super::scan::Scan;
use crate::shader::Shader;
use crate::stage::Stage;
use crate::storage::{Array, NODE_WORDS};

/// So many members of a bucket are listed, and any more form a tree. Comparing with each of a list
/// costs less than a tree's atomics, since neighbouring threads read the same words.
const LONGEST_LIST: u32 = 256;

pub(super) fn stages(site: Site, sort: &Sort) -> Vec<Stage> {
    let [members, buckets] =
        [sort.target, sort.starts.table].map(|table| site.layout.pool(table).capacity());
    let scan = Scan {
        items: Array::BucketCounts,
        length: buckets,
        counts_bits: false,
        prefixes: Array::BucketPrefixes,
        blocks: Array::BucketBlocks,
    };

    let mut count = shader(site, sort, "sort_count", engine::SORT_COUNT);
    count.atomic_array("count", Array::BucketCounts);

    let mut gather = shader(site, sort, "sort_gather", engine::SORT_GATHER);
    with_linking(&mut gather);
    gather.array("count", Array::BucketCounts).array("listed", Array::BucketLists);

    let place = |columns: &[usize]| {
        let mut place = shader(site, sort, "sort_place", engine::SORT_PLACE);
        place.array("listed", Array::BucketLists).array("starts", Array::Column(sort.starts));
        write_copying(&mut place, sort, columns);
        place.stage(members.max(buckets))
    };

    let mut stages = vec![count.stage(members)];
    stages.extend(scan.stages(site));
    stages.push(gather.stage(members));
    stages.extend(site.in_parts(&Vec::from_iter(0..sort.columns.len()), &place));
    stages
}

fn shader<'l>(site: Site<'l>, sort: &Sort, name: &'static str, code: &str) -> Shader<'l> {
    let mut shader = site.shader(name);
    with_search_tree(&mut shader, NODE_WORDS);
    let shift = sort.shift.map_or("0u".to_owned(), |number| shader.world_constant(number, "world"));
    let members: String =
        sort.sources.iter().map(|source| format!(" + {}", rows_of(source.table))).collect();
    let keys = by_source(sort, |number| {
        let source = &sort.sources[number];
        shader.array(format!("key{number}"), Array::column(source.table, source.key));
        format!("return key{number}(at);")
    });
    shader
        .code(engine::SORT)
        .code(code)
        .code(format!("fn shift_of(world: u32) -> u32 {{ return {shift}; }}"))
        .code(format!("fn members_of(world: u32) -> u32 {{ return 0u{members}; }}"))
        .code(format!("fn key_of(world: u32, member: u32) -> u32 {{\n{keys}return 0u;\n}}"))
        .constant("LONGEST_LIST", LONGEST_LIST)
        .pool("sorted", sort.target)
        .pool("buckets", sort.starts.table)
        .array("root", Array::Roots)
        .array("arrival", Array::Arrivals)
        .array("prefixes", Array::BucketPrefixes)
        .array("blocks", Array::BucketBlocks);
    shader
}

/// `columns` are positions in [`Sort::columns`].
fn write_copying(shader: &mut Shader, sort: &Sort, columns: &[usize]) {
    let copies = by_source(sort, |number| {
        let source = &sort.sources[number];
        let copy = |at: &usize| {
            let (from, to) = (source.columns[*at], sort.columns[*at]);
            shader.array(format!("source{number}_column{at}"), Array::column(source.table, from));
            shader.array(format!("sorted{at}"), Array::column(sort.target, to));
            format!("set_sorted{at}(sorted, source{number}_column{at}(at)); ")
        };
        columns.iter().map(copy).collect::<String>() + "return;"
    });
    shader.code(format!("fn copy_member(world: u32, member: u32, sorted: u32) {{\n{copies}}}"));
}

/// Statements that find the source of `member`, and its position `at` there. What `visit` writes
/// for that source then runs, and must return.
fn by_source(sort: &Sort, mut visit: impl FnMut(usize) -> String) -> String {
    let mut code = "var row = member;\n".to_owned();
    for (number, source) in sort.sources.iter().enumerate() {
        let (table, rows) = (source.table.0, rows_of(source.table));
        let is_here =
            if number + 1 == sort.sources.len() { "true" } else { &format!("row < {rows}") };
        code += &format!(
            "if {is_here} {{ let at = pool_field(FIRST, {table}u, world) + row; {} }}\n\
             row -= {rows};\n",
            visit(number)
        );
    }
    code
}

fn rows_of(TableId(table): TableId) -> String {
    format!("pool_field(USED, {table}u, world)")
}
