//! What the rows of a world do in step: a loop that all go round equally often, and the values, such
//! as its counter, that all then share. SIMD code needs no masks for those.

use crate::ir::{Kernel, Op, Value};

/// The values of a kernel that, where they are computed, are the same in every row.
pub struct Lockstep(Vec<bool>);

impl Lockstep {
    /// A loop's variables depend on themselves, so all is taken to be in step until shown not to be.
    pub fn of(kernel: &Kernel) -> Self {
        let mut dependents = vec![Vec::new(); kernel.insts.len()];
        let mut apart = Vec::new();
        for (value, inst) in kernel.iter().filter(|(_, inst)| !inst.uniform) {
            dependents[inst.guard.index()].push(value);
            match &inst.op {
                Op::Repeat { again, updates } => {
                    dependents[again.index()].push(inst.guard);
                    updates.iter().for_each(|(own, next)| dependents[next.index()].push(*own));
                }
                Op::Loop | Op::Carried(_) | Op::Unary(..) | Op::Binary(..) | Op::Select { .. } => {
                    inst.op.for_each_operand(|operand| dependents[operand.index()].push(value))
                }
                _ => apart.push(value),
            }
        }
        let mut holds = vec![true; kernel.insts.len()];
        while let Some(value) = apart.pop() {
            holds[value.index()] = false;
            apart.append(&mut dependents[value.index()]);
        }
        Self(holds)
    }

    /// Whether all rows share a value. Of a loop, whether they all run the same rounds.
    pub fn holds(&self, value: Value) -> bool {
        self.0[value.index()]
    }
}
