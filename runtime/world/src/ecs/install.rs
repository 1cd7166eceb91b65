//! Adds a plugin to a world: all of it, or nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use myriad_kernel::{Code, Error, Result};

use super::blueprint::{Blueprint, Grant, Watcher};
use super::commands::Commands;
use super::hooks::{Duty, Reaction, Reactions};
use super::permit::Permit;
use super::plugin::{Addition, Plugin};
use super::registry::{Key, LabelId, Registry, Use};
use super::store::Role;
use super::{Definition, Kind, System, World};
use crate::model::components::Metadata;
use crate::model::policy::ENTITIES;

/// What waits until all of a plugin has been read.
#[derive(Default)]
struct Waiting {
    kinds: Vec<Kind>,
    resources: Vec<Commands>,
}

impl World {
    /// Adds a plugin, or anything that one can hold. After an error the world is as it was.
    ///
    /// A model that has founders, grids or init functions must be given to a new world. The world
    /// cannot be rewound to before this.
    pub fn add(&mut self, plugin: impl Into<Plugin>) -> Result<()> {
        self.install(plugin.into(), false)
    }

    pub(super) fn install(&mut self, plugin: Plugin, is_founding: bool) -> Result<()> {
        self.refuse_within_tick("add a plugin")?;
        self.leave_device()?;
        let before = (
            self.registry.clone(),
            self.blueprint.clone(),
            self.store.tables.len(),
            self.start.clone(),
        );
        let outcome = self.try_install(plugin, is_founding, &before.1);
        if outcome.is_err() {
            (self.registry, self.blueprint, self.start) = (before.0, before.1, before.3);
            self.store.tables.truncate(before.2);
            self.store.order.retain(|table| *table < before.2);
            self.store.rank_tables();
        }
        self.is_plan_stale = outcome.is_err() && self.model.is_some();
        self.note_reactions();
        outcome.map(|()| self.past.clear())
    }

    fn try_install(&mut self, plugin: Plugin, is_founding: bool, before: &Blueprint) -> Result<()> {
        let mut waiting = Waiting::default();
        self.take_in(plugin, &[], &mut waiting)?;
        self.blueprint.models.sort_by(|a, b| a.name.cmp(&b.name));
        if !is_founding {
            self.blueprint
                .models
                .iter()
                .filter(|files| !before.has_model(files))
                .try_for_each(super::blueprint::refuse_late)?;
        }
        self.mark_foreign()?;
        waiting.kinds.into_iter().try_for_each(|kind| self.add_kind(kind))?;
        for values in &mut waiting.resources {
            self.vet(values)?;
            for item in &values.items {
                let label = self.registry.register(&item.key)?;
                if self.registry[label].usage == Use::Resource {
                    let message = format!(
                        "the world already has the resource `{}`",
                        self.registry[label].name()
                    );
                    return Err(Error::new(Code::DuplicateName, message).help("use `set_resource`"));
                }
                self.registry.employ(label, Use::Resource)?;
                self.blueprint
                    .resources
                    .insert(self.registry[label].name().into(), values.value(item).words.into());
            }
        }
        let settings = self.blueprint.settings[before.settings.len()..].to_vec();
        self.compile(&settings)?;
        for mut values in waiting.resources {
            values.list[0].verb = super::commands::Verb::Resource;
            self.resolve(&mut values)?;
            (0..values.items.len()).try_for_each(|item| {
                self.write_resource(
                    super::barrier::label_of(&values, item),
                    values.value(&values.items[item]),
                )
            })?;
        }
        Ok(())
    }

    fn take_in(&mut self, plugin: Plugin, grants: &[usize], waiting: &mut Waiting) -> Result<()> {
        let Plugin { name, additions, components, events, content, reads, writes, edits_entities } =
            plugin;
        self.meet(components.iter().chain(&reads).chain(&writes))?;
        events.iter().try_for_each(|event| self.add_event(event))?;
        content.iter().try_for_each(|key| self.add_content(key))?;
        let mut grants = grants.to_vec();
        if edits_entities || !(reads.is_empty() && writes.is_empty()) {
            let names = |keys: Vec<Key>| {
                keys.iter().map(|key| key.name().to_owned()).collect::<BTreeSet<_>>()
            };
            let writes =
                names(writes).into_iter().chain(edits_entities.then(|| ENTITIES.into())).collect();
            grants.push(self.blueprint.grants.len());
            self.blueprint.grants.push(Grant {
                plugin: name,
                systems: Vec::new(),
                reads: names(reads),
                writes,
            });
        }
        for addition in additions {
            let mut systems = Vec::new();
            match addition {
                Addition::Plugin(plugin) => self.take_in(plugin, &grants, waiting)?,
                Addition::Model(files) => {
                    let files = files.with_includes()?;
                    systems.extend(
                        super::blueprint::manifest_of(&files)?
                            .systems
                            .iter()
                            .map(|system| system.name.to_string()),
                    );
                    self.blueprint.models.push(files);
                }
                Addition::Code(file) => self.blueprint.code.push(file),
                Addition::Setting(name, value) => self.blueprint.settings.push((name, value)),
                Addition::Parameters(parameters) => self.start.parameters = parameters,
                Addition::Profile(profile) => self.blueprint.profile = Some(profile),
                Addition::Stages(stages)
                    if self.blueprint.stages.as_ref().is_some_and(|own| *own != stages) =>
                {
                    return Err(Error::new(
                        Code::SystemOrder,
                        "two plugins list different `stages`",
                    )
                    .help("list them in one place"));
                }
                Addition::Stages(stages) => self.blueprint.stages = Some(stages),
                Addition::Resources(values) => waiting.resources.push(values),
                Addition::Migration(migration) => self.blueprint.migrations.push(migration?),
                Addition::SparseMigration(name, from, migration) => {
                    _ = self.blueprint.sparse_migrations.insert((name.into(), from), migration)
                }
                Addition::Kind(kind) => waiting.kinds.push(kind),
                Addition::System(system) => {
                    systems.push(self.meet_system(&system)?);
                    self.blueprint.systems.push(system);
                }
                Addition::Pipeline(pipeline) => {
                    pipeline.systems.iter().try_for_each(|system| {
                        self.meet_system(system).map(|name| systems.push(name))
                    })?;
                    self.blueprint.pipelines.push(pipeline);
                }
                Addition::Clock(clock) => {
                    self.meet(&clock.changed)?;
                    clock.on.iter().try_for_each(|event| self.add_event(event))?;
                    self.blueprint.clocks.push(clock);
                }
                Addition::Hook(hook) => self.blueprint.watchers.push(Watcher {
                    observer: None,
                    hook,
                    grants: grants.clone(),
                }),
                Addition::Observer(observer) => self.blueprint.watchers.push(Watcher {
                    observer: Some(observer.name),
                    hook: observer.hook,
                    grants: grants.clone(),
                }),
            }
            grants.iter().for_each(|grant| {
                self.blueprint.grants[*grant].systems.extend(systems.iter().cloned())
            });
        }
        let watched: Vec<Key> =
            self.blueprint.watchers.iter().map(|watcher| watcher.hook.key.clone()).collect();
        self.meet(&watched)
    }

    /// Registers the types and definitions among some keys. A name may be of a model's component,
    /// which is not known until the model is compiled.
    fn meet<'k>(&mut self, keys: impl IntoIterator<Item = &'k Key>) -> Result<()> {
        keys.into_iter()
            .filter(|key| !key.is_name())
            .try_for_each(|key| self.registry.register(key).map(drop))
    }

    fn meet_system(&mut self, system: &System) -> Result<String> {
        system.check()?;
        self.meet(system.keys())?;
        system.emits.iter().chain(&system.receives).try_for_each(|event| self.add_event(event))?;
        Ok(system.name.clone())
    }

    fn add_event(&mut self, key: &Key) -> Result<()> {
        if key.is_name() {
            return Ok(());
        }
        self.shared_with_kernels(key, "an event")
            .and_then(|label| self.registry.employ(label, Use::Event))
    }

    fn add_content(&mut self, key: &Key) -> Result<()> {
        let label = self.shared_with_kernels(key, "content")?;
        if matches!(self.registry[label].usage, Use::Content(_)) {
            return Ok(());
        }
        let own = &self.registry[label];
        if own.words == 0 {
            return Err(Error::new(
                Code::Usage,
                format!("`{}` has no fields to intern", own.name()),
            )
            .help("use it as a tag"));
        }
        let table = self.add_table(
            own.name().into(),
            Role::Content,
            vec![(label, own.definition.rules.default.clone())],
        )?;
        self.registry.employ(label, Use::Content(table))
    }

    fn shared_with_kernels(&mut self, key: &Key, usage: &str) -> Result<LabelId> {
        let label = self.registry.register(key)?;
        if self.registry[label].is_sparse() {
            return Err(Error::new(
                Code::Usage,
                format!("`{}` is sparse, so it cannot be {usage}", key.name()),
            )
            .help("give it only fields that kernels can have"));
        }
        Ok(label)
    }

    fn add_kind(&mut self, Kind { name, mut prefab }: Kind) -> Result<()> {
        self.vet(&mut prefab)?;
        let own = match self.registry.named(&name) {
            Some(tag) => tag,
            None => self.registry.add(Definition::new(&name, "", Metadata::default())?)?,
        };
        if self.registry[own].words > 0 || self.registry[own].usage != Use::Open {
            return Err(Error::new(
                Code::DuplicateName,
                format!("`{name}` is already the name of something else"),
            )
            .help("give the kind a name of its own"));
        }
        let mut parts = vec![(own, Vec::new())];
        for item in prefab.items.iter().filter(|item| item.key.name() != name) {
            let label = self
                .shared_with_kernels(&item.key, "in a prefab")
                .and_then(|_| self.component_label(&item.key))?;
            if parts.iter().any(|(other, _)| *other == label)
                || matches!(self.registry[label].usage, Use::Kind(_))
            {
                let message = format!(
                    "the kind `{name}` cannot have `{}` twice, nor be of another kind",
                    self.registry[label].name()
                );
                return Err(
                    Error::new(Code::DuplicateName, message).help("list each component once")
                );
            }
            parts.push((label, prefab.value(item).words.into()));
        }
        let table = self.add_table(name, Role::Kind, parts)?;
        self.registry.employ(own, Use::Kind(table))
    }

    /// Gives each label its hooks and observers, and forgets what was worked out without them.
    pub(super) fn note_reactions(&mut self) {
        let mut reactions = self
            .blueprint
            .reactions(&self.registry)
            .expect("they were checked when they were added");
        let labels: Vec<LabelId> = self.registry.iter().map(|(label, _)| label).collect();
        for label in &labels {
            let own = &mut self.registry[*label];
            let new = reactions.remove(own.name()).unwrap_or_default();
            self.is_plan_stale |= new.is_family != own.reactions.is_family;
            own.reactions = new;
            own.refresh();
        }
        self.reactive = labels
            .into_iter()
            .filter(|label| {
                !self.registry[*label].reactions.list.is_empty()
                    || self.registry[*label].reactions.is_family
            })
            .collect();
        (self.landings, self.last_landing, self.last_spawned) =
            (Default::default(), World::no_landing(), None);
    }

    /// One of the runtime's own columns of a table, which is made if need be.
    pub(super) fn add_extra(&mut self, table: usize, name: &str) -> Result<usize> {
        let own = &mut self.store.tables[table];
        if own.extra(name).is_none() {
            own.extras.push(super::store::Block::new(vec![name.into()], own.capacity)?);
        }
        Ok(own.extra(name).expect("it has been added"))
    }
}

impl Blueprint {
    /// What waits for each component, by its name.
    pub(super) fn reactions(&self, registry: &Registry) -> Result<BTreeMap<String, Reactions>> {
        let mut all: BTreeMap<String, (Reactions, Vec<Reaction>)> = BTreeMap::new();
        let mut names = BTreeSet::new();
        for Watcher { observer, hook, grants } in &self.watchers {
            let (component, is_hook) = (hook.key.name(), observer.is_none());
            let moment = if let Duty::React(moment, _) = hook.duty {
                format!("{moment:?}").to_lowercase()
            } else {
                "validate".into()
            };
            let name = observer.clone().unwrap_or_else(|| format!("{component}::on_{moment}"));
            if !names.insert(name.clone()) {
                let error = Error::new(Code::DuplicateName, format!("there are two of `{name}`"));
                return Err(error.help("a component has one hook for each moment, and any number of observers with names of their own"));
            }
            let (reactions, list) = all.entry(component.into()).or_default();
            match &hook.duty {
                Duty::Validate(validator) => reactions.validator = Some(validator.clone()),
                Duty::React(moment, action) => list.push(Reaction {
                    name: name.into(),
                    is_hook,
                    moment: *moment,
                    action: action.clone(),
                    permit: Arc::new(self.permit(registry, grants)),
                }),
            }
        }
        if let Some(family) = registry.known(<super::ChildOf as super::Component>::info()) {
            all.entry(registry[family].name().into()).or_default().0.is_family = true;
        }
        let sorted = |(name, (reactions, mut list)): (String, (Reactions, Vec<Reaction>))| {
            list.sort_by(|a, b| a.name.cmp(&b.name));
            (name, Reactions { list: list.into(), ..reactions })
        };
        Ok(all.into_iter().map(sorted).collect())
    }

    /// What all of some plugins allow.
    fn permit(&self, registry: &Registry, grants: &[usize]) -> Permit {
        let allows = |name: &str, is_change: bool| {
            grants.iter().map(|grant| &self.grants[*grant]).all(|grant| {
                grant.writes.contains(name) || !is_change && grant.reads.contains(name)
            })
        };
        let labels = |is_change| {
            registry
                .iter()
                .filter(|(_, label)| !grants.is_empty() && allows(label.name(), is_change))
                .map(|(label, _)| label)
                .collect()
        };
        Permit {
            is_unlimited: grants.is_empty(),
            reads: labels(false),
            edits: labels(true),
            edits_entities: allows(ENTITIES, true),
            ..Permit::default()
        }
    }
}
