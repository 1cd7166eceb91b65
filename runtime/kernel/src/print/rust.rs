//! Prints a kernel as Rust over SIMD lanes: `Words` and `Mask`, with a function per operation.

use std::fmt::Debug;
use std::ops::Range;

use super::{COST_OF_A_BRANCH, Language, Spell, list, local_arrays, print, table_length, values};
use crate::ir::{Binary, Inst, Kernel, Op, Type, Unary, Value};
use crate::loops::Lockstep;

/// Fewer like writes than this are left for the compiler to see through.
const LEAST_FILLED: usize = 64;

/// Prints the parts of one kernel.
pub struct Rust<'k> {
    kernel: &'k Kernel,
    lockstep: Lockstep,
}

impl<'k> Rust<'k> {
    /// A printer for `kernel`.
    pub fn of(kernel: &'k Kernel) -> Self {
        Self { kernel, lockstep: Lockstep::of(kernel) }
    }

    /// The kernel.
    pub fn kernel(&self) -> &'k Kernel {
        self.kernel
    }

    /// The statements that run once: the local arrays and the uniform instructions.
    pub fn uniforms(&self, spell: Spell) -> String {
        let uniforms = self.kernel.insts.partition_point(|inst| inst.uniform);
        let arrays = local_arrays(self.kernel)
            .map(|(array, length)| format!("let mut a{array} = [splat(0); {length}];\n"));
        // A known element is spelled as a number, so its index needs no vector.
        let mut is_named = vec![false; self.kernel.insts.len()];
        for op in self.kernel.ops() {
            let is_known = |array, index| known_element(self.kernel, array, index).is_some();
            match *op {
                Op::WriteLocal { array, index, value } if is_known(array, index) => {
                    is_named[value.index()] = true
                }
                _ => op.for_each_operand(|operand| is_named[operand.index()] = true),
            }
        }
        let mut printed = values(0..uniforms);
        printed.retain(|value| {
            is_named[value.index()] || !matches!(self.kernel[*value].op, Op::Word(_))
        });
        arrays.collect::<String>() + &self.values(&printed, COST_OF_A_BRANCH, spell)
    }

    /// The statements of some later instructions, with whole loops, for one vector of rows. They
    /// expect `live`, the mask of the lanes that hold a row.
    pub fn range(&self, insts: Range<usize>, spell: Spell) -> String {
        self.values(&values(insts), COST_OF_A_BRANCH, spell)
    }

    /// As [`Rust::range`], for any ascending instructions. Runs that cost `least_skipped` get a branch.
    pub fn values(&self, values: &[Value], least_skipped: u32, spell: Spell) -> String {
        print(self, self.kernel, values, least_skipped, spell)
    }
}

impl Language for Rust<'_> {
    const CHOOSES_IN_BRANCHES: bool = true;

    fn cost(kernel: &Kernel, op: &Op) -> u32 {
        match op {
            Op::Gather { row, .. } if matches!(kernel[*row].op, Op::Binary(Binary::Swept, ..)) => 1,
            Op::Gather { .. }
            | Op::Scatter { .. }
            | Op::Pick { .. }
            | Op::ReadLocal { .. }
            | Op::WriteLocal { .. } => COST_OF_A_BRANCH,
            Op::Binary(Binary::Div, ..) => COST_OF_A_BRANCH,
            Op::Binary(Binary::FloatDiv, ..) | Op::Unary(Unary::Sqrt, _) => COST_OF_A_BRANCH / 2,
            _ => 1,
        }
    }

    fn declare(kernel: &Kernel, value: Value) -> String {
        let first = match kernel[value].ty {
            Type::Bool => Value::FALSE.to_string(),
            Type::Table => format!("[splat(0); {}]", table_length(kernel, value)),
            _ => "splat(0)".into(),
        };
        format!("let mut {value} = {first};")
    }

    fn define(_: &Kernel, value: Value, expression: &str) -> String {
        format!("let {value} = {expression};")
    }

    fn branch(guard: Value) -> String {
        format!("if any(both({guard}, live)) {{")
    }

    fn begin_loop(&self, body: Value, entered: Value, carried: &[(Value, Value)]) -> String {
        let variables: String = carried
            .iter()
            .map(|(variable, first)| format!("let mut {variable} = {first};\n"))
            .collect();
        if self.lockstep.holds(body) {
            return format!(
                "{variables}let ({body}, mut {body}_goes) = (mask(true), any({entered}));\nwhile {body}_goes {{"
            );
        }
        format!("{variables}let mut {body} = both({entered}, live);\nwhile any({body}) {{")
    }

    fn end_loop(
        &self,
        kernel: &Kernel,
        body: Value,
        again: Value,
        updates: &[(Value, Value)],
    ) -> String {
        if self.lockstep.holds(body) {
            let [variables, nexts] = [0, 1].map(|side| {
                String::from_iter(
                    updates.iter().map(|(own, next)| format!("{}, ", [own, next][side])),
                )
            });
            return format!("({variables}{body}_goes,) = ({nexts}any({again}),);\n}}");
        }
        let variables = list(updates.iter().map(|(variable, _)| *variable).chain([body]));
        let nexts = updates.iter().map(|(variable, next)| {
            let select = if kernel[*variable].ty == Type::Bool { "select_mask" } else { "select" };
            format!("{select}({body}, {next}, {variable})")
        });
        format!(
            "({variables},) = ({},);\n}}",
            list(nexts.chain([format!("both({body}, {again})")]))
        )
    }

    /// Clearing a large array element by element would keep `rustc` busy for seconds.
    fn at_once(kernel: &Kernel, values: &[Value]) -> Option<(String, usize)> {
        let write = |at: &Value| match kernel[*at].op {
            Op::WriteLocal { array, index, value } => {
                Some((array, known_element(kernel, array, index)?, value))
            }
            _ => None,
        };
        let (array, first, value) = write(values.first()?)?;
        let goes_on = |(at, element): &(&Value, u32)| write(at) == Some((array, *element, value));
        let count = values.iter().zip(first..).take_while(goes_on).count();
        let (end, guard) = (first as usize + count, kernel[values[0]].guard);
        let statement =
            || format!("fill(&mut a{array}[{first}..{end}], {value}, both({guard}, live));");
        (count >= LEAST_FILLED).then(|| (statement(), count))
    }

    fn expression(&self, kernel: &Kernel, inst: &Inst, previous: Option<Value>) -> Option<String> {
        let lanes = format!("both({}, live)", inst.guard);
        let known = |array: &u32, index: &Value| {
            known_element(kernel, *array, *index).map(|at| format!("a{array}[{at}]"))
        };
        Some(match &inst.op {
            Op::Word(bits) => format!("splat({bits})"),
            Op::Bool(truth) => format!("mask({truth})"),
            Op::Unary(Unary::Not, test)
                if let Op::Binary(
                    op @ (Binary::Equal | Binary::Less | Binary::LessSigned),
                    a,
                    b,
                ) = kernel[*test].op
                    && previous == Some(*test) =>
            {
                format!("not_{}({a}, {b})", snake_case(&op))
            }
            Op::Unary(op, a) => format!("{}({a})", snake_case(op)),
            Op::Binary(Binary::Swept, row, _) => row.to_string(),
            Op::Binary(Binary::FloatMul, a, b) if kernel[inst.guard].op == Op::Loop => {
                format!("abreast(float_mul({a}, {b}))")
            }
            Op::Binary(op, a, b) => format!("{}({a}, {b})", snake_case(op)),
            Op::Select { condition, yes, no } => match kernel[*condition].op {
                Op::Binary(Binary::FloatLess, a, b) if (a, b) == (*yes, *no) => {
                    format!("float_min({yes}, {no})")
                }
                Op::Binary(Binary::FloatLess, a, b) if (a, b) == (*no, *yes) => {
                    format!("float_max({yes}, {no})")
                }
                _ => format!("select({condition}, {yes}, {no})"),
            },
            Op::Table(items) if inst.uniform => format!(
                "[{}]",
                list(items.iter().map(|item| match kernel[*item].op {
                    Op::Word(bits) => format!("{bits}u32"),
                    _ => format!("unpack({item})[0]"),
                }))
            ),
            Op::Table(items) => format!("[{}]", list(items.iter())),
            Op::Pick { table, index } if kernel[*table].uniform => {
                format!("look_up(&{table}, {index})")
            }
            Op::Pick { table, index } if self.lockstep.holds(*index) => {
                format!("read_in_step(&{table}, {index})")
            }
            Op::Pick { table, index } => format!("read_local(&{table}, {index}, {lanes})"),
            Op::ReadLocal { array, index } => match known(array, index) {
                Some(element) => element,
                None if self.lockstep.holds(*index) => format!("read_in_step(&a{array}, {index})"),
                None => format!("read_local(&a{array}, {index}, {lanes})"),
            },
            Op::WriteLocal { array, index, value } => match known(array, index) {
                Some(element) if inst.guard == Value::TRUE => format!("{element} = {value};"),
                Some(element) => format!("write_element(&mut {element}, {value}, {lanes});"),
                None if self.lockstep.holds(*index) => {
                    format!("write_in_step(&mut a{array}, {index}, {value}, {});", inst.guard)
                }
                None => format!("write_local(&mut a{array}, {index}, {value}, {lanes});"),
            },
            _ => return None,
        })
    }
}

fn known_element(kernel: &Kernel, array: u32, index: Value) -> Option<u32> {
    match kernel[index].op {
        Op::Word(at) if at < kernel.arrays[array as usize] => Some(at),
        _ => None,
    }
}

/// The lane functions are named after the operations: `FloatAdd` is `float_add`.
fn snake_case(op: &impl Debug) -> String {
    let mut name = String::new();
    for letter in format!("{op:?}").chars() {
        if letter.is_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}
