// WGSL's packing built-ins. `whole_name` is `name` with its vectors taken whole.

fn whole_pack4xU8(a: vec4u) -> u32 {
    return (a.x & 255u) | ((a.y & 255u) << 8u) | ((a.z & 255u) << 16u) | (a.w << 24u);
}

fn whole_pack4xI8(a: vec4i) -> u32 { return whole_pack4xU8(vec4u(a)); }
fn whole_pack4xU8Clamp(a: vec4u) -> u32 { return whole_pack4xU8(min(a, vec4(255u))); }
fn whole_pack4xI8Clamp(a: vec4i) -> u32 { return whole_pack4xI8(clamp(a, vec4(-128), vec4(127))); }
fn whole_unpack4xU8(a: u32) -> vec4u { return (vec4(a) >> vec4(0u, 8u, 16u, 24u)) & vec4(255u); }
fn whole_unpack4xI8(a: u32) -> vec4i { return (vec4(i32(a)) << vec4(24u, 16u, 8u, 0u)) >> vec4(24u); }
fn whole_dot4U8Packed(a: u32, b: u32) -> u32 { return dot(whole_unpack4xU8(a), whole_unpack4xU8(b)); }
fn whole_dot4I8Packed(a: u32, b: u32) -> i32 { return dot(whole_unpack4xI8(a), whole_unpack4xI8(b)); }

fn packed_halves(low: u32, high: u32) -> u32 { return (low & 0xffffu) | (high << 16u); }

// WGSL's own formula. `clamp` takes NaN to the low end.
fn packed_level(a: f32, low: f32, steps: f32) -> u32 {
    return u32(intrinsic_truncate(floor(0.5 + steps * clamp(a, low, 1.0))));
}

fn packed_byte_levels(a: vec4f, low: f32, steps: f32) -> u32 {
    return whole_pack4xU8(vec4(
        packed_level(a.x, low, steps), packed_level(a.y, low, steps),
        packed_level(a.z, low, steps), packed_level(a.w, low, steps),
    ));
}

fn whole_pack4x8snorm(a: vec4f) -> u32 { return packed_byte_levels(a, -1.0, 127.0); }
fn whole_pack4x8unorm(a: vec4f) -> u32 { return packed_byte_levels(a, 0.0, 255.0); }
fn whole_pack2x16snorm(a: vec2f) -> u32 { return packed_halves(packed_level(a.x, -1.0, 32767.0), packed_level(a.y, -1.0, 32767.0)); }
fn whole_pack2x16unorm(a: vec2f) -> u32 { return packed_halves(packed_level(a.x, 0.0, 65535.0), packed_level(a.y, 0.0, 65535.0)); }

fn whole_unpack4x8snorm(a: u32) -> vec4f { return vec4f(max(whole_unpack4xI8(a), vec4(-127))) / 127.0; }
fn whole_unpack4x8unorm(a: u32) -> vec4f { return vec4f(vec4i(whole_unpack4xU8(a))) / 255.0; }
fn whole_unpack2x16unorm(a: u32) -> vec2f { return vec2f(vec2i(vec2(a & 0xffffu, a >> 16u))) / 65535.0; }

fn whole_unpack2x16snorm(a: u32) -> vec2f {
    return vec2f(max(vec2i(vec2(a << 16u, a)) >> vec2(16u), vec2(-32767))) / 32767.0;
}

const F16_INFINITY = 0x7c00u;
const F16_NAN = 0x7e00u;
// The difference between the two formats' exponent biases, in place in an f32.
const F16_REBIAS = 112u << 23u;

// The nearest f16, ties to even, subnormals included. What is too large becomes infinite.
fn f16_bits(a: f32) -> u32 {
    let size = bitcast<u32>(abs(a));
    let normal = min((size - F16_REBIAS + 0xfffu + ((size >> 13u) & 1u)) >> 13u, F16_INFINITY);
    // Floats just above 1/2 are as far apart as subnormal f16s are, so the sum does the rounding.
    let subnormal = bitcast<u32>(abs(a) + 0.5) - bitcast<u32>(0.5f);
    let sign = (bitcast<u32>(a) >> 16u) & 0x8000u;
    return select(select(normal, subnormal, size < bitcast<u32>(0x1p-14f)) | sign, F16_NAN, intrinsic_is_nan(a));
}

// Only the low 16 bits count.
fn float_from_f16_bits(bits: u32) -> f32 {
    let size = bits & 0x7fffu;
    let normal = ((size << 13u) + F16_REBIAS) | select(0u, FLOAT_INFINITY, size >= F16_INFINITY);
    let float = select(bitcast<f32>(normal), times(f32(i32(size)), 0x1p-24f), size < 0x400u);
    return intrinsic_flush(flipped(float, bits << 16u));
}

fn whole_pack2x16float(a: vec2f) -> u32 { return packed_halves(f16_bits(a.x), f16_bits(a.y)); }
fn whole_unpack2x16float(a: u32) -> vec2f { return vec2(float_from_f16_bits(a), float_from_f16_bits(a >> 16u)); }
fn quantizeToF16_f32(a: f32) -> f32 { return float_from_f16_bits(f16_bits(a)); }
