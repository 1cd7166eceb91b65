//! Spells a costly neighbour loop in two phases.
//!
//! In a sweep, only about one lane in ten finds a neighbour in any one row. So the first phase only
//! tests the rows, and lists for each lane those that may count. The second works down the lists
//! with most lanes busy. It repeats the exact test, so the first may let too much by.

use std::collections::BTreeSet;

use myriad_kernel::ir::{Kernel, Op, Value};
use myriad_kernel::loops::{Ball, cursor_of};

use super::Binding;
use super::function::{Function, list};
use super::search::Search;
use super::sweep::SweptRow;

/// Less work than this for each neighbour is cheaper in idle lanes than it is to list.
const LEAST_LISTED_WORK: usize = 40;
/// The lists lie on the stack.
const MOST_LISTED_COLUMNS: usize = 15;

impl Function<'_> {
    /// Takes `lanes` through the search's `stretches`, if it is worth two phases.
    pub fn shortlisted(&mut self, search: &Search, lanes: &str) -> Option<String> {
        let (kernel, Search { sweep, work, .. }) = (self.kernel, search);
        let guarded = work.iter().filter(|value| kernel[**value].guard != sweep.rows.body).count();
        // Comparisons without which a row changes nothing.
        let tests = Vec::from_iter(work.iter().copied().filter(|test| sweep.is_test(*test)));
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
        let tested = sweep.rows.instructions_for(needs);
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
    let (cursor, columns) = (search.sweep.cursor, &search.sweep.columns);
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

/// A mask that holds at least where all of `tests` do, and the values that it needs.
fn rough_test(kernel: &Kernel, tests: &[Value]) -> (String, BTreeSet<Value>) {
    let mut needs = BTreeSet::new();
    let masks = tests.iter().map(|test| {
        if let Some(Ball { terms, bound }) = Ball::of(kernel, *test) {
            needs.extend(terms.iter().chain([&bound]));
            return format!("may_be_within({}, {bound})", list(terms.iter().map(Value::to_string)));
        }
        needs.insert(*test);
        test.to_string()
    });
    (masks.reduce(|all, mask| format!("both({all}, {mask})")).expect("there is a test"), needs)
}
