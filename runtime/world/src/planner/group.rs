//! Plans a group of systems: what they need first, their passes, and what follows.

use std::collections::BTreeMap;

use myriad_kernel::ir::{ColumnRef, Input, Op, TableId};
use myriad_kernel::{Code, Emitter, Error, Function, Result, passes};

use super::access::Access;
use super::query::Query;
use super::row::{Purpose, Row, Uses};
use super::streams::Stream;
use super::structure::Intents;
use super::{Planner, store_all};
use crate::model::manifest::{Name, System};
use crate::plan::{Label, Pass, Step, WORLD_TABLE};

/// The most words in the local arrays of one system. Each lane of a vector holds them all.
const MOST_LOCAL_WORDS: u32 = 16_384;

/// A system or an init function, ready to be lowered.
pub(super) struct Member<'d> {
    pub name: &'d Name,
    pub function: Function,
    pub query: Query,
    pub stream: Stream,
    pub defers: bool,
    /// `None` for an init function.
    pub system: Option<&'d System>,
    /// Its place in canonical order.
    pub position: usize,
    /// Whether its births, deaths, inserts and removals go to the host as commands.
    pub is_relayed: bool,
}

impl<'d> Planner<'d> {
    pub(super) fn group(&mut self, members: &[Member<'d>]) -> Result<()> {
        let (mut uses, mut intents) = (Uses::default(), Intents::default());
        let mut passes = Vec::new();
        for member in members {
            for table in &member.query.tables {
                let mut pass = self.lower(member, *table, &mut uses)?;
                self.watch_arithmetic(&mut pass, member.name.get_ref())?;
                let waiting = if member.defers { &mut self.deferred } else { &mut intents };
                waiting.edits.append(&mut uses.edits);
                passes.push((member, pass));
            }
        }
        uses.claims_read.iter().try_for_each(|claim| self.settle(*claim))?;
        uses.views.iter().try_for_each(|view| self.ensure(*view))?;
        self.clear_totals_of_entities(&uses.deposits)?;
        self.keep_starting_view(&mut passes)?;
        for (member, pass) in &mut passes {
            self.guard_writes(pass, member.system.map(|_| member.position))?;
            self.run_dry(member, pass)?;
        }
        let events = self.collect_intents(&mut passes, &mut intents)?;
        passes.into_iter().try_for_each(|(_, pass)| self.push(Step::Pass(pass)))?;
        events.into_iter().try_for_each(|queue| self.push(Step::Publish(queue)))?;
        uses.bids.into_iter().try_for_each(|(claim, bid)| self.enter(claim, bid))?;
        let last = &members[members.len() - 1];
        self.apply_deposits(&uses.deposits, last.system.map(|_| last.position))?;
        members
            .iter()
            .filter_map(|member| member.system)
            .try_for_each(|system| self.close_gate(system))?;
        self.barrier(intents)
    }

    fn lower(&mut self, member: &Member, table: TableId, uses: &mut Uses) -> Result<Pass> {
        let mut emitter = Emitter::new(self.plan.profile);
        let purpose = if member.system.is_none() { Purpose::Init } else { Purpose::System };
        Row::new(self, uses, &mut emitter, table, purpose).run_system(&mut emitter, member)?;
        let kernel = emitter.finish();
        let local_words: u32 = kernel.arrays.iter().sum();
        if local_words > MOST_LOCAL_WORDS {
            let message = format!(
                "the arrays of `{}` take {local_words} words, and the limit is {MOST_LOCAL_WORDS}",
                member.name
            );
            return Err(Error::new(Code::Limit, message)
                .at(member.function.location.clone())
                .help("pass large arrays by pointer, or split the system"));
        }
        Ok(Pass {
            labels: vec![Label::System(member.name.to_string())],
            table,
            kernel,
            outputs: Vec::new(),
        })
    }

    /// Copies each column that a pass would otherwise read after another row or member wrote it.
    fn keep_starting_view(&mut self, group: &mut [(&Member, Pass)]) -> Result<()> {
        let mut writers: BTreeMap<ColumnRef, &Name> = BTreeMap::new();
        let mut copies: BTreeMap<ColumnRef, ColumnRef> = BTreeMap::new();
        for (member, pass) in group {
            let access = Access::of_pass(pass);
            let mut stale: Vec<ColumnRef> = access
                .loads
                .iter()
                .filter(|column| writers.contains_key(column))
                .copied()
                .collect();
            for column in &access.stores {
                if let Some(other) = writers.insert(*column, member.name) {
                    let field = &self.plan.table(column.table).columns[column.column.index()];
                    let message = format!(
                        "`{other}` and `{}` run together, and both write `{field}`",
                        member.name
                    );
                    return Err(self
                        .model
                        .manifest
                        .error(member.name, Code::SystemAccess, message)
                        .help("run one after the other, or merge them"));
                }
            }
            stale.extend(access.gathers.iter().filter(|column| writers.contains_key(column)));
            if stale.is_empty() {
                continue;
            }
            for source in &stale {
                copies.entry(*source).or_insert_with(|| {
                    let name = format!(
                        "{} before `{}`",
                        self.plan.table(source.table).columns[source.column.index()],
                        member.name
                    );
                    ColumnRef { table: source.table, column: self.scratch(source.table, name) }
                });
            }
            let table = pass.table;
            pass.kernel = passes::rewritten(&pass.kernel, |emitter, op| {
                let copy = |source| stale.contains(&source).then(|| copies[&source]);
                let redirected = match *op {
                    Op::Load(column) => {
                        copy(ColumnRef { table, column }).map(|copy| Op::Load(copy.column))
                    }
                    Op::Gather { source, row } => {
                        copy(source).map(|source| Op::Gather { source, row })
                    }
                    Op::Input(Input::World(column)) => {
                        copy(ColumnRef { table: WORLD_TABLE, column })
                            .map(|copy| Op::Input(Input::World(copy.column)))
                    }
                    _ => None,
                };
                Ok(redirected.map(|op| emitter.emit(op)))
            })?;
        }
        let copies: Vec<_> = copies.into_iter().collect();
        copies.chunk_by(|a, b| a.0.table == b.0.table).try_for_each(|copies| {
            self.engine_pass("keeping the starting view", copies[0].0.table, |_, emitter| {
                let stores: Vec<_> = copies
                    .iter()
                    .map(|(source, copy)| (copy.column, emitter.emit(Op::Load(source.column))))
                    .collect();
                store_all(emitter, stores)
            })
        })
    }
}
