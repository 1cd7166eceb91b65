//! Where entities have neighbours: a continuous space, or a grid that they stand on.

use myriad_kernel::ir::TableId;
use myriad_kernel::{Code, Error, Field, Result, Scalar};

use super::grid;
use super::manifest::{Edges, Manifest, Name};
use super::parameters::{Parameters, Quantity};
use super::schema::{Role, Schema};
use crate::plan::MOST_ROWS;

/// An index may always have this many buckets, however few its members are at first.
const FREE_BUCKETS: u64 = 1 << 14;
const BUCKETS_PER_FOUNDER: u64 = 8;

pub(crate) struct Space {
    pub name: Name,
    /// One for each axis.
    pub size: Vec<Quantity>,
    /// The least edge of a cell. `None` on a grid, whose places are whole numbers.
    pub cell: Option<Quantity>,
    pub edges: Edges,
    /// The component that places an entity, and its field for each axis.
    pub position: (String, Vec<Field>),
    /// The tables of the entities that have it.
    pub members: Vec<TableId>,
    /// The ticks between sorts of those tables. Zero for never.
    pub sort_every: u32,
    /// The members in the order of their cells.
    pub sorted: TableId,
    /// Where each bucket of cells begins among those.
    pub buckets: TableId,
}

/// How one world divides a space.
pub(crate) struct Division {
    pub axes: Vec<Axis>,
    /// A cell's bucket is its index shifted right by this, so that a vast space takes little memory.
    pub shift: u32,
    pub bucket_rows: u32,
}

pub(crate) struct Axis {
    pub cells: u32,
    pub cells_per_unit: f32,
    pub extent: f32,
}

/// The names and the numbers of axes of the spaces: the continuous ones, then grids with a `position`.
pub(crate) fn declared(manifest: &Manifest) -> impl Iterator<Item = (&Name, usize, bool)> {
    let spaces =
        manifest.spaces.iter().map(|(name, space)| (name, space.size.get_ref().len(), true));
    let grids = manifest.grids.iter().filter(|(_, grid)| grid.position.is_some());
    spaces.chain(grids.map(|(name, grid)| (name, grid.size.get_ref().len(), false)))
}

/// The field that places the members of the space at this position among those.
pub(crate) fn position(manifest: &Manifest, at: usize) -> Option<&Name> {
    let spaces = manifest.spaces.values().map(|space| &space.position);
    spaces.chain(manifest.grids.values().flat_map(|grid| &grid.position)).nth(at)
}

/// Adds each space to a schema that has its grids and kinds.
pub(crate) fn add_all(
    manifest: &Manifest,
    schema: &mut Schema,
    parameters: &Parameters,
) -> Result<()> {
    for (at, (name, axes, _)) in declared(manifest).enumerate() {
        let (size, cell, edges, path, sort_every) = match manifest.spaces.get(name) {
            Some(space) => {
                let length = |entry| parameters.length(manifest, entry);
                let size = space.size.get_ref().iter().map(length).collect::<Result<_>>()?;
                (size, Some(length(&space.cell)?), space.edges, &space.position, space.sort_every)
            }
            None => {
                let (grid, _, written) =
                    manifest.grids.get_full(name).expect("it is a space or a grid");
                let path = written.position.as_ref().expect("only such grids are spaces");
                (schema.grids[grid].size.clone(), None, written.edges, path, written.sort_every)
            }
        };
        let position = grid::position(manifest, schema, path, axes)?;
        if cell.is_some() && position.1.iter().any(|field| field.scalar != Scalar::F32) {
            let error = manifest.error(
                path,
                Code::Type,
                format!("a place in `{name}` is floats, and `{path}` is not"),
            );
            return Err(error.help(format!("declare it as `vec{axes}f`, or use a grid")));
        }
        let members: Vec<TableId> = schema.holders(&position.0).collect();
        if let Some(kind) = members
            .iter()
            .map(|table| schema.table(*table))
            .find(|table| table.optional.contains_key(&position.0))
        {
            let message = format!(
                "`{}` places `{}` in `{name}`, so no system may insert or remove it",
                position.0, kind.name
            );
            return Err(manifest
                .error(path, Code::SystemAccess, message)
                .help("mark those who are away with a tag"));
        }
        let sorted = schema.add_table(format!("{name} by cell"), Role::Derived);
        let buckets = schema.add_table(format!("cells of {name}"), Role::Buckets(at));
        let sort_every = sort_every.unwrap_or(cell.is_some().into());
        schema.spaces.push(Space {
            name: name.clone(),
            size,
            cell,
            edges,
            position,
            members,
            sort_every,
            sorted,
            buckets,
        });
    }
    Ok(())
}

impl Space {
    /// Divides the space, for a world that has so many members at first. Only IEEE arithmetic
    /// goes into this, so it is the same on every host.
    pub fn divide(&self, parameters: &Parameters, founders: u64) -> Result<Division> {
        let length = |quantity: &Quantity| match quantity.value(parameters) as f32 {
            length if (1e-12..=1e18).contains(&length) => Ok(f64::from(length)),
            length => {
                let message = format!(
                    "a side or the cell of the space `{}` is {length}, and must be from 1e-12 to 1e18",
                    self.name
                );
                Err(Error::new(Code::Parameter, message)
                    .help(format!("change {}", quantity.source())))
            }
        };
        let extents = self.size.iter().map(length).collect::<Result<Vec<_>>>()?;
        let mut cells: Vec<u64> = match &self.cell {
            None => self.size.iter().map(|side| side.value(parameters) as u64).collect(),
            Some(cell) => {
                // A little wider than asked, so that a radius of one edge reaches just one cell.
                let (edge, margin) = (length(cell)?, 1.0 / f64::from(1 << 20));
                extents
                    .iter()
                    .map(|extent| {
                        ((1.0 / (edge / extent * (1.0 + 2.0 * margin) + margin)) as u64).max(1)
                    })
                    .collect()
            }
        };
        while cells.iter().product::<u64>() > MOST_ROWS.into() {
            *cells.iter_mut().max().expect("a space has axes") /= 2;
        }
        let (total, most) = (
            cells.iter().product::<u64>(),
            (BUCKETS_PER_FOUNDER * founders).clamp(FREE_BUCKETS, u64::from(MOST_ROWS) / 2),
        );
        let shift =
            (0..32).find(|shift| total >> shift <= most).expect("a count of cells has 31 bits");
        let axis = |(cells, extent): (&u64, f64)| Axis {
            cells: *cells as u32,
            cells_per_unit: (*cells as f64 / extent) as f32,
            extent: extent as f32,
        };
        Ok(Division {
            axes: cells.iter().zip(extents).map(axis).collect(),
            shift,
            bucket_rows: (total >> shift) as u32 + 2,
        })
    }
}
