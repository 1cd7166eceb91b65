//! Facts, single-spend resources and content, changed only by checked transactions. Nothing here
//! knows of worlds. `docs/ledger.md` is the manual.

mod admission;
mod commit;
mod digest;
mod draft;
mod effect;
mod error;
mod fact;
mod history;
mod ledger;
pub mod limits;
mod proposal;
mod receipt;
mod rights;
mod saving;
mod topic;
mod transaction;
mod tree;
mod wire;

pub use commit::Step;
pub use digest::{Actor, ContentId, EffectDigest, Head, Root, TransactionId};
pub use draft::Draft;
pub use error::{Code, Error, Result};
pub use fact::{Change, Fact, Standing};
pub use ledger::{Entry, Ledger};
pub use proposal::Proposal;
pub use receipt::Receipt;
pub use rights::Right;
pub use topic::{Fence, Resource};
pub use transaction::{Key, Terms, Transaction};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/ledger.md")]
struct Manual;
