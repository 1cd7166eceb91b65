//! Control flow without branches: paths split under guards, and join in selects.

use super::{Emitter, Frame};
use crate::Result;
use crate::ir::Value;

/// The rows that reach a point by one route, and what their variables hold.
#[derive(Clone)]
pub(super) struct Path {
    pub guard: Value,
    pub slots: Vec<Value>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TargetKind {
    Return,
    Break,
    Continue,
}

/// A point that jumps lead to, with the paths that have jumped so far.
pub(super) struct Target {
    pub kind: TargetKind,
    pub paths: Vec<Path>,
}

/// The state at the start of a construct, from which its end is worked out.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub guard: Value,
    jumps: usize,
}

/// Code that only some rows run, which [`Emitter::close_branch`] ends.
pub struct Branch {
    entry: Entry,
    passed_by: Path,
}

impl Emitter {
    /// Makes what follows run only where `condition` holds. Unlike [`crate::ir::Builder::when`],
    /// variables keep their values elsewhere.
    pub fn open_branch(&mut self, condition: Value) -> Branch {
        let entry = self.entry();
        let (taken, passed) = self.split(condition);
        self.active = taken;
        Branch { entry, passed_by: Path { guard: passed, slots: self.slots.clone() } }
    }

    /// Goes on with all the rows that came to the branch. Variables declared within it are gone.
    pub fn close_branch(&mut self, branch: Branch) {
        self.slots.truncate(branch.passed_by.slots.len());
        let taken = self.leave();
        self.join(vec![taken, branch.passed_by], branch.entry);
    }

    pub(super) fn entry(&self) -> Entry {
        Entry { guard: self.active, jumps: self.pending_jumps() }
    }

    fn pending_jumps(&self) -> usize {
        self.targets.iter().map(|target| target.paths.len()).sum()
    }

    /// Takes the current path, which leaves no row active.
    pub(super) fn leave(&mut self) -> Path {
        Path {
            guard: std::mem::replace(&mut self.builder.active, Value::FALSE),
            slots: self.slots.clone(),
        }
    }

    /// The innermost target of a kind.
    pub(super) fn target(&mut self, kind: TargetKind) -> &mut Vec<Path> {
        let target = self.targets.iter_mut().rev().find(|target| target.kind == kind);
        &mut target.expect("naga checks that each jump has a target").paths
    }

    pub(super) fn jump(&mut self, kind: TargetKind) {
        let path = self.leave();
        if path.guard != Value::FALSE {
            self.target(kind).push(path);
        }
    }

    /// Jumps where `condition` holds, and goes on elsewhere.
    pub(super) fn jump_if(&mut self, condition: Value, kind: TargetKind) {
        let (taken, passed) = self.split(condition);
        self.active = taken;
        self.jump(kind);
        self.active = passed;
    }

    /// The guards of the active rows for which `condition` holds, and of the others.
    pub(super) fn split(&mut self, condition: Value) -> (Value, Value) {
        let active = self.active;
        let opposite = self.unary(crate::ir::Unary::Not, condition);
        (self.narrow(active, condition), self.narrow(active, opposite))
    }

    /// Continues with the rows of all `paths`, which began together at `entry`.
    pub(super) fn join(&mut self, mut paths: Vec<Path>, entry: Entry) {
        paths.retain(|path| path.guard != Value::FALSE);
        self.active = if self.pending_jumps() == entry.jumps && !paths.is_empty() {
            entry.guard
        } else {
            paths
                .iter()
                .fold(Value::FALSE, |guard, path| self.unite(guard, path.guard, entry.guard))
        };
        self.choose_slots(paths);
    }

    /// Gives each variable the value that it has on whichever of `paths` a row took.
    pub(super) fn choose_slots(&mut self, mut paths: Vec<Path>) {
        let Some(last) = paths.pop() else { return };
        for slot in 0..self.slots.len() {
            let earlier = paths.iter().rev();
            self.slots[slot] =
                earlier.fold(last.slots[slot], |rest, path| match path.slots[slot] {
                    own if own == rest => rest,
                    own => self.builder.select(path.guard, own, rest),
                });
        }
    }
}

impl Frame<'_, '_> {
    /// Lowers `body`, and returns the paths that jumped to `kind` within it.
    pub(super) fn catching(
        &mut self,
        kind: TargetKind,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Vec<Path>> {
        self.emitter.targets.push(Target { kind, paths: Vec::new() });
        body(self)?;
        Ok(self.emitter.targets.pop().expect("pushed above").paths)
    }

    /// Lowers `body`, at whose end the jumps to `kind` rejoin.
    pub(super) fn joining(
        &mut self,
        kind: TargetKind,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let entry = self.emitter.entry();
        let mut paths = self.catching(kind, body)?;
        if !paths.is_empty() {
            paths.push(self.emitter.leave());
            self.emitter.join(paths, entry);
        }
        Ok(())
    }
}
