//! Turns a model's declarations into a [`Plan`].

mod access;
mod cells;
mod claims;
mod constants;
mod deposits;
mod fusion;
mod group;
mod measure;
mod numerics;
mod query;
mod ranks;
mod row;
mod streams;
mod structure;

use std::collections::BTreeMap;

use myriad_kernel::ir::{Binary, ColumnId, Input, Op, Profile, QueueId, TableId};
use myriad_kernel::{Code, Emitter, Error, Result};

use crate::metrics::Metric;
use crate::model::declarations::Declarations;
use crate::model::manifest::{self, Name};
use crate::model::order;
use crate::model::schema::TableSchema;
use crate::plan::{GENERATION_COLUMN, Label, Pass, Plan, SLOT_COLUMN, Step, Table, WORLD_TABLE};
use claims::Round;
pub(crate) use constants::Constants;
pub(crate) use deposits::reserve_lost_totals;
pub(crate) use fusion::fuse;
use group::Member;
pub use numerics::Loss;
pub(crate) use numerics::Site;
use ranks::Indexes;
use streams::Streams;
use structure::Intents;

/// The most steps in one phase of a plan.
const MOST_STEPS: usize = 16_384;
const DEFAULT_LOOP_BUDGET: u32 = 10_000_000;

/// Which of a model's plans to make.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Variant {
    pub profile: Profile,
    /// How many of the groups to keep, counting init functions first.
    pub groups: usize,
    /// Whether to count lost amounts, in place of the model's metrics.
    pub watches_numerics: bool,
}

impl Variant {
    /// The model as it is written.
    pub fn whole(model: &Declarations) -> Self {
        let profile = match model.manifest.profile {
            manifest::Profile::Strict => Profile::Strict,
            manifest::Profile::Native => Profile::Native,
        };
        Self { profile, groups: usize::MAX, watches_numerics: false }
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
    /// The table that each queue of births is for.
    nurseries: BTreeMap<QueueId, TableId>,
    /// The rounds so far of each claim.
    rounds: Vec<Vec<Round>>,
    indexes: Indexes,
}

pub(crate) fn plan(
    model: &Declarations,
    constants: &Constants,
    variant: Variant,
) -> Result<Planned> {
    deposits::check_declared(model)?;
    let mut planner = Planner::new(model, constants, variant);
    planner.plan.setup = planner.setup()?;
    for systems in order::groups(&model.manifest)? {
        let members =
            systems.into_iter().map(|system| planner.system(system)).collect::<Result<Vec<_>>>()?;
        planner.group(&members)?;
    }
    planner.plan.tick = planner.finish_phase()?;
    let metrics =
        if variant.watches_numerics { planner.site_metrics() } else { planner.measure()? };
    planner.plan.measure = planner.finish_phase()?;
    Ok(Planned { plan: planner.plan, metrics, groups: planner.groups, sites: planner.sites })
}

impl<'d> Planner<'d> {
    fn new(model: &'d Declarations, constants: &'d Constants, variant: Variant) -> Self {
        let plan = Plan {
            profile: variant.profile,
            tables: model.schema.tables.iter().map(bare_table).collect(),
            queues: Vec::new(),
            constants: constants.count,
            setup: Vec::new(),
            tick: Vec::new(),
            measure: Vec::new(),
            readings: Vec::new(),
            stop: None,
        };
        let rounds = model.manifest.claims.values().map(|_| Vec::new()).collect();
        let (groups, sites, streams, steps, deferred, nurseries, indexes) = Default::default();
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
            nurseries,
            rounds,
            indexes,
        }
    }

    /// Gives the founders their ids, and runs the init functions: resources, grids, then kinds.
    fn setup(&mut self) -> Result<Vec<Step>> {
        let (manifest, schema) = (&self.model.manifest, &self.model.schema);
        for (at, kind) in schema.kinds.iter().enumerate() {
            self.engine_pass("giving the founders their ids", kind.table, |planner, emitter| {
                let (first, row) = (
                    constants::read(emitter, planner.constants.first_slot(at)),
                    emitter.emit(Op::Input(Input::Row)),
                );
                let (slot, generation) = (emitter.binary(Binary::Add, first, row), emitter.word(1));
                emitter.emit(Op::Store { column: SLOT_COLUMN, value: slot });
                emitter.emit(Op::Store { column: GENERATION_COLUMN, value: generation });
                Ok(())
            })?;
        }
        let resources =
            manifest.resources.iter().map(|(name, resource)| (name, &resource.init, WORLD_TABLE));
        let grids = manifest
            .grids
            .iter()
            .zip(&schema.grids)
            .map(|((name, written), grid)| (name, &written.init, grid.table));
        let kinds = manifest
            .kinds
            .iter()
            .zip(&schema.kinds)
            .map(|((name, written), kind)| (name, &written.init, kind.table));
        for (owner, init, table) in resources.chain(grids).chain(kinds) {
            if let Some(init) = init {
                let member = self.init(owner, init, table)?;
                self.group(&[member])?;
            }
        }
        self.finish_phase()
    }

    fn init(&mut self, owner: &Name, init: &'d Name, table: TableId) -> Result<Member<'d>> {
        let function = query::function(self.model, init)?;
        query::check_fits(self.model, &function, table)?;
        let stream = self.streams.open("init", owner.get_ref(), self.model.manifest.at(owner))?;
        Ok(Member {
            name: init,
            function,
            tables: vec![table],
            stream,
            defers: true,
            is_init: true,
        })
    }

    fn system(&mut self, system: &'d manifest::System) -> Result<Member<'d>> {
        let function =
            query::function(self.model, system.function.as_ref().unwrap_or(&system.name))?;
        let tables = query::system_tables(self.model, system, &function)?;
        let stream = self.streams.open(
            "system",
            system.name.get_ref(),
            self.model.manifest.at(&system.name),
        )?;
        Ok(Member {
            name: &system.name,
            function,
            tables,
            stream,
            defers: system.defer,
            is_init: false,
        })
    }

    fn finish_phase(&mut self) -> Result<Vec<Step>> {
        self.clear_claims()?;
        let deferred = std::mem::take(&mut self.deferred);
        self.barrier(deferred)?;
        self.indexes.forget();
        let mut steps = std::mem::take(&mut self.steps);
        access::carry_live_scratch(&self.plan, &mut steps);
        Ok(steps)
    }

    /// A new scratch column.
    fn scratch(&mut self, table: TableId, name: impl Into<String>) -> ColumnId {
        let columns = &mut self.plan.tables[table.index()].columns;
        columns.push(name.into());
        ColumnId::new(columns.len() - 1)
    }

    fn push(&mut self, step: Step) -> Result<()> {
        if self.steps.len() == MOST_STEPS {
            let message = format!("a tick of this model has more than {MOST_STEPS} passes");
            return Err(Error::new(Code::Limit, message)
                .help("each system takes a pass for each kind that it matches: use fewer kinds"));
        }
        if !matches!(&step, Step::Pass(pass) if pass.kernel.is_idle()) {
            self.indexes.note_writes(&step);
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

    fn loop_budget(&self) -> u32 {
        self.model.manifest.loop_budget.unwrap_or(DEFAULT_LOOP_BUDGET)
    }
}

/// A table with its state and, as yet, no scratch.
fn bare_table(schema: &TableSchema) -> Table {
    let names = schema.fields.iter().flat_map(|field| {
        [field.path.clone(), format!("{}+1", field.path)].into_iter().take(field.scalar.words())
    });
    Table {
        name: schema.name.clone(),
        holds_entities: schema.holds_entities(),
        is_derived: false,
        columns: names.collect(),
        state_columns: schema.columns(),
    }
}

/// The column `words` after `first`.
fn column_after(first: ColumnId, words: usize) -> ColumnId {
    ColumnId::new(first.index() + words)
}
