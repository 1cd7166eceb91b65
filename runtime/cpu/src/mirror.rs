//! A row-by-row copy of some columns that never change in an entity's life, such as a genome.
//! A kernel that gathers them all then reads a few lines of the cache, in place of one for each.

use myriad_kernel::Result;
use myriad_kernel::ir::ColumnId;
use myriad_world::plan::{GENERATION_COLUMN, SLOT_COLUMN};

use crate::column::Column;
use crate::prelude::abi::MOST_LANES;
use crate::team::Team;

#[derive(Default)]
pub struct Mirror {
    /// The words of each row in turn.
    pub records: Column,
    /// The slot and the generation of the entity that each record was copied from.
    ids: [Column; 2],
    /// How many of those are to be trusted.
    known: usize,
}

impl Mirror {
    /// The words of its columns. Kernels read a little past the end of a record.
    pub fn words(rows: u64, width: usize) -> [u64; 3] {
        [rows.max(1) * width as u64 + MOST_LANES as u64, rows, rows]
    }

    pub fn grow(&mut self, rows: u64, width: usize) -> Result<()> {
        let [slots, generations] = &mut self.ids;
        let columns = [&mut self.records, slots, generations].into_iter();
        let kept = [self.known * width, self.known, self.known];
        let mut sizes = columns.zip(Self::words(rows, width)).zip(kept);
        sizes.try_for_each(|((column, words), kept)| column.grow(words, kept))
    }

    pub fn forget(&mut self) {
        self.known = 0;
    }

    /// Copies the first `rows` of some columns of `table`, where another entity has come to a row.
    /// No id is ever given twice, so the same id means the same words.
    pub fn refresh(&mut self, table: &[Column], columns: &[ColumnId], rows: usize, team: Team) {
        let (team, width, known) = (team.sized_for(rows), columns.len(), self.known);
        let size = team.chunk_rows().min(rows.max(1));
        let [slots, generations] = self.ids.each_mut().map(|ids| ids[..rows].chunks_mut(size));
        let chunks = self.records.chunks_mut(size * width).zip(slots.zip(generations));
        team.each(chunks.enumerate(), |(chunk, (records, (slots, generations)))| {
            let groups = slots.chunks_mut(MOST_LANES).zip(generations.chunks_mut(MOST_LANES));
            for (start, (slots, generations)) in (0..).step_by(MOST_LANES).zip(groups) {
                let first = chunk * size + start;
                let ids = [SLOT_COLUMN, GENERATION_COLUMN]
                    .map(|at| &table[at.index()][first..][..slots.len()]);
                if first + slots.len() <= known
                    && are_same(slots, ids[0])
                    && are_same(generations, ids[1])
                {
                    continue;
                }
                for at in 0..slots.len() {
                    let id = (ids[0][at], ids[1][at]);
                    if first + at >= known || (slots[at], generations[at]) != id {
                        (slots[at], generations[at]) = id;
                        let record = records[(start + at) * width..].iter_mut().zip(columns);
                        record.for_each(|(word, column)| *word = table[column.index()][first + at]);
                    }
                }
            }
        });
        self.known = rows;
    }
}

/// For so few words this is quicker than `==`, which calls the C library.
fn are_same(a: &[u32], b: &[u32]) -> bool {
    a.iter().zip(b).fold(0, |differences, (a, b)| differences | a ^ b) == 0
}
