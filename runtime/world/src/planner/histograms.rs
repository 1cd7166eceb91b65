//! A histogram is a metric for each bin, and one each for what lies below and above its range.

use myriad_kernel::ir::{ColumnRef, Combine, Op, Value};
use myriad_kernel::{Code, Emitter, Result, Scalar};

use super::measure::Term;
use super::{Planner, store_all};
use crate::metrics::{Formula, Metric};
use crate::model::manifest::Manifest;
use crate::model::schema::{Role, Schema};
use crate::model::values;
use crate::plan::WORLD_TABLE;

const MOST_BINS: u32 = 1024;

/// Checks each histogram's bins, and adds a table for its counts.
pub(crate) fn reserve_bins(manifest: &Manifest, schema: &mut Schema) -> Result<()> {
    let is_float = |edge: f32| values::scalar_words(Scalar::F32, &f64::from(edge).into()).is_ok();
    for (at, (name, metric)) in manifest.metrics.iter().enumerate() {
        match (&metric.histogram, metric.range, metric.bins) {
            (None, None, None) => {}
            (Some(_), Some([low, high]), Some(bins @ 1..=MOST_BINS))
                if low < high
                    && [low, high, (high - low) * bins as f32].into_iter().all(is_float) =>
            {
                schema.add_table(format!("bins of {name}"), Role::Bins(at, bins + 2));
            }
            _ => {
                let message = format!(
                    "a `histogram` goes with a rising `range` and from 1 to {MOST_BINS} `bins`"
                );
                return Err(manifest
                    .error(name, Code::Manifest, message)
                    .help("write `{ histogram = \"Energy.value\", range = [0, 20], bins = 10 }`"));
            }
        }
    }
    Ok(())
}

impl Planner<'_> {
    pub(super) fn histogram(&mut self, at: usize, term: &Term) -> Result<Vec<Metric>> {
        let (name, metric) =
            self.model.manifest.metrics.get_index(at).expect("the caller counts the metrics");
        let (range, bins) = metric.range.zip(metric.bins).expect("they were checked");
        let table = self.model.schema.table_of(Role::Bins(at, bins + 2));
        let counts = ColumnRef { table, column: self.scratch(table, "count") };
        self.clear("clearing a histogram", &[counts])?;
        for table in &term.query.tables {
            self.engine_pass(format!("measuring `{name}`"), *table, |planner, emitter| {
                let (is_counted, values) = planner.row_term(emitter, term, *table)?;
                let value = as_float(emitter, term.scalar(), &values)?;
                let [low, high] = range.map(|edge| emitter.float(edge + 0.0));
                let (bins, one) = (emitter.word(bins), emitter.word(1));
                let row = emitter.call_scalar("histogram_bin", &[value, low, high, bins])?;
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

fn as_float(emitter: &mut Emitter, scalar: Scalar, values: &[Value]) -> Result<Value> {
    match scalar {
        Scalar::F32 => Ok(values[0]),
        Scalar::I32 => Ok(emitter.unary(myriad_kernel::ir::Unary::IntToFloat, values[0])),
        _ => emitter.call_scalar(
            &format!("f32_from_{}", scalar.name().to_lowercase()),
            &values[..scalar.words()],
        ),
    }
}
