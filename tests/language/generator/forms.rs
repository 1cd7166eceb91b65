//! The operators and built-ins, as patterns.
//!
//! In a pattern, `$` and a letter is an operand: `T` has the result's scalar type, and `B`, `U`,
//! `I`, `F` and `X` are `bool`, `u32`, `i32`, `f32` and `Fixed`. A capital is never a
//! const-expression, which naga would refuse if it overflowed. A digit after the letter is the
//! width, `n` is a width shared within the pattern, and otherwise the width is the result's.
//! `@` names such a type. An OR with zero hides a vector's literal parts from naga, which refuses
//! one that is a divisor of zero or too long a shift.

use super::Dialect;
use super::types::Scalar;

#[rustfmt::skip]
const ANY: &[&str] = &["select($t, $t, $B)", "select($T, $t, $B1)"];

#[rustfmt::skip]
const INTEGER: &[&str] = &[
    "($T + $t)", "($t - $T)", "($T - $t)", "($T * $t)", "($T * $t1)",
    "($T / ($T | @T()))", "($t % ($T | @T()))",
    "($T / ($t | @T(1)))", "($T % ($t | @T(1)))", "($T / @T(8))", "($T % @T(6))", "($T & $t)",
    "($T | $t)", "($t ^ $T)", "(~$T)", "($T << ($u & @U(31)))", "($T >> ($u & @U(31)))",
    "abs($T)", "min($T, $t)", "max($t, $T)", "clamp($t, $T, $t)", "countOneBits($T)",
    "countLeadingZeros($T)", "countTrailingZeros($T)", "firstLeadingBit($T)",
    "firstTrailingBit($T)", "reverseBits($T)", "extractBits($T, $U1 % 36u, $u1 % 36u)",
    "insertBits($T, $t, $u1 % 36u, $U1 % 36u)", "@T($B)", "@T($U)", "@T($I)", "bitcast<@T>($U)",
    "bitcast<@T>($I)",
];

#[rustfmt::skip]
const BOOLEAN: &[&str] = &[
    "($U < $u)", "($u <= $U)", "($I > $i)", "($I >= $i)", "($I < $i)", "($U % @U(3) == @U(0))",
    "(($U & @U(4)) != @U(0))", "($I == $i)", "(!$B)", "($B & $b)", "($b | $B)", "($B == $b)",
    "($B != $B)", "@B($U)", "@B($I)",
];

#[rustfmt::skip]
const FLOAT: &[&str] = &[
    "($T + $t)", "($T + $T)", "($T - $t)", "($t - $T)", "($T * $t)", "($T * $T)", "($t1 * $T)",
    "($T * $t + $t)", "($t / $T)", "($T / $T1)", "($T / 3.0)", "($T / 0.25)", "($t % $T)", "(-$T)",
    "abs($T)", "min($T, $t)", "max($t, $T)", "clamp($t, $T, $t)", "saturate($T)", "floor($T)",
    "ceil($T)", "round($T)", "trunc($T)", "fract($T)", "sign($T)", "step($t, $T)", "sqrt($T)",
    "inverseSqrt($T)", "fma($T, $t, $t)", "mix($t, $t, $T)", "mix($T, $t, $t1)",
    "smoothstep($T, $t, $t)", "degrees($T)", "radians($T)", "modf($T).fract", "modf($T).whole",
    "frexp($T).fract", "ldexp($T, $I % 200)", "ldexp($t, $I)", "quantizeToF16($T)", "sin($t)",
    "cos($t)", "tan($t)", "asin($t)", "acos($t)", "atan($t)", "atan2($t, $t)", "sinh($t)",
    "cosh($t)", "tanh($t)", "asinh($t)", "acosh($t)", "atanh($t)", "exp($t)", "exp2($t)", "log($t)",
    "log2($t)", "pow($t, $t)", "@T($U)", "@T($I)", "@T($B)", "@T($X)", "bitcast<@T>($U)",
];

/// Every `Fixed` stays within 30,000, so that none of these overflows.
#[rustfmt::skip]
const FIXED: &[&str] = &[
    "clamp($T + $t, @T(-3e4), @T(3e4))", "clamp($t - $T, @T(-3e4), @T(3e4))",
    "clamp($T * $t, @T(-3e4), @T(3e4))", "clamp($t / max(abs($T), @T(1e-3)), @T(-3e4), @T(3e4))",
    "($t % max($T, @T(1e-3)))", "clamp(fma($T, $t, $t), @T(-3e4), @T(3e4))",
    "mix($t, $t, fract($T))", "(-$T)", "abs($T)", "min($T, $t)", "max($T, $t)", "saturate($T)",
    "floor($T)", "ceil($T)", "round($T)", "trunc($T)", "fract($T)", "sign($T)", "step($T, $t)",
    "@T($I % 30000)", "@T($U % 30000u)", "@T($B)", "@T(clamp($F, @F(-3e4), @F(3e4)))",
];

/// Every pattern that gives `width` scalars of one type.
#[rustfmt::skip]
pub fn forms(scalar: Scalar, width: usize, dialect: Dialect) -> Vec<&'static str> {
    use Scalar::*;
    let mut forms = ANY.to_vec();
    forms.extend(match scalar { Bool => BOOLEAN, U32 | I32 => INTEGER, F32 => FLOAT, Fixed => FIXED });
    forms.extend::<&[&str]>(match (scalar, width) {
        (Bool, 1) => &[
            "($B && $b)", "($B && $B)", "($B || $B)", "($b || $B)", "all($Bn)", "any($Bn)",
        ],
        (U32, 1) => &[
            "dot($Tn, $tn)", "pack4xU8($U4)", "pack4xI8($I4)", "pack4xU8Clamp($U4)",
            "pack4xI8Clamp($I4)", "dot4U8Packed($U, $u)",
        ],
        (I32, 1) => &["dot($Tn, $tn)", "dot4I8Packed($U, $u)", "(-$T)", "sign($T)"],
        (U32, 4) => &["unpack4xU8($U1)"],
        (I32, 4) => &["unpack4xI8($U1)"],
        (I32, _) => &["(-$T)", "sign($T)"],
        _ => &[],
    });
    forms.extend::<&[&str]>(match width {
        1 => &["$Tn.y"],
        2 => &["@T($T1)", "$Tn.yx", "$T4.ab"],
        3 => &["@T($T1)", "$Tn.yxy", "@T($T2, $t1)"],
        _ => &["@T($T1)", "$T3.zzxy", "@T($t1, $T2, $t1)"],
    });
    if dialect == Dialect::Integers {
        return forms;
    }
    forms.extend::<&[&str]>(match scalar {
        Bool => &[
            "($F < $f)", "($F <= $f)", "($F > $F)", "($f >= $F)", "($F == $f)", "($F != $F)",
            "@B($F)", "($X < $x)", "($X >= $x)", "($X == $x)", "@B($X)",
        ],
        U32 | I32 => &[
            "@T($F)", "@T($F * 100.0)", "@T($X)", "bitcast<@T>($F)", "@T(frexp($F).exp)",
            "($T << ($U | @U()))", "($T >> ($U | @U()))",
        ],
        F32 if width > 1 => &[
            "normalize($T)", "reflect($T, $t)", "refract($T, $t, $t1)", "faceForward($t, $T, $t)",
        ],
        _ => &[],
    });
    forms.extend::<&[&str]>(match (scalar, width) {
        (U32, 1) => &[
            "pack4x8snorm($F4)", "pack4x8unorm($F4)", "pack2x16snorm($F2)", "pack2x16unorm($F2)",
            "pack2x16float($F2)", "rand_u32()", "rand_below($u | 1u)",
            "rand_geometric(clamp($F, 1e-9, 1.0))", "rand_poisson(clamp($F, 0.0, 1e9))",
            "rand_binomial($u, saturate($F))", "shuffled($U % 77u, 77u)",
            "rand_categorical_3(array(saturate($F), 0.25, saturate($F)))",
        ],
        (F32, 1) => &[
            "dot($Tn, $tn)", "length($Tn)", "length($T)", "distance($Tn, $tn)", "expm1($t)",
            "log1p($t)", "rand()", "rand_normal()", "rand_exponential(clamp($F, 1e-9, 1e9))",
            "rand_gamma(clamp($F, 0.01, 1e6), 2.0)",
        ],
        (F32, 2) => &[
            "unpack2x16snorm($U1)", "unpack2x16unorm($U1)", "unpack2x16float($U1)", "rand_unit2()",
        ],
        (F32, 3) => &["cross($T, $t)", "rand_unit3()"],
        (F32, 4) => &["unpack4x8snorm($U1)", "unpack4x8unorm($U1)"],
        _ => &[],
    });
    if dialect == Dialect::Faulty {
        forms.extend::<&[&str]>(match (scalar, width) {
            (Fixed, _) => &["@T($F)", "@T($U)", "($t / $T)", "($T * $T * $T)"],
            (U32, 1) => &["rand_below($U)"],
            _ => &[],
        });
    }
    forms
}
