//! Answers a row's calls of built-in functions.

use myriad_kernel::ir::{Binary, ColumnId, ColumnRef, FaultKind, Input, Op, Unary, Value};
use myriad_kernel::{Code, Emitter, Error, Host, Result, Walk};

use super::cells::{self, Spot};
use super::relays::Verb;
use super::row::{Purpose, Row, decode, encode, id};
use super::structure::Outlet;
use super::writes::world_word;
use super::{column_after, constants};
use crate::model::bookkeeping::ClockWord;
use crate::model::builtins::{Builtin, GridCall, NetworkCall, SpaceCall};
use crate::model::schema::Role;
use crate::plan::WORLD_TABLE;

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
        self.check_allowed(name, builtin)?;
        Ok(match builtin {
            Builtin::Library(function) => emitter.call_library(function, arguments)?,
            Builtin::Categorical => vec![emitter.categorical(arguments)?],
            Builtin::Id => self.require_entity(name).map(|()| id(emitter).into())?,
            Builtin::Tick => vec![emitter.emit(Op::Input(Input::Tick))],
            Builtin::Index => vec![emitter.emit(Op::Input(Input::Row))],
            Builtin::Cell(axes) => match self.schema().role {
                Role::Grid(at) if model.schema.grids[at].size.len() == *axes => {
                    model.schema.grids[at].own_cell(emitter, self.planner.constants, at)
                }
                _ => {
                    return Err(
                        self.misplaced(name, &format!("the cells of a grid with {axes} axes"))
                    );
                }
            },
            Builtin::Metric(metric) => vec![self.metric(emitter, *metric)],
            Builtin::Pulses(clock) => {
                let (name, _) = model.manifest.clocks.get_index(*clock).expect("it was offered");
                vec![world_word(emitter, &model.schema, &ClockWord::Pulses.of(name.get_ref()))]
            }
            Builtin::Content(component) => self.content(emitter, component, arguments[0]),
            Builtin::At(grid, component) => {
                self.cell_component(emitter, *grid, component, arguments)?
            }
            Builtin::Grid(grid, call) => self.grid_call(emitter, name, *grid, *call, arguments)?,
            Builtin::Claim(claim, call) => {
                self.claim_call(emitter, name, *claim, *call, arguments)?
            }
            Builtin::Space(space, call) => {
                self.space_call(emitter, name, *space, *call, arguments)?
            }
            Builtin::Network(network, call) => {
                self.network_call(emitter, name, *network, *call, arguments)?
            }
            Builtin::Reference(call) => {
                self.reference_call(emitter, call, [arguments[0], arguments[1]])
            }
            Builtin::Kind(kind, call) => self.kind_call(emitter, *kind, *call, arguments)?,
            action => self.act(emitter, name, action, arguments).map(|()| Vec::new())?,
        })
    }

    fn is_walk(&self, name: &str) -> bool {
        matches!(
            self.planner.model.builtins[name],
            Builtin::Space(_, SpaceCall::Next) | Builtin::Network(_, NetworkCall::Next)
        )
    }

    fn walk(
        &mut self,
        emitter: &mut Emitter,
        name: &str,
        variable: &[Value],
    ) -> Result<Box<dyn Walk>> {
        let builtin = &self.planner.model.builtins[name];
        self.check_allowed(name, builtin)?;
        match *builtin {
            Builtin::Space(space, _) => self.search(emitter, space, variable),
            Builtin::Network(network, _) => Ok(self.links(network, variable)),
            _ => unreachable!("only these walk"),
        }
    }
}

impl Row<'_, '_> {
    fn check_allowed(&self, name: &str, builtin: &Builtin) -> Result<()> {
        let refuse =
            |message: String, help: &str| Err(Error::new(Code::SystemAccess, message).help(help));
        match (self.purpose, builtin) {
            (Purpose::Until, Builtin::Tick | Builtin::Metric(_) | Builtin::Pulses(_)) => Ok(()),
            (Purpose::Condition | Purpose::Until, _) if !builtin.only_reads() => refuse(
                format!("a condition in model.toml cannot call `{name}`"),
                "a condition sees components, resources, parameters and `C_at`: have a system keep the answer in one of those",
            ),
            (Purpose::Init, Builtin::Emit(_)) => refuse(
                format!("an init function cannot call `{name}`"),
                "events belong to ticks: emit it where `tick() == 0`",
            ),
            (Purpose::System | Purpose::Condition, Builtin::Index)
                if self.schema().holds_entities() =>
            {
                refuse(
                    "an entity has an `index` only in its init function".into(),
                    "rows move: use `id()`, or keep the index in a component",
                )
            }
            _ => Ok(()),
        }
    }

    /// The built-ins that give nothing back.
    fn act(
        &mut self,
        emitter: &mut Emitter,
        name: &str,
        action: &Builtin,
        arguments: &[Value],
    ) -> Result<()> {
        let model = self.planner.model;
        match action {
            Builtin::Despawn => {
                self.require_entity(name)?;
                self.descent.iter().for_each(|descent| emitter.set(descent.ends, Value::TRUE));
                if !self.relay(emitter, Verb::Despawn, &[]) {
                    emitter.set(self.dies, Value::TRUE);
                }
            }
            Builtin::Spawn(kind) => self.spawn(emitter, *kind, arguments),
            Builtin::DescendFrom => self.descend_from(emitter, arguments),
            Builtin::Insert(label) => self.wish(emitter, name, label, Some(arguments))?,
            Builtin::Remove(label) => self.wish(emitter, name, label, None)?,
            Builtin::Add(recipient, component) => {
                self.deposit(emitter, *recipient, component, arguments)?
            }
            Builtin::Emit(event) => {
                let record = encode(emitter, &model.events[*event], arguments);
                self.push_record(emitter, Outlet::Events(*event), &record);
                self.planner.wind_clocks(emitter, &model.manifest.events[*event]);
            }
            Builtin::Stop => {
                let (one, column) =
                    (emitter.word(1), model.schema.stop.expect("the code names `stop`"));
                Spot::world(emitter).raise(emitter, ColumnRef { table: WORLD_TABLE, column }, one);
            }
            _ => unreachable!("the others give something"),
        }
        Ok(())
    }

    /// The interned value that a reference counts to, from 1.
    fn content(&self, emitter: &mut Emitter, component: &str, reference: Value) -> Vec<Value> {
        let (manifest, schema) = (&self.planner.model.manifest, &self.planner.model.schema);
        let table =
            schema.content[manifest.content.get_index_of(component).expect("it was offered")].table;
        let (row, rows) = (
            emitter.with_word(Binary::Sub, reference, 1),
            emitter.emit(Op::Input(Input::Rows(table))),
        );
        let spot = Spot { row, exists: emitter.binary(Binary::Less, row, rows) };
        let is_missing = emitter.unary(Unary::Not, spot.exists);
        emitter.fault_if(is_missing, FaultKind::Argument, reference);
        decode(emitter, &schema.components[component], |emitter, word| {
            spot.gather(emitter, ColumnRef { table, column: ColumnId::new(word) }, 0)
        })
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
            GridCall::RandomCell => cells::random_cell(emitter, self.planner.model, at)?,
            GridCall::CellSize => cells::cell_size(emitter, self.planner.model, at),
            GridCall::Rank => vec![self.rank(emitter, name, at)?],
            GridCall::Count(kind) => vec![self.count(emitter, name, at, kind, cell)?],
        })
    }
}
