//! How large things may be. Past any of these the error is [`Code::Limit`].

use crate::{Code, Error, Result};

/// The bytes of a ledger's name, a topic or an idempotency key. None may be empty.
pub const NAME_BYTES: usize = 255;
/// The bytes of a fact's value or a resource's description.
pub const VALUE_BYTES: usize = 4096;
/// The bytes of a sealed proposal, with the content that it stores.
pub const PROPOSAL_BYTES: usize = 1 << 30;
/// The topics of a ledger. Each commit visits them all.
pub const TOPICS: usize = 1024;
/// The causal parents of a transaction.
pub const PARENTS: usize = 1024;

pub(crate) fn at_most(count: usize, most: usize, what: &str) -> Result<()> {
    if count <= most {
        return Ok(());
    }
    Err(Error::new(Code::Limit, format!("{count} {what} are more than the limit of {most}")))
}

pub(crate) fn check_name(name: &str, what: &str) -> Result<()> {
    if name.is_empty() {
        return Err(Error::new(Code::LedgerMalformed, format!("{what} is empty")));
    }
    at_most(name.len(), NAME_BYTES, "bytes").map_err(|error| error.within(what))
}
