//! Any sequence of operations leaves a world as it leaves a plain map, whoever runs its kernels,
//! and whether or not hooks force each change through the barrier's long way.

use std::collections::{BTreeMap, BTreeSet};

use myriad::prelude::*;
use myriad::{Code, Digest, Result};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::{A, B, Name, Tag, plugin};

#[derive(Clone, Debug, Default, PartialEq)]
struct Has {
    a: Option<A>,
    b: Option<B>,
    tag: bool,
    name: Option<Name>,
    parent: Option<Entity>,
}

/// A number picks among all the ids that there have been, dead ones too.
#[derive(Clone, Debug)]
enum Change {
    Spawn(u8, u32),
    Despawn(usize),
    Insert(usize, u8, u32),
    Set(usize, u32),
    Remove(usize, u8),
    Adopt(usize, usize),
}

#[derive(Clone, Debug)]
enum Operation {
    Now(Change),
    AtOneBarrier(Vec<Change>),
    SpawnBatch(u32),
    DespawnEvery(usize),
    DoubleB,
    Step,
    SaveAndRestore,
    Digest,
}

fn change(has_families: bool) -> impl Strategy<Value = Change> {
    let (id, part, value) = (|| 0..10_000usize, || 0..4u8, || 0..8u32);
    prop_oneof![
        4 => (0..4u8, value()).prop_map(|(shape, value)| Change::Spawn(shape, value)),
        2 => id().prop_map(Change::Despawn),
        3 => (id(), part(), value()).prop_map(|(id, part, value)| Change::Insert(id, part, value)),
        1 => (id(), value()).prop_map(|(id, value)| Change::Set(id, value)),
        2 => (id(), part()).prop_map(|(id, part)| Change::Remove(id, part)),
        2 => (id(), id()).prop_map(move |(a, b)| if has_families { Change::Adopt(a, b) } else { Change::Despawn(a) }),
    ]
}

fn operations(has_families: bool) -> impl Strategy<Value = Vec<Operation>> {
    let one = prop_oneof![
        20 => change(has_families).prop_map(Operation::Now),
        4 => prop::collection::vec(change(has_families), 0..12).prop_map(Operation::AtOneBarrier),
        2 => prop_oneof![0..6u32, 1000..1100u32].prop_map(Operation::SpawnBatch),
        1 => (1..5usize).prop_map(Operation::DespawnEvery),
        1 => Just(Operation::DoubleB),
        3 => Just(Operation::Step),
        1 => Just(Operation::SaveAndRestore),
        2 => Just(Operation::Digest),
    ];
    prop::collection::vec(one, 1..60)
}

#[derive(Default)]
struct Naive {
    living: BTreeMap<Entity, Has>,
    ever: Vec<Entity>,
}

impl Naive {
    fn pick(&self, number: usize) -> Entity {
        // Mostly among the latest, so that changes meet.
        self.ever
            .iter()
            .rev()
            .take(if number.is_multiple_of(4) { usize::MAX } else { 6 })
            .cycle()
            .nth(number / 4)
            .copied()
            .unwrap_or(Entity::NONE)
    }

    fn born(&mut self, entity: Entity, has: Has) {
        assert!(!self.ever.contains(&entity), "{entity} is used twice");
        self.ever.push(entity);
        self.living.insert(entity, has);
    }

    fn kill(&mut self, entity: Entity) {
        self.living.remove(&entity);
        let children: Vec<Entity> = self
            .living
            .iter()
            .filter(|(_, has)| has.parent == Some(entity))
            .map(|(child, _)| *child)
            .collect();
        children.into_iter().for_each(|child| self.kill(child));
    }

    /// Says whether it was allowed.
    fn change(&mut self, change: &Change, [entity, other]: [Entity; 2]) -> bool {
        let is_ring = std::iter::successors(Some(other), |above| self.living.get(above)?.parent)
            .any(|above| above == entity);
        let other_lives = self.living.contains_key(&other);
        let Some(has) = self.living.get_mut(&entity) else { return false };
        match *change {
            Change::Despawn(_) => self.kill(entity),
            Change::Set(..) if has.a.is_none() => return false,
            Change::Insert(_, 0, value) | Change::Set(_, value) => has.a = Some(A(value)),
            Change::Insert(_, 1, value) => has.b = Some(B(value as f32)),
            Change::Insert(_, 2, _) => has.tag = true,
            Change::Insert(_, _, value) => has.name = Some(Name(value.to_string())),
            Change::Remove(_, 0) => has.a = None,
            Change::Remove(_, 1) => has.b = None,
            Change::Remove(_, 2) => has.tag = false,
            Change::Remove(..) => has.name = None,
            Change::Adopt(..) if is_ring || !other_lives => return false,
            Change::Adopt(..) => has.parent = Some(other),
            Change::Spawn(..) => unreachable!(),
        }
        true
    }

    fn targets(&self, change: &Change) -> [Entity; 2] {
        match *change {
            Change::Spawn(..) => [Entity::NONE; 2],
            Change::Adopt(child, parent) => [self.pick(child), self.pick(parent)],
            Change::Despawn(id)
            | Change::Insert(id, ..)
            | Change::Set(id, _)
            | Change::Remove(id, _) => [self.pick(id), Entity::NONE],
        }
    }
}

fn newborn(shape: u8, value: u32) -> Has {
    let (a, b) = ((shape != 1).then_some(A(value)), (shape != 0).then_some(B(value as f32)));
    Has { a, b, name: (shape == 3).then(|| Name("born".into())), ..Has::default() }
}

/// Makes a change through whatever has `spawn`, `insert` and the rest.
macro_rules! make {
    ($to:expr, $change:expr, $targets:expr, $done:expr) => {{
        let [entity, other] = $targets;
        match *$change {
            Change::Spawn(0, value) => $done($to.spawn(A(value))),
            Change::Spawn(1, value) => $done($to.spawn(B(value as f32))),
            Change::Spawn(2, value) => $done($to.spawn((A(value), B(value as f32)))),
            Change::Spawn(_, value) => {
                $done($to.spawn((B(value as f32), Name("born".into()), A(value))))
            }
            Change::Despawn(_) => $done($to.despawn(entity)),
            Change::Insert(_, 0, value) => $done($to.insert(entity, A(value))),
            Change::Insert(_, 1, value) => $done($to.insert(entity, B(value as f32))),
            Change::Insert(_, 2, _) => $done($to.insert(entity, Tag)),
            Change::Insert(_, _, value) => $done($to.insert(entity, Name(value.to_string()))),
            Change::Set(_, value) => $done($to.set(entity, A(value))),
            Change::Remove(_, 0) => $done($to.remove::<A>(entity)),
            Change::Remove(_, 1) => $done($to.remove::<B>(entity)),
            Change::Remove(_, 2) => $done($to.remove::<Tag>(entity)),
            Change::Remove(..) => $done($to.remove::<Name>(entity)),
            Change::Adopt(..) => $done($to.set_parent(entity, other)),
        }
    }};
}

fn spawned<T: 'static>(outcome: Result<T>) -> Option<Option<Entity>> {
    outcome.ok().map(|value| (&value as &dyn std::any::Any).downcast_ref().copied())
}

#[derive(Clone, Copy, PartialEq)]
enum Ageing {
    Rust,
    Wgsl,
}

fn fresh(runtime: &Runtime, ageing: Ageing, is_watched: bool, has_families: bool) -> World {
    let mut plugin =
        plugin().component::<A>().component::<B>().component::<Tag>().component::<Name>();
    plugin = match ageing {
        Ageing::Wgsl => plugin.wgsl("fn age(a: ptr<function, A>) { a.value += 1u; if a.value % 4u == 0u { despawn(); } }").with(System::wgsl("age")),
        Ageing::Rust => plugin.with(System::each::<&mut A>("age", |a, row| {
            a.0 += 1;
            if a.0.is_multiple_of(4) {
                row.despawn();
            }
        }).despawns()),
    };
    if has_families {
        plugin = plugin.component::<ChildOf>();
    }
    if is_watched {
        plugin = plugin
            .with(Hook::on_set::<A>(|_| Ok(())))
            .with(Hook::on_replace::<B>(|_| Ok(())))
            .with(Observer::on_remove::<Name>("gone", |_| Ok(())))
            .with(Observer::on_add::<Tag>("tagged", |_| Ok(())));
    }
    runtime.world(plugin).unwrap()
}

/// Returns the digests on the way.
fn follow(operations: &[Operation], fresh: &dyn Fn() -> World) -> Vec<Digest> {
    let (mut world, mut naive, mut digests) = (fresh(), Naive::default(), Vec::new());
    for operation in operations {
        match operation {
            Operation::Now(change) => {
                let targets = naive.targets(change);
                match (change, make!(world, change, targets, spawned)) {
                    (Change::Spawn(shape, value), outcome) => {
                        naive.born(outcome.flatten().unwrap(), newborn(*shape, *value))
                    }
                    (_, outcome) => {
                        assert_eq!(outcome.is_some(), naive.change(change, targets), "{change:?}")
                    }
                }
            }
            Operation::AtOneBarrier(changes) => {
                let (mut commands, targets) = (
                    Commands::new("test"),
                    Vec::from_iter(changes.iter().map(|change| naive.targets(change))),
                );
                changes
                    .iter()
                    .zip(&targets)
                    .for_each(|(change, targets)| make!(commands, change, *targets, |_| ()));
                let receipt = world.apply(commands).unwrap();
                let (mut born, mut refused) = (receipt.spawned.iter(), Vec::new());
                for (at, (change, targets)) in changes.iter().zip(targets).enumerate() {
                    match change {
                        Change::Spawn(shape, value) => {
                            naive.born(*born.next().unwrap(), newborn(*shape, *value))
                        }
                        _ => refused.extend((!naive.change(change, targets)).then_some(at)),
                    }
                }
                assert_eq!(
                    Vec::from_iter(
                        receipt.rejected.iter().map(|rejection| rejection.command.sequence)
                    ),
                    refused
                );
            }
            Operation::SpawnBatch(count) => {
                let born = world
                    .spawn_batch((0..*count).filter(|_| true).map(|at| (A(at), B(at as f32))))
                    .unwrap();
                assert_eq!(BTreeSet::from_iter(&born).len(), *count as usize);
                naive
                    .living
                    .extend(born.iter().zip(0..).map(|(entity, at)| (*entity, newborn(2, at))));
                naive.ever.extend(born.iter().rev().take(3));
            }
            Operation::DespawnEvery(step) => {
                let dying: Vec<Entity> = naive.living.keys().copied().step_by(*step).collect();
                world.despawn_batch(&dying).unwrap();
                dying.into_iter().for_each(|entity| naive.kill(entity));
            }
            Operation::DoubleB => {
                world
                    .query::<&mut B>()
                    .without::<Tag>()
                    .chunks(|b| b.0.iter_mut().for_each(|value| *value *= 2.0))
                    .unwrap();
                naive
                    .living
                    .values_mut()
                    .filter(|has| !has.tag)
                    .flat_map(|has| &mut has.b)
                    .for_each(|b| b.0 *= 2.0);
            }
            Operation::Step => {
                world.step(1).unwrap();
                naive.living.values_mut().flat_map(|has| &mut has.a).for_each(|a| a.0 += 1);
                let old = naive
                    .living
                    .iter()
                    .filter(|(_, has)| has.a.is_some_and(|a| a.0.is_multiple_of(4)))
                    .map(|(entity, _)| *entity);
                old.collect::<Vec<_>>().into_iter().for_each(|entity| naive.kill(entity));
            }
            Operation::SaveAndRestore => {
                let mut bytes = Vec::new();
                world.snapshot().unwrap().write_to(&mut bytes).unwrap();
                let digest = world.digest().unwrap();
                world = fresh();
                assert_eq!(
                    world
                        .restore(&myriad::Snapshot::from_bytes(&bytes, u64::MAX).unwrap())
                        .unwrap(),
                    [""; 0]
                );
                assert_eq!(world.digest().unwrap(), digest);
            }
            Operation::Digest => digests.push(world.digest().unwrap()),
        }
        assert_eq!(world.entities(), naive.living.len() as u64);
    }
    check(&mut world, &naive);
    // A replay of the journal gives the same world.
    digests.push(world.digest().unwrap());
    world.step(2).and_then(|()| world.rewind(world.tick() - 2)).unwrap();
    assert_eq!(world.digest().unwrap(), digests[digests.len() - 1]);
    check(&mut world, &naive);
    digests
}

fn check(world: &mut World, naive: &Naive) {
    let mut found = BTreeMap::new();
    let query = world.query::<(Entity, Option<&A>, Option<&B>, Option<&Tag>, Option<&Name>)>();
    query
        .each(|(entity, a, b, tag, name)| {
            _ = found.insert(
                entity,
                Has {
                    a: a.copied(),
                    b: b.copied(),
                    tag: tag.is_some(),
                    name: name.cloned(),
                    parent: None,
                },
            )
        })
        .unwrap();
    found.iter_mut().for_each(|(entity, has)| has.parent = world.parent(*entity).unwrap());
    assert_eq!(found, naive.living);
    for entity in &naive.ever {
        let expected = naive.living.get(entity).map(|has| has.a).ok_or(Code::StaleEntity);
        assert_eq!(world.try_get::<A>(*entity).map_err(|error| error.code()), expected);
    }
    let named = naive.living.iter().filter_map(|(entity, has)| Some((*entity, has.name.as_ref()?)));
    assert!(world.sparse::<Name>().unwrap().eq(named));
}

fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn a_world_agrees_with_a_map((has_families, operations) in any::<bool>().prop_flat_map(|has| (Just(has), operations(has)))) {
        // The reference keeps columns of its own, as a GPU does.
        let ways = [(Ageing::Rust, false), (Ageing::Rust, true), (Ageing::Wgsl, false), (Ageing::Wgsl, true)];
        let digests = ways.map(|(ageing, is_watched)| follow(&operations, &|| fresh(myriad_tests::reference(), ageing, is_watched, has_families)));
        prop_assert!(digests.iter().all(|own| *own == digests[0]));
    }
}

proptest! {
    #![proptest_config(config(3))]

    #[test]
    fn and_so_it_does_on_the_cpu_and_the_gpu(operations in operations(false)) {
        let expected = follow(&operations, &|| fresh(myriad_tests::reference(), Ageing::Rust, false, false));
        for runtime in myriad_tests::fast_devices() {
            prop_assert_eq!(&follow(&operations, &|| fresh(runtime, Ageing::Wgsl, false, false)), &expected);
        }
    }
}
