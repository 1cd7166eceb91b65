//! Random expressions of a given type.

use super::forms::forms;
use super::types::{Scalar, Type, U32};
use super::{Access, Dialect, Generator, Variable};

impl Generator {
    /// An expression that is not a const-expression, at most `depth` operations deep.
    pub(super) fn expression(&mut self, ty: &Type, depth: usize) -> String {
        if depth == 0 || self.dice.one_in(5) {
            return self.leaf(ty, depth);
        }
        let depth = depth - 1;
        if self.dice.one_in(4)
            && let Some(call) = self.call(Some(ty), depth)
        {
            return call;
        }
        match *ty {
            Type::Numbers(Scalar::F32, width) if self.dice.one_in(10) => {
                self.matrix_use(width, depth)
            }
            Type::Numbers(scalar, width) => {
                let form = self.dice.pick(&forms(scalar, width, self.dialect));
                self.fill(form, scalar, width, depth)
            }
            Type::Matrix(columns, rows) => self.matrix(columns, rows, depth),
            _ => self.construct(ty, depth),
        }
    }

    /// An expression that may be a const-expression.
    pub(super) fn operand(&mut self, ty: &Type, depth: usize) -> String {
        match self.dice.below(6) {
            0 => self.literal(ty),
            1 => match self.variable(|it| it.access == Access::Constant && it.ty.contains(ty)) {
                Some(constant) => self.part(constant.name, &constant.ty, ty, 0),
                None => self.literal(ty),
            },
            _ => self.expression(ty, depth),
        }
    }

    /// One of the variables in scope that `fits`, more often a recent one.
    pub(super) fn variable(&mut self, fits: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let fitting: Vec<&Variable> = self.scope.iter().filter(|variable| fits(variable)).collect();
        let count = fitting.len();
        (count > 0).then(|| fitting[self.dice.below(count).max(self.dice.below(count))].clone())
    }

    fn leaf(&mut self, ty: &Type, depth: usize) -> String {
        match (self.variable(|it| it.access != Access::Constant && it.ty.contains(ty)), ty) {
            (Some(variable), _) => self.part(variable.name, &variable.ty, ty, depth),
            (None, Type::Numbers(Scalar::Fixed, 1)) => {
                self.fill("Fixed(clamp($F, -3e4, 3e4))", Scalar::Fixed, 1, 0)
            }
            (None, Type::Numbers(Scalar::Bool, 1)) => self.fill("($U < $U)", Scalar::Bool, 1, 0),
            (None, _) => self.construct(ty, 0),
        }
    }

    fn construct(&mut self, ty: &Type, depth: usize) -> String {
        let mut is_first = true;
        self.composed(ty, |generator, part| match std::mem::take(&mut is_first) {
            true => generator.expression(part, depth),
            false => generator.operand(part, 0),
        })
    }

    /// A way from `path`, of type `whole`, to a part of it of type `wanted`.
    pub(super) fn part(
        &mut self,
        path: String,
        whole: &Type,
        wanted: &Type,
        depth: usize,
    ) -> String {
        if whole == wanted {
            return path;
        }
        let (step, inner) = self.step(whole, depth, |member| member.contains(wanted));
        self.part(path + &step, &inner, wanted, depth)
    }

    /// An index or a member of `whole`, and the type that it leads to.
    pub(super) fn step(
        &mut self,
        whole: &Type,
        depth: usize,
        fits: impl Fn(&Type) -> bool,
    ) -> (String, Type) {
        if let Type::Struct(_, members) = whole {
            let fitting: Vec<usize> = (0..members.len()).filter(|at| fits(&members[*at])).collect();
            let member = self.dice.pick(&fitting);
            return (format!(".m{member}"), members[member].clone());
        }
        let (element, length) = whole.elements().expect("a scalar has no parts");
        let is_computed = self.dice.one_in(if matches!(whole, Type::Numbers(..)) { 8 } else { 2 });
        if !is_computed || self.open_indexes == 2 {
            return (format!("[{}]", self.dice.below(length)), element);
        }
        let end = length + usize::from(self.dialect == Dialect::Faulty && self.dice.one_in(4));
        self.open_indexes += 1;
        let index = format!("{} % {end}u", self.expression(&U32, depth.min(1)));
        self.open_indexes -= 1;
        (
            if self.dice.one_in(3) { format!("[i32({index})]") } else { format!("[{index}]") },
            element,
        )
    }

    /// Fills in a pattern of [`super::forms`].
    pub(super) fn fill(
        &mut self,
        form: &str,
        result: Scalar,
        width: usize,
        depth: usize,
    ) -> String {
        let shared_width = self.dice.between(2, 4);
        let mut text = String::new();
        let mut letters = form.chars().peekable();
        while let Some(mark) = letters.next() {
            let Some(letter) = letters.next_if(|_| matches!(mark, '$' | '@')) else {
                text.push(mark);
                continue;
            };
            let scalar = match letter.to_ascii_uppercase() {
                'B' => Scalar::Bool,
                'U' => Scalar::U32,
                'I' => Scalar::I32,
                'F' => Scalar::F32,
                'X' => Scalar::Fixed,
                _ => result,
            };
            let width = letters
                .next_if(|next| matches!(next, '1'..='4' | 'n'))
                .map_or(width, |own| own.to_digit(10).map_or(shared_width, |digit| digit as usize));
            let ty = Type::Numbers(scalar, width);
            text += &match mark {
                '@' => ty.to_string(),
                _ if letter.is_uppercase() => self.expression(&ty, depth),
                _ => self.operand(&ty, depth),
            };
        }
        text
    }

    fn matrix(&mut self, columns: usize, rows: usize, depth: usize) -> String {
        let (same, inner) = (Type::Matrix(columns, rows), self.dice.between(2, 4));
        let (left, operator, right) = match self.dice.below(6) {
            0 => {
                return format!(
                    "transpose({})",
                    self.expression(&Type::Matrix(rows, columns), depth)
                );
            }
            1 => return self.construct(&same, depth),
            2 => (same.clone(), self.dice.pick(&['+', '-']), same),
            3 => (same, '*', Type::Numbers(Scalar::F32, 1)),
            4 => (Type::Numbers(Scalar::F32, 1), '*', same),
            _ => (Type::Matrix(inner, rows), '*', Type::Matrix(columns, inner)),
        };
        format!("({} {operator} {})", self.expression(&left, depth), self.operand(&right, 0))
    }

    /// Floats that come of a matrix.
    fn matrix_use(&mut self, width: usize, depth: usize) -> String {
        let inner = self.dice.between(2, 4);
        let vector = Type::Numbers(Scalar::F32, inner);
        let (left, right) = match width {
            1 => {
                return format!(
                    "determinant({})",
                    self.expression(&Type::Matrix(inner, inner), depth)
                );
            }
            _ if self.dice.one_in(2) => (Type::Matrix(inner, width), vector),
            _ => (vector, Type::Matrix(width, inner)),
        };
        format!("({} * {})", self.expression(&left, depth), self.operand(&right, 0))
    }

    /// A call of a helper that gives `result`, or of any helper.
    pub(super) fn call(&mut self, result: Option<&Type>, depth: usize) -> Option<String> {
        let helpers = self.helpers.iter().filter(|helper| {
            result
                .is_none_or(|wanted| helper.result.as_ref().is_some_and(|own| own.contains(wanted)))
        });
        let helpers: Vec<_> = helpers.cloned().collect();
        if helpers.is_empty() || self.calls_left == 0 {
            return None;
        }
        self.calls_left -= 1;
        let helper = self.dice.pick(&helpers);
        let mut arguments = Vec::new();
        if let Some(pointee) = &helper.pointee {
            // naga's back ends pass pointers only to whole variables.
            let must_be_whole = self.dialect == Dialect::Integers;
            let variable = self.variable(|it| {
                let is_whole = it.ty == *pointee && !it.name.starts_with('(');
                it.access == Access::Local
                    && it.ty.contains(pointee)
                    && (is_whole || !must_be_whole)
            })?;
            let place = self.part(variable.name, &variable.ty, pointee, 0);
            // WGSL has no pointer to a part of a vector.
            if matches!(pointee, Type::Numbers(_, 1)) && place.ends_with(']') {
                return None;
            }
            arguments.push(format!("&{place}"));
        }
        arguments.extend(helper.parameters.iter().map(|ty| self.operand(ty, depth)));
        let call = format!("{}({})", helper.name, arguments.join(", "));
        Some(match (helper.result, result) {
            (Some(own), Some(wanted)) => self.part(call, &own, wanted, 0),
            _ => call,
        })
    }

    /// A `u32` that depends on the value at `path`: on all of it, or on a sample if it is large.
    pub(super) fn summary(&mut self, path: &str, ty: &Type) -> String {
        let parts: Vec<(String, Type)> = match (ty, ty.elements()) {
            (Type::Numbers(Scalar::Bool, 1), _) => return format!("u32({path})"),
            (Type::Numbers(Scalar::Fixed, 1), _) => {
                return format!(
                    "(u32(i32({path})) + u32(fract(fract({path}) * 65536.0) * 65536.0) + u32(fract({path}) * 1e9))"
                );
            }
            (Type::Numbers(_, 1), _) => return format!("bitcast<u32>({path})"),
            (Type::Struct(_, members), _) => {
                (0..).zip(members).map(|(at, member)| (format!(".m{at}"), member.clone())).collect()
            }
            (_, Some((element, length @ ..=4))) => {
                (0..length).map(|at| (format!("[{at}]"), element.clone())).collect()
            }
            _ => (0..3).map(|_| self.step(ty, 0, |_| true)).collect(),
        };
        let parts = parts.iter().map(|(step, part)| self.summary(&format!("{path}{step}"), part));
        parts.reduce(|sum, part| format!("({sum} * 33u + {part})")).expect("no type is empty")
    }
}
