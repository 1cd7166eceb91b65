//! Worlds of one row share vectors, and still each tick, stop and fault on their own.

mod common;

use std::sync::Arc;

use common::Lockstep;
use common::models::{check, compare, found};
use myriad_kernel::Code;
use myriad_world::executor::Backend;
use myriad_world::{Authority, Limits, Model};

fn gambler() -> Model {
    let manifest = r#"
        params = { stake = 3, doom = -1 }
        resources.Purse = { init = "fill" }
        systems = [{ name = "play" }]
        metrics.coins = { sum = "Purse.coins" }
    "#;
    let code = "
        struct Params { stake: i32, doom: i32 }
        struct Purse { coins: i32, luck: f32 }
        fn fill(purse: ptr<function, Purse>) { purse.coins = params.stake; }
        fn play(purse: ptr<function, Purse>) {
            while rand() < 0.7 { purse.coins += select(-1, 1, rand() < 0.4); }
            purse.luck += 1.0 / f32(i32(tick()) - params.doom);
            if purse.coins <= 0 { stop(); }
        }";
    Model::from_text(manifest, code).unwrap()
}

#[test]
fn reactions_match() {
    check("reactions", &[&[][..]; 1100], 2);
    check("reactions", &[&[("x", 0.0), ("p", 0.0)]], 2);
}

#[test]
fn worlds_stop_at_their_own_ticks() {
    let stakes = Vec::from_iter((0..150).map(|world| [("stake", f64::from(world / 20))]));
    compare(&gambler(), &Vec::from_iter(stakes.iter().map(|stake| &stake[..])), 14);
}

#[test]
fn a_fault_leaves_the_other_lanes_alone() {
    let mut worlds = vec![&[("stake", 50.0), ("doom", -1.0)][..]; 40];
    worlds[21] = &[("stake", 50.0), ("doom", 4.0)];
    let mut authority = found(&gambler(), Arc::new(Lockstep), &worlds);
    let error = authority.step(9).unwrap_err();
    assert_eq!((error.code(), authority.tick()), (Code::NonFinite, 4));
    assert!(error.to_string().contains("seed 22"), "{error}");
}

#[test]
fn worlds_go_on_from_their_states() {
    let (model, backend) =
        (Model::load("reactions").unwrap(), Arc::new(Lockstep) as Arc<dyn Backend>);
    let mut first = found(&model, backend.clone(), &[&[][..]; 37]);
    first.step(2).unwrap();
    let states = (0..37).map(|world| first.state(world).unwrap().into_owned()).collect();
    let starts = first.starts().to_vec();
    let mut second =
        Authority::from_states(&model, backend, starts, states, Limits::default()).unwrap();
    [&mut first, &mut second].into_iter().for_each(|authority| authority.step(2).unwrap());
    assert_eq!(first.digests().unwrap(), second.digests().unwrap());
}
