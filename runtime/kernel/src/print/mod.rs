//! Back ends. They print arithmetic and control flow; whatever touches storage is spelled by the
//! executor that owns the storage. Only numbers reach the output, never a model's text.

mod rust;
mod wgsl;

use std::fmt;
use std::ops::Range;

pub use rust::{rust, rust_uniforms};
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
    /// How much a branch around `op` would save. A run is skipped where this adds up to 16.
    fn cost(op: &Op) -> u32;
    /// Declares a variable that is assigned later.
    fn declare(kernel: &Kernel, value: Value) -> String;
    fn define(kernel: &Kernel, value: Value, expression: &str) -> String;
    fn branch(guard: Value) -> String;
    /// `carried` pairs each variable with its first value.
    fn begin_loop(body: Value, entered: Value, carried: &[(Value, Value)]) -> String;
    fn end_loop(kernel: &Kernel, body: Value, again: Value, updates: &[(Value, Value)]) -> String;
    /// `None` for what the executor spells.
    fn expression(kernel: &Kernel, inst: &Inst) -> Option<String>;
}

const COST_OF_A_BRANCH: u32 = 16;

/// Prints `range` of a kernel, with a branch around each costly run under one guard.
fn print<L: Language>(kernel: &Kernel, range: Range<usize>, spell: Spell) -> String {
    let mut last_use = vec![0; kernel.insts.len()];
    for (position, inst) in kernel.insts.iter().enumerate() {
        last_use[inst.guard.index()] = position;
        inst.op.for_each_operand(|operand| last_use[operand.index()] = position);
    }
    let is_control = |inst: &Inst| matches!(inst.op, Op::Loop | Op::Carried(_) | Op::Repeat { .. });
    let mut lines = Vec::new();
    let mut everywhere = vec![Value::TRUE];
    let mut start = range.start;
    let same_run = |a: &Inst, b: &Inst| a.guard == b.guard && !is_control(a) && !is_control(b);
    for run in kernel.insts[range].chunk_by(same_run) {
        let (first, end, guard) = (Value::new(start), start + run.len(), run[0].guard);
        let values = (std::mem::replace(&mut start, end)..end).map(Value::new);
        match &run[0].op {
            Op::Loop => {
                let carried = kernel.iter().skip(end).map_while(|(value, inst)| match inst.op {
                    Op::Carried(first) => Some((value, first)),
                    _ => None,
                });
                lines.push(L::begin_loop(first, guard, &carried.collect::<Vec<_>>()));
                everywhere.push(first);
                continue;
            }
            Op::Carried(_) => continue,
            Op::Repeat { again, updates } => {
                lines.push(L::end_loop(kernel, guard, *again, updates));
                everywhere.pop();
                continue;
            }
            _ => {}
        }
        let cost: u32 = run.iter().map(|inst| L::cost(&inst.op)).sum();
        let branches = everywhere.last() != Some(&guard) && cost >= COST_OF_A_BRANCH;
        let escapes = |value: &Value| branches && last_use[value.index()] >= end;
        lines.extend(values.clone().filter(escapes).map(|value| L::declare(kernel, value)));
        lines.extend(branches.then(|| L::branch(guard)));
        for (value, inst) in values.zip(run) {
            let text = L::expression(kernel, inst).unwrap_or_else(|| spell(inst));
            lines.push(match inst.ty {
                Type::Nothing => text,
                _ if escapes(&value) => format!("{value} = {text};"),
                _ => L::define(kernel, value, &text),
            });
        }
        lines.extend(branches.then(|| "}".to_owned()));
    }
    lines.join("\n") + "\n"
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
