//! Puts a kernel's fault into words.

use myriad_kernel::ir::FaultKind;
use myriad_kernel::{Code, Error, Fault, Scalar};

use super::declarations::Declarations;
use super::inputs::SERIES_HELP;

/// What a fault was, and where in the user's code.
pub(crate) fn describe_fault(model: &Declarations, fault: &Fault) -> Error {
    let (location, detail) = (model.program.locate(fault.origin.span), fault.detail);
    let (code, what, help) = match &fault.kind {
        FaultKind::NonFinite(field) => {
            let value = match f32::from_bits(detail) {
                value if value.is_nan() => "NaN",
                value if value > 0.0 => "infinity",
                _ => "-infinity",
            };
            (
                Code::NonFinite,
                format!("`{field}` would be {value}"),
                "look for a division by zero, an overflow, or the root or logarithm of a negative number",
            )
        }
        FaultKind::OutOfRange(rule, scalar) => (
            Code::InvalidValue,
            format!("{rule}, and would be {}", scalar.show(&[detail])),
            "clamp the value, or widen its `range`",
        ),
        FaultKind::Index { length, signed } => {
            let index = if *signed { Scalar::I32 } else { Scalar::U32 }.show(&[detail]);
            (
                Code::IndexRange,
                format!("the index {index} is outside a length of {length}"),
                "check the index, or clamp it",
            )
        }
        FaultKind::LoopBudget(budget) => (
            Code::LoopBudget,
            format!("the loops went round more than {budget} times"),
            "check that this loop ends, or raise `loop_budget` in model.toml",
        ),
        FaultKind::Rounds(name, budget) => (
            Code::LoopBudget,
            format!("`{name}` had not ended after {budget} rounds"),
            "check its `until`, or raise its `budget`",
        ),
        FaultKind::SeriesEnded(name) => {
            (Code::Input, format!("`{name}` has only {detail} rows"), SERIES_HELP)
        }
        FaultKind::Stale(component) => (
            Code::StaleEntity,
            format!("this entity is dead, is nobody, or has no `{component}`"),
            "test it first, with `alive` or `has_` and the component's name",
        ),
        FaultKind::NegativeWeight(field) => (
            Code::Argument,
            format!("the weight `{field}` is {}", f32::from_bits(detail)),
            "keep weights at zero or above",
        ),
        FaultKind::Argument => (
            Code::Argument,
            "a built-in function got an argument outside its domain".into(),
            "check the arguments of this call",
        ),
        FaultKind::Overflow(what) => (
            Code::Overflow,
            format!("{what} is out of range"),
            "use a wider type, larger units or a coarser resolution",
        ),
    };
    Error::new(code, what).at(location).help(help)
}
