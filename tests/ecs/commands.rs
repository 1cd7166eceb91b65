//! Commands apply in canonical order, move each row once, and are rejected on the receipt.

use myriad::Code;
use myriad::ecs::{Receipt, Refusal};
use myriad::prelude::*;

use crate::support::{A, B, Name, Tag, all_a, empty, on_threads, plugin, refused, world};

fn refusals(receipt: &Receipt) -> Vec<(&str, usize, Refusal)> {
    receipt
        .rejected
        .iter()
        .map(|own| (&*own.command.source, own.command.sequence, own.refusal.clone()))
        .collect()
}

fn apply(world: &mut World, issue: impl FnOnce(&mut Commands)) -> Receipt {
    let mut commands = Commands::new("test");
    issue(&mut commands);
    world.apply(commands).unwrap()
}

#[test]
fn the_last_of_a_removal_and_an_insert_stands_and_neither_moves_a_row() {
    let mut world = empty();
    let [first, second, third] = [(); 3].map(|()| world.spawn(A(1)).unwrap());
    let receipt = apply(&mut world, |commands| {
        commands.remove::<A>(first);
        commands.insert(first, A(7));
        commands.insert(second, A(7));
        commands.remove::<A>(second);
        commands.insert(third, B(1.0));
        commands.remove::<A>(third);
    });
    assert_eq!((receipt.applied, receipt.moves), (6, 0));
    assert_eq!(
        [first, second, third].map(|entity| world.try_get::<A>(entity).unwrap()),
        [Some(A(7)), None, None]
    );
    assert_eq!(world.records(third).unwrap().len(), 1);
    assert_eq!(world.get::<B>(third).unwrap(), B(1.0));
}

#[test]
fn an_insert_on_what_another_system_despawns_is_rejected_in_any_order() {
    for (order, defers, refusal) in
        [(1, false, Refusal::Stale), (1, true, Refusal::Conflict), (-1, true, Refusal::Conflict)]
    {
        let victim = Entity::from_bits(1 << 32);
        let systems = [
            System::new("kill", move |cx| Ok(_ = cx.commands().despawn(victim))).despawns(),
            System::new("mark", move |cx| Ok(_ = cx.commands().insert(victim, Tag)))
                .edits::<Tag>()
                .order(order),
        ];
        let mut world = world(systems.into_iter().fold(plugin(), |plugin, system| {
            plugin.with(if defers { system.deferred() } else { system })
        }));
        assert_eq!(world.spawn(A(0)).unwrap(), victim);
        world.step(1).unwrap();
        assert!(!world.is_alive(victim).unwrap());
        assert_eq!(
            world.receipts().iter().flat_map(refusals).collect::<Vec<_>>(),
            [("mark", 0, refusal)]
        );
    }
}

#[test]
fn a_stale_id_is_a_clear_error_even_when_its_slot_is_used_again() {
    let mut world = empty();
    let dead = world.spawn(A(1)).unwrap();
    world.despawn(dead).unwrap();
    let heir = world.spawn(A(2)).unwrap();
    assert_eq!(heir.to_bits() as u32, dead.to_bits() as u32);
    for outcome in [
        world.get::<A>(dead).map(drop),
        world.set(dead, A(3)),
        world.insert(dead, Tag),
        world.remove::<A>(dead).map(drop),
        world.despawn(dead),
        world.despawn_batch(&[heir, dead]),
        world.set_parent(heir, dead),
    ] {
        refused(outcome, Code::StaleEntity, &["0v1"]);
    }
    refused(world.get::<B>(heir), Code::MissingComponent, &["0v2", "`B`"]);
    refused(world.set(heir, B(1.0)), Code::MissingComponent, &["`B`"]);
    assert_eq!(all_a(&mut world), [2]);
}

#[test]
fn revisions_preconditions_and_keys_guard_commands() {
    let mut world = empty();
    let entity = world.spawn((A(1), Name("x".into()))).unwrap();
    let old = world.revision(entity).unwrap();
    world.set(entity, Name("y".into())).unwrap();
    let current = world.revision(entity).unwrap();
    let receipt = apply(&mut world, |commands| {
        commands.set(entity, A(2)).expecting(old);
        commands.set(entity, A(3)).expecting(current).once("three");
        commands.set(entity, A(4)).expecting(current).once("four");
        commands.set(entity, A(5)).once("three");
        commands.insert(entity, Tag).only_if::<A>(|a| a.0 == 3).only_without::<Tag>();
        commands.despawn(entity).only_with::<B>();
        commands.despawn(entity).only_without::<Tag>();
        commands.set(entity, B(1.0));
    });
    let expected = [
        (0, Refusal::Stale),
        (2, Refusal::Conflict),
        (3, Refusal::Duplicate),
        (5, Refusal::Precondition("B".into())),
        (6, Refusal::Precondition("Tag".into())),
        (7, Refusal::Missing("B".into())),
    ];
    assert_eq!(refusals(&receipt), expected.map(|(at, refusal)| ("test", at, refusal)));
    assert_eq!((world.get::<A>(entity).unwrap(), world.has::<Tag>(entity).unwrap()), (A(3), true));

    // A key is spent only by a command that was applied, and only for so long.
    let again = |world: &mut World, key| {
        apply(world, |commands| _ = commands.spawn(A(9)).once(key)).spawned[0] != Entity::NONE
    };
    assert_eq!(
        [again(&mut world, "three"), again(&mut world, "four"), again(&mut world, "four")],
        [false, true, false]
    );
    world.step(myriad::ecs::KEY_TICKS - 1).unwrap();
    assert!(!again(&mut world, "three"));
    world.step(1).unwrap();
    assert!(again(&mut world, "three"));
}

#[test]
fn lists_apply_by_source_however_they_arrive() {
    let digests = [["a", "b", "c"], ["c", "a", "b"]].map(|sources| {
        let mut world = empty();
        let lists = sources.map(|source| {
            let mut commands = Commands::new(source);
            commands.spawn(A(source.as_bytes()[0].into()));
            commands
        });
        world.apply_all(lists).unwrap();
        assert_eq!(all_a(&mut world), [97, 98, 99]);
        refused(
            world.apply_all([Commands::new("a"), Commands::new("a")]),
            Code::DuplicateName,
            &["`a`"],
        );
        world.digest().unwrap()
    });
    assert_eq!(digests[0], digests[1]);
}

#[test]
fn births_fill_holes_and_no_row_moves_twice() {
    let mut world = empty();
    let entities = world.spawn_batch((0..6).map(A)).unwrap();
    let receipt = apply(&mut world, |commands| {
        commands.spawn(A(10));
        let brief = commands.spawn(A(11)).pending();
        commands.despawn(brief);
        [4, 0, 2, 2].into_iter().for_each(|at| _ = commands.despawn(entities[at]));
    });
    assert_eq!(
        (all_a(&mut world), receipt.moves, refusals(&receipt)),
        (vec![10, 1, 5, 3], 2, vec![("test", 6, Refusal::Duplicate)])
    );
}

#[test]
fn a_pending_entity_can_be_given_components_and_children_in_its_own_list() {
    let mut world = empty();
    let (mut commands, mut other) = (Commands::new("test"), Commands::new("other"));
    let (parent, child) = (commands.spawn(A(1)).pending(), commands.spawn(A(2)).pending());
    commands.insert(parent, (Tag, Name("mother".into())));
    commands.set_parent(child, parent);
    other.despawn(parent);
    refused(world.apply(other), Code::Usage, &["another list"]);
    let born = world.apply(commands).unwrap().spawned;
    assert_eq!(
        (world.children(born[0]).unwrap(), world.get::<Name>(born[0]).unwrap().0),
        (vec![born[1]], "mother".into())
    );
}

#[test]
fn the_commands_of_a_parallel_system_are_in_the_order_of_its_rows() {
    let digests = [1, 2, 3, 8].map(|threads| {
        let breed = System::each::<&A>("breed", |a, row| match a.0 % 5 {
            0 => _ = row.despawn(),
            1 => {
                let (child, parent) = (row.spawn(A(a.0 + 1)).pending(), row.entity());
                row.commands().set_parent(child, parent);
            }
            _ => {}
        });
        let mut world = on_threads(threads).world(breed.spawns().edits::<ChildOf>()).unwrap();
        world.spawn_batch((0..40_000).map(A)).unwrap();
        world.step(2).unwrap();
        assert_eq!(world.entities(), 48_000);
        world.digest().unwrap()
    });
    assert!(digests.iter().all(|digest| *digest == digests[0]));
}

#[test]
fn a_long_line_of_descendants_dies_at_once_and_cannot_be_made_a_ring() {
    let mut world = empty();
    let line = world.spawn_batch((0..30_000).map(A)).unwrap();
    line.windows(2).for_each(|pair| world.set_parent(pair[1], pair[0]).unwrap());
    refused(world.set_parent(line[0], line[29_999]), Code::InvalidValue, &["descendant of itself"]);
    world.remove::<ChildOf>(line[29_998]).unwrap();
    world.despawn(line[1]).unwrap();
    assert_eq!((world.entities(), world.children(line[0]).unwrap()), (3, vec![]));
}

#[test]
fn a_run_of_like_spawns_does_what_unlike_ones_would() {
    let outcome = |are_alike: bool, last: f32| {
        let mut world = empty();
        let old = world.spawn_batch((0..40).map(|at| (A(at), B(0.0)))).unwrap();
        let mut commands = Commands::new("test");
        old.iter().step_by(3).for_each(|entity| _ = commands.despawn(*entity));
        for at in 0..700 {
            let bundle = (A(at), B([1e-35, at as f32, last][(at as usize).div_ceil(698)]));
            let issued = match are_alike || at % 2 == 0 {
                true => commands.spawn(bundle),
                false => commands.spawn((bundle,)),
            };
            match at {
                5 | 6 | 400 => _ = issued.once("only one of these"),
                20 => {
                    let pending = issued.pending();
                    commands.insert(pending, Tag);
                }
                _ => {}
            }
        }
        let receipt = world.apply(commands).map_err(|error| error.code())?;
        let values = Vec::from_iter(receipt.spawned.iter().map(|own| world.get::<B>(*own).ok()));
        let rejected = Vec::from_iter(refusals(&receipt).iter().map(|refusal| refusal.1));
        Ok((values, rejected, receipt.applied, receipt.spawned, world.digest().unwrap()))
    };
    let alike = outcome(true, -1.0).unwrap();
    assert_eq!([0, 300, 699].map(|at| alike.0[at]), [0.0, 300.0, -1.0].map(|own| Some(B(own))));
    assert_eq!(alike.1, [14 + 6, 15 + 400]);
    assert_eq!(Ok(alike), outcome(false, -1.0));
    assert_eq!(outcome(true, f32::NAN), Err(Code::NonFinite));
}
