//! Takes the lanes through their ranges of rows in step, so that one row serves them all.

use std::ops::Range;

use super::derived::*;
use super::lanes::*;

/// Rows that no lane wants are swept if there are at most so many in a line.
const WIDEST_GAP: u32 = 8;
/// Flipping this bit lets a signed comparison order unsigned numbers.
const SIGN: u32 = 1 << 31;

#[inline(always)]
pub fn greatest(words: Words) -> u32 {
    !least(xor(words, splat(u32::MAX)))
}

/// A range of rows for each lane, to be gone through in stretches.
pub struct Sweep {
    start: Words,
    end: Words,
    /// The lanes that no stretch has taken yet.
    pub waiting: Mask,
}

/// Consecutive rows that hold the whole ranges of some lanes.
pub struct Stretch {
    pub rows: Range<usize>,
    /// Each lane's range, which is empty unless it is one of those.
    pub start: Words,
    pub length: Words,
}

impl Sweep {
    /// Ranges are cut short at `limit`, so every row of a stretch is below that.
    #[inline(always)]
    pub fn new(start: Words, end: Words, lanes: Mask, limit: usize) -> Self {
        let end = min(end, splat(limit.min(i32::MAX as usize) as u32));
        let start = min(start, end);
        Self { start, end, waiting: both(lanes, less_signed(start, end)) }
    }

    /// The range that ends first, with all that start before or just after that end.
    #[inline(always)]
    pub fn next(&mut self) -> Option<Stretch> {
        if !any(self.waiting) {
            return None;
        }
        let waiting = self.waiting;
        let [first, reach] =
            [self.start, self.end].map(|rows| least(select(waiting, rows, splat(u32::MAX))));
        let taken = both(waiting, less(self.start, splat(reach + WIDEST_GAP)));
        self.waiting = differ(waiting, taken);
        Some(Stretch {
            rows: first as usize..greatest(select(taken, self.end, splat(0))) as usize,
            start: self.start,
            length: opaque(select(taken, sub(self.end, self.start), splat(0))),
        })
    }
}

impl Stretch {
    #[inline(always)]
    pub fn empty() -> Self {
        Self { rows: 0..0, start: splat(0), length: splat(0) }
    }

    /// Gives, each time that it is called, the lanes that want the next row.
    #[inline(always)]
    pub fn steps(&self) -> impl FnMut() -> Mask + use<> {
        let mut progress = sub(splat(self.rows.start as u32 ^ SIGN), self.start);
        let length = xor(self.length, splat(SIGN));
        #[inline(always)]
        move || {
            let lanes = less_signed(progress, length);
            progress = add(progress, splat(1));
            lanes
        }
    }
}
