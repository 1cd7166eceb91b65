//! Matches two kinds within cells, in place of counting and ranking all of both.
//!
//! A member with none of the other kind in its cell has no match, whatever its rank. Sets of cells
//! sift those out, and only the rest, the *contenders*, are indexed, in just the cells they share.

mod cell_set;

use myriad_kernel::ir::ColumnId;
use myriad_world::join::{Join, partner};
use myriad_world::plan::{Index, Plan};

use crate::few::Few;
use crate::index::{Counts, Task, Workspace, Written};
use crate::team::Team;
use crate::world::World;
use cell_set::{CellSet, Numbering};

/// The row, cell, lot and rank of a contender.
const CONTENDER_WORDS: usize = 4;

/// The working space that the joins of a plan may need, with so many rows in each table.
pub fn spare_words(plan: &Plan, rows: impl Fn(usize) -> u64) -> Option<u64> {
    let words = |index: &Index| {
        let other = partner(plan, index)?;
        let members = rows(index.members.index()) + rows(other.members.index());
        Some(CONTENDER_WORDS as u64 * members + CellSet::words(rows(index.count.table.index())))
    };
    plan.indexes().filter_map(words).max()
}

impl World {
    pub fn match_within_cells(
        &mut self,
        join: &Join,
        spare: &mut [u32],
        workspaces: &mut [Workspace],
        team: Team,
    ) {
        // The smaller side marks its cells, so that the larger is read only once.
        let mut sides = join.sides;
        sides.sort_by_key(|side| self.rows(side.members));
        let mut written = sides.each_ref().map(|side| self.lend(side));

        let rows = sides.map(|side| self.rows(side.members));
        let grid_cells = self.rows(sides[0].count.table);
        let tables = &self.storage.tables;
        let column = |side: usize, column: ColumnId| {
            &tables[sides[side].members.index()][column.index()][..rows[side]]
        };
        let cells = [0, 1].map(|side| column(side, sides[side].cell));
        let lots = [0, 1].map(|side| sides[side].ranking.map(|ranking| column(side, ranking.lot)));
        let (few_space, rest) = spare.split_at_mut(CONTENDER_WORDS * rows[0]);
        let (many_space, sets) = rest.split_at_mut(CONTENDER_WORDS * rows[1]);

        let (visited, _) = CellSet::of(cells[0], grid_cells, sets, team);
        let many = Contenders::among(cells[1], lots[1], visited, many_space, team);
        let (shared, rest) = CellSet::of(many.cells, grid_cells, sets, team);
        let few = Contenders::among(cells[0], lots[0], shared, few_space, team);
        let (numbering, mut contenders) = (shared.numbered(rest), [few, many]);

        let tasks = contenders.iter_mut().zip(&mut written);
        let tasks = tasks.map(|(side, written)| side.task(&numbering, written, team));
        Task::run_all(tasks.collect(), workspaces, team);

        let [few, many] = &mut written;
        contenders[0].answer(&many.counts.first(numbering.cells), &mut few.ranks, rows[0], team);
        contenders[1].answer(&few.counts.first(numbering.cells), &mut many.ranks, rows[1], team);

        sides.iter().zip(&mut written).for_each(|(side, written)| self.exchange(side, written));
    }
}

/// The members of one side that share a cell with the other, by ascending row.
struct Contenders<'a> {
    rows: &'a [u32],
    cells: &'a mut [u32],
    /// Their lots and ranks, if their side has ranks.
    order: Option<(&'a [u32], &'a mut [u32])>,
}

impl<'a> Contenders<'a> {
    fn among(
        cells: &[u32],
        lots: Option<&[u32]>,
        set: CellSet,
        space: &'a mut [u32],
        team: Team,
    ) -> Self {
        let team = team.sized_for(cells.len());
        let block_rows = team.chunk_rows();
        // Each block lists its rows in a part of its own, where the ranks will later go.
        let (listed, space) = space.split_at_mut(cells.len());
        let mut sizes = Few::from_elem(0, cells.len().div_ceil(block_rows));
        let blocks = cells.chunks(block_rows).zip(listed.chunks_mut(block_rows)).zip(&mut sizes);
        team.each(blocks.enumerate(), |(block, ((cells, listed), size))| {
            *size = set.sift(cells, (block * block_rows) as u32, listed);
        });

        let count = sizes.iter().sum();
        let [rows, own_cells, own_lots] = space
            .get_disjoint_mut([0, 1, 2].map(|field| field * count..(field + 1) * count))
            .expect("there is space for every member");
        let mut left = [&mut *rows, &mut *own_cells, &mut *own_lots];
        let parts = listed.chunks(block_rows).zip(sizes).map(|(listed, size)| {
            let part =
                left.each_mut().map(|left| left.split_off_mut(..size).expect("it was counted"));
            (&listed[..size], part)
        });
        team.each(parts, |(listed, [rows, own_cells, own_lots])| {
            rows.copy_from_slice(listed);
            pick(cells, listed, own_cells);
            lots.inspect(|lots| pick(lots, listed, own_lots));
        });
        let order = lots.map(|_| (&*own_lots, &mut listed[..count]));
        Self { rows, cells: own_cells, order }
    }

    /// What it takes to count and rank them in the shared cells.
    fn task<'t>(
        &'t mut self,
        shared: &Numbering,
        written: &'t mut Written,
        team: Team,
    ) -> Task<'t> {
        team.each_piece(self.cells, |_, cells| shared.apply(cells));
        let order = self.order.as_mut().map(|(lots, ranks)| (*lots, &mut **ranks));
        Task { cells: self.cells, counts: written.counts.first(shared.cells), order }
    }

    /// Tells each of the side's `members` whether it has a match among `others`.
    fn answer(&self, others: &Counts, answers: &mut [u32], members: usize, team: Team) {
        let Some((_, ranks)) = &self.order else { return };
        team.each_piece(&mut answers[..members], |first, answers| {
            answers.fill(0);
            let [from, to] = [first, first + answers.len()]
                .map(|limit| self.rows.partition_point(|row| (*row as usize) < limit));
            let contenders =
                self.rows[from..to].iter().zip(&self.cells[from..]).zip(&ranks[from..]);
            for ((row, cell), rank) in contenders {
                answers[*row as usize - first] = u32::from(*rank < others.of(*cell));
            }
        });
    }
}

fn pick(column: &[u32], rows: &[u32], picked: &mut [u32]) {
    picked.iter_mut().zip(rows).for_each(|(word, row)| *word = column[*row as usize]);
}
