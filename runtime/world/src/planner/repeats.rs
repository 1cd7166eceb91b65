//! Systems that run again and again within a tick.

use std::collections::BTreeSet;

use myriad_kernel::ir::{Binary, ColumnId, FaultKind, Op, Unary, Value};
use myriad_kernel::{Code, Emitter, Result};

use super::group::Member;
use super::row::{Purpose, Row, Uses};
use super::{Planner, constants, query, store_all};
use crate::model::builtins::ClaimCall;
use crate::model::manifest::{self, Name, names};
use crate::plan::{Label, Pass, Repeat, Step, WORLD_TABLE};

const DEFAULT_BUDGET: u32 = 1000;
/// A claim's run number must have room for the round.
pub(super) const LARGEST_BUDGET: u32 = 1 << 20;

impl<'d> Planner<'d> {
    /// Plans the groups of systems that have `repeat = name`.
    pub(super) fn repeat(&mut self, name: &Name, mut groups: Vec<Vec<Member<'d>>>) -> Result<()> {
        let manifest = &self.model.manifest;
        let (name, written) = manifest.repeats.get_key_value(name).ok_or_else(|| {
            manifest
                .error(name, Code::UnknownName, format!("there is no `[repeats.{name}]`"))
                .suggest(name.get_ref(), names(&manifest.repeats))
        })?;
        if let Some(member) = groups.iter().flatten().find(|member| member.defers) {
            let error = manifest.error(
                member.name,
                Code::SystemOrder,
                format!("`{}` repeats, so it cannot defer", member.name),
            );
            return Err(error.help("mark the entities, and have a later system act on the mark"));
        }
        let [rounds, again] = ["rounds of", "more of"]
            .map(|what| self.scratch(WORLD_TABLE, format!("{what} `{name}`")));
        groups.iter_mut().flatten().for_each(|member| member.stream.rounds = Some(rounds));
        let calls: Vec<_> =
            groups.iter().flatten().flat_map(|member| self.claim_calls(&member.function)).collect();
        let made: BTreeSet<usize> = calls
            .iter()
            .filter(|(_, call)| matches!(call, ClaimCall::Claim { .. }))
            .map(|(claim, _)| *claim)
            .collect();
        self.end_claims_at_edge(name, &made)?;
        // What the rounds only read is decided once, before the first.
        calls
            .iter()
            .map(|(claim, _)| *claim)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .try_for_each(|claim| self.settle(claim))?;
        self.engine_pass(format!("beginning `{name}`"), WORLD_TABLE, |_, emitter| {
            let zero = emitter.word(0);
            store_all(emitter, [(rounds, zero)])
        })?;
        // A later round finds whatever the one before it has changed.
        self.fresh.forget();
        let first = self.steps.len();
        self.rounds_done = Some(rounds);
        groups.iter().try_for_each(|members| self.group(members))?;
        self.rounds_done = None;
        self.end_claims_at_edge(name, &made)?;
        self.end_round(name, written, rounds, again)?;
        self.push(Step::Repeat(Repeat { length: self.steps.len() - first, again }))
    }

    /// A contest that a repeat takes part in cannot cross the edge of a round.
    fn end_claims_at_edge(&mut self, repeat: &Name, claims: &BTreeSet<usize>) -> Result<()> {
        claims.iter().try_for_each(|claim| {
            if self.is_open(*claim) {
                let message = format!("claims in `{}` would be waiting, unread, where a round of `{repeat}` begins or ends", self.contest(*claim).name);
                let help = "put both in the repeat: first a system that claims, and then one that reads the outcome";
                return Err(self.model.manifest.error(repeat, Code::SystemOrder, message).help(help));
            }
            self.end_claim(*claim)
        })
    }

    fn end_round(
        &mut self,
        name: &Name,
        written: &manifest::Repeat,
        rounds: ColumnId,
        again: ColumnId,
    ) -> Result<()> {
        let (model, mut uses, mut emitter) =
            (self.model, Uses::default(), Emitter::new(self.plan.profile));
        let budget = self.budget(name, written)?;
        let done = emitter.emit(Op::Load(rounds));
        let done = emitter.with_word(Binary::Add, done, 1);
        let mut is_over = Value::FALSE;
        if let Some(until) = model.condition(written.until.as_ref()) {
            if let Some(per_row) = until
                .parameters
                .iter()
                .find(|parameter| !query::is_resource(model, &parameter.type_name))
            {
                let message = format!(
                    "`until` is about the whole world, and `{}` is not a resource",
                    per_row.type_name
                );
                return Err(model
                    .manifest
                    .error(name, Code::SystemAccess, message)
                    .help("ask a metric, as in `metric_waiting() == 0`"));
            }
            is_over = Row::new(self, &mut uses, &mut emitter, WORLD_TABLE, Purpose::Until)
                .call_function(&mut emitter, &until)?
                .0[0];
        }
        if let Some(times) = &written.times {
            let times = constants::quantity(
                &mut emitter,
                &model.parameters.quantity(&model.manifest, times)?,
            );
            let is_last = emitter.binary(Binary::Equal, done, times);
            is_over = emitter.binary(Binary::Either, is_over, is_last);
        }
        let (goes_on, is_spent) =
            (emitter.unary(Unary::Not, is_over), emitter.with_word(Binary::Equal, done, budget));
        emitter.when(goes_on, |builder| {
            builder.fault_if(
                is_spent,
                FaultKind::Rounds(name.get_ref().as_str().into(), budget),
                done,
            )
        });
        let goes_on = emitter.bool_to_word(goes_on);
        store_all(&mut emitter, [(rounds, done), (again, goes_on)])?;
        uses.views.iter().try_for_each(|view| self.ensure(*view))?;
        let labels = vec![Label::Engine(format!("ending a round of `{name}`"))];
        self.push(Step::Pass(Pass {
            labels,
            table: WORLD_TABLE,
            kernel: emitter.finish(),
            outputs: Vec::new(),
        }))
    }

    fn budget(&self, name: &Name, written: &manifest::Repeat) -> Result<u32> {
        let manifest = &self.model.manifest;
        match (&written.budget, &written.until, &written.times) {
            (_, None, None) => Err(manifest
                .error(name, Code::Manifest, format!("`{name}` would never end"))
                .help("give it `until`, `times` or both")),
            (Some(budget), _, Some(_)) => Err(manifest
                .error(budget, Code::Manifest, "`times` already bounds the rounds")
                .help("remove `budget`")),
            (Some(budget), ..) if !(1..=LARGEST_BUDGET).contains(budget.get_ref()) => Err(manifest
                .error(
                    budget,
                    Code::Limit,
                    format!("a budget must be from 1 to {LARGEST_BUDGET} rounds"),
                )
                .help("spread the work over ticks")),
            (Some(budget), ..) => Ok(*budget.get_ref()),
            (None, _, Some(_)) => Ok(LARGEST_BUDGET),
            (None, ..) => Ok(DEFAULT_BUDGET),
        }
    }
}
