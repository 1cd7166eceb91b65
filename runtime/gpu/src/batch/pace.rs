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
    /// How many circuits the worlds may be expected to run before they have all paused.
    trusted_circuits: u32,
}

/// How one leg went.
pub struct Leg {
    pub circuits: u32,
    /// Whether some world never halted, and whether every world did a tick in every circuit.
    pub any_ran_on: bool,
    pub all_were_busy: bool,
    pub workgroups: u64,
    pub elapsed: Duration,
}

impl Default for Pace {
    fn default() -> Self {
        Self { workgroups_per_submission: CAUTIOUS_SUBMISSION, trusted_circuits: 1 }
    }
}

impl Pace {
    /// The circuits after a pause are launched for nothing. A large batch therefore starts with short
    /// legs, and doubles them for as long as it does not run out of room.
    pub fn most_circuits(&self, workgroups_per_circuit: u64) -> u32 {
        self.trusted_circuits.max((WORKGROUPS_WORTH_A_WAIT / workgroups_per_circuit.max(1)) as u32)
    }

    pub fn learn(&mut self, Leg { circuits, any_ran_on, all_were_busy, workgroups, elapsed }: Leg) {
        self.trusted_circuits = if any_ran_on {
            self.trusted_circuits.max(2 * circuits)
        } else {
            (self.trusted_circuits / 2).max(1)
        };
        // Idle worlds cost little, and would make the device seem faster than it is.
        if all_were_busy && workgroups > 0 {
            let affordable = workgroups as f64 * SUBMISSION_TIME.div_duration_f64(elapsed);
            self.workgroups_per_submission = (affordable as u64).max(1);
        }
    }
}
