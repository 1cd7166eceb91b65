//! Finds the tables of a query, borrows their columns, and cuts them into pieces.

use std::any::Any;
use std::collections::VecDeque;

use atomic_refcell::{AtomicRef, AtomicRefMut};
use myriad_kernel::{Code, Error, Result};

use super::lane::{Holders, Lane, Loaned};
use super::piece::Piece;
use crate::ecs::context::log_write;
use crate::ecs::definition::Object;
use crate::ecs::permit::undeclared;
use crate::ecs::read::Held;
use crate::ecs::registry::{Key, Label, LabelId};
use crate::ecs::store::{Block, CHUNK_ROWS, Location, Role, SparseSet, Table};
use crate::ecs::view::View;
use crate::ecs::{Commands, Entity};

/// Fewer rows than this are not worth waking another thread for.
const LEAST_SHARED_ROWS: usize = 16 * CHUNK_ROWS;
const PIECES_PER_THREAD: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Presence {
    Required,
    Optional,
    Absent,
}

/// One component of a query.
#[doc(hidden)]
pub struct Term {
    pub(super) key: Key,
    pub(super) presence: Presence,
    pub(super) is_fetched: bool,
    pub(super) is_written: bool,
    /// Whether it must have been added, and whether it must have changed.
    pub(super) is_news: [bool; 2],
    /// `None` if the world has never met it.
    pub(super) label: Option<LabelId>,
}

impl Term {
    pub(super) fn fetch(key: Key, is_written: bool) -> Self {
        Self {
            key,
            presence: Presence::Required,
            is_fetched: true,
            is_written,
            is_news: [false; 2],
            label: None,
        }
    }

    pub(super) fn filter(key: Key, (presence, is_news): (Presence, [bool; 2])) -> Self {
        Self { presence, is_fetched: false, is_news, ..Self::fetch(key, false) }
    }

    fn needs_values(&self) -> bool {
        self.is_fetched || self.is_news != [false; 2]
    }
}

/// A query, ready to run.
pub(super) struct Scan<'s, 'w> {
    pub view: &'s View<'w>,
    pub terms: &'s [Term],
    pub since: u32,
    /// Whether runs must end where an optional component comes or goes.
    pub splits: bool,
    /// Whether a chunk in which something goes wrong is put back as it was.
    pub is_undone: bool,
    pub is_shared: bool,
    tables: Vec<usize>,
    piece_rows: usize,
}

/// What a query leaves.
#[derive(Default)]
pub(super) struct Done {
    pub commands: Commands,
    pub writes: Commands,
    pub error: Option<Error>,
    pub panic: Option<Box<dyn Any + Send>>,
}

enum Borrow<'s, T> {
    Nothing,
    Shared(AtomicRef<'s, T>),
    Unique(AtomicRefMut<'s, T>),
}

impl<'s, T> Borrow<'s, T> {
    fn of(
        cell: Option<&'s atomic_refcell::AtomicRefCell<T>>,
        term: &Term,
        label: Option<&Label>,
    ) -> Result<Self> {
        let borrowed = match cell {
            None => Some(Self::Nothing),
            Some(cell) if term.is_written => cell.try_borrow_mut().ok().map(Self::Unique),
            Some(cell) => cell.try_borrow().ok().map(Self::Shared),
        };
        borrowed.ok_or_else(|| label.expect("it has a cell").is_borrowed())
    }
}

impl<'s, 'w> Scan<'s, 'w> {
    pub fn new(
        view: &'s View<'w>,
        terms: &'s mut Vec<Term>,
        since: Option<u32>,
        splits: bool,
        is_parallel: bool,
        is_undone: bool,
    ) -> Result<Self> {
        let mut is_empty = false;
        for term in terms.iter_mut() {
            term.label = match (view.registry.find(&term.key)?, term.is_written) {
                (Some(label), true) => view
                    .permit
                    .check_write(view.name, view.registry, label)
                    .map(|()| Some(label))?,
                (None, true) if !view.permit.is_unlimited => {
                    return Err(undeclared(view.name, "writes", term.key.definition()?.name()));
                }
                _ => view.readable(&term.key)?,
            };
            if term.is_news != [false; 2]
                && (since.is_none()
                    || term.label.is_some_and(|label| !view.registry[label].is_tracked))
            {
                let message = format!(
                    "`{}` asks for changes of `{}`, and does not track them",
                    view.name,
                    term.label.map_or("it", |label| view.registry[label].name())
                );
                return Err(Error::new(Code::SystemAccess, message).help("in a system, declare `tracks`; outside, give the component `tracked`, and the query `since`"));
            }
        }
        // A filter on what is also fetched joins that term, which has the columns.
        for at in (0..terms.len()).rev() {
            let (earlier, [term, ..]) = terms.split_at_mut(at) else {
                unreachable!("it is in range")
            };
            let Some(same) =
                earlier.iter_mut().find(|other| other.label == term.label && term.label.is_some())
            else {
                continue;
            };
            match (term.is_fetched, same.presence, term.presence) {
                (true, ..) if same.is_written || term.is_written => {
                    return Err(view.registry[term.label.expect("it is known")].is_borrowed());
                }
                (true, ..) => continue,
                (_, Presence::Optional, presence) => same.presence = presence,
                (_, own, other) => is_empty |= own != other,
            }
            same.is_news = [0, 1].map(|at| same.is_news[at] || term.is_news[at]);
            terms.remove(at);
        }
        let store = view.store;
        let tables = store
            .order
            .iter()
            .copied()
            .filter(|table| !is_empty && can_match(view, &store.tables[*table], terms));
        let tables: Vec<usize> = tables.collect();
        let (rows, threads) = (
            tables.iter().map(|table| store.tables[*table].rows).sum::<usize>(),
            view.pool.current_num_threads(),
        );
        let is_shared = is_parallel && threads > 1 && rows >= LEAST_SHARED_ROWS;
        let piece_rows =
            if is_shared { rows.div_ceil(PIECES_PER_THREAD * threads) } else { rows.max(1) };
        Ok(Self {
            view,
            terms,
            since: since.unwrap_or(0),
            splits,
            is_undone,
            is_shared,
            tables,
            piece_rows: piece_rows.next_multiple_of(CHUNK_ROWS),
        })
    }

    pub fn label(&self, term: &Term) -> Option<&'s Label> {
        term.label.map(|label| &self.view.registry[label])
    }

    pub fn run(&self, work: &mut dyn FnMut(&mut [Piece])) -> Result<Done> {
        let store = self.view.store;
        let mut hot = Vec::with_capacity(self.tables.len() * self.terms.len());
        for (table, term) in
            self.tables.iter().flat_map(|table| self.terms.iter().map(move |term| (table, term)))
        {
            let part = term
                .label
                .and_then(|label| store.tables[*table].part(label))
                .filter(|_| term.needs_values());
            hot.push(Borrow::of(part.map(|part| &part.values), term, self.label(term))?);
        }
        let set = |term: &Term| {
            Borrow::of(
                term.label.and_then(|label| store.sparse.get(&label)),
                term,
                self.label(term),
            )
        };
        let has_sparse =
            self.terms.iter().any(|term| self.label(term).is_some_and(Label::is_sparse));
        let mut sparse =
            self.terms.iter().filter(|_| has_sparse).map(set).collect::<Result<Vec<_>>>()?;
        let before: Vec<_> = sparse
            .iter()
            .zip(self.terms)
            .map(|(set, term)| self.values_before(set, term))
            .collect();
        let mut objects: Vec<_> = sparse.iter_mut().map(|set| self.by_row(set)).collect();
        let mut pieces = Vec::with_capacity(self.tables.len());
        self.tables.iter().for_each(|table| self.cut(*table, &mut pieces));
        let mut rest = &mut pieces[..];
        for (blocks, table) in hot.chunks_mut(self.terms.len().max(1)).zip(&self.tables) {
            let own = rest
                .split_off_mut(..store.tables[*table].rows.div_ceil(self.piece_rows))
                .expect("it was cut so");
            for (at, (block, term)) in blocks.iter_mut().zip(self.terms).enumerate() {
                self.lend(*table, term, block, objects.get_mut(at), own);
            }
        }
        work(&mut pieces);
        let mut done = Done::default();
        for piece in pieces {
            done.commands.append(piece.done.commands);
            done.writes.append(piece.done.writes);
            if done.error.is_none() && done.panic.is_none() {
                (done.error, done.panic) = (piece.done.error, piece.done.panic);
            }
        }
        drop(objects);
        for ((set, term), before) in sparse.iter_mut().zip(self.terms).zip(before) {
            let settled = self.settle_sparse(set, term, before, &mut done.writes);
            done.error = done.error.or(settled.err());
        }
        Ok(done)
    }

    fn cut<'p>(&'p self, table: usize, pieces: &mut Vec<Piece<'p, 'w>>) {
        let own = &self.view.store.tables[table];
        for first in (0..own.rows).step_by(self.piece_rows) {
            let rows = first..own.rows.min(first + self.piece_rows);
            let ids = [0, 1].map(|half| {
                own.ids.columns.get(half).map_or(&[][..], |column| &column[rows.clone()])
            });
            pieces.push(Piece::new(self, &own.name, rows, ids));
        }
    }

    /// Gives each piece of a table its lane of one term.
    fn lend<'p>(
        &'p self,
        table: usize,
        term: &'p Term,
        block: &'p mut Borrow<Block>,
        mut objects: Option<&mut VecDeque<(Location, Loaned<'p>)>>,
        pieces: &mut [Piece<'p, 'w>],
    ) {
        let (own, label) = (&self.view.store.tables[table], self.label(term));
        let part = term.label.and_then(|label| own.part(label));
        for piece in pieces.iter_mut() {
            let holders = match part.map(|part| (&part.flags, part.holders)) {
                _ if label.is_some_and(Label::is_sparse) => Holders::Listed,
                None | Some((Some(_), Some(0))) => Holders::None,
                Some((Some(flags), holders)) if holders != Some(own.rows) => {
                    Holders::Flagged(&flags.columns[0][piece.rows.clone()])
                }
                Some(_) => Holders::All,
            };
            let mut lane = Lane::new(term, label, holders, own.role == Role::Kind);
            let is_own = |(location, _): &mut (Location, Loaned)| {
                location.split().0 == table && location.split().1 < piece.rows.end
            };
            while let Some((location, object)) =
                objects.as_mut().and_then(|objects| objects.pop_front_if(is_own))
            {
                lane.objects.push_back((location.row as usize - piece.rows.start, object));
            }
            piece.lanes.push(lane);
        }
        let lanes = |pieces: &mut [Piece<'p, 'w>], each: &mut dyn FnMut(&mut Lane<'p>)| {
            pieces.iter_mut().filter_map(|piece| piece.lanes.last_mut()).for_each(each)
        };
        match block {
            Borrow::Nothing => {}
            Borrow::Shared(block) => {
                for mut parts in
                    block.columns.iter().map(|column| column[..own.rows].chunks(self.piece_rows))
                {
                    lanes(pieces, &mut |lane| lane.shared.extend(parts.next()));
                }
            }
            Borrow::Unique(block) => {
                let Block { columns, written, .. } = &mut **block;
                for mut parts in
                    columns.iter_mut().map(|column| column[..own.rows].chunks_mut(self.piece_rows))
                {
                    lanes(pieces, &mut |lane| lane.unique.extend(parts.next()));
                }
                written.latest = self.view.store.now;
                let mut marks = written.chunks.chunks_mut(self.piece_rows / CHUNK_ROWS);
                lanes(pieces, &mut |lane| lane.marks = marks.next().unwrap_or_default());
            }
        }
    }

    /// The values of a sparse component in the query's tables, in the order of the rows.
    fn by_row<'p>(&self, set: &'p mut Borrow<SparseSet>) -> VecDeque<(Location, Loaned<'p>)> {
        let store = self.view.store;
        let place = |entity: &Entity| {
            store
                .directory()
                .find(*entity)
                .filter(|location| self.tables.contains(&(location.table as usize)))
        };
        let mut objects: Vec<_> = match set {
            Borrow::Nothing => Vec::new(),
            Borrow::Shared(set) => set
                .entries
                .iter()
                .filter_map(|(entity, entry)| Some((place(entity)?, Loaned::Shared(entry))))
                .collect(),
            Borrow::Unique(set) => {
                set.touch_all(store.now);
                set.entries
                    .iter_mut()
                    .filter_map(|(entity, entry)| Some((place(entity)?, Loaned::Unique(entry))))
                    .collect()
            }
        };
        objects.sort_unstable_by_key(|(location, _)| {
            (store.rank[location.table as usize], location.row)
        });
        objects.into()
    }

    /// Those of a sparse component that is written, if its changes matter.
    fn values_before(&self, set: &Borrow<SparseSet>, term: &Term) -> Vec<Object> {
        match (set, self.label(term)) {
            (Borrow::Unique(set), Some(label))
                if label.is_tracked || label.reactions.watches_writes() =>
            {
                set.entries.values().map(|entry| entry.value.clone()).collect()
            }
            _ => Vec::new(),
        }
    }

    fn settle_sparse(
        &self,
        set: &mut Borrow<SparseSet>,
        term: &Term,
        before: Vec<Object>,
        writes: &mut Commands,
    ) -> Result<()> {
        let (Borrow::Unique(set), Some(id)) = (set, term.label) else { return Ok(()) };
        let label = &self.view.registry[id];
        for ((entity, entry), before) in set.entries.iter_mut().zip(before) {
            let [before, after] = [&before, &entry.value].map(Held::of_object);
            match label.definition.differ(before.value(), after.value())? {
                true if label.reactions.watches_writes() => {
                    log_write(writes, *entity, id, [before.value(), after.value()], self.view.stamp)
                }
                true => entry.stamps[1] = self.view.stamp,
                false => {}
            }
        }
        Ok(())
    }
}

/// Cells are no entities, so only a query that needs one of their components finds them.
fn can_match(view: &View, table: &Table, terms: &[Term]) -> bool {
    let is_sparse = |term: &Term| term.label.is_some_and(|label| view.registry[label].is_sparse());
    let fits = |term: &Term| match (term.presence, term.label.and_then(|label| table.part(label))) {
        (Presence::Required, None) => is_sparse(term) && table.role == Role::Kind,
        (Presence::Required, Some(part)) => part.flags.is_none() || part.holders != Some(0),
        (Presence::Absent, Some(part)) => part.flags.is_some() && part.holders != Some(table.rows),
        _ => true,
    };
    let is_asked_for = table.role == Role::Kind
        || table.role == Role::Grid && terms.iter().any(|term| term.presence == Presence::Required);
    table.rows > 0 && is_asked_for && terms.iter().all(fits)
}
