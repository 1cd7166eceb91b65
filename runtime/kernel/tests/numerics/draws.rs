//! Each draw follows its law for every sensible parameter, stays finite, and refuses the rest.

use std::f64::consts::PI;

use myriad_kernel::Emitter;
use myriad_kernel::ir::{FaultKind, Op, Profile, SMALLEST_STRICT_FLOAT};
use myriad_kernel::passes::expand;

use crate::formula::{Caller, formula};
use crate::sampler::SMALLEST_SUM;
use crate::statistics::{assert_cdf, assert_moments, assert_share, cumulative, strips};

const QUICK: usize = 20_000;

/// Samples of a float or a count, whose parameters `a` and `b` are not known when it is compiled.
fn samples(result: &str, call: &str, parameters: [f32; 2], count: usize) -> Vec<f64> {
    let kernel = formula("a: f32, b: f32", result, call);
    let mut caller = Caller::new(&kernel);
    let words = (0..count).map(|_| caller.words(&parameters.map(f32::to_bits))[0]);
    words
        .map(|word| if result == "f32" { f32::from_bits(word).into() } else { word.into() })
        .collect()
}

fn check_normal(count: usize) {
    let drawn = samples("f32", "rand_normal()", [0.0; 2], count);
    assert_moments(&drawn, 0.0, 1.0, "normal");
    assert_cdf(&drawn, cumulative(&strips(-8.0, 8.0, |x| (-x * x / 2.0).exp()), 500), "normal");
}

fn check_exponential(count: usize) {
    for rate in [1e-20, 2.5, 1e15] {
        let drawn = samples("f32", "rand_exponential(a)", [rate, 0.0], count);
        let (mean, what) = (1.0 / f64::from(rate), format!("exponential({rate})"));
        assert_moments(&drawn, mean, mean * mean, &what);
        let waits = (-16..4).map(|n| 2f64.powi(n));
        assert_cdf(&drawn, waits.map(|wait| (wait * mean, -(-wait).exp_m1())), &what);
    }
}

fn check_gamma(count: usize) {
    for (shape, scale) in [(0.1, 1.0), (0.9, 3.0), (1.0, 1.0), (2.5, 0.5), (40.0, 2.0), (1e7, 1e-3)]
    {
        let drawn = samples("f32", "rand_gamma(a, b)", [shape, scale], count);
        let what = format!("gamma({shape}, {scale})");
        let (shape, mean) = (f64::from(shape), f64::from(shape) * f64::from(scale));
        assert_moments(&drawn, mean, mean * mean / shape, &what);
        // The density of log(x / mean) is smooth for every shape.
        let (low, high) = (-20.0 / shape - 8.0 / shape.sqrt(), 8.0 / shape.sqrt());
        let law = strips(low, high, |t| (shape * (t - t.exp_m1())).exp());
        let points = cumulative(&law, 500).map(|(t, chance)| (mean * t.exp(), chance));
        assert_cdf(&drawn, points.filter(|(x, _)| *x > 1e-20), &what);
    }
}

fn check_geometric(count: usize) {
    for p in [0.9, 0.3, 1e-3, 1e-4, 1e-8] {
        let drawn = samples("u32", "rand_geometric(a)", [p, 0.0], count);
        let (what, p) = (format!("geometric({p})"), f64::from(p));
        assert_moments(&drawn, (1.0 - p) / p, (1.0 - p) / (p * p), &what);
        let counts = (0..32).map(|n| 2f64.powi(n) - 1.0);
        assert_cdf(&drawn, counts.map(|k| (k, -((k + 1.0) * (-p).ln_1p()).exp_m1())), &what);
        assert_share(odd_ones(&drawn), count, (1.0 - p) / (2.0 - p), &format!("odd {what}"));
    }
}

fn odd_ones(counts: &[f64]) -> usize {
    counts.iter().filter(|count| *count % 2.0 == 1.0).count()
}

/// Checks counts against a law with these moments, in which P(k + 1) = P(k) ratio(k).
fn check_counts(drawn: &[f64], mean: f64, variance: f64, ratio: impl Fn(f64) -> f64, what: &str) {
    assert_moments(drawn, mean, variance, what);
    let reach = 8.0 * variance.sqrt() + 10.0;
    let counts = ((mean - reach) as u64..=(mean + reach) as u64).map(|k| k as f64);
    let weighted =
        counts.scan(1.0, |weight, k| Some((k, std::mem::replace(weight, *weight * ratio(k)))));
    let law: Vec<(f64, f64)> = weighted.collect();
    assert_cdf(drawn, cumulative(&law, law.len() / 80 + 1), what);
    if variance > 10.0 {
        assert_share(odd_ones(drawn), drawn.len(), 0.5, &format!("odd {what}"));
    }
}

fn check_poisson(count: usize) {
    for mean in [0.01, 0.7, 4.0, 9.99, 10.0, 14.9, 77.7, 5000.5, 2e9] {
        let drawn = samples("u32", "rand_poisson(a)", [mean, 0.0], count);
        let (what, mean) = (format!("Poisson({mean})"), f64::from(mean));
        check_counts(&drawn, mean, mean, |k| mean / (k + 1.0), &what);
    }
}

fn check_binomial(count: usize) {
    let searched = [(1, 0.3), (5, 0.9), (19, 0.5), (1000, 0.002), (u32::MAX, 1e-9)];
    let rejected = [(20, 0.5), (100, 0.85), (12_345, 0.3), (u32::MAX, 1e-8), (u32::MAX, 0.7)];
    for (n, p) in searched.into_iter().chain(rejected) {
        let drawn = samples("u32", &format!("rand_binomial({n}u, a)"), [p, 0.0], count);
        let (what, n, p) = (format!("binomial({n}, {p})"), f64::from(n), f64::from(p));
        assert!(drawn.iter().all(|count| *count <= n), "{what}");
        let ratio = |k: f64| (n - k) / (k + 1.0) * p / (1.0 - p);
        check_counts(&drawn, n * p, n * p * (1.0 - p), ratio, &what);
    }
}

#[test]
fn continuous_draws_follow_their_laws() {
    check_normal(QUICK);
    check_exponential(QUICK);
    check_gamma(QUICK);
}

#[test]
fn counts_follow_their_laws() {
    check_geometric(QUICK);
    check_poisson(QUICK);
    check_binomial(QUICK);
}

#[test]
#[ignore = "draws 68 million samples"]
fn two_million_samples_follow_each_law() {
    let checks = [
        check_normal,
        check_exponential,
        check_gamma,
        check_geometric,
        check_poisson,
        check_binomial,
    ];
    checks.into_iter().for_each(|check| check(2_000_000));
}

#[test]
fn directions_have_unit_length_and_favour_no_side() {
    for call in ["length(rand_unit2())", "length(rand_unit3())"] {
        let lengths = samples("f32", call, [0.0; 2], QUICK);
        assert!(lengths.iter().all(|length| (length - 1.0).abs() < 3e-7), "{call}");
    }
    let cuts = || (-9..10).map(|tenths| f64::from(tenths) / 10.0);
    for axis in ["vec2(1.0, 0.0)", "vec2(0.0, 1.0)", "vec2(0.6, -0.8)"] {
        let along = samples("f32", &format!("dot(rand_unit2(), {axis})"), [0.0; 2], QUICK);
        assert_cdf(&along, cuts().map(|cut| (cut, 1.0 - cut.acos() / PI)), axis);
    }
    for axis in ["vec3(1.0, 0.0, 0.0)", "vec3(0.0, 0.0, 1.0)", "vec3(1.0, -2.0, 2.0) / 3.0"] {
        let along = samples("f32", &format!("dot(rand_unit3(), {axis})"), [0.0; 2], QUICK);
        assert_cdf(&along, cuts().map(|cut| (cut, (cut + 1.0) / 2.0)), axis);
    }
}

#[test]
fn choices_follow_their_weights() {
    let kernel = formula("w: vec4f", "u32", "rand_categorical_4(array(w.x, w.y, w.z, w.w))");
    let mut caller = Caller::new(&kernel);
    let ordinary = [[1.0, 2.0, 3.0, 4.0], [0.0, 0.3, 0.0, 0.1], [0.0, 0.0, 5.0, 0.0]];
    for weights in ordinary.into_iter().chain([[1e-28, 3e-28, 0.0, 0.0], [1e38, 1e36, 2e38, 0.0]]) {
        let mut chosen = [0; 4];
        for _ in 0..QUICK {
            chosen[caller.words(&weights.map(f32::to_bits))[0] as usize] += 1;
        }
        let total: f64 = weights.map(f64::from).iter().sum();
        for (hits, weight) in chosen.into_iter().zip(weights) {
            assert_share(
                hits,
                QUICK,
                f64::from(weight) / total,
                &format!("{weight} in {weights:?}"),
            );
        }
    }
}

/// Calls a library function that may loop, for what sampling would never reach.
fn call_library(name: &str, arguments: &[u32]) -> Vec<u32> {
    let mut emitter = Emitter::new(Profile::Strict);
    let words: Vec<_> = arguments.iter().map(|word| emitter.word(*word)).collect();
    for (slot, value) in (0..).zip(emitter.call_library(name, &words).unwrap()) {
        emitter.emit(Op::Output { slot, value });
    }
    Caller::new(&expand(&emitter.finish()).unwrap()).words(&[]).to_vec()
}

#[test]
fn a_rare_choice_after_a_common_one_keeps_its_chance() {
    let scale = call_library("categorical_scale", &[1f32.to_bits()])[0];
    let edge = |before: u64, weight: f32| {
        let arguments = [before as u32, (before >> 32) as u32, weight.to_bits(), scale];
        let words = call_library("categorical_edge", &arguments);
        u64::from(words[0]) | u64::from(words[1]) << 32
    };
    let common = edge(0, 1.0);
    let share = (edge(common, 1e-12) - common) as f64 / common as f64;
    assert!((share / 1e-12 - 1.0).abs() < 1e-5, "{share}");
}

#[test]
fn rare_counts_keep_their_chance() {
    for mean in [1e-8f32, 1e-3, 1.0, 9.9] {
        let count_at = |chance: f64| {
            let arguments = [-mean, 1.0, 0.0, mean, chance as f32];
            call_library("searched_count", &arguments.map(f32::to_bits))[0] as usize
        };
        let mean = f64::from(mean);
        let terms = (1..120).scan((-mean).exp(), |term, k| {
            Some(std::mem::replace(term, *term * mean / f64::from(k)))
        });
        let terms: Vec<f64> = terms.collect();
        let tails = (1..).map(|k| (k, terms[k..].iter().sum::<f64>()));
        for (k, tail) in tails.take_while(|(_, tail)| *tail > 2f64.powi(-64)) {
            let margin = 1e-3 * tail.min(terms[k - 1] * 10.0);
            assert_eq!(
                [count_at(tail - margin), count_at(tail + margin)],
                [k, k - 1],
                "mean {mean}"
            );
        }
    }
}

#[test]
fn the_shortest_and_longest_waits_keep_their_digits() {
    for bits in (0..64).flat_map(|bit| [1u64 << bit, !(1 << bit)]) {
        let wait = call_library("exponential_from_bits", &[bits as u32, (bits >> 32) as u32])[0];
        let [below, above] = [bits, !bits].map(|bits| bits as f64 / 2f64.powi(64));
        let exact = if below < 0.5 { -(-below).ln_1p() } else { -above.ln() };
        assert!((f64::from(f32::from_bits(wait)) / exact - 1.0).abs() < 3e-7, "{bits:#x}");
    }
}

#[test]
fn extreme_parameters_give_finite_draws() {
    let extremes = [SMALLEST_SUM, SMALLEST_STRICT_FLOAT, 1.0, f32::MAX];
    for parameters in extremes.into_iter().flat_map(|a| extremes.map(|b| [a, b])) {
        let drawn = samples("f32", "rand_exponential(a)", parameters, 200);
        let drawn = [drawn, samples("f32", "rand_gamma(a, b)", parameters, 200)].concat();
        assert!(drawn.iter().all(|draw| draw.is_finite() && *draw >= 0.0), "{parameters:?}");
    }
}

#[test]
fn certain_outcomes_are_certain() {
    for (call, a, expected) in [
        ("rand_poisson(a)", 0.0, 0),
        ("rand_geometric(a)", 1.0, 0),
        ("rand_geometric(a)", 1e-25, u32::MAX),
        ("rand_binomial(50u, a)", 0.0, 0),
        ("rand_binomial(50u, a)", 1.0, 50),
        ("rand_binomial(0u, a)", 0.4, 0),
    ] {
        assert_eq!(samples("u32", call, [a, 0.0], 200), [f64::from(expected); 200], "{call}, {a}");
    }
}

#[test]
fn bad_parameters_are_refused() {
    let cases: [(&str, &[f32]); 7] = [
        ("rand_exponential(a)", &[0.0]),
        ("rand_gamma(a, 1.0)", &[0.0]),
        ("rand_gamma(1.0, a)", &[0.0]),
        ("rand_geometric(a)", &[0.0, 1.001]),
        ("rand_poisson(a)", &[2.2e9]),
        ("rand_binomial(100u, a)", &[1.001]),
        ("rand_categorical_4(array(a, a, 0.0, a * a * 9.0))", &[0.0, 1e20]),
    ];
    for (call, own) in cases {
        let kernel = formula("a: f32", "f32", &format!("f32({call})"));
        let mut caller = Caller::new(&kernel);
        for a in own.iter().chain(&[-0.5, f32::NAN, f32::INFINITY]) {
            assert_eq!(caller.try_words(&[a.to_bits()]), Err(FaultKind::Argument), "{call}, {a}");
        }
    }
}

#[test]
fn parameters_and_retries_never_shift_later_draws() {
    let after =
        "(rand_poisson(a) + rand_binomial(u32(a), b) + u32(rand_gamma(a, b))) * 0u + rand_u32()";
    let [small, large] = [[0.5, 0.1], [300.0, 0.4]].map(|own| samples("u32", after, own, 500));
    assert_eq!(small, large);
}
