//! A model's inputs: the rasters, populations and time series that it reads from files.
//!
//! What is read becomes the state of a world, so a snapshot needs no file to go on.

mod bindings;
mod files;
mod placements;
pub(crate) mod rasters;
mod tables;
mod words;
pub(crate) mod written;

use std::sync::{Mutex, Weak};

use myriad_formats::{RasterOptions, TableOptions};
use myriad_kernel::ir::{ColumnId, ColumnRef, TableId};
use myriad_kernel::{Code, Error, Field, Result, Scalar};
use toml::Value;

use super::grid::Mask;
use super::manifest::{Edges, Manifest, Name};
use super::schema::{Role, Schema};
use super::values;
use crate::plan::WORLD_TABLE;
use bindings::Binding;
pub use files::InputFile;
pub(crate) use files::{Choice, Files, Measure, WORDS_PER_INPUT};
pub(crate) use placements::Placement;
use written::{After, Written};

pub(crate) const SERIES_HELP: &str =
    "add rows, run fewer ticks, or give the input `after = \"repeat\"` or `\"hold\"`";

/// The inputs of a model, in the manifest's order.
#[derive(Default)]
pub(crate) struct Inputs {
    pub all: Vec<Input>,
    /// The columns that they fill.
    pub filled: Vec<ColumnRef>,
    /// The sets of files that some world still holds, so that a sweep reads each once.
    recent: Mutex<Vec<(Vec<Choice>, Weak<files::Loaded>)>>,
}

pub(crate) enum Input {
    Raster(RasterInput),
    Population(Population),
    Series(Series),
}

pub(crate) struct RasterInput {
    pub grid: usize,
    column: ColumnRef,
    field: Field,
    options: RasterOptions,
    nodata: Nodata,
}

/// What becomes of a raster's NODATA cells.
enum Nodata {
    Refused,
    Outside,
    Fill(Vec<u32>),
}

/// What is read from a table, and how.
struct Columns {
    bindings: Vec<Binding>,
    options: TableOptions,
}

pub(crate) struct Population {
    pub table: TableId,
    columns: Columns,
    key: Option<String>,
    skips_outside: bool,
}

pub(crate) struct Series {
    /// The table that holds all its rows.
    pub table: TableId,
    /// For each column of that table, the column of the world that gets the row of the tick.
    pub targets: Vec<ColumnId>,
    pub ticks_per_row: u32,
    pub after: After,
    columns: Columns,
    time: Option<String>,
}

impl Inputs {
    /// Checks each `[inputs.name]`, and adds to the schema the state that it needs.
    pub fn declare(manifest: &Manifest, schema: &mut Schema) -> Result<Self> {
        let mut filled = Vec::new();
        let mut all = Vec::new();
        for (at, written) in manifest.inputs.values().enumerate() {
            let (into, is_named) = (&written.into, |name: &Name| *name == written.into);
            let mut declaring = Declaring { manifest, schema, written, at, filled: &mut filled };
            all.push(if let Some(kind) = manifest.kinds.keys().position(is_named) {
                Input::Population(declaring.population(kind)?)
            } else if manifest.resources.keys().any(is_named) {
                Input::Series(declaring.series()?)
            } else if let Some(grid) = written.grid(manifest) {
                Input::Raster(declaring.raster(grid)?)
            } else {
                return Err(unknown_target(manifest, schema, into));
            });
        }
        Ok(Self { all, filled, recent: Mutex::default() })
    }

    /// The first raster of a grid, which gives the grid its size and its place.
    pub fn raster_of(&self, grid: usize) -> Option<usize> {
        self.all.iter().position(|input| matches!(input, Input::Raster(own) if own.grid == grid))
    }
}

fn unknown_target(manifest: &Manifest, schema: &Schema, into: &Name) -> Error {
    let cells = schema.grids.iter().flat_map(|grid| &schema.table(grid.table).fields);
    let whole = manifest.kinds.keys().chain(manifest.resources.keys()).map(Name::get_ref);
    let known = whole.chain(cells.map(|field| &field.path)).map(String::as_str);
    let message = format!("`{into}` is not a kind, a resource, or a field of a grid's cells");
    manifest.error(into, Code::UnknownName, message).suggest(into.get_ref(), known)
}

/// One input, as it is being checked.
struct Declaring<'a> {
    manifest: &'a Manifest,
    schema: &'a mut Schema,
    written: &'a Written,
    at: usize,
    /// The columns that inputs so far fill.
    filled: &'a mut Vec<ColumnRef>,
}

impl Declaring<'_> {
    fn error(&self, code: Code, message: String) -> Error {
        self.manifest.error(&self.written.into, code, message)
    }

    /// Refuses a second source for one field.
    fn fill(&mut self, table: TableId, field: &Field) -> Result<ColumnRef> {
        let column = ColumnRef { table, column: ColumnId::new(field.word) };
        if self.filled.contains(&column) {
            let error = self.error(Code::DuplicateName, format!("`{}` is read twice", field.path));
            return Err(error.help("give each field one source"));
        }
        let words = (field.word..).take(field.scalar.words()).map(ColumnId::new);
        self.filled.extend(words.map(|column| ColumnRef { table, column }));
        Ok(column)
    }

    fn raster(&mut self, grid: usize) -> Result<RasterInput> {
        let (manifest, written) = (self.manifest, self.written);
        written.allow(manifest, "a raster", &["band", "colors", "nodata"])?;
        let (into, table) = (&written.into, self.schema.grids[grid].table);
        let (layout, fields) = self.schema.member(manifest, into)?;
        let path = format!("{}.{}", layout.name, fields[0].path);
        if fields.len() != 1 || fields[0].scalar == Scalar::Entity {
            let error = self.error(Code::Type, format!("`{into}` is not one number"));
            return Err(error.help(format!("name one, such as `{path}`")));
        }
        if self.schema.grids[grid].size.len() != 2 {
            let error = self.error(Code::Type, format!("`{into}` is on a grid of three axes"));
            return Err(error.help("read the raster into a grid of two, and copy it in an init"));
        }
        let fields = &self.schema.table(table).fields;
        let field = fields.iter().find(|own| own.path == path).expect("the grid has it").clone();
        let nodata = match &written.nodata {
            None => Nodata::Refused,
            Some(value) if value.get_ref().as_str() == Some("outside") => {
                self.add_mask(grid).map_err(|error| error.at(manifest.at(value)))?;
                Nodata::Outside
            }
            Some(value) => values::scalar_words(field.scalar, value.get_ref())
                .map(Nodata::Fill)
                .map_err(|complaint| {
                    manifest
                        .error(value, Code::Manifest, format!("the fill of `{path}` {complaint}"))
                        .help("give a value, or `\"outside\"`")
                })?,
        };
        let options = written.raster_options(manifest)?;
        Ok(RasterInput { grid, column: self.fill(table, &field)?, field, options, nodata })
    }

    fn add_mask(&mut self, grid: usize) -> Result<()> {
        let Schema { grids, tables, .. } = &mut *self.schema;
        let grid = &mut grids[grid];
        if grid.edges != Edges::Open {
            return Err(Error::new(Code::Manifest, format!("`{}` has no outside", grid.name))
                .help("give the grid `edges = \"open\"`, or give NODATA a value to stand for it"));
        }
        if grid.mask.is_none() {
            let table = &mut tables[grid.table.index()];
            let is_inside = table.add_field("is inside".into(), Scalar::Bool);
            table.is_inside = Some(is_inside);
            let nth_inside = table.add_field("nth inside".into(), Scalar::U32);
            grid.mask = Some(Mask { is_inside, nth_inside });
        }
        Ok(())
    }

    fn population(&mut self, kind: usize) -> Result<Population> {
        let (written, table) = (self.written, self.schema.kinds[kind].table);
        written.allow(
            self.manifest,
            "a population",
            &["columns", "decimal", "key", "skip_outside"],
        )?;
        let own = self.schema.table(table);
        let at_birth = |field: &&Field| {
            let component = field.path.split_once('.').map(|(component, _)| component);
            component.is_some_and(|name| own.optional.get(name).is_none_or(|(_, has)| *has))
        };
        let fields = own.fields.iter().filter(at_birth).cloned().collect();
        let columns = self.columns(table, fields)?;
        if columns.bindings.is_empty() && written.key.is_none() {
            return Err(self.no_columns());
        }
        self.check_ends(kind, &columns)?;
        let skips_outside = written.skip_outside.unwrap_or(false);
        Ok(Population { table, columns, key: written.key.clone(), skips_outside })
    }

    /// Refuses links that are given one end, and nothing that could give them the other.
    fn check_ends(&self, kind: usize, columns: &Columns) -> Result<()> {
        let is_read = |end: &String| columns.bindings.iter().any(|own| own.fields[0].path == *end);
        for network in
            self.schema.networks.iter().filter(|_| self.manifest.kinds[kind].init.is_none())
        {
            if let [missing] = Vec::from_iter(network.ends.iter().filter(|end| !is_read(end)))[..]
                && network.links.contains(&self.schema.kinds[kind].table)
            {
                let message =
                    format!("this input gives the links of `{}` only one end", network.name);
                return Err(self
                    .error(Code::Manifest, message)
                    .help(format!("read `{missing}` too, or set it in the kind's `init`")));
            }
        }
        Ok(())
    }

    fn series(&mut self) -> Result<Series> {
        let (written, keys) = (self.written, ["columns", "decimal", "time", "every", "after"]);
        written.allow(self.manifest, "a time series", &keys)?;
        let prefix = format!("{}.", written.into);
        let fields = self.schema.table(WORLD_TABLE).fields.iter();
        let fields = fields.filter(|field| field.path.starts_with(&prefix)).cloned().collect();
        let mut columns = self.columns(WORLD_TABLE, fields)?;
        if columns.bindings.is_empty() {
            return Err(self.no_columns());
        }
        let name = self.manifest.inputs.keys().nth(self.at).expect("the caller counts them");
        let table = self.schema.add_table(format!("input {name}"), Role::Series(self.at));
        let mut targets = Vec::new();
        for field in columns.bindings.iter_mut().flat_map(|binding| &mut binding.fields) {
            targets.extend((field.word..).take(field.scalar.words()).map(ColumnId::new));
            let kept = &mut self.schema.tables[table.index()];
            field.word = kept.add_field(field.path.clone(), field.scalar).index();
        }
        Ok(Series {
            table,
            targets,
            ticks_per_row: written.every.map_or(1, u32::from),
            after: written.after.unwrap_or(After::Error),
            columns,
            time: written.time.clone(),
        })
    }

    fn no_columns(&self) -> Error {
        self.error(Code::Manifest, "this input does not say which columns to read".into())
            .help("give each field its column, as `columns = { Body.mass = \"mass_kg\" }`")
    }

    /// `fields` are those of `table` that the input may fill.
    fn columns(&mut self, table: TableId, fields: Vec<Field>) -> Result<Columns> {
        let bindings = bindings::read(self.manifest, self.schema, self.written, fields)?;
        for field in bindings.iter().flat_map(|binding| &binding.fields) {
            self.fill(table, field)?;
        }
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let missing = self.written.missing.iter().flat_map(|list| list.get_ref()).map(text);
        let options = TableOptions { decimal: self.written.decimal, missing: missing.collect() };
        Ok(Columns { bindings, options })
    }
}
