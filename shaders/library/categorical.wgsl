// The steps of a weighted choice, which the compiler strings together for any number of weights.
// Weights add up as 64-bit integers: a float sum would swallow a rare choice that follows a common one.

fn categorical_total(total: f32, weight: f32) -> f32 {
    intrinsic_refuse_argument(weight < 0.0);
    return total + weight;
}

// The power of two that brings the total just below 2^30.
fn categorical_scale(total: f32) -> f32 {
    intrinsic_refuse_argument(!is_positive_and_finite(intrinsic_flush(total)));
    return two_to_the(156u - (bitcast<u32>(total) >> 23u));
}

// The end of a weight's stretch, from the end of the one before.
fn categorical_edge(before: vec2u, weight: f32, scale: f32) -> vec2u {
    let scaled = times(weight, scale);
    let whole = floor(scaled);
    let fraction = intrinsic_truncate(times(scaled - whole, 0x1p31f));
    return wide_sum(before, vec2u(vec2(fraction << 1u, intrinsic_truncate(whole))));
}

// A point below `last_edge`: the top half of its product with a 64-bit fraction, less a little.
fn categorical_point(last_edge: vec2u) -> vec2u {
    let bits = rand_wide();
    let crossed = wide_sum(vec2(intrinsic_mul_high(bits.x, last_edge.y), 0u), vec2(intrinsic_mul_high(bits.y, last_edge.x), 0u));
    return wide_sum(wide_product(bits.y, last_edge.y), crossed);
}

fn categorical_choice(passed: u32, edge: vec2u, point: vec2u) -> u32 {
    return passed + u32(!wide_less(point, edge));
}
