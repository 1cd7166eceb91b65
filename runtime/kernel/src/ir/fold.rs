//! Simplifications that change no result, and the facts about floats that justify some of them.

use super::{
    Binary, Builder, Facts, Op, Profile, SMALLEST_STRICT_FLOAT, Type, Unary, Value, flush,
};

/// A term of at least this size absorbs anything that a flush would remove: 2^-64.
const ABSORBING: f32 = f32::from_bits(63 << 23);

impl Builder {
    /// An existing or cheaper value that equals `op`.
    pub(super) fn fold(&mut self, op: &Op) -> Option<Value> {
        match *op {
            Op::Unary(op, a) => self.fold_unary(op, a),
            Op::Binary(op, a, b) => self.fold_binary(op, a, b),
            Op::Select { condition, yes, no } => self.fold_select(condition, yes, no),
            Op::Pick { table, index } => match &self.inst(table).op {
                Op::Table(items) => items.get(self.constant(index)? as usize).copied(),
                _ => None,
            },
            _ => None,
        }
    }

    fn literal(&mut self, bits: u32, boolean: bool) -> Value {
        if boolean { Value(bits) } else { self.word(bits) }
    }

    fn fold_unary(&mut self, op: Unary, a: Value) -> Option<Value> {
        let facts = self.inst(a).facts;
        match (op, &self.inst(a).op) {
            (Unary::Hide | Unary::HideApart, _) => None,
            (Unary::Flush, _) if facts.flushed || self.profile == Profile::Native => Some(a),
            (Unary::Flush, _) if self.positive_bits(a).is_some() => Some(a),
            (Unary::IsNan, _) if facts.ordered => Some(Value::FALSE),
            (Unary::NotFinite, _) if self.is_surely_finite(a) => Some(Value::FALSE),
            (Unary::Not, Op::Unary(Unary::Not, inner)) => Some(*inner),
            _ => Some(self.literal(op.apply(self.constant(a)?), op.gives_bool())),
        }
    }

    fn fold_binary(&mut self, op: Binary, a: Value, b: Value) -> Option<Value> {
        use Binary::*;
        match (self.constant(a), self.constant(b)) {
            (Some(a), Some(b)) => Some(self.literal(op.apply(a, b), op.gives_bool())),
            (None, Some(bits)) => self.fold_with_constant(op, a, b, bits),
            (Some(bits), None) if op == FloatSub => {
                let b = self.absorbed_flush(b, bits)?;
                Some(self.binary(op, a, b))
            }
            (Some(u32::MAX), None) if op == Less => Some(Value::FALSE),
            (Some(0), None) if op == FloatLess => {
                let Op::Unary(Unary::Flush, unflushed) = self.inst(b).op else { return None };
                let least = self.float(SMALLEST_STRICT_FLOAT);
                Some(self.binary(FloatLessEqual, least, unflushed))
            }
            _ if op == Less && self.never_carries(a, b) => Some(Value::FALSE),
            _ if op == Sub
                && let Some(mask) = self.dropped_bits(a, b) =>
            {
                Some(self.with_word(And, a, mask))
            }
            _ if op == MinSigned && a != b => self.clamped_already(a, b),
            _ if a != b => None,
            _ => match op {
                And | Or | Both | Either | Min | Max | MinSigned | MaxSigned => Some(a),
                Sub | Xor => Some(self.word(0)),
                Equal => Some(Value::TRUE),
                Less | LessSigned | Differ => Some(Value::FALSE),
                _ => None,
            },
        }
    }

    fn fold_with_constant(&mut self, op: Binary, a: Value, b: Value, bits: u32) -> Option<Value> {
        use Binary::*;
        let shift = bits.trailing_zeros();
        Some(match (op, bits) {
            (ShiftLeft | ShiftRight | ShiftRightSigned, 32..) => self.with_word(op, a, bits % 32),
            (ShiftLeft | ShiftRight | ShiftRightSigned, 0) => a,
            (Add | Sub | Or | Xor | Max | Either | Differ | Div, 0) => a,
            (And | Min, u32::MAX) | (Both, 1) => a,
            (Mul | MulHigh | And | Min | Both, 0) | (Either, 1) => b,
            (Differ, _) => self.unary(Unary::Not, a),
            (Less, 0) => Value::FALSE,
            (And, _) => self.word(self.ending(a).masked(bits)?),
            (Less, _) if self.is_surely_below(a, bits) => Value::TRUE,
            (Min, _) if self.possible_ones(a) <= bits => a,
            (Equal, _) if self.ending(a).excludes(bits) => Value::FALSE,
            (MulHigh, 1) => self.word(0),
            (Mul, _) if bits.is_power_of_two() => self.with_word(ShiftLeft, a, shift),
            (MulHigh, _) if bits.is_power_of_two() => self.with_word(ShiftRight, a, 32 - shift),
            (Div, _) if bits.is_power_of_two() => self.with_word(ShiftRight, a, shift),
            (Div, _) => self.divide_by_constant(a, bits),
            (MinSigned, _) => return self.clamped_already(a, b),
            (Equal, _) => return self.compare_choice(a, bits),
            (FloatAdd | FloatSub, _) => {
                let a = self.absorbed_flush(a, bits)?;
                self.binary(op, a, b)
            }
            _ => return None,
        })
    }

    /// The low bits of `word` that `rounded` is without, as in a remainder by a power of two.
    fn dropped_bits(&self, word: Value, rounded: Value) -> Option<u32> {
        let Op::Binary(Binary::ShiftLeft, quotient, count) = self.inst(rounded).op else {
            return None;
        };
        let is_rounded = self.inst(quotient).op == Op::Binary(Binary::ShiftRight, word, count);
        self.constant(count).filter(|_| is_rounded).map(|count| !(u32::MAX << count))
    }

    /// Whether `sum` is `term` plus something, and cannot wrap round to below it.
    fn never_carries(&self, sum: Value, term: Value) -> bool {
        matches!(self.inst(sum).op, Op::Binary(Binary::Add, a, b)
            if a == term && self.possible_ones(a).checked_add(self.possible_ones(b)).is_some())
    }

    /// What is being clamped, if `raised` and `high` clamp it just as it has been already.
    fn clamped_already(&self, raised: Value, high: Value) -> Option<Value> {
        let operands = |value: Value, wanted: Binary| match self.inst(value).op {
            Op::Binary(op, a, b) if op == wanted => Some((a, b)),
            _ => None,
        };
        let (clamped, low) = operands(raised, Binary::MaxSigned)?;
        let (first_raised, first_high) = operands(clamped, Binary::MinSigned)?;
        let (_, first_low) = operands(first_raised, Binary::MaxSigned)?;
        ((first_low, first_high) == (low, high)).then_some(clamped)
    }

    /// Granlund and Montgomery's multiplication by a rounded-up reciprocal.
    fn divide_by_constant(&mut self, dividend: Value, divisor: u32) -> Value {
        const SHORT_BITS: u32 = 16;
        if self.possible_ones(dividend).saturating_mul(divisor) >> SHORT_BITS == 0 {
            let reciprocal = (1u32 << SHORT_BITS).div_ceil(divisor);
            let scaled = self.with_word(Binary::Mul, dividend, reciprocal);
            return self.with_word(Binary::ShiftRight, scaled, SHORT_BITS);
        }
        let bits = divisor.ilog2() + 1;
        let excess = (1u64 << bits) - u64::from(divisor);
        let reciprocal = (excess << 32) / u64::from(divisor) + 1;
        let high = self.with_word(Binary::MulHigh, dividend, reciprocal as u32);
        let rest = self.binary(Binary::Sub, dividend, high);
        let half = self.with_word(Binary::ShiftRight, rest, 1);
        let sum = self.binary(Binary::Add, high, half);
        self.with_word(Binary::ShiftRight, sum, bits - 1)
    }

    /// Comparing a choice of two constants is asking which was chosen.
    fn compare_choice(&mut self, choice: Value, bits: u32) -> Option<Value> {
        let Op::Select { condition, yes, no } = self.inst(choice).op else { return None };
        let (yes, no) = (self.constant(yes)? == bits, self.constant(no)? == bits);
        Some(self.select(condition, Value(yes.into()), Value(no.into())))
    }

    /// The operand of a flush that is idle because the other term of a sum is large.
    /// This spares polynomials a flush per term.
    fn absorbed_flush(&self, term: Value, other: u32) -> Option<Value> {
        match self.inst(term).op {
            Op::Unary(Unary::Flush, inner) if f32::from_bits(other).abs() >= ABSORBING => {
                Some(inner)
            }
            _ => None,
        }
    }

    fn fold_select(&mut self, condition: Value, yes: Value, no: Value) -> Option<Value> {
        if yes == no || condition == Value::TRUE {
            return Some(yes);
        }
        if condition == Value::FALSE {
            return Some(no);
        }
        if self.inst(yes).ty == Type::Bool {
            let taken = self.binary(Binary::Both, condition, yes);
            let otherwise = if yes == Value::TRUE {
                no
            } else {
                let opposite = self.unary(Unary::Not, condition);
                self.binary(Binary::Both, opposite, no)
            };
            return Some(self.binary(Binary::Either, taken, otherwise));
        }
        match self.inst(condition).op {
            Op::Unary(Unary::Not, opposite) => Some(self.select(opposite, no, yes)),
            _ => None,
        }
    }

    pub(super) fn derive_facts(&self, op: &Op) -> Facts {
        let facts = |value: Value| self.inst(value).facts;
        let common = |a: Facts, b: Facts| Facts {
            flushed: a.flushed && b.flushed,
            finite: a.finite && b.finite,
            ordered: a.ordered && b.ordered,
        };
        match *op {
            Op::Word(bits) => {
                let float = f32::from_bits(bits);
                Facts {
                    flushed: flush(bits) == bits,
                    finite: float.is_finite(),
                    ordered: !float.is_nan(),
                }
            }
            Op::Unary(Unary::IntToFloat, _) => Facts::STORED,
            Op::Unary(Unary::Flush, a) => Facts { flushed: true, ..facts(a) },
            Op::Unary(Unary::Hide | Unary::HideApart, a) => facts(a),
            // No float that is floored is a negative zero, so no result is.
            Op::Unary(Unary::Floor, a) => Facts { flushed: true, ..facts(a) },
            Op::Unary(Unary::Round, a) => Facts { flushed: false, ..facts(a) },
            Op::Binary(Binary::And, a, mask) if self.constant(mask) == Some(0x7fff_ffff) => {
                facts(a)
            }
            Op::Binary(Binary::FloatSub, zero, a) if self.constant(zero) == Some(0) => facts(a),
            Op::Binary(Binary::FloatAdd | Binary::FloatSub | Binary::FloatMul, a, b) => {
                Facts { ordered: facts(a).finite && facts(b).finite, ..Facts::default() }
            }
            Op::Select { yes, no, .. } => common(facts(yes), facts(no)),
            Op::Table(ref items) => {
                items.iter().map(|item| facts(*item)).fold(Facts::STORED, common)
            }
            Op::Pick { table, .. } => facts(table),
            _ => Facts::default(),
        }
    }
}
