//! Reading another entity through its id, by way of a directory with a row for each slot.

use myriad_kernel::ir::{Binary, ColumnRef, Combine, FaultKind, Input, Op, TableId, Unary, Value};
use myriad_kernel::{Emitter, Result};

use super::cells::Spot;
use super::row::{self, Row};
use super::views::View;
use super::{Planner, column_after, store_all};
use crate::model::builtins::ReferenceCall;
use crate::model::schema::{Role, Schema};
use crate::plan::{GENERATION_COLUMN, Resize, SLOT_COLUMN, Size, Step};

/// The columns of the directory. All are zero for a slot that is free, or has not been entered.
#[derive(Clone, Copy)]
pub(super) struct Directory {
    generation: ColumnRef,
    row: ColumnRef,
    /// `None` where the model has one kind.
    table: Option<ColumnRef>,
}

impl Directory {
    fn columns(self) -> Vec<ColumnRef> {
        [self.generation, self.row].into_iter().chain(self.table).collect()
    }

    pub fn is_alive(self, emitter: &mut Emitter, [slot, generation]: [Value; 2]) -> Value {
        let current = emitter.emit(Op::Gather { source: self.generation, row: slot });
        let (is_somebody, is_current) =
            (emitter.word_to_bool(generation), emitter.binary(Binary::Equal, current, generation));
        emitter.binary(Binary::Both, is_somebody, is_current)
    }

    /// For each table that can have `label`, the entity's row there, if it is alive and has it.
    pub fn find(
        self,
        emitter: &mut Emitter,
        schema: &Schema,
        id: [Value; 2],
        label: &str,
    ) -> Vec<(TableId, Spot)> {
        let (is_alive, row) =
            (self.is_alive(emitter, id), emitter.emit(Op::Gather { source: self.row, row: id[0] }));
        let own_table = self.table.map(|source| emitter.emit(Op::Gather { source, row: id[0] }));
        let spot = |table: TableId| {
            let is_here =
                own_table.map_or(Value::TRUE, |own| emitter.with_word(Binary::Equal, own, table.0));
            let spot = Spot { row, exists: emitter.binary(Binary::Both, is_alive, is_here) };
            (table, if_it_has(emitter, schema, (table, spot), label))
        };
        schema.holders(label).map(spot).collect()
    }
}

/// A row of a table that can have `label`, which exists only if it does.
fn if_it_has(
    emitter: &mut Emitter,
    schema: &Schema,
    (table, spot): (TableId, Spot),
    label: &str,
) -> Spot {
    let Some((column, _)) = schema.table(table).optional.get(label) else { return spot };
    let flag = spot.gather(emitter, ColumnRef { table, column: *column }, 0);
    Spot { exists: emitter.word_to_bool(flag), ..spot }
}

/// Where an id is, if it has just been read from there, as a picked one has.
fn origin(emitter: &Emitter, schema: &Schema, id: [Value; 2]) -> Option<(TableId, Spot)> {
    let read = |word: Value, column| {
        let Op::Select { condition, yes, no } = emitter.inst(word).op else { return None };
        let Op::Gather { source, row } = emitter.inst(yes).op else { return None };
        let is_an_id =
            source.column == column && schema.entity_tables().any(|own| own == source.table);
        (is_an_id && emitter.constant(no) == Some(0)).then_some((source.table, row, condition))
    };
    let (table, row, exists) = read(id[0], SLOT_COLUMN)?;
    (read(id[1], GENERATION_COLUMN)? == (table, row, exists))
        .then_some((table, Spot { row, exists }))
}

pub(super) fn is_anywhere(emitter: &mut Emitter, spots: &[(TableId, Spot)]) -> Value {
    spots
        .iter()
        .fold(Value::FALSE, |any, (_, spot)| emitter.binary(Binary::Either, any, spot.exists))
}

impl Row<'_, '_> {
    /// Asks for the entries of those that can have `label`, or of everybody. No others can matter.
    pub(super) fn consult_directory(&mut self, label: Option<&str>) {
        let model = self.planner.model;
        let schema = &model.schema;
        let is_wanted = |table: &TableId| {
            label.is_none_or(|label| schema.holders(label).any(|own| own == *table))
        };
        self.consult_entries(schema.entity_tables().filter(is_wanted));
    }

    fn consult_entries(&mut self, tables: impl Iterator<Item = TableId>) {
        let entries = tables.map(|table| View::Entered(table, self.clock));
        self.uses.views.extend(entries.chain([View::Directory]));
    }

    /// As [`Directory::find`], with no more of the directory than the origin of the id leaves open.
    fn find(&mut self, emitter: &mut Emitter, id: [Value; 2], label: &str) -> Vec<(TableId, Spot)> {
        let model = self.planner.model;
        let schema = &model.schema;
        if let Some(place) = origin(emitter, schema, id) {
            let holders = schema.holders(label).filter(|table| *table == place.0);
            return holders
                .map(|table| (table, if_it_has(emitter, schema, place, label)))
                .collect();
        }
        if let Some(claimants) = self.claimants_if_winner(emitter, id) {
            let mut spots = self.planner.directory().find(emitter, schema, id, label);
            spots.retain(|(table, _)| claimants.contains(table));
            self.consult_entries(spots.iter().map(|(table, _)| *table));
            return spots;
        }
        self.consult_directory(Some(label));
        self.planner.directory().find(emitter, &self.planner.model.schema, id, label)
    }

    /// Where an entity is, in each table that can have `component`. A fault if it is in none.
    pub(super) fn follow(
        &mut self,
        emitter: &mut Emitter,
        id: [Value; 2],
        component: &str,
    ) -> Vec<(TableId, Spot)> {
        let spots = self.find(emitter, id, component);
        let is_found = is_anywhere(emitter, &spots);
        let is_stale = emitter.unary(Unary::Not, is_found);
        emitter.fault_if(is_stale, FaultKind::Stale(component.into()), id[0]);
        spots
    }

    pub(super) fn reference_call(
        &mut self,
        emitter: &mut Emitter,
        call: &ReferenceCall,
        id: [Value; 2],
    ) -> Vec<Value> {
        if let ReferenceCall::Has(label) = call
            && self.schema().holds_entities()
            && id == row::id(emitter)
        {
            return vec![self.has(emitter, label)];
        }
        let label = match call {
            ReferenceCall::Alive => {
                self.consult_directory(None);
                return vec![self.planner.directory().is_alive(emitter, id)];
            }
            ReferenceCall::Has(label) => {
                let spots = self.find(emitter, id, label);
                return vec![is_anywhere(emitter, &spots)];
            }
            ReferenceCall::Of(label) => label,
        };
        let (spots, schema) = (self.follow(emitter, id, label), &self.planner.model.schema);
        let layout = &schema.components[label];
        let mut found = vec![emitter.word(0); layout.words()];
        for (table, spot) in spots {
            let first = schema.table(table).components[label];
            let columns =
                (0..found.len()).map(|word| ColumnRef { table, column: column_after(first, word) });
            for (word, here) in spot.gather_each(emitter, columns).into_iter().enumerate() {
                found[word] = emitter.binary(Binary::Or, here, found[word]);
            }
        }
        row::decode(emitter, layout, |_, word| found[word])
    }
}

impl Planner<'_> {
    pub(super) fn directory(&mut self) -> Directory {
        let schema = &self.model.schema;
        let mut column = |name| self.shared_scratch(schema.table_of(Role::Directory), name);
        Directory {
            generation: column("generation"),
            row: column("row"),
            table: (schema.kinds.len() > 1).then(|| column("table")),
        }
    }

    pub(super) fn ensure_whole_directory(&mut self) -> Result<()> {
        self.ensure(View::Directory)?;
        self.model
            .schema
            .entity_tables()
            .try_for_each(|table| self.ensure(View::Entered(table, None)))
    }

    pub(super) fn clear_directory(&mut self) -> Result<()> {
        let columns = self.directory().columns();
        self.push(Step::Resize(Resize { table: columns[0].table, size: Size::Slots }))?;
        self.clear("clearing the directory", &columns)
    }

    pub(super) fn enter_directory(&mut self, table: TableId, clock: Option<usize>) -> Result<()> {
        let columns = self.directory().columns();
        self.engine_pass("entering the directory", table, |planner, emitter| {
            let [slot, generation] = row::id(emitter);
            let clock = clock.and_then(|at| planner.model.manifest.clocks.keys().nth(at));
            let spot = Spot { row: slot, exists: planner.is_due(emitter, clock) };
            let entry = [generation, emitter.emit(Op::Input(Input::Row)), emitter.word(table.0)];
            columns
                .iter()
                .zip(entry)
                .for_each(|(target, word)| spot.scatter(emitter, Combine::Sole, *target, word));
            Ok(())
        })
    }

    /// Sets some columns of one table to zero.
    pub(super) fn clear(&mut self, purpose: &str, columns: &[ColumnRef]) -> Result<()> {
        self.engine_pass(purpose, columns[0].table, |_, emitter| {
            let zero = emitter.word(0);
            store_all(emitter, columns.iter().map(|cleared| (cleared.column, zero)))
        })
    }
}
