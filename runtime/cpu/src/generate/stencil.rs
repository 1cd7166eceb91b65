//! Finds the gathers by which a cell reads its neighbours, and works out their rows as scalars.
//!
//! Along most of a grid's line, every cell takes the same side of each comparison with an edge, so
//! the rows that a gather reads follow from the first. The printed code checks this once for a
//! whole span of cells. Where a check fails, a vector computes its rows lane by lane.

use myriad_kernel::ir::{Binary, Input, Kernel, Op, Type, Unary, Value};

/// How a value varies along a span, if the checks hold.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Same,
    /// One more in each cell.
    Run,
}

/// A value in the first cell of a span.
struct Scalar {
    shape: Shape,
    expression: String,
    /// What must hold for the other cells to have the shape.
    check: Option<String>,
    operands: Vec<Value>,
}

pub struct Stencil {
    /// Gathers whose rows are runs, ascending. The first of the rows `v7` is named `sv7`.
    pub gathers: Vec<Value>,
    /// Statements that name those first rows, for the cells from `at` to `at + last`. They clear
    /// `is_inside` if a check fails.
    pub code: String,
}

impl Stencil {
    /// `constant` spells one of the world's constants.
    pub fn of(kernel: &Kernel, constant: impl Fn(u32) -> String) -> Self {
        let mut scalars: Vec<Option<Scalar>> = Vec::new();
        let (mut gathers, mut wanted) = (Vec::new(), vec![false; kernel.insts.len()]);
        // The instructions up to the last gather are printed twice, so they must be repeatable.
        let is_repeatable = |op: &Op| !matches!(op, Op::Loop | Op::WriteLocal { .. });
        for (value, inst) in kernel.iter().take_while(|(_, inst)| is_repeatable(&inst.op)) {
            let shape = |value: Value| scalars[value.index()].as_ref().map(|scalar| scalar.shape);
            if let Op::Gather { row, .. } = inst.op
                && shape(row) == Some(Shape::Run)
            {
                gathers.push(value);
                wanted[row.index()] = true;
            }
            scalars.push(match inst.ty {
                Type::Word if inst.uniform => Some(same(format!("unpack({value})[0]"), &[])),
                Type::Bool if inst.uniform => Some(same(format!("any({value})"), &[])),
                _ => scalar(kernel, &inst.op, shape, &constant),
            });
        }
        let mut lines = Vec::new();
        for (position, scalar) in scalars.iter().enumerate().rev() {
            let Some(scalar) = scalar.as_ref().filter(|_| wanted[position]) else { continue };
            scalar.operands.iter().for_each(|operand| wanted[operand.index()] = true);
            lines.extend(scalar.check.iter().map(|check| format!("is_inside &= {check};\n")));
            lines.push(format!("let s{} = {};\n", Value::new(position), scalar.expression));
        }
        Self { gathers, code: lines.into_iter().rev().collect() }
    }
}

fn same(expression: String, operands: &[Value]) -> Scalar {
    Scalar { shape: Shape::Same, expression, check: None, operands: operands.into() }
}

fn scalar(
    kernel: &Kernel,
    op: &Op,
    shape: impl Fn(Value) -> Option<Shape>,
    constant: impl Fn(u32) -> String,
) -> Option<Scalar> {
    Some(match *op {
        Op::Input(Input::Row) => Scalar { shape: Shape::Run, ..same("at as u32".into(), &[]) },
        Op::Input(Input::RowQuotient(divisor)) => {
            let divisor = format!("({}).max(1)", constant(divisor));
            let check = Some(format!("at as u32 % {divisor} + last < {divisor}"));
            Scalar { check, ..same(format!("at as u32 / {divisor}"), &[]) }
        }
        Op::Unary(Unary::Not, a) if shape(a).is_some() => same(format!("!s{a}"), &[a]),
        Op::Binary(op, a, b) => binary(op, (a, shape(a)?), (b, shape(b)?))?,
        Op::Select { condition, yes, no } if shape(condition).is_some() => {
            // Where only one side has a shape, the other is taken to be the exception.
            let assume = |truth: bool, side: Value, shape| Scalar {
                shape,
                check: Some(format!("s{condition} == {truth}")),
                ..same(format!("s{side}"), &[condition, side])
            };
            match (shape(yes), shape(no)) {
                (Some(shape), Some(other)) if shape == other => {
                    let choice = format!("if s{condition} {{ s{yes} }} else {{ s{no} }}");
                    Scalar { shape, ..same(choice, &[condition, yes, no]) }
                }
                _ if kernel[condition].uniform => return None,
                (Some(shape), None | Some(Shape::Same)) => assume(true, yes, shape),
                (_, other) => assume(false, no, other?),
            }
        }
        _ => return None,
    })
}

fn binary(op: Binary, (a, left): (Value, Shape), (b, right): (Value, Shape)) -> Option<Scalar> {
    use Binary::*;
    use Shape::*;
    let apply = |a: &str, b: &str| {
        Some(match op {
            Add => format!("{a}.wrapping_add({b})"),
            Sub => format!("{a}.wrapping_sub({b})"),
            Mul => format!("{a}.wrapping_mul({b})"),
            Both => format!("({a} & {b})"),
            Either => format!("({a} | {b})"),
            Less => format!("({a} < {b})"),
            LessSigned => format!("(({a} as i32) < {b} as i32)"),
            MinSigned => format!("(({a} as i32).min({b} as i32) as u32)"),
            MaxSigned => format!("(({a} as i32).max({b} as i32) as u32)"),
            _ => return None,
        })
    };
    let first = same(apply(&format!("s{a}"), &format!("s{b}"))?, &[a, b]);
    let last_cell = |value: Value, shape| match shape {
        Same => format!("s{value}"),
        Run => format!("s{value}.wrapping_add(last)"),
    };
    let last = apply(&last_cell(a, left), &last_cell(b, right))?;
    // These operations are monotonic along a run that does not wrap, so its two ends tell all.
    let run = if left == Run { a } else { b };
    let ends_at = |end: &str| {
        Some(format!("never_wraps(s{run}, last) & ({last} == {}{end})", first.expression))
    };
    Some(match (op, left, right) {
        (_, Same, Same) => first,
        (_, Run, Run) => return None,
        (Add, ..) | (Sub, Run, _) => Scalar { shape: Run, ..first },
        (Less | LessSigned, ..) => Scalar { check: ends_at(""), ..first },
        (MinSigned | MaxSigned, ..) => {
            Scalar { shape: Run, check: ends_at(".wrapping_add(last)"), ..first }
        }
        _ => return None,
    })
}

/// The kernel without the work that only finds the rows of the `known` gathers, all before `end`.
/// The compiler would keep the branches around that work.
pub fn without_rows(kernel: &Kernel, known: &[Value], end: usize) -> Kernel {
    let mut kernel = kernel.clone();
    let mut is_used = vec![false; kernel.insts.len()];
    for (position, inst) in kernel.insts.iter_mut().enumerate().rev() {
        let is_idle = position < end && !is_used[position] && !inst.uniform && !inst.op.is_effect();
        match inst.ty {
            Type::Word if is_idle => inst.op = Op::Word(0),
            Type::Bool if is_idle => inst.op = Op::Bool(false),
            // Its words are at hand, and are not worth a branch.
            _ if known.contains(&Value::new(position)) => inst.guard = Value::TRUE,
            _ => {
                is_used[inst.guard.index()] = true;
                inst.op.for_each_operand(|operand| is_used[operand.index()] = true);
            }
        }
    }
    kernel
}
