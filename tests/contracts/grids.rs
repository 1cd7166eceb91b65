//! A grid's edges do what the model says, and a system sees cells as they were before it began.

use myriad_tests::*;

/// The numbers that a system reads, in a grid whose cells are numbered from 1.
fn shifted(grid: &str, offset: &str) -> Vec<f64> {
    let model = model(
        &format!(
            r#"systems = [{{ name = "shift" }}]
            [grids.board]
            components = ["Mark"]
            init = "number"
            {grid}"#
        ),
        &format!(
            "struct Mark {{ value: i32 }}
            fn number(mark: ptr<function, Mark>) {{ mark.value = i32(index()) + 1; }}
            fn shift(mark: ptr<function, Mark>) {{ *mark = Mark_at(cell() + {offset}); }}"
        ),
    );
    run(&model, 1).column(0, "board", "Mark.value").unwrap()
}

#[test]
fn edges_wrap_clamp_or_give_the_outside_value() {
    assert_eq!(
        shifted("size = [3, 2]\nedges = 'wrap'", "vec2(-1, 1)"),
        [6.0, 4.0, 5.0, 3.0, 1.0, 2.0]
    );
    assert_eq!(
        shifted("size = [3, 2]\nedges = 'clamp'", "vec2(-1, 1)"),
        [4.0, 4.0, 5.0, 4.0, 4.0, 5.0]
    );
    assert_eq!(
        shifted("size = [3, 2]\nedges = 'open'\noutside.Mark.value = -9", "vec2(-1, 1)"),
        [-9.0, 4.0, 5.0, -9.0, -9.0, -9.0]
    );
}

#[test]
fn a_torus_wraps_any_number_of_laps() {
    assert_eq!(shifted("size = [12, 10]\nedges = 'wrap'", "vec2(3, 1)")[9 * 12 + 11], 3.0);
    assert_eq!(
        shifted("size = [3, 2]\nedges = 'wrap'", "vec2(-3001, 2000001)"),
        [6.0, 4.0, 5.0, 3.0, 1.0, 2.0]
    );
}

#[test]
fn a_grid_may_have_three_axes() {
    let read = shifted("size = [2, 3, 4]\nedges = 'wrap'", "vec3(1, 1, 1)");
    let expected =
        (0..24).map(|row| (row + 1) % 2 + 2 * ((row / 2 + 1) % 3) + 6 * ((row / 6 + 1) % 4) + 1);
    assert!(read.into_iter().eq(expected.map(f64::from)));
}

#[test]
fn random_cells_cover_the_grid_evenly() {
    let model = model(
        r#"grids.board = { size = [3, 2], edges = "open" }
        kinds.Ant = { components = ["Place"], count = 6000, init = "drop" }
        metrics.corner = { count = "Ant", where = "all(Place.cell == board_size() - 1)" }
        metrics.inside = { count = "Ant", where = "board_contains(Place.cell)" }"#,
        "struct Place { cell: vec2i }\nfn drop(place: ptr<function, Place>) { place.cell = board_random_cell(); }",
    );
    let mut simulation = run(&model, 0);
    assert_eq!(metric(&mut simulation, "inside"), 6000.0);
    assert_chance(metric(&mut simulation, "corner"), 6000.0, 1.0 / 6.0);
}
