//! The courses that a run has taken, with the metrics along each.

use std::sync::Arc;

use super::messages::Series;
use crate::steering::Action;

/// A plot has no more pixels than this. Past it, every other sample is dropped.
const MOST_SAMPLES: usize = 2048;

#[derive(Clone, Debug, Default)]
pub struct Branch {
    pub actions: Vec<Action>,
    /// Where it left another.
    pub fork: Option<u32>,
    /// How far it has been run.
    pub last_tick: u32,
    pub series: Series,
    /// Ticks between samples, as a power of two.
    thinning: u32,
    next_sample: u64,
}

impl Branch {
    /// The ticks from `tick` to the next at which it wants the metrics.
    pub fn ticks_to_sample(&self, tick: u32) -> u32 {
        self.next_sample.saturating_sub(tick.into()).try_into().unwrap_or(u32::MAX)
    }

    pub fn sample<'m>(&mut self, tick: u32, metrics: impl Iterator<Item = (&'m str, f64)>) {
        for (name, value) in metrics {
            self.series.entry(name.into()).or_default().push([tick.into(), value]);
        }
        if self.series.values().any(|points| points.len() > MOST_SAMPLES) {
            self.thinning += 1;
            let stride = f64::from(self.thinning).exp2();
            self.series
                .values_mut()
                .for_each(|points| points.retain(|[tick, _]| tick % stride == 0.0));
        }
        self.wait_for_sample_after(tick);
    }

    fn wait_for_sample_after(&mut self, tick: u32) {
        self.next_sample = (u64::from(tick) + 1).next_multiple_of(1 << self.thinning);
    }
}

pub struct Branches {
    pub all: Vec<Arc<Branch>>,
    pub current: usize,
}

impl Branches {
    pub fn new(actions: &[Action], last_tick: u32) -> Self {
        let first = Branch { actions: actions.into(), last_tick, ..Branch::default() };
        Self { all: vec![first.into()], current: 0 }
    }

    pub fn own(&self) -> &Branch {
        &self.all[self.current]
    }

    pub fn own_mut(&mut self) -> &mut Branch {
        Arc::make_mut(&mut self.all[self.current])
    }

    /// Notes that something was done at `tick`. In the past that starts a branch, and keeps the old one.
    pub fn note_action(&mut self, tick: u32, actions: &[Action]) {
        if tick < self.own().last_tick {
            let mut new = Branch { fork: Some(tick), last_tick: tick, ..self.own().clone() };
            new.series.values_mut().for_each(|points| points.retain(|[at, _]| *at <= tick.into()));
            new.wait_for_sample_after(tick);
            self.current = self.all.len();
            self.all.push(new.into());
        }
        self.own_mut().actions = actions.into();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_keeps_few_samples_at_even_steps() {
        let (mut branch, mut tick) = (Branch::default(), 0);
        while tick < 1_000_000 {
            branch.sample(tick, [("twice", 2.0 * f64::from(tick))].into_iter());
            tick += branch.ticks_to_sample(tick);
        }
        let expected =
            (0..1_000_000).step_by(512).map(|tick| [f64::from(tick), f64::from(2 * tick)]);
        assert_eq!(branch.series["twice"], Vec::from_iter(expected));
    }
}
