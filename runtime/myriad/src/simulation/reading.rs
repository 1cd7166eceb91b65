//! Reads the columns of a simulation's worlds.

use std::ops::Range;

use myriad_kernel::ir::{ColumnId, ColumnRef, TableId};
use myriad_kernel::{Code, Error, Result};
use myriad_world::Start;
use myriad_world::ecs::World;
use myriad_world::executor::State;
use myriad_world::lineage::id_of;

use super::{Simulation, Worlds, each};
use crate::Sheet;

impl Simulation {
    pub(super) fn check_world(&self, world: usize) -> Result<()> {
        if world < self.starts().len() {
            return Ok(());
        }
        let message = format!("there is no world {world} in a batch of {}", self.starts().len());
        Err(Error::new(Code::Usage, message).help("worlds count from 0"))
    }

    /// Gives `visit` each world in turn, as a [`crate::TableView`] or a [`crate::GridView`] takes it.
    pub fn read_worlds(
        &mut self,
        mut visit: impl FnMut(&Start, &State) -> Result<()> + Send,
    ) -> Result<()> {
        let mut next = 0;
        self.on_pool(|worlds| each!((worlds).read_worlds(&mut next, &mut visit)))
    }

    /// How many rows a table has.
    pub fn rows(&mut self, world: usize, table: TableId) -> Result<usize> {
        self.check_world(world)?;
        each!((&mut self.worlds).row_count(world, table))
    }

    /// The words of a column in some rows, or as many of those as there are. Only they come back from a GPU.
    pub fn words(
        &mut self,
        world: usize,
        column: ColumnRef,
        rows: Range<usize>,
    ) -> Result<Vec<u32>> {
        let end = rows.end.min(self.rows(world, column.table)?);
        self.on_pool(|worlds| each!((worlds).words(world, column, rows.start.min(end)..end)))
    }

    /// One scalar of every row of a kind, a grid or the `world`, in row order. `field` is a path
    /// such as `Position.cell.x`.
    pub fn column(&mut self, world: usize, table: &str, field: &str) -> Result<Vec<f64>> {
        self.model()
            .clone()
            .numbers(table, field, |column| self.words(world, column, 0..usize::MAX))
    }

    /// The id of every entity of a kind, in row order: its generation, and below that its slot.
    pub fn ids(&mut self, world: usize, kind: &str) -> Result<Vec<u64>> {
        let pairs = self
            .model()
            .clone()
            .pairs(kind, "id", |column| self.words(world, column, 0..usize::MAX))?;
        Ok(pairs.into_iter().map(|[slot, generation]| id_of(slot, generation)).collect())
    }

    /// Each scalar of one row with its value, as a user reads it, without the components that it lacks.
    pub fn row(
        &mut self,
        world: usize,
        table: TableId,
        row: usize,
    ) -> Result<Vec<(String, String)>> {
        let (model, mut shown) = (self.model().clone(), Vec::new());
        for field in model.shown_fields(table) {
            let columns = (field.word..)
                .take(field.scalar.words())
                .map(|word| ColumnRef { table, column: ColumnId::new(word) });
            let words = columns
                .map(|column| self.words(world, column, row..row + 1))
                .collect::<Result<Vec<_>>>()?
                .concat();
            match (field.path.strip_prefix("has "), &words[..]) {
                (_, []) => {}
                (Some(label), [0]) => {
                    shown.retain(|(path, _): &(String, _)| path.split('.').next() != Some(label))
                }
                _ => shown.push((field.path.clone(), field.scalar.show(&words))),
            }
        }
        Ok(shown)
    }

    /// Where a column is on the GPU: its parts in order, each a buffer and some of its bytes. They
    /// can be bound as vertices or storage, or copied, until the simulation is next used. Do not
    /// write to them. `None` if the worlds are on no GPU.
    #[cfg(feature = "gpu")]
    pub fn device_column(
        &mut self,
        world: usize,
        column: ColumnRef,
    ) -> Result<Option<Vec<crate::BufferPart>>> {
        self.check_world(world)?;
        let pieces = self.on_pool(|worlds| each!((worlds).device_column(world, column)))?;
        Ok(pieces.map(|pieces| pieces.into_iter().map(crate::BufferPart::from).collect()))
    }

    /// One world of a model that has a steward, such as to read its ledger.
    pub fn world(&mut self, world: usize) -> Option<&mut World> {
        if let Worlds::Stewarded(own) = &mut self.worlds { own.worlds.get_mut(world) } else { None }
    }

    /// What the model's steward has to show of a world.
    pub fn sheets(&mut self, world: usize) -> Result<Vec<Sheet>> {
        self.check_world(world)?;
        let Worlds::Stewarded(own) = &mut self.worlds else { return Ok(Vec::new()) };
        own.steward.sheets(&mut own.worlds[world])
    }
}
