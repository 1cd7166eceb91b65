//! The components that one world knows, and how they are found from a type or a name.

use std::collections::BTreeMap;
use std::sync::Arc;

use myriad_kernel::{Code, Error, Result};

use super::definition::{Component, Definition, TypeInfo};
use super::hooks::Reactions;
use crate::model::components::{Metadata, WritePolicy};

/// The most components, tags, kinds, resources and events of one world, together.
const MOST_LABELS: usize = 16_384;

/// A position in the [`Registry`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct LabelId(u16);

impl LabelId {
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// Names a component, tag, kind, resource or event: by its type, its name or its definition.
#[derive(Clone, Debug)]
pub struct Key(pub(crate) Naming);

#[derive(Clone, Debug)]
pub(crate) enum Naming {
    Type(&'static TypeInfo),
    Defined(Arc<Definition>),
    Name(Arc<str>),
    Label(LabelId),
}

impl Key {
    /// The key of a Rust type.
    #[inline]
    pub fn of<C: Component>() -> Self {
        Self(Naming::Type(C::info()))
    }

    pub(crate) fn is_name(&self) -> bool {
        matches!(self.0, Naming::Name(_))
    }

    pub(crate) fn name(&self) -> &str {
        match &self.0 {
            Naming::Type(info) => info.name,
            Naming::Defined(definition) => definition.name(),
            Naming::Name(name) => name,
            Naming::Label(_) => unreachable!("only a barrier has these"),
        }
    }

    /// The definition of a key that a world has yet to meet.
    pub(crate) fn definition(&self) -> Result<Arc<Definition>> {
        match &self.0 {
            Naming::Type(info) => info.definition(),
            Naming::Defined(definition) => Ok(definition.clone()),
            _ => unreachable!("the others are found or refused"),
        }
    }
}

impl From<&str> for Key {
    fn from(name: &str) -> Self {
        Self(Naming::Name(name.into()))
    }
}

impl From<&Arc<Definition>> for Key {
    fn from(definition: &Arc<Definition>) -> Self {
        Self(Naming::Defined(definition.clone()))
    }
}

/// What a label is used as. It is one of these for good.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Use {
    /// Nothing yet.
    Open,
    Component,
    /// The name of the kind with this table.
    Kind(usize),
    Cell,
    Resource,
    Event,
    /// Interned in this table.
    Content(usize),
}

impl Use {
    fn describe(self) -> &'static str {
        match self {
            Self::Open | Self::Component => "a component",
            Self::Kind(_) => "a kind",
            Self::Cell => "a component of cells",
            Self::Resource => "a resource",
            Self::Event => "an event",
            Self::Content(_) => "interned content",
        }
    }
}

#[derive(Clone)]
pub(crate) struct Label {
    pub definition: Arc<Definition>,
    pub words: usize,
    pub usage: Use,
    pub is_tracked: bool,
    /// Whether a manifest of a plugin declares it, so that the world's own must not.
    pub is_foreign: bool,
    /// Whether a write needs nothing but a check of its floats.
    pub is_plain: bool,
    pub reactions: Reactions,
    bound: Option<&'static TypeInfo>,
}

impl Label {
    pub fn name(&self) -> &str {
        self.definition.name()
    }

    pub fn is_sparse(&self) -> bool {
        self.definition.codec.is_some()
    }

    /// Call it after any change.
    pub fn refresh(&mut self) {
        let Definition { metadata, rules, .. } = &*self.definition;
        let is_free = matches!(metadata.write, WritePolicy::Direct | WritePolicy::Command)
            && rules.ranges.is_empty()
            && !self.is_sparse();
        self.is_plain = is_free
            && self.reactions.is_empty()
            && matches!(self.usage, Use::Component | Use::Cell);
    }

    /// Refuses a change after birth that the write policy forbids.
    pub fn check_write(&self, is_in_place: bool) -> Result<()> {
        if let Use::Kind(_) = self.usage {
            let message = format!("`{}` is a kind, which an entity keeps for life", self.name());
            return Err(Error::new(Code::SystemAccess, message)
                .help("despawn it, and spawn one of the other kind"));
        }
        self.definition.check_write(is_in_place)
    }

    /// Refuses it as a resource or an event, unless a plugin has added it as that.
    pub fn check_use(&self, usage: Use) -> Result<()> {
        match usage {
            _ if self.usage == usage => Ok(()),
            Use::Resource => Err(super::Entity::NONE.lacks(self.name())),
            _ => Err(Error::new(
                Code::UnknownName,
                format!("the world has no event `{}`", self.name()),
            )
            .help("add it with `Plugin::event`")),
        }
    }

    #[cold]
    pub fn is_borrowed(&self) -> Error {
        Error::new(
            Code::SystemAccess,
            format!("`{}` is read in one place while a query writes it", self.name()),
        )
        .help("ask for it once; to read other rows of it, copy them first, or change it by command")
    }
}

#[derive(Clone, Default)]
pub(crate) struct Registry {
    labels: Vec<Label>,
    by_name: BTreeMap<String, LabelId>,
    /// By [`TypeInfo::number`].
    by_type: Vec<Option<LabelId>>,
}

impl Registry {
    #[inline]
    pub fn known(&self, info: &TypeInfo) -> Option<LabelId> {
        *self.by_type.get(info.number())?
    }

    pub fn named(&self, name: &str) -> Option<LabelId> {
        self.by_name.get(name).copied()
    }

    /// By name.
    pub fn iter(&self) -> impl Iterator<Item = (LabelId, &Label)> {
        self.by_name.values().map(|id| (*id, &self[*id]))
    }

    /// The label of a key, unless it is a type or a definition that this world has yet to meet.
    #[inline]
    pub fn find(&self, key: &Key) -> Result<Option<LabelId>> {
        match &key.0 {
            Naming::Type(info) if let Some(id) = self.known(info) => Ok(Some(id)),
            _ => self.look_up(key),
        }
    }

    fn look_up(&self, key: &Key) -> Result<Option<LabelId>> {
        let (definition, info) = match &key.0 {
            Naming::Label(id) => return Ok(Some(*id)),
            Naming::Type(info) => (&info.definition()?, Some(*info)),
            Naming::Defined(definition) => (definition, None),
            Naming::Name(name) => {
                let unknown = || {
                    Error::new(
                        Code::UnknownComponent,
                        format!("this world has no component `{name}`"),
                    )
                    .suggest(name, self.by_name.keys().map(String::as_str))
                };
                return self.named(name).map(Some).ok_or_else(unknown);
            }
        };
        let Some(id) = self.named(definition.name()) else { return Ok(None) };
        self[id].check_same(definition, info).map(|()| Some(id))
    }

    /// The label of a key, which is made if need be.
    #[inline]
    pub fn register(&mut self, key: &Key) -> Result<LabelId> {
        match &key.0 {
            Naming::Type(info) if let Some(id) = self.known(info) => Ok(id),
            Naming::Label(id) => Ok(*id),
            _ => self.meet(key),
        }
    }

    fn meet(&mut self, key: &Key) -> Result<LabelId> {
        let id = self.find(key)?.map_or_else(|| self.add(key.definition()?), Ok)?;
        if let Naming::Type(info) = key.0 {
            self.by_type.resize(self.by_type.len().max(info.number() + 1), None);
            (self.by_type[info.number()], self[id].bound) = (Some(id), Some(info));
        }
        Ok(id)
    }

    pub fn add(&mut self, definition: Arc<Definition>) -> Result<LabelId> {
        if self.labels.len() == MOST_LABELS {
            let error = Error::new(
                Code::Limit,
                format!("a world can know {MOST_LABELS} components, tags and kinds"),
            );
            return Err(error.help("let data tell entities apart, in a component"));
        }
        let id = LabelId(self.labels.len() as u16);
        self.by_name.insert(definition.name().into(), id);
        self.labels.push(Label {
            words: definition.layout.words(),
            usage: Use::Open,
            is_tracked: definition.metadata.is_tracked(),
            is_foreign: false,
            is_plain: false,
            reactions: Reactions::default(),
            bound: None,
            definition,
        });
        Ok(id)
    }

    /// Settles what a label is used as.
    pub fn employ(&mut self, id: LabelId, usage: Use) -> Result<()> {
        let label = &mut self[id];
        match (label.usage, usage) {
            // Entities may have what cells have too.
            (Use::Cell, Use::Component) | (Use::Component, Use::Cell) => label.usage = Use::Cell,
            (own, _) if own == usage => return Ok(()),
            (Use::Open, _) => label.usage = usage,
            (own, _) => {
                let message = format!(
                    "`{}` is both {} and {}",
                    label.name(),
                    own.describe(),
                    usage.describe()
                );
                return Err(
                    Error::new(Code::DuplicateName, message).help("use a type of its own for each")
                );
            }
        }
        label.refresh();
        Ok(())
    }
}

impl Label {
    /// Refuses a second definition of its name that means something else.
    fn check_same(&self, other: &Arc<Definition>, info: Option<&'static TypeInfo>) -> Result<()> {
        let own = &self.definition;
        let is_opaque = |definition: &Definition| {
            definition.codec.is_some() && definition.layout.fields.is_empty()
        };
        let difference = match () {
            _ if Arc::ptr_eq(own, other) => return Ok(()),
            _ if self.bound.zip(info).is_some_and(|(bound, info)| !std::ptr::eq(bound, info)) => {
                "types"
            }
            _ if own.layout != other.layout => "fields",
            _ if is_opaque(own) || own.codec.is_some() != other.codec.is_some() => "storage",
            _ if other.metadata != own.metadata && other.metadata != Metadata::default() => {
                "metadata"
            }
            _ => return Ok(()),
        };
        let message =
            format!("two things are named `{}`, and their {difference} differ", self.name());
        Err(Error::new(Code::DuplicateName, message)
            .help("rename one, or make them agree: a world knows a component by its name"))
    }
}

impl std::ops::Index<LabelId> for Registry {
    type Output = Label;

    #[inline]
    fn index(&self, id: LabelId) -> &Label {
        &self.labels[id.index()]
    }
}

impl std::ops::IndexMut<LabelId> for Registry {
    fn index_mut(&mut self, id: LabelId) -> &mut Label {
        &mut self.labels[id.index()]
    }
}
