//! The members of a kind in a cell have the ranks 0, 1, 2 and so on, in a fair order.

use std::collections::BTreeMap;

use myriad::{Model, Simulation};
use myriad_tests::*;

fn herd(count: u32, place: &str, systems: &str) -> Model {
    model(
        &format!(
            r#"grids.pen = {{ size = [500, 1], edges = "open", position = "Cow.place" }}
            kinds.Herd = {{ components = ["Cow"], count = {count}, init = "arrive" }}
            systems = [{systems}]
            metrics.leading_evens = {{ count = "Cow", where = "Cow.rank == 0 && Cow.number % 2 == 0" }}"#
        ),
        &format!(
            "struct Cow {{ place: vec2f, number: u32, earlier: u32, rank: u32, crowd: u32 }}
            fn arrive(cow: ptr<function, Cow>) {{ let n = index(); cow.number = n; cow.place.x = {place}; }}
            fn line_up(cow: ptr<function, Cow>) {{
                cow.earlier = cow.rank;
                cow.rank = pen_rank();
                cow.crowd = pen_count_Herd(vec2i(floor(cow.place)));
            }}
            fn wander(cow: ptr<function, Cow>) {{ cow.place.x += f32(rand_below(3u)) - 1.0; }}
            fn leave(cow: Cow) {{ if rand() < 0.3 {{ despawn(); }} }}"
        ),
    )
}

fn assert_ranked(simulation: &mut Simulation) {
    let [places, ranks, crowds] = ["Cow.place.x", "Cow.rank", "Cow.crowd"]
        .map(|field| simulation.column(0, "Herd", field).unwrap());
    let mut cells: BTreeMap<i64, Vec<(usize, usize)>> = BTreeMap::new();
    for row in 0..places.len() {
        cells
            .entry(places[row].floor() as i64)
            .or_default()
            .push((ranks[row] as usize, crowds[row] as usize));
    }
    for (cell, mut members) in cells {
        members.sort_unstable();
        let expected = (0..members.len())
            .map(|rank| if (0..500).contains(&cell) { (rank, members.len()) } else { (0, 0) });
        assert!(members.iter().copied().eq(expected), "in cell {cell}");
    }
}

#[test]
fn ranks_follow_moves_and_deaths_within_the_tick() {
    let again = "{ name = 'again', function = 'line_up' }";
    for between in ["wander", "leave"] {
        let systems = format!("{{ name = 'line_up' }}, {{ name = '{between}' }}, {again}");
        assert_ranked(&mut run(&herd(3000, "520.0 * rand() * rand() - 10.3", &systems), 2));
    }
}

#[test]
fn a_rank_holds_within_the_tick_and_is_drawn_afresh_in_the_next() {
    let model =
        herd(1000, "f32(n / 2u)", "{ name = 'line_up' }, { name = 'again', function = 'line_up' }");
    let mut simulation = run(&model, 1);
    let ranks = simulation.column(0, "Herd", "Cow.rank").unwrap();
    assert_eq!(ranks, simulation.column(0, "Herd", "Cow.earlier").unwrap());
    assert_chance(metric(&mut simulation, "leading_evens"), 500.0, 0.5);
    simulation.step(1).unwrap();
    let kept = simulation
        .column(0, "Herd", "Cow.rank")
        .unwrap()
        .iter()
        .zip(&ranks)
        .filter(|(a, b)| a == b)
        .count();
    assert_chance(kept as f64 / 2.0, 500.0, 0.5);
}

#[test]
fn a_million_in_one_cell_are_ranked() {
    assert_ranked(&mut run(&herd(1_000_000, "7.5", "{ name = 'line_up' }"), 1));
}

#[test]
fn a_vast_position_is_simply_outside() {
    assert_ranked(&mut run(&herd(4, "select(1e30, -1e30, n < 2u)", "{ name = 'line_up' }"), 1));
}
