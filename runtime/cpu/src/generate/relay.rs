//! Cuts the work on a shortlist into legs, each a loop over a block of depths.
//!
//! The work on one neighbour is mostly one long chain of dependent steps, and the CPU cannot see far
//! enough past it to start on the next. In a short loop it overlaps several.

use std::collections::BTreeSet;

use myriad_kernel::ir::{Binary, Kernel, Op, Type, Unary, Value};

use super::function::Function;
use super::search::Search;
use super::sweep::{LEAST_SKIPPED_IN_A_SWEEP, Sweep, SweptRow};

/// About how many operations a leg has.
const LEG_LENGTH: u32 = 26;
/// A division or a root takes as long as this many of them.
const SLOW_OPERATION: u32 = 4;
/// The depths in a block. What the legs pass on for so many stays in the nearest cache.
const BLOCK: usize = 12;

impl Function<'_> {
    /// Runs a search's work at each depth of `lists`. `at_depth` names the body's guard and the cursor.
    pub fn relay(
        &mut self,
        search: &Search,
        row: &SweptRow,
        lists: &str,
        at_depth: &str,
    ) -> String {
        let (kernel, sweep, cursor) = (self.kernel, &search.sweep, search.sweep.cursor);
        let legs = legs(sweep, &search.work);
        let wanted = Vec::from_iter((0..legs.len()).map(|leg| {
            let mut wanted = BTreeSet::new();
            for inst in legs[leg].iter().map(|value| &kernel[*value]) {
                wanted.insert(inst.guard);
                inst.op.for_each_operand(|operand| _ = wanted.insert(operand));
            }
            wanted.extend(search.results().filter(|_| leg + 1 == legs.len()));
            wanted
        }));
        let mut loops = String::new();
        for (at, leg) in legs.iter().enumerate() {
            let mut code = format!(
                "for place in 0..depths_{cursor} {{\nlet depth_{cursor} = first_{cursor} + place;\n{at_depth}"
            );
            for value in legs[..at].iter().flatten().filter(|value| wanted[at].contains(value)) {
                code += &format!("let {value} = {value}_passed[place];\n");
            }
            code += &self.statements_at(row.clone(), leg);
            for value in
                leg.iter().filter(|value| wanted[at + 1..].iter().any(|leg| leg.contains(value)))
            {
                let blank =
                    if kernel[*value].ty == Type::Bool { "mask(false)" } else { "splat(0)" };
                let declaration = format!("let mut {value}_passed = [{blank}; {BLOCK}];\n");
                self.chunk.before += &declaration;
                code += &format!("{value}_passed[place] = {value};\n");
            }
            code += &if at + 1 == legs.len() { search.carry() + "}\n" } else { "}\n".into() };
            loops += &sweep.unswitched(&code, &[]);
        }
        format!(
            "let deepest = {lists}.depth();
for first_{cursor} in (0..deepest).step_by({BLOCK}) {{
let depths_{cursor} = (deepest - first_{cursor}).min({BLOCK});
{loops}}}
"
        )
    }
}

/// The instructions of each leg. The last has all that must wait for the previous neighbour.
fn legs(sweep: &Sweep, work: &[Value]) -> Vec<Vec<Value>> {
    let kernel = sweep.rows.kernel;
    let mut waiting = BTreeSet::from_iter(sweep.updates().map(|(variable, _)| variable));
    for value in work {
        let inst = &kernel[*value];
        let mut waits = inst.op.is_effect()
            || !matches!(inst.ty, Type::Word | Type::Bool)
            || matches!(inst.op, Op::Loop | Op::ReadLocal { .. })
            || waiting.contains(&inst.guard);
        inst.op.for_each_operand(|operand| waits |= waiting.contains(&operand));
        waiting.extend(waits.then_some(*value));
    }
    let (last, free): (Vec<Value>, Vec<Value>) =
        work.iter().partition(|value| waiting.contains(value));
    let (mut legs, mut leg, mut length) = (Vec::new(), Vec::new(), 0);
    for run in free.chunk_by(|a, b| kernel[*a].guard == kernel[*b].guard) {
        // A run that gets a branch is taken to be rare.
        let is_skipped = run.len() >= LEAST_SKIPPED_IN_A_SWEEP as usize
            && kernel[run[0]].guard != sweep.rows.body;
        for value in run {
            if length >= LEG_LENGTH && !is_skipped {
                legs.push(std::mem::take(&mut leg));
                length = 0;
            }
            leg.push(*value);
            length += if is_skipped { 0 } else { duration(kernel, *value) };
        }
    }
    leg.extend(last);
    leg.sort_unstable();
    legs.push(leg);
    legs
}

fn duration(kernel: &Kernel, value: Value) -> u32 {
    match kernel[value].op {
        Op::Unary(Unary::Sqrt, _) | Op::Binary(Binary::FloatDiv, ..) => SLOW_OPERATION,
        _ => 1,
    }
}
