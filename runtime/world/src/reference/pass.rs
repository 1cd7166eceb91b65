//! Interprets a kernel on each row in turn.

use myriad_kernel::ir::{ColumnId, ColumnRef, Combine, Input, Kernel, QueueId, TableId};
use myriad_kernel::{Interpreter, Machine};

use super::{Stop, World};
use crate::executor::Pool;
use crate::plan::tree_sum;
use crate::plan::{Pass, Reduction, WORLD_TABLE};

impl World {
    pub(super) fn pass(&mut self, pass: &Pass, counter: Option<&Kernel>) -> Result<(), Stop> {
        if let Some(counter) = counter {
            self.each_row(pass.table, counter, 0)?;
            let needs = counter.pushes().into_iter().map(|(queue, _)| {
                (Pool::Records(queue), std::mem::take(&mut self.queues[queue.index()].count) as u64)
            });
            let needs = needs.collect();
            self.require(needs)?;
        }
        let terms = self.each_row(pass.table, &pass.kernel, pass.outputs.len())?;
        let totals = &mut self.tables[WORLD_TABLE.index()];
        for (output, terms) in pass.outputs.iter().zip(terms) {
            let column = output.column.index();
            totals[column][0] = match output.reduction {
                Reduction::MaxWord => terms.into_iter().max().unwrap_or(0),
                Reduction::SumFloats => {
                    tree_sum(terms.into_iter().map(f32::from_bits).collect()).to_bits()
                }
                Reduction::SumWords => {
                    let sum: u64 = terms.into_iter().map(u64::from).sum();
                    totals[column + 1][0] = (sum >> 32) as u32;
                    sum as u32
                }
            };
        }
        Ok(())
    }

    /// Returns the terms of each output.
    fn each_row(
        &mut self,
        table: TableId,
        kernel: &Kernel,
        outputs: usize,
    ) -> Result<Vec<Vec<u32>>, Stop> {
        let rows = self.books.rows[table.index()];
        let mut interpreter =
            if self.is_hostile { Interpreter::hostile(kernel) } else { Interpreter::new(kernel) };
        let mut machine = Row { world: self, table, row: 0, terms: vec![Vec::new(); outputs] };
        for row in 0..rows {
            machine.row = row;
            interpreter.run(&mut machine).map_err(|fault| Stop::Fault(table, row, fault))?;
        }
        Ok(machine.terms)
    }
}

struct Row<'w> {
    world: &'w mut World,
    table: TableId,
    row: u32,
    terms: Vec<Vec<u32>>,
}

impl Machine for Row<'_> {
    fn input(&self, input: Input) -> u32 {
        match input {
            Input::Row => self.row,
            Input::RowQuotient(constant) => self.row / self.world.constants[constant as usize],
            Input::Rows(table) => self.world.books.rows[table.index()],
            Input::World(column) => self.world.total(column),
            Input::Tick => self.world.tick,
            Input::Constant(constant) => self.world.constants[constant as usize],
        }
    }

    fn load(&self, column: ColumnId) -> u32 {
        self.gather(ColumnRef { table: self.table, column }, self.row)
    }

    fn store(&mut self, column: ColumnId, value: u32) {
        self.world.column(ColumnRef { table: self.table, column })[self.row as usize] = value;
    }

    fn gather(&self, source: ColumnRef, row: u32) -> u32 {
        self.world.tables[source.table.index()][source.column.index()][row as usize]
    }

    fn scatter(&mut self, combine: Combine, target: ColumnRef, row: u32, value: u32) -> u32 {
        let word = &mut self.world.column(target)[row as usize];
        let combined = match combine {
            Combine::Add => word.wrapping_add(value),
            Combine::Max | Combine::Sole => value.max(*word),
        };
        std::mem::replace(word, combined)
    }

    fn push(&mut self, queue: QueueId, record: Vec<u32>) {
        let records = &mut self.world.queues[queue.index()];
        records.count += 1;
        records.words.extend(record);
    }

    fn despawn(&mut self) {
        self.world.dead[self.table.index()].push(self.row);
    }

    fn output(&mut self, slot: u32, value: u32) {
        self.terms[slot as usize].push(value);
    }
}
