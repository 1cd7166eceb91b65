//! A neighbour loop visits everyone else within the radius, once, whatever the cells are.

use myriad::{Code, Model, Simulation};
use myriad_tests::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Dots of two kinds in a space of `axes` axes, each placed by `place`, that sum up whom they see.
fn dots(axes: usize, edges: &str, place: &str, settings: &str) -> Model {
    let sides = &["'size.x'", "'size.y'", "'size.z'"][..axes].join(", ");
    model(
        &format!(
            r#"params = {{ size = [1, 1, 1], cell = 1, radius = 1, reds = 0, blues = 0, spread = 1 }}
            spaces.room = {{ size = [{sides}], edges = "{edges}", position = "Dot.place", cell = "cell" {settings} }}
            kinds.Red = {{ components = ["Dot", "Sight"], count = "reds", init = "drop" }}
            kinds.Blue = {{ components = ["Dot", "Sight", "Paint"], count = "blues", init = "drop" }}
            systems = [{{ name = "look" }}]"#
        ),
        &format!(
            "struct Params {{ size: vec3f, cell: f32, radius: f32, reds: u32, blues: u32, spread: f32 }}
            struct Dot {{ place: vec{axes}f, mark: u32 }}
            struct Paint {{ coats: u32 }}
            struct Sight {{ others: u32, blues: u32, marks: u32, nearest2: f32, pull: f32, saw_self: bool }}
            fn drop(dot: ptr<function, Dot>) {{ let i = f32(index()); dot.place = {place}; dot.mark = rand_u32() >> 16u; }}
            fn look(sight: ptr<function, Sight>) {{
                *sight = Sight(0u, 0u, 0u, 1e30, 0.0, false);
                for (var n = room_near(params.radius); room_next(&n); sight.others++) {{
                    sight.blues += u32(n.Blue) + n.Paint.coats;
                    sight.marks += n.Dot.mark;
                    sight.nearest2 = min(sight.nearest2, n.distance2);
                    sight.pull += n.offset.x * f32(n.Dot.mark);
                    sight.saw_self |= n.id == id();
                }}
            }}"
        ),
    )
}

const ANYWHERE: &str =
    "(room_random_place() - 0.5 * room_size()) * params.spread + 0.5 * room_size()";

fn look(model: &Model, settings: &[(&str, f64)]) -> Simulation {
    agree(devices(), model, &[start_with(model, 1, settings)], 1)
}

fn both_kinds(simulation: &mut Simulation, field: &str) -> Vec<f64> {
    ["Red", "Blue"]
        .into_iter()
        .flat_map(|kind| simulation.column(0, kind, field).unwrap())
        .collect()
}

fn square(side: f64) -> [(&'static str, f64); 2] {
    [("size.x", side), ("size.y", side)]
}

/// Compares with a search of every pair, in the same float arithmetic.
fn assert_brute_force(simulation: &mut Simulation, sides: &[f32], wraps: bool, radius: f32) {
    let reds = simulation.ids(0, "Red").unwrap().len();
    let places: Vec<_> = ["x", "y", "z"][..sides.len()]
        .iter()
        .map(|axis| both_kinds(simulation, &format!("Dot.place.{axis}")))
        .collect();
    let [marks, others, blues, seen_marks, saw_self] =
        ["Dot.mark", "Sight.others", "Sight.blues", "Sight.marks", "Sight.saw_self"]
            .map(|field| both_kinds(simulation, field));
    let distance2 = |a: usize, b: usize| {
        let offsets =
            places.iter().zip(sides).map(|(along, side)| match along[b] as f32 - along[a] as f32 {
                offset if wraps && offset.abs() > 0.5 * side => offset - side.copysign(offset),
                offset => offset,
            });
        offsets.map(|offset| offset * offset).sum::<f32>()
    };
    for dot in 0..marks.len() {
        let near: Vec<usize> = (0..marks.len())
            .filter(|other| *other != dot && distance2(dot, *other) <= radius * radius)
            .collect();
        let expected = [
            near.len() as f64,
            near.iter().filter(|other| **other >= reds).count() as f64,
            near.iter().map(|other| marks[*other]).sum(),
            0.0,
        ];
        assert_eq!(
            [others[dot], blues[dot], seen_marks[dot], saw_self[dot]],
            expected,
            "dot {dot}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

    #[test]
    fn neighbours_equal_brute_force(
        (axes, wraps) in (2..=3usize, any::<bool>()),
        sides in prop::array::uniform3(0.5..40f32),
        cell in prop_oneof![0.3..12f32, Just(0.02)],
        radius_in_cells in prop_oneof![Just(1.0), 0.0..4f32],
        (reds, blues) in (0..200u32, 0..100u32),
        spread in prop_oneof![Just(1.0), Just(0.01), Just(1.6)],
    ) {
        let place = if wraps { format!("room_place({ANYWHERE})") } else { ANYWHERE.into() };
        let model = dots(axes, if wraps { "wrap" } else { "open" }, &place, "");
        let radius = cell * radius_in_cells;
        let settings = [("size.x", sides[0]), ("size.y", sides[1]), ("size.z", sides[2]), ("cell", cell), ("radius", radius), ("reds", reds as f32), ("blues", blues as f32), ("spread", spread)];
        assert_brute_force(&mut look(&model, &settings.map(|(name, value)| (name, value.into()))), &sides[..axes], wraps, radius);
    }
}

#[test]
fn a_torus_is_seen_across_its_seam() {
    let model = dots(2, "wrap", "vec2(select(96.0, 0.5, i == 1.0), 3.0)", "");
    let mut simulation = look(
        &model,
        &[&square(105.0)[..], &[("cell", 10.0), ("radius", 10.0), ("reds", 2.0)]].concat(),
    );
    assert_eq!(both_kinds(&mut simulation, "Sight.nearest2"), [9.5 * 9.5; 2]);
}

#[test]
fn a_small_torus_and_a_radius_as_large_as_the_world_equal_brute_force() {
    let model = dots(2, "wrap", "room_random_place()", "");
    assert_brute_force(
        &mut look(&model, &[("cell", 0.05), ("radius", 0.05), ("reds", 500.0)]),
        &[1.0; 2],
        true,
        0.05,
    );
    for (cell, radius) in [(0.1, 1.0), (1.0, 1.0), (0.3, 1e30)] {
        assert_eq!(
            both_kinds(
                &mut look(&model, &[("cell", cell), ("radius", radius), ("reds", 16.0)]),
                "Sight.others"
            ),
            [15.0; 16]
        );
    }
}

#[test]
fn the_radius_is_inclusive_and_two_at_one_point_see_each_other() {
    let model = dots(2, "open", "vec2(i % 3.0, floor(i / 3.0))", ", sort_every = 0");
    let mut lattice = look(&model, &[&square(2.0)[..], &[("reds", 9.0)]].concat());
    assert_eq!(
        both_kinds(&mut lattice, "Sight.others"),
        [2.0, 3.0, 2.0, 3.0, 4.0, 3.0, 2.0, 3.0, 2.0]
    );
    assert_eq!(
        both_kinds(
            &mut look(&model, &[("radius", 0.0), ("reds", 1.0), ("blues", 1.0)]),
            "Sight.others"
        ),
        [1.0; 2]
    );
}

#[test]
fn wrapping_a_hair_below_zero_stays_inside() {
    let mut simulation =
        look(&dots(2, "wrap", "room_place(vec2(-1e-9, 2.25))", ""), &[("reds", 1.0)]);
    assert!((0.0..1.0).contains(&both_kinds(&mut simulation, "Dot.place.x")[0]));
    assert_eq!(both_kinds(&mut simulation, "Dot.place.y"), [0.25]);
}

#[test]
fn a_crowded_cell_sums_floats_to_one_digest() {
    let model = dots(2, "wrap", "room_random_place()", "");
    let settings = [("reds", 1000.0)];
    let expected = look(&model, &settings).digests().unwrap();
    for runtime in fast_devices().iter().cycle().take(20 * fast_devices().len()) {
        assert_eq!(
            run_on(runtime, &model, &[start_with(&model, 1, &settings)], 1).digests().unwrap(),
            expected
        );
    }
}

#[test]
fn a_vast_space_takes_little_memory_and_a_vast_position_causes_no_hang() {
    let options = myriad::Options { memory_limit: Some(4 << 20), ..Default::default() };
    for edges in ["open", "wrap"] {
        let model = dots(3, edges, "vec3(select(i, 1e30, i >= 4.0), 5e8, 0.0)", "");
        let start = start_with(
            &model,
            1,
            &[("size.x", 1e9), ("size.y", 1e9), ("size.z", 1e9), ("reds", 6.0)],
        );
        let mut simulation = agree(&open_all(&options), &model, &[start], 1);
        assert!(both_kinds(&mut simulation, "Sight.others").iter().all(|others| *others >= 1.0));
    }
}

#[test]
fn a_position_of_nan_names_the_entity() {
    let model = dots(2, "wrap", "room_place(vec2(sqrt(1.0 - i)))", "");
    for runtime in devices() {
        let error = runtime.start(&model, [start_with(&model, 1, &[("reds", 3.0)])]).unwrap_err();
        assert!(
            error.code() == Code::NonFinite && error.message().contains("Red 2v1"),
            "{error:?}"
        );
    }
}

/// Forty moths in a line, numbered against the order of their cells, and one lamp.
fn line(keys: &str, systems: &str, code: &str) -> Model {
    model(
        &format!(
            r#"spaces.air = {{ size = [40, 1], edges = "wrap", position = "Moth_.place", cell = 0.9 {keys} }}
            kinds.Moth = {{ components = ["Moth_"], count = 40, init = "hatch" }}
            resources.Lamp = {{}}
            systems = [{systems}]"#
        ),
        &format!(
            "struct Moth_ {{ place: vec2f, number: u32, log: u32 }}
            struct Lamp {{ moths: u32 }}
            fn hatch(moth: ptr<function, Moth_>) {{ *moth = Moth_(vec2(39.5 - f32(index()), 0.0), 39u - index(), 0u); }}
            {code}"
        ),
    )
}

fn logs(model: &Model) -> Vec<f64> {
    run(model, 1).column(0, "Moth", "Moth_.log").unwrap()
}

#[test]
fn neighbours_come_by_ascending_cell_as_they_were_before_the_system() {
    let code = "fn note(moth: ptr<function, Moth_>) {
        for (var n = air_near(2.0); air_next(&n);) { moth.log = 100u * moth.log + n.Moth_.number; }
        moth.number = 99u;
    }";
    let logs = logs(&line("", "{ name = 'note' }", code));
    assert_eq!([logs[0], logs[20], logs[39]], [1_02_38_39, 18_19_21_22, 1_37_38].map(f64::from));
}

#[test]
fn a_neighbour_loop_may_continue_break_return_and_nest() {
    let code = "fn first_above(least: u32) -> u32 {
        var n = air_near(5.0);
        while air_next(&n) { if n.Moth_.number > least { return n.Moth_.number; } }
        return 0u;
    }
    fn note(moth: ptr<function, Moth_>) {
        for (var n = air_near(4.0); air_next(&n);) {
            if n.Moth_.number % 2u == 0u { continue; }
            if n.Moth_.number > 21u { break; }
            moth.log = 100u * moth.log + first_above(n.Moth_.number);
        }
    }";
    assert_eq!(logs(&line("", "{ name = 'note' }", code))[20], f64::from(18_21_22));
}

#[test]
fn the_next_system_sees_moves_and_deaths() {
    let code = "fn count(lamp: ptr<function, Lamp>) {
        lamp.moths *= 100u;
        for (var n = air_around(vec2(-20.0, 0.0), 3.0); air_next(&n);) { lamp.moths++; }
    }
    fn gather(moth: ptr<function, Moth_>) { moth.place.x = 20.0; }
    fn die(moth: Moth_) { despawn(); }";
    let count = |name| format!("{{ name = '{name}', function = 'count' }}");
    let systems = [
        count("a"),
        "{ name = 'gather' }".into(),
        count("b"),
        "{ name = 'die' }".into(),
        count("c"),
    ]
    .join(", ");
    assert_eq!(
        run(&line("", &systems, code), 1).column(0, "world", "Lamp.moths").unwrap(),
        [6_40_00].map(f64::from)
    );
}

#[test]
fn rows_are_sorted_by_cell_only_when_that_is_due() {
    let model = line(
        ", sort_every = 3",
        "{ name = 'mirror' }",
        "fn mirror(moth: ptr<function, Moth_>) { moth.place.x = 40.0 - moth.place.x; }",
    );
    let first_numbers =
        [0, 1, 3, 4].map(|ticks| run(&model, ticks).column(0, "Moth", "Moth_.number").unwrap()[0]);
    assert_eq!(first_numbers, [39.0, 0.0, 0.0, 39.0]);
}

#[test]
fn a_negative_radius_is_a_fault_and_next_belongs_in_a_loop() {
    let looking = |body: &str| {
        format!(
            "fn look(moth: ptr<function, Moth_>) {{ var n = air_near(f32(moth.number) - 1.0); {body} }}"
        )
    };
    assert_eq!(
        fails(&line("", "{ name = 'look' }", &looking("while air_next(&n) { moth.log++; }")), 1)
            .code(),
        Code::Argument
    );
    let files = line("", "{ name = 'look' }", &looking("")).files().clone();
    let misused = files.code[0].text().replace("1.0); ", "1.0); if air_next(&n) { moth.log++; }");
    assert_eq!(
        Model::from_text(files.manifest.text(), &misused).unwrap_err().code(),
        Code::Unsupported
    );
}

#[test]
fn on_a_grid_the_neighbourhood_is_a_square() {
    let counts = |side: u32, edges: &str, radius: u32| {
        let model = model(
            &format!(
                r#"grids.board = {{ size = [{side}, {side}], edges = "{edges}", position = "Piece.cell", components = ["Square"] }}
                kinds.Pawn = {{ components = ["Piece"], count = [{side}, {side}], init = "put" }}
                systems = [{{ name = "look" }}, {{ name = "tally" }}]"#
            ),
            &format!(
                "struct Piece {{ cell: vec2i, others: u32 }}
                struct Square {{ pieces: u32 }}
                fn put(piece: ptr<function, Piece>) {{ piece.cell = vec2i(vec2(index() % {side}u, index() / {side}u)); }}
                fn around() -> u32 {{ var seen = 0u; for (var n = board_near({radius}); board_next(&n);) {{ seen++; }} return seen; }}
                fn look(piece: ptr<function, Piece>) {{ piece.others = around(); }}
                fn tally(square: ptr<function, Square>) {{ square.pieces = around(); }}"
            ),
        );
        let mut simulation = run(&model, 1);
        let others = simulation.column(0, "Pawn", "Piece.others").unwrap();
        assert!(
            simulation
                .column(0, "board", "Square.pieces")
                .unwrap()
                .into_iter()
                .eq(others.iter().map(|others| others + 1.0))
        );
        others
    };
    assert_eq!(counts(2, "wrap", 1), [3.0; 4]);
    assert_eq!(counts(7, "wrap", 2), [24.0; 49]);
    assert_eq!(counts(3, "clamp", 1), [3.0, 5.0, 3.0, 5.0, 8.0, 5.0, 3.0, 5.0, 3.0]);
}
