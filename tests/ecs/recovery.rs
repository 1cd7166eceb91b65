//! Whatever fails, a world is left at its last good tick, and can go on, go back, and be saved.

use myriad::ecs::failure;
use myriad::prelude::*;
use myriad::{Code, Device, Snapshot, Tuning};
use serde::{Deserialize, Serialize};

use crate::support::{A, B, Log, Name, Ping, Tag, Total, all_a, plugin, refused, world};

/// Kernels and Rust, births and deaths, sparse components, events, clocks and stamps.
fn busy() -> Plugin {
    let code = "fn live(a: ptr<function, A>, b: ptr<function, B>) {
        a.value += 1u;
        b.value = rand() / f32(a.value != 777u);
        if b.value < 0.1 { despawn(); emit_Ping(Ping(a.value)); }
        if b.value > 0.9 { spawn_Beast(A(0u), B(0.0)); }
    }";
    let name = System::each::<&A>("name", |a, row| {
        _ = row.insert(Name(format!("{} {}", a.0, row.tick())))
    })
    .added::<A>()
    .edits::<Name>();
    let tally = System::new("tally", |cx| {
        cx.set_resource(Total(
            cx.resource::<Total>()?.0 * 3 % 1000 + cx.events::<Ping>()?.count() as u32,
        ))
    });
    let tally = tally.receives::<Ping>().writes::<Total>().clock("third");
    plugin()
        .wgsl(code)
        .resource(Total(0))
        .with(Kind::new("Beast", (A(0), B(0.0))))
        .with(System::wgsl("live"))
        .with(name)
        .with(tally)
        .with(Clock::new("third").every(3))
}

/// Steps to a tick, with something from the host before each.
fn play(world: &mut World, until: u32) -> Vec<myriad::Digest> {
    let from = world.tick();
    let one = |tick: u32| {
        let mut commands = Commands::new("player");
        (0..300).for_each(|at| _ = commands.spawn_kind("Beast", A(at)));
        commands.spawn((A(tick), B(0.0), Tag)).once((tick / 2).to_string());
        world.apply(commands).and_then(|_| world.step(1)).and_then(|()| world.digest()).unwrap()
    };
    (from..until).map(one).collect()
}

#[test]
fn a_rejected_tick_leaves_the_last_good_one_with_the_hosts_edits() {
    type Fail = fn(&mut Context) -> myriad::Result<()>;
    let failures: [(Fail, Code, &str); 3] = [
        (|_| Err(failure("broken")), Code::SystemFailed, "`last`: broken"),
        (|_| panic!("worse"), Code::SystemFailed, "panicked: worse"),
        (|cx| cx.spend(10_001), Code::LoopBudget, "10000"),
    ];
    for (runtime, (fail, code, words)) in myriad_tests::devices().iter().zip(failures) {
        let last =
            System::new(
                "last",
                move |cx| if cx.resource::<Total>()?.0 == 5000 { fail(cx) } else { Ok(()) },
            );
        let mut world = runtime
            .world(busy().with(last.reads::<Total>().budget(Budget::Light).order(1)))
            .unwrap();
        play(&mut world, 4);
        world.set_resource(Total(5000)).unwrap();
        let before = world.digest().unwrap();
        refused(world.step(3), code, &["in tick 4", words]);
        assert_eq!((world.tick(), world.digest().unwrap()), (4, before));

        let doomed = world
            .spawn_kind("Beast", A(775))
            .and_then(|doomed| world.set_resource(Total(0)).map(|()| doomed))
            .unwrap();
        refused(world.step(3), Code::NonFinite, &["in tick 5", "`live`", &doomed.to_string()]);
        world.despawn(doomed).and_then(|()| world.step(2)).unwrap();
        assert_eq!(world.tick(), 7);
    }
}

#[test]
fn a_fault_deep_in_a_long_lease_is_found() {
    for runtime in myriad_tests::devices() {
        let mut world = runtime
            .world(
                plugin()
                    .component::<B>()
                    .wgsl("fn fall(b: ptr<function, B>) { b.value += 1.0 / f32(70u - tick()); }")
                    .with(System::wgsl("fall")),
            )
            .unwrap();
        world.spawn(B(0.0)).unwrap();
        refused(world.step(1000), Code::NonFinite, &["in tick 70"]);
        assert_eq!(world.tick(), 70);
    }
}

#[test]
fn the_memory_limit_rejects_a_tick() {
    let runtime =
        Runtime::open(&Options { memory_limit: Some(1 << 20), ..Device::Cpu.into() }).unwrap();
    let mut world =
        runtime.world(System::each::<&A>("breed", |a, row| _ = row.spawn(*a)).spawns()).unwrap();
    world.spawn(A(1)).unwrap();
    refused(world.step(100), Code::MemoryLimit, &["`(A)`"]);
    assert_eq!(world.entities(), 1 << world.tick());
}

#[test]
fn a_system_may_keep_its_prior_output_be_disabled_or_go_on_degraded() {
    let code = "fn work(a: ptr<function, A>, b: ptr<function, B>) { a.value += 1u; spawn_Spark(); b.value = 1.0 / f32(tick() != 1u || a.value < 10u); }";
    let in_rust = System::each::<(&mut A, &mut B)>("work", |(a, b), row| {
        a.0 += 1;
        row.commands().spawn_kind("Spark", ());
        b.0 = 1.0 / f32::from(row.tick() != 1 || a.0 < 10);
    });
    for (policy, runs) in [(OnFailure::Keep, 3), (OnFailure::Disable, 1), (OnFailure::Degrade, 3)] {
        let ways = myriad_tests::devices()
            .iter()
            .map(|runtime| (runtime, System::wgsl("work")))
            .chain([(myriad_tests::cpu(), in_rust.clone().spawns())]);
        for (runtime, system) in ways {
            let mut world = runtime
                .world(
                    plugin()
                        .wgsl(code)
                        .component::<A>()
                        .component::<B>()
                        .with(Kind::new("Spark", ()))
                        .with(system.on_failure(policy)),
                )
                .unwrap();
            world.spawn_batch([0, 100].map(|a| (A(a), B(0.0)))).unwrap();
            world.step(4).unwrap();
            let health = world.health().unwrap().remove(0);
            assert_eq!(
                (all_a(&mut world), world.entities(), health.failures),
                (vec![runs, 100 + runs], 2 + 2 * u64::from(runs), 1)
            );
            assert_eq!(
                (health.is_disabled(), health.is_degraded()),
                (policy == OnFailure::Disable, policy == OnFailure::Degrade)
            );
        }
    }
}

#[test]
fn a_rewind_reaches_any_tick_and_shows_nothing_twice() {
    let runtime = Runtime::open(&Options {
        tuning: Tuning { checkpoint_ticks: Some(4), ..Tuning::default() },
        ..Device::Cpu.into()
    })
    .unwrap();
    let log = Log::<u32>::new();
    let own = log.clone();
    let mut world = runtime
        .world(busy().with(System::new("draw", move |cx| Ok(own.push(cx.tick()))).presentation()))
        .unwrap();
    world.listen::<Ping>().unwrap();
    let digests = play(&mut world, 10);
    for tick in [9, 6, 4, 1, 0] {
        log.take();
        world.take_events::<Ping>().unwrap();
        world.rewind(tick).unwrap();
        assert_eq!((log.take(), world.take_events::<Ping>().unwrap()), (vec![], vec![]));
        world.step(1).unwrap();
        assert_eq!(world.digest().unwrap(), digests[tick as usize]);
    }
    assert_eq!(play(&mut world, 10).len(), 9);
    refused(world.rewind(11), Code::Usage, &["11"]);
}

#[test]
fn a_save_on_one_device_goes_on_on_another_with_the_same_digests() {
    let expected = play(&mut myriad_tests::reference().world(busy()).unwrap(), 9);
    let (folder, devices) = (tempfile::tempdir().unwrap(), myriad_tests::devices());
    for (tick, (first, second)) in
        [2, 4, 5].into_iter().zip(devices.iter().zip(devices.iter().cycle().skip(1)))
    {
        let (mut saved, mut restored) =
            (first.world(busy()).unwrap(), second.world(busy().component::<Tag>()).unwrap());
        play(&mut saved, tick);
        saved.save(folder.path().join("world")).unwrap();
        restored.spawn(B(5.0)).unwrap();
        assert_eq!(restored.load(folder.path().join("world")).unwrap(), [""; 0]);
        assert_eq!(play(&mut restored, 9), expected[tick as usize..]);
        saved.move_to(second).unwrap();
        assert_eq!(play(&mut saved, 9), expected[tick as usize..]);
    }
}

#[test]
fn a_failed_restore_leaves_the_world_untouched() {
    let mut source = world(busy());
    play(&mut source, 3);
    let good = source.snapshot().unwrap().into_owned();
    let mut live = world(busy());
    live.spawn_kind("Beast", Name("kept".into())).and_then(|_| live.step(1)).unwrap();
    let before = live.digest().unwrap();
    refused(live.restore(&good), Code::Migration, &["`Tag`", "does not know"]);
    live.add(plugin().component::<Tag>()).unwrap();
    let bytes = good.sections["world"].to_vec();
    // Whatever a section holds, it is refused or gives a world that can go on.
    for at in (0..bytes.len()).step_by(bytes.len() / 40) {
        let mut bad = good.clone();
        bad.sections.insert(
            "world".into(),
            [&bytes[..at], &[0xff, 0xff, 0x7f], &bytes[at..]].concat().into(),
        );
        if live.restore(&bad).is_ok() {
            return live.step(1).unwrap();
        }
        assert_eq!(live.digest().unwrap(), before);
    }
    live.step(1).unwrap();
}

#[test]
fn components_migrate_by_version() {
    mod new {
        use super::*;

        #[derive(Component, Clone, Copy, Debug, PartialEq)]
        #[component(version = 2)]
        pub struct A {
            pub halves: f32,
        }

        #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[component(sparse, version = 2)]
        pub struct Name(pub Vec<String>);
    }

    let mut old = world(plugin());
    let entity = old.spawn((A(3), Name("Old Grey".into()))).unwrap();
    let saved = old.snapshot().unwrap().into_owned();
    let hot = || plugin().migrate(1, |old: A| new::A { halves: 2.0 * old.0 as f32 });
    refused(
        world(plugin().component::<new::A>().component::<new::Name>()).restore(&saved),
        Code::Migration,
        &["`A`", "version 1"],
    );
    refused(
        world(hot().component::<new::Name>()).restore(&saved),
        Code::Migration,
        &["`Name`", "version 1"],
    );
    let mut new = world(
        hot().migrate_sparse(1, |old: Name| new::Name(old.0.split(' ').map(Into::into).collect())),
    );
    new.restore(&saved).unwrap();
    assert_eq!(
        (new.get::<new::A>(entity).unwrap().halves, new.get::<new::Name>(entity).unwrap().0.len()),
        (6.0, 2)
    );
    let again: Snapshot = new.snapshot().unwrap();
    assert_eq!(
        Vec::from_iter(again.migrations.iter().map(|own| (&*own.component, own.from, own.to))),
        [("A", 1, 2), ("Name", 1, 2)]
    );
}

#[test]
fn a_lost_gpu_loses_nothing_within_a_tick_or_between_two() {
    let script = |runtime: &Runtime, lose: &dyn Fn()| {
        let mut world = runtime.world(busy()).unwrap();
        let entities = world.spawn_batch((0..5000).map(|_| (A(1), B(0.0)))).unwrap();
        play(&mut world, 2);
        world.step(1).unwrap();
        let edited = entities.iter().find(|entity| world.is_alive(**entity).unwrap()).unwrap();
        world.set(*edited, A(500)).unwrap();
        lose();
        (world.digest().unwrap(), play(&mut world, 5), world.notices().len())
    };
    let Some(gpu) = myriad_tests::own_gpu(Options::default()) else { return };
    let (digest, digests, _) = script(myriad_tests::cpu(), &|| ());
    assert_eq!(script(&gpu, &|| gpu.destroy_device()), (digest, digests, 1));

    let gpu = myriad_tests::own_gpu(Options::default()).unwrap();
    let own = gpu.clone();
    let saboteur =
        System::new("saboteur", move |cx| Ok(_ = (cx.tick() == 3).then(|| own.destroy_device())))
            .presentation()
            .order(-1);
    let mut world = gpu.world(busy().with(saboteur)).unwrap();
    assert_eq!(play(&mut world, 6), play(&mut crate::support::world(busy()), 6));
    assert_eq!(world.notices().len(), 1);
}
