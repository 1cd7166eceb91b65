//! The operations of the IR, and the handles that they refer to.

use std::sync::Arc;

use super::{Binary, Math, Type, Unary};

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// The handle for a position in a list.
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            /// The handle as a position in a list.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

handles! {
    /// The result of an instruction.
    Value,
    /// A table of a world: an archetype or a grid.
    TableId,
    /// A column of one word per row, within its table.
    ColumnId,
    /// A list of records that kernels push and a barrier takes.
    QueueId,
}

impl Value {
    /// The constant `false`, in every kernel.
    pub const FALSE: Self = Self(0);
    /// The constant `true`, in every kernel.
    pub const TRUE: Self = Self(1);
}

/// A column of any table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ColumnRef {
    /// The table.
    pub table: TableId,
    /// The column within it.
    pub column: ColumnId,
}

/// A word that the executor supplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// The row's number in its table.
    Row,
    /// The row divided by the constant with this number: a cell's y.
    RowQuotient(u32),
    /// The world's tick.
    Tick,
    /// One of the world's constants: its seed, parameters and grid sizes.
    Constant(u32),
    /// How many rows a table has.
    Rows(TableId),
    /// A column of the world's own table of one row. Nothing writes it while the kernel runs.
    World(ColumnId),
}

/// How a scattered word joins the one that is there. Every way commutes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Combine {
    /// Wrapping addition.
    Add,
    /// The unsigned maximum.
    Max,
    /// The same, for a word that is zero or this value already, and that no other row scatters to.
    /// A plain store will do.
    Sole,
}

/// Why a tick is rejected.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FaultKind {
    /// A NaN or an infinity was stored in this field. The detail is its bits.
    NonFinite(Arc<str>),
    /// A field was stored outside its declared range, which the text states. The detail is its bits.
    OutOfRange(Arc<str>, crate::Scalar),
    /// An index was out of range. The detail is the index.
    Index {
        /// The length of what was indexed.
        length: u32,
        /// Whether the index is an `i32`.
        signed: bool,
    },
    /// The loops ran for more than this many iterations.
    LoopBudget(u32),
    /// A library function got an argument outside its domain.
    Argument,
    /// The named component was read through an id that is dead or lacks it. The detail is the slot.
    Stale(Arc<str>),
    /// The named field weighs a draw, and is below zero. The detail is its bits.
    NegativeWeight(Arc<str>),
    /// The named group of systems still had not finished after this many rounds.
    Rounds(Arc<str>, u32),
    /// The named time series has no row for this tick. The detail is how many it has.
    SeriesEnded(Arc<str>),
    /// The named thing does not fit its type.
    Overflow(Arc<str>),
}

/// What an instruction does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Op {
    /// A constant word.
    Word(u32),
    /// A constant boolean.
    Bool(bool),
    /// A word from the executor.
    Input(Input),
    /// A column of this row, as it was when the kernel began.
    Load(ColumnId),
    /// An operation on one value.
    Unary(Unary, Value),
    /// An operation on two values.
    Binary(Binary, Value, Value),
    /// A function of the maths library; one of a single argument takes it twice.
    /// [`crate::passes::expand`] replaces it.
    Math(Math, Value, Value),
    /// The word `yes` where `condition` holds, and `no` elsewhere.
    Select { condition: Value, yes: Value, no: Value },
    /// An immutable array of words.
    Table(Box<[Value]>),
    /// An element of an [`Op::Table`].
    Pick { table: Value, index: Value },
    /// An element of a local array.
    ReadLocal { array: u32, index: Value },
    /// Sets an element of a local array.
    WriteLocal { array: u32, index: Value, value: Value },
    /// A column of another row. Nothing writes that column while the kernel runs.
    Gather { source: ColumnRef, row: Value },
    /// Combines `value` into a column of another row, and gives the word that was there.
    /// That word depends on timing, so it may only steer carries between scatters.
    Scatter { combine: Combine, target: ColumnRef, row: Value, value: Value },
    /// Starts a loop, entered where its guard holds. Its value guards the body.
    Loop,
    /// A variable of the loop just started, with its first value. After the loop, its last.
    Carried(Value),
    /// Ends a loop's body: sets each carried variable at once, and goes round where `again` holds.
    Repeat { again: Value, updates: Box<[(Value, Value)]> },
    /// Sets a column of this row. Stores come last, unguarded.
    Store { column: ColumnId, value: Value },
    /// Appends a record to a queue.
    Push { queue: QueueId, record: Box<[Value]> },
    /// Marks this row as dead. A kernel has at most one, outside loops.
    Despawn,
    /// This row's term of a reduction. Outputs are unguarded.
    Output { slot: u32, value: Value },
    /// Rejects the tick.
    Fault { kind: FaultKind, detail: Value },
}

/// Expands to a visit of every operand; `&` and `&mut` visits share the one list.
macro_rules! visit_operands {
    ($op:expr, $visit:ident) => {
        match $op {
            Op::Word(_) | Op::Bool(_) | Op::Input(_) | Op::Load(_) | Op::Loop | Op::Despawn => {}
            Op::Unary(_, a)
            | Op::Carried(a)
            | Op::ReadLocal { index: a, .. }
            | Op::Gather { row: a, .. }
            | Op::Store { value: a, .. }
            | Op::Output { value: a, .. }
            | Op::Fault { detail: a, .. } => $visit(a),
            Op::Binary(_, a, b)
            | Op::Math(_, a, b)
            | Op::Pick { table: a, index: b }
            | Op::WriteLocal { index: a, value: b, .. }
            | Op::Scatter { row: a, value: b, .. } => {
                $visit(a);
                $visit(b);
            }
            Op::Select { condition, yes, no } => {
                $visit(condition);
                $visit(yes);
                $visit(no);
            }
            Op::Table(items) | Op::Push { record: items, .. } => {
                for item in items {
                    $visit(item);
                }
            }
            Op::Repeat { again, updates } => {
                $visit(again);
                for (variable, next) in updates {
                    $visit(variable);
                    $visit(next);
                }
            }
        }
    };
}

impl Op {
    /// Calls `visit` with each value that the operation uses.
    pub fn for_each_operand(&self, mut visit: impl FnMut(Value)) {
        let mut visit = |value: &Value| visit(*value);
        visit_operands!(self, visit);
    }

    /// The same operation on other values.
    pub fn map_operands(&self, mut map: impl FnMut(Value) -> Value) -> Self {
        let mut op = self.clone();
        let mut visit = |value: &mut Value| *value = map(*value);
        visit_operands!(&mut op, visit);
        op
    }

    /// Whether it changes anything outside the kernel.
    pub fn is_effect(&self) -> bool {
        matches!(
            self,
            Op::Scatter { .. }
                | Op::Store { .. }
                | Op::Push { .. }
                | Op::Despawn
                | Op::Output { .. }
                | Op::Fault { .. }
        )
    }

    /// Whether equal operands always give an equal result, and nothing else happens.
    pub(super) fn is_pure(&self) -> bool {
        let local = matches!(self, Op::ReadLocal { .. } | Op::WriteLocal { .. });
        let looping = matches!(self, Op::Loop | Op::Carried(_) | Op::Repeat { .. });
        !(self.is_effect() || local || looping)
    }

    /// Whether it has no operands, and so can be computed first of all.
    pub(super) fn is_leaf(&self) -> bool {
        matches!(self, Op::Word(_) | Op::Bool(_) | Op::Input(_) | Op::Load(_))
    }

    pub(super) fn result_type(&self, type_of: impl Fn(Value) -> Type) -> Type {
        match self {
            Op::Bool(_) | Op::Loop => Type::Bool,
            Op::Unary(op, _) if op.gives_bool() => Type::Bool,
            Op::Binary(op, ..) if op.gives_bool() => Type::Bool,
            Op::Carried(first) => type_of(*first),
            Op::Table(_) => Type::Table,
            Op::Scatter { .. } => Type::Word,
            Op::WriteLocal { .. } | Op::Repeat { .. } => Type::Nothing,
            op if op.is_effect() => Type::Nothing,
            _ => Type::Word,
        }
    }
}
