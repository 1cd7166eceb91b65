//! Plans the metrics: one pass over each table, with a reduction for each term.

use std::collections::BTreeMap;

use myriad_kernel::ir::{Binary, ColumnId, Op, TableId, Value};
use myriad_kernel::{Code, Emitter, Field, Function, Result, Scalar};

use super::row::{Purpose, Row, Uses};
use super::{Planner, column_after, deposits, query};
use crate::metrics::{Formula, Metric, Part, Statistic};
use crate::model::declarations::condition_name;
use crate::model::manifest::{self, Name};
use crate::plan::{Label, Output, Pass, Reduction, Step, WORLD_TABLE};

/// The pass over one table, under construction.
struct Measuring {
    emitter: Emitter,
    outputs: Vec<Output>,
}

/// What a metric asks of each row.
struct Term<'d> {
    statistic: Statistic,
    /// `None` for a count.
    field: Option<(&'d str, Field)>,
    condition: Option<Function>,
}

impl<'d> Planner<'d> {
    pub(super) fn measure(&mut self) -> Result<Vec<Metric>> {
        let mut passes = BTreeMap::new();
        let mut metrics = Vec::new();
        for (at, (name, metric)) in self.model.manifest.metrics.iter().enumerate() {
            let formula = match self.subject(name, metric)? {
                (Some(statistic), subject) => self.reduce(at, statistic, subject, &mut passes)?,
                (None, field) => self.lost(field)?,
            };
            metrics.push(Metric { name: name.to_string(), formula });
        }
        for (table, Measuring { emitter, outputs }) in passes {
            self.push(Step::Pass(Pass {
                labels: vec![Label::Engine("measuring".into())],
                table,
                kernel: emitter.finish(),
                outputs,
            }))?;
        }
        Ok(metrics)
    }

    /// The one statistic that a metric names, or `None` for `lost`, and what it is taken of.
    fn subject(
        &self,
        name: &Name,
        metric: &'d manifest::Metric,
    ) -> Result<(Option<Statistic>, &'d Name)> {
        use Statistic::*;
        let refuse = |code, message: String, help| {
            Err(self.model.manifest.error(name, code, message).help(help))
        };
        if matches!(name.get_ref().as_str(), "seed" | "tick") {
            return refuse(
                Code::DuplicateName,
                format!("the output already has a column `{name}`"),
                "choose another name",
            );
        }
        let keys = [
            (Some(Count), &metric.count),
            (Some(Sum), &metric.sum),
            (Some(Mean), &metric.mean),
            (Some(Min), &metric.min),
            (Some(Max), &metric.max),
            (None, &metric.lost),
        ];
        let given: Vec<_> = keys
            .into_iter()
            .filter_map(|(statistic, subject)| Some((statistic, subject.as_ref()?)))
            .collect();
        let is_filtered =
            metric.condition.is_some() || !metric.with.is_empty() || !metric.without.is_empty();
        match given[..] {
            [(None, _)] if is_filtered => refuse(
                Code::Manifest,
                format!("`{name}` is one total, and has no rows to filter"),
                "remove `with`, `without` and `where`",
            ),
            [only] => Ok(only),
            _ => refuse(
                Code::Manifest,
                format!("the metric `{name}` must take exactly one statistic"),
                "give one of `count`, `sum`, `mean`, `min`, `max` and `lost`",
            ),
        }
    }

    fn scalar_field(&self, path: &Name) -> Result<(&'d str, Field)> {
        let (layout, fields) = self.model.schema.member(&self.model.manifest, path)?;
        match &fields[..] {
            [field] if field.scalar != Scalar::Entity => Ok((&layout.name, field.clone())),
            [_] => Err(self
                .model
                .manifest
                .error(path, Code::Type, format!("`{path}` is an `Entity`, not a number"))
                .help("count it with a `where`")),
            _ => Err(self
                .model
                .manifest
                .error(path, Code::Type, format!("`{path}` is several numbers"))
                .help(format!("name one, such as `{}.{}`", layout.name, fields[0].path))),
        }
    }

    fn lost(&mut self, path: &Name) -> Result<Formula> {
        let (component, field) = self.scalar_field(path)?;
        let Some(first) =
            deposits::lost_total(&self.model.schema, &format!("{component}.{}", field.path))
        else {
            let error = self.model.manifest.error(
                path,
                Code::Manifest,
                format!("no deposit into `{path}` can be lost"),
            );
            return Err(error.help(
                "`lost` totals what `add_` puts past the edge of a grid with `edges = \"open\"`",
            ));
        };
        let resolution = if field.scalar == Scalar::F32 {
            deposits::resolution(self.model, component)?
        } else {
            1.0
        };
        let words = deposits::total_words(field.scalar);
        Ok(Formula::Total { scalar: field.scalar, resolution, words: self.read(first, words) })
    }

    fn reduce(
        &mut self,
        at: usize,
        statistic: Statistic,
        subject: &'d Name,
        passes: &mut BTreeMap<TableId, Measuring>,
    ) -> Result<Formula> {
        let model = self.model;
        let (name, metric) =
            model.manifest.metrics.get_index(at).expect("the caller counts the metrics");
        let field = match statistic {
            Statistic::Count => {
                model.schema.check_label(&model.manifest, subject).map(|()| None)?
            }
            _ => Some(self.scalar_field(subject)?),
        };
        if let Some((_, field)) = &field
            && field.scalar == Scalar::Fixed
            && matches!(statistic, Statistic::Min | Statistic::Max)
        {
            let error = model.manifest.error(
                subject,
                Code::Type,
                "`min` and `max` take 32-bit fields, and this is `Fixed`",
            );
            return Err(
                error.help("have a system keep `f32(x)` in a field, or take the `sum` or `mean`")
            );
        }
        let term =
            Term { statistic, field, condition: model.program.function(&condition_name(at)) };
        let label =
            term.field.as_ref().map_or(subject.get_ref().as_str(), |(component, _)| component);
        let in_condition = term
            .condition
            .iter()
            .flat_map(|function| &function.parameters)
            .map(|parameter| parameter.type_name.as_str());
        let tables =
            query::tables(model, in_condition.chain([label]), &metric.with, &metric.without)?;
        if tables.is_empty() {
            let error = model.manifest.error(
                name,
                Code::Manifest,
                format!("no kind or grid passes the filters of `{name}`"),
            );
            return Err(error.help("check the components that it names, `with` and `without` against each `components`"));
        }
        let profile = self.plan.profile;
        let parts = tables.into_iter().map(|table| {
            let pass = passes.entry(table).or_insert_with(|| Measuring {
                emitter: Emitter::new(profile),
                outputs: Vec::new(),
            });
            self.part(&term, table, pass)
        });
        let parts = parts.collect::<Result<_>>()?;
        Ok(Formula::Reduced {
            statistic,
            scalar: term.field.map_or(Scalar::U32, |(_, field)| field.scalar),
            parts,
        })
    }

    /// Adds a term's outputs to the pass over one table. A row that fails the condition gives zeros.
    fn part(&mut self, term: &Term, table: TableId, pass: &mut Measuring) -> Result<Part> {
        let (emitter, mut uses) = (&mut pass.emitter, Uses::default());
        let mut row = Row::new(self, &mut uses, emitter, table, Purpose::Condition);
        let counts = term.condition.as_ref().map_or(Ok(Value::TRUE), |condition| {
            row.call_function(emitter, condition).map(|(result, _)| result[0])
        })?;
        let mut terms = Vec::new();
        if let Some((component, field)) = &term.field {
            let values = &row.component(emitter, component)[field.word..];
            terms = reduced_words(emitter, term.statistic, field.scalar, values)?;
        }
        let one = emitter.word(1);
        let count =
            term.condition.is_some().then(|| self.output(pass, counts, Reduction::SumWords, one));
        let values: Vec<usize> = terms
            .into_iter()
            .map(|(reduction, word)| self.output(pass, counts, reduction, word))
            .collect();
        Ok(Part { table, count, values })
    }

    /// Returns where the result is among the readings.
    fn output(
        &mut self,
        pass: &mut Measuring,
        counts: Value,
        reduction: Reduction,
        word: Value,
    ) -> usize {
        let zero = pass.emitter.word(0);
        let value = pass.emitter.select(counts, word, zero);
        pass.emitter.emit(Op::Output { slot: pass.outputs.len() as u32, value });
        let words = if reduction == Reduction::SumWords { 2 } else { 1 };
        let columns: Vec<ColumnId> =
            (0..words).map(|_| self.scratch(WORLD_TABLE, "reading")).collect();
        pass.outputs.push(Output { reduction, column: columns[0] });
        self.read(columns[0], words).start
    }

    pub(super) fn read(&mut self, first: ColumnId, words: usize) -> std::ops::Range<usize> {
        let start = self.plan.readings.len();
        self.plan.readings.extend((0..words).map(|word| column_after(first, word)));
        start..start + words
    }
}

/// A field's value as unsigned words and how they reduce. [`crate::metrics`] undoes this.
fn reduced_words(
    emitter: &mut Emitter,
    statistic: Statistic,
    scalar: Scalar,
    values: &[Value],
) -> Result<Vec<(Reduction, Value)>> {
    let word = if scalar == Scalar::Bool { emitter.bool_to_word(values[0]) } else { values[0] };
    let ordered = |emitter: &mut Emitter, word| match scalar {
        Scalar::F32 => emitter.call_scalar("order_f32", &[word]),
        Scalar::I32 | Scalar::Fixed => emitter.call_scalar("order_i32", &[word]),
        _ => Ok(word),
    };
    Ok(match (statistic, scalar) {
        (Statistic::Max, _) => vec![(Reduction::MaxWord, ordered(emitter, word)?)],
        (Statistic::Min, _) => {
            let ordered = ordered(emitter, word)?;
            vec![(Reduction::MaxWord, emitter.with_word(Binary::Xor, ordered, u32::MAX))]
        }
        (_, Scalar::F32) => vec![(Reduction::SumFloats, word)],
        (_, Scalar::Fixed) => {
            vec![(Reduction::SumWords, word), (Reduction::SumWords, ordered(emitter, values[1])?)]
        }
        _ => vec![(Reduction::SumWords, ordered(emitter, word)?)],
    })
}
