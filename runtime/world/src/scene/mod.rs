//! How a model is shown: its `[view]`, checked, with a default for all that it leaves out.

mod layers;

use myriad_kernel::ir::{ColumnRef, TableId};
use myriad_kernel::{Code, Field, Result, Scalar};
use toml::Spanned;

use crate::model::manifest::{Manifest, Name};
use crate::model::schema::Role;
use crate::model::view::View;
pub use crate::model::view::{ColorMap, Shape};
use crate::{Model, Parameters};
use layers::Resolver;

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
            None => {
                // The bins of a histogram share a plot.
                let (all, stem) =
                    (Vec::from_iter(0..metrics.len()), |at: &usize| metrics[*at].split('[').next());
                all.chunk_by(|a, b| stem(a) == stem(b))
                    .take(MOST_DEFAULT_PLOTS)
                    .map(Vec::from)
                    .collect()
            }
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
