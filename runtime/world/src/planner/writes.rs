//! What follows from a change to a component: its range is checked, its row is stamped, or the
//! change is left to the host.

use std::collections::BTreeMap;

use myriad_kernel::ir::{Binary, ColumnId, FaultKind, Input, Op, TableId, Unary, Value};
use myriad_kernel::{Emitter, Result, Scalar, passes};

use super::relays::{Relay, Verb};
use super::{Planner, column_after, store_all};
use crate::model::bookkeeping::CHANGE_TICK;
use crate::model::schema::Schema;
use crate::plan::{Pass, WORLD_TABLE};

/// A newborn's stamps until its barrier, which may come long after its parent ran.
pub(super) const UNSTAMPED: u32 = u32::MAX;

/// One of the world's state columns, by name.
pub(super) fn world_word(emitter: &mut Emitter, schema: &Schema, name: &str) -> Value {
    emitter.emit(Op::Input(Input::World(schema.table(WORLD_TABLE).column(name))))
}

/// Whether any word differs.
pub(super) fn differ(emitter: &mut Emitter, a: &[Value], b: &[Value]) -> Value {
    let same = a.iter().zip(b).fold(Value::TRUE, |all, (a, b)| {
        let same = emitter.binary(Binary::Equal, *a, *b);
        emitter.binary(Binary::Both, all, same)
    });
    emitter.unary(Unary::Not, same)
}

/// The store that stamps a row where `is_due` holds.
pub(super) fn stamp(
    emitter: &mut Emitter,
    schema: &Schema,
    column: ColumnId,
    is_due: Value,
) -> (ColumnId, Value) {
    let (now, before) = (world_word(emitter, schema, CHANGE_TICK), emitter.emit(Op::Load(column)));
    (column, emitter.select(is_due, now, before))
}

/// Rejects the tick if the words of a component are outside its ranges, where `applies` holds.
pub(super) fn check_ranges(
    emitter: &mut Emitter,
    schema: &Schema,
    component: &str,
    words: &[Value],
    applies: Value,
) {
    for range in schema.rules.get(component).into_iter().flat_map(|rules| &rules.ranges) {
        let less = match range.field.scalar {
            Scalar::F32 => Binary::FloatLess,
            Scalar::I32 => Binary::LessSigned,
            _ => Binary::Less,
        };
        let ([low, high], word) =
            (range.ends.map(|end| emitter.word(end)), words[range.field.word]);
        let (below, above) = (emitter.binary(less, word, low), emitter.binary(less, high, word));
        let outside = emitter.binary(Binary::Either, below, above);
        let kind = FaultKind::OutOfRange(range.describe(component).into(), range.field.scalar);
        emitter.when(applies, |builder| builder.fault_if(outside, kind, word));
    }
}

/// In a pass over the world: the stores that mark all stamps so far as seen, where `has_read` holds.
pub(super) fn mark_seen(
    emitter: &mut Emitter,
    schema: &Schema,
    unseen: &str,
    has_read: Value,
) -> [(ColumnId, Value); 2] {
    let columns = [CHANGE_TICK, unseen].map(|name| schema.table(WORLD_TABLE).column(name));
    let now = emitter.emit(Op::Load(columns[0]));
    let next = emitter.with_word(Binary::Add, now, 1);
    let is_spent = emitter.with_word(Binary::Equal, next, UNSTAMPED);
    emitter.when(has_read, |builder| {
        builder.fault_if(is_spent, FaultKind::Overflow("the change tick".into()), now)
    });
    columns.map(|column| {
        let before = emitter.emit(Op::Load(column));
        (column, emitter.select(has_read, next, before))
    })
}

impl Planner<'_> {
    /// Adds all that to a pass that writes in place. `system` is none in an init function.
    pub(super) fn guard_writes(&mut self, pass: &mut Pass, system: Option<usize>) -> Result<()> {
        let (model, id) = (self.model, pass.table);
        let (schema, table) = (&model.schema, model.schema.table(id));
        let stored = pass
            .kernel
            .ops()
            .filter_map(|op| if let Op::Store { column, .. } = op { Some(*column) } else { None });
        let stored: Vec<ColumnId> = stored.collect();
        let watched = model.manifest.hosting.as_ref().map(|hosting| &hosting.watched.writes);
        let watcher = |name: &String| {
            system.filter(|_| {
                table.holds_entities() && watched.is_some_and(|watched| watched.contains(name))
            })
        };
        let columns = |name: &str| -> Vec<ColumnId> {
            (0..schema.components[name].words())
                .map(|word| column_after(table.components[name], word))
                .collect()
        };
        let is_special = |name: &&String| {
            table.stamps.contains_key(*name)
                || watcher(name).is_some()
                || !schema.rules[*name].ranges.is_empty()
        };
        let special = table.components.keys().filter(is_special);
        let special: Vec<&String> = special
            .filter(|name| columns(name).iter().any(|column| stored.contains(column)))
            .collect();
        if special.is_empty() {
            return Ok(());
        }
        let mut stores = BTreeMap::new();
        pass.kernel = passes::rewritten(&pass.kernel, |emitter, op| {
            let Op::Store { column, value } = *op else { return Ok(None) };
            stores.insert(column, value);
            if stores.len() < stored.len() {
                return Ok(Some(Value::FALSE));
            }
            for name in &special {
                let columns = columns(name);
                let before: Vec<Value> =
                    columns.iter().map(|column| emitter.emit(Op::Load(*column))).collect();
                let after: Vec<Value> = columns
                    .iter()
                    .zip(&before)
                    .map(|(column, before)| *stores.get(column).unwrap_or(before))
                    .collect();
                let differs = differ(emitter, &before, &after);
                check_ranges(emitter, schema, name, &after, differs);
                if let Some(system) = watcher(name) {
                    stores.retain(|column, _| !columns.contains(column));
                    let relay = Relay { system, table: id, verb: Verb::Write((*name).clone()) };
                    let now = if table.stamps.contains_key(*name) {
                        world_word(emitter, schema, CHANGE_TICK)
                    } else {
                        emitter.word(0)
                    };
                    let (outlet, record) =
                        self.relay_record(emitter, relay, now, &[before, after].concat());
                    let queue = self.open_queue(outlet, id, record.len());
                    emitter.when(differs, |builder| {
                        builder.emit(Op::Push { queue, record: record.into() })
                    });
                } else if let Some([_, changed]) = table.stamps.get(*name) {
                    stores.extend([stamp(emitter, schema, *changed, differs)]);
                }
            }
            store_all(emitter, std::mem::take(&mut stores)).map(|()| Some(Value::FALSE))
        })?;
        Ok(())
    }

    pub(super) fn stamp_newborns(&mut self, table: TableId) -> Result<()> {
        let schema = &self.model.schema;
        if schema.table(table).stamps.is_empty() {
            return Ok(());
        }
        self.engine_pass("stamping the newborn", table, |_, emitter| {
            let now = world_word(emitter, schema, CHANGE_TICK);
            let stamped = |column: &ColumnId| {
                let own = emitter.emit(Op::Load(*column));
                (*column, emitter.binary(Binary::Min, own, now))
            };
            let stores: Vec<_> =
                schema.table(table).stamps.values().flatten().map(stamped).collect();
            store_all(emitter, stores)
        })
    }
}
