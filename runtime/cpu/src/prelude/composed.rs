//! The operations for which only AVX-512 has quicker ways of its own.

use super::derived::splat;
use super::lanes::*;

pub use super::lanes::look_up as look_near;

/// Adds `term` where `condition` holds. The sum must not be a negative zero.
#[inline(always)]
pub fn float_add_where(condition: Mask, sum: Words, term: Words) -> Words {
    float_add(sum, only(condition, term))
}

/// The same for a term that is finite in every lane. A product with one or zero is exact, and sums
/// under one condition share that factor.
#[inline(always)]
pub fn finite_add_where(condition: Mask, sum: Words, term: Words) -> Words {
    rough_multiply_add(term, only(condition, splat(1f32.to_bits())), sum)
}

#[inline(always)]
pub fn add_where(condition: Mask, sum: Words, term: Words) -> Words {
    add(sum, only(condition, term))
}

#[inline(always)]
pub fn not_equal(a: Words, b: Words) -> Mask {
    not(equal(a, b))
}

#[inline(always)]
pub fn not_less(a: Words, b: Words) -> Mask {
    not(less(a, b))
}

#[inline(always)]
pub fn not_less_signed(a: Words, b: Words) -> Mask {
    not(less_signed(a, b))
}
