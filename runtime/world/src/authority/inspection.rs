//! What a batch can say of its own storage, health and work.

use std::collections::BTreeSet;

use myriad_kernel::Result;

use super::Authority;
use crate::Health;
use crate::model::bookkeeping::CHANGE_TICK;
use crate::model::schema::Role;
use crate::plan::WORLD_TABLE;
use crate::stats::{ColumnStats, Stats};
use crate::trace::Tracer;

impl Authority {
    /// The storage of all its worlds together.
    pub fn stats(&mut self) -> Result<Stats> {
        let (model, worlds) = (self.model.clone(), self.books.worlds());
        let schema = &model.declarations().schema;
        let mut columns = Vec::new();
        for (at, table) in schema.tables.iter().enumerate() {
            let storage = if let Role::Content(_) = table.role { "interned" } else { "hot" };
            for label in BTreeSet::from_iter(table.components.keys().chain(table.optional.keys())) {
                columns.push((
                    at,
                    table.optional.get(label),
                    ColumnStats::new(label, Some(&table.name), storage),
                ));
            }
        }
        let clock = schema.table(WORLD_TABLE).fields.iter().find(|field| field.path == CHANGE_TICK);
        let (batch, mut next, mut change_tick) = (self.batch()?, 0, 0);
        while next < worlds {
            let some = batch.readable_from(next);
            next = some.end;
            for state in batch.executor.read(some)? {
                change_tick = clock
                    .map_or(0, |clock| state.tables[WORLD_TABLE.index()][clock.word][0])
                    .max(change_tick);
                for (table, flag, column) in &mut columns {
                    let rows = state.books.rows[*table] as usize;
                    column.add(
                        flag.map_or(rows, |(flag, _)| {
                            state.tables[*table][flag.index()].iter().sum::<u32>() as usize
                        }),
                        rows,
                    );
                }
            }
        }
        let used = batch.memory_used;
        let device_bytes = if self.backend.has_own_memory() { used } else { 0 };
        Ok(Stats {
            tick: self.tick,
            entities: self.all_entities(),
            change_tick,
            host_bytes: used - device_bytes + self.history.bytes(),
            device_bytes,
            columns: columns.into_iter().map(|(.., column)| column.advised()).collect(),
        })
    }

    /// How each system that is allowed to fail has fared in one world.
    pub fn health(&mut self, world: usize) -> Result<Vec<Health>> {
        let model = self.model.clone();
        if Health::all(&model, |_| Ok(0))?.is_empty() {
            return Ok(Vec::new());
        }
        Health::of(&model, &self.state(world)?)
    }

    /// What it has cost so far to talk to the device.
    pub fn traffic(&mut self) -> Result<crate::executor::Traffic> {
        Ok(self.executor()?.traffic())
    }

    /// Runs `ticks` more ticks, and gives the seconds in each step, if the device can time them.
    pub fn step_seconds(&mut self, ticks: u32) -> Result<Vec<f64>> {
        self.executor()?.time_steps(true);
        let before = self.executor()?.step_seconds().unwrap_or_default();
        self.step(ticks)?;
        let after = self.executor()?.step_seconds().unwrap_or_default();
        self.executor()?.time_steps(false);
        Ok(after
            .iter()
            .enumerate()
            .map(|(at, total)| total - before.get(at).unwrap_or(&0.0))
            .collect())
    }

    /// Notes all that it does from now on with a tracer, or stops. Each lease is then one tick.
    pub fn trace(&mut self, tracer: Option<Tracer>) {
        self.tracing = tracer.map(|tracer| (tracer, 0));
    }

    /// Notes a tick that began at `began`, and the counters after it.
    pub(super) fn trace_tick(
        &mut self,
        began: std::time::Instant,
        reports: &crate::PerWorld<crate::executor::Report>,
    ) {
        let rows = if self.tracing.is_some() { self.all_entities() } else { 0 };
        let (Some((tracer, moves)), Some(batch)) = (&mut self.tracing, &self.batch) else { return };
        // A device does not say how many rows it moved. It is at most one for each hole that no birth filled.
        let receipts = || reports.iter().flat_map(|report| &report.receipts);
        *moves += receipts()
            .map(|receipt| u64::from(receipt.deaths.saturating_sub(receipt.births)))
            .sum::<u64>();
        tracer.span("tick", &format!("tick {}", self.tick - 1), began, &[]);
        crate::timeline::count_work(tracer, rows, *moves, batch.executor.traffic());
    }
}
