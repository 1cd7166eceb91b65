//! The loops of a kernel, and what can be proven of one of their rounds.

mod lockstep;
mod search;
mod sweep;

use std::collections::BTreeSet;

pub use lockstep::Lockstep;
pub use search::Search;
pub use sweep::{Ball, Sweep, cursor_of};

use crate::ir::{Binary, Kernel, Op, Unary, Value};

/// The instructions from an [`Op::Loop`] to its [`Op::Repeat`].
#[derive(Clone, Copy)]
pub struct Loop<'a> {
    /// The kernel that it is in.
    pub kernel: &'a Kernel,
    /// Its start, which guards a round.
    pub body: Value,
    /// Its end.
    pub repeat: Value,
    /// Whether another round follows.
    pub again: Value,
    /// Each variable, with its next value.
    pub updates: &'a [(Value, Value)],
}

impl<'a> Loop<'a> {
    /// The loop that `body` starts, if it starts one.
    pub fn at(kernel: &'a Kernel, body: Value) -> Option<Self> {
        if kernel[body].op != Op::Loop {
            return None;
        }
        kernel.iter().skip(body.index()).find_map(|(repeat, inst)| match &inst.op {
            Op::Repeat { again, updates } if inst.guard == body => {
                Some(Self { kernel, body, repeat, again: *again, updates })
            }
            _ => None,
        })
    }

    /// Where it runs at all.
    pub fn entered(&self) -> Value {
        self.kernel[self.body].guard
    }

    /// A variable's first value.
    pub fn first(&self, variable: Value) -> Value {
        match self.kernel[variable].op {
            Op::Carried(first) => first,
            _ => unreachable!("a loop's variables are carried"),
        }
    }

    /// Whether a value lies from its start to its end.
    pub fn contains(&self, value: Value) -> bool {
        (self.body..=self.repeat).contains(&value)
    }

    /// Whether a value is one of its variables.
    pub fn is_variable(&self, value: Value) -> bool {
        self.updates.iter().any(|(variable, _)| *variable == value)
    }

    /// The instructions of a round, after the variables.
    pub fn round(&self) -> impl Iterator<Item = Value> + use<> {
        (self.body.index() + 1 + self.updates.len()..self.repeat.index()).map(Value::new)
    }

    /// The loops that are directly within it.
    pub fn inner(&self) -> impl Iterator<Item = Self> {
        let mut after = self.body;
        self.round().filter_map(move |value| {
            let inner = Self::at(self.kernel, value).filter(|_| value > after)?;
            after = inner.repeat;
            Some(inner)
        })
    }

    /// The instructions of a round that do more than give a result.
    pub fn effects(&self) -> impl Iterator<Item = Value> {
        self.round().filter(|value| {
            let op = &self.kernel[*value].op;
            op.is_effect() || matches!(op, Op::WriteLocal { .. })
        })
    }

    /// `roots`, and all that they need from a round. It holds, but does not look behind, the
    /// loop's variables, values from outside, and swept rows.
    pub fn slice(&self, roots: impl IntoIterator<Item = Value>) -> BTreeSet<Value> {
        let (mut slice, mut pending) = (BTreeSet::new(), Vec::from_iter(roots));
        while let Some(value) = pending.pop() {
            if !slice.insert(value) || !self.computes(value) {
                continue;
            }
            let inst = &self.kernel[value];
            pending.push(inst.guard);
            pending.extend(Self::at(self.kernel, value).map(|inner| inner.repeat));
            match inst.op {
                Op::Binary(Binary::Swept, cursor, _) => pending.push(cursor),
                ref op => op.for_each_operand(|operand| pending.push(operand)),
            }
        }
        slice
    }

    /// The instructions of a round in the [`Loop::slice`] of `roots`, in order.
    pub fn instructions_for(&self, roots: impl IntoIterator<Item = Value>) -> Vec<Value> {
        self.slice(roots).into_iter().filter(|value| self.computes(*value)).collect()
    }

    /// Whether a value is an instruction of a round.
    pub fn computes(&self, value: Value) -> bool {
        self.body.index() + self.updates.len() < value.index() && value < self.repeat
    }

    /// For a lane in which `condition` is `truth`: the simplest value that each one equals.
    pub fn assuming(&self, condition: Value, truth: bool) -> impl Fn(Value) -> Value + use<> {
        const FALSE: Value = Value::FALSE;
        const TRUE: Value = Value::TRUE;
        let mut simplest: Vec<Value> = (0..self.kernel.insts.len()).map(Value::new).collect();
        simplest[condition.index()] = Value(truth.into());
        for value in self.round().filter(|value| *value != condition) {
            let (inst, of) = (&self.kernel[value], |value: Value| simplest[value.index()]);
            simplest[value.index()] = match inst.op {
                Op::Loop if of(inst.guard) == FALSE => FALSE,
                // Under any other guard, a branch may leave an instruction out.
                _ if self.kernel[inst.guard].op != Op::Loop => value,
                Op::Unary(Unary::Not, a) if of(a) <= TRUE => Value(of(a).0 ^ 1),
                Op::Binary(op, a, b) => match (op, of(a).min(of(b)), of(a).max(of(b))) {
                    (Binary::Both, FALSE, _) => FALSE,
                    (Binary::Either, FALSE, other) | (Binary::Both, TRUE, other) => other,
                    (Binary::Either, TRUE, _) => TRUE,
                    _ => value,
                },
                Op::Select { condition, yes, .. } if of(condition) == TRUE => of(yes),
                Op::Select { condition, no, .. } if of(condition) == FALSE => of(no),
                _ => value,
            };
        }
        move |value| simplest[value.index()]
    }
}
