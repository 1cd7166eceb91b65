//! Runs a compiled kernel over the chunks of a table.

#![allow(unsafe_code, reason = "calls generated code")]

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use myriad_kernel::ir::{Bound, QueueId, TableId};
use myriad_world::executor::{Pool, Status};
use myriad_world::plan::{Output, Pass, Reduction, WORLD_TABLE};
use myriad_world::tree_sum;

use crate::effort::Effort;
use crate::few::Few;
use crate::generate::{Binding, PassFunctions, Total};
use crate::prelude::abi::{Call, View};
use crate::program::{Function, Program};
use crate::team::Team;
use crate::world::World;

/// Each total of a function, for each chunk.
struct Totals {
    numbers: Few<u64>,
    stride: usize,
}

impl Totals {
    fn new(function: &Function, chunks: usize) -> Self {
        let stride = function.signature.totals.len().max(1);
        Self { numbers: Few::from_elem(0, chunks * stride), stride }
    }

    fn of(&self, total: usize) -> impl Iterator<Item = u64> {
        self.numbers.chunks_exact(self.stride).map(move |chunk| chunk[total])
    }
}

/// The views of a pass, which its chunks share.
struct Views(Few<View>);

// SAFETY: a chunk writes only its own rows and its own parts of lists, or else scatters
// atomically, and a plan has no pass that gathers what it writes.
unsafe impl Sync for Views {}

impl Views {
    fn first(&self) -> *const View {
        self.0.as_ptr()
    }
}

impl World {
    /// Runs the pass at this position in the plan's steps.
    pub fn pass(
        &mut self,
        program: &Program,
        position: usize,
        pass: &Pass,
        team: Team,
    ) -> Result<(), Status> {
        let (functions, rows) = (program.functions(position), self.rows(pass.table));
        let matters = Effort::matters(team, rows);
        if matters && self.efforts.len() <= position {
            self.efforts.resize(position + 1, Effort::default());
        }
        if !matters || self.efforts[position].skips_timing() {
            return self.pass_with(program, pass, functions, team.sized_for(rows));
        }
        let (team, began) = (self.efforts[position].team(team, rows), Instant::now());
        self.pass_with(program, pass, functions, team)?;
        self.efforts[position].note(team, rows, began.elapsed());
        Ok(())
    }

    fn pass_with(
        &mut self,
        program: &Program,
        pass: &Pass,
        functions: &PassFunctions<Function>,
        team: Team,
    ) -> Result<(), Status> {
        let (plan, rows) = (&program.plan, self.books.rows[pass.table.index()] as usize);
        let (kernel, chunk_rows) = (&functions.kernel, team.chunk_rows());
        let mut totals = Totals::new(kernel, rows.div_ceil(chunk_rows));
        if let Some(counter) = &functions.counter {
            let mut counts = Totals::new(counter, rows.div_ceil(chunk_rows));
            self.call(program, counter, pass.table, team, &mut counts)?;
            let needs =
                queues(counter).map(|(at, queue)| (Pool::Records(queue), counts.of(at).sum()));
            self.require(needs)?;
            for (counted, queue) in queues(counter) {
                let at = queues(kernel).find(|(_, pushed)| *pushed == queue).expect("it pushes").0;
                let mut first = 0;
                for (chunk, count) in counts.of(counted).enumerate() {
                    totals.numbers[chunk * totals.stride + at] = first;
                    first += count;
                }
            }
        }
        self.call(program, kernel, pass.table, team, &mut totals)?;
        let table = &mut self.storage.tables[pass.table.index()];
        functions.moves.iter().for_each(|own| own.make(table, rows, team));
        for (at, total) in kernel.signature.totals.iter().enumerate() {
            let (list, bound) = match *total {
                Total::Dead => (&mut self.storage.dead[pass.table.index()], Bound::AtMost(1)),
                Total::Records(queue) => {
                    (&mut self.storage.queues[queue.index()], plan.queues[queue.index()].bound)
                }
                Total::Output(output) => {
                    self.reduce(output, totals.of(at));
                    continue;
                }
            };
            let ends = totals.of(at).map(|end| end as usize);
            list.parts.clear();
            match bound {
                Bound::Counted => list.parts.extend(ends.last().map(|end| 0..end)),
                Bound::AtMost(each) => list.parts.extend(
                    ends.enumerate().map(|(chunk, end)| chunk * chunk_rows * each as usize..end),
                ),
            }
            list.parts.retain(|part| !part.is_empty());
        }
        Ok(())
    }

    fn call(
        &mut self,
        program: &Program,
        function: &Function,
        table: TableId,
        team: Team,
        totals: &mut Totals,
    ) -> Result<(), Status> {
        self.refresh_mirrors(program, function, team);
        let (rows, name) = (self.rows(table), program.plan.table(table).name.as_str());
        let tracing = program.tracer.as_ref().map(|tracer| (tracer, name));
        let view = |binding: &Binding| {
            let column = self.storage.bound(*binding);
            View { words: column.as_mut_ptr(), length: column.len() }
        };
        let views = Views(function.signature.bindings.iter().map(view).collect());
        let (constants, tick, chunk_rows) = (&self.constants, self.tick, team.chunk_rows());
        let table_rows = &self.books.rows;
        let faults = |(chunk, totals): (usize, &mut [u64])| {
            let call = Call {
                views: views.first(),
                constants: constants.as_ptr(),
                rows: table_rows.as_ptr(),
                totals: totals.as_mut_ptr(),
                tick,
                start: (chunk * chunk_rows) as u32,
                end: rows.min((chunk + 1) * chunk_rows) as u32,
                shared: team.is_shared(),
            };
            // SAFETY: the views and totals follow the function's signature, and the constants and
            // books its plan. Each column is as long as the room asks, the rows are within the room,
            // and so are the records that were counted. The world is borrowed exclusively.
            unsafe { (function.entry)(&call) }
        };
        let faulted = AtomicBool::new(false);
        team.each(totals.numbers.chunks_mut(totals.stride).enumerate(), |chunk| {
            let (first, began) =
                (chunk.0 * chunk_rows, tracing.map(|tracing| (tracing, Instant::now())));
            if !faulted.load(Ordering::Relaxed) && faults(chunk) {
                faulted.store(true, Ordering::Relaxed);
            }
            if let Some(((tracer, table), began)) = began {
                tracer.span(
                    "rows",
                    table,
                    began,
                    &[("first", first as u64), ("rows", chunk_rows.min(rows - first) as u64)],
                );
            }
        });
        if faulted.into_inner() { Err(Status::Faulted) } else { Ok(()) }
    }

    fn refresh_mirrors(&mut self, program: &Program, function: &Function, team: Team) {
        for (table, columns) in &program.mirrors {
            if function.signature.bindings.contains(&Binding::Mirror(*table)) {
                let (rows, storage) = (self.rows(*table), &mut self.storage);
                let mirror = storage.mirrors.get_mut(table).expect("it has been grown");
                mirror.refresh(&storage.tables[table.index()], columns, rows, team);
            }
        }
    }

    fn reduce(&mut self, output: Output, chunks: impl Iterator<Item = u64>) {
        let total = match output.reduction {
            Reduction::SumWords => chunks.sum(),
            Reduction::MaxWord => chunks.max().unwrap_or(0),
            // A chunk is a power of two of rows, so its sum is a node of the whole tree.
            Reduction::SumFloats => {
                tree_sum(chunks.map(|bits| f32::from_bits(bits as u32)).collect()).to_bits().into()
            }
        };
        let columns = &mut self.storage.tables[WORLD_TABLE.index()][output.column.index()..];
        columns[0][0] = total as u32;
        if output.reduction == Reduction::SumWords {
            columns[1][0] = (total >> 32) as u32;
        }
    }
}

/// The queues of a function, each with the position of its total.
fn queues(function: &Function) -> impl Iterator<Item = (usize, QueueId)> {
    function.signature.totals.iter().enumerate().filter_map(|(at, total)| match total {
        Total::Records(queue) => Some((at, *queue)),
        _ => None,
    })
}
