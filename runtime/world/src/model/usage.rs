//! What each system reads and writes, in the model's own names, and whether it may.

use std::collections::BTreeSet;

use myriad_kernel::{Code, Function, Result};

use super::builtins::{
    Builtin, ClaimCall, GridCall, KindCall, NetworkCall, ReferenceCall, SpaceCall,
};
use super::components::WritePolicy;
use super::declarations::Declarations;
use super::manifest::{Name, System};
use super::policy::{Class, ENTITIES, HostSystem, Mode, OnFailure};
use super::space;

/// Components, tags, resources, events and contests, and [`ENTITIES`].
#[derive(Clone, Debug, Default)]
pub(crate) struct Usage {
    pub reads: BTreeSet<String>,
    /// In place, or by deposit.
    pub writes: BTreeSet<String>,
    /// At a barrier.
    pub edits: BTreeSet<String>,
    pub deposits: BTreeSet<String>,
    /// Events, claims, and the end of the world.
    pub signals: BTreeSet<String>,
}

impl Usage {
    /// `function` is that of a WGSL system.
    pub fn of(model: &Declarations, system: &System, function: Option<&Function>) -> Self {
        let filters = [&system.with, &system.without, &system.added, &system.changed];
        let mut usage = Self {
            reads: filters.into_iter().flatten().map(Name::to_string).collect(),
            ..Self::default()
        };
        if let Some(HostSystem { reads, writes, edits, emits, .. }) = system.host.clone() {
            usage.reads.extend(reads);
            (usage.writes, usage.edits, usage.signals) = (writes, edits, emits);
        }
        for parameter in function.iter().flat_map(|function| &function.parameters) {
            let list = if parameter.is_pointer { &mut usage.writes } else { &mut usage.reads };
            list.insert(parameter.type_name.clone());
        }
        for name in
            function.into_iter().flat_map(|function| model.program.builtins_called(function))
        {
            usage.add_call(model, &model.builtins[name]);
        }
        usage.reads.retain(|name| !usage.writes.contains(name));
        usage
    }

    /// All that it changes, in any way.
    pub fn changes(&self) -> BTreeSet<&String> {
        self.writes.iter().chain(&self.edits).chain(&self.signals).collect()
    }

    fn add_call(&mut self, model: &Declarations, builtin: &Builtin) {
        let manifest = &model.manifest;
        let component =
            |path: &Name| path.get_ref().split('.').next().unwrap_or_default().to_owned();
        let shown = || model.shown.components.iter().chain(&model.shown.tags).cloned();
        let contest =
            |at: usize| manifest.contests().nth(at).map(|contest| contest.name.to_string());
        match builtin {
            Builtin::Despawn | Builtin::Spawn(_) => self.edits.extend([ENTITIES.into()]),
            Builtin::Insert(label) | Builtin::Remove(label) => self.edits.extend([label.clone()]),
            Builtin::Add(_, label) => {
                self.writes.insert(label.clone());
                self.deposits.insert(label.clone());
            }
            Builtin::Stop => self.signals.extend(["stop".into()]),
            Builtin::Emit(event) => self.signals.extend([manifest.events[*event].to_string()]),
            Builtin::Claim(at, ClaimCall::Claim { .. }) => self.signals.extend(contest(*at)),
            Builtin::Claim(at, _) => self.reads.extend(contest(*at)),
            Builtin::At(_, label)
            | Builtin::Content(label)
            | Builtin::Reference(ReferenceCall::Of(label) | ReferenceCall::Has(label)) => {
                self.reads.extend([label.clone()])
            }
            Builtin::Metric(at) => {
                let metric = &manifest.metrics[*at];
                let subjects = [&metric.count, &metric.sum, &metric.mean, &metric.min, &metric.max];
                self.reads.extend(
                    subjects
                        .into_iter()
                        .flatten()
                        .chain(&metric.with)
                        .chain(&metric.without)
                        .map(component),
                );
                let tested = model
                    .condition(metric.condition.as_ref())
                    .into_iter()
                    .flat_map(|condition| condition.parameters);
                self.reads.extend(tested.map(|parameter| parameter.type_name));
            }
            Builtin::Grid(at, GridCall::Rank | GridCall::Count(_)) => {
                self.reads.extend(manifest.grids[*at].position.iter().map(component))
            }
            Builtin::Space(at, SpaceCall::Next) => self
                .reads
                .extend(space::position(manifest, *at).map(component).into_iter().chain(shown())),
            Builtin::Network(at, NetworkCall::Next) => {
                self.reads.extend(shown().chain([component(&manifest.networks[*at].from)]))
            }
            Builtin::Kind(at, KindCall::Weighted) => {
                self.reads.extend(manifest.kinds[*at].weight.iter().map(component))
            }
            _ => {}
        }
    }

    /// Refuses what the system's class, its plugin, or a component's own policy forbids.
    pub fn check(&self, model: &Declarations, system: &System) -> Result<()> {
        let (manifest, name) = (&model.manifest, &system.name);
        let refuse = |what: String, help: &str| {
            Err(manifest.error(name, Code::SystemAccess, format!("`{name}` {what}")).help(help))
        };
        let is_for_show = |label: &str| manifest.metadata(label).presentation;
        let is_owned = |label: &&String| manifest.metadata(label).write == WritePolicy::Ledger;
        if let Some(label) = self.writes.iter().chain(&self.edits).find(is_owned) {
            return refuse(
                format!("would change `{label}`, which belongs to the ledger"),
                "emit an event, and have the host commit the change",
            );
        }
        for label in &self.writes {
            match manifest.metadata(label).write {
                WritePolicy::Direct | WritePolicy::Ledger => {}
                WritePolicy::Command => {
                    return refuse(
                        format!("writes `{label}` in place, and only a command may change that"),
                        "insert it again with its new value",
                    );
                }
                WritePolicy::Immutable => {
                    return refuse(
                        format!("writes `{label}`, which is immutable"),
                        "take it by value",
                    );
                }
            }
        }
        if let Some(label) =
            self.edits.iter().find(|label| manifest.metadata(label).write == WritePolicy::Immutable)
        {
            return refuse(
                format!("inserts or removes `{label}`, which is immutable"),
                "give it to an entity at birth",
            );
        }
        let mode = system.host.as_ref().map_or(Mode::Shared, |host| host.mode);
        if system.class == Class::Presentation {
            let written = self.writes.iter().filter(|label| !is_for_show(label));
            if let Some(label) = written.chain(&self.edits).chain(&self.signals).next() {
                return refuse(
                    format!("is a presentation system, and would change `{label}`"),
                    "it may write only components with `presentation = true`, and only in place",
                );
            }
            if mode != Mode::Shared {
                return refuse(
                    "is a presentation system, and asks for the whole world".into(),
                    "declare what it reads",
                );
            }
        } else if let Some(label) =
            self.reads.iter().chain(&self.writes).find(|label| is_for_show(label))
        {
            return refuse(
                format!("is canonical, and uses the presentation component `{label}`"),
                "give it `class = \"presentation\"`, or make the component canonical",
            );
        }
        if mode == Mode::Immediate
            && (system.defer || system.on_failure != OnFailure::Reject || system.together.is_some())
        {
            return refuse(
                "is immediate, so its changes cannot be deferred, shared or taken back".into(),
                "make it an exclusive system, which has commands",
            );
        }
        for grant in manifest
            .grants()
            .filter(|grant| grant.systems.iter().flatten().any(|own| own == name.get_ref()))
        {
            let help = "add it to the plugin's declared access, or leave it alone";
            let plugin = &grant.plugin;
            if mode != Mode::Shared {
                return refuse(
                    format!("asks for the whole world, and `{plugin}` declares less"),
                    "declare what it reads and writes",
                );
            }
            if let Some(label) =
                self.changes().into_iter().find(|label| !grant.writes.contains(*label))
            {
                return refuse(
                    format!("writes `{label}`, which `{plugin}` does not declare"),
                    help,
                );
            }
            if let Some(label) = self
                .reads
                .iter()
                .find(|label| !(grant.reads.contains(*label) || grant.writes.contains(*label)))
            {
                return refuse(format!("reads `{label}`, which `{plugin}` does not declare"), help);
            }
        }
        Ok(())
    }
}
