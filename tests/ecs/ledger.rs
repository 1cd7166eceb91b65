//! A component that the ledger owns changes only by a genuine receipt, can be rebuilt from the
//! ledger, and goes with it through saves, rewinds and rejected ticks.

use myriad::ledger::{Draft, Fact, Key, Ledger, Proposal, Receipt};
use myriad::prelude::*;
use myriad::{Code, Result};
use serde::{Deserialize, Serialize};

use crate::support::{A, Log, plugin, refused, world};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[component(write = "ledger")]
struct Rank(u32);

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[component(sparse, write = "ledger")]
struct Title(String);

fn key() -> Key {
    Key::from_secret(b"herald")
}

fn court() -> Plugin {
    plugin().component::<Rank>().component::<Title>().component::<A>()
}

fn opened(mut world: World) -> (World, [Entity; 2]) {
    world.open_ledger(Ledger::new("court", key().actor()).unwrap()).unwrap();
    let entities = [0, 0].map(|a| world.spawn(A(a)).unwrap());
    (world, entities)
}

fn commit(world: &mut World, proposal: &Proposal) -> Result<Receipt> {
    let ledger = world.ledger()?;
    let transaction = key().sign(ledger.terms(&ledger.log().len().to_string(), proposal))?;
    world.commit(&transaction, proposal)
}

fn rank(world: &mut World, entity: Entity, rank: u32) -> Result<Receipt> {
    let (value, mut draft) = (world.fact_value(Rank(rank))?, Draft::new());
    let fact = Fact::actual("Rank", entity.to_bits(), &value);
    if let Some(value) = world.ledger()?.fact(fact.topic, fact.standing, fact.subject) {
        draft.retract(Fact { value, ..fact });
    }
    commit(world, &draft.assert(fact).seal()?)
}

fn promote(world: &mut World, entity: Entity, to: u32) -> Receipt {
    let receipt = rank(world, entity, to).unwrap();
    world.admit(&receipt).map(|_| receipt).unwrap()
}

#[test]
fn only_a_genuine_receipt_changes_an_owned_component() -> Result<()> {
    let seen = Log::<u32>::new();
    let own = seen.clone();
    let observer = Observer::on_set::<Rank>("see", move |it| Ok(own.push(it.value::<Rank>()?.0)));
    let ((mut world, [ada, _]), (mut fork, _)) =
        (opened(world(court().with(observer))), opened(world(court())));
    let (first, second) = (rank(&mut world, ada, 1)?, rank(&mut world, ada, 2)?);
    refused(world.admit(&rank(&mut fork, ada, 9)?), Code::LedgerReceipt, &["commit 1"]);
    assert_eq!(world.try_get::<Rank>(ada)?, None);

    assert_eq!(world.admit(&second)?.applied, 1);
    refused(world.admit(&first), Code::LedgerReplay, &["commit 1"]);
    let (digest, owned) = (world.digest()?, ["belongs to the ledger"]);
    refused(world.set(ada, Rank(9)), Code::SystemAccess, &owned);
    refused(world.insert(ada, Title("Queen".into())), Code::SystemAccess, &owned);
    refused(world.remove::<Rank>(ada), Code::SystemAccess, &owned);
    refused(world.query::<&mut Rank>().each(|rank| rank.0 = 9), Code::SystemAccess, &owned);
    refused(world.spawn(Rank(9)), Code::SystemAccess, &owned);
    refused(world.spawn((A(0), Title("Queen".into()))), Code::SystemAccess, &owned);
    refused(world.spawn_batch([(A(0), Rank(9))]), Code::SystemAccess, &owned);
    refused(world.add(Kind::new("Noble", Rank(9))), Code::SystemAccess, &owned);
    for code in [
        "fn rise(rank: ptr<function, Rank>) { rank.value = 9u; }",
        "fn rise(a: A) { insert_Rank(Rank(9u)); }",
    ] {
        refused(
            world.add(plugin().wgsl(code).with(System::wgsl("rise"))),
            Code::SystemAccess,
            &owned,
        );
    }
    assert_eq!((world.digest()?, world.get(ada)?, seen.take()), (digest, Rank(2), vec![2]));
    Ok(())
}

#[test]
fn a_fact_that_no_component_could_mirror_is_not_committed() -> Result<()> {
    let at_most_five =
        Hook::on_validate::<Rank>(|rank| (rank.0 <= 5).then_some(()).ok_or("too high".into()));
    let (mut world, [ada, bob]) = opened(world(court().with(at_most_five)));
    world.despawn(bob)?;
    refused(rank(&mut world, bob, 1), Code::StaleEntity, &["dead"]);
    refused(rank(&mut world, ada, 6), Code::InvalidValue, &["too high"]);
    for (topic, why) in [("Rank", "4 bytes, not 1"), ("Title", "`Title` is refused")] {
        let proposal = Draft::new().assert(Fact::actual(topic, ada.to_bits(), &[9])).seal()?;
        refused(commit(&mut world, &proposal), Code::InvalidValue, &[why]);
    }
    assert!(world.ledger()?.log().is_empty());

    let forecast =
        Draft::new().assert(Fact::predicted("Rank", ada.to_bits(), &[1, 0, 0, 0])).seal()?;
    let receipt = commit(&mut world, &forecast)?;
    assert_eq!((world.admit(&receipt)?.applied, world.try_get::<Rank>(ada)?), (0, None));
    Ok(())
}

#[test]
fn rollback_and_rebuilding_give_what_the_ledger_says() -> Result<()> {
    let (mut first, [ada, bob]) = opened(world(court()));
    let title = first.fact_value(Title("Countess".into()))?;
    commit(&mut first, &Draft::new().assert(Fact::actual("Title", ada.to_bits(), &title)).seal()?)?;
    let early = promote(&mut first, ada, 1);
    promote(&mut first, ada, 2);
    promote(&mut first, bob, 3);
    let rollback = first.ledger()?.rollback(early.root())?;
    let receipt = commit(&mut first, &rollback)?;
    first.admit(&receipt)?;
    assert_eq!((first.get(ada)?, first.try_get::<Rank>(bob)?), (Rank(1), None));

    let mut second = world(court());
    second.spawn_batch([A(0), A(0)])?;
    second.open_ledger(first.ledger()?.clone())?;
    assert_eq!(second.rebuild_from_ledger()?.applied, 2);
    assert_eq!((second.digest()?, second.get(ada)?), (first.digest()?, Title("Countess".into())));
    assert_eq!(second.rebuild_from_ledger()?.applied, 0);
    Ok(())
}

#[test]
fn the_ledger_goes_through_saves_and_rewinds_on_every_device() -> Result<()> {
    let mut digests = Vec::new();
    for runtime in myriad_tests::devices() {
        let earn = "fn earn(rank: Rank, a: ptr<function, A>) { a.value += rank.value; }";
        let make = || runtime.world(court().wgsl(earn).with(System::wgsl("earn")));
        let (mut world, [ada, bob]) = opened(make()?);
        promote(&mut world, ada, 1);
        world.step(2)?;
        let waiting = rank(&mut world, bob, 10)?;
        let (saved, digest) = (world.snapshot()?.into_owned(), world.digest()?);
        world.step(1)?;
        let go_on = |world: &mut World| {
            world.admit(&waiting)?;
            world.step(1)?;
            promote(world, ada, 100);
            world.step(1)?;
            assert_eq!([world.get::<A>(ada)?, world.get(bob)?], [A(104), A(20)]);
            world.digest()
        };
        digests.push(go_on(&mut world)?);

        world.rewind(2)?;
        let mut restored = make()?;
        restored.restore(&saved)?;
        for world in [&mut world, &mut restored] {
            assert_eq!((world.digest()?, world.ledger()?.head()), (digest, waiting.head()));
            world.step(1)?;
            digests.push(go_on(world)?);
        }
        for section in ["ledger", "ledger admitted"] {
            let mut damaged = saved.clone();
            *damaged.sections.get_mut(section).unwrap().to_mut().last_mut().unwrap() ^= 1;
            refused(restored.restore(&damaged), Code::Snapshot, &["ledger"]);
            assert_eq!(restored.digest()?, digests[0]);
        }
    }
    assert!(digests.iter().all(|digest| *digest == digests[0]));
    Ok(())
}

#[test]
fn a_rejected_tick_keeps_what_was_committed_before_it() -> Result<()> {
    let peek = System::immediate("peek", |world| match world.tick() {
        2 => world.ledger().map(drop),
        _ => Ok(()),
    });
    let (mut world, [ada, _]) = opened(world(court().with(peek)));
    world.step(1)?;
    promote(&mut world, ada, 1);
    world.step(1)?;
    let (waiting, digest) = (rank(&mut world, ada, 2)?, world.digest()?);
    assert!(world.step(1).unwrap_err().message().contains("cannot use the ledger"));
    assert_eq!((world.digest()?, world.get(ada)?), (digest, Rank(1)));
    world.admit(&waiting)?;
    assert_eq!(world.get::<Rank>(ada)?, Rank(2));
    Ok(())
}

#[test]
fn a_refusal_of_the_ledger_keeps_its_code_and_its_remedy() {
    let refusal = myriad::ledger::Error::new(myriad::Code::LedgerParent, "no such parent");
    let error = myriad::Error::from(refusal);
    assert_eq!(error.code(), myriad::Code::LedgerParent);
    assert!(format!("{error:?}").contains("commit the parent first"));
}
