//! Plans the metrics: one pass over each table, with a reduction for each term.

use std::collections::{BTreeMap, BTreeSet};

use myriad_kernel::ir::{Binary, ColumnId, Op, TableId, Value};
use myriad_kernel::{Code, Emitter, Field, Function, Result, Scalar};

use super::query::Query;
use super::row::{Purpose, Row, Uses};
use super::{Planner, column_after, deposits};
use crate::metrics::{Formula, Metric, Part, Statistic};
use crate::model::manifest::{self, Name};
use crate::plan::{Label, Output, Pass, Reduction, Step, WORLD_TABLE};

/// The pass over one table, under construction.
pub(super) struct Measuring {
    emitter: Emitter,
    outputs: Vec<Output>,
}

/// What a metric asks of each row.
pub(super) struct Term<'d> {
    pub query: Query,
    /// `None` for a count.
    field: Option<(&'d str, Field)>,
    condition: Option<Function>,
}

impl Term<'_> {
    pub fn scalar(&self) -> Scalar {
        self.field.as_ref().map_or(Scalar::U32, |(_, field)| field.scalar)
    }
}

/// The key that says what a metric is.
#[derive(Clone, Copy)]
enum Key {
    Reduced(Statistic),
    Histogram,
    Lost,
}

impl<'d> Planner<'d> {
    pub(super) fn measure(&mut self) -> Result<Vec<Metric>> {
        let (mut passes, mut metrics) = (BTreeMap::new(), Vec::new());
        let mut columns = BTreeSet::from(["seed", "tick"].map(String::from));
        for at in 0..self.model.manifest.metrics.len() {
            let (name, _) = self.model.manifest.metrics.get_index(at).expect("it is in range");
            for metric in self.metric(at, &mut passes)? {
                if !columns.insert(metric.name.clone()) {
                    let message = format!("the output already has a column `{}`", metric.name);
                    return Err(self
                        .model
                        .manifest
                        .error(name, Code::DuplicateName, message)
                        .help("choose another name"));
                }
                metrics.push(metric);
            }
        }
        self.push_measuring(passes).map(|()| metrics)
    }

    /// Plans one entry of `[metrics]`, whose reductions join `passes`.
    pub(super) fn metric(
        &mut self,
        at: usize,
        passes: &mut BTreeMap<TableId, Measuring>,
    ) -> Result<Vec<Metric>> {
        let (name, metric) =
            self.model.manifest.metrics.get_index(at).expect("the caller counts the metrics");
        let formula = match self.subject(name, metric)? {
            (Key::Lost, field) => self.lost(field)?,
            (Key::Histogram, field) => return self.histogram(at, &self.term(at, None, field)?),
            (Key::Reduced(statistic), subject) => {
                self.reduce(statistic, &self.term(at, Some(statistic), subject)?, passes)?
            }
        };
        Ok(vec![Metric { name: name.to_string(), formula }])
    }

    pub(super) fn push_measuring(&mut self, passes: BTreeMap<TableId, Measuring>) -> Result<()> {
        passes.into_iter().try_for_each(|(table, Measuring { emitter, outputs })| {
            self.push(Step::Pass(Pass {
                labels: vec![Label::Engine("measuring".into())],
                table,
                kernel: emitter.finish(),
                outputs,
            }))
        })
    }

    /// The one key that a metric has, and what it is taken of.
    fn subject(&self, name: &Name, metric: &'d manifest::Metric) -> Result<(Key, &'d Name)> {
        use Statistic::*;
        let refuse = |code, message: String, help| {
            Err(self.model.manifest.error(name, code, message).help(help))
        };
        let keys = [
            (Key::Reduced(Count), &metric.count),
            (Key::Reduced(Sum), &metric.sum),
            (Key::Reduced(Mean), &metric.mean),
            (Key::Reduced(Min), &metric.min),
            (Key::Reduced(Max), &metric.max),
            (Key::Histogram, &metric.histogram),
            (Key::Lost, &metric.lost),
        ];
        let given: Vec<_> = keys
            .into_iter()
            .filter_map(|(statistic, subject)| Some((statistic, subject.as_ref()?)))
            .collect();
        let is_filtered =
            metric.condition.is_some() || !metric.with.is_empty() || !metric.without.is_empty();
        match given[..] {
            [(Key::Lost, _)] if is_filtered => refuse(
                Code::Manifest,
                format!("`{name}` is one total, and has no rows to filter"),
                "remove `with`, `without` and `where`",
            ),
            [only] => Ok(only),
            _ => refuse(
                Code::Manifest,
                format!("the metric `{name}` must take exactly one statistic"),
                "give one of `count`, `sum`, `mean`, `min`, `max`, `histogram` and `lost`",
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
            deposits::resolution(self.model, component)
                .map_err(|error| error.at(self.model.manifest.at(path)))?
        } else {
            1.0
        };
        let words = crate::model::totals::total_words(field.scalar);
        Ok(Formula::Total { scalar: field.scalar, resolution, words: self.read(first, words) })
    }

    fn term(&self, at: usize, statistic: Option<Statistic>, subject: &'d Name) -> Result<Term<'d>> {
        let model = self.model;
        let (name, metric) =
            model.manifest.metrics.get_index(at).expect("the caller counts the metrics");
        let field = match statistic {
            Some(Statistic::Count) => {
                model.schema.check_label(&model.manifest, subject).map(|()| None)?
            }
            _ => Some(self.scalar_field(subject)?),
        };
        if let Some((_, field)) = &field
            && field.scalar == Scalar::Fixed
            && matches!(statistic, Some(Statistic::Min | Statistic::Max))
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
        let condition = model.condition(metric.condition.as_ref());
        let label = field.as_ref().map_or(subject.get_ref().as_str(), |(component, _)| component);
        let in_condition = condition
            .iter()
            .flat_map(|function| &function.parameters)
            .map(|parameter| parameter.type_name.as_str());
        let query = Query::new(model, in_condition.chain([label]), &metric.with, &metric.without)?;
        if query.tables.is_empty() {
            let error = model.manifest.error(
                name,
                Code::Manifest,
                format!("no kind or grid passes the filters of `{name}`"),
            );
            return Err(error.help("check the components that it names, `with` and `without` against each `components`"));
        }
        Ok(Term { query, field, condition })
    }

    fn reduce(
        &mut self,
        statistic: Statistic,
        term: &Term,
        passes: &mut BTreeMap<TableId, Measuring>,
    ) -> Result<Formula> {
        let profile = self.plan.profile;
        let parts = term.query.tables.iter().map(|table| {
            let pass = passes.entry(*table).or_insert_with(|| Measuring {
                emitter: Emitter::new(profile),
                outputs: Vec::new(),
            });
            self.part(statistic, term, *table, pass)
        });
        Ok(Formula::Reduced {
            statistic,
            scalar: term.scalar(),
            parts: parts.collect::<Result<_>>()?,
        })
    }

    /// Whether the row that a pass stands on counts, and the values of the term's field.
    pub(super) fn row_term(
        &mut self,
        emitter: &mut Emitter,
        term: &Term,
        table: TableId,
    ) -> Result<(Value, Vec<Value>)> {
        let mut uses = Uses::default();
        let mut row = Row::new(self, &mut uses, emitter, table, Purpose::Condition);
        let mut counts = term.query.admits(emitter, &row.planner.model.schema, row.schema());
        if let Some(condition) = &term.condition {
            let branch = emitter.open_branch(counts);
            let (holds, _) = row.call_function(emitter, condition)?;
            emitter.close_branch(branch);
            counts = emitter.binary(Binary::Both, counts, holds[0]);
        }
        let values = term
            .field
            .as_ref()
            .map(|(component, field)| row.component(emitter, component).split_off(field.word));
        Ok((counts, values.unwrap_or_default()))
    }

    /// Adds a term's outputs to the pass over one table. A row that does not count gives zeros.
    fn part(
        &mut self,
        statistic: Statistic,
        term: &Term,
        table: TableId,
        pass: &mut Measuring,
    ) -> Result<Part> {
        let emitter = &mut pass.emitter;
        let (counts, values) = self.row_term(emitter, term, table)?;
        let terms = if values.is_empty() {
            Vec::new()
        } else {
            reduced_words(emitter, statistic, term.scalar(), &values)?
        };
        let one = emitter.word(1);
        let count =
            (counts != Value::TRUE).then(|| self.output(pass, counts, Reduction::SumWords, one));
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
