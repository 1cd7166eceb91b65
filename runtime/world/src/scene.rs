//! How a model is shown: its `[view]`, checked, with a default for all that it leaves out.

use myriad_kernel::ir::{ColumnId, ColumnRef, TableId};
use myriad_kernel::{Code, Error, Field, Result, Scalar};
use serde::Deserialize;
use toml::{Spanned, Value};

use crate::model::manifest::{Manifest, Name};
use crate::model::schema::{Role, Schema, TableSchema};
use crate::model::view::{self, View};
use crate::{Model, Parameters};

/// Okabe and Ito's colours, which the colour-blind can tell apart.
pub const DISTINCT_COLORS: [[u8; 3]; 7] = [
    [86, 180, 233],
    [230, 159, 0],
    [0, 158, 115],
    [240, 228, 66],
    [204, 121, 167],
    [213, 94, 0],
    [0, 114, 178],
];
const MOST_PALETTE_COLORS: usize = 256;
/// With no `plots`, so many metrics get one each.
const MOST_DEFAULT_PLOTS: usize = 4;

/// What a viewer draws and offers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    /// From the bottom: grids, and then kinds.
    pub layers: Vec<Layer>,
    /// Each scalar of the parameters, with the range of its slider if it has one.
    pub controls: Vec<Control>,
    /// For each plot, the positions of its metrics.
    pub plots: Vec<Vec<usize>>,
    /// How far in the camera begins, if it does not show the whole world.
    pub zoom: Option<f32>,
}

/// One scalar of the parameters.
#[derive(Clone, Debug, PartialEq)]
pub struct Control {
    /// Its name.
    pub path: String,
    /// Its type.
    pub scalar: Scalar,
    /// The ends of its slider.
    pub range: Option<[f64; 2]>,
}

/// A kind or a grid, as it is drawn.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// The kind or grid.
    pub name: String,
    /// Its table.
    pub table: TableId,
    /// Whether it is a grid.
    pub is_grid: bool,
    /// Whether it is left out until someone asks for it.
    pub is_hidden: bool,
    /// Up to three coordinates. With one, rows go along the first axis. With none, they fill a grid or a square.
    pub position: Vec<Source>,
    /// Whether each entity has a spot of its own within its cell, in place of the middle.
    pub is_scattered: bool,
    /// The mark of an entity.
    pub shape: Shape,
    /// Its colour.
    pub paint: Paint,
    /// The width of a mark, in the units of its position. Without one, marks suit their number.
    pub size: Option<f32>,
    /// What multiplies that.
    pub size_by: Option<Source>,
    /// Where an arrow points.
    pub heading: Vec<Source>,
    /// Rows in which it is zero are not drawn.
    pub shown_if: Option<Source>,
}

/// A number in each row.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    /// Its name, such as `Energy.value`.
    pub path: String,
    /// Its column. Of a `Fixed`, that is the whole part.
    pub column: ColumnRef,
    /// The type of that column.
    pub scalar: Scalar,
}

/// The mark of an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    /// A dot of two pixels at any zoom.
    Point,
    /// A disc.
    Disc,
    /// An arrow along its heading.
    Arrow,
}

/// Colours that rise evenly in lightness, also for the colour-blind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ColorMap {
    /// Purple to yellow.
    #[default]
    Viridis,
    /// Blue to yellow.
    Cividis,
    /// Black through red to white.
    Magma,
    /// Blue through red to yellow.
    Plasma,
}

/// How rows are coloured.
#[derive(Clone, Debug, PartialEq)]
pub enum Paint {
    /// All alike.
    Plain([u8; 3]),
    /// By fields for red, green, blue and perhaps alpha, from 0 to 1.
    Channels(Vec<Source>),
    /// By a number.
    Scale {
        /// The number.
        source: Source,
        /// The values at the two ends. By default, the extremes so far.
        range: Option<[f32; 2]>,
        /// The colours, unless there is a palette.
        map: ColorMap,
        /// Colours at even steps from one end to the other.
        palette: Vec<[u8; 3]>,
    },
}

struct Resolver<'m> {
    manifest: &'m Manifest,
    schema: &'m Schema,
    table: TableId,
}

impl Model {
    /// How it is shown.
    pub fn scene(&self) -> Result<Scene> {
        let (manifest, schema, nothing) =
            (&self.declarations().manifest, &self.declarations().schema, View::default());
        let view = manifest.view.as_ref().unwrap_or(&nothing);
        let tables = || {
            schema.grids.iter().map(|own| own.table).chain(schema.kinds.iter().map(|own| own.table))
        };
        let names = || tables().map(|table| schema.table(table).name.as_str());
        check_names(manifest, view.layers.keys(), "kind or grid", &Vec::from_iter(names()))?;
        let mut layers = Vec::<Layer>::new();
        for table in tables() {
            let written = view.layers.get(schema.table(table).name.as_str());
            let kinds = layers.iter().filter(|own| !own.is_grid).count();
            let resolver = Resolver { manifest, schema, table };
            layers.extend(resolver.layer(written.unwrap_or(&Default::default()), kinds)?);
        }
        for at in 0..layers.len() {
            // A second grid would cover the first, and a plot of fields has other units than a map.
            let is_in_the_way = match layers[at].is_grid {
                true => layers[..at].iter().any(|own| own.is_grid && !own.is_hidden),
                false => {
                    !layers[at].has_place()
                        && layers.iter().any(|own| own.has_place() && !own.is_hidden)
                }
            };
            layers[at].is_hidden |=
                is_in_the_way && !view.layers.contains_key(layers[at].name.as_str());
        }
        if let Some(zoom) = view.zoom.as_ref().filter(|own| !(0.1..=1000.0).contains(own.get_ref()))
        {
            return Err(manifest
                .error(zoom, Code::Manifest, "this is no zoom")
                .help("give a number from 0.1 to 1000"));
        }
        let metrics = Vec::from_iter(self.metric_names());
        check_names(manifest, view.plots.iter().flatten().flatten(), "metric", &metrics)?;
        let position = |name: &Name| metrics.iter().position(|own| own == name.get_ref());
        let plots = match &view.plots {
            Some(plots) => {
                plots.iter().map(|plot| plot.iter().filter_map(position).collect()).collect()
            }
            None => (0..metrics.len().min(MOST_DEFAULT_PLOTS)).map(|metric| vec![metric]).collect(),
        };
        Ok(Scene {
            layers,
            controls: self.controls(view)?,
            plots,
            zoom: view.zoom.as_ref().map(|own| *own.get_ref()),
        })
    }

    fn controls(&self, view: &View) -> Result<Vec<Control>> {
        let (manifest, parameters) = (&self.declarations().manifest, self.parameters());
        let fields =
            parameters.layout().fields.iter().filter(|field| field.scalar != Scalar::Entity);
        let names = Vec::from_iter(fields.clone().map(|field| field.path.as_str()));
        check_names(manifest, view.sliders.iter().flat_map(|all| all.keys()), "parameter", &names)?;
        let control = |Field { path, scalar, .. }: &Field| {
            let range = match view.sliders.as_ref().map(|all| all.get(path.as_str())) {
                Some(written) => written.map(|range| checked_range(manifest, range)).transpose()?,
                None => Some(match parameters.get(path).unwrap_or_default() {
                    0.0..1.0 if *scalar == Scalar::F32 => [0.0, 1.0],
                    value => [4.0 * value.min(0.0), (4.0 * value.abs()).max(10.0)],
                }),
            };
            Ok(Control { path: path.clone(), scalar: *scalar, range })
        };
        fields.map(control).collect()
    }

    /// The sides of a layer's grid, or of the space or grid in which its position is.
    pub fn sides_of(&self, layer: &Layer, parameters: &Parameters) -> Option<Vec<f32>> {
        let schema = &self.declarations().schema;
        let is_place = |(component, fields): &(String, Vec<Field>)| {
            layer
                .position
                .first()
                .is_some_and(|own| own.path == format!("{component}.{}", fields[0].path))
        };
        let size = match schema.table(layer.table).role {
            Role::Grid(grid) => &schema.grids[grid].size,
            _ => &schema.spaces.iter().find(|space| is_place(&space.position))?.size,
        };
        self.check(parameters).ok()?;
        Some(size.iter().map(|side| side.value(parameters) as f32).collect())
    }
}

impl Layer {
    /// Whether it is a grid or its position is one vector, and so is no plot of unrelated fields.
    pub fn has_place(&self) -> bool {
        self.is_grid || self.position.get(1).is_some_and(|own| own.path.ends_with(".y"))
    }
}

fn check_names<'n>(
    manifest: &Manifest,
    names: impl IntoIterator<Item = &'n Name>,
    what: &str,
    known: &[&str],
) -> Result<()> {
    names.into_iter().find(|name| !known.contains(&name.get_ref().as_str())).map_or(
        Ok(()),
        |name| {
            let error =
                manifest.error(name, Code::UnknownName, format!("there is no {what} `{name}`"));
            Err(error.suggest(name.get_ref(), known.iter().copied()))
        },
    )
}

fn checked_range<T: Copy + Into<f64>>(
    manifest: &Manifest,
    range: &Spanned<[T; 2]>,
) -> Result<[T; 2]> {
    let [low, high] = range.get_ref().map(Into::into);
    if low < high && (high - low).is_finite() {
        return Ok(*range.get_ref());
    }
    Err(manifest
        .error(range, Code::Manifest, "this range is empty or endless")
        .help("write `[least, greatest]`"))
}

impl Resolver<'_> {
    fn own(&self) -> &TableSchema {
        self.schema.table(self.table)
    }

    /// The numbers of its components.
    fn numbers(&self) -> impl Iterator<Item = Source> {
        let is_number = |field: &&Field| field.scalar != Scalar::Entity && field.path.contains('.');
        self.own().fields.iter().filter(is_number).map(|field| Source {
            path: field.path.clone(),
            column: ColumnRef {
                table: self.table,
                column: ColumnId::new(field.word + field.scalar.words() - 1),
            },
            scalar: if field.scalar == Scalar::Fixed { Scalar::I32 } else { field.scalar },
        })
    }

    fn within(&self, path: &str) -> Vec<Source> {
        let is_part = |own: &Source| {
            own.path
                .strip_prefix(path)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        self.numbers().filter(is_part).collect()
    }

    /// The numbers at some paths, if there are as many as `wanted` allows.
    fn sources<T>(
        &self,
        written: &Spanned<T>,
        paths: &[&str],
        wanted: &[usize],
    ) -> Result<Vec<Source>> {
        let name = &self.own().name;
        if let Some(unknown) = paths.iter().find(|path| self.within(path).is_empty()) {
            let (error, known) = (
                format!("`{name}` has no number `{unknown}`"),
                Vec::from_iter(self.numbers().take(40)),
            );
            return Err(self
                .manifest
                .error(written, Code::UnknownName, error)
                .suggest(unknown, known.iter().map(|own| own.path.as_str())));
        }
        let found = Vec::from_iter(paths.iter().flat_map(|path| self.within(path)));
        if wanted.contains(&found.len()) {
            return Ok(found);
        }
        let counts = Vec::from_iter(wanted.iter().map(usize::to_string)).join(" or ");
        Err(self
            .manifest
            .error(written, Code::Type, format!("this is {} numbers", found.len()))
            .help(format!("name {counts}")))
    }

    /// The first vector of two or three whose name has one of some words.
    fn vector_like(&self, words: &[&str]) -> Option<Vec<Source>> {
        let stems = self.numbers().filter_map(|own| own.path.strip_suffix(".x").map(String::from));
        let named =
            stems.filter(|stem| words.iter().any(|word| stem.to_lowercase().contains(word)));
        named.map(|stem| self.within(&stem)).find(|found| matches!(found.len(), 2 | 3))
    }

    fn position(&self, written: Option<&Spanned<Value>>) -> Result<Vec<Source>> {
        if let Some(written) = written {
            let listed = written
                .get_ref()
                .as_array()
                .map_or(std::slice::from_ref(written.get_ref()), Vec::as_slice);
            let paths = Vec::from_iter(
                listed.iter().map(|path| path.as_str().unwrap_or("a field, in quotes")),
            );
            return if paths.is_empty() {
                Ok(Vec::new())
            } else {
                self.sources(written, &paths, &[1, 2, 3])
            };
        }
        let space = self.schema.spaces.iter().find(|space| space.members.contains(&self.table));
        let in_space = space.map(|space| {
            let (component, fields) = &space.position;
            fields
                .iter()
                .flat_map(|field| self.within(&format!("{component}.{}", field.path)))
                .collect()
        });
        let by_name = || self.vector_like(&["pos", "place", "cell", "loc", ".at"]);
        Ok(in_space.or_else(by_name).unwrap_or_else(|| self.numbers().take(2).collect()))
    }

    fn color(&self, text: &Name) -> Result<[u8; 3]> {
        let digits = text
            .get_ref()
            .strip_prefix('#')
            .filter(|own| own.len() == 6 && own.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let [_, color @ ..] = digits
            .and_then(|digits| u32::from_str_radix(digits, 16).ok())
            .ok_or_else(|| {
                self.manifest
                    .error(text, Code::Manifest, format!("`{text}` is no colour"))
                    .help("write it as `\"#e69f00\"`")
            })?
            .to_be_bytes();
        Ok(color)
    }

    /// `None` for a grid that has nothing to show.
    fn paint(&self, written: &view::Layer, kinds_before: usize) -> Result<Option<Paint>> {
        let mut sources = match &written.color {
            Some(color) if color.get_ref().starts_with('#') => {
                return self.color(color).map(|own| Some(Paint::Plain(own)));
            }
            Some(path) => self.sources(path, &[path.get_ref()], &[1, 3, 4])?,
            None if self.own().holds_entities() => ["Colour", "Color"]
                .into_iter()
                .map(|name| self.within(name))
                .find(|own| matches!(own.len(), 3 | 4))
                .unwrap_or_default(),
            None => self.numbers().take(1).collect(),
        };
        if let Some(extra) = written.palette.get(MOST_PALETTE_COLORS) {
            return Err(self
                .manifest
                .error(
                    extra,
                    Code::Limit,
                    format!("a palette has at most {MOST_PALETTE_COLORS} colours"),
                )
                .help("use a `map`"));
        }
        Ok(match sources.len() {
            0 => self
                .own()
                .holds_entities()
                .then(|| Paint::Plain(DISTINCT_COLORS[kinds_before % DISTINCT_COLORS.len()])),
            1 => {
                let (source, range) = (
                    sources.remove(0),
                    written.range.as_ref().map(|range| checked_range(self.manifest, range)),
                );
                let range =
                    range.transpose()?.or((source.scalar == Scalar::Bool).then_some([0.0, 1.0]));
                let palette =
                    written.palette.iter().map(|own| self.color(own)).collect::<Result<_>>()?;
                Some(Paint::Scale { source, range, map: written.map, palette })
            }
            _ => Some(Paint::Channels(sources)),
        })
    }

    fn layer(&self, written: &view::Layer, kinds_before: usize) -> Result<Option<Layer>> {
        let Some(paint) = self.paint(written, kinds_before)? else { return Ok(None) };
        let is_grid = !self.own().holds_entities();
        let position = if is_grid { Vec::new() } else { self.position(written.position.as_ref())? };
        let heading = match &written.heading {
            Some(path) => self.sources(path, &[path.get_ref()], &[2, 3])?,
            None => self
                .vector_like(&["velocity", "heading", "direction"])
                .filter(|own| own.len() == 2 || written.shape == Some(Shape::Arrow))
                .unwrap_or_default(),
        };
        let (size, size_by) = match written.size.as_ref().map(|size| (size, size.get_ref())) {
            None => (None, None),
            Some((size, Value::String(path))) => {
                (Some(1.0), self.sources(size, &[path], &[1])?.pop())
            }
            Some((size, number)) => {
                let number = number
                    .as_float()
                    .or(number.as_integer().map(|own| own as f64))
                    .filter(|own| *own > 0.0);
                let unusable = || -> Error {
                    self.manifest
                        .error(size, Code::Manifest, "this is no size")
                        .help("give a number above 0, or a field")
                };
                (Some(number.ok_or_else(unusable)? as f32), None)
            }
        };
        let mask = self.own().is_inside.map(|column| ColumnRef { table: self.table, column });
        Ok(Some(Layer {
            name: self.own().name.clone(),
            table: self.table,
            is_grid,
            is_hidden: written.hidden,
            position,
            is_scattered: written.scatter,
            shape: written.shape.unwrap_or(if heading.is_empty() {
                Shape::Disc
            } else {
                Shape::Arrow
            }),
            paint,
            size: size.map(|size| size * written.scale.unwrap_or(1.0)),
            size_by,
            heading,
            shown_if: mask.map(|column| Source {
                path: "inside".into(),
                column,
                scalar: Scalar::Bool,
            }),
        }))
    }
}
