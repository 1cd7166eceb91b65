//! Deposits add up in integers of two or three words, so their order cannot matter. After the
//! group that made them, a pass adds each total to its field.

use std::collections::BTreeMap;

use myriad_kernel::ir::{
    Binary, ColumnId, ColumnRef, Combine, FaultKind, Op, TableId, Unary, Value,
};
use myriad_kernel::{Code, Emitter, Error, Field, Result, Scalar};

use super::cells::Spot;
use super::numerics::{self, Loss};
use super::row::{self, Row};
use super::{Planner, column_after, store_all};
use crate::model::builtins::Recipient;
use crate::model::declarations::Declarations;
use crate::model::manifest::position;
use crate::model::schema::Schema;
use crate::model::totals::total_words;
use crate::model::values;
use crate::plan::{Label, Pass, Step, WORLD_TABLE};

/// The totals of a group, by table and by the column of the field.
pub(super) type Deposits = BTreeMap<TableId, BTreeMap<ColumnId, Total>>;

#[derive(Clone)]
pub(super) struct Total {
    name: String,
    scalar: Scalar,
    resolution: Option<f32>,
    first: ColumnId,
}

/// The first column of what has fallen off a grid, for a field such as `Food.amount`.
pub(super) fn lost_total(schema: &Schema, field: &str) -> Option<ColumnId> {
    let first = format!("lost {field}[0]");
    schema
        .table(WORLD_TABLE)
        .fields
        .iter()
        .find(|lost| lost.path == first)
        .map(|lost| ColumnId::new(lost.word))
}

/// The step in which deposits into a component's floats are counted.
pub(super) fn resolution(model: &Declarations, component: &str) -> Result<f32> {
    let manifest = &model.manifest;
    let Some(at) = position(&manifest.deposits, component) else {
        let error = Error::new(
            Code::Manifest,
            format!("deposits into the floats of `{component}` need a resolution"),
        );
        return Err(error.help(format!("add `[deposits.{component}]` to model.toml, with the smallest amount that matters: `resolution = 1e-6`")));
    };
    let written = &manifest.deposits[at].resolution;
    match values::scalar_words(Scalar::F32, &(*written.get_ref()).into())
        .map(|words| f32::from_bits(words[0]))
    {
        Ok(resolution) if resolution > 0.0 => Ok(resolution),
        _ => Err(manifest
            .error(written, Code::Manifest, "a resolution must be a positive f32")
            .help("give the smallest amount that matters, such as 1e-6")),
    }
}

/// Refuses a `[deposits]` entry that is unusable.
pub(super) fn check_declared(model: &Declarations) -> Result<()> {
    let known: Vec<&str> = model.schema.components.keys().map(String::as_str).collect();
    model.manifest.deposits.keys().try_for_each(|name| {
        if !known.contains(&name.get_ref().as_str()) {
            let error = model.manifest.error(
                name,
                Code::UnknownComponent,
                format!("nothing in this model has a component `{name}`"),
            );
            return Err(error.suggest(name.get_ref(), known.iter().copied()));
        }
        resolution(model, name.get_ref()).map(drop)
    })
}

/// Adds a number of several words to a row. Whoever wraps a word carries into the next.
pub(super) fn accumulate(emitter: &mut Emitter, spot: Spot, first: ColumnRef, words: &[Value]) {
    emitter.when(spot.exists, |builder| {
        let mut carry = Value::FALSE;
        for (at, word) in words.iter().enumerate() {
            let carried = builder.bool_to_word(carry);
            let value = builder.binary(Binary::Add, *word, carried);
            let target = ColumnRef { column: column_after(first.column, at), ..first };
            let changes = builder.word_to_bool(value);
            let before = builder.when(changes, |builder| {
                builder.emit(Op::Scatter { combine: Combine::Add, target, row: spot.row, value })
            });
            // Nothing is less than a value of zero, so `before` counts only where it was read.
            let after = builder.binary(Binary::Add, before, value);
            let (wrapped_here, wrapped_there) = (
                builder.binary(Binary::Less, value, *word),
                builder.binary(Binary::Less, after, value),
            );
            carry = builder.binary(Binary::Either, wrapped_here, wrapped_there);
        }
    });
}

impl Row<'_, '_> {
    pub(super) fn deposit(
        &mut self,
        emitter: &mut Emitter,
        recipient: Recipient,
        component: &str,
        arguments: &[Value],
    ) -> Result<()> {
        let schema = &self.planner.model.schema;
        let layout = &schema.components[component];
        let (place, amounts) = arguments.split_at(arguments.len() - layout.words());
        let spots = match recipient {
            Recipient::World => vec![(WORLD_TABLE, Spot::world(emitter))],
            Recipient::Cell(grid) => {
                vec![(schema.grids[grid].table, schema.grids[grid].locate(emitter, place)?)]
            }
            Recipient::Entity => self.follow(emitter, [place[0], place[1]], component),
        };
        let each = spots
            .into_iter()
            .flat_map(|(table, spot)| layout.fields.iter().map(move |field| (table, spot, field)));
        for (table, spot, field) in each {
            let amount = &amounts[field.word..][..field.scalar.words()];
            if amount.iter().all(|word| emitter.constant(*word) == Some(0)) {
                continue;
            }
            let total = self.total(table, component, field)?;
            let words = total.amount(emitter, amount)?;
            if field.scalar == Scalar::F32 {
                let vanishes = numerics::vanishes(emitter, amount[0], &words);
                self.planner.watch(emitter, Loss::RoundedToZero, &total.name, vanishes);
            }
            accumulate(emitter, spot, ColumnRef { table, column: total.first }, &words);
            if let Some(column) =
                lost_total(schema, &total.name).filter(|_| recipient != Recipient::Entity)
            {
                let outside =
                    Spot { exists: emitter.unary(Unary::Not, spot.exists), ..Spot::world(emitter) };
                accumulate(emitter, outside, ColumnRef { table: WORLD_TABLE, column }, &words);
            }
        }
        Ok(())
    }

    fn total(&mut self, table: TableId, component: &str, field: &Field) -> Result<Total> {
        let (model, name) = (self.planner.model, format!("{component}.{}", field.path));
        if total_words(field.scalar) == 0 {
            let error = Error::new(
                Code::Type,
                format!("`{name}` is `{}`, which cannot be added to", field.scalar.name()),
            );
            return Err(error.help(format!("pass `{}()` for this field", field.scalar.name())));
        }
        let resolution =
            (field.scalar == Scalar::F32).then(|| resolution(model, component)).transpose()?;
        let column = column_after(model.schema.table(table).components[component], field.word);
        // A total is zero again once it is applied, so every group can use the same columns.
        let label = |word: usize| format!("deposits into {name}[{word}]");
        let columns: Vec<_> = (0..total_words(field.scalar))
            .map(|word| self.planner.shared_scratch(table, label(word)))
            .collect();
        let first = columns[0].column;
        let total = Total { name, scalar: field.scalar, resolution, first };
        self.uses.deposits.entry(table).or_default().insert(column, total.clone());
        Ok(total)
    }
}

impl Total {
    /// Calls the library's `{operation}_{type}`, whose last result says whether it overflowed.
    fn call(
        &self,
        emitter: &mut Emitter,
        operation: &str,
        words: &[Value],
        overflow: String,
    ) -> Result<Vec<Value>> {
        let words: Vec<Value> = words
            .iter()
            .copied()
            .chain(self.resolution.map(|resolution| emitter.float(resolution)))
            .collect();
        let mut results = emitter
            .call_library(&format!("{operation}_{}", self.scalar.name().to_lowercase()), &words)?;
        let overflows = results.pop().expect("the flag comes last");
        emitter.fault_if(overflows, FaultKind::Overflow(overflow.into()), Value::FALSE);
        Ok(results)
    }

    /// An amount, in the words of the total.
    fn amount(&self, emitter: &mut Emitter, amount: &[Value]) -> Result<Vec<Value>> {
        let mut amount = amount.to_vec();
        amount[0] =
            emitter.encode(self.scalar, amount[0], || format!("a deposit into {}", self.name));
        let words = self.call(
            emitter,
            "amount",
            &amount,
            format!("a deposit into `{}`, in units of its resolution,", self.name),
        )?;
        Ok(words[..total_words(self.scalar)].to_vec())
    }
}

impl Planner<'_> {
    /// A barrier leaves an entity's scratch undefined, so its totals cannot be trusted to be zero.
    pub(super) fn clear_totals_of_entities(&mut self, deposits: &Deposits) -> Result<()> {
        let schema = &self.model.schema;
        deposits.iter().filter(|(table, _)| schema.table(**table).holds_entities()).try_for_each(
            |(table, totals)| {
                let words = totals.values().flat_map(|total| {
                    (0..total_words(total.scalar)).map(|word| column_after(total.first, word))
                });
                self.clear(
                    "clearing deposits",
                    &words.map(|column| ColumnRef { table: *table, column }).collect::<Vec<_>>(),
                )
            },
        )
    }

    /// `system` is the last that made them, or none in the setup.
    pub(super) fn apply_deposits(
        &mut self,
        deposits: &Deposits,
        system: Option<usize>,
    ) -> Result<()> {
        deposits.iter().try_for_each(|(table, totals)| {
            let mut emitter = Emitter::new(self.plan.profile);
            self.add_totals(&mut emitter, totals)?;
            let labels = vec![Label::Engine("applying deposits".into())];
            let mut pass =
                Pass { labels, table: *table, kernel: emitter.finish(), outputs: Vec::new() };
            self.guard_writes(&mut pass, system)?;
            let relayed = pass.kernel.pushes();
            self.push(Step::Pass(pass))?;
            relayed.into_iter().try_for_each(|(queue, bound)| {
                self.plan.queues[queue.index()].bound = bound;
                self.push(Step::Publish(queue))
            })
        })
    }

    fn add_totals(
        &mut self,
        emitter: &mut Emitter,
        totals: &BTreeMap<ColumnId, Total>,
    ) -> Result<()> {
        let mut stores = Vec::new();
        for (column, total) in totals {
            let field = (0..total.scalar.words()).map(|word| column_after(*column, word));
            let columns: Vec<ColumnId> = field
                .chain((0..total_words(total.scalar)).map(|word| column_after(total.first, word)))
                .collect();
            let mut words: Vec<Value> =
                columns.iter().map(|column| emitter.emit(Op::Load(*column))).collect();
            words[0] = emitter.decode(total.scalar, words[0]);
            let mut after = total.call(
                emitter,
                "settled",
                &words,
                format!("`{}` with its deposits", total.name),
            )?;
            after[0] = emitter.encode(total.scalar, after[0], || total.name.clone());
            if total.scalar == Scalar::F32 {
                let (arrived, is_unchanged) = (
                    row::any_set(emitter, &columns[1..]),
                    emitter.binary(Binary::Equal, after[0], words[0]),
                );
                let absorbed = emitter.binary(Binary::Both, arrived, is_unchanged);
                self.watch(emitter, Loss::Absorbed, &total.name, absorbed);
            }
            after.resize(columns.len(), emitter.word(0));
            stores.extend(columns.into_iter().zip(after));
        }
        store_all(emitter, stores)
    }
}
