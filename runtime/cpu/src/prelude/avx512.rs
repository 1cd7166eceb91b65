//! Lanes as one or two AVX-512 registers. As with AVX2, two independent halves keep the CPU busy.
//!
//! Nothing here may be called on a CPU below the level x86-64-v4.

use std::arch::asm;
use std::arch::x86_64::*;

use super::REGISTERS;
use super::derived::{splat, unpack};

pub const LANES: usize = 16 * REGISTERS;
/// A word in each lane.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Words([__m512i; REGISTERS]);
/// A bit for each lane of the first register, and of the last.
#[derive(Clone, Copy)]
pub struct Mask(__mmask16, __mmask16);

impl Words {
    /// Takes the first `REGISTERS` of the two.
    #[inline(always)]
    fn of(low: __m512i, high: __m512i) -> Self {
        #[repr(C)]
        union Halves {
            both: [__m512i; 2],
            used: Words,
        }
        // SAFETY: `both` covers `used`.
        unsafe { Halves { both: [low, high] }.used }
    }
}

macro_rules! lanewise {
    ($gives:ident: $($name:ident($($operand:ident $(: $mask:ident)?),*) = $result:expr;)*) => {$(
        #[inline(always)]
        #[allow(unused_unsafe, reason = "masks are plain integers")]
        pub fn $name($($operand: lanewise!(@type $($mask)?)),*) -> $gives {
            // SAFETY: the CPU has AVX-512, and these operations touch no memory.
            unsafe {
                let low = { $(let $operand = lanewise!(@low $operand $($mask)?);)* $result };
                let high = { $(let $operand = lanewise!(@high $operand $($mask)?);)* $result };
                lanewise!(@join $gives)(low, high)
            }
        }
    )*};
    (@type) => { Words };
    (@type Mask) => { Mask };
    (@join Words) => { Words::of };
    (@join Mask) => { Mask };
    (@low $words:ident) => { $words.0[0] };
    (@low $mask:ident Mask) => { $mask.0 };
    (@high $words:ident) => { $words.0[REGISTERS - 1] };
    (@high $mask:ident Mask) => { $mask.1 };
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
    select(condition: Mask, yes, no) = _mm512_mask_blend_epi32(condition, no, yes);
    only(condition: Mask, a) = _mm512_maskz_mov_epi32(condition, a);
    add_where(condition: Mask, sum, term) = masked_add(condition, sum, term);
    float_add_where(condition: Mask, sum, term) = masked_float_add(condition, sum, term);
    finite_add_where(condition: Mask, sum, term) = masked_float_add(condition, sum, term);
}

lanewise! { Mask:
    equal(a, b) = _mm512_cmpeq_epi32_mask(a, b);
    less(a, b) = _mm512_cmplt_epu32_mask(a, b);
    less_signed(a, b) = _mm512_cmplt_epi32_mask(a, b);
    not_equal(a, b) = _mm512_cmpneq_epi32_mask(a, b);
    not_less(a, b) = _mm512_cmpge_epu32_mask(a, b);
    not_less_signed(a, b) = _mm512_cmpge_epi32_mask(a, b);
    is_nan(a) = compare_floats!(_CMP_UNORD_Q, a, a);
    float_not_less(a, b) = compare_floats!(_CMP_NLT_UQ, a, b);
    float_equal(a, b) = compare_floats!(_CMP_EQ_OQ, a, b);
    float_less(a, b) = compare_floats!(_CMP_LT_OQ, a, b);
    float_less_equal(a, b) = compare_floats!(_CMP_LE_OQ, a, b);
    not(a: Mask) = !a;
    both(a: Mask, b: Mask) = a & b;
    either(a: Mask, b: Mask) = a | b;
    differ(a: Mask, b: Mask) = a ^ b;
}

/// Left to itself, LLVM adds in every lane and then blends.
#[inline]
#[target_feature(enable = "avx512f")]
fn masked_add(lanes: __mmask16, mut sum: __m512i, term: __m512i) -> __m512i {
    // SAFETY: it touches only these registers.
    unsafe {
        asm!("vpaddd {0}{{{1}}}, {0}, {2}", inout(zmm_reg) sum, in(kreg) lanes, in(zmm_reg) term,
            options(pure, nomem, nostack, preserves_flags));
    }
    sum
}

/// A product with one is exact, and the multipliers are mostly idler than the adders.
#[inline]
#[target_feature(enable = "avx512f")]
fn masked_float_add(lanes: __mmask16, mut sum: __m512i, term: __m512i) -> __m512i {
    // SAFETY: it touches only these registers.
    unsafe {
        asm!("vfmadd231ps {0}{{{1}}}, {2}, {3}", inout(zmm_reg) sum, in(kreg) lanes, in(zmm_reg) term,
            in(zmm_reg) _mm512_set1_ps(1.0), options(pure, nomem, nostack, preserves_flags));
    }
    sum
}

/// The vector that has these words in each four lanes.
#[inline(always)]
pub fn join_quads<'a>(quad: impl Fn(usize) -> &'a [u32; 4]) -> Words {
    #[inline(always)]
    fn join(quads: [&[u32; 4]; 4]) -> __m512i {
        let [a, b, c, d] = [quads[0].as_ptr(), quads[1].as_ptr(), quads[2].as_ptr(), quads[3].as_ptr()];
        // SAFETY: the CPU has AVX-512, and each load is of four words.
        unsafe {
            let (low, high) = (_mm256_loadu2_m128i(b.cast(), a.cast()), _mm256_loadu2_m128i(d.cast(), c.cast()));
            _mm512_inserti64x4::<1>(_mm512_castsi256_si512(low), high)
        }
    }
    let last = LANES / 4 - 1;
    let high = [quad(last - 3), quad(last - 2), quad(last - 1), quad(last)];
    Words::of(join([quad(0), quad(1), quad(2), quad(3)]), join(high))
}

#[inline(always)]
pub fn mask(holds: bool) -> Mask {
    let half = __mmask16::from(holds).wrapping_neg();
    Mask(half, half)
}

/// A bit for each lane, the first lane's lowest.
#[inline(always)]
pub fn bits(mask: Mask) -> u32 {
    u32::from(mask.0) | u32::from(mask.1) << (LANES - 16)
}

#[inline(always)]
pub fn any(mask: Mask) -> bool {
    mask.0 | mask.1 != 0
}

/// The least word in any lane.
#[inline(always)]
pub fn least(words: Words) -> u32 {
    // SAFETY: the CPU has AVX-512.
    unsafe { _mm512_reduce_min_epu32(_mm512_min_epu32(words.0[0], words.0[REGISTERS - 1])) }
}

#[inline(always)]
pub fn opaque(words: Words) -> Words {
    words
}

#[inline(always)]
pub fn abreast(words: Words) -> Words {
    words
}

/// Puts the chosen words at the start of `to`, and anything after them.
#[inline(always)]
pub fn compress(to: &mut [u32; LANES], words: Words, chosen: u32) {
    for half in 0..REGISTERS {
        let choice = (chosen >> (16 * half)) as __mmask16;
        let (place, half) = (half as u32 * (chosen as __mmask16).count_ones(), words.0[half]);
        // Zen 4 is very slow at the form that compresses straight to memory. Merging into `half`,
        // rather than zeroing, keeps the compiler from choosing it.
        // SAFETY: the CPU has AVX-512, and no half goes past its own place.
        unsafe {
            let place = to.as_mut_ptr().add(place as usize);
            _mm512_storeu_si512(place.cast(), _mm512_mask_compress_epi32(half, choice, half));
        }
    }
}

/// Each lane's word of `from`, or its last word where the index is beyond it.
#[inline(always)]
pub fn look_up(from: &[u32], index: Words) -> Words {
    assert!(!from.is_empty());
    let index = min(index, splat((from.len() - 1).min(i32::MAX as usize) as u32));
    // SAFETY: the CPU has AVX-512, and each index is within `from`, also when read as signed.
    let gather = |index| unsafe { _mm512_i32gather_epi32::<4>(index, from.as_ptr().cast()) };
    Words::of(gather(index.0[0]), gather(index.0[REGISTERS - 1]))
}

/// As [`look_up`], where most indices are just after the first. A gather takes tens of cycles.
#[inline(always)]
pub fn look_near(from: &[u32], index: Words) -> Words {
    let first = unpack(index)[0];
    let offset = sub(index, splat(first));
    match from.get(first as usize..).and_then(<[u32]>::first_chunk::<32>) {
        // SAFETY: the CPU has AVX-512, and the loads are of these words.
        Some(words) if !any(not_less(offset, splat(32))) => unsafe {
            let [low, high] = [0, 16].map(|at| _mm512_loadu_si512(words[at..].as_ptr().cast()));
            let pick = |offset| _mm512_permutex2var_epi32(low, offset, high);
            Words::of(pick(offset.0[0]), pick(offset.0[REGISTERS - 1]))
        },
        _ => look_up(from, index),
    }
}

/// As [`look_up`], for the bytes of `from`.
#[inline(always)]
pub fn look_up_bytes(from: &[u32], index: Words) -> Words {
    let index = min(index, splat((4 * from.len() - 1) as u32));
    let words = look_up(from, shift_right(index, splat(2)));
    and(shift_right(words, shift_left(index, splat(3))), splat(255))
}
