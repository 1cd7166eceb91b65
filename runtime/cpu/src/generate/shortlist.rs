//! Spells a costly neighbour loop in two phases.
//!
//! In a sweep, only about one lane in ten finds a neighbour in any one row. So the first phase only
//! tests the rows of every run, and lists for each lane those that may count. The second works
//! down the lists with most lanes busy. It repeats the exact test, so the first may let too much by.

use std::collections::BTreeSet;

use myriad_kernel::ir::{Binary, Kernel, Op, Type, Unary, Value};
use myriad_kernel::loops::Loop;

use super::Binding;
use super::function::{Function, list};
use super::sweep::{Sweep, SweptRow, carry, cursor_of, declare};

/// Less work than this for each neighbour is cheaper in idle lanes than it is to list.
const LEAST_LISTED_WORK: usize = 40;
/// The lists lie on the stack.
const MOST_LISTED_COLUMNS: usize = 15;
/// The margins of `may_be_within` cover this many.
const MOST_SQUARES: usize = 4;

/// A loop over runs around a sweep, where finding the runs and working on rows are independent.
pub struct Search<'a> {
    runs: Loop<'a>,
    sweep: Sweep<'a>,
    /// The instructions that find a run, and the variables that they keep.
    finding: Vec<Value>,
    finding_updates: Vec<(Value, Value)>,
    /// The instructions that work on a row.
    work: Vec<Value>,
    /// Comparisons without which a row changes nothing.
    tests: Vec<Value>,
}

impl<'a> Function<'a> {
    /// The loop as a search, if it is one that is worth two phases.
    pub fn search(&self, runs: Loop<'a>) -> Option<Search<'a>> {
        let kernel = self.kernel;
        let mut sweeps = runs.inner().filter_map(|inner| self.sweep(inner));
        let (Some(sweep), None) = (sweeps.next(), sweeps.next()) else { return None };
        let rows = sweep.rows;
        let work = rows.slice(rows.effects().chain(sweep.updates().map(|(_, next)| next)));
        let needs_run = work.iter().any(|value| runs.contains(*value) && !rows.contains(*value));
        let work = Vec::from_iter(work.into_iter().filter(|value| rows.computes(*value)));
        let guarded = work.iter().filter(|value| kernel[**value].guard != rows.body).count();
        let pays = guarded >= LEAST_LISTED_WORK && sweep.columns.len() <= MOST_LISTED_COLUMNS;
        if needs_run || !pays || sweep.may_break() {
            return None;
        }
        let finding_updates = finding_updates(&runs, &sweep)?;
        let finding = finding(&runs, &sweep, &finding_updates)?;
        let tests = Vec::from_iter(work.iter().copied().filter(|test| is_test(&sweep, *test)));
        (!tests.is_empty()).then_some(Search { runs, sweep, finding, finding_updates, work, tests })
    }

    pub fn shortlisted(&mut self, search: &Search) -> String {
        let Search { runs, sweep, finding, finding_updates, work, tests } = search;
        let (outer, body, cursor) = (runs.body, sweep.rows.body, sweep.cursor);
        let variables = declare(runs, runs.updates.iter().copied());
        let find = self.statements(finding);
        let start_sweep = self.start_sweep(sweep);
        let next_run = carry(runs, finding_updates.iter().copied(), |_, _| false);
        let (passes, tested) = rough_test(self.kernel, tests);
        let mut tested = Vec::from_iter(sweep.rows.slice(tested));
        tested.retain(|value| sweep.rows.computes(*value));
        let test = self.at_each_row(sweep, &tested);
        let test_half = |half: &str| {
            format!(
                "for index in {half}_rows {{
let {body} = mask(true);
{test}{half} = shift_in({half}, not({passes}));
}}
"
            )
        };
        let test = sweep.unswitched(&(test_half("early") + &test_half("late")));
        let word = |column: &_| format!("*{}.words.add(row)", self.bind(Binding::Column(*column)));
        let mut row_words = Vec::from_iter(sweep.columns.iter().map(word));
        row_words.extend(needs_rows(sweep, work).then(|| "row as u32".into()));
        let (lists, last) = (
            self.variable(&format!("Shortlists::<{}>::new()", row_words.len())),
            row_words.len() - 1,
        );
        let row_words = list(row_words.into_iter());
        let words = (0..).map(|at| format!("{lists}.words(depth_{cursor}, {at})"));
        let words = sweep.columns.iter().copied().zip(words).collect();
        let at_depth = format!(
            "let {body} = {lists}.reach(&ends, depth_{cursor});
let {cursor} = {lists}.words(depth_{cursor}, {last});
"
        );
        let work = self.relay(sweep, work, &SweptRow { cursor, words }, &lists, &at_depth);
        let totals = declare(&sweep.rows, sweep.updates());
        let keep =
            sweep.updates().map(|(total, _)| format!("{} = {total};\n", sweep.rows.first(total)));
        format!(
            "{variables}let mut {outer} = both({}, live);
let (mut sweep, mut stretch) = (Sweep::new(splat(0), splat(0), live, 0), Stretch::empty());
loop {{
let mut ends = Ends::new();
let is_over = loop {{
if stretch.rows.is_empty() {{
if !any(sweep.waiting) {{
if !any({outer}) {{ break true; }}
{find}sweep = {start_sweep};
let again = both({outer}, {});
{next_run}{outer} = again;
}}
let Some(next) = sweep.next() else {{ continue }};
stretch = next;
}}
let Some(piece) = {lists}.admit(&ends, &mut stretch) else {{ break false }};
let ([early_rows, late_rows], mut early, mut late) = (halves(&piece), splat(0), splat(0));
{test}{lists}.extend(&mut ends, &stretch, piece, [early, late], |row| {row_words});
}};
{totals}{work}{}if is_over {{ break; }}
}}
",
            runs.entered(),
            runs.again,
            String::from_iter(keep),
        )
    }
}

/// Whether the rows themselves are listed, after the words of the sweep's columns.
fn needs_rows(sweep: &Sweep, work: &[Value]) -> bool {
    let kernel = sweep.rows.kernel;
    let is_row = |value| value == sweep.cursor || cursor_of(kernel, value) == Some(sweep.cursor);
    let mut needs = sweep.columns.is_empty() || sweep.updates().any(|(_, next)| is_row(next));
    for value in work.iter().filter(|value| !is_row(**value)) {
        match &kernel[*value].op {
            Op::Gather { source, row }
                if *row != sweep.cursor && sweep.columns.contains(source) => {}
            op => op.for_each_operand(|operand| needs |= is_row(operand)),
        }
    }
    needs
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

/// Whether every row meets `test`, which needs only that row, and changes nothing if it fails.
fn is_test(sweep: &Sweep, test: Value) -> bool {
    let (rows, inst) = (&sweep.rows, &sweep.rows.kernel[test]);
    let compares = match inst.op {
        Op::Binary(op, ..) => {
            op.compares_floats() || matches!(op, Binary::Less | Binary::LessSigned)
        }
        // This is how integers are at most others.
        Op::Unary(Unary::Not, a) => {
            matches!(rows.kernel[a].op, Op::Binary(Binary::Less | Binary::LessSigned, ..))
        }
        _ => false,
    };
    if !compares || inst.ty != Type::Bool || inst.guard != rows.body {
        return false;
    }
    let needs_only_row = rows.slice([test]).into_iter().all(|value| {
        let inst = &rows.kernel[value];
        let is_plain =
            inst.guard == rows.body && !matches!(inst.op, Op::ReadLocal { .. } | Op::Loop);
        match rows.computes(value) {
            true => is_plain && !inst.op.is_effect(),
            false => value == sweep.cursor || !rows.is_variable(value),
        }
    });
    let failing = rows.assuming(test, false);
    needs_only_row
        && sweep.updates().all(|(variable, next)| failing(next) == variable)
        && rows.effects().all(|effect| failing(rows.kernel[effect].guard) == Value::FALSE)
}

/// A mask that holds at least where all of `tests` do, and the values that it needs.
fn rough_test(kernel: &Kernel, tests: &[Value]) -> (String, BTreeSet<Value>) {
    let mut needs = BTreeSet::new();
    let masks = tests.iter().map(|test| {
        if let Some((sum, bound)) = upper_bound(kernel, *test)
            && let Some(terms) =
                squared_terms(kernel, sum).filter(|terms| terms.len() <= MOST_SQUARES)
        {
            needs.extend(terms.iter().chain([&bound]));
            return format!("may_be_within({}, {bound})", list(terms.iter().map(Value::to_string)));
        }
        needs.insert(*test);
        test.to_string()
    });
    (masks.reduce(|all, mask| format!("both({all}, {mask})")).expect("there is a test"), needs)
}

/// A float that is not negative and its bound, if that is what `test` could be comparing.
fn upper_bound(kernel: &Kernel, test: Value) -> Option<(Value, Value)> {
    match kernel[test].op {
        Op::Binary(Binary::FloatLessEqual | Binary::FloatLess, size, bound) => Some((size, bound)),
        // Such floats order as their bits do.
        Op::Unary(Unary::Not, a) => match kernel[a].op {
            Op::Binary(Binary::LessSigned, bound, size) => Some((size, bound)),
            _ => None,
        },
        _ => None,
    }
}

/// The terms, if `sum` is a sum of their squares.
fn squared_terms(kernel: &Kernel, sum: Value) -> Option<Vec<Value>> {
    match kernel[sum].op {
        Op::Binary(Binary::FloatMul, a, b) if a == b => Some(vec![a]),
        Op::Unary(Unary::Flush, a) => squared_terms(kernel, a),
        Op::Binary(Binary::FloatAdd, a, b) => {
            Some([squared_terms(kernel, a)?, squared_terms(kernel, b)?].concat())
        }
        _ => None,
    }
}
