//! Whatever WGSL leaves open has the one answer that docs/numerics.md lists, on every executor.

use crate::examples::assert_same_bits;

#[test]
fn shift_counts_are_taken_modulo_32() {
    assert_same_bits(
        "",
        &[
            ["1u << (none + 32u)", "1u"],
            ["(none + 3u) << (none + 33u)", "6u"],
            ["0x80000000u >> (none + 63u)", "1u"],
            ["-8i >> (none + 33u)", "-4i"],
            ["-8i >> (none - 1u)", "-1i"],
            ["extractBits(~none, none + 30u, none + 9u)", "3u"],
            ["insertBits(none, ~none, none + 40u, none + 9u)", "0u"],
        ],
    );
}

#[test]
fn conversions_saturate_and_round_to_even() {
    assert_same_bits(
        "",
        &[
            ["i32(one * 3e9)", "2147483520i"],
            ["i32(one * -3e9)", "0x80000000u"],
            ["i32(one / zero)", "2147483520i"],
            ["i32(zero / zero)", "0i"],
            ["i32(one * -1.9)", "-1i"],
            ["u32(one * 5e9)", "4294967040u"],
            ["u32(one * 3e9)", "3000000000u"],
            ["u32(-one)", "0u"],
            ["u32(zero / zero)", "0u"],
            ["f32(none + 16777217u)", "16777216f"],
            ["f32(none + 16777219u)", "16777220f"],
            ["f32(~none)", "4294967296f"],
            ["f32(i32(none) - 16777219)", "-16777220f"],
        ],
    );
}

#[test]
fn division_by_zero_has_an_answer() {
    assert_same_bits(
        "fn least(none: u32) -> i32 { return i32(none + 0x80000000u); }",
        &[
            ["7u / none", "7u"],
            ["7u % none", "0u"],
            ["-7i / i32(none)", "-7i"],
            ["-7i % i32(none)", "0i"],
            ["least(none) / i32(~none)", "0x80000000u"],
            ["least(none) % i32(~none)", "0i"],
            ["abs(least(none))", "0x80000000u"],
            ["one / zero", "0x7f800000u"],
            ["-one / zero", "0xff800000u"],
            ["zero / zero", "0x7fc00000u"],
            ["one % zero", "0x7fc00000u"],
        ],
    );
}

#[test]
fn nan_is_unordered_and_ignored_by_min_and_max() {
    assert_same_bits(
        "",
        &[
            ["min(zero / zero, one)", "1f"],
            ["min(one, zero / zero)", "1f"],
            ["max(zero / zero, one)", "1f"],
            ["max(one, zero / zero)", "1f"],
            ["clamp(zero / zero, one, 2.0)", "1f"],
            ["clamp(zero, 3.0 * one, 2.0)", "2f"],
            ["sign(zero / zero)", "0f"],
            ["u32(zero / zero < one)", "0u"],
            ["u32(zero / zero <= one)", "0u"],
            ["u32(zero / zero > one)", "0u"],
            ["u32(zero / zero >= one)", "0u"],
            ["u32(zero / zero == zero / zero)", "0u"],
            ["u32(zero / zero != zero / zero)", "1u"],
        ],
    );
}

#[test]
fn every_nan_has_the_same_bits() {
    let nans = [
        "sqrt(-one)",
        "-(zero / zero)",
        "one / zero - one / zero",
        "one / zero * 0.0",
        "log(-one)",
        "bitcast<f32>(~none)",
        "bitcast<f32>(none + 0x7f800001u)",
        "normalize(vec2(zero)).x",
    ];
    assert_same_bits("", &nans.map(|nan| [nan, "0x7fc00000u"]));
}

#[test]
fn there_is_no_negative_zero_and_nothing_tiny() {
    let zeros = [
        "-zero",
        "-0.0f",
        "-one * zero",
        "zero / -one",
        "-one / (one / zero)",
        "round(one * -0.25)",
        "ceil(one * -0.25)",
        "trunc(one * -0.25)",
        "-one % one",
        "sin(-zero)",
        "bitcast<f32>(none + 0x80000000u)",
        "bitcast<f32>(none + 0x0fffffffu)",
        "unpack2x16float(none + 0x8000u).x",
        "one * -1e-20 * 1e-20",
    ];
    assert_same_bits("", &zeros.map(|zero| [zero, "0u"]));
}

/// A driver may take such a choice for float arithmetic, and lose the sign of its zero.
#[test]
fn a_choice_between_constants_keeps_their_bits() {
    assert_same_bits(
        "fn stored(none: u32) -> u32 {
            var cells: array<u32, 60>;
            if none == 1u { cells[3] = 0xbf800000u; }
            return cells[3];
        }",
        &[
            ["select(0u, 0xbf800000u, none == 1u)", "0u"],
            ["select(0xbf800000u, 0u, none != 2u)", "0u"],
            ["select(0x80000000u, 0x3f800000u, none == 3u)", "0x80000000u"],
            ["select(1u, 0xbf800001u, none == 4u) - 1u", "0u"],
            ["u32(none == 5u) * 0xbf800000u", "0u"],
            ["select(0.0, -1.0, none == 6u)", "0u"],
            ["stored(none)", "0u"],
        ],
    );
}
