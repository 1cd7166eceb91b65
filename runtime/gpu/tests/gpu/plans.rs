//! Parts for plans that are built by hand, to reach cases that no planner would.

use myriad_kernel::ir::{Binary, Builder, ColumnId, Input, Op, Profile, QueueId, TableId, Value};
use myriad_world::executor::{Books, Founding, Room};
use myriad_world::plan::{Output, Pass, Plan, Step, Table};

pub fn table(name: &str, holds_entities: bool, state_columns: usize, scratch: usize) -> Table {
    let columns = (0..state_columns + scratch).map(|column| column.to_string()).collect();
    Table { name: name.to_owned(), holds_entities, columns, state_columns, ..Table::default() }
}

pub fn derived_table(name: &str, columns: usize) -> Table {
    Table { is_derived: true, ..table(name, false, 0, columns) }
}

pub fn empty_plan(tables: Vec<Table>, constants: usize) -> Plan {
    Plan {
        profile: Profile::Strict,
        tables,
        queues: Vec::new(),
        constants,
        setup: Vec::new(),
        tick: Vec::new(),
        measure: Vec::new(),
        readings: Vec::new(),
        stop: None,
    }
}

/// A world with no room to spare.
pub fn founding(plan: &Plan, rows: &[u32], constants: &[u32]) -> Founding {
    Founding {
        constants: constants.into(),
        books: Books { rows: rows.into(), slots: 0, free: 0 },
        room: Room { rows: rows.into(), records: vec![0; plan.queues.len()], free: 0 },
    }
}

pub fn pass(table: TableId, outputs: &[Output], build: impl FnOnce(&mut Builder)) -> Step {
    let mut builder = Builder::new(Profile::Strict);
    build(&mut builder);
    Step::Pass(Pass {
        labels: Vec::new(),
        table,
        kernel: builder.finish(),
        outputs: outputs.into(),
    })
}

/// True with the chance in 256 that a constant gives.
pub fn chance(kernel: &mut Builder, constant: u32, salt: u32) -> Value {
    let noise = kernel.noise(1000 * constant + salt);
    let byte = kernel.with_word(Binary::ShiftRight, noise, 24);
    let limit = kernel.input(Input::Constant(constant));
    kernel.binary(Binary::Less, byte, limit)
}

pub fn may_push(kernel: &mut Builder, constant: u32, queue: u32, tries: u32, words: u32) {
    for attempt in 0..tries {
        let salt = 10 * queue + attempt;
        let record = (0..words).map(|word| kernel.noise(salt << 16 | word)).collect();
        let pushes = chance(kernel, constant, salt);
        kernel.when(pushes, |kernel| kernel.emit(Op::Push { queue: QueueId(queue), record }));
    }
}

/// Short spellings for kernels.
pub trait Spell {
    fn input(&mut self, input: Input) -> Value;
    fn load(&mut self, column: u32) -> Value;
    fn store(&mut self, column: u32, value: Value);
    /// A bijection that scatters bits.
    fn scramble(&mut self, word: Value) -> Value;
    /// A word that differs with the salt, the tick and constant 0, and is distinct for each row.
    fn noise(&mut self, salt: u32) -> Value;
}

impl Spell for Builder {
    fn input(&mut self, input: Input) -> Value {
        self.emit(Op::Input(input))
    }

    fn load(&mut self, column: u32) -> Value {
        self.emit(Op::Load(ColumnId(column)))
    }

    fn store(&mut self, column: u32, value: Value) {
        self.emit(Op::Store { column: ColumnId(column), value });
    }

    fn scramble(&mut self, word: Value) -> Value {
        [0x9e37_79b1, 0x85eb_ca6b].into_iter().fold(word, |word, odd| {
            let product = self.with_word(Binary::Mul, word, odd);
            let high = self.with_word(Binary::ShiftRight, product, 15);
            self.binary(Binary::Xor, product, high)
        })
    }

    fn noise(&mut self, salt: u32) -> Value {
        let salt = self.word(salt);
        [Input::Constant(0), Input::Tick, Input::Row].into_iter().fold(salt, |word, input| {
            let input = self.input(input);
            let sum = self.binary(Binary::Add, word, input);
            self.scramble(sum)
        })
    }
}
