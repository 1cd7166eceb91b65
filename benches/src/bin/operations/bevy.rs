//! `bevy_ecs`, through its batches and contiguous queries, and without change detection.

use std::marker::PhantomData;

use bevy_ecs::change_detection::{ContiguousMut, DetectChangesMut};
use bevy_ecs::component::StorageType;
use bevy_ecs::prelude::{Component, Entity, Query, QueryState, Schedule, World};
use bevy_ecs::schedule::SingleThreadedExecutor;
use myriad::Runtime;

use crate::{Position, Subject, Velocity, body, moved};

#[derive(Component)]
#[repr(transparent)]
struct Own<T: Send + Sync + 'static>(T);

#[derive(Component, Default)]
pub struct TableHeat(#[expect(dead_code, reason = "it is only stored")] f32);

/// What bevy advises for a component that comes and goes.
#[derive(Component, Default)]
#[component(storage = "SparseSet")]
pub struct SparseHeat(#[expect(dead_code, reason = "it is only stored")] f32);

type Moving = (&'static mut Own<Position>, &'static Own<Velocity>);

/// There are two ways to reach one entity, so each `H` also tries one of those.
pub struct Bevy<H> {
    world: World,
    query: QueryState<Moving>,
    schedule: Schedule,
    heat: PhantomData<H>,
}

fn bundle(at: usize) -> (Own<Position>, Own<Velocity>) {
    let (position, velocity) = body(at);
    (Own(position), Own(velocity))
}

fn advance<const IS_LIMITED: bool>(
    (positions, velocities): (ContiguousMut<Own<Position>>, &[Own<Velocity>]),
) {
    let positions = ContiguousMut::bypass_change_detection_split(positions).0;
    positions
        .iter_mut()
        .zip(velocities)
        .for_each(|(own, speed)| own.0.0 = moved::<IS_LIMITED>(own.0.0, speed.0.0));
}

impl<H: Component + Default> Subject for Bevy<H> {
    type Id = Entity;

    fn new(_: &Runtime) -> Self {
        let (mut world, mut schedule) = (World::new(), Schedule::default());
        schedule.set_executor(SingleThreadedExecutor::new());
        Self { query: world.query(), world, schedule, heat: PhantomData }
    }

    fn spawn_all(&mut self, count: usize) -> Vec<Entity> {
        self.world.spawn_batch((0..count).map(bundle)).collect()
    }

    #[inline]
    fn spawn(&mut self, at: usize) -> Entity {
        self.world.spawn(bundle(at)).id()
    }

    fn spawn_by_command(&mut self, count: usize) -> Vec<Entity> {
        let mut commands = self.world.commands();
        let ids = (0..count).map(|at| commands.spawn(bundle(at)).id()).collect();
        self.world.flush();
        ids
    }

    fn move_each(&mut self) {
        self.query.iter_mut(&mut self.world).for_each(|(mut own, speed)| {
            let own = own.bypass_change_detection();
            own.0.0 = moved::<false>(own.0.0, speed.0.0);
        });
    }

    fn despawn_all(&mut self, ids: &[Entity]) {
        let despawn = |id: &Entity| self.world.despawn_no_free(*id).expect("it lives");
        let freed: Vec<Entity> = ids.iter().rev().map(despawn).collect();
        self.world.entity_allocator_mut().free_many(&freed);
    }

    fn heat_all(&mut self, ids: &[Entity]) {
        self.world.insert_batch(ids.iter().map(|id| (*id, H::default())));
    }

    fn cool_all(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|id| _ = self.world.entity_mut(*id).remove::<H>());
    }

    #[inline]
    fn get(&mut self, id: Entity) -> Position {
        match H::STORAGE_TYPE {
            StorageType::Table => self.world.get::<Own<Position>>(id).expect("it lives").0,
            StorageType::SparseSet => self.query.get(&self.world, id).expect("it lives").0.0,
        }
    }

    #[inline]
    fn set(&mut self, id: Entity, position: Position) {
        let mut own = match H::STORAGE_TYPE {
            StorageType::Table => self.world.get_mut(id).expect("it lives"),
            StorageType::SparseSet => self.query.get_mut(&mut self.world, id).expect("it lives").0,
        };
        own.bypass_change_detection().0 = position;
    }

    fn sweep<const IS_LIMITED: bool>(&mut self, times: usize) {
        for _ in 0..times {
            let tables = self.query.contiguous_iter_mut(&mut self.world);
            tables.expect("table storage").for_each(advance::<IS_LIMITED>);
        }
    }

    fn tick<const IS_LIMITED: bool>(&mut self, times: usize) {
        if self.schedule.systems_len() == 0 {
            self.schedule.add_systems(|mut query: Query<Moving>| {
                query.contiguous_iter_mut().expect("table storage").for_each(advance::<IS_LIMITED>);
            });
        }
        (0..times).for_each(|_| self.schedule.run(&mut self.world));
    }
}
