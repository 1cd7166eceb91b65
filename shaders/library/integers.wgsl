// WGSL's integer operations that the IR lacks. `name_type` is `name` for one scalar of that type.
//
// `&` and `|` join conditions throughout the library: `&&` and `||` would branch.

fn remainder_u32(a: u32, b: u32) -> u32 {
    return select(a - a / b * b, 0u, b == 0u);
}

// Dividing by zero gives the dividend, and so does the one quotient that overflows.
fn divide_i32(a: i32, b: i32) -> i32 {
    let size = i32(u32(abs(a)) / u32(abs(b)));
    return select(size, -size, (a ^ b) < 0);
}

fn remainder_i32(a: i32, b: i32) -> i32 {
    let size = i32(u32(abs(a)) % u32(abs(b)));
    return select(size, -size, a < 0);
}

fn abs_i32(a: i32) -> i32 { return max(a, -a); }
fn sign_i32(a: i32) -> i32 { return clamp(a, -1, 1); }
fn clamp_i32(a: i32, low: i32, high: i32) -> i32 { return min(max(a, low), high); }
fn clamp_u32(a: u32, low: u32, high: u32) -> u32 { return min(max(a, low), high); }

fn countTrailingZeros_u32(a: u32) -> u32 { return 32u - countLeadingZeros(~a & (a - 1u)); }
fn firstTrailingBit_u32(a: u32) -> u32 { return firstLeadingBit(a & (0u - a)); }
fn firstLeadingBit_u32(a: u32) -> u32 { return 31u - countLeadingZeros(a); }
fn firstLeadingBit_i32(a: i32) -> i32 { return i32(firstLeadingBit(u32(a ^ (a >> 31u)))); }

// How many of `count` bits from `offset` lie within a word.
fn bits_within(offset: u32, count: u32) -> u32 { return min(count, 32u - min(offset, 32u)); }

fn extractBits_u32(a: u32, offset: u32, count: u32) -> u32 {
    let width = bits_within(offset, count);
    return select((a << (32u - width - offset)) >> (32u - width), 0u, width == 0u);
}

fn extractBits_i32(a: i32, offset: u32, count: u32) -> i32 {
    let width = bits_within(offset, count);
    return select((a << (32u - width - offset)) >> (32u - width), 0, width == 0u);
}

fn insertBits_u32(a: u32, bits: u32, offset: u32, count: u32) -> u32 {
    let mask = extractBits(0xffffffffu, offset, count) << offset;
    return (a & ~mask) | ((bits << offset) & mask);
}

fn equal_entity(a: vec2u, b: vec2u) -> bool { return all(a == b); }

// 64-bit integers are pairs of words, the low one first.
fn wide_sum(a: vec2u, b: vec2u) -> vec2u {
    let low = a.x + b.x;
    return vec2(low, a.y + b.y + u32(low < a.x));
}

fn wide_negation(a: vec2u) -> vec2u { return vec2(0u - a.x, ~a.y + u32(a.x == 0u)); }
fn wide_product(a: u32, b: u32) -> vec2u { return vec2(a * b, intrinsic_mul_high(a, b)); }
fn wide_is_negative(a: vec2u) -> bool { return i32(a.y) < 0; }
fn wide_negated_if(a: vec2u, negate: bool) -> vec2u { return select(a, wide_negation(a), negate); }
fn wide_size(a: vec2u) -> vec2u { return wide_negated_if(a, wide_is_negative(a)); }

// The leading 32 bits of a non-zero number, the bits below them, and its count of leading zeros.
fn wide_normalised(a: vec2u) -> vec3u {
    let small = a.y == 0u;
    let high = select(a.y, a.x, small);
    let low = select(a.x, 0u, small);
    let shift = countLeadingZeros(high);
    return vec3((high << shift) | ((low >> 1u) >> (31u - shift)), low << shift, shift + select(0u, 32u, small));
}

// The float nearest to a signed 64-bit integer.
fn float_from_wide(a: vec2u) -> f32 {
    let parts = wide_normalised(wide_size(a));
    // Whatever is dropped survives as one sticky bit, so the conversion rounds only once.
    let leading = (parts.x >> 1u) | u32(((parts.x & 1u) | parts.y) != 0u);
    let size = f32(i32(leading)) * bitcast<f32>((160u - parts.z) << 23u);
    return select(size, -size, wide_is_negative(a));
}

// The signed 64-bit integer nearest to a float of magnitude below 2^63, ties to even.
fn wide_from_float(a: f32) -> vec2u {
    let size = round(abs(a));
    let high = floor(size * 0x1p-32f);
    return wide_negated_if(vec2(u32(size - high * 0x1p32f), u32(high)), a < 0.0);
}
