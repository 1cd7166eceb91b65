//! Facts, single-spend resources and content, changed only by checked transactions. Nothing here
//! knows of worlds. `docs/ledger.md` is the manual.
//!
//! ```
//! use myriad_ledger::{Code, Draft, Fact, Key, Ledger, Standing};
//!
//! let warden = Key::from_secret(b"the warden's secret");
//! let mut ledger = Ledger::new("meadow", warden.actor())?;
//!
//! let proposal = Draft::new().assert(Fact::actual("owner", 7, b"Ada")).seal()?;
//! let transaction = warden.sign(ledger.terms("sale 1", &proposal))?;
//! let receipt = ledger.commit(&transaction, &proposal)?;
//!
//! assert_eq!(ledger.fact("owner", Standing::Actual, 7), Some(&b"Ada"[..]));
//! assert_eq!(ledger.commit(&transaction, &proposal).unwrap_err().code(), Code::Replay);
//! Ledger::from_bytes(&ledger.to_bytes())?.verify(&receipt)?;
//! # Ok::<(), myriad_ledger::Error>(())
//! ```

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
