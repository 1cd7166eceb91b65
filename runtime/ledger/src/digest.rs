//! Hashes. Each purpose has its own key and its own type, so that none can pass for another.

use std::fmt;

/// A key for BLAKE3's keyed mode.
pub(crate) struct Domain([u8; 32]);

impl Domain {
    pub const LEAF: Self = Self::named("myriad ledger 1 leaf");
    pub const BRANCH: Self = Self::named("myriad ledger 1 branch");
    pub const ROOT: Self = Self::named("myriad ledger 1 root");
    pub const ACTOR: Self = Self::named("myriad ledger 1 actor");
    pub const EFFECTS: Self = Self::named("myriad ledger 1 effects");
    pub const TRANSACTION: Self = Self::named("myriad ledger 1 transaction");
    pub const ORIGIN: Self = Self::named("myriad ledger 1 origin");
    pub const HEAD: Self = Self::named("myriad ledger 1 head");

    const fn named(name: &str) -> Self {
        let mut key = [0; 32];
        key.split_at_mut(name.len()).0.copy_from_slice(name.as_bytes());
        Self(key)
    }

    pub fn hash(&self, bytes: &[u8]) -> [u8; 32] {
        blake3::keyed_hash(&self.0, bytes).into()
    }
}

macro_rules! digests {
    ($($name:ident: $meaning:literal,)*) => {$(
        #[doc = $meaning]
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub [u8; 32]);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&blake3::Hash::from(self.0).to_hex())
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({self})", stringify!($name))
            }
        }
    )*};
}

digests! {
    Root: "Stands for the facts that hold, whatever order they came in.",
    Head: "Stands for a ledger's whole history, in order.",
    Actor: "The public name of whoever has a [`crate::Key`]. It gives no power.",
    ContentId: "Names content by its plain BLAKE3 hash.",
    EffectDigest: "Stands for all that a proposal would do.",
    TransactionId: "Stands for a transaction's actor and terms, and so for its effects and ancestors.",
}

impl ContentId {
    /// The id that these bytes have, or would have, in a store.
    pub fn of(content: &[u8]) -> Self {
        Self(blake3::hash(content).into())
    }
}
