//! The lane operations that are the same for every kind of lanes.

use super::hint::{AHEAD, prefetch};
use super::lanes::*;

#[allow(clippy::useless_transmute, reason = "only some kinds of lanes are arrays")]
#[inline(always)]
pub fn pack(words: [u32; LANES]) -> Words {
    // SAFETY: the types have one size, and any bits are valid in either.
    unsafe { std::mem::transmute(words) }
}

#[allow(clippy::useless_transmute, reason = "only some kinds of lanes are arrays")]
#[inline(always)]
pub fn unpack(words: Words) -> [u32; LANES] {
    // SAFETY: as for `pack`.
    unsafe { std::mem::transmute(words) }
}

#[inline(always)]
pub fn splat(word: u32) -> Words {
    pack([word; LANES])
}

/// `first` in the first lane, and one more in each lane after.
#[inline(always)]
pub fn ascending(first: u32) -> Words {
    const NUMBERS: [u32; LANES] = {
        let (mut numbers, mut lane) = ([0; LANES], 0);
        while lane < LANES {
            numbers[lane] = lane as u32;
            lane += 1;
        }
        numbers
    };
    add(splat(first), pack(NUMBERS))
}

/// Exchanges rows and columns within each four lanes of four vectors.
#[inline(always)]
pub fn transpose([a, b, c, d]: [Words; 4]) -> [Words; 4] {
    let (low, high) = ((zip_low(a, c), zip_low(b, d)), (zip_high(a, c), zip_high(b, d)));
    [zip_low(low.0, low.1), zip_high(low.0, low.1), zip_low(high.0, high.1), zip_high(high.0, high.1)]
}

/// Four vectors, of the four words that `quad` gives for each lane.
#[inline(always)]
pub fn from_quads<'a>(quad: impl Fn(usize) -> &'a [u32; 4]) -> [Words; 4] {
    let every_fourth = |first: usize| join_quads(|quarter| quad(first + 4 * quarter));
    transpose([every_fourth(0), every_fourth(1), every_fourth(2), every_fourth(3)])
}

/// The numbers of the lanes whose bits are set.
#[inline(always)]
pub fn each_lane(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then_some(bits.trailing_zeros() as usize % LANES);
        bits &= bits.wrapping_sub(1);
        lane
    })
}

#[inline(always)]
pub fn select_mask(condition: Mask, yes: Mask, no: Mask) -> Mask {
    either(both(condition, yes), both(not(condition), no))
}

/// Whether a float is too small or too large to be an ordinary coordinate. Taken from any finite
/// float, an ordinary one leaves zero, or else a finite difference whose square needs no flush.
#[inline(always)]
pub fn is_extreme(a: Words) -> Mask {
    const TWO_TO_THE_MINUS_22: u32 = 105 << 23;
    const TWO_TO_THE_100: u32 = 227 << 23;
    let size = and(a, splat(0x7fff_ffff));
    either(less_signed(size, splat(TWO_TO_THE_MINUS_22)), less_signed(splat(TWO_TO_THE_100), size))
}

#[inline(always)]
pub fn count_ones(a: Words) -> Words {
    pack(unpack(a).map(u32::count_ones))
}

#[inline(always)]
pub fn reverse_bits(a: Words) -> Words {
    pack(unpack(a).map(u32::reverse_bits))
}

#[inline(always)]
pub fn not_finite(a: Words) -> Mask {
    equal(and(a, splat(0x7f80_0000)), splat(0x7f80_0000))
}

/// `spoilt`, or NaN where `a` is not finite. One such chain checks all of a row's floats.
#[inline(always)]
pub fn spoil_unless_finite(spoilt: Words, a: Words) -> Words {
    rough_multiply_add(a, splat(0), spoilt)
}

#[inline(always)]
pub fn hide(a: Words) -> Words {
    a
}

#[inline(always)]
pub fn hide_apart(a: Words) -> Words {
    a
}

/// No CPU divides vectors of integers, but doubles hold the quotient exactly enough.
#[inline]
pub fn div(a: Words, b: Words) -> Words {
    /// Adding this leaves a whole double's value in its low bits.
    const UNIT_SPACING: f64 = (1u64 << 52) as f64;
    let (a, b) = (unpack(a), unpack(max(b, splat(1))));
    pack(std::array::from_fn(|lane| {
        let quotient = f64::from(a[lane]) / f64::from(b[lane]);
        let nearest = quotient + UNIT_SPACING;
        (nearest.to_bits() as u32).wrapping_sub(u32::from(nearest - UNIT_SPACING > quotient))
    }))
}

/// Divides numbers below 2^31 by one divisor, with a multiplication.
#[derive(Clone, Copy)]
pub struct Divisor {
    reciprocal: Words,
    shift: Words,
}

impl Divisor {
    #[inline(always)]
    pub fn new(divisor: u32) -> Self {
        let divisor = u64::from(divisor.clamp(1, 1 << 31));
        let shift = divisor.next_power_of_two().ilog2();
        let reciprocal = (1u64 << (31 + shift)).div_ceil(divisor);
        Self { reciprocal: splat(reciprocal as u32), shift: splat(shift) }
    }

    #[inline(always)]
    pub fn quotient(self, dividend: Words) -> Words {
        shift_right(mul_high(add(dividend, dividend), self.reciprocal), self.shift)
    }
}

/// The distance from `at` to the last cell of a span of whole vectors that stops short of the end
/// of its line, where a stencil would cross the edge.
#[inline(always)]
pub fn last_of_span(at: usize, end: usize, widths: &[u32]) -> Option<u32> {
    const MARGIN: u32 = 4;
    let left = |width: &u32| (width - at as u32 % (*width).max(1)).saturating_sub(MARGIN);
    let cells = widths.iter().map(left).fold((end - at) as u32, u32::min);
    (cells - cells % LANES as u32).checked_sub(1)
}

/// Whether `first` to `first + last` ascend, both as signed and as unsigned numbers.
#[inline(always)]
pub fn never_wraps(first: u32, last: u32) -> bool {
    (first & i32::MAX as u32) + last <= i32::MAX as u32
}

/// Starts to bring the vector at word `at` into the cache. Any address is harmless.
#[inline(always)]
pub fn prefetch_vector(words: *const u32, at: usize) {
    const LINE_WORDS: usize = 16;
    prefetch(words, at);
    if LANES > LINE_WORDS {
        prefetch(words, at.wrapping_add(LINE_WORDS));
    }
}

/// The words from `first` on, or the last words if there are too few.
#[inline(always)]
pub fn load_run(from: &[u32], first: usize) -> Words {
    prefetch_vector(from.as_ptr(), first.wrapping_add(AHEAD));
    pack(*from[first.min(from.len().saturating_sub(LANES))..].first_chunk().unwrap())
}

/// The items at `index`, if those are consecutive, as a stencil's are.
#[inline(always)]
fn run_at<T>(from: &[T], index: Words) -> Option<&[T; LANES]> {
    let first = unpack(index)[0];
    let run = from.get(first as usize..)?.first_chunk()?;
    (!any(not(equal(index, ascending(first))))).then_some(run)
}

/// As `look_up`, but with one plain load where the indices are consecutive.
#[inline(always)]
pub fn look_along(from: &[u32], index: Words) -> Words {
    match run_at(from, index) {
        Some(run) => pack(*run),
        None => seldom(look_along_with_strays, from, index),
    }
}

/// Where a stencil crosses an edge, only a lane or two are out of line.
#[cold]
#[inline(never)]
fn look_along_with_strays(from: &[u32], words: &mut Words) {
    const MOST_STRAYS: u32 = 4;
    let (index, middle) = (unpack(*words), LANES / 2);
    let first = index[middle].wrapping_sub(middle as u32);
    let strays = bits(not(equal(*words, ascending(first))));
    let run = from.get(first as usize..).and_then(<[u32]>::first_chunk);
    let Some(run) = run.filter(|_| strays.count_ones() <= MOST_STRAYS) else {
        return look_up_in_place(from, words);
    };
    *words = each_lane(strays).fold(pack(*run), |words, lane| {
        let word = from[(from.len() - 1).min(index[lane] as usize)];
        select(equal(ascending(0), splat(lane as u32)), splat(word), words)
    });
}

#[cold]
#[inline(never)]
fn look_up_in_place(from: &[u32], words: &mut Words) {
    *words = look_up(from, *words);
}

/// Calls the one copy of a gather that is the exception. Vectors pass to a function through memory,
/// so this one has a place of its own, and the caller's variables stay in registers.
#[inline(always)]
fn seldom(gather: fn(&[u32], &mut Words), from: &[u32], index: Words) -> Words {
    let mut words = index;
    gather(from, &mut words);
    words
}

/// As `look_up`, for an index that all lanes share.
#[inline(always)]
pub fn look_once(from: &[u32], index: Words) -> Words {
    splat(from[(from.len() - 1).min(unpack(index)[0] as usize)])
}

/// The counts of an index: a byte of `small`, or where that is full a word of `large`.
#[inline(always)]
pub fn count_up(small: &[u32], large: &[u32], cells: Words) -> Words {
    widen_counts(look_up_bytes(small, cells), large, cells)
}

#[inline(always)]
pub fn bytes_of(words: &[u32]) -> &[u8] {
    // SAFETY: any words are four times as many bytes.
    unsafe { std::slice::from_raw_parts(words.as_ptr().cast(), 4 * words.len()) }
}

/// As `count_up`, but with one plain load where the cells are consecutive.
#[inline(always)]
pub fn count_along(small: &[u32], large: &[u32], cells: Words) -> Words {
    match run_at(bytes_of(small), cells) {
        Some(run) => widen_counts(pack(run.map(u32::from)), large, cells),
        None => count_up(small, large, cells),
    }
}

#[inline(always)]
fn widen_counts(small: Words, large: &[u32], cells: Words) -> Words {
    let is_full = equal(small, splat(255));
    if !any(is_full) {
        return small;
    }
    select(is_full, seldom(look_up_in_place, large, cells), small)
}

/// A local array as plain words: its first element's lanes, then its second's.
#[inline(always)]
fn words_of(array: &[Words]) -> &[u32] {
    // SAFETY: every kind of `Words` is `LANES` words with no padding.
    unsafe { std::slice::from_raw_parts(array.as_ptr().cast(), array.len() * LANES) }
}

/// The index of the first of `lanes`, and whether all of them share it, as in most loops they do.
#[inline(always)]
fn common_index(index: Words, lanes: Mask) -> (usize, bool) {
    let first = unpack(index)[bits(lanes).trailing_zeros() as usize % LANES];
    (first as usize, !any(both(lanes, not(equal(index, splat(first))))))
}

#[inline(always)]
pub fn read_local(array: &[Words], index: Words, lanes: Mask) -> Words {
    match common_index(index, lanes) {
        (common, true) => array[common.min(array.len() - 1)],
        _ => seldom(look_up_in_place, words_of(array), add(mul(index, splat(LANES as u32)), ascending(0))),
    }
}

/// As [`read_local`], for an index that all lanes share.
#[inline(always)]
pub fn read_in_step(array: &[Words], index: Words) -> Words {
    array[(array.len() - 1).min(unpack(index)[0] as usize)]
}

#[inline(always)]
pub fn write_in_step(array: &mut [Words], index: Words, value: Words, lanes: Mask) {
    if let Some(element) = array.get_mut(unpack(index)[0] as usize) {
        write_element(element, value, lanes);
    }
}

#[inline(always)]
pub fn write_element(element: &mut Words, value: Words, lanes: Mask) {
    // SAFETY: the pointer is from a reference. It is volatile because LLVM would otherwise make a
    // masked store of this, which takes some CPUs tens of cycles.
    unsafe { std::ptr::write_volatile(element, select(lanes, value, *element)) }
}

#[inline(never)]
pub fn fill(elements: &mut [Words], value: Words, lanes: Mask) {
    elements.iter_mut().for_each(|element| write_element(element, value, lanes));
}

/// Writes to each element the word of `from` where `condition` holds, and elsewhere `otherwise`.
#[inline(never)]
pub fn land(elements: &mut [Words], from: &[Words], condition: Mask, otherwise: Words, lanes: Mask) {
    for (element, words) in elements.iter_mut().zip(from) {
        write_element(element, select(condition, *words, otherwise), lanes);
    }
}

#[inline(always)]
pub fn write_local(array: &mut [Words], index: Words, value: Words, lanes: Mask) {
    match common_index(index, lanes) {
        (common, true) if common < array.len() => write_element(&mut array[common], value, lanes),
        _ => write_apart(array, index, value, lanes),
    }
}

#[inline(never)]
fn write_apart(array: &mut [Words], index: Words, value: Words, lanes: Mask) {
    let mut left = lanes;
    while any(left) {
        let (next, _) = common_index(index, left);
        let here = both(left, equal(index, splat(next as u32)));
        if let Some(element) = array.get_mut(next) {
            write_element(element, value, here);
        }
        left = differ(left, here);
    }
}
