//! Finds the variables of a loop that only add up terms. Adding zero in the lanes that have no term
//! is cheaper than choosing between the new sum and the old.

use myriad_kernel::ir::{Binary, Op, Value};
use myriad_kernel::loops::Loop;

pub struct Sum {
    variable: Value,
    /// The addition or subtraction.
    op: Binary,
    pub term: Value,
    /// The term counts where each of these is as it says.
    conditions: Vec<(Value, bool)>,
}

impl Sum {
    /// The variable as a sum that starts at `first`, if it is one.
    pub fn of(within: &Loop, variable: Value, mut next: Value, first: Value) -> Option<Self> {
        let kernel = within.kernel;
        let mut conditions = vec![(within.body, true)];
        loop {
            if !within.computes(next) || uses(within, next) > 1 {
                return None;
            }
            let (op, term) = match kernel[next].op {
                Op::Select { condition, yes, no } if [yes, no].contains(&variable) => {
                    conditions.push((condition, no == variable));
                    next = if no == variable { yes } else { no };
                    continue;
                }
                Op::Binary(op @ (Binary::Add | Binary::FloatAdd), term, sum)
                | Op::Binary(op @ (Binary::Add | Binary::FloatAdd | Binary::FloatSub), sum, term)
                    if sum == variable =>
                {
                    (op, term)
                }
                _ => return None,
            };
            // Adding zero would change a negative zero, which no sum is unless it starts as one.
            let ignores_zero = op == Binary::Add || kernel[first].facts.flushed;
            return ignores_zero.then_some(Self { variable, op, term, conditions });
        }
    }

    pub fn operands(&self) -> impl Iterator<Item = Value> {
        self.conditions.iter().map(|(condition, _)| *condition).chain([self.term])
    }

    /// The variable, and its next value.
    pub fn next(&self) -> (Value, String) {
        (self.variable, self.spelled("float_add_where"))
    }

    /// Its next value, if the term is finite in every lane.
    pub fn next_if_finite(&self) -> String {
        self.spelled("finite_add_where")
    }

    fn spelled(&self, float_adder: &str) -> String {
        let Self { variable, term, .. } = self;
        let conditions = self.conditions.iter().map(|(condition, truth)| match truth {
            true => condition.to_string(),
            false => format!("not({condition})"),
        });
        let all = conditions.reduce(|all, one| format!("both({all}, {one})")).expect("the body");
        match self.op {
            Binary::Add => format!("add_where({all}, {variable}, {term})"),
            Binary::FloatAdd => format!("{float_adder}({all}, {variable}, {term})"),
            _ => format!("{float_adder}({all}, {variable}, xor({term}, splat(1 << 31)))"),
        }
    }
}

fn uses(within: &Loop, value: Value) -> usize {
    let mut uses = 0;
    for op in within.kernel.ops().take(within.repeat.index() + 1).skip(value.index()) {
        op.for_each_operand(|operand| uses += usize::from(operand == value));
    }
    uses
}
