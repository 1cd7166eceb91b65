//! Lanes as one AVX-512 register.
//!
//! Nothing here may be called on a CPU below the level x86-64-v4.

use std::arch::x86_64::*;

use super::derived::{pack, unpack};

pub const LANES: usize = 16;
/// A word in each lane.
pub type Words = __m512i;
/// A bit for each lane.
pub type Mask = __mmask16;

macro_rules! lanewise {
    ($gives:ty: $($name:ident($($operand:ident),*) = $result:expr;)*) => {$(
        #[inline(always)]
        pub fn $name($($operand: Words),*) -> $gives {
            // SAFETY: the CPU has AVX-512, and these operations touch no memory.
            unsafe { $result }
        }
    )*};
}

macro_rules! floats {
    ($operation:expr, $($operand:expr),*) => {
        _mm512_castps_si512($operation($(_mm512_castsi512_ps($operand)),*))
    };
}

macro_rules! compare_floats {
    ($test:ident, $a:expr, $b:expr) => {
        _mm512_cmp_ps_mask::<$test>(_mm512_castsi512_ps($a), _mm512_castsi512_ps($b))
    };
}

lanewise! { Words:
    leading_zeros(a) = _mm512_lzcnt_epi32(a);
    int_to_float(a) = _mm512_castps_si512(_mm512_cvtepi32_ps(a));
    float_to_int(a) = _mm512_cvttps_epi32(_mm512_castsi512_ps(a));
    flush(a) = _mm512_maskz_mov_epi32(_mm512_test_epi32_mask(a, _mm512_set1_epi32(0x7000_0000)), a);
    sqrt(a) = floats!(_mm512_sqrt_ps, a);
    floor(a) = floats!(_mm512_roundscale_ps::<{ _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC }>, a);
    round(a) = floats!(_mm512_roundscale_ps::<{ _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC }>, a);
    add(a, b) = _mm512_add_epi32(a, b);
    sub(a, b) = _mm512_sub_epi32(a, b);
    mul(a, b) = _mm512_mullo_epi32(a, b);
    mul_high(a, b) = {
        let even = _mm512_srli_epi64::<32>(_mm512_mul_epu32(a, b));
        let odd = _mm512_mul_epu32(_mm512_srli_epi64::<32>(a), _mm512_srli_epi64::<32>(b));
        _mm512_mask_blend_epi32(0xaaaa, even, odd)
    };
    and(a, b) = _mm512_and_si512(a, b);
    or(a, b) = _mm512_or_si512(a, b);
    xor(a, b) = _mm512_xor_si512(a, b);
    shift_left(a, b) = _mm512_sllv_epi32(a, _mm512_and_si512(b, _mm512_set1_epi32(31)));
    shift_right(a, b) = _mm512_srlv_epi32(a, _mm512_and_si512(b, _mm512_set1_epi32(31)));
    shift_right_signed(a, b) = _mm512_srav_epi32(a, _mm512_and_si512(b, _mm512_set1_epi32(31)));
    min(a, b) = _mm512_min_epu32(a, b);
    max(a, b) = _mm512_max_epu32(a, b);
    min_signed(a, b) = _mm512_min_epi32(a, b);
    max_signed(a, b) = _mm512_max_epi32(a, b);
    float_add(a, b) = floats!(_mm512_add_ps, a, b);
    float_sub(a, b) = floats!(_mm512_sub_ps, a, b);
    float_mul(a, b) = floats!(_mm512_mul_ps, a, b);
    float_div(a, b) = floats!(_mm512_div_ps, a, b);
    float_min(a, b) = floats!(_mm512_min_ps, a, b);
    float_max(a, b) = floats!(_mm512_max_ps, a, b);
    zip_low(a, b) = _mm512_unpacklo_epi32(a, b);
    zip_high(a, b) = _mm512_unpackhi_epi32(a, b);
    rough_multiply_add(a, b, c) = floats!(_mm512_fmadd_ps, a, b, c);
}

lanewise! { Mask:
    equal(a, b) = _mm512_cmpeq_epi32_mask(a, b);
    less(a, b) = _mm512_cmplt_epu32_mask(a, b);
    less_signed(a, b) = _mm512_cmplt_epi32_mask(a, b);
    is_nan(a) = compare_floats!(_CMP_UNORD_Q, a, a);
    float_not_less(a, b) = compare_floats!(_CMP_NLT_UQ, a, b);
    float_equal(a, b) = compare_floats!(_CMP_EQ_OQ, a, b);
    float_less(a, b) = compare_floats!(_CMP_LT_OQ, a, b);
    float_less_equal(a, b) = compare_floats!(_CMP_LE_OQ, a, b);
}

#[inline(always)]
pub fn not(a: Mask) -> Mask {
    !a
}

#[inline(always)]
pub fn both(a: Mask, b: Mask) -> Mask {
    a & b
}

#[inline(always)]
pub fn either(a: Mask, b: Mask) -> Mask {
    a | b
}

#[inline(always)]
pub fn differ(a: Mask, b: Mask) -> Mask {
    a ^ b
}

#[inline(always)]
pub fn select(condition: Mask, yes: Words, no: Words) -> Words {
    // SAFETY: the CPU has AVX-512.
    unsafe { _mm512_mask_blend_epi32(condition, no, yes) }
}

#[inline(always)]
pub fn only(condition: Mask, a: Words) -> Words {
    select(condition, a, pack([0; LANES]))
}

/// The vector that has these words in each four lanes.
#[inline(always)]
pub fn join_quads<'a>(quad: impl Fn(usize) -> &'a [u32; 4]) -> Words {
    pack(*[*quad(0), *quad(1), *quad(2), *quad(3)].as_flattened().first_chunk().unwrap())
}

#[inline(always)]
pub fn mask(holds: bool) -> Mask {
    Mask::from(holds).wrapping_neg()
}

/// A bit for each lane, the first lane's lowest.
#[inline(always)]
pub fn bits(mask: Mask) -> u32 {
    mask.into()
}

#[inline(always)]
pub fn any(mask: Mask) -> bool {
    mask != 0
}

/// The least word in any lane.
#[inline(always)]
pub fn least(words: Words) -> u32 {
    // SAFETY: the CPU has AVX-512.
    unsafe { _mm512_reduce_min_epu32(words) }
}

#[inline(always)]
pub fn opaque<T>(words: T) -> T {
    words
}

#[inline(always)]
pub fn abreast(words: Words) -> Words {
    words
}

/// Puts the chosen words at the start of `to`, and anything after them.
#[inline(always)]
pub fn compress(to: &mut [u32; LANES], words: Words, chosen: u32) {
    // Zen 4 is very slow at the form that compresses straight to memory. Merging into `words`,
    // rather than zeroing, keeps the compiler from choosing it.
    // SAFETY: the CPU has AVX-512.
    *to = unpack(unsafe { _mm512_mask_compress_epi32(words, chosen as Mask, words) });
}

/// Each lane's word of `from`, or its last word where the index is beyond it.
#[inline(always)]
pub fn look_up(from: &[u32], index: Words) -> Words {
    assert!(!from.is_empty());
    let index = min(index, pack([(from.len() - 1).min(i32::MAX as usize) as u32; LANES]));
    // SAFETY: the CPU has AVX-512, and each index is within `from`, also when read as signed.
    unsafe { _mm512_i32gather_epi32::<4>(index, from.as_ptr().cast()) }
}

/// As [`look_up`], for the bytes of `from`.
#[inline(always)]
pub fn look_up_bytes(from: &[u32], index: Words) -> Words {
    let index = min(index, pack([(4 * from.len() - 1) as u32; LANES]));
    let words = look_up(from, shift_right(index, pack([2; LANES])));
    and(shift_right(words, shift_left(index, pack([3; LANES]))), pack([255; LANES]))
}
