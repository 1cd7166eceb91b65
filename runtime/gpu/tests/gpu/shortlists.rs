//! A neighbour loop in two phases visits the same rows, in the same order, as the plain one.

use myriad_kernel::passes;
use myriad_world::plan::Step;
use myriad_world::{Hostile, Model};

use crate::models::{assert_matches_reference, starts};
use crate::support::gpu;

/// Motes on a lattice, so that many lie exactly at the radius. Any change of order shows in the hash.
fn motes(edges: &str, scale: &str, more_work: &str) -> Model {
    let manifest = format!(
        r#"
        params = {{ motes = 0, side = 1 }}
        spaces.room = {{ size = [{scale}, {scale}], edges = "{edges}", position = "Mote.place", cell = {} }}
        kinds.Speck = {{ components = ["Mote"], count = "motes", init = "settle" }}
        kinds.Echo = {{ components = ["Heard"] }}
        systems = [{{ name = "look" }}]"#,
        scale.parse::<f32>().unwrap() / 8.0
    );
    let code = format!(
        "
        struct Params {{ motes: u32, side: u32 }}
        struct Mote {{ place: vec2f, hash: u32, pull: f32 }}
        struct Heard {{ hash: u32 }}
        const STEP = {scale} / 40.0;
        fn settle(mote: ptr<function, Mote>) {{
            mote.place = STEP * vec2f(vec2(rand_below(params.side), rand_below(params.side)));
            mote.hash = rand_u32();
        }}
        fn look(mote: ptr<function, Mote>) {{
            for (var n = room_near(5.0 * STEP); room_next(&n);) {{
                mote.hash = 31u * mote.hash + n.Mote.hash;
                mote.pull += sqrt(abs(n.offset.x) / STEP);
                {more_work}
            }}
        }}"
    );
    Model::from_text(&manifest, &code).unwrap()
}

fn is_shortlisted(model: &Model) -> bool {
    model.plan(true).tick.iter().any(|step| {
        let Step::Pass(pass) = step else { return false };
        let hardened = passes::harden(&passes::expand(&pass.kernel).unwrap()).unwrap();
        passes::shortlist(&hardened).unwrap().arrays.len() > hardened.arrays.len()
    })
}

#[test]
fn lists_that_are_empty_or_overflow_keep_the_order() {
    let gpu = gpu!();
    let loops_and_spawns = "
        for (var turn = 0u; turn < n.Mote.hash % 3u; turn++) { mote.hash ^= mote.hash >> 7u; }
        if mote.hash % 512u == 0u { spawn_Echo(Heard(mote.hash)); }";
    // At the smallest scale the squares are near the size at which they are flushed.
    for (edges, scale, more_work) in
        [("open", "4.0", ""), ("wrap", "1e6", loops_and_spawns), ("clamp", "1e-11", "")]
    {
        let model = motes(edges, scale, more_work);
        assert!(is_shortlisted(&model), "{edges}");
        let start =
            |(motes, side)| starts(&model, 1, &[("motes", motes), ("side", side)]).remove(0);
        let worlds = [(1, 40), (30, 40), (500, 40), (700, 7)].map(start);
        assert_matches_reference(&Hostile, &model, &worlds, 1);
        assert_matches_reference(&gpu, &model, &worlds, 1);
    }
}

#[test]
fn a_loop_that_may_break_is_left_whole() {
    assert!(!is_shortlisted(&motes("open", "4.0", "if mote.pull > 9.0 { break; }")));
}
