//! The one lowering, from naga's IR to the kernel IR.
//!
//! It is an interpreter whose values are instructions. Calls are inlined, aggregates become lists
//! of words, and a variable is whatever was last assigned to it on the current path.

mod arithmetic;
mod builtin;
mod categorical;
mod expression;
mod geometry;
mod loops;
mod path;
mod place;
mod statement;
mod walk;

use std::collections::HashMap;
use std::ops::{Deref, DerefMut};

use naga::{Handle, Span};

use crate::front::{Validated, library};
use crate::ir::{Builder, Facts, FaultKind, Kernel, Origin, Profile, Unary, Value};
use crate::{Code, Error, Function, Layout, Location, Program, Result, Scalar};
use loops::LoopNotes;
pub use path::Branch;
use path::{Target, TargetKind};
use place::Place;
pub use walk::{Run, Walk};

/// Limits on a kernel once its calls are inlined, which can grow it exponentially.
const MOST_INSTRUCTIONS: usize = 200_000;
const MOST_LOWERING_STEPS: usize = 20_000_000;
const DEEPEST_CALL: usize = 64;

/// Supplies what a model's code takes from its world.
pub trait Host {
    /// The words of `params`.
    fn params(&mut self, emitter: &mut Emitter) -> Vec<Value>;

    /// Lowers a call of a built-in that was offered with [`crate::Source::offer`].
    /// Arguments and results are flattened.
    fn call(
        &mut self,
        emitter: &mut Emitter,
        name: &str,
        arguments: &[Value],
    ) -> Result<Vec<Value>>;

    /// Whether a built-in is the `next` of a [`Walk`], which is lowered only as a loop's condition.
    fn is_walk(&self, _name: &str) -> bool {
        false
    }

    /// Begins the walk of such a loop, given the words of its variable.
    fn walk(&mut self, _: &mut Emitter, name: &str, _variable: &[Value]) -> Result<Box<dyn Walk>> {
        Err(Error::internal(format!("`{name}` is not a walk")))
    }
}

/// An argument of a system.
pub struct Argument {
    /// The component's words. After the call, what the system left there.
    pub words: Vec<Value>,
    /// Whether it is passed by pointer.
    pub writable: bool,
}

/// A variable that follows control flow as a WGSL variable does.
#[derive(Clone, Copy, Debug)]
pub struct Variable(usize);

/// What an expression stands for.
#[derive(Clone)]
enum Operand {
    Words(Vec<Value>),
    Pointer(Place),
    /// The factor that keeps naga from folding maths; multiplying by it does nothing.
    OpaqueOne,
}

/// A kernel under construction, into which WGSL functions can be inlined.
pub struct Emitter {
    builder: Builder,
    /// The present value of each word of each variable.
    slots: Vec<Value>,
    targets: Vec<Target>,
    library_globals: Vec<Place>,
    loop_notes: HashMap<usize, LoopNotes>,
    /// The variables of the loops over neighbours or links that are being lowered.
    walked: Vec<Place>,
    steps: usize,
    depth: usize,
}

/// The model whose code is being lowered.
struct Model<'a> {
    program: &'a Program,
    host: &'a mut dyn Host,
    globals: Vec<Place>,
    iterations: Variable,
    loop_budget: u32,
}

/// One inlined call.
struct Frame<'a, 'm> {
    emitter: &'a mut Emitter,
    /// `None` inside the library.
    model: Option<&'a mut Model<'m>>,
    code: &'a Validated,
    /// `None` among the module's constant expressions.
    function: Option<Handle<naga::Function>>,
    arguments: Vec<Operand>,
    locals: Vec<Place>,
    operands: HashMap<Handle<naga::Expression>, Operand>,
    /// The slots that hold the function's result.
    result: std::ops::Range<usize>,
}

impl Emitter {
    /// An empty kernel.
    pub fn new(profile: Profile) -> Self {
        let mut emitter = Self {
            builder: Builder::new(profile),
            slots: Vec::new(),
            targets: Vec::new(),
            library_globals: Vec::new(),
            loop_notes: HashMap::new(),
            walked: Vec::new(),
            steps: 0,
            depth: 0,
        };
        let globals = Frame::new(&mut emitter, None, library()).declare_globals();
        emitter.library_globals = globals.expect("the library's variables are plain");
        emitter
    }

    /// The finished kernel.
    pub fn finish(self) -> Kernel {
        self.builder.finish()
    }

    /// Declares a variable.
    pub fn variable(&mut self, first: Value) -> Variable {
        self.slots.push(first);
        Variable(self.slots.len() - 1)
    }

    /// A variable's value on the current path.
    pub fn get(&self, variable: Variable) -> Value {
        self.slots[variable.0]
    }

    /// Assigns to a variable on the current path.
    pub fn set(&mut self, variable: Variable, value: Value) {
        self.slots[variable.0] = value;
    }

    /// Inlines a library function.
    pub fn call_library(&mut self, name: &str, words: &[Value]) -> Result<Vec<Value>> {
        let code = library();
        let missing = || Error::internal(format!("the kernel library has no function `{name}`"));
        let function = code.function(name).ok_or_else(missing)?;
        let mut rest = words;
        let arguments = code.module.functions[function].arguments.iter().map(|argument| {
            let own =
                rest.split_off(..code.words.of(argument.ty)).expect("the caller passes every word");
            Operand::Words(own.to_vec())
        });
        let arguments = arguments.collect();
        self.as_library(|emitter| Frame::new(emitter, None, code).inline(function, arguments))
    }

    /// Runs `build`, and marks what it emits as the inside of something that the user calls.
    fn as_library<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let origin = self.origin;
        self.origin.in_library = true;
        let built = build(self);
        self.origin = origin;
        built
    }

    /// Inlines a library function that gives one word or boolean.
    pub fn call_scalar(&mut self, name: &str, words: &[Value]) -> Result<Value> {
        Ok(self.call_library(name, words)?[0])
    }

    /// Inlines a function of the model, and returns its result. Its loops may go round
    /// `loop_budget` times in all.
    pub fn call_function(
        &mut self,
        program: &Program,
        function: &Function,
        arguments: &mut [Argument],
        host: &mut dyn Host,
        loop_budget: u32,
    ) -> Result<Vec<Value>> {
        let code = &program.code;
        let zero = self.word(0);
        let mut model = Model {
            program,
            host,
            globals: Vec::new(),
            iterations: self.variable(zero),
            loop_budget,
        };
        model.globals = Frame::new(self, Some(&mut model), code).declare_globals()?;
        let frame = Frame::new(self, Some(&mut model), code);
        let passed: Vec<Operand> = arguments
            .iter()
            .map(|argument| match argument.writable {
                true => Operand::Pointer(frame.emitter.declare(&argument.words)),
                false => Operand::Words(argument.words.clone()),
            })
            .collect();
        let result = frame.inline(function.handle, passed.clone())?;
        self.origin =
            Origin { span: code.module.functions.get_span(function.handle), in_library: false };
        for (argument, passed) in arguments.iter_mut().zip(passed) {
            if let Operand::Pointer(place) = passed {
                argument.words = self.read(&place, argument.words.len());
            }
        }
        Ok(result)
    }

    /// The value of a field that was read from storage as `word`.
    pub fn decode(&mut self, scalar: Scalar, word: Value) -> Value {
        match scalar {
            Scalar::Bool => return self.word_to_bool(word),
            Scalar::F32 => self.assume(word, Facts::STORED),
            _ => {}
        }
        word
    }

    /// The word that stores a field's value. A float that is not finite rejects the tick.
    pub fn encode(
        &mut self,
        scalar: Scalar,
        value: Value,
        field: impl FnOnce() -> String,
    ) -> Value {
        match scalar {
            Scalar::Bool => self.bool_to_word(value),
            Scalar::F32 => {
                let broken = self.unary(Unary::NotFinite, value);
                self.fault_if(broken, FaultKind::NonFinite(field().into()), value);
                self.unary(Unary::Flush, value)
            }
            _ => value,
        }
    }

    /// The zero value of a layout.
    pub fn zeros(&mut self, layout: &Layout) -> Vec<Value> {
        let zero = self.word(0);
        let words = layout.fields.iter().flat_map(|field| {
            std::iter::repeat_n(
                if field.scalar == Scalar::Bool { Value::FALSE } else { zero },
                field.scalar.words(),
            )
        });
        words.collect()
    }
}

impl Deref for Emitter {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl DerefMut for Emitter {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

impl<'a, 'm> Frame<'a, 'm> {
    fn new(
        emitter: &'a mut Emitter,
        model: Option<&'a mut Model<'m>>,
        code: &'a Validated,
    ) -> Self {
        let (arguments, locals, operands) = Default::default();
        Self { emitter, model, code, function: None, arguments, locals, operands, result: 0..0 }
    }

    /// A frame for a call, or for constant expressions, within the same module.
    fn child(&mut self) -> Frame<'_, 'm> {
        Frame::new(self.emitter, self.model.as_deref_mut(), self.code)
    }

    fn declare_globals(&mut self) -> Result<Vec<Place>> {
        let globals = self.code.module.global_variables.iter();
        globals
            .map(|(_, global)| {
                if let (Some(model), Some("params")) = (&mut self.model, global.name.as_deref())
                    && !model.program.source.declares("params")
                {
                    return Ok(Place::constant(model.host.params(self.emitter)));
                }
                let words = self.initial_words(global.ty, global.init)?;
                Ok(self.emitter.declare(&words))
            })
            .collect()
    }

    fn initial_words(
        &mut self,
        ty: Handle<naga::Type>,
        init: Option<Handle<naga::Expression>>,
    ) -> Result<Vec<Value>> {
        match init {
            Some(init) => self.words(init),
            None => Ok(self.emitter.zeros(&Layout::of(&self.code.module.types, ty))),
        }
    }

    /// Lowers a function's body in place of a call to it.
    fn inline(
        mut self,
        handle: Handle<naga::Function>,
        arguments: Vec<Operand>,
    ) -> Result<Vec<Value>> {
        let function = &self.code.module.functions[handle];
        self.emitter.depth += 1;
        if self.emitter.depth > DEEPEST_CALL && self.model.is_some() {
            return Err(self
                .error(Code::Limit, format!("calls nest more than {DEEPEST_CALL} deep here"))
                .help("flatten the helpers"));
        }
        (self.function, self.arguments) = (Some(handle), arguments);
        let first_slot = self.emitter.slots.len();
        if let Some(result) = &function.result {
            let zeros = self.initial_words(result.ty, None)?;
            self.emitter.slots.extend(zeros);
        }
        self.result = first_slot..self.emitter.slots.len();
        for (_, local) in function.local_variables.iter() {
            let words = self.initial_words(local.ty, local.init)?;
            self.locals.push(self.emitter.declare(&words));
        }
        self.joining(TargetKind::Return, |frame| frame.block(&function.body))?;
        let result = self.emitter.slots[self.result.clone()].to_vec();
        self.emitter.slots.truncate(first_slot);
        self.emitter.depth -= 1;
        Ok(result)
    }

    /// Notes the user's code that is being lowered, and keeps the kernel within its limits.
    fn visit(&mut self, span: Span) -> Result<()> {
        if self.model.is_none() {
            return Ok(());
        }
        if span.is_defined() {
            self.emitter.origin = Origin { span, in_library: false };
        }
        self.emitter.steps += 1;
        if self.emitter.size() > MOST_INSTRUCTIONS || self.emitter.steps > MOST_LOWERING_STEPS {
            let message = format!(
                "with its calls inlined, this system passes the limit of {MOST_INSTRUCTIONS} operations"
            );
            return Err(self
                .error(Code::Limit, message)
                .help("split it into several systems, or turn repeated calls into a loop"));
        }
        Ok(())
    }

    fn here(&self) -> Option<Location> {
        self.model.as_ref()?.program.locate(self.emitter.origin.span)
    }

    fn error(&self, code: Code, message: impl Into<String>) -> Error {
        Error::new(code, message).at(self.here())
    }

    /// Points an error of the host's at the code that is being lowered, unless it has a place.
    fn placed(&self, error: Error) -> Error {
        if error.location().is_none() { error.at(self.here()) } else { error }
    }

    /// Refuses the construct that is being lowered, by the name that the user wrote.
    fn unsupported(&self) -> Error {
        let here = self.here();
        let text = here.as_ref().map_or("this", Location::text);
        let name = text.split(['(', ';', ' ']).next().unwrap_or(text);
        self.error(Code::Unsupported, format!("`{name}` has no meaning in a system"))
            .help("a system runs on each row alone: reach other rows with deposits, claims, ranks and `C_at`")
    }
}
