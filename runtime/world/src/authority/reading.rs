//! Reads the committed state.

use std::collections::BTreeMap;
use std::ops::Range;

use myriad_kernel::ir::{ColumnRef, TableId};
use myriad_kernel::{Code, Error, Result};
use rayon::prelude::*;

use super::Authority;
use crate::digest::Digest;
use crate::executor::{DevicePiece, State, Status};
use crate::model::Start;
use crate::snapshot::{Sink, Snapshot};
use crate::{Health, MetricValue};

/// How one world has come out.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// Its seed.
    pub seed: u64,
    /// How many ticks it has run.
    pub tick: u32,
    /// Whether it has called `stop`.
    pub has_stopped: bool,
    /// How many entities it has.
    pub entities: u64,
    /// Its metrics, in the order of [`crate::Model::metric_names`].
    pub metrics: Vec<MetricValue>,
    /// Its digest.
    pub digest: Digest,
    /// What the facts of its ledger come to, if it has one.
    pub ledger_root: Option<myriad_ledger::Root>,
    /// How its systems that are allowed to fail have fared.
    pub health: Vec<Health>,
}

impl Authority {
    /// Gives `visit` the outcome of each world from `next`, which counts those that it has been
    /// given. It holds only a few at a time.
    pub fn outcomes(
        &mut self,
        next: &mut usize,
        visit: &mut dyn FnMut(Outcome) -> Result<()>,
    ) -> Result<()> {
        let (model, mut measured) = (self.model.clone(), None);
        while *next < self.books.worlds() {
            let some = self.batch()?.readable_from(*next);
            let reports = self.executor()?.measure_some(some.clone()).transpose()?;
            let metrics: Vec<_> =
                match reports.filter(|all| all.iter().all(|own| own.status != Status::Faulted)) {
                    Some(reports) => {
                        let each = some.clone().zip(reports);
                        each.map(|(world, own)| model.evaluate(&own.readings, &self.books[world]))
                            .collect::<Result<_>>()?
                    }
                    // Measuring them all also explains a fault.
                    None => {
                        let all = measured.take().map_or_else(|| self.measure(), Ok)?;
                        measured.insert(all).worlds[some.clone()]
                            .iter_mut()
                            .map(std::mem::take)
                            .collect()
                    }
                };
            let read = |state: &State| {
                Ok((Digest::of(model.plan(false), state), Health::of(&model, state)?))
            };
            let read: Vec<_> =
                self.executor()?.read(some)?.par_iter().map(read).collect::<Result<_>>()?;
            for ((digest, health), metrics) in read.into_iter().zip(metrics) {
                let (seed, stop) = (self.starts().seed(*next), self.stops[*next]);
                let (tick, entities) = (stop.unwrap_or(self.tick), self.entities(*next));
                visit(Outcome {
                    seed,
                    tick,
                    has_stopped: stop.is_some(),
                    entities,
                    metrics,
                    digest,
                    ledger_root: None,
                    health,
                })?;
                *next += 1;
            }
        }
        Ok(())
    }

    /// The digest of every world.
    pub fn digests(&mut self) -> Result<Vec<Digest>> {
        let (worlds, batch) = (self.books.worlds(), self.batch()?);
        let mut digests = Vec::new();
        while digests.len() < worlds {
            let (plan, some) = (batch.plan.clone(), batch.readable_from(digests.len()));
            digests.par_extend(
                batch.executor.read(some)?.par_iter().map(|state| Digest::of(&plan, state)),
            );
        }
        Ok(digests)
    }

    /// All that the worlds are, with their model. Where the executor allows, it copies no column.
    pub fn snapshot(&mut self) -> Result<Snapshot<'_>> {
        let (model, tick, migrations) = (self.model.clone(), self.tick, self.migrations.clone());
        let starts = self.starts().to_vec();
        let states = self.batch()?.executor.read(0..starts.len())?;
        Ok(Snapshot { migrations, ..Snapshot::new(&model, tick, &starts, states) })
    }

    /// Writes that snapshot, with sections of the caller's own.
    pub fn write_snapshot(
        &mut self,
        sink: Sink,
        sections: &BTreeMap<String, Vec<u8>>,
    ) -> Result<()> {
        let (model, tick, migrations) = (self.model.clone(), self.tick, self.migrations.clone());
        let starts = self.starts().to_vec();
        let states = self.batch()?.executor.read(0..starts.len())?;
        let sections = sections.iter().map(|(name, bytes)| (name.clone(), bytes.into())).collect();
        Snapshot { migrations, sections, ..Snapshot::undigested(&model, tick, &starts, &states) }
            .write(sink, |world| Digest::of(model.plan(false), &states[world]))
    }

    /// Gives `visit` each world in turn from `next`, which counts those that it has been given.
    pub fn read_worlds(
        &mut self,
        next: &mut usize,
        visit: &mut dyn FnMut(&Start, &State) -> Result<()>,
    ) -> Result<()> {
        let setting = self.journal.latest().clone();
        while *next < setting.starts.len() {
            let batch = self.batch()?;
            for state in batch.executor.read(batch.readable_from(*next))? {
                visit(&setting.starts.get(*next), &state)?;
                *next += 1;
            }
        }
        Ok(())
    }

    /// All that a world is.
    pub fn state(&mut self, world: usize) -> Result<State<'_>> {
        if world >= self.books.worlds() {
            let message =
                format!("there is no world {world} in a batch of {}", self.books.worlds());
            return Err(Error::new(Code::Usage, message).help("worlds count from 0"));
        }
        Ok(self.batch()?.executor.read(world..world + 1)?.remove(0))
    }

    /// How many rows a table of a world has.
    pub fn row_count(&self, world: usize, table: TableId) -> Result<usize> {
        Ok(self.books[world].rows[table.index()] as usize)
    }

    /// Some rows of a state column.
    pub fn words(
        &mut self,
        world: usize,
        column: ColumnRef,
        rows: Range<usize>,
    ) -> Result<Vec<u32>> {
        self.executor()?.read_column(world, column, rows)
    }

    /// Where a state column is on a GPU.
    pub fn device_column(
        &mut self,
        world: usize,
        column: ColumnRef,
    ) -> Result<Option<Vec<DevicePiece>>> {
        let rows = self.row_count(world, column.table)?;
        Ok(self.executor()?.locate(world, column, 0..rows))
    }

    /// One scalar of every row of a table, in row order.
    pub fn column(&mut self, world: usize, table: &str, field: &str) -> Result<Vec<f64>> {
        self.model
            .clone()
            .numbers(table, field, |at| self.words(world, at, 0..self.row_count(world, at.table)?))
    }
}
