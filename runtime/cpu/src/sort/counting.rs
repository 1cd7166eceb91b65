//! A stable sort in one round, for keys that are their own buckets, and not many more than the rows.
//! Its counts are the starts of the buckets.

use crate::team::{SharedWord, Team, USUAL_CHUNK_ROWS};

/// The working space has so many counts for each row.
pub const COUNTS_PER_ROW: usize = 4;
/// The counts of so many buckets stay in the cache, in whatever order keys come.
const CACHED_BUCKETS: usize = 1 << 16;
const SAMPLES: usize = 64;
/// The radix sort does about so many times the work, but on every thread.
const GAIN: usize = 3;

/// How many blocks of rows can each have a count for every bucket, if this sort is the quicker.
pub fn blocks(keys: &[u32], buckets: usize, team: Team) -> Option<usize> {
    let blocks = team.threads.min((COUNTS_PER_ROW * keys.len()).checked_div(buckets)?);
    let pays = GAIN * blocks >= team.threads && (buckets <= CACHED_BUCKETS || are_local(keys));
    pays.then_some(blocks)
}

/// Whether keys mostly lie near the one before, as those of rows that were sorted lately do.
fn are_local(keys: &[u32]) -> bool {
    let pairs = keys.windows(2).step_by(keys.len() / SAMPLES + 1);
    let leaps = pairs.filter(|pair| pair[0].abs_diff(pair[1]) as usize > CACHED_BUCKETS / 4);
    leaps.count() <= SAMPLES / 3
}

/// Fills `starts`, and gives the rows in the order of their keys.
pub fn sort<'a>(
    keys: &[u32],
    starts: &mut [u32],
    blocks: usize,
    spare: &'a mut [u32],
    team: Team,
) -> &'a [u32] {
    let (buckets, block_rows) = (starts.len(), keys.len().div_ceil(blocks));
    let (members, counts) = spare.split_at_mut(keys.len());
    let counts = &mut counts[..keys.len().div_ceil(block_rows) * buckets];
    let bucket = move |key: &u32| (*key as usize).min(buckets - 1);
    team.each(keys.chunks(block_rows).zip(counts.chunks_mut(buckets)), |(keys, counts)| {
        counts.fill(0);
        keys.iter().for_each(|key| counts[bucket(key)] += 1);
    });
    turn_into_places(counts, starts, team);
    let sorted = SharedWord::slice(members);
    let blocks = keys.chunks(block_rows).zip(counts.chunks_mut(buckets));
    team.each(blocks.enumerate(), |(block, (keys, places))| {
        let (sorted, bucket) = (sorted, bucket);
        for (row, key) in ((block * block_rows) as u32..).zip(keys) {
            let next = &mut places[bucket(key)];
            sorted[std::mem::replace(next, *next + 1) as usize].set(row);
        }
    });
    members
}

/// Some buckets, with the counts of each block for them.
struct Piece<'a> {
    starts: &'a mut [u32],
    counts: Vec<&'a mut [u32]>,
    /// How many rows it has, and then how many the earlier pieces have.
    rows: u32,
}

/// Replaces each block's count for a bucket with the place of its first row there.
fn turn_into_places(counts: &mut [u32], starts: &mut [u32], team: Team) {
    let size = team.chunk_rows.unwrap_or(USUAL_CHUNK_ROWS);
    let mut blocks =
        Vec::from_iter(counts.chunks_mut(starts.len()).map(|own| own.chunks_mut(size)));
    let mut pieces = Vec::from_iter(starts.chunks_mut(size).map(|starts| Piece {
        starts,
        counts: blocks.iter_mut().filter_map(Iterator::next).collect(),
        rows: 0,
    }));
    team.each(pieces.iter_mut(), |Piece { counts, rows, .. }| {
        *rows = counts.iter().map(|own| own.iter().sum::<u32>()).sum();
    });
    let mut end = 0;
    pieces.iter_mut().for_each(|piece| end += std::mem::replace(&mut piece.rows, end));
    team.each(pieces.into_iter(), |Piece { starts, mut counts, rows: mut end }| {
        starts.fill(0);
        for counts in &mut counts {
            let pairs = starts.iter_mut().zip(&mut **counts);
            pairs.for_each(|(sum, count)| *sum += std::mem::replace(count, *sum));
        }
        starts.iter_mut().for_each(|start| end += std::mem::replace(start, end));
        for places in counts {
            places.iter_mut().zip(&*starts).for_each(|(place, start)| *place += start);
        }
    });
}
