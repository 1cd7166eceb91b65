//! What the builder drops or shortens, because it knows how large a value can be, changes no result.

use myriad_kernel::Emitter;
use myriad_kernel::ir::{ColumnId, Kernel, Op, Profile, SMALLEST_STRICT_FLOAT, Unary};

use crate::formula::{Caller, formula};

/// Whether `expression`, of the stored floats `a` and `b`, is checked when it is stored in turn.
fn is_checked(expression: &str) -> bool {
    let kernel = formula("a: f32, b: f32", "f32", expression);
    let stored = myriad_kernel::passes::rewritten(&kernel, |emitter, op| {
        Ok(match *op {
            Op::Load(_) => {
                let word = emitter.emit(op.clone());
                Some(emitter.decode(myriad_kernel::Scalar::F32, word))
            }
            Op::Output { value, .. } => {
                Some(emitter.encode(myriad_kernel::Scalar::F32, value, String::new))
            }
            _ => None,
        })
    });
    stored.unwrap().ops().any(|op| matches!(op, Op::Unary(Unary::NotFinite, _)))
}

#[test]
fn only_what_cannot_overflow_goes_unchecked() {
    for safe in
        ["a - 1.0", "0.5 * a", "-a", "a + 0.1 * clamp(b / a, -8.0, 8.0)", "0.5 * a + 0.5 * b"]
    {
        assert!(!is_checked(safe), "{safe}");
    }
    for unsafe_sum in
        ["a + b", "a * 1.0000001", "a + 0.1 * b", "a + 2e31", "min(a / b, 1.0)", "a / 2.0 / b"]
    {
        assert!(is_checked(unsafe_sum), "{unsafe_sum}");
    }
}

#[test]
fn a_product_is_positive_only_if_it_survives_the_flush() {
    let kernel = formula("a: f32, b: f32", "bool", "a * b > 0.0");
    let mut caller = Caller::new(&kernel);
    let factors = [(1.0, 1), (1f32.next_down(), 0), (-1.0, 0), (f32::NAN, 0), (f32::INFINITY, 1)];
    for (factor, wanted) in factors {
        assert_eq!(caller.words(&[SMALLEST_STRICT_FLOAT, factor].map(f32::to_bits)), [wanted]);
    }
}

#[test]
fn small_integers_divide_carry_and_clamp_as_large_ones_do() {
    for (mask, divisor) in [(15, 3), (255, 7), (255, 257), (0x3fff, 3), (0x7fff, 3), (3, 21_845)] {
        let kernel = formula("a: u32", "u32", &format!("(a & {mask}u) / {divisor}u"));
        let mut caller = Caller::new(&kernel);
        (0..=mask).for_each(|a: u32| assert_eq!(caller.words(&[a]), [a / divisor]));
    }
    let wraps = "vec2((a << 3u) + (b >> 29u) < (a << 3u), (a << 3u) + (b >> 28u) < (a << 3u))";
    let kernel = formula("a: u32, b: u32", "vec2u", &format!("vec2u({wraps})"));
    assert_eq!(Caller::new(&kernel).words(&[u32::MAX; 2]), [0, 1]);
    let clamps = "vec2(clamp(clamp(a, 0, b), 0, b), clamp(clamp(a, 0, b), 5, b))";
    let kernel = formula("a: i32, b: i32", "vec2i", clamps);
    assert_eq!(Caller::new(&kernel).words(&[2, 9]), [2, 5]);
}

/// Outputs the float of a fraction, and whether that is below, at most, above and at least a limit.
fn comparisons() -> Kernel {
    let mut emitter = Emitter::new(Profile::Strict);
    let [low, high, limit] = [0, 1, 2].map(|column| emitter.emit(Op::Load(ColumnId(column))));
    let mut results = vec![emitter.call_scalar("unit_from_bits", &[low, high]).unwrap()];
    for name in ["fraction_is_below", "fraction_is_above"] {
        for includes in [false, true].map(|truth| emitter.emit(Op::Bool(truth))) {
            let holds = emitter.call_scalar(name, &[low, high, limit, includes]).unwrap();
            results.push(emitter.bool_to_word(holds));
        }
    }
    (0..).zip(results).for_each(|(slot, value)| _ = emitter.emit(Op::Output { slot, value }));
    emitter.finish()
}

#[test]
fn a_draw_compares_by_its_bits_as_its_float_does() {
    let kernel = comparisons();
    let mut caller = Caller::new(&kernel);
    let patterns = [1 << 63, u64::MAX, 0xffff_ff00 << 32, 0x8000_0100 << 32, 0x9e37_79b9_7f4a_7c15];
    let fractions = patterns.into_iter().flat_map(|bits| (0..64).map(move |shift| bits >> shift));
    for fraction in fractions.flat_map(|bits| [bits - 1, bits, bits.wrapping_add(1)]) {
        let words = [fraction as u32, (fraction >> 32) as u32];
        let unit = f32::from_bits(caller.words(&[words[0], words[1], 0])[0]);
        let fixed = [0.0, -0.5, 1e-28, 0.1, 1.0, 3.0, f32::INFINITY, f32::NAN, -f32::NAN];
        for limit in [unit.next_down(), unit, unit.next_up()].into_iter().chain(fixed) {
            let wanted = [unit < limit, unit <= limit, unit > limit, unit >= limit].map(u32::from);
            let got = &caller.words(&[words[0], words[1], limit.to_bits()])[1..];
            assert_eq!(got, wanted, "{fraction:#x} beside {limit:e}");
        }
    }
}

#[test]
fn a_draw_that_is_only_compared_never_becomes_a_float() {
    let drawn = "vec4u(vec4(rand() < 0.3, rand() <= 0.4, rand() > 0.5, rand() >= 0.6))";
    let direct = formula("a: f32", "vec4u", drawn);
    assert!(!direct.ops().any(|op| matches!(op, Op::Unary(Unary::LeadingZeros, _))));
    let by_floats = formula("a: f32", "vec4u", &drawn.replace("rand()", "(rand() + a)"));
    let (mut direct, mut by_floats) = (Caller::new(&direct), Caller::new(&by_floats));
    (0..1000).for_each(|_| assert_eq!(direct.words(&[0]), by_floats.words(&[0])));
}

#[test]
fn a_float_from_a_few_bits_is_flushed_and_tested_only_if_it_can_be_zero() {
    let logarithms = |offset: &str| {
        let kernel =
            formula("a: u32", "f32", &format!("log((f32(a >> 9u) + {offset}) * 0x1p-23f)"));
        let kernel = myriad_kernel::passes::expand(&kernel).unwrap();
        let is_flushed = kernel.ops().any(|op| matches!(op, Op::Unary(Unary::Flush, _)));
        (is_flushed, f32::from_bits(Caller::new(&kernel).words(&[511])[0]))
    };
    assert_eq!(logarithms("1.0"), (false, -23.0 * std::f32::consts::LN_2));
    assert_eq!([logarithms("0.0"), logarithms("0x1p-73f")], [(true, f32::NEG_INFINITY); 2]);
}
