//! Back ends. They print arithmetic and control flow; whatever touches storage is spelled by the
//! executor that owns the storage. Only numbers reach the output, never a model's text.

mod rust;
mod wgsl;

use std::fmt;
use std::ops::Range;

pub use rust::Rust;
pub use wgsl::wgsl;

use crate::ir::{Inst, Kernel, Op, Type, Value};

/// Spells an instruction that touches the world: an expression if it has a result, and otherwise
/// statements.
pub type Spell<'a> = &'a mut dyn FnMut(&Inst) -> String;

/// A value's name in printed code.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

/// What differs between the target languages.
trait Language {
    /// Whether a choice by a branch's guard costs enough to be made inside the branch.
    const CHOOSES_IN_BRANCHES: bool = false;
    /// How much a branch around `op` would save.
    fn cost(kernel: &Kernel, op: &Op) -> u32;
    /// Declares a variable that is assigned later.
    fn declare(kernel: &Kernel, value: Value) -> String;
    fn define(kernel: &Kernel, value: Value, expression: &str) -> String;
    fn branch(guard: Value) -> String;
    /// `carried` pairs each variable with its first value.
    fn begin_loop(&self, body: Value, entered: Value, carried: &[(Value, Value)]) -> String;
    fn end_loop(
        &self,
        kernel: &Kernel,
        body: Value,
        again: Value,
        updates: &[(Value, Value)],
    ) -> String;
    /// One statement that stands for the first so many of `values`, which share a guard.
    fn at_once(_kernel: &Kernel, _values: &[Value]) -> Option<(String, usize)> {
        None
    }
    /// `None` for what the executor spells. The operands of `previous` are still in scope.
    fn expression(&self, kernel: &Kernel, inst: &Inst, previous: Option<Value>) -> Option<String>;
}

/// What a run of instructions must usually cost to be worth a branch. A simple one costs 1.
pub const COST_OF_A_BRANCH: u32 = 16;

/// Prints some instructions of a kernel, in order, with a branch around each run under one guard
/// that costs at least `least_skipped`.
fn print<L: Language>(
    language: &L,
    kernel: &Kernel,
    values: &[Value],
    least_skipped: u32,
    spell: Spell,
) -> String {
    let mut last_use = vec![0; kernel.insts.len()];
    for (position, inst) in kernel.insts.iter().enumerate() {
        last_use[inst.guard.index()] = position;
        inst.op.for_each_operand(|operand| last_use[operand.index()] = position);
    }
    let is_control = |inst: &Inst| matches!(inst.op, Op::Loop | Op::Carried(_) | Op::Repeat { .. });
    let mut lines = Vec::new();
    let same_run = |a: &Value, b: &Value| {
        let are_adjacent = a.index() + 1 == b.index();
        let (a, b) = (&kernel[*a], &kernel[*b]);
        are_adjacent && a.guard == b.guard && !is_control(a) && !is_control(b)
    };
    let mut left = values;
    while let Some(run) = left.chunk_by(same_run).next() {
        left = &left[run.len()..];
        let (first, end) = (run[0], run[run.len() - 1].index() + 1);
        let guard = kernel[first].guard;
        match &kernel[first].op {
            Op::Loop => {
                let carried = kernel.iter().skip(end).map_while(|(value, inst)| match inst.op {
                    Op::Carried(first) => Some((value, first)),
                    _ => None,
                });
                lines.push(language.begin_loop(first, guard, &carried.collect::<Vec<_>>()));
                continue;
            }
            Op::Carried(_) => continue,
            Op::Repeat { again, updates } => {
                lines.push(language.end_loop(kernel, guard, *again, updates));
                continue;
            }
            _ => {}
        }
        let cost: u32 = run.iter().map(|value| L::cost(kernel, &kernel[*value].op)).sum();
        // A loop's body runs only while some row is in it.
        let is_everywhere = guard == Value::TRUE || kernel[guard].op == Op::Loop;
        let branches = !is_everywhere && cost >= least_skipped;
        let escapes = |value: &Value| branches && last_use[value.index()] >= end;
        lines.extend(run.iter().copied().filter(escapes).map(|value| L::declare(kernel, value)));
        // What a choice gives where the branch is not taken.
        let otherwise = |value: &Value| match kernel[*value].op {
            Op::Select { condition, no, .. } if condition == guard && no < first => Some(no),
            _ => None,
        };
        let takes_choices = branches && L::CHOOSES_IN_BRANCHES;
        let others = Vec::from_iter(left.iter().take_while(|_| takes_choices).map_while(otherwise));
        let choices = left.split_off(..others.len()).unwrap_or_default();
        for (choice, other) in choices.iter().zip(others) {
            lines.extend([L::declare(kernel, *choice), format!("{choice} = {other};")]);
        }
        lines.extend(branches.then(|| L::branch(guard)));
        let mut previous = None;
        let mut unprinted = run;
        let mut choices = choices.iter();
        loop {
            if let Some((statement, covered)) = L::at_once(kernel, unprinted) {
                lines.push(statement);
                unprinted = &unprinted[covered..];
                continue;
            }
            let Some(&value) = unprinted.split_off_first().or_else(|| choices.next()) else {
                break;
            };
            let inst = &kernel[value];
            let text = language
                .expression(kernel, inst, previous.replace(value))
                .unwrap_or_else(|| spell(inst));
            lines.push(match inst.ty {
                Type::Nothing => text,
                _ if value.index() >= end || escapes(&value) => format!("{value} = {text};"),
                _ => L::define(kernel, value, &text),
            });
        }
        lines.extend(branches.then(|| "}".to_owned()));
    }
    lines.join("\n") + "\n"
}

fn values(insts: Range<usize>) -> Vec<Value> {
    insts.map(Value::new).collect()
}

fn table_length(kernel: &Kernel, table: Value) -> usize {
    match &kernel[table].op {
        Op::Table(items) => items.len(),
        _ => unreachable!("only a table has a length"),
    }
}

fn list(items: impl Iterator<Item = impl fmt::Display>) -> String {
    items.map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn local_arrays(kernel: &Kernel) -> impl Iterator<Item = (usize, u32)> {
    kernel.arrays.iter().copied().enumerate().filter(|(_, length)| *length > 0)
}
