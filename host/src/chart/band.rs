//! The mean and the spread of many runs along an axis, in constant memory.

use std::collections::BTreeMap;

/// More bins than a chart has pixels to show.
const MOST_BINS: usize = 2048;

/// Values by their key. When there are too many keys, neighbours share a bin.
#[derive(Default)]
pub struct Band {
    bins: BTreeMap<u64, Spread>,
    /// How far a key is shifted right to give its bin.
    shift: u32,
}

/// The values in one bin.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub count: f64,
    /// The mean of their places.
    pub x: f64,
    pub mean: f64,
    squared_deviations: f64,
    pub least: f64,
    pub most: f64,
}

impl Spread {
    /// By the rule of Chan, Golub and LeVeque, which loses nothing to a large mean.
    fn join(&mut self, other: Self) {
        let (share, gap) = (other.count / (self.count + other.count), other.mean - self.mean);
        self.squared_deviations += other.squared_deviations + gap * gap * self.count * share;
        self.mean += gap * share;
        self.x += (other.x - self.x) * share;
        self.count += other.count;
        (self.least, self.most) = (self.least.min(other.least), self.most.max(other.most));
    }

    /// A standard deviation to either side of the mean, but not past any value that was seen.
    pub fn usual(&self) -> [f64; 2] {
        let deviation = (self.squared_deviations / (self.count - 1.0).max(1.0)).sqrt();
        [(self.mean - deviation).max(self.least), (self.mean + deviation).min(self.most)]
    }
}

impl Band {
    pub fn add(&mut self, key: u64, x: f64, y: f64) {
        let one = Spread { count: 1.0, x, mean: y, squared_deviations: 0.0, least: y, most: y };
        self.put(key >> self.shift, one);
        while self.bins.len() > MOST_BINS {
            self.shift += 1;
            std::mem::take(&mut self.bins)
                .into_iter()
                .for_each(|(bin, own)| self.put(bin >> 1, own));
        }
    }

    fn put(&mut self, bin: u64, spread: Spread) {
        self.bins.entry(bin).and_modify(|known| known.join(spread)).or_insert(spread);
    }

    /// From left to right.
    pub fn bins(&self) -> impl DoubleEndedIterator<Item = &Spread> + Clone {
        self.bins.values()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bin_has_the_mean_and_the_sample_deviation() {
        let mut band = Band::default();
        [1.0, 5.0, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0]
            .iter()
            .for_each(|y| band.add(7, 7.0, 1e9 + y));
        let spread = band.bins().next().unwrap();
        let [low, high] = spread.usual().map(|y| y - 1e9);
        assert!((low - 2.0).abs() < 1e-6 && (high - 4.0).abs() < 1e-6, "{spread:?}");
    }

    #[test]
    fn a_long_run_takes_few_bins_and_keeps_its_extremes() {
        let mut band = Band::default();
        (0..100_000)
            .for_each(|tick| band.add(tick, tick as f64, f64::from(u8::from(tick == 54_321))));
        assert!((MOST_BINS / 2..=MOST_BINS).contains(&band.bins().count()));
        let peaks: Vec<f64> = band.bins().filter(|bin| bin.most == 1.0).map(|bin| bin.x).collect();
        assert!(peaks.len() == 1 && (peaks[0] - 54_321.0).abs() < 64.0, "{peaks:?}");
    }
}
