//! Lowers WGSL's built-in functions.

use naga::common::wgsl::TryToWgsl;
use naga::{Expression, Handle, MathFunction};

use super::Frame;
use crate::front::library;
use crate::ir::{Binary, Math, Op, Unary, Value};
use crate::{Result, Scalar};

impl Frame<'_, '_> {
    pub(super) fn builtin(
        &mut self,
        function: MathFunction,
        arguments: &[Handle<Expression>],
    ) -> Result<Vec<Value>> {
        let name = function.try_to_wgsl().ok_or_else(|| self.unsupported())?;
        let first = self.numeric(arguments[0]);
        let words =
            arguments.iter().map(|argument| self.words(*argument)).collect::<Result<Vec<_>>>()?;
        if let Some(result) = self.geometric(function, first, &words)? {
            return Ok(result);
        }
        // Packing takes whole vectors of one size, so the library has it as it is.
        let whole = format!("whole_{name}");
        if library().function(&whole).is_some() {
            return self.emitter.call_library(&whole, &words.concat());
        }
        let widths: Vec<usize> =
            arguments.iter().map(|argument| self.numeric(*argument).scalar.words()).collect();
        let mut results = Vec::new();
        for element in 0..first.rows {
            // A lone scalar, such as the blend of `mix`, serves every element.
            let own = words
                .iter()
                .zip(&widths)
                .flat_map(|(words, width)| &words[element * width % words.len()..][..*width]);
            results.push(self.scalar_builtin(
                function,
                name,
                first.scalar,
                &own.copied().collect::<Vec<_>>(),
            )?);
        }
        if matches!(function, MathFunction::Modf | MathFunction::Frexp) {
            // These give a struct of vectors.
            return Ok((0..2)
                .flat_map(|part| results.iter().map(move |result| result[part]))
                .collect());
        }
        Ok(results.concat())
    }

    fn scalar_builtin(
        &mut self,
        function: MathFunction,
        name: &str,
        scalar: Scalar,
        words: &[Value],
    ) -> Result<Vec<Value>> {
        use MathFunction as F;
        use Scalar::{F32, I32, U32};
        let emitter = &mut *self.emitter;
        let (a, b) = (words[0], words[words.len() - 1]);
        if let (Some(math), F32) = (Math::named(name), scalar) {
            return Ok(vec![emitter.emit(Op::Math(math, a, b))]);
        }
        Ok(vec![match (function, scalar) {
            (F::Abs, U32) => a,
            (F::Abs, F32) => emitter.with_word(Binary::And, a, 0x7fff_ffff),
            (F::Min, U32) => emitter.binary(Binary::Min, a, b),
            (F::Max, U32) => emitter.binary(Binary::Max, a, b),
            (F::Min, I32) => emitter.binary(Binary::MinSigned, a, b),
            (F::Max, I32) => emitter.binary(Binary::MaxSigned, a, b),
            (F::Sqrt, F32) => emitter.unary(Unary::Sqrt, a),
            (F::Floor, F32) => emitter.unary(Unary::Floor, a),
            (F::Round, F32) => {
                // A small negative number rounds to a negative zero.
                let rounded = emitter.unary(Unary::Round, a);
                emitter.unary(Unary::Flush, rounded)
            }
            (F::CountLeadingZeros, U32 | I32) => emitter.unary(Unary::LeadingZeros, a),
            (F::CountOneBits, U32 | I32) => emitter.unary(Unary::CountOnes, a),
            (F::ReverseBits, U32 | I32) => emitter.unary(Unary::ReverseBits, a),
            (F::CountTrailingZeros | F::FirstTrailingBit | F::InsertBits, I32) => {
                return self.typed_call(name, U32, words);
            }
            _ => return self.typed_call(name, scalar, words),
        }])
    }
}
