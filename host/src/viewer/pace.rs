//! When ticks are run, and how many at a time. None of it changes what they compute.

use std::time::{Duration, Instant};

/// Ticks are run for about this long before orders are looked at again.
const TURN: Duration = Duration::from_millis(10);
/// A run that has fallen behind makes up for no more than this.
const MOST_ARREARS: Duration = Duration::from_millis(50);
const RATE_WINDOW: Duration = Duration::from_millis(500);

pub struct Pace {
    due: Instant,
    /// The ticks that fit in a turn.
    batch: u32,
    counted: (Instant, u32),
    pub ticks_per_second: f64,
}

impl Pace {
    pub fn new() -> Self {
        let now = Instant::now();
        Self { due: now, batch: 1, counted: (now, 0), ticks_per_second: 0.0 }
    }

    /// How long until a tick is due.
    pub fn wait(&self, speed: Option<f64>) -> Duration {
        speed.map_or(Duration::ZERO, |_| self.due.saturating_duration_since(Instant::now()))
    }

    pub fn ticks_due(&self, speed: Option<f64>) -> u32 {
        speed
            .map_or(u32::MAX, |speed| 1 + (self.due.elapsed().as_secs_f64() * speed) as u32)
            .min(self.batch)
    }

    pub fn note(&mut self, ticks: u32, took: Duration, speed: Option<f64>) {
        let affordable = f64::from(ticks) * TURN.div_duration_f64(took);
        self.batch = (affordable as u32).clamp(1, self.batch.saturating_mul(2).min(1 << 20));
        let earliest = Instant::now().checked_sub(MOST_ARREARS).unwrap_or(self.due);
        self.due = (self.due
            + Duration::from_secs_f64(speed.map_or(0.0, |own| f64::from(ticks) / own)))
        .max(earliest);
        let (since, count) = &mut self.counted;
        *count = count.saturating_add(ticks);
        if since.elapsed() >= RATE_WINDOW {
            self.ticks_per_second = f64::from(*count) / since.elapsed().as_secs_f64();
            self.counted = (Instant::now(), 0);
        }
    }
}
