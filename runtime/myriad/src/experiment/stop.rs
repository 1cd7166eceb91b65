//! Conditions on the metrics that end a run, such as `wolves == 0 or sheep > 1e6`.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use myriad_kernel::{Code, Error, Result};
use myriad_world::pool::StopRule;
use myriad_world::{MetricValue, Model};

/// The longer signs come first, as each begins with a shorter one.
const SIGNS: [(&str, &[Ordering]); 7] = [
    ("==", &[Equal]),
    ("!=", &[Less, Greater]),
    ("<=", &[Less, Equal]),
    (">=", &[Greater, Equal]),
    ("<", &[Less]),
    (">", &[Greater]),
    ("=", &[Equal]),
];

struct Comparison {
    metric: usize,
    holds_if: &'static [Ordering],
    bound: f64,
}

impl Comparison {
    fn parse(model: &Model, text: &str) -> Result<Self> {
        let parts = SIGNS.iter().find_map(|(sign, holds_if)| {
            let (name, bound) = text.split_once(sign)?;
            let bound =
                bound.trim().replace('_', "").parse().ok().filter(|own: &f64| own.is_finite());
            Some((name.trim(), *holds_if, bound?))
        });
        let (name, holds_if, bound) = parts.ok_or_else(|| {
            Error::new(Code::Usage, format!("`{}` is not a stop condition", text.trim()))
                .help("compare a metric with a number, as `wolves == 0`; join with `and` or `or`")
        })?;
        let metric = model.metric_names().position(|own| own == name).ok_or_else(|| {
            Error::new(Code::UnknownName, format!("there is no metric `{name}` to stop on"))
                .suggest(name, model.metric_names())
        })?;
        Ok(Self { metric, holds_if, bound })
    }

    /// Nothing holds of an absent value.
    fn holds(&self, values: &[MetricValue]) -> bool {
        let order = match values[self.metric] {
            // A float that prints as 0.1 must equal 0.1.
            MetricValue::Float(float) => float.partial_cmp(&(self.bound as f32)),
            value => value.number().and_then(|number| number.partial_cmp(&self.bound)),
        };
        order.is_some_and(|order| self.holds_if.contains(&order))
    }
}

/// The rule that says which of these conditions holds first. `and` binds more tightly than `or`.
pub(super) fn rule(model: &Model, conditions: &[String]) -> Result<Option<StopRule>> {
    let mut alternatives = Vec::new();
    for (at, condition) in conditions.iter().enumerate() {
        for all in condition.replace("||", " or ").replace("&&", " and ").split(" or ") {
            let all = all.split(" and ").map(|one| Comparison::parse(model, one));
            alternatives.push((at, all.collect::<Result<Vec<_>>>()?));
        }
    }
    let first_met = move |values: &[MetricValue]| {
        let met = alternatives.iter().find(|(_, all)| all.iter().all(|one| one.holds(values)));
        met.map(|(at, _)| *at)
    };
    Ok((!conditions.is_empty()).then(|| Box::new(first_met) as StopRule))
}
