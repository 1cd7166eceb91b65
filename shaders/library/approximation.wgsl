// What the maths functions share. tools/fit_polynomials.py fits their coefficients.
//
// `strict_name` is the built-in `name`. It is inlined once, so it must not call a maths built-in.
// An argument may be as small as 2^-118, since a sum is not flushed.
//
// A polynomial in Horner's form pays for no flush, since each product meets a large constant.

// A product without the flush. It may be subnormal only where a far larger term then absorbs it,
// so that a device's own flushing cannot show.
fn times(a: f32, b: f32) -> f32 { return intrinsic_raw_product(a, b); }

fn infinity() -> f32 { return bitcast<f32>(FLOAT_INFINITY); }
fn not_a_number() -> f32 { return bitcast<f32>(FLOAT_NAN); }

// `a`, negated where the top bit of `word` is set. The caller keeps a negative zero from getting out.
fn flipped(a: f32, word: u32) -> f32 { return bitcast<f32>(bitcast<u32>(a) ^ (word & FLOAT_SIGN)); }

// Whether the size of `a` passes a limit, or `a` is NaN. Sizes order as their bits do.
fn exceeds(a: f32, limit: f32) -> bool { return bitcast<i32>(abs(a)) > bitcast<i32>(limit); }

// The exponent must stay within that of normal floats. Only the low 9 bits of `power` count.
fn two_to_the(power: u32) -> f32 { return bitcast<f32>((power << 23u) + FLOAT_ONE); }
fn scaled_by_two_to_the(a: f32, power: u32) -> f32 { return bitcast<f32>(bitcast<u32>(a) + (power << 23u)); }

// A whole number as a float, and in the low 22 bits of a word.
struct Whole { value: f32, low_bits: u32 }

// The whole number nearest to `a`, for sizes below 2^22. Floats from 2^23 on have no fraction.
// Only `strict_` functions may use it: under the native profile a driver would cancel the two sums.
fn nearest_whole(a: f32) -> Whole {
    let shifted = a + 0x1.8p23f;
    return Whole(shifted - 0x1.8p23f, bitcast<u32>(shifted));
}

// A number kept as a sum, for more digits than one float has.
struct Pair { head: f32, tail: f32 }

// A sum, and what rounding took from it. `large` must not have the smaller exponent.
fn exact_sum(large: f32, small: f32) -> Pair {
    let head = large + small;
    return Pair(head, (large - head) + small);
}

// The head of ln 2 is short, so that its product with any exponent is exact.
const LN_2 = Pair(0x1.62e4p-1f, 0x1.7f7d1cp-20f);
const LOG2_E = 1.4426950408889634f;
const HALF_PI = Pair(0x1.921fb6p0f, -0x1.777a5cp-25f);
