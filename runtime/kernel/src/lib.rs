//! Myriad's compiler. naga parses and validates a model's WGSL; one lowering turns it into a
//! small scalar IR; back ends print that IR as WGSL or Rust, or interpret it.

mod error;
mod front;
mod hostile;
mod interpret;
pub mod ir;
mod location;
pub mod loops;
mod lower;
pub mod passes;
pub mod print;
mod scalar;

pub use error::{Error, Result, closest_name};
pub use front::{
    Declaration, Field, Function, Layout, Parameter, Program, Source, is_reserved, is_within,
    library_exports, outline, share_structs, with_deep_stack,
};
pub use interpret::{Fault, Interpreter, Machine};
pub use location::{Location, SourceFile};
pub use lower::{Argument, Branch, Emitter, Host, Run, Variable, Walk};
pub use myriad_codes::Code;
pub use scalar::Scalar;
