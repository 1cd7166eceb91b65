//! A grid's declaration, checked.

use std::collections::BTreeMap;

use myriad_kernel::ir::{ColumnId, TableId};
use myriad_kernel::{Code, Error, Field, Result, Scalar};

use super::manifest::{Edges, Manifest, Name};
use super::parameters::{Parameters, Quantity};
use super::schema::Schema;
use super::values;
use crate::plan::MOST_ROWS;

pub(crate) struct Grid {
    pub name: String,
    pub table: TableId,
    /// One for each axis.
    pub size: Vec<Quantity>,
    pub edges: Edges,
    /// The component that puts an entity in a cell, and its field for each axis.
    pub position: Option<(String, Vec<Field>)>,
    /// What a read past an open edge gives, for each component.
    pub outside: BTreeMap<String, Vec<u32>>,
    pub mask: Option<Mask>,
}

/// The columns that say which cells are inside, where a raster's NODATA is outside.
#[derive(Clone, Copy)]
pub(crate) struct Mask {
    pub is_inside: ColumnId,
    /// In row k, the row of the k-th cell that is inside.
    pub nth_inside: ColumnId,
}

impl Grid {
    pub fn new(
        manifest: &Manifest,
        schema: &Schema,
        parameters: &Parameters,
        at: usize,
        table: TableId,
    ) -> Result<Self> {
        let (name, grid) = manifest.grids.get_index(at).expect("the caller counts the grids");
        let size = grid
            .size
            .get_ref()
            .iter()
            .map(|side| parameters.quantity(manifest, side))
            .collect::<Result<Vec<_>>>()?;
        let position = grid
            .position
            .as_ref()
            .map(|path| position(manifest, schema, path, size.len()))
            .transpose()?;
        let zeros = |component: &Name| {
            (component.to_string(), vec![0; schema.components[component.get_ref()].words()])
        };
        let mut outside: BTreeMap<_, _> = grid.components.iter().map(zeros).collect();
        for (path, value) in &grid.outside {
            if grid.edges != Edges::Open {
                let error =
                    manifest.error(path, Code::Manifest, format!("`{name}` has no outside"));
                return Err(error.help("only a grid with `edges = \"open\"` has one"));
            }
            let (component, member) =
                path.get_ref().split_once('.').unwrap_or((path.get_ref(), ""));
            let Some(words) = outside.get_mut(component) else {
                let error = manifest.error(
                    path,
                    Code::UnknownComponent,
                    format!("the cells of `{name}` have no `{component}`"),
                );
                return Err(error.suggest(component, outside.keys().map(String::as_str)));
            };
            values::assign(&schema.components[component], words, member, value.get_ref()).map_err(
                |complaint| {
                    manifest
                        .error(value, Code::Manifest, complaint)
                        .help("write it as `outside = { Heat.value = 20.0 }`")
                },
            )?;
        }
        Ok(Self {
            name: name.to_string(),
            table,
            size,
            edges: grid.edges,
            position,
            outside,
            mask: None,
        })
    }

    /// The length of each side, under these parameters.
    pub fn sides(&self, parameters: &Parameters) -> Result<Vec<u32>> {
        let sides: Vec<i64> = self.size.iter().map(|side| side.value(parameters) as i64).collect();
        if let Some(at) = sides.iter().position(|side| *side < 1) {
            let message = format!(
                "a side of the grid `{}` is {}, and must be at least 1",
                self.name, sides[at]
            );
            return Err(Error::new(Code::Parameter, message)
                .help(format!("change {}", self.size[at].source())));
        }
        let cells = sides.iter().fold(1, |cells: i64, side| cells.saturating_mul(*side));
        if cells > MOST_ROWS.into() {
            let message =
                format!("the grid `{}` has {cells} cells, and the limit is {MOST_ROWS}", self.name);
            return Err(
                Error::new(Code::Limit, message).help(format!("lower {}", self.size[0].source()))
            );
        }
        Ok(sides.into_iter().map(|side| side as u32).collect())
    }
}

/// The component and the fields that a `position` names.
pub(super) fn position(
    manifest: &Manifest,
    schema: &Schema,
    path: &Name,
    axes: usize,
) -> Result<(String, Vec<Field>)> {
    let (layout, fields) = schema.member(manifest, path)?;
    if fields.len() != axes
        || fields.iter().any(|field| !matches!(field.scalar, Scalar::I32 | Scalar::F32))
    {
        let error = manifest.error(
            path,
            Code::Type,
            format!("`{path}` cannot be a position on a grid of {axes} axes"),
        );
        return Err(
            error.help(format!("declare it as `vec{axes}i`, or as `vec{axes}f` in units of cells"))
        );
    }
    Ok((layout.name.clone(), fields))
}
