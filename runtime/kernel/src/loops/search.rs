//! Neighbour loops that a back end may take apart.

use super::{Loop, Sweep};
use crate::ir::{Binary, Op, Value};

/// A loop over runs around a sweep, where finding the runs and working on rows are independent,
/// and no row is skipped.
pub struct Search<'a> {
    /// The outer loop.
    pub runs: Loop<'a>,
    /// The inner loop. Each of its variables but the cursor continues one of the outer loop's.
    pub sweep: Sweep<'a>,
    /// The instructions that find a run.
    pub finding: Vec<Value>,
    /// The variables that those keep, with their next values.
    pub finding_updates: Vec<(Value, Value)>,
}

impl<'a> Search<'a> {
    /// The loop as a search, if it is one.
    pub fn of(runs: Loop<'a>) -> Option<Self> {
        let mut sweeps = runs.inner().filter_map(Sweep::of);
        let (Some(sweep), None) = (sweeps.next(), sweeps.next()) else { return None };
        let rows = sweep.rows;
        let needed = rows.slice(rows.effects().chain(sweep.updates().map(|(_, next)| next)));
        let needs_run = needed.iter().any(|value| runs.contains(*value) && !rows.contains(*value));
        if needs_run || sweep.may_break() {
            return None;
        }
        let finding_updates = finding_updates(&runs, &sweep)?;
        let finding = finding(&runs, &sweep, &finding_updates)?;
        Some(Self { runs, sweep, finding, finding_updates })
    }

    /// The instructions of a row's round that its effects and `results` need.
    pub fn work(&self, results: impl Iterator<Item = Value>) -> Vec<Value> {
        let rows = &self.sweep.rows;
        rows.instructions_for(rows.effects().chain(results))
    }
}

/// The updates of the outer loop's own variables. Each variable of the sweep must only continue
/// one of the others.
fn finding_updates(runs: &Loop, sweep: &Sweep) -> Option<Vec<(Value, Value)>> {
    let [entered, passed] = [true, false].map(|truth| runs.assuming(sweep.rows.entered(), truth));
    let mut updates = runs.updates.to_vec();
    for (inner, _) in sweep.updates() {
        let outer = sweep.rows.first(inner);
        let (_, next) = updates.remove(updates.iter().position(|update| update.0 == outer)?);
        if entered(next) != inner || ![inner, outer].contains(&passed(next)) {
            return None;
        }
    }
    Some(updates)
}

/// The instructions that find a run, if they need nothing from the work on rows.
fn finding(runs: &Loop, sweep: &Sweep, updates: &[(Value, Value)]) -> Option<Vec<Value>> {
    let rows = &sweep.rows;
    let ends = [rows.entered(), rows.first(sweep.cursor), sweep.end, runs.again];
    let effects = runs.effects().filter(|effect| !rows.contains(*effect));
    let slice = runs.slice(effects.chain(ends).chain(updates.iter().map(|(_, next)| *next)));
    let is_entangled = |value: &Value| {
        let keeps_its_place = match &runs.kernel[*value].op {
            Op::ReadLocal { .. } | Op::WriteLocal { .. } | Op::Binary(Binary::Swept, ..) => true,
            op => op.is_effect() && !matches!(op, Op::Fault { .. }),
        };
        rows.contains(*value)
            || sweep.updates().any(|(total, _)| rows.first(total) == *value)
            || runs.computes(*value) && keeps_its_place
    };
    let is_apart = !slice.iter().any(is_entangled);
    is_apart.then(|| slice.into_iter().filter(|value| runs.computes(*value)).collect())
}
