//! Copies rows into a derived table in the order of their keys.

mod counting;
mod radix;

use std::mem::take;

use myriad_kernel::ir::{ColumnId, ColumnRef};
use myriad_world::plan::{Sort, SortSource};

use crate::generate::Binding;
use crate::team::Team;
use crate::world::World;

/// The working space that a sort of this many rows needs.
pub fn spare_words(rows: u64) -> u64 {
    rows + radix::spare_words(rows).max((1 + counting::COUNTS_PER_ROW as u64) * rows)
}

impl World {
    pub fn sort(&mut self, sort: &Sort, spare: &mut [u32], team: Team) {
        for SortSource { table, key, columns } in &sort.sources {
            for column in columns.iter().chain([key]) {
                self.widen_counts(ColumnRef { table: *table, column: *column });
            }
        }
        let targets = sort.columns.iter().map(|at| ColumnRef { table: sort.target, column: *at });
        let written: Vec<Binding> = targets.chain([sort.starts]).map(Binding::Column).collect();
        let mut columns: Vec<_> = written.iter().map(|at| take(self.storage.bound(*at))).collect();

        let rows = sort.sources.iter().map(|source| self.rows(source.table)).sum();
        let (joined, rest) = spare.split_at_mut(rows);
        let keys = self.join(sort, |source| source.key, joined, team);
        let (starts, payload) = columns.split_last_mut().expect("the starts are written");
        let shift = sort.shift.map_or(0, |constant| self.constants[constant as usize]);
        let members = order(keys, shift, &mut starts[..self.rows(sort.starts.table)], rest, team);
        for (at, column) in payload.iter_mut().enumerate() {
            let words = self.join(sort, |source| source.columns[at], joined, team);
            team.each_piece(&mut column[..rows], |first, piece| {
                for (word, member) in piece.iter_mut().zip(&members[first..]) {
                    *word = words[*member as usize];
                }
            });
        }

        written.iter().zip(columns).for_each(|(at, column)| *self.storage.bound(*at) = column);
    }

    /// A column of each source, end to end. Those of several sources are copied to `joined`.
    fn join<'a>(
        &'a self,
        sort: &Sort,
        column: impl Fn(&SortSource) -> ColumnId,
        joined: &'a mut [u32],
        team: Team,
    ) -> &'a [u32] {
        let words = |source: &SortSource| {
            &self.storage.tables[source.table.index()][column(source).index()]
                [..self.rows(source.table)]
        };
        if let [only] = &sort.sources[..] {
            return words(only);
        }
        let mut end = 0;
        for words in sort.sources.iter().map(words) {
            team.each_piece(&mut joined[end..][..words.len()], |first, piece| {
                piece.copy_from_slice(&words[first..][..piece.len()]);
            });
            end += words.len();
        }
        joined
    }
}

/// Fills `starts`, and gives the rows in the order of their keys.
fn order<'a>(
    keys: &[u32],
    shift: u32,
    starts: &mut [u32],
    spare: &'a mut [u32],
    team: Team,
) -> &'a [u32] {
    let sorters = team.sized_for(keys.len());
    if let Some(blocks) = counting::blocks(keys, starts.len(), sorters).filter(|_| shift == 0) {
        return counting::sort(keys, starts, blocks, spare, sorters);
    }
    let sorted = radix::sort(keys, spare, sorters);
    find_starts(sorted.keys, shift, starts, team);
    sorted.members
}

/// For each bucket, how many of the ascending `keys` are in an earlier one.
fn find_starts(keys: &[u32], shift: u32, starts: &mut [u32], team: Team) {
    let bucket = |key: &u32| key.unbounded_shr(shift) as usize;
    team.each_piece(starts, |first, starts| {
        let [from, to] = [first, first + starts.len() - 1]
            .map(|limit| keys.partition_point(|key| bucket(key) < limit));
        // The last key of each bucket leaves its mark, with no branch to mispredict.
        starts.fill(0);
        for (end, key) in (from as u32 + 1..).zip(&keys[from..to]) {
            starts[bucket(key) + 1 - first] = end;
        }
        let mut highest = from as u32;
        for start in starts {
            highest = highest.max(*start);
            *start = highest;
        }
    });
}
