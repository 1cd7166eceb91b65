//! Spells a neighbour loop in two parts: finding the rows that any lane's runs hold, and then
//! showing them to all lanes.

use std::collections::BTreeSet;

use myriad_kernel::ir::{Binary, Op, Value};
use myriad_kernel::loops::Loop;

use super::function::Function;
use super::sums::Sum;
use super::sweep::{Sweep, carry, declare, select};

/// A loop over runs around a sweep, where finding the runs and working on rows are independent.
pub struct Search<'a> {
    runs: Loop<'a>,
    pub sweep: Sweep<'a>,
    /// The instructions that find a run, and the variables that they keep.
    finding: Vec<Value>,
    finding_updates: Vec<(Value, Value)>,
    /// The instructions that work on a row.
    pub work: Vec<Value>,
    /// The sweep's variables that are sums, and the others with their next values.
    pub sums: Vec<Sum>,
    others: Vec<(Value, Value)>,
}

impl Search<'_> {
    /// What the end of a round needs from the work.
    pub fn results(&self) -> impl Iterator<Item = Value> {
        results(&self.sums, &self.others)
    }

    /// The assignment that ends a round.
    pub fn carry(&self) -> String {
        let sums = self.sums.iter().map(Sum::next);
        self.sweep.carry(self.others.iter().copied(), sums)
    }
}

fn results(sums: &[Sum], others: &[(Value, Value)]) -> impl Iterator<Item = Value> {
    sums.iter().flat_map(Sum::operands).chain(others.iter().map(|(_, next)| *next))
}

impl<'a> Function<'a> {
    /// The loop as a search, if it is one.
    pub fn search(&self, runs: Loop<'a>) -> Option<Search<'a>> {
        let mut sweeps = runs.inner().filter_map(|inner| self.sweep(inner));
        let (Some(sweep), None) = (sweeps.next(), sweeps.next()) else { return None };
        let rows = sweep.rows;
        let finding_updates = finding_updates(&runs, &sweep)?;
        let (mut sums, mut others) = (Vec::new(), Vec::new());
        for (variable, next) in sweep.updates() {
            match Sum::of(&rows, variable, next, runs.first(rows.first(variable))) {
                Some(sum) => sums.push(sum),
                None => others.push((variable, next)),
            }
        }
        let work: BTreeSet<Value> = rows.slice(rows.effects().chain(results(&sums, &others)));
        let needs_run = work.iter().any(|value| runs.contains(*value) && !rows.contains(*value));
        if needs_run || sweep.may_break() {
            return None;
        }
        let work = Vec::from_iter(work.into_iter().filter(|value| rows.computes(*value)));
        let finding = finding(&runs, &sweep, &finding_updates)?;
        Some(Search { runs, sweep, finding, finding_updates, work, sums, others })
    }

    pub fn searched(&mut self, search: &Search) -> String {
        self.searches = true;
        let Search { runs, sweep, finding, finding_updates, .. } = search;
        let (rows, outer, entered) = (&sweep.rows, runs.body, runs.entered());
        let union = self.variable("Union::new()");
        let (find, limit) = (self.statements(finding), self.limit(sweep));
        let next_run = carry(runs, finding_updates.iter().copied(), |_, _| false, []);
        let lanes = format!("both({entered}, live)");
        let work = self.shortlisted(search, &lanes).unwrap_or_else(|| {
            let round = self.at_each_row(sweep, &search.work) + &search.carry();
            let rounds = format!(
                "for stretch in stretches {{ for index in stretch {{
let {} = {entered};
{round}}} }}
",
                rows.body
            );
            sweep.unswitched(&rounds, &search.sums)
        });
        // A sum may be spoilt in a lane that is not searching.
        let keep = sweep.updates().map(|(total, _)| {
            let outer = rows.first(total);
            format!("{outer} = {};\n", select(self.kernel, entered, total, outer))
        });
        format!(
            "{}let mut {outer} = {lanes};
{union}.clear();
while any({outer}) {{
{find}{union}.include({}, {}, both({}, live));
let again = both({outer}, {});
{next_run}{outer} = again;
}}
{}let mut stretches = {union}.stretches({limit});
{work}{}",
            declare(runs, runs.updates.iter().copied()),
            rows.first(sweep.cursor),
            sweep.end,
            rows.entered(),
            runs.again,
            declare(rows, sweep.updates()),
            String::from_iter(keep),
        )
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
