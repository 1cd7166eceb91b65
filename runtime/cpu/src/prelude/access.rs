//! How kernels read and write columns.
//!
//! Every function here needs a view that is valid for the whole call, and rows of the call's own
//! chunk. An index that a kernel computes is checked; one that follows from the row is not.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::abi::View;
use super::derived::*;
use super::hint::{AHEAD, prefetch, prefetch_to_write};
use super::lanes::*;

/// The rows by which each stage of a kernel trails the one before.
pub const LAG: usize = 4 * LANES;
/// The vectors in a ring, which is enough for a value to wait through three cuts.
pub const RING: usize = 16;
/// A column of fewer words is expected to be in the cache.
const LEAST_FORESEEN_WORDS: usize = 1 << 16;

/// The place in a ring of the vector that starts at `row`.
#[inline(always)]
pub fn turn(row: usize) -> usize {
    row / LANES % RING
}

/// Starts to bring the chosen lanes' rows into the cache. Any index is harmless.
#[inline(always)]
pub fn foresee(view: View, rows: Words, chosen: Mask) {
    if view.length >= LEAST_FORESEEN_WORDS {
        for row in unpack(only(chosen, rows)) {
            prefetch(view.words, row as usize);
        }
    }
}

/// The vector that starts at word `at`.
#[inline(always)]
unsafe fn vector<'a>(view: View, at: usize) -> &'a mut [u32; LANES] {
    // SAFETY: the caller's chunk owns these words.
    unsafe { &mut *view.words.add(at).cast() }
}

#[inline(always)]
pub unsafe fn load(view: View, row: usize) -> Words {
    // SAFETY: columns are padded to whole vectors, and a stencil checks each span of its rows.
    pack(unsafe { *view.words.add(row).cast() })
}

#[inline(always)]
pub unsafe fn store(view: View, row: usize, value: Words) {
    // SAFETY: columns are padded to whole vectors, and nothing gathers a column that is stored.
    *unsafe { vector(view, row) } = unpack(value);
}

/// As [`store`], but words that stay as they are stay in other cores' caches too.
#[inline(always)]
pub unsafe fn store_if_changed(view: View, row: usize, value: Words) {
    // SAFETY: as for those two.
    unsafe {
        if any(not(equal(value, load(view, row)))) {
            store(view, row, value);
        }
    }
}

/// A whole column, to gather from.
#[inline(always)]
pub unsafe fn whole<'a>(view: View) -> &'a [u32] {
    // SAFETY: a view has at least a vector, and nothing writes a column while a pass gathers from it.
    unsafe {
        std::hint::assert_unchecked(view.length >= LANES);
        std::slice::from_raw_parts(view.words, view.length)
    }
}

/// Gathers the same rows of each of some columns.
#[inline(never)]
pub unsafe fn look_up_each(to: &mut [Words], views: &[View], rows: Words) {
    let shortest = views.iter().map(|view| view.length).min().unwrap_or(1);
    let rows = unpack(min(rows, splat((shortest - 1) as u32)));
    for (words, view) in to.iter_mut().zip(views) {
        // SAFETY: each row is within the shortest view, and nothing writes what is gathered.
        *words = pack(rows.map(|row| unsafe { *view.words.add(row as usize) }));
    }
}

/// Gathers the words from `first` on of some records that have `width` each, four at a time.
#[inline(never)]
pub fn look_up_records(to: &mut [Words], records: &[u32], first: usize, width: usize, rows: Words) {
    let last_start = records.len().checked_sub(to.len()).unwrap();
    let starts = unpack(rows).map(|row| records[last_start.min(row as usize * width + first)..].as_ptr());
    for (quad, to) in to.as_chunks_mut().0.iter_mut().enumerate() {
        // SAFETY: each start has as many words after it as `to` has.
        *to = from_quads(|lane| unsafe { &*starts[lane].add(4 * quad).cast() });
    }
}

/// Copies the chosen lanes of each column, from row `at`, to where [`append`] is about to put them.
#[inline(never)]
pub unsafe fn pass_on(fields: &[View], next: usize, columns: &[View], at: usize, chosen: u32) {
    for (field, column) in fields.iter().zip(columns) {
        // Where births are rare, rows ahead are unlikely to be read.
        if chosen.count_ones() > 1 {
            prefetch_vector(column.words, at + AHEAD);
        }
        // SAFETY: as for `append` and `load`.
        unsafe { compress(vector(*field, next), load(*column, at), chosen) };
    }
}

/// Appends the record of each chosen lane, for a list to which a row adds at most once.
#[inline(always)]
pub unsafe fn append<const N: usize>(
    fields: [View; N],
    next: &mut usize,
    record: [Words; N],
    chosen: Mask,
) {
    let chosen = bits(chosen);
    for field in 0..N {
        prefetch(fields[field].words, *next + AHEAD);
        // SAFETY: the list starts at the chunk's first row and never overtakes the present one.
        compress(unsafe { vector(fields[field], *next) }, record[field], chosen);
    }
    *next += chosen.count_ones() as usize;
}

/// As [`append`], for a row that may push at several places: by lane, and then by place.
#[inline(always)]
pub unsafe fn append_in_turn<const N: usize>(
    fields: [View; N],
    next: &mut usize,
    pushes: &[(u32, [Words; N])],
) {
    for lane in each_lane(pushes.iter().fold(0, |any, (chosen, _)| any | chosen)) {
        for (_, record) in pushes.iter().filter(|(chosen, _)| chosen >> lane & 1 != 0) {
            for field in 0..N {
                // SAFETY: the chunk has room for a record from each place, for each of its rows.
                unsafe { *fields[field].words.add(*next) = unpack(record[field])[lane] };
            }
            *next += 1;
        }
    }
}

/// One more in each chosen lane, stopping at the largest word.
#[inline(always)]
pub fn tally(counts: Words, chosen: Mask) -> Words {
    select(chosen, max(counts, add(counts, splat(1))), counts)
}

/// The places in a counted queue that the counting run has set aside for each lane.
pub struct Places {
    next: [usize; LANES],
    end: [usize; LANES],
}

impl Places {
    #[inline(always)]
    pub fn new(first: &mut usize, counts: Words) -> Self {
        let mut places = Self { next: [0; LANES], end: [0; LANES] };
        for (lane, count) in unpack(counts).into_iter().enumerate() {
            places.next[lane] = *first;
            *first += count as usize;
            places.end[lane] = *first;
        }
        places
    }

    #[inline(always)]
    pub unsafe fn push<const N: usize>(
        &mut self,
        fields: [View; N],
        record: [Words; N],
        chosen: Mask,
    ) {
        for lane in each_lane(bits(chosen)) {
            if self.next[lane] < self.end[lane] {
                for field in 0..N {
                    // SAFETY: the queue has room for all that was counted, and this place is the lane's.
                    unsafe {
                        *fields[field].words.add(self.next[lane]) = unpack(record[field])[lane];
                    }
                }
                self.next[lane] += 1;
            }
        }
    }
}

#[inline(always)]
unsafe fn scattered_word<'a>(view: View, row: u32) -> &'a AtomicU32 {
    // SAFETY: the row is clamped, and a column that is scattered to is touched in no other way.
    unsafe { AtomicU32::from_ptr(view.words.add((view.length - 1).min(row as usize))) }
}

/// Combines `value` into a word by the maximum or else the sum, and gives the word that was there.
#[inline(always)]
unsafe fn combine<const MAX: bool>(view: View, row: u32, value: u32, shared: bool) -> u32 {
    // SAFETY: the view is valid.
    let word = unsafe { scattered_word(view, row) };
    let before = word.load(Relaxed);
    match (shared, MAX) {
        (true, true) if before >= value => {}
        (true, true) => return word.fetch_max(value, Relaxed),
        (true, false) => return word.fetch_add(value, Relaxed),
        (false, true) => word.store(before.max(value), Relaxed),
        (false, false) => word.store(before.wrapping_add(value), Relaxed),
    }
    before
}

/// A scatter whose result is wanted at once.
#[inline]
pub unsafe fn scatter<const MAX: bool>(
    view: View,
    rows: Words,
    values: Words,
    chosen: Mask,
    shared: bool,
) -> Words {
    let (rows, mut words) = (unpack(rows), unpack(values));
    for lane in each_lane(bits(chosen)) {
        // SAFETY: the view is valid.
        words[lane] = unsafe { combine::<MAX>(view, rows[lane], words[lane], shared) };
    }
    pack(words)
}

/// A scatter to words that no other row scatters to.
#[inline(always)]
pub unsafe fn store_apart(view: View, rows: Words, values: Words, chosen: Mask) {
    let first = unpack(rows)[0];
    let is_a_run = !any(not(both(chosen, equal(rows, ascending(first)))));
    if is_a_run && first as usize + LANES <= view.length {
        // SAFETY: the words are within the view, and are these rows' alone.
        return unsafe { store(view, first as usize, values) };
    }
    let (rows, values) = (unpack(rows), unpack(values));
    for lane in each_lane(bits(chosen)) {
        // SAFETY: the view is valid.
        unsafe { scattered_word(view, rows[lane]) }.store(values[lane], Relaxed);
    }
}

/// How many scatters wait before they are made.
const BACKLOG: usize = 256;

/// Scatters whose results nobody wants. Made together, their cache misses overlap.
pub struct Backlog<const MAX: bool> {
    view: View,
    shared: bool,
    length: usize,
    rows: [u32; BACKLOG + LANES],
    values: [u32; BACKLOG + LANES],
}

impl<const MAX: bool> Backlog<MAX> {
    #[inline(always)]
    pub fn new(view: View, shared: bool) -> Self {
        Self { view, shared, length: 0, rows: [0; BACKLOG + LANES], values: [0; BACKLOG + LANES] }
    }

    #[inline(always)]
    pub unsafe fn push(&mut self, rows: Words, values: Words, chosen: Mask) {
        if !self.shared {
            foresee(self.view, rows, chosen);
        }
        let (chosen, at) = (bits(chosen), self.length % BACKLOG);
        compress(self.rows[at..].first_chunk_mut().unwrap(), rows, chosen);
        compress(self.values[at..].first_chunk_mut().unwrap(), values, chosen);
        self.length += chosen.count_ones() as usize;
        if self.length >= BACKLOG {
            // SAFETY: the view is valid.
            unsafe { self.settle() };
        }
    }

    #[inline(never)]
    pub unsafe fn settle(&mut self) {
        let (view, shared) = (self.view, self.shared);
        // An atomic operation waits for its word alone, so all are asked for first.
        if shared && view.length >= LEAST_FORESEEN_WORDS {
            let rows = self.rows.iter().take(self.length);
            rows.for_each(|row| prefetch_to_write(view.words, *row as usize));
        }
        for (row, value) in self.rows.iter().zip(&self.values).take(self.length) {
            // SAFETY: the view is valid.
            unsafe { combine::<MAX>(view, *row, *value, shared) };
        }
        self.length = 0;
    }
}
