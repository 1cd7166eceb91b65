//! `hecs`, through its archetypes' columns. It has no scheduler, and leaves threads to rayon.

use std::marker::PhantomData;

use hecs::{Archetype, Entity, World};
use rayon::prelude::*;

use super::{Bundle, Component, Ecs, Herd, TASK_ROWS};
use crate::threads::on_pool;

type System = Box<dyn Fn(&Archetype) + Send + Sync>;

/// A world and its systems.
#[derive(Default)]
pub struct Hecs {
    world: World,
    systems: Vec<System>,
}

impl Ecs for Hecs {
    fn spawn<B: Bundle>(&mut self, bundles: impl ExactSizeIterator<Item = B>) {
        self.world.spawn_batch(bundles);
    }

    fn add_system<W: Component>(&mut self, rule: impl Fn(&mut [W]) + Send + Sync + 'static) {
        self.systems.push(Box::new(move |archetype| {
            if let Some(mut written) = archetype.get::<&mut W>() {
                written.par_chunks_mut(TASK_ROWS).for_each(&rule);
            }
        }));
    }

    fn add_reading_system<W: Component, R: Component>(
        &mut self,
        rule: impl Fn(&mut [W], &[R]) + Send + Sync + 'static,
    ) {
        self.systems.push(Box::new(move |archetype| {
            if let Some((mut written, read)) = archetype.get::<&mut W>().zip(archetype.get::<&R>())
            {
                let tasks = written.par_chunks_mut(TASK_ROWS).zip(read.par_chunks(TASK_ROWS));
                tasks.for_each(|(written, read)| rule(written, read));
            }
        }));
    }

    fn run(&mut self, ticks: u32) {
        on_pool(|| {
            for system in (0..ticks).flat_map(|_| &self.systems) {
                self.world.archetypes().for_each(system);
            }
        });
    }

    fn values<T: Component>(&mut self) -> Vec<T> {
        self.world.query_mut::<&T>().into_iter().copied().collect()
    }
}

/// A world with one archetype.
#[derive(Default)]
pub struct HecsHerd<T> {
    world: World,
    doomed: Vec<Entity>,
    component: PhantomData<T>,
}

impl<T: Component> Herd<T> for HecsHerd<T> {
    fn with_rows<R>(&mut self, visit: impl FnOnce(&mut [T]) -> R) -> R {
        let mut column = self.world.archetypes().find_map(|archetype| archetype.get::<&mut T>());
        visit(column.as_deref_mut().unwrap_or_default())
    }

    fn spawn(&mut self, newborn: &[T]) {
        self.world.spawn_batch(newborn.iter().map(|&row| (row,)));
    }

    #[allow(unsafe_code, reason = "hecs has no safe way from a row to its entity")]
    fn despawn(&mut self, rows: &[u32]) {
        let Self { world, doomed, .. } = self;
        let archetype = world.archetypes().find(|archetype| archetype.has::<T>());
        let ids = archetype.map_or(&[][..], Archetype::ids);
        // This also prefetches the entities' records.
        // SAFETY: an id in an archetype is that of a living entity.
        let entity = |&row: &u32| unsafe { world.find_entity_from_id(ids[row as usize]) };
        doomed.extend(rows.iter().map(entity));
        for entity in doomed.drain(..).rev() {
            world.despawn(entity).expect("listed once");
        }
    }
}
