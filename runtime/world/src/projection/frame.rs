//! What a projection sends, as plain data for any of serde's formats.

use myriad_kernel::Scalar;
use serde::{Deserialize, Serialize};

use crate::Visibility;

pub(super) const FORMAT: u32 = 1;
/// The table of all entities, whatever their kinds. No grid can have its name.
pub const ENTITIES: &str = "(entities)";
/// The channel of the components that name none.
pub const STATE_CHANNEL: &str = "state";

/// An entity's slot and generation, which never repeat; or the number of a cell or other row, and 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Id(pub u32, pub u32);

/// A full state, or the changes since the frame before.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    /// It is 0 in a full frame, and one more in each delta.
    pub sequence: u64,
    /// How many ticks have run.
    pub tick: u32,
    /// Only a full frame has one.
    pub schema: Option<Schema>,
    /// The components that this frame does not bring up to date.
    pub held_back: Vec<String>,
    /// The tables that have changed.
    pub tables: Vec<Delta>,
}

/// What an audience is shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    /// The version of this format.
    pub format: u32,
    /// Whom it is for.
    pub audience: Visibility,
    /// The entities, the resources as `world`, each grid and each sort of content.
    pub tables: Vec<Table>,
    /// The names of the components that it may not see.
    pub undisclosed: Vec<String>,
}

/// Rows that have one sort of id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// Its name.
    pub name: String,
    /// By name. A kind or a tag is one without fields.
    pub components: Vec<Component>,
}

/// A component that is shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Component {
    /// Its name.
    pub name: String,
    /// The channels that carry it.
    pub channels: Vec<String>,
    /// Whether it is only for show, and so no part of the world's state.
    pub is_inferred: bool,
    /// The path and the type of each scalar.
    pub fields: Vec<(String, String)>,
}

/// What has changed in one table. Ids ascend.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Delta {
    /// The table.
    pub table: String,
    /// The rows that are gone.
    pub died: Vec<Id>,
    /// The rows that are new.
    pub born: Vec<Id>,
    /// The components that have changed.
    pub updates: Vec<Update>,
}

/// What has changed in one component. Ids ascend.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Update {
    /// The component.
    pub component: String,
    /// The channel that carries this.
    pub channel: String,
    /// How many updates it has had, with this one.
    pub generation: u64,
    /// The rows that have lost it.
    pub removed: Vec<Id>,
    /// The rows that have gained it, or in which its bits have changed.
    pub ids: Vec<Id>,
    /// For each field, its value in each of those.
    pub fields: Vec<Values>,
}

macro_rules! values {
    ($($(#[$doc:meta])* $name:ident($type:ty): |$from:ident| $read:expr, |$to:ident| $write:expr;)*) => {
        /// One scalar.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Value {
            $($(#[$doc])* $name($type),)*
        }

        /// One scalar in each of some rows.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "lowercase")]
        pub enum Values {
            $($(#[$doc])* $name(Vec<$type>),)*
        }

        impl Value {
            pub(super) fn of(scalar: Scalar, words: [u32; 2]) -> Self {
                match (scalar, words) {
                    $((Scalar::$name, $from) => Self::$name($read),)*
                }
            }
        }

        impl Values {
            pub(super) fn of(scalar: Scalar, rows: impl Iterator<Item = [u32; 2]>) -> Self {
                match scalar {
                    $(Scalar::$name => Self::$name(rows.map(|$from| $read).collect()),)*
                }
            }

            /// Their type, and the words of each. Where one word serves, the second is 0.
            pub(super) fn words(&self) -> (Scalar, Vec<[u32; 2]>) {
                match self {
                    $(Self::$name(all) => (Scalar::$name, all.iter().map(|&$to| $write).collect()),)*
                }
            }
        }
    };
}

values! {
    /// `bool`.
    Bool(bool): |words| words[0] != 0, |own| [own.into(), 0];
    /// `u32`.
    U32(u32): |words| words[0], |own| [own, 0];
    /// `i32`.
    I32(i32): |words| words[0].cast_signed(), |own| [own.cast_unsigned(), 0];
    /// `f32`.
    F32(f32): |words| f32::from_bits(words[0]), |own| [own.to_bits(), 0];
    /// `Entity`.
    Entity(Id): |words| Id(words[0], words[1]), |own| [own.0, own.1];
    /// `Fixed`, in units of 2^-32.
    Fixed(i64): |words| i64::from(words[1].cast_signed()) << 32 | i64::from(words[0]), |own| [own as u32, (own >> 32) as u32];
}
