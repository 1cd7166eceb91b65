//! The body of a snapshot is frames: a length, some bytes, and a checksum of all up to there.
//! Frames of words are packed and unpacked on all threads, while one thread does the I/O.

use std::io::{self, Read, Write};

use bytesize::ByteSize;
use myriad_kernel::{Code, Error, Result};
use rayon::prelude::*;

use super::memory::zeros;
use super::{damaged, packing};

/// The words in a frame. So many stay in a core's cache.
const FRAME_WORDS: usize = 1 << 16;
/// No frame is longer, so a damaged length cannot ask for much memory.
const MOST_FRAME_BYTES: usize = 1 << 20;
/// Its length and its checksum.
const FRAME_EDGE_BYTES: usize = 8;
const FRAMES_PER_THREAD: usize = 4;

/// A slice of words, to read or to fill.
trait Piece: AsRef<[u32]> + Sized {
    fn split(self, at: usize) -> (Self, Self);
}

impl Piece for &[u32] {
    fn split(self, at: usize) -> (Self, Self) {
        self.split_at(at)
    }
}

impl Piece for &mut [u32] {
    fn split(self, at: usize) -> (Self, Self) {
        self.split_at_mut(at)
    }
}

/// Cuts a run of pieces into frames, and those into the rounds that the threads share.
fn rounds<P: Piece>(pieces: impl Iterator<Item = P>) -> impl Iterator<Item = Vec<Vec<P>>> {
    let (mut pieces, mut rest) = (pieces.filter(|piece| !piece.as_ref().is_empty()).fuse(), None);
    let mut frames = std::iter::from_fn(move || {
        let (mut frame, mut room) = (Vec::new(), FRAME_WORDS);
        while room > 0
            && let Some(piece) = rest.take().or_else(|| pieces.next())
        {
            let length = piece.as_ref().len().min(room);
            let (taken, left) = piece.split(length);
            rest = Some(left).filter(|left: &P| !left.as_ref().is_empty());
            frame.push(taken);
            room -= length;
        }
        Some(frame).filter(|frame| !frame.is_empty())
    });
    let size = FRAMES_PER_THREAD * rayon::current_num_threads();
    std::iter::from_fn(move || {
        Some(Vec::from_iter(frames.by_ref().take(size))).filter(|round| !round.is_empty())
    })
}

/// The most bytes that the frames of so many words can take.
pub fn most_bytes(words: usize) -> usize {
    words.div_ceil(FRAME_WORDS) * FRAME_EDGE_BYTES + packing::most_bytes(words)
}

pub struct Writer<W> {
    output: W,
    checksum: crc32fast::Hasher,
}

impl<W: Write + Send> Writer<W> {
    pub fn new(output: W) -> Self {
        Self { output, checksum: crc32fast::Hasher::new() }
    }

    fn frame(&mut self, bytes: &[u8]) -> io::Result<()> {
        let length = (bytes.len() as u32).to_le_bytes();
        self.checksum.update(&length);
        self.checksum.update(bytes);
        let checksum = self.checksum.clone().finalize().to_le_bytes();
        [&length, bytes, &checksum].into_iter().try_for_each(|part| self.output.write_all(part))
    }

    /// Writes bytes as they are. A frame that is not full, even an empty one, is their last.
    pub fn bytes(&mut self, bytes: &[u8]) -> io::Result<()> {
        let mut full = bytes.chunks_exact(MOST_FRAME_BYTES);
        full.try_for_each(|frame| self.frame(frame))?;
        self.frame(full.remainder())
    }

    /// Writes the words of `pieces`, end to end.
    pub fn words<'a>(&mut self, pieces: impl Iterator<Item = &'a [u32]>) -> io::Result<()> {
        let (mut packed, mut next) = (Vec::<Vec<u8>>::new(), Vec::<Vec<u8>>::new());
        for round in rounds(pieces).chain([Vec::new()]) {
            next.resize_with(round.len(), Vec::new);
            let write = || packed.iter().try_for_each(|frame| self.frame(frame));
            let pack = || {
                round.par_iter().zip(&mut next).for_each(|(pieces, bytes)| {
                    bytes.clear();
                    packing::pack(pieces, bytes);
                })
            };
            rayon::join(write, pack).0?;
            std::mem::swap(&mut packed, &mut next);
        }
        Ok(())
    }
}

pub struct Reader<R> {
    input: R,
    checksum: crc32fast::Hasher,
    bytes_left: u64,
    memory_used: u64,
    memory_limit: u64,
}

impl<R: Read + Send> Reader<R> {
    /// `input` has `length` bytes.
    pub fn new(input: R, length: u64, memory_limit: u64) -> Self {
        let checksum = crc32fast::Hasher::new();
        Self { input, checksum, bytes_left: length, memory_used: 0, memory_limit }
    }

    /// Refuses, before they are allocated, words that the rest of the input is too short to hold,
    /// or that with `overhead` bytes pass the memory limit.
    pub fn expect(&mut self, words: u64, overhead: u64) -> Result<()> {
        if packing::least_bytes(words) > self.bytes_left {
            let left = self.bytes_left;
            return Err(damaged(format!(
                "it claims {words} more words, and has {left} more bytes"
            )));
        }
        self.memory_used = self.memory_used.saturating_add(4 * words).saturating_add(overhead);
        if self.memory_used <= self.memory_limit {
            return Ok(());
        }
        let [used, limit] = [self.memory_used, self.memory_limit].map(ByteSize);
        let message = format!("it takes at least {used}, and the memory limit is {limit}");
        Err(Error::new(Code::MemoryLimit, message).help("raise `--memory-limit`"))
    }

    fn fill(&mut self, bytes: &mut [u8]) -> Result<()> {
        let left = self.bytes_left.checked_sub(bytes.len() as u64);
        self.bytes_left = left.ok_or_else(|| damaged("it ends too soon"))?;
        self.input.read_exact(bytes).map_err(|error| super::file::unreadable(&error))
    }

    fn frame(&mut self, bytes: &mut Vec<u8>) -> Result<()> {
        let (mut length, mut checksum) = ([0; 4], [0; 4]);
        self.fill(&mut length)?;
        match u32::from_le_bytes(length) as usize {
            length @ ..=MOST_FRAME_BYTES => bytes.resize(length, 0),
            length => return Err(damaged(format!("a frame claims {length} bytes"))),
        }
        self.fill(bytes)?;
        self.fill(&mut checksum)?;
        self.checksum.update(&length);
        self.checksum.update(bytes);
        // A fuzzer cannot guess checksums, and must reach what lies behind them.
        if checksum != self.checksum.clone().finalize().to_le_bytes() && !cfg!(fuzzing) {
            return Err(damaged("its bytes do not match their checksum"));
        }
        Ok(())
    }

    pub fn bytes(&mut self) -> Result<Vec<u8>> {
        let (mut all, mut frame) = (Vec::new(), Vec::new());
        loop {
            self.frame(&mut frame)?;
            self.expect(0, frame.len() as u64)?;
            all.extend(&frame);
            if frame.len() < MOST_FRAME_BYTES {
                return Ok(all);
            }
        }
    }

    /// Fills `pieces`, which the caller has [expected](Self::expect).
    pub fn words<'a>(&mut self, pieces: impl Iterator<Item = &'a mut [u32]>) -> Result<()> {
        let (mut packed, mut next) = (Vec::<Vec<u8>>::new(), Vec::<Vec<u8>>::new());
        let mut waiting = Vec::<Vec<&mut [u32]>>::new();
        for round in rounds(pieces).chain([Vec::new()]) {
            next.resize_with(round.len(), Vec::new);
            let read = || next.iter_mut().try_for_each(|frame| self.frame(frame));
            let frames = packed.par_iter().zip(&mut waiting);
            let unpack = || frames.try_for_each(|(bytes, pieces)| packing::unpack(bytes, pieces));
            let (read, unpacked) = rayon::join(read, unpack);
            unpacked.ok_or_else(|| damaged("a frame does not hold the words that it should"))?;
            read?;
            std::mem::swap(&mut packed, &mut next);
            waiting = round;
        }
        Ok(())
    }

    /// Reads `columns` of `rows` words each, end to end. Each row will take `overhead` more bytes.
    pub fn columns(&mut self, columns: usize, rows: usize, overhead: usize) -> Result<Vec<u32>> {
        self.expect(columns as u64 * rows as u64, overhead as u64 * rows as u64)?;
        let mut words = zeros(columns * rows)?;
        self.words([&mut words[..]].into_iter()).map(|()| words)
    }

    pub fn finish(self) -> Result<()> {
        match self.bytes_left {
            0 => Ok(()),
            left => Err(damaged(format!("it has {left} bytes after its end"))),
        }
    }
}
