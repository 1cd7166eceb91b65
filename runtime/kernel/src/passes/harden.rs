//! Rewrites a strict kernel so that a GPU and its driver have no freedom left in it.
//!
//! A driver may fuse, reassociate and approximate, assume that nothing is NaN or infinite, and
//! ignore the sign of zero. It can do none of that across a word that it cannot see through.

use super::rewritten;
use crate::ir::{Binary, Kernel, Op, Unary, Value};
use crate::{Emitter, Result};

/// The form of an [expanded](super::expand) strict kernel that gives the same bits on a GPU.
pub fn harden(kernel: &Kernel) -> Result<Kernel> {
    rewritten(kernel, |emitter, op| {
        Ok(Some(match *op {
            Op::Binary(op @ (Binary::FloatAdd | Binary::FloatSub | Binary::FloatMul), a, b) => {
                arithmetic(emitter, op, a, b)
            }
            Op::Binary(Binary::FloatDiv, a, b) => match exact_reciprocal(emitter, b) {
                Some(reciprocal) => arithmetic(emitter, Binary::FloatMul, a, reciprocal),
                None => {
                    let operands = [a, b].map(|operand| hidden(emitter, operand));
                    emitter.call_scalar("device_quotient", &operands)?
                }
            },
            Op::Binary(op, a, b) if op.compares_floats() => comparison(emitter, op, a, b),
            Op::Unary(Unary::Sqrt, a) => emitter.call_scalar("device_root", &[a])?,
            Op::Unary(Unary::IntToFloat, a)
                if emitter.possible_ones(a) >> f32::MANTISSA_DIGITS != 0 =>
            {
                int_to_float(emitter, a)
            }
            Op::Unary(op @ (Unary::Floor | Unary::Round), a) => {
                let a = hidden(emitter, a);
                emitter.unary(op, a)
            }
            // The driver would otherwise know that a float operation "cannot" give NaN or a subnormal.
            Op::Unary(op @ (Unary::IsNan | Unary::NotFinite), a) => {
                let a = hidden(emitter, a);
                emitter.unary(op, a)
            }
            _ => return Ok(None),
        }))
    })
}

/// `value`, with nothing of how it was computed left for a driver to exploit.
fn hidden(emitter: &mut Emitter, value: Value) -> Value {
    let is_opaque = match emitter.inst(value).op {
        Op::Load(_)
        | Op::Gather { .. }
        | Op::Input(_)
        | Op::Unary(Unary::Flush | Unary::Hide, _) => true,
        // `x * 0` and `0 - x` invite shortcuts; no other finite constant has a wrong one.
        Op::Word(bits) => bits != 0 && f32::from_bits(bits).is_finite(),
        _ => false,
    };
    if is_opaque { value } else { emitter.unary(Unary::Hide, value) }
}

fn arithmetic(emitter: &mut Emitter, op: Binary, a: Value, b: Value) -> Value {
    // `x - x` is not zero for an infinite x, and a driver can find equalities that we cannot.
    let may_cancel =
        op == Binary::FloatSub && !emitter.inst(a).facts.finite && !emitter.inst(b).facts.finite;
    let a = hidden(emitter, a);
    let b = if may_cancel { emitter.unary(Unary::HideApart, b) } else { hidden(emitter, b) };
    emitter.binary(op, a, b)
}

fn comparison(emitter: &mut Emitter, op: Binary, a: Value, b: Value) -> Value {
    let (a, b) = (hidden(emitter, a), hidden(emitter, b));
    let compared = emitter.binary(op, a, b);
    [a, b].into_iter().fold(compared, |compared, side| {
        let is_nan = emitter.unary(Unary::IsNan, side);
        let is_ordered = emitter.unary(Unary::Not, is_nan);
        emitter.binary(Binary::Both, compared, is_ordered)
    })
}

/// Dividing by a power of two is multiplying by its reciprocal.
fn exact_reciprocal(emitter: &mut Emitter, divisor: Value) -> Option<Value> {
    let divisor = f32::from_bits(emitter.constant(divisor)?);
    let exact =
        divisor.to_bits() & 0x007f_ffff == 0 && divisor.is_normal() && divisor.recip().is_normal();
    exact.then(|| emitter.float(divisor.recip()))
}

/// A GPU may round a conversion either way. Each half converts exactly, and one sum rounds.
fn int_to_float(emitter: &mut Emitter, integer: Value) -> Value {
    let [high, low] = [0xffff_0000, 0xffff].map(|mask| {
        let half = emitter.with_word(Binary::And, integer, mask);
        emitter.unary(Unary::IntToFloat, half)
    });
    arithmetic(emitter, Binary::FloatAdd, high, low)
}
