//! The id of an entity.

use std::fmt;

use myriad_kernel::{Code, Error};
use serde::{Deserialize, Serialize};

/// An id that is never used twice in a world. Ids order by generation, and then by slot.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Entity {
    pub(crate) generation: u32,
    pub(crate) slot: u32,
}

impl Entity {
    /// Nobody. It is what `Entity()` is in WGSL.
    pub const NONE: Self = Self { generation: 0, slot: 0 };

    /// Its generation, and below that its slot.
    pub fn to_bits(self) -> u64 {
        u64::from(self.generation) << 32 | u64::from(self.slot)
    }

    /// The id with these bits, which may be of no entity.
    pub fn from_bits(bits: u64) -> Self {
        Self { generation: (bits >> 32) as u32, slot: bits as u32 }
    }

    /// The id in one row of the two columns. Nobody, if they are too short.
    #[inline]
    pub(crate) fn in_columns(ids: [&[u32]; 2], row: usize) -> Self {
        let [slot, generation] = ids.map(|half| half.get(row).copied().unwrap_or(0));
        Self { slot, generation }
    }

    /// Whether it can be stored in a world with so many slots, whose kernels look it up unchecked.
    #[inline]
    pub(crate) fn is_among(self, slots: u32) -> bool {
        if self.generation == 0 { self.slot == 0 } else { self.slot < slots }
    }

    #[cold]
    pub(crate) fn is_stale(self) -> Error {
        let message = match self {
            Self::NONE => "`Entity::NONE` is nobody".into(),
            _ => format!("the entity {self} is dead, or was never of this world"),
        };
        Error::new(Code::StaleEntity, message).help("ask `is_alive` first")
    }

    #[cold]
    pub(crate) fn lacks(self, component: &str) -> Error {
        let (message, help) = match self {
            Self::NONE => (
                format!("the world has no resource `{component}`"),
                "add it with `Plugin::resource`",
            ),
            _ => {
                (format!("the entity {self} has no `{component}`"), "insert it, or ask `has` first")
            }
        };
        Error::new(Code::MissingComponent, message).help(help)
    }
}

/// Its slot, `v`, and its generation.
impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.slot, self.generation)
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
