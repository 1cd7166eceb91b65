//! What the tests share.

use std::sync::LazyLock;

use myriad::{Runtime, Simulation};
use myriad_benches::Threads;

/// Also starts the peers' threads, so a test calls it first.
pub fn runtime() -> &'static Runtime {
    static THREADS: LazyLock<Threads> = LazyLock::new(|| Threads::start(Some(2)).unwrap());
    &THREADS.runtime
}

/// Some fields of every entity of a kind, in row order.
pub fn rows<const N: usize>(own: &mut Simulation, kind: &str, fields: [&str; N]) -> Vec<[f64; N]> {
    let columns = fields.map(|field| own.column(0, kind, field).unwrap());
    (0..columns[0].len()).map(|row| columns.each_ref().map(|column| column[row])).collect()
}

/// The mean of independent samples, and the square of its standard error.
fn mean_and_variance(samples: &[f64]) -> (f64, f64) {
    let count = samples.len() as f64;
    let mean = samples.iter().sum::<f64>() / count;
    let squares: f64 = samples.iter().map(|sample| (sample - mean).powi(2)).sum();
    (mean, squares / (count - 1.0) / count)
}

/// Compares each named statistic of two sets of independent samples.
pub fn assert_same_means<const N: usize>(
    peer: &str,
    names: [&str; N],
    theirs: &[[f64; N]],
    own: &[[f64; N]],
) {
    for (place, name) in names.iter().enumerate() {
        let [(mean, variance), (expected, own_variance)] = [theirs, own].map(|samples| {
            mean_and_variance(&samples.iter().map(|sample| sample[place]).collect::<Vec<_>>())
        });
        let distance = (mean - expected) / (variance + own_variance).sqrt();
        assert!(
            distance.abs() <= 4.0,
            "{peer}, {name}: {mean} is {distance:.1} standard errors from Myriad's {expected}"
        );
    }
}
