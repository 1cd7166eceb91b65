// Correctly rounded division and root for a GPU, whose own are only estimates.
//
// Each estimates the 24-bit significand and finds the exact remainder, which fits wrapping 32-bit
// arithmetic while the estimate is within 25 ULP. An estimate of what that remainder is worth leaves
// two candidates, and a second exact remainder picks one. So nothing depends on how a driver fuses
// or reorders the float operations here. Operands are zero or at least 2^-124 in size.

const FLOAT_SIGN = 0x80000000u;
const FLOAT_INFINITY = 0x7f800000u;
const FLOAT_NAN = 0x7fc00000u;
const FLOAT_ONE = 0x3f800000u;
const FLOAT_FRACTION = 0x007fffffu;
const FLOAT_HIDDEN_BIT = 0x00800000u;

// A whole number within 0.5 of `a`, for sizes below 2^22. A conversion would take a slower unit.
fn whole_near(a: f32) -> u32 { return bitcast<u32>(a + 0x1.8p23f) - 0x4b400000u; }

// The significand of `a`, from 1 to 2, times a power of two. A `carry` of the hidden bit doubles it.
fn significand_times(a: u32, power: u32, carry: u32) -> f32 {
    return bitcast<f32>(((a & FLOAT_FRACTION) | (FLOAT_ONE + (power << 23u))) + carry);
}

// What depends on `b` alone is shared by all the divisions by it.
fn device_quotient(a: u32, b: u32) -> u32 {
    let divisor = (b & FLOAT_FRACTION) | FLOAT_HIDDEN_BIT;
    let reciprocal = intrinsic_raw_quotient(1.0, significand_times(b, 23u, 0u));
    // The smaller significand is doubled, so that the quotient's lies from 1 to 2.
    let carry = ((a & FLOAT_FRACTION) - (b & FLOAT_FRACTION)) & FLOAT_HIDDEN_BIT;
    let dividend = a * (FLOAT_HIDDEN_BIT + carry) - (divisor >> 1u);
    let estimate = 8u * whole_near(times(significand_times(a, 43u, carry), reciprocal));
    let lower = estimate + whole_near(times(f32(i32(dividend - estimate * divisor)), reciprocal));
    // A quotient of two floats never lies halfway between floats.
    let quotient = lower + ((lower * divisor - dividend) >> 31u);

    // Products with powers of two are exact, and give the signs, zeros and infinities of a quotient.
    let half = bitcast<f32>(quotient + (125u << 23u) - carry);
    let scaled = intrinsic_hide(times(half, intrinsic_hide(bitcast<f32>(a & ~FLOAT_FRACTION))));
    let result = times(scaled, intrinsic_hide(bitcast<f32>(FLOAT_INFINITY - (b & ~FLOAT_FRACTION))));
    return select(bitcast<u32>(result), FLOAT_NAN, intrinsic_is_nan(bitcast<f32>(a)) | intrinsic_is_nan(bitcast<f32>(b)));
}

fn device_root(a: u32) -> u32 {
    // An odd power of two goes into the significand.
    let carry = ~a & FLOAT_HIDDEN_BIT;
    let square = a * (FLOAT_HIDDEN_BIT + carry);
    let eighth = intrinsic_raw_root(significand_times(a, 40u, carry));
    let estimate = 8u * whole_near(eighth);
    let remainder = square - estimate * (estimate + 1u);
    let lower = estimate + whole_near(times(f32(i32(remainder)), intrinsic_raw_quotient(0.0625, eighth)));
    let root = lower + ((lower * (lower + 1u) - square) >> 31u);

    let ordinary = root + (((a + (125u << 23u)) >> 1u) & FLOAT_INFINITY);
    return select(select(a, FLOAT_NAN, a > FLOAT_INFINITY), ordinary, a - 1u < FLOAT_INFINITY - 1u);
}
