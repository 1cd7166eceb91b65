// Correctly rounded division and root for a GPU, whose own are only estimates.
//
// Each takes the estimate of the 24-bit significand, steps safely below it, and climbs back with
// the exact remainder, which fits wrapping 32-bit arithmetic. The estimate may be 7 ULP off.
// Operands are never subnormal. Everything else here is integer work, which no driver can bend.

const FLOAT_SIGN = 0x80000000u;
const FLOAT_INFINITY = 0x7f800000u;
const FLOAT_NAN = 0x7fc00000u;
const FLOAT_ONE = 0x3f800000u;
const FLOAT_FRACTION = 0x007fffffu;
const FLOAT_HIDDEN_BIT = 0x00800000u;

// The significand of an estimate that should lie in [1, 2), less a margin. The count goes on
// evenly past both ends.
fn lowered_significand(estimate: f32) -> u32 {
    return u32(intrinsic_truncate(intrinsic_raw_product(estimate, 8388608.0))) - 8u;
}

fn device_quotient(a: u32, b: u32) -> u32 {
    let divisor = (b & FLOAT_FRACTION) | FLOAT_HIDDEN_BIT;
    let doubled = u32((a & FLOAT_FRACTION) < (b & FLOAT_FRACTION));
    let dividend = ((a & FLOAT_FRACTION) | FLOAT_HIDDEN_BIT) << doubled;
    var quotient = lowered_significand(intrinsic_raw_quotient(
        bitcast<f32>((a & FLOAT_FRACTION) + FLOAT_ONE + (doubled << 23u)),
        bitcast<f32>((b & FLOAT_FRACTION) + FLOAT_ONE),
    ));
    var remainder = (dividend << 23u) - quotient * divisor;
    for (var climb = 16u; climb != 0u; climb >>= 1u) {
        let fits = remainder >= climb * divisor;
        quotient += select(0u, climb, fits);
        remainder -= select(0u, climb * divisor, fits);
    }
    // A quotient of two floats never lies halfway between floats.
    quotient += u32(2u * remainder > divisor);

    let size_a = a & ~FLOAT_SIGN;
    let size_b = b & ~FLOAT_SIGN;
    let exponent = i32(size_a >> 23u) - i32(size_b >> 23u) + 127 - i32(doubled);
    var size = (u32(exponent - 1) << 23u) + quotient;
    size = select(size, 0u, (exponent <= 0) | (size_a == 0u) | (size_b == FLOAT_INFINITY));
    size = select(size, FLOAT_INFINITY, (exponent >= 255) | (size_a == FLOAT_INFINITY) | (size_b == 0u));
    let undefined = (max(size_a, size_b) > FLOAT_INFINITY) | ((size_a == size_b) & ((size_a == 0u) | (size_a == FLOAT_INFINITY)));
    return select(size | ((a ^ b) & FLOAT_SIGN), FLOAT_NAN, undefined);
}

fn device_root(a: u32) -> u32 {
    let doubled = (~a >> 23u) & 1u;
    let square = ((a & FLOAT_FRACTION) | FLOAT_HIDDEN_BIT) << doubled;
    var root = lowered_significand(intrinsic_raw_root(bitcast<f32>((a & FLOAT_FRACTION) + FLOAT_ONE + (doubled << 23u))));
    var remainder = (square << 23u) - root * root;
    for (var climb = 16u; climb != 0u; climb >>= 1u) {
        let growth = climb * (2u * root + climb);
        let fits = remainder >= growth;
        root += select(0u, climb, fits);
        remainder -= select(0u, growth, fits);
    }
    root += u32(remainder > root);

    let exponent = ((a >> 23u) + 127u) >> 1u;
    let finite = select(((exponent - 1u) << 23u) + root, a, (a == 0u) | (a == FLOAT_INFINITY));
    return select(finite, FLOAT_NAN, a > FLOAT_INFINITY);
}
