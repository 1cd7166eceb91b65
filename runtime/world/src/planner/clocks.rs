//! Named clocks. Each is read once in a tick, just before its first system, and that reading holds
//! for all its systems.

use myriad_kernel::ir::{Binary, ColumnId, ColumnRef, Input, Op, Unary, Value};
use myriad_kernel::{Code, Emitter, Result};

use super::cells::Spot;
use super::query::Query;
use super::row::Uses;
use super::writes::mark_seen;
use super::{Planner, constants, store_all};
use crate::model::Parameters;
use crate::model::bookkeeping::ClockWord;
use crate::model::declarations::Declarations;
use crate::model::manifest::{Name, names};
use crate::model::policy::Clock;
use crate::plan::{Label, Output, Pass, Reduction, Step, WORLD_TABLE};

impl Clock {
    /// Whether nothing that happens in a tick can make it pulse.
    fn is_periodic(&self) -> bool {
        self.on.is_empty() && self.changed.is_empty() && self.when.is_none()
    }
}

impl Planner<'_> {
    /// These are read first of all, where they come between no two systems.
    pub(super) fn read_periodic_clocks(&mut self) -> Result<()> {
        let clocks = self.model.manifest.clocks.iter().filter(|(_, clock)| clock.is_periodic());
        clocks.into_iter().try_for_each(|(name, _)| self.read_clock(name))
    }

    /// A clock that no system waits for still counts its pulses.
    pub(super) fn read_other_clocks(&mut self) -> Result<()> {
        self.model.manifest.clocks.keys().try_for_each(|name| self.read_clock(name))
    }

    pub(super) fn read_clock(&mut self, name: &Name) -> Result<()> {
        let (model, manifest) = (self.model, &self.model.manifest);
        let Some((name, clock)) = manifest.clocks.get_key_value(name) else {
            let error =
                manifest.error(name, Code::UnknownName, format!("there is no clock `{name}`"));
            return Err(error.suggest(name.get_ref(), names(&manifest.clocks)));
        };
        if !self.clocks_read.insert(name.to_string()) {
            return Ok(());
        }
        check(model, name, clock)?;
        let latest = clock
            .changed
            .iter()
            .map(|label| self.latest_changes(label))
            .collect::<Result<Vec<_>>>()?
            .concat();
        let column =
            |word: ClockWord| model.schema.table(WORLD_TABLE).column(&word.of(name.get_ref()));
        let (mut emitter, mut uses) = (Emitter::new(self.plan.profile), Uses::default());
        let [pulses, wound, unseen] = [ClockWord::Pulses, ClockWord::Wound, ClockWord::Unseen]
            .map(|word| emitter.emit(Op::Load(column(word))));
        let mut causes = vec![
            emitter.word_to_bool(wound),
            self.world_condition(&mut emitter, &mut uses, name, clock.when.as_ref())?,
        ];
        for column in latest {
            let latest = emitter.emit(Op::Load(column));
            causes.push(emitter.binary(Binary::Less, unseen, latest));
        }
        if let Some(every) = &clock.every {
            let every =
                constants::quantity(&mut emitter, &model.parameters.quantity(manifest, every)?);
            let tick = emitter.emit(Op::Input(Input::Tick));
            let (is_early, since) = (
                emitter.with_word(Binary::Less, tick, clock.offset),
                emitter.with_word(Binary::Sub, tick, clock.offset),
            );
            let rest = emitter.call_scalar("remainder_u32", &[since, every])?;
            let (has_begun, is_whole) =
                (emitter.unary(Unary::Not, is_early), emitter.with_word(Binary::Equal, rest, 0));
            causes.push(emitter.binary(Binary::Both, has_begun, is_whole));
        }
        let is_due = causes
            .into_iter()
            .fold(Value::FALSE, |any, cause| emitter.binary(Binary::Either, any, cause));
        let due = emitter.bool_to_word(is_due);
        let mut stores = vec![
            (column(ClockWord::Due), due),
            (column(ClockWord::Pulses), emitter.binary(Binary::Add, pulses, due)),
            (column(ClockWord::Wound), emitter.word(0)),
        ];
        if !clock.changed.is_empty() {
            stores.extend(mark_seen(
                &mut emitter,
                &model.schema,
                &ClockWord::Unseen.of(name.get_ref()),
                is_due,
            ));
        }
        store_all(&mut emitter, stores)?;
        self.world_pass(format!("reading the clock `{name}`"), emitter, &uses)
    }

    /// For each table with a label, a column of the world that holds one more than its latest
    /// stamp, or zero if no row has it.
    fn latest_changes(&mut self, label: &Name) -> Result<Vec<ColumnId>> {
        let (model, schema) = (self.model, &self.model.schema);
        let query = Query::new(model, std::iter::empty(), std::slice::from_ref(label), &[])?;
        let of_table = |table: &_| {
            let (own, mut emitter) = (schema.table(*table), Emitter::new(self.plan.profile));
            let stamp = emitter.emit(Op::Load(own.stamps[label.get_ref()][1]));
            let (has, next, zero) = (
                query.admits(&mut emitter, schema, own),
                emitter.with_word(Binary::Add, stamp, 1),
                emitter.word(0),
            );
            let value = emitter.select(has, next, zero);
            emitter.emit(Op::Output { slot: 0, value });
            let column = self.scratch(WORLD_TABLE, format!("latest change of `{label}`"));
            let (labels, outputs) = (
                vec![Label::Engine(format!("looking for changes of `{label}`"))],
                vec![Output { reduction: Reduction::MaxWord, column }],
            );
            self.push(Step::Pass(Pass { labels, table: *table, kernel: emitter.finish(), outputs }))
                .map(|()| column)
        };
        query.tables.iter().map(of_table).collect()
    }

    /// Winds the clocks that wait for an event.
    pub(super) fn wind_clocks(&self, emitter: &mut Emitter, event: &Name) {
        for (name, _) in
            self.model.manifest.clocks.iter().filter(|(_, clock)| clock.on.contains(event))
        {
            let column =
                self.model.schema.table(WORLD_TABLE).column(&ClockWord::Wound.of(name.get_ref()));
            let one = emitter.word(1);
            Spot::world(emitter).raise(emitter, ColumnRef { table: WORLD_TABLE, column }, one);
        }
    }
}

fn check(model: &Declarations, name: &Name, clock: &Clock) -> Result<()> {
    let manifest = &model.manifest;
    if clock.every.is_none() && (clock.is_periodic() || clock.offset != 0) {
        let error = manifest.error(
            name,
            Code::Manifest,
            format!("the clock `{name}` has no period or cause"),
        );
        return Err(
            error.help("give it `every`, `on`, `changed` or `when`; `offset` goes with `every`")
        );
    }
    if let Some(label) =
        clock.changed.iter().find(|label| manifest.metadata(label.get_ref()).presentation)
    {
        let error = manifest.error(
            label,
            Code::SystemAccess,
            format!("`{label}` is only for show, so no clock can follow it"),
        );
        return Err(error.help("make the component canonical"));
    }
    match clock.on.iter().find(|event| !manifest.events.contains(event)) {
        Some(event) => Err(manifest
            .error(event, Code::UnknownName, format!("there is no event `{event}`"))
            .suggest(event.get_ref(), manifest.events.iter().map(|own| own.get_ref().as_str()))),
        None => Ok(()),
    }
}

pub(super) fn check_periods(model: &Declarations, parameters: &Parameters) -> Result<()> {
    let manifest = &model.manifest;
    manifest.clocks.values().filter_map(|clock| clock.every.as_ref()).try_for_each(|written| {
        let every = parameters.quantity(manifest, written)?;
        let value = every.value(parameters);
        if (1.0..=u32::MAX.into()).contains(&value) {
            return Ok(());
        }
        let message =
            format!("a clock's period is from 1 to {} ticks, and this is {value}", u32::MAX);
        Err(manifest
            .error(written, Code::Parameter, message)
            .help(format!("change {}", every.source())))
    })
}
