//! Checks what Rust has written, a column at a time.

use myriad_kernel::ir::{SMALLEST_STRICT_FLOAT, flush};
use myriad_kernel::{Layout, Scalar};

use super::Entity;
use super::value::Sink;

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

/// Zero if a float can be stored as it is. This takes no branch, and nothing that SSE2 lacks.
#[inline(always)]
fn doubt(bits: u32) -> u32 {
    const LEAST: u32 = SMALLEST_STRICT_FLOAT.to_bits() << 1;
    const SPAN: u32 = (f32::INFINITY.to_bits() << 1) - LEAST;
    if (bits << 1).wrapping_sub(LEAST) < SPAN { 0 } else { bits }
}

/// Flushes tiny floats, and says whether all are finite. It mostly only reads.
fn admit_floats(words: &mut [u32]) -> bool {
    if words.iter().fold(0, |any, word| any | doubt(*word)) == 0 {
        return true;
    }
    words.iter_mut().for_each(|word| *word = flush(*word));
    words.iter().all(|word| f32::from_bits(*word).is_finite())
}

/// Passes words on, and notes while they are in registers whether [`admit_columns`] must see them.
pub(super) struct Screen<F> {
    pub put: F,
    pub doubts: u32,
}

impl<F: FnMut(u32)> Sink for Screen<F> {
    /// It may be part of an id, or a float that a hand-written `Value` gives as bits.
    #[inline(always)]
    fn word(&mut self, word: u32) {
        self.doubts |= 1;
        (self.put)(word);
    }

    #[inline(always)]
    fn integer(&mut self, integer: u32) {
        (self.put)(integer);
    }

    #[inline(always)]
    fn float(&mut self, float: f32) {
        self.doubts |= doubt(float.to_bits());
        (self.put)(float.to_bits());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_integers_and_plain_floats_pass_the_screen() {
        let mut screen = Screen { put: |_| (), doubts: 0 };
        screen.integer(f32::NAN.to_bits());
        screen.code(1, 2);
        screen.float(1.5);
        assert_eq!(screen.doubts, 0);
        screen.word(f32::NAN.to_bits());
        assert_ne!(std::mem::take(&mut screen.doubts), 0);
        screen.entity(Entity { slot: 1, generation: 1 });
        assert_ne!(screen.doubts, 0);
    }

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
