//! How the work of one world is shared out among threads.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use crate::sharing::share;

/// The rows in a chunk, unless the options say otherwise.
pub const USUAL_CHUNK_ROWS: usize = 4096;
/// Less work than this is over before another thread has woken.
const LEAST_SHARED_ROWS: usize = 4 * USUAL_CHUNK_ROWS;

/// The threads that one world may use.
#[derive(Clone, Copy, Debug)]
pub struct Team {
    pub threads: usize,
    pub chunk_rows: Option<usize>,
}

impl Team {
    /// The team for work on this many rows: one thread, if more would not pay.
    pub fn sized_for(self, rows: usize) -> Self {
        let least = self.chunk_rows.map_or(LEAST_SHARED_ROWS, |chunk| chunk + 1);
        Self { threads: if rows < least { 1 } else { self.threads }, ..self }
    }

    pub fn is_shared(self) -> bool {
        self.threads > 1
    }

    /// The rows in a chunk: a power of two. A thread that is alone takes a table whole.
    pub fn chunk_rows(self) -> usize {
        self.chunk_rows.unwrap_or(if self.is_shared() { USUAL_CHUNK_ROWS } else { 1 << 31 })
    }

    /// Calls `work` with each chunk of `0..rows`.
    pub fn each_chunk(self, rows: usize, work: impl Fn(Range<usize>) + Sync) {
        let team = self.sized_for(rows);
        let size = team.chunk_rows();
        team.each((0..rows).step_by(size).map(|start| start..rows.min(start + size)), work);
    }

    /// Calls `work` with each chunk of `words`, and the place where that starts.
    pub fn each_piece(self, words: &mut [u32], work: impl Fn(usize, &mut [u32]) + Sync) {
        let team = self.sized_for(words.len());
        let size = team.chunk_rows();
        team.each(words.chunks_mut(size).enumerate(), |(number, piece)| work(number * size, piece));
    }

    /// Calls `work` with each task.
    pub fn each<T: Send>(self, tasks: impl Iterator<Item = T>, work: impl Fn(T) + Sync) {
        if self.is_shared() {
            share(self.threads, tasks, work);
        } else {
            tasks.for_each(work);
        }
    }
}

/// A word that threads take care not to use at the same time. Its loads and stores are plain ones.
#[repr(transparent)]
pub struct SharedWord(AtomicU32);

impl SharedWord {
    /// Lets several threads write to different words of one slice.
    #[allow(unsafe_code, reason = "`AtomicU32::from_mut_slice` is not stable")]
    pub fn slice(words: &mut [u32]) -> &[Self] {
        // SAFETY: the types have one size and alignment, and the borrow is exclusive.
        unsafe { &*(std::ptr::from_mut(words) as *const [Self]) }
    }

    #[inline]
    pub fn get(&self) -> u32 {
        self.0.load(Relaxed)
    }

    #[inline]
    pub fn set(&self, word: u32) {
        self.0.store(word, Relaxed);
    }
}
