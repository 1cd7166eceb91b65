//! Spells one kernel as a function over a chunk of rows.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use myriad_kernel::ir::{
    ColumnId, ColumnRef, Combine, Input, Inst, Kernel, Op, QueueId, Type, Unary, Value,
};
use myriad_kernel::print::Rust;
use myriad_world::plan::{Pass, Plan};

use super::stages::{Stage, stages};
use super::sweep::SweptRow;
use super::wide::{Mirrored, Wide};
use super::{Binding, Signature, Text, Total, count_columns, is_grid, start_columns};
use crate::prelude::hint::AHEAD;

/// A kernel with few columns gets through its rows sooner, and so fetches further ahead: about this
/// many words in all, which the nearest cache can spare.
const FETCHED_WORDS: usize = 4096;
const FURTHEST_AHEAD: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Run,
    /// Run the rows, each a world, whose status in this column is `RUNNING`, and note faults there.
    RunWorlds(ColumnId),
    /// Tally the pushes to counted queues, and change nothing.
    Count,
}

/// Statements that go around a piece of code.
#[derive(Default)]
pub struct Around {
    pub before: String,
    pub after: String,
}

pub struct Function<'a> {
    pub plan: &'a Plan,
    pub pass: &'a Pass,
    pub kernel: &'a Kernel,
    pub printer: &'a Rust<'a>,
    pub purpose: Purpose,
    /// The operations whose results something uses.
    wanted: HashSet<&'a Op>,
    /// The columns in which indexes count.
    pub counts: BTreeSet<ColumnRef>,
    /// The columns in which sorts note where each bucket starts.
    pub starts: BTreeSet<ColumnRef>,
    pub wide: Wide,
    pub mirrors: &'a Mirrored,
    /// The guards of its gathers.
    branching: BTreeSet<Value>,
    bindings: Vec<Binding>,
    pub totals: Vec<Total>,
    pub chunk: Around,
    pub vector: Around,
    /// For each queue, how many of its pushes have been spelled.
    pub pushes: BTreeMap<QueueId, usize>,
    /// The rows of the sweeps around what is being spelled.
    pub swept: Vec<SweptRow>,
    /// Whether it has a neighbour loop.
    pub searches: bool,
    /// The first instruction of the stage that is being spelled.
    stage_start: usize,
    /// Whether that stage has checked that a float is finite.
    checks_floats: bool,
    /// The columns of its own rows that some stage fetches ahead.
    fetched: BTreeSet<ColumnId>,
    /// How many variables have been made up.
    variables: usize,
}

impl<'a> Function<'a> {
    pub fn new(
        plan: &'a Plan,
        pass: &'a Pass,
        printer: &'a Rust<'a>,
        purpose: Purpose,
        mirrors: &'a Mirrored,
    ) -> Self {
        let kernel = printer.kernel();
        let mut wanted = HashSet::new();
        for op in kernel.ops() {
            op.for_each_operand(|operand| wanted.extend([&kernel[operand].op]));
        }
        let counts = count_columns(plan);
        let gathers = kernel.insts.iter().filter(|inst| matches!(inst.op, Op::Gather { .. }));
        Self {
            plan,
            pass,
            kernel,
            printer,
            purpose,
            wanted,
            wide: Wide::of(plan, pass, kernel, &counts),
            counts,
            starts: start_columns(plan),
            mirrors,
            branching: gathers.map(|inst| inst.guard).collect(),
            bindings: Vec::new(),
            totals: Vec::new(),
            chunk: Around::default(),
            vector: Around::default(),
            pushes: BTreeMap::new(),
            swept: Vec::new(),
            searches: false,
            stage_start: 0,
            checks_floats: false,
            fetched: BTreeSet::new(),
            variables: 0,
        }
    }

    /// Appends the function to `texts`.
    pub fn write(mut self, texts: &mut Vec<Text>) -> Signature {
        let once = self.printer.uniforms(&mut |inst| self.spell(inst));
        let stages = stages(self.plan, self.pass, self.kernel);
        let body: String = (0..stages.len()).map(|number| self.stage(&stages, number)).collect();
        let (Around { before, after }, last) = (&self.chunk, stages.len() - 1);
        let ahead = (FETCHED_WORDS / self.fetched.len().max(1)).clamp(AHEAD, FURTHEST_AHEAD);
        let body = format!(
            "(call: &Call) -> bool {{ unsafe {{
const AHEAD: usize = {ahead};
let call = *call;
let (start, end) = (call.start as usize, call.end as usize);
{before}{once}let mut lead = start;
while lead < end + {last} * LAG {{
{body}lead += LANES;
}}
{after}false
}} }}
"
        );
        let symbol = format!(
            "kernel_{}",
            &blake3::hash(format!("{}{body}", self.searches).as_bytes()).to_hex()[..32]
        );
        texts.push(Text { symbol: symbol.clone(), body, searches: self.searches });
        Signature { symbol, bindings: self.bindings, totals: self.totals }
    }

    /// The statements that take one vector through one stage.
    fn stage(&mut self, stages: &[Stage], number: usize) -> String {
        let (kernel, stage, later) = (self.kernel, &stages[number], &stages[number + 1..]);
        let is_reloaded =
            |value: &Value| matches!(kernel[*value].op, Op::Load(_) | Op::Input(Input::Row));
        (self.stage_start, self.checks_floats) = (stage.insts.start, false);
        let mut code = String::new();
        for value in &stage.inherited {
            let kept = if is_reloaded(value) {
                self.spell(&kernel[*value])
            } else {
                format!("{value}_ring[turn(at)]")
            };
            code += &format!("let {value} = {kept};\n");
        }
        let stencil =
            if is_grid(self.plan, self.pass) { self.stencil(stage.insts.start) } else { None };
        code += &stencil.unwrap_or_else(|| {
            self.statements(&Vec::from_iter(stage.insts.clone().map(Value::new)))
        });
        let is_needed = |value: &Value| later.iter().any(|later| later.inherited.contains(value));
        for value in stage
            .insts
            .clone()
            .map(Value::new)
            .filter(|value| is_needed(value) && !is_reloaded(value))
        {
            let blank = if kernel[value].ty == Type::Bool { "mask(false)" } else { "splat(0)" };
            self.chunk.before += &format!("let mut {value}_ring = [{blank}; RING];\n");
            code += &format!("{value}_ring[turn(at)] = {value};\n");
        }
        code.extend(stage.foreseen.iter().map(|gather| self.foresee(&kernel[*gather])));
        let status = match self.purpose {
            Purpose::RunWorlds(status) => Some(self.own(status)),
            _ => None,
        };
        let Around { before, after } = std::mem::take(&mut self.vector);
        let mut body = format!("let mut faults = mask(false);\n{before}{code}{after}");
        if let Some(status) = status {
            body = format!(
                "let statuses = load({status}, at);
let live = both(live, equal(statuses, splat(RUNNING)));
if any(live) {{
{body}store({status}, at, select(both(faults, live), splat(FAULTED), statuses));
}}
"
            );
        } else {
            body += "if any(both(faults, live)) { return true; }\n";
        }
        format!(
            "let at = lead.wrapping_sub({number} * LAG);
if at.wrapping_sub(start) < end - start {{
let row = ascending(at as u32);
let live = less_signed(row, splat(call.end));
{body}}}
"
        )
    }

    pub fn spell(&mut self, inst: &Inst) -> String {
        let lanes = format!("both({}, live)", inst.guard);
        match inst.op {
            Op::Input(input) => self.input(input),
            Op::Load(column) => self.load(column),
            Op::Gather { source, row } => self.gather(source, row, inst.guard),
            Op::Fault { .. } => self.fault(inst.guard),
            Op::Push { queue, ref record } => self.push(queue, record, &lanes),
            Op::Scatter { .. } if self.purpose == Purpose::Count => "splat(0)".into(),
            _ if self.purpose == Purpose::Count => String::new(),
            Op::Store { column, value } if self.purpose != Purpose::Run => {
                format!("store({0}, at, select(live, {value}, load({0}, at)));", self.own(column))
            }
            Op::Store { column, value } if self.is_seldom_changed(column, value) => {
                format!("store_if_changed({}, at, {value});", self.own(column))
            }
            Op::Store { column, value } => format!("store({}, at, {value});", self.own(column)),
            Op::Scatter { combine, target, row, value } => {
                let (max, view) = (combine != Combine::Add, self.bind(Binding::Column(target)));
                if self.wanted.contains(&inst.op) {
                    return format!(
                        "scatter::<{max}>({view}, {row}, {value}, {lanes}, call.shared)"
                    );
                }
                if combine == Combine::Sole {
                    return format!("{{ store_apart({view}, {row}, {value}, {lanes}); splat(0) }}");
                }
                let backlog = self.variable(&format!("Backlog::<{max}>::new({view}, call.shared)"));
                self.chunk.after += &format!("{backlog}.settle();\n");
                format!("{{ {backlog}.push({row}, {value}, {lanes}); splat(0) }}")
            }
            Op::Despawn => {
                let (list, next) =
                    (self.bind(Binding::Dead(self.pass.table)), self.variable("start"));
                self.total(Total::Dead, &format!("{next} as u64"));
                format!("append([{list}], &mut {next}, [row], {lanes});")
            }
            Op::Output { slot, value } => {
                let output = self.pass.outputs[slot as usize];
                let sum = self.variable(&format!("{:?}::new()", output.reduction));
                self.total(Total::Output(output), &format!("{sum}.total()"));
                format!("{sum}.include(select(live, {value}, splat(0)));")
            }
            _ => unreachable!("the printer spells all that leaves the world alone"),
        }
    }

    /// Whether a column keeps its word except under a guard on which the kernel branches anyway.
    fn is_seldom_changed(&self, column: ColumnId, stored: Value) -> bool {
        let kernel = self.kernel;
        let chosen =
            if let Op::Unary(Unary::Flush, own) = kernel[stored].op { own } else { stored };
        let Op::Select { condition, yes, no } = kernel[chosen].op else { return false };
        let keeps = |side: Value| kernel[side].op == Op::Load(column);
        let changes = |guard: Value| {
            keeps(no) && guard == condition
                || keeps(yes) && kernel[guard].op == Op::Unary(Unary::Not, condition)
        };
        self.branching.iter().copied().any(changes)
    }

    fn fault(&mut self, guard: Value) -> String {
        match self.kernel[guard].op {
            Op::Unary(Unary::NotFinite, float)
                if guard.index() >= self.stage_start && self.kernel[guard].guard == Value::TRUE =>
            {
                if !std::mem::replace(&mut self.checks_floats, true) {
                    self.vector.before += "let mut spoilt = splat(0);\n";
                    self.vector.after += "faults = either(faults, is_nan(spoilt));\n";
                }
                format!("spoilt = spoil_unless_finite(spoilt, {float});")
            }
            _ => format!("faults = either(faults, {guard});"),
        }
    }

    /// The view of a column of the pass's own table.
    pub fn own(&mut self, column: ColumnId) -> String {
        let view = self.bind(Binding::Column(ColumnRef { table: self.pass.table, column }));
        if !self.wide.passed_on.contains(&column) && self.fetched.insert(column) {
            self.vector.before += &format!("prefetch_vector({view}.words, at + AHEAD);\n");
        }
        view
    }

    /// The name of a binding's view.
    pub fn bind(&mut self, binding: Binding) -> String {
        let slot = self.bindings.iter().position(|known| *known == binding).unwrap_or_else(|| {
            let slot = self.bindings.len();
            self.bindings.push(binding);
            self.chunk.before += &format!("let view{slot} = *call.views.add({slot});\n");
            slot
        });
        format!("view{slot}")
    }

    /// The name of a new variable that lasts for the whole chunk.
    pub fn variable(&mut self, first: &str) -> String {
        self.variables += 1;
        let name = format!("state{}", self.variables);
        self.chunk.before += &format!("let mut {name} = {first};\n");
        name
    }

    pub fn total(&mut self, total: Total, value: &str) {
        self.chunk.after += &format!("*call.totals.add({}) = {value};\n", self.totals.len());
        self.totals.push(total);
    }
}

/// Spells an array.
pub fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(", "))
}
