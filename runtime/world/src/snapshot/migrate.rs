//! Brings a snapshot to another version of its model. What the snapshot lacks is either given by a
//! migration or reported, and so is what the model has no place for.

use std::borrow::Cow;

use indexmap::IndexSet;
use myriad_kernel::{Code, Error, Result};

use super::carry::Carrier;
use super::migration::{Migration, counterpart};
use super::restore::in_plan;
use super::{Migrated, SavedTable, SavedWorld, Snapshot, components_of, saved_tables, tables_of};
use crate::compiled::Model;
use crate::executor::{Books, State};
use crate::model::Parameters;
use crate::model::inputs::Files;
use crate::model::schema::{Role, STOPPED};
use crate::plan::WORLD_TABLE;
use crate::{Digest, Start};

const UNCHECKED: &str = "this release cannot plan the snapshot's own model as it was saved, \
    so the checksums were checked and the digests were not";

/// What a migration has to say, each thing once.
#[derive(Default)]
pub(super) struct Findings {
    pub notes: IndexSet<String>,
    pub applied: Vec<Migrated>,
}

/// What worlds are migrated to, and by which steps.
#[derive(Clone, Copy)]
struct Target<'m> {
    model: &'m Model,
    tables: &'m [SavedTable],
    migrations: &'m [&'m Migration],
}

impl Snapshot<'_> {
    /// The same worlds under another version of their model, by `migrations` and then by the
    /// model's own. Also returns notes on what was new, converted or left behind.
    pub fn migrate(
        &self,
        model: &Model,
        migrations: &[Migration],
    ) -> Result<(Snapshot<'_>, Vec<String>)> {
        self.migrate_with(model, migrations, |_| Ok(()))
    }

    /// As [`Snapshot::migrate`], with the parameters edited before any migration reads them.
    /// Inputs stay as they were saved: only a [fork](Snapshot::fork) reads other files.
    pub fn migrate_with(
        &self,
        model: &Model,
        migrations: &[Migration],
        edit: impl Fn(&mut Parameters) -> Result<()>,
    ) -> Result<(Snapshot<'_>, Vec<String>)> {
        self.check_shape()?;
        let mut findings = Findings::default();
        // A later release may plan the old text otherwise, or refuse it. That is a reason to migrate.
        let old = self.compiled(Model::for_world).ok().filter(|old| tables_of(old) == self.tables);
        match &old {
            Some(old) => drop(self.states(old)?),
            None => _ = findings.notes.insert(UNCHECKED.into()),
        }
        self.migrated(old.as_ref(), model, migrations, edit, findings)
    }

    /// As [`Snapshot::migrate_with`], for worlds that are known to be sound.
    pub(super) fn migrated(
        &self,
        old: Option<&Model>,
        model: &Model,
        migrations: &[Migration],
        edit: impl Fn(&mut Parameters) -> Result<()>,
        mut findings: Findings,
    ) -> Result<(Snapshot<'_>, Vec<String>)> {
        let starts = self.starts_under(model, edit, &mut findings)?;
        let tables = tables_of(model);
        for (at, table) in self.tables.iter().enumerate() {
            if !tables.iter().enumerate().any(|(new, own)| self.table_like(new, own) == Some(at)) {
                let name = &table.layout.name;
                findings.notes.insert(format!("`{name}` is not in the model, and is left behind"));
            }
        }
        let migrations = Vec::from_iter(migrations.iter().chain(model.migrations()));
        let target = Target { model, tables: &tables, migrations: &migrations };
        let mut worlds = Vec::with_capacity(starts.len());
        for (number, (saved, start)) in self.worlds.iter().zip(starts).enumerate() {
            if let Some(old) = old {
                check_grids([(old, &saved.start), (model, &start)])?;
            }
            worlds.push(self.migrated_world(number, start, target, &mut findings)?);
        }
        let migrated = Snapshot {
            files: model.files().clone(),
            profile: model.profile(),
            components: components_of(model),
            tables,
            tick: self.tick,
            worlds,
            migrations: [&self.migrations[..], &findings.applied].concat(),
            sections: self.borrowed_sections(),
        };
        Ok((migrated, findings.notes.into_iter().collect()))
    }

    fn migrated_world(
        &self,
        number: usize,
        start: Start,
        Target { model, tables, migrations }: Target,
        findings: &mut Findings,
    ) -> Result<SavedWorld<'_>> {
        let saved = &self.worlds[number];
        if self.stopped_after(number).is_some()
            && tables[WORLD_TABLE.index()].field(STOPPED).is_none()
        {
            let message =
                format!("the world of seed {} has stopped, and the model never stops", start.seed);
            return Err(Error::new(Code::Migration, message).help("keep a call of `stop` in it"));
        }
        let (_, founded) =
            model.constants().found(model.declarations(), start.seed, &start.parameters)?;
        let books = Books { rows: Vec::new(), ..saved.state.books };
        let mut state = State {
            tick: saved.state.tick,
            books,
            tables: Vec::new(),
            free: Cow::from(&*saved.state.free),
        };
        for (at, (id, table)) in saved_tables(model.plan(false)).zip(tables).enumerate() {
            let source = self.table_like(at, table);
            let rows = match (source, model.declarations().schema.table(id).role) {
                (Some(source), _) => saved.state.books.rows[source],
                (None, Role::Kind(_)) => 0,
                (None, _) => founded.rows[id.index()],
            };
            if source.is_none() && rows == 0 {
                findings.notes.insert(format!("`{}` is new, and has no rows", table.layout.name));
            }
            let carrier = Carrier {
                snapshot: self,
                model,
                migrations,
                start: &start,
                table: id,
                rows: rows as usize,
                source: source.map(|at| (&self.tables[at], &saved.state.tables[at][..])),
            };
            state.tables.push(carrier.carry(table, findings)?);
            state.books.rows.push(rows);
        }
        let digest = Digest::of(model.plan(false), &in_plan(model, &start, state.borrowed())?);
        Ok(SavedWorld { start, state, digest })
    }

    /// Parameters keep their saved values, whatever the model's manifest now gives them.
    fn starts_under(
        &self,
        model: &Model,
        edit: impl Fn(&mut Parameters) -> Result<()>,
        findings: &mut Findings,
    ) -> Result<Vec<Start>> {
        let (first, defaults) = (&self.worlds[0].start.parameters, model.parameters());
        let mut starts = self.starts();
        Start::edit_all(&mut starts, |parameters| {
            let saved = std::mem::replace(parameters, defaults.clone());
            for field in &defaults.layout().fields {
                if let Some(own) = counterpart(saved.layout(), field) {
                    *parameters = parameters.with_field(field, &saved.words()[own.word..]);
                }
            }
            edit(parameters)?;
            *parameters = parameters.with_files(saved_inputs(&saved, &defaults)?);
            Ok(())
        })?;
        let values = starts[0].parameters.entries().zip(defaults.entries());
        for (field, ((path, value), (_, default))) in defaults.layout().fields.iter().zip(values) {
            findings.notes.extend(match counterpart(first.layout(), field) {
                None => {
                    Some(format!("the parameter `{path}` is new or has a new type, and is {value}"))
                }
                Some(_) => (value != default).then(|| {
                    format!("the parameter `{path}` is {value}, where the manifest has {default}")
                }),
            });
        }
        let gone =
            first.entries().filter(|(path, _)| defaults.entries().all(|(own, _)| own != *path));
        findings
            .notes
            .extend(gone.map(|(path, _)| format!("the parameter `{path}` is left behind")));
        Ok(starts)
    }
}

/// What the snapshot holds for each of the model's inputs.
fn saved_inputs(saved: &Parameters, wanted: &Parameters) -> Result<Files> {
    let input = |(name, _): (&str, _)| {
        saved.files().known().iter().find(|file| file.name == name).cloned().ok_or_else(|| {
            Error::new(Code::Migration, format!("the snapshot has nothing for the input `{name}`"))
                .help("an input can be added only at the start of a run")
        })
    };
    wanted.input_files().map(input).collect::<Result<_>>().map(Files::saved)
}

/// Refuses a grid that both versions have, with other sides.
fn check_grids([(old, before), (new, after)]: [(&Model, &Start); 2]) -> Result<()> {
    for grid in &new.declarations().schema.grids {
        let mut saved = old.declarations().schema.grids.iter();
        let Some(saved) = saved.find(|saved| saved.name == grid.name) else { continue };
        let sides = [saved.sides(&before.parameters)?, grid.sides(&after.parameters)?];
        if sides[0] != sides[1] {
            let [saved, wanted] = sides;
            let message =
                format!("the grid `{}` was saved as {saved:?}, and would be {wanted:?}", grid.name);
            return Err(
                Error::new(Code::Migration, message).help("keep its size, or start a new run")
            );
        }
    }
    Ok(())
}
