//! Gives resources the rows of their time series.

use myriad_kernel::Result;
use myriad_kernel::ir::{Binary, ColumnId, ColumnRef, FaultKind, Input, Op};

use super::{Planner, store_all};
use crate::model::inputs::{self, written::After};
use crate::plan::WORLD_TABLE;

impl Planner<'_> {
    /// Begins setup or a tick by copying in the row of each series that stands for it.
    pub(super) fn read_series(&mut self) -> Result<()> {
        let model = self.model;
        for (name, input) in model.manifest.inputs.keys().zip(&model.inputs.all) {
            let inputs::Input::Series(series) = input else { continue };
            self.engine_pass(format!("reading `{name}`"), WORLD_TABLE, |_, emitter| {
                let [tick, rows] = [Input::Tick, Input::Rows(series.table)]
                    .map(|own| emitter.emit(Op::Input(own)));
                let wanted = emitter.with_word(Binary::Div, tick, series.ticks_per_row);
                let last = emitter.with_word(Binary::Sub, rows, 1);
                if series.after == After::Error {
                    let is_past = emitter.binary(Binary::Less, last, wanted);
                    emitter.fault_if(
                        is_past,
                        FaultKind::SeriesEnded(name.get_ref().as_str().into()),
                        rows,
                    );
                }
                let row = match series.after {
                    After::Repeat => emitter.call_scalar("remainder_u32", &[wanted, rows])?,
                    After::Error | After::Hold => emitter.binary(Binary::Min, wanted, last),
                };
                let copy = |(column, target): (usize, &ColumnId)| {
                    let source = ColumnRef { table: series.table, column: ColumnId::new(column) };
                    (*target, emitter.emit(Op::Gather { source, row }))
                };
                let stores: Vec<_> = series.targets.iter().enumerate().map(copy).collect();
                store_all(emitter, stores)
            })?;
        }
        Ok(())
    }
}
