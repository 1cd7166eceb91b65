//! Counts and ranks within cells. An index is built when a system needs it and it is out of date.

use std::collections::BTreeMap;

use myriad_kernel::ir::{ColumnId, ColumnRef, Op, TableId, Value};
use myriad_kernel::{Code, Emitter, Error, Result, Scalar};

use super::access::Access;
use super::row::Row;
use super::{Planner, column_after};
use crate::plan::{Index, NO_CELL, Ranking, SLOT_COLUMN, Step};

/// A grid, by its position in the manifest, and a table of entities on it.
type Key = (usize, TableId);

/// The indexes that a group needs, and whether it needs their ranks.
pub(super) type Wanted = BTreeMap<Key, bool>;

#[derive(Default)]
pub(super) struct Indexes(BTreeMap<Key, Kept>);

struct Kept {
    index: Index,
    /// The columns that put a member in a cell.
    position: Vec<(ColumnId, Scalar)>,
    /// `None` while it is out of date; otherwise whether the ranks were built too.
    built: Option<bool>,
}

impl Indexes {
    pub fn forget(&mut self) {
        self.0.values_mut().for_each(|kept| kept.built = None);
    }

    /// Notes the indexes that a step puts out of date.
    pub fn note_writes(&mut self, step: &Step) {
        let stores = Access::of(step).stores;
        for ((_, table), kept) in &mut self.0 {
            let moves = kept
                .position
                .iter()
                .any(|(column, _)| stores.contains(&ColumnRef { table: *table, column: *column }));
            if moves || step.changes().iter().any(|change| change.table == *table) {
                kept.built = None;
            }
        }
    }
}

impl Row<'_, '_> {
    pub(super) fn rank(&mut self, emitter: &mut Emitter, name: &str, grid: usize) -> Result<Value> {
        self.require_entity(name)?;
        let table = self.table;
        let ranking = match self.planner.index(name, (grid, table))?.ranking {
            Some(ranking) => ranking,
            None => Ranking {
                lot: self.planner.scratch(table, "lot"),
                rank: self.planner.scratch(table, "rank"),
            },
        };
        self.planner.index(name, (grid, table))?.ranking = Some(ranking);
        self.uses.indexes.insert((grid, table), true);
        Ok(emitter.emit(Op::Load(ranking.rank)))
    }

    pub(super) fn count(
        &mut self,
        emitter: &mut Emitter,
        name: &str,
        grid: usize,
        kind: usize,
        cell: &[Value],
    ) -> Result<Value> {
        let schema = &self.planner.model.schema;
        let key = (grid, schema.kinds[kind].table);
        let counts = self.planner.index(name, key)?.count;
        self.uses.indexes.entry(key).or_insert(false);
        Ok(schema.grids[grid].locate(emitter, cell)?.gather(emitter, counts, 0))
    }
}

impl Planner<'_> {
    /// The columns of an index, made when the built-in `caller` first needs them.
    fn index(&mut self, caller: &str, key: Key) -> Result<&mut Index> {
        if !self.indexes.0.contains_key(&key) {
            let (grid, members) = (&self.model.schema.grids[key.0], self.model.schema.table(key.1));
            let Some((component, fields)) = &grid.position else {
                let error = Error::new(
                    Code::SystemAccess,
                    format!("`{caller}` needs to know which cell an entity is in"),
                );
                return Err(error.help(format!(
                    "add `position = \"Component.field\"` under `[grids.{}]`",
                    grid.name
                )));
            };
            let Some(first) = members.components.get(component) else {
                let error = Error::new(
                    Code::SystemAccess,
                    format!(
                        "`{}` has no `{component}`, so it is not on `{}`",
                        members.name, grid.name
                    ),
                );
                return Err(error.help(format!("add `{component}` to its components")));
            };
            let index = Index {
                members: key.1,
                cell: self.scratch(key.1, format!("cell in `{}`", grid.name)),
                count: grid
                    .column(self.scratch(grid.table, format!("count of `{}`", members.name))),
                ranking: None,
            };
            let position = fields
                .iter()
                .map(|field| (column_after(*first, field.word), field.scalar))
                .collect();
            self.indexes.0.insert(key, Kept { index, position, built: None });
        }
        Ok(&mut self.indexes.0.get_mut(&key).expect("just made").index)
    }

    pub(super) fn build_indexes(&mut self, wanted: &Wanted) -> Result<()> {
        for (key, with_ranks) in wanted {
            let kept = self.indexes.0.get_mut(key).expect("lowering made it");
            if kept.built >= Some(*with_ranks) {
                continue;
            }
            kept.built = Some(*with_ranks);
            let index = Index { ranking: kept.index.ranking.filter(|_| *with_ranks), ..kept.index };
            let position = kept.position.clone();
            self.locate_members(key.0, &index, &position)?;
            self.push(Step::Index(index))?;
        }
        Ok(())
    }

    fn locate_members(
        &mut self,
        grid: usize,
        index: &Index,
        position: &[(ColumnId, Scalar)],
    ) -> Result<()> {
        let manifest = &self.model.manifest;
        let (name, _) = manifest.grids.get_index(grid).expect("it was offered");
        let (grid, stream) = (
            &self.model.schema.grids[grid],
            self.streams.open("rank", name.get_ref(), manifest.at(name))?,
        );
        self.engine_pass(format!("finding cells of `{name}`"), index.members, |_, emitter| {
            let cell = position.iter().map(|(column, scalar)| {
                let word = emitter.emit(Op::Load(*column));
                let along = emitter.decode(*scalar, word);
                if *scalar == Scalar::F32 {
                    emitter.call_scalar("axis_cell", &[along])
                } else {
                    Ok(along)
                }
            });
            let cell = cell.collect::<Result<Vec<_>>>()?;
            let (spot, none) = (grid.locate(emitter, &cell)?, emitter.word(NO_CELL));
            let mut stores = vec![(index.cell, emitter.select(spot.exists, spot.row, none))];
            if let Some(ranking) = index.ranking {
                let slot = emitter.emit(Op::Load(SLOT_COLUMN));
                stores.push((ranking.lot, stream.lot(emitter, slot)?));
            }
            for (column, value) in stores {
                emitter.emit(Op::Store { column, value });
            }
            Ok(())
        })
    }
}
