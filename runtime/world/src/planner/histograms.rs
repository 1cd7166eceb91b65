//! A histogram is a metric for each bin, and one each for what lies below and above its range.

use myriad_kernel::ir::{Binary, ColumnRef, Combine, Op, Unary, Value};
use myriad_kernel::{Emitter, Result, Scalar};

use super::measure::Term;
use super::{Planner, partition_point, store_all};
use crate::metrics::{Formula, Metric};
use crate::model::schema::Role;
use crate::plan::WORLD_TABLE;

/// The ordered word of a signed zero.
const SIGN: f64 = 2_147_483_648.0;

impl Planner<'_> {
    pub(super) fn histogram(&mut self, at: usize, term: &Term) -> Result<Vec<Metric>> {
        let (name, metric) =
            self.model.manifest.metrics.get_index(at).expect("the caller counts the metrics");
        let (range, bins) = metric.range.zip(metric.bins).expect("they were checked");
        let table = self.model.schema.table_of(Role::Bins(at, bins + 2));
        let counts = ColumnRef { table, column: self.scratch(table, "count") };
        let edges = edges(term.scalar(), range, bins);
        self.clear("clearing a histogram", &[counts])?;
        for table in &term.query.tables {
            self.engine_pass(format!("measuring `{name}`"), *table, |planner, emitter| {
                let (is_counted, values) = planner.row_term(emitter, term, *table)?;
                let (value, one) = (ordered(emitter, term.scalar(), &values)?, emitter.word(1));
                let edges: Vec<Value> = edges.iter().map(|edge| emitter.word(*edge)).collect();
                let (zero, count) = (emitter.word(0), emitter.word(edges.len() as u32));
                let row = partition_point(emitter, zero, count, |builder, at| {
                    let edge = builder.pick(&edges, at);
                    let is_below = builder.binary(Binary::Less, value, edge);
                    builder.unary(Unary::Not, is_below)
                });
                emitter.when(is_counted, |builder| {
                    builder.emit(Op::Scatter {
                        combine: Combine::Add,
                        target: counts,
                        row,
                        value: one,
                    })
                });
                Ok(())
            })?;
        }
        let columns: Vec<_> = (0..bins + 2).map(|_| self.scratch(WORLD_TABLE, "reading")).collect();
        self.engine_pass(format!("reading `{name}`"), WORLD_TABLE, |_, emitter| {
            let count = |bin| {
                let row = emitter.word(bin);
                emitter.emit(Op::Gather { source: counts, row })
            };
            let counts: Vec<Value> = (0..bins + 2).map(count).collect();
            store_all(emitter, columns.iter().copied().zip(counts))
        })?;
        let labels = ["below".into()]
            .into_iter()
            .chain((0..bins).map(|bin| bin.to_string()))
            .chain(["above".into()]);
        Ok(labels
            .zip(columns)
            .map(|(label, column)| Metric {
                name: format!("{name}[{label}]"),
                formula: Formula::Count(self.read(column, 1).start),
            })
            .collect())
    }
}

/// A value as a word that orders as the value does. `Fixed` goes by its nearest float.
fn ordered(emitter: &mut Emitter, scalar: Scalar, values: &[Value]) -> Result<Value> {
    match scalar {
        Scalar::Bool => Ok(emitter.bool_to_word(values[0])),
        Scalar::Fixed => {
            let float = emitter.call_scalar("f32_from_fixed", &values[..2])?;
            ordered(emitter, Scalar::F32, &[float])
        }
        _ => emitter.call_scalar(&format!("order_{}", scalar.name()), &values[..1]),
    }
}

/// The least ordered word of each bin, and then the least above the range, as far as words go.
/// The edge of a float's bin is the float nearest to it, so that 0.7 is in the bin from 0.7.
fn edges(scalar: Scalar, [low, high]: [f64; 2], bins: u32) -> Vec<u32> {
    let least = |bin: u32| {
        let edge =
            if bin == bins { high } else { low + (high - low) * f64::from(bin) / f64::from(bins) };
        let whole = if bin == bins { edge.floor() + 1.0 } else { edge.ceil() };
        match scalar {
            Scalar::F32 | Scalar::Fixed => {
                let bits = f64::from((edge as f32).abs().to_bits());
                (if edge < 0.0 { SIGN - 1.0 - bits } else { SIGN + bits }) + f64::from(bin == bins)
            }
            Scalar::I32 => whole + SIGN,
            _ => whole,
        }
    };
    (0..=bins)
        .map(least)
        .take_while(|word| *word <= u32::MAX.into())
        .map(|word| word as u32)
        .collect()
}
