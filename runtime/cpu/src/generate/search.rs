//! Spells a neighbour loop in two parts: finding the rows that any lane's runs hold, and then
//! showing them to all lanes.

use myriad_kernel::ir::Value;
use myriad_kernel::loops::{self, Loop};

use super::function::Function;
use super::sums::Sum;
use super::sweep::{Sweep, carry, declare, select};

pub struct Search<'a> {
    shape: loops::Search<'a>,
    pub sweep: Sweep<'a>,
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
        let shape = loops::Search::of(runs)?;
        let (sweep, rows) = (self.sweep(shape.sweep), shape.sweep.rows);
        let (mut sums, mut others) = (Vec::new(), Vec::new());
        for (variable, next) in sweep.updates() {
            match Sum::of(&rows, variable, next, runs.first(rows.first(variable))) {
                Some(sum) => sums.push(sum),
                None => others.push((variable, next)),
            }
        }
        let work = shape.work(results(&sums, &others));
        Some(Search { shape, sweep, work, sums, others })
    }

    pub fn searched(&mut self, search: &Search) -> String {
        self.searches = true;
        let (loops::Search { runs, finding, finding_updates, .. }, sweep) =
            (&search.shape, &search.sweep);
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
