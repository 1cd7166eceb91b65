//! Working space that holds nothing between steps, so that worlds which run in turn can share it.

use myriad_kernel::Result;
use myriad_kernel::ir::TableId;
use myriad_world::executor::Room;
use myriad_world::plan::{Index, Plan, Step};

use crate::column::Column;
use crate::generate::Binding;
use crate::index::Workspace;
use crate::storage::padded_rows;
use crate::{join, sort};

#[derive(Default)]
pub struct Spare {
    /// One for each index that can be built at once.
    pub workspaces: Vec<Workspace>,
    pub sorting: Column,
    pub joining: Column,
    /// The columns that the worlds of a batch borrow.
    pub lent: Vec<(Binding, Column)>,
}

impl Spare {
    /// Makes it large enough for a world with this room.
    pub fn grow(&mut self, plan: &Plan, room: &Room) -> Result<()> {
        self.workspaces.resize_with(most_indexes_in_a_row(plan), Workspace::default);
        let workspaces =
            self.workspaces.iter_mut().flat_map(|own| [&mut own.heads, &mut own.members]);
        let columns = workspaces.chain([&mut self.sorting, &mut self.joining]);
        columns.zip(Self::words(plan, room)).try_for_each(|(column, words)| column.grow(words, 0))
    }

    /// The words that each column needs: those of the workspaces, and then the other two.
    pub fn words(plan: &Plan, room: &Room) -> impl Iterator<Item = u64> {
        let most = |table: fn(&Index) -> TableId| {
            plan.indexes().map(|index| padded_rows(room, table(index).index())).max().unwrap_or(0)
        };
        let (cells, members) = (most(|index| index.count.table), most(|index| index.members));
        let sorted = plan.steps().filter_map(|step| match step {
            Step::Sort(sort) => Some(padded_rows(room, sort.target.index())),
            _ => None,
        });
        let joined = join::spare_words(plan, |table| padded_rows(room, table));
        (0..most_indexes_in_a_row(plan))
            .flat_map(move |at| Workspace::words(cells, members, at == 0))
            .chain([sorted.max().map_or(0, sort::spare_words), joined.unwrap_or(0)])
    }
}

fn most_indexes_in_a_row(plan: &Plan) -> usize {
    let in_a_row = plan.steps().scan(0, |run, step| {
        *run = if matches!(step, Step::Index(_)) { *run + 1 } else { 0 };
        Some(*run)
    });
    in_a_row.max().unwrap_or(0)
}
