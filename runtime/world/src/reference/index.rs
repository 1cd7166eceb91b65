//! Counts and ranks by sorting.

use super::World;
use crate::plan::{Index, NO_CELL};

impl World {
    pub(super) fn index(&mut self, index: &Index) {
        let cells = self.tables[index.members.index()][index.cell.index()].clone();
        let mut inside: Vec<usize> =
            (0..cells.len()).filter(|row| cells[*row] != NO_CELL).collect();
        let counts = self.column(index.count);
        counts.fill(0);
        for row in &inside {
            counts[cells[*row] as usize] += 1;
        }
        let Some(ranking) = index.ranking else { return };
        let members = &mut self.tables[index.members.index()];
        inside.sort_unstable_by_key(|row| (cells[*row], members[ranking.lot.index()][*row]));
        let ranks = &mut members[ranking.rank.index()];
        ranks.fill(0);
        for cell in inside.chunk_by(|a, b| cells[*a] == cells[*b]) {
            for (rank, row) in (0..).zip(cell) {
                ranks[*row] = rank;
            }
        }
    }
}
