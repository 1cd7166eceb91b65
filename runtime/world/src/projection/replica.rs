//! What the receiver of a projection knows.

use std::collections::BTreeMap;

use myriad_kernel::{Code, Error, Result, Scalar};

use super::frame::{Delta, FORMAT, Frame, Id, Schema, Update, Value};

/// What is known of one scalar of one row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    /// It is so at the replica's tick.
    Current(Value),
    /// It was so at this tick, and its channel has been held back since.
    Stale(Value, u32),
    /// It is a guess, or only for show.
    Inferred(Value),
    /// The row is known to lack the component, or is gone.
    Absent,
    /// The audience may not know.
    Undisclosed,
    /// The audience might know, and has not been sent it.
    Unavailable,
}

/// The sum of the frames of one projection.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Replica {
    pub(super) schema: Option<Schema>,
    pub(super) tables: Vec<Rows>,
    pub(super) held_back: Vec<String>,
    pub(super) sequence: u64,
    tick: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Rows {
    /// Ascending.
    pub ids: Vec<Id>,
    pub components: Vec<Held>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Presence {
    /// The row was born while the component was held back.
    Unknown,
    Absent,
    Present,
}

/// One component in each of a table's rows.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Held {
    pub scalars: Vec<Scalar>,
    pub presence: Vec<Presence>,
    /// Row by row, the words of each scalar.
    pub words: Vec<u32>,
    pub generation: u64,
    /// When it was last brought up to date.
    tick: u32,
    guesses: BTreeMap<(Id, usize), Value>,
}

impl Held {
    pub fn width(&self) -> usize {
        self.scalars.iter().map(|scalar| scalar.words()).sum()
    }

    fn update(&mut self, ids: &[Id], update: &Update) -> Option<()> {
        let (width, rows) = (self.width(), positions(ids, &update.ids)?);
        (update.generation == self.generation + 1 && update.fields.len() == self.scalars.len())
            .then_some(())?;
        self.generation += 1;
        for row in positions(ids, &update.removed)? {
            self.presence[row] = Presence::Absent;
            self.words[row * width..][..width].fill(0);
        }
        rows.iter().for_each(|row| self.presence[*row] = Presence::Present);
        let mut first = 0;
        for (scalar, values) in self.scalars.iter().zip(&update.fields) {
            let (own, values) = values.words();
            (own == *scalar && values.len() == rows.len()).then_some(())?;
            for (row, words) in rows.iter().zip(values) {
                self.words[row * width + first..][..own.words()]
                    .copy_from_slice(&words[..own.words()]);
            }
            first += own.words();
        }
        Some(())
    }
}

/// Where each of `wanted` is among `ids`, if all are there and in order.
fn positions(ids: &[Id], wanted: &[Id]) -> Option<Vec<usize>> {
    let mut rest = ids.iter().enumerate();
    wanted.iter().map(|id| Some(rest.find(|(_, own)| *own == id)?.0)).collect()
}

impl Rows {
    pub fn change_members(&mut self, died: &[Id], born: &[Id]) -> Option<()> {
        if died.is_empty() && born.is_empty() {
            return Some(());
        }
        let mut dead = positions(&self.ids, died)?.into_iter().peekable();
        let kept = self.ids.iter().enumerate().filter(|(row, _)| dead.next_if_eq(row).is_none());
        let mut rows = Vec::from_iter(kept.map(|(row, id)| (*id, Some(row))));
        rows.extend(born.iter().map(|id| (*id, None)));
        // These are two ascending runs, which a stable sort only merges.
        rows.sort();
        rows.is_sorted_by(|a, b| a.0 < b.0).then_some(())?;
        for held in &mut self.components {
            let (width, mut words) = (held.width(), Vec::with_capacity(held.width() * rows.len()));
            for (_, row) in &rows {
                match row {
                    Some(row) => words.extend(&held.words[row * width..][..width]),
                    None => words.resize(words.len() + width, 0),
                }
            }
            let presence =
                rows.iter().map(|(_, row)| row.map_or(Presence::Unknown, |row| held.presence[row]));
            (held.presence, held.words) = (presence.collect(), words);
        }
        self.ids = rows.into_iter().map(|(id, _)| id).collect();
        Some(())
    }
}

impl Replica {
    /// Takes in the next frame. After an error it is empty, and waits for a full one.
    pub fn apply(&mut self, frame: &Frame) -> Result<()> {
        self.try_apply(frame).inspect_err(|_| *self = Self::default())
    }

    fn try_apply(&mut self, frame: &Frame) -> Result<()> {
        let refusal = |why: &str| {
            Error::new(Code::Input, format!("frame {} of a projection {why}", frame.sequence))
                .help("apply every frame in order, from a full one")
        };
        match &frame.schema {
            Some(schema) if schema.format != FORMAT => {
                return Err(refusal(&format!("is in format {}, not {FORMAT}", schema.format)));
            }
            Some(schema) => {
                *self = Self::of(schema).ok_or_else(|| refusal("has an unknown type"))?
            }
            None if self.schema.is_some() && frame.sequence == self.sequence + 1 => {}
            None => return Err(refusal("does not follow the last")),
        }
        for delta in &frame.tables {
            let rows = self.table_at(&delta.table).map(|at| &mut self.tables[at]);
            let changed = rows.and_then(|rows| rows.change_members(&delta.died, &delta.born));
            changed
                .and_then(|()| self.update(delta))
                .ok_or_else(|| refusal("does not fit those before it"))?;
        }
        self.conclude(frame);
        Ok(())
    }

    pub(super) fn of(schema: &Schema) -> Option<Self> {
        let held = |component: &super::Component| {
            let scalar =
                |(_, name): &(_, String)| Scalar::ALL.into_iter().find(|own| own.name() == name);
            let scalars = component.fields.iter().map(scalar).collect::<Option<_>>()?;
            let (presence, words, guesses) = Default::default();
            Some(Held { scalars, presence, words, generation: 0, tick: 0, guesses })
        };
        let rows = |table: &super::Table| {
            Some(Rows {
                ids: Vec::new(),
                components: table.components.iter().map(held).collect::<Option<_>>()?,
            })
        };
        let tables = schema.tables.iter().map(rows).collect::<Option<_>>()?;
        Some(Self { schema: Some(schema.clone()), tables, ..Self::default() })
    }

    pub(super) fn update(&mut self, delta: &Delta) -> Option<()> {
        delta.updates.iter().try_for_each(|update| {
            let (table, component) = self.place(&delta.table, &update.component)?;
            let Rows { ids, components } = &mut self.tables[table];
            components[component].update(ids, update)
        })
    }

    /// Whatever a frame neither holds back nor mentions is as it was, and absent from the newborn.
    pub(super) fn conclude(&mut self, frame: &Frame) {
        let tables = self.schema.iter().flat_map(|schema| &schema.tables).zip(&mut self.tables);
        for (component, held) in
            tables.flat_map(|(table, rows)| table.components.iter().zip(&mut rows.components))
        {
            if !frame.held_back.contains(&component.name) {
                let unknown = held.presence.iter_mut().filter(|own| **own == Presence::Unknown);
                unknown.for_each(|own| *own = Presence::Absent);
                (held.tick, held.guesses) = (frame.tick, BTreeMap::new());
            }
        }
        (self.sequence, self.tick) = (frame.sequence, frame.tick);
        self.held_back.clone_from(&frame.held_back);
    }

    fn table_at(&self, name: &str) -> Option<usize> {
        self.schema.as_ref()?.tables.iter().position(|table| table.name == name)
    }

    fn place(&self, table: &str, component: &str) -> Option<(usize, usize)> {
        let at = self.table_at(table)?;
        let components = &self.schema.as_ref()?.tables[at].components;
        Some((at, components.iter().position(|own| own.name == component)?))
    }

    /// The tick of the last frame.
    pub fn tick(&self) -> u32 {
        self.tick
    }

    /// What it is shown, once it has had a full frame.
    pub fn schema(&self) -> Option<&Schema> {
        self.schema.as_ref()
    }

    /// The rows of a table, ascending.
    pub fn ids(&self, table: &str) -> &[Id] {
        self.table_at(table).map_or(&[], |at| &self.tables[at].ids)
    }

    /// A table, a component, and its scalar if the path names one.
    fn find(&self, table: &str, path: &str) -> Option<(usize, usize, Option<usize>)> {
        let (component, field) = path.split_once('.').unzip();
        let (table, component) = self.place(table, component.unwrap_or(path))?;
        let fields = &self.schema.as_ref()?.tables[table].components[component].fields;
        let field = field.map(|field| fields.iter().position(|(own, _)| own == field).ok_or(()));
        Some((table, component, field.transpose().ok()?))
    }

    /// A scalar such as `Position.cell.x`. A component, kind or tag alone reads as `true`.
    pub fn get(&self, table: &str, id: Id, path: &str) -> Reading {
        let Some((schema, (table, component, field))) =
            self.schema.as_ref().zip(self.find(table, path))
        else {
            let name = path.split('.').next();
            let mut hidden = self.schema.iter().flat_map(|schema| &schema.undisclosed);
            return if hidden.any(|own| Some(&**own) == name) {
                Reading::Undisclosed
            } else {
                Reading::Unavailable
            };
        };
        let (shown, held) = (
            &schema.tables[table].components[component],
            &self.tables[table].components[component],
        );
        let Ok(row) = self.tables[table].ids.binary_search(&id) else { return Reading::Absent };
        if let Some(guess) = field.and_then(|field| held.guesses.get(&(id, field))) {
            return Reading::Inferred(*guess);
        }
        let value = field.map_or(Value::Bool(true), |field| {
            let first: usize = held.scalars[..field].iter().map(|own| own.words()).sum();
            let (scalar, words) = (held.scalars[field], &held.words[row * held.width() + first..]);
            Value::of(scalar, [words[0], words[scalar.words() - 1]])
        });
        match (held.presence[row], self.held_back.contains(&shown.name)) {
            (Presence::Absent, false) => Reading::Absent,
            (Presence::Absent | Presence::Unknown, _) => Reading::Unavailable,
            (Presence::Present, true) => Reading::Stale(value, held.tick),
            (Presence::Present, false) if shown.is_inferred => Reading::Inferred(value),
            (Presence::Present, false) => Reading::Current(value),
        }
    }

    /// Notes the receiver's own guess at a scalar, such as where something will be. It reads as
    /// inferred until a frame brings its component up to date.
    pub fn infer(&mut self, table: &str, id: Id, path: &str, value: Value) -> Result<()> {
        let Some((table, component, Some(field))) = self.find(table, path) else {
            return Err(Error::new(
                Code::UnknownName,
                format!("`{table}` shows no scalar `{path}`"),
            )
            .help("name one that the schema has"));
        };
        self.tables[table].components[component].guesses.insert((id, field), value);
        Ok(())
    }
}
