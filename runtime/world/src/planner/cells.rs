//! The arithmetic of cells, under each rule for a grid's edges.

use myriad_kernel::ir::{Binary, ColumnId, ColumnRef, Combine, Input, Op, Value};
use myriad_kernel::{Emitter, Result, Scalar};

use super::constants::{self, Constants};
use crate::model::declarations::Declarations;
use crate::model::grid::Grid;
use crate::model::inputs::Measure;
use crate::model::manifest::Edges;

/// A row of some table, which may not exist.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    /// In range wherever `exists` holds.
    pub row: Value,
    pub exists: Value,
}

impl Spot {
    /// The one row of the world's table.
    pub fn world(emitter: &mut Emitter) -> Self {
        Self::at(emitter.word(0))
    }

    /// A row that is sure to exist.
    pub fn at(row: Value) -> Self {
        Self { row, exists: Value::TRUE }
    }

    /// Raises a column of the row to at least `value`.
    pub fn raise(self, emitter: &mut Emitter, target: ColumnRef, value: Value) {
        self.scatter(emitter, Combine::Max, target, value);
    }

    pub fn scatter(self, emitter: &mut Emitter, combine: Combine, target: ColumnRef, value: Value) {
        emitter.when(self.exists, |builder| {
            builder.emit(Op::Scatter { combine, target, row: self.row, value })
        });
    }

    /// A column of the row, or `otherwise` where there is none.
    pub fn gather(self, emitter: &mut Emitter, source: ColumnRef, otherwise: u32) -> Value {
        let word =
            emitter.when(self.exists, |builder| builder.emit(Op::Gather { source, row: self.row }));
        let otherwise = emitter.word(otherwise);
        emitter.select(self.exists, word, otherwise)
    }

    /// Its words in some columns, or zeros. The reads stand together, under one branch.
    pub fn gather_each(
        self,
        emitter: &mut Emitter,
        sources: impl Iterator<Item = ColumnRef>,
    ) -> Vec<Value> {
        let zero = emitter.word(0);
        let words: Vec<Value> = emitter.when(self.exists, |builder| {
            sources.map(|source| builder.emit(Op::Gather { source, row: self.row })).collect()
        });
        words.into_iter().map(|word| emitter.select(self.exists, word, zero)).collect()
    }
}

/// The index of a cell within these sides. The first axis varies fastest.
pub(super) fn cell_index(emitter: &mut Emitter, cell: &[Value], sides: &[Value]) -> Value {
    let zero = emitter.word(0);
    cell.iter().zip(sides).rfold(zero, |outer, (along, side)| {
        let scaled = emitter.binary(Binary::Mul, outer, *side);
        emitter.binary(Binary::Add, scaled, *along)
    })
}

/// A size of the raster that gives a grid its cells, if it has one.
fn measure(emitter: &mut Emitter, model: &Declarations, grid: usize, of: Measure) -> Option<Value> {
    let word = model.parameters.input_word(model.inputs.raster_of(grid)?, of);
    Some(constants::parameter(emitter, word))
}

/// The width and height of a cell in map units, which without a raster are cells.
pub(super) fn cell_size(emitter: &mut Emitter, model: &Declarations, grid: usize) -> Vec<Value> {
    let side = |side| match measure(emitter, model, grid, side) {
        Some(word) => emitter.decode(Scalar::F32, word),
        None => emitter.float(1.0),
    };
    [Measure::CellWidth, Measure::CellHeight].map(side).into()
}

/// A uniformly chosen cell of those that are inside.
pub(super) fn random_cell(
    emitter: &mut Emitter,
    model: &Declarations,
    at: usize,
) -> Result<Vec<Value>> {
    let grid = &model.schema.grids[at];
    let sides = grid.extent(emitter);
    let Some(mask) = grid.mask else {
        return sides
            .into_iter()
            .map(|side| emitter.call_scalar("api_rand_below", &[side]))
            .collect();
    };
    let inside = measure(emitter, model, at, Measure::CellsInside).expect("a raster gave the mask");
    let spot = Spot::at(emitter.call_scalar("api_rand_below", &[inside])?);
    let row = spot.gather(emitter, grid.column(mask.nth_inside), 0);
    let x = emitter.call_scalar("remainder_u32", &[row, sides[0]])?;
    Ok(vec![x, emitter.binary(Binary::Div, row, sides[0])])
}

impl Grid {
    pub(crate) fn column(&self, column: ColumnId) -> ColumnRef {
        ColumnRef { table: self.table, column }
    }

    pub(super) fn extent(&self, emitter: &mut Emitter) -> Vec<Value> {
        self.size.iter().map(|side| constants::quantity(emitter, side)).collect()
    }

    pub(super) fn contains(&self, emitter: &mut Emitter, cell: &[Value]) -> Value {
        let sides = self.extent(emitter);
        let exists = cell.iter().zip(&sides).fold(Value::TRUE, |inside, (along, side)| {
            let within = emitter.binary(Binary::Less, *along, *side);
            emitter.binary(Binary::Both, inside, within)
        });
        let Some(mask) = self.mask else { return exists };
        let spot = Spot { row: cell_index(emitter, cell, &sides), exists };
        let flag = spot.gather(emitter, self.column(mask.is_inside), 0);
        emitter.word_to_bool(flag)
    }

    /// The cell that `cell` stands for. Past an open edge, that is itself.
    pub(super) fn resolve(&self, emitter: &mut Emitter, cell: &[Value]) -> Result<Vec<Value>> {
        let rule = match self.edges {
            Edges::Wrap => "axis_wrap",
            Edges::Clamp => "axis_clamp",
            Edges::Open => return Ok(cell.to_vec()),
        };
        cell.iter()
            .zip(self.extent(emitter))
            .map(|(along, side)| emitter.call_scalar(rule, &[*along, side]))
            .collect()
    }

    /// The row of the cell that `cell` stands for.
    pub(super) fn locate(&self, emitter: &mut Emitter, cell: &[Value]) -> Result<Spot> {
        let exists =
            if self.edges == Edges::Open { self.contains(emitter, cell) } else { Value::TRUE };
        let (cell, sides) = (self.resolve(emitter, cell)?, self.extent(emitter));
        Ok(Spot { row: cell_index(emitter, &cell, &sides), exists })
    }

    /// The cell of the row that a pass over this grid stands on.
    pub(super) fn own_cell(
        &self,
        emitter: &mut Emitter,
        constants: &Constants,
        at: usize,
    ) -> Vec<Value> {
        let quotient = |axis| {
            if axis == 0 {
                Input::Row
            } else {
                Input::RowQuotient(constants.stride(at, axis) as u32)
            }
        };
        let mut cell: Vec<Value> =
            (0..self.size.len()).map(|axis| emitter.emit(Op::Input(quotient(axis)))).collect();
        for (axis, side) in self.extent(emitter).into_iter().enumerate().take(cell.len() - 1) {
            let passed = emitter.binary(Binary::Mul, cell[axis + 1], side);
            cell[axis] = emitter.binary(Binary::Sub, cell[axis], passed);
        }
        cell
    }
}
