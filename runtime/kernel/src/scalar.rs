//! The types that a column, or two, can hold.

use naga::ScalarKind;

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
