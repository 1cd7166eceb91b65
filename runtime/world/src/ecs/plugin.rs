//! A plugin: all that one part of a program adds to a world, as a value.

use std::path::Path;
use std::sync::Arc;

use myriad_kernel::{Layout, Result, SourceFile};
use serde::de::DeserializeOwned;

use super::registry::Key;
use super::restoring::{SparseMigration, decode};
use super::system::key_lists;
use super::{
    Bundle, Clock, Commands, Component, Definition, Hook, Kind, Observer, Pipeline, System, Value,
};
use crate::compiled::Model;
use crate::model::{ModelFiles, Parameters};
use crate::snapshot::Migration;

/// Components, kinds, resources, systems, hooks, observers, clocks, WGSL and other plugins. The
/// order in which they are added makes no difference to a world.
#[derive(Default)]
#[must_use = "a plugin does nothing until a world is given it"]
pub struct Plugin {
    pub(super) name: String,
    pub(super) additions: Vec<Addition>,
    pub(super) components: Vec<Key>,
    pub(super) events: Vec<Key>,
    pub(super) content: Vec<Key>,
    pub(super) reads: Vec<Key>,
    pub(super) writes: Vec<Key>,
    pub(super) edits_entities: bool,
}

#[expect(clippy::large_enum_variant, reason = "a plugin is read once")]
pub(super) enum Addition {
    Plugin(Plugin),
    Model(ModelFiles),
    Code(SourceFile),
    Setting(String, String),
    Parameters(Parameters),
    Profile(myriad_kernel::ir::Profile),
    Stages(Vec<String>),
    Resources(Commands),
    Migration(Result<Migration>),
    SparseMigration(&'static str, u32, SparseMigration),
    Kind(Kind),
    System(System),
    Pipeline(Pipeline),
    Clock(Clock),
    Hook(Hook),
    Observer(Observer),
}

impl Plugin {
    /// An empty plugin.
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// A bundled model by its name, or a model's folder. It may use components that Rust defines.
    pub fn load(model: impl AsRef<Path>) -> Result<Self> {
        ModelFiles::find(model).map(Self::from)
    }

    fn adding(mut self, addition: Addition) -> Self {
        self.additions.push(addition);
        self
    }

    /// Adds a [`System`], [`Pipeline`], [`Clock`], [`Hook`], [`Observer`], [`Kind`], model or plugin.
    pub fn with(self, part: impl Into<Plugin>) -> Self {
        self.adding(Addition::Plugin(part.into()))
    }

    /// Adds WGSL, whose functions [`System::wgsl`] can name. The structs of all the components
    /// that the world knows are declared for it.
    pub fn wgsl(self, code: &str) -> Self {
        let file = SourceFile::new(format!("{}.wgsl", self.name), code);
        self.adding(Addition::Code(file))
    }

    /// Gives a field of a `struct Params` its value, in place of any that a model gives it.
    pub fn set(self, parameter: &str, value: impl ToString) -> Self {
        self.adding(Addition::Setting(parameter.into(), value.to_string()))
    }

    /// Gives the world these values and files, in place of those that its models give.
    pub fn parameters(self, parameters: Parameters) -> Self {
        self.adding(Addition::Parameters(parameters))
    }

    /// Names the stages, in order, in place of the usual five.
    pub fn stages<'s>(self, stages: impl IntoIterator<Item = &'s str>) -> Self {
        self.adding(Addition::Stages(stages.into_iter().map(Into::into).collect()))
    }

    /// Adds resources, with their first values.
    pub fn resource(self, resources: impl Bundle) -> Self {
        let mut values = Commands::default();
        values.spawn(resources);
        self.adding(Addition::Resources(values))
    }

    /// Lets a snapshot that has the version `from` of a hot component be restored. `Old` has the
    /// fields of that version, and `convert` gives the present one.
    pub fn migrate<Old: Value, New: Component>(
        self,
        from: u32,
        convert: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> Self {
        let by_words = move |_: &Parameters, before: &[u32], after: &mut [u32]| {
            let (mut before, mut after) = (before.iter().copied(), after.iter_mut());
            let old = Old::read(&mut || before.next().expect("the layouts agree"));
            let new = super::context::catch("a migration", || Ok(convert(old)))?;
            new.to_words(&mut super::edit::Encoder::new(u32::MAX, |word| {
                *after.next().expect("the layouts agree") = word
            }));
            Ok(())
        };
        let migration = New::definition().and_then(|new| {
            let old = Layout {
                name: new.name().into(),
                ..Definition::hot::<Old>(Default::default(), None)?.layout
            };
            Ok(Migration::of_words(
                [from, new.metadata.version],
                Vec::from_iter((from > 0).then_some(old)),
                new.layout.clone(),
                by_words,
            ))
        });
        self.component::<New>().adding(Addition::Migration(migration))
    }

    /// As [`Plugin::migrate`], for a sparse component.
    pub fn migrate_sparse<Old: DeserializeOwned, New: Component>(
        self,
        from: u32,
        convert: impl Fn(Old) -> New + Send + Sync + 'static,
    ) -> Self {
        let migration: SparseMigration =
            Arc::new(move |bytes| Ok(Arc::new(convert(decode(bytes)?))));
        self.component::<New>().adding(Addition::SparseMigration(New::info().name, from, migration))
    }

    key_lists! {
        /// Makes a component known to WGSL and by name. One that Rust mentions anywhere else is already.
        component, component_key: components;
        /// Adds a type of event. One that a Rust system or a clock mentions is already added.
        event, event_key: events;
        /// Adds a type of interned content.
        content, content_key: content;
        /// Declares that it reads something. Once a plugin declares any access, all its systems,
        /// hooks and observers are held to what it declares.
        reads, reads_key: reads;
        /// Declares that it changes something, in any way, or sends it.
        writes, writes_key: writes;
    }

    /// Declares that it spawns or despawns.
    pub fn spawns(self) -> Self {
        Self { edits_entities: true, ..self }
    }
}

macro_rules! parts {
    ($($ty:ident)*) => {$(
        impl From<$ty> for Plugin {
            fn from(part: $ty) -> Self {
                Self::default().adding(Addition::$ty(part))
            }
        }
    )*};
}

parts!(Kind System Pipeline Clock Hook Observer);

impl From<ModelFiles> for Plugin {
    fn from(files: ModelFiles) -> Self {
        Self::new(&files.name).adding(Addition::Model(files))
    }
}

impl From<&Model> for Plugin {
    fn from(model: &Model) -> Self {
        Self::from(model.files().clone()).adding(Addition::Profile(model.profile()))
    }
}

impl std::fmt::Debug for Plugin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Plugin").field(&self.name).finish()
    }
}
