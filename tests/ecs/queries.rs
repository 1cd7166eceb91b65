//! Queries find the right rows, by entity and by chunk, and know what has changed.

use myriad::Code;
use myriad::prelude::*;

use crate::support::{
    A, B, Log, Name, Tag, Total, all_a, empty, on_threads, plugin, refused, world,
};

/// 3,000 entities over two kinds, of which some have each of the other components.
fn mixed(world: &mut World) -> Vec<Entity> {
    let mut entities = world.spawn_batch((0..2000).map(A)).unwrap();
    entities.extend(world.spawn_batch((2000..3000).map(|at| (A(at), B(at as f32)))).unwrap());
    for (at, entity) in (0u32..).zip(&entities) {
        at.is_multiple_of(3).then(|| world.insert(*entity, Tag).unwrap());
        (at % 100 < 10).then(|| world.insert(*entity, B(at as f32)).unwrap());
        at.is_multiple_of(500).then(|| world.insert(*entity, Name(at.to_string())).unwrap());
    }
    entities
}

#[test]
fn filters_and_options_agree_by_entity_and_by_chunk() {
    let mut world = empty();
    let entities = mixed(&mut world);
    let expected = (0..3000u32)
        .filter(|at| !at.is_multiple_of(3))
        .map(|at| (entities[at as usize], at, (at % 100 < 10 || at >= 2000).then_some(at as f32)));
    let (mut by_entity, mut by_chunk) = (Vec::new(), Vec::new());
    world
        .query::<(Entity, &A, Option<&B>)>()
        .without::<Tag>()
        .each(|(entity, a, b)| by_entity.push((entity, a.0, b.map(|b| b.0))))
        .unwrap();
    let query = world.query::<(Entity, &A, Option<&B>)>().without::<Tag>();
    query
        .chunks(|(ids, a, b)| {
            by_chunk.extend(
                (0..ids.len()).map(|row| (ids.get(row), a.0[row], b.as_ref().map(|b| b.0[row]))),
            )
        })
        .unwrap();
    assert!(by_entity.iter().copied().eq(expected) && by_chunk == by_entity);
    assert_eq!(world.query::<&A>().with::<Tag>().with::<Name>().count().unwrap(), 2);
    assert_eq!(world.query::<()>().without::<Name>().without::<B>().count().unwrap(), 1800);
    assert_eq!(world.query::<&A>().without::<A>().count().unwrap(), 0);
}

#[test]
fn sparse_components_are_written_in_place_and_in_parallel() {
    let mut world = World::new(&on_threads(3)).unwrap();
    let entities = world.spawn_batch((0..50_000).map(A)).unwrap();
    entities
        .iter()
        .step_by(7)
        .for_each(|entity| world.insert(*entity, Name(String::new())).unwrap());
    world
        .query::<(&A, Option<&mut Name>)>()
        .par_each(|(a, name), _| name.into_iter().for_each(|name| name.0 += &a.0.to_string()))
        .unwrap();
    assert!(
        world
            .sparse::<Name>()
            .unwrap()
            .map(|(_, name)| name.0.clone())
            .eq((0..50_000).step_by(7).map(|at| at.to_string()))
    );
}

#[test]
fn a_system_finds_a_kind_that_is_made_after_it() {
    let in_rust = || Plugin::from(System::each::<&mut A>("count", |a, _| a.0 += 1));
    let in_wgsl = || {
        plugin()
            .component::<A>()
            .wgsl("fn count(a: ptr<function, A>) { a.value += 1u; }")
            .with(System::wgsl("count"))
    };
    for (runtime, systems) in myriad_tests::devices()
        .iter()
        .flat_map(|runtime| [(runtime, in_rust()), (runtime, in_wgsl())])
    {
        let mut world = runtime.world(systems).unwrap();
        world.step(1).unwrap();
        world.spawn((A(0), Tag)).unwrap();
        world.step(1).unwrap();
        let late = world.spawn(B(0.0)).unwrap();
        world.insert(late, A(10)).unwrap();
        world.step(1).unwrap();
        assert_eq!(all_a(&mut world), [2, 11]);
    }
}

#[test]
fn added_and_changed_see_each_real_change_once_in_either_language() {
    let code = "fn bump(a: ptr<function, A>) { if tick() == 2u && a.value < 2u { a.value = 1u; } }
        fn saw_added(a: A, b: ptr<function, B>) { b.value += 100.0; }
        fn saw_changed(a: A, b: ptr<function, B>) { b.value += 1.0; }";
    let in_rust = [
        System::each::<&mut A>("bump", |a, row| {
            a.0 = if row.tick() == 2 && a.0 < 2 { 1 } else { a.0 }
        }),
        System::each::<&mut B>("saw_added", |b, _| b.0 += 100.0),
        System::each::<&mut B>("saw_changed", |b, _| b.0 += 1.0),
    ];
    for (runtime, mask) in myriad_tests::devices()
        .iter()
        .flat_map(|runtime| [0b111, 0b001, 0b110, 0].map(|mask| (runtime, mask)))
    {
        let [bump, added, changed] =
            [(0, "bump"), (1, "saw_added"), (2, "saw_changed")].map(|(at, name)| {
                if mask >> at & 1 == 1 { System::wgsl(name) } else { in_rust[at].clone() }
            });
        let mut world = runtime
            .world(
                plugin()
                    .wgsl(code)
                    .component::<B>()
                    .with(bump.order(1))
                    .with(added.added::<A>())
                    .with(changed.changed::<A>()),
            )
            .unwrap();
        let entities = world.spawn_batch((0..4).map(|a| (A(a), B(0.0)))).unwrap();
        world.step(2).unwrap();
        world
            .set(entities[2], A(2))
            .and_then(|()| world.remove::<A>(entities[3]))
            .and_then(|_| world.insert(entities[3], A(3)))
            .unwrap();
        world.step(3).unwrap();
        assert_eq!(
            entities.iter().map(|entity| world.get::<B>(*entity).unwrap().0).collect::<Vec<_>>(),
            [102.0, 101.0, 101.0, 202.0],
            "{mask:b} on {}",
            runtime.device()
        );
    }
}

#[test]
fn a_system_does_not_see_its_own_writes_and_sees_those_of_sparse_components() {
    let log = Log::<(usize, usize)>::new();
    let own = log.clone();
    let watch = System::new("watch", move |cx| {
        own.push((
            cx.query::<()>().changed::<A>().count()?,
            cx.query::<()>().changed::<Name>().count()?,
        ));
        cx.query::<&mut A>().each(|a| a.0 += 1)
    });
    let rename =
        System::each::<(&A, &mut Name)>("rename", |(a, name), _| name.0 = (a.0 / 2).to_string());
    let mut world =
        world(plugin().with(watch.tracks::<A>().tracks::<Name>().writes::<A>()).with(rename));
    world.spawn((A(0), Name("0".into()))).unwrap();
    world.step(4).unwrap();
    assert_eq!(log.take(), [(1, 1), (0, 0), (0, 1), (0, 0)]);
}

#[test]
fn outside_a_system_changes_count_from_a_mark() {
    #[derive(Component, Clone, Copy)]
    #[component(tracked)]
    struct Watched(u32);

    let mut world = empty();
    let entities = world.spawn_batch((0..3).map(Watched)).unwrap();
    let mark = world.mark().unwrap();
    world.query::<&mut Watched>().each(|own| own.0 = own.0.min(1)).unwrap();
    assert_eq!(
        world.query::<()>().changed::<Watched>().since(mark).entities().unwrap(),
        [entities[2]]
    );
    refused(
        world.query::<()>().changed::<Watched>().count(),
        Code::SystemAccess,
        &["does not track"],
    );
    refused(world.query::<()>().added::<A>().since(mark).count(), Code::SystemAccess, &["`A`"]);
}

#[test]
fn a_dirty_channel_lists_each_entity_that_changed_any_of_its_components() {
    #[derive(Component, Clone, Copy)]
    #[component(channel = "render")]
    struct Tint(u32);

    #[derive(Component, Clone, Copy)]
    #[component(channel = "render", channel = "sound")]
    struct Size(u32);

    let grow = "fn grow(size: ptr<function, Size>) { size.value = max(size.value, 2u); }";
    for runtime in myriad_tests::devices() {
        let systems = plugin().component::<Size>().wgsl(grow).with(System::wgsl("grow"));
        let mut world = runtime.world(systems).unwrap();
        let entities = world.spawn_batch((0..4).map(|at| (Tint(0), Size(at)))).unwrap();
        let mark = world.mark().unwrap();
        world.step(1).unwrap();
        [0, 3].into_iter().for_each(|at| world.set(entities[at], Tint(1)).unwrap());
        assert_eq!(world.dirty("render", mark).unwrap(), [0, 1, 3].map(|at| entities[at]));
        assert_eq!(world.dirty("sound", mark).unwrap(), entities[..2]);
        refused(world.dirty("rendre", mark), Code::UnknownName, &["`rendre`"]);
    }
}

#[test]
fn a_float_is_flushed_and_one_that_is_not_finite_is_never_stored() {
    let mut world = empty();
    let entities = world.spawn_batch([B(1e-30), B(-0.0), B(1.0), B(2.0)]).unwrap();
    let bits = |world: &mut World| {
        entities
            .iter()
            .map(|entity| world.get::<B>(*entity).unwrap().0.to_bits())
            .collect::<Vec<_>>()
    };
    assert_eq!(bits(&mut world)[..2], [0, 0]);
    world.query::<&mut B>().chunks(|b| b.0.iter_mut().for_each(|value| *value *= -1.0)).unwrap();
    let before = bits(&mut world);
    assert_eq!(before[..3], [0, 0, (-1f32).to_bits()]);
    refused(
        world.query::<&mut B>().each(|b| b.0 = 1.0 / (b.0 + 1.0)),
        Code::NonFinite,
        &["2v1", "`B.value`", "inf"],
    );
    refused(world.set(entities[0], B(f32::NAN)), Code::NonFinite, &["NaN"]);
    refused(world.spawn_batch([B(1.0), B(f32::INFINITY)]), Code::NonFinite, &["bundle 1"]);
    let panics = std::panic::AssertUnwindSafe(|| {
        world.query::<&mut B>().each(|b| b.0 = if b.0 < -1.0 { panic!() } else { f32::NAN })
    });
    assert!(std::panic::catch_unwind(panics).is_err());
    assert_eq!((bits(&mut world), world.entities()), (before, 4));
}

#[test]
fn a_row_can_read_others_but_not_what_its_query_writes() {
    let sum = System::each::<&mut B>("sum", |b, row| {
        let mut total = 0;
        let scanned =
            row.scan::<&A>().each(|a| total += a.0).and_then(|()| row.resource::<Total>());
        b.0 = (total + row.check(scanned).map_or(0, |extra| extra.0)) as f32;
    });
    let mut world = world(plugin().resource(Total(100)).with(sum.reads::<A>().reads::<Total>()));
    let entities = world.spawn_batch((1..4).map(|a| (A(a), B(0.0)))).unwrap();
    world.step(1).unwrap();
    assert_eq!(world.get::<B>(entities[0]).unwrap(), B(106.0));
    refused(
        world.query::<&mut A>().each_row(|_, row| {
            _ = {
                let other = row.get::<A>(entities[0]);
                row.check(other)
            }
        }),
        Code::SystemAccess,
        &["`A`"],
    );
    refused(world.query::<(&mut A, &A)>().count(), Code::SystemAccess, &["`A`"]);
}

#[test]
fn cells_are_rows_too() {
    #[derive(Component, Clone, Copy)]
    struct Heat(f32);

    let model = myriad::ModelFiles::from_text(
        "grids.floor = { size = [3, 2], edges = \"wrap\", components = [\"Heat\"] }\nmetrics.heat.sum = \"Heat.value\"",
        "const unused = 0;",
    );
    let warm = System::each::<&mut Heat>("warm", |heat, row| heat.0 += row.index() as f32);
    for runtime in myriad_tests::devices() {
        let mut world = runtime.world(Plugin::from(model.clone()).with(warm.clone())).unwrap();
        world.step(2).unwrap();
        assert_eq!(
            (world.measure().unwrap().get(0, "heat"), world.query::<()>().count().unwrap()),
            (Some(30.0), 0)
        );
    }
}
