//! What a program does that knows components, parameters and models only by their names.

use myriad::Code;
use myriad::ecs::Record;
use myriad::prelude::*;

use crate::support::{A, Log, Total, plugin, refused, world};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Debt {
    owed_to: Entity,
    amount: Fixed,
}

#[test]
fn records_hold_ids_and_resources_and_can_be_validated() {
    let is_small = |own: &Record| match own.get("value") {
        Ok(..10.0) => Ok(()),
        _ => Err("too large".to_owned()),
    };
    let hook = Hook::on_validate_record(&A::definition().unwrap(), is_small);
    let mut world = world(plugin().resource(Total(7)).with(hook));
    assert_eq!(world.resource_record("Total").unwrap().get("value").unwrap(), 7.0);
    let lender = world.spawn(A(9)).unwrap();
    assert!(world.set(lender, A(10)).unwrap_err().message().contains("too large"));

    let debt = Record::new(&Debt::definition().unwrap()).with("amount", 2.5).unwrap();
    refused(debt.clone().with_entity("amount", lender), Code::Type, &["`Debt.amount`"]);
    let borrower = world.spawn(debt.with_entity("owed_to", lender).unwrap()).unwrap();
    let Debt { owed_to, amount } = world.get(borrower).unwrap();
    assert_eq!((owed_to, amount.to_f64()), (lender, 2.5));
}

#[test]
fn a_parameter_gives_a_period_and_named_stages_an_order() {
    let log = Log::<String>::new();
    let noting = |name: &'static str| {
        let log = log.clone();
        System::new(name, move |cx| Ok(log.push(format!("{name} {}", cx.tick())))).stage(name)
    };
    let parts =
        plugin().wgsl("struct Params { period: u32 }").set("period", 2).stages(["late", "early"]);
    let clock = Clock::new("slow").every_parameter("period");
    world(parts.with(clock).with(noting("early")).with(noting("late").clock("slow")))
        .step(3)
        .unwrap();
    assert_eq!(log.take(), ["late 0", "early 0", "early 1", "late 2", "early 2"]);
}

#[test]
fn a_loaded_model_draws_afresh_once_its_seed_is_changed() {
    let digests = [None, None, Some(99)].map(|seed| {
        let mut world = world(Plugin::load("microbes").unwrap());
        world.step(2).unwrap();
        seed.into_iter().for_each(|seed| world.set_seed(seed).unwrap());
        world.step(2).unwrap();
        world.digest().unwrap()
    });
    assert!(digests[0] == digests[1] && digests[1] != digests[2]);
}
