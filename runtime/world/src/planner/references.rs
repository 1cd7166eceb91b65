//! Reading another entity through its id, by way of a directory with a row for each slot.

use myriad_kernel::ir::{Binary, ColumnRef, FaultKind, Input, Op, TableId, Unary, Value};
use myriad_kernel::{Emitter, Result};

use super::cells::Spot;
use super::row::{self, Row};
use super::views::View;
use super::{Planner, column_after, store_all};
use crate::model::builtins::ReferenceCall;
use crate::model::schema::{Role, Schema};
use crate::plan::{Resize, Size, Step};

/// The columns of the directory. All are zero for a slot that is free.
#[derive(Clone, Copy)]
pub(super) struct Directory {
    generation: ColumnRef,
    row: ColumnRef,
    /// `None` where the model has one kind.
    table: Option<ColumnRef>,
}

impl Directory {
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
            let mut spot = Spot { row, exists: emitter.binary(Binary::Both, is_alive, is_here) };
            if let Some((column, _)) = schema.table(table).optional.get(label) {
                let flag = spot.gather(emitter, ColumnRef { table, column: *column }, 0);
                spot.exists = emitter.word_to_bool(flag);
            }
            (table, spot)
        };
        schema.holders(label).map(spot).collect()
    }
}

pub(super) fn is_anywhere(emitter: &mut Emitter, spots: &[(TableId, Spot)]) -> Value {
    spots
        .iter()
        .fold(Value::FALSE, |any, (_, spot)| emitter.binary(Binary::Either, any, spot.exists))
}

impl Row<'_, '_> {
    /// Where an entity is, in each table that can have `component`. A fault if it is in none.
    pub(super) fn follow(
        &mut self,
        emitter: &mut Emitter,
        id: [Value; 2],
        component: &str,
    ) -> Vec<(TableId, Spot)> {
        self.uses.views.insert(View::Directory);
        let spots =
            self.planner.directory().find(emitter, &self.planner.model.schema, id, component);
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
        self.uses.views.insert(View::Directory);
        let (directory, schema) = (self.planner.directory(), &self.planner.model.schema);
        let label = match call {
            ReferenceCall::Alive => return vec![directory.is_alive(emitter, id)],
            ReferenceCall::Has(label) => {
                let spots = directory.find(emitter, schema, id, label);
                return vec![is_anywhere(emitter, &spots)];
            }
            ReferenceCall::Of(label) => label,
        };
        let spots = self.follow(emitter, id, label);
        row::decode(emitter, &schema.components[label], |emitter, word| {
            spots.iter().fold(emitter.word(0), |found, (table, spot)| {
                let column = column_after(schema.table(*table).components[label], word);
                let here = spot.gather(emitter, ColumnRef { table: *table, column }, 0);
                emitter.binary(Binary::Or, here, found)
            })
        })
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

    pub(super) fn build_directory(&mut self) -> Result<()> {
        let Directory { generation, row, table } = self.directory();
        let columns: Vec<ColumnRef> = [generation, row].into_iter().chain(table).collect();
        self.push(Step::Resize(Resize { table: row.table, size: Size::Slots }))?;
        self.clear("clearing the directory", &columns)?;
        self.model.schema.entity_tables().try_for_each(|table| {
            self.engine_pass("entering the directory", table, |_, emitter| {
                let [slot, generation] = row::id(emitter);
                let entry =
                    [generation, emitter.emit(Op::Input(Input::Row)), emitter.word(table.0)];
                columns
                    .iter()
                    .zip(entry)
                    .for_each(|(target, word)| Spot::at(slot).raise(emitter, *target, word));
                Ok(())
            })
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
