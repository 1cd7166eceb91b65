//! Finds or builds the libraries that hold some generated functions.

#![allow(unsafe_code, reason = "loads a library")]

use std::collections::{HashSet, VecDeque};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use libloading::Library;
use myriad_kernel::{Code, Error, Result};
use rayon::prelude::*;
use tempfile::TempDir;

use crate::cache::Cache;
use crate::compiler::Compiler;
use crate::generate::{Text, library_source};
use crate::prelude::abi::Entry;

/// A library takes functions until it has this much text. Threads then compile several at once, and
/// each still takes much longer than `rustc` does to start.
const BYTES_PER_LIBRARY: usize = 96 << 10;
/// So many stay loaded, for the next version of a model to take functions from.
const MOST_RECENT: usize = 64;

#[derive(Debug)]
pub struct Libraries {
    pub compiler: Compiler,
    cache: Option<Cache>,
    recent: Mutex<VecDeque<Arc<Library>>>,
    /// How many functions `rustc` has been given.
    compiled: Mutex<usize>,
}

/// A function of a library, which stays valid for as long as that is loaded.
pub fn entry(library: &Library, symbol: &str) -> Option<Entry> {
    // SAFETY: each generated function has the type `Entry`.
    unsafe { library.get::<Entry>(symbol) }.ok().map(|entry| *entry)
}

impl Libraries {
    pub fn new(compiler: Compiler, cache: Option<Cache>) -> Self {
        Self { compiler, cache, recent: Mutex::default(), compiled: Mutex::default() }
    }

    pub fn compiled(&self) -> usize {
        *self.compiled.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Libraries that have all of `functions`. It compiles only those that neither the cache nor a
    /// recent library has.
    pub fn with(&self, functions: &[Text]) -> Result<Vec<Arc<Library>>> {
        let recent = || self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut seen, known) = (HashSet::new(), recent().clone());
        let distinct = functions.iter().filter(|own| seen.insert(&own.symbol));
        let (mut found, mut missing) = (Vec::new(), Vec::new());
        for group in groups(distinct) {
            if let Some(library) = self.fetch(&group) {
                found.push(Arc::new(library));
                continue;
            }
            for function in group {
                match known.iter().find(|library| entry(library, &function.symbol).is_some()) {
                    Some(library) if found.iter().any(|own| Arc::ptr_eq(own, library)) => {}
                    Some(library) => found.push(library.clone()),
                    None => missing.push(function),
                }
            }
        }
        let built = groups(missing)
            .into_par_iter()
            .map(|group| self.fetch(&group).map_or_else(|| self.build(&group), Ok));
        found.extend(built.collect::<Result<Vec<_>>>()?.into_iter().map(Arc::new));
        let mut recent = recent();
        recent.retain(|old| !found.iter().any(|own| Arc::ptr_eq(own, old)));
        found.iter().for_each(|library| recent.push_front(library.clone()));
        recent.truncate(MOST_RECENT);
        Ok(found)
    }

    fn fetch(&self, functions: &[&Text]) -> Option<Library> {
        let key = self.compiler.key(&library_source(functions, self.compiler.lanes()));
        load(&self.cache.as_ref()?.fetch(key)?).ok()
    }

    fn build(&self, functions: &[&Text]) -> Result<Library> {
        let (source, cache) =
            (library_source(functions, self.compiler.lanes()), self.cache.as_ref());
        let workshop = workshop(cache)?;
        let built = self.compiler.compile(&source, workshop.path())?;
        *self.compiled.lock().unwrap_or_else(PoisonError::into_inner) += functions.len();
        // Either folder may be on a file system from which nothing can run.
        let stored = cache
            .and_then(|cache| load(&cache.store(self.compiler.key(&source), &built).ok()?).ok());
        stored.map_or_else(|| load(&built), Ok)
    }
}

fn groups<'t>(functions: impl IntoIterator<Item = &'t Text>) -> Vec<Vec<&'t Text>> {
    let (mut groups, mut bytes) = (Vec::<Vec<_>>::new(), 0);
    for function in functions {
        bytes += function.body.len();
        match groups.last_mut().filter(|_| bytes <= BYTES_PER_LIBRARY) {
            Some(last) => last.push(function),
            None => {
                groups.push(vec![function]);
                bytes = function.body.len();
            }
        }
    }
    groups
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
