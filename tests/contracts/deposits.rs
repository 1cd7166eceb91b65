//! Deposits add up exactly, in any order, and show from the next system on.

use myriad::{Code, Model};
use myriad_tests::*;

/// Ants, numbered from 0, that each run `body` over a 2 x 1 grid whose cells hold a `ty`.
fn depositing(ants: u32, ty: &str, body: &str) -> Model {
    model(
        &format!(
            r#"grids.soil = {{ size = [2, 1], edges = "open", components = ["Heap"] }}
            deposits.Heap.resolution = 0.0009765625
            kinds.Ant = {{ components = ["Ant_"], count = {ants}, init = "number" }}
            systems = [{{ name = "give" }}, {{ name = "look" }}]
            metrics.lost = {{ lost = "Heap.amount" }}"#
        ),
        &format!(
            "struct Heap {{ amount: {ty} }}
            struct Ant_ {{ number: u32, during: {ty}, after: {ty} }}
            fn number(ant: ptr<function, Ant_>) {{ ant.number = index(); }}
            fn give(ant: ptr<function, Ant_>) {{ let n = ant.number; {body} ant.during = Heap_at(vec2(0)).amount; }}
            fn look(ant: ptr<function, Ant_>) {{ ant.after = Heap_at(vec2(0)).amount; }}"
        ),
    )
}

fn heaps(model: &Model, ticks: u32) -> Vec<f64> {
    run(model, ticks).column(0, "soil", "Heap.amount").unwrap()
}

#[test]
fn the_next_system_sees_a_deposit_and_its_own_does_not() {
    let mut simulation = run(&depositing(3, "u32", "add_Heap(vec2(0), Heap(5u));"), 2);
    assert_eq!(simulation.column(0, "Ant", "Ant_.during").unwrap(), [15.0; 3]);
    assert_eq!(simulation.column(0, "Ant", "Ant_.after").unwrap(), [30.0; 3]);
}

#[test]
fn a_thousand_floats_of_mixed_size_sum_exactly() {
    let body = "add_Heap(vec2(0), Heap(array(1e12, 0.25, -1e12, 0.0009765625)[n % 4u]));";
    assert_eq!(heaps(&depositing(1000, "f32", body), 1), [250.0 * (0.25 + 0.0009765625), 0.0]);
}

#[test]
fn overflow_is_judged_on_the_total() {
    let swings = "add_Heap(vec2(0), Heap(select(2000000000, -2000000001, n >= 5000u)));";
    assert_eq!(heaps(&depositing(10_000, "i32", swings), 1), [-5000.0, 0.0]);
    let error = fails(&depositing(4, "u32", "add_Heap(vec2(1, 0), Heap(0x20000000u));"), 3);
    assert_eq!(error.code(), Code::Overflow);
    assert!(
        ["in tick 1", "cell (1, 0)", "Heap.amount"]
            .iter()
            .all(|part| error.message().contains(part)),
        "{error:?}"
    );
}

#[test]
fn what_falls_past_an_open_edge_is_counted_as_lost() {
    for (ty, amount, each) in
        [("i32", "-3", -3.0), ("f32", "0.5", 0.5), ("Fixed", "Fixed(1.25)", 1.25)]
    {
        let mut simulation = run(
            &depositing(50, ty, &format!("add_Heap(vec2(i32(n % 5u) - 1, 0), Heap({amount}));")),
            2,
        );
        assert_eq!(simulation.column(0, "soil", "Heap.amount").unwrap(), [20.0 * each; 2]);
        assert_eq!(metric(&mut simulation, "lost"), 60.0 * each);
    }
}

#[test]
fn a_deposit_that_is_not_finite_names_the_depositor() {
    let error = fails(&depositing(4, "f32", "add_Heap(vec2(0), Heap(1.0 / (f32(n) - 2.0)));"), 1);
    assert!(error.code() == Code::NonFinite && error.message().contains("Ant 2v1"), "{error:?}");
}

#[test]
fn rows_deposit_into_a_resource_that_the_world_writes() {
    let model = model(
        r#"resources.Purse = { init = "open" }
        kinds.Payer = { components = ["Seen"], count = 300 }
        systems = [{ name = "pay" }, { name = "halve" }]"#,
        "struct Purse { coins: u32 }
        struct Seen { coins: u32 }
        fn open(purse: ptr<function, Purse>) { purse.coins = 100u; }
        fn pay(seen: ptr<function, Seen>, purse: Purse) { seen.coins = purse.coins; add_Purse(Purse(1u)); }
        fn halve(purse: ptr<function, Purse>) { purse.coins /= 2u; }",
    );
    let mut simulation = run(&model, 2);
    assert_eq!(simulation.column(0, "Payer", "Seen.coins").unwrap(), [200.0; 300]);
    assert_eq!(simulation.column(0, "world", "Purse.coins").unwrap(), [250.0]);
}
