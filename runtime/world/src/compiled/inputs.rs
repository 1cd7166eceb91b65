//! Puts what the inputs have read into worlds.

use myriad_formats::Georeference;
use myriad_kernel::ir::TableId;
use myriad_kernel::{Code, Error, Result};

use super::Model;
use crate::executor::{Executor, State};
use crate::model::Parameters;
use crate::model::inputs::written::After;
use crate::model::inputs::{Input, InputFile, SERIES_HELP, rasters};
use crate::model::schema::Role;

impl Model {
    /// What each input reads under these parameters. It reads the files, unless that has been done.
    pub fn inputs<'p>(&self, parameters: &'p Parameters) -> Result<&'p [InputFile]> {
        Ok(parameters.files().load(self.declarations())?.map_or(&[], |loaded| &loaded.files))
    }

    /// Where a grid lies on the map, if its rasters say.
    pub fn georeference<'p>(
        &self,
        parameters: &'p Parameters,
        grid: TableId,
    ) -> Result<Option<&'p Georeference>> {
        let (model, files) = (self.declarations(), self.inputs(parameters)?);
        let Role::Grid(grid) = model.schema.table(grid).role else { return Ok(None) };
        Ok(model.inputs.raster_of(grid).and_then(|at| files[at].georeference.as_ref()))
    }

    /// Refuses a run until tick `until` that a time series is sure not to last through.
    pub fn check_series(&self, parameters: &Parameters, until: u32) -> Result<()> {
        let model = self.declarations();
        let files = self.inputs(parameters)?.iter().zip(parameters.files().choices());
        for (input, (file, choice)) in model.inputs.all.iter().zip(files) {
            let Input::Series(series) = input else { continue };
            let ticks = u64::from(file.rows) * u64::from(series.ticks_per_row);
            if series.after == After::Error && model.schema.stop.is_none() && ticks < until.into() {
                let message = format!("`{}` lasts {ticks} ticks, and the run {until}", file.file);
                let help = match choice.is_read {
                    true => SERIES_HELP.into(),
                    false => format!(
                        "the snapshot holds its rows: run fewer ticks, or give a longer file as `--set {}=FILE`",
                        file.name
                    ),
                };
                return Err(Error::new(Code::Input, message).help(help));
            }
        }
        Ok(())
    }

    /// Gives a world that has yet to be set up the values of its inputs. `rows` are those of its
    /// tables.
    pub(crate) fn fill(
        &self,
        parameters: &Parameters,
        rows: &[u32],
        executor: &mut dyn Executor,
        world: usize,
    ) -> Result<()> {
        let model = self.declarations();
        let Some(loaded) = parameters.files().load(model)? else { return Ok(()) };
        if let Some(choice) = parameters.files().choices().iter().find(|own| own.saved.is_some()) {
            let message = format!("the input `{}` is that of a run that has begun", choice.name);
            return Err(
                Error::new(Code::Parameter, message).help("start from `model.parameters()`")
            );
        }
        for data in &loaded.data {
            for (at, filled) in data.columns.iter().enumerate() {
                let Some(Input::Population(target)) =
                    filled.rows_of.map(|at| &model.inputs.all[at])
                else {
                    executor.fill(world, filled.column, &filled.words)?;
                    continue;
                };
                let earlier = model.schema.entity_tables().take_while(|own| *own != target.table);
                let first: u32 = earlier.map(|table| rows[table.index()]).sum();
                let ids = filled.words.iter().zip(&data.columns[at + 1].words);
                let slots = ids.map(|(row, generation)| (first + row) * generation);
                executor.fill(world, filled.column, &slots.collect::<Vec<_>>())?;
            }
        }
        Ok(())
    }

    /// Gives a running world the rasters and time series that differ under new parameters.
    pub(crate) fn swap_inputs(
        &self,
        before: &Parameters,
        after: &Parameters,
        state: &mut State,
    ) -> Result<()> {
        let (model, old) = (self.declarations(), self.inputs(before)?);
        let Some(new) = after.files().load(model)? else { return Ok(()) };
        let choices = before.files().choices().iter().zip(after.files().choices());
        let swapped = choices.enumerate().filter(|(_, (old, new))| new.is_read && old != new);
        for (at, (_, choice)) in swapped {
            let (file, data) = (&new.files[at], &new.data[at]);
            let is_inside = match &model.inputs.all[at] {
                Input::Series(series) => {
                    state.books.rows[series.table.index()] = file.rows;
                    None
                }
                Input::Raster(raster) if file.words() == old[at].words() => {
                    let grid = &model.schema.grids[raster.grid];
                    let mask = grid
                        .mask
                        .map(|mask| &state.tables[grid.table.index()][mask.is_inside.index()]);
                    let sides = [file.columns, file.rows];
                    rasters::check_holes(&choice.file, sides, &data.holes, mask.map(|own| &**own))?;
                    mask.cloned()
                }
                _ => {
                    let message = format!(
                        "`{}` cannot take the place of `{}` once a run has begun",
                        file.file, old[at].file
                    );
                    let help = "only a time series can, or a raster with the same cells";
                    return Err(Error::new(Code::Parameter, message).help(help));
                }
            };
            for filled in &data.columns {
                let column =
                    &mut state.tables[filled.column.table.index()][filled.column.column.index()];
                *column = match &is_inside {
                    None => filled.words.clone().into(),
                    Some(is_inside) => {
                        let cells = column.iter().zip(&filled.words).zip(is_inside.iter());
                        cells
                            .map(|((old, new), inside)| if *inside != 0 { *new } else { *old })
                            .collect()
                    }
                };
            }
        }
        Ok(())
    }
}
