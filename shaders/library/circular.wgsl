// Sine, cosine and tangent. All three reduce the angle alike, so together they reduce it once.

// An angle as whole quarter turns, modulo 4, and a rest within an eighth of a turn of zero.
struct Reduced { quarters: u32, rest: Pair }

// Up to here, the count of quarter turns has 12 bits.
const LARGEST_PLAIN_ANGLE = 6400.0f;

fn reduced_angle(x: f32) -> Reduced {
    // Cody and Waite's method: pi/2 in pieces so short that all but the last product are exact.
    let quarters = nearest_whole(x * 0.6366197723675814);
    let n = quarters.value;
    let coarse = (x - times(n, 0x1.922p0f)) - times(n, -0x1.2cp-18f);
    let fine = exact_sum(coarse, times(n, -0x1.11p-26f));
    var reduced = Reduced(quarters.low_bits, Pair(fine.head, fine.tail - times(n, 0x1.68c234p-39f)));
    if exceeds(x, LARGEST_PLAIN_ANGLE) {
        reduced = reduced_large_angle(bitcast<u32>(x));
    }
    return Reduced(reduced.quarters, exact_sum(reduced.rest.head, reduced.rest.tail));
}

// 96 bits of 2/pi, the highest word first, from bit `start`. The fraction begins at bit 32.
fn bits_of_two_over_pi(start: u32) -> vec3u {
    let digits = array(0u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu);
    var words = vec4(0u);
    for (var at = 0u; at < 5u; at++) {
        words = select(words, vec4(digits[at], digits[at + 1u], digits[at + 2u], digits[at + 3u]), start / 32u == at);
    }
    let shift = vec3(start % 32u);
    return (words.xyz << shift) | ((words.yzw >> vec3(1u)) >> (31u - shift));
}

// Payne and Hanek's method: the bits of 2/pi that would give only whole turns are skipped.
fn reduced_large_angle(bits: u32) -> Reduced {
    let exponent = (bits >> 23u) & 255u;
    let significand = (bits & FLOAT_FRACTION) | FLOAT_HIDDEN_BIT;
    let window = bits_of_two_over_pi(exponent - 120u);
    let outer = vec2(intrinsic_mul_high(significand, window.z), significand * window.x);
    // Quarter turns, with 62 bits of fraction.
    let turned = wide_sum(wide_product(significand, window.y), outer);
    let quarters = (turned.y + 0x20000000u) >> 30u;
    let fraction = vec2(turned.x << 2u, (turned.y << 2u) | (turned.x >> 30u));

    let parts = wide_normalised(wide_size(fraction));
    let rest = intrinsic_mul_high(parts.x, 0xc90fdaa2u);
    let unit = select(flipped(two_to_the(0u - 31u - parts.z), bits ^ fraction.y), not_a_number(), exponent == 255u);
    return Reduced(
        select(quarters, 0u - quarters, i32(bits) < 0),
        Pair(times(f32(i32(rest >> 8u)), times(unit, 256.0)), times(f32(i32(rest & 255u)), unit)),
    );
}

// The cosine and sine of some quarter turns and a rest. The rest is zero only if both are.
fn direction(quarters: u32, rest: f32) -> vec2f {
    let z = times(rest, rest);
    let sine = rest + times(times(rest, z), -0.16666655 + z * (0.008332187 + z * -0.00019517903));
    let cosine = 1.0 + z * (-0.5 + z * (0.041666646 + z * (-0.001388731 + z * 2.4432327e-05)));
    let sizes = select(vec2(sine, cosine), vec2(cosine, sine), (quarters & 1u) == 0u);
    return vec2(flipped(sizes.x, (quarters + 1u) << 30u), flipped(sizes.y, quarters << 30u));
}

fn strict_cos(x: f32) -> f32 {
    let angle = reduced_angle(x);
    return direction(angle.quarters, angle.rest.head).x;
}

fn strict_sin(x: f32) -> f32 {
    let angle = reduced_angle(x);
    return direction(angle.quarters, angle.rest.head).y;
}

fn strict_tan(x: f32) -> f32 {
    let angle = reduced_angle(x);
    let rest = angle.rest;
    let z = times(rest.head, rest.head);
    let curve = 0.3333335 + z * (0.13332672 + z * (0.05405944 + z * (0.021282855 + z * (0.0108373575 + z * (8.4450774e-05 + z * 0.0043800054)))));
    // The slope of the tangent is a little over 1 + z.
    let tangent = rest.head + (times(times(rest.head, z), curve) + times(rest.tail, 1.0 + z));
    return select(-1.0 / tangent, tangent, (angle.quarters & 1u) == 0u);
}
