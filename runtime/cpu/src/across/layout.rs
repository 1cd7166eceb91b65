//! Turns a plan for one world into a plan for a table whose rows are worlds.

use myriad_kernel::ir::{ColumnId, Input, Op, Value};
use myriad_kernel::{Emitter, Result, passes};
use myriad_world::plan::{Output, Pass, Plan, Reduction, Step, WORLD_TABLE};

/// The columns of that table: a world's own, then its constants, its tick, and its status.
#[derive(Clone, Copy)]
pub struct Layout {
    pub first_constant: usize,
    pub tick: usize,
    pub status: usize,
}

impl Layout {
    /// The layout, if the plan's worlds are one row each, and only load and store.
    pub fn of(plan: &Plan) -> Option<Self> {
        let is_plain = |step: &Step| match step {
            Step::Pass(pass) => {
                !pass.kernel.ops().any(|op| matches!(op, Op::Scatter { .. } | Op::Push { .. }))
            }
            _ => false,
        };
        let first_constant = plan.table(WORLD_TABLE).columns.len();
        let tick = first_constant + plan.constants;
        (plan.tables.len() == 1 && plan.steps().all(is_plain)).then_some(Self {
            first_constant,
            tick,
            status: tick + 1,
        })
    }

    pub fn columns(self) -> usize {
        self.status + 1
    }

    pub fn transpose(self, plan: &Plan) -> Result<Plan> {
        let mut plan = Plan { constants: 0, ..plan.clone() };
        plan.tables[WORLD_TABLE.index()].columns.resize(self.columns(), String::new());
        for step in plan.setup.iter_mut().chain(&mut plan.tick).chain(&mut plan.measure) {
            if let Step::Pass(Pass { kernel, outputs, .. }) = step {
                let outputs = std::mem::take(outputs);
                *kernel = passes::rewritten(kernel, |emitter, op| {
                    Ok(self.rewrite(emitter, op, &outputs))
                })?;
            }
        }
        Ok(plan)
    }

    fn rewrite(self, emitter: &mut Emitter, op: &Op, outputs: &[Output]) -> Option<Value> {
        let load = |column: usize| Op::Load(ColumnId::new(column));
        let op = match *op {
            Op::Input(Input::Row | Input::RowQuotient(_)) => Op::Word(0),
            Op::Input(Input::Rows(_)) => Op::Word(1),
            Op::Input(Input::Tick) => load(self.tick),
            Op::Input(Input::Constant(number)) => load(self.first_constant + number as usize),
            Op::Input(Input::World(column)) => Op::Load(column),
            Op::Gather { source, .. } => Op::Load(source.column),
            Op::Output { slot, value } => {
                let Output { reduction, column } = outputs[slot as usize];
                if reduction == Reduction::SumWords {
                    let (column, value) = (ColumnId(column.0 + 1), emitter.word(0));
                    emitter.emit(Op::Store { column, value });
                }
                Op::Store { column, value }
            }
            _ => return None,
        };
        Some(emitter.emit(op))
    }
}
