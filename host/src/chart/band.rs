//! The mean and the spread of many runs along an axis, in constant memory.

use std::collections::BTreeMap;

use crate::spread::Spread;

/// More bins than a chart has pixels to show.
const MOST_BINS: usize = 2048;

/// Values by their key. When there are too many keys, neighbours share a bin.
#[derive(Default)]
pub struct Band {
    bins: BTreeMap<u64, Bin>,
    /// How far a key is shifted right to give its bin.
    shift: u32,
}

/// The values in one bin, and their places along the axis.
#[derive(Clone, Copy, Debug)]
pub struct Bin {
    pub x: Spread,
    pub y: Spread,
}

impl Band {
    pub fn add(&mut self, key: u64, x: f64, y: f64) {
        let one = Bin { x: Spread::of(x), y: Spread::of(y) };
        self.put(key >> self.shift, one);
        while self.bins.len() > MOST_BINS {
            self.shift += 1;
            std::mem::take(&mut self.bins)
                .into_iter()
                .for_each(|(bin, own)| self.put(bin >> 1, own));
        }
    }

    fn put(&mut self, bin: u64, more: Bin) {
        let known = self.bins.entry(bin).or_insert(Bin { x: Spread::EMPTY, y: Spread::EMPTY });
        known.x.join(more.x);
        known.y.join(more.y);
    }

    /// From left to right.
    pub fn bins(&self) -> impl DoubleEndedIterator<Item = &Bin> + Clone {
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
        let spread = band.bins().next().unwrap().y;
        let [low, high] = spread.usual().map(|y| y - 1e9);
        assert!((low - 2.0).abs() < 1e-6 && (high - 4.0).abs() < 1e-6, "{spread:?}");
    }

    #[test]
    fn a_long_run_takes_few_bins_and_keeps_its_extremes() {
        let mut band = Band::default();
        (0..100_000)
            .for_each(|tick| band.add(tick, tick as f64, f64::from(u8::from(tick == 54_321))));
        assert!((MOST_BINS / 2..=MOST_BINS).contains(&band.bins().count()));
        let peaks: Vec<f64> =
            band.bins().filter(|bin| bin.y.most == 1.0).map(|bin| bin.x.mean).collect();
        assert!(peaks.len() == 1 && (peaks[0] - 54_321.0).abs() < 64.0, "{peaks:?}");
    }
}
