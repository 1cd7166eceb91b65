//! A world as a run sees it: ticks with their metrics and events, and whole columns.

use std::ops::Range;

use myriad_kernel::Result;
use myriad_kernel::ir::{ColumnRef, TableId};

use super::World;
use crate::executor::DevicePiece;
use crate::{Event, Measurement};

impl World {
    /// Keeps every event from now on, for [`World::take_all_events`], or stops and drops them.
    pub fn listen_to_all(&mut self, listens: bool) -> Result<()> {
        let model = self.model()?;
        for label in model
            .declarations()
            .manifest
            .events
            .iter()
            .filter_map(|own| self.registry.named(own.get_ref()))
        {
            match listens {
                true => _ = self.outbox.entry(label).or_default(),
                false => _ = self.outbox.remove(&label),
            }
        }
        Ok(())
    }

    /// Adds the events that it has kept to a measurement, by type, as those of a world of that number.
    pub fn take_all_events(&mut self, measurement: &mut Measurement, world: usize) -> Result<()> {
        let model = self.model()?;
        for (kind, layout) in model.declarations().events.iter().enumerate() {
            let kept =
                self.registry.named(&layout.name).and_then(|label| self.outbox.get_mut(&label));
            let words = kept.map(std::mem::take).unwrap_or_default().words;
            let each = words.chunks(layout.words().max(1));
            measurement.events.extend(each.map(|words| Event {
                model: model.clone(),
                kind,
                words: words.into(),
                world,
            }));
        }
        Ok(())
    }

    /// One scalar of every row of a kind, a grid or the `world`, in row order. It brings only that
    /// component back from a GPU.
    pub fn column(&mut self, table: &str, field: &str) -> Result<Vec<f64>> {
        let model = self.whole_model()?;
        model.numbers(table, field, |column| {
            let rows = self.rows(column.table)?;
            self.words(column, 0..rows)
        })
    }

    /// Starts or stops timing each step of a tick on the executor that it has now.
    pub fn time_steps(&mut self, on: bool) {
        let Some(executor) = self.engine.as_mut().map(|own| &mut own.batch.executor) else {
            return;
        };
        executor.time_steps(on);
        self.timed_from = executor.step_seconds().filter(|_| on);
    }

    /// The seconds in each since then, if the executor can time them.
    pub fn time_steps_so_far(&self) -> Option<Vec<f64>> {
        let totals = self.engine.as_ref()?.batch.executor.step_seconds()?;
        Some(
            totals
                .iter()
                .zip(self.timed_from.as_ref()?)
                .map(|(total, before)| total - before)
                .collect(),
        )
    }

    /// How many rows a table of its [model](World::state) has.
    pub fn rows(&mut self, table: TableId) -> Result<usize> {
        Ok(self.own_table(table)?.map_or(0, |own| self.store.tables[own].rows))
    }

    fn own_table(&mut self, table: TableId) -> Result<Option<usize>> {
        let model = self.whole_model()?;
        Ok(self.table_like(table.index(), &model.plan(false).table(table).name))
    }

    /// Some rows of a column of its [model](World::state).
    pub fn words(&mut self, at: ColumnRef, rows: Range<usize>) -> Result<Vec<u32>> {
        let (model, Some(table)) = (self.whole_model()?, self.own_table(at.table)?) else {
            return Ok(Vec::new());
        };
        let name = &model.plan(false).table(at.table).columns[at.column.index()];
        let place = |world: &mut Self| {
            let mut blocks = world.store.tables[table].blocks().1;
            blocks
                .find_map(|(id, block)| Some((id, block.names.iter().position(|own| own == name)?)))
        };
        let Some((id, column)) = place(self) else { return Ok(vec![0; rows.len()]) };
        match rows.len() {
            1 => self.fetch_row(table, rows.start)?,
            _ => self.fetch(|own, block| (own, block) == (table, id))?,
        }
        let block = self.store.tables[table].blocks().1.find(|(own, _)| *own == id);
        Ok(block.expect("it was just found").1.columns[column][rows].to_vec())
    }

    /// Where such a column is on a GPU, until the world next changes. `None` if it is on none.
    pub fn device_column(&mut self, at: ColumnRef) -> Result<Option<Vec<DevicePiece>>> {
        self.keep_planned()?;
        let rows = self.rows(at.table)?;
        let Some(engine) = self.engine.as_mut().filter(|own| own.batch.backend.has_own_memory())
        else {
            return Ok(None);
        };
        engine.give(&mut self.store)?;
        Ok(engine.batch.executor.locate(0, at, 0..rows))
    }
}
