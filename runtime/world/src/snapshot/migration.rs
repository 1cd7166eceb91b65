//! How the values of a component get from one version of it to a later one.

use myriad_kernel::{Code, Error, Field, Layout, Result};
use toml::Value;

use super::Snapshot;
use crate::compiled::Model;
pub use crate::model::migration::Migration;
use crate::model::{Parameters, values};

impl Migration {
    /// A step from the version `from`, if that is what `snapshot` has, to the one that `model` has.
    /// Fields that keep their name and type keep their value. `convert` must set the others.
    pub fn of_fields(
        snapshot: &Snapshot,
        model: &Model,
        (component, from): (&str, u32),
        convert: impl Fn(&Record, &mut Record) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Self> {
        let known = &model.declarations().schema.components;
        let output = known.get(component).cloned().ok_or_else(|| {
            Error::new(Code::UnknownComponent, format!("the model has no component `{component}`"))
                .suggest(component, known.keys().map(String::as_str))
        })?;
        let saved = snapshot.components.get(component).filter(|_| from > 0);
        let input = saved.map(|saved| saved.layout.clone());
        let (old, new) = (input.clone().unwrap_or_default(), output.clone());
        let by_name = move |_: &Parameters, before: &[u32], after: &mut [u32]| {
            let (before, mut record) =
                (Record::of(&old, before), Record::carried(&new, &old, before));
            convert(&before, &mut record)?;
            record.finish(after)
        };
        Ok(Self::of_words(
            [from, model.component_version(component)],
            Vec::from_iter(input),
            output,
            by_name,
        ))
    }

    /// The steps among `all` that lead from one version of a component to another. Where several
    /// begin at one version, the first that does not go too far is taken.
    pub fn chain<'m>(
        all: impl Iterator<Item = &'m Self> + Clone,
        component: &str,
        [mut version, wanted]: [u32; 2],
    ) -> Result<Vec<&'m Self>> {
        if version > wanted {
            let message = format!(
                "the snapshot has version {version} of `{component}`, and the model has version {wanted}"
            );
            return Err(Error::new(Code::Migration, message).help("use a newer model"));
        }
        let mut steps = Vec::new();
        while version < wanted {
            let leads_on = |step: &&Self| {
                step.output.name == component
                    && step.from == version
                    && (version + 1..=wanted).contains(&step.to)
            };
            let step = all.clone().find(leads_on).ok_or_else(|| missing(component, version))?;
            version = step.to;
            steps.push(step);
        }
        Ok(steps)
    }
}

fn missing(component: &str, version: u32) -> Error {
    let message = match version {
        0 => format!("nothing gives a value to `{component}` where the snapshot has none"),
        _ => format!("nothing migrates `{component}` from version {version}"),
    };
    Error::new(Code::Migration, message).help(format!(
        "add `[[migrations]]` with `component = \"{component}\"`, `from = {version}` and a `function`"
    ))
}

/// One value of a component, by the paths of its scalars, such as `cell.x`.
#[derive(Debug)]
pub struct Record<'a> {
    layout: &'a Layout,
    words: Vec<Option<u32>>,
}

impl<'a> Record<'a> {
    fn of(layout: &'a Layout, words: &[u32]) -> Self {
        Self { layout, words: words.iter().copied().map(Some).collect() }
    }

    fn carried(layout: &'a Layout, old: &Layout, words: &[u32]) -> Self {
        let field = |field: &Field| {
            let kept = counterpart(old, field).map(|old| old.word);
            (0..field.scalar.words()).map(move |word| Some(words[kept? + word]))
        };
        Self { layout, words: layout.fields.iter().flat_map(field).collect() }
    }

    fn field(&self, path: &str) -> Result<&'a Field> {
        self.layout.fields.iter().find(|field| field.path == path).ok_or_else(|| {
            Error::new(Code::UnknownName, format!("this version has no scalar `{path}`"))
                .suggest(path, self.layout.fields.iter().map(|field| field.path.as_str()))
        })
    }

    /// A number, or a truth value as 0 or 1.
    pub fn get(&self, path: &str) -> Result<f64> {
        let field = self.field(path)?;
        let words: Option<Vec<u32>> =
            self.words[field.word..][..field.scalar.words()].iter().copied().collect();
        words.and_then(|words| field.scalar.number(&words)).ok_or_else(|| {
            Error::new(Code::Type, format!("`{path}` holds no number"))
                .help("set it first, or use `Migration::of_words` for an `Entity`")
        })
    }

    /// Sets a number or a truth value, which must fit the field's type.
    pub fn set(&mut self, path: &str, value: impl Into<Value>) -> Result<()> {
        let field = self.field(path)?;
        let words = values::scalar_words(field.scalar, &value.into()).map_err(|complaint| {
            Error::new(Code::Migration, format!("`{path}` {complaint}")).help("convert it first")
        })?;
        self.words[field.word..].iter_mut().zip(words).for_each(|(own, word)| *own = Some(word));
        Ok(())
    }

    fn finish(self, words: &mut [u32]) -> Result<()> {
        if let Some(unset) =
            self.layout.fields.iter().find(|field| self.words[field.word].is_none())
        {
            let message = format!("the migration gave `{}` no value", unset.path);
            return Err(Error::new(Code::Migration, message).help("set each new field"));
        }
        words.iter_mut().zip(self.words.into_iter().flatten()).for_each(|(word, own)| *word = own);
        Ok(())
    }
}

/// The field of `layout` that has the path and the type of `field`.
pub(super) fn counterpart<'l>(layout: &'l Layout, field: &Field) -> Option<&'l Field> {
    layout.fields.iter().find(|own| own.path == field.path && own.scalar == field.scalar)
}
