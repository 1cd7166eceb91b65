//! The arithmetic of cells, under each rule for a grid's edges.

use myriad_kernel::ir::{Binary, ColumnId, ColumnRef, Combine, Input, Op, Value};
use myriad_kernel::{Emitter, Result};

use super::constants::{self, Constants};
use crate::model::grid::Grid;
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
        emitter.when(self.exists, |builder| {
            builder.emit(Op::Scatter { combine: Combine::Max, target, row: self.row, value })
        });
    }

    /// A column of the row, or `otherwise` where there is none.
    pub fn gather(self, emitter: &mut Emitter, source: ColumnRef, otherwise: u32) -> Value {
        let word =
            emitter.when(self.exists, |builder| builder.emit(Op::Gather { source, row: self.row }));
        let otherwise = emitter.word(otherwise);
        emitter.select(self.exists, word, otherwise)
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

impl Grid {
    pub(super) fn column(&self, column: ColumnId) -> ColumnRef {
        ColumnRef { table: self.table, column }
    }

    pub(super) fn extent(&self, emitter: &mut Emitter) -> Vec<Value> {
        self.size.iter().map(|side| constants::quantity(emitter, side)).collect()
    }

    pub(super) fn contains(&self, emitter: &mut Emitter, cell: &[Value]) -> Value {
        cell.iter().zip(self.extent(emitter)).fold(Value::TRUE, |inside, (along, side)| {
            let within = emitter.binary(Binary::Less, *along, side);
            emitter.binary(Binary::Both, inside, within)
        })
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
