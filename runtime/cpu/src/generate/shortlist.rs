//! Spells a costly neighbour loop in two phases.
//!
//! In a sweep, only about one lane in ten finds a neighbour in any one row. So the first phase only
//! tests the rows, and lists for each lane those that may count. The second works down the lists
//! with most lanes busy. It repeats the exact test, so the first may let too much by.

use std::collections::BTreeSet;

use myriad_kernel::ir::{Binary, Kernel, Op, Type, Unary, Value};

use super::Binding;
use super::function::{Function, list};
use super::search::Search;
use super::sweep::{Sweep, SweptRow, cursor_of};

/// Less work than this for each neighbour is cheaper in idle lanes than it is to list.
const LEAST_LISTED_WORK: usize = 40;
/// The lists lie on the stack.
const MOST_LISTED_COLUMNS: usize = 15;
/// The margins of `may_be_within` cover this many.
const MOST_SQUARES: usize = 4;

impl Function<'_> {
    /// Takes `lanes` through the search's `stretches`, if it is worth two phases.
    pub fn shortlisted(&mut self, search: &Search, lanes: &str) -> Option<String> {
        let (kernel, Search { sweep, work, .. }) = (self.kernel, search);
        let guarded = work.iter().filter(|value| kernel[**value].guard != sweep.rows.body).count();
        // Comparisons without which a row changes nothing.
        let tests = Vec::from_iter(work.iter().copied().filter(|test| is_test(sweep, *test)));
        let pays = guarded >= LEAST_LISTED_WORK && sweep.columns.len() <= MOST_LISTED_COLUMNS;
        if !pays || tests.is_empty() {
            return None;
        }
        let quads = (sweep.columns.len() + usize::from(needs_rows(search))).div_ceil(4);
        let lists = self.variable(&format!("Shortlists::<{quads}>::new()"));
        let views = list(sweep.columns.iter().map(|column| self.bind(Binding::Column(*column))));
        let listing = self.listing(search, &tests, &lists, lanes);
        let (body, cursor) = (sweep.rows.body, sweep.cursor);
        let mut at_depth = format!("let {body} = {lists}.reach(depth_{cursor});\n");
        for quad in 0..quads {
            at_depth +=
                &format!("let quad{quad}_{cursor} = {lists}.quad(depth_{cursor}, {quad});\n");
        }
        let (row, naming) = listed_row(search, |at| format!("quad{}_{cursor}[{}]", at / 4, at % 4));
        let work = self.relay(search, &row, &lists, &(at_depth + &naming));
        Some(format!(
            "let mut stretch = 0..0;
while {lists}.refill(&{views}, &mut stretch, &mut stretches) {{
{listing}{work}}}
"
        ))
    }

    /// The first phase.
    fn listing(&mut self, search: &Search, tests: &[Value], lists: &str, lanes: &str) -> String {
        let sweep = &search.sweep;
        let (passes, needs) = rough_test(self.kernel, tests);
        let mut tested = Vec::from_iter(sweep.rows.slice(needs));
        tested.retain(|value| sweep.rows.computes(*value));
        let (row, naming) = listed_row(search, |at| format!("word({at})"));
        let listing = format!(
            "{lists}.list({lanes}, #[inline(always)] |word| {{
let {} = mask(true);
{naming}{}{passes}
}});
",
            sweep.rows.body,
            self.statements_at(row, &tested),
        );
        sweep.unswitched(&listing, &[])
    }
}

/// A row whose words are spelled by `word`, and the statement that names its number.
fn listed_row(search: &Search, word: impl Fn(usize) -> String) -> (SweptRow, String) {
    let Sweep { cursor, ref columns, .. } = search.sweep;
    let number = if needs_rows(search) { word(columns.len()) } else { "splat(0)".into() };
    let words = columns.iter().copied().zip((0..).map(word)).collect();
    (SweptRow { cursor, words }, format!("let {cursor} = {number};\n"))
}

/// Whether the rows themselves are listed, after the words of the sweep's columns.
fn needs_rows(search: &Search) -> bool {
    let (kernel, Search { sweep, work, .. }) = (search.sweep.rows.kernel, search);
    let is_row = |value| value == sweep.cursor || cursor_of(kernel, value) == Some(sweep.cursor);
    let mut needs = sweep.columns.is_empty() || search.results().any(is_row);
    for value in work.iter().filter(|value| !is_row(**value)) {
        match &kernel[*value].op {
            Op::Gather { source, row }
                if *row != sweep.cursor && sweep.columns.contains(source) => {}
            op => op.for_each_operand(|operand| needs |= is_row(operand)),
        }
    }
    needs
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
