//! Picks an entity of a kind: by its row, at random, or by weight.

use myriad_kernel::ir::{Binary, ColumnRef, FaultKind, Input, Op, TableId, Value};
use myriad_kernel::{Code, Emitter, Error, Field, Result, Scalar};

use super::cells::Spot;
use super::row::Row;
use super::views::View;
use super::{Planner, column_after, store_all};
use crate::model::builtins::KindCall;
use crate::plan::{
    GENERATION_COLUMN, Label, Output, Pass, Reduction, SLOT_COLUMN, Scan, Step, WORLD_TABLE,
};

impl Row<'_, '_> {
    pub(super) fn kind_call(
        &mut self,
        emitter: &mut Emitter,
        kind: usize,
        call: KindCall,
        arguments: &[Value],
    ) -> Result<Vec<Value>> {
        let table = self.planner.model.schema.kinds[kind].table;
        let rows = emitter.emit(Op::Input(Input::Rows(table)));
        let row = match call {
            KindCall::Count => return Ok(vec![rows]),
            KindCall::Nth => arguments[0],
            KindCall::Random => {
                let at_least_one = emitter.with_word(Binary::Max, rows, 1);
                emitter.call_scalar("api_rand_below", &[at_least_one])?
            }
            KindCall::Weighted => self.weighted_row(emitter, kind, rows)?,
        };
        let spot = Spot { row, exists: emitter.binary(Binary::Less, row, rows) };
        Ok([SLOT_COLUMN, GENERATION_COLUMN]
            .map(|column| spot.gather(emitter, ColumnRef { table, column }, 0))
            .into())
    }

    /// The first row whose running weight is above a draw. Past the end if nobody weighs anything.
    fn weighted_row(&mut self, emitter: &mut Emitter, kind: usize, rows: Value) -> Result<Value> {
        self.planner.weight(kind)?;
        self.uses.views.insert(View::Weights(kind));
        let running = self.planner.running_weights(self.planner.model.schema.kinds[kind].table);
        let last = Spot {
            row: emitter.with_word(Binary::Sub, rows, 1),
            exists: emitter.word_to_bool(rows),
        };
        let total = running.map(|source| last.gather(emitter, source, 0));
        let draw = emitter.call_library("rand_below_wide", &total)?;
        let first =
            emitter.call_library("bracket_opened", &[&[rows], &draw[..], &total].concat())?;
        let Some(search) = emitter.enter_loop(last.exists, &first) else { return Ok(rows) };
        let sum = running.map(|source| emitter.emit(Op::Gather { source, row: search.words[2] }));
        let next =
            emitter.call_library("bracket_narrowed", &[&search.words[..], &draw, &sum].concat())?;
        let again = emitter.binary(Binary::Less, next[0], next[1]);
        Ok(emitter.leave_loop(search, again, &next)[0])
    }
}

impl Planner<'_> {
    fn running_weights(&mut self, table: TableId) -> [ColumnRef; 2] {
        ["running weight", "running weight+1"].map(|name| self.shared_scratch(table, name))
    }

    /// The field that weighs a kind, with `word` as its column.
    pub(super) fn weight(&self, kind: usize) -> Result<Field> {
        let (manifest, schema) = (&self.model.manifest, &self.model.schema);
        let table = schema.table(schema.kinds[kind].table);
        let path = manifest.kinds[kind].weight.as_ref().ok_or_else(|| {
            Error::new(Code::Manifest, format!("`{}` has no weight to draw by", table.name))
                .help(format!("add `weight = \"Component.field\"` under `[kinds.{}]`", table.name))
        })?;
        let (layout, fields) = schema.member(manifest, path)?;
        match (&fields[..], table.components.get(&layout.name)) {
            ([field], Some(first)) if matches!(field.scalar, Scalar::F32 | Scalar::U32) => {
                Ok(Field { word: column_after(*first, field.word).index(), ..field.clone() })
            }
            _ => Err(manifest
                .error(path, Code::Type, format!("`{path}` cannot weigh `{}`", table.name))
                .help("name one `f32` or `u32` field of one of its components")),
        }
    }

    pub(super) fn build_weights(&mut self, kind: usize) -> Result<()> {
        let (table, weight) = (self.model.schema.kinds[kind].table, self.weight(kind)?);
        let mut terms = myriad_kernel::ir::ColumnId::new(weight.word);
        if weight.scalar == Scalar::F32 {
            // Floats become whole numbers, which add up alike in any order.
            let (floats, heaviest) = (terms, self.scratch(WORLD_TABLE, "heaviest"));
            terms = self.shared_scratch(table, "weight in steps").column;
            let mut emitter = Emitter::new(self.plan.profile);
            let value = emitter.emit(Op::Load(floats));
            let is_negative = emitter.with_word(Binary::LessSigned, value, 0);
            emitter.fault_if(
                is_negative,
                FaultKind::NegativeWeight(
                    self.plan.table(table).columns[floats.index()].as_str().into(),
                ),
                value,
            );
            emitter.emit(Op::Output { slot: 0, value });
            let outputs = vec![Output { reduction: Reduction::MaxWord, column: heaviest }];
            self.push(Step::Pass(Pass {
                labels: vec![Label::Engine("weighing".into())],
                table,
                kernel: emitter.finish(),
                outputs,
            }))?;
            self.engine_pass("scaling weights", table, |_, emitter| {
                let words = [Op::Load(floats), Op::Input(Input::World(heaviest))]
                    .map(|op| emitter.emit(op));
                let steps = emitter.call_scalar("weight_steps", &words)?;
                store_all(emitter, [(terms, steps)])
            })?;
        }
        let [low, high] = self.running_weights(table).map(|running| running.column);
        self.push(Step::Scan(Scan { table, terms, low, high }))
    }
}
