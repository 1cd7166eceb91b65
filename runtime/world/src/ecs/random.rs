//! The draws of a Rust system: those that a WGSL system of the same name would make.

use super::Entity;

const ROTATIONS: [[u32; 2]; 8] =
    [[10, 26], [11, 21], [13, 27], [23, 5], [6, 20], [17, 11], [25, 10], [18, 20]];

/// The draws of one subject in one run of a system. `docs/formats.md` defines them.
#[derive(Clone, Debug)]
pub struct Random {
    key: [u32; 4],
    counter: [u32; 4],
    block: [u32; 4],
    /// How many of the block's words are used.
    used: usize,
}

impl Random {
    #[inline]
    pub(crate) fn new(key: [u32; 4], subject: Entity, tick: u32) -> Self {
        Self { key, counter: [subject.slot, subject.generation, tick, 0], block: [0; 4], used: 4 }
    }

    /// 32 random bits.
    ///
    /// # Panics
    /// After 2^34 of them, where the stream would begin again. That fails the system.
    #[inline]
    pub fn rand_u32(&mut self) -> u32 {
        if self.used == self.block.len() {
            (self.block, self.used) = (threefry(self.counter, self.key), 0);
            self.counter[3] =
                self.counter[3].checked_add(1).expect("one subject has drawn all its random words");
        }
        self.used += 1;
        self.block[self.used - 1]
    }

    /// A number strictly between 0 and 1, which is below `p` with probability `p`.
    #[inline]
    pub fn rand(&mut self) -> f32 {
        let bits = self.wide().max(1);
        let zeros = bits.leading_zeros();
        f32::from_bits(((125 - zeros) << 23) + (bits << zeros >> 40) as u32)
    }

    /// A whole number below `n`.
    ///
    /// # Panics
    /// If `n` is 0. That fails the system.
    #[inline]
    pub fn rand_below(&mut self, n: u32) -> u32 {
        assert!(n > 0, "no whole number is below 0");
        ((u128::from(self.wide()) * u128::from(n)) >> 64) as u32
    }

    #[inline]
    fn wide(&mut self) -> u64 {
        u64::from(self.rand_u32()) << 32 | u64::from(self.rand_u32())
    }
}

/// Threefry-4x32 with 13 rounds (Salmon, Moraes, Dror and Shaw, 2011).
#[inline]
fn threefry(counter: [u32; 4], key: [u32; 4]) -> [u32; 4] {
    let keys =
        [key[0], key[1], key[2], key[3], key.into_iter().fold(0x1bd1_1bda, |all, word| all ^ word)];
    let mut x: [u32; 4] = std::array::from_fn(|at| counter[at].wrapping_add(key[at]));
    for round in 0..13 {
        let partners = if round % 2 == 0 { [1, 3] } else { [3, 1] };
        for ((into, from), by) in [0, 2].into_iter().zip(partners).zip(ROTATIONS[round % 8]) {
            x[into] = x[into].wrapping_add(x[from]);
            x[from] = x[from].rotate_left(by) ^ x[into];
        }
        if round % 4 == 3 {
            let injection = round / 4 + 1;
            x = std::array::from_fn(|at| x[at].wrapping_add(keys[(injection + at) % 5]));
            x[3] = x[3].wrapping_add(injection as u32);
        }
    }
    x
}
