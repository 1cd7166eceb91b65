//! A hardened kernel gives the plain interpreter's bits on a device that takes every liberty, and
//! an unhardened one does not.

use myriad_kernel::Interpreter;
use myriad_kernel::ir::Kernel;
use myriad_kernel::passes::harden;

use crate::formula::{Caller, compile, formula};
use crate::maths::{OF_ONE, OF_TWO};
use crate::sampler::{Sampler, edge_floats};

/// The bits of a float expression of `x`, `y` and `z`, so that all NaNs compare equal.
fn bits_of(expression: &str) -> Kernel {
    formula("x: f32, y: f32, z: f32", "u32", &format!("bitcast<u32>({expression})"))
}

/// Every pair of special floats, then a mixture of special, extreme and ordinary ones.
fn inputs(count: usize) -> Vec<[f32; 3]> {
    let (edges, mut sampler) = (edge_floats(), Sampler(7));
    let mut next = || match sampler.below(8) {
        0 => edges[sampler.below(edges.len() as u32) as usize],
        1 | 2 => sampler.float(),
        3 => sampler.between(-100.0, 100.0) as f32,
        _ => sampler.between(-2.0, 2.0) as f32,
    };
    let mut inputs = Vec::new();
    for x in &edges {
        inputs.extend(edges.iter().map(|y| [*x, *y, next()]));
    }
    inputs.extend((0..count).map(|_| [next(), next(), next()]));
    inputs
}

/// The first input on which `device`, run with hostility, differs from `kernel` run plainly.
fn difference(kernel: &Kernel, device: &Kernel, inputs: &[[f32; 3]]) -> Option<[f32; 3]> {
    let (mut plain, mut hostile) =
        (Caller::new(kernel), Caller::with(Interpreter::hostile(device)));
    inputs.iter().copied().find(|input| {
        let words = input.map(f32::to_bits);
        plain.try_words(&words) != hostile.try_words(&words)
    })
}

fn assert_hardened(kernel: &Kernel, inputs: &[[f32; 3]], what: &str) {
    assert_eq!(difference(kernel, &harden(kernel).unwrap(), inputs), None, "{what}");
}

#[test]
fn each_liberty_shows_until_the_kernel_is_hardened() {
    let inputs = inputs(2000);
    for expression in [
        "x * y + 0.3",
        "(x + y) + z",
        "x - (y - z)",
        "(x + y) * z",
        "x / y",
        "x / 3.0",
        "sqrt(x)",
        "f32(bitcast<i32>(x))",
        "f32(x < y)",
        "(x + y) - (x + y)",
        "x * 0.0",
        "-x",
        "min(z, x + y)",
    ] {
        let kernel = bits_of(expression);
        assert!(difference(&kernel, &kernel, &inputs).is_some(), "{expression} went unharmed");
        assert_hardened(&kernel, &inputs, expression);
    }
}

#[test]
fn subnormals_are_flushed() {
    let kernel = bits_of("x + y");
    let subnormal = [[f32::from_bits(1), 0.0, 0.0]];
    assert!(difference(&kernel, &kernel, &subnormal).is_some());
}

#[test]
fn maths_functions_differ_until_they_are_hardened() {
    let inputs = inputs(4000);
    let singles = OF_ONE.map(|(name, ..)| format!("{name}(x)"));
    for call in singles.into_iter().chain(OF_TWO.map(|(name, ..)| format!("{name}(x, y)"))) {
        let kernel = bits_of(&call);
        assert!(difference(&kernel, &kernel, &inputs).is_some(), "{call} went unharmed");
        assert_hardened(&kernel, &inputs, &call);
    }
}

#[test]
fn hardened_draws_packing_and_conversions_keep_their_bits() {
    let inputs = inputs(1500);
    for expression in [
        "rand_normal()",
        "rand_exponential(abs(x))",
        "rand_gamma(abs(x), abs(y))",
        "rand_unit2().x + rand_unit3().y",
        "rand_geometric(abs(x))",
        "rand_poisson(abs(x))",
        "rand_binomial(u32(abs(x * z) * 30.0), abs(y))",
        "rand_categorical_4(array(abs(x), abs(y), abs(z), 0.0))",
        "quantizeToF16(x)",
        "unpack2x16float(bitcast<u32>(x)).x",
        "pack4x8snorm(vec4(x, y, z, 0.0)) ^ pack2x16unorm(vec2(x, y))",
        "unpack4x8unorm(bitcast<u32>(x)).y + unpack2x16snorm(bitcast<u32>(y)).x",
        "f32(Fixed(x) * Fixed(y))",
        "u32(x) ^ u32(i32(y))",
        "f32(bitcast<u32>(x))",
        "ldexp(x, i32(y)) + frexp(z).fract",
    ] {
        assert_hardened(&bits_of(expression), &inputs, expression);
    }
}

fn random_expression(sampler: &mut Sampler, depth: u32) -> String {
    const LEAVES: [&str; 8] = ["x", "y", "z", "x", "y", "(zero + 0.3)", "(zero + 2.0)", "zero"];
    const FORMS: [&str; 24] = [
        "(@ + @)",
        "(@ + @)",
        "(@ - @)",
        "(@ - @)",
        "(@ * @)",
        "(@ * @)",
        "(@ / @)",
        "(@ % @)",
        "(-@)",
        "sqrt(@)",
        "abs(@)",
        "floor(@)",
        "ceil(@)",
        "round(@)",
        "fract(@)",
        "sign(@)",
        "min(@, @)",
        "max(@, @)",
        "mix(@, @, @)",
        "select(@, @, @ <= @)",
        "f32(i32(@))",
        "length(vec2(@, @))",
        "sin(@)",
        "exp(@)",
    ];
    if depth == 0 || sampler.below(6) == 0 {
        return LEAVES[sampler.below(LEAVES.len() as u32) as usize].into();
    }
    let mut pieces = FORMS[sampler.below(FORMS.len() as u32) as usize].split('@');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| text + &random_expression(sampler, depth - 1) + piece)
}

#[test]
fn hardened_random_programs_keep_their_bits() {
    let (inputs, mut sampler) = (inputs(200), Sampler(3));
    let inputs: Vec<_> = inputs.into_iter().rev().step_by(4).collect();
    for _ in 0..150 {
        let [start, step, limit] = [3, 3, 2].map(|depth| random_expression(&mut sampler, depth));
        // `zero` is a variable, so that it is this compiler and not naga that folds the constants.
        let text = format!(
            "fn formula(x: f32, y: f32, first: f32) -> u32 {{
                var zero = 0.0;
                var z = first;
                z = {start};
                for (var turn = 0u; turn < bitcast<u32>(x) % 4u; turn++) {{
                    if z > {limit} {{ z += y; }} else {{ z = {step}; }}
                }}
                return bitcast<u32>(z);
            }}"
        );
        assert_hardened(&compile(&text).unwrap(), &inputs, &text);
    }
}
