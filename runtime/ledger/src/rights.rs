//! What an actor may do in a topic.

use crate::Standing;

/// Something that an actor may be allowed in one topic. The founder is allowed all, everywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Right {
    /// Assert actual facts.
    Assert,
    /// Assert predicted facts.
    Predict,
    /// Assert simulated facts.
    Simulate,
    /// Retract facts of a standing that it may also assert.
    Retract,
    /// Make resources.
    Mint,
    /// Spend resources.
    Spend,
    /// Add to the content store.
    Store,
    /// Take the fence, and so shut all other writers out.
    Fence,
    /// Give and take away the rights that it has itself.
    Grant,
    /// Bring the facts back to an earlier root.
    RollBack,
}

impl Right {
    /// Each, in the order of its bit.
    pub const ALL: [Self; 10] = [
        Self::Assert,
        Self::Predict,
        Self::Simulate,
        Self::Retract,
        Self::Mint,
        Self::Spend,
        Self::Store,
        Self::Fence,
        Self::Grant,
        Self::RollBack,
    ];

    pub(crate) fn to_claim(standing: Standing) -> Self {
        [Self::Assert, Self::Predict, Self::Simulate][standing as usize]
    }
}

/// A set of rights, a bit for each.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Rights(pub u32);

impl Rights {
    pub const ALL: Self = Self((1 << Right::ALL.len()) - 1);

    pub fn of(rights: &[Right]) -> Self {
        Self(rights.iter().fold(0, |bits, right| bits | 1 << *right as u32))
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn has(self, right: Right) -> bool {
        self.0 >> right as u32 & 1 == 1
    }

    pub fn first_missing(self, needed: Self) -> Option<Right> {
        Right::ALL.into_iter().find(|right| needed.has(*right) && !self.has(*right))
    }
}
