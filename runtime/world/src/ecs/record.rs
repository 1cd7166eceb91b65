//! The value of a component that has no Rust type.

use std::fmt;
use std::sync::Arc;

use myriad_kernel::{Code, Error, Field, Result, Scalar};

use super::{Definition, Entity};
use crate::model::values;

/// A value of a component, reached by the paths of its fields. It goes wherever a typed one does.
#[derive(Clone)]
pub struct Record {
    pub(crate) definition: Arc<Definition>,
    pub(crate) words: Vec<u32>,
}

impl Record {
    /// The component's default value.
    pub fn new(definition: &Arc<Definition>) -> Self {
        Self { words: definition.rules.default.clone(), definition: definition.clone() }
    }

    /// What it is a value of.
    pub fn definition(&self) -> &Arc<Definition> {
        &self.definition
    }

    /// Its words, as its columns hold them.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// A number, such as `cell.x`. A `bool` is 0 or 1.
    pub fn get(&self, path: &str) -> Result<f64> {
        let field = self.field(path, false)?;
        Ok(field.scalar.number(&self.words[field.word..]).expect("it is no entity"))
    }

    /// The same value with a number set.
    pub fn with(mut self, path: &str, number: impl Into<f64>) -> Result<Self> {
        let (field, number) = (self.field(path, false)?.clone(), number.into());
        let value =
            if field.scalar == Scalar::Bool { (number != 0.0).into() } else { number.into() };
        let words = values::scalar_words(field.scalar, &value).map_err(|complaint| {
            Error::new(
                Code::InvalidValue,
                format!("`{}.{path}` {complaint}", self.definition.name()),
            )
            .help("check the type of the field")
        })?;
        self.words[field.word..][..words.len()].copy_from_slice(&words);
        Ok(self)
    }

    /// A field that is an `Entity`.
    pub fn entity(&self, path: &str) -> Result<Entity> {
        let word = self.field(path, true)?.word;
        Ok(Entity { slot: self.words[word], generation: self.words[word + 1] })
    }

    /// The same value with an `Entity` set.
    pub fn with_entity(mut self, path: &str, entity: Entity) -> Result<Self> {
        let word = self.field(path, true)?.word;
        self.words[word..][..2].copy_from_slice(&[entity.slot, entity.generation]);
        Ok(self)
    }

    /// Each scalar's path and value, as a user reads it.
    pub fn fields(&self) -> impl Iterator<Item = (&str, String)> {
        self.definition
            .layout
            .fields
            .iter()
            .map(|field| (field.path.as_str(), field.scalar.show(&self.words[field.word..])))
    }

    fn field(&self, path: &str, is_entity: bool) -> Result<&Field> {
        let name = self.definition.name();
        match self.definition.layout.fields.iter().find(|field| field.path == path) {
            Some(field) if (field.scalar == Scalar::Entity) == is_entity => Ok(field),
            Some(field) => {
                Err(Error::new(Code::Type, format!("`{name}.{path}` is `{}`", field.scalar.name()))
                    .help(
                        "use `get` and `with` for numbers, and `entity` and `with_entity` for ids",
                    ))
            }
            None => Err(Error::new(Code::UnknownName, format!("`{name}` has no scalar `{path}`"))
                .suggest(path, self.definition.fields())),
        }
    }
}

impl PartialEq for Record {
    fn eq(&self, other: &Self) -> bool {
        self.definition.layout == other.definition.layout && self.words == other.words
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct(self.definition.name());
        self.fields().for_each(|(path, value)| _ = shown.field(path, &format_args!("{value}")));
        shown.finish()
    }
}
