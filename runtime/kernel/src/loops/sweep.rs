//! Loops over [`Binary::Swept`] rows, and the tests that such a row must pass to count.

use super::Loop;
use crate::ir::{Binary, Kernel, Op, Type, Unary, Value};

/// A rough test's margins cover the roundings of this many squares.
const MOST_SQUARES: usize = 4;

/// A loop whose variable `cursor` goes through rows up to `end`.
#[derive(Clone, Copy)]
pub struct Sweep<'a> {
    /// The loop.
    pub rows: Loop<'a>,
    /// The row of a round.
    pub cursor: Value,
    /// One past the last row.
    pub end: Value,
}

impl<'a> Sweep<'a> {
    /// The loop as a sweep, if it is one and nothing later asks where its cursor stopped.
    pub fn of(rows: Loop<'a>) -> Option<Self> {
        let kernel = rows.kernel;
        let (cursor, end) = rows.round().find_map(|value| match kernel[value].op {
            Op::Binary(Binary::Swept, cursor, end) if rows.is_variable(cursor) => {
                Some((cursor, end))
            }
            _ => None,
        })?;
        let mut is_used_later = false;
        for op in kernel.ops().skip(rows.repeat.index() + 1) {
            op.for_each_operand(|operand| is_used_later |= operand == cursor);
        }
        (!is_used_later && !rows.contains(end)).then_some(Self { rows, cursor, end })
    }

    /// Its variables, but for the cursor.
    pub fn updates(&self) -> impl Iterator<Item = (Value, Value)> {
        self.rows.updates.iter().copied().filter(|(variable, _)| *variable != self.cursor)
    }

    /// Whether a lane may leave before its last row.
    pub fn may_break(&self) -> bool {
        let (kernel, Loop { body, again, updates, .. }) = (self.rows.kernel, self.rows);
        let has_more = match kernel[again].op {
            Op::Binary(Binary::Both, guard, has_more) if guard == body => has_more,
            _ => again,
        };
        !matches!(kernel[has_more].op, Op::Binary(Binary::Less, next, end)
            if end == self.end && updates.contains(&(self.cursor, next)))
    }

    /// Whether every row meets `test`, which needs only that row, and changes nothing if it fails.
    pub fn is_test(&self, test: Value) -> bool {
        let (rows, inst) = (&self.rows, &self.rows.kernel[test]);
        let compares = match inst.op {
            Op::Binary(op, ..) => {
                op.compares_floats() || matches!(op, Binary::Less | Binary::LessSigned)
            }
            // This is how integers are at most others.
            Op::Unary(Unary::Not, a) => {
                matches!(rows.kernel[a].op, Op::Binary(Binary::Less | Binary::LessSigned, ..))
            }
            _ => false,
        };
        if !compares || inst.ty != Type::Bool || inst.guard != rows.body {
            return false;
        }
        let needs_only_row = rows.slice([test]).into_iter().all(|value| {
            let inst = &rows.kernel[value];
            let is_plain =
                inst.guard == rows.body && !matches!(inst.op, Op::ReadLocal { .. } | Op::Loop);
            match rows.computes(value) {
                true => is_plain && !inst.op.is_effect(),
                false => value == self.cursor || !rows.is_variable(value),
            }
        });
        let failing = rows.assuming(test, false);
        needs_only_row
            && self.updates().all(|(variable, next)| failing(next) == variable)
            && rows.effects().all(|effect| failing(rows.kernel[effect].guard) == Value::FALSE)
    }
}

/// The cursor whose rows `row` is, if it is swept.
pub fn cursor_of(kernel: &Kernel, row: Value) -> Option<Value> {
    match kernel[row].op {
        Op::Binary(Binary::Swept, cursor, _) => Some(cursor),
        _ => None,
    }
}

/// A test of whether a few floats' squares add up to no more than a bound.
pub struct Ball {
    /// The floats that are squared.
    pub terms: Vec<Value>,
    /// The bound.
    pub bound: Value,
}

impl Ball {
    /// What `test` compares, if it is such a test.
    pub fn of(kernel: &Kernel, test: Value) -> Option<Self> {
        let (sum, bound) = match kernel[test].op {
            Op::Binary(Binary::FloatLessEqual | Binary::FloatLess, sum, bound) => (sum, bound),
            // Floats that are not negative order as their bits do.
            Op::Unary(Unary::Not, a) => match kernel[a].op {
                Op::Binary(Binary::LessSigned, bound, sum) => (sum, bound),
                _ => return None,
            },
            _ => return None,
        };
        let terms = squared_terms(kernel, sum).filter(|terms| terms.len() <= MOST_SQUARES)?;
        Some(Self { terms, bound })
    }
}

/// The terms, if `sum` is a sum of their squares.
fn squared_terms(kernel: &Kernel, sum: Value) -> Option<Vec<Value>> {
    match kernel[sum].op {
        Op::Binary(Binary::FloatMul, a, b) if a == b => Some(vec![a]),
        Op::Unary(Unary::Flush | Unary::Hide, a) => squared_terms(kernel, a),
        Op::Binary(Binary::FloatAdd, a, b) => {
            Some([squared_terms(kernel, a)?, squared_terms(kernel, b)?].concat())
        }
        _ => None,
    }
}
