//! Indexes one stripe of cells, on one thread.
//!
//! Most cells hold a few members at most. Each member is chained to the one before it in its cell,
//! and every two in a chain are compared. A crowded stripe is sorted instead.

use crate::prelude::hint::prefetch;

/// The spare words that ranking needs for each member.
pub const SPARE_WORDS: usize = 2;

/// A link holds a member's number in its low bits, and above them the length of its chain.
const MEMBER_BITS: u32 = 24;
const ONE_LONG: u32 = 1 << MEMBER_BITS;
/// How many members or cells go through several short loops together, in the nearest cache.
const AT_ONCE: usize = 512;
/// How far ahead of their use cells and chained members are fetched.
const CELLS_AHEAD: usize = 128;
const PAIRS_AHEAD: usize = 32;
/// Past this many comparisons for each member, sorting is faster.
const MOST_PAIRS_PER_MEMBER: usize = 6;

pub struct Stripe<'a> {
    /// Each member's cell. One that `counts` does not have is no cell.
    pub cells: &'a [u32],
    pub counts: Counts<'a>,
    pub order: Option<Order<'a>>,
}

/// The members in each cell. Kernels gather these at random, so they are kept in bytes.
pub struct Counts<'a> {
    /// Each count, or 255 if it is more.
    pub small: &'a mut [u8],
    /// The counts, wherever `small` is 255.
    pub large: &'a mut [u32],
}

pub struct Order<'a> {
    pub lots: &'a [u32],
    pub ranks: &'a mut [u32],
    pub spare: &'a mut [u32],
}

impl Stripe<'_> {
    /// `heads` has at least a word for each cell, and is all zero before and after.
    pub fn index(self, heads: &mut [u32]) {
        let Self { cells, counts, order } = self;
        let heads = &mut heads[..counts.small.len()];
        let Some(Order { lots, ranks, spare }) = order else {
            count(cells, heads);
            return counts.take_from(heads);
        };
        let links = &mut spare[..cells.len()];
        if cells.len() <= ONE_LONG as usize && chain(cells, heads, links) {
            take_lengths(heads, counts.small);
            rank_by_chains(links, lots, ranks);
        } else {
            heads.fill(0);
            count(cells, heads);
            ranks.fill(0);
            rank_by_sorting(cells, heads, lots, ranks, spare.as_chunks_mut().0);
            counts.take_from(heads);
        }
    }
}

impl Counts<'_> {
    pub fn of(&self, cell: u32) -> u32 {
        match self.small[cell as usize] {
            u8::MAX => self.large[cell as usize],
            small => small.into(),
        }
    }

    fn take_from(self, counts: &mut [u32]) {
        let blocks = self.small.chunks_mut(AT_ONCE).zip(self.large.chunks_mut(AT_ONCE));
        for ((small, large), counts) in blocks.zip(counts.chunks_mut(AT_ONCE)) {
            // No count reaches 2^31, and every CPU has the signed form in SIMD.
            let narrow = |count: u32| (count as i32).clamp(0, 255) as u8;
            small.iter_mut().zip(&*counts).for_each(|(small, count)| *small = narrow(*count));
            if small.contains(&u8::MAX) {
                large.copy_from_slice(counts);
            }
            counts.fill(0);
        }
    }
}

#[inline(never)]
fn take_lengths(heads: &mut [u32], lengths: &mut [u8]) {
    let ((lengths, odd_lengths), (heads, odd_heads)) =
        (lengths.as_chunks_mut::<16>(), heads.as_chunks_mut::<16>());
    let take = |head: &mut u32| (std::mem::take(head) >> MEMBER_BITS) as u8;
    for (lengths, heads) in lengths.iter_mut().zip(heads) {
        prefetch(heads.as_ptr(), AT_ONCE);
        lengths.iter_mut().zip(heads).for_each(|(length, head)| *length = take(head));
    }
    odd_lengths.iter_mut().zip(odd_heads).for_each(|(length, head)| *length = take(head));
}

fn count(cells: &[u32], counts: &mut [u32]) {
    for cell in cells {
        if let Some(count) = counts.get_mut(*cell as usize) {
            *count += 1;
        }
    }
}

/// Links each cell to its last member, and each member to the one before. Gives up on a crowd.
#[inline(never)]
fn chain(cells: &[u32], heads: &mut [u32], links: &mut [u32]) -> bool {
    let (mut budget, mut member) = (MOST_PAIRS_PER_MEMBER * cells.len(), 0);
    for links in links.chunks_mut(AT_ONCE) {
        let own = &cells[member as usize..];
        let ahead =
            own.get(CELLS_AHEAD..).filter(|ahead| ahead.len() >= links.len()).unwrap_or(own);
        for ((cell, ahead), link) in own.iter().zip(ahead).zip(&mut *links) {
            prefetch(heads.as_ptr(), *ahead as usize);
            *link = heads.get_mut(*cell as usize).map_or(0, |head| {
                std::mem::replace(head, (*head & !(ONE_LONG - 1)).wrapping_add(ONE_LONG + member))
            });
            member += 1;
        }
        let pairs = links.iter().map(|link| link >> MEMBER_BITS).sum::<u32>() as usize;
        // A length is seen to reach its top bit before it can wrap.
        let is_long = links.iter().fold(0, |all, link| all | link) >> 31 != 0;
        if is_long || pairs > budget {
            return false;
        }
        budget -= pairs;
    }
    true
}

/// Whether a chain goes on is a toss-up, so nothing here branches on it.
#[inline(never)]
fn rank_by_chains(links: &[u32], lots: &[u32], ranks: &mut [u32]) {
    let (lots, ranks) = (&lots[..links.len()], &mut ranks[..links.len()]);
    // The members that have comparisons left, and each one's link to the next to compare with.
    let (mut members, mut others) = ([0u32; AT_ONCE], [0; AT_ONCE]);
    for (first, some) in (0..).step_by(AT_ONCE).zip(links.chunks(AT_ONCE)) {
        // Chains lead only backwards, so nothing has touched these ranks yet.
        ranks[first as usize..][..some.len()].fill(0);
        let mut waiting = 0;
        for (member, link) in (first..).zip(some) {
            members[waiting % AT_ONCE] = member;
            waiting += usize::from(*link != 0);
        }
        for (member, link) in members[..waiting].iter().zip(&mut others) {
            *link = links[*member as usize];
        }
        while waiting > 0 {
            for at in 0..std::mem::take(&mut waiting) {
                let soon = (others[(at + PAIRS_AHEAD) % AT_ONCE] % ONE_LONG) as usize;
                for column in [lots, ranks, links] {
                    prefetch(column.as_ptr(), soon);
                }
                let (member, link) = (members[at % AT_ONCE], others[at % AT_ONCE]);
                let (own, other) = (member as usize, (link % ONE_LONG) as usize);
                let is_after = u32::from(lots[own] > lots[other]);
                ranks[own] += is_after;
                ranks[other] += 1 - is_after;
                (members[waiting % AT_ONCE], others[waiting % AT_ONCE]) = (member, links[other]);
                waiting += usize::from(link >= 2 * ONE_LONG);
            }
        }
    }
}

/// Groups the members by cell in one pass, and sorts each group by lot.
fn rank_by_sorting(
    cells: &[u32],
    counts: &mut [u32],
    lots: &[u32],
    ranks: &mut [u32],
    grouped: &mut [[u32; SPARE_WORDS]],
) {
    // For a while, each count is the next place of its cell's group.
    let mut end = 0;
    counts.iter_mut().for_each(|count| end += std::mem::replace(count, end));
    for ((member, cell), lot) in (0..).zip(cells).zip(lots) {
        if let Some(place) = counts.get_mut(*cell as usize) {
            grouped[*place as usize] = [*lot, member];
            *place += 1;
        }
    }
    let mut start = 0;
    for count in counts {
        let group = &mut grouped[std::mem::replace(&mut start, *count as usize)..*count as usize];
        *count = group.len() as u32;
        if group.len() > 1 {
            group.sort_unstable_by_key(|[lot, _]| *lot);
            (0..).zip(&*group).for_each(|(rank, [_, member])| ranks[*member as usize] = rank);
        }
    }
}
