//! The small steps of a plan: resizing, running totals, publishing and repeating.

use myriad_kernel::ir::{ColumnRef, QueueId};
use myriad_world::executor::{Pool, Receipt, Report, Status};
use myriad_world::plan::{Repeat, Resize, Scan};

use crate::team::{SharedWord, Team};
use crate::world::World;

impl World {
    pub fn resize(&mut self, resize: &Resize) -> Result<(), Status> {
        let rows = resize.size.rows(&self.books);
        self.require([(Pool::Rows(resize.table), rows)])?;
        self.books.rows[resize.table.index()] = rows as u32;
        Ok(())
    }

    pub fn scan(&mut self, scan: &Scan, team: Team) {
        self.widen_counts(ColumnRef { table: scan.table, column: scan.terms });
        let rows = self.rows(scan.table);
        let team = team.sized_for(rows);
        let (table, size) = (&mut self.storage.tables[scan.table.index()], team.chunk_rows());
        // The sums may replace the terms.
        let columns: Vec<_> = table.iter_mut().map(|column| SharedWord::slice(column)).collect();
        let [terms, low, high] =
            [scan.terms, scan.low, scan.high].map(|column| &columns[column.index()][..rows]);
        let mut firsts = vec![0; rows.div_ceil(size)];
        team.each(terms.chunks(size).zip(firsts.iter_mut().skip(1)), |(terms, next)| {
            *next = terms.iter().map(|term| u64::from(term.get())).sum();
        });
        (1..firsts.len()).for_each(|chunk| firsts[chunk] += firsts[chunk - 1]);
        team.each_chunk(rows, |chunk| {
            let mut total = firsts[chunk.start / size];
            for row in chunk {
                total += u64::from(terms[row].get());
                low[row].set(total as u32);
                high[row].set((total >> 32) as u32);
            }
        });
    }

    pub fn publish(&mut self, queue: QueueId, is_wanted: bool, report: &mut Report) {
        let list = &mut self.storage.queues[queue.index()];
        report.receipts.push(Receipt { births: list.count() as u32, ..Receipt::default() });
        for record in list.parts.drain(..).filter(|_| is_wanted).flatten() {
            report.events.extend(list.fields.iter().map(|field| field[record]));
        }
    }

    /// Whether the loop goes round again.
    pub fn repeat(&self, repeat: &Repeat, report: &mut Report) -> bool {
        let again = self.total(repeat.again) != 0;
        report.receipts.push(Receipt { rows: again.into(), ..Receipt::default() });
        again
    }
}
