//! What a model declares: its files, read and checked.

pub(crate) mod bookkeeping;
pub(crate) mod builtins;
pub(crate) mod components;
pub(crate) mod declarations;
pub(crate) mod faults;
mod files;
pub(crate) mod grid;
mod includes;
pub(crate) mod inputs;
pub(crate) mod manifest;
mod merge;
pub(crate) mod migration;
mod names;
pub(crate) mod network;
pub(crate) mod offers;
mod optional;
pub(crate) mod order;
mod parameters;
pub(crate) mod policy;
mod recipes;
pub(crate) mod schema;
pub(crate) mod space;
mod starts;
pub(crate) mod tolerances;
mod toml_errors;
pub(crate) mod totals;
pub(crate) mod usage;
pub(crate) mod values;
pub(crate) mod view;

pub use files::{ModelFiles, read_text as read_source};
pub use inputs::InputFile;
pub(crate) use names::is_identifier;
pub use parameters::Parameters;
pub(crate) use parameters::Quantity;
pub use starts::{MOST_WORLDS, Start, Starts};
pub use toml_errors::toml_error;
