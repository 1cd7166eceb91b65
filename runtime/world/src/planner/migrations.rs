//! Turns the WGSL functions that `[[migrations]]` names into conversions. They run once, on the
//! host, in the interpreter, so they give the same bits whatever the device.

use std::sync::Arc;

use myriad_kernel::ir::{ColumnId, ColumnRef, Combine, Input, Op, Profile, QueueId, Value};
use myriad_kernel::{
    Argument, Code, Emitter, Error, Function, Host, Interpreter, Layout, Machine, Result, passes,
};

use super::row::{decode, encode};
use super::store_all;
use crate::model::Parameters;
use crate::model::builtins::Builtin;
use crate::model::declarations::Declarations;
use crate::model::faults::describe_fault;
use crate::model::manifest;
use crate::model::migration::Migration;
use crate::model::policy::Budget;

pub(crate) fn migrations(model: &Arc<Declarations>) -> Result<Vec<Migration>> {
    let written = &model.manifest.migrations;
    let lower = |(at, own): (usize, &manifest::Migration)| {
        let is_twin = |other: &manifest::Migration| {
            (&other.component, &other.from) == (&own.component, &own.from)
        };
        if written[..at].iter().any(is_twin) {
            let message =
                format!("two migrations take version {} of `{}`", own.from, own.component);
            return Err(model
                .manifest
                .error(&own.from, Code::DuplicateName, message)
                .help("remove one"));
        }
        migration(model, own)
    };
    written.iter().enumerate().map(lower).collect()
}

fn migration(model: &Arc<Declarations>, written: &manifest::Migration) -> Result<Migration> {
    let (manifest, component, from) =
        (&model.manifest, written.component.get_ref(), *written.from.get_ref());
    model.schema.member(manifest, &written.component)?;
    let latest = manifest.metadata(component).version;
    if from >= latest {
        let message =
            format!("`{component}` is at version {latest}, so nothing migrates from {from}");
        return Err(manifest
            .error(&written.from, Code::Manifest, message)
            .help(format!("raise `version` under `[components.{component}]`")));
    }
    let function = super::query::named(model, &written.function)?;
    let (mut inputs, mut output) = signature(model, &function, from > 0)?;
    let to = if output.name == *component { latest } else { from + 1 };
    if to == latest && output.name != *component {
        let message = format!(
            "`{}` gives the latest version, so it must return `{component}`",
            function.name
        );
        return Err(Error::new(Code::Signature, message)
            .at(function.location)
            .help("change its result"));
    }
    inputs
        .iter_mut()
        .take((from > 0).into())
        .chain([&mut output])
        .for_each(|own| own.name = component.clone());

    let mut emitter = Emitter::new(Profile::Strict);
    let (mut arguments, mut first) = (Vec::new(), 0);
    for input in &inputs {
        let load =
            |emitter: &mut Emitter, word| emitter.emit(Op::Load(ColumnId::new(first + word)));
        arguments.push(Argument { words: decode(&mut emitter, input, load), writable: false });
        first += input.words();
    }
    let budget = Budget::Standard.operations(manifest.loop_budget);
    let result = emitter.call_function(
        &model.program,
        &function,
        &mut arguments,
        &mut Alone(model),
        budget,
    )?;
    let words = encode(&mut emitter, &output, &result);
    store_all(&mut emitter, (first..).map(ColumnId::new).zip(words))?;
    let (kernel, model) = (passes::expand(&emitter.finish())?, model.clone());
    Ok(Migration::of_words([from, to], inputs, output, move |parameters, old, new| {
        let outcome = Interpreter::new(&kernel).run(&mut Conversion { parameters, old, new });
        outcome.map_err(|fault| describe_fault(&model, &fault))
    }))
}

/// The structs that a migration takes, and the one that it gives.
fn signature(
    model: &Declarations,
    function: &Function,
    needs_old: bool,
) -> Result<(Vec<Layout>, Layout)> {
    let layout = |name: &str| Some(model.program.layout(name)?.0);
    let inputs =
        function.parameters.iter().map(|own| layout(&own.type_name).filter(|_| !own.is_pointer));
    let inputs: Option<Vec<Layout>> = inputs.collect();
    let output = model.program.result_type(function).and_then(|name| layout(&name));
    inputs.filter(|inputs| !(needs_old && inputs.is_empty())).zip(output).ok_or_else(|| {
        let name = &function.name;
        let message =
            format!("`{name}` is a migration, so it must take structs by value and return one");
        Error::new(Code::Signature, message)
            .at(function.location.clone())
            .help(format!("write it as `fn {name}(old: EnergyV1) -> Energy`"))
    })
}

/// What a migration may use: the parameters, and mathematics.
struct Alone<'d>(&'d Declarations);

impl Host for Alone<'_> {
    fn params(&mut self, emitter: &mut Emitter) -> Vec<Value> {
        decode(emitter, self.0.parameters.layout(), super::constants::read)
    }

    fn call(
        &mut self,
        emitter: &mut Emitter,
        name: &str,
        arguments: &[Value],
    ) -> Result<Vec<Value>> {
        match &self.0.builtins[name] {
            builtin @ Builtin::Library(function) if builtin.only_reads() => {
                emitter.call_library(function, arguments)
            }
            _ => Err(Error::new(Code::SystemAccess, format!("a migration cannot call `{name}`"))
                .help("it sees only its arguments and `params`; do the rest in a system")),
        }
    }
}

/// One value, as a row whose columns are the old words and then the new.
struct Conversion<'a> {
    parameters: &'a Parameters,
    old: &'a [u32],
    new: &'a mut [u32],
}

const OUT_OF_REACH: &str = "a migration calls no built-in that leaves its row";

impl Machine for Conversion<'_> {
    fn input(&self, input: Input) -> u32 {
        let Input::Constant(word) = input else { unreachable!("{OUT_OF_REACH}") };
        self.parameters.words()[word as usize]
    }

    fn load(&self, column: ColumnId) -> u32 {
        self.old[column.index()]
    }

    fn store(&mut self, column: ColumnId, value: u32) {
        self.new[column.index() - self.old.len()] = value;
    }

    fn gather(&self, _: ColumnRef, _: u32) -> u32 {
        unreachable!("{OUT_OF_REACH}")
    }

    fn scatter(&mut self, _: Combine, _: ColumnRef, _: u32, _: u32) -> u32 {
        unreachable!("{OUT_OF_REACH}")
    }

    fn push(&mut self, _: QueueId, _: Vec<u32>) {
        unreachable!("{OUT_OF_REACH}")
    }

    fn despawn(&mut self) {
        unreachable!("{OUT_OF_REACH}")
    }

    fn output(&mut self, _: u32, _: u32) {
        unreachable!("{OUT_OF_REACH}")
    }
}
