//! What a model measures, emits and holds, as the columns and cells of tidy tables and rasters.

use myriad_formats::{Cell, CellType, Georeference, Raster, Sample};
use myriad_kernel::ir::TableId;
use myriad_kernel::{Code, Error, Field, Result, Scalar};

use crate::executor::State;
use crate::lineage::id_of;
use crate::metrics::{Formula, Statistic};
use crate::model::inputs::Placement;
use crate::model::schema::{Role, TableSchema};
use crate::{Event, MetricValue, Model, Parameters};

/// The names and types of a table's columns.
pub type Columns = Vec<(String, CellType)>;

fn cell_type(scalar: Scalar) -> CellType {
    match scalar {
        Scalar::Bool => CellType::Bool,
        Scalar::U32 | Scalar::I32 => CellType::Integer,
        Scalar::F32 => CellType::Float,
        Scalar::Fixed => CellType::Double,
        Scalar::Entity => CellType::Unsigned,
    }
}

/// An entity is its generation and, below that, its slot. Nobody is missing.
#[inline]
fn cell(scalar: Scalar, words: &[u32]) -> Cell<'static> {
    match scalar {
        Scalar::Bool => Cell::Bool(words[0] != 0),
        Scalar::U32 => Cell::Integer(words[0].into()),
        Scalar::I32 => Cell::Integer((words[0] as i32).into()),
        Scalar::F32 => Cell::Float(f32::from_bits(words[0])),
        Scalar::Fixed => scalar.number(words).map_or(Cell::Missing, Cell::Double),
        Scalar::Entity if words[1] == 0 => Cell::Missing,
        Scalar::Entity => Cell::Unsigned(id_of(words[0], words[1])),
    }
}

impl MetricValue {
    /// The value in a table.
    pub fn cell(self) -> Cell<'static> {
        match self {
            Self::Integer(integer) => Cell::Integer(integer),
            Self::Float(float) => Cell::Float(float),
            Self::Double(double) => Cell::Double(double),
            Self::Absent => Cell::Missing,
        }
    }
}

impl Parameters {
    /// Each scalar's name, type and value.
    pub fn cells(&self) -> impl Iterator<Item = (&str, CellType, Cell<'static>)> {
        self.layout().fields.iter().map(|Field { path, scalar, word }| {
            (path.as_str(), cell_type(*scalar), cell(*scalar, &self.words()[*word..]))
        })
    }
}

impl Event {
    /// Its row under [`Model::event_columns`].
    pub fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        let layouts = self.model.declarations().events.iter().enumerate();
        let fields = layouts.flat_map(move |(kind, layout)| {
            layout.fields.iter().map(move |field| match kind == self.kind {
                true => cell(field.scalar, &self.words[field.word..]),
                false => Cell::Missing,
            })
        });
        [Cell::Text(self.name())].into_iter().chain(fields)
    }
}

impl Model {
    /// A column for each metric.
    pub fn metric_columns(&self) -> Columns {
        let type_of = |formula: &Formula| match *formula {
            Formula::Count(_) | Formula::Reduced { statistic: Statistic::Count, .. } => {
                CellType::Integer
            }
            Formula::Reduced { statistic: Statistic::Mean, .. }
            | Formula::Total { scalar: Scalar::F32, .. } => CellType::Double,
            Formula::Reduced { scalar, .. } | Formula::Total { scalar, .. } => {
                cell_type(if scalar == Scalar::Bool { Scalar::U32 } else { scalar })
            }
        };
        self.metrics().iter().map(|own| (own.name.clone(), type_of(&own.formula))).collect()
    }

    /// The name of an event, and then the fields of every sort of event, as `Birth.mass`.
    pub fn event_columns(&self) -> Columns {
        let fields = self.declarations().events.iter().flat_map(|layout| {
            let named =
                |own: &Field| (format!("{}.{}", layout.name, own.path), cell_type(own.scalar));
            layout.fields.iter().map(named)
        });
        [("event".into(), CellType::Text)].into_iter().chain(fields).collect()
    }
}

/// A kind, a grid or the `world`, as a table with a row for each entity or cell.
#[derive(Clone, Debug)]
pub struct TableView {
    model: Model,
    table: TableId,
    placements: Vec<Placement>,
}

impl TableView {
    /// The table with this name.
    pub fn new(model: &Model, name: &str) -> Result<Self> {
        let schema = &model.declarations().schema;
        let tables = schema.table_ids().map(|id| (id, schema.table(id)));
        let tables: Vec<_> = tables
            .filter(|(_, own)| matches!(own.role, Role::World | Role::Grid(_) | Role::Kind(_)))
            .collect();
        let (table, _) = *tables.iter().find(|(_, own)| own.name == name).ok_or_else(|| {
            Error::new(Code::UnknownName, format!("there is no kind or grid `{name}`"))
                .suggest(name, tables.iter().map(|(_, own)| own.name.as_str()))
        })?;
        Ok(Self { model: model.clone(), table, placements: model.declarations().placements(table) })
    }

    fn schema(&self) -> &TableSchema {
        self.model.declarations().schema.table(self.table)
    }

    /// A cell's coordinates, the fields, and for each place on a raster its map coordinates.
    pub fn columns(&self) -> Columns {
        let axes = match self.schema().role {
            Role::Grid(grid) => self.model.declarations().schema.grids[grid].size.len(),
            _ => 0,
        };
        let along =
            ["x", "y", "z"][..axes].iter().map(|axis| (axis.to_string(), CellType::Integer));
        let fields = self
            .model
            .shown_fields(self.table)
            .map(|field| (field.path.clone(), cell_type(field.scalar)));
        let on_map = self.placements.iter().flat_map(|placement| {
            let first = placement.fields.first().map_or("x", |field| &field.path);
            let stem =
                first.rfind(['.', '[']).map_or(String::new(), |at| format!("{}.", &first[..at]));
            ["map_x", "map_y"].map(|axis| (format!("{stem}{axis}"), CellType::Double))
        });
        along.chain(fields).chain(on_map).collect()
    }

    /// Gives `write` each row of a world. Cells that are outside are left out.
    pub fn rows(
        &self,
        parameters: &Parameters,
        state: &State,
        mut write: impl FnMut(&[Cell<'static>]) -> Result<()>,
    ) -> Result<()> {
        let (schema, columns) = (self.schema(), &state.tables[self.table.index()]);
        let files = self.model.inputs(parameters)?;
        let sides = self.sides(parameters)?;
        // Each field, with the flag that says whether a row has its component.
        let flag =
            |field: &Field| Some(schema.optional.get(field.path.split_once('.')?.0)?.0.index());
        let fields: Vec<_> =
            self.model.shown_fields(self.table).map(|field| (field, flag(field))).collect();
        let mut cells = Vec::new();
        for row in 0..state.books.rows[self.table.index()] {
            let word = |column: usize| columns[column][row as usize];
            let words =
                |field: &Field| [word(field.word), word(field.word + field.scalar.words() - 1)];
            if schema.is_inside.is_some_and(|flag| word(flag.index()) == 0) {
                continue;
            }
            let along = sides
                .iter()
                .scan(row, |rest, side| Some(std::mem::replace(rest, *rest / side) % side));
            cells.clear();
            cells.extend(along.clone().map(|along| Cell::Integer(along.into())));
            for (field, flag) in &fields {
                let is_held = flag.is_none_or(|flag| word(flag) != 0);
                cells.push(if is_held { cell(field.scalar, &words(field)) } else { Cell::Missing });
            }
            for Placement { fields, raster, is_in_cells } in &self.placements {
                cells.extend((0..2).map(|axis| {
                    let own = match fields.get(axis) {
                        Some(field) => cell(field.scalar, &words(field)),
                        None => Cell::Integer(along.clone().nth(axis).unwrap_or(0).into()),
                    };
                    on_map(files[*raster].georeference.as_ref(), axis, own, *is_in_cells)
                }));
            }
            write(&cells)?;
        }
        Ok(())
    }

    fn sides(&self, parameters: &Parameters) -> Result<Vec<u32>> {
        match self.schema().role {
            Role::Grid(grid) => self.model.declarations().schema.grids[grid].sides(parameters),
            _ => Ok(Vec::new()),
        }
    }
}

/// A coordinate in map units. A whole cell stands for its centre.
fn on_map(
    place: Option<&Georeference>,
    axis: usize,
    along: Cell,
    is_in_cells: bool,
) -> Cell<'static> {
    let (along, Some(place)) = (along, place) else { return Cell::Missing };
    let along = match along {
        Cell::Integer(cell) => cell as f64 + 0.5,
        Cell::Float(float) => float.into(),
        _ => return Cell::Missing,
    };
    let unit = if is_in_cells { place.cell[axis] } else { 1.0 };
    Cell::Double([place.west, place.south][axis] + along * unit)
}

/// One field of a grid with two axes, as a raster.
#[derive(Clone, Debug)]
pub struct GridView {
    grid: TableView,
    field: Field,
}

impl GridView {
    /// The field with this path, such as `Grass.height`.
    pub fn new(model: &Model, path: &str) -> Result<Self> {
        let mut known = Vec::new();
        for grid in model.declarations().schema.grids.iter().filter(|grid| grid.size.len() == 2) {
            let grid = TableView::new(model, &grid.name)?;
            let numbers =
                model.shown_fields(grid.table).filter(|field| field.scalar != Scalar::Entity);
            known.extend(numbers.map(|field| Self { grid: grid.clone(), field: field.clone() }));
        }
        known.iter().find(|view| view.field.path == path).cloned().ok_or_else(|| {
            let message =
                format!("`{path}` is not one number in the cells of a grid with two axes");
            let paths = known.iter().take(32).map(|view| view.field.path.as_str());
            Error::new(Code::UnknownName, message).suggest(path, paths)
        })
    }

    /// The type that holds its cells.
    pub fn sample(&self) -> Sample {
        match self.field.scalar {
            Scalar::Bool | Scalar::U32 => Sample::U32,
            Scalar::I32 => Sample::I32,
            Scalar::F32 => Sample::F32,
            Scalar::Fixed | Scalar::Entity => Sample::F64,
        }
    }

    /// The field in one world, with NODATA for the cells that are outside.
    pub fn raster(&self, parameters: &Parameters, state: &State) -> Result<Raster> {
        let (TableView { model, table, .. }, Field { scalar, word, .. }) =
            (&self.grid, &self.field);
        let (sides, columns) = (self.grid.sides(parameters)?, &state.tables[table.index()]);
        let is_inside = self.grid.schema().is_inside.map(|flag| &columns[flag.index()]);
        let value = |row: usize| {
            let words = [columns[*word][row], columns[word + scalar.words() - 1][row]];
            let number =
                scalar.number(&words).filter(|_| is_inside.is_none_or(|own| own[row] != 0));
            number.unwrap_or(f64::NAN)
        };
        Ok(Raster {
            columns: sides[0],
            rows: sides[1],
            cells: (0..columns[*word].len()).map(value).collect(),
            georeference: model.georeference(parameters, *table)?.cloned(),
        })
    }
}
