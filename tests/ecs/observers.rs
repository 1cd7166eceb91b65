//! Hooks and observers run depth-first in a fixed order, for the changes of kernels too.

use myriad::Code;
use myriad::ecs::{DEEPEST_CHAIN, Moment, Refusal, Trigger, failure};
use myriad::prelude::*;

use crate::support::{A, B, Log, Name, Tag, Total, all_a, plugin, refused, world};

fn noting(log: &Log, what: &'static str) -> impl Fn(&mut Trigger) -> myriad::Result<()> + use<> {
    let log = log.clone();
    move |trigger| Ok(log.push(format!("{what} {}", trigger.value::<A>()?.0)))
}

fn everything(log: &Log) -> Plugin {
    let moments = [
        (Moment::Add, "add", "saw add"),
        (Moment::Set, "set", "saw set"),
        (Moment::Replace, "replace", "saw replace"),
        (Moment::Remove, "remove", "saw remove"),
    ];
    moments.into_iter().fold(plugin().component::<A>(), |plugin, (moment, hook, observer)| {
        plugin.with(Hook::new("A", moment, noting(log, hook))).with(Observer::new(
            observer,
            "A",
            moment,
            noting(log, observer),
        ))
    })
}

#[test]
fn hooks_come_first_on_the_way_in_and_last_on_the_way_out() {
    let log = Log::new();
    let mut world = world(everything(&log));
    let entity = world.spawn(A(1)).unwrap();
    assert_eq!(log.take(), ["add 1", "set 1", "saw add 1", "saw set 1"]);
    world.set(entity, A(2)).unwrap();
    assert_eq!(log.take(), ["replace 1", "saw replace 1", "set 2", "saw set 2"]);
    world.query::<&mut A>().each(|a| a.0 = 3).unwrap();
    assert_eq!(log.take(), ["replace 2", "saw replace 2", "set 3", "saw set 3"]);
    world.query::<&mut A>().each(|a| a.0 = 3).unwrap();
    world.despawn(entity).unwrap();
    assert_eq!(log.take(), ["saw remove 3", "remove 3"]);
}

#[test]
fn a_kernels_writes_births_and_deaths_are_observed_as_rusts_are() {
    let code = "fn live(a: ptr<function, A>) {
        if a.value == 1u { spawn_Beast(A(50u)); remove_A(); }
        if a.value == 2u { a.value = 20u; }
        if a.value == 3u { despawn(); }
    }";
    let in_rust = System::each::<&mut A>("live", |a, row| match a.0 {
        1 => {
            row.commands().spawn_kind("Beast", A(50));
            row.remove::<A>();
        }
        2 => a.0 = 20,
        3 => _ = row.despawn(),
        _ => {}
    });
    let ways = myriad_tests::devices()
        .iter()
        .map(|runtime| (runtime, System::wgsl("live")))
        .chain([(myriad_tests::cpu(), in_rust.spawns().edits::<A>())]);
    for (runtime, system) in ways {
        let log = Log::new();
        let mut world = runtime
            .world(everything(&log).wgsl(code).with(Kind::new("Beast", A(0))).with(system))
            .unwrap();
        (1..5).for_each(|a| _ = world.spawn_kind("Beast", A(a)).unwrap());
        log.take();
        world.step(1).unwrap();
        let hooks: Vec<String> =
            log.take().into_iter().filter(|entry| !entry.starts_with("saw")).collect();
        assert_eq!(hooks, ["replace 2", "set 20", "add 50", "set 50", "remove 1", "remove 3"]);
        assert_eq!(all_a(&mut world), [20, 50, 4]);
    }
}

#[test]
fn a_validator_blocks_a_write_from_anywhere() {
    let even = || {
        Hook::on_validate::<A>(|a| {
            if a.0.is_multiple_of(2) { Ok(()) } else { Err(format!("{} is odd", a.0)) }
        })
    };
    let halving = || {
        plugin()
            .wgsl("fn halve(a: ptr<function, A>) { a.value /= 2u; }")
            .with(System::wgsl("halve"))
    };
    let feeding = || {
        plugin().wgsl("fn feed(a: A) { add_A(id(), A(a.value / 2u)); }").with(System::wgsl("feed"))
    };
    let in_rust = || Plugin::from(System::each::<&mut A>("halve", |a, _| a.0 /= 2));
    let ways: [(&dyn Fn() -> Plugin, [u32; 2]); 3] =
        [(&halving, [4, 6]), (&feeding, [12, 6]), (&in_rust, [4, 6])];
    for (runtime, (systems, expected)) in
        myriad_tests::devices().iter().flat_map(|runtime| ways.map(|way| (runtime, way)))
    {
        let mut world = runtime.world(systems().with(even())).unwrap();
        let entities = world.spawn_batch([A(8), A(6)]).unwrap();
        refused(world.spawn(A(1)), Code::InvalidValue, &["`A`", "1 is odd"]);
        refused(world.set(entities[0], A(3)), Code::InvalidValue, &["3 is odd"]);
        world.query::<&mut A>().each(|a| a.0 += 1).unwrap();
        world.step(1).unwrap();
        assert_eq!(all_a(&mut world), expected);
        let rejection = &world.receipts()[0].rejected[0];
        assert!(
            rejection.entity == entities[1] && matches!(rejection.refusal, Refusal::Invalid(_)),
            "{rejection}"
        );
    }
}

#[test]
fn a_removal_observer_spawns_a_corpse() {
    let bury = Observer::on_remove::<A>("bury", |trigger| {
        let weight = trigger.value::<A>()?.0 as f32;
        Ok(_ = trigger.commands().spawn(B(weight)))
    });
    for runtime in myriad_tests::devices() {
        let mut world = runtime
            .world(
                plugin()
                    .wgsl("fn die(a: A) { despawn(); }")
                    .with(System::wgsl("die"))
                    .with(bury.clone()),
            )
            .unwrap();
        world.spawn(A(70)).unwrap();
        world.step(1).unwrap();
        let corpses = world.query::<&B>().entities().unwrap();
        assert_eq!(
            (all_a(&mut world).len(), corpses.len(), world.get::<B>(corpses[0]).unwrap()),
            (0, 1, B(70.0))
        );
    }
}

#[test]
fn an_observer_may_despawn_the_next_ones_target() {
    let log = Log::new();
    let kill = Observer::on_add::<Tag>("a kill", |trigger| {
        let own = trigger.entity();
        [own, Entity::from_bits(own.to_bits() + 1)]
            .into_iter()
            .for_each(|entity| _ = trigger.commands().despawn(entity));
        Ok(())
    });
    let touch = Observer::on_add::<Tag>("b touch", |trigger| {
        let own = trigger.entity();
        Ok(_ = trigger.commands().insert(own, B(1.0)))
    });
    let tag_all = System::each::<&A>("tag", |_, row| _ = row.insert(Tag)).edits::<Tag>();
    let mut world = world(
        plugin()
            .with(touch)
            .with(kill)
            .with(Observer::on_add::<Tag>("c note", noting(&log, "tagged")))
            .with(tag_all),
    );
    world.spawn_batch([A(0), A(1)]).unwrap();
    world.step(1).unwrap();
    assert_eq!((world.entities(), log.take()), (0, vec!["tagged 0".into()]));
    let rejected = world.receipts()[0]
        .rejected
        .iter()
        .map(|rejection| (&*rejection.command.source, rejection.refusal.clone()));
    assert_eq!(Vec::from_iter(rejected), [("b touch", Refusal::Stale), ("tag", Refusal::Stale)]);
}

#[test]
fn a_parent_of_two_fires_three_removals_once_each_also_when_a_kernel_kills_all() {
    for runtime in myriad_tests::devices() {
        let log = Log::new();
        let systems = plugin()
            .wgsl("fn die(a: A) { if a.value != 2u { despawn(); } }")
            .with(System::wgsl("die"));
        let mut world = runtime
            .world(systems.with(Observer::on_remove::<A>("note", noting(&log, "gone"))))
            .unwrap();
        let family = world.spawn_batch([A(0), A(1), A(2)]).unwrap();
        family[1..].iter().for_each(|child| world.set_parent(*child, family[0]).unwrap());
        world.step(1).unwrap();
        assert_eq!(
            (world.entities(), log.take()),
            (0, ["gone 0", "gone 1", "gone 2"].map(String::from).into())
        );
    }
}

#[test]
fn a_chain_may_go_to_its_stated_depth_and_no_further() {
    let countdown = Observer::on_set::<A>("countdown", |trigger| {
        let (entity, left, total) =
            (trigger.entity(), trigger.value::<A>()?.0, trigger.resource::<Total>()?);
        if left > 0 {
            trigger.commands().set_resource(Total(total.0 + 1));
            trigger.commands().set(entity, A(left - 1));
        }
        Ok(())
    });
    let mut world = world(plugin().resource(Total(0)).with(countdown));
    let entity = world.spawn(A(DEEPEST_CHAIN as u32)).unwrap();
    assert_eq!((all_a(&mut world), world.resource::<Total>().unwrap()), (vec![0], Total(64)));
    refused(world.set(entity, A(65)), Code::Limit, &["64 deep", "`countdown`"]);
    world.despawn(entity).unwrap();
}

#[test]
fn an_observer_that_fails_rejects_the_tick_and_outside_one_leaves_a_whole_world() {
    let fussy =
        Observer::on_remove::<Name>("fussy", |trigger| match &*trigger.value::<Name>()?.0 {
            "error" => Err(failure("no")),
            "panic" => panic!("never"),
            _ => Ok(()),
        });
    for (name, words) in [("error", "no"), ("panic", "panicked: never")] {
        let mut world = world(
            plugin()
                .with(fussy.clone())
                .with(System::each::<&A>("die", |_, row| _ = row.despawn()).despawns()),
        );
        let entities = world
            .spawn_batch(["fine", name, "fine"].map(|name| (A(0), Name(name.into()))))
            .unwrap();
        let before = world.digest().unwrap();
        refused(world.step(1), Code::SystemFailed, &["in tick 0", "`fussy` on 1v1", words]);
        assert_eq!(world.digest().unwrap(), before);
        refused(world.despawn_batch(&entities), Code::SystemFailed, &[words]);
        assert_eq!((world.entities(), world.spawn_batch((0..4).map(A)).unwrap().len()), (0, 4));
    }
}

#[test]
fn on_replace_sees_both_values_and_a_second_hook_is_refused() {
    let log = Log::<(u32, u32)>::new();
    let own = log.clone();
    let hook = Hook::on_replace::<A>(move |trigger| {
        Ok(own.push((trigger.value::<A>()?.0, trigger.incoming::<A>()?.0)))
    });
    let mut world = world(hook.clone());
    let entity = world.spawn(A(1)).unwrap();
    refused(world.add(hook), Code::DuplicateName, &["A::on_replace"]);
    world.insert(entity, A(2)).unwrap();
    assert_eq!(log.take(), [(1, 2)]);
}
