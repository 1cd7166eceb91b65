//! Plans the systems in canonical order, with a turn for the host wherever Rust must run, and
//! keeps the reasons for each cut.

use std::collections::BTreeSet;

use myriad_kernel::ir::ColumnId;
use myriad_kernel::{Code, Result};
use serde::Serialize;

use super::group::Member;
use super::{Planner, query};
use crate::model::manifest::System;
use crate::model::order;
use crate::model::policy::{ENTITIES, Mode};
use crate::model::usage::Usage;
use crate::plan::{Step, Task, Turn};

/// Why two things are kept apart.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Reason {
    /// The sort of reason, such as `write-read`. `docs/schedule.md` lists them.
    pub kind: &'static str,
    /// The components, systems or other names concerned.
    pub keys: Vec<String>,
}

impl Reason {
    pub(crate) fn new<T: ToString>(kind: &'static str, keys: impl IntoIterator<Item = T>) -> Self {
        Self { kind, keys: keys.into_iter().map(|key| key.to_string()).collect() }
    }

    /// The reason, unless it has no keys.
    pub(crate) fn if_any<T: ToString>(
        kind: &'static str,
        keys: impl IntoIterator<Item = T>,
    ) -> Option<Self> {
        Some(Self::new(kind, keys)).filter(|reason| !reason.keys.is_empty())
    }
}

/// A system in its place.
pub(crate) struct Scheduled {
    /// Its position in the manifest.
    pub index: usize,
    pub usage: Usage,
    /// The position of the first system of its `together` group.
    pub group: usize,
    /// Why it does not share a run with the system before it.
    pub opens_run: Option<Reason>,
    /// Why a sync point follows it, if one does.
    pub sync: Vec<Reason>,
    /// Whether the host applies its changes.
    pub is_relayed: bool,
}

/// Systems that share a starting view and a barrier.
pub(super) struct Party<'d> {
    pub systems: Vec<&'d System>,
    /// Those written in WGSL.
    pub members: Vec<Member<'d>>,
    /// The position of the first.
    first: usize,
}

impl<'d> Planner<'d> {
    pub(super) fn tick(&mut self) -> Result<()> {
        self.read_series()?;
        self.sort_rows()?;
        self.read_periodic_clocks()?;
        let groups = order::groups(&self.model.manifest)?;
        let repeat = |group: &Vec<&'d System>| group[0].repeat.as_ref();
        for block in groups.chunk_by(|a, b| repeat(a).is_some() && repeat(a) == repeat(b)) {
            let parties =
                block.iter().map(|systems| self.party(systems)).collect::<Result<Vec<_>>>()?;
            if !self.admits(
                block.iter().flatten().map(|system| system.name.to_string()).collect(),
                false,
            ) {
                break;
            }
            block
                .iter()
                .flatten()
                .filter_map(|system| system.clock.as_ref())
                .try_for_each(|clock| self.read_clock(clock))?;
            match repeat(&block[0]) {
                Some(name) => self.repeat(name, parties)?,
                None => self.run_party(&parties[0])?,
            }
        }
        self.read_other_clocks()
    }

    fn party(&mut self, systems: &[&'d System]) -> Result<Party<'d>> {
        let (model, first) = (self.model, self.schedule.len());
        let mut members = Vec::new();
        for system in systems {
            let stream = self.streams.open(
                "system",
                system.name.get_ref(),
                model.manifest.at(&system.name),
            )?;
            let function = system
                .host
                .is_none()
                .then(|| query::function(model, system.function.as_ref().unwrap_or(&system.name)));
            let function = function.transpose()?;
            let usage = Usage::of(model, system, function.as_ref());
            usage.check(model, system)?;
            if let Some(function) = function {
                let (query, position) =
                    (query::of_system(model, system, &function)?, self.schedule.len());
                members.push(Member {
                    name: &system.name,
                    function,
                    query,
                    stream,
                    defers: system.defer,
                    system: Some(system),
                    position,
                    is_relayed: false,
                });
            }
            let index =
                model.manifest.systems.element_offset(system).expect("it is the manifest's own");
            self.schedule.push(Scheduled {
                index,
                usage,
                group: first,
                opens_run: None,
                sync: Vec::new(),
                is_relayed: system.host.is_some(),
            });
        }
        self.check_party(first)?;
        let party = Party { systems: systems.into(), members, first };
        Ok(self.with_relays(party))
    }

    /// Stamps and Rust's own writes have no starting view to fall back on.
    fn check_party(&self, first: usize) -> Result<()> {
        let (manifest, party) = (&self.model.manifest, &self.schedule[first..]);
        let pairs = party.iter().flat_map(|a| party.iter().map(move |b| (a, b)));
        for (writer, reader) in pairs.filter(|(a, b)| a.index != b.index) {
            let [own, other] = [writer, reader].map(|each| &manifest.systems[each.index]);
            let has_rust = own.host.is_some() || other.host.is_some();
            let is_seen = |label: &&String| {
                other.changed.iter().any(|name| name.get_ref() == *label)
                    || has_rust
                        && (reader.usage.reads.contains(*label)
                            || reader.usage.writes.contains(*label))
            };
            let is_exclusive = other.host.as_ref().is_some_and(|host| host.mode != Mode::Shared);
            let label = writer.usage.writes.iter().find(is_seen).map(String::as_str);
            if let Some(label) = label.or(is_exclusive.then_some(ENTITIES)) {
                let message = format!(
                    "`{}` and `{}` run together, and cannot share a starting view of `{label}`",
                    own.name, other.name
                );
                return Err(manifest
                    .error(&other.name, Code::SystemAccess, message)
                    .help("run one after the other"));
            }
        }
        Ok(())
    }

    /// Decides whose births, deaths, inserts and removals go to the host as commands.
    fn with_relays(&mut self, mut party: Party<'d>) -> Party<'d> {
        let has_rust = party.members.len() < party.systems.len();
        let is_hosted = has_rust || !self.observed(&party).is_empty();
        let manifest = &self.model.manifest;
        // Nothing may wait on the device across a turn of the host's.
        let has_turns = manifest.systems.iter().any(|system| system.host.is_some())
            || manifest
                .hosting
                .as_ref()
                .is_some_and(|hosting| hosting.watched != Default::default());
        for member in &mut party.members {
            member.is_relayed = if member.defers { has_turns } else { is_hosted };
            self.schedule[member.position].is_relayed = member.is_relayed;
        }
        party
    }

    /// What a party changes, before the end of the tick, that a hook or an observer waits for.
    fn observed(&self, party: &Party) -> BTreeSet<String> {
        let Some(hosting) = &self.model.manifest.hosting else { return BTreeSet::new() };
        let scheduled = &self.schedule[party.first..][..party.systems.len()];
        let written = scheduled
            .iter()
            .flat_map(|each| each.usage.writes.intersection(&hosting.watched.writes));
        let edited = party
            .members
            .iter()
            .filter(|member| !member.defers)
            .flat_map(|member| self.watched_edits(member, &hosting.watched));
        written.cloned().chain(edited).collect()
    }

    pub(super) fn run_party(&mut self, party: &Party<'d>) -> Result<()> {
        let (first, after) = (party.first, party.first + party.systems.len());
        let in_rust = || {
            party
                .systems
                .iter()
                .zip(first..)
                .filter_map(|(system, at)| Some((*system, system.host.as_ref()?, at)))
        };
        let opening = self.why_a_new_run(party);
        self.schedule[first].opens_run = opening.clone();
        let steps = self.steps.len();
        if !party.members.is_empty() {
            self.group(&party.members)?;
        }
        let is_run = |step: &Step| matches!(step, Step::Host(Turn { task: Task::Run { .. }, .. }));
        match self.steps.last_mut().filter(|step| is_run(step)) {
            _ if in_rust().next().is_none() => {}
            Some(Step::Host(turn)) if opening.is_none() => turn.after = after,
            _ => self.turn(after, Task::Run { first, rounds: self.rounds_done })?,
        }
        let scheduled = &self.schedule[first..after];
        let prompt = scheduled.iter().zip(&party.systems).filter(|(_, system)| !system.defer);
        let edits: BTreeSet<_> = prompt.flat_map(|(each, _)| &each.usage.edits).collect();
        let whole = in_rust().filter(|(_, host, _)| host.mode != Mode::Shared);
        let for_host = [
            Reason::if_any("observed", self.observed(party)),
            Reason::if_any(
                "events",
                in_rust().flat_map(|(_, host, _)| &host.emits).collect::<BTreeSet<_>>(),
            ),
            Reason::if_any("exclusive", whole.map(|(system, ..)| &system.name)),
        ];
        let needs_host =
            for_host.iter().any(Option::is_some) || in_rust().next().is_some() && !edits.is_empty();
        // A call that no row can reach leaves no step, and so no sync point.
        let has_steps = needs_host || self.steps.len() > steps;
        let deposits: BTreeSet<_> =
            scheduled.iter().flat_map(|each| &each.usage.deposits).collect();
        let reasons = [Reason::if_any("structure", edits), Reason::if_any("deposits", deposits)];
        self.schedule[after - 1].sync =
            reasons.into_iter().chain(for_host).flatten().filter(|_| has_steps).collect();
        if needs_host { self.turn(after, Task::Sync) } else { Ok(()) }
    }

    fn why_a_new_run(&self, party: &Party) -> Option<Reason> {
        let Some(before) = party.first.checked_sub(1).map(|at| &self.schedule[at]) else {
            return Some(Reason::new::<&str>("first", []));
        };
        let (earlier, own) = (&self.model.manifest.systems[before.index], party.systems[0]);
        let has_rust = party.members.len() < party.systems.len();
        let stages = [earlier, own].map(order::stage_name);
        let whole = party
            .systems
            .iter()
            .find(|system| system.host.as_ref().is_some_and(|host| host.mode != Mode::Shared));
        let follows_rust = matches!(self.steps.last(), Some(Step::Host(_)));
        match () {
            _ if !before.sync.is_empty() => Some(Reason::new("sync", [&earlier.name])),
            _ if earlier.repeat != own.repeat => {
                Some(Reason::new("repeat", earlier.repeat.iter().chain(&own.repeat)))
            }
            _ if whole.is_some() => {
                Some(Reason::new("exclusive", whole.map(|system| &system.name)))
            }
            _ if (earlier.host.is_some() && !party.members.is_empty())
                || (earlier.host.is_none() && has_rust) =>
            {
                Some(Reason::new("executor", [&earlier.name, &own.name]))
            }
            _ if has_rust && stages[0] != stages[1] => Some(Reason::new("stage", stages)),
            _ if has_rust && !follows_rust => {
                Some(Reason::new("clock", party.systems.iter().flat_map(|system| &system.clock)))
            }
            _ => None,
        }
    }

    pub(super) fn turn(&mut self, after: usize, task: Task) -> Result<()> {
        self.push(Step::Host(Turn { after, task, carried: Vec::new() }))
    }

    /// Has the systems of a repeat draw afresh in each round.
    pub(super) fn count_rounds(parties: &mut [Party], rounds: ColumnId) {
        parties
            .iter_mut()
            .flat_map(|party| &mut party.members)
            .for_each(|member| member.stream.rounds = Some(rounds));
    }
}
