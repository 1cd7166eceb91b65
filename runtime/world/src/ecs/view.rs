//! What a system sees of the world, and the check that it has declared so.

use std::sync::atomic::{AtomicU64, Ordering};

use myriad_kernel::{Code, Error, Result};
use rayon::ThreadPool;

use super::permit::{Permit, undeclared};
use super::query::{Fetch, Query};
use super::read::Held;
use super::registry::{Key, LabelId, Registry, Use};
use super::store::{Location, Store, WORLD};
use super::{Component, Entity, Interned, Random, Record, Revision};
use crate::model::Parameters;
use crate::model::bookkeeping::ClockWord;
use crate::trace::Tracer;

/// The world as a system may read it. Many threads can use it at once.
pub struct View<'w> {
    pub(super) store: &'w Store,
    pub(super) registry: &'w Registry,
    pub(super) pool: &'w ThreadPool,
    pub(super) tracer: Option<&'w Tracer>,
    pub(super) parameters: &'w Parameters,
    pub(super) name: &'w str,
    pub(super) permit: &'w Permit,
    /// The key of its random stream.
    pub(super) stream: [u32; 4],
    /// What its changes are stamped with.
    pub(super) stamp: u32,
    /// The earliest stamp that is news to it, if it keeps track.
    pub(super) since: Option<u32>,
    pub(super) budget: u32,
    pub(super) spent: AtomicU64,
    pub(super) is_replay: bool,
}

impl<'w> View<'w> {
    /// How many ticks have run: 0 during the first.
    pub fn tick(&self) -> u32 {
        self.store.tick
    }

    /// Within a pipeline, how many rounds have run in this tick.
    pub fn round(&self) -> u32 {
        self.stream[3]
    }

    /// Whether this tick has run before, and is being run again to recover or rewind.
    pub fn is_replay(&self) -> bool {
        self.is_replay
    }

    /// One scalar of `struct Params`, such as `wind.x`.
    pub fn parameter(&self, path: &str) -> Result<f64> {
        let unknown = || {
            Error::new(Code::Parameter, format!("there is no parameter `{path}`"))
                .help("each parameter is a field of `struct Params`")
        };
        self.parameters.get(path).ok_or_else(unknown)
    }

    /// How often a clock has pulsed.
    pub fn pulses(&self, clock: &str) -> Result<u32> {
        self.store.pulses(clock)
    }

    /// The draws of an entity in this run of the system, from the first. With [`Entity::NONE`],
    /// those of the world.
    #[inline]
    pub fn random(&self, subject: Entity) -> Random {
        Random::new(self.stream, subject, self.store.tick)
    }

    /// Counts operations against the system's budget. Past that, the system has failed.
    pub fn spend(&self, operations: u32) -> Result<()> {
        if self.spent.fetch_add(operations.into(), Ordering::Relaxed) + u64::from(operations)
            <= self.budget.into()
        {
            return Ok(());
        }
        Err(Error::new(
            Code::LoopBudget,
            format!("it has spent more than its budget of {} operations", self.budget),
        )
        .help("spread the work over ticks, or give it a larger `Budget`"))
    }

    /// Whether an id is of a living entity.
    pub fn is_alive(&self, entity: Entity) -> bool {
        self.store.directory().find(entity).is_some()
    }

    /// A copy of an entity's component.
    #[inline]
    pub fn get<C: Component>(&self, entity: Entity) -> Result<C> {
        self.try_get(entity)?.ok_or_else(|| entity.lacks(C::info().name))
    }

    /// As [`View::get`], but it is no error for a living entity to lack it.
    #[inline]
    pub fn try_get<C: Component>(&self, entity: Entity) -> Result<Option<C>> {
        Ok(self.held(entity, &Key::of::<C>())?.map(|(held, _)| held.value().typed()))
    }

    /// As [`View::get`], by name.
    pub fn record(&self, entity: Entity, name: &str) -> Result<Record> {
        let (held, label) = self.held(entity, &name.into())?.ok_or_else(|| entity.lacks(name))?;
        Ok(held.into_record(self.registry, label))
    }

    /// Whether an entity has a component, tag or kind.
    pub fn has<C: Component>(&self, entity: Entity) -> Result<bool> {
        Ok(self.held(entity, &Key::of::<C>())?.is_some())
    }

    fn held(&self, entity: Entity, key: &Key) -> Result<Option<(Held, LabelId)>> {
        let (label, location) = (self.readable(key)?, self.store.locate(entity)?);
        let Some(label) = label else { return Ok(None) };
        Ok(self.store.held(self.registry, entity, location, label)?.map(|held| (held, label)))
    }

    /// What an entity is now, for [`super::Issued::expecting`]. It reads all the entity's
    /// components, so only an exclusive system may ask.
    pub fn revision(&self, entity: Entity) -> Result<Revision> {
        if !self.permit.is_unlimited {
            return Err(Error::new(
                Code::SystemAccess,
                format!("`{}` asks for a revision, which reads every component", self.name),
            )
            .help("make it exclusive, or use `only_if`"));
        }
        self.store.revision(self.registry, entity)
    }

    /// A copy of a resource.
    pub fn resource<R: Component>(&self) -> Result<R> {
        let label = self.employed(&Key::of::<R>(), Use::Resource)?;
        let held = self.store.held(self.registry, Entity::NONE, Location::new(WORLD, 0), label)?;
        Ok(held.ok_or_else(|| Entity::NONE.lacks(R::info().name))?.value().typed())
    }

    /// The events of a type since the system last ran, in order.
    pub fn events<E: Component>(&self) -> Result<impl Iterator<Item = E> + use<'w, E>> {
        let channel = self.store.channels.get(&self.employed(&Key::of::<E>(), Use::Event)?);
        let own = channel.and_then(|channel| Some((channel, *channel.seen.get(self.name)?)));
        own.map(|(channel, seen)| channel.typed(seen))
            .ok_or_else(|| undeclared(self.name, "receives", E::info().name))
    }

    /// The interned value that a reference is to.
    pub fn content<T: Component>(&self, reference: Interned<T>) -> Result<T> {
        let label = self
            .readable(&Key::of::<T>())?
            .ok_or_else(|| undeclared(self.name, "reads", T::info().name))?;
        self.store.content(self.registry, label, reference)
    }

    /// An entity's children, by ascending id.
    pub fn children(&self, parent: Entity) -> Result<Vec<Entity>> {
        self.readable(&Key::of::<super::ChildOf>())?;
        self.store.locate(parent).map(|_| self.store.children(parent).collect())
    }

    /// A query that only reads, and so can run within another.
    pub fn scan<Q: Fetch>(&self) -> Query<'_, 'w, Q> {
        Query::of_view(self)
    }

    pub(super) fn readable(&self, key: &Key) -> Result<Option<LabelId>> {
        self.permit.readable(self.name, self.registry, key)
    }

    pub(super) fn employed(&self, key: &Key, usage: Use) -> Result<LabelId> {
        match self.readable(key)? {
            Some(label) => self.registry[label].check_use(usage).map(|()| label),
            None => Err(Entity::NONE.lacks(key.definition()?.name())),
        }
    }
}

impl Store {
    pub(super) fn pulses(&self, clock: &str) -> Result<u32> {
        let unknown = || {
            Error::new(Code::UnknownName, format!("there is no clock `{clock}`"))
                .help("add a `Clock` to a plugin")
        };
        self.named_word(&ClockWord::Pulses.of(clock)).ok_or_else(unknown)
    }
}
