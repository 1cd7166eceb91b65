//! `bevy_ecs`, through contiguous queries and without change detection, which no system reads.

use std::hint::black_box;

use bevy_ecs::change_detection::ContiguousMut;
use bevy_ecs::prelude::{Entity, IntoScheduleConfigs, Query, QueryState, Schedule, World};
use bevy_ecs::schedule::{SingleThreadedExecutor, SystemSet};
use bevy_ecs::system::ScheduleSystem;
use bevy_tasks::ComputeTaskPool;

use super::{Bundle, Component, Ecs, Herd, TASK_ROWS};

/// A world and its schedule.
pub struct Bevy {
    world: World,
    schedule: Schedule,
}

/// A system's place in the schedule.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
struct Place(usize);

impl Default for Bevy {
    fn default() -> Self {
        let mut schedule = Schedule::default();
        // Each system fills every thread, so running several at once would only add overhead.
        schedule.set_executor(SingleThreadedExecutor::new());
        Self { world: World::new(), schedule }
    }
}

impl Bevy {
    fn append<M>(&mut self, system: impl IntoScheduleConfigs<ScheduleSystem, M>) {
        let earlier = self.schedule.systems_len();
        self.schedule.add_systems(system.in_set(Place(earlier + 1)).after(Place(earlier)));
    }
}

fn untracked<T>(column: ContiguousMut<'_, T>) -> &mut [T] {
    ContiguousMut::bypass_change_detection_split(column).0
}

/// Bevy's own parallel iterators do not count the calling thread, and with one worker beside it
/// they run in sequence. This uses both.
fn in_parallel<T: Send>(tasks: impl Iterator<Item = T>, work: impl Fn(T) + Sync) {
    let work = &work;
    ComputeTaskPool::get().scope(|scope| {
        tasks.for_each(|task| scope.spawn(async move { work(task) }));
    });
}

/// A few tasks for each thread, since bevy allocates for every task.
fn task_rows(rows: usize) -> usize {
    rows.div_ceil(4 * (ComputeTaskPool::get().thread_num() + 1)).max(TASK_ROWS)
}

impl Ecs for Bevy {
    fn spawn<B: Bundle>(&mut self, bundles: impl ExactSizeIterator<Item = B>) {
        self.world.spawn_batch(bundles);
    }

    fn add_system<W: Component>(&mut self, rule: impl Fn(&mut [W]) + Send + Sync + 'static) {
        self.append(move |mut query: Query<&mut W>| {
            let tables = query.contiguous_iter_mut().expect("table storage").map(untracked);
            in_parallel(
                tables.flat_map(|column| column.chunks_mut(task_rows(column.len()))),
                &rule,
            );
        });
    }

    fn add_reading_system<W: Component, R: Component>(
        &mut self,
        rule: impl Fn(&mut [W], &[R]) + Send + Sync + 'static,
    ) {
        self.append(move |mut query: Query<(&mut W, &R)>| {
            let tables = query.contiguous_iter_mut().expect("table storage");
            let tasks = tables.flat_map(|(written, read)| {
                let rows = task_rows(read.len());
                untracked(written).chunks_mut(rows).zip(read.chunks(rows))
            });
            in_parallel(tasks, |(written, read)| rule(written, read));
        });
    }

    fn run(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.schedule.run(&mut self.world));
    }

    fn values<T: Component>(&mut self) -> Vec<T> {
        self.world.query::<&T>().iter(&self.world).copied().collect()
    }
}

/// A world with one table.
pub struct BevyHerd<T: Component> {
    world: World,
    query: QueryState<(Entity, &'static mut T)>,
    doomed: Vec<Entity>,
}

impl<T: Component> Default for BevyHerd<T> {
    fn default() -> Self {
        let mut world = World::new();
        Self { query: world.query(), world, doomed: Vec::new() }
    }
}

impl<T: Component> Herd<T> for BevyHerd<T> {
    fn with_rows<R>(&mut self, visit: impl FnOnce(&mut [T]) -> R) -> R {
        let mut tables = self.query.contiguous_iter_mut(&mut self.world).expect("table storage");
        visit(tables.next().map_or(&mut [], |(_, column)| untracked(column)))
    }

    fn spawn(&mut self, newborn: &[T]) {
        self.world.spawn_batch(newborn.iter().copied());
    }

    fn despawn(&mut self, rows: &[u32]) {
        let Self { world, query, doomed } = self;
        let table = query.contiguous_iter_mut(world).expect("table storage").next();
        let entities = table.map_or(&[][..], |(entities, _)| entities);
        doomed.clear();
        doomed.extend(rows.iter().map(|&row| entities[row as usize]));
        // A prefetch: these cache misses overlap, while those of successive despawns would not.
        for &entity in &*doomed {
            black_box(world.entities().contains_spawned(entity));
        }
        for entity in doomed.iter_mut().rev() {
            *entity = world.despawn_no_free(*entity).expect("listed once");
        }
        world.entity_allocator_mut().free_many(doomed);
        // Bevy keeps a message for each despawn until this is called.
        world.clear_trackers();
    }
}
