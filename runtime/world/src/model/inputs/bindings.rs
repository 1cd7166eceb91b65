//! An input's `columns`: where in a table each field comes from.

use indexmap::IndexMap;
use myriad_kernel::{Code, Error, Field, Layout, Result, Scalar};
use serde::Deserialize;
use toml::Value;

use super::written::Written;
use crate::model::manifest::{self, Manifest};
use crate::model::schema::Schema;
use crate::model::values::{self, member_path};

/// Some fields, and their source.
pub(super) struct Binding {
    /// Two for a place, and otherwise one. A field's `word` is its first column.
    pub fields: Vec<Field>,
    /// The names of as many columns of the file.
    pub columns: Vec<String>,
    pub reading: Reading,
    /// The words for a missing cell.
    pub default: Option<Vec<u32>>,
}

pub(super) enum Reading {
    Number,
    /// The word for each category.
    Codes(IndexMap<String, u32>),
    /// A key of the population that is this input.
    Key(usize),
    /// Map coordinates, on the raster that is this input.
    Place {
        raster: usize,
        is_in_cells: bool,
    },
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Source {
    column: Option<String>,
    default: Option<Value>,
    codes: Option<Value>,
    key_of: Option<String>,
    map: Option<[String; 2]>,
    on: Option<String>,
}

struct Binder<'a> {
    manifest: &'a Manifest,
    schema: &'a Schema,
    /// The fields that may be filled, by their whole paths.
    layout: Layout,
    is_series: bool,
    bindings: Vec<Binding>,
}

pub(super) fn read(
    manifest: &Manifest,
    schema: &Schema,
    written: &Written,
    fields: Vec<Field>,
) -> Result<Vec<Binding>> {
    let layout = Layout { name: written.into.to_string(), fields };
    let is_series = manifest.resources.contains_key(&written.into);
    let mut binder = Binder { manifest, schema, layout, is_series, bindings: Vec::new() };
    for (key, value) in &written.columns {
        // The fields of a series need not repeat the name of its resource.
        let is_short = is_series && binder.layout.member(key.get_ref()).next().is_none();
        let path = member_path(if is_short { written.into.get_ref() } else { "" }, key.get_ref());
        binder.bind(&path, value).map_err(|error| error.at(manifest.at(key)))?;
    }
    Ok(binder.bindings)
}

fn refuse<T>(message: String, help: &str) -> Result<T> {
    Err(Error::new(Code::Manifest, message).help(help))
}

impl Binder<'_> {
    fn bind(&mut self, path: &str, value: &Value) -> Result<()> {
        let fields: Vec<Field> = self.layout.member(path).cloned().collect();
        if fields.is_empty() {
            let message = format!("`{}` begins with no field `{path}`", self.layout.name);
            let known = self.layout.fields.iter().take(32).map(|field| field.path.as_str());
            return Err(Error::new(Code::UnknownName, message).suggest(path, known));
        }
        let is_member = |key: &String| self.layout.member(&member_path(path, key)).next().is_some();
        let is_source = |key: &String| matches!(key.as_str(), "column" | "map") && !is_member(key);
        match value {
            Value::String(column) => {
                self.add(path, fields, Source { column: Some(column.clone()), ..Source::default() })
            }
            Value::Array(items) if items.len() == fields.len() && fields.len() > 1 => {
                fields.iter().zip(items).try_for_each(|(field, item)| self.bind(&field.path, item))
            }
            Value::Table(table) if fields[0].path == path || table.keys().any(is_source) => {
                let source = table.clone().try_into().or_else(|error: toml::de::Error| {
                    let help = "it takes `column` with `default`, `codes` or `key_of`; or `map`";
                    refuse(format!("in the source of `{path}`: {}", error.message()), help)
                })?;
                self.add(path, fields, source)
            }
            Value::Table(members) => {
                members.iter().try_for_each(|(key, own)| self.bind(&member_path(path, key), own))
            }
            _ => several(path, &fields),
        }
    }

    fn add(&mut self, path: &str, fields: Vec<Field>, source: Source) -> Result<()> {
        let scalar = fields[0].scalar;
        let (columns, reading) = match &source {
            Source {
                map: Some(map),
                column: None,
                default: None,
                codes: None,
                key_of: None,
                on,
            } => (map.to_vec(), self.place(path, &fields, on.as_deref())?),
            Source { column: Some(_), .. } if fields.len() > 1 => return several(path, &fields),
            Source { column: Some(column), map: None, on: None, codes, key_of, .. } => {
                let reading = match (codes, key_of) {
                    (None, Some(input)) if scalar == Scalar::Entity => self.key(input)?,
                    (_, key_of) if key_of.is_some() || scalar == Scalar::Entity => {
                        let message = format!("`{path}` is `{}`", scalar.name());
                        return refuse(
                            message,
                            "an `Entity`, and only that, takes `key_of = \"INPUT\"`",
                        );
                    }
                    (Some(codes), _) => Reading::Codes(read_codes(path, scalar, codes)?),
                    (None, _) => Reading::Number,
                };
                (vec![column.clone()], reading)
            }
            _ => {
                let help = "give `column`, perhaps with `default`, `codes` or `key_of`; \
                            or else `map`, perhaps with `on`";
                return refuse(format!("the source of `{path}` is not clear"), help);
            }
        };
        let default = source.default.map(|value| default(path, scalar, &reading, &value));
        self.bindings.push(Binding { fields, columns, reading, default: default.transpose()? });
        Ok(())
    }

    fn key(&self, input: &str) -> Result<Reading> {
        let inputs = &self.manifest.inputs;
        let at = manifest::position(inputs, input).filter(|at| inputs[*at].key.is_some());
        match at.filter(|_| !self.is_series) {
            Some(at) => Ok(Reading::Key(at)),
            None => refuse(
                format!("there is no population `{input}` with keys to look up here"),
                "in a population, name an input that has `key = \"COLUMN\"`",
            ),
        }
    }

    fn place(&self, path: &str, fields: &[Field], on: Option<&str>) -> Result<Reading> {
        let scalars: Vec<Scalar> = fields.iter().map(|field| field.scalar).collect();
        if scalars != [Scalar::I32; 2] && scalars != [Scalar::F32; 2] {
            let message = format!("`{path}` cannot hold a place on a map");
            return refuse(message, "declare it as `vec2i` or `vec2f`");
        }
        let is_this = |(component, own): &(String, Vec<Field>)| {
            fields[0].path == format!("{component}.{}", own[0].path)
        };
        let mut grids = self.schema.grids.iter();
        let placed_on = grids.position(|grid| grid.position.as_ref().is_some_and(is_this));
        let inputs = self.manifest.inputs.iter().enumerate();
        let rasters =
            inputs.filter_map(|(at, (name, own))| Some((at, name, own.grid(self.manifest)?)));
        let rasters: Vec<_> = rasters
            .filter(|(_, name, grid)| match on {
                Some(on) => name.get_ref() == on,
                None => placed_on.is_none_or(|own| own == *grid),
            })
            .collect();
        match rasters.first() {
            Some((raster, _, grid)) if rasters.iter().all(|other| other.2 == *grid) => {
                let is_in_cells = scalars[0] == Scalar::I32 || placed_on.is_some();
                Ok(Reading::Place { raster: *raster, is_in_cells })
            }
            _ => refuse(
                format!("it is not clear which raster `{path}` is a place on"),
                "name its input with `on`; or, for coordinates that need no shift, write `[\"x\", \"y\"]`",
            ),
        }
    }
}

fn several<T>(path: &str, fields: &[Field]) -> Result<T> {
    let help = "give a column's name in quotes, a list with one for each value, \
                or `{ map = [\"X\", \"Y\"] }` for map coordinates";
    let takes =
        if fields.len() == 1 { "one column".into() } else { format!("{} columns", fields.len()) };
    refuse(format!("`{path}` takes {takes}"), help)
}

/// A list numbers its categories from 0, and a table gives each its value.
fn read_codes(path: &str, scalar: Scalar, codes: &Value) -> Result<IndexMap<String, u32>> {
    let help = "write `codes = [\"female\", \"male\"]`, or `codes = { female = 1, male = 2 }`";
    let number = |at: usize| match scalar {
        Scalar::Bool if at < 2 => Value::Boolean(at == 1),
        _ => Value::Integer(at as i64),
    };
    let pairs: Option<Vec<(&str, Value)>> = match codes {
        Value::Array(names) => {
            names.iter().enumerate().map(|(at, name)| Some((name.as_str()?, number(at)))).collect()
        }
        Value::Table(table) => Some(table.iter().map(|(k, v)| (k.as_str(), v.clone())).collect()),
        _ => None,
    };
    let Some(pairs) = pairs.filter(|_| scalar != Scalar::Fixed) else {
        return refuse(format!("`{path}` cannot take these codes"), help);
    };
    let mut words = IndexMap::new();
    for (name, value) in pairs {
        let word = values::scalar_words(scalar, &value)
            .or_else(|complaint| refuse(format!("the code of `{name}` {complaint}"), help))?;
        if words.insert(name.to_owned(), word[0]).is_some() {
            return refuse(format!("the codes of `{path}` list `{name}` twice"), help);
        }
    }
    Ok(words)
}

fn default(path: &str, scalar: Scalar, reading: &Reading, value: &Value) -> Result<Vec<u32>> {
    match (reading, value.as_str()) {
        (Reading::Key(_), Some("nobody")) => Ok(vec![0; 2]),
        (Reading::Key(_), _) => {
            refuse(format!("`{path}` has only one default"), "write `default = \"nobody\"`")
        }
        (Reading::Codes(codes), Some(name)) if codes.contains_key(name) => Ok(vec![codes[name]]),
        _ => values::scalar_words(scalar, value).or_else(|complaint| {
            refuse(format!("the default of `{path}` {complaint}"), "correct it")
        }),
    }
}
