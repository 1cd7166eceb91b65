//! The world itself, and the machine that it runs on.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::Arc;

use myriad_kernel::{Code, Error, Result};
use rayon::ThreadPool;
use rustc_hash::FxHashMap;

use super::blueprint::Blueprint;
use super::digesting::Hashes;
use super::engine::Engine;
use super::events::Channel;
use super::past::Past;
use super::permit::Permit;
use super::registry::{LabelId, Registry};
use super::run::Installed;
use super::spawn::Landing;
use super::store::{Store, WORLD};
use super::view::View;
use super::{Commands, Plugin, Receipt, content};
use crate::authority::pace::Pace;
use crate::compiled::Model;
use crate::executor::{Backend, Traffic};
use crate::explain::Explanation;
use crate::health::Health;
use crate::model::Parameters;
use crate::model::bookkeeping::CHANGE_TICK;
use crate::planner::stream_hash;
use crate::snapshot::Migrated;
use crate::trace::Tracer;
use crate::{Limits, Start};

/// A device with its threads. A `Runtime` is one.
pub trait Machine: Send {
    /// What runs a model's kernels.
    fn backend(&self, model: &Model) -> Result<Arc<dyn Backend>>;

    /// Its threads.
    fn pool(&self) -> Arc<ThreadPool>;

    /// What a world may take.
    fn limits(&self) -> Limits;

    /// Moves to another device if `error` is this one's own failure, and otherwise gives it back.
    fn fall_back(&mut self, error: Error, tick: u32) -> Result<()>;

    /// What it has had to do about failures.
    fn notices(&self) -> &[String];
}

/// Entities, resources and systems, in Rust and in WGSL. Its results depend on neither the device
/// nor the number of threads.
pub struct World {
    pub(super) machine: Box<dyn Machine>,
    pub(super) pool: Arc<ThreadPool>,
    pub(super) start: Start,
    pub(super) registry: Registry,
    pub(super) store: Store,
    pub(super) past: Past,
    pub(super) ledger: Option<myriad_ledger::Ledger>,
    /// The migrations that it has been through.
    pub(super) migrated: Vec<Migrated>,

    pub(super) blueprint: Blueprint,
    /// `None` until a plugin is added.
    pub(super) model: Option<Model>,
    /// Whether a table has been made or widened since the model was.
    pub(super) is_plan_stale: bool,
    pub(super) installed: Arc<[Option<Installed>]>,
    /// The labels that hooks or observers wait for, by name.
    pub(super) reactive: Vec<LabelId>,

    pub(super) engine: Option<Engine>,
    pub(super) pace: Pace,
    pub(super) is_ticking: bool,
    pub(super) is_replay: bool,
    /// Whether a device has flagged a fault that only the reference can explain.
    pub(super) is_fault_unexplained: bool,
    pub(super) is_on_reference: bool,
    /// A tick that a recovery has failed to reach. The store is empty until it does.
    pub(super) owed_tick: Option<u32>,
    /// The commands for the next sync point, and for the end of the tick, each under its place.
    pub(super) waiting: Vec<((bool, usize), Commands)>,
    pub(super) deferred: Vec<((bool, usize), Commands)>,

    pub(super) receipts: Vec<Receipt>,
    pub(super) failures: Vec<Error>,
    /// The events that the host listens for, and those of ticks that may yet be rejected.
    pub(super) outbox: BTreeMap<LabelId, Channel>,
    pub(super) uncommitted: BTreeMap<LabelId, Channel>,
    pub(super) tracer: Option<Tracer>,
    /// What the steps of a tick had taken, when they began to be timed.
    pub(super) timed_from: Option<Vec<f64>>,
    /// How many rows the host has moved.
    pub(super) moves: u64,
    /// That of the executors that are gone.
    past_traffic: Traffic,

    // What follows only saves time.
    pub(super) hashes: Hashes,
    pub(super) interned: content::Index,
    pub(super) landings: FxHashMap<TypeId, Option<Arc<Landing>>>,
    pub(super) last_landing: (TypeId, Option<Arc<Landing>>),
    pub(super) last_spawned: Option<(Vec<LabelId>, usize)>,
    pub(super) own_source: Arc<str>,
    pub(super) spare_words: Vec<u32>,
    pub(super) spare_parts: Vec<usize>,
}

impl World {
    /// An empty world, with the seed 1.
    pub fn new(machine: impl Into<Box<dyn Machine>>) -> Result<Self> {
        Self::empty(machine.into(), 1)
    }

    /// A world with a plugin, whose models are set up as they would be alone with this seed.
    pub fn with(
        machine: impl Into<Box<dyn Machine>>,
        plugin: impl Into<Plugin>,
        seed: u64,
    ) -> Result<Self> {
        let mut world = Self::empty(machine.into(), seed)?;
        world.install(plugin.into(), true)?;
        world.found().map(|()| world)
    }

    pub(super) fn empty(machine: Box<dyn Machine>, seed: u64) -> Result<Self> {
        Ok(Self {
            pool: machine.pool(),
            machine,
            start: Start { seed, parameters: Parameters::default() },
            store: Store::new()?,
            migrated: Vec::new(),
            ledger: None,
            model: None,
            is_plan_stale: false,
            engine: None,
            pace: Pace::from_shortest(32),
            is_ticking: false,
            is_replay: false,
            is_fault_unexplained: false,
            is_on_reference: false,
            owed_tick: None,
            tracer: None,
            timed_from: None,
            moves: 0,
            last_landing: Self::no_landing(),
            last_spawned: None,
            own_source: "the host".into(),
            registry: Default::default(),
            past: Default::default(),
            blueprint: Default::default(),
            installed: Default::default(),
            reactive: Default::default(),
            waiting: Default::default(),
            deferred: Default::default(),
            receipts: Default::default(),
            failures: Default::default(),
            outbox: Default::default(),
            uncommitted: Default::default(),
            past_traffic: Default::default(),
            hashes: Default::default(),
            interned: Default::default(),
            landings: Default::default(),
            spare_words: Default::default(),
            spare_parts: Default::default(),
        })
    }

    pub(super) fn no_landing() -> (TypeId, Option<Arc<Landing>>) {
        (TypeId::of::<Self>(), None)
    }

    /// How many ticks have run.
    pub fn tick(&self) -> u32 {
        self.store.tick
    }

    /// How many entities it has. Cells are not entities.
    pub fn entities(&self) -> u64 {
        self.store.entities()
    }

    /// Its seed and parameters.
    pub fn start(&self) -> &Start {
        &self.start
    }

    /// Changes a parameter from now on.
    pub fn set_parameter(&mut self, name: &str, value: impl ToString) -> Result<()> {
        let mut start = self.start.clone();
        start.parameters.set(name, value).and_then(|()| self.set_start(start))
    }

    /// Changes the seed and the parameters from now on.
    pub fn set_start(&mut self, start: Start) -> Result<()> {
        if start.parameters.files().choices() != self.start.parameters.files().choices() {
            let message = "a `World` reads its inputs only when it is made";
            return Err(Error::new(Code::Parameter, message).help("give it to `Plugin::set`"));
        }
        self.model()?.check_change(&self.start.parameters, &start.parameters)?;
        self.change_start(start)
    }

    /// Changes the seed from now on.
    pub fn set_seed(&mut self, seed: u64) -> Result<()> {
        self.change_start(Start { seed, ..self.start.clone() })
    }

    pub(super) fn change_start(&mut self, start: Start) -> Result<()> {
        if let Some(model) = self.model.clone().filter(|_| self.engine.is_some()) {
            let found = |start: &Start| {
                model.constants().found(model.declarations(), start.seed, &start.parameters)
            };
            let ((_, before), (constants, after)) = (found(&self.start)?, found(&start)?);
            // A space's index may need another size.
            if before != after {
                self.leave_device()?;
            }
            self.engine.iter_mut().for_each(|engine| engine.constants.clone_from(&constants));
        }
        (self.start, self.past.is_start_changed) = (start, true);
        Ok(())
    }

    /// Goes on on another device. After an error it is where it was.
    pub fn move_to(&mut self, machine: impl Into<Box<dyn Machine>>) -> Result<()> {
        self.refuse_within_tick("move")?;
        let machine = machine.into();
        self.model
            .iter()
            .filter(|_| self.blueprint.has_kernels())
            .try_for_each(|model| machine.backend(model).map(drop))?;
        self.leave_device()?;
        (self.pool, self.machine) = (machine.pool(), machine);
        Ok(())
    }

    /// What it has had to do about a failing device.
    pub fn notices(&self) -> &[String] {
        self.machine.notices()
    }

    /// What the host's barriers did in the last tick, or else in the last call that had one.
    pub fn receipts(&self) -> &[Receipt] {
        &self.receipts
    }

    /// The errors of the Rust systems that failed in the last tick, and were allowed to.
    pub fn failures(&self) -> &[Error] {
        &self.failures
    }

    /// How each system that is allowed to fail has fared.
    pub fn health(&mut self) -> Result<Vec<Health>> {
        let model = self.model()?;
        self.fetch_row(WORLD, 0)?;
        Health::all(&model, |column| Ok(self.store.named_word(column).unwrap_or(0)))
    }

    /// How often a clock has pulsed.
    pub fn pulses(&mut self, clock: &str) -> Result<u32> {
        self.fetch_row(WORLD, 0).and_then(|()| self.store.pulses(clock))
    }

    /// Marks this moment, for [`super::Query::since`].
    pub fn mark(&mut self) -> Result<u32> {
        self.fetch_row(WORLD, 0)?;
        let (extra, next) =
            (self.add_extra(WORLD, CHANGE_TICK)?, next_change_tick(self.store.stamp(), true)?);
        self.store.change_tick = Some(extra);
        self.store.set_word(extra, next);
        Ok(next)
    }

    /// The model that its plugins, components and kinds come to.
    pub fn model(&mut self) -> Result<Model> {
        if self.model.is_none() {
            self.compile(&[])?;
        }
        if !self.is_ticking {
            self.keep_planned()?;
        }
        Ok(self.model.clone().expect("it has been compiled"))
    }

    /// Its schedule, and the reason for each cut in it.
    pub fn explain(&mut self) -> Result<Explanation> {
        Ok(Explanation::of(&self.model()?, self.pool.current_num_threads()))
    }

    /// Notes all that it does from now on with a tracer, or stops.
    pub fn trace(&mut self, tracer: Option<Tracer>) {
        self.tracer = tracer;
    }

    /// What it has cost so far to talk to a GPU.
    pub fn traffic(&self) -> Traffic {
        self.engine
            .iter()
            .fold(self.past_traffic, |all, engine| all + engine.batch.executor.traffic())
    }

    pub(super) fn drop_engine(&mut self) {
        self.past_traffic = self.traffic();
        self.engine = None;
    }

    /// The parts of a view that all systems share.
    pub(super) fn shared_view(&self) -> View<'_> {
        static EVERYTHING: Permit = Permit::EVERYTHING;
        View {
            store: &self.store,
            registry: &self.registry,
            pool: &self.pool,
            tracer: self.tracer.as_ref(),
            parameters: &self.start.parameters,
            name: &self.own_source,
            permit: &EVERYTHING,
            stream: [self.start.seed as u32, (self.start.seed >> 32) as u32, 0, 0],
            stamp: self.store.stamp(),
            since: None,
            budget: u32::MAX,
            spent: 0.into(),
            is_replay: self.is_replay,
        }
    }

    /// The view of a query outside any system, or in an immediate one, whose draws it has.
    pub(super) fn own_view(&self, has_rows: bool) -> View<'_> {
        let mut view = self.shared_view();
        view.stream[2] =
            if has_rows { stream_hash(&format!("system:{}", self.own_source)) } else { 0 };
        view
    }

    /// Applies what such a query has left.
    pub(super) fn apply_of_query(
        &mut self,
        writes: Commands,
        mut commands: Commands,
    ) -> Result<()> {
        if writes.is_empty() && commands.is_empty() {
            return Ok(());
        }
        let vetted = self.vet(&mut commands);
        let lists = [writes]
            .into_iter()
            .chain(vetted.is_ok().then_some(commands))
            .map(|list| list.named(&self.own_source));
        let receipt = self.barrier("a query", lists.collect())?;
        self.file_receipt(receipt);
        vetted
    }
}

pub(super) fn next_change_tick(now: u32, moves_on: bool) -> Result<u32> {
    let spent = || {
        Error::new(Code::Overflow, "the change tick is out of range")
            .help("have fewer systems ask for changes, or on a slower clock")
    };
    Some(now + u32::from(moves_on)).filter(|next| *next < u32::MAX).ok_or_else(spent)
}

impl std::fmt::Debug for World {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("World")
            .field("tick", &self.tick())
            .field("entities", &self.entities())
            .finish()
    }
}
