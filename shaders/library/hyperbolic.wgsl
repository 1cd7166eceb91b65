// The hyperbolic functions and their inverses.

// The hyperbolic cosine and sine of a size, with no division. With size = n ln 2 + r, each is
// 2^(n-1) (exp(r) +- 4^-n exp(-r)), and the two exponentials share their odd and even parts.
fn cosh_and_sinh(size: f32) -> vec2f {
    // Both overflow just before this limit.
    let limited = select(size, 89.5, size > 89.5);
    let doublings = nearest_whole(limited * LOG2_E);
    let rest = less_doublings(limited, doublings.value);
    let r = rest.head + rest.tail;
    let z = times(r, r);
    let odd = times(times(r, z), 0.16666667 + z * (0.008333175 + z * 0.00019974116)) + rest.tail;
    let even = times(z, 0.5 + z * (0.04166646 + z * 0.0013935452));

    let mirrored = two_to_the(0u - 2u * min(doublings.low_bits & 255u, 32u));
    let plus = 1.0 + mirrored;
    let minus = 1.0 - mirrored;
    let cosine = 1.0 + (times(minus, rest.head + odd) + (times(plus, even) + mirrored));
    let sine = (minus + times(plus, rest.head)) + (times(plus, odd) + times(minus, even));
    // 2^(n-1) itself may overflow where the result does not.
    let scale = two_to_the(doublings.low_bits - 2u);
    return vec2(times(cosine + cosine, scale), times(sine + sine, scale));
}

fn strict_cosh(x: f32) -> f32 { return cosh_and_sinh(abs(x)).x; }
fn strict_sinh(x: f32) -> f32 { return flipped(cosh_and_sinh(abs(x)).y, bitcast<u32>(x)); }

fn strict_tanh(x: f32) -> f32 {
    let z = times(x, x);
    let curve = -0.33333316 + z * (0.1333272 + z * (-0.053894535 + z * (0.021457793 + z * (-0.0076658125 + z * 0.0017417567))));
    // By 10 the result has rounded to 1.
    let size = bitcast<f32>(min(bitcast<u32>(abs(x)), bitcast<u32>(10.0f)));
    let far = 1.0 - 2.0 / (exp_in_range(size + size) + 1.0);
    return select(x + times(times(x, z), curve), flipped(far, bitcast<u32>(x)), abs(x) > 0.75);
}

// log(size + sqrt(square)), where `square` is within 1 of size^2 and the size is at least 1.
fn log_with_root(size: f32, square: f32) -> f32 {
    // From here on the root is the size, and the square may overflow.
    let huge = size > 0x1p13f;
    let sum = exact_sum(size, select(sqrt(square), 0.0, huge));
    var head = factored(sum.head);
    head.doublings += i32(huge);
    return select(log_of_pair(head, sum.tail), size, intrinsic_not_finite(size));
}

fn strict_asinh(x: f32) -> f32 {
    let z = times(x, x);
    let high_terms = -0.02098806 + z * (0.013573907 + z * (-0.007007027 + z * (0.002389529 + z * -0.00038589755)));
    let curve = -0.1666666 + z * (0.074997045 + z * (-0.044599187 + z * (0.030059874 + z * high_terms)));
    let far = flipped(log_with_root(abs(x), z + 1.0), bitcast<u32>(x));
    return select(x + times(times(x, z), curve), far, abs(x) > 1.0);
}

fn strict_acosh(x: f32) -> f32 {
    let z = x - 1.0;
    let root = sqrt(z + z);
    let high_terms = 0.0018705501 + z * (-0.0006310357 + z * (0.00017493495 + z * -2.6715066e-05));
    let curve = -0.083333306 + z * (0.018749278 + z * (-0.005573847 + z * high_terms));
    return select(root + times(times(root, z), curve), log_with_root(x, x * x - 1.0), x > 2.0);
}

// What atanh(x) has beyond x, for sizes up to 1/2.
fn atanh_curve(x: f32) -> f32 {
    let z = times(x, x);
    return times(times(x, z), 0.33333302 + z * (0.20002455 + z * (0.14223745 + z * (0.11816767 + z * (0.05158916 + z * 0.17640033)))));
}

fn strict_atanh(x: f32) -> f32 {
    let size = abs(x);
    let far = times(strict_log((1.0 + size) / (1.0 - size)), 0.5);
    return select(x + atanh_curve(x), flipped(far, bitcast<u32>(x)), size > 0.5);
}
