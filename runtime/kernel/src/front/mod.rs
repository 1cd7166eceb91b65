//! From a model's WGSL files to a validated naga module, with errors at the user's own lines.

mod constants;
mod explain;
mod layout;
mod library;
mod outline;
mod program;
mod shared;
mod source;
mod tokens;

pub(crate) use constants::{OPAQUE_FIXED_ONE, OPAQUE_ONE};
pub use layout::{Field, Layout, is_within};
pub(crate) use layout::{Numeric, Words};
pub(crate) use library::library;
pub use library::library_exports;
pub use outline::{Declaration, outline};
pub(crate) use program::Validated;
pub use program::{Function, Parameter, Program};
pub use shared::share_structs;
pub use source::Source;

/// Whether WGSL keeps a word for itself.
pub fn is_reserved(word: &str) -> bool {
    naga::keywords::wgsl::RESERVED.contains(&word)
}

/// Enough for the deepest nesting that the limits on a model allow. Untouched pages cost nothing.
const COMPILER_STACK_BYTES: usize = 256 << 20;

/// Runs `compile` on a stack that is deep enough for parsing and lowering, which both recurse.
pub fn with_deep_stack<T: Send>(compile: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(COMPILER_STACK_BYTES);
        let running = thread.spawn_scoped(scope, compile).expect("the system can start a thread");
        running.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
