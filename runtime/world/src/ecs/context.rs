//! What a Rust system is given.

use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};

use myriad_kernel::{Code, Error, Result};

use super::barrier::label_of;
use super::commands::{Aim, Commands, Value, Verb};
use super::permit::undeclared;
use super::query::{Fetch, Query};
use super::registry::{Key, LabelId, Naming, Use};
use super::store::{Entry, Location, WORLD, write_row};
use super::view::View;
use super::{Bundle, Component, Entity, Issued, Random};

/// The error for a system, hook or observer to return when it cannot go on.
pub fn failure(message: impl std::fmt::Display) -> Error {
    Error::new(Code::SystemFailed, message.to_string())
        .help("mend what it complains of; a system can also be given an `on_failure`")
}

/// Runs a user's code, and makes a panic its error.
pub(super) fn catch<T>(who: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic
            .downcast_ref::<&str>()
            .copied()
            .or(panic.downcast_ref::<String>().map(String::as_str));
        Err(failure(format!("{who} panicked: {}", text.unwrap_or("with no message"))))
    })
}

/// One run of a Rust system: a [`View`], with the means to change what the system has declared.
pub struct Context<'w> {
    pub(super) view: View<'w>,
    pub(super) commands: Commands,
    /// The writes in place that hooks or observers wait for.
    pub(super) writes: Commands,
}

impl<'w> Deref for Context<'w> {
    type Target = View<'w>;

    fn deref(&self) -> &View<'w> {
        &self.view
    }
}

impl<'w> Context<'w> {
    pub(super) fn new(view: View<'w>) -> Self {
        Self { view, commands: Commands::default(), writes: Commands::default() }
    }

    /// The entities, or the cells, that have some components.
    pub fn query<Q: Fetch>(&mut self) -> Query<'_, 'w, Q> {
        Query::of_context(self)
    }

    /// What the system leaves for its barrier.
    pub fn commands(&mut self) -> &mut Commands {
        &mut self.commands
    }

    /// Writes a component that an entity has, in place. It can also be a [`super::Record`].
    pub fn set(&mut self, entity: Entity, components: impl Bundle) -> Result<()> {
        let location = self.store.locate(entity)?;
        self.write_all(entity, location, components)
    }

    /// Writes a resource, in place.
    pub fn set_resource(&mut self, resources: impl Bundle) -> Result<()> {
        self.write_all(Entity::NONE, Location::new(WORLD, 0), resources)
    }

    fn write_all(&mut self, entity: Entity, location: Location, bundle: impl Bundle) -> Result<()> {
        let mut values = Commands::default();
        bundle.hand_to(&mut values);
        for item in &values.items {
            let Some(label) = self.registry.find(&item.key)? else {
                let name = item.key.definition()?.name().to_owned();
                return Err(if self.permit.is_unlimited {
                    entity.lacks(&name)
                } else {
                    undeclared(self.name, "writes", &name)
                });
            };
            self.permit.check_write(self.name, self.registry, label)?;
            let (own, words) = (&self.view.registry[label], &mut values.words[item.words.clone()]);
            own.definition.admit(words, self.store.slots)?;
            let before = self
                .store
                .held(self.registry, entity, location, label)?
                .ok_or_else(|| entity.lacks(own.name()))?;
            let object = item
                .object
                .clone()
                .or_else(|| own.is_sparse().then(|| std::sync::Arc::new(words.to_vec()) as _));
            let after = Value { words, object: object.as_ref() };
            let differs = (own.is_tracked || own.reactions.watches_writes())
                && own.definition.differ(before.value(), after)?;
            let is_watched = own.reactions.watches_writes() && own.usage != Use::Resource;
            if is_watched && differs {
                log_write(
                    &mut self.writes,
                    entity,
                    label,
                    [before.value(), after],
                    self.view.stamp,
                );
            }
            self.overwrite(
                entity,
                location,
                label,
                after,
                (differs && !is_watched).then_some(self.stamp),
            );
        }
        Ok(())
    }

    /// Writes a value over one that is there, and with `stamp` says that it has changed.
    fn overwrite(
        &self,
        entity: Entity,
        location: Location,
        label: LabelId,
        value: Value,
        stamp: Option<u32>,
    ) {
        let ((table, row), now) = (location.split(), self.store.now);
        if let Some(part) = self.store.tables[table].part(label) {
            return write_row(
                &mut part.values.borrow_mut(),
                row,
                value.words,
                |_| [None, stamp],
                now,
            );
        }
        let mut set = self.store.sparse[&label].borrow_mut();
        let Entry { value: own, stamps } = set.entries.get_mut(&entity).expect("it has one");
        (*own, stamps[1]) =
            (value.object.expect("it is sparse").clone(), stamp.unwrap_or(stamps[1]));
        set.touch(entity, now);
    }

    /// Takes back the writes that hooks must see, so that the barrier can make them in turn.
    pub(super) fn hold_back_writes(&mut self) {
        for command in self.writes.list.iter().rev() {
            let (Aim::Entity(entity), before) = (command.target, command.items.start) else {
                unreachable!("a write is to a row")
            };
            let location = self.store.locate(entity).expect("nothing dies while a system runs");
            self.overwrite(
                entity,
                location,
                label_of(&self.writes, before),
                self.writes.value(&self.writes.items[before]),
                None,
            );
        }
    }
}

/// Notes a write in place, from one value to another.
pub(super) fn log_write(
    writes: &mut Commands,
    entity: Entity,
    label: LabelId,
    values: [Value; 2],
    stamp: u32,
) {
    writes.issue(Verb::Write { stamp }, entity, |own| {
        values.into_iter().for_each(|value| own.add_item(Key(Naming::Label(label)), value))
    });
}

/// One row of a query: a [`View`], with what a WGSL system can do on its row. Commands are in the
/// order of the rows, however many threads ran them.
pub struct Row<'r, 'w> {
    pub(super) view: &'r View<'w>,
    pub(super) commands: &'r mut Commands,
    pub(super) error: &'r mut Option<Error>,
    /// Empty for cells.
    pub(super) ids: [&'r [u32]; 2],
    /// The row, within `ids` and within its table.
    pub(super) at: [usize; 2],
    pub(super) random: Option<Random>,
}

impl<'w> Deref for Row<'_, 'w> {
    type Target = View<'w>;

    fn deref(&self) -> &View<'w> {
        self.view
    }
}

impl Row<'_, '_> {
    /// Its entity. For a cell it is nobody.
    #[inline]
    pub fn entity(&self) -> Entity {
        Entity::in_columns(self.ids, self.at[0])
    }

    /// For a cell, its number: `x + width * y`. An entity's changes when rows move.
    #[inline]
    pub fn index(&self) -> usize {
        self.at[1]
    }

    /// Its draws.
    #[inline]
    pub fn draws(&mut self) -> &mut Random {
        let subject = if self.ids[0].is_empty() {
            Entity { slot: self.at[1] as u32, generation: 0 }
        } else {
            self.entity()
        };
        self.random.get_or_insert_with(|| self.view.random(subject))
    }

    /// Its next number strictly between 0 and 1.
    #[inline]
    pub fn rand(&mut self) -> f32 {
        self.draws().rand()
    }

    /// What it leaves for the barrier.
    #[inline]
    pub fn commands(&mut self) -> &mut Commands {
        self.commands
    }

    /// Queues a birth.
    #[inline]
    pub fn spawn(&mut self, bundle: impl Bundle) -> Issued<'_> {
        self.commands.spawn(bundle)
    }

    /// Queues its own death.
    #[inline]
    pub fn despawn(&mut self) -> Issued<'_> {
        self.commands.despawn(self.entity())
    }

    /// Queues components for itself.
    #[inline]
    pub fn insert(&mut self, bundle: impl Bundle) -> Issued<'_> {
        self.commands.insert(self.entity(), bundle)
    }

    /// Queues the removal of one of its own components.
    #[inline]
    pub fn remove<C: Component>(&mut self) -> Issued<'_> {
        self.commands.remove::<C>(self.entity())
    }

    /// Queues an event.
    #[inline]
    pub fn emit(&mut self, event: impl Bundle) -> Issued<'_> {
        self.commands.emit(event)
    }

    /// The value, or else `None`, and the query fails. It fails with the error of its first such row.
    #[inline]
    pub fn check<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| _ = self.error.get_or_insert(error)).ok()
    }
}
