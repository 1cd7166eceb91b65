//! Changes that wait for a barrier.

use std::any::TypeId;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use super::definition::{Component, Object};
use super::receipt::Revision;
use super::registry::Key;
use super::{Bundle, Entity};

/// An entity that a command has asked for. Later commands of the same list can be about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pending {
    list: u32,
    command: u32,
}

/// What a command is about: an [`Entity`] or a [`Pending`] one.
#[derive(Clone, Copy, Debug)]
pub struct Target(pub(crate) Aim);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Aim {
    Entity(Entity),
    /// What the command at this position spawns.
    Spawned(u32),
    /// The same, until the list knows it for its own.
    Pending(Pending),
}

impl From<Entity> for Target {
    fn from(entity: Entity) -> Self {
        Self(Aim::Entity(entity))
    }
}

impl From<Pending> for Target {
    fn from(pending: Pending) -> Self {
        Self(Aim::Pending(pending))
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Verb {
    Spawn,
    Despawn,
    Insert,
    /// As `Insert`, for an entity that has the component.
    Set,
    Remove,
    /// A write in place that hooks must see. Its items are the value before, and then after.
    Write {
        stamp: u32,
    },
    Adopt {
        parent: Aim,
    },
    Resource,
    Emit,
}

pub(crate) struct Command {
    pub verb: Verb,
    pub target: Aim,
    pub items: Range<usize>,
    /// Above zero, it is a spawn like the one before, and shares its items. Its own words lie so far
    /// past theirs.
    pub shift: usize,
    pub guard: Option<Box<Guard>>,
}

impl Command {
    pub fn is_repeat(&self) -> bool {
        self.shift > 0
    }

    /// Where its words for one of its items are.
    pub fn words(&self, item: &Item) -> Range<usize> {
        item.words.start + self.shift..item.words.end + self.shift
    }
}

pub(crate) type Test = Box<dyn Fn(Value) -> bool + Send + Sync>;

/// What must hold for a command to be applied.
#[derive(Default)]
pub(crate) struct Guard {
    pub revision: Option<Revision>,
    pub key: Option<String>,
    /// The target must have each of these and pass its test, or with no test must lack it.
    pub conditions: Vec<(Key, Option<Test>)>,
}

/// A component that a command names.
pub(crate) struct Item {
    pub key: Key,
    pub words: Range<usize>,
    pub object: Option<Object>,
}

/// A component's value, wherever it is kept.
#[derive(Clone, Copy)]
pub(crate) struct Value<'v> {
    pub words: &'v [u32],
    pub object: Option<&'v Object>,
}

impl Value<'_> {
    pub fn typed<C: Component>(self) -> C {
        let mut words = self.words.iter().copied();
        match self.object.filter(|_| C::IS_SPARSE) {
            Some(object) => object.downcast_ref::<C>().expect("a label has one type").clone(),
            None => C::from_words(&mut || words.next().expect("the layouts agree")),
        }
    }
}

/// A list of changes, which a barrier applies in order.
#[derive(Default)]
pub struct Commands {
    pub(crate) source: Option<Arc<str>>,
    pub(crate) list: Vec<Command>,
    pub(crate) items: Vec<Item>,
    pub(crate) words: Vec<u32>,
    /// Tells its pending entities from those of any other list. Zero until it has one.
    serial: u32,
    /// If the last command spawns a plain bundle: its type, and where its items' words begin.
    last_spawn: Option<(TypeId, usize)>,
}

impl Commands {
    /// An empty list, for [`super::World::apply`]. Lists apply in the order of their sources' names.
    pub fn new(source: &str) -> Self {
        Self::from_source(source.into())
    }

    pub(crate) fn from_source(source: Arc<str>) -> Self {
        Self { source: Some(source), ..Self::default() }
    }

    pub(crate) fn named(self, source: &Arc<str>) -> Self {
        Self { source: (!self.is_empty()).then(|| source.clone()), ..self }
    }

    /// How many commands it has: the `sequence` in the id of the next.
    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Adds an entity. If the bundle has a kind's tag, the kind's prefab gives the rest.
    #[inline]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Issued<'_> {
        let (own_type, start) = (TypeId::of::<B>(), self.words.len());
        match (self.last_spawn, self.list.last()) {
            (Some((last_type, first)), Some(last)) if last_type == own_type && first < start => {
                let (items, shift) = (last.items.clone(), start - first);
                bundle.write(&mut |word| self.words.push(word));
                self.list.push(Command { items, shift, guard: None, ..*last });
            }
            _ => {
                self.issue(Verb::Spawn, Entity::NONE, |own| bundle.hand_to(own));
                self.last_spawn = B::IS_PLAIN.then_some((own_type, start));
            }
        }
        Issued(self)
    }

    /// Adds an entity of a kind, with the bundle in place of, or beside, its prefab's components.
    pub fn spawn_kind(&mut self, kind: &str, bundle: impl Bundle) -> Issued<'_> {
        self.issue(Verb::Spawn, Entity::NONE, |own| {
            own.add_words(kind.into(), &[]);
            bundle.hand_to(own);
        })
    }

    /// Removes an entity, and all its descendants.
    #[inline]
    pub fn despawn(&mut self, target: impl Into<Target>) -> Issued<'_> {
        self.issue(Verb::Despawn, target, |_| {})
    }

    /// Gives an entity components, or new values of them.
    #[inline]
    pub fn insert(&mut self, target: impl Into<Target>, bundle: impl Bundle) -> Issued<'_> {
        self.issue(Verb::Insert, target, |own| bundle.hand_to(own))
    }

    /// As [`Commands::insert`], but it is rejected unless the entity has them already.
    pub fn set(&mut self, target: impl Into<Target>, bundle: impl Bundle) -> Issued<'_> {
        self.issue(Verb::Set, target, |own| bundle.hand_to(own))
    }

    /// Takes a component from an entity, if it has it.
    #[inline]
    pub fn remove<C: Component>(&mut self, target: impl Into<Target>) -> Issued<'_> {
        self.remove_key(target, Key::of::<C>())
    }

    /// As [`Commands::remove`], by name.
    #[inline]
    pub fn remove_key(&mut self, target: impl Into<Target>, key: impl Into<Key>) -> Issued<'_> {
        self.issue(Verb::Remove, target, |own| own.add_words(key.into(), &[]))
    }

    /// Makes one entity the child of another.
    pub fn set_parent(
        &mut self,
        child: impl Into<Target>,
        parent: impl Into<Target>,
    ) -> Issued<'_> {
        let parent = self.aim(parent.into());
        self.issue(Verb::Adopt { parent }, child, |own| {
            own.add_value(super::ChildOf { parent: Entity::NONE })
        })
    }

    /// Gives resources new values.
    pub fn set_resource(&mut self, resources: impl Bundle) -> Issued<'_> {
        self.issue(Verb::Resource, Entity::NONE, |own| resources.hand_to(own))
    }

    /// Sends an event.
    #[inline]
    pub fn emit(&mut self, event: impl Bundle) -> Issued<'_> {
        self.issue(Verb::Emit, Entity::NONE, |own| event.hand_to(own))
    }

    #[inline]
    pub(crate) fn issue(
        &mut self,
        verb: Verb,
        target: impl Into<Target>,
        add_items: impl FnOnce(&mut Self),
    ) -> Issued<'_> {
        let (first, target) = (self.items.len(), self.aim(target.into()));
        add_items(self);
        self.list.push(Command {
            verb,
            target,
            items: first..self.items.len(),
            shift: 0,
            guard: None,
        });
        self.last_spawn = None;
        Issued(self)
    }

    #[inline]
    fn aim(&self, Target(aim): Target) -> Aim {
        match aim {
            Aim::Pending(Pending { list, command }) if list == self.serial => Aim::Spawned(command),
            other => other,
        }
    }

    #[inline]
    pub(crate) fn add_value<C: Component>(&mut self, value: C) {
        let first = self.words.len();
        value.to_words(&mut |word| self.words.push(word));
        let object = C::IS_SPARSE.then(|| Arc::new(value) as Object);
        self.items.push(Item { key: Key::of::<C>(), words: first..self.words.len(), object });
    }

    #[inline]
    pub(crate) fn add_words(&mut self, key: Key, words: &[u32]) {
        self.add_item(key, Value { words, object: None });
    }

    #[inline]
    pub(crate) fn add_item(&mut self, key: Key, value: Value) {
        let first = self.words.len();
        self.words.extend_from_slice(value.words);
        self.items.push(Item {
            key,
            words: first..self.words.len(),
            object: value.object.cloned(),
        });
    }

    /// The value of an item, for the first command that has it.
    pub(crate) fn value<'v>(&'v self, item: &'v Item) -> Value<'v> {
        Value { words: &self.words[item.words.clone()], object: item.object.as_ref() }
    }

    /// Adds another list's commands after its own.
    pub(crate) fn append(&mut self, other: Self) {
        let (commands, items, words) = (self.list.len() as u32, self.items.len(), self.words.len());
        let shifted = |aim| {
            if let Aim::Spawned(command) = aim { Aim::Spawned(command + commands) } else { aim }
        };
        self.list.extend(other.list.into_iter().map(|command| Command {
            verb: if let Verb::Adopt { parent } = command.verb {
                Verb::Adopt { parent: shifted(parent) }
            } else {
                command.verb
            },
            target: shifted(command.target),
            items: command.items.start + items..command.items.end + items,
            ..command
        }));
        self.last_spawn = None;
        self.items.extend(
            other.items.into_iter().map(|item| Item {
                words: item.words.start + words..item.words.end + words,
                ..item
            }),
        );
        self.words.extend(other.words);
    }

    /// Takes its events out, as a list of their own.
    pub(crate) fn take_events(&mut self) -> Self {
        let mut events = Self { source: self.source.clone(), ..Self::default() };
        for command in self.list.iter_mut().filter(|command| matches!(command.verb, Verb::Emit)) {
            // The command stays, with nothing to send, so that the others keep their ids.
            let items = &self.items[std::mem::take(&mut command.items)];
            let value =
                |item: &Item| Value { words: &self.words[item.words.clone()], object: None };
            events.issue(Verb::Emit, Entity::NONE, |own| {
                items.iter().for_each(|item| own.add_item(item.key.clone(), value(item)))
            });
            events.list.last_mut().expect("it was issued").guard = command.guard.take();
        }
        events
    }
}

/// The command that was issued last. Conditions are tested when its turn comes, and one that fails
/// puts a rejection on the receipt.
pub struct Issued<'c>(&'c mut Commands);

impl Issued<'_> {
    fn guard(&mut self) -> &mut Guard {
        self.0.list.last_mut().expect("it was issued").guard.get_or_insert_default()
    }

    /// What it spawns, or else what it is about.
    pub fn pending(self) -> Pending {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        while self.0.serial == 0 {
            self.0.serial = NEXT.fetch_add(1, Ordering::Relaxed);
        }
        Pending { list: self.0.serial, command: self.0.list.len() as u32 - 1 }
    }

    /// It is applied only if its target is still as it was at this revision.
    pub fn expecting(mut self, revision: Revision) -> Self {
        self.guard().revision = Some(revision);
        self
    }

    /// It is applied only if no command with this key has been, in the last [`super::KEY_TICKS`] ticks.
    pub fn once(mut self, key: impl Into<String>) -> Self {
        self.guard().key = Some(key.into());
        self
    }

    /// It is applied only if its target has a component, whose value passes the test.
    pub fn only_if<C: Component>(
        mut self,
        test: impl Fn(&C) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.guard()
            .conditions
            .push((Key::of::<C>(), Some(Box::new(move |value| test(&value.typed())))));
        self
    }

    /// It is applied only if its target has a component.
    pub fn only_with<C: Component>(self) -> Self {
        self.only_if::<C>(|_| true)
    }

    /// It is applied only if its target lacks a component.
    pub fn only_without<C: Component>(mut self) -> Self {
        self.guard().conditions.push((Key::of::<C>(), None));
        self
    }
}

impl std::fmt::Debug for Commands {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Commands").field("source", &self.source).field("len", &self.len()).finish()
    }
}
