//! What a query can ask for, and how each is read from columns and written back.

use std::sync::Arc;

use super::cursor::{Cursor, Span, unique};
use super::lane::Loaned;
use super::scan::{Presence, Term};
use crate::ecs::admit::Screen;
use crate::ecs::bundle::tuples;
use crate::ecs::registry::Key;
use crate::ecs::value::{Shared, Unique, Value};
use crate::ecs::{Component, Entity};

/// What a query asks of each row: `&C`, `&mut C`, an `Option` of either, [`Entity`], or a tuple of
/// up to twelve of those.
pub trait Fetch {
    /// What it gives for one row.
    type Item<'i>;
    #[doc(hidden)]
    type Columns<'c>;
    /// A row's values, while the user's code has them.
    #[doc(hidden)]
    type Held<'c>;

    #[doc(hidden)]
    fn terms(terms: &mut Vec<Term>);
    #[doc(hidden)]
    fn columns<'c>(cursor: &mut Cursor<'c, '_>) -> Self::Columns<'c>;
    #[doc(hidden)]
    fn load<'c>(columns: &mut Self::Columns<'c>, row: usize) -> Self::Held<'c>;
    #[doc(hidden)]
    fn item<'i>(held: &'i mut Self::Held<'_>) -> Self::Item<'i>;
    /// Gives zero if what it has written needs no further check.
    #[doc(hidden)]
    #[inline(always)]
    fn store<'c>(_columns: &mut Self::Columns<'c>, _row: usize, _held: Self::Held<'c>) -> u32 {
        0
    }
}

/// A [`Fetch`] of hot components only, which can be had a chunk at a time.
pub trait FetchChunk: Fetch {
    /// What it gives for a run of rows: the `Columns` of each component.
    type Chunk<'c>;

    #[doc(hidden)]
    fn chunk<'c>(cursor: &mut Cursor<'c, '_>) -> Self::Chunk<'c>;
}

/// A copy of a hot component, or a sparse one where it lies.
#[doc(hidden)]
pub enum Slot<C, R> {
    Hot(C),
    Sparse(R),
}

impl<C: Component> Fetch for &C {
    type Item<'i> = &'i C;
    type Columns<'c> = Span<'c, C, &'c [u32]>;
    type Held<'c> = Slot<C, &'c C>;

    fn terms(terms: &mut Vec<Term>) {
        terms.push(Term::fetch(Key::of::<C>(), false));
    }

    #[inline(always)]
    fn columns<'c>(cursor: &mut Cursor<'c, '_>) -> Self::Columns<'c> {
        let (start, count) = (cursor.start, cursor.count);
        cursor.span(|lane, exists| {
            let mut columns = lane.shared.iter();
            C::words(|| {
                if exists {
                    &columns.next().expect("the layouts agree")[start..][..count]
                } else {
                    &[][..]
                }
            })
        })
    }

    #[inline(always)]
    fn load<'c>(span: &mut Self::Columns<'c>, row: usize) -> Self::Held<'c> {
        if !C::IS_SPARSE {
            return Slot::Hot(span.value(row));
        }
        let Some(Loaned::Shared(entry)) = span.objects[row].take() else {
            unreachable!("the row matches")
        };
        Slot::Sparse(entry.value.downcast_ref().expect("a label has one type"))
    }

    #[inline(always)]
    fn item<'i>(held: &'i mut Self::Held<'_>) -> &'i C {
        match held {
            Slot::Hot(own) => own,
            Slot::Sparse(own) => own,
        }
    }
}

impl<C: Component> Fetch for &mut C {
    type Item<'i> = &'i mut C;
    type Columns<'c> = Span<'c, C, &'c mut [u32]>;
    type Held<'c> = Slot<C, &'c mut C>;

    fn terms(terms: &mut Vec<Term>) {
        terms.push(Term::fetch(Key::of::<C>(), true));
    }

    #[inline(always)]
    fn columns<'c>(cursor: &mut Cursor<'c, '_>) -> Self::Columns<'c> {
        let (start, count) = (cursor.start, cursor.count);
        cursor.span(|lane, exists| {
            let mut next = unique(lane, start, count);
            C::words(|| if exists { next() } else { &mut [][..] })
        })
    }

    #[inline(always)]
    fn load<'c>(span: &mut Self::Columns<'c>, row: usize) -> Self::Held<'c> {
        if !C::IS_SPARSE {
            return Slot::Hot(span.value(row));
        }
        let Some(Loaned::Unique(entry)) = span.objects[row].take() else {
            unreachable!("the row matches")
        };
        if Arc::get_mut(&mut entry.value).is_none() {
            entry.value =
                Arc::new(entry.value.downcast_ref::<C>().expect("a label has one type").clone());
        }
        Slot::Sparse(
            Arc::get_mut(&mut entry.value)
                .and_then(|own| own.downcast_mut())
                .expect("nothing else has it"),
        )
    }

    #[inline(always)]
    fn item<'i>(held: &'i mut Self::Held<'_>) -> &'i mut C {
        match held {
            Slot::Hot(own) => own,
            Slot::Sparse(own) => own,
        }
    }

    #[inline(always)]
    fn store<'c>(span: &mut Self::Columns<'c>, row: usize, held: Self::Held<'c>) -> u32 {
        let Slot::Hot(own) = held else { return 0 };
        let mut columns = span.words.as_mut().iter_mut();
        let put = |word| columns.next().expect("the array has every word")[row] = word;
        let mut screen = Screen { put, doubts: 0 };
        own.to_words(&mut screen);
        screen.doubts
    }
}

impl<C: Component + Value> FetchChunk for &C {
    type Chunk<'c> = <C as Value>::Columns<Shared<'c>>;

    #[inline]
    fn chunk<'c>(cursor: &mut Cursor<'c, '_>) -> Self::Chunk<'c> {
        let lane = cursor.lanes.next().expect("each term has a lane");
        <C as Value>::columns::<Shared<'c>>(&mut cursor.shared(lane))
    }
}

impl<C: Component + Value> FetchChunk for &mut C {
    type Chunk<'c> = <C as Value>::Columns<Unique<'c>>;

    #[inline]
    fn chunk<'c>(cursor: &mut Cursor<'c, '_>) -> Self::Chunk<'c> {
        let lane = cursor.lanes.next().expect("each term has a lane");
        <C as Value>::columns::<Unique<'c>>(&mut unique(lane, cursor.start, cursor.count))
    }
}

macro_rules! optional {
    ($($inner:ty),*) => {$(
        impl<'a, C: Component> Fetch for Option<$inner> {
            type Item<'i> = Option<<$inner as Fetch>::Item<'i>>;
            type Columns<'c> = <$inner as Fetch>::Columns<'c>;
            type Held<'c> = Option<<$inner as Fetch>::Held<'c>>;

            fn terms(terms: &mut Vec<Term>) {
                <$inner>::terms(terms);
                terms.last_mut().expect("it has just been added").presence = Presence::Optional;
            }

            #[inline(always)]
            fn columns<'c>(cursor: &mut Cursor<'c, '_>) -> Self::Columns<'c> {
                cursor.is_optional = true;
                <$inner as Fetch>::columns(cursor)
            }

            #[inline(always)]
            fn load<'c>(span: &mut Self::Columns<'c>, row: usize) -> Self::Held<'c> {
                span.has(row).then(|| <$inner>::load(span, row))
            }

            #[inline(always)]
            fn item<'i>(held: &'i mut Self::Held<'_>) -> Self::Item<'i> {
                held.as_mut().map(|held| <$inner>::item(held))
            }

            #[inline(always)]
            fn store<'c>(span: &mut Self::Columns<'c>, row: usize, held: Self::Held<'c>) -> u32 {
                held.map_or(0, |held| <$inner>::store(span, row, held))
            }
        }

        impl<'a, C: Component + Value> FetchChunk for Option<$inner> {
            type Chunk<'c> = Option<<$inner as FetchChunk>::Chunk<'c>>;

            #[inline]
            fn chunk<'c>(cursor: &mut Cursor<'c, '_>) -> Self::Chunk<'c> {
                if cursor.has_next() {
                    return Some(<$inner>::chunk(cursor));
                }
                cursor.lanes.next();
                None
            }
        }
    )*};
}

optional!(&'a C, &'a mut C);

/// The ids of a run of rows. Cells have none.
#[derive(Clone, Copy, Debug)]
pub struct Entities<'c> {
    ids: [&'c [u32]; 2],
    count: usize,
}

impl Entities<'_> {
    /// How many rows the run has.
    pub fn len(&self) -> usize {
        self.count
    }

    /// A run never is.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// The id of one row. For a cell, or past the end, it is nobody.
    #[inline]
    pub fn get(&self, row: usize) -> Entity {
        Entity::in_columns(self.ids, row)
    }

    /// The id of each row.
    pub fn iter(&self) -> impl Iterator<Item = Entity> {
        (0..self.count).map(|row| self.get(row))
    }
}

impl Fetch for Entity {
    type Item<'i> = Entity;
    type Columns<'c> = Entities<'c>;
    type Held<'c> = Entity;

    fn terms(_: &mut Vec<Term>) {}

    #[inline(always)]
    fn columns<'c>(cursor: &mut Cursor<'c, '_>) -> Entities<'c> {
        Entities {
            ids: cursor.ids.map(|half| {
                half.get(cursor.start..cursor.start + cursor.count).unwrap_or_default()
            }),
            count: cursor.count,
        }
    }

    #[inline(always)]
    fn load<'c>(entities: &mut Self::Columns<'c>, row: usize) -> Self::Held<'c> {
        entities.get(row)
    }

    #[inline(always)]
    fn item<'i>(held: &'i mut Self::Held<'_>) -> Self::Item<'i> {
        *held
    }
}

impl FetchChunk for Entity {
    type Chunk<'c> = Entities<'c>;

    #[inline]
    fn chunk<'c>(cursor: &mut Cursor<'c, '_>) -> Entities<'c> {
        <Self as Fetch>::columns(cursor)
    }
}

macro_rules! fetch {
    ($($name:ident $at:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($name: Fetch),*> Fetch for ($($name,)*) {
            type Item<'i> = ($($name::Item<'i>,)*);
            type Columns<'c> = ($($name::Columns<'c>,)*);
            type Held<'c> = ($($name::Held<'c>,)*);

            fn terms(terms: &mut Vec<Term>) {
                $($name::terms(terms);)*
            }

            #[inline(always)]
            fn columns<'c>(cursor: &mut Cursor<'c, '_>) -> Self::Columns<'c> {
                ($($name::columns(cursor),)*)
            }

            #[inline(always)]
            fn load<'c>(columns: &mut Self::Columns<'c>, row: usize) -> Self::Held<'c> {
                ($($name::load(&mut columns.$at, row),)*)
            }

            #[inline(always)]
            fn item<'i>(held: &'i mut Self::Held<'_>) -> Self::Item<'i> {
                ($($name::item(&mut held.$at),)*)
            }

            #[inline(always)]
            fn store<'c>(columns: &mut Self::Columns<'c>, row: usize, held: Self::Held<'c>) -> u32 {
                0 $(| $name::store(&mut columns.$at, row, held.$at))*
            }
        }

        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($name: FetchChunk),*> FetchChunk for ($($name,)*) {
            type Chunk<'c> = ($($name::Chunk<'c>,)*);

            #[inline]
            fn chunk<'c>(cursor: &mut Cursor<'c, '_>) -> Self::Chunk<'c> {
                ($($name::chunk(cursor),)*)
            }
        }
    };
}

fetch!();
tuples!(fetch);
