//! Which checkpoints to take, which to keep, and which to go back to.

use std::time::Duration;

/// A checkpoint waits for this many times its own cost in work, which keeps it near 3% of a run.
const WORK_PER_COST: f64 = 32.0;
/// A replay shorter than this is not worth a checkpoint.
const LEAST_WORK: Duration = Duration::from_secs(1);
/// The cost of a byte until one has been timed: that of a slow read from a device.
const FIRST_SECONDS_PER_BYTE: f64 = 2e-9;
const MOST_CHECKPOINTS: usize = 32;
/// What the checkpoints between the first and the latest may take in all.
const MOST_MIDDLE_BYTES: u64 = 64 << 20;

/// Checkpoints of one run, with payloads of any type. The first is never dropped, so a replay can
/// reach every tick. The others thin out with age, so their memory is bounded.
///
/// ```
/// use std::time::Duration;
///
/// let mut history = myriad_world::History::new(0, "founded", None);
/// history.note_work(Duration::from_secs(5));
/// if history.is_due(100, 4096, u64::MAX) {
///     history.record(100, "copied", 4096, Duration::from_micros(3));
/// }
/// assert_eq!(history.latest_at(99), Some((0, &"founded")));
/// assert_eq!(history.latest_at(250), Some((100, &"copied")));
/// ```
#[derive(Debug)]
pub struct History<T> {
    /// By ascending tick. It is never empty.
    checkpoints: Vec<Checkpoint<T>>,
    every: Option<u32>,
    /// The time in ticks since the latest checkpoint.
    work: Duration,
    last_cost: Option<Cost>,
    spent: Duration,
}

#[derive(Debug)]
struct Checkpoint<T> {
    tick: u32,
    bytes: u64,
    payload: T,
}

#[derive(Clone, Copy, Debug)]
struct Cost {
    seconds: f64,
    bytes: u64,
}

impl<T> History<T> {
    /// A history that begins at `tick`. With `every`, checkpoints fall due after so many ticks,
    /// whatever they cost.
    pub fn new(tick: u32, origin: T, every: Option<u32>) -> Self {
        let checkpoints = vec![Checkpoint { tick, bytes: 0, payload: origin }];
        Self { checkpoints, every, work: Duration::ZERO, last_cost: None, spent: Duration::ZERO }
    }

    /// Counts time spent running ticks, or replaying them.
    pub fn note_work(&mut self, took: Duration) {
        self.work += took;
    }

    /// Whether to take a checkpoint of about `bytes` now. `spare` is what all checkpoints may take.
    pub fn is_due(&self, tick: u32, bytes: u64, spare: u64) -> bool {
        let ticks = tick.saturating_sub(self.latest().tick);
        // A smaller state may cost as much as the last, since some of the cost is a fixed wait.
        let cost = self.last_cost.map_or(bytes as f64 * FIRST_SECONDS_PER_BYTE, |last| {
            last.seconds * (bytes as f64 / last.bytes.max(1) as f64).max(1.0)
        });
        let is_earned = self.work >= LEAST_WORK && self.work.as_secs_f64() >= WORK_PER_COST * cost;
        ticks > 0
            && self.bytes().saturating_add(bytes) <= spare
            && self.every.map_or(is_earned, |every| ticks >= every)
    }

    /// Adds a checkpoint that took `cost` to make. It must be later than the latest.
    pub fn record(&mut self, tick: u32, payload: T, bytes: u64, cost: Duration) {
        assert!(tick > self.latest().tick, "checkpoints are recorded in order");
        self.checkpoints.push(Checkpoint { tick, bytes, payload });
        (self.work, self.spent) = (Duration::ZERO, self.spent + cost);
        self.last_cost = Some(Cost { seconds: cost.as_secs_f64(), bytes });
        self.shrink_to(MOST_MIDDLE_BYTES.saturating_add(bytes));
    }

    /// Drops checkpoints until all but the first take at most `bytes`. The latest goes last.
    pub fn shrink_to(&mut self, bytes: u64) {
        while self.checkpoints.len() > MOST_CHECKPOINTS || self.bytes() > bytes {
            self.checkpoints.remove(self.least_missed());
        }
    }

    /// The checkpoint whose loss leaves the smallest gap for its age.
    fn least_missed(&self) -> usize {
        let now = self.latest().tick;
        let gaps = self
            .checkpoints
            .windows(3)
            .map(|near| f64::from(near[2].tick - near[0].tick) / f64::from(now - near[1].tick));
        gaps.zip(1..).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(1, |(_, at)| at)
    }

    /// The checkpoint to replay from to reach `tick`. `None` if that is before the first.
    pub fn latest_at(&self, tick: u32) -> Option<(u32, &T)> {
        let found = self.checkpoints.iter().rfind(|checkpoint| checkpoint.tick <= tick)?;
        Some((found.tick, &found.payload))
    }

    /// Drops the checkpoints after `tick`, as a rewind must. The first stays.
    pub fn forget_after(&mut self, tick: u32) {
        let kept = self.checkpoints.partition_point(|checkpoint| checkpoint.tick <= tick);
        self.checkpoints.truncate(kept.max(1));
    }

    /// The ticks of the checkpoints, from the first.
    pub fn ticks(&self) -> impl Iterator<Item = u32> {
        self.checkpoints.iter().map(|checkpoint| checkpoint.tick)
    }

    /// The earliest tick that can be reached.
    pub fn first_tick(&self) -> u32 {
        self.checkpoints[0].tick
    }

    /// What all checkpoints so far have cost.
    pub fn time_spent(&self) -> Duration {
        self.spent
    }

    /// The memory of all checkpoints but the first.
    pub fn bytes(&self) -> u64 {
        self.checkpoints.iter().map(|checkpoint| checkpoint.bytes).sum()
    }

    fn latest(&self) -> &Checkpoint<T> {
        self.checkpoints.last().expect("the first is never dropped")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TICK: Duration = Duration::from_millis(50);

    /// Runs on a pretended clock. Returns the share of the time that went to checkpoints.
    fn run(
        history: &mut History<()>,
        ticks: u32,
        size: fn(u32) -> u64,
        seconds_per_byte: f64,
    ) -> f64 {
        for tick in 1..=ticks {
            history.note_work(TICK);
            if history.is_due(tick, size(tick), u64::MAX) {
                let cost = Duration::from_secs_f64(size(tick) as f64 * seconds_per_byte);
                history.record(tick, (), size(tick), cost);
            }
        }
        history.time_spent().div_duration_f64(TICK * ticks)
    }

    #[test]
    fn checkpoints_cost_a_few_percent_whatever_the_size_and_the_speed() {
        let sizes: [fn(u32) -> u64; 2] = [|_| 1 << 30, |tick| u64::from(tick) << 14];
        for (size, seconds_per_byte) in sizes.into_iter().flat_map(|s| [(s, 2e-10), (s, 2e-8)]) {
            let share = run(&mut History::new(0, (), None), 200_000, size, seconds_per_byte);
            assert!((0.015..0.05).contains(&share), "{share}");
        }
    }

    #[test]
    fn a_rewind_replays_no_more_than_it_goes_back() {
        let (mut history, end) = (History::new(0, (), None), 1_000_000);
        run(&mut history, end, |_| 1000, 1e-9);
        assert_eq!(history.ticks().count(), MOST_CHECKPOINTS);
        for tick in (0..end - 40).step_by(7) {
            let (from, ()) = history.latest_at(tick).unwrap();
            assert!(tick - from <= 2 * (end - tick), "{tick} is reached from {from}");
        }
    }

    #[test]
    fn memory_is_bounded_and_the_first_stays() {
        let mut history = History::new(0, (), Some(10));
        run(&mut history, 1000, |_| 1 << 30, 0.0);
        assert_eq!(Vec::from_iter(history.ticks()), [0, 1000]);
        assert!(history.is_due(1010, 1 << 30, 2 << 30) && !history.is_due(1010, 1 << 30, 1 << 30));
        history.shrink_to(0);
        assert_eq!(Vec::from_iter(history.ticks()), [0]);
    }
}
