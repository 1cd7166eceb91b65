//! The plain interpreter: the definition of what a kernel does to one row.

use crate::hostile::{Driver, Estimates};
use crate::ir::{
    ColumnId, ColumnRef, Combine, FaultKind, Input, Kernel, Op, Origin, QueueId, Value,
};

/// The world around the row that is being interpreted. The methods mirror [`Op`].
#[allow(missing_docs)]
pub trait Machine {
    fn input(&self, input: Input) -> u32;
    fn load(&self, column: ColumnId) -> u32;
    fn store(&mut self, column: ColumnId, value: u32);
    fn gather(&self, source: ColumnRef, row: u32) -> u32;
    fn scatter(&mut self, combine: Combine, target: ColumnRef, row: u32, value: u32) -> u32;
    fn push(&mut self, queue: QueueId, record: Vec<u32>);
    fn despawn(&mut self);
    fn output(&mut self, slot: u32, value: u32);
}

/// The first fault that a row ran into.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// What went wrong.
    pub kind: FaultKind,
    /// The offending word, as the kind describes.
    pub detail: u32,
    /// The user's code that did it.
    pub origin: Origin,
}

/// Runs a kernel, one row at a time.
pub struct Interpreter<'k> {
    kernel: &'k Kernel,
    values: Vec<u32>,
    arrays: Vec<Vec<u32>>,
    /// Where the next row starts: past the uniform instructions, once they have run.
    entry: usize,
    /// Set where it plays a hostile device.
    estimates: Option<Estimates>,
}

impl<'k> Interpreter<'k> {
    /// An interpreter for the rows of one world in one tick. The kernel must be
    /// [expanded](crate::passes::expand).
    pub fn new(kernel: &'k Kernel) -> Self {
        let mut values = vec![0; kernel.insts.len()];
        values[Value::TRUE.index()] = 1;
        let arrays = kernel.arrays.iter().map(|length| vec![0; *length as usize]).collect();
        Self { kernel, values, arrays, entry: 0, estimates: None }
    }

    /// An interpreter that fuses, reassociates, flushes and approximates wherever a GPU's driver
    /// could. A [hardened](crate::passes::harden) kernel gives the same bits in it all the same.
    pub fn hostile(kernel: &'k Kernel) -> Self {
        Self { estimates: Some(Estimates::Erratic), ..Self::new(kernel) }
    }

    /// As [`Self::hostile`], with every division and root off by exactly `ulps`.
    pub fn hostile_with_estimates_off_by(kernel: &'k Kernel, ulps: i32) -> Self {
        Self { estimates: Some(Estimates::OffBy(ulps)), ..Self::new(kernel) }
    }

    fn driver(&self) -> Option<Driver<'_>> {
        Some(Driver { kernel: self.kernel, values: &self.values, estimates: self.estimates? })
    }

    /// Runs the row that `machine` stands on.
    pub fn run(&mut self, machine: &mut impl Machine) -> Result<(), Fault> {
        let kernel = self.kernel;
        let mut next = self.entry;
        while let Some(inst) = kernel.insts.get(next) {
            let here = next;
            next += 1;
            let get = |value: &Value| self.values[value.index()];
            if get(&inst.guard) == 0 {
                // A loop's variables keep their first values where it is not entered.
                self.values[here] = if let Op::Carried(first) = &inst.op { get(first) } else { 0 };
                continue;
            }
            if inst.uniform {
                self.entry = next;
            }
            self.values[here] = match &inst.op {
                Op::Word(bits) => *bits,
                Op::Bool(truth) => (*truth).into(),
                Op::Input(input) => machine.input(*input),
                Op::Load(column) => machine.load(*column),
                Op::Unary(op, a) if let Some(driver) = self.driver() => driver.unary(*op, *a),
                Op::Binary(op, a, b) if let Some(driver) = self.driver() => {
                    driver.binary(*op, *a, *b)
                }
                Op::Unary(op, a) => op.apply(get(a)),
                Op::Binary(op, a, b) => op.apply(get(a), get(b)),
                Op::Math(..) => unreachable!("the kernel was expanded"),
                Op::Select { condition, yes, no } => {
                    get(if get(condition) != 0 { yes } else { no })
                }
                // A table's items keep their values for as long as it is in use.
                Op::Table(_) => 0,
                Op::Pick { table, index } => match &kernel[*table].op {
                    Op::Table(items) => items.get(get(index) as usize).map_or(0, get),
                    _ => unreachable!("only tables are picked from"),
                },
                Op::ReadLocal { array, index } => self.arrays[*array as usize][get(index) as usize],
                Op::Gather { source, row } => machine.gather(*source, get(row)),
                Op::Scatter { combine, target, row, value } => {
                    machine.scatter(*combine, *target, get(row), get(value))
                }
                Op::Loop => 1,
                Op::Carried(first) => get(first),
                Op::Repeat { again, updates } => {
                    if get(again) != 0 {
                        next = inst.guard.index() + 1 + updates.len();
                    }
                    self.carry(updates);
                    continue;
                }
                Op::Fault { kind, detail } => {
                    return Err(Fault {
                        kind: kind.clone(),
                        detail: get(detail),
                        origin: inst.origin,
                    });
                }
                statement => {
                    self.perform(statement, machine);
                    continue;
                }
            };
        }
        Ok(())
    }

    /// Sets a loop's variables all at once, since one's next value may be another's present one.
    fn carry(&mut self, updates: &[(Value, Value)]) {
        let spare = self.values.len();
        for (_, next) in updates {
            self.values.push(self.values[next.index()]);
        }
        for (offset, (variable, _)) in updates.iter().enumerate() {
            self.values[variable.index()] = self.values[spare + offset];
        }
        self.values.truncate(spare);
    }

    fn perform(&mut self, statement: &Op, machine: &mut impl Machine) {
        let get = |value: &Value| self.values[value.index()];
        match statement {
            Op::WriteLocal { array, index, value } => {
                self.arrays[*array as usize][get(index) as usize] = get(value);
            }
            Op::Store { column, value } => machine.store(*column, get(value)),
            Op::Push { queue, record } => machine.push(*queue, record.iter().map(get).collect()),
            Op::Despawn => machine.despawn(),
            Op::Output { slot, value } => machine.output(*slot, get(value)),
            _ => unreachable!("every other operation has a result"),
        }
    }
}
