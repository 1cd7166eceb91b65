//! Runs Rust systems: side by side where their access allows, with the result of one after another.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError, mpsc};
use std::time::{Duration, Instant};

use myriad_kernel::{Code, Error, Result};

use super::context::{Context, catch};
use super::permit::Permit;
use super::registry::{Key, LabelId, Use};
use super::store::{Store, WORLD};
use super::system::Body;
use super::view::View;
use super::{Commands, System, World};
use crate::compiled::Model;
use crate::explain;
use crate::model::bookkeeping::{self, ClockWord};
use crate::model::policy::{Class, Mode, OnFailure};
use crate::planner::stream_hash;

/// A system that took less than this last time is not worth handing to another thread.
const WORTH_A_THREAD: Duration = Duration::from_micros(25);

/// A Rust system in its place. Numbers of columns are among the world's extras.
pub(super) struct Installed {
    system: System,
    name: Arc<str>,
    position: usize,
    permit: Permit,
    stream: u32,
    budget: u32,
    due: Option<usize>,
    unseen: Option<usize>,
    failures: Option<usize>,
    receives: Vec<LabelId>,
    /// The earlier systems of its run that it must wait for.
    waits_for: Vec<usize>,
    was_quick: AtomicBool,
}

/// What one system leaves: its commands, and its writes that hooks must see.
type Output = Result<[Commands; 2]>;

impl Installed {
    /// For each position in canonical order, the system, if it is in Rust.
    pub fn all(world: &mut World, model: &Model) -> Result<Arc<[Option<Self>]>> {
        let (manifest, schedule) = (&model.declarations().manifest, model.schedule());
        let mut systems = std::collections::BTreeMap::from_iter(
            world
                .blueprint
                .all_systems()
                .into_iter()
                .map(|(system, _)| (system.name.clone(), system.clone())),
        );
        let install = |(position, scheduled): (usize, &crate::planner::Scheduled)| {
            let name = manifest.systems[scheduled.index].name.get_ref();
            let Some(system) = systems.remove(name).filter(|system| system.body.is_some()) else {
                return Ok(None);
            };
            let labels = |lists: &[&Vec<Key>]| {
                lists
                    .iter()
                    .copied()
                    .flatten()
                    .filter_map(|key| world.registry.find(key).transpose())
                    .collect::<Result<BTreeSet<_>>>()
            };
            let filters = system.filter_keys().cloned().collect();
            let permit = Permit {
                is_unlimited: system.mode != Mode::Shared,
                sees_presentation: system.class == Class::Presentation,
                reads: labels(&[&system.reads, &system.receives, &system.tracks, &filters])?,
                writes: labels(&[&system.writes])?,
                edits: labels(&[&system.edits, &system.emits])?,
                edits_entities: system.edits_entities,
            };
            let receives = Vec::from_iter(labels(&[&system.receives])?);
            for event in &receives {
                world.registry[*event].check_use(Use::Event)?;
                let channel = world.store.channels.entry(*event).or_default();
                channel.seen.entry(name.clone()).or_insert(channel.count);
            }
            let first = schedule[..=position]
                .iter()
                .rposition(|each| each.opens_run.is_some())
                .unwrap_or(0);
            let extra = |name: String| world.store.tables[WORLD].extra(&name);
            Ok(Some(Self {
                name: name.as_str().into(),
                position,
                permit,
                stream: stream_hash(&format!("system:{name}")),
                budget: system.budget.operations(manifest.loop_budget),
                due: system.clock.as_ref().and_then(|clock| extra(ClockWord::Due.of(clock))),
                unseen: extra(bookkeeping::unseen_by(name)),
                failures: extra(bookkeeping::failures(name)),
                receives,
                waits_for: (first..position)
                    .filter(|earlier| explain::conflict(model, *earlier, position).is_some())
                    .collect(),
                was_quick: AtomicBool::new(false),
                system,
            }))
        };
        schedule.iter().enumerate().map(install).collect()
    }

    fn is_disabled(&self, store: &Store) -> bool {
        self.system.on_failure == OnFailure::Disable
            && self.failures.is_some_and(|extra| store.word(extra) > 0)
    }

    fn may_touch(&self, label: LabelId) -> bool {
        self.permit.is_unlimited
            || self.permit.reads.contains(&label)
            || self.permit.writes.contains(&label)
    }

    /// Whether a failure of this sort rejects the tick. A mistake of access always does.
    fn is_fatal(&self, error: &Error) -> bool {
        self.system.on_failure == OnFailure::Reject || error.code() == Code::SystemAccess
    }

    fn run(&self, view: View) -> Output {
        let (began, store, tracer) = (Instant::now(), view.store, view.tracer);
        if view.is_replay && self.system.class == Class::Presentation {
            return Ok(Default::default());
        }
        let prior = (self.system.on_failure != OnFailure::Reject).then(|| {
            store.copy_of(|label| self.permit.is_unlimited || self.permit.writes.contains(&label))
        });
        let mut context = Context::new(view);
        let mut body = self
            .system
            .body
            .as_ref()
            .expect("it is in Rust")
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let outcome = catch("it", || match &mut *body {
            Body::Anywhere(run) => run(&mut context),
            Body::Each(run) => run(&mut context, &self.system.filters),
            Body::MainThread(run) => run.run(&mut context),
            Body::Immediate(_) => unreachable!("it has the world itself"),
        });
        let outcome = outcome.and_then(|()| context.spend(0)).and_then(|()| {
            self.permit.vet(&self.name, context.view.registry, store.slots, &mut context.commands)
        });
        match (&outcome, prior) {
            (Ok(()), _) => context.hold_back_writes(),
            (Err(_), prior) => prior.into_iter().for_each(|prior| store.put_back(prior)),
        }
        self.was_quick.store(began.elapsed() < WORTH_A_THREAD, Ordering::Relaxed);
        tracer.iter().for_each(|tracer| {
            tracer.span("system", &self.name, began, &[("commands", context.commands.len() as u64)])
        });
        outcome.map(|()| {
            [context.commands, context.writes].map(|commands| Commands::named(commands, &self.name))
        })
    }
}

impl World {
    /// Runs those of the systems at some positions that are in Rust, and due.
    pub(super) fn run_systems(&mut self, positions: Range<usize>, round: u32) -> Result<()> {
        self.fetch_row(WORLD, 0)?;
        let installed = self.installed.clone();
        let all = || installed[positions.clone()].iter().flatten();
        let is_due = |own: &&Installed| {
            own.due.is_none_or(|extra| self.store.word(extra) != 0) && !own.is_disabled(&self.store)
        };
        let due: Vec<&Installed> = all().filter(is_due).collect();
        match due[..] {
            [] => {}
            [only] if only.system.mode == Mode::Immediate => self.run_immediate(only)?,
            _ => self.run_together(&due, round)?,
        }
        // Events would otherwise wait for ever for one that is disabled.
        all()
            .filter(|own| own.is_disabled(&self.store))
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|own| self.mark_received(own));
        Ok(())
    }

    fn run_immediate(&mut self, own: &Installed) -> Result<()> {
        let (began, mut body) = (
            Instant::now(),
            own.system
                .body
                .as_ref()
                .expect("it is in Rust")
                .lock()
                .unwrap_or_else(PoisonError::into_inner),
        );
        let Body::Immediate(run) = &mut *body else { unreachable!("its mode says so") };
        let outer = std::mem::replace(&mut self.own_source, own.name.clone());
        let outcome = catch("it", || run(self));
        self.own_source = outer;
        self.tracer.iter().for_each(|tracer| tracer.span("system", &own.name, began, &[]));
        outcome.map_err(|error| error.prefixed(&format!("`{}`: ", own.name)))
    }

    fn run_together(&mut self, due: &[&Installed], round: u32) -> Result<()> {
        self.fetch_labels(&|label| due.iter().any(|own| own.may_touch(label)))?;
        if self.store.has_orphans {
            self.fetch_ids()?;
        }
        if self.family_label().is_some_and(|family| due.iter().any(|own| own.may_touch(family))) {
            self.fetch_family()?;
        }
        // Each reader of stamps moves the change tick on, for those after it.
        let mut stamps = vec![self.store.stamp()];
        for own in due {
            stamps.push(super::world::next_change_tick(
                stamps[stamps.len() - 1],
                own.unseen.is_some(),
            )?);
        }
        let (shared, [low, high]) =
            (self.shared_view(), [self.start.seed as u32, (self.start.seed >> 32) as u32]);
        let view = |at: usize| {
            let own = due[at];
            let since = own.unseen.map(|extra| shared.store.word(extra));
            View {
                name: &own.name,
                permit: &own.permit,
                stream: [low, high, own.stream, round],
                stamp: stamps[at],
                since,
                budget: own.budget,
                spent: 0.into(),
                ..shared
            }
        };
        let outputs = side_by_side(&self.pool, due, &|at| due[at].run(view(at)));
        if let Some(extra) = self.store.change_tick.filter(|_| stamps[0] != stamps[due.len()]) {
            self.store.set_word(extra, stamps[due.len()]);
        }
        for ((own, output), unseen) in due.iter().zip(outputs).zip(&stamps[1..]) {
            match output
                .expect("none is left out before the first fatal failure")
                .map_err(|error| error.prefixed(&format!("`{}`: ", own.name)))
            {
                Ok([commands, writes]) => {
                    self.leave_commands(own.position, writes, true, false);
                    self.leave_commands(own.position, commands, false, own.system.defers);
                    own.unseen.into_iter().for_each(|extra| self.store.set_word(extra, *unseen));
                    self.mark_received(own);
                }
                Err(error) if own.is_fatal(&error) => return Err(error),
                Err(error) => {
                    let extra = own.failures.expect("it may fail");
                    self.store.set_word(extra, self.store.word(extra).saturating_add(1));
                    self.failures.push(error);
                }
            }
        }
        Ok(())
    }

    fn mark_received(&mut self, own: &Installed) {
        for event in &own.receives {
            let channel = self.store.channels.entry(*event).or_default();
            match channel.seen.get_mut(&*own.name) {
                Some(seen) => *seen = channel.count,
                None => _ = channel.seen.insert(own.name.to_string(), channel.count),
            }
        }
    }
}

/// Runs each system once those that it waits for are done. None begins after a fatal failure of an
/// earlier one, so the first failure is the same on any number of threads.
fn side_by_side(
    pool: &rayon::ThreadPool,
    due: &[&Installed],
    run: &(dyn Fn(usize) -> Output + Sync),
) -> Vec<Option<Output>> {
    let mut outputs: Vec<Option<Output>> = due.iter().map(|_| None).collect();
    let is_fatal =
        |at: usize, output: &Output| output.as_ref().is_err_and(|error| due[at].is_fatal(error));
    let is_worth_a_thread =
        |own: &Installed| !own.system.is_main_thread && !own.was_quick.load(Ordering::Relaxed);
    // A worker must not wait for the others, which may all be waiting too.
    let can_share =
        due.len() > 1 && pool.current_num_threads() > 1 && pool.current_thread_index().is_none();
    if !can_share || !due.iter().any(|own| is_worth_a_thread(own)) {
        _ = (0..due.len()).any(|at| is_fatal(at, outputs[at].insert(run(at))));
        return outputs;
    }
    let place = |position: &usize| due.binary_search_by_key(position, |own| own.position).ok();
    let waits: Vec<Vec<usize>> =
        due.iter().map(|own| own.waits_for.iter().filter_map(place).collect()).collect();
    let (sender, finished) = mpsc::channel();
    pool.in_place_scope(|scope| {
        let (mut unbegun, mut running, mut end) = (Vec::from_iter(0..due.len()), 0, due.len());
        loop {
            let ready: Vec<usize> = unbegun
                .extract_if(.., |at| {
                    *at < end && waits[*at].iter().all(|earlier| outputs[*earlier].is_some())
                })
                .collect();
            let is_alone = running == 0 && ready.len() == 1;
            running += ready.len();
            let (elsewhere, here): (Vec<usize>, Vec<usize>) =
                ready.into_iter().partition(|at| !is_alone && is_worth_a_thread(due[*at]));
            for (at, sender) in elsewhere.into_iter().zip(std::iter::repeat(&sender).cloned()) {
                scope.spawn(move |_| _ = sender.send((at, run(at))));
            }
            here.into_iter().for_each(|at| _ = sender.send((at, run(at))));
            if running == 0 {
                return;
            }
            for (at, output) in finished.recv().into_iter().chain(finished.try_iter()) {
                end = if is_fatal(at, &output) { end.min(at) } else { end };
                (outputs[at], running) = (Some(output), running - 1);
            }
        }
    });
    outputs
}
