//! Lowers operators and conversions. The rules of the strict profile for single operations are here.

use naga::{BinaryOperator, Expression, Handle, UnaryOperator};

use super::{Emitter, Frame};
use crate::front::library;
use crate::ir::{Binary, FaultKind, Unary, Value};
use crate::{Code, Error, Result, Scalar};

/// The bits that a NaN shows, whichever NaN the device made.
const CANONICAL_NAN: u32 = 0x7fc0_0000;

impl Emitter {
    /// A float product, flushed.
    pub fn multiply(&mut self, a: Value, b: Value) -> Value {
        let product = self.binary(Binary::FloatMul, a, b);
        self.unary(Unary::Flush, product)
    }

    /// A float quotient, flushed.
    pub fn divide(&mut self, a: Value, b: Value) -> Value {
        let quotient = self.binary(Binary::FloatDiv, a, b);
        self.unary(Unary::Flush, quotient)
    }

    /// An operation of the IR that WGSL cannot spell, which the library calls as a function.
    pub(super) fn intrinsic(&mut self, name: &str, words: &[Value]) -> Vec<Value> {
        let mut fault = |kind| {
            self.fault_if(words[0], kind, Value::FALSE);
            Vec::new()
        };
        let result = match name {
            "intrinsic_refuse_argument" => return fault(FaultKind::Argument),
            "intrinsic_refuse_draw" => {
                return fault(FaultKind::Overflow("the count of random draws".into()));
            }
            "intrinsic_refuse_fixed" => {
                return fault(FaultKind::Overflow("a `Fixed` result".into()));
            }
            "intrinsic_mul_high" => self.binary(Binary::MulHigh, words[0], words[1]),
            "intrinsic_raw_product" => self.binary(Binary::FloatMul, words[0], words[1]),
            "intrinsic_raw_quotient" => self.binary(Binary::FloatDiv, words[0], words[1]),
            "intrinsic_raw_root" => self.unary(Unary::Sqrt, words[0]),
            "intrinsic_hide" => self.unary(Unary::Hide, words[0]),
            "intrinsic_truncate" => self.unary(Unary::FloatToInt, words[0]),
            "intrinsic_flush" => self.unary(Unary::Flush, words[0]),
            "intrinsic_is_nan" => self.unary(Unary::IsNan, words[0]),
            "intrinsic_not_finite" => self.unary(Unary::NotFinite, words[0]),
            "intrinsic_assume_normal" => {
                self.assume(words[0], crate::ir::Facts::STORED);
                words[0]
            }
            "intrinsic_note_fraction" => {
                self.fractions.insert(words[0], [words[1], words[2]]);
                words[0]
            }
            _ => unreachable!("`{name}` is not an intrinsic"),
        };
        vec![result]
    }

    /// `a < b` or `a <= b` from a draw's own bits, where the other side is the same for every row.
    /// The draw then need not become a float.
    fn compare_draw(&mut self, op: BinaryOperator, a: Value, b: Value) -> Option<Result<Value>> {
        let includes = match op {
            BinaryOperator::Less => Value::FALSE,
            BinaryOperator::LessEqual => Value::TRUE,
            _ => return None,
        };
        let sides = [("fraction_is_below", a, b), ("fraction_is_above", b, a)];
        let (name, [low, high], limit) = sides.into_iter().find_map(|(name, draw, limit)| {
            let words = self.fractions.get(&draw).filter(|_| self.inst(limit).uniform)?;
            Some((name, *words, limit))
        })?;
        Some(self.call_scalar(name, &[low, high, limit, includes]))
    }

    /// `a op b` for one pair of single-word scalars, where the IR has it directly.
    fn direct_binary(
        &mut self,
        op: BinaryOperator,
        scalar: Scalar,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        use BinaryOperator as Op;
        use Scalar::{Bool, F32, I32, U32};
        let direct = match (op, scalar) {
            (Op::Multiply, F32) => return Some(self.multiply(a, b)),
            (Op::Divide, F32) => return Some(self.divide(a, b)),
            (Op::Equal, Bool) => {
                let differ = self.binary(Binary::Differ, a, b);
                return Some(self.unary(Unary::Not, differ));
            }
            (Op::LessEqual, U32 | I32) => {
                let greater = self.direct_binary(Op::Less, scalar, b, a)?;
                return Some(self.unary(Unary::Not, greater));
            }
            (Op::Add, F32) => Binary::FloatAdd,
            (Op::Subtract, F32) => Binary::FloatSub,
            (Op::Equal, F32) => Binary::FloatEqual,
            (Op::Less, F32) => Binary::FloatLess,
            (Op::LessEqual, F32) => Binary::FloatLessEqual,
            (Op::And | Op::LogicalAnd, Bool) => Binary::Both,
            (Op::InclusiveOr | Op::LogicalOr, Bool) => Binary::Either,
            (Op::Add, U32 | I32) => Binary::Add,
            (Op::Subtract, U32 | I32) => Binary::Sub,
            (Op::Multiply, U32 | I32) => Binary::Mul,
            (Op::Divide, U32) => Binary::Div,
            (Op::And, U32 | I32) => Binary::And,
            (Op::InclusiveOr, U32 | I32) => Binary::Or,
            (Op::ExclusiveOr, U32 | I32) => Binary::Xor,
            (Op::ShiftLeft, U32 | I32) => Binary::ShiftLeft,
            (Op::ShiftRight, U32) => Binary::ShiftRight,
            (Op::ShiftRight, I32) => Binary::ShiftRightSigned,
            (Op::Equal, U32 | I32) => Binary::Equal,
            (Op::Less, U32) => Binary::Less,
            (Op::Less, I32) => Binary::LessSigned,
            _ => return None,
        };
        Some(self.binary(direct, a, b))
    }
}

impl Frame<'_, '_> {
    /// Calls the library's `{operation}_{type}`. A type without one lacks the operation.
    pub(super) fn typed_call(
        &mut self,
        operation: &str,
        scalar: Scalar,
        words: &[Value],
    ) -> Result<Vec<Value>> {
        let name = format!("{operation}_{}", scalar.name().to_lowercase());
        if library().function(&name).is_none() {
            return Err(self.undefined_for(scalar));
        }
        self.emitter.call_library(&name, words)
    }

    pub(super) fn undefined_for(&self, scalar: Scalar) -> Error {
        let help = match scalar {
            Scalar::Entity => "an `Entity` can only be stored, and compared with `==` and `!=`",
            _ => "convert it with `f32(x)` first",
        };
        self.error(Code::Type, format!("this is not defined for `{}`", scalar.name())).help(help)
    }

    pub(super) fn unary(
        &mut self,
        op: UnaryOperator,
        operand: Handle<Expression>,
    ) -> Result<Vec<Value>> {
        let scalar = self.numeric(operand).scalar;
        let zero = vec![self.emitter.word(0); scalar.words()];
        let mut result = Vec::new();
        for each in self.words(operand)?.chunks(scalar.words()) {
            result.extend(match op {
                // Subtracting from zero never gives a negative zero.
                UnaryOperator::Negate => {
                    self.scalar_binary(BinaryOperator::Subtract, scalar, &zero, each)?
                }
                UnaryOperator::LogicalNot => vec![self.emitter.unary(Unary::Not, each[0])],
                UnaryOperator::BitwiseNot if scalar == Scalar::Entity => {
                    return Err(self.undefined_for(scalar));
                }
                UnaryOperator::BitwiseNot => {
                    vec![self.emitter.with_word(Binary::Xor, each[0], u32::MAX)]
                }
            });
        }
        Ok(result)
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOperator,
        left: Handle<Expression>,
        right: Handle<Expression>,
    ) -> Result<Vec<Value>> {
        let (left_type, right_type) = (self.numeric(left), self.numeric(right));
        let (left, right) = (self.words(left)?, self.words(right)?);
        let has_matrix = left_type.columns > 1 || right_type.columns > 1;
        if op == BinaryOperator::Multiply && has_matrix && left_type.rows > 1 && right_type.rows > 1
        {
            if left_type.scalar != Scalar::F32 {
                return Err(self.undefined_for(left_type.scalar));
            }
            return Ok(self.emitter.matrix_product(&left, &right, right_type.rows));
        }
        // A lone scalar meets each element of the other side.
        let (left, right) =
            (left.chunks(left_type.scalar.words()), right.chunks(right_type.scalar.words()));
        let count = left.len().max(right.len());
        let pairs = left.cycle().zip(right.cycle()).take(count);
        let results = pairs.map(|(a, b)| self.scalar_binary(op, left_type.scalar, a, b));
        Ok(results.collect::<Result<Vec<_>>>()?.concat())
    }

    pub(super) fn scalar_binary(
        &mut self,
        op: BinaryOperator,
        scalar: Scalar,
        a: &[Value],
        b: &[Value],
    ) -> Result<Vec<Value>> {
        use BinaryOperator as Op;
        if scalar == Scalar::F32
            && let Some(compared) = self.emitter.compare_draw(op, a[0], b[0])
        {
            return Ok(vec![compared?]);
        }
        if let Some(direct) = self.emitter.direct_binary(op, scalar, a[0], b[0]) {
            return Ok(vec![direct]);
        }
        let operation = match op {
            Op::Greater => return self.scalar_binary(Op::Less, scalar, b, a),
            Op::GreaterEqual => return self.scalar_binary(Op::LessEqual, scalar, b, a),
            Op::NotEqual => {
                let equal = self.scalar_binary(Op::Equal, scalar, a, b)?[0];
                return Ok(vec![self.emitter.unary(Unary::Not, equal)]);
            }
            Op::Add => "add",
            Op::Subtract => "subtract",
            Op::Multiply => "multiply",
            Op::Divide => "divide",
            Op::Modulo => "remainder",
            Op::Equal => "equal",
            Op::Less => "less",
            Op::LessEqual => "less_equal",
            _ => return Err(self.undefined_for(scalar)),
        };
        self.typed_call(operation, scalar, &[a, b].concat())
    }

    /// A conversion of value, or else a bitcast.
    pub(super) fn cast(
        &mut self,
        operand: Handle<Expression>,
        to: Scalar,
        converts: bool,
    ) -> Result<Vec<Value>> {
        let from = self.numeric(operand).scalar;
        let words = self.words(operand)?;
        let each = words.chunks(from.words()).map(|each| match converts {
            _ if from == to => Ok(each.to_vec()),
            true => self.convert(each, from, to),
            false => self.bitcast(each[0], from, to),
        });
        Ok(each.collect::<Result<Vec<_>>>()?.concat())
    }

    fn convert(&mut self, words: &[Value], from: Scalar, to: Scalar) -> Result<Vec<Value>> {
        use Scalar::{Bool, Entity, F32, I32, U32};
        Ok(vec![match (from, to) {
            (Entity, _) | (_, Entity) => return Err(self.undefined_for(Entity)),
            (U32 | I32, U32 | I32) => words[0],
            (Bool, U32 | I32) => self.emitter.bool_to_word(words[0]),
            (U32 | I32, Bool) => self.emitter.word_to_bool(words[0]),
            (U32, F32) if self.emitter.possible_ones(words[0]) <= i32::MAX as u32 => {
                self.emitter.unary(Unary::IntToFloat, words[0])
            }
            (I32, F32) => self.emitter.unary(Unary::IntToFloat, words[0]),
            _ => {
                return self.typed_call(&format!("{}_from", to.name().to_lowercase()), from, words);
            }
        }])
    }

    /// The library sees raw bits, and answers for them itself.
    fn bitcast(&mut self, word: Value, from: Scalar, to: Scalar) -> Result<Vec<Value>> {
        if let Some(wide) = [from, to].into_iter().find(|scalar| scalar.words() > 1) {
            return Err(self.undefined_for(wide));
        }
        Ok(vec![match (from, to) {
            _ if self.model.is_none() => word,
            (_, Scalar::F32) => self.emitter.unary(Unary::Flush, word),
            (Scalar::F32, _) => {
                let (is_nan, canonical) =
                    (self.emitter.unary(Unary::IsNan, word), self.emitter.word(CANONICAL_NAN));
                self.emitter.select(is_nan, canonical, word)
            }
            _ => word,
        }])
    }
}
