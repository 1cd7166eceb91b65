//! Which fields of a table are places on a raster.

use myriad_kernel::Field;
use myriad_kernel::ir::TableId;

use super::Input;
use super::bindings::Reading;
use crate::model::declarations::Declarations;
use crate::model::schema::Role;

/// A place in each row, counted from the south-west corner of a raster.
#[derive(Clone, Debug)]
pub(crate) struct Placement {
    /// Its x and y. The cells of a grid have none, as they are their own places.
    pub fields: Vec<Field>,
    /// The input that is the raster.
    pub raster: usize,
    pub is_in_cells: bool,
}

impl Declarations {
    /// A grid's own cells, a grid's `position`, and whatever some input reads with `map`.
    pub fn placements(&self, table: TableId) -> Vec<Placement> {
        let table = self.schema.table(table);
        if let Role::Grid(grid) = table.role {
            let own = |raster| Placement { fields: Vec::new(), raster, is_in_cells: true };
            return self.inputs.raster_of(grid).map(own).into_iter().collect();
        }
        let on_grids = self.schema.grids.iter().enumerate().filter_map(|(at, grid)| {
            let (component, fields) = grid.position.as_ref()?;
            Some((format!("{component}.{}", fields[0].path), self.inputs.raster_of(at)?, true))
        });
        let bindings = self.inputs.all.iter().flat_map(|input| match input {
            Input::Population(population) => &population.columns.bindings[..],
            _ => &[],
        });
        let mapped = bindings.filter_map(|binding| match binding.reading {
            Reading::Place { raster, is_in_cells } => {
                Some((binding.fields[0].path.clone(), raster, is_in_cells))
            }
            _ => None,
        });
        let known: Vec<_> = on_grids.chain(mapped).collect();
        let placement = |pair: &[Field]| {
            let (_, raster, is_in_cells) = known.iter().find(|(path, ..)| *path == pair[0].path)?;
            Some(Placement { fields: pair.to_vec(), raster: *raster, is_in_cells: *is_in_cells })
        };
        table.fields.windows(2).filter_map(placement).collect()
    }
}
