//! Spells a loop over swept rows with one index for all the lanes.

use std::ops::Deref;

use myriad_kernel::ir::{ColumnRef, Kernel, Op, Type, Value};
use myriad_kernel::loops::{self, Loop, cursor_of};
use myriad_kernel::print;

use super::Binding;
use super::function::Function;

/// Whether any lane takes a branch in a sweep is hard to predict, so it must save this much.
pub const LEAST_SKIPPED_IN_A_SWEEP: u32 = 64;

/// A sweep, with the columns that it gathers at its rows.
pub struct Sweep<'a> {
    shape: loops::Sweep<'a>,
    pub columns: Vec<ColumnRef>,
}

impl<'a> Deref for Sweep<'a> {
    type Target = loops::Sweep<'a>;

    fn deref(&self) -> &Self::Target {
        &self.shape
    }
}

/// How the gathers at the rows of a sweep are spelled.
#[derive(Clone)]
pub struct SweptRow {
    pub cursor: Value,
    /// The words of each column.
    pub words: Vec<(ColumnRef, String)>,
}

impl Sweep<'_> {
    /// The assignment that ends a round. Most variables already keep their values in idle lanes.
    pub fn carry(
        &self,
        updates: impl Iterator<Item = (Value, Value)>,
        spelled: impl IntoIterator<Item = (Value, String)>,
    ) -> String {
        let idle = self.rows.assuming(self.rows.body, false);
        carry(&self.rows, updates, |variable, next| idle(next) == variable, spelled)
    }
}

/// Sets variables at once, some to what is already `spelled`. `keeps` says if a next value is right
/// in the idle lanes too.
pub fn carry(
    of: &Loop,
    updates: impl Iterator<Item = (Value, Value)>,
    keeps: impl Fn(Value, Value) -> bool,
    spelled: impl IntoIterator<Item = (Value, String)>,
) -> String {
    let updates = updates.map(|(variable, next)| match keeps(variable, next) {
        true => (variable, next.to_string()),
        false => (variable, select(of.kernel, of.body, next, variable)),
    });
    let (variables, nexts): (String, String) = updates
        .chain(spelled)
        .map(|(variable, next)| (format!("{variable}, "), format!("{next}, ")))
        .unzip();
    format!("({variables}) = ({nexts});\n")
}

/// Spells a choice of words or of booleans.
pub fn select(kernel: &Kernel, condition: Value, yes: Value, no: Value) -> String {
    let select = if kernel[no].ty == Type::Bool { "select_mask" } else { "select" };
    format!("{select}({condition}, {yes}, {no})")
}

/// Declares a loop's variables.
pub fn declare(of: &Loop, updates: impl Iterator<Item = (Value, Value)>) -> String {
    updates.map(|(variable, _)| format!("let mut {variable} = {};\n", of.first(variable))).collect()
}

impl<'a> Function<'a> {
    /// The statements of some instructions, in which loops are whole.
    pub fn statements(&mut self, mut values: &[Value]) -> String {
        let (kernel, mut code) = (self.kernel, String::new());
        let least_skipped =
            if self.swept.is_empty() { print::COST_OF_A_BRANCH } else { LEAST_SKIPPED_IN_A_SWEEP };
        loop {
            let special = values.iter().enumerate().find_map(|(at, value)| {
                let whole = Loop::at(kernel, *value)?;
                let (search, sweep) = (self.search(whole), loops::Sweep::of(whole));
                (search.is_some() || sweep.is_some()).then_some((at, whole, search, sweep))
            });
            let plain = &values[..special.as_ref().map_or(values.len(), |special| special.0)];
            code += &self.plain_statements(plain, least_skipped);
            let Some((_, whole, search, sweep)) = special else { return code };
            code += &search.map_or_else(String::new, |search| self.searched(&search));
            code += &sweep.map_or_else(String::new, |sweep| self.broadcast(&self.sweep(sweep)));
            values = &values[values.partition_point(|value| *value <= whole.repeat)..];
        }
    }

    pub fn sweep(&self, shape: loops::Sweep<'a>) -> Sweep<'a> {
        let (kernel, loops::Sweep { rows, cursor, .. }) = (self.kernel, shape);
        let mut columns = Vec::from_iter(rows.round().filter_map(|value| match kernel[value].op {
            Op::Gather { source, row } if cursor_of(kernel, row) == Some(cursor) => Some(source),
            _ => None,
        }));
        columns.retain(|column| !self.counts.contains(column));
        columns.sort_unstable();
        columns.dedup();
        Sweep { shape, columns }
    }

    /// Spells a sweep that is not part of a search, with each lane masked to its own rows.
    fn broadcast(&mut self, sweep: &Sweep) -> String {
        self.searches = true;
        let (body, again) = (sweep.rows.body, sweep.rows.again);
        let round = self.at_each_row(sweep, &Vec::from_iter(sweep.rows.round()));
        let (variables, carry) =
            (declare(&sweep.rows, sweep.updates()), sweep.carry(sweep.updates(), []));
        let leave = match sweep.may_break() {
            true => format!(
                "let left = both({body}, not({again}));
going = both(going, not(left));
if !any(going) {{ break; }}\n"
            ),
            false => String::new(),
        };
        let rounds = format!(
            "for index in stretch.rows {{
let {body} = both(step(), going);
{round}{carry}{leave}}}
"
        );
        format!(
            "{variables}let mut sweep = Sweep::new({}, {}, both({}, live), {});
loop {{
let waiting = sweep.waiting;
let Some(stretch) = sweep.next() else {{ break }};
let (mut step, mut going) = (stretch.steps(), {});
{}}}
",
            sweep.rows.first(sweep.cursor),
            sweep.end,
            sweep.rows.entered(),
            self.limit(sweep),
            if leave.is_empty() { "mask(true)" } else { "differ(waiting, sweep.waiting)" },
            sweep.unswitched(&rounds, &[]),
        )
    }

    /// A number below which a row is within every column that the sweep reads.
    pub fn limit(&mut self, sweep: &Sweep) -> String {
        let limit =
            |column: &ColumnRef| format!(".min({}.length)", self.bind(Binding::Column(*column)));
        format!("usize::MAX{}", String::from_iter(sweep.columns.iter().map(limit)))
    }

    /// The statements of `values`, where all lanes are at the row `index`.
    pub fn at_each_row(&mut self, sweep: &Sweep, values: &[Value]) -> String {
        let cursor = sweep.cursor;
        let words = sweep.columns.iter().map(|column| {
            let view = self.bind(Binding::Column(*column));
            (*column, format!("splat(*{view}.words.add(index_{cursor}))"))
        });
        let row = SweptRow { cursor, words: words.collect() };
        let statements = self.statements_at(row, values);
        format!("let (index_{cursor}, {cursor}) = (index, splat(index as u32));\n{statements}")
    }

    pub fn statements_at(&mut self, row: SweptRow, values: &[Value]) -> String {
        self.swept.push(row);
        let statements = self.statements(values);
        self.swept.pop();
        statements
    }

    /// The words of a gather, if it is at the row of a sweep that is being spelled.
    pub fn swept_words(&self, source: ColumnRef, row: Value) -> Option<String> {
        let cursor = cursor_of(self.kernel, row)?;
        let swept = self.swept.iter().find(|swept| swept.cursor == cursor)?;
        swept.words.iter().find(|(column, _)| *column == source).map(|(_, words)| words.clone())
    }
}
