//! Places in a space, and the index that sorts its members by cell.

use std::collections::BTreeSet;

use myriad_kernel::ir::{Binary, ColumnId, ColumnRef, Input, Op, TableId, Value};
use myriad_kernel::{Emitter, Field, Result, Scalar};

use super::cells::cell_index;
use super::constants::{self, AxisWord};
use super::row::Row;
use super::views::View;
use super::{Planner, column_after, store_all};
use crate::model::builtins::{Builtin, SpaceCall};
use crate::model::manifest::Edges;
use crate::model::schema::TableSchema;
use crate::plan::{Sort, SortSource};

/// A space's shape, as values in a kernel.
pub(super) struct Geometry {
    pub edges: Edges,
    /// Whether it is a grid, whose places are whole numbers.
    pub is_lattice: bool,
    pub axes: Vec<AxisValues>,
}

#[derive(Clone, Copy)]
pub(super) struct AxisValues {
    pub cells: Value,
    pub cells_per_unit: Value,
    pub extent: Value,
}

/// The columns that every index of a space has.
pub(super) struct IndexColumns {
    pub key: ColumnRef,
    /// The members' places, wrapped on a torus.
    pub place: Vec<ColumnRef>,
    pub starts: ColumnRef,
}

/// The place of the row that a pass stands on, in whole cells if `as_cell`.
pub(super) fn own_place(
    emitter: &mut Emitter,
    table: &TableSchema,
    (component, fields): &(String, Vec<Field>),
    as_cell: bool,
) -> Result<Vec<Value>> {
    let along = |field: &Field| {
        let word = emitter.emit(Op::Load(column_after(table.components[component], field.word)));
        let along = emitter.decode(field.scalar, word);
        if as_cell && field.scalar == Scalar::F32 {
            emitter.call_scalar("axis_cell", &[along])
        } else {
            Ok(along)
        }
    };
    fields.iter().map(along).collect()
}

impl Geometry {
    fn each_axis(
        &self,
        values: &[Value],
        mut along: impl FnMut(Value, AxisValues) -> Result<Value>,
    ) -> Result<Vec<Value>> {
        values.iter().zip(&self.axes).map(|(value, axis)| along(*value, *axis)).collect()
    }

    /// A place as distances are measured from it.
    pub fn resolve(&self, emitter: &mut Emitter, place: &[Value]) -> Result<Vec<Value>> {
        self.each_axis(place, |along, axis| match (self.is_lattice, self.edges) {
            (true, Edges::Wrap) => emitter.call_scalar("axis_wrap", &[along, axis.cells]),
            (true, Edges::Clamp) => emitter.call_scalar("axis_clamp", &[along, axis.cells]),
            (true, Edges::Open) => emitter.call_scalar("lattice_confine", &[along]),
            (false, Edges::Wrap) => emitter.call_scalar("space_wrap", &[along, axis.extent]),
            (false, _) => Ok(along),
        })
    }

    /// The cell of a resolved place.
    pub fn cell(&self, emitter: &mut Emitter, place: &[Value]) -> Result<Vec<Value>> {
        self.each_axis(place, |along, axis| match self.is_lattice {
            true => emitter.call_scalar("axis_clamp", &[along, axis.cells]),
            false => emitter.call_scalar("space_cell", &[along, axis.cells_per_unit, axis.cells]),
        })
    }

    /// The index of a cell.
    pub fn key(&self, emitter: &mut Emitter, cell: &[Value]) -> Value {
        let sides: Vec<Value> = self.axes.iter().map(|axis| axis.cells).collect();
        cell_index(emitter, cell, &sides)
    }

    /// The way from one resolved place to another; on a torus, the shorter way round. That
    /// must be the straight one unless `may_wrap` holds.
    pub fn offset(
        &self,
        emitter: &mut Emitter,
        from: &[Value],
        to: &[Value],
        may_wrap: Value,
    ) -> Result<Vec<Value>> {
        let subtract = if self.is_lattice { Binary::Sub } else { Binary::FloatSub };
        let straight: Vec<Value> =
            from.iter().zip(to).map(|(from, to)| emitter.binary(subtract, *to, *from)).collect();
        let shortest =
            self.each_axis(&straight, |along, axis| match (self.edges, self.is_lattice) {
                (Edges::Wrap, true) => {
                    emitter.call_scalar("lattice_shortest", &[along, axis.cells])
                }
                (Edges::Wrap, false) => {
                    emitter.call_scalar("space_shortest", &[along, axis.extent])
                }
                _ => Ok(along),
            })?;
        let ways = shortest.into_iter().zip(straight);
        Ok(ways.map(|(shortest, straight)| emitter.select(may_wrap, shortest, straight)).collect())
    }
}

impl Row<'_, '_> {
    pub(super) fn space_call(
        &mut self,
        emitter: &mut Emitter,
        name: &str,
        at: usize,
        call: SpaceCall,
        arguments: &[Value],
    ) -> Result<Vec<Value>> {
        let geometry = self.planner.geometry(emitter, at);
        let extents: Vec<Value> = geometry.axes.iter().map(|axis| axis.extent).collect();
        match (call, geometry.edges) {
            (SpaceCall::Size, _) => Ok(extents),
            (SpaceCall::RandomPlace, _) => extents
                .into_iter()
                .map(|extent| emitter.call_scalar("space_random", &[extent]))
                .collect(),
            (SpaceCall::Place, Edges::Clamp) => geometry.each_axis(arguments, |along, axis| {
                emitter.call_scalar("space_clamp", &[along, axis.extent])
            }),
            (SpaceCall::Place, _) => geometry.resolve(emitter, arguments),
            (SpaceCall::Offset, _) => {
                let (from, to) = arguments.split_at(extents.len());
                let (from, to) = (geometry.resolve(emitter, from)?, geometry.resolve(emitter, to)?);
                geometry.offset(emitter, &from, &to, Value::TRUE)
            }
            (SpaceCall::Near, _) => {
                let mut search = self.place_in(emitter, name, at)?;
                search.extend(arguments);
                Ok(self.loop_variable(
                    emitter,
                    &format!("{}_Neighbour", self.planner.model.schema.spaces[at].name),
                    &search,
                ))
            }
            (SpaceCall::Around, _) => Ok(self.loop_variable(
                emitter,
                &format!("{}_Neighbour", self.planner.model.schema.spaces[at].name),
                arguments,
            )),
            (SpaceCall::Next, _) => Err(super::row::misused_next(name)),
        }
    }

    /// Where this row is: a member at its position, and a cell of the grid at itself.
    fn place_in(&self, emitter: &mut Emitter, caller: &str, at: usize) -> Result<Vec<Value>> {
        let schema = &self.planner.model.schema;
        let space = &schema.spaces[at];
        if space.members.contains(&self.table) {
            return own_place(emitter, self.schema(), &space.position, space.cell.is_none());
        }
        match schema
            .grids
            .iter()
            .position(|grid| grid.table == self.table && grid.name == *space.name.get_ref())
        {
            Some(grid) => Ok(schema.grids[grid].own_cell(emitter, self.planner.constants, grid)),
            None => Err(self
                .misplaced(caller, &format!("entities with a `{}`", space.position.0))
                .help(format!("search from any place with `{}_around`", space.name))),
        }
    }
}

impl Planner<'_> {
    pub(super) fn geometry(&self, emitter: &mut Emitter, at: usize) -> Geometry {
        let space = &self.model.schema.spaces[at];
        let axis = |axis| {
            let [cells, cells_per_unit, extent] =
                [AxisWord::Cells, AxisWord::CellsPerUnit, AxisWord::Extent]
                    .map(|word| constants::read(emitter, self.constants.axis(at, axis, word)));
            AxisValues {
                cells,
                cells_per_unit: emitter.decode(Scalar::F32, cells_per_unit),
                extent: emitter.decode(Scalar::F32, extent),
            }
        };
        Geometry {
            edges: space.edges,
            is_lattice: space.cell.is_none(),
            axes: (0..space.size.len()).map(axis).collect(),
        }
    }

    pub(super) fn index_columns(&mut self, at: usize) -> IndexColumns {
        let space = &self.model.schema.spaces[at];
        let (component, fields) = &space.position;
        let is_as_stored = space.cell.is_some() && space.edges != Edges::Wrap;
        let name = |field: &Field| {
            format!("{}{component}.{}", if is_as_stored { "" } else { "resolved " }, field.path)
        };
        IndexColumns {
            key: self.shared_scratch(space.sorted, "key"),
            place: fields
                .iter()
                .map(|field| self.shared_scratch(space.sorted, name(field)))
                .collect(),
            starts: self.shared_scratch(space.buckets, "start"),
        }
    }

    pub(super) fn build_space(&mut self, at: usize) -> Result<()> {
        let (members, copied) = (&self.model.schema.spaces[at].members, self.searched_columns(at));
        self.sort_members(at, members, copied, 1)
    }

    /// The columns of the copy that a neighbour loop reads, beside the key and the place.
    fn searched_columns(&mut self, at: usize) -> BTreeSet<ColumnId> {
        let space = &self.model.schema.spaces[at];
        let slot = self.shared_scratch(space.sorted, "id").column;
        self.showing(space.sorted, &space.members).columns().chain([slot]).collect()
    }

    fn sort_members(
        &mut self,
        at: usize,
        members: &[TableId],
        mut copied: BTreeSet<ColumnId>,
        needed_every: u32,
    ) -> Result<()> {
        let (space, index) = (&self.model.schema.spaces[at], self.index_columns(at));
        let located: Vec<ColumnId> =
            [&index.key].into_iter().chain(&index.place).map(|column| column.column).collect();
        copied.retain(|column| !located.contains(column));
        let copied: Vec<ColumnId> = copied.into_iter().collect();
        let sources = members.iter().map(|table| {
            let mut columns = self.locate_members(at, *table, &located)?;
            columns.extend(self.source_columns(*table, space.sorted, &copied)?);
            Ok(SortSource { table: *table, key: columns[0], columns })
        });
        let sources = sources.collect::<Result<_>>()?;
        let shift = Some(self.constants.shift(at) as u32);
        self.sort(Sort {
            sources,
            target: space.sorted,
            columns: [located, copied].concat(),
            starts: index.starts,
            shift,
            needed_every,
        })
    }

    /// Works out the members' keys and resolved places, and returns the columns that hold them.
    fn locate_members(
        &mut self,
        at: usize,
        table: TableId,
        located: &[ColumnId],
    ) -> Result<Vec<ColumnId>> {
        let schema = &self.model.schema;
        let space = &schema.spaces[at];
        let own_column = |column: &ColumnId| {
            let name = self.plan.table(space.sorted).columns[column.index()].clone();
            self.origin(table, &name).unwrap_or_else(|_| self.shared_scratch(table, name).column)
        };
        let columns: Vec<ColumnId> = located.iter().map(own_column).collect();
        self.engine_pass(
            format!("finding cells of `{}`", space.name),
            table,
            |planner, emitter| {
                let geometry = planner.geometry(emitter, at);
                let place =
                    own_place(emitter, schema.table(table), &space.position, geometry.is_lattice)?;
                let place = geometry.resolve(emitter, &place)?;
                let cell = geometry.cell(emitter, &place)?;
                let values = [geometry.key(emitter, &cell)].into_iter().chain(place);
                store_all(
                    emitter,
                    columns
                        .iter()
                        .copied()
                        .zip(values)
                        .filter(|(column, _)| column.index() >= schema.table(table).columns()),
                )
            },
        )?;
        Ok(columns)
    }

    /// Begins a tick by putting the rows of each space that asks for it in the order of their cells.
    pub(super) fn sort_rows(&mut self) -> Result<()> {
        for (at, space) in
            self.model.schema.spaces.iter().enumerate().filter(|(_, space)| space.sort_every > 0)
        {
            // With one kind the copy holds all that a loop can read, in the order of its cells.
            let is_a_search =
                |own: &Builtin| matches!(own, Builtin::Space(own, SpaceCall::Next) if *own == at);
            let is_the_index =
                space.members.len() == 1 && self.model.builtins.values().any(is_a_search);
            for table in &space.members {
                let first = self.steps.len();
                let state = self.plan.table(*table).columns
                    [..self.model.schema.table(*table).columns()]
                    .to_vec();
                let copies: Vec<ColumnRef> =
                    state.into_iter().map(|name| self.shared_scratch(space.sorted, name)).collect();
                let copied = copies.iter().map(|copy| copy.column).collect();
                self.sort_members(
                    at,
                    &[*table],
                    copied,
                    if is_the_index { 1 } else { space.sort_every },
                )?;
                self.engine_pass(
                    format!("sorting by cell of `{}`", space.name),
                    *table,
                    |_, emitter| take_sorted_rows(emitter, &copies, space.sort_every),
                )?;
                if is_the_index {
                    self.mark_fresh(View::Space(at), first);
                }
            }
        }
        Ok(())
    }
}

fn take_sorted_rows(emitter: &mut Emitter, copies: &[ColumnRef], every: u32) -> Result<()> {
    let (tick, row, every) = (
        emitter.emit(Op::Input(Input::Tick)),
        emitter.emit(Op::Input(Input::Row)),
        emitter.word(every),
    );
    let is_due = match emitter.constant(every) {
        Some(1) => Value::TRUE,
        _ => {
            let rest = emitter.call_scalar("remainder_u32", &[tick, every])?;
            emitter.with_word(Binary::Equal, rest, 0)
        }
    };
    let take = |(column, source): (usize, &ColumnRef)| {
        let column = ColumnId::new(column);
        let (sorted, own) =
            (emitter.emit(Op::Gather { source: *source, row }), emitter.emit(Op::Load(column)));
        (column, emitter.select(is_due, sorted, own))
    };
    let stores: Vec<_> = copies.iter().enumerate().map(take).collect();
    store_all(emitter, stores)
}
