//! The kernel IR: what one row of a table does, as a flat list of scalar instructions.
//!
//! There are no branches. Each instruction has a *guard*, a boolean value: an effect happens only
//! where its guard holds, and a pure result means something only there. Paths meet again in
//! [`Op::Select`]. That one form is equally a SIMD program with masks, a GPU program and an
//! interpreter's input. Loops are bracketed by [`Op::Loop`] and [`Op::Repeat`].
//!
//! Integers and floats are both 32-bit words; the operation gives them their meaning.

mod builder;
mod endings;
mod finish;
mod fold;
mod op;
mod ranges;
mod scalar;

pub use builder::{Builder, OpenLoop};
pub use op::{ColumnId, ColumnRef, Combine, FaultKind, Input, Op, QueueId, TableId, Value};
pub use scalar::{Binary, Math, SMALLEST_STRICT_FLOAT, Unary, flush};

/// Whose arithmetic a kernel uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Profile {
    /// The same bits on every device.
    #[default]
    Strict,
    /// The device's own arithmetic.
    Native,
}

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// 32 bits.
    Word,
    /// True or false.
    Bool,
    /// An immutable array of words.
    Table,
    /// The instruction has no result.
    Nothing,
}

/// What is proven of a word that is read as a float.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Facts {
    /// Flushing would not change it.
    pub flushed: bool,
    /// It is neither infinite nor NaN.
    pub finite: bool,
    /// It is not NaN.
    pub ordered: bool,
}

impl Facts {
    /// What holds for every float in a column or a parameter.
    pub const STORED: Self = Self { flushed: true, finite: true, ordered: true };
}

/// The user's code that an instruction came from.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Origin {
    /// The span in the model's assembled WGSL.
    pub span: naga::Span,
    /// Whether the instruction is the inside of a library function that the span calls.
    pub in_library: bool,
}

/// One instruction. Its position in the kernel is the [`Value`] that names its result.
#[derive(Clone, Debug)]
pub struct Inst {
    /// What it does.
    pub op: Op,
    /// Where it runs.
    pub guard: Value,
    /// The type of its result.
    pub ty: Type,
    /// Whether its result is the same for every row of a world.
    pub uniform: bool,
    /// What is proven of its result.
    pub facts: Facts,
    /// Where it came from.
    pub origin: Origin,
}

/// A finished program for one row. Uniform instructions come first.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// The instructions, in order.
    pub insts: Vec<Inst>,
    /// The length of each local array; zero for one that is never read.
    pub arrays: Vec<u32>,
    /// Whose arithmetic it uses.
    pub profile: Profile,
}

/// How many records one row may push to a queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bound {
    /// At most this many, so room can be reserved.
    AtMost(u32),
    /// So many that the kernel must first run to count them.
    Counted,
}

/// Room is reserved for at most this many records per row and queue.
const MOST_RESERVED_PUSHES: u32 = 4;

impl Kernel {
    /// The instructions, each with its value.
    pub fn iter(&self) -> impl Iterator<Item = (Value, &Inst)> {
        (0..).map(Value).zip(&self.insts)
    }

    /// The operations, in order.
    pub fn ops(&self) -> impl Iterator<Item = &Op> {
        self.insts.iter().map(|inst| &inst.op)
    }

    /// Whether running it would change nothing.
    pub fn is_idle(&self) -> bool {
        !self.ops().any(Op::is_effect)
    }

    /// The queues that it pushes to, in order of first use, each with its bound.
    pub fn pushes(&self) -> Vec<(QueueId, Bound)> {
        let mut pushes: Vec<(QueueId, Bound)> = Vec::new();
        let mut depth = 0;
        for op in self.ops() {
            match op {
                Op::Loop => depth += 1,
                Op::Repeat { .. } => depth -= 1,
                Op::Push { queue, .. } => {
                    let at =
                        pushes.iter().position(|(known, _)| known == queue).unwrap_or_else(|| {
                            pushes.push((*queue, Bound::AtMost(0)));
                            pushes.len() - 1
                        });
                    pushes[at].1 = match pushes[at].1 {
                        Bound::AtMost(n) if depth == 0 && n < MOST_RESERVED_PUSHES => {
                            Bound::AtMost(n + 1)
                        }
                        _ => Bound::Counted,
                    };
                }
                _ => {}
            }
        }
        pushes
    }
}

impl std::ops::Index<Value> for Kernel {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.insts[value.index()]
    }
}
