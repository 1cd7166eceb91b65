//! Makes a metric's value from the readings that an executor leaves.

use std::fmt;
use std::ops::Range;

use myriad_kernel::ir::TableId;
use myriad_kernel::{Code, Error, Result, Scalar};
use serde::Serialize;

use crate::plan::tree_sum;

/// Signed words are summed with this added, so that they are unsigned.
const SIGN: u32 = 1 << 31;
const FIXED_ONE: f64 = 4_294_967_296.0;

/// The value of a metric.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum MetricValue {
    /// A count, or a sum or extreme of integers. It is exact.
    Integer(i64),
    /// A sum or extreme of floats.
    Float(f32),
    /// A mean, or a total of `Fixed` numbers or of lost deposits.
    Double(f64),
    /// The mean or extreme of no rows.
    Absent,
}

impl MetricValue {
    /// The value as a number, unless it is absent.
    pub fn number(self) -> Option<f64> {
        match self {
            Self::Integer(integer) => Some(integer as f64),
            Self::Float(float) => Some(float.into()),
            Self::Double(double) => Some(double),
            Self::Absent => None,
        }
    }
}

/// An absent value shows as nothing.
impl fmt::Display for MetricValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(integer) => write!(f, "{integer}"),
            Self::Float(float) => write!(f, "{float:?}"),
            Self::Double(double) => write!(f, "{double:?}"),
            Self::Absent => Ok(()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Statistic {
    Count,
    Sum,
    Mean,
    Min,
    Max,
}

pub(crate) struct Metric {
    pub name: String,
    pub formula: Formula,
}

/// Numbers in a formula are positions among the readings.
pub(crate) enum Formula {
    Reduced {
        statistic: Statistic,
        scalar: Scalar,
        parts: Vec<Part>,
    },
    /// A reading that is the value itself.
    Count(usize),
    /// A running total in the world's table, in units of the resolution.
    Total {
        scalar: Scalar,
        resolution: f32,
        words: Range<usize>,
    },
}

/// One table's share of a metric.
pub(crate) struct Part {
    pub table: TableId,
    /// How many rows met the condition. Without one, the books know.
    pub count: Option<usize>,
    pub values: Vec<usize>,
}

impl Metric {
    /// `rows` are those of each table when the readings were taken.
    pub fn evaluate(&self, readings: &[u32], rows: &[u32]) -> Result<MetricValue> {
        let value = match &self.formula {
            Formula::Reduced { statistic, scalar, parts } => {
                reduce(*statistic, *scalar, parts, readings, rows)
            }
            Formula::Count(at) => MetricValue::Integer(readings[*at].into()),
            Formula::Total { scalar, resolution, words } => {
                let (top, lower) = readings[words.clone()].split_last().expect("a total has words");
                let total = lower
                    .iter()
                    .rfold(i128::from(*top as i32), |total, word| total << 32 | i128::from(*word));
                match scalar {
                    Scalar::F32 => MetricValue::Double(total as f64 * f64::from(*resolution)),
                    Scalar::Fixed => MetricValue::Double(total as f64 / FIXED_ONE),
                    _ => MetricValue::Integer(total as i64),
                }
            }
        };
        if value.number().is_some_and(|number| !number.is_finite()) {
            let message =
                format!("the sum behind the metric `{}` is too large for an f32", self.name);
            return Err(Error::new(Code::Overflow, message).help("work in larger units"));
        }
        Ok(value)
    }
}

fn reduce(
    statistic: Statistic,
    scalar: Scalar,
    parts: &[Part],
    readings: &[u32],
    rows: &[u32],
) -> MetricValue {
    let wide = |at: usize| i128::from(readings[at]) | i128::from(readings[at + 1]) << 32;
    let count: i128 =
        parts.iter().map(|part| part.count.map_or(rows[part.table.index()].into(), wide)).sum();
    let words = || parts.iter().map(|part| readings[part.values[0]]);
    let total = |word: usize| parts.iter().map(|part| wide(part.values[word])).sum::<i128>();
    let sum = || match scalar {
        Scalar::F32 => MetricValue::Float(tree_sum(words().map(f32::from_bits).collect())),
        Scalar::Fixed => MetricValue::Double(
            (total(0) + ((total(1) - count * i128::from(SIGN)) << 32)) as f64 / FIXED_ONE,
        ),
        Scalar::I32 => MetricValue::Integer((total(0) - count * i128::from(SIGN)) as i64),
        _ => MetricValue::Integer(total(0) as i64),
    };
    let extreme = |ordered: u32| match scalar {
        Scalar::F32 => MetricValue::Float(f32::from_bits(if ordered >= SIGN {
            ordered ^ SIGN
        } else {
            !ordered
        })),
        Scalar::I32 => MetricValue::Integer(((ordered ^ SIGN) as i32).into()),
        _ => MetricValue::Integer(ordered.into()),
    };
    match statistic {
        Statistic::Count => MetricValue::Integer(count as i64),
        Statistic::Sum => sum(),
        _ if count == 0 => MetricValue::Absent,
        Statistic::Mean => sum()
            .number()
            .map_or(MetricValue::Absent, |sum| MetricValue::Double(sum / count as f64)),
        Statistic::Max => extreme(words().fold(0, u32::max)),
        Statistic::Min => extreme(!words().fold(0, u32::max)),
    }
}
