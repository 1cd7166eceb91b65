//! A model that has been checked and planned.

mod changes;
mod compiler;
mod fields;
mod inputs;

use std::path::Path;
use std::sync::Arc;

use myriad_kernel::ir::{Profile, QueueId, TableId};
use myriad_kernel::{Field, Result, with_deep_stack};

use crate::metrics::{Metric, MetricValue};
use crate::model::declarations::Declarations;
use crate::model::migration::Migration;
use crate::model::schema::FLAG_PREFIX;
use crate::model::{ModelFiles, Parameters, Start, components};
use crate::plan::{Books, Plan};
use crate::planner::{self, Constants, Group, Outlet, Planned, Relay, Scheduled, Site, Variant};
pub use compiler::ModelCompiler;

/// A model that is known to be valid. Cloning it is cheap.
#[derive(Clone)]
pub struct Model(Arc<Compiled>);

struct Compiled {
    files: ModelFiles,
    declarations: Arc<Declarations>,
    variant: Variant,
    constants: Constants,
    metrics: Vec<Metric>,
    groups: Vec<Group>,
    sites: Vec<Site>,
    outlets: Vec<Outlet>,
    migrations: Vec<Migration>,
    relays: Vec<Relay>,
    schedule: Vec<Scheduled>,
    plan: Arc<Plan>,
    fused: Arc<Plan>,
}

impl Model {
    /// Loads a bundled model by its name, or a user's by its folder or its `model.toml`.
    pub fn load(model: impl AsRef<Path>) -> Result<Self> {
        Self::from_files(ModelFiles::find(model)?)
    }

    /// A model from the text of its `model.toml` and its WGSL.
    pub fn from_text(manifest: &str, code: &str) -> Result<Self> {
        Self::from_files(ModelFiles::from_text(manifest, code))
    }

    /// Checks and plans a model.
    pub fn from_files(files: ModelFiles) -> Result<Self> {
        let model = Self::for_world(files)?;
        let manifest = &model.declarations().manifest;
        let in_rust = manifest.systems.iter().find(|system| system.host.is_some());
        if manifest.hosting.is_none() && in_rust.is_none() {
            return manifest
                .view
                .as_ref()
                .map(|_| model.scene())
                .transpose()
                .map(|_| model.clone());
        }
        let error = myriad_kernel::Error::new(
            myriad_kernel::Code::Unsupported,
            "this model belongs to a `World` of a Rust program",
        );
        Err(error
            .at(in_rust.map(|system| manifest.at(&system.name)))
            .help("open it from that program, with its plugins"))
    }

    /// As [`Model::from_files`], for a model that may leave turns to the host.
    pub(crate) fn for_world(files: ModelFiles) -> Result<Self> {
        let files = files.with_includes()?;
        let declarations = with_deep_stack(|| Declarations::read(&files))?;
        let variant = Variant::whole(&declarations);
        let model = Self::planned(files, declarations.into(), variant)?;
        // Its files are read only when needed, as they may yet be swapped or come from a snapshot.
        if model.declarations().inputs.all.is_empty() {
            model.check(&model.parameters())?;
        }
        Ok(model)
    }

    fn planned(
        files: ModelFiles,
        declarations: Arc<Declarations>,
        variant: Variant,
    ) -> Result<Self> {
        with_deep_stack(|| {
            let constants = Constants::new(&declarations);
            let Planned { plan, metrics, groups, sites, outlets, relays, schedule } =
                planner::plan(&declarations, &constants, variant)?;
            let (fused, plan) = (planner::fuse(&plan)?.into(), plan.into());
            let compiled = Compiled {
                migrations: planner::migrations(&declarations)?,
                files,
                declarations,
                variant,
                constants,
                metrics,
                groups,
                sites,
                outlets,
                relays,
                schedule,
                plan,
                fused,
            };
            Ok(Self(compiled.into()))
        })
    }

    /// The same model, with the same state, under another plan.
    pub(crate) fn replanned(&self, variant: Variant) -> Result<Self> {
        Self::planned(self.0.files.clone(), self.0.declarations.clone(), variant)
    }

    /// The same model under another profile than its manifest's.
    pub fn with_profile(&self, profile: Profile) -> Result<Self> {
        self.replanned(Variant { profile, ..self.variant() })
    }

    /// The name of the Rust that it calls on between ticks, if it does.
    pub fn steward(&self) -> Option<&str> {
        self.declarations().manifest.steward.as_deref().filter(|_| self.variant().has_steward)
    }

    /// Its kernels alone, which can run in a batch.
    pub fn without_steward(&self) -> Result<Self> {
        self.replanned(Variant { has_steward: false, ..self.variant() })
    }

    /// Whose arithmetic it uses.
    pub fn profile(&self) -> Profile {
        self.variant().profile
    }

    /// Its name.
    pub fn name(&self) -> &str {
        self.declarations().manifest.name.as_ref().unwrap_or(&self.0.files.name)
    }

    /// What its manifest says that it is.
    pub fn description(&self) -> &str {
        &self.declarations().manifest.description
    }

    /// Its text.
    pub fn files(&self) -> &ModelFiles {
        &self.0.files
    }

    /// The values that its manifest gives its parameters.
    pub fn parameters(&self) -> Parameters {
        self.declarations().parameters.clone()
    }

    /// A world with this seed and the manifest's parameters.
    pub fn start(&self, seed: u64) -> Start {
        Start { seed, parameters: self.parameters() }
    }

    /// Refuses parameters that give no world, such as a grid with a side of zero or a bad input file.
    pub fn check(&self, parameters: &Parameters) -> Result<()> {
        self.constants().found(self.declarations(), 0, parameters).map(drop)
    }

    /// The steps that its `[[migrations]]` declare.
    pub fn migrations(&self) -> &[Migration] {
        &self.0.migrations
    }

    /// The names of its systems, in the manifest's order.
    pub fn system_names(&self) -> impl Iterator<Item = &str> {
        self.declarations().manifest.systems.iter().map(|system| system.name.get_ref().as_str())
    }

    /// What its manifest says about a component, or else the defaults.
    pub fn metadata(&self, component: &str) -> &components::Metadata {
        self.declarations().manifest.metadata(component)
    }

    /// The version of a component's fields.
    pub fn component_version(&self, component: &str) -> u32 {
        self.metadata(component).version
    }

    /// The names of its metrics, in the order of their values.
    pub fn metric_names(&self) -> impl Iterator<Item = &str> {
        self.0.metrics.iter().map(|metric| metric.name.as_str())
    }

    /// Its plan, with a pass for each system or with passes fused.
    pub fn plan(&self, fused: bool) -> &Arc<Plan> {
        if fused { &self.0.fused } else { &self.0.plan }
    }

    /// The state of a table, scalar by scalar. A field's `word` is its first column.
    pub fn fields(&self, table: TableId) -> &[Field] {
        &self.declarations().schema.table(table).fields
    }

    /// Those of them that a user's model names, with the flags of its optional components.
    pub fn shown_fields(&self, table: TableId) -> impl Iterator<Item = &Field> {
        let is_shown = |own: &&Field| !own.path.contains(' ') || own.path.starts_with(FLAG_PREFIX);
        self.fields(table).iter().filter(is_shown)
    }

    pub(crate) fn declarations(&self) -> &Declarations {
        &self.0.declarations
    }

    pub(crate) fn variant(&self) -> Variant {
        self.0.variant
    }

    pub(crate) fn groups(&self) -> &[Group] {
        &self.0.groups
    }

    /// The position among the manifest's events of those in a queue.
    pub(crate) fn event_of(&self, queue: QueueId) -> usize {
        match self.0.outlets[queue.index()] {
            Outlet::Events(event) => event,
            _ => unreachable!("only a `World` is told of anything else"),
        }
    }

    /// What the records of a queue are, if they are commands for the host.
    pub(crate) fn relay_of(&self, queue: QueueId) -> Option<&Relay> {
        let Outlet::Relay(at) = self.0.outlets[queue.index()] else { return None };
        Some(&self.0.relays[at])
    }

    /// Its systems in canonical order.
    pub(crate) fn schedule(&self) -> &[Scheduled] {
        &self.0.schedule
    }

    pub(crate) fn sites(&self) -> &[Site] {
        &self.0.sites
    }

    pub(crate) fn constants(&self) -> &Constants {
        &self.0.constants
    }

    pub(crate) fn metrics(&self) -> &[Metric] {
        &self.0.metrics
    }

    /// Its metrics, from the readings of a world that has these books.
    pub(crate) fn evaluate(&self, readings: &[u32], books: &Books) -> Result<Vec<MetricValue>> {
        self.metrics().iter().map(|metric| metric.evaluate(readings, &books.rows)).collect()
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Model").field(&self.name()).finish()
    }
}
