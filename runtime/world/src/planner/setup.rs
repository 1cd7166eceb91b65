//! Plans what runs once: the founders' ids, first values, and init functions.

use myriad_kernel::Result;
use myriad_kernel::ir::{Binary, ColumnRef, Input, Op, TableId};

use super::group::Member;
use super::query::{self, Query};
use super::{Planner, column_after, constants, store_all};
use crate::model::manifest::Name;
use crate::plan::{GENERATION_COLUMN, SLOT_COLUMN, Step, WORLD_TABLE};

impl<'d> Planner<'d> {
    /// Init functions run for resources, content, grids, and then kinds.
    pub(super) fn setup(&mut self) -> Result<Vec<Step>> {
        let (manifest, schema) = (&self.model.manifest, &self.model.schema);
        for at in 0..schema.kinds.len() {
            if manifest.kinds[at].weight.is_some() {
                self.weight(at)?;
            }
            self.give_ids(at)?;
        }
        schema.table_ids().try_for_each(|table| self.give_first_values(table))?;
        self.read_series()?;
        let resources =
            manifest.resources.iter().map(|(name, resource)| (name, &resource.init, WORLD_TABLE));
        let content = manifest
            .content
            .iter()
            .zip(&schema.content)
            .map(|((name, written), own)| (name, &written.init, own.table));
        let grids = manifest
            .grids
            .iter()
            .zip(&schema.grids)
            .map(|((name, written), grid)| (name, &written.init, grid.table));
        let kinds = manifest
            .kinds
            .iter()
            .zip(&schema.kinds)
            .map(|((name, written), kind)| (name, &written.init, kind.table));
        for (owner, init, table) in resources.chain(content).chain(grids).chain(kinds) {
            if let Some(init) = init {
                let members = [self.init(owner, init, table)?];
                if self.admits(vec![init.to_string()], true) {
                    self.group(&members)?;
                }
            }
        }
        self.finish_phase()
    }

    fn give_ids(&mut self, kind: usize) -> Result<()> {
        let schema = &self.model.schema;
        let table = schema.kinds[kind].table;
        self.engine_pass("giving the founders their ids", table, |planner, emitter| {
            let (first, row) = (
                constants::read(emitter, planner.constants.first_slot(kind)),
                emitter.emit(Op::Input(Input::Row)),
            );
            let (slot, one) = (emitter.binary(Binary::Add, first, row), emitter.word(1));
            let flags = schema
                .table(table)
                .optional
                .values()
                .filter(|(_, at_birth)| *at_birth)
                .map(|(flag, _)| (*flag, one));
            store_all(
                emitter,
                [(SLOT_COLUMN, slot), (GENERATION_COLUMN, one)].into_iter().chain(flags),
            )
        })
    }

    fn give_first_values(&mut self, id: TableId) -> Result<()> {
        let schema = &self.model.schema;
        let table = schema.table(id);
        let at_birth = table
            .components
            .iter()
            .filter(|(name, _)| table.optional.get(*name).is_none_or(|(_, has)| *has));
        let words = at_birth.flat_map(|(name, first)| {
            schema
                .first_value(table, name)
                .iter()
                .enumerate()
                .map(|(at, word)| (column_after(*first, at), *word))
        });
        let is_read = |column| self.model.inputs.filled.contains(&ColumnRef { table: id, column });
        let words: Vec<_> =
            words.filter(|(column, word)| *word != 0 && !is_read(*column)).collect();
        if words.is_empty() {
            return Ok(());
        }
        self.engine_pass("giving fields their first values", id, |_, emitter| {
            let stores: Vec<_> =
                words.into_iter().map(|(column, word)| (column, emitter.word(word))).collect();
            store_all(emitter, stores)
        })
    }

    fn init(&mut self, owner: &Name, init: &'d Name, table: TableId) -> Result<Member<'d>> {
        let function = query::function(self.model, init)?;
        query::check_fits(self.model, &function, table, true, &[])?;
        let stream = self.streams.open("init", owner.get_ref(), self.model.manifest.at(owner))?;
        Ok(Member {
            name: init,
            function,
            query: Query::all_of(table),
            stream,
            defers: true,
            system: None,
            position: 0,
            is_relayed: false,
        })
    }
}
