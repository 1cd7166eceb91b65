//! Read-only views of a world for a renderer, an inspector or a peer: a full state, and then what
//! changes. `docs/projections.md` is the manual.
//!
//! A [`Projector`] makes [`Frame`]s, and a [`Replica`] puts them together. A frame is made from what
//! its audience may see and nothing else, so no byte of it depends on anything hidden.

mod frame;
mod projector;
mod replica;

pub use frame::{
    Component, Delta, ENTITIES, Frame, Id, STATE_CHANNEL, Schema, Table, Update, Value, Values,
};
pub use projector::Projector;
pub use replica::{Reading, Replica};
