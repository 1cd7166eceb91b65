//! A stable radix sort, from the lowest digit up. Its time does not depend on how keys are spread.
//! Digits are as wide as the number of keys pays for.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::team::{SharedWord, Team};

const LEAST_DIGIT_BITS: u32 = 4;
const MOST_DIGIT_BITS: u32 = 22;

/// Keys in ascending order, and where each came from.
pub struct Sorted<'a> {
    pub keys: &'a mut [u32],
    pub members: &'a mut [u32],
}

/// Enough for two [`Sorted`], and for the counts of all blocks.
pub fn spare_words(keys: u64) -> u64 {
    4 * keys + keys.max(1 << LEAST_DIGIT_BITS)
}

pub fn sort<'a>(keys: &[u32], spare: &'a mut [u32], team: Team) -> Sorted<'a> {
    let rows = keys.len();
    let (pairs, counts) = spare.split_at_mut(4 * rows);
    let (front, back) = pairs.split_at_mut(2 * rows);
    let [mut done, mut next] = [front, back].map(|words| {
        let (keys, members) = words.split_at_mut(rows);
        Sorted { keys, members }
    });
    // One thread adds up the counts, so there are no more of them than a block has keys.
    let blocks = team.threads.min((rows >> LEAST_DIGIT_BITS).isqrt()).max(1);
    let widest = (rows / blocks / blocks).max(1).ilog2().clamp(LEAST_DIGIT_BITS, MOST_DIGIT_BITS);
    let key_bits = significant_bits(keys, team).max(1);
    let bits = key_bits.div_ceil(key_bits.div_ceil(widest));
    let block_rows = rows.div_ceil(blocks).max(1);
    let mut round =
        Round { shift: 0, bits, block_rows, counts: &mut counts[..blocks << bits], team };
    round.run(keys, |row| row as u32, &mut done);
    while round.shift < key_bits {
        round.run(done.keys, |row| done.members[row], &mut next);
        std::mem::swap(&mut done, &mut next);
    }
    done
}

fn significant_bits(keys: &[u32], team: Team) -> u32 {
    let any = AtomicU32::new(0);
    team.each_chunk(keys.len(), |chunk| {
        any.fetch_or(keys[chunk].iter().fold(0, |any, key| any | key), Ordering::Relaxed);
    });
    u32::BITS - any.into_inner().leading_zeros()
}

/// Sorts by one digit after another. Each thread takes a block of rows.
struct Round<'a> {
    shift: u32,
    bits: u32,
    block_rows: usize,
    /// For each block and digit, how many keys there are, and then where the next one goes.
    counts: &'a mut [u32],
    team: Team,
}

impl Round<'_> {
    fn run(&mut self, keys: &[u32], member: impl Fn(usize) -> u32 + Sync, to: &mut Sorted) {
        let (shift, digits, block_rows) = (self.shift, 1usize << self.bits, self.block_rows);
        let digit = move |key: &u32| (key >> shift) as usize & (digits - 1);
        let counts = &mut self.counts[..keys.len().div_ceil(block_rows) * digits];
        self.team.each(keys.chunks(block_rows).zip(counts.chunks_mut(digits)), |(keys, counts)| {
            counts.fill(0);
            keys.iter().for_each(|key| counts[digit(key)] += 1);
        });
        let mut end = 0;
        for digit in 0..digits {
            for count in counts.iter_mut().skip(digit).step_by(digits) {
                end += std::mem::replace(count, end);
            }
        }
        let (sorted, members) = (SharedWord::slice(to.keys), SharedWord::slice(to.members));
        let blocks = keys.chunks(block_rows).zip(counts.chunks_mut(digits));
        self.team.each(blocks.enumerate(), |(block, (keys, places))| {
            let (sorted, members, digit) = (sorted, members, digit);
            for (row, key) in (block * block_rows..).zip(keys) {
                let next = &mut places[digit(key)];
                let place = std::mem::replace(next, *next + 1) as usize;
                sorted[place].set(*key);
                members[place].set(member(row));
            }
        });
        self.shift += self.bits;
    }
}
