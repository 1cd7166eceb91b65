//! Compares samples with a known law. Every comparison allows 4 standard errors.

const STANDARD_ERRORS: f64 = 4.0;

/// Whether `hits` of `count` trials fit the chance `expected`.
pub fn assert_share(hits: usize, count: usize, expected: f64, what: &str) {
    let mean = count as f64 * expected;
    let allowed = STANDARD_ERRORS * (mean * (1.0 - expected)).max(0.0).sqrt() + 1e-6;
    assert!((hits as f64 - mean).abs() <= allowed, "{what}: {hits} where {mean:.1} were expected");
}

fn assert_mean(values: impl Iterator<Item = f64>, expected: f64, what: &str) {
    let (count, sum, squares) = values.map(|value| value - expected).fold(
        (0.0, 0.0, 0.0),
        |(count, sum, squares): (f64, f64, f64), error| {
            (count + 1.0, sum + error, squares + error * error)
        },
    );
    let allowed = STANDARD_ERRORS * (squares - sum * sum / count).sqrt();
    assert!(
        sum.abs() <= allowed,
        "{what}: {} where {expected} was expected",
        expected + sum / count
    );
}

pub fn assert_moments(samples: &[f64], mean: f64, variance: f64, what: &str) {
    assert_mean(samples.iter().copied(), mean, &format!("the mean of {what}"));
    let squares = samples.iter().map(|sample| (sample - mean).powi(2));
    assert_mean(squares, variance, &format!("the variance of {what}"));
}

/// Checks the share of samples at or below each point, wherever both sides expect 20 or more.
pub fn assert_cdf(samples: &[f64], points: impl Iterator<Item = (f64, f64)>, what: &str) {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    let least = 20.0 / samples.len() as f64;
    let mut checked = 0;
    for (point, chance) in points.filter(|(_, chance)| (least..1.0 - least).contains(chance)) {
        let hits = sorted.partition_point(|sample| *sample <= point);
        assert_share(hits, samples.len(), chance, &format!("{what} up to {point}"));
        checked += 1;
    }
    assert!(checked > 0, "{what} was checked nowhere");
}

/// The distribution function at every `stride`th of some ascending points, each with a weight in
/// proportion to its chance. The points must carry all of the law that matters.
pub fn cumulative(weighted: &[(f64, f64)], stride: usize) -> impl Iterator<Item = (f64, f64)> {
    let total: f64 = weighted.iter().map(|(_, weight)| weight).sum();
    let sums = weighted.iter().scan(0.0, move |sum, (point, weight)| {
        *sum += weight / total;
        Some((*point, *sum))
    });
    sums.step_by(stride)
}

/// The upper ends and weights of narrow strips of a density, which need not be normalised.
pub fn strips(low: f64, high: f64, density: impl Fn(f64) -> f64) -> Vec<(f64, f64)> {
    let width = (high - low) / 20_000.0;
    let ends = (1..=20_000).map(|strip| low + f64::from(strip) * width);
    ends.map(|end| (end, density(end - width / 2.0))).collect()
}
