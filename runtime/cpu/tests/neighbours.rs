//! However a neighbour loop is spelled, each entity sees the rows that the reference shows it, in
//! the same order.

mod common;

use common::models::{check, compare};
use myriad_world::Model;

/// Two kinds of dot, each of which runs `body` for its neighbours. Every body depends on the order.
fn dots(edges: &str, sort_every: u32, body: &str) -> Model {
    some_dots(edges, sort_every, "true", body)
}

/// The same, where only those for which `who` holds look around.
fn some_dots(edges: &str, sort_every: u32, who: &str, body: &str) -> Model {
    let manifest = format!(
        r#"params = {{ size = 1, radius = 1, reds = 0, blues = 0, huddle = 1 }}
        spaces.room = {{ size = ["size", "size"], edges = "{edges}", position = "Dot.place", cell = 1.0, sort_every = {sort_every} }}
        kinds.Red = {{ components = ["Dot"], count = "reds", init = "drop" }}
        kinds.Blue = {{ components = ["Dot"], count = "blues", init = "drop" }}
        kinds.Spark = {{ components = ["Trace"] }}
        systems = [{{ name = "look" }}]"#
    );
    let code = format!(
        "struct Params {{ size: f32, radius: f32, reds: u32, blues: u32, huddle: f32 }}
        struct Dot {{ place: vec2f, mark: u32, pull: f32, is_odd: bool }}
        struct Trace {{ mark: u32 }}
        fn drop(dot: ptr<function, Dot>) {{
            dot.place = room_random_place() * select(1.0, params.huddle, rand() < 0.5);
            // Some are exactly a radius apart, or in one place.
            if rand() < 0.2 {{ dot.place = floor(dot.place); }}
            dot.mark = rand_u32();
        }}
        fn look(dot: ptr<function, Dot>) {{
            var sums = vec4(0.0);
            var count = 0u;
            var apart = 0.0;
            var drift = dot.pull;
            if {who} {{
                for (var n = room_near(params.radius * select(1.0, 0.5, dot.mark % 5u == 0u)); room_next(&n);) {{ {body} }}
            }}
            dot.mark += count + u32(apart) + (bitcast<u32>(sums.x + sums.y) ^ bitcast<u32>(sums.z) ^ bitcast<u32>(sums.w));
            dot.pull += sin(drift);
            dot.place = room_place(dot.place + vec2(rand(), rand()) - 0.5);
        }}"
    );
    Model::from_text(&manifest, &code).unwrap()
}

const LIGHT: &str =
    "dot.mark = dot.mark * 31u + n.Dot.mark; dot.pull = 0.5 * dot.pull + n.offset.x;";
const HEAVY: &str = "
    dot.mark = dot.mark * 31u + n.Dot.mark;
    if n.Blue { dot.is_odd = !dot.is_odd; continue; }
    dot.pull = sin(dot.pull + n.distance2) + n.offset.y;
    if dot.mark % 512u == 0u { spawn_Spark(Trace(n.Dot.mark)); }";

/// Every form of sum. The offsets of a tight huddle have squares that must be flushed.
const SUMS: &str = "
    sums += vec4(n.offset, n.distance2, n.Dot.pull);
    if n.Blue { sums.x -= n.Dot.place.y; } else { count += n.Dot.mark; }
    if n.distance2 > 0.0 { apart += 1.0; } else { drift -= n.offset.x * 1e20; }";

/// Sparse, dense and huddled worlds, a vast one, and ones that a search reaches right across.
fn compare_worlds(model: &Model) {
    let worlds = [
        [30.0, 1.0, 700.0, 301.0, 1.0],
        [9.0, 1.0, 333.0, 400.0, 1.0],
        [12.0, 2.0, 500.0, 150.0, 0.05],
        [3000.0, 1.0, 200.0, 17.0, 0.002],
        [20.0, 1.0, 90.0, 30.0, 1e-15],
        [1.0, 0.1, 530.0, 0.0, 1.0],
        [5.0, 1.0, 60.0, 0.0, 1.0],
        [2.5, 7.0, 1.0, 40.0, 1.0],
        [4.0, 0.0, 0.0, 90.0, 1.0],
    ];
    let names = ["size", "radius", "reds", "blues", "huddle"];
    let worlds = worlds.map(|values| Vec::from_iter(names.into_iter().zip(values)));
    compare(model, &worlds.each_ref().map(Vec::as_slice), 2);
}

#[test]
fn light_loops_match() {
    compare_worlds(&dots("wrap", 1, LIGHT));
    compare_worlds(&dots("open", 0, LIGHT));
}

#[test]
fn sums_match() {
    compare_worlds(&dots("wrap", 1, SUMS));
    compare_worlds(&some_dots("open", 1, "dot.mark % 3u != 0u", SUMS));
}

#[test]
fn heavy_loops_match() {
    compare_worlds(&some_dots("open", 1, "dot.mark % 3u != 0u", &format!("{SUMS} {HEAVY}")));
    compare_worlds(&dots("wrap", 0, HEAVY));
    compare_worlds(&dots("clamp", 1, HEAVY));
}

#[test]
fn loops_that_leave_early_match() {
    let leave = "if n.Dot.mark % 16u == 3u { break; } if n.Dot.mark % 64u == 4u { return; }";
    compare_worlds(&dots("wrap", 1, &format!("{leave} {HEAVY}")));
}

#[test]
fn nested_loops_match() {
    let nested = "
        if n.Dot.mark % 64u != 0u { continue; }
        for (var m = room_around(dot.place + n.offset, 0.5); room_next(&m);) {
            dot.pull = cos(dot.pull + m.distance2) + f32((m.Dot.mark ^ n.Dot.mark) % 9u);
        }";
    compare_worlds(&dots("open", 1, nested));
}

#[test]
fn the_bundled_models_match() {
    check("circles", &[&[("width", 11.0)], &[("width", 1.0)]], 3);
    check("flocking", &[&[], &[("size", 70.0), ("birds", 2500.0), ("sight", 5.0)]], 3);
}
