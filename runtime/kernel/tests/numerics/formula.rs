//! Compiles a WGSL function as a model's code is compiled, and runs it on words.

use myriad_kernel::ir::{
    ColumnId, ColumnRef, Combine, FaultKind, Input, Kernel, Op, Profile, QueueId, Type, Value,
};
use myriad_kernel::{
    Argument, Emitter, Host, Interpreter, Machine, Program, Result, Source, SourceFile,
    library_exports, passes,
};

const STREAM_KEY: [u32; 4] = [1, 0, 0x5eed, 0];
const LOOP_BUDGET: u32 = 1000;
const CATEGORICAL: &str = "rand_categorical_4";

/// The expanded kernel of `fn formula(parameters) -> result { return expression; }`. It loads a
/// column for each word of the parameters, and outputs each word of the result.
pub fn formula(parameters: &str, result: &str, expression: &str) -> Kernel {
    let text = format!("fn formula({parameters}) -> {result} {{ return {expression}; }}");
    compile(&text).unwrap_or_else(|error| panic!("{text}: {}", error.message()))
}

/// As [`formula`], from WGSL that declares the function itself.
pub fn compile(text: &str) -> Result<Kernel> {
    let mut source = Source::new(&[SourceFile::new("formula.wgsl", text)])?;
    for (name, _, parameters, result) in library_exports() {
        source.offer(name, &parameters, result.as_deref());
    }
    source.offer(CATEGORICAL, &["array<f32, 4>".into()], Some("u32"));
    let program = Program::compile(source)?;
    let function = program.function("formula").expect("the text declares `formula`");

    let mut emitter = Emitter::new(Profile::Strict);
    let mut stream = STREAM_KEY.map(|word| emitter.word(word)).to_vec();
    stream.extend([emitter.emit(Op::Input(Input::Row)), emitter.word(1), emitter.word(0)]);
    emitter.call_library("open_stream", &stream)?;

    let mut columns = (0..).map(ColumnId);
    let mut arguments = Vec::new();
    for parameter in &function.parameters {
        let own = columns.by_ref().take(word_count(&parameter.type_name));
        let words = own.map(|column| emitter.emit(Op::Load(column))).collect();
        arguments.push(Argument { words, writable: false });
    }
    let results =
        emitter.call_function(&program, &function, &mut arguments, &mut Library, LOOP_BUDGET)?;
    for (slot, result) in (0..).zip(results) {
        let is_bool = emitter.inst(result).ty == Type::Bool;
        let value = if is_bool { emitter.bool_to_word(result) } else { result };
        emitter.emit(Op::Output { slot, value });
    }
    passes::expand(&emitter.finish())
}

fn word_count(type_name: &str) -> usize {
    match type_name.strip_prefix("vec") {
        Some(rest) => rest[..1].parse().expect("a vector's name holds its size"),
        None if type_name == "f64" => 2,
        None => 1,
    }
}

/// A world with nothing but the library in it.
struct Library;

impl Host for Library {
    fn params(&mut self, _: &mut Emitter) -> Vec<Value> {
        unreachable!("a formula has no parameters of the model")
    }

    fn call(&mut self, emitter: &mut Emitter, name: &str, words: &[Value]) -> Result<Vec<Value>> {
        match name {
            CATEGORICAL => Ok(vec![emitter.categorical(words)?]),
            _ => emitter.call_library(&format!("api_{name}"), words),
        }
    }
}

/// Calls a [`formula`]. Each call is a new row, with draws of its own.
pub struct Caller<'k> {
    interpreter: Interpreter<'k>,
    row: Row,
}

impl<'k> Caller<'k> {
    pub fn new(kernel: &'k Kernel) -> Self {
        Self::with(Interpreter::new(kernel))
    }

    pub fn with(interpreter: Interpreter<'k>) -> Self {
        Self { interpreter, row: Row::default() }
    }

    pub fn try_words(&mut self, arguments: &[u32]) -> Result<&[u32], FaultKind> {
        self.row.number += 1;
        self.row.columns.clear();
        self.row.columns.extend(arguments);
        self.row.outputs.clear();
        self.interpreter.run(&mut self.row).map_err(|fault| fault.kind)?;
        Ok(&self.row.outputs)
    }

    pub fn words(&mut self, arguments: &[u32]) -> &[u32] {
        self.try_words(arguments).unwrap_or_else(|kind| panic!("{kind:?} for {arguments:x?}"))
    }

    pub fn float<const N: usize>(&mut self, arguments: [f32; N]) -> f32 {
        f32::from_bits(self.words(&arguments.map(f32::to_bits))[0])
    }
}

#[derive(Default)]
struct Row {
    number: u32,
    columns: Vec<u32>,
    outputs: Vec<u32>,
}

impl Machine for Row {
    fn input(&self, input: Input) -> u32 {
        assert_eq!(input, Input::Row);
        self.number
    }

    fn load(&self, column: ColumnId) -> u32 {
        self.columns[column.index()]
    }

    fn output(&mut self, _: u32, value: u32) {
        self.outputs.push(value);
    }

    fn store(&mut self, _: ColumnId, _: u32) {
        unreachable!("a formula only outputs")
    }

    fn gather(&self, _: ColumnRef, _: u32) -> u32 {
        unreachable!("a formula has one row")
    }

    fn scatter(&mut self, _: Combine, _: ColumnRef, _: u32, _: u32) -> u32 {
        unreachable!("a formula has one row")
    }

    fn push(&mut self, _: QueueId, _: Vec<u32>) {
        unreachable!("a formula only outputs")
    }

    fn despawn(&mut self) {
        unreachable!("a formula only outputs")
    }
}
