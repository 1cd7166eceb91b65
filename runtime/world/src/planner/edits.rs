//! `insert_C` and `remove_C`. A system notes them in scratch, and a pass applies them at the barrier.

use std::collections::BTreeMap;

use myriad_kernel::ir::{Binary, ColumnId, Op, TableId, Value};
use myriad_kernel::{Emitter, Result, Variable};

use super::row::{self, Row};
use super::{Planner, column_after, store_all};
use crate::model::schema::{Schema, TableSchema};

/// What a row has asked for: nothing, which is also all that a newborn's scratch holds; or that
/// its flag be this less one.
const NOTHING: u32 = 0;
const REMOVE: u32 = 1;
const INSERT: u32 = 2;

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
        let (wish, layout) = (&self.wishes[label], self.planner.model.schema.components.get(label));
        let words = value.zip(layout).map(|(value, layout)| row::encode(emitter, layout, value));
        let (asked, zero) =
            (emitter.word(if value.is_some() { INSERT } else { REMOVE }), emitter.word(0));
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
        let table = self.model.schema.table(edit.table);
        self.engine_pass(
            format!("inserting and removing `{}`", edit.label),
            edit.table,
            |_, emitter| {
                let asked = emitter.emit(Op::Load(edit.asked));
                let is_asked = emitter.word_to_bool(asked);
                let mut wanted = vec![(
                    table.optional[&edit.label].0,
                    emitter.with_word(Binary::Sub, asked, REMOVE),
                )];
                for (at, word) in edit.words.iter().enumerate() {
                    wanted.push((
                        column_after(table.components[&edit.label], at),
                        emitter.emit(Op::Load(*word)),
                    ));
                }
                for (column, word) in &mut wanted {
                    let now = emitter.emit(Op::Load(*column));
                    *word = emitter.select(is_asked, *word, now);
                }
                store_all(emitter, wanted)
            },
        )
    }
}
