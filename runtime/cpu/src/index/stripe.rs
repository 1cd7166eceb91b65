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
/// How many members have their comparisons made together.
const COMPARED_AT_ONCE: usize = 512;
/// How far ahead of their use cells and chained members are fetched.
const CELLS_AHEAD: usize = 48;
const PAIRS_AHEAD: usize = 16;
/// Past this many comparisons for each member, sorting is faster.
const MOST_PAIRS_PER_MEMBER: usize = 6;

pub struct Stripe<'a> {
    /// Each member's cell. One that `counts` does not have is no cell.
    pub cells: &'a [u32],
    pub counts: &'a mut [u32],
    pub order: Option<Order<'a>>,
}

pub struct Order<'a> {
    pub lots: &'a [u32],
    pub ranks: &'a mut [u32],
    pub spare: &'a mut [u32],
}

impl Stripe<'_> {
    pub fn index(self) {
        let Self { cells, counts, order } = self;
        let Some(Order { lots, ranks, spare }) = order else { return count(cells, counts) };
        let links = &mut spare[..cells.len()];
        if cells.len() <= ONE_LONG as usize && chain(cells, counts, links) {
            counts.iter_mut().for_each(|link| *link >>= MEMBER_BITS);
            rank_by_chains(links, lots, ranks);
        } else {
            count(cells, counts);
            ranks.fill(0);
            rank_by_sorting(cells, counts, lots, ranks, spare.as_chunks_mut().0);
        }
    }
}

fn count(cells: &[u32], counts: &mut [u32]) {
    counts.fill(0);
    for cell in cells {
        if let Some(count) = counts.get_mut(*cell as usize) {
            *count += 1;
        }
    }
}

/// Links each cell to its last member, and each member to the one before. Gives up on a crowd.
#[inline(never)]
fn chain(cells: &[u32], heads: &mut [u32], links: &mut [u32]) -> bool {
    heads.fill(0);
    let (mut budget, mut member) = (MOST_PAIRS_PER_MEMBER * cells.len(), 0);
    for links in links.chunks_mut(COMPARED_AT_ONCE) {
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
    // Each member that has comparisons left, and its link to the next one to compare with.
    let mut pairs = [[0; 2]; COMPARED_AT_ONCE];
    for (first, some) in (0..).step_by(COMPARED_AT_ONCE).zip(links.chunks(COMPARED_AT_ONCE)) {
        // Chains lead only backwards, so nothing has touched these ranks yet.
        ranks[first as usize..][..some.len()].fill(0);
        let mut waiting = 0;
        for (member, link) in (first..).zip(some) {
            pairs[waiting % COMPARED_AT_ONCE] = [member, *link];
            waiting += usize::from(*link != 0);
        }
        while waiting > 0 {
            for at in 0..std::mem::take(&mut waiting) {
                let [member, link] = pairs[at % COMPARED_AT_ONCE];
                let (own, other) = (member as usize, (link % ONE_LONG) as usize);
                let soon = (pairs[(at + PAIRS_AHEAD) % COMPARED_AT_ONCE][1] % ONE_LONG) as usize;
                for column in [lots, ranks, links] {
                    prefetch(column.as_ptr(), soon);
                }
                let is_after = u32::from(lots[own] > lots[other]);
                ranks[own] += is_after;
                ranks[other] += 1 - is_after;
                pairs[waiting % COMPARED_AT_ONCE] = [member, links[other]];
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
