//! Draws are fair, and independent across seeds, subjects, ticks and systems.
//! The kernel crate's tests cover every bit pattern behind `rand` and `rand_below`.

use myriad::{Code, Model, Simulation};
use myriad_tests::*;

const DRAWERS: usize = 20_000;

fn drawing(count: usize, body: &str) -> Model {
    model(
        &format!(
            r#"kinds.Drawer = {{ components = ["Draw"], count = {count} }}
            systems = [{{ name = "draw" }}, {{ name = "again", function = "draw" }}]"#
        ),
        &format!(
            "struct Draw {{ earlier: f32, last: f32 }}\nfn draw(d: ptr<function, Draw>) {{ d.earlier = d.last; d.last = {body}; }}"
        ),
    )
}

fn last(simulation: &mut Simulation, world: usize) -> Vec<f64> {
    simulation.column(world, "Drawer", "Draw.last").unwrap()
}

#[track_caller]
fn assert_uncorrelated(a: &[f64], b: &[f64]) {
    let ((mean_a, deviation_a), (mean_b, deviation_b)) = (moments(a), moments(b));
    let count = a.len().min(b.len()) as f64;
    let covariance = a.iter().zip(b).map(|(a, b)| (a - mean_a) * (b - mean_b)).sum::<f64>() / count;
    let correlation = covariance / (deviation_a * deviation_b);
    assert!(correlation.abs() < 4.0 / count.sqrt(), "the correlation is {correlation}");
}

#[test]
fn rand_is_uniform_and_dense_near_zero() {
    let draws = last(&mut run(&drawing(DRAWERS, "rand()"), 1), 0);
    assert!(draws.iter().all(|draw| 0.0 < *draw && *draw < 1.0));
    for p in [0.001, 0.1, 0.5, 0.97] {
        assert_chance(draws.iter().filter(|draw| **draw < p).count() as f64, DRAWERS as f64, p);
    }
    let small = draws.iter().filter(|draw| **draw < 0.01);
    assert!(
        small.filter(|draw| (*draw * 2f64.powi(24)).fract() != 0.0).count() > 100,
        "draws have only 24 bits"
    );
}

#[test]
fn a_die_is_fair_and_never_shows_six() {
    let throws = last(&mut run(&drawing(DRAWERS, "f32(rand_below(6u))"), 1), 0);
    let counts: Vec<usize> = (0..6)
        .map(|face| throws.iter().filter(|throw| **throw == f64::from(face)).count())
        .collect();
    assert_eq!(counts.iter().sum::<usize>(), DRAWERS);
    counts.iter().for_each(|count| assert_chance(*count as f64, DRAWERS as f64, 1.0 / 6.0));
}

#[test]
fn there_is_nothing_below_zero_to_draw() {
    assert_eq!(fails(&drawing(3, "f32(rand_below(tick()))"), 1).code(), Code::Argument);
}

#[test]
fn first_draws_of_consecutive_ids_ticks_and_systems_are_uncorrelated() {
    let mut simulation = run(&drawing(DRAWERS, "rand()"), 1);
    let first = last(&mut simulation, 0);
    assert_uncorrelated(&first, &first[1..]);
    assert_uncorrelated(&first, &simulation.column(0, "Drawer", "Draw.earlier").unwrap());
    simulation.step(1).unwrap();
    assert_uncorrelated(&first, &last(&mut simulation, 0));
}

#[test]
fn first_draws_of_consecutive_seeds_are_uncorrelated() {
    let model = drawing(1, "rand()");
    let starts: Vec<_> = (0..4000).map(|seed| model.start(seed)).collect();
    let mut simulation = agree(devices(), &model, &starts, 1);
    let draws: Vec<f64> = (0..starts.len()).map(|world| last(&mut simulation, world)[0]).collect();
    assert_uncorrelated(&draws, &draws[1..]);
}

#[test]
fn draws_in_a_loop_of_uneven_length_are_all_fresh() {
    let model = model(
        r#"kinds.Drawer = { components = ["Draw"], count = 5000 }
        systems = [{ name = "draw" }]
        metrics.tries = { mean = "Draw.tries" }"#,
        "struct Draw { tries: u32 }
        fn draw(d: ptr<function, Draw>) { loop { d.tries += 1u; if rand_u32() % 8u == 0u { break; } } }",
    );
    let (mean, variance) = (8.0, 56.0_f64);
    assert!((metric(&mut run(&model, 1), "tries") - mean).abs() < 4.0 * (variance / 5000.0).sqrt());
}

#[test]
fn shuffled_gives_each_founder_a_place_of_its_own() {
    let model = model(
        r#"kinds.Guest = { components = ["Seat"], count = 777, init = "sit" }"#,
        "struct Seat { number: u32 }\nfn sit(seat: ptr<function, Seat>) { seat.number = shuffled(index(), 777u); }",
    );
    let mut seats = run(&model, 0).column(0, "Guest", "Seat.number").unwrap();
    assert_uncorrelated(&seats, &(0..777).map(f64::from).collect::<Vec<_>>());
    seats.sort_by(f64::total_cmp);
    assert!(seats.into_iter().eq((0..777).map(f64::from)));
}

#[test]
fn a_categorical_draw_follows_its_weights() {
    let picks =
        last(&mut run(&drawing(DRAWERS, "f32(rand_categorical_3(array(1.0, 0.0, 3.0)))"), 1), 0);
    let count = |category: f64| picks.iter().filter(|pick| **pick == category).count() as f64;
    assert_eq!(count(0.0) + count(2.0), DRAWERS as f64);
    assert_chance(count(0.0), DRAWERS as f64, 0.25);
}

#[test]
fn two_streams_with_one_hash_are_refused() {
    let (a, b) = ("s41101", "s89791");
    let manifest = format!(
        r#"systems = [{{ name = "{a}", function = "f" }}, {{ name = "{b}", function = "f" }}]"#
    );
    assert_eq!(Model::from_text(&manifest, "fn f() {}").unwrap_err().code(), Code::StreamCollision);
}
