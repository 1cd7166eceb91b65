//! Myriad's compiler. naga parses and validates a model's WGSL; one lowering turns it into a
//! small scalar IR; back ends print that IR as WGSL or Rust, or interpret it.

mod error;
mod front;
mod hostile;
mod interpret;
pub mod ir;
pub mod loops;
mod lower;
pub mod passes;
pub mod print;

pub use error::{Code, Error, Location, Result, SourceFile, closest_name};
pub use front::{
    Declaration, Field, Function, Layout, Parameter, Program, Scalar, Source, is_reserved,
    library_exports, outline, share_structs, with_deep_stack,
};
pub use interpret::{Fault, Interpreter, Machine};
pub use lower::{Argument, Branch, Emitter, Host, Run, Variable, Walk};
