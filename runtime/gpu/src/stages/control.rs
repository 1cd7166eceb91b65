//! The steps that have a thread for each world, and decide or report what it does.

use myriad_kernel::ir::{ColumnId, TableId};
use myriad_shaders::engine;
use myriad_world::plan::{Repeat, Resize, Size, WORLD_TABLE};

use super::{Site, with_log};
use crate::stage::Stage;
use crate::storage::Array;

pub(super) fn gate(site: Site, stop: ColumnId) -> Stage {
    let mut shader = site.shader("gate");
    shader.code(engine::GATE).array("stop", Array::column(WORLD_TABLE, stop));
    shader.stage(site.layout.worlds)
}

pub(super) fn repeat(site: Site, repeat: &Repeat) -> Stage {
    let mut shader = site.shader("repeat");
    with_log(&mut shader, site);
    shader
        .code(engine::REPEAT)
        .array("again", Array::column(WORLD_TABLE, repeat.again))
        .number("first_step", site.step - repeat.length as u32)
        .stage(site.layout.worlds)
}

pub(super) fn resize(site: Site, resize: &Resize) -> Stage {
    let rows = match &resize.size {
        Size::Slots => "capped_sum(1u, min(world_field(SLOTS, world), 1u << 31u))".to_owned(),
        Size::Rows(tables) => tables.iter().fold("0u".to_owned(), |sum, TableId(table)| {
            format!("capped_sum({sum}, pool_field(USED, {table}u, world))")
        }),
    };
    site.shader("resize")
        .code(engine::RESIZE)
        .code(format!("fn wanted_rows(world: u32) -> u32 {{ return {rows}; }}"))
        .number("table", resize.table.0)
        .stage(site.layout.worlds)
}

pub(super) fn readings(site: Site) -> Option<Stage> {
    let mut shader = site.shader("readings");
    with_log(&mut shader, site);
    let mut body = String::new();
    for (number, column) in site.layout.plan.readings.iter().enumerate() {
        shader.array(format!("reading{number}"), Array::column(WORLD_TABLE, *column));
        body += &format!("log_entry(args.entry + {number}u, world, reading{number}(at));\n");
    }
    shader
        .code(engine::READINGS)
        .code(format!("fn log_readings(world: u32, at: u32) {{\n{body}}}"));
    (!body.is_empty()).then(|| shader.stage(site.layout.worlds))
}
