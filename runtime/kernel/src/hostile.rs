//! A GPU and driver that take every liberty that WGSL allows them.
//!
//! Software drivers neither fuse, flush nor approximate as hardware does, so they cannot show that
//! [`crate::passes::harden`] leaves no such freedom. This can. It looks into how each operand was
//! computed, and sees everything but what went through a flush or was hidden.

use crate::ir::{Binary, Kernel, Op, Unary, Value};

/// How far the estimates of division and root stray.
const MOST_ESTIMATE_ULPS: u32 = 6;
/// Not the NaN that a CPU makes.
const DEVICE_NAN: u32 = 0x7fff_ffff;

/// The error of a device's division and root.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Estimates {
    /// Up to [`MOST_ESTIMATE_ULPS`] either way, depending on the result.
    Erratic,
    /// Always this many ULP.
    OffBy(i32),
}

/// What the driver knows at one instruction.
pub(crate) struct Driver<'a> {
    pub kernel: &'a Kernel,
    pub values: &'a [u32],
    pub estimates: Estimates,
}

impl Driver<'_> {
    pub fn unary(&self, op: Unary, a: Value) -> u32 {
        let word = self.values[a.index()];
        match op {
            Unary::Sqrt => to_word(self.estimate(self.float(a).sqrt())),
            Unary::Floor | Unary::Round => {
                to_word(f32::from_bits(op.apply(self.float(a).to_bits())))
            }
            Unary::IntToFloat => to_word(farther_float(word as i32)),
            Unary::FloatToInt if !(-(2f32.powi(31))..2f32.powi(31)).contains(&self.float(a)) => {
                0xdead_beef
            }
            // Fast maths assumes that arithmetic gives only finite numbers.
            Unary::IsNan | Unary::NotFinite if self.is_arithmetic(a) => 0,
            _ => op.apply(word),
        }
    }

    pub fn binary(&self, op: Binary, a: Value, b: Value) -> u32 {
        let (x, y) = (self.float(a), self.float(b));
        match op {
            Binary::FloatAdd => to_word(self.sum(a, 1.0, b)),
            // It may prove any two equal operands to be the same value, and so cancel infinities.
            Binary::FloatSub if x.to_bits() == y.to_bits() && !self.is_hidden_apart(b) => 0,
            Binary::FloatSub if self.is_literal_zero(a) => to_word(-y),
            Binary::FloatSub => to_word(self.sum(a, -1.0, b)),
            Binary::FloatMul => to_word(self.product(a, b)),
            Binary::FloatDiv => to_word(self.estimate(x / y)),
            _ if op.compares_floats() && (x.is_nan() || y.is_nan()) => 1,
            _ if op.compares_floats() => op.apply(x.to_bits(), y.to_bits()),
            _ => op.apply(self.values[a.index()], self.values[b.index()]),
        }
    }

    /// `a + sign * b`, fused or reassociated with whatever made an operand.
    fn sum(&self, a: Value, sign: f32, b: Value) -> f32 {
        use Binary::{FloatAdd, FloatMul, FloatSub};
        let (x, y) = (self.float(a), sign * self.float(b));
        match (self.made_by(a), self.made_by(b)) {
            (Some((FloatMul, p, q)), _) => p.mul_add(q, y),
            (_, Some((FloatMul, p, q))) => (sign * p).mul_add(q, x),
            (Some((FloatAdd, p, q)), _) => p + (q + y),
            (Some((FloatSub, p, q)), _) => p + (y - q),
            (_, Some((FloatAdd, p, q))) => (x + sign * p) + sign * q,
            (_, Some((FloatSub, p, q))) => (x + sign * p) - sign * q,
            _ => x + y,
        }
    }

    /// `a * b`, reassociated with a product or spread over a sum.
    fn product(&self, a: Value, b: Value) -> f32 {
        let (x, y) = (self.float(a), self.float(b));
        match (self.made_by(a), self.made_by(b)) {
            _ if self.is_literal_zero(a) || self.is_literal_zero(b) => 0.0,
            (Some((Binary::FloatMul, p, q)), _) => p * (q * y),
            (_, Some((Binary::FloatMul, p, q))) => (x * p) * q,
            (Some((Binary::FloatAdd, p, q)), _) => p.mul_add(y, q * y),
            (_, Some((Binary::FloatAdd, p, q))) => x.mul_add(p, x * q),
            _ => x * y,
        }
    }

    fn estimate(&self, exact: f32) -> f32 {
        if !exact.is_normal() {
            return exact;
        }
        let ulps = match self.estimates {
            Estimates::OffBy(ulps) => ulps,
            Estimates::Erratic => {
                let noise = exact.to_bits().wrapping_mul(0x9e37_79b1) >> 16;
                (noise % (2 * MOST_ESTIMATE_ULPS + 1)) as i32 - MOST_ESTIMATE_ULPS as i32
            }
        };
        let binade = f32::from_bits(exact.to_bits() & 0x7f80_0000);
        binade.mul_add(ulps as f32 * f32::EPSILON, exact)
    }

    fn float(&self, value: Value) -> f32 {
        without_subnormals(f32::from_bits(self.values[value.index()]))
    }

    fn made_by(&self, value: Value) -> Option<(Binary, f32, f32)> {
        match self.kernel[value].op {
            Op::Binary(op, a, b) => Some((op, self.float(a), self.float(b))),
            _ => None,
        }
    }

    fn is_arithmetic(&self, value: Value) -> bool {
        use Binary::{FloatAdd, FloatDiv, FloatMul, FloatSub};
        match self.kernel[value].op {
            Op::Binary(FloatAdd | FloatSub | FloatMul | FloatDiv, ..) => true,
            Op::Unary(Unary::Sqrt | Unary::Floor | Unary::Round, _) => true,
            Op::Select { condition, yes, no } => {
                self.is_arithmetic(if self.values[condition.index()] != 0 { yes } else { no })
            }
            _ => false,
        }
    }

    fn is_literal_zero(&self, value: Value) -> bool {
        self.kernel[value].op == Op::Word(0)
    }

    fn is_hidden_apart(&self, value: Value) -> bool {
        matches!(self.kernel[value].op, Op::Unary(Unary::HideApart, _))
    }
}

fn without_subnormals(float: f32) -> f32 {
    if float.is_subnormal() { 0f32.copysign(float) } else { float }
}

fn to_word(result: f32) -> u32 {
    if result.is_nan() { DEVICE_NAN } else { without_subnormals(result).to_bits() }
}

/// Of the two floats around an integer, the one that is not nearest.
fn farther_float(integer: i32) -> f32 {
    let nearest = integer as f32;
    match (nearest as i64).cmp(&integer.into()) {
        std::cmp::Ordering::Less => nearest.next_up(),
        std::cmp::Ordering::Equal => nearest,
        std::cmp::Ordering::Greater => nearest.next_down(),
    }
}
