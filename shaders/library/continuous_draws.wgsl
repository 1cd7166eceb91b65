// Draws from continuous distributions.
//
// Each kind of draw takes a fixed number of words from the stream, whatever its parameters and
// however often it retries, so it never shifts the draws that follow it.

// Every rejection method here accepts most tries, so this many never all fail.
const MOST_TRIES = 64u;
const LARGEST_FLOAT = 0x1.fffffep127f;

fn rand_block() -> vec4u { return vec4(api_rand_u32(), api_rand_u32(), api_rand_u32(), api_rand_u32()); }

// Fresh words for another try. The stream's own counters never have their top bit set.
fn retry_block(block: vec4u, tries: u32) -> vec4u { return threefry(vec4(block.xyz, tries | 0x80000000u), stream_key); }

// Whether x is finite and no smaller than a sum can be.
fn is_valid_scale(x: f32) -> bool { return bitcast<u32>(x) - (9u << 23u) < FLOAT_INFINITY - (9u << 23u); }

// A device's own `log` may be positive just below 1, so draws use this under either profile.
fn log_of_positive(x: f32) -> f32 { return log_of_factored(factored(x)); }

// Uniform, strictly between -1 and 1, and never zero.
fn signed_unit(word: u32) -> f32 { return times(f32((i32(word) >> 7u) | 1), 0x1p-24f); }

fn direction_from_bits(word: u32) -> vec2f {
    let unit = direction(word, times(signed_unit(word), 0.7853981633974483));
    return vec2(intrinsic_assume_normal(unit.x), intrinsic_assume_normal(unit.y));
}

fn api_rand_unit2() -> vec2f { return direction_from_bits(api_rand_u32()); }

// Archimedes: every slice of a sphere has the same area.
fn api_rand_unit3() -> vec3f {
    let height = signed_unit(api_rand_u32());
    return vec3(api_rand_unit2() * sqrt((1.0 - height) * (1.0 + height)), height);
}

// Box and Muller's method.
fn normal_from_bits(bits: vec3u) -> f32 {
    let radius = sqrt(times(log_of_positive(unit_from_bits(bits.yx)), -2.0));
    return intrinsic_assume_normal(times(radius, direction_from_bits(bits.z).x));
}

fn api_rand_normal() -> f32 { return normal_from_bits(vec3(api_rand_u32(), api_rand_u32(), api_rand_u32())); }

// -log(1 - u). Whichever of u and 1 - u is smaller comes straight from the bits, so both the
// shortest and the longest waits keep their digits.
fn exponential_from_bits(bits: vec2u) -> f32 {
    let long = wide_is_negative(bits);
    let smaller = unit_from_bits(select(bits, ~bits, long));
    var survival = factored(select(1.0 - smaller, smaller, long));
    survival.excess = select(survival.excess, -smaller, survival.doublings == 0);
    return -log_of_factored(survival);
}

fn api_rand_exponential(rate: f32) -> f32 {
    intrinsic_refuse_argument(!is_valid_scale(rate));
    return exponential_from_bits(rand_wide()) / rate;
}

// The logarithm of the chance of keeping d (1 + w)^3, where w = normal / sqrt(9 d).
fn gamma_log_acceptance(d: f32, normal: f32, w: f32) -> f32 {
    // The direct form cancels to w^4, so a small w takes the series.
    let direct = 3.0 * d * (log_of_positive(1.0 + w) - w * (1.0 - w * (0.5 - w * (1.0 / 3.0))));
    let series = -1.0 / 12.0 + w * (1.0 / 15.0 + w * (-1.0 / 18.0 + w * (1.0 / 21.0 + w * (-1.0 / 24.0 + w * (1.0 / 27.0 - w * (1.0 / 30.0))))));
    return select(direct, (normal * w) * (normal * w) * series, abs(w) < 0.125);
}

// Marsaglia and Tsang's method (2000), for a shape of at least 1.
fn gamma_from_block(shape: f32, first: vec4u) -> f32 {
    let d = shape - 1.0 / 3.0;
    let spread = 1.0 / (3.0 * sqrt(d));
    var block = first;
    for (var tries = 0u; tries < MOST_TRIES; tries++) {
        let normal = normal_from_bits(block.xyz);
        let chance = unit_from_bits(vec2(0x80000000u, block.w));
        let w = normal * spread;
        var accepted = chance < 1.0 - 0.0331 * (normal * normal) * (normal * normal);
        if !accepted {
            accepted = (w > -1.0) & (log_of_positive(chance) < gamma_log_acceptance(d, normal, w));
        }
        if accepted {
            return d * ((1.0 + w) * (1.0 + w) * (1.0 + w));
        }
        block = retry_block(block, tries);
    }
    return d;
}

fn api_rand_gamma(shape: f32, scale: f32) -> f32 {
    intrinsic_refuse_argument(!(is_valid_scale(shape) & is_valid_scale(scale)));
    var draw = gamma_from_block(select(shape, shape + 1.0, shape < 1.0), rand_block());
    let bits = rand_wide();
    if shape < 1.0 {
        // One unit of shape is taken back by a factor of u^(1 / shape).
        draw *= exp(-exponential_from_bits(bits) / shape);
    }
    return min(draw * scale, LARGEST_FLOAT);
}
