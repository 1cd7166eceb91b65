//! Carries one table of one world over to another version of its model.

use std::borrow::Cow;
use std::collections::HashMap;

use myriad_kernel::ir::{Profile, TableId, flush};
use myriad_kernel::{Code, Error, Field, Layout, Result, Scalar};
use rayon::prelude::*;

use super::migrate::Findings;
use super::migration::{Migration, counterpart};
use super::{Migrated, SavedTable, Snapshot, validity};
use crate::Start;
use crate::compiled::Model;
use crate::model::schema::{Role, flag_name};

type Columns<'a> = Vec<Cow<'a, [u32]>>;

/// The rows that a thread converts at a time.
const SHARE_ROWS: usize = 4096;

pub(super) struct Carrier<'a, 'm> {
    pub snapshot: &'a Snapshot<'a>,
    pub model: &'m Model,
    pub migrations: &'m [&'m Migration],
    pub start: &'m Start,
    /// Its place in the model's plan.
    pub table: TableId,
    pub rows: usize,
    /// What was saved of it.
    pub source: Option<(&'a SavedTable, &'a [Cow<'a, [u32]>])>,
}

/// Values of a component in every row, with the layout that they have.
struct Values<'a> {
    layout: Layout,
    columns: Columns<'a>,
}

impl<'a> Carrier<'a, '_> {
    /// The columns of `table`, which is this one as the model has it.
    pub fn carry(&self, table: &SavedTable, findings: &mut Findings) -> Result<Columns<'a>> {
        let schema = self.model.declarations().schema.table(self.table);
        let mut columns = vec![Cow::from(&[][..]); table.layout.words()];
        if self.rows == 0 {
            return Ok(columns);
        }
        let name = &table.layout.name;
        let in_table = |error: Error| error.prefixed(&format!("in `{name}`, "));
        for (label, (flag, _)) in &schema.optional {
            columns[flag.index()] = self.holders(label);
        }
        for (component, first) in &schema.components {
            let own = self.component(component, findings).map_err(in_table)?;
            columns.splice(first.index()..first.index() + own.len(), own);
        }
        for field in &table.layout.fields {
            if columns[field.word].is_empty() {
                let own = self.own_field(name, field, findings)?;
                columns.splice(field.word..field.word + own.len(), own);
            }
            if field.scalar == Scalar::F32 && self.model.profile() == Profile::Strict {
                let own = &mut columns[field.word];
                if own.iter().any(|word| flush(*word) != *word) {
                    own.to_mut().iter_mut().for_each(|word| *word = flush(*word));
                }
            }
        }
        let saved = self.source.iter().flat_map(|(saved, _)| &saved.layout.fields);
        let labels = saved.filter(|field| table.field(&field.path).is_none()).map(|field| {
            field.path.split_once('.').map_or(&*field.path, |(component, _)| component)
        });
        let gone = labels.filter(|label| !schema.components.contains_key(*label));
        findings.notes.extend(gone.map(|label| format!("`{label}` of `{name}` is left behind")));
        Ok(columns)
    }

    /// A field that is no component's: an id, a total, an input's or one of the runtime's.
    fn own_field(
        &self,
        table: &str,
        field: &Field,
        findings: &mut Findings,
    ) -> Result<Columns<'a>> {
        if let Some(saved) = self.saved(field) {
            return Ok(saved.iter().map(|column| Cow::from(&**column)).collect());
        }
        let (schema, path) = (self.model.declarations().schema.table(self.table), &field.path);
        let is_mask = schema.is_inside.is_some_and(|column| column.index() == field.word);
        if is_mask || matches!(schema.role, Role::Series(_)) {
            let message = format!("`{path}` of `{table}` comes from an input, and was not saved");
            return Err(Error::new(Code::Migration, message).help("leave the input as it was"));
        }
        findings.notes.insert(format!("`{path}` of `{table}` is new, and starts at zero"));
        Ok(vec![vec![0; self.rows].into(); field.scalar.words()])
    }

    /// The saved columns of a field of the table, if it had that path and type.
    fn saved(&self, field: &Field) -> Option<&'a [Cow<'a, [u32]>]> {
        let (table, columns) = self.source?;
        Some(&columns[counterpart(&table.layout, field)?.word..][..field.scalar.words()])
    }

    fn saved_flags(&self, label: &str) -> Option<&'a [u32]> {
        Some(&self.saved(&Field { path: flag_name(label), scalar: Scalar::Bool, word: 0 })?[0])
    }

    /// The values of a component as they were saved, if this table had it.
    fn saved_values(&self, component: &str) -> Option<Values<'a>> {
        let layout = self.snapshot.components.get(component)?.layout.clone();
        let mut columns = Vec::new();
        for field in &layout.fields {
            let own =
                self.saved(&Field { path: format!("{component}.{}", field.path), ..*field })?;
            columns.extend(own.iter().map(|column| Cow::from(&**column)));
        }
        Some(Values { layout, columns })
    }

    /// 1 for each row that is to have a label: as it was saved, or else as a newborn has it.
    fn holders(&self, label: &str) -> Cow<'a, [u32]> {
        let optional = self.model.declarations().schema.table(self.table).optional.get(label);
        match (optional, self.saved_flags(label)) {
            (Some(_), Some(saved)) => saved.into(),
            (Some((_, false)), None) if self.saved_values(label).is_none() => {
                vec![0; self.rows].into()
            }
            _ => vec![1; self.rows].into(),
        }
    }

    /// The columns of a component as the model has it.
    fn component(&self, name: &str, findings: &mut Findings) -> Result<Columns<'a>> {
        let layout = &self.model.declarations().schema.components[name];
        let (holders, saved) = (self.holders(name), self.saved_values(name));
        let (had, table) = (self.saved_flags(name), &self.model.plan(false).table(self.table).name);
        let is_kept = |row: usize| saved.is_some() && had.is_none_or(|flags| flags[row] != 0);
        let (kept, new): (Vec<usize>, Vec<usize>) =
            (0..self.rows).filter(|row| holders[*row] != 0).partition(|row| is_kept(*row));
        if saved.is_none() && new.is_empty() {
            findings.notes.insert(format!("`{name}` of `{table}` is new, and no row has it"));
        }
        let version = self.snapshot.components.get(name).map_or(0, |saved| saved.version);
        let mut columns: Option<Columns> = None;
        for (rows, version, values) in [(kept, version, saved), (new, 0, None)] {
            if rows.is_empty() {
                continue;
            }
            let values = self.converted(name, &rows, version, values, findings)?;
            let own = values.select(layout).filter(|_| values.layout.words() == layout.words());
            let own = own.ok_or_else(|| unversioned(name, self.model.component_version(name)))?;
            self.check_ranges(name, &rows, &own)?;
            // Each group leaves zeros in the rows of the other.
            let merge = |(a, b): (Cow<[u32]>, &Cow<[u32]>)| {
                a.iter().zip(b.iter()).map(|(a, b)| a | b).collect()
            };
            columns = Some(match columns {
                Some(before) => before.into_iter().zip(&own).map(merge).collect(),
                None => own,
            });
        }
        Ok(columns.unwrap_or_else(|| vec![vec![0; self.rows].into(); layout.words()]))
    }

    fn check_ranges(&self, name: &str, rows: &[usize], columns: &Columns) -> Result<()> {
        for range in &self.model.declarations().schema.rules[name].ranges {
            let words = &columns[range.field.word];
            if let Some(row) = rows.iter().find(|row| !range.holds(words[**row])) {
                let (rule, value) = (range.describe(name), range.field.scalar.show(&words[*row..]));
                return Err(Error::new(
                    Code::Migration,
                    format!("{rule}, and is {value} in row {row}"),
                )
                .help("clamp it in a migration, or widen its `range`"));
            }
        }
        Ok(())
    }

    /// Takes some rows of a component through each step from `version` to the model's.
    fn converted(
        &self,
        name: &str,
        rows: &[usize],
        version: u32,
        mut values: Option<Values<'a>>,
        findings: &mut Findings,
    ) -> Result<Values<'a>> {
        let versions = [version, self.model.component_version(name)];
        for step in Migration::chain(self.migrations.iter().copied(), name, versions)? {
            let (from, to) = (step.from, step.to);
            let in_step =
                |error: Error| error.prefixed(&format!("migrating `{name}` from version {from}: "));
            let inputs =
                step.inputs.iter().map(|input| self.input(input, name, values.as_ref(), rows));
            let inputs = inputs.collect::<Result<Vec<_>>>().map_err(in_step)?.concat();
            values = Some(self.apply(step, &inputs, rows).map_err(in_step)?);
            let applied = Migrated { component: name.into(), from, to, tick: self.snapshot.tick };
            if findings.notes.insert(format!("`{name}` is migrated from version {from} to {to}")) {
                findings.applied.push(applied);
            }
        }
        Ok(values.expect("versions begin at 1, so an absent component has taken a step"))
    }

    fn input(
        &self,
        input: &Layout,
        own: &str,
        so_far: Option<&Values<'a>>,
        rows: &[usize],
    ) -> Result<Columns<'a>> {
        let name = &input.name;
        let lacks = |flags: &[u32]| rows.iter().any(|row| flags[*row] == 0);
        let saved = self.saved_values(name).filter(|_| !self.saved_flags(name).is_some_and(lacks));
        let Some(values) = (if name == own { so_far } else { saved.as_ref() }) else {
            return Err(Error::new(
                Code::Migration,
                format!("it reads `{name}`, which some rows lack"),
            )
            .help("read only what the snapshot has in all of them"));
        };
        values.select(input).ok_or_else(|| {
            let shown = |field: &Field| format!("{}: {}", field.path, field.scalar.name());
            let fields = Vec::from_iter(values.layout.fields.iter().take(32).map(shown)).join(", ");
            Error::new(
                Code::Migration,
                format!("it reads a field that the old `{name}` does not have"),
            )
            .help(format!("the old fields are `{fields}`"))
        })
    }

    fn apply(&self, step: &Migration, inputs: &Columns, rows: &[usize]) -> Result<Values<'a>> {
        let width = step.output.words();
        let convert = |rows: &[usize]| {
            let (mut words, mut old) = (vec![0; rows.len() * width], Vec::new());
            for (at, row) in rows.iter().enumerate() {
                old.clear();
                old.extend(inputs.iter().map(|column| column[*row]));
                step.convert(&self.start.parameters, &old, &mut words[at * width..][..width])
                    .map_err(|error| {
                        error.prefixed(&format!("in row {row} of seed {}, ", self.start.seed))
                    })?;
            }
            Ok(words)
        };
        let shares: Vec<Result<Vec<u32>>> = rows.par_chunks(SHARE_ROWS).map(convert).collect();
        let words = shares.into_iter().collect::<Result<Vec<_>>>()?.concat();
        let column = |word: usize| {
            let mut column = vec![0; self.rows];
            rows.iter().enumerate().for_each(|(at, row)| column[*row] = words[at * width + word]);
            column.into()
        };
        let columns: Columns = (0..width).map(column).collect();
        for field in &step.output.fields {
            validity::check_values(field, &columns[field.word..], Profile::Native, u32::MAX)
                .map_err(|why| Error::new(Code::Migration, why).help("correct the migration"))?;
        }
        Ok(Values { layout: step.output.clone(), columns })
    }
}

fn unversioned(component: &str, version: u32) -> Error {
    let message =
        format!("the fields of `{component}` are not those that its version {version} was given");
    Error::new(Code::Migration, message).help(format!(
        "raise `version` under `[components.{component}]`, and add `[[migrations]]` from the old one"
    ))
}

impl<'a> Values<'a> {
    /// The columns of the fields of `wanted`, in its order, if it has them all.
    fn select(&self, wanted: &Layout) -> Option<Columns<'a>> {
        let own: HashMap<&str, &Field> =
            self.layout.fields.iter().map(|own| (&*own.path, own)).collect();
        let field = |field: &Field| {
            let found = own.get(&*field.path).filter(|own| own.scalar == field.scalar)?;
            Some(&self.columns[found.word..][..field.scalar.words()])
        };
        Some(wanted.fields.iter().map(field).collect::<Option<Vec<_>>>()?.concat())
    }
}
