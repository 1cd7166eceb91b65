// pow(x, y) = 2^(y log2 x). The exponent needs 32 good bits, so it is worked out in pairs whose
// heads have 12 bits: the product of two such heads is exact.

fn leading_twelve_bits(a: f32) -> f32 { return bitcast<f32>(bitcast<u32>(a) & 0xfffff000u); }

fn short_pair(large: f32, small: f32) -> Pair {
    let head = leading_twelve_bits(large + small);
    return Pair(head, (large - head) + small);
}

// The product of two short pairs. `b_sum` is the second as one float.
fn short_product(a: Pair, b: Pair, b_sum: f32) -> Pair {
    return Pair(times(a.head, b.head), times(a.head, b.tail) + times(a.tail, b_sum));
}

// As a short pair. With s = f / (2 + f), ln(1 + f) = (2/3) s (3 + s^2 + (3/5) s^4 + ...).
fn precise_log2(x: f32) -> Pair {
    let parts = factored(x);
    let f = parts.excess;
    let reciprocal = 1.0 / (2.0 + f);
    let s = times(f, reciprocal);
    let s_head = leading_twelve_bits(s);
    let f_head = leading_twelve_bits(f);
    let shortfall = ((f - (s_head + s_head)) - times(s_head, f_head)) - times(s_head, f - f_head);
    let s_tail = times(shortfall, reciprocal);

    let z = times(s, s);
    let square = times(s_head, s_head);
    let beyond = times(s_tail, s + s_head) + times(times(z, z), 0.6000023 + z * (0.4282063 + z * 0.35129726));
    let series_head = leading_twelve_bits((3.0 + square) + beyond);
    let series = Pair(series_head, ((3.0 - series_head) + square) + beyond);

    let product = short_product(series, Pair(s_head, s_tail), s);
    let two_thirds_log2_e = Pair(0x1.ec8p-1f, -0x1.ec478cp-14f);
    let fraction = short_product(short_pair(product.head, product.tail), two_thirds_log2_e, 0.9617966939259756);
    let n = f32(parts.doublings);
    let head = leading_twelve_bits(n + (fraction.head + fraction.tail));
    return Pair(head, ((n - head) + fraction.head) + fraction.tail);
}

// For a positive, finite x and a size of y up to 2^40.
fn plain_power(x: f32, y: f32) -> f32 {
    let y_head = leading_twelve_bits(y);
    let exponent = short_product(precise_log2(x), Pair(y_head, y - y_head), y);
    let rough = exponent.head + exponent.tail;
    let doublings = nearest_whole(rough);
    let rest = (exponent.head - doublings.value) + exponent.tail;
    let bits = bitcast<u32>(scaled_by_two_to_the(small_exp2(rest), doublings.low_bits));
    let result = select(bitcast<f32>(min(bits, FLOAT_INFINITY)), infinity(), rough > 128.25);
    return intrinsic_flush(select(result, 0.0, rough < -100.0));
}

// Past this size of y, every power of a base other than 1 overflows or vanishes.
const LARGEST_PLAIN_EXPONENT = 0x1p40f;

// The answers of C's `pow` where `plain_power` of the size of x, which is `size`, is not enough.
fn special_power(x: f32, y: f32, size: f32) -> f32 {
    let finite_base = is_positive_and_finite(abs(x));
    let extreme = select(0.0, infinity(), (abs(x) > 1.0) == (y > 0.0));
    var result = select(extreme, size, finite_base & !exceeds(y, LARGEST_PLAIN_EXPONENT));
    result = select(result, 1.0, abs(x) == 1.0);
    let whole = floor(y) == y;
    let odd = whole & (floor(times(y, 0.5)) != times(y, 0.5));
    result = select(result, -result, (x < 0.0) & odd);
    let undefined = ((x < 0.0) & finite_base & !whole) | intrinsic_is_nan(x) | intrinsic_is_nan(y);
    return select(select(result, not_a_number(), undefined), 1.0, (x == 1.0) | (y == 0.0));
}

fn strict_pow(x: f32, y: f32) -> f32 {
    var result = plain_power(abs(x), y);
    if !is_positive_and_finite(x) | exceeds(y, LARGEST_PLAIN_EXPONENT) {
        result = special_power(x, y, result);
    }
    // These two are exact or correctly rounded, and a constant y leaves nothing else to compute.
    return select(select(result, x * x, y == 2.0), intrinsic_flush(x), y == 1.0);
}
