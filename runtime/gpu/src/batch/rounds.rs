//! Guesses how many rounds of a loop to submit for each tick. No result depends on it.

const FIRST_GUESS: u32 = 4;
/// Rounds that nobody needs are launched all the same, so a rare long tick is left to fall behind.
const MOST_TIMES_THE_MEAN: u64 = 4;

#[derive(Clone)]
pub struct Rounds {
    pub guess: u32,
    /// What the worlds have needed in this leg.
    most: u32,
    total: u64,
    ticks: u64,
}

impl Default for Rounds {
    fn default() -> Self {
        Self { guess: FIRST_GUESS, most: 0, total: 0, ticks: 0 }
    }
}

impl Rounds {
    pub fn observe(&mut self, rounds: u32) {
        self.most = self.most.max(rounds);
        self.total += u64::from(rounds);
        self.ticks += 1;
    }

    /// Ends a leg. The guess rises at once, with some to spare, and falls slowly.
    pub fn learn(&mut self) {
        if self.ticks == 0 {
            return;
        }
        let usual = MOST_TIMES_THE_MEAN * self.total.div_ceil(self.ticks);
        let needed = u64::from(self.most).min(usual) as u32;
        let guess = needed.saturating_add(needed / 4).max(self.guess - self.guess / 4);
        *self = Self { guess, ..Self::default() };
    }
}
