//! Whole models give the reference's states, receipts, pauses, readings and faults.

mod common;

use std::sync::Arc;

use common::Lockstep;
use common::models::{check, compare, found};
use myriad_kernel::Code;
use myriad_world::Model;

#[test]
fn wolf_sheep_matches() {
    check("wolf-sheep", &[&[]], 30);
    check("wolf-sheep", &[&[("size", 300.0), ("sheep", 25_000.0), ("wolves", 20_000.0)]], 3);
}

#[test]
fn a_batch_of_unequal_worlds_matches() {
    let tiny = [("size", 1.0), ("sheep", 400.0), ("wolves", 3.0)];
    let empty = [("sheep", 0.0), ("wolves", 0.0), ("size", 3.0)];
    let large = [("size", 250.0), ("sheep", 9000.0)];
    check("wolf-sheep", &[&tiny, &large, &empty, &[("size", 30.0)], &tiny], 9);
}

#[test]
fn life_matches() {
    let soup = |size| [("size", size), ("density", 0.4)];
    check("life", &[&soup(1.0), &soup(2.0), &soup(15.0), &soup(64.0), &soup(191.0)], 6);
}

#[test]
fn stencils_match_at_every_sort_of_edge() {
    let manifest = r#"
        params = { width = 1 }
        systems = [{ name = "mix_ring" }, { name = "mix_room" }, { name = "mix_field" }]
        [grids]
        ring = { size = ["width", 3, 4], edges = "wrap", components = ["A"] }
        room = { size = ["width", 5], edges = "clamp", components = ["B"] }
        field = { size = ["width", 6], edges = "open", components = ["C"] }
    "#;
    let code = "
        struct Params { width: u32 }
        struct A { word: u32 }
        struct B { word: u32 }
        struct C { word: u32 }
        fn mix_ring(a: ptr<function, A>) {
            a.word = rand_u32() + A_at(cell3() + vec3(-1, 1, -1)).word - A_at(cell3() + vec3(21, -7, 0)).word;
        }
        fn mix_room(b: ptr<function, B>) {
            let at = cell();
            b.word = rand_u32() + B_at(at + vec2(-2, 1)).word - B_at(at + vec2(6, -1)).word;
            if at.x < 70 { b.word ^= C_at(vec2(select(at.x, at.x - 30, at.x > 40), at.y)).word; }
            b.word += B_at(vec2(99 - at.x, at.y)).word * A_at(vec3(at, 1)).word;
        }
        fn mix_field(c: ptr<function, C>) {
            c.word = rand_u32() + C_at(cell() + vec2(-1, 0)).word - C_at(cell() + vec2(3, 1)).word;
            if rand() < 0.5 { c.word ^= C_at(cell() + vec2(-19, -1)).word; }
        }";
    let widths = [1.0, 16.0, 21.0, 37.0, 128.0, 301.0].map(|width| [("width", width)]);
    compare(
        &Model::from_text(manifest, code).unwrap(),
        &widths.each_ref().map(|world| &world[..]),
        3,
    );
}

#[test]
fn a_stencil_may_read_a_cell_again_under_another_condition() {
    let manifest = r#"
        systems = [{ name = "mix" }]
        grids.room = { size = [100, 5], edges = "EDGES", components = ["A", "B"], init = "sow" }
    "#;
    let code = "
        struct A { word: u32 }
        struct B { word: u32 }
        fn sow(a: ptr<function, A>, b: ptr<function, B>) { a.word = rand_u32(); b.word = rand_u32(); }
        fn mix(a: ptr<function, A>) {
            let there = cell() + vec2(1, 0);
            var sum = B_at(there).word;
            if cell().y == 1 { sum = A_at(there).word; }
            if cell().y == 2 { sum ^= 5u * A_at(there).word; }
            for (var i = 0u; i < a.word % 4u; i++) { sum = 3u * sum + A_at(there).word; }
            if cell().y == 3 { sum += A_at(there).word; }
            a.word = sum;
        }";
    for edges in ["clamp", "open", "wrap"] {
        compare(&Model::from_text(&manifest.replace("EDGES", edges), code).unwrap(), &[&[]], 2);
    }
}

#[test]
fn microbes_match_while_they_boom_and_die_out() {
    let boom = [("founders", 1.0), ("birth", 1.0), ("upkeep", 0.0)];
    check("microbes", &[&boom, &[("founders", 40_001.0), ("upkeep", 1.5)]], 16);
}

#[test]
fn a_model_with_every_sort_of_instruction_matches() {
    let garden = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/models/garden");
    check(garden, &[&[], &[("width", 2.0), ("height", 3.0), ("bees", 17.0)]], 9);
}

#[test]
fn large_local_arrays_are_cleared_for_each_row_and_each_round() {
    let manifest = r#"
        kinds.Thing = { components = ["Value"], count = 70 }
        systems = [{ name = "work" }]
    "#;
    let code = "
        struct Value { word: u32 }
        fn work(value: ptr<function, Value>) {
            var outer: array<u32, 4096>;
            for (var round = rand_below(3u); round < 2u; round++) {
                if rand() < 0.7 {
                    var inner: array<u32, 4096>;
                    inner[4094u + rand_below(2u)] += 1u + rand_below(9u);
                    outer[rand_below(2u)] += inner[4095u - round] + 3u * inner[rand_below(2u)];
                    inner[rand_below(2u)] = 5u;
                    value.word += inner[round];
                }
            }
            value.word = 7u * value.word + outer[rand_below(2u)];
        }";
    compare(&Model::from_text(manifest, code).unwrap(), &[&[]], 2);
}

#[test]
fn faults_match_and_end_the_pass() {
    let manifest = r#"
        loop_budget = 100000
        params = { mistake = 0 }
        kinds.Thing = { components = ["Value"], count = 20001 }
        systems = [{ name = "work" }]
    "#;
    let code = "
        struct Params { mistake: u32 }
        struct Value { x: f32 }
        fn work(value: ptr<function, Value>) {
            value.x += 1.0;
            if value.x < 5.0 { return; }
            var words: array<f32, 20>;
            words[rand_below(20u)] = 1.0;
            switch params.mistake {
                case 0u: { if rand() < 0.001 { value.x /= 0.0 * value.x; } }
                case 1u: { value.x = words[rand_u32()]; }
                default: { while value.x > 0.0 { spawn_Thing(*value); } }
            }
        }";
    let model = Model::from_text(manifest, code).unwrap();
    for (mistake, code) in
        [(0.0, Code::NonFinite), (1.0, Code::IndexRange), (2.0, Code::LoopBudget)]
    {
        let mut authority = found(&model, Arc::new(Lockstep), &[&[("mistake", mistake)]]);
        assert_eq!(authority.step(9).unwrap_err().code(), code);
        assert_eq!(authority.tick(), 4);
    }
}
