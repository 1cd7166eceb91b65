//! Numbers from a file as the words of a field, under the strict profile's rules.

use myriad_kernel::Scalar;
use myriad_kernel::ir::{ColumnId, ColumnRef, flush};

/// The words of a number, or else what it must be. A float that is too small becomes zero.
pub(super) fn encode(scalar: Scalar, number: f64) -> Result<[u32; 2], &'static str> {
    let whole = |low: f64, high: f64| {
        (number.fract() == 0.0 && (low..=high).contains(&number))
            .then_some([number as i64 as u32, 0])
    };
    match scalar {
        Scalar::Bool => whole(0.0, 1.0).ok_or("0 or 1, or true or false"),
        Scalar::U32 => whole(0.0, u32::MAX.into()).ok_or("a whole number from 0 to 4294967295"),
        Scalar::I32 => {
            whole(i32::MIN.into(), i32::MAX.into()).ok_or("a whole number that fits an i32")
        }
        Scalar::F32 => Some(number as f32)
            .filter(|float| float.is_finite())
            .map(|float| [flush(float.to_bits()), 0])
            .ok_or("a finite number that fits an f32"),
        Scalar::Fixed => Scalar::fixed_words(number).ok_or("a number within the range of an i32"),
        Scalar::Entity => Err("a key"),
    }
}

/// The words that a world begins with in one column.
pub(crate) struct Filled {
    pub column: ColumnRef,
    pub words: Vec<u32>,
    /// If set, the words are slots counted from the first founder of this input, and the next
    /// column holds their generations.
    pub rows_of: Option<usize>,
}

impl Filled {
    /// An empty column for each word of a field.
    pub fn for_field(first: ColumnRef, scalar: Scalar, rows: usize) -> Vec<Self> {
        let column =
            |word| ColumnRef { column: ColumnId::new(first.column.index() + word), ..first };
        let empty =
            |word| Self { column: column(word), words: Vec::with_capacity(rows), rows_of: None };
        (0..scalar.words()).map(empty).collect()
    }
}
