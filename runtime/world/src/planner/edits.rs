//! `insert_C` and `remove_C`. A system notes them in scratch, and a pass applies them at the barrier.

use std::collections::BTreeMap;

use myriad_kernel::ir::{Binary, ColumnId, Op, TableId, Value};
use myriad_kernel::{Emitter, Result, Variable};

use super::relays::Verb;
use super::row::{self, Row};
use super::writes::{check_ranges, differ, stamp};
use super::{Planner, column_after, store_all};
use crate::model::schema::{Schema, TableSchema};

/// What a row has asked for: nothing, which is also all that a newborn's scratch holds; or one
/// of the next two.
const NOTHING: u32 = 0;
const REMOVE: u32 = 1;
const INSERT: u32 = 2;
/// For stamps: an earlier call of the same run removed the label, or inserted another value.
const WAS_REMOVED: u32 = 4;
const WAS_OTHER: u32 = 8;

/// A row's wish for one label while its system runs. A later call replaces an earlier one.
pub(super) struct Wish {
    asked: Variable,
    words: Vec<Variable>,
}

/// Where one pass leaves its wishes for one label.
pub(super) struct Edit {
    table: TableId,
    label: String,
    asked: ColumnId,
    words: Vec<ColumnId>,
}

/// An empty wish for each label that the rows of a table can gain or lose.
pub(super) fn open_wishes(
    emitter: &mut Emitter,
    schema: &Schema,
    table: &TableSchema,
) -> BTreeMap<String, Wish> {
    let zero = emitter.word(NOTHING);
    let wish = |label: &String| {
        let words = schema.components.get(label).map_or(0, |layout| layout.words());
        (
            label.clone(),
            Wish {
                asked: emitter.variable(zero),
                words: (0..words).map(|_| emitter.variable(zero)).collect(),
            },
        )
    };
    table.optional.keys().map(wish).collect()
}

impl Wish {
    /// What an insert of `words` asks for, so that its stamps are those of each call in turn.
    fn after_earlier_calls(&self, emitter: &mut Emitter, words: &[Value]) -> Value {
        let earlier = emitter.get(self.asked);
        let held: Vec<Value> = self.words.iter().map(|word| emitter.get(*word)).collect();
        let (was_removed, was_asked) =
            (emitter.with_word(Binary::Equal, earlier, REMOVE), emitter.word_to_bool(earlier));
        let differs = differ(emitter, &held, words);
        let was_other = emitter.binary(Binary::Both, was_asked, differs);
        let kept = emitter.with_word(Binary::And, earlier, WAS_REMOVED | WAS_OTHER);
        let asked = emitter.with_word(Binary::Or, kept, INSERT);
        [(was_removed, WAS_REMOVED), (was_other, WAS_OTHER)].into_iter().fold(
            asked,
            |asked, (holds, bit)| {
                let with = emitter.with_word(Binary::Or, asked, bit);
                emitter.select(holds, with, asked)
            },
        )
    }
}

impl Row<'_, '_> {
    /// Inserts `value`, which is empty for a tag, or else removes the label.
    pub(super) fn wish(
        &mut self,
        emitter: &mut Emitter,
        name: &str,
        label: &str,
        value: Option<&[Value]>,
    ) -> Result<()> {
        self.require_entity(name)?;
        let schema = &self.planner.model.schema;
        let words = value
            .zip(schema.components.get(label))
            .map(|(value, layout)| row::encode(emitter, layout, value));
        words.iter().for_each(|words| check_ranges(emitter, schema, label, words, Value::TRUE));
        let verb = if value.is_some() { Verb::Insert } else { Verb::Remove }(label.into());
        if self.relay(emitter, verb, words.as_deref().unwrap_or_default()) {
            return Ok(());
        }
        let wish = &self.wishes[label];
        let (mut asked, zero) =
            (emitter.word(if value.is_some() { INSERT } else { REMOVE }), emitter.word(0));
        if value.is_some() && self.schema().stamps.contains_key(label) {
            asked = wish.after_earlier_calls(emitter, words.as_deref().unwrap_or_default());
        }
        emitter.set(wish.asked, asked);
        for (at, variable) in wish.words.iter().enumerate() {
            emitter.set(*variable, words.as_ref().map_or(zero, |words| words[at]));
        }
        Ok(())
    }

    /// The stores that keep the wishes that the system has made.
    pub(super) fn close_wishes(&mut self, emitter: &Emitter) -> Vec<(ColumnId, Value)> {
        let mut stores = Vec::new();
        for (label, wish) in self
            .wishes
            .iter()
            .filter(|(_, wish)| emitter.constant(emitter.get(wish.asked)) != Some(NOTHING))
        {
            let mut keep = |variable: &Variable| {
                let column = self.planner.scratch(self.table, format!("next `{label}`"));
                stores.push((column, emitter.get(*variable)));
                column
            };
            self.uses.edits.push(Edit {
                table: self.table,
                label: label.clone(),
                asked: keep(&wish.asked),
                words: wish.words.iter().map(keep).collect(),
            });
        }
        stores
    }
}

impl Planner<'_> {
    pub(super) fn apply_edit(&mut self, edit: &Edit) -> Result<()> {
        let (schema, label) = (&self.model.schema, &edit.label);
        let table = schema.table(edit.table);
        self.engine_pass(format!("inserting and removing `{label}`"), edit.table, |_, emitter| {
            let asked = emitter.emit(Op::Load(edit.asked));
            let (is_asked, inserts) =
                (emitter.word_to_bool(asked), emitter.with_word(Binary::And, asked, INSERT));
            let mut columns = vec![table.optional[label].0];
            let mut wanted = vec![emitter.with_word(Binary::ShiftRight, inserts, INSERT.ilog2())];
            for (at, word) in edit.words.iter().enumerate() {
                columns.push(column_after(table.components[label], at));
                wanted.push(emitter.emit(Op::Load(*word)));
            }
            let before: Vec<Value> =
                columns.iter().map(|column| emitter.emit(Op::Load(*column))).collect();
            let after: Vec<Value> = wanted
                .iter()
                .zip(&before)
                .map(|(wanted, before)| emitter.select(is_asked, *wanted, *before))
                .collect();
            let mut stores: Vec<_> = columns.into_iter().zip(after.iter().copied()).collect();
            let causes = [(WAS_REMOVED, 1), (WAS_REMOVED | WAS_OTHER, before.len())];
            for (column, (bits, words)) in table.stamps.get(label).into_iter().flatten().zip(causes)
            {
                let earlier = emitter.with_word(Binary::And, asked, bits);
                let (earlier, differs) =
                    (emitter.word_to_bool(earlier), differ(emitter, &before[..words], &after));
                let is_due = emitter.binary(Binary::Either, earlier, differs);
                stores.push(stamp(emitter, schema, *column, is_due));
            }
            store_all(emitter, stores)
        })
    }
}
