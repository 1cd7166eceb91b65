//! Gives a sweep a second, quicker copy for the ordinary vector: no lane meets the first condition
//! that the loop chooses by but does not change, and no lane's centre is extreme.

use std::collections::BTreeSet;

use myriad_kernel::ir::{Binary, Op, Unary, Value};
use myriad_kernel::loops::cursor_of;

use super::sums::Sum;
use super::sweep::Sweep;

impl Sweep<'_> {
    /// `code`, with a copy for ordinary vectors if that can be simpler. `sums` are those in it whose
    /// terms are worked out in every lane.
    pub fn unswitched(&self, code: &str, sums: &[Sum]) -> String {
        let (rows, kernel) = (&self.rows, self.rows.kernel);
        let condition = rows.round().find_map(|value| match kernel[value].op {
            Op::Select { condition, .. } if condition < rows.body => Some(condition),
            _ => None,
        });
        let simplest = rows.assuming(condition.unwrap_or(Value::FALSE), false);
        let is_stored = |value: Value| {
            matches!(kernel[value].op, Op::Gather { row, .. } if self.is_row(row))
                && kernel[value].facts.finite
        };
        // What an offset is measured from.
        let centre = |offset: Value| match kernel[simplest(offset)].op {
            Op::Binary(Binary::FloatSub, place, centre) if is_stored(place) => {
                Some(centre).filter(|centre| *centre < rows.body)
            }
            _ => None,
        };
        let (mut quicker, mut centres) = (code.to_owned(), BTreeSet::new());
        let mut shorten = |long: String, short: String, centre: Option<Value>| {
            if quicker.contains(&long) {
                quicker = quicker.replace(&long, &short);
                centres.extend(centre);
            }
        };
        for value in rows.round() {
            if let Op::Unary(Unary::Flush, square) = kernel[value].op
                && let Op::Binary(Binary::FloatMul, a, b) = kernel[square].op
                && let Some(centre) = centre(a).filter(|_| a == b)
            {
                shorten(format!("flush({square})"), square.to_string(), Some(centre));
            }
        }
        for sum in sums.iter().filter(|sum| is_stored(sum.term) || centre(sum.term).is_some()) {
            shorten(sum.next().1, sum.next_if_finite(), centre(sum.term));
        }
        // The compiler drops the work on the other side of each choice. Offsets may count on one that
        // was made before this code.
        let condition = condition.filter(|condition| {
            !centres.is_empty() || code.contains(&format!("select({condition},"))
        });
        let assumption = condition.map(|condition| format!("let {condition} = mask(false);\n"));
        let exceptions = centres.iter().map(|centre| format!("is_extreme({centre})"));
        let exceptions = exceptions.chain(condition.map(|condition| condition.to_string()));
        match exceptions.reduce(|any, one| format!("either({any}, {one})")) {
            Some(any) => format!(
                "if any(both({any}, live)) {{\n{code}}} else {{\n{}{quicker}}}\n",
                assumption.unwrap_or_default()
            ),
            None => quicker,
        }
    }

    fn is_row(&self, row: Value) -> bool {
        cursor_of(self.rows.kernel, row) == Some(self.cursor)
    }
}
