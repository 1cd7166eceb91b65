//! The contracts of the recipe kernel, through its public API.

mod compiling;
mod digests;
mod properties;
mod refusals;
mod support;
