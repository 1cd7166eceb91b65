//! The mean and the spread of some values, in constant memory.

/// With no values, all but its count are NaN.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub count: usize,
    pub mean: f64,
    squared_deviations: f64,
    pub least: f64,
    pub most: f64,
}

impl Spread {
    pub const EMPTY: Self = Self { count: 0, ..Self::of(f64::NAN) };

    pub const fn of(value: f64) -> Self {
        Self { count: 1, mean: value, squared_deviations: 0.0, least: value, most: value }
    }

    /// Adds one or more values, by the rule of Chan, Golub and LeVeque, which loses nothing to a large mean.
    pub fn join(&mut self, other: Self) {
        if self.count == 0 {
            return *self = other;
        }
        let share = other.count as f64 / (self.count + other.count) as f64;
        let gap = other.mean - self.mean;
        self.squared_deviations += other.squared_deviations + gap * gap * self.count as f64 * share;
        self.mean += gap * share;
        self.count += other.count;
        (self.least, self.most) = (self.least.min(other.least), self.most.max(other.most));
    }

    /// The standard deviation of a sample, which is NaN for fewer than two values.
    pub fn deviation(&self) -> f64 {
        (self.squared_deviations / self.count.saturating_sub(1) as f64).sqrt()
    }

    /// A standard deviation to either side of the mean, but not past any value that was seen.
    pub fn usual(&self) -> [f64; 2] {
        let deviation = self.deviation();
        [(self.mean - deviation).max(self.least), (self.mean + deviation).min(self.most)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_value_has_no_deviation_and_a_band_of_no_width() {
        let mut spread = Spread::EMPTY;
        spread.join(Spread::of(3.0));
        assert!(spread.deviation().is_nan());
        assert_eq!((spread.mean, spread.usual()), (3.0, [3.0, 3.0]));
    }
}
