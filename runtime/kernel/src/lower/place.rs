//! Variables and pointers into them.

use std::rc::Rc;

use super::Emitter;
use crate::ir::{Binary, Op, Type, Value};

/// A variable of more words than this is a local array. A smaller one is a set of registers,
/// which a computed index reaches through selects.
const MOST_REGISTER_WORDS: usize = 48;

/// Part of a variable.
#[derive(Clone)]
pub(super) struct Place {
    root: Root,
    /// The first word, when every computed index is zero.
    offset: usize,
    indexes: Vec<ComputedIndex>,
}

#[derive(Clone)]
enum Root {
    /// Starts at this slot.
    Slots(usize),
    /// A local array, and which of its words are booleans.
    Array(u32, Rc<[bool]>),
    /// Words that never change.
    Constant(Rc<[Value]>),
}

#[derive(Clone, Copy)]
struct ComputedIndex {
    index: Value,
    stride: usize,
    length: usize,
}

impl Place {
    pub fn constant(words: Vec<Value>) -> Self {
        Self { root: Root::Constant(words.into()), offset: 0, indexes: Vec::new() }
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.root, Root::Constant(_))
    }

    /// Whether both are parts of one variable.
    pub fn shares_variable(&self, other: &Self) -> bool {
        match (&self.root, &other.root) {
            (Root::Slots(own), Root::Slots(other)) => own == other,
            (Root::Array(own, _), Root::Array(other, _)) => own == other,
            _ => false,
        }
    }

    /// The part that starts `words` further on.
    pub fn skip(mut self, words: usize) -> Self {
        self.offset += words;
        self
    }

    /// One of `length` elements of `stride` words each. The index must be in range.
    pub fn element(mut self, index: Value, stride: usize, length: usize) -> Self {
        self.indexes.push(ComputedIndex { index, stride, length });
        self
    }

    /// Every offset that the place can have, in the order of [`Emitter::choice`].
    fn offsets(&self) -> Vec<usize> {
        self.indexes.iter().fold(vec![self.offset], |offsets, step| {
            offsets
                .iter()
                .flat_map(|offset| (0..step.length).map(move |at| offset + at * step.stride))
                .collect()
        })
    }
}

impl Emitter {
    /// A new variable that holds `words`.
    pub(super) fn declare(&mut self, words: &[Value]) -> Place {
        let root = if words.len() > MOST_REGISTER_WORDS {
            let booleans = words.iter().map(|word| self.inst(*word).ty == Type::Bool).collect();
            Root::Array(self.array(words.len() as u32), booleans)
        } else {
            self.slots.extend(words);
            Root::Slots(self.slots.len() - words.len())
        };
        let place = Place { root, offset: 0, indexes: Vec::new() };
        self.write(&place, words);
        place
    }

    pub(super) fn read(&mut self, place: &Place, length: usize) -> Vec<Value> {
        if let Root::Array(array, booleans) = &place.root {
            let start = self.address(place);
            let read = |word: usize| {
                let index = self.with_word(Binary::Add, start, word as u32);
                let value = self.emit(Op::ReadLocal { array: *array, index });
                if booleans[place.offset + word] { self.word_to_bool(value) } else { value }
            };
            return (0..length).map(read).collect();
        }
        let (offsets, choice) = (place.offsets(), self.choice(place));
        let read = |word: usize| {
            let source = match &place.root {
                Root::Slots(first) => &self.slots[*first..],
                Root::Constant(words) => words,
                Root::Array(..) => unreachable!("handled above"),
            };
            let items: Vec<Value> = offsets.iter().map(|offset| source[offset + word]).collect();
            self.pick(&items, choice)
        };
        (0..length).map(read).collect()
    }

    pub(super) fn write(&mut self, place: &Place, words: &[Value]) {
        match &place.root {
            Root::Slots(first) => {
                let choice = self.choice(place);
                for (position, offset) in (0..).zip(place.offsets()) {
                    let chosen = self.with_word(Binary::Equal, choice, position);
                    for (slot, word) in (first + offset..).zip(words) {
                        self.slots[slot] = self.builder.select(chosen, *word, self.slots[slot]);
                    }
                }
            }
            Root::Array(array, booleans) => {
                let start = self.address(place);
                for (at, word) in words.iter().enumerate() {
                    let index = self.with_word(Binary::Add, start, at as u32);
                    let value =
                        if booleans[place.offset + at] { self.bool_to_word(*word) } else { *word };
                    self.emit(Op::WriteLocal { array: *array, index, value });
                }
            }
            Root::Constant(_) => unreachable!("stores to constants are refused"),
        }
    }

    /// The position of the place among its [`Place::offsets`].
    fn choice(&mut self, place: &Place) -> Value {
        let zero = self.word(0);
        place.indexes.iter().fold(zero, |outer, step| {
            let scaled = self.with_word(Binary::Mul, outer, step.length as u32);
            self.binary(Binary::Add, scaled, step.index)
        })
    }

    /// The place's first word within its variable.
    fn address(&mut self, place: &Place) -> Value {
        let offset = self.word(place.offset as u32);
        place.indexes.iter().fold(offset, |sum, step| {
            let scaled = self.with_word(Binary::Mul, step.index, step.stride as u32);
            self.binary(Binary::Add, sum, scaled)
        })
    }
}
