//! Random statements. Every loop ends, since nothing else can assign to its counter.

use super::types::{BOOL, Scalar, Type, U32};
use super::{Access, Dialect, Generator, Jumps, Variable};

const DEEPEST_BLOCK: usize = 4;

impl Generator {
    /// Statements in a scope of their own, perhaps ending in a jump.
    pub(super) fn block(&mut self, most: usize, jumps: Jumps) {
        let outer = self.scope.len();
        for _ in 0..self.dice.between(1, most) {
            self.statement(jumps);
            if jumps.may_continue && self.dice.one_in(3) {
                self.jump_sometimes(jumps);
            }
        }
        self.close_scope(outer);
        if self.dice.one_in(10) {
            self.jump(jumps);
        }
    }

    /// Traces the variables that are about to end, so that the code behind them is not dead.
    pub(super) fn close_scope(&mut self, outer: usize) {
        for variable in self.scope.clone().split_off(outer) {
            self.trace(&variable);
        }
        self.scope.truncate(outer);
    }

    pub(super) fn trace(&mut self, variable: &Variable) {
        let (summary, trace) = (self.summary(&variable.name, &variable.ty), self.trace.clone());
        self.line(format!("{trace} = ({trace} ^ ({trace} >> 15u)) * 0x2c1b3c6du + {summary};"));
    }

    pub(super) fn statement(&mut self, jumps: Jumps) {
        let may_nest = self.statements_left > 0 && self.indent <= DEEPEST_BLOCK;
        self.statements_left = self.statements_left.saturating_sub(1);
        match self.dice.below(if may_nest { 24 } else { 12 }) {
            0..3 => self.declare(),
            3..9 => self.assign(),
            9 => match self.call(None, 1) {
                Some(call) => self.line(format!("{call};")),
                None => self.point(),
            },
            10 | 11 => self.jump_sometimes(jumps),
            12..15 => self.branch(jumps),
            15 | 16 => self.switch(jumps),
            17 => self.nested(String::new(), |generator| generator.block(2, Jumps::NONE)),
            _ => self.repeat(jumps),
        }
    }

    pub(super) fn declare(&mut self) {
        let (name, ty) = (self.name("v"), self.any_type());
        let (text, access) = match self.dice.below(10) {
            0 => (format!("var {name}: {ty};"), Access::Local),
            1 => (format!("var {name} = {};", self.literal(&ty)), Access::Local),
            2 => (format!("const {name} = {};", self.literal(&ty)), Access::Constant),
            3 | 4 => (format!("let {name} = {};", self.expression(&ty, 2)), Access::Value),
            _ => (format!("var {name}: {ty} = {};", self.expression(&ty, 2)), Access::Local),
        };
        self.line(text);
        self.scope.push(Variable { name, ty, access });
    }

    /// Something that can be assigned to. A part of a vector has no address.
    fn place(&mut self, needs_address: bool) -> Option<Variable> {
        let mut place = self.variable(|it| matches!(it.access, Access::Local | Access::Private))?;
        loop {
            let must_stop =
                matches!(place.ty, Type::Numbers(_, width) if width == 1 || needs_address);
            if must_stop || self.dice.one_in(4) {
                return Some(place);
            }
            let (step, ty) = self.step(&place.ty, 1, |_| true);
            place = Variable { name: place.name + &step, ty, ..place };
        }
    }

    fn point(&mut self) {
        let Some(place) = self.place(true) else { return self.declare() };
        let name = self.name("p");
        self.line(format!("let {name} = &{};", place.name));
        self.scope.push(Variable { name: format!("(*{name})"), ..place });
    }

    fn assign(&mut self) {
        let Some(Variable { name, ty, .. }) = self.place(false) else { return self.declare() };
        let operator = match ty {
            _ if self.dice.one_in(2) => "=",
            Type::Numbers(Scalar::U32 | Scalar::I32, 1) if self.dice.one_in(4) => {
                let step = self.dice.pick(&["++", "--", " <<= 3u", " >>= 1u"]);
                return self.line(format!("{name}{step};"));
            }
            Type::Numbers(Scalar::U32 | Scalar::I32, _) => {
                self.dice.pick(&["+=", "+=", "-=", "*=", "/=", "%=", "^=", "|=", "&="])
            }
            Type::Numbers(Scalar::F32, _) => self.dice.pick(&["+=", "-=", "*=", "/="]),
            Type::Numbers(Scalar::Bool, _) => self.dice.pick(&["&=", "|="]),
            Type::Matrix(..) => "+=",
            _ => "=",
        };
        let value = match (operator, &ty) {
            ("=", _) => self.operand(&ty, 2),
            ("/=" | "%=", Type::Numbers(scalar @ (Scalar::U32 | Scalar::I32), width)) => {
                self.fill("$T | @T()", *scalar, *width, 2)
            }
            _ => self.expression(&ty, 2),
        };
        self.line(format!("{name} {operator} {value};"));
    }

    fn jump(&mut self, jumps: Jumps) {
        match self.dice.below(3) {
            0 | 1 if jumps.may_continue && self.dice.one_in(2) => self.line("continue;".into()),
            0 | 1 if jumps.may_break => self.line("break;".into()),
            _ if jumps.may_return => self.leave(),
            _ => self.assign(),
        }
    }

    fn jump_sometimes(&mut self, jumps: Jumps) {
        let condition = self.expression(&BOOL, 1);
        self.nested(format!("if {condition}"), |generator| generator.jump(jumps));
    }

    pub(super) fn leave(&mut self) {
        let value = self.result.clone().map(|ty| format!(" {}", self.operand(&ty, 1)));
        self.line(format!("return{};", value.unwrap_or_default()));
    }

    fn branch(&mut self, jumps: Jumps) {
        let mut keyword = "if";
        loop {
            let condition = self.expression(&BOOL, 2);
            self.nested(format!("{keyword} {condition}"), |generator| generator.block(2, jumps));
            keyword = "else if";
            if !self.dice.one_in(5) {
                break;
            }
        }
        if self.dice.one_in(2) {
            self.nested("else".into(), |generator| generator.block(2, jumps));
        }
    }

    fn switch(&mut self, jumps: Jumps) {
        let (scalar, mut labels) = match self.dice.one_in(2) {
            true => (Scalar::U32, vec!["0", "1u", "2", "3", "default"]),
            false => (Scalar::I32, vec!["0", "1i", "-1", "-2", "default"]),
        };
        let selector = self.fill("$T % 5", scalar, 1, 1);
        self.nested(format!("switch {selector}"), |generator| {
            while !labels.is_empty() {
                let count = generator.dice.between(1, 3).min(labels.len());
                let own: Vec<&str> =
                    (0..count).map(|_| labels.remove(generator.dice.below(labels.len()))).collect();
                generator.nested(format!("case {}:", own.join(", ")), |generator| {
                    generator.block(1, Jumps { may_break: true, ..jumps })
                });
            }
        });
    }

    /// How many times a loop may go round. The compiler unrolls up to 32 known iterations.
    fn iterations(&mut self) -> String {
        match self.dice.below(10) {
            0 if std::mem::take(&mut self.may_loop_long) => "35u".into(),
            0..3 => format!("{}u", self.dice.below(4)),
            3..7 if self.dialect == Dialect::Faulty => self.expression(&U32, 1),
            _ => format!("({} % 5u)", self.expression(&U32, 1)),
        }
    }

    fn repeat(&mut self, outer: Jumps) {
        let jumps = Jumps { may_break: true, may_continue: true, ..outer };
        let (counter, end) = (self.name("i"), self.iterations());
        let form = self.dice.below(5);
        if form > 1 {
            self.line(format!("var {counter} = 0u;"));
        }
        self.scope.push(Variable { name: counter.clone(), ty: U32, access: Access::Value });
        let goes_on = match self.dice.one_in(4) {
            true => format!("({counter} < {end} && {})", self.expression(&BOOL, 1)),
            false => format!("({counter} < {end})"),
        };
        match form {
            0 | 1 => {
                let header = format!("for (var {counter} = 0u; {goes_on}; {counter}++)");
                self.nested(header, |generator| generator.block(3, jumps));
                self.scope.pop();
            }
            2 => self.nested(format!("while {goes_on}"), |generator| {
                generator.line(format!("{counter}++;"));
                generator.block(3, jumps);
            }),
            3 => self.nested("loop".into(), |generator| {
                generator.line(format!("if !{goes_on} {{ break; }}"));
                generator.line(format!("{counter} += 1u;"));
                generator.block(3, jumps);
            }),
            _ => self.nested("loop".into(), |generator| {
                // `continuing` sees what the body declares ahead of any `continue`.
                let outer = generator.scope.len();
                generator.declare();
                generator.block(2, jumps);
                generator.nested("continuing".into(), |generator| {
                    generator.line(format!("{counter}++;"));
                    generator.statement(Jumps::NONE);
                    generator.close_scope(outer);
                    generator.line(format!("break if !{goes_on};"));
                });
            }),
        }
    }
}
