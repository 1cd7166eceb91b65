//! Lowers a function of the model for one row of one table, and answers its calls of built-ins.

use std::collections::{BTreeMap, BTreeSet};

use myriad_kernel::ir::{Binary, ColumnId, ColumnRef, Input, Op, QueueId, TableId, Value};
use myriad_kernel::{
    Argument, Code, Emitter, Error, Function, Host, Layout, Result, Scalar, Variable,
};

use super::cells::Spot;
use super::claims::{Bid, BidColumns};
use super::deposits::Deposits;
use super::ranks::Wanted;
use super::streams::Stream;
use super::{Planner, column_after, constants};
use crate::model::builtins::{Builtin, GridCall};
use crate::model::schema::{Role, TableSchema};
use crate::plan::{GENERATION_COLUMN, SLOT_COLUMN, WORLD_TABLE};

/// What the members of a group need before they run, and leave to be done after.
#[derive(Default)]
pub(super) struct Uses {
    pub claims_read: BTreeSet<usize>,
    pub bids: Vec<(usize, BidColumns)>,
    pub indexes: Wanted,
    pub deposits: Deposits,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Init,
    System,
    /// A metric's `where`, which may only read.
    Condition,
}

/// The row that a kernel stands on.
pub(super) struct Row<'a, 'd> {
    pub planner: &'a mut Planner<'d>,
    pub uses: &'a mut Uses,
    pub table: TableId,
    purpose: Purpose,
    dies: Variable,
    /// The queue of this pass's births into each table.
    pub queues: BTreeMap<TableId, QueueId>,
    pub bids: BTreeMap<usize, Bid>,
}

/// The values of a struct, from a word for each of its columns.
pub(super) fn decode(
    emitter: &mut Emitter,
    layout: &Layout,
    mut word: impl FnMut(&mut Emitter, usize) -> Value,
) -> Vec<Value> {
    let scalars = layout
        .fields
        .iter()
        .flat_map(|field| std::iter::repeat_n(field.scalar, field.scalar.words()));
    scalars
        .enumerate()
        .map(|(at, scalar)| {
            let stored = word(emitter, at);
            emitter.decode(scalar, stored)
        })
        .collect()
}

/// The words that store a struct.
pub(super) fn encode(emitter: &mut Emitter, layout: &Layout, values: &[Value]) -> Vec<Value> {
    let mut words = values.to_vec();
    for field in &layout.fields {
        words[field.word] = emitter
            .encode(field.scalar, values[field.word], || format!("{}.{}", layout.name, field.path));
    }
    words
}

impl<'a, 'd> Row<'a, 'd> {
    pub fn new(
        planner: &'a mut Planner<'d>,
        uses: &'a mut Uses,
        emitter: &mut Emitter,
        table: TableId,
        purpose: Purpose,
    ) -> Self {
        let bids = planner.open_bids(emitter);
        Self {
            planner,
            uses,
            table,
            purpose,
            dies: emitter.variable(Value::FALSE),
            queues: BTreeMap::new(),
            bids,
        }
    }

    pub fn schema(&self) -> &'d TableSchema {
        self.planner.model.schema.table(self.table)
    }

    /// Runs a system on the row, and keeps what it did.
    pub fn run_system(
        &mut self,
        emitter: &mut Emitter,
        function: &Function,
        stream: Stream,
    ) -> Result<()> {
        let subject = match self.schema().role {
            Role::Kind(_) => id(emitter),
            _ => [emitter.emit(Op::Input(Input::Row)), emitter.word(0)],
        };
        stream.begin(emitter, subject)?;
        let (_, arguments) = self.call_function(emitter, function)?;
        let mut stores = Vec::new();
        for (parameter, argument) in
            function.parameters.iter().zip(arguments).filter(|(parameter, _)| parameter.is_pointer)
        {
            let component = &parameter.type_name;
            let before = self.component(emitter, component);
            let words =
                encode(emitter, &self.planner.model.schema.components[component], &argument.words);
            let changed = (0..words.len()).filter(|at| argument.words[*at] != before[*at]);
            stores.extend(
                changed
                    .map(|at| (column_after(self.schema().components[component], at), words[at])),
            );
        }
        stores.extend(self.close_bids(emitter));
        let dies = emitter.get(self.dies);
        emitter.when(dies, |builder| builder.emit(Op::Despawn));
        for (column, value) in stores {
            emitter.emit(Op::Store { column, value });
        }
        Ok(())
    }

    /// Calls a function on the row's components. Returns its result and what it left in them.
    pub fn call_function(
        &mut self,
        emitter: &mut Emitter,
        function: &Function,
    ) -> Result<(Vec<Value>, Vec<Argument>)> {
        let parameters = function.parameters.iter();
        let mut arguments: Vec<Argument> = parameters
            .map(|parameter| Argument {
                words: self.component(emitter, &parameter.type_name),
                writable: parameter.is_pointer,
            })
            .collect();
        let (program, budget) = (&self.planner.model.program, self.planner.loop_budget());
        let result = emitter.call_function(program, function, &mut arguments, self, budget)?;
        Ok((result, arguments))
    }

    /// A component of this row, or else a resource, as it was when the pass began.
    pub fn component(&self, emitter: &mut Emitter, name: &str) -> Vec<Value> {
        let schema = &self.planner.model.schema;
        let own = self.schema().components.get(name);
        decode(emitter, &schema.components[name], |emitter, word| match own {
            Some(first) => emitter.emit(Op::Load(column_after(*first, word))),
            None => {
                let column = column_after(schema.table(WORLD_TABLE).components[name], word);
                Spot::world(emitter).gather(emitter, ColumnRef { table: WORLD_TABLE, column }, 0)
            }
        })
    }

    /// Refuses a built-in that means nothing for these rows.
    pub fn misplaced(&self, name: &str, wanted: &str) -> Error {
        let message = format!(
            "`{name}` is for {wanted}, and here it would run on {}",
            self.schema().describe()
        );
        Error::new(Code::SystemAccess, message)
            .help("a function's parameters, `with` and `without` decide what it runs on")
    }

    pub fn require_entity(&self, name: &str) -> Result<()> {
        if self.schema().holds_entities() { Ok(()) } else { Err(self.misplaced(name, "entities")) }
    }

    fn cell_component(
        &self,
        emitter: &mut Emitter,
        grid: usize,
        component: &str,
        cell: &[Value],
    ) -> Result<Vec<Value>> {
        let schema = &self.planner.model.schema;
        let grid = &schema.grids[grid];
        let (spot, first) =
            (grid.locate(emitter, cell)?, schema.table(grid.table).components[component]);
        Ok(decode(emitter, &schema.components[component], |emitter, word| {
            spot.gather(
                emitter,
                grid.column(column_after(first, word)),
                grid.outside[component][word],
            )
        }))
    }

    fn grid_call(
        &mut self,
        emitter: &mut Emitter,
        name: &str,
        at: usize,
        call: GridCall,
        cell: &[Value],
    ) -> Result<Vec<Value>> {
        let grid = &self.planner.model.schema.grids[at];
        Ok(match call {
            GridCall::Size => grid.extent(emitter),
            GridCall::Cell => grid.resolve(emitter, cell)?,
            GridCall::Contains => vec![grid.contains(emitter, cell)],
            GridCall::RandomCell => grid
                .extent(emitter)
                .into_iter()
                .map(|side| emitter.call_scalar("api_rand_below", &[side]))
                .collect::<Result<_>>()?,
            GridCall::Rank => vec![self.rank(emitter, name, at)?],
            GridCall::Count(kind) => vec![self.count(emitter, name, at, kind, cell)?],
        })
    }
}

pub(super) fn id(emitter: &mut Emitter) -> [Value; 2] {
    [SLOT_COLUMN, GENERATION_COLUMN].map(|column| emitter.emit(Op::Load(column)))
}

/// Whether any of these columns of the row is not zero.
pub(super) fn any_set(emitter: &mut Emitter, columns: &[ColumnId]) -> Value {
    columns.iter().fold(Value::FALSE, |any, column| {
        let word = emitter.emit(Op::Load(*column));
        let is_set = emitter.decode(Scalar::Bool, word);
        emitter.binary(Binary::Either, any, is_set)
    })
}

impl Builtin {
    /// Whether it needs only the state, and changes nothing.
    fn only_reads(&self) -> bool {
        match self {
            Self::Library(name) => !(name.starts_with("api_rand") || *name == "api_shuffled"),
            Self::Grid(_, call) => {
                matches!(call, GridCall::Size | GridCall::Cell | GridCall::Contains)
            }
            _ => matches!(self, Self::Id | Self::Tick | Self::Index | Self::Cell(_) | Self::At(..)),
        }
    }
}

impl Host for Row<'_, '_> {
    fn params(&mut self, emitter: &mut Emitter) -> Vec<Value> {
        decode(emitter, self.planner.model.parameters.layout(), constants::parameter)
    }

    fn call(
        &mut self,
        emitter: &mut Emitter,
        name: &str,
        arguments: &[Value],
    ) -> Result<Vec<Value>> {
        let model = self.planner.model;
        let builtin = &model.builtins[name];
        if self.purpose == Purpose::Condition && !builtin.only_reads() {
            let error = Error::new(
                Code::SystemAccess,
                format!("the `where` of a metric cannot call `{name}`"),
            );
            return Err(error
                .help("a metric only reads state: have a system keep the answer in a component"));
        }
        match (builtin, self.schema().role) {
            (Builtin::Library(function), _) => return emitter.call_library(function, arguments),
            (Builtin::Categorical, _) => return Ok(vec![emitter.categorical(arguments)?]),
            (Builtin::Id, _) => return self.require_entity(name).map(|()| id(emitter).into()),
            (Builtin::Tick, _) if self.purpose == Purpose::Condition => {
                let error = Error::new(
                    Code::SystemAccess,
                    "the `where` of a metric cannot call `tick`, since it runs between ticks",
                );
                return Err(error.help("have a system keep the tick in a resource"));
            }
            (Builtin::Tick, _) => return Ok(vec![emitter.emit(Op::Input(Input::Tick))]),
            (Builtin::Index, Role::Kind(_)) if self.purpose != Purpose::Init => {
                let error = Error::new(
                    Code::SystemAccess,
                    "an entity has an `index` only in its init function",
                );
                return Err(error.help("rows move: use `id()`, or keep the index in a component"));
            }
            (Builtin::Index, _) => return Ok(vec![emitter.emit(Op::Input(Input::Row))]),
            (Builtin::Cell(axes), Role::Grid(at)) if model.schema.grids[at].size.len() == *axes => {
                return Ok(model.schema.grids[at].own_cell(emitter, self.planner.constants, at));
            }
            (Builtin::Cell(axes), _) => {
                return Err(self.misplaced(name, &format!("the cells of a grid with {axes} axes")));
            }
            (Builtin::At(grid, component), _) => {
                return self.cell_component(emitter, *grid, component, arguments);
            }
            (Builtin::Grid(grid, call), _) => {
                return self.grid_call(emitter, name, *grid, *call, arguments);
            }
            (Builtin::Claim(claim, call), _) => {
                return self.claim_call(emitter, name, *claim, *call, arguments);
            }
            (Builtin::Despawn, _) => {
                self.require_entity(name)?;
                emitter.set(self.dies, Value::TRUE);
            }
            (Builtin::Spawn(kind), _) => self.spawn(emitter, *kind, arguments),
            (Builtin::Add(grid, component), _) => {
                self.deposit(emitter, *grid, component, arguments)?
            }
        }
        Ok(Vec::new())
    }
}
