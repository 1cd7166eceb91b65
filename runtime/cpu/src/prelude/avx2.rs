//! Lanes as one or two AVX2 registers. Two independent halves keep the CPU busy through the long
//! chains of dependent steps in a random draw or a polynomial.
//!
//! Nothing here may be called on a CPU without AVX2.

use std::arch::x86_64::*;

use super::REGISTERS;
use super::derived::{pack, unpack};

pub const LANES: usize = 8 * REGISTERS;
/// A word in each lane.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Words([__m256i; REGISTERS]);
/// All ones or all zeros in each lane.
pub type Mask = Words;

#[repr(C)]
union Halves {
    both: [__m256i; 2],
    used: Words,
}

macro_rules! lanewise {
    ($($name:ident($($operand:ident),*) = $result:expr;)*) => {$(
        #[inline(always)]
        pub fn $name($($operand: Words),*) -> Words {
            // SAFETY: the CPU has AVX2, these operations touch no memory, and `both` covers `used`.
            unsafe {
                let low = { $(let $operand = $operand.0[0];)* $result };
                let high = { $(let $operand = $operand.0[REGISTERS - 1];)* $result };
                // This takes the first `REGISTERS` of the two. `[low; REGISTERS]` would compile to a
                // loop in every operation, and LLVM's time grows with the square of their number.
                Halves { both: [low, high] }.used
            }
        }
    )*};
}

macro_rules! floats {
    ($operation:expr, $($operand:expr),*) => {
        _mm256_castps_si256($operation($(_mm256_castsi256_ps($operand)),*))
    };
}

lanewise! {
    not(a) = _mm256_xor_si256(a, _mm256_set1_epi32(-1));
    leading_zeros(a) = {
        // The exponent of the nearest float, once the bit that could round it up is cleared.
        let float = _mm256_cvtepi32_ps(_mm256_andnot_si256(_mm256_srli_epi32::<8>(a), a));
        let exponent = _mm256_srli_epi32::<23>(_mm256_castps_si256(float));
        _mm256_min_epi16(_mm256_subs_epu16(_mm256_set1_epi32(158), exponent), _mm256_set1_epi32(32))
    };
    int_to_float(a) = _mm256_castps_si256(_mm256_cvtepi32_ps(a));
    float_to_int(a) = _mm256_cvttps_epi32(_mm256_castsi256_ps(a));
    // This keeps a word where the second is positive, and clears it where that is zero.
    flush(a) = _mm256_sign_epi32(a, _mm256_and_si256(a, _mm256_set1_epi32(0x7000_0000)));
    sqrt(a) = floats!(_mm256_sqrt_ps, a);
    floor(a) = floats!(_mm256_floor_ps, a);
    round(a) = floats!(_mm256_round_ps::<{ _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC }>, a);
    add(a, b) = _mm256_add_epi32(a, b);
    sub(a, b) = _mm256_sub_epi32(a, b);
    mul(a, b) = _mm256_mullo_epi32(a, b);
    mul_high(a, b) = {
        let even = _mm256_srli_epi64::<32>(_mm256_mul_epu32(a, b));
        let odd = _mm256_mul_epu32(_mm256_srli_epi64::<32>(a), _mm256_srli_epi64::<32>(b));
        _mm256_blend_epi32::<0b1010_1010>(even, odd)
    };
    and(a, b) = _mm256_and_si256(a, b);
    or(a, b) = _mm256_or_si256(a, b);
    xor(a, b) = _mm256_xor_si256(a, b);
    shift_left(a, b) = _mm256_sllv_epi32(a, _mm256_and_si256(b, _mm256_set1_epi32(31)));
    shift_right(a, b) = _mm256_srlv_epi32(a, _mm256_and_si256(b, _mm256_set1_epi32(31)));
    shift_right_signed(a, b) = _mm256_srav_epi32(a, _mm256_and_si256(b, _mm256_set1_epi32(31)));
    min(a, b) = _mm256_min_epu32(a, b);
    max(a, b) = _mm256_max_epu32(a, b);
    min_signed(a, b) = _mm256_min_epi32(a, b);
    max_signed(a, b) = _mm256_max_epi32(a, b);
    equal(a, b) = _mm256_cmpeq_epi32(a, b);
    less(a, b) = {
        let sign = _mm256_set1_epi32(i32::MIN);
        _mm256_cmpgt_epi32(_mm256_xor_si256(b, sign), _mm256_xor_si256(a, sign))
    };
    less_signed(a, b) = _mm256_cmpgt_epi32(b, a);
    float_add(a, b) = floats!(_mm256_add_ps, a, b);
    float_sub(a, b) = floats!(_mm256_sub_ps, a, b);
    float_mul(a, b) = floats!(_mm256_mul_ps, a, b);
    float_div(a, b) = floats!(_mm256_div_ps, a, b);
    rough_multiply_add(a, b, c) = floats!(_mm256_fmadd_ps, a, b, c);
    float_min(a, b) = floats!(_mm256_min_ps, a, b);
    float_max(a, b) = floats!(_mm256_max_ps, a, b);
    is_nan(a) = floats!(_mm256_cmp_ps::<_CMP_UNORD_Q>, a, a);
    float_not_less(a, b) = floats!(_mm256_cmp_ps::<_CMP_NLT_UQ>, a, b);
    float_equal(a, b) = floats!(_mm256_cmp_ps::<_CMP_EQ_OQ>, a, b);
    float_less(a, b) = floats!(_mm256_cmp_ps::<_CMP_LT_OQ>, a, b);
    float_less_equal(a, b) = floats!(_mm256_cmp_ps::<_CMP_LE_OQ>, a, b);
    zip_low(a, b) = _mm256_unpacklo_epi32(a, b);
    zip_high(a, b) = _mm256_unpackhi_epi32(a, b);
    only(condition, a) = _mm256_and_si256(condition, a);
    both(a, b) = _mm256_and_si256(a, b);
    either(a, b) = _mm256_or_si256(a, b);
    differ(a, b) = _mm256_xor_si256(a, b);
    select(condition, yes, no) = floats!(_mm256_blendv_ps, no, yes, condition);
}

/// The vector that has these words in each four lanes.
#[inline(always)]
pub fn join_quads<'a>(quad: impl Fn(usize) -> &'a [u32; 4]) -> Words {
    let words = |at: usize| quad(at).as_ptr().cast();
    // SAFETY: the CPU has AVX2, each load is of four words, and `both` covers `used`.
    unsafe {
        let low = _mm256_loadu2_m128i(words(1), words(0));
        let high = _mm256_loadu2_m128i(words(LANES / 4 - 1), words(LANES / 4 - 2));
        Halves { both: [low, high] }.used
    }
}

#[inline(always)]
pub fn mask(holds: bool) -> Mask {
    pack([u32::from(holds).wrapping_neg(); LANES])
}

/// A bit for each lane, the first lane's lowest.
#[inline(always)]
pub fn bits(mask: Mask) -> u32 {
    // SAFETY: the CPU has AVX2.
    unsafe {
        let low = _mm256_movemask_ps(_mm256_castsi256_ps(mask.0[0]));
        let high = _mm256_movemask_ps(_mm256_castsi256_ps(mask.0[REGISTERS - 1]));
        (low | high << (LANES - 8)) as u32
    }
}

#[inline(always)]
pub fn any(mask: Mask) -> bool {
    // SAFETY: the CPU has AVX2.
    unsafe { _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_or_si256(mask.0[0], mask.0[REGISTERS - 1]))) != 0 }
}

/// The least word in any lane.
#[inline(always)]
pub fn least(words: Words) -> u32 {
    // SAFETY: the CPU has AVX2.
    unsafe {
        let eight = _mm256_min_epu32(words.0[0], words.0[REGISTERS - 1]);
        let four = _mm_min_epu32(_mm256_castsi256_si128(eight), _mm256_extracti128_si256::<1>(eight));
        let two = _mm_min_epu32(four, _mm_shuffle_epi32::<0b0100_1110>(four));
        _mm_cvtsi128_si32(_mm_min_epu32(two, _mm_shuffle_epi32::<0b1011_0001>(two))) as u32
    }
}

/// The same words, of which the compiler then knows nothing.
#[inline(always)]
pub fn opaque(words: Words) -> Words {
    #[cfg(target_feature = "avx2")]
    let mut words = words;
    #[cfg(target_feature = "avx2")]
    for half in &mut words.0 {
        // SAFETY: there is no instruction.
        unsafe { std::arch::asm!("/* {0} */", inout(ymm_reg) * half, options(pure, nomem, nostack, preserves_flags)) };
    }
    words
}

/// The same words, with both halves ready. Short of registers, as in a long loop, the compiler would
/// otherwise finish one half's polynomial before it began the other's.
#[inline(always)]
pub fn abreast(words: Words) -> Words {
    #[cfg(target_feature = "avx2")]
    let mut words = words;
    #[cfg(target_feature = "avx2")]
    if let [low, high] = &mut words.0[..] {
        // SAFETY: there is no instruction.
        unsafe { std::arch::asm!("/* {0} {1} */", inout(ymm_reg) * low, inout(ymm_reg) * high, options(pure, nomem, nostack, preserves_flags)) };
    }
    words
}

/// For each choice among eight lanes, the chosen lanes' numbers, a byte each.
static CHOSEN_LANES: [u64; 256] = {
    let mut table = [0; 256];
    let mut choice: usize = 1;
    while choice < 256 {
        table[choice] = table[choice & (choice - 1)] << 8 | choice.trailing_zeros() as u64;
        choice += 1;
    }
    table
};

/// Puts the chosen words at the start of `to`, and anything after them.
#[inline(always)]
pub fn compress(to: &mut [u32; LANES], words: Words, chosen: u32) {
    for half in 0..REGISTERS {
        let choice = (chosen >> (8 * half)) as u8;
        let (place, half) = (half as u32 * (chosen as u8).count_ones(), words.0[half]);
        // SAFETY: the CPU has AVX2, and no half goes past its own place.
        unsafe {
            let order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(CHOSEN_LANES[choice as usize] as _));
            let place = to.as_mut_ptr().add(place as usize);
            _mm256_storeu_si256(place.cast(), _mm256_permutevar8x32_epi32(half, order));
        }
    }
}

/// Each lane's item of `from`, or its last item where the index is beyond it.
///
/// AVX2's own gather is microcoded on AMD's CPUs and on many of Intel's, and loses to plain loads.
#[inline(always)]
pub fn look_up<T: Copy + Into<u32>>(from: &[T], index: Words) -> Words {
    assert!(!from.is_empty());
    let index = unpack(min(index, pack([(from.len() - 1) as u32; LANES])));
    let mut items = [0; LANES];
    for lane in 0..LANES {
        // SAFETY: each index is within `from`.
        items[lane] = unsafe { *from.get_unchecked(index[lane] as usize) }.into();
    }
    pack(items)
}

/// As [`look_up`], for the bytes of `from`.
#[inline(always)]
pub fn look_up_bytes(from: &[u32], index: Words) -> Words {
    look_up(super::derived::bytes_of(from), index)
}
