//! Systems, in Rust or in WGSL, and what they declare.

use std::sync::{Arc, Mutex};

use fragile::Fragile;
use myriad_kernel::{Code, Error, Result};

use super::context::{Context, Row};
use super::query::Fetch;
use super::registry::Key;
use super::{Component, World};
use crate::model::policy::{Budget, Class, Mode, OnFailure};

type Run = dyn FnMut(&mut Context) -> Result<()>;
type RunAnywhere = dyn FnMut(&mut Context) -> Result<()> + Send;
type RunAtOnce = dyn FnMut(&mut World) -> Result<()> + Send;
type RunEach = dyn Fn(&mut Context, &Filters) -> Result<()> + Send;

pub(super) enum Body {
    Anywhere(Box<RunAnywhere>),
    Each(Box<RunEach>),
    MainThread(ThreadBound),
    Immediate(Box<RunAtOnce>),
}

/// A closure that only the thread which made it may run.
pub(super) struct ThreadBound(Option<Fragile<Box<Run>>>);

impl ThreadBound {
    pub fn run(&mut self, context: &mut Context) -> Result<()> {
        let elsewhere = || {
            Error::new(
                Code::SystemAccess,
                "it is a main-thread system, and the world has moved to another thread",
            )
            .help("step the world on the thread that made the system")
        };
        self.0.as_mut().and_then(|own| own.try_get_mut().ok()).ok_or_else(elsewhere)?(context)
    }
}

/// No other thread may drop it either, so there it is leaked.
impl Drop for ThreadBound {
    fn drop(&mut self) {
        std::mem::forget(self.0.take_if(|own| !own.is_valid()));
    }
}

#[derive(Clone, Default)]
pub(super) struct Filters {
    pub with: Vec<Key>,
    pub without: Vec<Key>,
    pub added: Vec<Key>,
    pub changed: Vec<Key>,
}

/// Something that runs in each tick. Systems run by stage, then by order, then by name.
#[derive(Clone, Default)]
#[must_use = "a system does nothing until it is added to a plugin or a world"]
pub struct System {
    pub(super) name: String,
    /// `None` for WGSL.
    pub(super) body: Option<Arc<Mutex<Body>>>,
    pub(super) function: Option<String>,
    pub(super) mode: Mode,
    pub(super) is_main_thread: bool,
    /// Whether its filters choose its rows.
    pub(super) has_rows: bool,
    pub(super) filters: Filters,
    pub(super) optional: Vec<Key>,
    pub(super) reads: Vec<Key>,
    pub(super) writes: Vec<Key>,
    pub(super) edits: Vec<Key>,
    pub(super) emits: Vec<Key>,
    pub(super) receives: Vec<Key>,
    pub(super) tracks: Vec<Key>,
    pub(super) edits_entities: bool,
    pub(super) stage: Option<String>,
    pub(super) order: i64,
    pub(super) before: Vec<String>,
    pub(super) after: Vec<String>,
    pub(super) together: Option<String>,
    pub(super) clock: Option<String>,
    pub(super) defers: bool,
    pub(super) class: Class,
    pub(super) budget: Budget,
    pub(super) on_failure: OnFailure,
}

/// Builder methods that add a component to a list, by type and by name.
macro_rules! key_lists {
    ($($(#[$doc:meta])* $typed:ident, $keyed:ident: $($list:ident).+;)*) => {$(
        $(#[$doc])*
        pub fn $typed<C: Component>(self) -> Self {
            self.$keyed(Key::of::<C>())
        }

        #[doc = concat!("As [`Self::", stringify!($typed), "`], by name.")]
        pub fn $keyed(mut self, key: impl Into<Key>) -> Self {
            self.$($list).+.push(key.into());
            self
        }
    )*};
}
pub(super) use key_lists;

impl System {
    fn in_rust(name: &str, body: Body) -> Self {
        Self { name: name.into(), body: Some(Arc::new(Mutex::new(body))), ..Self::default() }
    }

    /// A system that may touch what it goes on to declare.
    ///
    /// To recover or to rewind, a world runs ticks again. So a canonical system must keep its
    /// state in the world, and take what comes from outside from there too.
    pub fn new(name: &str, run: impl FnMut(&mut Context) -> Result<()> + Send + 'static) -> Self {
        Self::in_rust(name, Body::Anywhere(Box::new(run)))
    }

    /// A system that runs on each row of a query, on all threads. `Q` declares its access.
    pub fn each<Q: Fetch + 'static>(
        name: &str,
        visit: impl Fn(Q::Item<'_>, &mut Row) + Send + Sync + 'static,
    ) -> Self {
        let run = move |context: &mut Context, filters: &Filters| {
            context.query::<Q>().filtered(filters).par_each(&visit)
        };
        let (reads, writes) = super::query::access::<Q>();
        Self { reads, writes, has_rows: true, ..Self::in_rust(name, Body::Each(Box::new(run))) }
    }

    /// As [`System::new`], but it always runs on the thread that steps the world, so it need not be `Send`.
    pub fn main_thread(name: &str, run: impl FnMut(&mut Context) -> Result<()> + 'static) -> Self {
        let body = Body::MainThread(ThreadBound(Some(Fragile::new(Box::new(run)))));
        Self { is_main_thread: true, ..Self::in_rust(name, body) }
    }

    /// A system that has the world itself, and whose changes apply at once. It runs alone, on the
    /// thread that steps the world.
    pub fn immediate(
        name: &str,
        run: impl FnMut(&mut World) -> Result<()> + Send + 'static,
    ) -> Self {
        Self {
            mode: Mode::Immediate,
            is_main_thread: true,
            ..Self::in_rust(name, Body::Immediate(Box::new(run)))
        }
    }

    /// The function of this name, in the WGSL of any plugin. Its signature declares its access.
    pub fn wgsl(name: &str) -> Self {
        Self { name: name.into(), has_rows: true, ..Self::default() }
    }

    /// Has a WGSL system run a function of another name.
    pub fn function(self, function: &str) -> Self {
        Self { function: Some(function.into()), ..self }
    }

    /// It runs alone, and may touch everything. Its commands still wait for its barrier.
    pub fn exclusive(self) -> Self {
        Self { mode: self.mode.max(Mode::Exclusive), ..self }
    }

    key_lists! {
        /// It reads a component, a resource or interned content, or filters by it.
        reads, reads_key: reads;
        /// It writes a component or a resource in place, and reads it.
        writes, writes_key: writes;
        /// It inserts, sets or removes a component, or sets a resource, by command.
        edits, edits_key: edits;
        /// It sends an event.
        emits, emits_key: emits;
        /// It receives an event: each one once, however seldom it runs.
        receives, receives_key: receives;
        /// Its queries ask what has been added or changed since it last ran. It also reads it.
        tracks, tracks_key: tracks;
        /// It runs only on rows that have a component, tag or kind.
        with, with_key: filters.with;
        /// It runs only on rows that lack it.
        without, without_key: filters.without;
        /// It runs only on rows that have gained it since it last ran.
        added, added_key: filters.added;
        /// It runs only on rows that have gained it, or in which its bits have changed, since it last ran.
        changed, changed_key: filters.changed;
        /// A WGSL system also runs on rows that lack this parameter, which is then zero.
        optional, optional_key: optional;
    }

    /// It spawns or despawns, by command.
    pub fn spawns(self) -> Self {
        Self { edits_entities: true, ..self }
    }

    /// The same as [`System::spawns`].
    pub fn despawns(self) -> Self {
        self.spawns()
    }

    /// Its stage: by default `update`, of `first`, `pre_update`, `update`, `post_update` and `last`.
    pub fn stage(self, stage: &str) -> Self {
        Self { stage: Some(stage.into()), ..self }
    }

    /// Its place within its stage: by default 0.
    pub fn order(self, order: i64) -> Self {
        Self { order, ..self }
    }

    /// It must run before another system, whatever the stages say.
    pub fn before(mut self, system: &str) -> Self {
        self.before.push(system.into());
        self
    }

    /// It must run after another system, whatever the stages say.
    pub fn after(mut self, system: &str) -> Self {
        self.after.push(system.into());
        self
    }

    /// It shares a starting view and a barrier with the others of a group.
    pub fn together(self, group: &str) -> Self {
        Self { together: Some(group.into()), ..self }
    }

    /// It runs only in the ticks in which a [`super::Clock`] pulses.
    pub fn clock(self, clock: &str) -> Self {
        Self { clock: Some(clock.into()), ..self }
    }

    /// Its commands wait for the end of the tick.
    pub fn deferred(self) -> Self {
        Self { defers: true, ..self }
    }

    /// It is only for show, and can change nothing canonical. A replay leaves it out.
    pub fn presentation(self) -> Self {
        Self { class: Class::Presentation, ..self }
    }

    /// How much work it may do.
    pub fn budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// What follows when it fails.
    pub fn on_failure(self, on_failure: OnFailure) -> Self {
        Self { on_failure, ..self }
    }

    pub(super) fn filter_keys(&self) -> impl Iterator<Item = &Key> {
        let Filters { with, without, added, changed } = &self.filters;
        [with, without, added, changed].into_iter().flatten()
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &Key> {
        let lists = [
            &self.optional,
            &self.reads,
            &self.writes,
            &self.edits,
            &self.emits,
            &self.receives,
            &self.tracks,
        ];
        lists.into_iter().flatten().chain(self.filter_keys())
    }

    /// Refuses a declaration that would mean nothing for this sort of system.
    pub(super) fn check(&self) -> Result<()> {
        let declares = self.edits_entities
            || self.mode != Mode::Shared
            || [&self.reads, &self.writes, &self.edits, &self.emits, &self.receives, &self.tracks]
                .iter()
                .any(|list| !list.is_empty());
        let (why, help) = match self.body {
            None if declares => ("is WGSL, whose signature is its access", "give it only filters"),
            Some(_) if self.function.is_some() || !self.optional.is_empty() => {
                ("is Rust, and has `function` or `optional`", "ask for an `Option` in its query")
            }
            Some(_) if !self.has_rows && self.filter_keys().next().is_some() => (
                "has no rows of its own to filter",
                "filter its queries, and declare `reads` or `tracks`",
            ),
            Some(_)
                if self.mode == Mode::Immediate
                    && !(self.receives.is_empty() && self.tracks.is_empty()) =>
            {
                (
                    "is immediate, and has no `Context` to receive or track with",
                    "make it an exclusive system",
                )
            }
            _ => return Ok(()),
        };
        Err(Error::new(Code::Signature, format!("`{}` {why}", self.name)).help(help))
    }
}

impl std::fmt::Debug for System {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("System").field(&self.name).finish()
    }
}
