//! Cuts a kernel into stages, so that its waits overlap with other work.
//!
//! Each stage runs a few vectors behind the one before, and takes the values that it needs from a
//! ring. A stage that ends ahead of a gather asks for its words early. One that ends ahead of an
//! append lets the CPU know where that will store without waiting for a long computation.

use std::collections::BTreeSet;
use std::ops::Range;

use myriad_kernel::ir::{Bound, Input, Kernel, Op, Type, Value};
use myriad_world::plan::{Pass, Plan};

use super::is_grid;

/// Each cut costs stores and loads, and code to compile.
const MOST_STAGES: usize = 4;
/// The CPU looks past a shorter computation on its own.
const LEAST_INSTS_BEFORE_APPEND: usize = 24;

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
    let cuts = possible_cuts(plan, pass, kernel);
    let mut stages = Vec::new();
    let (mut start, mut left) = (first, &cuts[..]);
    while let Some(next) = left.first().filter(|_| stages.len() + 1 < MOST_STAGES) {
        let is_foreseen = |cut: &&Value| match kernel[**cut].op {
            Op::Gather { row, .. } => row.max(kernel[**cut].guard) < *next,
            _ => false,
        };
        let foreseen: Vec<Value> = left.iter().take_while(is_foreseen).copied().collect();
        left = &left[foreseen.len().max(1)..];
        if !foreseen.is_empty() || next.index() >= start + LEAST_INSTS_BEFORE_APPEND {
            stages.push(Stage::new(kernel, start..next.index(), foreseen));
            start = next.index();
        }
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

/// The gathers that are likely to miss the cache, and the appends, ahead of which a cut can fall.
fn possible_cuts(plan: &Plan, pass: &Pass, kernel: &Kernel) -> Vec<Value> {
    // Cells mostly read their neighbours, and arrays are too large to keep for several vectors.
    let has_arrays = kernel.arrays.iter().any(|length| *length > 0)
        || kernel.insts.iter().any(|inst| inst.ty == Type::Table && !inst.uniform);
    if is_grid(plan, pass) || has_arrays {
        return Vec::new();
    }
    let (mut cuts, mut depth) = (Vec::new(), 0);
    for (value, inst) in kernel.iter() {
        match inst.op {
            Op::Loop => depth += 1,
            Op::Repeat { .. } => depth -= 1,
            // Later stages load columns again, and a row's several pushes are ordered together.
            Op::Store { .. } => break,
            Op::Push { queue, .. } if plan.queues[queue.index()].bound != Bound::AtMost(1) => break,
            _ if depth > 0 => {}
            Op::Gather { row, .. } if kernel[row].op == Op::Input(Input::Row) => {}
            Op::Gather { row, .. } if !kernel[row].uniform => cuts.push(value),
            Op::Push { .. } | Op::Despawn | Op::Scatter { .. } => cuts.push(value),
            _ => {}
        }
    }
    cuts
}
