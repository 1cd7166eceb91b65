//! The reductions of one chunk. Lanes without a row add a zero.

use super::derived::*;
use super::lanes::*;

/// The 64-bit sum of words.
pub struct SumWords {
    low: Words,
    high: Words,
}

impl SumWords {
    #[inline(always)]
    pub fn new() -> Self {
        Self { low: splat(0), high: splat(0) }
    }

    #[inline(always)]
    pub fn include(&mut self, terms: Words) {
        self.low = add(self.low, terms);
        self.high = add(self.high, select(less(self.low, terms), splat(1), splat(0)));
    }

    #[inline(always)]
    pub fn total(self) -> u64 {
        let sum = |words| unpack(words).into_iter().map(u64::from).sum::<u64>();
        sum(self.low) + (sum(self.high) << 32)
    }
}

/// The unsigned maximum.
pub struct MaxWord(Words);

impl MaxWord {
    #[inline(always)]
    pub fn new() -> Self {
        Self(splat(0))
    }

    #[inline(always)]
    pub fn include(&mut self, terms: Words) {
        self.0 = max(self.0, terms);
    }

    #[inline(always)]
    pub fn total(self) -> u64 {
        unpack(self.0).into_iter().fold(0, u32::max).into()
    }
}

/// The sum of floats by the fixed tree, which adds neighbours, and then neighbouring sums.
pub struct SumFloats {
    /// How many vectors have come. Each set bit has a vector waiting at that level.
    vectors: u32,
    /// At level n, each lane is the sum of 2^n consecutive rows.
    waiting: [Words; 32],
}

impl SumFloats {
    #[inline(always)]
    pub fn new() -> Self {
        Self { vectors: 0, waiting: [splat(0); 32] }
    }

    #[inline(always)]
    pub fn include(&mut self, mut terms: Words) {
        let level = self.vectors.trailing_ones() as usize % 32;
        for earlier in &self.waiting[..level] {
            terms = add_neighbours(*earlier, terms);
        }
        self.waiting[level] = terms;
        self.vectors += 1;
    }

    #[inline(never)]
    pub fn total(self) -> u64 {
        let mut sums = splat(0);
        // The levels past the highest that waits fold the last vector into its first lane.
        for level in 0..(u32::BITS - self.vectors.leading_zeros() + LANES.ilog2()) as usize {
            sums = match u64::from(self.vectors) >> level & 1 {
                0 => add_neighbours(sums, splat(0)),
                _ => add_neighbours(self.waiting[level], sums),
            };
        }
        unpack(sums)[0].into()
    }
}

/// The sums of each two neighbours among the lanes of `first` and then `second`.
#[inline(always)]
fn add_neighbours(first: Words, second: Words) -> Words {
    let lanes = [unpack(first), unpack(second)];
    let lanes = lanes.as_flattened();
    let every_other = |offset: usize| pack(std::array::from_fn(|pair| lanes[2 * pair + offset]));
    float_add(every_other(0), every_other(1))
}
