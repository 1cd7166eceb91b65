//! Copies the instructions of a kernel into another.

use crate::ir::{Kernel, Op, Value};
use crate::{Emitter, Result};

/// The instructions before this one are the two booleans, which every kernel has.
pub const FIRST_COPIED: usize = 2;

pub struct Copier<'k> {
    kernel: &'k Kernel,
    arrays: Vec<u32>,
    /// What stands for each value in the copy.
    copies: Vec<Value>,
}

impl<'k> Copier<'k> {
    pub fn new(kernel: &'k Kernel, emitter: &mut Emitter) -> Self {
        let arrays = kernel.arrays.iter().map(|length| emitter.array(*length)).collect();
        let mut copies = vec![Value::FALSE, Value::TRUE];
        copies.resize(kernel.insts.len(), Value::FALSE);
        Self { kernel, arrays, copies }
    }

    pub fn get(&self, value: Value) -> Value {
        self.copies[value.index()]
    }

    pub fn set(&mut self, value: Value, copy: Value) {
        self.copies[value.index()] = copy;
    }

    /// Copies one instruction, after its operands and its guard. `rewrite` sees the operation on the
    /// copied operands, and may give its value in place of a plain copy.
    pub fn copy(
        &mut self,
        emitter: &mut Emitter,
        value: Value,
        rewrite: impl FnOnce(&mut Emitter, &Op) -> Result<Option<Value>>,
    ) -> Result<()> {
        let inst = &self.kernel[value];
        emitter.active = self.get(inst.guard);
        emitter.origin = inst.origin;
        let mut op = inst.op.map_operands(|operand| self.get(operand));
        if let Op::ReadLocal { array, .. } | Op::WriteLocal { array, .. } = &mut op {
            *array = self.arrays[*array as usize];
        }
        let size = emitter.size();
        let copy = match op {
            Op::Loop => emitter.begin_loop(),
            Op::Repeat { again, updates } => {
                emitter.end_loop(again, updates);
                Value::FALSE
            }
            op => rewrite(emitter, &op)?.unwrap_or_else(|| emitter.emit(op)),
        };
        // An older value keeps its own facts: after fusion, "it was stored, so it is finite" must
        // not reach back and remove the check that makes it true.
        if copy.index() >= size {
            emitter.assume(copy, inst.facts);
        }
        self.set(value, copy);
        Ok(())
    }
}
