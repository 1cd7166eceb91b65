//! `Fixed` gives the nearest multiple of 2^-32 to the exact result, or rejects the tick.

use myriad_kernel::Code;
use myriad_kernel::ir::FaultKind;

use crate::formula::{Caller, compile, formula};
use crate::sampler::{Sampler, edge_floats};

const ONE: i128 = 1 << 32;

fn words(fixed: i128) -> [u32; 2] {
    [fixed as u32, (fixed >> 32) as u32]
}

/// The words of a result, or the fault if there is none or it does not fit.
fn outcome(exact: Option<i128>) -> Result<Vec<u32>, FaultKind> {
    let fitting = exact.filter(|exact| i64::try_from(*exact).is_ok());
    fitting.map(|fixed| words(fixed).into()).ok_or(FaultKind::Overflow("a `Fixed` result".into()))
}

fn edges() -> Vec<i128> {
    let powers = [0, 1, 30, 31, 32, 33, 47, 48, 62, 63].map(|n| 1i128 << n);
    let sizes = powers.into_iter().flat_map(|power| [power - 1, power, power + 1, power * 3]);
    sizes.flat_map(|size| [size, -size]).filter(|fixed| i64::try_from(*fixed).is_ok()).collect()
}

/// Any length, often with zeros at the end, so that ties come up.
fn sample(sampler: &mut Sampler) -> i128 {
    let bits = (u64::from(sampler.word()) << 32 | u64::from(sampler.word())) as i64;
    let length = bits >> sampler.below(64);
    (length << (sampler.below(2) * sampler.below(34))).into()
}

fn rounded_quotient(dividend: i128, divisor: i128) -> Option<i128> {
    let below = dividend.abs().checked_div(divisor.abs())?;
    let twice_the_rest = 2 * (dividend % divisor).abs();
    let up = twice_the_rest > divisor.abs() || (twice_the_rest == divisor.abs() && below % 2 == 1);
    Some((below + i128::from(up)) * dividend.signum() * divisor.signum())
}

fn check(expression: &str, exact: impl Fn(i128, i128) -> Option<i128>) {
    let kernel = formula("a: Fixed, b: Fixed", "Fixed", expression);
    let (mut caller, mut sampler, edges) = (Caller::new(&kernel), Sampler(1), edges());
    let special = edges.iter().flat_map(|a| edges.iter().map(|b| (*a, *b)));
    for (a, b) in special.chain((0..10_000).map(|_| (sample(&mut sampler), sample(&mut sampler)))) {
        let found = caller.try_words(&[words(a), words(b)].concat()).map(Vec::from);
        assert_eq!(found, outcome(exact(a, b)), "{expression} for {a:#x}, {b:#x}");
    }
}

#[test]
fn arithmetic_is_exact_or_nearest() {
    check("a + b", |a, b| Some(a + b));
    check("a - b", |a, b| Some(a - b));
    check("-a", |a, _| Some(-a));
    check("a * b", |a, b| rounded_quotient(a * b, ONE));
    check("a / b", |a, b| rounded_quotient(a * ONE, b));
    check("a % b", i128::checked_rem);
}

#[test]
fn comparisons_order_by_value() {
    let truth = |holds: bool| Some(i128::from(holds) * ONE);
    check("Fixed(a == b)", |a, b| truth(a == b));
    check("Fixed(a != b)", |a, b| truth(a != b));
    check("Fixed(a < b)", |a, b| truth(a < b));
    check("Fixed(a <= b)", |a, b| truth(a <= b));
    check("Fixed(a > b)", |a, b| truth(a > b));
    check("Fixed(a >= b)", |a, b| truth(a >= b));
    check("step(a, b)", |a, b| truth(a <= b));
    check("Fixed(bool(a))", |a, _| truth(a != 0));
}

#[test]
fn built_ins_are_exact() {
    check("abs(a)", |a, _| Some(a.abs()));
    check("sign(a)", |a, _| Some(a.signum() * ONE));
    check("min(a, b)", |a, b| Some(a.min(b)));
    check("max(a, b)", |a, b| Some(a.max(b)));
    check("clamp(a, b, 7.0)", |a, b| Some(a.max(b).min(7 * ONE)));
    check("saturate(a)", |a, _| Some(a.clamp(0, ONE)));
    check("floor(a)", |a, _| Some(a.div_euclid(ONE) * ONE));
    check("ceil(a)", |a, _| Some((a + ONE - 1).div_euclid(ONE) * ONE));
    check("trunc(a)", |a, _| Some(a / ONE * ONE));
    check("round(a)", |a, _| Some(rounded_quotient(a, ONE)? * ONE));
    check("fract(a)", |a, _| Some(a.rem_euclid(ONE)));
}

#[test]
fn compound_built_ins_round_each_product() {
    check("fma(a, 0.5, b)", |a, b| Some(rounded_quotient(a, 2)? + b));
    check("mix(a, b, 0.25)", |a, b| Some(rounded_quotient(3 * a, 4)? + rounded_quotient(b, 4)?));
    check("(vec2(a, b) * 0.5).y", |_, b| rounded_quotient(b, 2));
}

#[test]
fn conversions_from_fixed_round_as_those_from_floats_do() {
    let kernel = formula("a: Fixed", "vec3u", "vec3(bitcast<u32>(f32(a)), u32(i32(a)), u32(a))");
    let (mut caller, mut sampler) = (Caller::new(&kernel), Sampler(2));
    for a in edges().into_iter().chain((0..20_000).map(|_| sample(&mut sampler))) {
        let expected =
            [(a as f32 / ONE as f32).to_bits(), (a / ONE) as u32, (a / ONE).max(0) as u32];
        assert_eq!(caller.words(&words(a)), expected, "{a:#x}");
    }
}

#[test]
fn conversions_to_fixed_are_nearest_or_refused() {
    let kernels = ["f32", "i32", "u32"].map(|ty| formula(&format!("a: {ty}"), "Fixed", "Fixed(a)"));
    let [mut from_f32, mut from_i32, mut from_u32] = kernels.each_ref().map(Caller::new);
    let mut sampler = Sampler(3);
    let limits = [2f32.powi(31), -(2f32.powi(31)), 2f32.powi(-33), 3.0 * 2f32.powi(-33)];
    for a in edge_floats().into_iter().chain(limits).chain((0..20_000).map(|_| sampler.float())) {
        let nearest = a.is_finite().then(|| (f64::from(a) * ONE as f64).round_ties_even() as i128);
        let word = [a.to_bits()];
        assert_eq!(from_f32.try_words(&word).map(Vec::from), outcome(nearest), "{a}");
        let (signed, unsigned) = (i128::from(word[0] as i32), i128::from(word[0]));
        assert_eq!(from_i32.try_words(&word).map(Vec::from), outcome(Some(signed * ONE)));
        assert_eq!(from_u32.try_words(&word).map(Vec::from), outcome(Some(unsigned * ONE)));
    }
}

#[test]
fn a_clock_advances_where_a_float_would_stop() {
    let kernel = formula("clock: Fixed", "Fixed", "clock + 0.001");
    let late = 1_000_000_000 * ONE;
    assert_eq!(Caller::new(&kernel).words(&words(late)), words(late + 4_294_967));
}

#[test]
fn what_fixed_lacks_is_refused_by_name() {
    for call in ["sqrt(a)", "sin(a)", "modf(a).fract"] {
        let text = format!("fn formula(a: Fixed) -> Fixed {{ return {call}; }}");
        assert_eq!(
            compile(&text).map(drop).map_err(|error| error.code()),
            Err(Code::Type),
            "{call}"
        );
    }
}
