// Exponentials. Each takes out a whole power of two, and leaves the rest to a polynomial.

// The last arguments whose exponentials are finite, and survive the flush.
const LARGEST_EXP_ARGUMENT = 0x1.62e42ep6f;
const SMALLEST_EXP_ARGUMENT = -0x1.07655ap6f;

// x - n ln 2. The head is exact.
fn less_doublings(x: f32, n: f32) -> Pair { return Pair(x - times(n, LN_2.head), times(n, -LN_2.tail)); }

// What exp(rest) has beyond 1 + rest.head, for sizes up to (ln 2) / 2.
fn exp_curve(rest: Pair) -> f32 {
    let z = rest.head + rest.tail;
    let curve = 0.49999997 + z * (0.16666546 + z * (0.041667435 + z * (0.008366259 + z * 0.0013870646)));
    return times(times(z, z), curve) + rest.tail;
}

// For arguments whose result is a normal float.
fn exp_in_range(x: f32) -> f32 {
    let doublings = nearest_whole(x * LOG2_E);
    let rest = less_doublings(x, doublings.value);
    return scaled_by_two_to_the(1.0 + (rest.head + exp_curve(rest)), doublings.low_bits);
}

// Infinity for a large argument, and NaN for NaN.
fn overflowed(x: f32) -> f32 { return times(x, 0x1p127f); }

fn strict_exp(x: f32) -> f32 {
    return select(select(overflowed(x), exp_in_range(x), x <= LARGEST_EXP_ARGUMENT), 0.0, x < SMALLEST_EXP_ARGUMENT);
}

// For sizes up to 1/2.
fn small_exp2(z: f32) -> f32 {
    return 1.0 + z * (0.6931472 + z * (0.24022648 + z * (0.0555036 + z * (0.009618506 + z * (0.0013390812 + z * 0.00015326493)))));
}

fn strict_exp2(x: f32) -> f32 {
    let doublings = nearest_whole(x);
    let result = scaled_by_two_to_the(small_exp2(x - doublings.value), doublings.low_bits);
    return select(select(overflowed(x), result, x < 128.0), 0.0, x < -95.0);
}

fn api_expm1(x: f32) -> f32 {
    let n = floor(x * LOG2_E + 0.5);
    let doublings = intrinsic_truncate(n);
    let rest = less_doublings(x, n);
    // 2^n (exp(rest) - 2^-n). Where the terms cancel, the first sum is exact.
    let result = ((1.0 - two_to_the(u32(-min(doublings, 64)))) + rest.head) + exp_curve(rest);
    let scaled = scaled_by_two_to_the(result, u32(doublings));
    return select(select(overflowed(x), scaled, x <= LARGEST_EXP_ARGUMENT), -1.0, x < -18.0);
}
