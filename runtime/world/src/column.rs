//! A column of words in main memory: aligned, padded to whole vectors, and zero at first.

#![allow(unsafe_code, reason = "reaching one row must cost no more than it does in a `Vec`")]

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering};

use memmap2::MmapMut;
use myriad_kernel::{Code, Error, Result};

/// The rows in a chunk: the unit in which changes are noted, and rows go to and from a device.
pub(crate) const CHUNK_ROWS: usize = 1024;
/// The words in the widest vector of any CPU.
pub const VECTOR_WORDS: usize = 32;

const HUGE_PAGE: u64 = 2 << 20;
/// From this size a column lies in huge pages, where random access seldom misses the TLB.
const LEAST_MAPPED_BYTES: u64 = HUGE_PAGE / 2;
/// Mapped columns start at different offsets below this, so that the same row of each does not
/// compete for one set of the cache.
const STAGGER: u64 = 64 << 10;
/// What alignment and the allocator may add to a block.
const BLOCK_OVERHEAD: u64 = 128;

const VECTOR_BYTES: usize = 4 * VECTOR_WORDS;

/// Memory comes zeroed from the system, so what is never used is never touched.
pub struct Column {
    /// A part of `_memory`.
    words: NonNull<[u32]>,
    _memory: Memory,
}

/// The pages of a large column.
#[derive(Clone, Copy, Debug)]
pub enum Pages {
    /// For one that is mostly full.
    Huge,
    /// For one of which only scattered parts are used.
    Small,
}

/// Its words stay where they are when it moves, and nothing reaches them through it.
#[allow(dead_code, reason = "it is only ever dropped")]
enum Memory {
    Heap(Vec<u32>),
    Mapped(MmapMut),
}

// SAFETY: it owns its words, as a `Vec<u32>` does.
unsafe impl Send for Column {}
// SAFETY: as above.
unsafe impl Sync for Column {}

impl Default for Column {
    fn default() -> Self {
        Self { words: NonNull::from(&mut [][..]), _memory: Memory::Heap(Vec::new()) }
    }
}

impl Column {
    /// The most memory that a column of this many words can occupy.
    pub fn bytes(words: u64) -> u64 {
        let overhead = size_of::<Self>() as u64 + BLOCK_OVERHEAD;
        match padded_bytes(words) {
            bytes @ ..LEAST_MAPPED_BYTES => bytes + overhead,
            bytes => (bytes + STAGGER).next_multiple_of(HUGE_PAGE) + overhead,
        }
    }

    /// Makes the column hold at least `words`, and keeps its first `kept`.
    pub fn grow(&mut self, words: u64, kept: usize) -> Result<()> {
        self.grow_in(Pages::Huge, words, kept)
    }

    /// As [`Column::grow`], in these pages if the column is large.
    pub fn grow_in(&mut self, pages: Pages, words: u64, kept: usize) -> Result<()> {
        let bytes = padded_bytes(words);
        if bytes <= 4 * self.len() as u64 {
            return Ok(());
        }
        let grown =
            if bytes < LEAST_MAPPED_BYTES { Self::heap(bytes) } else { Self::map(bytes, pages) };
        let mut grown = grown.ok_or_else(|| {
            Error::new(Code::MemoryLimit, format!("the system refused {bytes} more bytes"))
                .help("run a smaller world or fewer worlds, or free some memory")
        })?;
        let kept = kept.min(self.len());
        grown[..kept].copy_from_slice(&self[..kept]);
        *self = grown;
        Ok(())
    }

    fn heap(bytes: u64) -> Option<Self> {
        let length = bytes as usize / 4;
        let mut all: Vec<u32> = bytemuck::try_zeroed_vec(length + VECTOR_WORDS).ok()?;
        let start = all.as_ptr().align_offset(VECTOR_BYTES);
        Some(Self { words: NonNull::from(&mut all[start..][..length]), _memory: Memory::Heap(all) })
    }

    #[cfg_attr(not(target_os = "linux"), allow(unused_variables, reason = "it has no choice"))]
    fn map(bytes: u64, size: Pages) -> Option<Self> {
        static MAPPED: AtomicUsize = AtomicUsize::new(0);
        let pages = (bytes + STAGGER).next_multiple_of(HUGE_PAGE);
        // The page that is added for alignment is never touched, so it takes no memory.
        let mut map = MmapMut::map_anon(usize::try_from(pages + HUGE_PAGE).ok()?).ok()?;
        let aligned = map.as_ptr().align_offset(HUGE_PAGE as usize);
        #[cfg(target_os = "linux")]
        let _ = match size {
            Pages::Huge => map.advise_range(memmap2::Advice::HugePage, aligned, pages as usize),
            Pages::Small => map.advise(memmap2::Advice::NoHugePage),
        };
        let turn = MAPPED.fetch_add(1, Ordering::Relaxed);
        let start = aligned + turn.wrapping_mul(69 * VECTOR_BYTES) % STAGGER as usize;
        let words: &mut [u32] = bytemuck::cast_slice_mut(&mut map[start..][..bytes as usize]);
        Some(Self { words: words.into(), _memory: Memory::Mapped(map) })
    }
}

fn padded_bytes(words: u64) -> u64 {
    4 * words.max(1).next_multiple_of(VECTOR_WORDS as u64)
}

impl Deref for Column {
    type Target = [u32];

    #[inline]
    fn deref(&self) -> &[u32] {
        // SAFETY: the words lie in memory that `self` owns, and this borrows `self`.
        unsafe { self.words.as_ref() }
    }
}

impl DerefMut for Column {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u32] {
        // SAFETY: as for `deref`, and the borrow is unique.
        unsafe { self.words.as_mut() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn growth_keeps_words_and_alignment_and_adds_zeros() {
        let mut column = Column::default();
        for words in [0, 17, 5000, 300_000, 1_000_000] {
            let kept = column.len();
            column.grow(words, kept).unwrap();
            assert!(column.len() as u64 >= words && column.len().is_multiple_of(VECTOR_WORDS));
            assert!(column.as_ptr().addr().is_multiple_of(VECTOR_BYTES));
            assert!(column.iter().enumerate().all(|(at, word)| *word == u32::from(at < kept)));
            column.fill(1);
        }
    }

    #[test]
    fn memory_that_the_system_refuses_is_an_error() {
        assert_eq!(Column::default().grow(1 << 58, 0).unwrap_err().code(), Code::MemoryLimit);
    }
}
