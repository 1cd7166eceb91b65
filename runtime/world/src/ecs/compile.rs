//! Plans a world's model, and gives the world the labels, tables and columns that the plan has.

use std::collections::BTreeSet;
use std::sync::Arc;

use myriad_kernel::{Code, Error, Layout, Result};

use super::blueprint::{OWN_FILE, SPARE_KIND};
use super::registry::{LabelId, Use};
use super::run::Installed;
use super::store::{self, WORLD};
use super::{Definition, World};
use crate::compiled::Model;
use crate::model::bookkeeping::{self, CHANGE_TICK};
use crate::model::components::{Metadata, Storage};
use crate::model::manifest::Name;
use crate::model::schema::{Role, TableSchema};

/// An error in what a world has written for itself has no place that its user could go to.
pub(super) fn without_own_place(error: Error) -> Error {
    if error.location().is_some_and(|place| place.file.name() == OWN_FILE) {
        error.at(None)
    } else {
        error
    }
}

impl World {
    /// Plans again, if a table has been made or widened that kernels must know of.
    #[inline]
    pub(super) fn keep_planned(&mut self) -> Result<()> {
        if self.is_plan_stale && self.blueprint.has_kernels() {
            self.leave_device()?;
            self.compile(&[])?;
        }
        self.is_plan_stale = false;
        Ok(())
    }

    /// No device may have the world. `settings` are the parameters that have just been given.
    pub(super) fn compile(&mut self, settings: &[(String, String)]) -> Result<()> {
        let model = Model::for_world(self.files(self.blueprint.has_kernels())?)
            .map_err(without_own_place)?;
        let other = self.blueprint.profile.filter(|own| *own != model.profile());
        let model = other.map_or(Ok(model.clone()), |profile| model.with_profile(profile))?;
        let (mut parameters, before) = (model.parameters(), &self.start.parameters);
        match &self.model {
            None if *before == Default::default() => {}
            _ if parameters.layout() == before.layout() => parameters = before.clone(),
            _ => parameters.take_from(before),
        }
        settings.iter().try_for_each(|(name, value)| parameters.set(name, value))?;
        model.check(&parameters)?;
        self.adopt_labels(&model)?;
        self.check_watchers(&model)?;
        self.blueprint
            .all_systems()
            .iter()
            .flat_map(|(system, _)| system.keys())
            .try_for_each(|key| self.registry.find(key).map(drop))?;
        self.adopt_tables(&model)?;
        self.installed = Installed::all(self, &model)?;
        (self.model, self.start.parameters) = (Some(model), parameters);
        Ok(())
    }

    fn adopt_labels(&mut self, model: &Model) -> Result<()> {
        let declarations = model.declarations();
        let (manifest, schema) = (&declarations.manifest, &declarations.schema);
        let sparse =
            manifest.components.iter().filter(|(_, metadata)| metadata.storage == Storage::Sparse);
        let sparse: Vec<Layout> = sparse
            .filter_map(|(name, _)| Some(declarations.program.layout(name.get_ref())?.0))
            .collect();
        let tags = manifest
            .all_tags()
            .chain(manifest.kinds.keys())
            .chain(manifest.grids.keys())
            .map(Name::to_string);
        let tags: Vec<Layout> = tags
            .filter(|name| !name.starts_with('('))
            .map(|name| Layout { name, fields: Vec::new() })
            .collect();
        for layout in
            schema.components.values().chain(&declarations.events).chain(&sparse).chain(&tags)
        {
            let metadata = manifest.metadata(&layout.name);
            let Some(label) = self.registry.named(&layout.name) else {
                let label = self.registry.add(
                    Definition::of_layout(layout.clone(), Default::default(), metadata.clone())?
                        .into(),
                )?;
                self.registry[label].is_foreign = true;
                continue;
            };
            let own = self.registry[label].definition.clone();
            if own.layout != *layout || own.metadata.storage != metadata.storage {
                let message =
                    format!("`{}` has other fields or storage in WGSL than in Rust", layout.name);
                let place = declarations.program.layout(&layout.name).and_then(|(_, place)| place);
                return Err(Error::new(Code::DuplicateName, message)
                    .at(place)
                    .help("remove it from the WGSL: Rust declares it there"));
            }
            if own.metadata != *metadata && own.metadata == Metadata::default() {
                self.registry[label].definition = Arc::new(Definition::of_layout(
                    layout.clone(),
                    own.structs.clone(),
                    metadata.clone(),
                )?);
            }
        }
        for label in bookkeeping::tracked(manifest)
            .into_iter()
            .filter_map(|name| self.registry.named(name))
            .collect::<Vec<_>>()
        {
            self.registry[label].is_tracked = true;
        }
        let resources = manifest.resources.keys().map(|name| (name, Use::Resource));
        resources.chain(manifest.events.iter().map(|name| (name, Use::Event))).try_for_each(
            |(name, usage)| {
                self.registry
                    .named(name.get_ref())
                    .map_or(Ok(()), |label| self.registry.employ(label, usage))
            },
        )
    }

    fn check_watchers(&mut self, model: &Model) -> Result<()> {
        for key in self.blueprint.watchers.iter().map(|watcher| &watcher.hook.key) {
            let label = &self.registry[self.registry.find(key)?.expect("it has been registered")];
            let is_content = model.declarations().manifest.content.contains_key(label.name());
            if is_content
                || matches!(label.usage, Use::Resource | Use::Event)
                || label.definition.metadata.presentation
            {
                let error = Error::new(
                    Code::SystemAccess,
                    format!(
                        "`{}` is no canonical component of entities, so nothing can be hooked to it",
                        label.name()
                    ),
                );
                return Err(error.help("have a system look for its changes, or receive it"));
            }
        }
        Ok(())
    }

    fn adopt_tables(&mut self, model: &Model) -> Result<()> {
        let schema = &model.declarations().schema;
        let mut all = Vec::new();
        for (planned, columns) in schema
            .tables
            .iter()
            .zip(&model.plan(false).tables)
            .filter(|(table, _)| table.name != SPARE_KIND)
        {
            let (role, usage) = match planned.role {
                Role::World => (store::Role::World, Use::Resource),
                Role::Grid(_) => (store::Role::Grid, Use::Cell),
                Role::Kind(_) => (store::Role::Kind, Use::Component),
                Role::Content(_) => (store::Role::Content, Use::Open),
                _ if columns.state_columns > 0 => (store::Role::Other, Use::Open),
                _ => continue,
            };
            let first = |label: &String| {
                planned
                    .components
                    .get(label)
                    .map_or(Vec::new(), |_| schema.first_value(planned, label).into())
            };
            let names = if role == store::Role::Content {
                Vec::from_iter(planned.components.keys())
            } else {
                planned.first_labels().collect()
            };
            let parts: Vec<_> = names
                .into_iter()
                .filter_map(|name| Some((self.registry.named(name)?, first(name))))
                .collect();
            let table = match if role == store::Role::World {
                Some(WORLD)
            } else {
                self.table_named(&planned.name)
            } {
                Some(table) => table,
                None => self
                    .add_table(planned.name.clone(), role, parts.clone())
                    .inspect(|table| self.store.tables[*table].is_foreign = true)?,
            };
            for (label, first) in parts {
                let own = match role {
                    store::Role::Content => Use::Content(table),
                    _ if self.registry[label].name() == planned.name => Use::Kind(table),
                    _ => usage,
                };
                self.registry.employ(label, own)?;
                if self.store.tables[table].part(label).is_none() {
                    self.store.tables[table].add_part(label, &self.registry[label], Some(first))?;
                    self.store.tables[table].moved.touch(0, self.store.now);
                }
            }
            self.adopt_optional(table, planned)?;
            all.push((table, &columns.columns[..columns.state_columns]));
        }
        for table in &mut self.store.tables {
            (0..table.parts.len()).try_for_each(|part| {
                table.stamp_part(part, &self.registry[table.parts[part].label])
            })?;
        }
        for (table, columns) in all {
            let known: BTreeSet<String> = self.store.tables[table]
                .blocks()
                .1
                .flat_map(|(_, block)| block.names.clone())
                .collect();
            columns
                .iter()
                .filter(|name| !known.contains(*name))
                .try_for_each(|name| self.add_extra(table, name).map(drop))?;
        }
        self.store.change_tick = self.store.tables[WORLD].extra(CHANGE_TICK);
        Ok(())
    }

    fn adopt_optional(&mut self, table: usize, planned: &TableSchema) -> Result<()> {
        let labels: Vec<LabelId> =
            planned.optional.keys().filter_map(|name| self.registry.named(name)).collect();
        labels.into_iter().try_for_each(|label| {
            self.registry.employ(label, Use::Component)?;
            self.part_for(table, label)?;
            self.removable_part(table, label).map(drop)
        })
    }
}
