// `Fixed`: a signed 64-bit count of 2^-32, as its fraction and then its whole part.
// Whatever rounds goes to the nearest, ties to even. A result that does not fit rejects the tick.

const FIXED_ZERO = vec2(0u, 0u);
const FIXED_ONE = vec2(0u, 1u);

fn wide_difference(a: vec2u, b: vec2u) -> vec2u { return vec2(a.x - b.x, a.y - b.y - u32(a.x < b.x)); }
fn wide_less(a: vec2u, b: vec2u) -> bool { return (a.y < b.y) | ((a.y == b.y) & (a.x < b.x)); }
fn wide_doubled(a: vec2u, low_bit: u32) -> vec2u { return vec2((a.x << 1u) | low_bit, (a.y << 1u) | (a.x >> 31u)); }

fn equal_fixed(a: vec2u, b: vec2u) -> bool { return all(a == b); }
fn less_fixed(a: vec2u, b: vec2u) -> bool { return (i32(a.y) < i32(b.y)) | ((a.y == b.y) & (a.x < b.x)); }
fn less_equal_fixed(a: vec2u, b: vec2u) -> bool { return !less_fixed(b, a); }

fn add_fixed(a: vec2u, b: vec2u) -> vec2u {
    let sum = wide_sum(a, b);
    intrinsic_refuse_fixed(i32((sum.y ^ a.y) & (sum.y ^ b.y)) < 0);
    return sum;
}

fn subtract_fixed(a: vec2u, b: vec2u) -> vec2u {
    let difference = wide_difference(a, b);
    intrinsic_refuse_fixed(i32((a.y ^ b.y) & (a.y ^ difference.y)) < 0);
    return difference;
}

// Rounds a size and gives it a sign. `dropped` is the fraction of a unit that lay below it.
fn signed_fixed(size: vec2u, dropped: u32, negative: bool, overflowed: bool) -> vec2u {
    let rounded = wide_sum(size, vec2(u32(dropped > 0x80000000u - (size.x & 1u)), 0u));
    let too_large = wide_less(vec2(0u, 0x80000000u), size) | (wide_is_negative(rounded) & (!negative | (rounded.x != 0u)));
    intrinsic_refuse_fixed(overflowed | too_large);
    return wide_negated_if(rounded, negative);
}

fn multiply_fixed(a: vec2u, b: vec2u) -> vec2u {
    let p = wide_size(a);
    let q = wide_size(b);
    let fractions = wide_product(p.x, q.x);
    let wholes = wide_product(p.y, q.y);
    // No size passes 2^63, so these three cannot carry out.
    let middle = wide_sum(wide_sum(wide_product(p.x, q.y), wide_product(p.y, q.x)), vec2(fractions.y, 0u));
    let high = middle.y + wholes.x;
    return signed_fixed(vec2(middle.x, high), fractions.x, i32(a.y ^ b.y) < 0, (wholes.y != 0u) | (high < wholes.x));
}

struct Division { quotient: vec2u, remainder: vec2u }

// Divides the 96 bits `high`, `low` by a size of at most 2^63 that is greater than `high`.
fn long_division(high: u32, low: vec2u, divisor: vec2u) -> Division {
    var remainder = vec2(high, 0u);
    // The quotient's bits come in as the dividend's go out.
    var bits = low;
    for (var done = 0u; done < 64u; done++) {
        remainder = wide_doubled(remainder, bits.y >> 31u);
        let fits = !wide_less(remainder, divisor);
        remainder = select(remainder, wide_difference(remainder, divisor), fits);
        bits = wide_doubled(bits, u32(fits));
    }
    return Division(bits, remainder);
}

fn divide_fixed(a: vec2u, b: vec2u) -> vec2u {
    let dividend = wide_size(a);
    let divisor = wide_size(b);
    let division = long_division(dividend.y, vec2(0u, dividend.x), divisor);
    let twice = wide_doubled(division.remainder, 0u);
    let dropped = select(0x80000000u | u32(wide_less(divisor, twice)), 0u, wide_less(twice, divisor));
    return signed_fixed(division.quotient, dropped, i32(a.y ^ b.y) < 0, !wide_less(vec2(dividend.y, 0u), divisor));
}

// Exact, with the sign of the dividend.
fn remainder_fixed(a: vec2u, b: vec2u) -> vec2u {
    intrinsic_refuse_fixed(equal_fixed(b, FIXED_ZERO));
    return wide_negated_if(long_division(0u, wide_size(a), wide_size(b)).remainder, wide_is_negative(a));
}

fn abs_fixed(a: vec2u) -> vec2u {
    let size = wide_size(a);
    intrinsic_refuse_fixed(wide_is_negative(size));
    return size;
}

fn min_fixed(a: vec2u, b: vec2u) -> vec2u { return select(b, a, less_fixed(a, b)); }
fn max_fixed(a: vec2u, b: vec2u) -> vec2u { return select(a, b, less_fixed(a, b)); }
fn clamp_fixed(a: vec2u, low: vec2u, high: vec2u) -> vec2u { return min_fixed(max_fixed(a, low), high); }
fn saturate_fixed(a: vec2u) -> vec2u { return clamp_fixed(a, FIXED_ZERO, FIXED_ONE); }
fn sign_fixed(a: vec2u) -> vec2u { return vec2(0u, u32(i32(a.y) >> 31u) | u32(bool_from_fixed(a))); }
fn step_fixed(edge: vec2u, a: vec2u) -> vec2u { return fixed_from_bool(less_equal_fixed(edge, a)); }
fn fma_fixed(a: vec2u, b: vec2u, c: vec2u) -> vec2u { return add_fixed(multiply_fixed(a, b), c); }

fn mix_fixed(a: vec2u, b: vec2u, blend: vec2u) -> vec2u {
    return add_fixed(multiply_fixed(a, subtract_fixed(FIXED_ONE, blend)), multiply_fixed(b, blend));
}

fn floor_fixed(a: vec2u) -> vec2u { return vec2(0u, a.y); }
fn fract_fixed(a: vec2u) -> vec2u { return vec2(a.x, 0u); }
fn ceil_fixed(a: vec2u) -> vec2u { return add_fixed(floor_fixed(a), fixed_from_bool(a.x != 0u)); }
fn round_fixed(a: vec2u) -> vec2u { return add_fixed(floor_fixed(a), fixed_from_bool(a.x > 0x80000000u - (a.y & 1u))); }
fn trunc_fixed(a: vec2u) -> vec2u { return vec2(0u, a.y + u32(wide_is_negative(a) & (a.x != 0u))); }

// As from a float, these round towards zero, and a negative number gives the u32 zero.
fn i32_from_fixed(a: vec2u) -> i32 { return i32(trunc_fixed(a).y); }
fn u32_from_fixed(a: vec2u) -> u32 { return u32(max(i32(a.y), 0)); }
fn bool_from_fixed(a: vec2u) -> bool { return (a.x | a.y) != 0u; }
fn f32_from_fixed(a: vec2u) -> f32 { return intrinsic_assume_normal(times(float_from_wide(a), 0x1p-32f)); }

fn fixed_from_bool(a: bool) -> vec2u { return vec2(0u, u32(a)); }
fn fixed_from_i32(a: i32) -> vec2u { return vec2(0u, u32(a)); }

fn fixed_from_u32(a: u32) -> vec2u {
    intrinsic_refuse_fixed(i32(a) < 0);
    return vec2(0u, a);
}

fn fixed_from_f32(a: f32) -> vec2u {
    intrinsic_refuse_fixed(!((a >= -0x1p31f) & (a < 0x1p31f)));
    return wide_from_float(times(a, 0x1p32f));
}
