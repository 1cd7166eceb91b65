//! The steps that fill derived tables, and running totals.

use super::{Stop, World};
use crate::executor::Pool;
use crate::plan::{Resize, Scan, Sort};

impl World {
    pub(super) fn resize(&mut self, resize: &Resize) -> Result<(), Stop> {
        let rows = resize.size.rows(&self.books);
        self.require(vec![(Pool::Rows(resize.table), rows)])?;
        self.books.rows[resize.table.index()] = rows as u32;
        self.tables[resize.table.index()].fill(vec![super::UNDEFINED; rows as usize]);
        Ok(())
    }

    pub(super) fn sort(&mut self, sort: &Sort) {
        let mut members = Vec::new();
        for (at, source) in sort.sources.iter().enumerate() {
            let keys = &self.tables[source.table.index()][source.key.index()];
            members.extend(keys.iter().enumerate().map(|(row, key)| (*key, at, row)));
        }
        members.sort_unstable();
        for (at, column) in sort.columns.iter().enumerate() {
            let word = |(_, source, row): &(u32, usize, usize)| {
                let source = &sort.sources[*source];
                self.tables[source.table.index()][source.columns[at].index()][*row]
            };
            self.tables[sort.target.index()][column.index()] = members.iter().map(word).collect();
        }
        let shift = sort.shift.map_or(0, |constant| self.constants[constant as usize]);
        for (bucket, start) in (0..).zip(self.column(sort.starts)) {
            *start = members.partition_point(|(key, ..)| key >> shift < bucket) as u32;
        }
    }

    pub(super) fn scan(&mut self, scan: &Scan) {
        let table = &mut self.tables[scan.table.index()];
        let mut total = 0u64;
        for row in 0..table[scan.terms.index()].len() {
            total += u64::from(table[scan.terms.index()][row]);
            table[scan.low.index()][row] = total as u32;
            table[scan.high.index()][row] = (total >> 32) as u32;
        }
    }
}
