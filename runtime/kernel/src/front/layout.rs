//! How WGSL types flatten into words.

use naga::{ArraySize, Handle, ScalarKind, Type, TypeInner, UniqueArena};

/// The type of one field, once structs, arrays and vectors are taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// `bool`, stored as 0 or 1.
    Bool,
    /// `u32`.
    U32,
    /// `i32`.
    I32,
    /// `f32`.
    F32,
    /// An entity id: its slot, then its generation.
    Entity,
    /// A signed number with 32 whole and 32 fractional bits: the fraction, then the whole part.
    Fixed,
}

impl Scalar {
    /// Every type.
    pub const ALL: [Self; 6] =
        [Self::Bool, Self::U32, Self::I32, Self::F32, Self::Entity, Self::Fixed];

    pub(crate) fn of(scalar: naga::Scalar) -> Self {
        match (scalar.kind, scalar.width) {
            (ScalarKind::Bool, _) => Self::Bool,
            (ScalarKind::Float, 8) => Self::Fixed,
            (ScalarKind::Float | ScalarKind::AbstractFloat, _) => Self::F32,
            (ScalarKind::Uint, 8) => Self::Entity,
            (ScalarKind::Uint, _) => Self::U32,
            (ScalarKind::Sint | ScalarKind::AbstractInt, _) => Self::I32,
        }
    }

    /// How many words it takes.
    pub fn words(self) -> usize {
        if matches!(self, Self::Entity | Self::Fixed) { 2 } else { 1 }
    }

    /// Its name in a model's WGSL.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::U32 => "u32",
            Self::I32 => "i32",
            Self::F32 => "f32",
            Self::Entity => "Entity",
            Self::Fixed => "Fixed",
        }
    }

    /// The value that begins `words`, unless it is an entity.
    pub fn number(self, words: &[u32]) -> Option<f64> {
        Some(match self {
            Self::Bool | Self::U32 => words[0].into(),
            Self::I32 => (words[0] as i32).into(),
            Self::F32 => f32::from_bits(words[0]).into(),
            Self::Fixed => f64::from(words[1] as i32) + f64::from(words[0]) / 2f64.powi(32),
            Self::Entity => return None,
        })
    }

    /// The value that begins `words`, as a user reads it. An entity is slot, `v` and generation.
    pub fn show(self, words: &[u32]) -> String {
        match (self, self.number(words)) {
            (_, None) => format!("{}v{}", words[0], words[1]),
            (Self::Bool, _) => (words[0] != 0).to_string(),
            (Self::F32, _) => format!("{:?}", f32::from_bits(words[0])),
            (_, Some(number)) => number.to_string(),
        }
    }

    /// The two words of the [`Scalar::Fixed`] nearest to `value`, if it is in range.
    pub fn fixed_words(value: f64) -> Option<[u32; 2]> {
        let scaled = (value * 2f64.powi(32)).round_ties_even();
        let bits = (-(2f64.powi(63))..2f64.powi(63)).contains(&scaled).then_some(scaled as i64)?;
        Some([bits as u32, (bits >> 32) as u32])
    }
}

/// One scalar inside a struct.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// The way to it from the struct, such as `cell.x` or `genes[3]`.
    pub path: String,
    /// Its type.
    pub scalar: Scalar,
    /// Its first word within the struct.
    pub word: usize,
}

/// A struct, flattened.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// The struct's name.
    pub name: String,
    /// Its scalars, in order.
    pub fields: Vec<Field>,
}

impl Layout {
    pub(crate) fn of(types: &UniqueArena<Type>, ty: Handle<Type>) -> Self {
        let mut layout =
            Self { name: types[ty].name.clone().unwrap_or_default(), fields: Vec::new() };
        layout.flatten(types, &types[ty].inner, "");
        layout
    }

    /// How many words it takes.
    pub fn words(&self) -> usize {
        self.fields.last().map_or(0, |last| last.word + last.scalar.words())
    }

    /// The scalars of the member at `path`: one for a scalar, several for a vector, array or struct.
    pub fn member<'a>(&'a self, path: &str) -> impl Iterator<Item = &'a Field> {
        self.fields.iter().filter(move |field| {
            let rest = field.path.strip_prefix(path);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        })
    }

    fn flatten(&mut self, types: &UniqueArena<Type>, inner: &TypeInner, path: &str) {
        let member =
            |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
        match *inner {
            TypeInner::Scalar(scalar) => {
                self.fields.push(Field {
                    path: path.to_owned(),
                    scalar: Scalar::of(scalar),
                    word: self.words(),
                });
            }
            TypeInner::Vector { size, scalar } => {
                for axis in &["x", "y", "z", "w"][..size as usize] {
                    self.flatten(types, &TypeInner::Scalar(scalar), &member(axis));
                }
            }
            TypeInner::Matrix { columns, rows, scalar } => {
                for column in 0..columns as usize {
                    self.flatten(
                        types,
                        &TypeInner::Vector { size: rows, scalar },
                        &format!("{path}[{column}]"),
                    );
                }
            }
            TypeInner::Array { base, size: ArraySize::Constant(length), .. } => {
                for element in 0..length.get() {
                    self.flatten(types, &types[base].inner, &format!("{path}[{element}]"));
                }
            }
            TypeInner::Struct { ref members, .. } => {
                for each in members {
                    self.flatten(
                        types,
                        &types[each.ty].inner,
                        &member(each.name.as_deref().unwrap_or("_")),
                    );
                }
            }
            _ => {}
        }
    }
}

/// A scalar, vector or matrix type. Matrices are column-major; a vector is one column.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Numeric {
    pub scalar: Scalar,
    pub rows: usize,
    pub columns: usize,
}

impl Numeric {
    pub fn of(inner: &TypeInner) -> Option<Self> {
        let (scalar, rows, columns) = match *inner {
            TypeInner::Scalar(scalar) => (scalar, 1, 1),
            TypeInner::Vector { size, scalar } => (scalar, size as usize, 1),
            TypeInner::Matrix { columns, rows, scalar } => {
                (scalar, rows as usize, columns as usize)
            }
            _ => return None,
        };
        Some(Self { scalar: Scalar::of(scalar), rows, columns })
    }

    pub fn words(self) -> usize {
        self.scalar.words() * self.rows * self.columns
    }
}

/// The size in words of each type of a module.
pub(crate) struct Words(Vec<usize>);

impl Words {
    pub fn new(types: &UniqueArena<Type>) -> Self {
        let mut words = Self(Vec::new());
        for (_, ty) in types.iter() {
            words.0.push(words.of_inner(&ty.inner));
        }
        words
    }

    pub fn of(&self, ty: Handle<Type>) -> usize {
        self.0[ty.index()]
    }

    pub fn of_inner(&self, inner: &TypeInner) -> usize {
        match *inner {
            TypeInner::Array { base, size: ArraySize::Constant(length), .. } => {
                self.of(base).saturating_mul(length.get() as usize)
            }
            TypeInner::Struct { ref members, .. } => {
                members.iter().fold(0, |sum, member| self.of(member.ty).saturating_add(sum))
            }
            _ => Numeric::of(inner).map_or(0, Numeric::words),
        }
    }
}
