//! `metric_name()`: a metric that a system reads within the tick, as things stand before it.

use std::collections::BTreeMap;

use myriad_kernel::ir::{Binary, ColumnId, Input, Op, Value};
use myriad_kernel::{Emitter, Result, Scalar};

use super::row::Row;
use super::views::View;
use super::{Planner, store_all};
use crate::metrics::{Formula, Part, Statistic};
use crate::plan::WORLD_TABLE;

impl Row<'_, '_> {
    pub(super) fn metric(&mut self, emitter: &mut Emitter, at: usize) -> Value {
        self.uses.views.insert(View::Metric(at));
        let word = emitter.emit(Op::Input(Input::World(self.planner.metric_column(at))));
        emitter.decode(
            if self.planner.model.manifest.metrics[at].count.is_some() {
                Scalar::U32
            } else {
                Scalar::F32
            },
            word,
        )
    }
}

impl Planner<'_> {
    fn metric_column(&mut self, at: usize) -> ColumnId {
        self.shared_scratch(WORLD_TABLE, format!("metric {at}")).column
    }

    pub(super) fn build_metric(&mut self, at: usize) -> Result<()> {
        // The reductions are planned as they are for the host, whose readings are then taken back.
        let (kept, mut passes) = (std::mem::take(&mut self.plan.readings), BTreeMap::new());
        let metric = self.metric(at, &mut passes)?.remove(0);
        let readings = std::mem::replace(&mut self.plan.readings, kept);
        self.push_measuring(passes)?;
        let Formula::Reduced { statistic, scalar, parts } = &metric.formula else {
            unreachable!("only these are offered")
        };
        let column = self.metric_column(at);
        self.engine_pass(
            format!("finishing the metric `{}`", metric.name),
            WORLD_TABLE,
            |_, emitter| {
                let readings: Vec<Value> =
                    readings.iter().map(|reading| emitter.emit(Op::Load(*reading))).collect();
                let value = finish(emitter, *statistic, *scalar, parts, &readings)?;
                let scalar = if *statistic == Statistic::Count { Scalar::U32 } else { Scalar::F32 };
                let word = emitter.encode(scalar, value, || format!("the metric {}", metric.name));
                store_all(emitter, [(column, word)])
            },
        )
    }
}

/// What [`crate::metrics`] does exactly for the host, in the 32 bits that a system has.
/// The mean or extreme of no rows is zero.
fn finish(
    emitter: &mut Emitter,
    statistic: Statistic,
    scalar: Scalar,
    parts: &[Part],
    readings: &[Value],
) -> Result<Value> {
    let zero = emitter.word(0);
    let count = parts.iter().fold(zero, |count, part| {
        let own = part
            .count
            .map_or_else(|| emitter.emit(Op::Input(Input::Rows(part.table))), |at| readings[at]);
        emitter.binary(Binary::Add, count, own)
    });
    let value = match statistic {
        Statistic::Count => return Ok(count),
        Statistic::Sum => return sum(emitter, scalar, parts, readings, count),
        Statistic::Mean => {
            let (sum, count) = (
                sum(emitter, scalar, parts, readings, count)?,
                emitter.call_scalar("f32_from_u32", &[count])?,
            );
            emitter.divide(sum, count)
        }
        Statistic::Min | Statistic::Max => {
            let largest = parts.iter().fold(zero, |largest, part| {
                emitter.binary(Binary::Max, largest, readings[part.values[0]])
            });
            let ordered = emitter.with_word(
                Binary::Xor,
                largest,
                if statistic == Statistic::Min { u32::MAX } else { 0 },
            );
            let ty = if scalar == Scalar::Bool { Scalar::U32 } else { scalar };
            emitter.call_scalar(&format!("unorder_{}", ty.name()), &[ordered])?
        }
    };
    let has_rows = emitter.word_to_bool(count);
    Ok(emitter.select(has_rows, value, zero))
}

fn sum(
    emitter: &mut Emitter,
    scalar: Scalar,
    parts: &[Part],
    readings: &[Value],
    count: Value,
) -> Result<Value> {
    if scalar == Scalar::F32 {
        let mut level: Vec<Value> = parts.iter().map(|part| readings[part.values[0]]).collect();
        while level.len() > 1 {
            level = level
                .chunks(2)
                .map(|pair| {
                    pair.get(1).map_or(pair[0], |second| {
                        emitter.binary(Binary::FloatAdd, pair[0], *second)
                    })
                })
                .collect();
        }
        return Ok(level[0]);
    }
    let mut words = Vec::new();
    for value in 0..parts[0].values.len() {
        let zeros = vec![emitter.word(0); 2];
        words.extend(parts.iter().try_fold(zeros, |total, part| {
            emitter
                .call_library("wide_sum", &[&total, &readings[part.values[value]..][..2]].concat())
        })?);
    }
    match scalar {
        Scalar::Fixed => emitter.call_scalar("fixed_total", &[words, vec![count]].concat()),
        Scalar::I32 => emitter.call_scalar("signed_total", &[words, vec![count]].concat()),
        _ => emitter.call_scalar("float_from_wide", &words),
    }
}
