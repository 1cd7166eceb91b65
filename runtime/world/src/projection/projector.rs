//! Makes frames, by comparing a world with what its audience already has.

use std::collections::{BTreeMap, BTreeSet};

use myriad_kernel::{Code, Error, Result};

use super::frame::{
    Component, Delta, ENTITIES, FORMAT, Frame, Id, STATE_CHANNEL, Schema, Table, Update, Values,
};
use super::replica::{Held, Presence, Replica};
use crate::executor::State;
use crate::model::schema::{Role, TableSchema};
use crate::{Model, Visibility};

/// One audience's view of one world, as it goes on.
#[derive(Clone, Debug)]
pub struct Projector {
    audience: Visibility,
    /// Empty for all.
    channels: Vec<String>,
    sent: Replica,
}

/// A row of the world: its id, its table in the plan, and its place there.
type Row = (Id, usize, usize);

impl Projector {
    /// A projection of all that an audience may see.
    pub fn new(audience: Visibility) -> Self {
        Self { audience, channels: Vec::new(), sent: Replica::default() }
    }

    /// Only the components of these channels.
    pub fn only(self, channels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { channels: channels.into_iter().map(Into::into).collect(), ..self }
    }

    /// Goes on from what the receiver has. An empty replica makes the next frame a full one.
    pub fn after(self, sent: Replica) -> Self {
        Self { sent, ..self }
    }

    /// What it would show of a model. A channel that carries nothing for its audience is an error.
    pub fn schema(&self, model: &Model) -> Result<Schema> {
        let (schema, mut undisclosed) = (&model.declarations().schema, BTreeSet::new());
        let mut tables = BTreeMap::from([(ENTITIES, BTreeMap::new())]);
        for table in &schema.tables {
            let Some(name) = name_of(table) else { continue };
            // The name of a bundle lists its components, hidden ones too.
            let tags = table
                .labels
                .iter()
                .filter(|label| table.holds_entities() && !label.starts_with('('));
            for label in table.components.keys().chain(tags) {
                let metadata = model.metadata(label);
                if metadata.visibility > self.audience {
                    undisclosed.insert(label.clone());
                    continue;
                }
                let fields = schema.components.get(label).into_iter().flat_map(|own| &own.fields);
                let component = Component {
                    name: label.clone(),
                    channels: if metadata.channels.is_empty() {
                        vec![STATE_CHANNEL.into()]
                    } else {
                        metadata.channels.clone()
                    },
                    is_inferred: metadata.presentation,
                    fields: fields
                        .map(|own| (own.path.clone(), own.scalar.name().into()))
                        .collect(),
                };
                tables.entry(name).or_default().insert(label, component);
            }
        }
        let all = tables.values().flat_map(BTreeMap::values).flat_map(|own| &own.channels);
        let known = BTreeSet::from_iter(all.map(String::as_str));
        if let Some(unknown) = self.channels.iter().find(|own| !known.contains(own.as_str())) {
            let message =
                format!("no component that this audience sees has the channel `{unknown}`");
            return Err(Error::new(Code::UnknownName, message).suggest(unknown, known));
        }
        let table = |(name, components): (&str, BTreeMap<_, Component>)| {
            let is_wanted = |own: &Component| {
                self.channels.is_empty()
                    || own.channels.iter().any(|own| self.channels.contains(own))
            };
            Table {
                name: name.into(),
                components: components.into_values().filter(is_wanted).collect(),
            }
        };
        let (tables, undisclosed) =
            (tables.into_iter().map(table).collect(), undisclosed.into_iter().collect());
        Ok(Schema { format: FORMAT, audience: self.audience, tables, undisclosed })
    }

    /// The next frame, unless the audience knows all that it would say.
    pub fn project(&mut self, model: &Model, state: &State) -> Result<Option<Frame>> {
        self.project_channels(model, state, |_| true)
    }

    /// As [`Projector::project`], holding back each component that has no channel that `is_due`.
    pub fn project_channels(
        &mut self,
        model: &Model,
        state: &State,
        is_due: impl Fn(&str) -> bool,
    ) -> Result<Option<Frame>> {
        let schema = self.schema(model)?;
        // A change among the hidden is no reason for a full frame, which would give it away.
        let is_full = self
            .sent
            .schema
            .as_ref()
            .is_none_or(|own| (&own.tables, own.audience) != (&schema.tables, schema.audience));
        if is_full {
            self.sent = Replica::of(&schema).expect("the types are the runtime's own");
        }
        let (mut tables, mut held_back) = (Vec::new(), BTreeSet::new());
        for (at, table) in schema.tables.iter().enumerate() {
            let (rows, sent) = (rows_of(model, state, &table.name), &mut self.sent.tables[at]);
            let (died, born) = differences(&sent.ids, &rows);
            sent.change_members(&died, &born).expect("they were just compared");
            let mut delta = Delta { table: table.name.clone(), died, born, updates: Vec::new() };
            for (component, held) in table.components.iter().zip(&sent.components) {
                match component.channels.iter().find(|own| is_due(own)) {
                    Some(channel) => delta.updates.extend(update(
                        model,
                        state,
                        &rows,
                        (&component.name, channel),
                        held,
                    )),
                    None => _ = held_back.insert(component.name.clone()),
                }
            }
            self.sent.update(&delta).expect("it was made from the replica");
            let is_empty =
                delta.died.is_empty() && delta.born.is_empty() && delta.updates.is_empty();
            tables.extend((!is_empty).then_some(delta));
        }
        let held_back = Vec::from_iter(held_back);
        if !is_full && tables.is_empty() && held_back == self.sent.held_back {
            return Ok(None);
        }
        let (sequence, schema) =
            if is_full { (0, Some(schema)) } else { (self.sent.sequence + 1, None) };
        let frame = Frame { sequence, tick: state.tick, schema, held_back, tables };
        self.sent.conclude(&frame);
        Ok(Some(frame))
    }
}

/// The table of a projection in which one of the plan's is shown.
fn name_of(table: &TableSchema) -> Option<&str> {
    match table.role {
        Role::Kind(_) => Some(ENTITIES),
        Role::World | Role::Grid(_) | Role::Content(_) => Some(&table.name),
        _ => None,
    }
}

/// By id, since the order of rows may depend on hidden values.
fn rows_of(model: &Model, state: &State, name: &str) -> Vec<Row> {
    let mut rows = Vec::new();
    let tables = model.declarations().schema.tables.iter().enumerate();
    for (at, table) in tables.filter(|(_, table)| name_of(table) == Some(name)) {
        let id = |row: usize| match table.holds_entities() {
            true => Id(state.tables[at][0][row], state.tables[at][1][row]),
            false => Id(row as u32, 0),
        };
        rows.extend((0..state.books.rows[at] as usize).map(|row| (id(row), at, row)));
    }
    rows.sort_unstable_by_key(|(id, ..)| id.0);
    rows
}

/// The ids that only `before` has, and those that only `now` has.
fn differences(before: &[Id], now: &[Row]) -> (Vec<Id>, Vec<Id>) {
    let (mut before, mut died, mut born) =
        (before.iter().copied().peekable(), Vec::new(), Vec::new());
    for (id, ..) in now {
        died.extend(std::iter::from_fn(|| before.next_if(|own| own < id)));
        born.extend(before.next_if_eq(id).is_none().then_some(*id));
    }
    died.extend(before);
    (died, born)
}

fn update(
    model: &Model,
    state: &State,
    rows: &[Row],
    (name, channel): (&str, &str),
    held: &Held,
) -> Option<Update> {
    let width = held.width();
    // For each table whose rows can have it, its columns, and the flags of those that do.
    let sources =
        model.declarations().schema.tables.iter().zip(&state.tables).map(|(table, columns)| {
            let first = table.components.get(name).map(|first| first.index());
            let first = first.or(table.labels.contains(name).then_some(0))?;
            Some((
                &columns[first..][..width],
                table.optional.get(name).map(|(flag, _)| &columns[flag.index()]),
            ))
        });
    let (sources, mut removed, mut changed) = (Vec::from_iter(sources), Vec::new(), Vec::new());
    for (at, (id, table, row)) in rows.iter().copied().enumerate() {
        let had = held.presence[at] == Presence::Present;
        match sources[table].filter(|(_, flags)| flags.is_none_or(|flags| flags[row] != 0)) {
            Some((columns, _)) => {
                let is_same = had
                    && columns
                        .iter()
                        .zip(&held.words[at * width..])
                        .all(|(own, word)| own[row] == *word);
                changed.extend((!is_same).then_some((id, columns, row)));
            }
            None => removed.extend(had.then_some(id)),
        }
    }
    let fields = held.scalars.iter().scan(0, |next, scalar| {
        let first = std::mem::replace(next, *next + scalar.words());
        let words = changed
            .iter()
            .map(|(_, columns, row)| [columns[first][*row], columns[*next - 1][*row]]);
        Some(Values::of(*scalar, words))
    });
    (!(removed.is_empty() && changed.is_empty())).then(|| Update {
        component: name.into(),
        channel: channel.into(),
        generation: held.generation + 1,
        removed,
        ids: changed.iter().map(|(id, ..)| *id).collect(),
        fields: fields.collect(),
    })
}
