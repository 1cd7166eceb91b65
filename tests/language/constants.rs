//! Nothing that is computed ahead of time depends on the machine that compiles the model.

use crate::examples::assert_same_bits;

/// The library is within 2 ULP, and a libm is nearly always nearest, so some of these differ.
#[test]
fn maths_on_literals_goes_through_the_strict_library() {
    let functions = "sin cos tan asin acos atan sinh cosh tanh asinh atanh exp exp2 log log2";
    let mut calls: Vec<String> = functions.split(' ').map(|name| format!("{name}(X)")).collect();
    calls.extend(["acosh(1f + X)", "pow(X, 1.7)", "atan2(1.7, X)"].map(String::from));
    let arguments: Vec<String> = (1..40).map(|step| format!("{:?}f", step as f32 / 40.0)).collect();
    let mut checks = String::new();
    for (bit, call) in calls.iter().enumerate() {
        let literals: Vec<String> = arguments.iter().map(|x| call.replace('X', x)).collect();
        checks +=
            &format!("wrong |= u32(array({})[at] != {call}) << {bit};\n", literals.join(", "));
    }
    let declarations = format!(
        "fn wrong_functions(none: u32) -> u32 {{
            var wrong = 0u;
            for (var at = none; at < 39u; at++) {{ let X = array({})[at]; {checks} }}
            return wrong;
        }}",
        arguments.join(", ")
    );
    assert_same_bits(&declarations, &[["wrong_functions(none)", "0u"]]);
}

#[test]
fn a_const_of_any_type_may_hold_maths() {
    assert_same_bits(
        "const TURN = 0.3;
        const SINE = sin(TURN);
        const TWICE: f32 = 2.0 * SINE;
        const HEADING = vec2(cos(TURN), SINE);
        const ROTATION = mat2x2f(HEADING, vec2(-HEADING.y, HEADING.x));
        const LEVELS = array(exp(1.0), exp(2.0));
        struct Wave { height: f32, count: u32 }
        const WAVE = Wave(tanh(0.7), 3u);
        var<private> heading = HEADING;
        fn local() -> f32 { const own = log(TWICE); const pair = vec2(own); return pair.y; }",
        &[
            ["SINE", "sin(0.3 * one)"],
            ["TWICE", "2.0 * sin(0.3 * one)"],
            ["HEADING.x", "cos(0.3 * one)"],
            ["ROTATION[1].x", "-sin(0.3 * one)"],
            ["LEVELS[none + 1u]", "exp(2.0 * one)"],
            ["WAVE.height", "tanh(0.7 * one)"],
            ["heading.y", "sin(0.3 * one)"],
            ["local()", "log(2.0 * sin(0.3 * one))"],
        ],
    );
}

#[test]
fn built_ins_that_naga_cannot_fold_take_literals_and_make_constants() {
    assert_same_bits(
        "const LOW = 0.1;
        const BLEND = mix(LOW, sqrt(4.0), 0.3);
        const BOUNCE = reflect(vec2<f32>(0.3, -0.7), vec2(0.0, 1.0));
        const HALF: Fixed = 0.5;
        fn plain() -> f32 { const share = 0.5; return share; }
        fn blended(share: Fixed) -> f32 { return f32(mix(share, 1.5, 0.25)); }",
        &[
            ["smoothstep(LOW, 0.9, 0.3)", "smoothstep(0.1, 0.9, 0.3 * one)"],
            ["BLEND", "mix(0.1, 2.0, 0.3 * one)"],
            ["BOUNCE.y", "0.7f"],
            ["ldexp(1.5, 3)", "12f"],
            ["modf(2.75).fract", "0.75f"],
            ["frexp(12.0).exp", "4i"],
            ["determinant(transpose(mat2x2(1.0, 2.0, 3.0, 4.0)))", "-2f"],
            ["blended(HALF)", "plain() + 0.25"],
            ["f32(mix(HALF, 1.5, 0.25))", "0.75f"],
        ],
    );
}

#[test]
fn constant_fixed_numbers_follow_the_rules_of_fixed() {
    assert_same_bits(
        "alias Seconds = Fixed;
        struct Clock { now: Seconds }
        const STEP: Fixed = 1.5;
        const START = Clock(2.25);",
        &[
            ["f32(STEP)", "1.5f"],
            ["i32(START.now * STEP)", "3i"],
            ["f32(abs(Fixed(-2)))", "2f"],
            ["f32(vec2<Fixed>(0.5).y)", "0.5f"],
            // Each factor is rounded to 2^-32 first, as it would not be in an `f64`.
            ["f32(Fixed(3e-10) * Fixed(1073741824))", "0.25f"],
        ],
    );
}

/// naga folds these with operations that IEEE 754 defines to the bit: in `f64` for abstract
/// literals, and in `f32` for the others. The expected bits were worked out with exact fractions.
#[test]
fn folded_arithmetic_is_exactly_rounded() {
    assert_same_bits(
        "",
        &[
            ["f32(0.1 + 0.2)", "0x3e99999au"],
            ["0.1f * 0.7f / 0.3f", "0x3e6eeeeeu"],
            ["f32(5.3 % 0.7)", "0x3ecccccdu"],
            ["5.3f % 0.7f", "0x3eccccd6u"],
            ["sqrt(0.3f)", "0x3f0c378cu"],
            ["inverseSqrt(0.3f)", "0x3fe9b1e8u"],
            ["length(vec2f(0.3, 0.7))", "0x3f42f6bbu"],
            ["distance(vec2f(0.3, 0.7), vec2f())", "0x3f42f6bbu"],
            ["normalize(vec2f(0.3, 0.7)).y", "0x3f6b4d16u"],
            ["dot(vec2f(0.3, 0.7), vec2f(0.9, 0.1))", "0x3eae147bu"],
            ["fract(5.3f)", "0x3e9999a0u"],
            ["fma(4097f, 4097f, -16785408f)", "0x3f800000u"],
            ["degrees(0.3f)", "0x41898287u"],
            ["radians(33f)", "0x3f137207u"],
            // Which zero a host's `min` prefers cannot show.
            ["min(0.0f, -0.0f)", "0u"],
            ["max(-0.0f, 0.0f)", "0u"],
        ],
    );
}
