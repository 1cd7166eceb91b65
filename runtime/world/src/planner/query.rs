//! A signature is a query: finds the tables that a function runs over.

use std::collections::BTreeSet;

use myriad_kernel::ir::{Binary, Input, Op, TableId, Value};
use myriad_kernel::{Code, Emitter, Error, Function, Result};

use super::writes::world_word;
use crate::model::bookkeeping;
use crate::model::declarations::Declarations;
use crate::model::manifest::{Name, System};
use crate::model::schema::{Schema, TableSchema};
use crate::plan::WORLD_TABLE;

pub(super) fn named(model: &Declarations, name: &Name) -> Result<Function> {
    model.program.function(name.get_ref()).ok_or_else(|| {
        let error = model.manifest.error(
            name,
            Code::UnknownName,
            format!("the WGSL has no function `{name}`"),
        );
        error.suggest(name.get_ref(), model.program.function_names())
    })
}

/// The function that `name` names, if its signature is one that a system can have.
pub(super) fn function(model: &Declarations, name: &Name) -> Result<Function> {
    let function = named(model, name)?;
    if function.returns {
        let error = Error::new(
            Code::Signature,
            format!("`{name}` is run as a system, so it cannot return a value"),
        );
        return Err(error
            .at(function.location)
            .help("write the result through a `ptr<function, Component>` parameter"));
    }
    let mut seen = BTreeSet::new();
    for parameter in &function.parameters {
        let (ty, at) =
            (&parameter.type_name, parameter.location.clone().or(function.location.clone()));
        if !model.schema.components.contains_key(ty) {
            let help = match ty.as_str() {
                "Params" => "remove this parameter: `params` is always there".into(),
                _ if model.program.layout(ty).is_some() => format!(
                    "list `{ty}` under `components` of a kind or grid, or declare `[resources.{ty}]`"
                ),
                _ => {
                    "a system takes only components, each by value or as `ptr<function, Component>`"
                        .into()
                }
            };
            return Err(Error::new(
                Code::UnknownComponent,
                format!("`{name}` takes `{ty}`, which no kind or grid has"),
            )
            .at(at)
            .help(help));
        }
        if !seen.insert(ty) {
            let error = Error::new(Code::Signature, format!("`{name}` takes `{ty}` twice"));
            return Err(error.at(at).help("take it once: a pointer can be read too"));
        }
    }
    Ok(function)
}

pub(super) fn is_resource(model: &Declarations, component: &str) -> bool {
    model.schema.table(WORLD_TABLE).components.contains_key(component)
}

/// The rows that a system or a metric is about.
pub(super) struct Query {
    pub tables: Vec<TableId>,
    /// The labels that a row must have, and those that it must not.
    labels: Vec<(String, bool)>,
    /// The labels that it must have gained (0), or that must have changed (1), and the world's
    /// column that says since when.
    stamps: Vec<(String, usize, String)>,
}

impl Query {
    pub fn all_of(table: TableId) -> Self {
        Self { tables: vec![table], labels: Vec::new(), stamps: Vec::new() }
    }

    /// The rows with all of `needed` and `with`, and none of `without`. Resources are there for
    /// every row, so only a query for nothing else is about the world itself.
    pub fn new<'a>(
        model: &Declarations,
        needed: impl Iterator<Item = &'a str>,
        with: &'a [Name],
        without: &[Name],
    ) -> Result<Self> {
        let schema = &model.schema;
        with.iter()
            .chain(without)
            .try_for_each(|label| schema.check_label(&model.manifest, label))?;
        let present = needed
            .chain(with.iter().map(|label| label.get_ref().as_str()))
            .filter(|label| !is_resource(model, label));
        let labels: Vec<(String, bool)> = present
            .map(|label| (label.into(), true))
            .chain(without.iter().map(|label| (label.to_string(), false)))
            .collect();
        if labels.is_empty() {
            return Ok(Self::all_of(WORLD_TABLE));
        }
        let matches = |table: &TableId| {
            let table = schema.table(*table);
            let can_match = |(label, is_wanted): &(String, bool)| {
                if *is_wanted { table.labels.contains(label) } else { !table.always_has(label) }
            };
            (table.holds_entities() || labels[0].1) && labels.iter().all(can_match)
        };
        Ok(Self {
            tables: schema.table_ids().filter(matches).collect(),
            labels,
            stamps: Vec::new(),
        })
    }

    /// Whether the row that a pass over one of the tables stands on is among them.
    pub fn admits(&self, emitter: &mut Emitter, schema: &Schema, table: &TableSchema) -> Value {
        let is_news = self.stamps.iter().fold(Value::TRUE, |all, (label, which, unseen)| {
            let of_resource =
                || Op::Input(Input::World(schema.table(WORLD_TABLE).stamps[label][*which]));
            let stamp = emitter.emit(
                table.stamps.get(label).map_or_else(of_resource, |own| Op::Load(own[*which])),
            );
            let unseen = world_word(emitter, schema, unseen);
            let is_seen = emitter.binary(Binary::Less, stamp, unseen);
            emitter.select(is_seen, Value::FALSE, all)
        });
        let flags = self
            .labels
            .iter()
            .filter_map(|(label, is_wanted)| Some((table.optional.get(label)?.0, *is_wanted)));
        let flags = flags.chain(table.is_inside.map(|flag| (flag, true)));
        flags.fold(is_news, |all, (flag, is_wanted)| {
            let flag = emitter.emit(Op::Load(flag));
            let fits = emitter.with_word(Binary::Equal, flag, is_wanted.into());
            emitter.binary(Binary::Both, all, fits)
        })
    }
}

pub(super) fn of_system(
    model: &Declarations,
    system: &System,
    function: &Function,
) -> Result<Query> {
    let taken = || function.parameters.iter().map(|parameter| parameter.type_name.as_str());
    if let Some(stray) = system.optional.iter().find(|name| {
        !taken().any(|own| own == name.get_ref()) || is_resource(model, name.get_ref())
    }) {
        let error = model.manifest.error(
            stray,
            Code::Signature,
            format!("`{}` takes no component `{stray}`", system.name),
        );
        return Err(error.help("`optional` lists parameters that a row may lack"));
    }
    let needed =
        taken().filter(|label| !system.optional.iter().any(|name| name.get_ref() == label));
    let with = [&system.with[..], &system.added, &system.changed].concat();
    let mut query =
        Query::new(model, needed.map(|label| -> &str { label }), &with, &system.without)?;
    if query.tables == [WORLD_TABLE] && !system.optional.is_empty() {
        let error = model.manifest.error(
            &system.name,
            Code::Signature,
            format!("nothing says which rows `{}` runs on", system.name),
        );
        return Err(error.help("give it a component that is not optional, or a `with`"));
    }
    for (which, labels) in [&system.added, &system.changed].into_iter().enumerate() {
        let unseen = bookkeeping::unseen_by(system.name.get_ref());
        query.stamps.extend(labels.iter().map(|label| (label.to_string(), which, unseen.clone())));
    }
    // In a `World`, Rust may yet spawn something that it matches.
    if query.tables.is_empty() && model.manifest.hosting.is_none() {
        let message = format!(
            "`{}` would never run: no kind or grid has all its components and passes its filters",
            system.name
        );
        return Err(model
            .manifest
            .error(&system.name, Code::Signature, message)
            .help("check its parameters, `with` and `without` against each `components`"));
    }
    query
        .tables
        .iter()
        .try_for_each(|table| check_fits(model, function, *table, false, &system.optional))?;
    Ok(query)
}

/// Refuses a function that asks for what the rows of `table` cannot give it.
pub(super) fn check_fits(
    model: &Declarations,
    function: &Function,
    table: TableId,
    at_birth: bool,
    optional: &[Name],
) -> Result<()> {
    let (table, name) = (model.schema.table(table), &function.name);
    let has = |component: &String| {
        optional.iter().any(|name| name.get_ref() == component)
            || table.components.contains_key(component)
                && !(at_birth && matches!(table.optional.get(component), Some((_, false))))
    };
    for parameter in function.parameters.iter().filter(|parameter| !has(&parameter.type_name)) {
        let ty = &parameter.type_name;
        let error = match is_resource(model, ty) {
            true if parameter.is_pointer => Error::new(Code::SystemAccess, format!("`{name}` runs on many rows, so it cannot write the resource `{ty}`"))
                .help(format!("take it by value and deposit with `add_{ty}`, or write it in a system that takes only resources")),
            true => continue,
            false => Error::new(Code::Signature, format!("`{name}` takes `{ty}`, which is not a component of {}", table.describe()))
                .help("add it to `components`, or remove the parameter"),
        };
        return Err(error.at(parameter.location.clone().or(function.location.clone())));
    }
    Ok(())
}
