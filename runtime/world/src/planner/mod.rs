//! Turns a model's declarations into a [`Plan`].

mod access;
mod calls;
mod cells;
mod claims;
mod clocks;
mod constants;
mod deposits;
mod edits;
mod fusion;
mod gates;
mod group;
mod histograms;
mod listing;
mod live_metrics;
mod measure;
mod migrations;
mod neighbours;
mod networks;
mod numerics;
mod overwritten;
mod pedigrees;
mod picks;
mod query;
mod ranks;
mod references;
mod relays;
mod repeats;
mod rivals;
mod row;
mod schedule;
mod series;
mod settling;
mod setup;
mod spaces;
mod streams;
mod structure;
mod views;
mod writes;

use std::collections::BTreeSet;

use myriad_kernel::ir::{Binary, Builder, ColumnId, ColumnRef, Op, Profile, TableId, Value};
use myriad_kernel::{Code, Emitter, Error, Result, Scalar};

use crate::metrics::Metric;
use crate::model::bookkeeping::UNHASHED;
use crate::model::declarations::Declarations;
use crate::model::manifest::{self, Manifest};
use crate::model::schema::{Role, TableSchema};
use crate::plan::{Label, Pass, Plan, Step, Table, Task, WORLD_TABLE};
use claims::Round;
pub(crate) use constants::Constants;
pub(crate) use fusion::{fuse, why_apart};
pub(crate) use migrations::migrations;
pub use numerics::Loss;
pub(crate) use numerics::Site;
pub(crate) use relays::{RELAY_HEAD, Relay, Verb};
pub use schedule::Reason;
pub(crate) use schedule::Scheduled;
use streams::Streams;
pub(crate) use streams::stream_hash;
use structure::Intents;
pub(crate) use structure::Outlet;
use views::Fresh;

/// The most steps in one phase of a plan.
const MOST_STEPS: usize = 16_384;

/// Which of a model's plans to make.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Variant {
    pub profile: Profile,
    /// How many of the groups to keep, counting init functions first.
    pub groups: usize,
    /// Whether to count lost amounts, in place of the model's metrics.
    pub watches_numerics: bool,
    /// Whether the steward that the manifest names takes its turns.
    pub has_steward: bool,
}

impl Variant {
    /// The model as it is written.
    pub fn whole(model: &Declarations) -> Self {
        let profile = match model.manifest.profile {
            manifest::Profile::Strict => Profile::Strict,
            manifest::Profile::Native => Profile::Native,
        };
        Self { profile, groups: usize::MAX, watches_numerics: false, has_steward: true }
    }
}

/// An init function, or systems that run together.
pub(crate) struct Group {
    pub names: Vec<String>,
    pub is_init: bool,
}

/// An unfused plan, with what the host needs to make sense of its results.
pub(crate) struct Planned {
    pub plan: Plan,
    pub metrics: Vec<Metric>,
    pub groups: Vec<Group>,
    pub sites: Vec<Site>,
    /// For each queue, what its records are.
    pub outlets: Vec<Outlet>,
    pub relays: Vec<Relay>,
    pub schedule: Vec<Scheduled>,
}

/// A plan under construction.
struct Planner<'d> {
    model: &'d Declarations,
    constants: &'d Constants,
    variant: Variant,
    plan: Plan,
    groups: Vec<Group>,
    sites: Vec<Site>,
    streams: Streams,
    /// The steps so far of the phase that is being planned.
    steps: Vec<Step>,
    /// The births and deaths that wait for the end of the phase.
    deferred: Intents,
    outlets: Vec<Outlet>,
    relays: Vec<Relay>,
    schedule: Vec<Scheduled>,
    clocks_read: BTreeSet<String>,
    /// The rounds so far of each claim.
    rounds: Vec<Vec<Round>>,
    /// Within a repeat, the column of the world that counts its rounds.
    rounds_done: Option<ColumnId>,
    fresh: Fresh,
}

pub(crate) fn plan(
    model: &Declarations,
    constants: &Constants,
    variant: Variant,
) -> Result<Planned> {
    deposits::check_declared(model)?;
    let mut planner = Planner::new(model, constants, variant);
    planner.plan.setup = planner.setup()?;
    planner.tick()?;
    planner.plan.tick = planner.finish_phase()?;
    if model.manifest.hosting.is_some() {
        planner.turn(planner.schedule.len(), Task::End)?;
        planner.plan.tick.append(&mut planner.steps);
    }
    let metrics =
        if variant.watches_numerics { planner.site_metrics() } else { planner.measure()? };
    planner.plan.measure = planner.finish_phase()?;
    planner.name_rivals()?;
    Ok(Planned {
        plan: planner.plan,
        metrics,
        groups: planner.groups,
        sites: planner.sites,
        outlets: planner.outlets,
        relays: planner.relays,
        schedule: planner.schedule,
    })
}

impl<'d> Planner<'d> {
    fn new(model: &'d Declarations, constants: &'d Constants, variant: Variant) -> Self {
        let plan = Plan {
            profile: variant.profile,
            tables: model
                .schema
                .tables
                .iter()
                .map(|table| bare_table(&model.manifest, table))
                .collect(),
            queues: Vec::new(),
            constants: constants.count,
            setup: Vec::new(),
            tick: Vec::new(),
            measure: Vec::new(),
            readings: Vec::new(),
            stop: model.schema.stop,
        };
        let rounds = model.manifest.contests().map(|_| Vec::new()).collect();
        let (groups, sites, streams, steps, deferred, outlets, rounds_done, fresh) =
            Default::default();
        Self {
            model,
            constants,
            variant,
            plan,
            groups,
            sites,
            streams,
            steps,
            deferred,
            outlets,
            relays: Vec::new(),
            schedule: Vec::new(),
            clocks_read: BTreeSet::new(),
            rounds,
            rounds_done,
            fresh,
        }
    }

    /// Notes a group, or a whole repeat, unless this variant of the plan ends before it.
    fn admits(&mut self, names: Vec<String>, is_init: bool) -> bool {
        let is_admitted = self.groups.len() < self.variant.groups;
        self.groups.extend(is_admitted.then_some(Group { names, is_init }));
        is_admitted
    }

    fn finish_phase(&mut self) -> Result<Vec<Step>> {
        (0..self.rounds.len()).try_for_each(|claim| self.end_claim(claim))?;
        self.rounds.iter_mut().for_each(Vec::clear);
        let deferred = std::mem::take(&mut self.deferred);
        self.barrier(deferred)?;
        self.fresh.forget();
        let mut steps = std::mem::take(&mut self.steps);
        access::keep_live_scratch(&self.plan, &mut steps)?;
        Ok(steps)
    }

    /// A new scratch column.
    fn scratch(&mut self, table: TableId, name: impl Into<String>) -> ColumnId {
        let columns = &mut self.plan.tables[table.index()].columns;
        columns.push(name.into());
        ColumnId::new(columns.len() - 1)
    }

    /// The scratch column of this name, which whoever asks first makes.
    fn shared_scratch(&mut self, table: TableId, name: impl Into<String>) -> ColumnRef {
        let (name, own) = (name.into(), self.plan.table(table));
        let known =
            (own.state_columns..own.columns.len()).find(|column| own.columns[*column] == name);
        ColumnRef { table, column: known.map_or_else(|| self.scratch(table, name), ColumnId::new) }
    }

    fn push(&mut self, step: Step) -> Result<()> {
        if self.steps.len() == MOST_STEPS {
            let message = format!("a tick of this model has more than {MOST_STEPS} passes");
            return Err(Error::new(Code::Limit, message)
                .help("each system takes a pass for each kind that it matches: use fewer kinds"));
        }
        if !matches!(&step, Step::Pass(pass) if pass.kernel.is_idle()) {
            self.fresh.note(&step);
            self.steps.push(step);
        }
        Ok(())
    }

    /// Adds a pass of the runtime's own.
    fn engine_pass(
        &mut self,
        purpose: impl Into<String>,
        table: TableId,
        build: impl FnOnce(&mut Self, &mut Emitter) -> Result<()>,
    ) -> Result<()> {
        let mut emitter = Emitter::new(self.plan.profile);
        build(self, &mut emitter)?;
        self.push(Step::Pass(Pass {
            labels: vec![Label::Engine(purpose.into())],
            table,
            kernel: emitter.finish(),
            outputs: Vec::new(),
        }))
    }

    /// Adds a pass of the runtime's own over the world's table, after the views that it reads.
    fn world_pass(&mut self, purpose: String, emitter: Emitter, uses: &row::Uses) -> Result<()> {
        uses.views.iter().try_for_each(|view| self.ensure(*view))?;
        let labels = vec![Label::Engine(purpose)];
        self.push(Step::Pass(Pass {
            labels,
            table: WORLD_TABLE,
            kernel: emitter.finish(),
            outputs: Vec::new(),
        }))
    }
}

/// A table with its state and, as yet, no scratch.
fn bare_table(manifest: &Manifest, schema: &TableSchema) -> Table {
    let names = schema.fields.iter().flat_map(|field| {
        let is_for_show = field
            .path
            .split_once('.')
            .is_some_and(|(component, _)| manifest.metadata(component).presentation);
        column_names(&field.path, field.scalar, is_for_show)
    });
    Table {
        name: schema.name.clone(),
        holds_entities: schema.holds_entities(),
        is_derived: matches!(schema.role, Role::Derived | Role::Directory),
        columns: names.collect(),
        state_columns: schema.columns(),
        born_with: schema
            .optional
            .iter()
            .filter(|(_, (_, has))| *has)
            .map(|(label, _)| label.clone())
            .collect(),
    }
}

/// The column `words` after `first`.
fn column_after(first: ColumnId, words: usize) -> ColumnId {
    ColumnId::new(first.index() + words)
}

/// The names of the columns of a field.
pub(crate) fn column_names(
    path: &str,
    scalar: Scalar,
    is_for_show: bool,
) -> impl Iterator<Item = String> + use<> {
    let path = if is_for_show { format!("{UNHASHED}{path}") } else { path.to_owned() };
    [path.clone(), path + "+1"].into_iter().take(scalar.words())
}

/// Ends a kernel with its stores.
fn store_all(
    emitter: &mut Emitter,
    stores: impl IntoIterator<Item = (ColumnId, Value)>,
) -> Result<()> {
    for (column, value) in stores {
        emitter.emit(Op::Store { column, value });
    }
    Ok(())
}

/// A binary search: the first row from `start` up to `end` that is not before the one sought.
fn partition_point(
    builder: &mut Builder,
    start: Value,
    end: Value,
    is_before: impl FnOnce(&mut Builder, Value) -> Value,
) -> Value {
    let has_rows = builder.binary(Binary::Less, start, end);
    let Some(search) = builder.enter_loop(has_rows, &[start, end]) else { return start };
    let (low, high) = (search.words[0], search.words[1]);
    let sum = builder.binary(Binary::Add, low, high);
    let middle = builder.with_word(Binary::ShiftRight, sum, 1);
    let (is_before, after) =
        (is_before(builder, middle), builder.with_word(Binary::Add, middle, 1));
    let (low, high) =
        (builder.select(is_before, after, low), builder.select(is_before, high, middle));
    let again = builder.binary(Binary::Less, low, high);
    builder.leave_loop(search, again, &[low, high])[0]
}
