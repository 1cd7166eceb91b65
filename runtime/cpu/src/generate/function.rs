//! Spells one kernel as a function over a chunk of rows.

use std::collections::{BTreeMap, HashSet};

use myriad_kernel::ir::{
    Bound, ColumnId, ColumnRef, Combine, Input, Inst, Kernel, Op, QueueId, Type, Value,
};
use myriad_kernel::print;
use myriad_world::plan::{Pass, Plan};

use super::stages::{Stage, stages};
use super::{Binding, Signature, Total};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Run,
    /// Tally the pushes to counted queues, and change nothing.
    Count,
}

/// Statements that go around a piece of code.
#[derive(Default)]
struct Around {
    before: String,
    after: String,
}

pub struct Function<'a> {
    plan: &'a Plan,
    pass: &'a Pass,
    kernel: &'a Kernel,
    purpose: Purpose,
    /// The operations whose results something uses.
    wanted: HashSet<&'a Op>,
    bindings: Vec<Binding>,
    totals: Vec<Total>,
    chunk: Around,
    vector: Around,
    /// For each queue, how many of its pushes have been spelled.
    pushes: BTreeMap<QueueId, usize>,
    /// How many variables have been made up.
    variables: usize,
}

impl<'a> Function<'a> {
    pub fn new(plan: &'a Plan, pass: &'a Pass, kernel: &'a Kernel, purpose: Purpose) -> Self {
        let mut wanted = HashSet::new();
        for op in kernel.ops() {
            op.for_each_operand(|operand| wanted.extend([&kernel[operand].op]));
        }
        Self {
            plan,
            pass,
            kernel,
            purpose,
            wanted,
            bindings: Vec::new(),
            totals: Vec::new(),
            chunk: Around::default(),
            vector: Around::default(),
            pushes: BTreeMap::new(),
            variables: 0,
        }
    }

    /// Appends the function to `source`.
    pub fn write(mut self, symbol: String, source: &mut String) -> Signature {
        let once = print::rust_uniforms(self.kernel, &mut |inst| self.spell(inst));
        let stages = stages(self.plan, self.pass, self.kernel);
        let body: String = (0..stages.len()).map(|number| self.stage(&stages, number)).collect();
        let (Around { before, after }, last) = (&self.chunk, stages.len() - 1);
        *source += &format!(
            "#[unsafe(no_mangle)]
pub unsafe extern \"C\" fn {symbol}(call: &Call) -> bool {{ unsafe {{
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
        Signature { symbol, bindings: self.bindings, totals: self.totals }
    }

    /// The statements that take one vector through one stage.
    fn stage(&mut self, stages: &[Stage], number: usize) -> String {
        let (kernel, stage, later) = (self.kernel, &stages[number], &stages[number + 1..]);
        let is_reloaded =
            |value: &Value| matches!(kernel[*value].op, Op::Load(_) | Op::Input(Input::Row));
        let mut code = String::new();
        for value in &stage.inherited {
            let kept = if is_reloaded(value) {
                self.spell(&kernel[*value])
            } else {
                format!("{value}_ring[turn(at)]")
            };
            code += &format!("let {value} = {kept};\n");
        }
        code += &print::rust(kernel, stage.insts.clone(), &mut |inst| self.spell(inst));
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
        for inst in stage.foreseen.iter().map(|gather| &kernel[*gather]) {
            if let Op::Gather { source, row } = inst.op {
                let view = self.bind(Binding::Column(source));
                code += &format!("foresee({view}, {row}, {});\n", inst.guard);
            }
        }
        let Around { before, after } = std::mem::take(&mut self.vector);
        format!(
            "let at = lead.wrapping_sub({number} * LAG);
if at.wrapping_sub(start) < end - start {{
let row = ascending(at as u32);
let live = less_signed(row, splat(call.end));
let mut faults = mask(false);
{before}{code}{after}if any(both(faults, live)) {{ return true; }}
}}
"
        )
    }

    fn spell(&mut self, inst: &Inst) -> String {
        let lanes = format!("both({}, live)", inst.guard);
        match inst.op {
            Op::Input(input) => self.input(input),
            Op::Load(column) => format!("load({}, at)", self.own(column)),
            Op::Gather { source, row } => self.gather(source, row, inst.guard),
            Op::Fault { .. } => format!("faults = either(faults, {});", inst.guard),
            Op::Push { queue, ref record } => self.push(queue, record, &lanes),
            Op::Scatter { .. } if self.purpose == Purpose::Count => "splat(0)".into(),
            _ if self.purpose == Purpose::Count => String::new(),
            Op::Store { column, value } => format!("store({}, at, {value});", self.own(column)),
            Op::Scatter { combine, target, row, value } => {
                let (max, view) = (combine == Combine::Max, self.bind(Binding::Column(target)));
                if self.wanted.contains(&inst.op) {
                    return format!(
                        "scatter::<{max}>({view}, {row}, {value}, {lanes}, call.shared)"
                    );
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

    fn input(&mut self, input: Input) -> String {
        let constants = self.plan.constants;
        let constant = |number: u32| {
            assert!((number as usize) < constants, "a kernel reads only the plan's constants");
            format!("*call.constants.add({number})")
        };
        match input {
            Input::Row => "row".into(),
            Input::Tick => "splat(call.tick)".into(),
            Input::Constant(number) => format!("splat({})", constant(number)),
            Input::RowQuotient(number) => {
                let divisor = self.variable(&format!("Divisor::new({})", constant(number)));
                format!("{divisor}.quotient(row)")
            }
        }
    }

    fn gather(&mut self, source: ColumnRef, row: Value, guard: Value) -> String {
        let column = format!("whole({})", self.bind(Binding::Column(source)));
        if self.kernel[row].uniform {
            format!("look_once({column}, {row})")
        } else if !self.plan.table(self.pass.table).holds_entities {
            format!("look_along({column}, {row})")
        } else {
            // Idle lanes all read the first row, which is then in the cache.
            format!("look_up({column}, select({guard}, {row}, splat(0)))")
        }
    }

    fn push(&mut self, queue: QueueId, record: &[Value], lanes: &str) -> String {
        let bound = self.plan.queues[queue.index()].bound;
        let earlier = self.pushes.entry(queue).or_default();
        let place = std::mem::replace(earlier, *earlier + 1);
        let name = format!("queue{}", queue.index());
        if self.purpose == Purpose::Count {
            if bound != Bound::Counted {
                return String::new();
            }
            if place == 0 {
                let (tallies, sum) =
                    (self.bind(Binding::Tallies(queue)), self.variable("SumWords::new()"));
                self.vector.before += &format!("let mut {name} = splat(0);\n");
                self.vector.after +=
                    &format!("store({tallies}, at, {name});\n{sum}.include({name});\n");
                self.total(Total::Records(queue), &format!("{sum}.total()"));
            }
            return format!("{name} = tally({name}, {lanes});");
        }
        let fields = list((0..record.len()).map(|word| self.bind(Binding::Field(queue, word))));
        if place == 0 {
            self.open_queue(queue, &name, &fields, record.len());
        }
        let record = list(record.iter().map(Value::to_string));
        match bound {
            Bound::Counted => format!("{name}.push({fields}, {record}, {lanes});"),
            Bound::AtMost(most) if place >= most as usize => {
                unreachable!("a kernel pushes no more than its queue's bound")
            }
            Bound::AtMost(1) => format!("append({fields}, &mut {name}_next, {record}, {lanes});"),
            Bound::AtMost(_) => format!("{name}[{place}] = (bits({lanes}), {record});"),
        }
    }

    /// Declares what the pushes to a queue share.
    fn open_queue(&mut self, queue: QueueId, name: &str, fields: &str, words: usize) {
        let next = format!("{name}_next");
        let first = match self.plan.queues[queue.index()].bound {
            Bound::AtMost(1) => "start".into(),
            Bound::AtMost(most) => {
                self.vector.before +=
                    &format!("let mut {name} = [(0, [splat(0); {words}]); {most}];\n");
                self.vector.after += &format!("append_in_turn({fields}, &mut {next}, &{name});\n");
                format!("start * {most}")
            }
            Bound::Counted => {
                let tallies = self.bind(Binding::Tallies(queue));
                self.vector.before +=
                    &format!("let mut {name} = Places::new(&mut {next}, load({tallies}, at));\n");
                format!("*call.totals.add({}) as usize", self.totals.len())
            }
        };
        self.chunk.before += &format!("let mut {next} = {first};\n");
        self.total(Total::Records(queue), &format!("{next} as u64"));
    }

    /// The view of a column of the pass's own table.
    fn own(&mut self, column: ColumnId) -> String {
        self.bind(Binding::Column(ColumnRef { table: self.pass.table, column }))
    }

    /// The name of a binding's view.
    fn bind(&mut self, binding: Binding) -> String {
        let slot = self.bindings.iter().position(|known| *known == binding).unwrap_or_else(|| {
            let slot = self.bindings.len();
            self.bindings.push(binding);
            self.chunk.before += &format!("let view{slot} = *call.views.add({slot});\n");
            slot
        });
        format!("view{slot}")
    }

    /// The name of a new variable that lasts for the whole chunk.
    fn variable(&mut self, first: &str) -> String {
        self.variables += 1;
        let name = format!("state{}", self.variables);
        self.chunk.before += &format!("let mut {name} = {first};\n");
        name
    }

    fn total(&mut self, total: Total, value: &str) {
        self.chunk.after += &format!("*call.totals.add({}) = {value};\n", self.totals.len());
        self.totals.push(total);
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(", "))
}
