//! Systems that run again and again within a tick.

use std::collections::BTreeSet;

use myriad_kernel::ir::{Binary, ColumnId, FaultKind, Op, Unary, Value};
use myriad_kernel::{Code, Emitter, Result};

use super::row::{Purpose, Row, Uses};
use super::schedule::{Party, Reason};
use super::{Planner, constants, query, store_all};
use crate::model::builtins::ClaimCall;
use crate::model::manifest::{self, Name, names};
use crate::plan::{Repeat, Step, Task, WORLD_TABLE};

const DEFAULT_BUDGET: u32 = 1000;
/// A claim's run number must have room for the round.
pub(super) const LARGEST_BUDGET: u32 = 1 << 20;

impl<'d> Planner<'d> {
    /// Plans the groups of systems that have `repeat = name`.
    pub(super) fn repeat(&mut self, name: &Name, mut parties: Vec<Party<'d>>) -> Result<()> {
        let manifest = &self.model.manifest;
        let (name, written) = manifest.repeats.get_key_value(name).ok_or_else(|| {
            manifest
                .error(name, Code::UnknownName, format!("there is no `[repeats.{name}]`"))
                .suggest(name.get_ref(), names(&manifest.repeats))
        })?;
        if let Some(member) =
            parties.iter().flat_map(|party| &party.systems).find(|system| system.defer)
        {
            let error = manifest.error(
                &member.name,
                Code::SystemOrder,
                format!("`{}` repeats, so it cannot defer", member.name),
            );
            return Err(error.help("mark the entities, and have a later system act on the mark"));
        }
        let [rounds, again] = ["rounds of", "more of"]
            .map(|what| self.scratch(WORLD_TABLE, format!("{what} `{name}`")));
        Self::count_rounds(&mut parties, rounds);
        let calls: Vec<_> = parties
            .iter()
            .flat_map(|party| &party.members)
            .flat_map(|member| self.claim_calls(&member.function))
            .collect();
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
        parties.iter().try_for_each(|party| self.run_party(party))?;
        self.rounds_done = None;
        self.end_claims_at_edge(name, &made)?;
        self.end_round(name, written, rounds, again)?;
        let (repeat, after) =
            (Repeat { length: self.steps.len() - first, again }, self.schedule.len());
        self.schedule[after - 1].sync.push(Reason::new("repeat", [name]));
        if self.steps[first..].iter().any(|step| matches!(step, Step::Host(_))) {
            return self.turn(after, Task::Repeat(repeat));
        }
        self.push(Step::Repeat(repeat))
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
        let mut is_over =
            self.world_condition(&mut emitter, &mut uses, name, written.until.as_ref())?;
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
        self.world_pass(format!("ending a round of `{name}`"), emitter, &uses)
    }

    /// The value of `owner`'s `until` or `when`, which is false if it has none.
    pub(super) fn world_condition(
        &mut self,
        emitter: &mut Emitter,
        uses: &mut Uses,
        owner: &Name,
        written: Option<&Name>,
    ) -> Result<Value> {
        let model = self.model;
        let Some(condition) = model.condition(written) else { return Ok(Value::FALSE) };
        let is_unusable = |name: &&String| {
            !query::is_resource(model, name) || model.manifest.metadata(name).presentation
        };
        if let Some(per_row) =
            condition.parameters.iter().map(|parameter| &parameter.type_name).find(is_unusable)
        {
            let message = format!(
                "this condition is about the whole world, and `{per_row}` is not a canonical resource"
            );
            return Err(model
                .manifest
                .error(owner, Code::SystemAccess, message)
                .help("ask a metric, as in `metric_waiting() == 0`"));
        }
        let mut row = Row::new(self, uses, emitter, WORLD_TABLE, Purpose::Until);
        Ok(row.call_function(emitter, &condition)?.0[0])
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
