//! Whether a pass over few rows is shared among threads. Its loops may make it long, and its
//! scatters may make sharing a loss, so it is timed both ways. Neither changes a result.

use std::time::Duration;

use crate::prelude::abi::MOST_LANES;
use crate::team::Team;

/// A pass that takes less than this alone is over before help could pay.
const LEAST_SHARED: Duration = Duration::from_micros(40);
/// The slower way is tried again once in so many runs.
const RUNS_PER_TRIAL: u32 = 256;
const CHUNKS_PER_THREAD: usize = 8;

/// What one pass has cost lately.
#[derive(Clone, Copy, Default)]
pub struct Effort {
    /// Seconds for a row: alone, and shared.
    seconds: [f32; 2],
    is_long: bool,
    runs: u32,
}

impl Effort {
    /// Whether there is a choice to make for so many rows.
    pub fn matters(team: Team, rows: usize) -> bool {
        team.is_shared()
            && team.chunk_rows.is_none()
            && rows >= 4 * MOST_LANES
            && !team.sized_for(rows).is_shared()
    }

    /// Whether to run it alone with no clock, which would be much of a short pass's time.
    pub fn skips_timing(&mut self) -> bool {
        let skips = !self.is_long && !self.runs.is_multiple_of(RUNS_PER_TRIAL);
        self.runs = self.runs.wrapping_add(skips.into());
        skips
    }

    pub fn is_shared(&self) -> bool {
        self.is_long && self.seconds[1] < self.seconds[0]
    }

    pub fn team(&self, team: Team, rows: usize) -> Team {
        // The first run of a trial finds the rows in the wrong caches.
        let is_a_trial = self.is_long && self.runs % RUNS_PER_TRIAL >= RUNS_PER_TRIAL - 2;
        if self.is_shared() == is_a_trial {
            return Team { threads: 1, ..team };
        }
        let chunk_rows = (rows / (CHUNKS_PER_THREAD * team.threads)).max(MOST_LANES);
        Team { chunk_rows: Some(1 << chunk_rows.ilog2()), ..team }
    }

    pub fn note(&mut self, team: Team, rows: usize, took: Duration) {
        let (own, latest) =
            (&mut self.seconds[usize::from(team.is_shared())], took.as_secs_f32() / rows as f32);
        // One slow run says more of the machine than of the pass.
        *own = if *own == 0.0 { latest } else { latest.min(1.1 * *own) };
        self.is_long = self.seconds[0] * rows as f32 >= LEAST_SHARED.as_secs_f32();
        self.runs = self.runs.wrapping_add(1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The share of runs that are shared, for a pass that takes so many microseconds each way.
    fn shared_runs(microseconds: [u64; 2]) -> f64 {
        let (mut effort, all) = (Effort::default(), Team { threads: 2, chunk_rows: None });
        let run = |_: &u32| {
            let team = effort.team(all, 500);
            effort.note(
                team,
                500,
                Duration::from_micros(microseconds[usize::from(team.is_shared())]),
            );
            team.is_shared()
        };
        (0..1000).filter(run).count() as f64 / 1000.0
    }

    #[test]
    fn only_a_long_pass_that_gains_is_mostly_shared() {
        assert_eq!(shared_runs([10, 5]), 0.0);
        assert!(shared_runs([400, 220]) > 0.95 && shared_runs([400, 900]) < 0.05);
    }
}
