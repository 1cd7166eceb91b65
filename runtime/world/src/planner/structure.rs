//! Births and deaths, from the intents of kernels to the barriers that apply them.

use std::collections::{BTreeMap, BTreeSet};

use myriad_kernel::ir::{Bound, ColumnId, Op, QueueId, TableId, Value};
use myriad_kernel::{Emitter, Result, passes};

use super::Planner;
use super::edits::Edit;
use super::group::Member;
use super::relays::Verb;
use super::row::{self, Row};
use super::writes::{UNSTAMPED, check_ranges};
use crate::plan::{Barrier, Change, GENERATION_COLUMN, Pass, Queue, Step};

/// What waits for one barrier.
#[derive(Default)]
pub(super) struct Intents {
    /// Each queue of births with its table, in canonical order.
    queues: Vec<(TableId, QueueId)>,
    /// The tables whose dead a pass has already marked.
    marked: BTreeSet<TableId>,
    /// The columns in which passes have noted the dead of other tables.
    doomed: BTreeMap<TableId, Vec<ColumnId>>,
    /// In canonical order.
    pub edits: Vec<Edit>,
}

/// What the records of a queue are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Outlet {
    Births(TableId),
    /// The event at this position in the manifest.
    Events(usize),
    /// The commands at this position among the relays.
    Relay(usize),
}

impl Row<'_, '_> {
    pub(super) fn spawn(&mut self, emitter: &mut Emitter, kind: usize, mut arguments: &[Value]) {
        let model = self.planner.model;
        let target = model.schema.kinds[kind].table;
        let table = model.schema.table(target);
        let mut words = vec![emitter.word(0); table.columns()];
        let mut payload = Vec::new();
        for component in &model.manifest.kinds[kind].components {
            let layout = &model.schema.components[component.get_ref()];
            let own = if model.manifest.is_pedigree(&layout.name) {
                self.pedigree(emitter)
            } else {
                let values =
                    arguments.split_off(..layout.words()).expect("naga checks the arguments");
                row::encode(emitter, layout, values)
            };
            check_ranges(emitter, &model.schema, &layout.name, &own, Value::TRUE);
            words[table.components[&layout.name].index()..][..layout.words()].copy_from_slice(&own);
            payload.extend(own);
        }
        if self.relay(emitter, Verb::Spawn(kind), &payload) {
            return;
        }
        for stamp in table.stamps.values().flatten() {
            words[stamp.index()] = emitter.word(UNSTAMPED);
        }
        for (flag, at_birth) in table.optional.values() {
            words[flag.index()] = emitter.word((*at_birth).into());
        }
        self.push_record(emitter, Outlet::Births(target), &words[GENERATION_COLUMN.index() + 1..]);
    }

    pub(super) fn push_record(&mut self, emitter: &mut Emitter, outlet: Outlet, record: &[Value]) {
        let queue = *self
            .queues
            .entry(outlet)
            .or_insert_with(|| self.planner.open_queue(outlet, self.table, record.len()));
        emitter.emit(Op::Push { queue, record: record.into() });
    }
}

impl Planner<'_> {
    /// A new queue, whose bound is set once its pass is whole.
    pub(super) fn open_queue(&mut self, outlet: Outlet, source: TableId, words: usize) -> QueueId {
        self.outlets.push(outlet);
        self.plan.queues.push(Queue { source, words, bound: Bound::AtMost(0) });
        QueueId::new(self.outlets.len() - 1)
    }

    /// Sorts a group's intents into `immediate` and the deferred, and returns its queues for the host.
    pub(super) fn collect_intents(
        &mut self,
        group: &mut [(&Member, Pass)],
        immediate: &mut Intents,
    ) -> Result<Vec<QueueId>> {
        let despawns = |pass: &Pass| pass.kernel.ops().any(|op| *op == Op::Despawn);
        let killers: Vec<TableId> = group
            .iter()
            .filter(|(member, pass)| !member.defers && despawns(pass))
            .map(|(_, pass)| pass.table)
            .collect();
        let mut events = Vec::new();
        for (member, pass) in group {
            let table = pass.table;
            // An executor takes marks from one pass only, and only for the very next barrier.
            let must_note = despawns(pass)
                && (member.defers || killers.iter().filter(|killer| **killer == table).count() > 1);
            let note =
                must_note.then(|| self.scratch(table, format!("doomed by `{}`", member.name)));
            let intents = if member.defers { &mut self.deferred } else { &mut *immediate };
            for (queue, bound) in pass.kernel.pushes() {
                self.plan.queues[queue.index()].bound = bound;
                match self.outlets[queue.index()] {
                    Outlet::Births(target) => intents.queues.push((target, queue)),
                    Outlet::Events(_) | Outlet::Relay(_) => events.push(queue),
                }
            }
            if let Some(column) = note {
                note_deaths(pass, column)?;
                intents.doomed.entry(table).or_default().push(column);
            } else if despawns(pass) {
                intents.marked.insert(table);
            }
        }
        Ok(events)
    }

    pub(super) fn barrier(&mut self, intents: Intents) -> Result<()> {
        let Intents { queues, mut marked, doomed, edits } = intents;
        edits.iter().try_for_each(|edit| self.apply_edit(edit))?;
        for (table, columns) in doomed {
            marked.insert(table);
            self.engine_pass("marking the dead", table, |_, emitter| {
                let dies = row::any_set(emitter, &columns);
                emitter.when(dies, |builder| builder.emit(Op::Despawn));
                Ok(())
            })?;
        }
        let tables: BTreeSet<TableId> =
            queues.iter().map(|(table, _)| *table).chain(marked.iter().copied()).collect();
        let change = |table| Change {
            table,
            has_deaths: marked.contains(&table),
            queues: queues
                .iter()
                .filter(|(target, _)| *target == table)
                .map(|(_, queue)| *queue)
                .collect(),
            carried: Vec::new(),
        };
        let changes: Vec<Change> = tables.into_iter().map(change).collect();
        let nurseries: BTreeSet<TableId> = queues.iter().map(|(table, _)| *table).collect();
        if !changes.is_empty() {
            self.push(Step::Barrier(Barrier { changes }))?;
        }
        nurseries.into_iter().try_for_each(|table| self.stamp_newborns(table))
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
