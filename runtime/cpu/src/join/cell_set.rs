//! A set of cells as a bit for each, which fits the cache where a count for each would not.

use crate::prelude::hint::{AHEAD, prefetch};
use crate::team::Team;

const WORD_BITS: usize = u32::BITS as usize;
/// The most threads that mark cells, each in a set of its own.
const MOST_MARKERS: usize = 16;
/// A load may have to wait for the addresses of all earlier stores, so cells are loaded in groups.
const LOADED_AT_ONCE: usize = 8;
/// How many members are tested before those that pass are listed.
const SIFTED_AT_ONCE: usize = 4096;
/// The words that a thread merges at a time.
const MERGED_AT_ONCE: usize = 4096;

/// Its words are a power of two, and their last bit is no cell's. `NO_CELL` wraps round to that
/// bit, so a test needs no branch.
#[derive(Clone, Copy)]
pub struct CellSet<'a>(&'a [u32]);

impl<'a> CellSet<'a> {
    /// The working space for a set of a grid with this many cells.
    pub fn words(grid_cells: u64) -> u64 {
        MOST_MARKERS as u64 * set_words(grid_cells as usize) as u64
    }

    /// The set of those of `cells` that are in the grid. Returns the rest of `space` too.
    pub fn of(
        cells: &[u32],
        grid_cells: usize,
        space: &'a mut [u32],
        team: Team,
    ) -> (Self, &'a mut [u32]) {
        let (words, team) = (set_words(grid_cells), team.sized_for(cells.len()));
        let markers = team.threads.min(MOST_MARKERS);
        let share = cells.len().div_ceil(markers);
        team.each(space.chunks_mut(words).take(markers).enumerate(), |(marker, bits)| {
            mark(cells.chunks(share.max(1)).nth(marker).unwrap_or_default(), bits);
        });
        let (set, rest) = space.split_at_mut(words);
        if team.is_shared() {
            team.each(set.chunks_mut(MERGED_AT_ONCE).enumerate(), |(piece, set)| {
                for other in rest.chunks(words).take(markers - 1) {
                    let other = &other[piece * MERGED_AT_ONCE..];
                    set.iter_mut().zip(other).for_each(|(word, other)| *word |= other);
                }
            });
        }
        (Self(set), rest)
    }

    /// Lists the members whose cells are in the set, counting from `first`. Returns how many.
    pub fn sift(self, cells: &[u32], first: u32, members: &mut [u32]) -> usize {
        let (mut hits, mut kept) = ([0; SIFTED_AT_ONCE / 8], 0);
        for (first, cells) in (first..).step_by(SIFTED_AT_ONCE).zip(cells.chunks(SIFTED_AT_ONCE)) {
            let hits = &mut hits[..8 * cells.len().div_ceil(64)];
            self.test(cells, hits);
            for (first, hits) in (first..).step_by(64).zip(hits.as_chunks().0) {
                kept += list_bits(u64::from_le_bytes(*hits), first, &mut members[kept..]);
            }
        }
        kept
    }

    /// Sets a bit of `hits` for each of `cells` that is in the set, and clears the rest.
    #[inline(never)]
    fn test(self, cells: &[u32], hits: &mut [u8]) {
        let Some(last) = self.0.len().checked_sub(1) else { return };
        let has = |cell: &u32| self.0[(*cell as usize / WORD_BITS) & last] & bit(*cell) != 0;
        let byte = |cells: &[u32]| {
            cells.iter().rev().fold(0, |all, cell| 2 * all + u32::from(has(cell))) as u8
        };
        let (groups, rest) = cells.as_chunks::<8>();
        let (whole, padding) = hits.split_at_mut(groups.len());
        for (hits, cells) in whole.iter_mut().zip(groups) {
            prefetch(cells.as_ptr(), AHEAD);
            *hits = byte(cells);
        }
        padding.fill(0);
        padding.iter_mut().take(1).for_each(|hits| *hits = byte(rest));
    }

    /// Numbers its cells from zero, in `space`.
    pub fn numbered(self, space: &'a mut [u32]) -> Numbering<'a> {
        let firsts = &mut space[..self.0.len()];
        firsts.iter_mut().zip(self.0).for_each(|(size, word)| *size = word.count_ones());
        let mut cells = 0;
        firsts.iter_mut().for_each(|first| cells += std::mem::replace(first, cells));
        Numbering { set: self, firsts, cells: cells as usize }
    }
}

/// The cells of a set as a small grid of their own.
pub struct Numbering<'a> {
    set: CellSet<'a>,
    /// For each word of the set, how many cells the earlier words have.
    firsts: &'a [u32],
    pub cells: usize,
}

impl Numbering<'_> {
    /// Replaces cells of the set with their numbers.
    pub fn apply(&self, cells: &mut [u32]) {
        // Counting bits in a loop of its own lets that be SIMD.
        let mut earlier = [0; 256];
        for cells in cells.chunks_mut(earlier.len()) {
            for (cell, earlier) in cells.iter_mut().zip(&mut earlier) {
                let word = *cell as usize / WORD_BITS;
                *earlier = self.set.0[word] & (bit(*cell) - 1);
                *cell = self.firsts[word];
            }
            cells
                .iter_mut()
                .zip(&earlier)
                .for_each(|(cell, earlier)| *cell += earlier.count_ones());
        }
    }
}

/// Lists the places of the ones in `bits`, counting from `first`. Returns how many.
fn list_bits(mut bits: u64, first: u32, places: &mut [u32]) -> usize {
    let ones = bits.count_ones() as usize;
    // A loop of just the right length would end in a mispredicted branch nearly every time.
    let written = ones.next_multiple_of(8).min(places.len());
    for place in &mut places[..written] {
        *place = first + bits.trailing_zeros();
        bits &= bits.wrapping_sub(1);
    }
    ones
}

fn set_words(grid_cells: usize) -> usize {
    (grid_cells / WORD_BITS + 1).next_power_of_two()
}

fn bit(cell: u32) -> u32 {
    1 << (cell % u32::BITS)
}

#[inline(never)]
fn mark(cells: &[u32], bits: &mut [u32]) {
    bits.fill(0);
    let mut insert = |cell: u32| {
        if let Some(word) = bits.get_mut(cell as usize / WORD_BITS) {
            *word |= bit(cell);
        }
    };
    let (groups, rest) = cells.as_chunks::<LOADED_AT_ONCE>();
    for group in groups {
        prefetch(group.as_ptr(), AHEAD);
        (*group).into_iter().for_each(&mut insert);
    }
    rest.iter().copied().for_each(insert);
}
