//! Decides how much work goes to the device at a time. No result depends on it.

use std::time::Duration;

use crate::device::Device;

/// Desktops reset a GPU that one submission keeps busy for two seconds.
const SUBMISSION_TIME: Duration = Duration::from_millis(100);
/// On a shared queue, another's frame waits for two.
const SHARED_SUBMISSION_TIME: Duration = Duration::from_millis(6);
/// A submission until the device has been timed: four million rows, or a quarter million that loop.
const CAUTIOUS_SUBMISSION: Load = Load { workgroups: 1 << 14, looping: 1 << 10 };
/// Fewer workgroups than this leave a GPU partly idle, and so take no less time.
const SMALLEST_SUBMISSION: u64 = 128;
/// The same for a driver that runs on the CPU.
const SMALLEST_SOFTWARE_SUBMISSION: u64 = 8;
/// Launching this many idle workgroups is taken to cost about as much as one more wait.
const WORKGROUPS_WORTH_A_WAIT: u64 = 1 << 16;

/// An amount of work.
#[derive(Clone, Copy, Default)]
pub struct Load {
    pub workgroups: u64,
    /// Those of them that run a model's loops. One may take a thousand times as long as another.
    pub looping: u64,
}

impl Load {
    pub fn plus(self, other: Self) -> Self {
        Self {
            workgroups: self.workgroups + other.workgroups,
            looping: self.looping + other.looping,
        }
    }

    pub fn is_within(self, limit: Self) -> bool {
        self.workgroups <= limit.workgroups && self.looping <= limit.looping
    }
}

pub struct Pace {
    /// The most that goes in one submission.
    pub submission: Load,
    /// How long that should take.
    time: Duration,
    /// The fewest workgroups that are worth one.
    least: u64,
    /// How many circuits the worlds may be expected to run before they have all paused.
    trusted_circuits: u32,
}

/// How one leg went.
pub struct Leg {
    pub circuits: u32,
    /// Whether some world never halted, and whether every world did a tick in every circuit.
    pub any_ran_on: bool,
    pub all_were_busy: bool,
    pub load: Load,
    pub elapsed: Duration,
}

impl Pace {
    pub fn new(device: &Device) -> Self {
        let least = if device.summary.is_software {
            SMALLEST_SOFTWARE_SUBMISSION
        } else {
            SMALLEST_SUBMISSION
        };
        let (time, submission) = match device.is_shared {
            true => (SHARED_SUBMISSION_TIME, Load { looping: least, workgroups: 1 << 10 }),
            false => (SUBMISSION_TIME, CAUTIOUS_SUBMISSION),
        };
        Self { submission, time, least, trusted_circuits: 1 }
    }

    /// The circuits after a pause are launched for nothing. A large batch therefore starts with short
    /// legs, and doubles them for as long as it does not run out of room.
    pub fn most_circuits(&self, workgroups_per_circuit: u64) -> u32 {
        self.trusted_circuits.max((WORKGROUPS_WORTH_A_WAIT / workgroups_per_circuit.max(1)) as u32)
    }

    pub fn learn(&mut self, Leg { circuits, any_ran_on, all_were_busy, load, elapsed }: Leg) {
        self.trusted_circuits = if any_ran_on {
            self.trusted_circuits.max(2 * circuits)
        } else {
            (self.trusted_circuits / 2).max(1)
        };
        // Either count is blamed for all of the time, so neither limit is too high.
        for (limit, done) in [
            (&mut self.submission.workgroups, load.workgroups),
            (&mut self.submission.looping, load.looping),
        ] {
            let affordable = (done as f64 * self.time.div_duration_f64(elapsed)) as u64;
            // Idle worlds cost little, and would make the device seem faster than it is.
            if done > 0 && (all_were_busy || affordable < *limit) {
                *limit = affordable.max(self.least);
            }
        }
    }
}
