//! The values of a model's `struct Params`.

use std::sync::Arc;

use myriad_kernel::{Code, Error, Layout, Location, Result, Scalar};
use toml::{Spanned, Value};

use super::manifest::Manifest;
use super::values;

/// A value for each parameter of one model. Cloning it is cheap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameters {
    layout: Arc<Layout>,
    words: Arc<[u32]>,
}

/// A count or a size, which the manifest gives as a number or as the name of a parameter.
#[derive(Clone, Debug)]
pub(crate) enum Quantity {
    Number(u32),
    Parameter { name: String, word: usize, signed: bool },
}

impl Parameters {
    /// The values that the manifest gives. `declaration` is the model's `struct Params`.
    pub(crate) fn defaults(
        manifest: &Manifest,
        declaration: Option<(Layout, Option<Location>)>,
    ) -> Result<Self> {
        let (layout, declared_at) = declaration.unwrap_or_default();
        let mut words = vec![0; layout.words()];
        let mut is_set = vec![false; layout.words()];
        for (name, value) in &manifest.params {
            refuse_unknown(&layout, name.get_ref()).map_err(|error| error.at(manifest.at(name)))?;
            let set = values::assign(&layout, &mut words, name.get_ref(), value.get_ref());
            for field in set.map_err(|complaint| unusable(&complaint).at(manifest.at(value)))? {
                is_set[field.word] = true;
            }
        }
        if let Some(unset) = layout.fields.iter().find(|field| !is_set[field.word]) {
            let error =
                Error::new(Code::Parameter, format!("the parameter `{}` has no value", unset.path));
            return Err(error.at(declared_at).help("give it one in model.toml, under `[params]`"));
        }
        Ok(Self { layout: layout.into(), words: words.into() })
    }

    /// Sets a parameter, or a part of one such as `wind.x`. A vector takes `1,2`.
    pub fn set(&mut self, name: &str, value: impl ToString) -> Result<()> {
        refuse_unknown(&self.layout, name)?;
        let mut words = self.words.to_vec();
        let value = values::parse(&value.to_string());
        values::assign(&self.layout, &mut words, name, &value)
            .map_err(|complaint| unusable(&complaint))?;
        self.words = words.into();
        Ok(())
    }

    /// Sets a parameter from text of the form `NAME=VALUE`.
    pub fn assign(&mut self, setting: &str) -> Result<()> {
        let (name, value) = setting.split_once('=').ok_or_else(|| {
            Error::new(Code::Usage, format!("the setting `{setting}` gives no value"))
                .help("write `NAME=VALUE`")
        })?;
        self.set(name.trim(), value)
    }

    /// Each scalar's name and value, as text that [`Parameters::set`] takes.
    pub fn entries(&self) -> impl Iterator<Item = (&str, String)> {
        self.layout
            .fields
            .iter()
            .map(|field| (field.path.as_str(), field.scalar.show(&self.words[field.word..])))
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.layout
    }

    pub(crate) fn words(&self) -> &[u32] {
        &self.words
    }

    pub(crate) fn quantity(&self, manifest: &Manifest, entry: &Spanned<Value>) -> Result<Quantity> {
        let Value::String(name) = entry.get_ref() else {
            let words =
                values::scalar_words(Scalar::U32, entry.get_ref()).map_err(|complaint| {
                    manifest
                        .error(entry, Code::Manifest, format!("a count or size {complaint}"))
                        .help("give a number, or the name of a parameter")
                })?;
            return Ok(Quantity::Number(words[0]));
        };
        refuse_unknown(&self.layout, name).map_err(|error| error.at(manifest.at(entry)))?;
        match self.layout.member(name).collect::<Vec<_>>()[..] {
            [field] if matches!(field.scalar, Scalar::U32 | Scalar::I32) => {
                Ok(Quantity::Parameter {
                    name: name.clone(),
                    word: field.word,
                    signed: field.scalar == Scalar::I32,
                })
            }
            _ => Err(manifest
                .error(
                    entry,
                    Code::Parameter,
                    format!("`{name}` is a count or size here, so it must be one integer"),
                )
                .help("declare it as `u32` in `struct Params`")),
        }
    }
}

impl Quantity {
    pub fn value(&self, parameters: &Parameters) -> i64 {
        match *self {
            Self::Number(number) => number.into(),
            Self::Parameter { word, signed: true, .. } => (parameters.words[word] as i32).into(),
            Self::Parameter { word, .. } => parameters.words[word].into(),
        }
    }

    /// What the user should change.
    pub fn source(&self) -> String {
        match self {
            Self::Number(_) => "the number in model.toml".into(),
            Self::Parameter { name, .. } => format!("the parameter `{name}`"),
        }
    }
}

fn refuse_unknown(layout: &Layout, name: &str) -> Result<()> {
    if layout.member(name).next().is_some() {
        return Ok(());
    }
    let mut known: Vec<&str> =
        layout.fields.iter().filter_map(|field| field.path.split(['.', '[']).next()).collect();
    known.dedup();
    let error =
        Error::new(Code::Parameter, format!("there is no parameter `{name}`")).suggest(name, known);
    let help = format!(
        "{}\neach parameter is a field of `struct Params`",
        error.remedy().unwrap_or_default()
    );
    Err(error.help(help))
}

fn unusable(complaint: &str) -> Error {
    Error::new(Code::Parameter, format!("the parameter {complaint}"))
        .help("its type is in `struct Params`")
}
