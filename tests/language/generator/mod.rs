//! Writes random, well-typed WGSL systems. One seed and dialect always give one program.

mod dice;
mod expression;
mod forms;
mod statement;
mod types;

use dice::Dice;
pub use types::{EXTREME_FLOATS, EXTREME_WORDS};
use types::{F32, Scalar, Type, U32};

/// What every program reads.
pub const INPUT: &str = "struct Input { u: vec4u, i: vec4i, f: vec4f }";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// Only what WGSL itself defines to the bit, so that a driver can run it as it stands.
    Integers,
    /// The whole language, short of faults.
    Full,
    /// Also indexes out of range, long loops and unchecked stores.
    Faulty,
}

/// A system with its own component, `Output{seed} { trace: u32, level: f32 }`. Its names at module
/// scope all hold its seed, so that many programs can share a module.
pub struct Program {
    pub seed: u64,
    /// Declares `fn program{seed}(input: Input, output: ptr<function, Output{seed}>)`.
    pub source: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Constant,
    Value,
    Local,
    Private,
}

#[derive(Clone)]
struct Variable {
    name: String,
    ty: Type,
    access: Access,
}

#[derive(Clone)]
struct Helper {
    name: String,
    /// What its first parameter points to, if that is a pointer.
    pointee: Option<Type>,
    parameters: Vec<Type>,
    result: Option<Type>,
}

/// The jumps that WGSL allows at a point.
#[derive(Clone, Copy)]
struct Jumps {
    may_break: bool,
    may_continue: bool,
    may_return: bool,
}

impl Jumps {
    const NONE: Self = Self { may_break: false, may_continue: false, may_return: false };
}

struct Generator {
    seed: u64,
    dialect: Dialect,
    dice: Dice,
    source: String,
    indent: usize,
    names: usize,
    structs: Vec<Type>,
    helpers: Vec<Helper>,
    scope: Vec<Variable>,
    /// The private variable into which values are hashed as the program runs.
    trace: String,
    /// The result of the function that is being written.
    result: Option<Type>,
    statements_left: usize,
    /// How many indexes enclose the expression that is being written.
    open_indexes: usize,
    /// Calls are inlined, so a function may hold only a few.
    calls_left: usize,
    /// One long loop at most, since lavapipe 22 allows 65,535 iterations in all.
    may_loop_long: bool,
}

impl Program {
    pub fn generate(seed: u64, dialect: Dialect) -> Self {
        let mut generator = Generator {
            seed,
            dialect,
            dice: Dice(seed),
            source: String::new(),
            indent: 0,
            names: 0,
            structs: Vec::new(),
            helpers: Vec::new(),
            scope: Vec::new(),
            trace: format!("trace{seed}"),
            result: None,
            statements_left: 0,
            open_indexes: 0,
            calls_left: 0,
            may_loop_long: false,
        };
        generator.globals();
        generator.functions();
        Self { seed, source: generator.source }
    }
}

impl Generator {
    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        match self.indent {
            0 => format!("{stem}{}_{}", self.seed, self.names),
            _ => format!("{stem}_{}", self.names),
        }
    }

    fn line(&mut self, text: String) {
        self.source += &format!("{}{text}\n", "    ".repeat(self.indent));
    }

    fn nested(&mut self, header: String, body: impl FnOnce(&mut Self)) {
        self.line(format!("{header} {{"));
        let outer = self.scope.len();
        self.indent += 1;
        body(self);
        self.scope.truncate(outer);
        self.indent -= 1;
        self.line("}".into());
    }

    fn globals(&mut self) {
        for _ in 0..self.dice.below(3) {
            let members: Vec<Type> =
                (0..self.dice.between(1, 3)).map(|_| self.any_type()).collect();
            let listed: Vec<_> =
                (0..).zip(&members).map(|(at, ty)| format!("m{at}: {ty}")).collect();
            let name = self.name("Struct");
            self.line(format!("struct {name} {{ {} }}", listed.join(", ")));
            self.structs.push(Type::Struct(name, members));
        }
        self.line(format!("var<private> {}: u32;", self.trace));
        self.line(format!("var<private> input{}: Input;", self.seed));
        let fields = [("u", Scalar::U32), ("i", Scalar::I32), ("f", Scalar::F32)];
        for (field, scalar) in &fields[..if self.dialect == Dialect::Integers { 2 } else { 3 }] {
            let name = format!("input{}.{field}", self.seed);
            self.scope.push(Variable {
                name,
                ty: Type::Numbers(*scalar, 4),
                access: Access::Value,
            });
        }
        for _ in 0..self.dice.below(3) {
            let (name, ty) = (self.name("global"), self.any_type());
            let (text, access) = match self.dice.below(4) {
                0 => (format!("var<private> {name}: {ty};"), Access::Private),
                1 => (format!("var<private> {name} = {};", self.literal(&ty)), Access::Private),
                _ => (format!("const {name} = {};", self.literal(&ty)), Access::Constant),
            };
            self.line(text);
            self.scope.push(Variable { name, ty, access });
        }
    }

    fn functions(&mut self) {
        for _ in 0..self.dice.below(3) {
            let helper = Helper {
                name: self.name("helper"),
                pointee: self.dice.one_in(2).then(|| self.any_type()),
                parameters: (0..self.dice.below(3)).map(|_| self.any_type()).collect(),
                result: (!self.dice.one_in(4)).then(|| self.small_type()),
            };
            self.function(&helper, 2, 1);
            self.helpers.push(helper);
        }
        let result = if self.dialect == Dialect::Integers { U32 } else { F32 };
        let name = self.name("body");
        let body = Helper { name, pointee: None, parameters: Vec::new(), result: Some(result) };
        self.may_loop_long = true;
        // Small programs are quick to compile, and their failures are easy to read.
        // Integer ones are larger, since only they can show a mistake in lowering control flow.
        let is_large = self.dice.one_in(if self.dialect == Dialect::Integers { 3 } else { 16 });
        let size = if is_large { 9 } else { self.dice.between(1, 3) };
        self.function(&body, size, 3);
        self.system(&body.name);
    }

    fn function(&mut self, helper: &Helper, statements: usize, calls: usize) {
        let outer = self.scope.len();
        let mut parameters = Vec::new();
        if let Some(ty) = helper.pointee.clone() {
            parameters.push(format!("pointer: ptr<function, {ty}>"));
            self.scope.push(Variable { name: "(*pointer)".into(), ty, access: Access::Local });
        }
        for (at, ty) in helper.parameters.iter().cloned().enumerate() {
            parameters.push(format!("given{at}: {ty}"));
            self.scope.push(Variable { name: format!("given{at}"), ty, access: Access::Value });
        }
        let result = helper.result.as_ref().map(|ty| format!(" -> {ty}")).unwrap_or_default();
        (self.result, self.statements_left, self.calls_left) =
            (helper.result.clone(), statements, calls);
        let header = format!("fn {}({}){result}", helper.name, parameters.join(", "));
        self.nested(header, |generator| {
            let locals = generator.scope.len();
            generator.declare();
            for ty in generator.helpers.clone().into_iter().filter_map(|helper| helper.pointee) {
                let (name, value) = (generator.name("v"), generator.operand(&ty, 0));
                generator.line(format!("var {name} = {value};"));
                generator.scope.push(Variable { name, ty, access: Access::Local });
            }
            while generator.statements_left > 0 {
                generator.statement(Jumps { may_return: true, ..Jumps::NONE });
            }
            generator.scope[locals..].to_vec().iter().for_each(|local| generator.trace(local));
            generator.leave();
        });
        self.scope.truncate(outer);
    }

    fn system(&mut self, body: &str) {
        let seed = self.seed;
        self.line(format!("struct Output{seed} {{ trace: u32, level: f32 }}"));
        let header = format!("fn program{seed}(input: Input, output: ptr<function, Output{seed}>)");
        self.nested(header, |generator| {
            generator.line(format!("input{seed} = input;"));
            generator.line(format!("let result = {body}();"));
            let privates = generator.scope.iter().filter(|it| it.access == Access::Private);
            privates.cloned().collect::<Vec<_>>().iter().for_each(|it| generator.trace(it));
            generator.line(format!("output.trace = trace{seed} + bitcast<u32>(result);"));
            match generator.dialect {
                Dialect::Integers => {}
                Dialect::Full => {
                    generator.line("output.level = select(1.0, result, abs(result) < 3e38);".into())
                }
                Dialect::Faulty => generator.line("output.level = result * input.f.x;".into()),
            }
        });
    }
}
