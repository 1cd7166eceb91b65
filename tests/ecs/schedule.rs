//! Systems run in canonical order, side by side where they can, and only on what they declare.

use std::rc::Rc;
use std::sync::mpsc;
use std::time::Duration;

use myriad::ecs::failure;
use myriad::prelude::*;
use myriad::{Code, ModelFiles};

use crate::support::{
    A, B, Log, Name, Ping, Tag, Total, all_a, empty, on_threads, plugin, refused, world,
};

fn noting(log: &Log, name: &'static str) -> System {
    let log = log.clone();
    System::new(name, move |_| Ok(log.push(name))).writes::<A>()
}

#[test]
fn order_is_by_stage_then_order_then_name_unless_a_constraint_says_otherwise() {
    let log = Log::new();
    let systems = || {
        [
            noting(&log, "b"),
            noting(&log, "a"),
            noting(&log, "z").order(-1),
            noting(&log, "y").stage("first").order(9),
            noting(&log, "c").stage("last").before("b"),
            noting(&log, "0").after("a"),
        ]
    };
    for systems in [Vec::from(systems()), systems().into_iter().rev().collect()] {
        world(systems.into_iter().fold(plugin(), Plugin::with)).step(1).unwrap();
        assert_eq!(log.take(), ["y", "z", "a", "0", "c", "b"]);
    }
}

#[test]
fn a_cycle_or_a_second_system_of_one_name_is_refused_and_changes_nothing() {
    let log = Log::new();
    let mut world = world(noting(&log, "a"));
    let ring = plugin()
        .with(noting(&log, "b").after("a").before("c"))
        .with(noting(&log, "c").before("a"))
        .with(Kind::new("Late", Tag));
    refused(world.add(ring), Code::SystemOrder, &["`a` before", "`b` before", "`c` before"]);
    refused(world.add(noting(&log, "a")), Code::SystemOrder, &["two systems", "`a`"]);
    refused(world.spawn_kind("Late", ()), Code::UnknownComponent, &["`Late`"]);
    world.step(1).unwrap();
    assert_eq!(log.take(), ["a"]);
}

#[test]
fn undeclared_access_names_the_system_and_the_component() {
    type Body = fn(&mut Context, Entity) -> myriad::Result<()>;
    let bodies: [(Body, &str); 9] = [
        (|cx, _| cx.query::<&B>().each(|_| ()), "reads `B`"),
        (|cx, _| cx.query::<&mut A>().each(|_| ()), "writes `A`"),
        (|cx, _| cx.query::<&A>().with::<Tag>().each(|_| ()), "reads `Tag`"),
        (|cx, entity| cx.get::<Name>(entity).map(drop), "reads `Name`"),
        (|cx, entity| cx.set(entity, A(1)), "writes `A`"),
        (|cx, _| cx.resource::<Total>().map(drop), "reads `Total`"),
        (|cx, entity| Ok(_ = cx.commands().insert(entity, Tag)), "edits `Tag`"),
        (|cx, entity| Ok(_ = cx.commands().despawn(entity)), "despawns"),
        (|cx, _| Ok(_ = cx.commands().emit(Ping(0))), "emits `Ping`"),
    ];
    for (body, words) in bodies {
        let system =
            System::new("nosy", move |cx| body(cx, Entity::from_bits(1 << 32))).reads::<A>();
        let mut limited = world(
            plugin()
                .resource(Total(0))
                .event::<Ping>()
                .with(system.clone().on_failure(OnFailure::Keep)),
        );
        let mut exclusive =
            world(plugin().resource(Total(0)).event::<Ping>().with(system.exclusive()));
        [&mut limited, &mut exclusive]
            .into_iter()
            .for_each(|world| _ = world.spawn((A(0), B(0.0), Name("x".into()))).unwrap());
        refused(limited.step(1), Code::SystemAccess, &["`nosy`", words]);
        exclusive.step(1).unwrap();
    }
}

#[test]
fn disjoint_systems_run_side_by_side_and_a_main_thread_one_stays_here() {
    // Each waits for the other two, so the tick ends only if all three run at once.
    let (senders, receivers): (Vec<_>, Vec<_>) = (0..3).map(|_| mpsc::channel()).unzip();
    let mut meetings = receivers.into_iter().map(|own| {
        let senders = senders.clone();
        move |_: &mut Context| {
            senders.iter().for_each(|sender| sender.send(std::thread::current().id()).unwrap());
            (0..3).try_for_each(|_| {
                own.recv_timeout(Duration::from_secs(60)).map(drop).map_err(failure)
            })
        }
    });
    let mut next = || meetings.next().unwrap();
    let (here, meet) = (Rc::new(std::thread::current().id()), next());
    let main = System::main_thread("main", move |cx| {
        if *here == std::thread::current().id() { meet(cx) } else { Err(failure("elsewhere")) }
    });
    let systems = plugin()
        .with(main.reads::<Tag>())
        .with(System::new("a", next()).writes::<A>().reads::<Tag>())
        .with(System::new("b", next()).writes::<B>());
    let mut world = on_threads(2).world(systems).unwrap();
    world.step(1).unwrap();

    let mut moved = crate::support::world(System::main_thread("main", |_| Ok(())));
    std::thread::spawn(move || {
        refused(moved.step(1), Code::SystemAccess, &["`main`", "another thread"])
    })
    .join()
    .unwrap();
}

#[test]
fn many_systems_give_one_digest_and_one_first_failure_on_any_threads() {
    let outcomes = [1, 2, 3, 8].map(|threads| {
        let mut systems = plugin().resource(Total(0));
        for at in 0..12 {
            let name = format!("s{at:02}");
            systems = systems.with(match at % 4 {
                0 => System::each::<&mut A>(&name, move |a, row| {
                    a.0 = a.0.wrapping_mul(31) ^ row.draws().rand_u32()
                }),
                1 => System::each::<&mut B>(&name, move |b, row| {
                    b.0 = if row.tick() == 3 && at > 1 { f32::NAN } else { b.0 * 0.5 + row.rand() }
                }),
                2 => System::each::<(&A, &mut B)>(&name, |(a, b), _| b.0 += (a.0 % 7) as f32),
                _ => System::new(&name, |cx| {
                    if cx.tick() == 3 && cx.resource::<Total>()?.0 > 9 {
                        Err(failure("late"))
                    } else {
                        cx.set_resource(Total(cx.resource::<Total>()?.0 + 1))
                    }
                })
                .writes::<Total>(),
            });
        }
        let mut world = on_threads(threads).world(systems).unwrap();
        world.spawn_batch((0..40_000).map(|at| (A(at), B(0.0)))).unwrap();
        let error = world.step(9).unwrap_err();
        (format!("{error:?}"), world.tick(), world.digest().unwrap())
    });
    assert!(
        outcomes.iter().all(|outcome| *outcome == outcomes[0])
            && outcomes[0].0.contains("in tick 3, `s05`: on 0v1"),
        "{outcomes:?}"
    );
}

#[test]
fn an_immediate_system_sees_its_changes_at_once_and_cannot_step() {
    let grow = System::immediate("grow", |world| {
        let entity = world.spawn(A(1))?;
        let count = world.query::<&A>().count()? as u32;
        world.set(entity, A(count))?;
        if count == 3 { world.step(1) } else { Ok(()) }
    });
    let mut world = world(grow);
    refused(world.step(5), Code::SystemAccess, &["in tick 2", "`grow`", "cannot step"]);
    assert_eq!(all_a(&mut world), [1, 2]);
}

#[test]
fn a_group_of_both_languages_shares_one_barrier() {
    let code = "fn cull(a: A) { if a.value == 1u { despawn(); } }";
    let breed =
        System::each::<&A>("breed", |a, row| _ = row.commands().spawn_kind("Beast", A(a.0 + 10)))
            .spawns();
    for runtime in myriad_tests::devices() {
        let group = plugin()
            .wgsl(code)
            .with(Kind::new("Beast", A(0)))
            .with(System::wgsl("cull").together("life").order(-1))
            .with(breed.clone().together("life"));
        let mut world = runtime.world(group).unwrap();
        (0..3).for_each(|a| _ = world.spawn_kind("Beast", A(a)).unwrap());
        world.step(1).unwrap();
        assert_eq!(all_a(&mut world), [0, 10, 2, 11, 12]);
        refused(
            world.add(System::each::<&mut A>("write", |_, _| ()).together("life")),
            Code::SystemAccess,
            &["starting view", "`A`"],
        );
    }
}

#[test]
fn a_presentation_system_changes_no_digest() {
    #[derive(Component, Clone, Copy)]
    #[component(presentation)]
    struct Colour(f32);

    let paint = || {
        plugin()
            .wgsl("fn paint(a: A, colour: ptr<function, Colour>) { colour.value = rand(); }")
            .with(System::wgsl("paint").presentation().changed::<A>().clock("frame"))
            .with(Clock::new("frame").every(2))
    };
    let digests = [plugin(), paint()].map(|extra| {
        let mut world = world(
            extra.component::<Colour>().with(System::each::<&mut A>("count", |a, _| a.0 += 1)),
        );
        world.spawn_batch((0..9).map(|a| (A(a), Colour(0.0)))).unwrap();
        world.step(3).unwrap();
        refused(
            world.add(System::each::<&mut A>("cheat", |_, _| ()).presentation()),
            Code::SystemAccess,
            &["`cheat`", "`A`"],
        );
        refused(
            world.add(System::new("cheat", |_| Ok(())).spawns().presentation()),
            Code::SystemAccess,
            &["`cheat`"],
        );
        refused(
            world.add(System::each::<&Colour>("peek", |_, _| ())),
            Code::SystemAccess,
            &["`peek`", "`Colour`"],
        );
        world.digest().unwrap()
    });
    assert_eq!(digests[0], digests[1]);
}

#[test]
fn a_plugin_is_held_to_the_access_that_it_declares() {
    let limited = || Plugin::new("limited").reads::<A>().writes::<B>();
    let kernel = |code| plugin().wgsl(code).with(System::wgsl("work"));
    let mut world = empty();
    let entity = world.spawn((A(1), B(0.0))).unwrap();
    refused(
        world.add(limited().with(System::each::<&mut A>("work", |_, _| ()))),
        Code::SystemAccess,
        &["`work`", "`A`", "`limited`"],
    );
    refused(
        world.add(limited().with(kernel("fn work(a: A) { despawn(); }"))),
        Code::SystemAccess,
        &["`entities`"],
    );
    refused(
        world.add(limited().with(System::immediate("work", |_| Ok(())))),
        Code::SystemAccess,
        &["whole world"],
    );
    let folder = |access: &str| {
        ModelFiles::from_text(
            &format!("systems = [{{ name = \"work\" }}]\n{access}"),
            "fn work(a: A, b: ptr<function, B>) { b.value = f32(a.value); }",
        )
    };
    refused(world.add(folder("access.writes = [\"B\"]")), Code::SystemAccess, &["reads `A`"]);
    refused(
        world.add(Plugin::from(folder("")).reads::<A>().reads::<B>()),
        Code::SystemAccess,
        &["writes `B`"],
    );

    let overreach = Observer::on_add::<Tag>("overreach", |trigger| {
        let entity = trigger.entity();
        Ok(_ = trigger.commands().set(entity, A(5)))
    });
    world
        .add(
            limited()
                .with(folder("access = { reads = [\"A\"], writes = [\"B\"] }"))
                .with(overreach),
        )
        .unwrap();
    refused(world.insert(entity, Tag), Code::SystemAccess, &["`overreach`", "`A`"]);
    world.step(1).unwrap();
    assert_eq!(world.get::<B>(entity).unwrap(), B(1.0));
}

#[test]
fn two_models_share_a_world_their_structs_and_their_parameters() {
    let model = |name: &str, step: u32| ModelFiles {
        name: name.into(),
        ..ModelFiles::from_text(
            &format!(
                "params.{name}_step = {step}\nkinds.{name} = {{ components = [\"Age\"], count = 2 }}\nsystems = [{{ name = \"{name}_ages\" }}]\nmetrics.{name}.sum = \"Age.ticks\""
            ),
            &format!(
                "struct Params {{ {name}_step: u32, }}\nstruct Age {{ ticks: u32 }}\nfn {name}_ages(age: ptr<function, Age>) {{ age.ticks = age.ticks * 2u + params.{name}_step; }}"
            ),
        )
    };
    let mut world = world(plugin().with(model("oak", 1)).with(model("ash", 5)).set("oak_step", 3));
    world.step(1).unwrap();
    assert_eq!(world.measure().unwrap().get(0, "oak"), Some(4.0 * 13.0));
    refused(world.add(model("elm", 1)), Code::Usage, &["`elm`", "has begun"]);
}
