//! What a barrier did with the commands that it was given.

use std::fmt;
use std::sync::Arc;

use myriad_kernel::{Code, Error};

use super::Entity;

/// Stands for all that an entity has. It changes when any canonical component of it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Revision(pub(crate) [u8; 16]);

/// Names a command within its barrier.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CommandId {
    /// The system, hook or observer that issued it, or the source that its list was given.
    pub source: Arc<str>,
    /// Its position in that list, from 0.
    pub sequence: usize,
}

/// Why a command was not applied.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// Its entity was dead, or had moved on from the expected revision, when the barrier began.
    Stale,
    /// Its key has been used, or it despawns an entity for the second time.
    Duplicate,
    /// Another command of this barrier despawns its entity, or has changed it from the expected revision.
    Conflict,
    /// Its entity lacks this component.
    Missing(String),
    /// Its condition on this component does not hold.
    Precondition(String),
    /// A validator refused the value, for this reason.
    Invalid(String),
}

/// A command that was not applied. It has changed nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejection {
    /// The command.
    pub command: CommandId,
    /// What it was about, if anything.
    pub entity: Entity,
    /// Why.
    pub refusal: Refusal,
}

/// What one barrier did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Receipt {
    /// The tick that it was in, or before.
    pub tick: u32,
    /// How many commands were applied, with those of hooks and observers.
    pub applied: usize,
    /// For each spawn that it was given, in order, the entity; or nobody, if it was rejected.
    pub spawned: Vec<Entity>,
    /// How many entities died.
    pub despawned: usize,
    /// How many rows moved. None moves twice.
    pub moves: usize,
    /// The commands that were not applied, in order.
    pub rejected: Vec<Rejection>,
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (CommandId { source, sequence }, entity) = (&self.command, self.entity);
        write!(f, "command {sequence} of `{source}` was rejected: ")?;
        match &self.refusal {
            Refusal::Stale => write!(f, "{entity} is dead or has changed"),
            Refusal::Duplicate => write!(f, "it has been applied before"),
            Refusal::Conflict => write!(f, "another command has despawned or changed {entity}"),
            Refusal::Missing(component) => write!(f, "{entity} has no `{component}`"),
            Refusal::Precondition(component) => {
                write!(f, "its condition on `{component}` does not hold")
            }
            Refusal::Invalid(why) => f.write_str(why),
        }
    }
}

impl Rejection {
    /// The error of a call that was this one command.
    pub(crate) fn to_error(&self) -> Error {
        match &self.refusal {
            Refusal::Missing(component) => self.entity.lacks(component),
            Refusal::Invalid(why) => {
                Error::new(Code::InvalidValue, why).help("nothing was written")
            }
            _ => self.entity.is_stale(),
        }
    }
}
