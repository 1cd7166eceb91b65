//! A plan with its kernels compiled and loaded.

#![allow(unsafe_code, reason = "loads a library")]

use std::path::Path;
use std::sync::Arc;

use libloading::Library;
use myriad_kernel::ir::ColumnId;
use myriad_kernel::{Code, Error, Result};
use myriad_world::join::{Join, with_joins};
use myriad_world::plan::Plan;
use myriad_world::trace::Tracer;
use tempfile::TempDir;

use crate::cache::Cache;
use crate::compiler::Compiler;
use crate::generate::{PassFunctions, Signature, generate};
use crate::prelude::abi::Entry;

pub struct Program {
    /// The plan, with kernels that expect the `joins`.
    pub plan: Plan,
    pub tracer: Option<Tracer>,
    pub joins: Vec<Join>,
    /// For each of [`Plan::steps`] that is a pass, its functions.
    passes: Vec<Option<PassFunctions<Function>>>,
    /// Keeps the entries valid.
    _library: Library,
}

/// A compiled kernel. It is valid for as long as its [`Program`] is.
pub struct Function {
    pub signature: Signature,
    pub entry: Entry,
}

impl Program {
    /// Where the rows of the plan are worlds, `status` is the column that says which of them run.
    pub fn build(
        plan: Arc<Plan>,
        status: Option<ColumnId>,
        compiler: &Compiler,
        cache: Option<&Cache>,
    ) -> Result<Self> {
        let (plan, joins) = with_joins(&plan)?;
        let generated = generate(&plan, status, compiler.lanes())?;
        let library = obtain(&generated.source, compiler, cache)?;
        let link = |signature: Signature| {
            // SAFETY: each generated function has the type `Entry`.
            let entry = unsafe { library.get::<Entry>(signature.symbol.as_str()) };
            entry.map(|entry| Function { signature, entry: *entry }).map_err(unloadable)
        };
        let link_pass = |pass: PassFunctions<Signature>| -> Result<_> {
            let counter = pass.counter.map(link).transpose()?;
            Ok(PassFunctions { counter, kernel: link(pass.kernel)? })
        };
        let passes = generated.passes.into_iter().map(|pass| pass.map(link_pass).transpose());
        Ok(Self {
            plan,
            tracer: None,
            joins,
            passes: passes.collect::<Result<_>>()?,
            _library: library,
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

/// Loads the library of `source`, compiling it only if the cache does not have it.
fn obtain(source: &str, compiler: &Compiler, cache: Option<&Cache>) -> Result<Library> {
    let key = compiler.key(source);
    if let Some(library) = cache.and_then(|cache| load(&cache.fetch(key)?).ok()) {
        return Ok(library);
    }
    let workshop = workshop(cache)?;
    let built = compiler.compile(source, workshop.path())?;
    // Either folder may be on a file system from which nothing can run.
    let stored = cache.and_then(|cache| load(&cache.store(key, &built).ok()?).ok());
    stored.map_or_else(|| load(&built), Ok)
}

/// A private folder in which to compile.
fn workshop(cache: Option<&Cache>) -> Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("myriad-");
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let in_cache = |error| cache.map_or(Err(error), |cache| builder.tempdir_in(cache.folder()));
    builder.tempdir().or_else(in_cache).map_err(|error| {
        Error::new(Code::Io, format!("there is no folder in which to compile kernels: {error}"))
            .help("set TMPDIR or MYRIAD_CACHE to a folder that you can write to")
    })
}

fn load(path: &Path) -> Result<Library> {
    // SAFETY: the file is generated code, fresh from the compiler or checked against its digest,
    // in a folder that only this user can write to. It has no initialisers of its own.
    unsafe { Library::new(path) }.map_err(unloadable)
}

fn unloadable(error: libloading::Error) -> Error {
    let cause = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
    Error::new(Code::Compiler, format!("the compiled kernels could not be loaded: {cause}"))
        .help("set MYRIAD_CACHE to a folder from which programs may run")
}
