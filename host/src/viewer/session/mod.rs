//! The thread that runs a viewed simulation.

mod orders;
mod reporting;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use myriad::{Error, ModelCompiler, ModelFiles, Result, Runtime};

use super::branches::Branches;
use super::messages::{Order, Report};
use super::pace::Pace;
use crate::picture::{Photographer, Pick, Stage};
use crate::steering::{ModelText, Opened, Steered};
use crate::terminal;

const FIRST_SPEED: f64 = 30.0;
const FRAME: Duration = Duration::from_millis(15);
const BETWEEN_LOOKS_AT_FILES: Duration = Duration::from_millis(200);

/// A session holds this, shared, while it takes or probes a frame. wgpu cannot resize a surface then.
pub type Gate = Arc<RwLock<()>>;
type Mailbox = Arc<Mutex<Option<Report>>>;

fn open(mailbox: &Mailbox) -> MutexGuard<'_, Option<Report>> {
    mailbox.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A window's end of a session. Dropping it ends the session, after any file that is being saved.
pub struct Remote {
    orders: Option<Sender<Order>>,
    pub orders_sent: u64,
    mailbox: Mailbox,
    thread: Option<JoinHandle<()>>,
}

impl Remote {
    pub fn send(&mut self, order: Order) {
        self.orders_sent += 1;
        // A session that has ended is noticed by `has_ended`.
        if let Some(orders) = &self.orders {
            let _ = orders.send(order);
        }
    }

    pub fn take_report(&self) -> Option<Report> {
        open(&self.mailbox).take()
    }

    pub fn has_ended(&self) -> bool {
        self.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        self.orders = None;
        // A panic has printed itself.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// The files of a model that may be edited.
struct Watched {
    path: PathBuf,
    compiler: ModelCompiler,
    /// What the first edit is compared with, until the compiler has seen it.
    first: Option<ModelFiles>,
    /// As they were last read, or why they could not be.
    seen: std::result::Result<ModelText, String>,
    next_look: Instant,
}

pub struct Session {
    runtime: Runtime,
    stage: Stage,
    gate: Gate,
    run: Steered,
    watched: Option<Watched>,
    branches: Branches,
    photographer: Photographer,
    pace: Pace,
    /// A tick to reach as fast as it can.
    goal: Option<u32>,
    /// Values that a run under way cannot take, or would not read.
    waiting: BTreeMap<String, String>,
    /// The layers that the user has shown or hidden.
    shown: BTreeMap<String, bool>,
    pick: Option<Pick>,
    /// What stands from one report to the next.
    report: Report,
    is_news: bool,
    next_report: Instant,
}

impl Session {
    pub fn new(stage: &Stage, runtime: &Runtime, gate: &Gate, opened: Opened) -> Result<Self> {
        let Opened { run, folder, last_tick } = opened;
        let mut session = Self {
            runtime: runtime.clone(),
            stage: stage.clone(),
            gate: gate.clone(),
            run,
            watched: None,
            branches: Branches::new(&[], 0),
            photographer: Photographer::new(stage, true),
            pace: Pace::new(),
            goal: None,
            waiting: BTreeMap::new(),
            shown: BTreeMap::new(),
            pick: None,
            report: Report::default(),
            is_news: true,
            next_report: Instant::now(),
        };
        session.report.settings.speed = Some(FIRST_SPEED);
        session.watch(folder);
        session.begin_run(last_tick).map(|()| session)
    }

    /// Goes on in a thread of its own, which calls `wake` whenever there is a report.
    pub fn spawn(self, wake: impl Fn() + Send + 'static) -> Result<Remote> {
        let ((orders, inbox), mailbox) = (mpsc::channel(), Mailbox::default());
        let outbox = mailbox.clone();
        let thread = std::thread::Builder::new().name("session".into()).stack_size(64 << 20);
        let thread = thread
            .spawn(move || self.serve(&inbox, &outbox, wake))
            .map_err(|error| Error::internal(format!("cannot start a thread: {error}")))?;
        Ok(Remote { orders: Some(orders), orders_sent: 0, mailbox, thread: Some(thread) })
    }

    fn is_running(&self) -> bool {
        self.report.settings.is_playing || self.goal.is_some()
    }

    fn speed(&self) -> Option<f64> {
        self.report.settings.speed.filter(|_| self.goal.is_none())
    }

    fn serve(mut self, inbox: &Receiver<Order>, outbox: &Mailbox, wake: impl Fn()) {
        loop {
            // A window that takes no reports, such as one that is minimised, is made none.
            let is_wanted = Instant::now() >= self.next_report && open(outbox).is_none();
            if self.is_news && (is_wanted || !self.is_running()) {
                let began = Instant::now();
                self.attempt(true, Self::refresh_report);
                *open(outbox) = Some(self.report.clone());
                // Reports take at most half of the time.
                (self.is_news, self.next_report) = (false, began + FRAME.max(2 * began.elapsed()));
                wake();
            }
            let waits = [
                self.is_running().then(|| self.pace.wait(self.speed())),
                self.is_news.then_some(FRAME / 4),
                self.watched
                    .as_ref()
                    .map(|own| own.next_look.saturating_duration_since(Instant::now())),
            ];
            match inbox.recv_timeout(waits.into_iter().flatten().min().unwrap_or(Duration::MAX)) {
                Ok(first) => self.obey_all([first].into_iter().chain(inbox.try_iter()).collect()),
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {}
            }
            self.look_at_files();
            if self.is_running() && self.pace.wait(self.speed()).is_zero() {
                self.attempt(false, Self::advance);
            }
        }
    }

    /// Does some work. If it fails, the run pauses and the window says why.
    fn attempt(&mut self, draws: bool, work: impl FnOnce(&mut Self) -> Result<()>) {
        let gate = self.gate.clone();
        let _busy = draws.then(|| gate.read());
        if let Err(error) = work(self) {
            self.report.error = Some(terminal::as_plain_text(&error));
            (self.report.settings.is_playing, self.goal) = (false, None);
        }
        self.is_news = true;
    }

    fn advance(&mut self) -> Result<()> {
        let (began, tick, speed) = (Instant::now(), self.run.tick(), self.speed());
        let to_goal = self.goal.map_or(u32::MAX, |goal| goal.saturating_sub(tick));
        if to_goal > 0 && !self.run.simulation().has_ended() {
            let to_sample = self.branches.own().ticks_to_sample(tick).max(1);
            let advanced = self.run.advance(self.pace.ticks_due(speed).min(to_goal).min(to_sample));
            self.note_tick().and(advanced)?;
            self.pace.note(self.run.tick() - tick, began.elapsed(), speed);
        }
        let has_ended = self.run.simulation().has_ended();
        self.goal = self.goal.filter(|goal| *goal > self.run.tick() && !has_ended);
        self.report.settings.is_playing &= !has_ended;
        Ok(())
    }

    fn note_tick(&mut self) -> Result<()> {
        let (tick, branch) = (self.run.tick(), self.branches.own_mut());
        branch.last_tick = branch.last_tick.max(tick);
        if branch.ticks_to_sample(tick) == 0 {
            let simulation = self.run.simulation();
            let values = simulation.measure()?.worlds.swap_remove(0);
            let metrics = simulation.model().metric_names().zip(values);
            branch.sample(tick, metrics.filter_map(|(name, value)| Some((name, value.number()?))));
        }
        Ok(())
    }

    /// Forgets all about the run before this one.
    fn begin_run(&mut self, last_tick: Option<u32>) -> Result<()> {
        self.branches = Branches::new(self.run.actions(), last_tick.unwrap_or_default());
        self.photographer.forget_scales();
        self.waiting.clear();
        (self.goal, self.pick, self.report.times) = (None, None, None);
        self.report.runs += 1;
        self.note_tick()
    }

    fn watch(&mut self, path: Option<PathBuf>) {
        self.report.broken_edit = None;
        self.watched = path.and_then(|path| {
            let files = ModelFiles::find(&path).ok()?;
            let (seen, compiler) = (Ok(ModelText::of(&files)), ModelCompiler::default());
            Some(Watched { path, compiler, first: Some(files), seen, next_look: Instant::now() })
        });
    }

    /// Editors save in so many ways that only the text itself can be trusted to show a change.
    fn look_at_files(&mut self) {
        let Some(watched) = self.watched.as_mut().filter(|own| Instant::now() >= own.next_look)
        else {
            return;
        };
        watched.next_look = Instant::now() + BETWEEN_LOOKS_AT_FILES;
        let _ = watched.first.take().map(|files| watched.compiler.compile(files));
        let files = ModelFiles::find(&watched.path);
        let seen = files.as_ref().map(ModelText::of).map_err(Error::to_string);
        if seen == watched.seen {
            return;
        }
        watched.seen = seen;
        let compiled = files.and_then(|files| watched.compiler.compile(files));
        let changed = watched.compiler.changed_systems().join(", ");
        self.attempt(false, |own| {
            let reloaded = compiled.and_then(|model| own.reload(&model, &changed));
            own.report.broken_edit = reloaded.err().map(|error| terminal::as_plain_text(&error));
            Ok(())
        });
    }
}
