//! Births and deaths, from the intents of kernels to the barriers that apply them.

use std::collections::{BTreeMap, BTreeSet};

use myriad_kernel::ir::{Bound, ColumnId, Op, QueueId, TableId, Value};
use myriad_kernel::{Emitter, Result, passes};

use super::Planner;
use super::group::Member;
use super::row::{self, Row};
use crate::plan::{Barrier, Change, Pass, Queue, Step};

/// What waits for one barrier.
#[derive(Default)]
pub(super) struct Intents {
    /// In canonical order.
    queues: Vec<QueueId>,
    /// The tables whose dead a pass has already marked.
    marked: BTreeSet<TableId>,
    /// The columns in which passes have noted the dead of other tables.
    doomed: BTreeMap<TableId, Vec<ColumnId>>,
}

impl Row<'_, '_> {
    pub(super) fn spawn(&mut self, emitter: &mut Emitter, kind: usize, mut arguments: &[Value]) {
        let model = self.planner.model;
        let target = model.schema.kinds[kind].table;
        let mut by_column = BTreeMap::new();
        for component in &model.manifest.kinds[kind].components {
            let layout = &model.schema.components[component.get_ref()];
            let values = arguments.split_off(..layout.words()).expect("naga checks the arguments");
            by_column.insert(
                model.schema.table(target).components[&layout.name],
                row::encode(emitter, layout, values),
            );
        }
        let (queues, words) =
            (&mut self.planner.plan.queues, model.schema.table(target).columns() - 2);
        let queue = *self.queues.entry(target).or_insert_with(|| {
            queues.push(Queue { source: self.table, words, bound: Bound::AtMost(0) });
            QueueId::new(queues.len() - 1)
        });
        self.planner.nurseries.insert(queue, target);
        emitter.emit(Op::Push { queue, record: by_column.into_values().flatten().collect() });
    }
}

impl Planner<'_> {
    /// Returns the intents of a group that its own barrier takes, and keeps the deferred ones.
    pub(super) fn collect_intents(&mut self, group: &mut [(&Member, Pass)]) -> Result<Intents> {
        let despawns = |pass: &Pass| pass.kernel.ops().any(|op| *op == Op::Despawn);
        let killers: Vec<TableId> = group
            .iter()
            .filter(|(member, pass)| !member.defers && despawns(pass))
            .map(|(_, pass)| pass.table)
            .collect();
        let mut immediate = Intents::default();
        for (member, pass) in group {
            let table = pass.table;
            // An executor takes marks from one pass only, and only for the very next barrier.
            let must_note = despawns(pass)
                && (member.defers || killers.iter().filter(|killer| **killer == table).count() > 1);
            let note =
                must_note.then(|| self.scratch(table, format!("doomed by `{}`", member.name)));
            let intents = if member.defers { &mut self.deferred } else { &mut immediate };
            for (queue, bound) in pass.kernel.pushes() {
                self.plan.queues[queue.index()].bound = bound;
                intents.queues.push(queue);
            }
            if let Some(column) = note {
                note_deaths(pass, column)?;
                intents.doomed.entry(table).or_default().push(column);
            } else if despawns(pass) {
                intents.marked.insert(table);
            }
        }
        Ok(immediate)
    }

    pub(super) fn barrier(&mut self, intents: Intents) -> Result<()> {
        let Intents { queues, mut marked, doomed } = intents;
        for (table, columns) in doomed {
            marked.insert(table);
            self.engine_pass("marking the dead", table, |_, emitter| {
                let dies = row::any_set(emitter, &columns);
                emitter.when(dies, |builder| builder.emit(Op::Despawn));
                Ok(())
            })?;
        }
        let target = |queue: &QueueId| self.nurseries[queue];
        let tables: BTreeSet<TableId> =
            queues.iter().map(target).chain(marked.iter().copied()).collect();
        let change = |table| Change {
            table,
            has_deaths: marked.contains(&table),
            queues: queues.iter().copied().filter(|queue| target(queue) == table).collect(),
            carried: Vec::new(),
        };
        let changes: Vec<Change> = tables.into_iter().map(change).collect();
        if changes.is_empty() { Ok(()) } else { self.push(Step::Barrier(Barrier { changes })) }
    }
}

/// Has a pass store whether each row dies, in place of marking it.
fn note_deaths(pass: &mut Pass, column: ColumnId) -> Result<()> {
    pass.kernel = passes::rewritten(&pass.kernel, |emitter, op| {
        Ok((*op == Op::Despawn).then(|| {
            let dies = std::mem::replace(&mut emitter.active, Value::TRUE);
            let value = emitter.bool_to_word(dies);
            emitter.emit(Op::Store { column, value })
        }))
    })?;
    Ok(())
}
