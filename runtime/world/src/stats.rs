//! Where a world's data lives, and how well it fills the room that it has.

use std::fmt;

use bytesize::ByteSize;
use serde::Serialize;

use crate::column::CHUNK_ROWS;

/// Below this share of its rows, a column is better kept another way.
const LEAST_OCCUPANCY: f64 = 0.05;

/// The storage of one world, or of all in a batch together.
#[derive(Clone, Debug, Serialize)]
pub struct Stats {
    /// How many ticks have run.
    pub tick: u32,
    /// How many entities there are.
    pub entities: u64,
    /// What a change is stamped with now. It stays at 0 unless something asks for changes.
    pub change_tick: u32,
    /// The main memory that is set aside, with checkpoints and the journal.
    pub host_bytes: u64,
    /// The same on a GPU.
    pub device_bytes: u64,
    /// Each component of each table, and then each sparse one.
    pub columns: Vec<ColumnStats>,
}

/// One component's storage in one table.
#[derive(Clone, Debug, Serialize)]
pub struct ColumnStats {
    /// The component, or a tag that comes and goes.
    pub component: String,
    /// The kind, grid or content, or `world`. A sparse component has none.
    pub table: Option<String>,
    /// `hot`, `sparse` or `interned`.
    pub storage: &'static str,
    /// How many rows have it.
    pub values: u64,
    /// How many have room for it. For a sparse component, that is every entity.
    pub rows: u64,
    /// The chunks of 1,024 rows that those take. A sparse component has none.
    pub chunks: u64,
    /// The values for each row, from 0 to 1. With no rows it is 1.
    pub occupancy: f64,
    /// What to do, if that is below 5%.
    pub advice: Option<String>,
}

impl Stats {
    /// Takes in those of another world of the same model.
    pub fn add(&mut self, other: &Self) {
        self.entities += other.entities;
        self.host_bytes += other.host_bytes;
        self.device_bytes += other.device_bytes;
        for (own, other) in self.columns.iter_mut().zip(&other.columns) {
            own.add(other.values as usize, other.rows as usize);
        }
    }
}

impl ColumnStats {
    /// One with no rows as yet.
    pub(crate) fn new(component: &str, table: Option<&str>, storage: &'static str) -> Self {
        Self {
            component: component.into(),
            table: table.map(Into::into),
            storage,
            values: 0,
            rows: 0,
            chunks: 0,
            occupancy: 1.0,
            advice: None,
        }
    }

    /// Adds one world's share.
    pub(crate) fn add(&mut self, values: usize, rows: usize) {
        (self.values, self.rows) = (self.values + values as u64, self.rows + rows as u64);
        self.chunks += self.table.as_ref().map_or(0, |_| rows.div_ceil(CHUNK_ROWS) as u64);
        self.occupancy = if self.rows == 0 { 1.0 } else { self.values as f64 / self.rows as f64 };
    }

    pub(crate) fn advised(self) -> Self {
        let advice = self.table.as_ref().filter(|_| self.occupancy < LEAST_OCCUPANCY).map(|table| {
            format!("only {} of {} rows of `{table}` have it: give those a kind of their own, or, if no kernel needs it, make it sparse", self.values, self.rows)
        });
        Self { advice, ..self }
    }
}

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (host, device) = (ByteSize(self.host_bytes), ByteSize(self.device_bytes));
        writeln!(
            f,
            "{} entities at tick {}, change tick {}; {host} on the host, {device} on the device",
            self.entities, self.tick, self.change_tick
        )?;
        let place = |column: &ColumnStats| {
            column.table.iter().chain([&column.component]).cloned().collect::<Vec<_>>().join(": ")
        };
        let width = self
            .columns
            .iter()
            .map(|column| place(column).chars().count())
            .fold("column".len(), usize::max);
        writeln!(
            f,
            "{:width$}  {:8} {:>12} {:>8} {:>9}",
            "column", "storage", "values", "chunks", "occupancy"
        )?;
        self.columns.iter().try_for_each(|column| {
            writeln!(
                f,
                "{:width$}  {:8} {:>12} {:>8} {:>8.1}%",
                place(column),
                column.storage,
                column.values,
                column.chunks,
                100.0 * column.occupancy
            )?;
            column.advice.iter().try_for_each(|advice| writeln!(f, "  {advice}"))
        })
    }
}
