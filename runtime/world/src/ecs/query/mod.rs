//! Queries: the rows that have some components, one at a time or a chunk at a time.

mod cursor;
mod fetch;
mod lane;
mod piece;
mod scan;

use std::marker::PhantomData;
use std::panic::resume_unwind;

pub use fetch::{Entities, Fetch, FetchChunk};
use myriad_kernel::{Code, Error, Result};
use piece::{Chunk, Piece};
use rayon::prelude::*;
use scan::{Presence, Scan, Term};

use super::context::{Context, Row};
use super::registry::Key;
use super::system::Filters;
use super::view::View;
use super::{Component, Entity, World};

/// Whom a query is for.
enum Asker<'q, 'w> {
    World(&'q mut World),
    System(&'q mut Context<'w>),
    Reader(&'q View<'w>),
}

/// The rows that have the components `Q`, and pass some filters. They come by kind, in canonical
/// order, and then by row.
///
/// `Q` is `&C`, `&mut C`, an `Option` of either, [`Entity`], or a tuple of those. A float that is
/// written is flushed as a kernel's is, and one that is not finite is an error.
#[must_use = "a query does nothing until it is run"]
pub struct Query<'q, 'w, Q> {
    asker: Asker<'q, 'w>,
    terms: Vec<Term>,
    since: Option<u32>,
    fetched: PhantomData<fn() -> Q>,
}

impl World {
    /// The entities, or the cells, that have some components.
    pub fn query<Q: Fetch>(&mut self) -> Query<'_, '_, Q> {
        Query::new(Asker::World(self))
    }

    /// The entities that have gained or changed any component of a dirty channel since a
    /// [`World::mark`], by ascending id.
    pub fn dirty(&mut self, channel: &str, mark: u32) -> Result<Vec<Entity>> {
        let channels = || {
            self.registry.iter().flat_map(|(_, label)| {
                label.definition.metadata.channels.iter().map(move |own| (&**own, label.name()))
            })
        };
        let members =
            channels().filter(|(own, _)| *own == channel).map(|(_, name)| Key::from(name));
        let members: Vec<Key> = members.collect();
        if members.is_empty() {
            let message = format!("no component that the world knows has the channel `{channel}`");
            return Err(Error::new(Code::UnknownName, message)
                .suggest(channel, channels().map(|(own, _)| own)));
        }
        let mut entities = Vec::new();
        for key in members {
            entities.extend(self.query::<()>().changed_key(key).since(mark).entities()?);
        }
        entities.retain(|entity| *entity != Entity::NONE);
        entities.sort_unstable();
        entities.dedup();
        Ok(entities)
    }
}

macro_rules! filters {
    ($($(#[$doc:meta])* $typed:ident, $keyed:ident: $set:expr;)*) => {$(
        $(#[$doc])*
        pub fn $typed<C: Component>(self) -> Self {
            self.$keyed(Key::of::<C>())
        }

        #[doc = concat!("As [`Query::", stringify!($typed), "`], by name.")]
        pub fn $keyed(mut self, key: impl Into<Key>) -> Self {
            self.terms.push(Term::filter(key.into(), $set));
            self
        }
    )*};
}

impl<'q, 'w, Q: Fetch> Query<'q, 'w, Q> {
    fn new(asker: Asker<'q, 'w>) -> Self {
        let mut terms = Vec::new();
        Q::terms(&mut terms);
        Self { asker, terms, since: None, fetched: PhantomData }
    }

    pub(super) fn of_context(context: &'q mut Context<'w>) -> Self {
        Self::new(Asker::System(context))
    }

    pub(super) fn of_view(view: &'q View<'w>) -> Self {
        Self::new(Asker::Reader(view))
    }

    filters! {
        /// Only rows that have a component, tag or kind.
        with, with_key: (Presence::Required, [false; 2]);
        /// Only rows that lack it.
        without, without_key: (Presence::Absent, [false; 2]);
        /// Only rows that have gained it since the system last ran.
        added, added_key: (Presence::Required, [true, false]);
        /// Only rows that have gained it, or in which its bits have changed, since the system last ran.
        changed, changed_key: (Presence::Required, [false, true]);
    }

    pub(super) fn filtered(self, filters: &Filters) -> Self {
        let lists = [
            (&filters.with, Self::with_key as fn(Self, Key) -> Self),
            (&filters.without, Self::without_key),
            (&filters.added, Self::added_key),
            (&filters.changed, Self::changed_key),
        ];
        lists.into_iter().fold(self, |query, (keys, add)| keys.iter().cloned().fold(query, add))
    }

    /// Has `added` and `changed` count from a [`World::mark`].
    pub fn since(mut self, mark: u32) -> Self {
        self.since = Some(mark);
        self
    }

    /// Calls `visit` on each row in turn.
    #[inline]
    pub fn each(self, mut visit: impl FnMut(Q::Item<'_>)) -> Result<()> {
        self.in_turn(Form::Items, &mut |chunk| chunk.each::<Q>(|_, item| visit(item)))
    }

    /// As [`Query::each`], with a [`Row`] for commands, draws and other entities.
    #[inline]
    pub fn each_row(self, mut visit: impl FnMut(Q::Item<'_>, &mut Row)) -> Result<()> {
        self.in_turn(Form::Rows, &mut |chunk| chunk.each::<Q>(|row, item| visit(item, row)))
    }

    /// As [`Query::each_row`], on all the runtime's threads.
    #[inline]
    pub fn par_each(self, visit: impl Fn(Q::Item<'_>, &mut Row) + Sync) -> Result<()> {
        self.in_parallel(Form::Rows, &|chunk| chunk.each::<Q>(|row, item| visit(item, row)))
    }

    /// Calls `visit` on each run of up to 1,024 rows, with a slice for each scalar.
    #[inline]
    pub fn chunks(self, mut visit: impl FnMut(Q::Chunk<'_>)) -> Result<()>
    where
        Q: FetchChunk,
    {
        self.in_turn(Form::Chunks, &mut |chunk| chunk.runs::<Q>(&mut visit))
    }

    /// As [`Query::chunks`], on all the runtime's threads.
    #[inline]
    pub fn par_chunks(self, visit: impl Fn(Q::Chunk<'_>) + Sync) -> Result<()>
    where
        Q: FetchChunk,
    {
        self.in_parallel(Form::Chunks, &|chunk| chunk.runs::<Q>(&visit))
    }

    /// How many rows there are.
    pub fn count(self) -> Result<usize> {
        let mut count = 0;
        self.in_turn(Form::Items, &mut |chunk| count += chunk.count()).map(|()| count)
    }

    /// Their ids, in order.
    pub fn entities(self) -> Result<Vec<Entity>> {
        let mut entities = Vec::new();
        self.in_turn(Form::Items, &mut |chunk| {
            chunk.each::<()>(|row, ()| entities.push(row.entity()))
        })
        .map(|()| entities)
    }

    fn in_turn(self, form: Form, body: &mut dyn FnMut(Chunk)) -> Result<()> {
        run(self.asker, self.terms, self.since, form, false, &mut |pieces| {
            _ = pieces.iter_mut().all(|piece| piece.run(body))
        })
    }

    fn in_parallel(self, form: Form, body: &(dyn Fn(Chunk) + Sync)) -> Result<()> {
        run(self.asker, self.terms, self.since, form, true, &mut |pieces| {
            let run = |piece: &mut Piece| _ = piece.run(&mut |chunk| body(chunk));
            match pieces.first().map(|piece| piece.scan).filter(|scan| scan.is_shared) {
                Some(scan) => {
                    scan.view.pool.install(|| pieces.par_iter_mut().with_max_len(1).for_each(run))
                }
                None => pieces.iter_mut().for_each(run),
            }
        })
    }
}

/// What a query reads, and what it writes.
pub(super) fn access<Q: Fetch>() -> (Vec<Key>, Vec<Key>) {
    let mut terms = Vec::new();
    Q::terms(&mut terms);
    let keys = |is_written| {
        terms
            .iter()
            .filter(|term| term.is_written == is_written)
            .map(|term| term.key.clone())
            .collect()
    };
    (keys(false), keys(true))
}

/// How the user's code is given the rows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Items,
    /// With a [`Row`], through which it can read anything.
    Rows,
    Chunks,
}

/// Runs a query, whose `work` is given all its pieces.
fn run(
    asker: Asker,
    mut terms: Vec<Term>,
    since: Option<u32>,
    form: Form,
    is_parallel: bool,
    work: &mut dyn FnMut(&mut [Piece]),
) -> Result<()> {
    let mut scan = |view: &View, terms: &mut Vec<Term>, is_undone| {
        Scan::new(view, terms, since.or(view.since), form == Form::Chunks, is_parallel, is_undone)?
            .run(work)
    };
    match asker {
        Asker::System(context) => {
            let done = scan(&context.view, &mut terms, false)?;
            context.commands.append(done.commands);
            context.writes.append(done.writes);
            done.panic.map_or(done.error.map_or(Ok(()), Err), |panic| resume_unwind(panic))
        }
        Asker::Reader(view) => {
            let refuse = || {
                Err(Error::new(
                    Code::SystemAccess,
                    format!("`{}` would change the world in a `scan`, which only reads", view.name),
                )
                .help("use `query`"))
            };
            if terms.iter().any(|term| term.is_written) {
                return refuse();
            }
            let done = scan(view, &mut terms, false)?;
            if let Some(panic) = done.panic {
                resume_unwind(panic)
            }
            done.error.map_or_else(|| if done.commands.is_empty() { Ok(()) } else { refuse() }, Err)
        }
        Asker::World(world) => {
            world.fetch_for_query(terms.iter().map(|term| &term.key), form == Form::Rows)?;
            let mut context = Context::new(world.own_view(form == Form::Rows));
            let done = scan(&context.view, &mut terms, true)?;
            context.writes = done.writes;
            context.hold_back_writes();
            let (writes, is_whole) = (context.writes, done.error.is_none() && done.panic.is_none());
            let applied = world
                .apply_of_query(writes, if is_whole { done.commands } else { Default::default() });
            done.panic.map_or(done.error.map_or(applied, Err), |panic| resume_unwind(panic))
        }
    }
}
