//! How WGSL types flatten into words.

use naga::{ArraySize, Handle, Type, TypeInner, UniqueArena};

use crate::Scalar;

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

/// Whether a path is that of a member, or of something inside it.
pub fn is_within(path: &str, member: &str) -> bool {
    path.strip_prefix(member).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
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
        self.fields.iter().filter(move |field| is_within(&field.path, path))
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
