//! The values of parameters, and their types.

use std::fmt;
use std::ops::RangeInclusive;

use crate::limits::within;
use crate::{Code, Diagnostic, Encoder, Limits};

/// Every integer up to this size is also a number, exactly.
const LARGEST_EXACT: u64 = 1 << 53;

/// The value of a parameter.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// `true` or `false`.
    Bool(bool),
    /// A whole number.
    Integer(i64),
    /// A finite number.
    Number(f64),
    /// Any text.
    Text(String),
    /// A list of finite numbers.
    Vector(Vec<f64>),
}

/// The values that a parameter may take.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// `true` or `false`.
    Bool,
    /// A whole number in a range.
    Integer(RangeInclusive<i64>),
    /// A finite number in a range. An integer will do.
    Number(RangeInclusive<f64>),
    /// Any text.
    Text,
    /// One of these texts.
    Choice(&'static [&'static str]),
    /// So many finite numbers, each in a range.
    Vector(usize, RangeInclusive<f64>),
}

impl Value {
    /// The number, if it is one or an integer that equals one.
    pub fn as_number(&self) -> Option<f64> {
        match *self {
            Self::Number(number) => Some(number),
            Self::Integer(whole) if whole.unsigned_abs() <= LARGEST_EXACT => Some(whole as f64),
            _ => None,
        }
    }

    /// The text, if it is one.
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(crate) fn encode(&self, encoder: &mut Encoder) {
        match self {
            Self::Bool(truth) => encoder.byte(0).byte(u8::from(*truth)),
            Self::Integer(whole) => encoder.byte(1).long(whole.cast_unsigned()),
            Self::Number(number) => encoder.byte(2).long(number.to_bits()),
            Self::Text(text) => encoder.byte(3).text(text),
            Self::Vector(numbers) => (numbers.iter())
                .fold(encoder.byte(4).count(numbers.len()), |out, each| out.long(each.to_bits())),
        };
    }

    fn description(&self) -> String {
        match self {
            Self::Text(_) => "text".into(),
            Self::Vector(numbers) => format!("a list of {}", numbers.len()),
            _ => self.to_string(),
        }
    }
}

/// As TOML, on one line.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(truth) => write!(f, "{truth}"),
            Self::Integer(whole) => write!(f, "{whole}"),
            Self::Number(number) => write!(f, "{number:?}"),
            Self::Vector(numbers) => write!(f, "{numbers:?}"),
            // Spelt here, as a library is free to change which of TOML's four forms it picks.
            Self::Text(text) => {
                f.write_str("\"")?;
                text.chars().try_for_each(|character| match character {
                    '"' | '\\' => write!(f, "\\{character}"),
                    _ if character.is_control() => write!(f, "\\u{:04X}", u32::from(character)),
                    _ => write!(f, "{character}"),
                })?;
                f.write_str("\"")
            }
        }
    }
}

macro_rules! conversions {
    ($($from:ty => $variant:ident),*) => {$(
        impl From<$from> for Value {
            fn from(value: $from) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

conversions!(bool => Bool, i32 => Integer, i64 => Integer, f64 => Number);
conversions!(&str => Text, String => Text, Vec<f64> => Vector);

impl<const N: usize> From<[f64; N]> for Value {
    fn from(numbers: [f64; N]) -> Self {
        Self::Vector(numbers.into())
    }
}

impl Type {
    /// The one spelling of a value of this type: `1` becomes `1.0`, and `-0.0` becomes `0.0`.
    pub(crate) fn canonical(
        &self,
        value: &Value,
        limits: &Limits,
        path: impl Fn() -> String,
    ) -> Result<Value, Diagnostic> {
        let refusal = |code, found: String| {
            Diagnostic::new(code, path(), format!("this is {found}")).help(format!("give {self}"))
        };
        let number = |number: f64, range: &RangeInclusive<f64>| {
            if number.is_finite() && range.contains(&number) {
                return Ok(number + 0.0);
            }
            Err(refusal(Code::Range, format!("out of range, with {number:?}")))
        };
        match (self, value, value.as_number()) {
            (Self::Bool, Value::Bool(_), _) => Ok(value.clone()),
            (Self::Integer(range), Value::Integer(whole), _) if range.contains(whole) => {
                Ok(value.clone())
            }
            (Self::Number(range), _, Some(own)) => number(own, range).map(Value::Number),
            (Self::Integer(_), Value::Integer(whole), _) => {
                Err(refusal(Code::Range, format!("out of range, with {whole}")))
            }
            (Self::Number(_), Value::Integer(whole), None) => {
                Err(refusal(Code::Range, format!("{whole}, an integer too large to be exact")))
            }
            (Self::Text, Value::Text(text), _) => {
                within(text.len(), limits.text_bytes, "bytes of text", &path)?;
                Ok(value.clone())
            }
            (Self::Choice(choices), Value::Text(text), _) if choices.contains(&text.as_str()) => {
                Ok(value.clone())
            }
            (Self::Choice(choices), Value::Text(text), _) => {
                Err(refusal(Code::Range, format!("{value}, which is not a choice"))
                    .suggest(text, choices.iter().copied()))
            }
            (Self::Vector(length, range), Value::Vector(own), _) if own.len() == *length => {
                let numbers = own.iter().map(|own| number(*own, range));
                numbers.collect::<Result<_, _>>().map(Value::Vector)
            }
            _ => Err(refusal(Code::Type, value.description())),
        }
    }
}

/// In words. Types that differ read differently.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn bounds(range: &RangeInclusive<impl fmt::Debug>) -> String {
            format!("from {:?} to {:?}", range.start(), range.end())
        }
        match self {
            Self::Bool => f.write_str("`true` or `false`"),
            Self::Integer(range) => write!(f, "a whole number {}", bounds(range)),
            Self::Number(range) => write!(f, "a number {}", bounds(range)),
            Self::Text => f.write_str("text, in quotes"),
            Self::Choice(choices) => write!(f, "one of {choices:?}"),
            Self::Vector(length, range) => {
                write!(f, "a list of {length} numbers {}", bounds(range))
            }
        }
    }
}
