//! Lowers a function of the model for one row of one table.

use std::collections::{BTreeMap, BTreeSet};

use myriad_kernel::ir::{Binary, ColumnId, Input, Op, QueueId, TableId, Value};
use myriad_kernel::{Argument, Code, Emitter, Error, Function, Layout, Result, Scalar, Variable};

use super::claims::{Bid, BidColumns};
use super::deposits::Deposits;
use super::edits::{self, Edit, Wish};
use super::group::Member;
use super::structure::Outlet;
use super::views::View;
use super::{Planner, column_after, store_all};
use crate::model::policy::Budget;
use crate::model::schema::{Role, TableSchema};
use crate::plan::{GENERATION_COLUMN, SLOT_COLUMN, WORLD_TABLE};

/// What the members of a group need before they run, and leave to be done after.
#[derive(Default)]
pub(super) struct Uses {
    pub claims_read: BTreeSet<usize>,
    pub bids: Vec<(usize, BidColumns)>,
    pub views: BTreeSet<View>,
    pub edits: Vec<Edit>,
    pub deposits: Deposits,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Init,
    System,
    /// A metric's `where`, which may only read.
    Condition,
    /// A repeat's `until`, which may also read the tick and the metrics.
    Until,
}

/// The row that a kernel stands on.
pub(super) struct Row<'a, 'd> {
    pub planner: &'a mut Planner<'d>,
    pub uses: &'a mut Uses,
    pub table: TableId,
    pub purpose: Purpose,
    pub dies: Variable,
    pub queues: BTreeMap<Outlet, QueueId>,
    pub wishes: BTreeMap<String, Wish>,
    pub bids: BTreeMap<usize, Bid>,
    /// Where commands go to the host: the system's position, and how many this row has sent.
    pub relaying: Option<(usize, Variable)>,
    pub descent: Option<super::pedigrees::Descent>,
    /// The position of the clock that its system waits for.
    pub clock: Option<usize>,
    budget: Budget,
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
        let schema = &planner.model.schema;
        let (bids, wishes) =
            (BTreeMap::new(), edits::open_wishes(emitter, schema, schema.table(table)));
        Self {
            planner,
            uses,
            table,
            clock: None,
            purpose,
            dies: emitter.variable(Value::FALSE),
            queues: BTreeMap::new(),
            wishes,
            bids,
            relaying: None,
            descent: None,
            budget: Budget::Standard,
        }
    }

    pub fn schema(&self) -> &'d TableSchema {
        self.planner.model.schema.table(self.table)
    }

    /// Runs a system on the row, and keeps what it did.
    pub fn run_system(&mut self, emitter: &mut Emitter, member: &Member) -> Result<()> {
        let subject = match self.schema().role {
            Role::Kind(_) => id(emitter),
            _ => [emitter.emit(Op::Input(Input::Row)), emitter.word(0)],
        };
        member.stream.begin(emitter, subject)?;
        if self.schema().holds_entities() {
            self.bids = self.planner.open_bids(emitter, &member.function);
        }
        let zero = emitter.word(0);
        self.relaying = member.is_relayed.then(|| (member.position, emitter.variable(zero)));
        self.open_descent(emitter);
        let mut is_admitted =
            member.query.admits(emitter, &self.planner.model.schema, self.schema());
        if let Some(system) = member.system {
            let is_open = self.planner.gate(emitter, system);
            self.clock = system
                .clock
                .as_ref()
                .and_then(|own| self.planner.model.manifest.clocks.get_index_of(own));
            (is_admitted, self.budget) =
                (emitter.binary(Binary::Both, is_open, is_admitted), system.budget);
        }
        let branch = emitter.open_branch(is_admitted);
        let (_, arguments) = self.call_function(emitter, &member.function)?;
        emitter.close_branch(branch);
        let mut stores = Vec::new();
        for (parameter, argument) in member
            .function
            .parameters
            .iter()
            .zip(arguments)
            .filter(|(parameter, _)| parameter.is_pointer)
        {
            let component = &parameter.type_name;
            let Some(first) = self.schema().components.get(component) else { continue };
            let mut is_kept = is_admitted;
            if member.system.is_some_and(|system| {
                system.optional.iter().any(|name| name.get_ref() == component)
            }) {
                let has = self.has(emitter, component);
                is_kept = emitter.binary(Binary::Both, is_admitted, has);
            }
            let before = self.component(emitter, component);
            let after: Vec<Value> = argument
                .words
                .iter()
                .zip(&before)
                .map(|(own, before)| emitter.select(is_kept, *own, *before))
                .collect();
            let words = encode(emitter, &self.planner.model.schema.components[component], &after);
            let changed = (0..words.len()).filter(|at| argument.words[*at] != before[*at]);
            stores.extend(changed.map(|at| (column_after(*first, at), words[at])));
        }
        stores.extend(self.close_bids(emitter));
        stores.extend(self.close_wishes(emitter));
        self.close_descent(emitter);
        let dies = emitter.get(self.dies);
        emitter.when(dies, |builder| builder.emit(Op::Despawn));
        store_all(emitter, stores)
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
        let model = self.planner.model;
        let (program, budget) =
            (&model.program, self.budget.operations(model.manifest.loop_budget));
        let result = emitter.call_function(program, function, &mut arguments, self, budget)?;
        Ok((result, arguments))
    }

    /// A component of this row, or else a resource, as it was when the pass began.
    /// One that the row lacks is zero.
    pub fn component(&self, emitter: &mut Emitter, name: &str) -> Vec<Value> {
        let schema = &self.planner.model.schema;
        let firsts =
            [self.schema(), schema.table(WORLD_TABLE)].map(|table| table.components.get(name));
        decode(emitter, &schema.components[name], |emitter, word| {
            emitter.emit(match firsts {
                [Some(own), _] => Op::Load(column_after(*own, word)),
                [_, Some(resource)] => Op::Input(Input::World(column_after(*resource, word))),
                _ => Op::Word(0),
            })
        })
    }

    /// Whether this row has a component, tag or kind.
    pub fn has(&self, emitter: &mut Emitter, label: &str) -> Value {
        match self.schema().optional.get(label) {
            Some((flag, _)) => any_set(emitter, &[*flag]),
            None => emitter.emit(Op::Bool(self.schema().labels.contains(label))),
        }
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

    /// The variable of a neighbour or link loop, of the struct `name`, that begins with `words`.
    pub fn loop_variable(&self, emitter: &mut Emitter, name: &str, words: &[Value]) -> Vec<Value> {
        let (layout, _) =
            self.planner.model.program.layout(name).expect("it was declared with its functions");
        let mut variable = emitter.zeros(&layout);
        variable[..words.len()].copy_from_slice(words);
        variable
    }
}

pub(super) fn misused_next(name: &str) -> Error {
    Error::new(Code::Unsupported, format!("`{name}` can only be the whole condition of a loop"))
        .help(format!(
            "write `for (var n = ...; {name}(&n);) {{ ... }}`, and leave early with `break`"
        ))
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
