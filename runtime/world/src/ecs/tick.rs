//! Steps a world: the device runs the plan up to each of the host's turns, and the host takes that.

use std::mem::{discriminant, take};
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use myriad_kernel::ir::ColumnRef;
use myriad_kernel::{Code, Error, Result};

use super::World;
use super::engine::{Engine, Served};
use super::store::{Role, WORLD};
use crate::authority::fault;
use crate::compiled::Model;
use crate::executor::{Backend, Lease};
use crate::measurement::Measurement;
use crate::model::schema::STOPPED;
use crate::plan::{Plan, Step, Task, Turn};
use crate::reference::Reference;

fn turn_of(step: &Step) -> Option<&Turn> {
    if let Step::Host(turn) = step { Some(turn) } else { None }
}

/// Whether the host has a turn before the one that ends each tick.
fn has_turns(plan: &Plan) -> bool {
    plan.tick.iter().filter_map(turn_of).nth(1).is_some()
}

impl World {
    /// Runs `ticks` more ticks, or until a system calls `stop`. After an error the world stands at
    /// the last good tick, and can be read, changed and stepped again.
    pub fn step(&mut self, ticks: u32) -> Result<()> {
        self.refuse_within_tick("step")?;
        let until = crate::authority::tick_after(self.tick(), ticks)?;
        self.note_edits()?;
        // After a long lease has failed, its ticks are run one by one to find which.
        let mut careful_until = 0;
        while self.store.tick < until && !self.has_stopped()? {
            let (began, from, books) =
                (Instant::now(), self.store.tick, (self.store.slots, self.store.entities()));
            let ticks = if from < careful_until { 1 } else { self.next_lease(until - from) };
            match self.advance(ticks) {
                Ok(()) => self.commit_ticks(ticks, began)?,
                Err(error) => {
                    self.recover(error, from, ticks == 1, books)?;
                    careful_until = from + ticks;
                }
            }
        }
        Ok(())
    }

    /// Whether a system has called `stop`. Such a world runs no more ticks.
    pub fn has_stopped(&mut self) -> Result<bool> {
        let Some(flag) = self.store.tables[WORLD].extra(STOPPED) else { return Ok(false) };
        self.fetch_row(WORLD, 0).map(|()| self.store.word(flag) != 0)
    }

    /// The metrics of its models now.
    pub fn measure(&mut self) -> Result<Measurement> {
        self.refuse_within_tick("measure")?;
        let (tick, model) = (self.store.tick, self.model()?);
        self.note_edits()?;
        let mut is_first = true;
        loop {
            self.is_ticking = true;
            let served = self.lease(&model, Lease::Measure, 0..0, &[]);
            self.is_ticking = false;
            match served {
                Ok(Served { report, .. }) => {
                    let values = model
                        .metrics()
                        .iter()
                        .map(|metric| metric.evaluate(&report.readings, &report.books.rows));
                    return Ok(Measurement::new(
                        &model,
                        tick,
                        vec![values.collect::<Result<_>>()?],
                    ));
                }
                // The reference says what the fault was.
                Err(_) if take(&mut self.is_fault_unexplained) && take(&mut is_first) => {
                    self.go_back(tick).and_then(|()| self.leave_device())?;
                    self.is_on_reference = true;
                }
                Err(error) => {
                    let moved = self.machine.fall_back(error, tick);
                    self.go_back(tick).and(moved)?;
                }
            }
        }
    }

    pub(super) fn next_lease(&self, most: u32) -> u32 {
        let Some(model) = &self.model else { return most };
        if self.tracer.is_some() || has_turns(model.plan(false)) {
            return 1;
        }
        self.pace.ticks(model, 1, !self.outbox.is_empty(), &self.machine.limits()).min(most)
    }

    fn commit_ticks(&mut self, ticks: u32, began: Instant) -> Result<()> {
        let took = began.elapsed();
        self.pace.learn(ticks, took, 1);
        for (label, events) in take(&mut self.uncommitted) {
            self.outbox.entry(label).or_default().push(events.count, &events.words);
        }
        if let Some(tracer) = &self.tracer {
            tracer.span("tick", &format!("tick {}", self.store.tick - 1), began, &[]);
            crate::timeline::count_work(tracer, self.store.entities(), self.moves, self.traffic());
        }
        self.keep_history(took)
    }

    /// Runs some ticks. After an error the store and the executor mean nothing.
    pub(super) fn advance(&mut self, ticks: u32) -> Result<()> {
        self.is_ticking = true;
        [&mut self.waiting, &mut self.deferred].into_iter().for_each(Vec::clear);
        self.receipts.clear();
        self.failures.clear();
        let outcome = self.keep_planned().and_then(|()| self.run_ticks(ticks));
        self.is_ticking = false;
        outcome
    }

    fn run_ticks(&mut self, ticks: u32) -> Result<()> {
        let until = self.store.tick + ticks;
        let Some(model) = self.model.clone() else {
            self.store.tick = until;
            return Ok(());
        };
        let plan = self.plan(&model)?;
        if plan.tick.len() > 1 && !has_turns(&plan) {
            let lease =
                Lease::Ticks { until, measured: !self.outbox.is_empty() && !self.is_replay };
            let served = self.lease(&model, lease, plan.tick_steps(), &[])?;
            return if lease.keeps_events() {
                self.take_published(&model, &served)
            } else {
                Ok(())
            };
        }
        (0..ticks).try_for_each(|_| self.run_tick(model.clone(), plan.clone()))
    }

    fn run_tick(&mut self, mut model: Model, mut plan: Arc<Plan>) -> Result<()> {
        let (mut start, mut round) = (0, 0);
        loop {
            let (mut end, turn) = (start..)
                .zip(&plan.tick[start..])
                .find_map(|(at, step)| Some((at, turn_of(step)?)))
                .expect("the last step is a turn");
            let (after, task) = (turn.after, turn.task);
            if end > start {
                let served = self.lease(
                    &model,
                    Lease::Steps { start, end },
                    plan.setup.len() + start..plan.setup.len() + end,
                    &turn.carried,
                )?;
                self.take_published(&model, &served)?;
            }
            let mut goes_round = false;
            match task {
                Task::Run { first, rounds } => {
                    self.run_systems(first..after, if rounds.is_some() { round } else { 0 })?
                }
                Task::Sync => self.sync(&model, after, false)?,
                Task::Repeat(repeat) => {
                    self.fetch_row(WORLD, 0)?;
                    goes_round = self
                        .engine
                        .as_ref()
                        .expect("a kernel ends each round")
                        .carried_word(&self.store, repeat.again)
                        != 0;
                    round = if goes_round { round + 1 } else { 0 };
                }
                Task::End => {
                    self.sync(&model, after, true)?;
                    self.store.channels.values_mut().for_each(|channel| channel.trim());
                    self.store.tick += 1;
                    return Ok(());
                }
            }
            if self.is_plan_stale && self.blueprint.has_kernels() {
                self.keep_planned()?;
                model = self.model.clone().expect("it has been planned");
                plan = self.plan(&model)?;
                let is_same = |step: &Step| {
                    turn_of(step).is_some_and(|turn| {
                        turn.after == after && discriminant(&turn.task) == discriminant(&task)
                    })
                };
                end = plan.tick.iter().position(is_same).expect("a wider plan keeps each turn");
            }
            start = if goes_round {
                end - plan.tick[end].repeat().expect("it ends a round").length
            } else {
                end + 1
            };
        }
    }

    /// Applies what is waiting, or what has been deferred: all writes first, and then by system.
    fn sync(&mut self, model: &Model, after: usize, is_end: bool) -> Result<()> {
        let mut lists = take(if is_end { &mut self.deferred } else { &mut self.waiting });
        if lists.is_empty() {
            return Ok(());
        }
        lists.sort_by_key(|(key, _)| *key);
        let last =
            || &model.declarations().manifest.systems[model.schedule()[after - 1].index].name;
        let name =
            if is_end { "at the end of the tick".into() } else { format!("after {}", last()) };
        let receipt = self.barrier(&name, lists.into_iter().map(|(_, list)| list).collect())?;
        self.file_receipt(receipt);
        Ok(())
    }

    /// With no kernels but the runtime's own few, the interpreter is quickest, and needs no compiler.
    fn backend(&self, model: &Model) -> Result<Arc<dyn Backend>> {
        if self.blueprint.has_kernels() && !self.is_on_reference {
            self.machine.backend(model)
        } else {
            Ok(Arc::new(Reference))
        }
    }

    fn plan(&self, model: &Model) -> Result<Arc<Plan>> {
        self.engine.as_ref().map_or_else(
            || Ok(model.plan(self.backend(model)?.fuses()).clone()),
            |engine| Ok(engine.batch.plan.clone()),
        )
    }

    pub(super) fn lease(
        &mut self,
        model: &Model,
        lease: Lease,
        steps: Range<usize>,
        carried: &[ColumnRef],
    ) -> Result<Served> {
        let (backend, began) =
            (self.engine.is_none().then(|| self.backend(model)).transpose()?, Instant::now());
        let (memory, has_kernels) = (self.machine.limits().memory, self.blueprint.has_kernels());
        let Self { engine, store, start, tracer, pool, .. } = self;
        let mut work = || {
            let engine = match (&mut *engine, backend.clone()) {
                (Some(engine), _) => engine,
                (none, backend) => none.insert(Engine::start(
                    model,
                    backend.expect("there is no engine"),
                    start,
                    memory,
                    store,
                    has_kernels,
                )?),
            };
            engine.batch.executor.trace(tracer.clone());
            match lease {
                Lease::Setup => model.fill(
                    &start.parameters,
                    &engine.books.rows,
                    &mut *engine.batch.executor,
                    0,
                )?,
                _ => engine.give(store)?,
            }
            engine.run(store, lease, steps.clone(), carried)
        };
        let outcome = if has_kernels { pool.install(&mut work) } else { work() };
        self.tracer.iter().for_each(|tracer| {
            tracer.span("lease", "kernels", began, &[("steps", steps.len() as u64)])
        });
        // The host's next write may come at any time, and must be stamped with the present.
        if matches!(outcome, Ok(Ok(_))) && self.store.change_tick.is_some() {
            self.fetch_row(WORLD, 0)?;
        }
        outcome?.map_err(|failure| {
            let first = self.engine.as_ref().and_then(|engine| engine.batch.executor.first_fault());
            self.is_fault_unexplained = failure.error.is_none() && first.is_none();
            let explained = failure
                .error
                .or_else(|| first.map(|first| fault::explain(model, &self.start, first)));
            explained.map_or_else(fault::unconfirmed, super::compile::without_own_place)
        })
    }

    /// Runs the setup of the models that the world was given.
    pub(super) fn found(&mut self) -> Result<()> {
        let Some(model) = self.model.clone().filter(|_| !self.blueprint.models.is_empty()) else {
            return Ok(());
        };
        loop {
            self.is_ticking = true;
            let steps = 0..self.plan(&model)?.setup.len();
            let outcome =
                self.lease(&model, Lease::Setup, steps, &[]).and_then(|_| self.fetch(|_, _| true));
            self.is_ticking = false;
            let Err(error) = outcome else { break };
            if take(&mut self.is_fault_unexplained) {
                self.drop_engine();
                self.is_on_reference = true;
            } else {
                self.machine.fall_back(error, 0).map_err(|error| error.prefixed("in setup, "))?;
                self.drop_engine();
            }
        }
        if self.is_on_reference {
            return Err(fault::unconfirmed());
        }
        self.store
            .tables
            .iter_mut()
            .filter(|table| table.role != Role::Free)
            .for_each(|table| table.count_holders());
        Ok(())
    }

    pub(super) fn refuse_within_tick(&self, what: &str) -> Result<()> {
        if !self.is_ticking {
            return Ok(());
        }
        Err(Error::new(Code::SystemAccess, format!("a system cannot {what} its own world"))
            .help("do that between ticks"))
    }
}
