//! What systems read that is derived from the state. A view is built when a system needs it,
//! unless nothing that it was built from has changed since.

use std::collections::{BTreeMap, BTreeSet};

use myriad_kernel::Result;
use myriad_kernel::ir::{ColumnRef, TableId};

use super::Planner;
use super::access::Access;
use crate::plan::Step;

/// Numbers are positions in the manifest's sections, or among the spaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum View {
    /// The ranks of a table's entities in a grid's cells. They bring the counts with them, and so
    /// come first.
    Ranks(usize, TableId),
    Counts(usize, TableId),
    Space(usize),
    Network(usize),
    Directory,
    /// The running weights of a kind.
    Weights(usize),
    Metric(usize),
}

/// The views that are up to date, each with the columns that it was built from.
#[derive(Default)]
pub(super) struct Fresh(BTreeMap<View, BTreeSet<ColumnRef>>);

impl Fresh {
    pub fn forget(&mut self) {
        self.0.clear();
    }

    /// Forgets the views that a step puts out of date.
    pub fn note(&mut self, step: &Step) {
        if let Step::Host(_) = step {
            return self.forget();
        }
        let stores = Access::of(step).stores;
        self.0.retain(|view, sources| {
            let counts_everyone =
                matches!(view, View::Directory | View::Network(_) | View::Metric(_));
            let is_moved =
                |table| counts_everyone || sources.iter().any(|source| source.table == table);
            sources.is_disjoint(&stores)
                && !step.changes().iter().any(|change| is_moved(change.table))
        });
    }
}

impl Planner<'_> {
    pub(super) fn ensure(&mut self, view: View) -> Result<()> {
        if self.fresh.0.contains_key(&view) {
            return Ok(());
        }
        let first = self.steps.len();
        match view {
            View::Ranks(grid, table) => self.build_index(grid, table, true)?,
            View::Counts(grid, table) => self.build_index(grid, table, false)?,
            View::Space(space) => self.build_space(space)?,
            View::Network(network) => self.build_network(network)?,
            View::Directory => self.build_directory()?,
            View::Weights(kind) => self.build_weights(kind)?,
            View::Metric(metric) => self.build_metric(metric)?,
        }
        self.mark_fresh(view, first);
        if let View::Ranks(grid, table) = view {
            self.mark_fresh(View::Counts(grid, table), first);
        }
        Ok(())
    }

    /// Notes that the steps from `first` on have built a view.
    pub(super) fn mark_fresh(&mut self, view: View, first: usize) {
        let reads = self.steps[first..].iter().flat_map(|step| Access::of(step).into_reads());
        let sources =
            reads.filter(|read| read.column.index() < self.plan.table(read.table).state_columns);
        self.fresh.0.insert(view, sources.collect());
    }
}
