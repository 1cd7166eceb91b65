//! For each lane, the candidates that have passed a test. At each depth of these lists most lanes
//! have one to work on, where in a sweep few would.

use std::ops::Range;

use super::abi::{MOST_LANES, View};
use super::access::whole;
use super::derived::*;
use super::lanes::*;
use super::sweep::greatest;

/// The most candidates that are held at once.
const MOST_CANDIDATES: usize = 512;
/// Whole vectors are written, also past the last candidate.
const PLACES: usize = MOST_CANDIDATES + MOST_LANES;
const QUAD_BYTES: usize = 16;

/// The candidates whose results are noted together.
const GROUP: usize = 8;
/// That happens so many groups after their test, and keeps other units of the CPU busy meanwhile.
const DELAY: usize = 2;

/// For each choice among a group, where the chosen ones' quads start.
static CHOSEN_QUADS: Aligned<[[u16; GROUP]; 256]> = {
    let (mut table, mut choice) = ([[0; 8]; 256], 0);
    while choice < 256 {
        let (mut left, mut at): (usize, usize) = (choice, 0);
        while left != 0 {
            table[choice][at] = left.trailing_zeros() as u16 * QUAD_BYTES as u16;
            (left, at) = (left & (left - 1), at + 1);
        }
        choice += 1;
    }
    Aligned(table)
};

/// For each size of a group, what each of its candidates adds when it passes: one in the high half,
/// and in the low half its share of the way into [`CHOSEN_QUADS`], in bytes.
static MARKS: [[u32; GROUP]; GROUP + 1] = {
    let (mut table, mut size) = ([[0; GROUP]; GROUP + 1], 1);
    while size <= GROUP {
        table[size] = table[size - 1];
        table[size][size - 1] = 1 << 16 | (2 * GROUP as u32) << (size - 1);
        size += 1;
    }
    table
};

#[repr(align(16))]
struct Aligned<T>(T);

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
    float_not_less(wider, sum)
}

/// One lane of a vector that lies in memory. Loading it is quicker than taking a register apart,
/// which the compiler would prefer.
#[inline(always)]
fn lane_of(words: &[u32; LANES], lane: usize) -> usize {
    // SAFETY: it is a reference.
    unsafe { std::ptr::read_volatile(&words[lane]) as usize }
}


/// Copies of some rows, with `QUADS` times four words of each, and the lanes' lists of them.
#[repr(C, align(64))]
pub struct Shortlists<const QUADS: usize> {
    /// One load fetches four words of any candidate.
    quads: [[[u32; 4]; PLACES]; QUADS],
    /// Every entry, even a stale one, is where some quad starts among the bytes of its array.
    lists: [[u16; PLACES]; LANES],
    lengths: [u32; LANES],
    candidates: usize,
}

impl<const QUADS: usize> Shortlists<QUADS> {
    #[inline(always)]
    pub fn new() -> Self {
        // SAFETY: it is all integers.
        unsafe { std::mem::zeroed() }
    }

    /// Replaces the candidates with the next rows of `stretch`, and then of `later`. A candidate's
    /// words are those in `views`, and then its row. Gives whether there are any.
    #[inline(always)]
    pub unsafe fn refill(
        &mut self,
        views: &[View],
        stretch: &mut Range<usize>,
        later: &mut impl Iterator<Item = Range<usize>>,
    ) -> bool {
        let limit = views.iter().fold(usize::MAX, |limit, view| limit.min(view.length));
        self.candidates = 0;
        loop {
            let room = MOST_CANDIDATES - self.candidates;
            let rows = stretch.start..stretch.end.min(stretch.start + room);
            // SAFETY: the views are valid, and whole vectors are read only where they fit.
            unsafe {
                match rows.end + LANES <= limit {
                    true => self.copy(views, &rows, |view, at| pack(*view.words.add(at).cast())),
                    false => self.copy_last(views, &rows),
                }
            }
            stretch.start = rows.end;
            if self.candidates == MOST_CANDIDATES {
                return true;
            }
            let Some(next) = later.next() else { return self.candidates > 0 };
            *stretch = next;
        }
    }

    /// Adds candidates, for which there must be room, by the whole vectors that `read` gives.
    #[inline(always)]
    unsafe fn copy(&mut self, views: &[View], rows: &Range<usize>, read: impl Fn(View, usize) -> Words) {
        let (mut first, mut place) = (rows.start, self.candidates);
        while first < rows.end {
            let word = |at: usize| views.get(at).map_or(ascending(first as u32), |view| read(*view, first));
            for quad in 0..QUADS {
                let at = 4 * quad;
                let words = transpose([word(at), word(at + 1), word(at + 2), word(at + 3)]);
                for lane in 0..LANES {
                    // SAFETY: there are places for a vector after the last candidate.
                    let to = unsafe { self.quads[quad].get_unchecked_mut(place + lane) };
                    *to = unpack(words[lane % 4]).as_chunks().0[lane / 4];
                }
            }
            (first, place) = (first + LANES, place + LANES);
        }
        self.candidates += rows.len();
    }

    /// As `copy`, for rows near the end of a view.
    #[cold]
    #[inline(never)]
    unsafe fn copy_last(&mut self, views: &[View], rows: &Range<usize>) {
        // SAFETY: the caller's promises.
        unsafe { self.copy(views, rows, |view, at| look_up(whole(view), ascending(at as u32))) }
    }

    /// Lists, for each of `lanes`, the candidates that pass. `passes` can ask for any word of one.
    #[inline(always)]
    pub fn list(&mut self, lanes: Mask, passes: impl Fn(&dyn Fn(usize) -> Words) -> Mask) {
        let (quads, candidates) = (&self.quads, self.candidates.min(MOST_CANDIDATES));
        let lists: *mut u16 = self.lists.as_mut_ptr().cast();
        let starts = mul(ascending(0), splat(PLACES as u32));
        let (mut ends, mut firsts) = (starts, splat(0));
        let mut results = [[[0; LANES]; 2]; DELAY];
        let groups = candidates.div_ceil(GROUP);
        for group in 0..groups + DELAY {
            let [choices, places] = &mut results[group % DELAY];
            if group >= DELAY {
                for lane in 0..LANES {
                    // SAFETY: a choice is the start of a row of the table. No list is longer than
                    // the candidates so far, which leave room for another group.
                    unsafe {
                        let entries = CHOSEN_QUADS.0.as_ptr().byte_add(lane_of(choices, lane));
                        let entries = unpack(add(join_quads(|_| &*entries.cast()), firsts));
                        let end: *mut [u32; 4] = lists.add(lane_of(places, lane)).cast();
                        end.write_unaligned(entries.as_chunks().0[0]);
                    }
                }
                firsts = add(firsts, splat(0x0001_0001 * (GROUP * QUAD_BYTES) as u32));
            }
            if group < groups {
                let marks = &MARKS[GROUP.min(candidates - GROUP * group)];
                macro_rules! marks_of {
                    ($($at:literal)*) => {{
                        let sum = splat(0);
                        $(let passed = passes(&|at| splat(quads[at / 4][GROUP * group + $at][at % 4]));
                        let sum = add(sum, only(passed, splat(marks[$at])));)*
                        only(lanes, sum)
                    }};
                }
                let marks = marks_of!(0 1 2 3 4 5 6 7);
                (*choices, *places) = (unpack(and(marks, splat(0xffff))), unpack(ends));
                ends = add(ends, shift_right(marks, splat(16)));
            }
        }
        self.lengths = unpack(sub(ends, starts));
    }

    /// The length of the longest list.
    #[inline(always)]
    pub fn depth(&self) -> usize {
        MOST_CANDIDATES.min(greatest(pack(self.lengths)) as usize)
    }

    /// The lanes that have an entry at a depth.
    #[inline(always)]
    pub fn reach(&self, depth: usize) -> Mask {
        less_signed(splat(depth as u32), pack(self.lengths))
    }

    /// Four words of the entries at a depth.
    #[inline(always)]
    pub fn quad(&self, depth: usize, quad: usize) -> [Words; 4] {
        let entry = |lane: usize| self.lists[lane][depth] as usize;
        // SAFETY: every entry is the start of a quad.
        from_quads(|lane| unsafe { &*self.quads[quad].as_ptr().byte_add(entry(lane)) })
    }
}
