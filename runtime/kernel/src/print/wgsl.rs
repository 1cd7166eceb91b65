//! Prints a kernel as WGSL statements. Every word is a `u32`, and is a float only for an instant.

use super::{COST_OF_A_BRANCH, Language, Spell, list, local_arrays, print, table_length, values};
use crate::ir::{Binary, Inst, Kernel, Op, Type, Unary, Value};

/// The statements that run once for any rows of a world, and those that then run each row. They
/// call `flush`, `hide`, `hide_apart` and `mul_high`, which the executor supplies. What `spell`
/// writes runs only where its guard holds.
pub fn wgsl(kernel: &Kernel, spell: Spell) -> [String; 2] {
    let arrays = local_arrays(kernel)
        .map(|(array, length)| format!("var a{array}: array<u32, {length}>;\n"));
    let uniforms = kernel.insts.partition_point(|inst| inst.uniform);
    let [once, each] = [0..uniforms, uniforms..kernel.insts.len()]
        .map(|insts| print(&Wgsl, kernel, &values(insts), COST_OF_A_BRANCH, spell));
    [arrays.collect::<String>() + &once, each]
}

struct Wgsl;

impl Language for Wgsl {
    fn cost(_: &Kernel, op: &Op) -> u32 {
        let needs_guard = op.is_effect()
            || matches!(op, Op::Gather { .. } | Op::ReadLocal { .. } | Op::WriteLocal { .. });
        if needs_guard { COST_OF_A_BRANCH } else { 2 }
    }

    fn declare(kernel: &Kernel, value: Value) -> String {
        match kernel[value].ty {
            Type::Bool => format!("var {value} = false;"),
            Type::Table => format!("var {value}: array<u32, {}>;", table_length(kernel, value)),
            _ => format!("var {value} = 0u;"),
        }
    }

    fn define(kernel: &Kernel, value: Value, expression: &str) -> String {
        // A `let` array would be copied afresh for each computed index.
        let keyword = if kernel[value].ty == Type::Table { "var" } else { "let" };
        format!("{keyword} {value} = {expression};")
    }

    fn branch(guard: Value) -> String {
        format!("if {guard} {{")
    }

    fn begin_loop(&self, body: Value, entered: Value, carried: &[(Value, Value)]) -> String {
        let variables: String = carried
            .iter()
            .map(|(variable, first)| format!("var {variable} = {first};\n"))
            .collect();
        // The test goes at the top. With it at the bottom, SwiftShader and Mesa 22 let the rounds of
        // other threads overwrite the variables of one that has left.
        format!(
            "{variables}var again_{body} = {entered};\nwhile again_{body} {{\nlet {body} = true;"
        )
    }

    fn end_loop(
        &self,
        _: &Kernel,
        body: Value,
        again: Value,
        updates: &[(Value, Value)],
    ) -> String {
        let reads: String = updates
            .iter()
            .map(|(variable, next)| format!("let next_{variable} = {next};\n"))
            .collect();
        let writes: String = updates
            .iter()
            .map(|(variable, _)| format!("{variable} = next_{variable};\n"))
            .collect();
        format!("again_{body} = {again};\n{reads}{writes}}}")
    }

    fn expression(&self, kernel: &Kernel, inst: &Inst, _: Option<Value>) -> Option<String> {
        let is_constant = |value: &Value| matches!(kernel[*value].op, Op::Word(_));
        Some(match &inst.op {
            // Mesa 22 takes a choice between the bits of -1.0 and 0 for a negated boolean, and so
            // gives -0.0 for 0, even among integers. It must neither see nor derive such a choice.
            Op::Word(bits) if f32::from_bits(*bits).abs() == 1.0 => format!("hide({bits}u)"),
            Op::Select { condition, yes, no } if is_constant(yes) && is_constant(no) => {
                format!("select(hide({no}), {yes}, {condition})")
            }
            Op::Word(bits) => format!("{bits}u"),
            Op::Bool(truth) => truth.to_string(),
            Op::Unary(op, a) => unary(*op, *a),
            Op::Binary(op, a, b) => binary(*op, *a, *b),
            Op::Math(math, a, b) => {
                let arguments = list([*a, *b].into_iter().take(math.arity()).map(float));
                format!("bitcast<u32>({}({arguments}))", math.name())
            }
            Op::Select { condition, yes, no } => format!("select({no}, {yes}, {condition})"),
            Op::Table(items) => format!("array<u32, {}>({})", items.len(), list(items.iter())),
            Op::Pick { table, index } => format!("{table}[{index}]"),
            Op::ReadLocal { array, index } => format!("a{array}[{index}]"),
            Op::WriteLocal { array, index, value } => format!("a{array}[{index}] = {value};"),
            _ => return None,
        })
    }
}

fn float(word: Value) -> String {
    format!("bitcast<f32>({word})")
}

fn signed(word: Value) -> String {
    format!("bitcast<i32>({word})")
}

fn unary(op: Unary, a: Value) -> String {
    let call = |function: &str| format!("{function}({a})");
    let on_float = |function: &str| format!("bitcast<u32>({function}({}))", float(a));
    match op {
        Unary::Not => format!("!{a}"),
        Unary::LeadingZeros => call("countLeadingZeros"),
        Unary::CountOnes => call("countOneBits"),
        Unary::ReverseBits => call("reverseBits"),
        Unary::IntToFloat => format!("bitcast<u32>(f32({}))", signed(a)),
        Unary::FloatToInt => on_float("i32"),
        Unary::Sqrt => on_float("sqrt"),
        Unary::Floor => on_float("floor"),
        Unary::Round => on_float("round"),
        Unary::Flush => call("flush"),
        Unary::IsNan => format!("({a} & 0x7fffffffu) > 0x7f800000u"),
        Unary::NotFinite => format!("({a} & 0x7fffffffu) >= 0x7f800000u"),
        Unary::Hide => call("hide"),
        Unary::HideApart => call("hide_apart"),
    }
}

fn binary(op: Binary, a: Value, b: Value) -> String {
    let infix = |symbol: &str| format!("{a} {symbol} {b}");
    let floats = |symbol: &str| format!("{} {symbol} {}", float(a), float(b));
    let word = |expression: String| format!("bitcast<u32>({expression})");
    match op {
        Binary::Add => infix("+"),
        Binary::Sub => infix("-"),
        Binary::Mul => infix("*"),
        Binary::MulHigh => format!("mul_high({a}, {b})"),
        Binary::Div => format!("{a} / max({b}, 1u)"),
        Binary::And | Binary::Both => infix("&"),
        Binary::Or | Binary::Either => infix("|"),
        Binary::Xor => infix("^"),
        // naga leaves a count of 32 or more to the back end, where it is undefined.
        Binary::ShiftLeft => format!("{a} << ({b} & 31u)"),
        Binary::ShiftRight => format!("{a} >> ({b} & 31u)"),
        Binary::ShiftRightSigned => word(format!("{} >> ({b} & 31u)", signed(a))),
        Binary::Swept => a.to_string(),
        Binary::Min => format!("min({a}, {b})"),
        Binary::Max => format!("max({a}, {b})"),
        Binary::MinSigned => word(format!("min({}, {})", signed(a), signed(b))),
        Binary::MaxSigned => word(format!("max({}, {})", signed(a), signed(b))),
        Binary::Equal => infix("=="),
        Binary::Differ => infix("!="),
        Binary::Less => infix("<"),
        Binary::LessSigned => format!("{} < {}", signed(a), signed(b)),
        Binary::FloatAdd => word(floats("+")),
        Binary::FloatSub => word(floats("-")),
        Binary::FloatMul => word(floats("*")),
        Binary::FloatDiv => word(floats("/")),
        Binary::FloatEqual => floats("=="),
        Binary::FloatLess => floats("<"),
        Binary::FloatLessEqual => floats("<="),
    }
}
