//! Whether a system runs in a tick: its clock must pulse, and it must not be about to fail.
//!
//! A system that is allowed to fail first runs dry, with nothing kept but whether a row faulted. So
//! every executor takes all of its work or none, without help from the host.

use myriad_kernel::ir::{Binary, ColumnRef, Input, Op, Value};
use myriad_kernel::{Emitter, Result, passes};

use super::cells::Spot;
use super::group::Member;
use super::writes::{mark_seen, world_word};
use super::{Planner, store_all};
use crate::model::bookkeeping::{self, ClockWord};
use crate::model::manifest::{Name, System};
use crate::model::policy::OnFailure;
use crate::plan::{Label, Pass, Step, WORLD_TABLE};

impl Planner<'_> {
    /// Whether the system's work counts now.
    pub(super) fn gate(&mut self, emitter: &mut Emitter, system: &System) -> Value {
        let (schema, mut closed) = (&self.model.schema, Vec::new());
        if system.on_failure != OnFailure::Reject {
            closed.push(emitter.emit(Op::Input(Input::World(self.failed(system).column))));
        }
        if system.on_failure == OnFailure::Disable {
            closed.push(world_word(emitter, schema, &bookkeeping::failures(system.name.get_ref())));
        }
        let is_due = self.is_due(emitter, system.clock.as_ref());
        closed.into_iter().fold(is_due, |is_open, word| {
            let is_zero = emitter.with_word(Binary::Equal, word, 0);
            emitter.binary(Binary::Both, is_open, is_zero)
        })
    }

    /// Whether a clock pulses in this tick. With none it is always time.
    pub(super) fn is_due(&self, emitter: &mut Emitter, clock: Option<&Name>) -> Value {
        clock.map_or(Value::TRUE, |clock| {
            let due = world_word(emitter, &self.model.schema, &ClockWord::Due.of(clock.get_ref()));
            emitter.word_to_bool(due)
        })
    }

    /// The world's flag that a dry run raises. It is zero again once it has been counted.
    fn failed(&mut self, system: &System) -> ColumnRef {
        self.shared_scratch(WORLD_TABLE, format!("`{}` fails", system.name))
    }

    pub(super) fn run_dry(&mut self, member: &Member, pass: &Pass) -> Result<()> {
        let Some(system) = member.system.filter(|system| system.on_failure != OnFailure::Reject)
        else {
            return Ok(());
        };
        let failed = self.failed(system);
        let kernel = passes::rewritten(&pass.kernel, |emitter, op| {
            if let Op::Fault { .. } = op {
                let one = emitter.word(1);
                Spot::world(emitter).raise(emitter, failed, one);
            }
            let is_dropped = op.is_effect() || *op == Op::Input(Input::World(failed.column));
            Ok(is_dropped.then(|| emitter.word(0)))
        })?;
        let labels = vec![Label::Engine(format!("a dry run of `{}`", system.name))];
        self.push(Step::Pass(Pass { labels, table: pass.table, kernel, outputs: Vec::new() }))
    }

    /// Notes that a system has seen the stamps so far, or has failed.
    pub(super) fn close_gate(&mut self, system: &System) -> Result<()> {
        let (schema, name) = (&self.model.schema, system.name.get_ref());
        if system.reads_stamps() {
            self.engine_pass(
                format!("noting what `{name}` has seen"),
                WORLD_TABLE,
                |planner, emitter| {
                    let has_run = planner.gate(emitter, system);
                    let stores = mark_seen(emitter, schema, &bookkeeping::unseen_by(name), has_run);
                    store_all(emitter, stores)
                },
            )?;
        }
        if system.on_failure == OnFailure::Reject {
            return Ok(());
        }
        self.engine_pass(
            format!("counting failures of `{name}`"),
            WORLD_TABLE,
            |planner, emitter| {
                let columns = [
                    schema.table(WORLD_TABLE).column(&bookkeeping::failures(name)),
                    planner.failed(system).column,
                ];
                let [before, failed] = columns.map(|column| emitter.emit(Op::Load(column)));
                let sum = emitter.binary(Binary::Add, before, failed);
                let after = [emitter.binary(Binary::Max, sum, before), emitter.word(0)];
                store_all(emitter, columns.into_iter().zip(after))
            },
        )
    }
}
