//! Where WGSL leaves a result open, the strict profile gives the one that docs/numerics.md lists.

use crate::formula::{Caller, formula};

const NAN: f32 = f32::NAN;
const INFINITY: f32 = f32::INFINITY;

#[test]
fn integers() {
    let least = i32::MIN;
    for (expression, [a, b], expected) in [
        ("a / b", [7, 0], 7),
        ("a / b", [-7, 0], -7),
        ("a % b", [7, 0], 0),
        ("a / b", [least, -1], least),
        ("a % b", [least, -1], 0),
        ("i32(u32(a) / u32(b))", [7, 0], 7),
        ("i32(u32(a) % u32(b))", [7, 0], 0),
        ("abs(a)", [least, 0], least),
        ("a << u32(b)", [1, 33], 2),
        ("a >> u32(b)", [-8, 33], -4),
        ("clamp(0, a, b)", [5, 3], 3),
    ] {
        let kernel = formula("a: i32, b: i32", "i32", expression);
        assert_eq!(
            Caller::new(&kernel).words(&[a as u32, b as u32]),
            [expected as u32],
            "{expression}"
        );
    }
}

#[test]
fn floats() {
    let bits = f32::to_bits;
    for (expression, arguments, expected) in [
        ("i32(a)", [NAN, 0.0], 0),
        ("i32(a)", [INFINITY, 0.0], 2_147_483_520),
        ("i32(a)", [-INFINITY, 0.0], i32::MIN as u32),
        ("u32(a)", [NAN, 0.0], 0),
        ("u32(a)", [-1.5, 0.0], 0),
        ("u32(a)", [INFINITY, 0.0], 4_294_967_040),
        ("f32(i32(a) + 1)", [16_777_216.0, 0.0], bits(16_777_216.0)),
        ("f32(u32(a) + 3u)", [16_777_216.0, 0.0], bits(16_777_220.0)),
        ("a / b", [-1.0, 0.0], bits(-INFINITY)),
        ("a / b", [0.0, 0.0], 0x7fc0_0000),
        ("a % b", [1.0, 0.0], 0x7fc0_0000),
        ("sqrt(a)", [-1.0, 0.0], 0x7fc0_0000),
        ("min(a, b)", [NAN, 1.0], bits(1.0)),
        ("max(a, b)", [1.0, NAN], bits(1.0)),
        ("clamp(a, b, 2.0)", [NAN, 1.0], bits(1.0)),
        ("clamp(a, b, 2.0)", [0.0, 3.0], bits(2.0)),
        ("sign(a)", [NAN, 0.0], 0),
        ("u32(a < b || a >= b || a == b)", [NAN, 1.0], 0),
        ("u32(a != b)", [NAN, NAN], 1),
        ("-a", [0.0, 0.0], 0),
        ("a * b", [-1.0, 0.0], 0),
        ("a * b", [1e-20, 1e-20], 0),
        ("round(a)", [-0.25, 0.0], 0),
        ("round(a)", [2.5, 0.0], bits(2.0)),
        ("fma(a, a, b)", [4097.0, -16_785_408.0], 0),
        ("normalize(vec2(a, b)).x", [0.0, 0.0], 0x7fc0_0000),
    ] {
        let kernel = formula("a: f32, b: f32", "u32", &format!("bitcast<u32>({expression})"));
        let found = Caller::new(&kernel).float(arguments).to_bits();
        assert_eq!(found, expected, "{expression} of {arguments:?}");
    }
}
