//! The scalar operations, and the definition of what each gives. Booleans are 0 and 1 here.

/// The smallest magnitude that survives a flush: 2^-95.
pub const SMALLEST_STRICT_FLOAT: f32 = f32::from_bits(0x1000_0000);

/// A float's bits, or +0 where its magnitude is below [`SMALLEST_STRICT_FLOAT`].
#[inline]
pub fn flush(bits: u32) -> u32 {
    if bits & 0x7000_0000 == 0 { 0 } else { bits }
}

/// An operation on one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// Boolean negation.
    Not,
    /// Counts leading zero bits.
    LeadingZeros,
    /// Counts one bits.
    CountOnes,
    /// Reverses the bits.
    ReverseBits,
    /// The nearest float to a signed integer.
    IntToFloat,
    /// Truncates a float that is within the range of a signed integer.
    FloatToInt,
    /// The square root.
    Sqrt,
    /// Rounds down.
    Floor,
    /// Rounds to the nearest whole number, ties to even.
    Round,
    /// See [`flush`].
    Flush,
    /// Whether a float is NaN.
    IsNan,
    /// Whether a float is NaN or infinite.
    NotFinite,
    /// The same word, in a way that a driver cannot see through.
    Hide,
    /// As [`Unary::Hide`], but a driver cannot tell that the two agree.
    HideApart,
}

impl Unary {
    /// The result for an operand.
    #[inline]
    pub fn apply(self, a: u32) -> u32 {
        let x = f32::from_bits(a);
        match self {
            Self::Not => a ^ 1,
            Self::LeadingZeros => a.leading_zeros(),
            Self::CountOnes => a.count_ones(),
            Self::ReverseBits => a.reverse_bits(),
            Self::IntToFloat => (a as i32 as f32).to_bits(),
            Self::FloatToInt => x as i32 as u32,
            Self::Sqrt => x.sqrt().to_bits(),
            Self::Floor => x.floor().to_bits(),
            Self::Round => x.round_ties_even().to_bits(),
            Self::Flush => flush(a),
            Self::IsNan => x.is_nan().into(),
            Self::NotFinite => (!x.is_finite()).into(),
            Self::Hide | Self::HideApart => a,
        }
    }

    pub(super) fn gives_bool(self) -> bool {
        matches!(self, Self::Not | Self::IsNan | Self::NotFinite)
    }
}

/// An operation on two values. Integer arithmetic wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "`apply` is the definition")]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// The upper half of the unsigned 64-bit product.
    MulHigh,
    /// Unsigned division. As in WGSL, dividing by zero gives the dividend.
    Div,
    And,
    Or,
    Xor,
    /// Shifts take their count modulo 32.
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    Min,
    Max,
    MinSigned,
    MaxSigned,
    Equal,
    Less,
    LessSigned,
    FloatAdd,
    FloatSub,
    FloatMul,
    FloatDiv,
    FloatEqual,
    FloatLess,
    FloatLessEqual,
    /// The first operand, and a hint: it is a variable of the innermost loop that rises by one in
    /// each round, and the loop runs only while it is below the second, which the loop does not
    /// change. Rows near each other sweep much the same range, so SIMD lanes may go through it in
    /// step, and turn a gather at this row into a broadcast. The loop around that one gives it
    /// ascending ranges, and a round at any row outside them all would change nothing.
    Swept,
    /// Boolean and.
    Both,
    /// Boolean or.
    Either,
    /// Boolean exclusive or.
    Differ,
}

impl Binary {
    /// The result for two operands.
    #[inline]
    pub fn apply(self, a: u32, b: u32) -> u32 {
        let (x, y) = (f32::from_bits(a), f32::from_bits(b));
        let (i, j) = (a as i32, b as i32);
        match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::MulHigh => ((u64::from(a) * u64::from(b)) >> 32) as u32,
            Self::Div => a.checked_div(b).unwrap_or(a),
            Self::And | Self::Both => a & b,
            Self::Or | Self::Either => a | b,
            Self::Xor | Self::Differ => a ^ b,
            Self::ShiftLeft => a.wrapping_shl(b),
            Self::ShiftRight => a.wrapping_shr(b),
            Self::ShiftRightSigned => i.wrapping_shr(b) as u32,
            Self::Swept => a,
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::MinSigned => i.min(j) as u32,
            Self::MaxSigned => i.max(j) as u32,
            Self::Equal => (a == b).into(),
            Self::Less => (a < b).into(),
            Self::LessSigned => (i < j).into(),
            Self::FloatAdd => (x + y).to_bits(),
            Self::FloatSub => (x - y).to_bits(),
            Self::FloatMul => (x * y).to_bits(),
            Self::FloatDiv => (x / y).to_bits(),
            Self::FloatEqual => (x == y).into(),
            Self::FloatLess => (x < y).into(),
            Self::FloatLessEqual => (x <= y).into(),
        }
    }

    /// Whether it compares floats.
    pub fn compares_floats(self) -> bool {
        matches!(self, Self::FloatEqual | Self::FloatLess | Self::FloatLessEqual)
    }

    pub(super) fn gives_bool(self) -> bool {
        use Binary::*;
        self.compares_floats() || matches!(self, Equal | Less | LessSigned | Both | Either | Differ)
    }

    pub(super) fn commutes(self) -> bool {
        use Binary::*;
        let bits = matches!(self, And | Or | Xor | Both | Either | Differ | Equal);
        let order = matches!(self, Min | Max | MinSigned | MaxSigned);
        bits || order || matches!(self, Add | Mul | MulHigh | FloatAdd | FloatMul | FloatEqual)
    }
}

/// A WGSL built-in that libms and GPUs each approximate in their own way, by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Math(&'static str);

impl Math {
    const NAMES: [&str; 18] = [
        "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "asinh",
        "acosh", "atanh", "exp", "exp2", "log", "log2", "pow",
    ];

    /// The function with this WGSL name.
    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.into_iter().find(|known| *known == name).map(Self)
    }

    /// Its WGSL name.
    pub fn name(self) -> &'static str {
        self.0
    }

    /// How many arguments it takes.
    pub fn arity(self) -> usize {
        if matches!(self.0, "atan2" | "pow") { 2 } else { 1 }
    }
}
