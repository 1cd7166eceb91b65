//! Hands a kernel's changes to the host as commands, where a hook, an observer or a Rust system
//! must see them first.

use std::collections::BTreeSet;

use myriad_kernel::Emitter;
use myriad_kernel::ir::{Binary, Input, Op, TableId, Value};

use super::Planner;
use super::group::Member;
use super::row::{self, Row};
use super::structure::Outlet;
use crate::model::builtins::Builtin;
use crate::model::policy::{ENTITIES, Watched};

/// Before its payload a record has its row, its ordinal or stamp, and the row's id.
pub(crate) const RELAY_HEAD: usize = 4;

/// What the records of a queue ask the host to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Relay {
    /// The position in canonical order of the system that asks.
    pub system: usize,
    pub table: TableId,
    pub verb: Verb,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verb {
    /// The kind at this position in the manifest. The payload is each of its components.
    Spawn(usize),
    Despawn,
    /// The payload is the value.
    Insert(String),
    Remove(String),
    /// The payload is the value before, and then after.
    Write(String),
}

impl Row<'_, '_> {
    /// Says whether the command goes to the host. If not, the caller must apply it.
    pub(super) fn relay(&mut self, emitter: &mut Emitter, verb: Verb, payload: &[Value]) -> bool {
        let Some((system, ordinal)) = self.relaying else { return false };
        let own = emitter.get(ordinal);
        let next = emitter.with_word(Binary::Add, own, 1);
        emitter.set(ordinal, next);
        let relay = Relay { system, table: self.table, verb };
        let (outlet, record) = self.planner.relay_record(emitter, relay, own, payload);
        self.push_record(emitter, outlet, &record);
        true
    }
}

impl Planner<'_> {
    pub(super) fn relay_record(
        &mut self,
        emitter: &mut Emitter,
        relay: Relay,
        ordinal: Value,
        payload: &[Value],
    ) -> (Outlet, Vec<Value>) {
        let id = if self.plan.table(relay.table).holds_entities {
            row::id(emitter)
        } else {
            [emitter.word(0); 2]
        };
        let head: [Value; RELAY_HEAD] =
            [emitter.emit(Op::Input(Input::Row)), ordinal, id[0], id[1]];
        let known = self.relays.iter().rposition(|known| *known == relay);
        let at = known.unwrap_or(self.relays.len());
        self.relays.extend(known.is_none().then_some(relay));
        (Outlet::Relay(at), [&head, payload].concat())
    }

    /// What a system can add or take away that somebody waits for.
    pub(super) fn watched_edits(&self, member: &Member, watched: &Watched) -> BTreeSet<String> {
        let (model, schema) = (self.model, &self.model.schema);
        let mut labels = BTreeSet::new();
        for name in model.program.builtins_called(&member.function) {
            match &model.builtins[name] {
                Builtin::Insert(label) => labels.extend(watched.arrivals.get(label).cloned()),
                Builtin::Remove(label) => labels.extend(watched.removals.get(label).cloned()),
                Builtin::Spawn(kind) => {
                    let own = schema.table(schema.kinds[*kind].table).first_labels();
                    labels.extend(own.filter(|label| watched.arrivals.contains(*label)).cloned());
                }
                Builtin::Despawn => {
                    let own =
                        member.query.tables.iter().flat_map(|table| &schema.table(*table).labels);
                    labels.extend(own.filter(|label| watched.removals.contains(*label)).cloned());
                    labels.extend(watched.deaths.then(|| ENTITIES.to_owned()));
                }
                _ => {}
            }
        }
        labels
    }
}
