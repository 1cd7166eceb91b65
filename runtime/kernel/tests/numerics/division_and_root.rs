//! A GPU's division and root are correctly rounded, however its estimates stray within their margins.

use myriad_kernel::Interpreter;
use myriad_kernel::ir::{Kernel, flush};
use myriad_kernel::passes::harden;

use crate::formula::{Caller, formula};
use crate::sampler::{Sampler, edge_floats};

fn hardened(parameters: &str, expression: &str) -> Kernel {
    harden(&formula(parameters, "f32", expression)).unwrap()
}

fn off_by(kernel: &Kernel, ulps: i32) -> Caller<'_> {
    Caller::with(Interpreter::hostile_with_estimates_off_by(kernel, ulps))
}

fn agree(found: f32, expected: f32) -> bool {
    found.to_bits() == expected.to_bits() || (found.is_nan() && expected.is_nan())
}

/// Every `stride`th significand, with an even and an odd exponent.
fn significands(stride: usize) -> impl Iterator<Item = f32> {
    (1f32.to_bits()..4f32.to_bits()).step_by(stride).map(f32::from_bits)
}

fn wrong_root(ulps: i32, mut squares: impl Iterator<Item = f32>) -> Option<f32> {
    let kernel = hardened("x: f32", "sqrt(x)");
    let mut caller = off_by(&kernel, ulps);
    squares.find(|x| !agree(caller.float([*x]), x.sqrt()))
}

fn wrong_quotient(ulps: i32, mut pairs: impl Iterator<Item = [f32; 2]>) -> Option<[f32; 2]> {
    let kernel = hardened("x: f32, y: f32", "x / y");
    let mut caller = off_by(&kernel, ulps);
    pairs.find(|&[x, y]| !agree(caller.float([x, y]), f32::from_bits(flush((x / y).to_bits()))))
}

/// Pairs of any size, and pairs whose quotient is next to a float, or to a point halfway between two.
fn pairs(seed: i32, count: usize) -> impl Iterator<Item = [f32; 2]> {
    let mut sampler = Sampler(seed as u64);
    (0..count).map(move |index| {
        if index % 2 == 0 {
            return [sampler.float(), sampler.float()];
        }
        let divisor = sampler.between(1.0, 2.0) as f32;
        let quotient = f64::from((1 << 24) + sampler.below(1 << 24)) / f64::from(1 << 24);
        [(quotient * f64::from(divisor)) as f32, divisor]
    })
}

/// The special floats, and the first and last significands at many exponents.
fn edges() -> Vec<f32> {
    let powers = (-117..128).step_by(7).chain([-95, -1, 0, 1, 127]).map(|n| 2f32.powi(n));
    let around = powers.flat_map(|power| [power.next_down(), power, power.next_up()]);
    around.chain(edge_floats()).collect()
}

#[test]
fn roots_are_correctly_rounded() {
    for ulps in (-6..=6).chain([-25, 25]) {
        assert_eq!(wrong_root(ulps, significands(1009).chain(edges())), None, "{ulps} ULP off");
    }
}

#[test]
fn quotients_are_correctly_rounded() {
    let edges = edges();
    for ulps in (-6..=6).chain([-25, 25]) {
        let special = edges.iter().flat_map(|x| edges.iter().map(|y| [*x, *y]));
        assert_eq!(
            wrong_quotient(ulps, special.chain(pairs(ulps, 20_000))),
            None,
            "{ulps} ULP off"
        );
    }
}

#[test]
fn an_estimate_beyond_the_margin_is_caught() {
    assert!(wrong_root(300, significands(1009)).is_some());
    assert!(wrong_quotient(300, pairs(0, 1000)).is_some());
}

#[test]
#[ignore = "tries 50 million roots"]
fn the_root_of_every_significand_is_correctly_rounded() {
    for ulps in [-6, 0, 6] {
        assert_eq!(wrong_root(ulps, significands(1)), None, "{ulps} ULP off");
    }
}

#[test]
#[ignore = "tries 100 million quotients"]
fn a_hundred_million_quotients_are_correctly_rounded() {
    for ulps in [-6, -3, 0, 3, 6] {
        assert_eq!(wrong_quotient(ulps, pairs(ulps + 100, 20_000_000)), None, "{ulps} ULP off");
    }
}
