//! Spells what a kernel reads: its inputs, its own row, and other rows.

use std::collections::BTreeMap;

use myriad_kernel::ir::{ColumnId, ColumnRef, Input, Inst, Kernel, Op, Type, Value};
use myriad_kernel::print::Rust;
use myriad_world::plan::{Plan, WORLD_TABLE};

use super::function::{Function, list};
use super::stencil::{Stencil, without_rows};
use super::{Binding, is_grid};

impl Function<'_> {
    pub fn input(&mut self, input: Input) -> String {
        let constant = constant(self.plan);
        match input {
            Input::Row => "row".into(),
            Input::Tick => "splat(call.tick)".into(),
            Input::Constant(number) => format!("splat({})", constant(number)),
            Input::Rows(table) => {
                assert!(table.index() < self.plan.tables.len(), "a kernel counts a plan's table");
                format!("splat(*call.rows.add({}))", table.index())
            }
            Input::World(column) => {
                self.read(ColumnRef { table: WORLD_TABLE, column }, "once", "splat(0)")
            }
            Input::RowQuotient(number) => {
                let divisor = self.variable(&format!("Divisor::new({})", constant(number)));
                format!("{divisor}.quotient(row)")
            }
        }
    }

    pub fn load(&mut self, column: ColumnId) -> String {
        let source = ColumnRef { table: self.pass.table, column };
        if self.counts.contains(&source) {
            return self.read(source, "along", "row");
        }
        format!("load({}, at)", self.own(column))
    }

    pub fn gather(&mut self, source: ColumnRef, row: Value, guard: Value) -> String {
        if let Some(words) =
            self.swept_words(source, row).or_else(|| self.wide_gather(source, row, guard))
        {
            words
        } else if self.kernel[row].op == Op::Input(Input::Row) && !self.counts.contains(&source) {
            format!("load_run(whole({}), at)", self.bind(Binding::Column(source)))
        } else if self.kernel[row].uniform {
            self.read(source, "once", &row.to_string())
        } else if !is_grid(self.plan, self.pass) {
            // Entities that search are mostly in the order of their cells.
            let way = if self.starts.contains(&source) { "near" } else { "up" };
            // Idle lanes all read the first row, which is then in the cache.
            self.read(source, way, &format!("select({guard}, {row}, splat(0))"))
        } else {
            self.read(source, "along", &row.to_string())
        }
    }

    /// Reads `rows` of a column with one of the prelude's `look_` or `count_` functions.
    fn read(&mut self, source: ColumnRef, way: &str, rows: &str) -> String {
        let column = self.bind(Binding::Column(source));
        if !self.counts.contains(&source) {
            return format!("look_{way}(whole({column}), {rows})");
        }
        let small = self.bind(Binding::SmallCounts(source));
        let way = if way == "along" { way } else { "up" };
        format!("count_{way}(whole({small}), whole({column}), {rows})")
    }

    pub fn foresee(&mut self, gather: &Inst) -> String {
        let Op::Gather { source, row } = gather.op else {
            unreachable!("only gathers are foreseen")
        };
        let (view, words) = match self.counts.contains(&source) {
            true => (Binding::SmallCounts(source), format!("shift_right({row}, splat(2))")),
            false => (Binding::Column(source), row.to_string()),
        };
        format!("foresee({}, {words}, {});\n", self.bind(view), gather.guard)
    }

    /// The body of a kernel over cells, from `start`, if it has a stencil.
    pub fn stencil(&mut self, start: usize) -> Option<String> {
        let kernel = self.kernel;
        let Stencil { gathers, code } = Stencil::of(kernel, constant(self.plan));
        let (mut known, mut end) = (Vec::new(), start);
        let (mut offsets, mut declarations, mut loads) = <(String, String, String)>::default();
        let mut ahead = BTreeMap::new();
        for gather in gathers {
            if let Op::Gather { source, row } = &kernel[gather].op
                && !self.counts.contains(source)
            {
                let (view, number) = (self.bind(Binding::Column(*source)), known.len());
                let offset = self.variable("0usize");
                offsets +=
                    &format!("is_inside &= (s{row} as usize + last as usize) < {view}.length;\n");
                offsets += &format!("{offset} = (s{row} as usize).wrapping_sub(at);\n");
                declarations += &format!("let mut known{number} = splat(0);\n");
                let first = format!("at.wrapping_add({offset})");
                loads += &format!("known{number} = load({view}, {first});\n");
                // A stencil mostly ends on the one line that no earlier cell has read.
                ahead.insert(*source, format!("prefetch_vector({view}.words, {first} + AHEAD);\n"));
                known.push(gather);
                end = gather.index() + 1;
            }
        }
        if known.is_empty() {
            return None;
        }
        loads.extend(ahead.into_values());
        // The same gather may come again under another guard, where the first has been skipped.
        let number = |kernel: &Kernel, inst: &Inst| {
            let value =
                Value::new(kernel.insts.element_offset(inst).expect("it is the kernel's own"));
            known.iter().position(|gather| *gather == value)
        };
        let by_lane = self.printer.range(start..end, &mut |inst| match number(kernel, inst) {
            Some(number) => format!("{{ known{number} = {}; known{number} }}", self.spell(inst)),
            None if inst.ty == Type::Nothing => String::new(),
            None if inst.op.is_effect() => "splat(0)".into(),
            None => self.spell(inst),
        });
        let body = without_rows(kernel, &known, end);
        let body = Rust::of(&body).range(start..kernel.insts.len(), &mut |inst| {
            number(&body, inst).map_or_else(|| self.spell(inst), |number| format!("known{number}"))
        });
        let widths = list(kernel.ops().filter_map(|op| match op {
            Op::Input(Input::RowQuotient(width)) => Some(constant(self.plan)(*width)),
            _ => None,
        }));
        let span_end = self.variable("0usize");
        Some(format!(
            "if at >= {span_end} && let Some(last) = last_of_span(at, end, &{widths}) {{
let mut is_inside = true;
{code}{offsets}if is_inside {{ {span_end} = at + last as usize; }}
}}
{declarations}if at < {span_end} {{
{loads}}} else {{
{by_lane}}}
{body}"
        ))
    }
}

/// Spells the world's constants, as scalars.
fn constant(plan: &Plan) -> impl Fn(u32) -> String {
    |number| {
        assert!((number as usize) < plan.constants, "a kernel reads only the plan's constants");
        format!("*call.constants.add({number})")
    }
}
