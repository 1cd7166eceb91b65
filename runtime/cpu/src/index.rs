//! Counts and ranks entities by cell.
//!
//! The members are first sorted into stripes of cells that fit the cache. One thread then has a
//! stripe to itself: it chains the members of each cell, and compares every two in a chain.

use std::cell::RefCell;
use std::ops::Range;

use myriad_world::plan::Index;

use crate::team::{SharedWord, Team};
use crate::world::World;

/// A member: its cell within the stripe, its lot, its row, and the member before it in that cell.
type Member = [u32; MEMBER_WORDS];
pub const MEMBER_WORDS: usize = 4;
const CELL: usize = 0;
const LOT: usize = 1;
const ROW: usize = 2;
const EARLIER: usize = 3;

const STRIPE_CELLS: usize = 1 << 14;
/// How many members are chained before their comparisons are made.
const CHAINED_AT_ONCE: usize = 256;
/// Past this many comparisons for each member, sorting the stripe is faster.
const MOST_PAIRS_PER_MEMBER: usize = 12;

thread_local! {
    /// For each cell of a stripe that has members, the latest.
    static LATEST: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
}

impl World {
    pub fn index(&mut self, index: &Index, team: Team) {
        let tables = &mut self.storage.tables;
        let (rows, cells) = (
            self.books.rows[index.members.index()] as usize,
            self.books.rows[index.count.table.index()] as usize,
        );
        let team = team.sized_for(rows + cells / 8);
        let written = [
            Some((index.count.table, index.count.column)),
            index.ranking.map(|ranking| (index.members, ranking.rank)),
        ];
        let [mut counts, mut ranks] = written.map(|at| {
            at.map(|(table, column)| std::mem::take(&mut tables[table.index()][column.index()]))
        });
        let table = &tables[index.members.index()];
        let lot = index.ranking.map_or(index.cell, |ranking| ranking.lot);
        let stripes = Stripes {
            cells,
            shift: team.chunk_rows.map_or(STRIPE_CELLS, |rows| rows.min(STRIPE_CELLS)).ilog2(),
            cell: &table[index.cell.index()][..rows],
            lot: &table[lot.index()][..rows],
        };
        let counts_now = &mut counts.as_mut().expect("it was taken")[..cells];
        let ranks_now = ranks.as_mut().map(|ranks| &mut ranks[..rows]);
        stripes.index(&mut self.storage.members, counts_now, ranks_now, team);
        for (at, column) in written.into_iter().flatten().zip([counts, ranks].into_iter().flatten())
        {
            tables[at.0.index()][at.1.index()] = column;
        }
    }
}

/// The members of an index, and how its grid is cut.
struct Stripes<'a> {
    cells: usize,
    /// A stripe has 2^shift cells.
    shift: u32,
    cell: &'a [u32],
    lot: &'a [u32],
}

impl Stripes<'_> {
    fn index(&self, spare: &mut [u32], counts: &mut [u32], ranks: Option<&mut [u32]>, team: Team) {
        let ends = self.partition(spare, team);
        let ranks = ranks.map(|ranks| {
            team.each(ranks.chunks_mut(team.chunk_rows()), |ranks| ranks.fill(0));
            SharedWord::slice(ranks)
        });
        let (mut members, mut start) = (spare.as_chunks_mut().0, 0);
        let stripes = counts.chunks_mut(1 << self.shift).zip(ends).map(|(counts, end)| {
            let length = end - std::mem::replace(&mut start, end);
            (counts, members.split_off_mut(..length as usize).expect("every member has a place"))
        });
        team.each(stripes, |(counts, members)| {
            counts.fill(0);
            match ranks {
                Some(ranks) => LATEST.with_borrow_mut(|latest| {
                    latest.resize(latest.len().max(counts.len()), 0);
                    count_and_rank(members, counts, latest, ranks);
                }),
                None => count(members, counts),
            }
        });
    }

    /// Copies the members to `spare`, stripe by stripe, and gives where each stripe ends.
    fn partition(&self, spare: &mut [u32], team: Team) -> Vec<u32> {
        // Members that are in no cell go to one more stripe.
        let outside = self.cells.div_ceil(1 << self.shift);
        let stripe = |cell: u32| outside.min(cell as usize >> self.shift);
        let rows = self.cell.len();
        let block_rows = rows.div_ceil(team.threads).max(1);
        let block = |number: usize| -> Range<usize> {
            rows.min(number * block_rows)..rows.min((number + 1) * block_rows)
        };
        // The padding keeps the blocks' counters in different cache lines.
        let stride = outside + 1 + 16;
        let mut places = vec![0u32; team.threads * stride];
        team.each(places.chunks_mut(stride).enumerate(), |(number, sizes)| {
            self.cell[block(number)].iter().for_each(|cell| sizes[stripe(*cell)] += 1);
        });
        let mut end = 0;
        let ends = (0..=outside).map(|stripe| {
            for place in places[stripe..].iter_mut().step_by(stride) {
                end += std::mem::replace(place, end);
            }
            end
        });
        let ends = ends.collect();
        let members = SharedWord::slice(spare).as_chunks::<MEMBER_WORDS>().0;
        let within = (1 << self.shift) - 1;
        team.each(places.chunks_mut(stride).enumerate(), |(number, places)| {
            let rows = block(number);
            for ((cell, lot), row) in
                self.cell[rows.clone()].iter().zip(&self.lot[rows.clone()]).zip(rows)
            {
                let place = &mut places[stripe(*cell)];
                let member = &members[*place as usize];
                *place += 1;
                member[CELL].set(cell & within);
                member[LOT].set(*lot);
                member[ROW].set(row as u32);
            }
        });
        ends
    }
}

fn count(members: &[Member], counts: &mut [u32]) {
    members.iter().for_each(|member| counts[member[CELL] as usize] += 1);
}

/// Two members of one cell, and how many come before the earlier one.
#[derive(Clone, Copy, Default)]
struct Pair {
    later: u32,
    earlier: u32,
    left: u32,
}

/// Whether a cell has another member is a toss-up, so nothing here branches on it.
fn count_and_rank(
    members: &mut [Member],
    counts: &mut [u32],
    latest: &mut [u32],
    ranks: &[SharedWord],
) {
    let mut pairs = [Pair::default(); CHAINED_AT_ONCE];
    let mut budget = MOST_PAIRS_PER_MEMBER * members.len();
    for start in (0..members.len()).step_by(CHAINED_AT_ONCE) {
        let end = members.len().min(start + CHAINED_AT_ONCE);
        let (mut waiting, mut comparisons) = (0, 0);
        for (member, later) in members[start..end].iter_mut().zip(start as u32..) {
            let cell = member[CELL] as usize;
            let before = counts[cell];
            counts[cell] = before + 1;
            let earlier = std::mem::replace(&mut latest[cell], later);
            member[EARLIER] = earlier;
            pairs[waiting % CHAINED_AT_ONCE] =
                Pair { later, earlier, left: before.wrapping_sub(1) };
            waiting += usize::from(before > 0);
            comparisons += before as usize;
        }
        if comparisons > budget {
            count(&members[end..], counts);
            return rank_by_sorting(members, ranks);
        }
        budget -= comparisons;
        while waiting > 0 {
            for at in 0..std::mem::take(&mut waiting) {
                let Pair { later, earlier, left } = pairs[at % CHAINED_AT_ONCE];
                let (a, b) = (&members[later as usize], &members[earlier as usize]);
                let loser = std::hint::select_unpredictable(a[LOT] > b[LOT], a[ROW], b[ROW]);
                let rank = &ranks[loser as usize];
                rank.set(rank.get() + 1);
                pairs[waiting % CHAINED_AT_ONCE] =
                    Pair { later, earlier: b[EARLIER], left: left.wrapping_sub(1) };
                waiting += usize::from(left > 0);
            }
        }
    }
}

fn rank_by_sorting(members: &mut [Member], ranks: &[SharedWord]) {
    members.sort_unstable_by_key(|member| u64::from(member[CELL]) << 32 | u64::from(member[LOT]));
    for cell in members.chunk_by(|a, b| a[CELL] == b[CELL]) {
        for (rank, member) in (0..).zip(cell) {
            ranks[member[ROW] as usize].set(rank);
        }
    }
}
