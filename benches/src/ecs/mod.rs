//! What a model asks of a peer, and each peer's fastest way to give it.

mod bevy;
mod flecs;
mod hecs;
mod plain;

use bevy_ecs::bundle::NoBundleEffect;
use bevy_ecs::component::Mutable;
use flecs_ecs::core::{ComponentId, ComponentType, DataComponent, Struct};

pub use self::bevy::{Bevy, BevyHerd};
pub use self::flecs::{Flecs, FlecsBundle, FlecsHerd};
pub use self::hecs::{Hecs, HecsHerd};

/// The rows in one task of a parallel loop.
pub(crate) const TASK_ROWS: usize = 16_384;
/// Spawns or despawns in a row: few enough for their records to stay in the nearest cache.
const BATCH: usize = 256;

/// Declares structs as components of every ECS.
macro_rules! components {
    ($($item:item)*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
        #[derive(bevy_ecs::component::Component, flecs_ecs::macros::Component)]
        #[repr(C)]
        $item
    )*};
}
pub(crate) use components;

/// A component of every ECS.
pub trait Component:
    bytemuck::Pod
    + Default
    + bevy_ecs::component::Component<Mutability = Mutable>
    + ComponentId<UnderlyingType = Self>
    + ComponentType<Struct>
    + DataComponent
{
}

impl<T> Component for T where
    T: bytemuck::Pod
        + Default
        + bevy_ecs::component::Component<Mutability = Mutable>
        + ComponentId<UnderlyingType = T>
        + ComponentType<Struct>
        + DataComponent
{
}

/// A tuple of components that every ECS can spawn.
pub trait Bundle:
    bevy_ecs::bundle::Bundle<Effect: NoBundleEffect> + ::hecs::Bundle + FlecsBundle
{
}

impl<T> Bundle for T where
    T: bevy_ecs::bundle::Bundle<Effect: NoBundleEffect> + ::hecs::Bundle + FlecsBundle
{
}

/// A world whose systems run in the order in which they were added, each on all threads.
///
/// A rule gets whole slices of its columns, so that it can vectorise.
pub trait Ecs: Default + 'static {
    /// Adds entities of one archetype.
    fn spawn<B: Bundle>(&mut self, bundles: impl ExactSizeIterator<Item = B>);

    /// Adds a system that writes one component.
    fn add_system<W: Component>(&mut self, rule: impl Fn(&mut [W]) + Send + Sync + 'static);

    /// Adds a system that writes one component and reads another.
    fn add_reading_system<W: Component, R: Component>(
        &mut self,
        rule: impl Fn(&mut [W], &[R]) + Send + Sync + 'static,
    );

    /// Runs every system, `ticks` times over.
    fn run(&mut self, ticks: u32);

    /// Every value of a component, in no particular order.
    fn values<T: Component>(&mut self) -> Vec<T>;
}

/// A world of entities that each have the one component `T`. Every ECS pays for each component on
/// each spawn and despawn, so one is fastest.
pub trait Herd<T: Component>: Default + Send + 'static {
    /// Whether a row belongs to an entity, and so must keep its values.
    const HAS_IDS: bool = true;

    /// Lends out all the entities as one slice.
    fn with_rows<R>(&mut self, visit: impl FnOnce(&mut [T]) -> R) -> R;

    /// Adds entities after the last row.
    fn spawn(&mut self, newborn: &[T]);

    /// Removes the entities in some ascending rows. The last of them goes first, so that a hole is
    /// never filled by an entity that is about to go, and no earlier row moves.
    fn despawn(&mut self, rows: &[u32]);

    /// Applies a tick's deaths, given as ascending rows, and its births, in alternating batches.
    ///
    /// What costs is missing the cache on the record of each entity. In this order a spawn reuses
    /// a record that the last batch freed, and a despawn fills its row with an entity just spawned,
    /// so only the record of the dead entity is cold.
    fn turn_over(&mut self, dead: &[u32], newborn: &[T]) {
        let mut births = newborn.chunks(BATCH);
        for deaths in dead.rchunks(BATCH) {
            if let Some(batch) = births.next() {
                self.spawn(batch);
            }
            self.despawn(deaths);
        }
        births.for_each(|batch| self.spawn(batch));
    }

    /// Spawns and despawns entities that were born and died within a tick.
    fn pass_through(&mut self, short_lived: &[T]) {
        let first = self.with_rows(|rows| rows.len() as u32);
        let rows: [u32; BATCH] = std::array::from_fn(|offset| first + offset as u32);
        for batch in short_lived.chunks(BATCH) {
            self.spawn(batch);
            self.despawn(&rows[..batch.len()]);
        }
    }
}
