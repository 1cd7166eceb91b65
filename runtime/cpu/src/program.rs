//! A plan with its kernels compiled and loaded.

use std::sync::Arc;

use libloading::Library;
use myriad_kernel::ir::ColumnId;
use myriad_kernel::{Error, Result};
use myriad_world::join::{Join, with_joins};
use myriad_world::plan::Plan;
use myriad_world::steady::steady_sorts;
use myriad_world::trace::Tracer;

use crate::generate::{Mirrored, PassFunctions, Signature, generate};
use crate::libraries::{Libraries, entry};
use crate::prelude::abi::Entry;

#[derive(Clone)]
pub struct Program {
    /// The plan, with kernels that expect the `joins`.
    pub plan: Arc<Plan>,
    pub tracer: Option<Tracer>,
    pub joins: Vec<Join>,
    /// The positions of the sorts that need not be repeated.
    pub steady_sorts: Vec<usize>,
    pub mirrors: Mirrored,
    /// For each of [`Plan::steps`] that is a pass, its functions.
    passes: Arc<[Option<PassFunctions<Function>>]>,
    /// Keeps the entries valid.
    _libraries: Vec<Arc<Library>>,
}

/// A compiled kernel. It is valid for as long as its [`Program`] is.
pub struct Function {
    pub signature: Signature,
    pub entry: Entry,
}

impl Program {
    /// Where the rows of the plan are worlds, `status` is the column that says which of them run.
    pub fn build(plan: &Plan, status: Option<ColumnId>, libraries: &Libraries) -> Result<Self> {
        let (plan, joins) = with_joins(plan)?;
        let generated = generate(&plan, status)?;
        let libraries = libraries.with(&generated.functions)?;
        let link = |signature: Signature| {
            let entry = libraries.iter().find_map(|library| entry(library, &signature.symbol));
            Result::<_>::Ok(Function {
                signature,
                entry: entry
                    .ok_or_else(|| Error::internal("a kernel is missing from its library"))?,
            })
        };
        let link_pass = |pass: PassFunctions<Signature>| -> Result<_> {
            let counter = pass.counter.map(link).transpose()?;
            Ok(PassFunctions { counter, kernel: link(pass.kernel)?, moves: pass.moves })
        };
        let passes = generated.passes.into_iter().map(|pass| pass.map(link_pass).transpose());
        Ok(Self {
            steady_sorts: steady_sorts(&plan),
            mirrors: generated.mirrors,
            plan: plan.into(),
            tracer: None,
            joins,
            passes: passes.collect::<Result<_>>()?,
            _libraries: libraries,
        })
    }

    /// The join that stands for the index at this position in [`Plan::steps`].
    pub fn join(&self, step: usize) -> Option<&Join> {
        self.joins.iter().find(|join| join.positions.contains(&step))
    }

    /// The functions of the pass at this position in [`Plan::steps`].
    pub fn functions(&self, step: usize) -> &PassFunctions<Function> {
        self.passes[step].as_ref().expect("the step is a pass")
    }
}
