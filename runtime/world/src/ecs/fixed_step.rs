//! Turns the time that frames take into whole ticks.

use std::time::Duration;

use myriad_kernel::{Code, Error, Result};

/// Says how many ticks each frame owes, so that the frame rate decides when ticks run and never
/// what they compute.
///
/// ```
/// use std::time::Duration;
///
/// let mut clock = myriad_world::ecs::FixedStep::new(Duration::from_millis(10), 5)?;
/// assert_eq!(clock.advance(Duration::from_millis(25)), 2);
/// assert_eq!(clock.fraction(), 0.5);
/// # Ok::<(), myriad_kernel::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct FixedStep {
    tick: Duration,
    most_ticks: u32,
    owed: Duration,
    dropped: Duration,
}

impl FixedStep {
    /// A tick for each `tick` of time. A frame runs at most `most_ticks`: a world that cannot keep
    /// up then falls behind the wall clock, where otherwise each frame would take longer than the last.
    pub fn new(tick: Duration, most_ticks: u32) -> Result<Self> {
        if tick.is_zero() || most_ticks == 0 {
            return Err(Error::new(
                Code::Usage,
                "a fixed step needs a length, and at least one tick a frame",
            )
            .help("try a sixtieth of a second, and 8"));
        }
        Ok(Self { tick, most_ticks, owed: Duration::ZERO, dropped: Duration::ZERO })
    }

    /// How many ticks to run, now that `elapsed` more has passed.
    pub fn advance(&mut self, elapsed: Duration) -> u32 {
        let owed = self.owed.saturating_add(elapsed);
        let ticks = (owed.as_nanos() / self.tick.as_nanos()).min(self.most_ticks.into()) as u32;
        self.owed = Duration::from_nanos_u128(owed.as_nanos() % self.tick.as_nanos());
        self.dropped = self.dropped.saturating_add(owed - self.owed - self.tick * ticks);
        ticks
    }

    /// How far the next tick is owed, from 0 up to 1. Draw that far between the last two states.
    pub fn fraction(&self) -> f32 {
        self.owed.div_duration_f32(self.tick).min(1.0f32.next_down())
    }

    /// How far the world has fallen behind the wall clock.
    pub fn behind(&self) -> Duration {
        self.dropped
    }
}
