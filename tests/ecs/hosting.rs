//! A model gives the same bits in a `World` as alone, however often the host takes a turn; and
//! only what has been touched goes between host and device.

use myriad::ecs::Moment;
use myriad::prelude::*;
use myriad::{Code, Device, Model, Trial};

use crate::support::{A, B, Name, Ping, Tag, Total, all_a, plugin, refused};

/// Observers of everything that entities have, and a Rust system after each of the model's.
fn onlookers(runtime: &Runtime, model: &Model) -> Plugin {
    let mut onlookers = plugin();
    let mut alone = runtime.world(model).unwrap();
    let entities = alone.query::<()>().entities().unwrap();
    let mut names = std::collections::BTreeSet::new();
    for entity in [entities.first(), entities.last()].into_iter().flatten() {
        names.extend(
            alone
                .records(*entity)
                .unwrap()
                .iter()
                .map(|record| record.definition().name().to_owned()),
        );
    }
    for (name, moment) in names
        .iter()
        .flat_map(|name| [Moment::Add, Moment::Set, Moment::Remove].map(|moment| (name, moment)))
    {
        onlookers = onlookers.with(Observer::new(
            &format!("{name} {moment:?}"),
            name.as_str(),
            moment,
            |_| Ok(()),
        ));
    }
    let systems = runtime.explain(model).systems;
    for pair in
        systems.windows(2).filter(|pair| pair[0].repeat.is_none() && pair[1].repeat.is_none())
    {
        let look = System::new(&format!("after {}", pair[0].name), |_| Ok(()))
            .exclusive()
            .after(&pair[0].name)
            .before(&pair[1].name);
        // The members of a `together` group have nothing between them.
        if runtime.world(Plugin::from(model).with(look.clone())).is_ok() {
            onlookers = onlookers.with(look);
        }
    }
    onlookers
}

#[test]
fn every_bundled_model_gives_its_golden_digest_alone_and_among_onlookers() {
    for trial in Trial::all().unwrap().into_iter().filter(|own| own.model.steward().is_none()) {
        let (start, ticks) = trial.golden_run().unwrap();
        let with_settings = || {
            start
                .parameters
                .entries()
                .fold(Plugin::from(&trial.model), |plugin, (name, value)| plugin.set(name, value))
        };
        let is_brief =
            ["wolf-sheep", "ants", "schelling", "flocking"].contains(&trial.model.name());
        for (runtime, is_watched) in myriad_tests::fast_devices()
            .iter()
            .flat_map(|runtime| [(runtime, false), (runtime, true)])
        {
            if runtime.device() == Device::Gpu && !is_brief {
                continue;
            }
            let extra = if is_watched {
                onlookers(myriad_tests::reference(), &trial.model)
            } else {
                plugin()
            };
            let mut world = World::with(runtime, with_settings().with(extra), start.seed).unwrap();
            world.step(ticks).unwrap();
            assert_eq!(
                world.digest().unwrap().to_string(),
                trial.golden_digest(),
                "{} on {}, watched: {is_watched}",
                trial.model.name(),
                runtime.device()
            );
        }
    }
}

#[test]
fn a_claim_outlasts_a_turn_in_which_rust_moves_rows_and_makes_a_kind() {
    let model = myriad::ModelFiles::from_text(
        r#"grids.seats = { size = [1, 1], edges = "clamp" }
           claims.seat = { on = "seats", priority = "u32" }
           systems = [{ name = "bid", order = 1 }, { name = "collect", order = 3 }]"#,
        "fn bid(a: A) { claim_seat(vec2(0), a.value); }
         fn collect(a: ptr<function, A>) { if won_seat() { a.value += 100u; } }",
    );
    for runtime in myriad_tests::devices() {
        let meddle = System::immediate("meddle", |world| {
            let first = world.query::<&A>().entities()?[0];
            world.despawn(first)?;
            world.spawn((A(50), Tag)).map(drop)
        });
        let mut world = runtime
            .world(Plugin::from(model.clone()).component::<A>().with(meddle.order(2)))
            .unwrap();
        world.spawn_batch([A(9), A(1), A(2), A(7)]).unwrap();
        world.step(1).unwrap();
        assert_eq!(all_a(&mut world), [107, 1, 2, 50], "on {}", runtime.device());
    }
}

#[test]
fn kernels_and_rust_share_resources_events_parameters_and_content() {
    #[derive(Component, Clone, Copy, Debug, PartialEq)]
    struct Genome {
        genes: [u32; 3],
    }
    #[derive(Component, Clone, Copy)]
    #[component(write = "immutable")]
    struct Born(Interned<Genome>);

    let code = "struct Params { gain: u32 }
        fn express(born: Born, a: ptr<function, A>) {
            a.value = Genome_get(born.value).genes[tick() % 3u] * params.gain;
            add_Total(Total(a.value));
            emit_Ping(Ping(a.value));
        }";
    for runtime in myriad_tests::devices() {
        let tally = System::new("tally", |cx| {
            let (sum, total) =
                (cx.events::<Ping>()?.map(|ping| ping.0).sum::<u32>(), cx.resource::<Total>()?);
            cx.set_resource(Total(total.0 + sum * cx.parameter("gain")? as u32))
        });
        let systems =
            plugin().with(System::wgsl("express")).with(tally.receives::<Ping>().writes::<Total>());
        let mut world = runtime
            .world(
                systems
                    .wgsl(code)
                    .set("gain", 2)
                    .resource(Total(1000))
                    .content::<Genome>()
                    .component::<Born>()
                    .component::<A>(),
            )
            .unwrap();
        let genomes = [[1, 2, 3], [10, 20, 30], [1, 2, 3]]
            .map(|genes| world.intern(Genome { genes }).unwrap());
        assert_eq!(
            (genomes[0], world.content(genomes[1]).unwrap().genes),
            (genomes[2], [10, 20, 30])
        );
        world.spawn_batch(genomes.map(|genome| (Born(genome), A(0)))).unwrap();
        world.listen::<Ping>().unwrap();
        world.step(1).unwrap();
        assert_eq!(world.resource::<Total>().unwrap(), Total(1000 + 24 + 48));
        world.set_parameter("gain", 1).unwrap();
        world.step(1).unwrap();
        assert_eq!(world.take_events::<Ping>().unwrap(), [2, 20, 2, 2, 20, 2].map(Ping));
        world.spawn((Born(Interned::NONE), A(0))).unwrap();
        refused(world.step(1), Code::Argument, &["in tick 2", "`express`"]);
        assert_eq!((world.tick(), world.take_events::<Ping>().unwrap()), (2, vec![]));
    }
}

#[test]
fn rust_draws_what_wgsl_draws() {
    let code = "fn roll(a: ptr<function, A>, b: ptr<function, B>) { a.value = rand_u32() ^ rand_below(1000u); b.value = rand(); a.value += rand_below(0xffffffffu); }";
    let in_rust = System::each::<(&mut A, &mut B)>("roll", |(a, b), row| {
        let draws = row.draws();
        (a.0, b.0) = (draws.rand_u32() ^ draws.rand_below(1000), draws.rand());
        a.0 = a.0.wrapping_add(draws.rand_below(u32::MAX));
    });
    let digests = [in_rust, System::wgsl("roll")].map(|system| {
        let twice = Pipeline::new("twice").times(2).with(system);
        let mut world = World::with(
            myriad_tests::cpu(),
            plugin().wgsl(code).component::<A>().component::<B>().with(twice),
            u64::MAX - 5,
        )
        .unwrap();
        world.spawn_batch((0..20_000).map(|_| (A(0), B(0.0)))).unwrap();
        world.step(3).and_then(|()| world.digest()).unwrap()
    });
    assert_eq!(digests[0], digests[1]);
}

#[test]
fn a_kernels_dead_lose_their_sparse_components() {
    for runtime in myriad_tests::devices() {
        let mut world = runtime
            .world(
                plugin()
                    .component::<A>()
                    .wgsl("fn cull(a: A) { if a.value == 1u { despawn(); } }")
                    .with(System::wgsl("cull")),
            )
            .unwrap();
        let entities = world.spawn_batch([0, 1, 2].map(|a| (A(a), Name(a.to_string())))).unwrap();
        world.step(1).unwrap();
        assert_eq!(
            Vec::from_iter(world.sparse::<Name>().unwrap().map(|(entity, _)| entity)),
            [entities[0], entities[2]]
        );
    }
}

#[test]
fn only_touched_chunks_go_to_and_from_the_gpu() {
    let Some(gpu) = myriad_tests::open(&Device::Gpu.into()) else { return };
    let mut world = gpu
        .world(
            plugin()
                .component::<A>()
                .wgsl("fn count(a: ptr<function, A>) { a.value += 1u; }")
                .with(System::wgsl("count")),
        )
        .unwrap();
    let entities = world.spawn_batch((0..200_000).map(|at| (A(at), B(0.0)))).unwrap();
    world.step(3).unwrap();
    let mut cost = |work: &dyn Fn(&mut World)| {
        let before = world.traffic();
        work(&mut world);
        let after = world.traffic();
        (
            after.column_bytes_read - before.column_bytes_read,
            after.bytes_uploaded - before.bytes_uploaded,
        )
    };
    let (read, idle) = cost(&|world| world.step(1).unwrap());
    assert!(read == 0 && idle < 4096, "{read} {idle}");
    assert_eq!(
        cost(&|world| assert_eq!(world.get::<A>(entities[150_000]).unwrap(), A(150_004))),
        (4096, 0)
    );
    assert_eq!(cost(&|world| world.query::<&B>().each(|_| ()).unwrap()), (0, 0));
    let (read, sent) =
        cost(&|world| world.set(entities[150_001], B(1.0)).and_then(|()| world.step(1)).unwrap());
    assert_eq!((read, sent), (0, idle + 4096));
    assert_eq!(cost(&|world| assert_eq!(all_a(world)[7], 12)), (800_000, 0));
}
