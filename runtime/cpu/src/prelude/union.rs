//! The rows that any lane's search reaches. Every lane can be shown them all, since a search passes
//! over those that are beyond its own runs.

use std::ops::Range;

use super::derived::*;
use super::lanes::*;

/// Going through so many rows that no lane wants is quicker than working out which they are.
const WIDEST_GAP: u32 = 2 * LANES as u32;

pub struct Union {
    /// Each stretch's first row, in the high half, and the row after its last.
    stretches: Vec<u64>,
    /// Whether each begins after the end of the one before.
    is_in_order: bool,
}

fn rows_of(stretch: u64) -> Range<u32> {
    (stretch >> 32) as u32..stretch as u32
}

impl Union {
    #[inline(always)]
    pub fn new() -> Self {
        Self { stretches: Vec::new(), is_in_order: true }
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.stretches.clear();
        self.is_in_order = true;
    }

    /// Adds a run for each of `lanes`.
    #[inline(always)]
    pub fn include(&mut self, start: Words, end: Words, lanes: Mask) {
        let (starts, ends) = (unpack(start), unpack(end));
        // Where rows are in the order of their cells, the outer lanes mostly enclose the others.
        let (first, last) = (starts[0], ends[LANES - 1]);
        let strays = both(lanes, either(less(start, splat(first)), less(splat(last), end)));
        if any(strays) || starts[LANES - 1] > ends[0].wrapping_add(WIDEST_GAP) {
            self.include_each(start, end, bits(lanes));
        } else if any(lanes) {
            self.push(first..last);
        }
    }

    #[inline(never)]
    fn include_each(&mut self, start: Words, end: Words, lanes: u32) {
        each_lane(lanes).for_each(|lane| self.push(unpack(start)[lane]..unpack(end)[lane]));
    }

    #[inline(always)]
    fn push(&mut self, rows: Range<u32>) {
        if let Some(last) = self.stretches.last_mut() {
            let Range { start, end } = rows_of(*last);
            if (start..=end).contains(&rows.start) {
                *last += u64::from(rows.end.saturating_sub(end));
                return;
            }
            self.is_in_order &= end < rows.start;
        }
        self.stretches.push(u64::from(rows.start) << 32 | u64::from(rows.end));
    }

    /// Each of its rows below `limit`, once and in ascending order.
    #[inline(always)]
    pub fn stretches(&mut self, limit: usize) -> impl Iterator<Item = Range<usize>> {
        if !self.is_in_order {
            self.put_in_order();
        }
        let stretches = self.stretches.iter().map(|stretch| rows_of(*stretch));
        stretches.map(move |rows| limit.min(rows.start as usize)..limit.min(rows.end as usize))
    }

    #[inline(never)]
    fn put_in_order(&mut self) {
        self.stretches.sort_unstable();
        self.stretches.dedup_by(|next, kept| {
            let (next, end) = (rows_of(*next), rows_of(*kept).end);
            if next.start <= end {
                *kept += u64::from(next.end.saturating_sub(end));
            }
            next.start <= end
        });
    }
}
