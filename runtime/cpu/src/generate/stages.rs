//! Cuts a kernel ahead of its gathers, so that their cache misses overlap with other work.
//!
//! One stage of a vector ends by asking for the words that the next will gather. That next stage
//! runs a few vectors later, and takes the values that it needs from a ring.

use std::collections::BTreeSet;
use std::ops::Range;

use myriad_kernel::ir::{Bound, Kernel, Op, Type, Value};
use myriad_world::plan::{Pass, Plan};

/// Each cut costs stores and loads, and code to compile.
const MOST_STAGES: usize = 4;

/// Consecutive instructions that run together.
pub struct Stage {
    pub insts: Range<usize>,
    /// The results of earlier stages that it uses.
    pub inherited: BTreeSet<Value>,
    /// The gathers of the next stage whose rows it knows.
    pub foreseen: Vec<Value>,
}

/// The stages of all but the uniform instructions.
pub fn stages(plan: &Plan, pass: &Pass, kernel: &Kernel) -> Vec<Stage> {
    let first = kernel.insts.partition_point(|inst| inst.uniform);
    let gathers = scattered_gathers(plan, pass, kernel);
    let mut stages = Vec::new();
    let (mut start, mut left) = (first, &gathers[..]);
    while let Some(next) = left.first().filter(|_| stages.len() + 1 < MOST_STAGES) {
        let is_known = |gather: &&Value| {
            let mut known = kernel[**gather].guard < *next;
            kernel[**gather].op.for_each_operand(|row| known &= row < *next);
            known
        };
        let foreseen: Vec<Value> = left.iter().take_while(is_known).copied().collect();
        left = &left[foreseen.len()..];
        stages.push(Stage::new(kernel, start..next.index(), foreseen));
        start = next.index();
    }
    stages.push(Stage::new(kernel, start..kernel.insts.len(), Vec::new()));
    stages
}

impl Stage {
    fn new(kernel: &Kernel, insts: Range<usize>, foreseen: Vec<Value>) -> Self {
        let mut inherited = BTreeSet::new();
        let foreseen_insts = foreseen.iter().map(|gather| &kernel[*gather]);
        for inst in kernel.insts[insts.clone()].iter().chain(foreseen_insts) {
            inherited.insert(inst.guard);
            inst.op.for_each_operand(|operand| _ = inherited.insert(operand));
        }
        inherited.retain(|value| value.index() < insts.start && !kernel[*value].uniform);
        Self { insts, inherited, foreseen }
    }
}

/// The gathers that are likely to miss the cache, and before which the kernel can be cut.
fn scattered_gathers(plan: &Plan, pass: &Pass, kernel: &Kernel) -> Vec<Value> {
    // Cells mostly read their neighbours, and arrays are too large to keep for several vectors.
    let has_arrays = kernel.arrays.iter().any(|length| *length > 0)
        || kernel.insts.iter().any(|inst| inst.ty == Type::Table && !inst.uniform);
    if !plan.table(pass.table).holds_entities || has_arrays {
        return Vec::new();
    }
    let (mut gathers, mut depth) = (Vec::new(), 0);
    for (value, inst) in kernel.iter() {
        match inst.op {
            Op::Loop => depth += 1,
            Op::Repeat { .. } => depth -= 1,
            Op::Gather { row, .. } if depth == 0 && !kernel[row].uniform => gathers.push(value),
            // Later stages load columns again, and a row's several pushes are ordered together.
            Op::Store { .. } => break,
            Op::Push { queue, .. } if plan.queues[queue.index()].bound != Bound::AtMost(1) => break,
            _ => {}
        }
    }
    gathers
}
