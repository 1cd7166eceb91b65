//! The low bits of a word that are known although the word is not. A loop that draws four words a
//! round thereby knows which draw starts a block.

use super::{Binary, Builder, Op, Value};

/// A word ends in the low `length` bits of `bits`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Ending {
    pub length: u32,
    bits: u32,
}

impl Ending {
    fn new(bits: u32, length: u32) -> Self {
        let length = length.min(u32::BITS);
        Self { length, bits: bits & !u32::MAX.unbounded_shl(length) }
    }

    /// No more than so many of its bits.
    pub fn cut(self, length: u32) -> Self {
        Self::new(self.bits, self.length.min(length))
    }

    /// What a word that has either ends in.
    pub fn common(self, other: Self) -> Self {
        self.cut(other.length.min((self.bits ^ other.bits).trailing_zeros()))
    }

    /// The word's bits under `mask`, if all of those are known.
    pub fn masked(self, mask: u32) -> Option<u32> {
        (mask.unbounded_shr(self.length) == 0).then_some(self.bits & mask)
    }

    /// Whether the word cannot be this one.
    pub fn excludes(self, word: u32) -> bool {
        Self::new(word, self.length) != self
    }
}

impl Builder {
    pub(crate) fn ending(&self, value: Value) -> Ending {
        self.endings[value.index()]
    }

    /// Records what the caller can prove of a loop's variable.
    pub(crate) fn assume_ending(&mut self, value: Value, ending: Ending) {
        self.endings[value.index()] = ending;
    }

    pub(super) fn derive_ending(&self, op: &Op) -> Ending {
        use Binary::{Add, And, Mul, Or, ShiftLeft, Sub, Xor};
        match *op {
            Op::Word(bits) => Ending::new(bits, u32::BITS),
            Op::Select { yes, no, .. } => self.ending(yes).common(self.ending(no)),
            // In these, no bit depends on a higher one.
            Op::Binary(op @ (Add | Sub | Mul | And | Or | Xor), a, b) => {
                let [a, b] = [a, b].map(|operand| self.ending(operand));
                Ending::new(op.apply(a.bits, b.bits), a.length.min(b.length))
            }
            Op::Binary(ShiftLeft, a, b) if let Some(count @ ..32) = self.constant(b) => {
                Ending::new(self.ending(a).bits << count, self.ending(a).length + count)
            }
            _ => Ending::default(),
        }
    }
}
