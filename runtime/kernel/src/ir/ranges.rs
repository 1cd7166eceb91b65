//! What the way in which a value was computed proves of its size.

use super::{Binary, Builder, Op, SMALLEST_STRICT_FLOAT, Unary, Value};

/// How many operations back a proof looks.
const DEEPEST_PROOF: u32 = 6;

/// The least and the most that a float can be.
type Interval = [f32; 2];

impl Builder {
    /// Whether a float can be neither NaN nor infinite.
    pub(super) fn is_surely_finite(&self, value: Value) -> bool {
        self.interval(value, DEEPEST_PROOF).is_some_and(is_finite)
    }

    /// The least and the most that the bits of a float can be, if it is surely above zero and needs no
    /// flush.
    pub(super) fn positive_bits(&self, value: Value) -> Option<[u32; 2]> {
        let interval = self.interval(value, DEEPEST_PROOF)?;
        (interval[0] >= SMALLEST_STRICT_FLOAT).then(|| interval.map(f32::to_bits))
    }

    /// Whether a word is surely below a bound. The test that a float is positive and finite takes a
    /// little from its bits first.
    pub(super) fn is_surely_below(&self, value: Value, bound: u32) -> bool {
        let lowered = match self.inst(value).op {
            Op::Binary(Binary::Sub, float, step) => {
                self.constant(step).zip(self.positive_bits(float))
            }
            _ => None,
        };
        lowered.is_some_and(|(step, [least, most])| step <= least && most - step < bound)
            || self.possible_ones(value) < bound
    }

    /// `None` if it may be NaN. Rounding never reverses an order, so the ends of a result are the
    /// rounded results of its operands' ends.
    fn interval(&self, value: Value, depth: u32) -> Option<Interval> {
        let inst = self.inst(value);
        let of = |operand: Value| self.interval(operand, depth.checked_sub(1)?);
        let corners = |op: Binary, a: Value, b: Value| {
            let (a, b) = (of(a).filter(|a| is_finite(*a))?, of(b).filter(|b| is_finite(*b))?);
            let ends = a.map(|a| b.map(|b| f32::from_bits(op.apply(a.to_bits(), b.to_bits()))));
            ends.as_flattened().iter().map(|end| [*end; 2]).reduce(hull)
        };
        let found = match inst.op {
            Op::Word(bits) => Some([f32::from_bits(bits); 2]).filter(|_| inst.facts.ordered),
            Op::Unary(Unary::IntToFloat, a) => {
                i32::try_from(self.possible_ones(a)).ok().map(|most| [0.0, most as f32])
            }
            Op::Unary(Unary::Flush, a) => of(a).map(|a| hull(a, [0.0; 2])),
            Op::Binary(op @ (Binary::FloatAdd | Binary::FloatSub | Binary::FloatMul), a, b) => {
                corners(op, a, b)
            }
            Op::Select { condition, yes, no } => of(no).and_then(|otherwise| {
                let chosen = of(yes);
                let [least, most] = chosen.unwrap_or([f32::NEG_INFINITY, f32::INFINITY]);
                // These are `min` and `max`, which pass over a NaN.
                match self.inst(condition).op {
                    Op::Binary(Binary::FloatLess, a, b) if (a, b) == (yes, no) => {
                        Some([least.min(otherwise[0]), otherwise[1]])
                    }
                    Op::Binary(Binary::FloatLess, a, b) if (a, b) == (no, yes) => {
                        Some([otherwise[0], most.max(otherwise[1])])
                    }
                    _ => Some(hull(chosen?, otherwise)),
                }
            }),
            _ => None,
        };
        match found {
            _ if !inst.facts.finite => found,
            Some([least, most]) => Some([least.max(f32::MIN), most.min(f32::MAX)]),
            None => Some([f32::MIN, f32::MAX]),
        }
    }

    /// The bits of a word that may be ones. It is no larger than that.
    pub(crate) fn possible_ones(&self, value: Value) -> u32 {
        self.ones(value, DEEPEST_PROOF)
    }

    fn ones(&self, value: Value, depth: u32) -> u32 {
        let of =
            |operand: Value| depth.checked_sub(1).map_or(u32::MAX, |left| self.ones(operand, left));
        match self.inst(value).op {
            Op::Word(bits) => bits,
            Op::Select { yes: a, no: b, .. } | Op::Binary(Binary::Or | Binary::Xor, a, b) => {
                of(a) | of(b)
            }
            Op::Binary(Binary::And, a, b) => of(a) & of(b),
            Op::Binary(Binary::Add, a, b) => filled(of(a).saturating_add(of(b))),
            Op::Binary(Binary::MulHigh, a, b) => filled(of(a).min(of(b)).saturating_sub(1)),
            Op::Binary(op @ (Binary::ShiftLeft | Binary::ShiftRight), a, b) => {
                self.constant(b).map_or(u32::MAX, |count| op.apply(of(a), count))
            }
            _ => u32::MAX,
        }
    }
}

fn is_finite(interval: Interval) -> bool {
    interval.iter().all(|end| end.is_finite())
}

fn hull(a: Interval, b: Interval) -> Interval {
    [a[0].min(b[0]), a[1].max(b[1])]
}

/// Ones from a word's highest one down.
fn filled(word: u32) -> u32 {
    u32::MAX.unbounded_shr(word.leading_zeros())
}
