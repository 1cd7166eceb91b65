//! Lowers expressions to lists of words, or to places.

use naga::{ArraySize, Expression, Handle, Literal, TypeInner};

use super::place::Place;
use super::{Frame, Operand};
use crate::front::{Numeric, OPAQUE_FIXED_ONE, OPAQUE_ONE};
use crate::ir::{Binary, FaultKind, Profile, SMALLEST_STRICT_FLOAT, Unary, Value, flush};
use crate::{Code, Result, Scalar};

impl<'a> Frame<'a, '_> {
    /// What an expression stood for when it was emitted. Constants and variables are never
    /// emitted, and stand for the same thing anywhere.
    pub(super) fn operand(&mut self, expression: Handle<Expression>) -> Result<Operand> {
        match self.operands.get(&expression) {
            Some(operand) => Ok(operand.clone()),
            None => {
                let origin = self.emitter.origin;
                let operand = self.evaluate(expression)?;
                self.emitter.origin = origin;
                if self.function.is_none() {
                    self.operands.insert(expression, operand.clone());
                }
                Ok(operand)
            }
        }
    }

    pub(super) fn words(&mut self, expression: Handle<Expression>) -> Result<Vec<Value>> {
        match self.operand(expression)? {
            Operand::Words(words) => Ok(words),
            _ => unreachable!("naga checks that this is a value"),
        }
    }

    fn type_of(&self, expression: Handle<Expression>) -> &'a TypeInner {
        let resolution = match self.function {
            Some(function) => &self.code.info[function][expression].ty,
            None => &self.code.info[expression],
        };
        resolution.inner_with(&self.code.module.types)
    }

    pub(super) fn numeric(&self, expression: Handle<Expression>) -> Numeric {
        Numeric::of(self.type_of(expression))
            .expect("naga checks that this is a number, vector or matrix")
    }

    pub(super) fn evaluate(&mut self, expression: Handle<Expression>) -> Result<Operand> {
        let module = &self.code.module;
        let arena = self
            .function
            .map_or(&module.global_expressions, |function| &module.functions[function].expressions);
        self.visit(arena.get_span(expression))?;
        let words = match arena[expression] {
            Expression::Literal(literal) => self.literal(literal)?,
            Expression::Constant(constant) => {
                self.module_constant(module.constants[constant].init)?
            }
            Expression::Override(constant) => match &module.overrides[constant] {
                constant
                    if matches!(constant.name.as_deref(), Some(OPAQUE_ONE | OPAQUE_FIXED_ONE)) =>
                {
                    return Ok(Operand::OpaqueOne);
                }
                naga::Override { init: Some(init), .. } => self.module_constant(*init)?,
                _ => {
                    return Err(self
                        .error(Code::Unsupported, "nothing sets this override")
                        .help("make it a parameter"));
                }
            },
            Expression::ZeroValue(ty) => self.initial_words(ty, None)?,
            Expression::Compose { ref components, .. } => components
                .iter()
                .map(|component| self.words(*component))
                .collect::<Result<Vec<_>>>()?
                .concat(),
            Expression::Splat { size, value } => self.words(value)?.repeat(size as usize),
            Expression::Swizzle { size, vector, pattern } => {
                let (width, words) = (self.numeric(vector).scalar.words(), self.words(vector)?);
                pattern[..size as usize]
                    .iter()
                    .flat_map(|axis| &words[*axis as usize * width..][..width])
                    .copied()
                    .collect()
            }
            Expression::AccessIndex { base, index } => return self.member(base, index as usize),
            Expression::Access { base, index } => return self.element(base, index),
            Expression::FunctionArgument(position) => {
                return Ok(self.arguments[position as usize].clone());
            }
            Expression::LocalVariable(local) => {
                return Ok(Operand::Pointer(self.locals[local.index()].clone()));
            }
            Expression::GlobalVariable(global) => {
                let globals = self
                    .model
                    .as_ref()
                    .map_or(&self.emitter.library_globals, |model| &model.globals);
                return Ok(Operand::Pointer(globals[global.index()].clone()));
            }
            Expression::Load { pointer } => {
                let Operand::Pointer(place) = self.operand(pointer)? else {
                    unreachable!("naga checks the pointer")
                };
                self.emitter.read(&place, self.code.words.of_inner(self.type_of(expression)))
            }
            Expression::Unary { op, expr } => self.unary(op, expr)?,
            Expression::Binary { op, left, right } => match self.operand(left)? {
                Operand::OpaqueOne => self.words(right)?,
                _ => self.binary(op, left, right)?,
            },
            Expression::Select { condition, accept, reject } => {
                let (conditions, yes, no) =
                    (self.words(condition)?, self.words(accept)?, self.words(reject)?);
                let share = yes.len() / conditions.len();
                (0..yes.len())
                    .map(|at| self.emitter.select(conditions[at / share], yes[at], no[at]))
                    .collect()
            }
            Expression::Relational { fun: naga::RelationalFunction::All, argument } => {
                self.fold_bools(Binary::Both, argument)?
            }
            Expression::Relational { fun: naga::RelationalFunction::Any, argument } => {
                self.fold_bools(Binary::Either, argument)?
            }
            Expression::Math { fun, arg, arg1, arg2, arg3 } => {
                let arguments: Vec<_> =
                    [Some(arg), arg1, arg2, arg3].into_iter().flatten().collect();
                self.builtin(fun, &arguments)?
            }
            Expression::As { expr, convert, .. } => {
                self.cast(expr, self.numeric(expression).scalar, convert.is_some())?
            }
            _ => return Err(self.unsupported()),
        };
        Ok(Operand::Words(words))
    }

    fn module_constant(&mut self, init: Handle<Expression>) -> Result<Vec<Value>> {
        if self.function.is_none() { self.words(init) } else { self.child().words(init) }
    }

    fn fold_bools(&mut self, op: Binary, vector: Handle<Expression>) -> Result<Vec<Value>> {
        let folded = self.words(vector)?.into_iter().reduce(|a, b| self.emitter.binary(op, a, b));
        Ok(folded.into_iter().collect())
    }

    fn literal(&mut self, literal: Literal) -> Result<Vec<Value>> {
        let bits = match literal {
            Literal::Bool(truth) => {
                return Ok(vec![if truth { Value::TRUE } else { Value::FALSE }]);
            }
            Literal::U32(value) => vec![value],
            Literal::I32(value) => vec![value as u32],
            Literal::F32(value) if self.emitter.profile() == Profile::Native => {
                vec![value.to_bits()]
            }
            Literal::F32(value) if value == 0.0 || flush(value.to_bits()) != 0 => {
                vec![flush(value.to_bits())]
            }
            Literal::F32(value) => {
                let message = format!(
                    "{value:e} is below {SMALLEST_STRICT_FLOAT:e}, so the strict profile would make it zero"
                );
                return Err(self
                    .error(Code::TinyFloat, message)
                    .help("write 0.0, or work in larger units"));
            }
            Literal::U64(0) => vec![0, 0],
            Literal::U64(_) => {
                return Err(self
                    .error(Code::Type, "an `Entity` cannot be made from a number")
                    .help("use `id()`, or `Entity()` for none"));
            }
            Literal::F64(value) => match Scalar::fixed_words(value) {
                Some(words) => words.to_vec(),
                None => {
                    return Err(self
                        .error(Code::Type, format!("{value} does not fit `Fixed`"))
                        .help("its range is that of `i32`"));
                }
            },
            _ => return Err(self.unsupported()),
        };
        Ok(bits.into_iter().map(|word| self.emitter.word(word)).collect())
    }

    /// The type that an access goes into, seen through a pointer.
    pub(super) fn accessed(&self, base: Handle<Expression>) -> TypeInner {
        let inner = self.type_of(base);
        inner
            .pointer_base_type()
            .map_or(inner.clone(), |target| target.inner_with(&self.code.module.types).clone())
    }

    /// The words per element, and the number of elements, of a vector, matrix or array.
    fn elements(&self, inner: &TypeInner) -> (usize, usize) {
        match (inner, Numeric::of(inner)) {
            (TypeInner::Array { base, size: ArraySize::Constant(length), .. }, _) => {
                (self.code.words.of(*base), length.get() as usize)
            }
            (_, Some(Numeric { scalar, rows, columns: 1 })) => (scalar.words(), rows),
            (_, Some(Numeric { scalar, rows, columns })) => (scalar.words() * rows, columns),
            _ => unreachable!("naga checks that this can be indexed"),
        }
    }

    fn member(&mut self, base: Handle<Expression>, index: usize) -> Result<Operand> {
        let (offset, length) = match self.accessed(base) {
            TypeInner::Struct { members, .. } => {
                let words = |member: &naga::StructMember| self.code.words.of(member.ty);
                (members[..index].iter().map(words).sum(), words(&members[index]))
            }
            inner => (self.elements(&inner).0 * index, self.elements(&inner).0),
        };
        Ok(match self.operand(base)? {
            Operand::Pointer(place) => Operand::Pointer(place.skip(offset)),
            Operand::Words(words) => Operand::Words(words[offset..][..length].to_vec()),
            Operand::OpaqueOne => unreachable!("it is only multiplied"),
        })
    }

    fn element(&mut self, base: Handle<Expression>, index: Handle<Expression>) -> Result<Operand> {
        let (stride, length) = self.elements(&self.accessed(base));
        let signed = self.numeric(index).scalar == Scalar::I32;
        let index = self.words(index)?[0];
        let inside = self.emitter.with_word(Binary::Less, index, length as u32);
        let outside = self.emitter.unary(Unary::Not, inside);
        self.emitter.fault_if(outside, FaultKind::Index { length: length as u32, signed }, index);
        // A faulting row runs on until its pass ends, and must stay within the variable.
        let index = self.emitter.with_word(Binary::Min, index, length as u32 - 1);
        if let Some(known) = self.emitter.constant(index) {
            return self.member(base, known as usize);
        }
        Ok(match self.operand(base)? {
            Operand::Pointer(place) => Operand::Pointer(place.element(index, stride, length)),
            Operand::Words(words) => Operand::Words(
                self.emitter.read(&Place::constant(words).element(index, stride, length), stride),
            ),
            Operand::OpaqueOne => unreachable!("it is only multiplied"),
        })
    }
}
