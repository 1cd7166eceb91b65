//! All that plugins have added to a world, and the model that says the same. One planner then
//! orders and checks Rust and WGSL systems alike.

use std::collections::{BTreeMap, BTreeSet};

use myriad_kernel::{Code, Error, Result, Source, SourceFile};
use serde::Serialize;
use toml::{Table, Value};

use super::registry::{Key, Label, Use};
use super::restoring::SparseMigration;
use super::store::Role;
use super::value::Structs;
use super::{Clock, Hook, Pipeline, System, World};
use crate::model::components::{Metadata, Storage};
use crate::model::manifest::Manifest;
use crate::model::policy::{ENTITIES, HostSystem, Watched};
use crate::model::{ModelFiles, values};
use crate::snapshot::Migration;

/// The name of the manifest and of the WGSL that a world writes for itself.
pub(super) const OWN_FILE: &str = "the world's own declarations";
/// A kind with no entities, so that code can name what nothing has yet.
pub(super) const SPARE_KIND: &str = "(nothing yet)";

#[derive(Clone, Default)]
pub(super) struct Blueprint {
    /// By name.
    pub models: Vec<ModelFiles>,
    pub code: Vec<SourceFile>,
    /// That of a model which was compiled under another than its manifest's.
    pub profile: Option<myriad_kernel::ir::Profile>,
    pub settings: Vec<(String, String)>,
    pub stages: Option<Vec<String>>,
    /// The first words of each resource that Rust has added.
    pub resources: BTreeMap<String, Vec<u32>>,
    pub systems: Vec<System>,
    pub pipelines: Vec<Pipeline>,
    pub clocks: Vec<Clock>,
    pub watchers: Vec<Watcher>,
    pub grants: Vec<Grant>,
    pub migrations: Vec<Migration>,
    /// By component and version.
    pub sparse_migrations: BTreeMap<(String, u32), SparseMigration>,
}

#[derive(Clone)]
pub(super) struct Watcher {
    /// `None` for a hook.
    pub observer: Option<String>,
    pub hook: Hook,
    /// Of the plugins that it is in.
    pub grants: Vec<usize>,
}

#[derive(Clone, Serialize)]
pub(super) struct Grant {
    pub plugin: String,
    pub systems: Vec<String>,
    pub reads: BTreeSet<String>,
    pub writes: BTreeSet<String>,
}

/// A TOML table of the entries that are not `None`.
macro_rules! table {
    ($($key:ident: $value:expr),* $(,)?) => {
        Table::from_iter([$((stringify!($key), Value::try_from($value).ok())),*].into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))))
    };
}

pub(super) fn manifest_of(files: &ModelFiles) -> Result<Manifest> {
    Manifest::parse([&files.manifest].into_iter().chain(&files.parts))
}

/// Refuses a model that has a setup of its own, for a world that has begun.
pub(super) fn refuse_late(files: &ModelFiles) -> Result<()> {
    let manifest = manifest_of(files)?;
    let kinds =
        manifest.kinds.iter().filter(|(_, kind)| kind.count.is_some()).map(|(name, _)| name);
    let resources = manifest
        .resources
        .iter()
        .filter(|(_, resource)| resource.init.is_some())
        .map(|(name, _)| name);
    let content = manifest
        .content
        .iter()
        .filter(|(_, content)| content.count.is_some())
        .map(|(name, _)| name);
    kinds
        .chain(resources)
        .chain(content)
        .chain(manifest.grids.keys())
        .chain(manifest.inputs.keys())
        .next()
        .map_or(Ok(()), |name| {
            let error = manifest.error(
                name,
                Code::Usage,
                format!("`{name}` is set up when a world begins, and this one has begun"),
            );
            Err(error.help("give this model to a new world"))
        })
}

fn names<'k>(keys: impl IntoIterator<Item = &'k Key>) -> BTreeSet<String> {
    keys.into_iter().map(|key| key.name().to_owned()).collect()
}

impl Blueprint {
    pub fn has_model(&self, files: &ModelFiles) -> bool {
        self.models.iter().any(|own| own.manifest.text() == files.manifest.text())
    }

    /// Whether a device must have the entities. If not, it has only the world's own table.
    pub fn has_kernels(&self) -> bool {
        !(self.models.is_empty() && self.code.is_empty())
            || self.clocks.iter().any(|clock| !clock.changed.is_empty())
    }

    /// Each with the pipeline that it is in, by name.
    pub fn all_systems(&self) -> Vec<(&System, Option<&Pipeline>)> {
        let piped = self.pipelines.iter().flat_map(|pipeline| {
            pipeline.systems.iter().map(move |system| (system, Some(pipeline)))
        });
        let mut all: Vec<_> =
            self.systems.iter().map(|system| (system, None)).chain(piped).collect();
        all.sort_by_key(|(system, pipeline)| {
            (
                pipeline.map_or(&system.name, |pipeline| &pipeline.name),
                pipeline.map(|_| system.order),
                &system.name,
            )
        });
        all
    }
}

impl System {
    fn entry(&self, pipeline: Option<&Pipeline>) -> Table {
        let (filters, is_wgsl) = (&self.filters, self.body.is_none());
        let host = HostSystem {
            mode: self.mode,
            main_thread: self.is_main_thread,
            reads: names(self.reads.iter().chain(&self.receives)),
            writes: names(&self.writes),
            edits: names(&self.edits)
                .into_iter()
                .chain(self.edits_entities.then(|| ENTITIES.into()))
                .collect(),
            emits: names(&self.emits),
        };
        table! {
            name: &self.name,
            function: &self.function,
            host: (!is_wgsl).then_some(host),
            with: names(&filters.with),
            without: names(&filters.without),
            added: names(&filters.added),
            changed: names(filters.changed.iter().chain(&self.tracks)),
            optional: names(&self.optional),
            stage: pipeline.map_or(&self.stage, |pipeline| &pipeline.stage),
            order: pipeline.map_or(self.order, |pipeline| pipeline.order),
            repeat: pipeline.map(|pipeline| &pipeline.name),
            before: &self.before,
            after: &self.after,
            together: &self.together,
            clock: &self.clock,
            defer: self.defers,
            class: self.class,
            budget: self.budget,
            on_failure: self.on_failure,
        }
    }
}

fn section(what: &str, entries: impl IntoIterator<Item = (String, Table)>) -> Result<Table> {
    let mut section = Table::new();
    for (name, entry) in entries {
        if section.insert(name.clone(), entry.into()).is_some() {
            return Err(Error::new(Code::DuplicateName, format!("two {what} are named `{name}`"))
                .help("rename one of them"));
        }
    }
    Ok(section)
}

impl World {
    /// Notes which labels the models of plugins declare for themselves.
    pub(super) fn mark_foreign(&mut self) -> Result<()> {
        for files in &self.blueprint.models {
            let manifest = manifest_of(files)?;
            let declared = manifest
                .held_components()
                .chain(&manifest.events)
                .chain(manifest.all_tags())
                .chain(manifest.kinds.keys())
                .chain(manifest.grids.keys());
            for label in
                declared.filter_map(|name| self.registry.named(name.get_ref())).collect::<Vec<_>>()
            {
                self.registry[label].is_foreign = true;
            }
        }
        Ok(())
    }

    /// The text of the world's model. `has_kinds` says whether it is to have the tables of entities.
    pub(super) fn files(&self, has_kinds: bool) -> Result<ModelFiles> {
        let blueprint = &self.blueprint;
        let mut manifests: Vec<SourceFile> = blueprint
            .models
            .iter()
            .flat_map(|files| [&files.manifest].into_iter().chain(&files.parts))
            .cloned()
            .collect();
        let mut code: Vec<SourceFile> = blueprint
            .models
            .iter()
            .flat_map(|files| &files.code)
            .chain(&blueprint.code)
            .cloned()
            .collect();
        let texts: Vec<&str> = manifests.iter().chain(&code).map(SourceFile::text).collect();
        let own = self.own_manifest(has_kinds, &texts)?;
        manifests.push(SourceFile::new(
            OWN_FILE,
            &toml::to_string(&own).expect("it is a table of plain values"),
        ));
        let declared = code
            .iter()
            .map(|file| Source::new(std::slice::from_ref(file)))
            .collect::<Result<Vec<_>>>()?;
        let mut structs = Structs::default();
        for (name, text) in self.registry.iter().flat_map(|(_, label)| &label.definition.structs.0)
        {
            if !declared.iter().any(|source| source.declares(name)) {
                structs.add(name, text.clone());
            }
        }
        code.push(SourceFile::new(OWN_FILE, &structs.0.into_values().collect::<String>()));
        let name = blueprint.models.first().map_or("world", |files| &files.name).into();
        Ok(ModelFiles { name, manifest: manifests.remove(0), parts: manifests, code })
    }

    /// `texts` are all that the user has written.
    fn own_manifest(&self, has_kinds: bool, texts: &[&str]) -> Result<Table> {
        let blueprint = &self.blueprint;
        let manifests = blueprint.models.iter().map(manifest_of).collect::<Result<Vec<_>>>()?;
        let hot =
            || self.registry.iter().map(|(_, label)| label).filter(|label| !label.is_sparse());
        let own = |is_chosen: fn(&Label) -> bool| {
            hot().filter(move |label| is_chosen(label)).map(|label| label.name().to_owned())
        };
        let metadata = self
            .registry
            .iter()
            .filter(|(_, label)| label.definition.metadata != Metadata::default());
        let (mut kinds, mut optional) =
            if has_kinds { self.kind_entries() } else { Default::default() };
        let is_held = |label: &Label| {
            self.registry
                .named(label.name())
                .is_some_and(|id| self.store.tables.iter().any(|table| table.part(id).is_some()))
        };
        let is_named = |label: &Label| {
            texts.iter().any(|text| text.contains(label.name()))
                || blueprint.all_systems().iter().any(|(system, _)| {
                    system.body.is_none() && system.keys().any(|key| key.name() == label.name())
                })
                || blueprint.clocks.iter().any(|clock| names(&clock.changed).contains(label.name()))
        };
        let spare = hot().filter(|label| {
            has_kinds
                && !label.is_foreign
                && matches!(label.usage, Use::Open | Use::Component)
                && !is_held(label)
                && is_named(label)
        });
        let spare = BTreeSet::from_iter(spare.map(|label| label.name().to_owned()));
        // A world of models alone has just their tables.
        if !spare.is_empty() || manifests.is_empty() {
            optional.insert(SPARE_KIND.into(), spare);
            kinds.insert(SPARE_KIND.into(), Table::new().into());
        }
        let clock = |clock: &Clock| {
            (
                clock.name.clone(),
                table! { every: &clock.every, offset: clock.offset, on: names(&clock.on), changed: names(&clock.changed), when: &clock.when },
            )
        };
        let empty = |names: Vec<String>| {
            Table::from_iter(names.into_iter().map(|name| (name, Table::new().into())))
        };
        let content = self
            .store
            .tables
            .iter()
            .filter(|table| table.role == Role::Content && !table.is_foreign);
        Ok(table! {
            stages: &blueprint.stages,
            tags: own(|label| label.words == 0 && !label.is_foreign && matches!(label.usage, Use::Open | Use::Component)).collect::<Vec<_>>(),
            events: own(|label| label.usage == Use::Event).collect::<Vec<_>>(),
            params: Table::from_iter(blueprint.settings.iter().filter(|(name, _)| !manifests.iter().any(|manifest| manifest.inputs.contains_key(name.as_str()))).map(|(name, value)| (name.clone(), values::parse(value)))),
            components: BTreeMap::from_iter(metadata.map(|(_, label)| (label.name(), &label.definition.metadata))),
            resources: empty(own(|label| label.usage == Use::Resource && label.words > 0).collect()),
            content: empty(content.map(|table| table.name.clone()).collect()),
            kinds: kinds,
            clocks: section("clocks", blueprint.clocks.iter().map(clock))?,
            repeats: section("pipelines", blueprint.pipelines.iter().map(|own| (own.name.clone(), table! { times: &own.times, until: &own.until })))?,
            systems: blueprint.all_systems().into_iter().map(|(system, pipeline)| system.entry(pipeline)).collect::<Vec<_>>(),
            hosting: table! { optional: optional, watched: self.watched(&manifests)?, grants: &blueprint.grants, resources: &blueprint.resources },
        })
    }

    /// The kinds that Rust has made, and for every kind what some of its entities have and some not.
    fn kind_entries(&self) -> (Table, BTreeMap<String, BTreeSet<String>>) {
        let (mut kinds, mut optional) = (Table::new(), BTreeMap::new());
        for table in self.store.kinds().map(|table| &self.store.tables[table]) {
            let name = |part: &super::store::Part| self.registry[part.label].name().to_owned();
            let at_birth = |has_words: bool| {
                table
                    .parts
                    .iter()
                    .filter(move |part| part.first.is_some() && (part.words > 0) == has_words)
                    .map(name)
                    .filter(|name| *name != table.name)
                    .collect::<Vec<_>>()
            };
            kinds.extend((!table.is_foreign).then(|| {
                (
                    table.name.clone(),
                    table! { components: at_birth(true), tags: at_birth(false) }.into(),
                )
            }));
            optional.insert(
                table.name.clone(),
                table.parts.iter().filter(|part| part.flags.is_some()).map(name).collect(),
            );
        }
        (kinds, optional)
    }

    fn watched(&self, manifests: &[Manifest]) -> Result<Watched> {
        let mut watched = Watched::default();
        for (name, reactions) in self.blueprint.reactions(&self.registry)? {
            let is_sparse =
                self.registry.named(&name).is_some_and(|label| self.registry[label].is_sparse())
                    || manifests
                        .iter()
                        .any(|manifest| manifest.metadata(&name).storage == Storage::Sparse);
            watched.deaths |= reactions.is_family || is_sparse && reactions.watches_removals();
            watched.arrivals.extend(reactions.watches_arrivals().then(|| name.clone()));
            watched.writes.extend(reactions.watches_writes().then(|| name.clone()));
            watched.removals.extend(reactions.watches_removals().then_some(name));
        }
        Ok(watched)
    }
}
