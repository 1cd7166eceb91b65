// What may be infinite is kept as bits.
struct Results { sum: u32, difference: f32, product: u32, quotient: u32, root: f32, chain: f32 }

// A float with this biased exponent, or zero if that is too small.
fn drawn(exponent: u32) -> f32 {
    return bitcast<f32>((rand_u32() & 0x807fffffu) | (exponent << 23u));
}

fn compute(results: ptr<function, Results>) {
    let exponent = 30u + rand_below(223u);
    let a = drawn(exponent);
    let near = drawn(exponent + rand_below(2u));
    let far = drawn(32u + rand_below(223u));
    results.sum = bitcast<u32>(a + far);
    results.difference = a - near;
    results.product = bitcast<u32>(a * far);
    results.quotient = bitcast<u32>(a / far);
    results.root = sqrt(abs(a));

    // Fusing or reordering any of this would show.
    let x = drawn(127u);
    let y = drawn(126u);
    results.chain = x * y + x * 0.3 * 0.7 - results.chain / 3.0;
}
