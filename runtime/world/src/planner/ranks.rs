//! Counts and ranks within the cells of a grid.

use myriad_kernel::ir::{ColumnId, ColumnRef, Op, TableId, Value};
use myriad_kernel::{Code, Emitter, Error, Result};

use super::cells::Spot;
use super::row::Row;
use super::views::View;
use super::{Planner, spaces, store_all};
use crate::model::grid::Grid;
use crate::plan::{Index, NO_CELL, Ranking, SLOT_COLUMN, Step};

impl Row<'_, '_> {
    pub(super) fn rank(&mut self, emitter: &mut Emitter, name: &str, grid: usize) -> Result<Value> {
        self.require_entity(name)?;
        self.planner.require_on_grid(name, grid, self.table)?;
        self.uses.views.insert(View::Ranks(grid, self.table));
        Ok(emitter.emit(Op::Load(self.planner.rank_column(grid, self.table))))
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
        let members = schema.kinds[kind].table;
        self.planner.require_on_grid(name, grid, members)?;
        self.uses.views.insert(View::Counts(grid, members));
        let counts = self.planner.count_column(grid, members);
        Ok(schema.grids[grid].locate(emitter, cell)?.gather(emitter, counts, 0))
    }
}

impl Planner<'_> {
    fn require_on_grid(&self, caller: &str, grid: usize, members: TableId) -> Result<()> {
        let (grid, members) = (&self.model.schema.grids[grid], self.model.schema.table(members));
        match &grid.position {
            None => Err(Error::new(
                Code::SystemAccess,
                format!("`{caller}` needs to know which cell an entity is in"),
            )
            .help(format!("add `position = \"Component.field\"` under `[grids.{}]`", grid.name))),
            Some((component, _)) if !members.components.contains_key(component) => {
                let message = format!(
                    "`{}` has no `{component}`, so it is not on `{}`",
                    members.name, grid.name
                );
                Err(Error::new(Code::SystemAccess, message)
                    .help(format!("add `{component}` to its components")))
            }
            Some(_) => Ok(()),
        }
    }

    fn rank_column(&mut self, grid: usize, members: TableId) -> ColumnId {
        self.shared_scratch(members, format!("rank in `{}`", self.model.schema.grids[grid].name))
            .column
    }

    fn count_column(&mut self, grid: usize, members: TableId) -> ColumnRef {
        let schema = &self.model.schema;
        self.shared_scratch(
            schema.grids[grid].table,
            format!("count of `{}`", schema.table(members).name),
        )
    }

    /// The cell that a member of a grid is in.
    pub(super) fn own_spot(
        &self,
        emitter: &mut Emitter,
        grid: &Grid,
        members: TableId,
    ) -> Result<Spot> {
        let position = grid.position.as_ref().expect("it was required");
        let cell = spaces::own_place(emitter, self.model.schema.table(members), position, true)?;
        grid.locate(emitter, &cell)
    }

    pub(super) fn build_index(
        &mut self,
        at: usize,
        members: TableId,
        with_ranks: bool,
    ) -> Result<()> {
        let (manifest, schema) = (&self.model.manifest, &self.model.schema);
        let (grid, (name, _)) =
            (&schema.grids[at], manifest.grids.get_index(at).expect("it was offered"));
        let stream = self.streams.open("rank", &grid.name, manifest.at(name))?;
        let index = Index {
            members,
            cell: self.shared_scratch(members, "cell").column,
            count: self.count_column(at, members),
            ranking: with_ranks.then(|| Ranking {
                lot: self.shared_scratch(members, "lot").column,
                rank: self.rank_column(at, members),
                rival: None,
            }),
        };
        self.engine_pass(format!("finding cells of `{name}`"), members, |planner, emitter| {
            let (spot, none) = (planner.own_spot(emitter, grid, members)?, emitter.word(NO_CELL));
            let mut stores = vec![(index.cell, emitter.select(spot.exists, spot.row, none))];
            if let Some(ranking) = index.ranking {
                let slot = emitter.emit(Op::Load(SLOT_COLUMN));
                stores.push((ranking.lot, stream.lot(emitter, slot)?));
            }
            store_all(emitter, stores)
        })?;
        self.push(Step::Index(index))
    }
}
