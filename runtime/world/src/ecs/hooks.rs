//! What runs when a component is added, set, replaced or removed.

use std::sync::Arc;

use myriad_kernel::{Code, Error, Result};

use super::commands::{Commands, Value};
use super::definition::Component;
use super::permit::Permit;
use super::registry::{Key, LabelId};
use super::{Entity, Record, World};

/// When a hook or an observer runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// After an entity has gained the component, at birth too.
    Add,
    /// After it has been given a value, the first too.
    Set,
    /// Before a value that it has is overwritten.
    Replace,
    /// Before it loses the component, in death too.
    Remove,
}

pub(crate) type Action = Arc<dyn Fn(&mut Trigger) -> Result<()> + Send + Sync>;
pub(crate) type Validator =
    Arc<dyn Fn(Value, &Arc<super::Definition>) -> Result<(), String> + Send + Sync>;

/// Keeps something true of one component. It has at most one hook for each moment.
#[derive(Clone)]
pub struct Hook {
    pub(crate) key: Key,
    pub(crate) duty: Duty,
}

#[derive(Clone)]
pub(crate) enum Duty {
    React(Moment, Action),
    Validate(Validator),
}

/// Reacts to one component. It can have any number, which run in the order of their names.
#[derive(Clone)]
pub struct Observer {
    pub(crate) name: String,
    pub(crate) hook: Hook,
}

impl Hook {
    /// A hook on a component that is known by its name or definition.
    pub fn new(
        key: impl Into<Key>,
        moment: Moment,
        action: impl Fn(&mut Trigger) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { key: key.into(), duty: Duty::React(moment, Arc::new(action)) }
    }

    /// Blocks each write of a value that `test` refuses, whether by a command, in place or by a
    /// kernel. The reason goes on the receipt.
    pub fn on_validate<C: Component>(
        test: impl Fn(&C) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        Self {
            key: Key::of::<C>(),
            duty: Duty::Validate(Arc::new(move |value, _| test(&value.typed()))),
        }
    }

    /// As [`Hook::on_validate`], for a component that is known by its name or definition.
    pub fn on_validate_record(
        key: impl Into<Key>,
        test: impl Fn(&Record) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        let record = move |value: Value, definition: &Arc<_>| {
            test(&Record { definition: Arc::clone(definition), words: value.words.into() })
        };
        Self { key: key.into(), duty: Duty::Validate(Arc::new(record)) }
    }
}

impl Observer {
    /// An observer of a component that is known by its name or definition.
    pub fn new(
        name: &str,
        key: impl Into<Key>,
        moment: Moment,
        action: impl Fn(&mut Trigger) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), hook: Hook::new(key, moment, action) }
    }
}

macro_rules! moments {
    ($($method:ident $moment:ident)*) => {$(
        impl Hook {
            #[doc = concat!("A hook at [`Moment::", stringify!($moment), "`].")]
            pub fn $method<C: Component>(action: impl Fn(&mut Trigger) -> Result<()> + Send + Sync + 'static) -> Self {
                Self::new(Key::of::<C>(), Moment::$moment, action)
            }
        }

        impl Observer {
            #[doc = concat!("An observer at [`Moment::", stringify!($moment), "`].")]
            pub fn $method<C: Component>(name: &str, action: impl Fn(&mut Trigger) -> Result<()> + Send + Sync + 'static) -> Self {
                Self::new(name, Key::of::<C>(), Moment::$moment, action)
            }
        }
    )*};
}

moments!(on_add Add on_set Set on_replace Replace on_remove Remove);

/// A hook or an observer in a world.
#[derive(Clone)]
pub(crate) struct Reaction {
    pub name: Arc<str>,
    pub is_hook: bool,
    pub moment: Moment,
    pub action: Action,
    pub permit: Arc<Permit>,
}

/// All that waits for one label.
#[derive(Clone, Default)]
pub(crate) struct Reactions {
    /// By name.
    pub list: Arc<[Reaction]>,
    pub validator: Option<Validator>,
    /// Whether it is `ChildOf`, which the barrier itself watches.
    pub is_family: bool,
}

impl Reactions {
    pub fn is_empty(&self) -> bool {
        self.list.is_empty() && self.validator.is_none() && !self.is_family
    }

    pub fn has(&self, moment: Moment) -> bool {
        self.list.iter().any(|reaction| reaction.moment == moment)
    }

    pub fn watches_writes(&self) -> bool {
        self.validator.is_some()
            || self.is_family
            || self.has(Moment::Set)
            || self.has(Moment::Replace)
    }

    pub fn watches_arrivals(&self) -> bool {
        self.watches_writes() || self.has(Moment::Add)
    }

    pub fn watches_removals(&self) -> bool {
        self.is_family || self.has(Moment::Remove)
    }
}

/// What a hook or an observer is given. It sees the world as the commands so far have left it,
/// and what it queues is applied before the barrier's next command.
pub struct Trigger<'t> {
    pub(crate) world: &'t mut World,
    pub(crate) reaction: &'t Reaction,
    pub(crate) entity: Entity,
    pub(crate) label: LabelId,
    pub(crate) incoming: Option<Value<'t>>,
    pub(crate) commands: Commands,
}

impl Trigger<'_> {
    /// The entity concerned.
    pub fn entity(&self) -> Entity {
        self.entity
    }

    /// What it queues.
    pub fn commands(&mut self) -> &mut Commands {
        &mut self.commands
    }

    /// How many ticks have run.
    pub fn tick(&self) -> u32 {
        self.world.tick()
    }

    /// Whether this has happened before, and is being run again to recover or rewind.
    pub fn is_replay(&self) -> bool {
        self.world.is_replay
    }

    /// A component of the entity concerned.
    pub fn value<C: Component>(&mut self) -> Result<C> {
        self.get(self.entity)
    }

    /// At [`Moment::Replace`], the value that is about to be written.
    pub fn incoming<C: Component>(&mut self) -> Result<C> {
        let is_own = self.world.registry.register(&Key::of::<C>())? == self.label;
        let misused = || {
            Error::new(Code::Usage, format!("no `{}` is about to be written", C::info().name))
                .help("only `on_replace` has an incoming value, of its own component")
        };
        self.incoming.filter(|_| is_own).map(Value::typed).ok_or_else(misused)
    }

    /// Whether an id is of a living entity.
    pub fn is_alive(&mut self, entity: Entity) -> Result<bool> {
        self.world.is_alive(entity)
    }

    /// As [`World::get`].
    pub fn get<C: Component>(&mut self, entity: Entity) -> Result<C> {
        self.may_read(&Key::of::<C>())?.get(entity)
    }

    /// As [`World::has`].
    pub fn has<C: Component>(&mut self, entity: Entity) -> Result<bool> {
        self.may_read(&Key::of::<C>())?.has::<C>(entity)
    }

    /// As [`World::record`].
    pub fn record(&mut self, entity: Entity, key: impl Into<Key>) -> Result<Record> {
        let key = key.into();
        self.may_read(&key)?.record(entity, key)
    }

    /// As [`World::resource`].
    pub fn resource<R: Component>(&mut self) -> Result<R> {
        self.may_read(&Key::of::<R>())?.resource()
    }

    /// As [`World::children`].
    pub fn children(&mut self, parent: Entity) -> Result<Vec<Entity>> {
        self.may_read(&Key::of::<super::ChildOf>())?.children(parent)
    }

    fn may_read(&mut self, key: &Key) -> Result<&mut World> {
        let label = self.world.registry.register(key)?;
        if label != self.label {
            self.reaction.permit.check_read(&self.reaction.name, &self.world.registry, label)?;
        }
        Ok(self.world)
    }
}
