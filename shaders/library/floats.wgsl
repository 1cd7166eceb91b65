// WGSL's float operations that need no polynomial, each with one answer for every input.

// A NaN is ignored unless both are NaN.
fn min_f32(a: f32, b: f32) -> f32 { return select(b, a, (a < b) | intrinsic_is_nan(b)); }
fn max_f32(a: f32, b: f32) -> f32 { return select(b, a, (a > b) | intrinsic_is_nan(b)); }
fn clamp_f32(a: f32, low: f32, high: f32) -> f32 { return min(max(a, low), high); }
fn saturate_f32(a: f32) -> f32 { return clamp(a, 0.0, 1.0); }

fn ceil_f32(a: f32) -> f32 { return -floor(-a); }
fn trunc_f32(a: f32) -> f32 { return select(floor(a), ceil(a), a < 0.0); }
fn fract_f32(a: f32) -> f32 { return a - floor(a); }
fn modf_f32(a: f32) -> vec2f { return vec2(a - trunc(a), trunc(a)); }
fn remainder_f32(a: f32, b: f32) -> f32 { return a - b * trunc(a / b); }

fn sign_f32(a: f32) -> f32 { return f32(a > 0.0) - f32(a < 0.0); }
fn step_f32(edge: f32, a: f32) -> f32 { return f32(edge <= a); }
fn fma_f32(a: f32, b: f32, c: f32) -> f32 { return a * b + c; }
fn mix_f32(a: f32, b: f32, blend: f32) -> f32 { return a * (1.0 - blend) + b * blend; }
fn inverseSqrt_f32(a: f32) -> f32 { return 1.0 / sqrt(a); }
fn degrees_f32(a: f32) -> f32 { return a * 57.29577951308232; }
fn radians_f32(a: f32) -> f32 { return a * 0.017453292519943295; }

fn smoothstep_f32(low: f32, high: f32, a: f32) -> f32 {
    let t = saturate((a - low) / (high - low));
    return t * t * (3.0 - 2.0 * t);
}

struct Frexp { fraction: f32, exponent: i32 }

// Zero, infinity and NaN come back as they are, with an exponent of zero.
fn frexp_f32(a: f32) -> Frexp {
    let bits = bitcast<u32>(a);
    let special = (a == 0.0) | intrinsic_not_finite(a);
    let fraction = bitcast<f32>((bits & 0x807fffffu) | 0x3f000000u);
    return Frexp(select(fraction, a, special), select(i32((bits >> 23u) & 255u) - 126, 0, special));
}

fn ldexp_f32(a: f32, power: i32) -> f32 {
    let bits = bitcast<u32>(a);
    let exponent = clamp(i32((bits >> 23u) & 255u) + clamp(power, -300, 300), 0, 255);
    let kept = select(0x807fffffu, 0x80000000u, (exponent == 0) | (exponent == 255));
    let scaled = bitcast<f32>((bits & kept) | (u32(exponent) << 23u));
    return intrinsic_flush(select(scaled, a, (a == 0.0) | intrinsic_not_finite(a)));
}

fn f32_from_bool(a: bool) -> f32 { return select(0.0, 1.0, a); }
fn bool_from_f32(a: f32) -> bool { return a != 0.0; }

// Each half converts exactly, so only the sum rounds.
fn f32_from_u32(a: u32) -> f32 {
    return intrinsic_assume_normal(intrinsic_raw_product(f32(i32(a >> 16u)), 65536.0) + f32(i32(a & 0xffffu)));
}

// Out of range, these give the nearest value that is both a float and an integer. NaN gives 0.
fn i32_from_f32(a: f32) -> i32 {
    return intrinsic_truncate(clamp(select(a, 0.0, intrinsic_is_nan(a)), -2147483648.0, 2147483520.0));
}

fn u32_from_f32(a: f32) -> u32 {
    let size = clamp(a, 0.0, 4294967040.0);
    let large = size >= 2147483648.0;
    return u32(intrinsic_truncate(select(size, size - 2147483648.0, large))) | select(0u, 0x80000000u, large);
}

fn cross_product(a: vec3f, b: vec3f) -> vec3f { return a.yzx * b.zxy - a.zxy * b.yzx; }
fn face_forward(normal: f32, facing: f32) -> f32 { return select(-normal, normal, facing < 0.0); }

struct Refraction { blocked: bool, along_normal: f32 }

fn refraction(cosine: f32, ratio: f32) -> Refraction {
    let k = 1.0 - ratio * ratio * (1.0 - cosine * cosine);
    return Refraction(k < 0.0, ratio * cosine + sqrt(k));
}
