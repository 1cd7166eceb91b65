//! Deals members into stripes of cells: one pass of a radix sort.
//!
//! Places are counted in one loop and used in another. In a single loop, each counter's load waits
//! for the addresses of all earlier stores, which takes twice as long.

use crate::prelude::hint::prefetch;
use crate::team::{SharedWord, Team};

const LEAST_STRIPE_CELLS: usize = 1 << 15;
/// Dealing to more stripes than this at once misses the cache at each.
const MOST_STRIPES: usize = 255;
/// The CPU cannot follow so many streams of places on its own.
const PLACES_AHEAD: usize = 32;
/// How many members go through the loops of a copy together, in the nearest cache.
const AT_ONCE: usize = 1024;

/// Where the members go. Each thread deals a block of rows, and has its own part of each stripe.
pub struct Deal<'a> {
    cells: &'a [u32],
    team: Team,
    block_rows: usize,
    cut: Cut,
    /// For each block, its first place in each stripe.
    starts: Vec<[u32; MOST_STRIPES + 1]>,
}

/// How a grid is cut.
#[derive(Clone, Copy)]
struct Cut {
    /// A stripe has 2^shift cells.
    shift: u32,
    /// How many stripes there are. Members that are in no cell go to one more.
    stripes: u32,
}

impl Cut {
    fn stripe(self, cell: u32) -> usize {
        usize::from(self.stripes.min(cell >> self.shift) as u8)
    }
}

impl<'a> Deal<'a> {
    /// Leaves in `places` each member's place within its block's part of its stripe.
    pub fn new(cells: &'a [u32], grid_cells: usize, places: &mut [u32], team: Team) -> Self {
        let least = team.chunk_rows.unwrap_or(usize::MAX).min(LEAST_STRIPE_CELLS);
        let size = grid_cells.div_ceil(MOST_STRIPES).max(least).next_power_of_two();
        let cut = Cut { shift: size.ilog2(), stripes: grid_cells.div_ceil(size) as u32 };
        let block_rows = cells.len().div_ceil(team.threads).max(1);
        let mut starts = vec![[0; MOST_STRIPES + 1]; team.threads];
        let blocks = cells.chunks(block_rows).zip(places.chunks_mut(block_rows));
        team.each(blocks.zip(&mut starts), |((cells, places), sizes)| {
            *sizes = count(cut, cells, places);
        });
        let mut end = 0;
        for stripe in 0..=cut.stripes as usize {
            starts.iter_mut().for_each(|block| end += std::mem::replace(&mut block[stripe], end));
        }
        Self { cells, team, block_rows, cut, starts }
    }

    pub fn stripe_cells(&self) -> usize {
        1 << self.cut.shift
    }

    /// How many members each stripe has.
    pub fn sizes(&self) -> impl Iterator<Item = usize> {
        let starts = &self.starts[0][..=self.cut.stripes as usize];
        starts.windows(2).map(|pair| (pair[1] - pair[0]) as usize)
    }

    /// Makes `places` count from the first stripe, and copies to them each member's cell within
    /// its stripe, and its lot if there is one.
    pub fn carry_out(
        &self,
        places: &mut [u32],
        dealt_cells: &mut [u32],
        lots: Option<(&[u32], &mut [u32])>,
    ) {
        let dealt_cells = SharedWord::slice(dealt_cells);
        let lots = lots.map(|(lots, dealt)| (lots, SharedWord::slice(dealt)));
        let blocks = self.cells.chunks(self.block_rows).zip(places.chunks_mut(self.block_rows));
        self.team.each(blocks.enumerate(), |(block, (cells, places))| {
            let (cut, starts) = (self.cut, &self.starts[block]);
            let pieces = cells.chunks(AT_ONCE).zip(places.chunks_mut(AT_ONCE));
            for (first, (cells, places)) in (block * self.block_rows..).step_by(AT_ONCE).zip(pieces)
            {
                locate(cut, starts, cells, places);
                scatter(cells, (1 << cut.shift) - 1, places, dealt_cells);
                if let Some((lots, dealt_lots)) = lots {
                    scatter(&lots[first..], u32::MAX, places, dealt_lots);
                }
            }
        });
    }

    /// Replaces each place with the word that is there in `dealt`.
    pub fn take_back(&self, dealt: &[u32], places: &mut [u32]) {
        self.team.each(places.chunks_mut(self.block_rows), |places| fetch(dealt, places));
    }
}

fn count(cut: Cut, cells: &[u32], places: &mut [u32]) -> [u32; MOST_STRIPES + 1] {
    let mut sizes = [0; MOST_STRIPES + 1];
    for (cell, place) in cells.iter().zip(places) {
        let size = &mut sizes[cut.stripe(*cell)];
        *place = *size;
        *size += 1;
    }
    sizes
}

fn locate(cut: Cut, starts: &[u32; MOST_STRIPES + 1], cells: &[u32], places: &mut [u32]) {
    for (cell, place) in cells.iter().zip(places) {
        *place += starts[cut.stripe(*cell)];
    }
}

#[inline(never)]
fn scatter(words: &[u32], mask: u32, places: &[u32], dealt: &[SharedWord]) {
    for (word, place) in words.iter().zip(places) {
        prefetch(dealt.as_ptr().cast(), *place as usize + PLACES_AHEAD);
        dealt[*place as usize].set(word & mask);
    }
}

fn fetch(dealt: &[u32], places: &mut [u32]) {
    for place in places {
        prefetch(dealt.as_ptr(), *place as usize + PLACES_AHEAD);
        *place = dealt[*place as usize];
    }
}
