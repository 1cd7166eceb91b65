//! Counts, in a plan made for the purpose, the places where floats silently lose an amount.

use myriad_kernel::ir::{Binary, ColumnId, ColumnRef, Op, Unary, Value};
use myriad_kernel::{Emitter, Location, Result, Scalar, passes};

use super::cells::Spot;
use super::{Planner, column_after, deposits};
use crate::metrics::{Formula, Metric};
use crate::plan::{Pass, WORLD_TABLE};

/// A way in which an amount can vanish without a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// A term that is not zero left a sum unchanged.
    Absorbed,
    /// A value below 2^-95 became zero.
    Flushed,
    /// A deposit was under half its resolution.
    RoundedToZero,
}

/// A place that is watched for one kind of loss.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub loss: Loss,
    /// The system or the field concerned.
    pub subject: String,
    pub location: Option<Location>,
    /// Two words that count the chances of a loss, and then two that count the losses.
    counters: ColumnId,
}

impl Planner<'_> {
    /// Counts a chance of a loss where the emitter is active, and a loss where `happens` too.
    pub(super) fn watch(
        &mut self,
        emitter: &mut Emitter,
        loss: Loss,
        subject: &str,
        happens: Value,
    ) {
        if !self.variant.watches_numerics || happens == Value::FALSE {
            return;
        }
        let location = self.model.program.locate(emitter.origin.span);
        let place = |location: &Option<Location>| {
            location.as_ref().map(|at| (at.file.name().to_owned(), at.range.clone()))
        };
        let is_same = |site: &&Site| {
            site.loss == loss
                && site.subject == subject
                && place(&site.location) == place(&location)
        };
        let known = self.sites.iter().find(is_same).map(|site| site.counters);
        let counters = known.unwrap_or_else(|| {
            let [counters, ..] = [(); 4].map(|()| self.scratch(WORLD_TABLE, "count of losses"));
            self.sites.push(Site { loss, subject: subject.into(), location, counters });
            counters
        });
        let one = [emitter.word(1), emitter.word(0)];
        for (exists, word) in [(Value::TRUE, 0), (happens, 2)] {
            let (spot, column) =
                (Spot { exists, ..Spot::world(emitter) }, column_after(counters, word));
            deposits::accumulate(emitter, spot, ColumnRef { table: WORLD_TABLE, column }, &one);
        }
    }

    /// Watches each sum and flush in the model's own code.
    pub(super) fn watch_arithmetic(&mut self, pass: &mut Pass, system: &str) -> Result<()> {
        if !self.variant.watches_numerics {
            return Ok(());
        }
        pass.kernel = passes::rewritten(&pass.kernel, |emitter, op| {
            let is_watched = matches!(
                op,
                Op::Binary(Binary::FloatAdd | Binary::FloatSub, ..) | Op::Unary(Unary::Flush, _)
            );
            if !is_watched || emitter.origin.in_library {
                return Ok(None);
            }
            let result = emitter.emit(op.clone());
            let (loss, happens) = match *op {
                Op::Binary(_, a, b) => {
                    let (lost_a, lost_b) =
                        (swallows(emitter, result, b, a), swallows(emitter, result, a, b));
                    (Loss::Absorbed, emitter.binary(Binary::Either, lost_a, lost_b))
                }
                Op::Unary(_, before) => (Loss::Flushed, vanishes(emitter, before, &[result])),
                _ => unreachable!("only these are watched"),
            };
            self.watch(emitter, loss, system, happens);
            Ok(Some(result))
        })?;
        Ok(())
    }

    /// For each site, a metric of its chances and then one of its losses.
    pub(super) fn site_metrics(&mut self) -> Vec<Metric> {
        let counters: Vec<ColumnId> = self
            .sites
            .iter()
            .flat_map(|site| [0, 2].map(|word| column_after(site.counters, word)))
            .collect();
        let total = |first| Formula::Total {
            scalar: Scalar::U32,
            resolution: 1.0,
            words: self.read(first, 2),
        };
        counters
            .into_iter()
            .map(total)
            .map(|formula| Metric { name: String::new(), formula })
            .collect()
    }
}

fn size(emitter: &mut Emitter, float: Value) -> Value {
    emitter.with_word(Binary::And, float, 0x7fff_ffff)
}

/// Whether `sum` is just the size of `kept`, though `other` is neither zero nor twice that.
fn swallows(emitter: &mut Emitter, sum: Value, kept: Value, other: Value) -> Value {
    let [sum, kept, other] = [sum, kept, other].map(|float| size(emitter, float));
    let (is_unchanged, is_smaller) =
        (emitter.binary(Binary::Equal, sum, kept), emitter.binary(Binary::Less, other, kept));
    let (is_something, is_finite) = (
        emitter.word_to_bool(other),
        emitter.with_word(Binary::Less, kept, f32::INFINITY.to_bits()),
    );
    [is_smaller, is_something, is_finite]
        .into_iter()
        .fold(is_unchanged, |all, each| emitter.binary(Binary::Both, all, each))
}

/// Whether a float that is not zero has become words that all are.
pub(super) fn vanishes(emitter: &mut Emitter, float: Value, words: &[Value]) -> Value {
    let size = size(emitter, float);
    words.iter().fold(emitter.word_to_bool(size), |all, word| {
        let is_zero = emitter.with_word(Binary::Equal, *word, 0);
        emitter.binary(Binary::Both, all, is_zero)
    })
}
