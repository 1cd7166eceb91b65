//! The words that each world gives its kernels: its seed, its parameters, and what follows from them.

use myriad_kernel::ir::{Binary, Input, Op, Value};
use myriad_kernel::{Code, Emitter, Error, Result};

use super::repeats::LARGEST_BUDGET;
use crate::model::declarations::Declarations;
use crate::model::inputs::{InputFile, WORDS_PER_INPUT};
use crate::model::schema::Role;
use crate::model::{Parameters, Quantity};
use crate::plan::Books;
use crate::plan::MOST_ROWS;

const FIRST_PARAMETER: usize = 2;
/// A grid has its width, and the cells in one of its planes.
const WORDS_PER_GRID: usize = 2;

/// A space has three words for each of three axes, and its shift.
const WORDS_PER_SPACE: usize = 10;

/// The words of one axis of a space.
#[derive(Clone, Copy)]
pub(super) enum AxisWord {
    Cells,
    CellsPerUnit,
    Extent,
}

/// Where each constant is.
pub(crate) struct Constants {
    first_grid: usize,
    first_space: usize,
    first_kind: usize,
    pub count: usize,
}

pub(super) fn read(emitter: &mut Emitter, constant: usize) -> Value {
    emitter.emit(Op::Input(Input::Constant(constant as u32)))
}

pub(super) fn seed(emitter: &mut Emitter) -> [Value; 2] {
    [0, 1].map(|word| read(emitter, word))
}

pub(super) fn parameter(emitter: &mut Emitter, word: usize) -> Value {
    read(emitter, FIRST_PARAMETER + word)
}

pub(super) fn quantity(emitter: &mut Emitter, quantity: &Quantity) -> Value {
    match quantity {
        Quantity::Number(number) => emitter.word(*number as u32),
        Quantity::Parameter(field) => parameter(emitter, field.word),
        Quantity::Input { word, .. } => parameter(emitter, *word),
        Quantity::Product(factors) => factors.iter().fold(emitter.word(1), |product, factor| {
            let factor = self::quantity(emitter, factor);
            emitter.binary(Binary::Mul, product, factor)
        }),
    }
}

impl Constants {
    pub fn new(declarations: &Declarations) -> Self {
        let first_input = FIRST_PARAMETER + declarations.parameters.words().len();
        let first_grid = first_input + WORDS_PER_INPUT * declarations.inputs.all.len();
        let first_space = first_grid + WORDS_PER_GRID * declarations.schema.grids.len();
        let first_kind = first_space + WORDS_PER_SPACE * declarations.schema.spaces.len();
        Self {
            first_grid,
            first_space,
            first_kind,
            count: first_kind + declarations.schema.kinds.len(),
        }
    }

    /// The constant that holds the rows between neighbours along a grid's axis 1 or 2.
    pub(super) fn stride(&self, grid: usize, axis: usize) -> usize {
        self.first_grid + WORDS_PER_GRID * grid + axis - 1
    }

    pub(super) fn axis(&self, space: usize, axis: usize, word: AxisWord) -> usize {
        self.first_space + WORDS_PER_SPACE * space + 3 * axis + word as usize
    }

    /// The constant that turns a cell of a space into its bucket.
    pub(super) fn shift(&self, space: usize) -> usize {
        self.first_space + WORDS_PER_SPACE * (space + 1) - 1
    }

    /// The constant that holds the slot of a kind's first founder.
    pub(super) fn first_slot(&self, kind: usize) -> usize {
        self.first_kind + kind
    }

    /// The constants and the first books of a world.
    pub fn found(
        &self,
        declarations: &Declarations,
        seed: u64,
        parameters: &Parameters,
    ) -> Result<(Vec<u32>, Books)> {
        if parameters.layout() != declarations.parameters.layout() {
            return Err(Error::new(Code::Parameter, "these parameters belong to another model")
                .help("start from `model.parameters()`"));
        }
        let files = parameters.files().load(declarations)?.map_or(&[][..], |loaded| &loaded.files);
        check_repeat_times(declarations, parameters)?;
        super::clocks::check_periods(declarations, parameters)?;
        let schema = &declarations.schema;
        let mut words = [&[seed as u32, (seed >> 32) as u32], parameters.words()].concat();
        words.extend(files.iter().flat_map(InputFile::words));
        words.resize(self.count, 0);
        let mut books = Books::default();
        for table in &schema.tables {
            let rows = match table.role {
                Role::World => 1,
                Role::Derived | Role::Directory => 0,
                Role::Bins(_, counts) => counts,
                Role::Content(at) => {
                    founders(&table.name, &schema.content[at].count, parameters, u32::MAX)?
                }
                Role::Series(input) => files[input].rows.clamp(1, MOST_ROWS),
                Role::Buckets(at) => {
                    let members = schema.spaces[at]
                        .members
                        .iter()
                        .map(|table| u64::from(books.rows[table.index()]));
                    let division = schema.spaces[at].divide(parameters, members.sum())?;
                    for (axis, own) in division.axes.iter().enumerate() {
                        words[self.axis(at, axis, AxisWord::Cells)] = own.cells;
                        words[self.axis(at, axis, AxisWord::CellsPerUnit)] =
                            own.cells_per_unit.to_bits();
                        words[self.axis(at, axis, AxisWord::Extent)] = own.extent.to_bits();
                    }
                    words[self.shift(at)] = division.shift;
                    division.bucket_rows
                }
                Role::Grid(grid) => {
                    let sides = schema.grids[grid].sides(parameters)?;
                    if let Some(raster) = declarations.inputs.raster_of(grid) {
                        files[raster].check_fits(&table.name, &sides)?;
                    }
                    words[self.stride(grid, 1)] = sides[0];
                    words[self.stride(grid, 2)] = sides[0] * sides[1];
                    sides.iter().product()
                }
                Role::Kind(kind) => {
                    let count = founders(
                        &table.name,
                        &schema.kinds[kind].count,
                        parameters,
                        u32::MAX - books.slots,
                    )?;
                    words[self.first_slot(kind)] = books.slots;
                    books.slots += count;
                    count
                }
            };
            books.rows.push(rows);
        }
        Ok((words, books))
    }
}

fn founders(kind: &str, count: &Quantity, parameters: &Parameters, slots_left: u32) -> Result<u32> {
    let (value, most) = (count.value(parameters) as i64, MOST_ROWS.min(slots_left));
    let refuse = |code, bound: String| {
        Err(Error::new(code, format!("the count of `{kind}` is {value}, and {bound}"))
            .help(format!("change {}", count.source())))
    };
    match value {
        ..0 => refuse(Code::Parameter, "cannot be negative".into()),
        _ if value > most.into() => refuse(Code::Limit, format!("the limit is {most}")),
        _ => Ok(value as u32),
    }
}

fn check_repeat_times(declarations: &Declarations, parameters: &Parameters) -> Result<()> {
    let manifest = &declarations.manifest;
    manifest.repeats.values().filter_map(|repeat| repeat.times.as_ref()).try_for_each(|written| {
        let times = parameters.quantity(manifest, written)?;
        let value = times.value(parameters);
        if (1.0..=LARGEST_BUDGET.into()).contains(&value) {
            return Ok(());
        }
        let message =
            format!("a repeat runs from 1 to {LARGEST_BUDGET} times, and this is {value}");
        Err(manifest
            .error(written, Code::Parameter, message)
            .help(format!("change {}", times.source())))
    })
}
