//! What systems read that is derived from the state. A view is built when a system needs it,
//! unless nothing that it was built from has changed since.

use std::collections::{BTreeMap, BTreeSet};

use myriad_kernel::Result;
use myriad_kernel::ir::{ColumnId, ColumnRef, TableId};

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
    /// The directory, with nobody in it but those of the views `Entered`.
    Directory,
    /// A table's entities in the directory: always, or only in the ticks in which a clock pulses.
    Entered(TableId, Option<usize>),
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
            let counts_everyone = matches!(
                view,
                View::Directory | View::Entered(..) | View::Network(_) | View::Metric(_)
            );
            let is_moved =
                |table| counts_everyone || sources.iter().any(|source| source.table == table);
            sources.is_disjoint(&stores)
                && !step.changes().iter().any(|change| is_moved(change.table))
        });
    }
}

impl Planner<'_> {
    pub(super) fn ensure(&mut self, view: View) -> Result<()> {
        let wider =
            if let View::Entered(table, _) = view { View::Entered(table, None) } else { view };
        if self.fresh.0.contains_key(&view) || self.fresh.0.contains_key(&wider) {
            return Ok(());
        }
        let first = self.steps.len();
        match view {
            View::Ranks(grid, table) => self.build_index(grid, table, true)?,
            View::Counts(grid, table) => self.build_index(grid, table, false)?,
            View::Space(space) => self.build_space(space)?,
            View::Network(network) => self.build_network(network)?,
            View::Directory => {
                self.fresh.0.retain(|own, _| !matches!(own, View::Entered(..)));
                self.clear_directory()?;
                // Entries go stale when rows are sorted, which moves their ids.
                let ids = self
                    .model
                    .schema
                    .entity_tables()
                    .map(|table| ColumnRef { table, column: ColumnId::new(0) });
                self.fresh.0.insert(view, ids.collect());
                return Ok(());
            }
            View::Entered(table, clock) => self.enter_directory(table, clock)?,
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
