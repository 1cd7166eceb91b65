// Arcsine, arccosine and arctangent.

// asin(size) as `size` and a correction. Sizes above 1/2 are first folded back, by
// acos(a) = 2 asin(sqrt((1 - a) / 2)), and give that arccosine.
fn folded_arcsine(size: f32) -> Pair {
    let folded = size > 0.5;
    let z = select(times(size, size), times(1.0 - size, 0.5), folded);
    let head = select(size, times(sqrt(z), 2.0), folded);
    let curve = 0.16666752 + z * (0.074953094 + z * (0.04546915 + z * (0.024184778 + z * 0.042158306)));
    return Pair(head, times(times(head, z), curve));
}

// `quarters` quarter turns, plus or minus an angle as the top bit of `sign` says.
fn turned_by(quarters: f32, angle: Pair, sign: u32) -> f32 {
    let head = times(quarters, HALF_PI.head) + flipped(angle.head, sign);
    return head + (times(quarters, HALF_PI.tail) + flipped(angle.tail, sign));
}

fn strict_asin(x: f32) -> f32 {
    let angle = folded_arcsine(abs(x));
    // With pi/2 split at 1.5, the first difference is exact wherever the result is below 1.
    let unfolded = (1.5 - angle.head) + (0.07079632679489662 - angle.tail);
    return flipped(select(angle.head + angle.tail, unfolded, abs(x) > 0.5), bitcast<u32>(x));
}

fn strict_acos(x: f32) -> f32 {
    let folded = abs(x) > 0.5;
    let quarters = select(1.0, select(0.0, 2.0, x < 0.0), folded);
    return turned_by(quarters, folded_arcsine(abs(x)), select(~bitcast<u32>(x), bitcast<u32>(x), folded));
}

// For slopes from 0 to 1.
fn gentle_arctangent(slope: f32) -> Pair {
    let z = times(slope, slope);
    let high_terms = -0.08399208 + z * (0.05787887 + z * (-0.031093534 + z * (0.010866271 + z * -0.0017821442)));
    let curve = -0.333333 + z * (0.1999853 + z * (-0.14264014 + z * (0.10950861 + z * high_terms)));
    return Pair(slope, times(times(slope, z), curve));
}

fn strict_atan(x: f32) -> f32 {
    let steep = exceeds(x, 1.0);
    let angle = gentle_arctangent(select(abs(x), 1.0 / abs(x), steep));
    return flipped(select(angle.head + angle.tail, turned_by(1.0, angle, FLOAT_SIGN), steep), bitcast<u32>(x));
}

fn strict_atan2(y: f32, x: f32) -> f32 {
    let sizes = bitcast<vec2u>(abs(vec2(x, y)));
    let steep = sizes.y > sizes.x;
    let backwards = bitcast<i32>(x) < 0;
    // Two zeros have the slope 0, and two infinities the slope 1. A NaN is the larger size.
    let small = min(sizes.x, sizes.y);
    let large = max(max(sizes.x, sizes.y), FLOAT_HIDDEN_BIT);
    let diagonal = (small == large) & (large <= FLOAT_INFINITY);
    let slope = select(bitcast<f32>(small) / bitcast<f32>(large), 1.0, diagonal);
    let quarters = select(select(0.0, 2.0, backwards), 1.0, steep);
    let size = turned_by(quarters, gentle_arctangent(slope), select(bitcast<u32>(x), ~bitcast<u32>(x), steep));
    // Adding zero clears the sign of a zero.
    return flipped(size, bitcast<u32>(y)) + 0.0;
}
