//! Cuts the columns of a chunk out of its lanes.

use super::lane::{Holders, Lane, Loaned};
use crate::ecs::Component;

/// Hands out the lanes of some rows, term by term.
#[doc(hidden)]
pub struct Cursor<'c, 'p> {
    pub(super) lanes: std::slice::IterMut<'c, Lane<'p>>,
    pub(super) start: usize,
    pub(super) count: usize,
    pub(super) ids: [&'c [u32]; 2],
    /// Whether the next term is optional.
    pub(super) is_optional: bool,
}

/// One component's columns in a chunk.
#[doc(hidden)]
pub struct Span<'c, C: Component, W> {
    pub(super) words: C::Words<W>,
    pub(super) objects: Vec<Option<Loaned<'c>>>,
    /// For an optional term: whether any row has it, and which, if not all.
    holders: (bool, Option<&'c [u32]>),
}

impl<'c, 'p> Cursor<'c, 'p> {
    #[inline]
    pub(super) fn new(
        lanes: &'c mut [Lane<'p>],
        start: usize,
        count: usize,
        ids: [&'c [u32]; 2],
    ) -> Self {
        Self { lanes: lanes.iter_mut(), start, count, ids, is_optional: false }
    }

    /// `columns` gives the whole of each column of a lane.
    #[inline(always)]
    pub(super) fn span<C: Component, W: Default>(
        &mut self,
        words: impl FnOnce(&'c mut Lane<'p>, bool) -> C::Words<W>,
    ) -> Span<'c, C, W> {
        let (lane, is_optional) = (
            self.lanes.next().expect("each term has a lane"),
            std::mem::take(&mut self.is_optional),
        );
        let holders = match lane.holders {
            Holders::Flagged(flags) if is_optional => {
                (true, Some(&flags[self.start..][..self.count]))
            }
            Holders::None if is_optional => (false, None),
            _ => (true, None),
        };
        let mut objects = Vec::new();
        if C::IS_SPARSE {
            objects.resize_with(self.count, || None);
            while let Some((row, object)) =
                lane.objects.pop_front_if(|(row, _)| *row < self.start + self.count)
            {
                objects[row - self.start] = Some(object);
            }
        }
        Span { words: words(lane, holders.0), objects, holders }
    }

    #[inline]
    pub(super) fn shared(&self, lane: &'c Lane<'p>) -> impl FnMut() -> &'c [u32] + use<'c, 'p> {
        let (mut columns, start, count) = (lane.shared.iter(), self.start, self.count);
        move || &columns.next().expect("the layouts agree")[start..][..count]
    }

    /// Whether the first row has the next term.
    #[inline]
    pub(super) fn has_next(&self) -> bool {
        match self.lanes.as_slice()[0].holders {
            Holders::Flagged(flags) => flags[self.start] != 0,
            holders => matches!(holders, Holders::All),
        }
    }
}

#[inline]
pub(super) fn unique<'c>(
    lane: &'c mut Lane,
    start: usize,
    count: usize,
) -> impl FnMut() -> &'c mut [u32] {
    let mut columns = lane.unique.iter_mut();
    move || &mut columns.next().expect("the layouts agree")[start..][..count]
}

impl<C: Component, W: AsRef<[u32]>> Span<'_, C, W> {
    #[inline]
    pub(super) fn has(&self, row: usize) -> bool {
        if C::IS_SPARSE {
            self.objects[row].is_some()
        } else {
            self.holders.0 && self.holders.1.is_none_or(|flags| flags[row] != 0)
        }
    }

    #[inline(always)]
    pub(super) fn value(&self, row: usize) -> C {
        let mut columns = self.words.as_ref().iter();
        C::from_words(&mut || columns.next().expect("the array has every word").as_ref()[row])
    }
}
