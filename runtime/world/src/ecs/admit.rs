//! Checks what Rust has written, a column at a time.

use myriad_kernel::ir::flush;
use myriad_kernel::{Layout, Scalar};

use super::Entity;

/// Gives the words of one component the form in which they are stored, and says whether all can be.
pub(super) fn admit_columns<'c>(
    layout: &Layout,
    mut columns: impl Iterator<Item = &'c mut [u32]>,
    slots: u32,
) -> bool {
    let (mut next, mut is_valid) = (|| columns.next().expect("each word has a column"), true);
    for field in &layout.fields {
        match field.scalar {
            Scalar::F32 => is_valid &= admit_floats(next()),
            Scalar::Bool => next().iter_mut().for_each(|word| *word = (*word != 0).into()),
            Scalar::Entity => {
                is_valid &= next().iter().zip(&*next()).fold(true, |all, (slot, generation)| {
                    all & Entity { slot: *slot, generation: *generation }.is_among(slots)
                });
            }
            Scalar::U32 | Scalar::I32 | Scalar::Fixed => {
                (0..field.scalar.words()).for_each(|_| _ = next())
            }
        }
    }
    is_valid
}

/// Flushes tiny floats, and says whether all are finite. It mostly only reads, and has no branches.
fn admit_floats(words: &mut [u32]) -> bool {
    let (mut largest, mut least_positive, mut least_negative) = (0, u32::MAX, 0);
    for word in words.iter() {
        largest = largest.max(word << 1);
        // Zero wraps round, out of the way. As integers, the floats just below zero come first.
        least_positive = least_positive.min(word.wrapping_sub(1));
        least_negative = least_negative.min(word.cast_signed());
    }
    let least = [least_positive.wrapping_add(1), least_negative.cast_unsigned()];
    if least.iter().any(|word| flush(*word) != *word) {
        words.iter_mut().for_each(|word| *word = flush(*word));
    }
    f32::from_bits(largest >> 1).is_finite()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pair_of_floats_is_admitted_as_each_would_be_alone() {
        let sizes =
            [0, 1, 0x0fff_ffff, 0x1000_0000, 0x3f80_0000, 0x7f7f_ffff, 0x7f80_0000, !0 >> 1];
        let all = sizes.map(|size| [size, size | 1 << 31]).concat();
        for pair in all.iter().flat_map(|a| all.iter().map(|b| [*a, *b])) {
            let (mut words, is_finite) =
                (pair, pair.iter().all(|own| f32::from_bits(*own).is_finite()));
            assert_eq!(
                (admit_floats(&mut words), words),
                (is_finite, pair.map(flush)),
                "{pair:x?}"
            );
        }
    }
}
