//! Transformations of whole kernels. None changes what a kernel computes.

mod copier;
mod harden;
mod shortlist;

use std::collections::BTreeMap;

use copier::{Copier, FIRST_COPIED};
pub use harden::harden;
pub use shortlist::shortlist;

use crate::ir::{Bound, ColumnId, Kernel, Op, Value};
use crate::{Emitter, Result};

/// Copies `kernel` into `emitter`. `rewrite` is as in [`Copier::copy`].
fn replay(
    kernel: &Kernel,
    emitter: &mut Emitter,
    mut rewrite: impl FnMut(&mut Emitter, &Op) -> Result<Option<Value>>,
) -> Result<()> {
    let mut copier = Copier::new(kernel, emitter);
    for (value, _) in kernel.iter().skip(FIRST_COPIED) {
        copier.copy(emitter, value, &mut rewrite)?;
    }
    emitter.active = Value::TRUE;
    Ok(())
}

/// A copy of `kernel` in which `rewrite` may give any operation's value in its own way.
pub fn rewritten(
    kernel: &Kernel,
    rewrite: impl FnMut(&mut Emitter, &Op) -> Result<Option<Value>>,
) -> Result<Kernel> {
    let mut emitter = Emitter::new(kernel.profile);
    replay(kernel, &mut emitter, rewrite)?;
    Ok(emitter.finish())
}

/// Takes out the stores to some columns, and all that only they needed.
pub fn drop_stores(kernel: &mut Kernel, drops: impl Fn(ColumnId) -> bool) -> Result<()> {
    let is_dropped = |op: &Op| matches!(*op, Op::Store { column, .. } if drops(column));
    if kernel.ops().any(is_dropped) {
        *kernel = rewritten(kernel, |_, op| Ok(is_dropped(op).then_some(Value::FALSE)))?;
    }
    Ok(())
}

/// Replaces each maths function with the library's polynomial.
pub fn expand(kernel: &Kernel) -> Result<Kernel> {
    rewritten(kernel, |emitter, op| match *op {
        Op::Math(math, a, b) => emitter
            .call_scalar(&format!("strict_{}", math.name()), &[a, b][..math.arity()])
            .map(Some),
        _ => Ok(None),
    })
}

/// One kernel that does to a row what `kernels` would, in turn. What one stores reaches the next
/// in a register. None of them may gather what another writes.
pub fn fuse(kernels: &[&Kernel]) -> Result<Kernel> {
    let mut emitter = Emitter::new(kernels[0].profile);
    let mut stored: BTreeMap<ColumnId, Value> = BTreeMap::new();
    for kernel in kernels {
        replay(kernel, &mut emitter, |_, op| {
            Ok(match *op {
                Op::Load(column) => stored.get(&column).copied(),
                Op::Store { column, value } => {
                    stored.insert(column, value);
                    Some(Value::FALSE)
                }
                _ => None,
            })
        })?;
    }
    for (column, value) in stored {
        emitter.emit(Op::Store { column, value });
    }
    Ok(emitter.finish())
}

/// The kernel's first run, if it needs one: it pushes an empty record wherever the kernel would
/// push to a [`Bound::Counted`] queue, and writes nothing.
pub fn counting(kernel: &Kernel) -> Result<Option<Kernel>> {
    let pushes = kernel.pushes();
    if pushes.iter().all(|(_, bound)| *bound != Bound::Counted) {
        return Ok(None);
    }
    let counter = rewritten(kernel, |emitter, op| {
        Ok(match *op {
            Op::Push { queue, .. } if pushes.contains(&(queue, Bound::Counted)) => {
                Some(emitter.emit(Op::Push { queue, record: Box::default() }))
            }
            // An endless loop is then a fault, and not a request for endless room.
            Op::Fault { .. } => None,
            _ if op.is_effect() => Some(emitter.word(0)),
            _ => None,
        })
    })?;
    Ok(Some(counter))
}
