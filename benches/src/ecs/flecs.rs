//! flecs, through `flecs_ecs`: systems over whole tables, on its own worker threads.

use std::hint::black_box;

use flecs_ecs::prelude::*;

use super::{Bundle, Component, Ecs, Herd};

/// A tuple of components, which flecs spawns in bulk from a column for each.
pub trait FlecsBundle: Copy {
    /// Adds an entity for each bundle.
    fn spawn_in(world: &World, bundles: &[Self]);
}

macro_rules! flecs_bundle {
    ($($component:ident $place:tt),+) => {
        impl<$($component: Component),+> FlecsBundle for ($($component,)+) {
            fn spawn_in(world: &World, bundles: &[Self]) {
                world
                    .entity_bulk(bundles.len() as u32)
                    $(.set(&bundles.iter().map(|bundle| bundle.$place).collect::<Vec<_>>()))+
                    .build();
            }
        }
    };
}

flecs_bundle!(A 0);
flecs_bundle!(A 0, B 1);
flecs_bundle!(A 0, B 1, C 2);
flecs_bundle!(A 0, B 1, C 2, D 3);
flecs_bundle!(A 0, B 1, C 2, D 3, E 4, F 5);

/// A world and its pipeline.
pub struct Flecs(World);

impl Default for Flecs {
    fn default() -> Self {
        let world = World::new();
        // The count includes the calling thread.
        world.set_threads(rayon::current_num_threads() as i32);
        Self(world)
    }
}

impl Ecs for Flecs {
    fn spawn<B: Bundle>(&mut self, mut bundles: impl ExactSizeIterator<Item = B>) {
        // In pieces, so that the world is not held in memory three times over.
        while bundles.len() > 0 {
            B::spawn_in(&self.0, &bundles.by_ref().take(1 << 16).collect::<Vec<_>>());
        }
    }

    fn add_system<W: Component>(&mut self, rule: impl Fn(&mut [W]) + Send + Sync + 'static) {
        self.0.system::<&mut W>().par_run(move |mut tables| {
            while tables.next() {
                rule(tables.field_mut::<W>(0).as_mut_slice());
            }
        });
    }

    fn add_reading_system<W: Component, R: Component>(
        &mut self,
        rule: impl Fn(&mut [W], &[R]) + Send + Sync + 'static,
    ) {
        self.0.system::<(&mut W, &R)>().par_run(move |mut tables| {
            while tables.next() {
                rule(tables.field_mut::<W>(0).as_mut_slice(), tables.field::<R>(1).as_slice());
            }
        });
    }

    fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            self.0.progress();
        }
    }

    fn values<T: Component>(&mut self) -> Vec<T> {
        let mut values = Vec::new();
        self.0.each::<&T>(|value| values.push(*value));
        values
    }
}

/// A world with one table.
pub struct FlecsHerd<T: Component> {
    // Ahead of the world, which must outlive it.
    query: Query<&'static mut T>,
    world: World,
    doomed: Vec<Entity>,
}

impl<T: Component> Default for FlecsHerd<T> {
    fn default() -> Self {
        let world = World::new();
        // A new world has much spare room, and one benchmark makes thousands of them.
        world.shrink_memory();
        Self { query: world.query::<&mut T>().set_cached().build(), world, doomed: Vec::new() }
    }
}

impl<T: Component> Herd<T> for FlecsHerd<T> {
    fn with_rows<R>(&mut self, visit: impl FnOnce(&mut [T]) -> R) -> R {
        let (mut unused, mut result) = (Some(visit), None);
        self.query.run(|mut tables| {
            while tables.next() {
                let visit = unused.take().expect("one table");
                result = Some(visit(tables.field_mut::<T>(0).as_mut_slice()));
            }
        });
        // A query passes over an empty table.
        result.unwrap_or_else(|| unused.expect("no table was visited")(&mut []))
    }

    fn spawn(&mut self, newborn: &[T]) {
        self.world.entity_bulk(newborn.len() as u32).set(newborn).build();
    }

    fn despawn(&mut self, rows: &[u32]) {
        let Self { query, world, doomed } = self;
        query.run(|mut tables| {
            while tables.next() {
                let entities = tables.entities();
                doomed.extend(rows.iter().map(|&row| entities[row as usize]));
            }
        });
        // A prefetch: these cache misses overlap, while those of successive despawns would not.
        for &entity in &*doomed {
            black_box(world.is_alive(entity));
        }
        for entity in doomed.drain(..).rev() {
            world.entity_from_id(entity).destruct();
        }
    }
}
