//! Turns a builder's instructions into a kernel: drops the dead and hoists the invariant.

use std::collections::{HashMap, HashSet};

use super::{Builder, Inst, Kernel, Op, Value};

impl Builder {
    /// The finished kernel.
    pub fn finish(self) -> Kernel {
        let live = live_instructions(&self.insts);
        let mut insts = self.insts;
        for inst in &mut insts {
            if let Op::Repeat { updates, .. } = &mut inst.op {
                *updates =
                    updates.iter().copied().filter(|(carried, _)| live[carried.index()]).collect();
            }
        }
        let order = schedule(&mut insts, &live);
        let mut renamed = vec![Value::FALSE; insts.len()];
        for (position, old) in order.iter().enumerate() {
            renamed[*old] = Value::new(position);
        }
        let rename = |value: Value| renamed[value.index()];
        let insts: Vec<Inst> = order
            .iter()
            .map(|old| &insts[*old])
            .map(|inst| Inst {
                op: inst.op.map_operands(rename),
                guard: rename(inst.guard),
                ..*inst
            })
            .collect();
        let mut arrays = vec![0; self.arrays.len()];
        for inst in &insts {
            if let Op::ReadLocal { array, .. } = inst.op {
                arrays[array as usize] = self.arrays[array as usize];
            }
        }
        Kernel { insts, arrays, profile: self.profile }
    }
}

/// Marks the effects, and everything that they depend on.
fn live_instructions(insts: &[Inst]) -> Vec<bool> {
    // Dependencies that point forwards: a loop on its end, a variable on its next value, and
    // the reads of an array on its writes.
    let mut later: HashMap<Value, Value> = HashMap::new();
    let mut writes: HashMap<u32, Vec<Value>> = HashMap::new();
    let (mut pending, overwritten) = (vec![Value::FALSE, Value::TRUE], overwritten(insts));
    for (value, inst) in (0..).map(Value).zip(insts) {
        match &inst.op {
            Op::Repeat { updates, .. } => {
                later.insert(inst.guard, value);
                later.extend(updates.iter().copied());
            }
            Op::WriteLocal { .. } if overwritten.contains(&value) => {}
            Op::WriteLocal { array, .. } => writes.entry(*array).or_default().push(value),
            op if op.is_effect() => pending.push(value),
            _ => {}
        }
    }
    let mut live = vec![false; insts.len()];
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut live[value.index()], true) {
            continue;
        }
        let inst = &insts[value.index()];
        pending.push(inst.guard);
        pending.extend(later.get(&value));
        match &inst.op {
            Op::Repeat { again, .. } => pending.push(*again),
            op => op.for_each_operand(|operand| pending.push(operand)),
        }
        if let Op::ReadLocal { array, .. } = &inst.op {
            pending.extend(writes.remove(array).into_iter().flatten());
        }
    }
    live
}

/// The writes to local arrays that another replaces before anything can read them.
fn overwritten(insts: &[Inst]) -> HashSet<Value> {
    let mut replaced: HashMap<u32, HashSet<u32>> = HashMap::new();
    let mut dead = HashSet::new();
    for (position, inst) in insts.iter().enumerate().rev() {
        match inst.op {
            Op::Repeat { .. } => replaced.clear(),
            Op::ReadLocal { array, .. } => drop(replaced.remove(&array)),
            Op::WriteLocal { array, index, .. } if let Op::Word(at) = insts[index.index()].op => {
                let replaced = replaced.entry(array).or_default();
                if replaced.contains(&at) {
                    dead.insert(Value::new(position));
                } else if inst.guard == Value::TRUE {
                    replaced.insert(at);
                }
            }
            _ => {}
        }
    }
    dead
}

/// Orders the live instructions: uniform ones, then leaves, then the rest as they were, except
/// that a table is built ahead of every loop in which its items do not change.
fn schedule(insts: &mut [Inst], live: &[bool]) -> Vec<usize> {
    let mut open_loops: Vec<usize> = Vec::new();
    let mut keys = Vec::new();
    for position in (0..insts.len()).filter(|position| live[*position]) {
        let inst = &insts[position];
        let stage = if inst.uniform {
            0
        } else if inst.op.is_leaf() {
            1
        } else {
            2
        };
        let mut ahead_of = None;
        match &inst.op {
            Op::Loop => open_loops.push(position),
            Op::Repeat { .. } => drop(open_loops.pop()),
            Op::Table(items) if !inst.uniform => {
                let placed = |item: &&Value| {
                    !(insts[item.index()].uniform || insts[item.index()].op.is_leaf())
                };
                let last = items.iter().filter(placed).max().map_or(0, |item| item.index());
                ahead_of = open_loops.iter().copied().find(|start| *start > last);
            }
            _ => {}
        }
        if let Some(start) = ahead_of {
            insts[position].guard = insts[start].guard;
        }
        keys.push((stage, ahead_of.unwrap_or(position), ahead_of.is_none(), position));
    }
    keys.sort_unstable();
    keys.into_iter().map(|(.., position)| position).collect()
}
