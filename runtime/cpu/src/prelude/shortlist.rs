//! For each lane, the rows that have passed a test. At each depth of these lists most lanes have a
//! row to work on, where in a sweep few would.

use std::ops::Range;

use super::derived::*;
use super::lanes::*;
use super::sweep::{Stretch, greatest};

/// The most rows that a lane lists before they are worked through.
const DEPTH: usize = 192;
/// The rows whose results fit in a word, a bit for each. With 32, shifts would need special cases.
const WORD_ROWS: u32 = 31;
/// The most rows that are tested together.
const PIECE_ROWS: usize = 2 * WORD_ROWS as usize;

/// Holds wherever the sum of the flushed squares of `terms` is at most `bound` or is NaN, and
/// seldom elsewhere. The margins cover each rounding and each flush of up to four terms.
#[inline(always)]
pub fn may_be_within<const N: usize>(terms: [Words; N], bound: Words) -> Mask {
    const FACTOR: f32 = 1.0 + 1.0 / (1 << 19) as f32;
    const TWO_TO_THE_MINUS_90: u32 = 37 << 23;
    let mut sum = float_mul(terms[0], terms[0]);
    for term in &terms[1..] {
        sum = rough_multiply_add(*term, *term, sum);
    }
    let wider = float_add(float_mul(bound, splat(FACTOR.to_bits())), splat(TWO_TO_THE_MINUS_90));
    not(float_less(wider, sum))
}

/// The lists, with the words of each row in `N` columns.
#[repr(C, align(64))]
pub struct Shortlists<const N: usize> {
    entries: [[[u32; LANES]; N]; DEPTH],
    /// Entries that wait for their words. The low half of each is its place among the words of
    /// the entries, and the high half is its row within the piece.
    notes: [u32; (PIECE_ROWS + 1) * LANES],
}

/// For each lane, the place of its next entry. It is apart from the lists, to stay in registers.
pub struct Ends(Words);

impl Ends {
    #[inline(always)]
    pub fn new() -> Self {
        Self(ascending(0))
    }
}

/// The rows of a piece whose results go in each of two words, the last first.
#[inline(always)]
pub fn halves(piece: &Range<usize>) -> [std::iter::Rev<Range<usize>>; 2] {
    let middle = piece.end.min(piece.start + WORD_ROWS as usize);
    [(piece.start..middle).rev(), (middle..piece.end).rev()]
}

/// Shifts one more result into the lowest bit of `failures`.
#[inline(always)]
pub fn shift_in(failures: Words, fails: Mask) -> Words {
    sub(add(failures, failures), select(fails, splat(u32::MAX), splat(0)))
}

#[inline(always)]
fn clamp(words: Words, most: u32) -> Words {
    min_signed(max_signed(words, splat(0)), splat(most))
}

/// The lowest `count` bits of `words`, or of a whole word's worth.
#[inline(always)]
fn lowest(words: Words, count: Words) -> Words {
    and(words, sub(shift_left(splat(1), clamp(count, WORD_ROWS)), splat(1)))
}

impl<const N: usize> Shortlists<N> {
    const ENTRY_WORDS: usize = N * LANES;

    #[inline(always)]
    pub fn new() -> Self {
        const { assert!(N > 0 && (DEPTH + 1) * Self::ENTRY_WORDS <= 1 << 16) };
        Self { entries: [[[0; LANES]; N]; DEPTH], notes: [0; (PIECE_ROWS + 1) * LANES] }
    }

    /// Takes the next piece of `stretch`, if the lists are sure to have room for it.
    #[inline(always)]
    pub fn admit(&self, ends: &Ends, stretch: &mut Stretch) -> Option<Range<usize>> {
        if any(self.reach(ends, DEPTH - PIECE_ROWS)) {
            return None;
        }
        let first = stretch.rows.start;
        stretch.rows.start = stretch.rows.end.min(first + PIECE_ROWS);
        Some(first..stretch.rows.start)
    }

    /// Lists the rows of a piece that have passed and are in their lanes' ranges. The piece must
    /// just have been admitted. `words` gives a row's word in each column.
    #[inline(always)]
    pub unsafe fn extend(
        &mut self,
        ends: &mut Ends,
        stretch: &Stretch,
        piece: Range<usize>,
        failures: [Words; 2],
        words: impl Fn(usize) -> [u32; N],
    ) {
        // Each lane's results move down to the start of its range, so most fit in one word.
        let passes = |failures| xor(failures, splat((1 << WORD_ROWS) - 1));
 let (early, late) = (passes(failures[0]), passes(failures[1]));
        let start = sub(stretch.start, splat(piece.start as u32));
        let skipped = clamp(start, piece.len() as u32);
        let length = sub(clamp(add(start, stretch.length), piece.len() as u32), skipped);
        let is_late = less_signed(splat(WORD_ROWS - 1), skipped);
        let shift = sub(skipped, select(is_late, splat(WORD_ROWS), splat(0)));
        let (early, late) = (select(is_late, late, early), select(is_late, splat(0), late));
        let first = or(shift_right(early, shift), shift_left(late, sub(splat(WORD_ROWS), shift)));
        let second = lowest(shift_right(late, shift), sub(length, splat(WORD_ROWS)));
        let mut notes = 0;
        // SAFETY: the two words have at most a bit for each row of the piece.
        unsafe {
            self.note(ends, &mut notes, lowest(first, length), skipped);
            self.note(ends, &mut notes, second, add(skipped, splat(WORD_ROWS)));
        }
        let entries: *mut u32 = self.entries.as_mut_ptr().cast();
        for note in &self.notes[..notes] {
            let words = words(piece.start + (*note >> 16) as usize);
            for (column, word) in words.into_iter().enumerate() {
                // SAFETY: the lists have room for a whole piece.
                unsafe { *entries.add((*note as usize & 0xffff) + column * LANES) = word };
            }
        }
    }

    /// Notes an entry for each bit of `results`, whose lowest stands for the row `first`.
    #[inline(always)]
    unsafe fn note(&mut self, ends: &mut Ends, notes: &mut usize, mut results: Words, first: Words) {
        const FLOAT_BIAS: u32 = 127;
        let first = shift_left(sub(first, splat(FLOAT_BIAS)), splat(16));
        loop {
            let chosen = opaque(less_signed(splat(0), results));
            if bits(chosen) == 0 {
                return;
            }
            let rest = and(results, sub(results, splat(1)));
            // The exponent of a power of two is the number of its bit.
            let row = add(first, shift_right(int_to_float(xor(results, rest)), splat(23 - 16)));
            // SAFETY: each lane has fewer notes so far than a piece has rows.
            let to = unsafe { &mut *self.notes.as_mut_ptr().add(*notes).cast() };
            compress(to, add(row, ends.0), bits(chosen));
            *notes += bits(chosen).count_ones() as usize;
            ends.0 = add(ends.0, select(chosen, splat(Self::ENTRY_WORDS as u32), splat(0)));
            results = rest;
        }
    }

    /// The length of the longest list.
    #[inline(always)]
    pub fn depth(&self, ends: &Ends) -> usize {
        greatest(ends.0) as usize / Self::ENTRY_WORDS
    }

    /// The lanes that have an entry at a depth.
    #[inline(always)]
    pub fn reach(&self, ends: &Ends, depth: usize) -> Mask {
        less_signed(splat(((depth + 1) * Self::ENTRY_WORDS - 1) as u32), ends.0)
    }

    /// One column of the entries at a depth.
    #[inline(always)]
    pub fn words(&self, depth: usize, column: usize) -> Words {
        pack(self.entries[depth][column])
    }
}
