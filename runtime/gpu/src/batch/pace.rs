//! Decides how much work goes to the device at a time. No result depends on it.

use std::time::Duration;

/// Desktops reset a GPU that one submission keeps busy for two seconds.
const SUBMISSION_TIME: Duration = Duration::from_millis(100);
/// The workgroups in a submission until the device has been timed: four million rows.
const CAUTIOUS_SUBMISSION: u64 = 1 << 14;
/// Launching this many idle workgroups is taken to cost about as much as one more wait.
const WORKGROUPS_WORTH_A_WAIT: u64 = 1 << 16;

pub struct Pace {
    pub workgroups_per_submission: u64,
    /// How many laps the worlds may be expected to run before they have all paused.
    trusted_laps: u32,
}

/// How one leg went.
pub struct Leg {
    pub laps: u32,
    /// The fewest and the most laps that any world finished.
    pub finished: [u32; 2],
    pub workgroups: u64,
    pub elapsed: Duration,
}

impl Default for Pace {
    fn default() -> Self {
        Self { workgroups_per_submission: CAUTIOUS_SUBMISSION, trusted_laps: 1 }
    }
}

impl Pace {
    /// The laps after a pause are launched for nothing. A large batch therefore starts with short
    /// legs, and doubles them for as long as it does not run out of room.
    pub fn most_laps(&self, workgroups_per_lap: u64) -> u32 {
        self.trusted_laps.max((WORKGROUPS_WORTH_A_WAIT / workgroups_per_lap.max(1)) as u32)
    }

    pub fn learn(&mut self, Leg { laps, finished: [fewest, most], workgroups, elapsed }: Leg) {
        self.trusted_laps = if most == laps {
            self.trusted_laps.max(2 * laps)
        } else {
            (self.trusted_laps / 2).max(1)
        };
        // Idle worlds cost little, and would make the device seem faster than it is.
        if fewest == laps && workgroups > 0 {
            let affordable = workgroups as f64 * SUBMISSION_TIME.div_duration_f64(elapsed);
            self.workgroups_per_submission = (affordable as u64).max(1);
        }
    }
}
