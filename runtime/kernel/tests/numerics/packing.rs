//! The packing built-ins follow WGSL's formulas.

use crate::formula::{Caller, formula};
use crate::sampler::{Sampler, edge_floats};

/// Checks `call`, whose parameter `a` takes `N` words, on words from `draw`.
fn check<const N: usize>(
    (parameter, result, call): (&str, &str, &str),
    draw: fn(&mut Sampler) -> u32,
    expected: impl Fn([u32; N]) -> Vec<u32>,
) {
    let kernel = formula(&format!("a: {parameter}"), result, call);
    let (mut caller, mut sampler) = (Caller::new(&kernel), Sampler(1));
    for _ in 0..5000 {
        let words = std::array::from_fn(|_| draw(&mut sampler));
        assert_eq!(caller.words(&words), expected(words), "{call} of {words:x?}");
    }
}

fn integer_of_any_size(sampler: &mut Sampler) -> u32 {
    (sampler.word() as i32 >> sampler.below(32)) as u32
}

fn float_near_the_range(sampler: &mut Sampler) -> u32 {
    let special = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 0.0, 0.5, -0.5, 1.0, -1.0];
    let ordinary = sampler.between(-1.2, 1.2) as f32;
    special.get(sampler.below(64) as usize).unwrap_or(&ordinary).to_bits()
}

fn bytes(bytes: [u8; 4]) -> Vec<u32> {
    vec![u32::from_le_bytes(bytes)]
}

fn halves([low, high]: [u16; 2]) -> Vec<u32> {
    vec![u32::from(low) + u32::from(high) * 65536]
}

#[test]
fn integers_pack_into_bytes() {
    let draw = integer_of_any_size;
    check(("vec4u", "u32", "pack4xU8(a)"), draw, |a| bytes(a.map(|a| a as u8)));
    check(("vec4i", "u32", "pack4xI8(a)"), draw, |a| bytes(a.map(|a| a as u8)));
    check(("vec4u", "u32", "pack4xU8Clamp(a)"), draw, |a| bytes(a.map(|a| a.min(255) as u8)));
    check(("vec4i", "u32", "pack4xI8Clamp(a)"), draw, |a| {
        bytes(a.map(|a| (a as i32).clamp(-128, 127) as u8))
    });
}

#[test]
fn bytes_unpack_and_multiply() {
    let unsigned = |a: u32| a.to_le_bytes().map(u32::from);
    let signed = |a: u32| a.to_le_bytes().map(|byte| byte as i8 as u32);
    let dot = |a: [u32; 4], b: [u32; 4]| {
        vec![(0..4).map(|at| a[at] as i32 * b[at] as i32).sum::<i32>() as u32]
    };
    check(("u32", "vec4u", "unpack4xU8(a)"), Sampler::word, |[a]| unsigned(a).into());
    check(("u32", "vec4i", "unpack4xI8(a)"), Sampler::word, |[a]| signed(a).into());
    check(("vec2u", "u32", "dot4U8Packed(a.x, a.y)"), Sampler::word, |[a, b]| {
        dot(unsigned(a), unsigned(b))
    });
    check(("vec2u", "i32", "dot4I8Packed(a.x, a.y)"), Sampler::word, |[a, b]| {
        dot(signed(a), signed(b))
    });
}

#[test]
fn floats_pack_into_levels() {
    let level = |a: u32, low: f32, steps: f32| {
        (0.5 + steps * f32::from_bits(a).max(low).min(1.0)).floor() as i32
    };
    let draw = float_near_the_range;
    check(("vec4f", "u32", "pack4x8snorm(a)"), draw, |a| {
        bytes(a.map(|a| level(a, -1.0, 127.0) as u8))
    });
    check(("vec4f", "u32", "pack4x8unorm(a)"), draw, |a| {
        bytes(a.map(|a| level(a, 0.0, 255.0) as u8))
    });
    check(("vec2f", "u32", "pack2x16snorm(a)"), draw, |a| {
        halves(a.map(|a| level(a, -1.0, 32767.0) as u16))
    });
    check(("vec2f", "u32", "pack2x16unorm(a)"), draw, |a| {
        halves(a.map(|a| level(a, 0.0, 65535.0) as u16))
    });
}

#[test]
fn levels_unpack_into_floats() {
    let share = |level: f32, steps: f32| (level / steps).max(-1.0).to_bits();
    let split = |a: u32| [a as u16, (a >> 16) as u16];
    let draw = |sampler: &mut Sampler| integer_of_any_size(sampler).rotate_right(sampler.below(32));
    check(("u32", "vec4f", "unpack4x8snorm(a)"), draw, |[a]| {
        a.to_le_bytes().map(|byte| share((byte as i8).into(), 127.0)).into()
    });
    check(("u32", "vec4f", "unpack4x8unorm(a)"), draw, |[a]| {
        a.to_le_bytes().map(|byte| share(byte.into(), 255.0)).into()
    });
    check(("u32", "vec2f", "unpack2x16snorm(a)"), draw, |[a]| {
        split(a).map(|half| share((half as i16).into(), 32767.0)).into()
    });
    check(("u32", "vec2f", "unpack2x16unorm(a)"), draw, |[a]| {
        split(a).map(|half| share(half.into(), 65535.0)).into()
    });
}

const F16_INFINITY: u32 = 0x7c00;
const F16_SIGN: u32 = 0x8000;

/// The size of an f16. Infinity's bits give 65536, the value that would come next.
fn f16_size(bits: u32) -> f32 {
    let (exponent, fraction) = ((bits >> 10) as i32, (bits % 1024) as f32 / 1024.0);
    if exponent == 0 {
        fraction * 2f32.powi(-14)
    } else {
        (1.0 + fraction) * 2f32.powi(exponent - 15)
    }
}

#[test]
fn every_f16_unpacks_to_its_value() {
    let kernel = formula("a: u32", "vec2u", "bitcast<vec2u>(unpack2x16float(a))");
    let mut caller = Caller::new(&kernel);
    for bits in 0..F16_SIGN {
        let expected = match bits {
            ..F16_INFINITY => [f16_size(bits), 0.0 - f16_size(bits)],
            F16_INFINITY => [f32::INFINITY, f32::NEG_INFINITY],
            _ => [f32::NAN; 2],
        };
        assert_eq!(caller.words(&[bits | (bits | F16_SIGN) << 16]), expected.map(f32::to_bits));
    }
}

#[test]
fn floats_pack_to_the_nearest_f16_with_ties_to_even() {
    let kernel = formula("a: f32", "u32", "pack2x16float(vec2(a, -a))");
    let mut caller = Caller::new(&kernel);
    let mut expect = |size: f32, bits: u32| {
        assert_eq!(caller.words(&[size.to_bits()]), [bits | (bits | F16_SIGN) << 16], "{size}");
    };
    for below in 0..F16_INFINITY {
        let halfway = (f16_size(below) + f16_size(below + 1)) / 2.0;
        expect(halfway.next_down(), below);
        expect(halfway, below + below % 2);
        expect(halfway.next_up(), below + 1);
        expect(f16_size(below + 1), below + 1);
    }
    expect(f32::MAX, F16_INFINITY);
    expect(f32::INFINITY, F16_INFINITY);
    assert_eq!(caller.words(&[0]), [0]);
    assert_eq!(caller.words(&[f32::NAN.to_bits()]), [0x7e00_7e00]);
}

#[test]
fn quantizing_is_packing_and_unpacking() {
    let both = "bitcast<vec2u>(vec2(quantizeToF16(a), unpack2x16float(pack2x16float(vec2(a))).y))";
    let kernel = formula("a: f32", "vec2u", both);
    let mut caller = Caller::new(&kernel);
    for a in edge_floats() {
        let results = caller.words(&[a.to_bits()]);
        assert_eq!(results[0], results[1], "{a}");
    }
    assert_eq!(caller.float([0.1]), 1638.0 / 16384.0);
}
