//! The types of a generated program, and constants of each.

use std::fmt;

use super::{Dialect, Generator};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Bool,
    U32,
    I32,
    F32,
    Fixed,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// A scalar, if the width is one, or else a vector.
    Numbers(Scalar, usize),
    /// Columns and rows.
    Matrix(usize, usize),
    Array(Box<Type>, usize),
    /// Its members are `m0`, `m1` and so on.
    Struct(String, Vec<Type>),
}

pub const BOOL: Type = Type::Numbers(Scalar::Bool, 1);
pub const U32: Type = Type::Numbers(Scalar::U32, 1);
pub const F32: Type = Type::Numbers(Scalar::F32, 1);

pub const EXTREME_WORDS: [u32; 16] = [
    0,
    1,
    2,
    31,
    32,
    33,
    255,
    0xffff,
    0x1_0000,
    0x100_0001,
    0x7fff_ffff,
    0x8000_0000,
    0x8000_0001,
    0xffff_ff80,
    0xffff_fffe,
    0xffff_ffff,
];

pub const EXTREME_FLOATS: [f32; 16] = [
    0.0,
    1.0,
    -1.0,
    0.5,
    -2.5,
    2.6e-29,
    -2.7e-29,
    1e-15,
    65520.0,
    16_777_216.0,
    2_147_483_648.0,
    -4_294_967_296.0,
    1e19,
    88.7,
    f32::MAX,
    f32::MIN,
];

impl Type {
    /// The type and number of the elements that an index reaches.
    pub fn elements(&self) -> Option<(Type, usize)> {
        match self {
            Self::Numbers(_, 1) | Self::Struct(..) => None,
            Self::Numbers(scalar, width) => Some((Self::Numbers(*scalar, 1), *width)),
            Self::Matrix(columns, rows) => Some((Self::Numbers(Scalar::F32, *rows), *columns)),
            Self::Array(element, length) => Some((*element.clone(), *length)),
        }
    }

    pub fn contains(&self, part: &Type) -> bool {
        self == part
            || match self {
                Self::Struct(_, members) => members.iter().any(|member| member.contains(part)),
                _ => self.elements().is_some_and(|(element, _)| element.contains(part)),
            }
    }

    pub fn scalars(&self) -> usize {
        match self {
            Self::Struct(_, members) => members.iter().map(Self::scalars).sum(),
            _ => self.elements().map_or(1, |(element, length)| element.scalars() * length),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Numbers(Scalar::Fixed, 1) => f.write_str("Fixed"),
            Self::Numbers(scalar, 1) => f.write_str(&format!("{scalar:?}").to_lowercase()),
            Self::Numbers(scalar, width) => write!(f, "vec{width}<{}>", Self::Numbers(*scalar, 1)),
            Self::Matrix(columns, rows) => write!(f, "mat{columns}x{rows}f"),
            Self::Array(element, length) => write!(f, "array<{element}, {length}>"),
            Self::Struct(name, _) => f.write_str(name),
        }
    }
}

impl Generator {
    pub(super) fn scalar(&mut self) -> Scalar {
        use Scalar::*;
        match self.dialect {
            Dialect::Integers => self.dice.pick(&[Bool, U32, U32, I32, I32]),
            _ => self.dice.pick(&[Bool, U32, U32, I32, F32, F32, F32, F32, F32, Fixed]),
        }
    }

    pub(super) fn any_type(&mut self) -> Type {
        if self.dice.one_in(40) { self.large_array() } else { self.small_type() }
    }

    pub(super) fn small_type(&mut self) -> Type {
        match self.dice.below(16) {
            0..3 => Type::Numbers(self.scalar(), self.dice.between(2, 4)),
            3 if self.dialect != Dialect::Integers => {
                Type::Matrix(self.dice.between(2, 4), self.dice.between(2, 4))
            }
            4 | 5 => {
                let element = self.small_type();
                // More than eight choices make a table, and fewer make selects.
                let longest = (12 / element.scalars()).max(1);
                Type::Array(element.into(), self.dice.between(1, longest))
            }
            6 | 7 if !self.structs.is_empty() => self.dice.pick(&self.structs),
            _ => Type::Numbers(self.scalar(), 1),
        }
    }

    /// An array too large for the compiler to keep in registers.
    fn large_array(&mut self) -> Type {
        let element = self.small_type();
        let length = 48 / element.scalars() + self.dice.between(1, 3);
        Type::Array(element.into(), length)
    }

    /// A const-expression.
    pub(super) fn literal(&mut self, ty: &Type) -> String {
        match ty {
            Type::Numbers(scalar, 1) => self.scalar_literal(*scalar),
            _ if self.dice.one_in(8) => format!("{ty}()"),
            _ => self.composed(ty, Self::literal),
        }
    }

    /// A constructor call, with each part made by `part`.
    pub(super) fn composed(
        &mut self,
        ty: &Type,
        mut part: impl FnMut(&mut Self, &Type) -> String,
    ) -> String {
        let parts = match (ty, ty.elements()) {
            (Type::Struct(_, members), _) => members.clone(),
            (_, Some((element, length))) => vec![element; length],
            (_, None) => vec![ty.clone()],
        };
        let parts: Vec<String> = parts.iter().map(|ty| part(self, ty)).collect();
        format!("{ty}({})", parts.join(", "))
    }

    fn scalar_literal(&mut self, scalar: Scalar) -> String {
        let word = match self.dice.below(4) {
            0 => self.dice.pick(&EXTREME_WORDS),
            1 => self.dice.word(),
            _ => self.dice.below(9) as u32,
        };
        let ordinary = (self.dice.below(2001) as f32 - 1000.0) / 100.0;
        match scalar {
            Scalar::Bool => self.dice.one_in(2).to_string(),
            Scalar::U32 => format!("{word}u"),
            Scalar::I32 => format!("i32({})", word as i32),
            Scalar::F32 if self.dice.one_in(4) => {
                // The shortest decimal of the largest float lies just past it.
                format!("({:?}f)", f64::from(self.dice.pick(&EXTREME_FLOATS)))
            }
            Scalar::F32 if self.dice.one_in(30) => format!("sin({ordinary:?})"),
            Scalar::F32 => format!("({ordinary:?}f)"),
            Scalar::Fixed => format!("Fixed({ordinary:?})"),
        }
    }
}
