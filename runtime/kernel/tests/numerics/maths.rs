//! Every maths function is within its documented error of the true value, for every argument,
//! and has C's answer for special ones, except that nothing tiny and no negative zero comes out.

use std::f64::consts::FRAC_PI_2;

use myriad_kernel::Interpreter;
use myriad_kernel::ir::{Inst, Kernel, SMALLEST_STRICT_FLOAT, Value};

use crate::formula::{Caller, formula};
use crate::sampler::{SMALLEST_SUM, Sampler, edge_floats};

/// A function's name, its value in `f64`, and the error in ULP that it never exceeds.
type Claim<F> = (&'static str, F, f64);
type OfOne = fn(f64) -> f64;
type OfTwo = fn(f64, f64) -> f64;

pub const OF_ONE: [Claim<OfOne>; 18] = [
    ("sin", f64::sin, 1.6),
    ("cos", f64::cos, 1.6),
    ("tan", f64::tan, 1.8),
    ("asin", f64::asin, 1.2),
    ("acos", f64::acos, 1.2),
    ("atan", f64::atan, 1.4),
    ("sinh", f64::sinh, 1.5),
    ("cosh", f64::cosh, 1.4),
    ("tanh", f64::tanh, 1.1),
    ("asinh", f64::asinh, 1.6),
    ("acosh", f64::acosh, 1.6),
    ("atanh", atanh, 1.4),
    ("exp", f64::exp, 1.0),
    ("exp2", f64::exp2, 1.1),
    ("expm1", f64::exp_m1, 1.3),
    ("log", f64::ln, 0.9),
    ("log2", f64::log2, 1.4),
    ("log1p", f64::ln_1p, 1.0),
];

pub const OF_TWO: [Claim<OfTwo>; 2] = [("atan2", f64::atan2, 1.7), ("pow", f64::powf, 1.3)];

/// Rust's own loses digits near -1.
fn atanh(x: f64) -> f64 {
    (x.ln_1p() - (-x).ln_1p()) / 2.0
}

pub fn of_one(name: &str) -> Kernel {
    formula("x: f32", "f32", &format!("{name}(x)"))
}

pub fn of_two(name: &str) -> Kernel {
    formula("x: f32, y: f32", "f32", &format!("{name}(x, y)"))
}

/// The error in units of the last place of `exact`. A wrong kind of answer is infinitely wrong.
fn ulp_error(found: f32, exact: f64) -> f64 {
    let right_if = |right| if right { 0.0 } else { f64::INFINITY };
    if exact.is_nan() || found.is_nan() {
        return right_if(exact.is_nan() && found.is_nan());
    }
    if found.abs() < SMALLEST_SUM {
        let flushes = exact.abs() < f64::from(SMALLEST_STRICT_FLOAT.next_up());
        return right_if(found.to_bits() == 0 && flushes);
    }
    // Infinity stands one step past the largest float.
    let bounded = |value: f64| value.clamp(-(2f64.powi(128)), 2f64.powi(128));
    let size = exact.abs().min(f32::MAX.into());
    let ulp = f64::from_bits(size.to_bits() & (0x7ff << 52)) * f64::from(f32::EPSILON);
    (bounded(found.into()) - bounded(exact)).abs() / ulp
}

/// The worst error so far, and the arguments that gave it.
#[derive(Default)]
struct Worst {
    error: f64,
    at: Vec<f32>,
    count: u64,
}

impl Worst {
    fn note(&mut self, arguments: &[f32], found: f32, exact: f64) {
        // Only an argument that is itself below the flush may come out below it.
        let leaks = found != 0.0 && found.abs() < SMALLEST_STRICT_FLOAT && found != arguments[0];
        let error = if leaks { f64::INFINITY } else { ulp_error(found, exact) };
        self.count += 1;
        if error > self.error {
            (self.error, self.at) = (error, arguments.to_vec());
        }
    }
}

/// Every `stride`th float from `low` up to `high`, with both signs.
fn floats(low: f32, high: f32, stride: usize) -> impl Iterator<Item = f32> {
    let sizes = (low.to_bits()..high.to_bits()).step_by(stride).map(f32::from_bits);
    sizes.flat_map(|size| [size, -size])
}

/// Arguments of all sizes, and more densely those where the polynomials do their work.
fn sweep(stride: usize) -> impl Iterator<Item = f32> {
    let (low, high) = (1.0 / 64.0, 128.0);
    floats(SMALLEST_SUM, low, stride * 64).chain(floats(low, high, stride)).chain(floats(
        high,
        f32::INFINITY,
        stride * 64 + 1,
    ))
}

/// The floats around each place where a function changes its method or meets a limit.
fn seams() -> impl Iterator<Item = f32> {
    let places: [f32; 16] = [
        0.29289322, 0.3465736, 0.41421357, 0.5, 0.75, 1.0, 2.0, 10.0, 18.0, 65.848_98, 88.722_84,
        89.415_985, 95.0, 128.0, 6400.0, 8192.0,
    ];
    places.into_iter().flat_map(|place| {
        floats(f32::from_bits(place.to_bits() - 50), f32::from_bits(place.to_bits() + 50), 1)
    })
}

fn worst_of_one((name, exact, _): Claim<OfOne>, arguments: impl Iterator<Item = f32>) -> Worst {
    let kernel = of_one(name);
    let (mut caller, mut worst) = (Caller::new(&kernel), Worst::default());
    for x in arguments {
        worst.note(&[x], caller.float([x]), exact(x.into()));
    }
    worst
}

/// Pairs of all sizes, pairs of like size, and bases with exponents that give a finite power.
fn pair(sampler: &mut Sampler) -> [f32; 2] {
    let kind = sampler.below(6);
    let x = match kind {
        0 | 1 => sampler.float(),
        2 => 1.0 + (sampler.between(-1.0, 1.0) * sampler.between(-24.0, 0.0).exp2()) as f32,
        3 => sampler.between(0.5, 2.0) as f32,
        _ => sampler.between(-4.0, 4.0) as f32,
    };
    let y = match kind {
        0 => sampler.float().into(),
        4 => sampler.between(-4.0, 4.0),
        5 => sampler.between(-40.0, 40.0).floor(),
        _ => sampler.between(-97.0, 129.0) / f64::from(x.abs()).log2(),
    };
    [x, y as f32]
}

fn worst_of_two((name, exact, _): Claim<OfTwo>, count: usize) -> Worst {
    let (kernel, edges, mut sampler) = (of_two(name), edge_floats(), Sampler(1));
    let (mut caller, mut worst) = (Caller::new(&kernel), Worst::default());
    let special = edges.iter().flat_map(|x| edges.iter().map(|y| [*x, *y]));
    for [x, y] in special.chain((0..count).map(|_| pair(&mut sampler))) {
        worst.note(&[x, y], caller.float([x, y]), exact(x.into(), y.into()));
    }
    worst
}

/// The instructions that every row runs, without loads, constants and the rarely taken paths.
fn common_operations(kernel: &Kernel) -> usize {
    let computes = |inst: &&Inst| {
        let mut operands = 0;
        inst.op.for_each_operand(|_| operands += 1);
        operands > 0 && inst.guard == Value::TRUE && !inst.uniform && !inst.op.is_effect()
    };
    kernel.insts.iter().filter(computes).count()
}

/// Prints a line for each function, and fails if any passes its bound.
fn check_all(stride: usize, pairs: usize) {
    let singles = OF_ONE.into_iter().map(|claim| {
        let arguments = sweep(stride).chain(seams()).chain(edge_floats());
        (claim.0, claim.2, of_one(claim.0), worst_of_one(claim, arguments))
    });
    let doubles = OF_TWO
        .into_iter()
        .map(|claim| (claim.0, claim.2, of_two(claim.0), worst_of_two(claim, pairs)));
    let mut failures = Vec::new();
    for (name, bound, kernel, Worst { error, at, count }) in singles.chain(doubles) {
        let operations = common_operations(&kernel);
        println!("{name:6} {operations:3} operations, {error:.3} ULP at {at:?}, of {count} tried");
        failures.extend((error > bound).then_some(name));
    }
    assert!(failures.is_empty(), "past their bounds: {failures:?}");
}

#[test]
fn every_function_keeps_its_error_bound() {
    check_all(6007, 100_000);
}

#[test]
#[ignore = "takes minutes, even in release mode"]
fn worst_errors_over_a_dense_sweep() {
    check_all(15, 20_000_000);
}

#[test]
fn angles_next_to_a_quarter_turn_keep_their_digits() {
    // The last two are nearer to a quarter turn than any other float below 6400, or of any size.
    let multiples = (1..6000).map(|n| (f64::from(n) * FRAC_PI_2) as f32);
    let angles = multiples.chain([252.898_21, 16_367_173.0 * 2f32.powi(72)]);
    for claim in &OF_ONE[..3] {
        let Worst { error, at, .. } = worst_of_one(*claim, angles.clone());
        assert!(error <= claim.2, "{}{at:?} is {error} ULP off", claim.0);
    }
}

#[test]
fn special_arguments_give_exact_answers() {
    for (name, exact, _) in OF_ONE {
        let kernel = of_one(name);
        let mut caller = Caller::new(&kernel);
        for x in [0.0, 1.0, -1.0, f32::INFINITY, f32::NEG_INFINITY] {
            let expected = exact(x.into());
            if expected.is_infinite() || expected.fract() == 0.0 {
                assert_eq!(caller.float([x]).to_bits(), (expected as f32).to_bits(), "{name}({x})");
            }
        }
    }
}

#[test]
fn powers_of_two_are_exact() {
    let kernels = [of_one("exp2"), of_one("log2"), of_two("pow")];
    let [mut exp2, mut log2, mut pow] = kernels.each_ref().map(Caller::new);
    for n in -95..128 {
        let (power, n) = (2f32.powi(n), n as f32);
        assert_eq!([exp2.float([n]), pow.float([2.0, n]), log2.float([power])], [power, power, n]);
    }
}

#[test]
fn a_constant_square_is_one_product() {
    let [power, product] = ["pow(x, 2.0)", "x * x"].map(|text| formula("x: f32", "f32", text));
    assert_eq!(power.ops().collect::<Vec<_>>(), product.ops().collect::<Vec<_>>());
}

#[test]
fn a_constant_argument_gives_the_same_bits_as_a_computed_one() {
    for (name, ..) in OF_ONE {
        let (constant, computed) = (formula("", "f32", &format!("{name}(1.0)")), of_one(name));
        let expected = Caller::new(&computed).float([1.0]);
        assert_eq!(Caller::new(&constant).float([]).to_bits(), expected.to_bits(), "{name}");
    }
}

/// WGSL has neither, so the native profile hands these polynomials to the driver unhardened.
#[test]
fn expm1_and_log1p_survive_a_drivers_liberties() {
    for (name, exact) in [("expm1", f64::exp_m1 as OfOne), ("log1p", f64::ln_1p)] {
        let kernel = of_one(name);
        let mut caller = Caller::with(Interpreter::hostile(&kernel));
        for x in floats(1e-20, 80.0, 20_011).filter(|x| *x > -1.0) {
            let error = ulp_error(caller.float([x]), exact(x.into()));
            assert!(error <= 4.0, "{name}({x}) is {error} ULP off");
        }
    }
}
