//! A model's schedule, with the reason for each cut in it.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use crate::compiled::Model;
use crate::model::manifest::System;
use crate::model::order;
use crate::model::policy::{Budget, Class, Mode, OnFailure};
use crate::plan::{Label, Step};
use crate::planner::{self, Reason};

/// How a tick runs.
#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    /// The systems, in canonical order.
    pub systems: Vec<SystemSummary>,
    /// Every pair of systems that cannot overlap.
    pub serialised: Vec<Serialised>,
    /// The CPU threads that share the work.
    pub threads: usize,
    /// The systems again, cut wherever the next must wait for all before it.
    pub runs: Vec<Run>,
    /// The steps of a tick on `cpu` and `gpu`.
    pub passes: Vec<PassSummary>,
    /// Where changes are applied.
    pub sync_points: Vec<SyncPoint>,
}

/// A system, as the planner sees it.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs, reason = "these are the keys of `[[systems]]`")]
pub struct SystemSummary {
    pub name: String,
    pub stage: String,
    pub order: i64,
    pub reads: Vec<String>,
    /// All that it changes, in any way. `entities` stands for births and deaths.
    pub writes: Vec<String>,
    /// Whether it runs alone.
    pub exclusive: bool,
    /// `any`, `main`, or for WGSL `device`.
    pub thread: &'static str,
    pub immediate: bool,
    pub defer: bool,
    pub clock: Option<String>,
    pub repeat: Option<String>,
    pub class: Class,
    pub budget: Budget,
    pub on_failure: OnFailure,
}

/// Two systems, of which the first always ends before the second begins.
#[derive(Clone, Debug, Serialize)]
pub struct Serialised {
    /// The earlier.
    pub first: String,
    /// The later.
    pub second: String,
    /// Why.
    pub reason: Reason,
}

/// Systems with no sync point between them.
#[derive(Clone, Debug, Serialize)]
pub struct Run {
    /// In canonical order.
    pub systems: Vec<String>,
    /// Why they are not part of the run before.
    pub reason: Reason,
}

/// One step of the fused plan.
#[derive(Clone, Debug, Serialize)]
pub struct PassSummary {
    /// What it does.
    pub step: String,
    /// The systems that it runs on each row.
    pub systems: Vec<String>,
    /// For a pass, why it is not part of an earlier one.
    pub reason: Option<Reason>,
}

/// A point at which changes are applied.
#[derive(Clone, Debug, Serialize)]
pub struct SyncPoint {
    /// The system that it follows. `None` at the end of the tick.
    pub after: Option<String>,
    /// Whether the host takes part, so that a device's lease ends there.
    pub on_host: bool,
    /// Why it is there.
    pub reasons: Vec<Reason>,
}

fn system(model: &Model, position: usize) -> &System {
    &model.declarations().manifest.systems[model.schedule()[position].index]
}

fn mode(system: &System) -> Mode {
    system.host.as_ref().map_or(Mode::Shared, |host| host.mode)
}

fn is_main_thread(system: &System) -> bool {
    system.host.as_ref().is_some_and(|host| host.main_thread)
}

/// Why a system must wait for an earlier one, wherever the sync points fall.
pub(crate) fn conflict(model: &Model, first: usize, second: usize) -> Option<Reason> {
    let ([a, b], [earlier, later]) = (
        [first, second].map(|at| &model.schedule()[at].usage),
        [first, second].map(|at| system(model, at)),
    );
    let is_ordered = earlier.before.contains(&later.name) || later.after.contains(&earlier.name);
    let signalled = a.signals.intersection(&b.reads);
    Reason::if_any(
        "exclusive",
        [earlier, later].into_iter().filter(|own| mode(own) != Mode::Shared).map(|own| &own.name),
    )
    .or_else(|| Reason::if_any("write-write", a.writes.intersection(&b.writes)))
    .or_else(|| Reason::if_any("write-read", a.writes.intersection(&b.reads).chain(signalled)))
    .or_else(|| Reason::if_any("read-write", a.reads.intersection(&b.writes)))
    .or_else(|| is_ordered.then(|| Reason::new("constraint", [&earlier.name, &later.name])))
    .or_else(|| {
        (is_main_thread(earlier) && is_main_thread(later)).then(|| Reason::new("thread", ["main"]))
    })
}

impl Explanation {
    /// That of a model on so many threads.
    pub fn of(model: &Model, threads: usize) -> Self {
        let (schedule, name) =
            (model.schedule(), |position| system(model, position).name.to_string());
        let mut runs: Vec<Run> = Vec::new();
        for (position, scheduled) in schedule.iter().enumerate() {
            runs.extend(
                scheduled.opens_run.clone().map(|reason| Run { systems: Vec::new(), reason }),
            );
            runs.last_mut().expect("the first opens one").systems.push(name(position));
        }
        let systems = (0..schedule.len()).map(|position| summary(model, position)).collect();
        Self {
            systems,
            serialised: serialised(model),
            threads,
            runs,
            passes: passes(model),
            sync_points: sync_points(model),
        }
    }
}

fn summary(model: &Model, position: usize) -> SystemSummary {
    let (own, usage) = (system(model, position), &model.schedule()[position].usage);
    SystemSummary {
        name: own.name.to_string(),
        stage: order::stage_name(own).into(),
        order: own.order,
        reads: usage.reads.iter().cloned().collect(),
        writes: usage.changes().into_iter().cloned().collect(),
        exclusive: mode(own) != Mode::Shared,
        thread: own
            .host
            .as_ref()
            .map_or("device", |host| if host.main_thread { "main" } else { "any" }),
        immediate: mode(own) == Mode::Immediate,
        defer: own.defer,
        clock: own.clock.as_ref().map(ToString::to_string),
        repeat: own.repeat.as_ref().map(ToString::to_string),
        class: own.class,
        budget: own.budget,
        on_failure: own.on_failure,
    }
}

fn serialised(model: &Model) -> Vec<Serialised> {
    let (schedule, name) = (model.schedule(), |position| system(model, position).name.to_string());
    // For each system, all that it waits for, itself or through others.
    let mut waits: Vec<BTreeSet<usize>> = Vec::new();
    let mut pairs = Vec::new();
    for second in 0..schedule.len() {
        let (mut own, mut cut, mut through) = (BTreeSet::new(), None, vec![None; second]);
        for first in (0..second).rev() {
            cut = schedule[first + 1].opens_run.clone().or(cut);
            // Kernels of one group read a copy of whatever another of them writes.
            let shares_view = schedule[first].group == schedule[second].group
                && system(model, first).host.is_none()
                && system(model, second).host.is_none();
            let direct =
                conflict(model, first, second).filter(|_| !shares_view).or_else(|| cut.clone());
            let Some(reason) = direct
                .or_else(|| through[first].map(|between| Reason::new("chain", [name(between)])))
            else {
                continue;
            };
            own.insert(first);
            waits[first]
                .iter()
                .filter(|_| cut.is_none())
                .for_each(|earlier| _ = through[*earlier].get_or_insert(first));
            pairs.push((first, second, reason));
        }
        waits.push(own);
    }
    pairs.sort_by_key(|(first, second, _)| (*first, *second));
    pairs
        .into_iter()
        .map(|(first, second, reason)| Serialised {
            first: name(first),
            second: name(second),
            reason,
        })
        .collect()
}

fn passes(model: &Model) -> Vec<PassSummary> {
    let plan = model.plan(true);
    let summary = |(step, reason): (&Step, Option<Reason>)| {
        let labels = if let Step::Pass(pass) = step { &pass.labels[..] } else { &[] };
        let systems = labels.iter().filter_map(|label| {
            if let Label::System(name) = label { Some(name.clone()) } else { None }
        });
        PassSummary { step: step.describe(plan), systems: systems.collect(), reason }
    };
    plan.tick.iter().zip(planner::why_apart(model.plan(false))).map(summary).collect()
}

fn sync_points(model: &Model) -> Vec<SyncPoint> {
    let schedule = model.schedule();
    let is_on_host = |position: usize| {
        let is_own = |step: &Step| matches!(step, Step::Host(turn) if turn.after == position + 1 && !matches!(turn.task, crate::plan::Task::End | crate::plan::Task::Run { .. }));
        model.plan(false).tick.iter().any(is_own)
    };
    let prompt = schedule.iter().enumerate().filter(|(_, own)| !own.sync.is_empty()).map(
        |(position, own)| SyncPoint {
            after: Some(system(model, position).name.to_string()),
            on_host: is_on_host(position),
            reasons: own.sync.clone(),
        },
    );
    let deferring = || {
        (0..schedule.len()).filter(|at| {
            system(model, *at).defer
                && (!schedule[*at].usage.edits.is_empty()
                    || mode(system(model, *at)) != Mode::Shared)
        })
    };
    let end = Reason::if_any("deferred", deferring().map(|at| &system(model, at).name));
    prompt
        .chain(end.map(|reason| SyncPoint {
            after: None,
            on_host: deferring().any(|at| schedule[at].is_relayed),
            reasons: vec![reason],
        }))
        .collect()
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kind)?;
        if self.keys.is_empty() { Ok(()) } else { write!(f, " ({})", self.keys.join(", ")) }
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Systems, in canonical order, on {} threads", self.threads)?;
        let mut systems = self.systems.iter();
        for (number, run) in (1..).zip(&self.runs) {
            writeln!(f, "  run {number}: {}", run.reason)?;
            for own in systems.by_ref().take(run.systems.len()) {
                let flags = [
                    (own.exclusive, "exclusive"),
                    (own.immediate, "immediate"),
                    (own.defer, "deferred"),
                    (own.class == Class::Presentation, "presentation"),
                ];
                let flags =
                    flags.into_iter().filter(|(holds, _)| *holds).map(|(_, flag)| flag.to_owned());
                let timing = own
                    .clock
                    .iter()
                    .map(|clock| format!("clock {clock}"))
                    .chain(own.repeat.iter().map(|repeat| format!("repeat {repeat}")));
                let notes: Vec<String> = [
                    own.stage.clone(),
                    format!("order {}", own.order),
                    format!("thread {}", own.thread),
                ]
                .into_iter()
                .chain(flags)
                .chain(timing)
                .collect();
                writeln!(f, "    {}  [{}]", own.name, notes.join(", "))?;
                for (verb, keys) in [("reads", &own.reads), ("writes", &own.writes)]
                    .into_iter()
                    .filter(|(_, keys)| !keys.is_empty())
                {
                    writeln!(f, "      {verb} {}", keys.join(", "))?;
                }
            }
        }
        writeln!(f, "\nSync points")?;
        for SyncPoint { after, on_host, reasons } in &self.sync_points {
            let (place, reasons) = (
                after
                    .as_ref()
                    .map_or("at the end of the tick".into(), |after| format!("after {after}")),
                reasons.iter().map(Reason::to_string),
            );
            writeln!(
                f,
                "  {place}, on the {}: {}",
                if *on_host { "host" } else { "device" },
                reasons.collect::<Vec<_>>().join("; ")
            )?;
        }
        writeln!(f, "\nPairs that cannot overlap")?;
        self.serialised.iter().try_for_each(|pair| {
            writeln!(f, "  {} before {}: {}", pair.first, pair.second, pair.reason)
        })?;
        writeln!(f, "\nSteps of a tick, with why each pass stands apart")?;
        self.passes.iter().try_for_each(|pass| {
            writeln!(
                f,
                "  {}{}",
                pass.step,
                pass.reason.as_ref().map_or(String::new(), |reason| format!("  [{reason}]"))
            )
        })
    }
}
