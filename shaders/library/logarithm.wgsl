// Logarithms. Each takes out a whole power of two, and leaves the rest to a polynomial.

// The number 2^doublings (1 + excess), where 1 + excess lies within a factor of sqrt(2) of 1.
struct Factored { doublings: i32, excess: f32 }

const ROOT_OF_A_HALF_BITS = 0x3f3504f3;

fn factored(x: f32) -> Factored {
    let offset = bitcast<i32>(x) - ROOT_OF_A_HALF_BITS;
    return Factored(offset >> 23u, bitcast<f32>((offset & i32(FLOAT_FRACTION)) + ROOT_OF_A_HALF_BITS) - 1.0);
}

// What log(1 + z) has beyond z.
fn log_curve(z: f32) -> f32 {
    let high_terms = -0.1660843 + z * (0.14180596 + z * (-0.132475 + z * (0.12914729 + z * -0.0762317)));
    return times(times(z, z), -0.49999988 + z * (0.33333325 + z * (-0.2500161 + z * (0.20002013 + z * high_terms))));
}

fn log_of_factored(x: Factored) -> f32 {
    let n = f32(x.doublings);
    return times(n, LN_2.head) + (x.excess + (times(n, LN_2.tail) + log_curve(x.excess)));
}

// The logarithm of a pair whose head is factored. Its tail counts to first order.
fn log_of_pair(head: Factored, tail: f32) -> f32 {
    let n = f32(head.doublings);
    let z = head.excess;
    // From 2^64 on, the tail is too small to matter.
    let share = times(tail, two_to_the(u32(-min(head.doublings, 64))));
    let small_terms = times(n, LN_2.tail) + times(share, 1.0 + z * (z - 1.0));
    return times(n, LN_2.head) + (z + (small_terms + log_curve(z)));
}

fn is_positive_and_finite(x: f32) -> bool { return bitcast<u32>(x) - 1u < FLOAT_INFINITY - 1u; }

// `logarithm` where x is positive and finite, and the logarithm of any other x.
fn within_log_domain(x: f32, logarithm: f32) -> f32 {
    let special = select(select(x, not_a_number(), x < 0.0), -infinity(), x == 0.0);
    return select(special, logarithm, is_positive_and_finite(x));
}

fn strict_log(x: f32) -> f32 { return within_log_domain(x, log_of_factored(factored(x))); }

fn strict_log2(x: f32) -> f32 {
    let parts = factored(x);
    let z = parts.excess;
    let high_terms = -0.23995215 + z * (0.20415677 + z * (-0.18825443 + z * (0.18686533 + z * -0.11639452)));
    let curve = 0.44269505 + z * (-0.7213475 + z * (0.4808965 + z * (-0.36068258 + z * (0.2886188 + z * high_terms))));
    return within_log_domain(x, f32(parts.doublings) + (z + times(z, curve)));
}

fn api_log1p(x: f32) -> f32 {
    let sum = 1.0 + x;
    var head = factored(sum);
    let near_one = head.doublings == 0;
    head.excess = select(head.excess, x, near_one);
    return within_log_domain(sum, log_of_pair(head, select(x - (sum - 1.0), 0.0, near_one)));
}
