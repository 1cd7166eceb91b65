//! Lowers statements.

use std::ops::Range;

use naga::{Block, Expression, Handle, Statement, SwitchCase, SwitchValue};

use super::loops::Loop;
use super::path::{Path, TargetKind};
use super::{Frame, Operand};
use crate::ir::{Binary, Unary, Value};
use crate::{Code, Result};

impl Frame<'_, '_> {
    pub(super) fn block(&mut self, block: &Block) -> Result<()> {
        self.statements(block, 0..block.len())
    }

    pub(super) fn statements(&mut self, block: &Block, range: Range<usize>) -> Result<()> {
        for (statement, span) in block.span_iter().take(range.end).skip(range.start) {
            if self.emitter.active == Value::FALSE {
                break;
            }
            self.visit(*span)?;
            self.statement(statement)?;
        }
        Ok(())
    }

    fn statement(&mut self, statement: &Statement) -> Result<()> {
        match statement {
            Statement::Emit(range) => {
                for expression in range.clone() {
                    let operand = self.evaluate(expression)?;
                    self.operands.insert(expression, operand);
                }
            }
            Statement::Block(block) => self.block(block)?,
            Statement::If { condition, accept, reject } => {
                self.branch(*condition, accept, reject)?
            }
            Statement::Switch { selector, cases } => {
                let selector = self.words(*selector)?[0];
                self.joining(TargetKind::Break, |frame| frame.switch(selector, cases))?;
            }
            Statement::Loop { body, continuing, break_if } => {
                self.repeat(Loop {
                    body,
                    continuing,
                    break_if: *break_if,
                    origin: self.emitter.origin,
                })?;
            }
            Statement::Break => self.emitter.jump(TargetKind::Break),
            Statement::Continue => self.emitter.jump(TargetKind::Continue),
            Statement::Return { value } => {
                if let Some(value) = value {
                    let words = self.words(*value)?;
                    self.emitter.slots[self.result.clone()].copy_from_slice(&words);
                }
                self.emitter.jump(TargetKind::Return);
            }
            Statement::Store { pointer, value } => {
                let Operand::Pointer(place) = self.operand(*pointer)? else {
                    unreachable!("naga checks the pointer")
                };
                if place.is_constant() {
                    let error = self.error(Code::SystemAccess, "a system cannot change `params`");
                    return Err(error.help("keep a value that changes in a component"));
                }
                if self.emitter.walked.iter().any(|own| own.shares_variable(&place)) {
                    let error = self.error(
                        Code::SystemAccess,
                        "a loop can read a neighbour or a link, but not change it",
                    );
                    return Err(error.help("deposit into it with `add_` and the component's name, or claim it; to work on a copy, declare a `var`"));
                }
                let words = self.words(*value)?;
                self.emitter.write(&place, &words);
            }
            Statement::Call { function, arguments, result } => {
                let origin = self.emitter.origin;
                let arguments = arguments
                    .iter()
                    .map(|argument| self.operand(*argument))
                    .collect::<Result<_>>()?;
                self.emitter.origin = origin;
                let words = self.call(*function, arguments)?;
                self.operands.extend(result.map(|result| (result, Operand::Words(words))));
            }
            _ => return Err(self.unsupported()),
        }
        Ok(())
    }

    fn branch(
        &mut self,
        condition: Handle<Expression>,
        accept: &Block,
        reject: &Block,
    ) -> Result<()> {
        let condition = self.words(condition)?[0];
        if let Some(truth) = self.emitter.constant(condition) {
            return self.block(if truth == 1 { accept } else { reject });
        }
        let entry = self.emitter.entry();
        let (taken, passed) = self.emitter.split(condition);
        let before = self.emitter.slots.clone();
        let mut paths = Vec::new();
        for (guard, block) in [(taken, accept), (passed, reject)] {
            self.emitter.active = guard;
            self.emitter.slots.clone_from(&before);
            self.block(block)?;
            paths.push(self.emitter.leave());
        }
        self.emitter.join(paths, entry);
        Ok(())
    }

    /// Each case ends in a jump to the switch's end. naga spells `case a, b` as an empty case `a`
    /// that falls through to `b`.
    fn switch(&mut self, selector: Value, cases: &[SwitchCase]) -> Result<()> {
        let matches: Vec<Option<Value>> = cases
            .iter()
            .map(|case| match case.value {
                SwitchValue::I32(value) => {
                    Some(self.emitter.with_word(Binary::Equal, selector, value as u32))
                }
                SwitchValue::U32(value) => {
                    Some(self.emitter.with_word(Binary::Equal, selector, value))
                }
                SwitchValue::Default => None,
            })
            .collect();
        let any = matches
            .iter()
            .flatten()
            .fold(Value::FALSE, |any, each| self.emitter.binary(Binary::Either, any, *each));
        let none = self.emitter.unary(Unary::Not, any);
        let Path { guard, slots } = self.emitter.leave();
        let mut chosen = Value::FALSE;
        for (case, matched) in cases.iter().zip(matches) {
            self.emitter.active = guard;
            chosen = self.emitter.binary(Binary::Either, chosen, matched.unwrap_or(none));
            if !case.fall_through {
                self.emitter.active =
                    self.emitter.narrow(guard, std::mem::replace(&mut chosen, Value::FALSE));
                self.emitter.slots.clone_from(&slots);
                self.block(&case.body)?;
                self.emitter.jump(TargetKind::Break);
            }
        }
        Ok(())
    }

    fn call(
        &mut self,
        function: Handle<naga::Function>,
        arguments: Vec<Operand>,
    ) -> Result<Vec<Value>> {
        let name = self.code.module.functions[function].name.as_deref().unwrap_or_default();
        let words = || -> Vec<Value> {
            let words = arguments.iter().filter_map(|argument| match argument {
                Operand::Words(words) => Some(words),
                _ => None,
            });
            words.flatten().copied().collect()
        };
        match &mut self.model {
            Some(model) if model.program.source.is_builtin(name) => {
                let result =
                    self.emitter.as_library(|emitter| model.host.call(emitter, name, &words()));
                result.map_err(|error| self.placed(error))
            }
            None if name.starts_with("intrinsic_") => Ok(self.emitter.intrinsic(name, &words())),
            _ => self.child().inline(function, arguments),
        }
    }
}
