//! One term's columns in a piece of a query, and the checks on what is written to them.

use std::collections::VecDeque;
use std::ops::Range;

use smallvec::SmallVec;

use super::scan::{Presence, Term};
use crate::ecs::admit::admit_columns;
use crate::ecs::registry::Label;
use crate::ecs::store::{Entry, Generation};

/// Which rows have a component.
#[derive(Clone, Copy)]
pub(super) enum Holders<'p> {
    All,
    None,
    Flagged(&'p [u32]),
    /// Those among the lane's objects.
    Listed,
}

#[doc(hidden)]
pub enum Loaned<'p> {
    Shared(&'p Entry),
    Unique(&'p mut Entry),
}

/// Rows count from the first of the piece.
pub(super) struct Lane<'p> {
    pub term: &'p Term,
    pub label: Option<&'p Label>,
    pub holders: Holders<'p>,
    /// Its words and stamps: one of these two is empty.
    pub shared: SmallVec<[&'p [u32]; 4]>,
    pub unique: SmallVec<[&'p mut [u32]; 4]>,
    pub marks: &'p mut [Generation],
    /// The values of a sparse component that are yet to come.
    pub objects: VecDeque<(usize, Loaned<'p>)>,
    /// Whether hooks wait for writes to it.
    pub is_watched: bool,
    /// The words of the present chunk as they were, column after column, if they are kept.
    pub before: Vec<u32>,
}

impl<'p> Lane<'p> {
    pub fn new(
        term: &'p Term,
        label: Option<&'p Label>,
        holders: Holders<'p>,
        is_of_entities: bool,
    ) -> Self {
        let (shared, unique, marks, objects, before) = Default::default();
        let is_watched =
            is_of_entities && label.is_some_and(|label| label.reactions.watches_writes());
        Self { term, label, holders, shared, unique, marks, objects, is_watched, before }
    }

    pub fn column(&self, at: usize) -> &[u32] {
        self.shared.get(at).copied().unwrap_or_else(|| self.unique[at])
    }

    /// Whether it says anything about which rows match, or where runs end.
    pub fn selects(&self, splits: bool) -> bool {
        let is_mixed = matches!(self.holders, Holders::Flagged(_) | Holders::Listed);
        self.term.is_news != [false; 2]
            || is_mixed && (splits || self.term.presence != Presence::Optional)
    }

    /// Zeroes the mask of the rows that fail the term. Those that have an optional one get `bit`.
    pub fn select(&self, rows: &Range<usize>, mask: &mut [u32], since: u32, bit: u32) {
        let is_news =
            |stamps: [u32; 2]| (0..2).all(|at| !self.term.is_news[at] || stamps[at] >= since);
        let listed;
        let flags = match self.holders {
            Holders::Flagged(flags) => &flags[rows.clone()],
            Holders::Listed => {
                let mut flags = vec![0; rows.len()];
                for (row, object) in self.objects.iter().take_while(|(row, _)| *row < rows.end) {
                    let (Loaned::Shared(&Entry { stamps, .. })
                    | Loaned::Unique(&mut Entry { stamps, .. })) = *object;
                    flags[row - rows.start] = is_news(stamps).into();
                }
                listed = flags;
                &listed
            }
            _ => &[],
        };
        let each = mask.iter_mut().zip(flags);
        match self.term.presence {
            Presence::Required => each.for_each(|(mask, flag)| *mask *= flag),
            Presence::Absent => each.for_each(|(mask, flag)| *mask *= 1 - flag),
            Presence::Optional => each.for_each(|(mask, flag)| *mask |= (*mask & flag) * bit),
        }
        let Some(label) = self.label.filter(|label| !label.is_sparse()) else { return };
        for at in (0..2).filter(|at| self.term.is_news[*at]) {
            let stamps = &self.column(label.words + at)[rows.clone()];
            mask.iter_mut()
                .zip(stamps)
                .for_each(|(mask, stamp)| *mask *= u32::from(*stamp >= since));
        }
    }

    /// Its label, if it has columns that are written.
    pub fn written(&self) -> Option<&'p Label> {
        self.label.filter(|_| !self.unique.is_empty())
    }

    /// Whether it matters which rows a write has changed.
    pub fn is_compared(&self) -> bool {
        self.written().is_some_and(|label| {
            self.is_watched || label.is_tracked || !label.definition.rules.ranges.is_empty()
        })
    }

    pub fn keep(&mut self, rows: &Range<usize>) {
        self.before.clear();
        let words = self.written().map_or(0, |label| label.words);
        self.unique[..words]
            .iter()
            .for_each(|column| self.before.extend_from_slice(&column[rows.clone()]));
    }

    pub fn put_back(&mut self, rows: &Range<usize>) {
        let columns = self.unique.iter_mut().zip(self.before.chunks(rows.len()));
        columns.for_each(|(column, before)| column[rows.clone()].copy_from_slice(before));
    }

    /// Sets `differs` to whether each row has changed.
    pub fn compare(&self, rows: &Range<usize>, differs: &mut Vec<u32>) {
        differs.clear();
        differs.resize(rows.len(), 0);
        for (column, before) in self.unique.iter().zip(self.before.chunks(rows.len())) {
            differs
                .iter_mut()
                .zip(&column[rows.clone()])
                .zip(before)
                .for_each(|((differs, now), before)| *differs |= now ^ before);
        }
    }

    /// Gives the words the form in which they are stored, and says whether all can be.
    pub fn admit(&mut self, label: &Label, rows: &Range<usize>, slots: u32) -> bool {
        admit_columns(
            &label.definition.layout,
            self.unique.iter_mut().map(|column| &mut column[rows.clone()]),
            slots,
        )
    }

    /// The words of one row.
    pub fn row(&self, label: &Label, row: usize) -> SmallVec<[u32; 16]> {
        self.unique[..label.words].iter().map(|column| column[row]).collect()
    }
}
