//! Appends instructions to a kernel, folding and sharing them as it goes.

use std::collections::HashMap;

use super::endings::Ending;
use super::{Binary, Facts, FaultKind, Inst, Op, Origin, Profile, Type, Unary, Value};

/// Up to this many choices are a chain of selects; more are a table.
const MOST_SELECTED_ITEMS: usize = 8;

/// A kernel under construction.
pub struct Builder {
    pub(super) insts: Vec<Inst>,
    pub(super) arrays: Vec<u32>,
    pub(super) profile: Profile,
    /// For a guard, a wider guard that holds wherever it does.
    wider: Vec<Option<Value>>,
    pub(super) endings: Vec<Ending>,
    /// Pure instructions by operation. One operation can stand under several guards.
    known: HashMap<Op, Vec<Value>>,
    open_loops: Vec<Value>,
    /// The floats that are rounded from 64-bit fractions, with the words of those.
    pub(crate) fractions: HashMap<Value, [Value; 2]>,
    /// The guard of the instructions that come next.
    pub active: Value,
    /// The origin of the instructions that come next.
    pub origin: Origin,
}

/// A point to which a [`Builder`] can go back.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    insts: usize,
    arrays: usize,
    open_loops: usize,
    active: Value,
}

/// A loop that [`Builder::enter_loop`] has begun.
pub struct OpenLoop {
    outer: Value,
    /// The words at the start of a round.
    pub words: Vec<Value>,
}

impl Builder {
    /// An empty kernel.
    pub fn new(profile: Profile) -> Self {
        let mut builder = Self {
            insts: Vec::new(),
            arrays: Vec::new(),
            profile,
            wider: Vec::new(),
            endings: Vec::new(),
            known: HashMap::new(),
            open_loops: Vec::new(),
            fractions: HashMap::new(),
            active: Value::TRUE,
            origin: Origin::default(),
        };
        builder.emit(Op::Bool(false));
        builder.emit(Op::Bool(true));
        builder
    }

    /// Whose arithmetic the kernel uses.
    pub fn profile(&self) -> Profile {
        self.profile
    }

    /// How many instructions there are so far.
    pub fn size(&self) -> usize {
        self.insts.len()
    }

    /// The instruction behind a value.
    pub fn inst(&self, value: Value) -> &Inst {
        &self.insts[value.index()]
    }

    /// The value's bits, if it is a constant.
    pub fn constant(&self, value: Value) -> Option<u32> {
        match self.inst(value).op {
            Op::Word(bits) => Some(bits),
            Op::Bool(truth) => Some(truth.into()),
            _ => None,
        }
    }

    /// Appends an operation under the active guard, unless something known already gives it.
    pub fn emit(&mut self, op: Op) -> Value {
        if op.is_effect() && self.active == Value::FALSE {
            return self.word(0);
        }
        let op = self.constant_last(op);
        if let Some(simpler) = self.fold(&op) {
            return simpler;
        }
        let pure = op.is_pure();
        let mut known = self.known.get(&op).into_iter().flatten().rev();
        if let Some(same) = known.find(|same| self.active_implies(self.inst(**same).guard)) {
            return *same;
        }
        let mut uniform = match &op {
            Op::Input(input) => !matches!(input, super::Input::Row | super::Input::RowQuotient(_)),
            Op::Load(_) | Op::Gather { .. } => false,
            _ => pure,
        };
        op.for_each_operand(|operand| uniform &= self.inst(operand).uniform);
        let value = Value::new(self.insts.len());
        if pure {
            self.known.entry(op.clone()).or_default().push(value);
        }
        self.wider.push(None);
        self.endings.push(self.derive_ending(&op));
        self.insts.push(Inst {
            guard: if uniform || op.is_leaf() { Value::TRUE } else { self.active },
            ty: op.result_type(|operand| self.inst(operand).ty),
            uniform,
            facts: self.derive_facts(&op),
            origin: self.origin,
            op,
        });
        value
    }

    /// A constant word.
    pub fn word(&mut self, bits: u32) -> Value {
        self.emit(Op::Word(bits))
    }

    /// A constant float.
    pub fn float(&mut self, value: f32) -> Value {
        self.word(value.to_bits())
    }

    /// An operation on one value.
    pub fn unary(&mut self, op: Unary, a: Value) -> Value {
        self.emit(Op::Unary(op, a))
    }

    /// An operation on two values.
    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.emit(Op::Binary(op, a, b))
    }

    /// An operation on a value and a constant.
    pub fn with_word(&mut self, op: Binary, a: Value, bits: u32) -> Value {
        let b = self.word(bits);
        self.binary(op, a, b)
    }

    /// `yes` where `condition` holds and `no` elsewhere, for words or booleans.
    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.emit(Op::Select { condition, yes, no })
    }

    /// Whether a word is not zero.
    pub fn word_to_bool(&mut self, word: Value) -> Value {
        let zero = self.with_word(Binary::Equal, word, 0);
        self.unary(Unary::Not, zero)
    }

    /// 1 for true and 0 for false.
    pub fn bool_to_word(&mut self, truth: Value) -> Value {
        let (one, zero) = (self.word(1), self.word(0));
        self.select(truth, one, zero)
    }

    /// `items[index]`, for words or booleans. The index must be in range.
    pub fn pick(&mut self, items: &[Value], index: Value) -> Value {
        if items.len() <= MOST_SELECTED_ITEMS {
            return (1..).zip(&items[1..]).fold(items[0], |rest, (position, item)| {
                let chosen = self.with_word(Binary::Equal, index, position);
                self.select(chosen, *item, rest)
            });
        }
        if self.inst(items[0]).ty == Type::Bool {
            let words: Vec<Value> = items.iter().map(|item| self.bool_to_word(*item)).collect();
            let word = self.pick(&words, index);
            return self.word_to_bool(word);
        }
        let table = self.emit(Op::Table(items.into()));
        self.emit(Op::Pick { table, index })
    }

    /// Records what the caller can prove of a float.
    pub fn assume(&mut self, value: Value, facts: Facts) {
        let known = &mut self.insts[value.index()].facts;
        known.flushed |= facts.flushed;
        known.finite |= facts.finite;
        known.ordered |= facts.ordered;
    }

    /// Declares a local array, whose words start undefined.
    pub fn array(&mut self, length: u32) -> u32 {
        self.arrays.push(length);
        self.arrays.len() as u32 - 1
    }

    /// The guard that holds where `guard` and `condition` both do.
    pub fn narrow(&mut self, guard: Value, condition: Value) -> Value {
        self.combine_guards(Binary::Both, guard, condition, guard)
    }

    /// The guard that holds where either does. Both lie within `wider`.
    pub(crate) fn unite(&mut self, a: Value, b: Value, wider: Value) -> Value {
        self.combine_guards(Binary::Either, a, b, wider)
    }

    /// A guard must be right in every lane, so it is computed outside all other guards.
    fn combine_guards(&mut self, op: Binary, a: Value, b: Value, wider: Value) -> Value {
        let everywhere = self.open_loops.last().copied().unwrap_or(Value::TRUE);
        let active = std::mem::replace(&mut self.active, everywhere);
        let guard = self.binary(op, a, b);
        self.active = active;
        if wider < guard {
            self.wider[guard.index()].get_or_insert(wider);
        }
        guard
    }

    /// Runs `build` with the active guard narrowed by `condition`.
    pub fn when<T>(&mut self, condition: Value, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.active;
        self.active = self.narrow(outer, condition);
        let built = build(self);
        self.active = outer;
        built
    }

    /// Rejects the tick where `condition` holds.
    pub fn fault_if(&mut self, condition: Value, kind: FaultKind, detail: Value) {
        self.when(condition, |builder| builder.emit(Op::Fault { kind, detail }));
    }

    /// Starts a loop over some words, entered where `entered` holds. `None` if that is nowhere.
    pub fn enter_loop(&mut self, entered: Value, first: &[Value]) -> Option<OpenLoop> {
        let (outer, guard) = (self.active, self.narrow(self.active, entered));
        (guard != Value::FALSE).then(|| {
            self.active = guard;
            self.begin_loop();
            let words = first.iter().map(|value| self.emit(Op::Carried(*value))).collect();
            OpenLoop { outer, words }
        })
    }

    /// Ends a round with whether to go round again, and the next words. Returns the last ones.
    pub fn leave_loop(&mut self, open: OpenLoop, again: Value, next: &[Value]) -> Vec<Value> {
        self.end_loop(again, open.words.iter().copied().zip(next.iter().copied()).collect());
        self.active = open.outer;
        open.words
    }

    /// Starts a loop under the active guard, and makes its body the active guard.
    pub(crate) fn begin_loop(&mut self) -> Value {
        let body = self.emit(Op::Loop);
        self.wider[body.index()] = Some(self.active);
        self.open_loops.push(body);
        self.active = body;
        body
    }

    /// Ends the innermost loop, and goes back to the guard that entered it.
    pub(crate) fn end_loop(&mut self, again: Value, updates: Box<[(Value, Value)]>) {
        let body = self.open_loops.pop().expect("a loop is open");
        self.active = body;
        self.emit(Op::Repeat { again, updates });
        self.active = self.inst(body).guard;
    }

    pub(crate) fn mark(&self) -> Mark {
        Mark {
            insts: self.insts.len(),
            arrays: self.arrays.len(),
            open_loops: self.open_loops.len(),
            active: self.active,
        }
    }

    /// Forgets everything since `mark`.
    pub(crate) fn rewind(&mut self, mark: Mark) {
        for inst in self.insts.drain(mark.insts..) {
            if let Some(values) = self.known.get_mut(&inst.op) {
                values.pop();
            }
        }
        self.fractions.retain(|float, words| {
            words.iter().chain([float]).all(|value| value.index() < mark.insts)
        });
        self.wider.truncate(mark.insts);
        self.endings.truncate(mark.insts);
        self.arrays.truncate(mark.arrays);
        self.open_loops.truncate(mark.open_loops);
        self.active = mark.active;
    }

    fn active_implies(&self, guard: Value) -> bool {
        let widening =
            std::iter::successors(Some(self.active), |narrow| self.wider[narrow.index()]);
        guard == Value::TRUE
            || widening.take_while(|wider| *wider >= guard).any(|wider| wider == guard)
    }

    /// Puts a commuting operation's constant second, so that folding has one case to match.
    fn constant_last(&self, op: Op) -> Op {
        match op {
            Op::Binary(op, a, b) if op.commutes() && self.constant(a).is_some() => {
                Op::Binary(op, b, a)
            }
            op => op,
        }
    }
}
