//! The values of a model's `struct Params`.

use std::path::Path;
use std::sync::Arc;

use myriad_kernel::{Code, Error, Field, Layout, Location, Result, Scalar};
use toml::{Spanned, Value};

use super::inputs::{Files, Measure, WORDS_PER_INPUT};
use super::manifest::Manifest;
use super::values;

/// A value for each parameter of one model, and a file for each input. Cloning it is cheap.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Parameters {
    layout: Arc<Layout>,
    words: Arc<[u32]>,
    files: Files,
}

/// A count or a size, which the manifest gives as a number, as the name of a parameter, or as a
/// list of those to multiply.
#[derive(Clone, Debug)]
pub(crate) enum Quantity {
    Number(f64),
    Parameter(Field),
    Product(Vec<Quantity>),
    /// A size of an input, with its place among the words that follow the parameters.
    Input {
        input: usize,
        measure: Measure,
        word: usize,
    },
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
            refuse_unknown(&layout, &Files::default(), name.get_ref())
                .map_err(|error| error.at(manifest.at(name)))?;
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
        Ok(Self { layout: layout.into(), words: words.into(), files: Files::defaults(manifest) })
    }

    /// Sets a parameter, or a part of one such as `wind.x`. A vector takes `1,2`, and an input the
    /// path of a file.
    pub fn set(&mut self, name: &str, value: impl ToString) -> Result<()> {
        if let Some(input) = self.files.position(name) {
            self.files.choose(input, &value.to_string());
            return Ok(());
        }
        refuse_unknown(&self.layout, &self.files, name)?;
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

    /// Takes the files, and the value of each scalar that it shares, from other parameters.
    pub(crate) fn take_from(&mut self, other: &Self) {
        let mut words = self.words.to_vec();
        for field in &self.layout.fields {
            let same = other
                .layout
                .fields
                .iter()
                .find(|own| (&own.path, own.scalar) == (&field.path, field.scalar));
            let count = field.scalar.words();
            same.iter().for_each(|own| {
                words[field.word..][..count].copy_from_slice(&other.words[own.word..][..count])
            });
        }
        (self.words, self.files) = (words.into(), other.files.clone());
    }

    /// One scalar, such as `wind.x`. A `bool` is 0 or 1.
    pub fn get(&self, path: &str) -> Option<f64> {
        let field = self.layout.fields.iter().find(|field| field.path == path)?;
        field.scalar.number(&self.words[field.word..])
    }

    /// Each scalar's name and value, as text that [`Parameters::set`] takes.
    pub fn entries(&self) -> impl Iterator<Item = (&str, String)> {
        self.layout
            .fields
            .iter()
            .map(|field| (field.path.as_str(), field.scalar.show(&self.words[field.word..])))
    }

    /// Values as a snapshot holds them, not yet checked against a model.
    pub(crate) fn from_words(layout: Arc<Layout>, words: Arc<[u32]>, files: Files) -> Self {
        Self { layout, words, files }
    }

    /// Each input's name and file.
    pub fn input_files(&self) -> impl Iterator<Item = (&str, &Path)> {
        self.files.choices().iter().map(|choice| (choice.name.as_str(), choice.file.as_path()))
    }

    /// As [`Parameters::input_files`], without the inputs whose values come from a snapshot.
    pub fn files_to_read(&self) -> impl Iterator<Item = (&str, &Path)> {
        self.input_files()
            .zip(self.files.choices())
            .filter(|(_, own)| own.is_read)
            .map(|(file, _)| file)
    }

    /// Each scalar's name, and its words in hexadecimal.
    pub fn bits(&self) -> impl Iterator<Item = (&str, String)> {
        self.layout.fields.iter().map(|field| {
            let words = self.words[field.word..][..field.scalar.words()].iter();
            (field.path.as_str(), words.map(|word| format!("{word:08x}")).collect())
        })
    }

    pub(crate) fn files(&self) -> &Files {
        &self.files
    }

    /// Where a size of an input is among a world's constants, counting from the first parameter.
    pub(crate) fn input_word(&self, input: usize, measure: Measure) -> usize {
        self.words.len() + WORDS_PER_INPUT * input + measure as usize
    }

    /// The same values, but for one field, which gets the first of `words`.
    pub(crate) fn with_field(&self, field: &Field, words: &[u32]) -> Self {
        let (mut all, length) = (self.words.to_vec(), field.scalar.words());
        all[field.word..][..length].copy_from_slice(&words[..length]);
        Self { words: all.into(), ..self.clone() }
    }

    pub(crate) fn with_files(&self, files: Files) -> Self {
        Self { files, ..self.clone() }
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.layout
    }

    pub(crate) fn words(&self) -> &[u32] {
        &self.words
    }

    /// A whole count or size.
    pub(crate) fn quantity(&self, manifest: &Manifest, entry: &Spanned<Value>) -> Result<Quantity> {
        self.read_quantity(entry.get_ref(), Scalar::U32)
            .map_err(|error| error.at(manifest.at(entry)))
    }

    /// A length in a continuous space.
    pub(crate) fn length(&self, manifest: &Manifest, entry: &Spanned<Value>) -> Result<Quantity> {
        self.read_quantity(entry.get_ref(), Scalar::F32)
            .map_err(|error| error.at(manifest.at(entry)))
    }

    fn read_quantity(&self, value: &Value, scalar: Scalar) -> Result<Quantity> {
        let name = match value {
            Value::String(name) => name,
            Value::Array(factors) if !factors.is_empty() => {
                return factors
                    .iter()
                    .map(|factor| self.read_quantity(factor, scalar))
                    .collect::<Result<_>>()
                    .map(Quantity::Product);
            }
            number => {
                let words = values::scalar_words(scalar, number).map_err(|complaint| {
                    Error::new(Code::Manifest, format!("a count or size {complaint}"))
                        .help("give a number, or the name of a parameter")
                })?;
                return Ok(Quantity::Number(scalar.number(&words).expect("it is a number")));
            }
        };
        if let Some((input, measure)) = name.split_once('.')
            && let Some(input) = self.files.position(input)
        {
            let measure = Measure::named(measure, scalar).ok_or_else(|| {
                Error::new(Code::Parameter, format!("`{name}` cannot be a count or size here")).help(
                    "an input has `rows` and `columns`, and for a space also `width` and `height`",
                )
            })?;
            return Ok(Quantity::Input { input, measure, word: self.input_word(input, measure) });
        }
        refuse_unknown(&self.layout, &Files::default(), name)?;
        match self.layout.member(name).collect::<Vec<_>>()[..] {
            [field] if [Scalar::U32, Scalar::I32, scalar].contains(&field.scalar) => {
                Ok(Quantity::Parameter(field.clone()))
            }
            _ => {
                let message = format!(
                    "`{name}` is a count or size here, so it must be one `{}`",
                    scalar.name()
                );
                Err(Error::new(Code::Parameter, message).help("change its type in `struct Params`"))
            }
        }
    }
}

impl Quantity {
    pub fn value(&self, parameters: &Parameters) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Parameter(field) => {
                field.scalar.number(&parameters.words[field.word..]).expect("it is a number")
            }
            Self::Product(factors) => {
                factors.iter().map(|factor| factor.value(parameters)).product()
            }
            Self::Input { input, measure, .. } => measure.of(&parameters.files.known()[*input]),
        }
    }

    /// What the user should change.
    pub fn source(&self) -> String {
        match self {
            Self::Number(_) => "the number in model.toml".into(),
            Self::Parameter(field) => format!("the parameter `{}`", field.path),
            Self::Product(factors) => factors[0].source(),
            Self::Input { .. } => "the input's file".into(),
        }
    }
}

fn refuse_unknown(layout: &Layout, files: &Files, name: &str) -> Result<()> {
    if layout.member(name).next().is_some() {
        return Ok(());
    }
    let mut known: Vec<&str> =
        layout.fields.iter().filter_map(|field| field.path.split(['.', '[']).next()).collect();
    known.dedup();
    known.extend(files.choices().iter().map(|choice| choice.name.as_str()));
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
