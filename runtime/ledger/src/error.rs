//! Why the ledger refused something.

use std::fmt;

/// A result whose error is the ledger's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

myriad_codes::codes! {
    /// What kind of refusal it is.
    Code;

    Malformed = "E_LEDGER_MALFORMED": "A proposal, a name or a receipt is not well formed."
        => "build it with `Draft`, and pass its bytes on unchanged",
    Limit = "E_LIMIT": "Something is past a stated limit."
        => "split the work, and keep large values in the content store",
    Unbound = "E_LEDGER_UNBOUND": "A transaction was signed for other effects, or another ledger."
        => "sign the terms that this ledger gives for this proposal",
    Replay = "E_LEDGER_REPLAY": "A transaction has been committed before."
        => "`Ledger::receipt_for` has its receipt",
    KeyReused = "E_LEDGER_KEY_REUSED": "An idempotency key has served another transaction."
        => "give each transaction a key of its own",
    Parent = "E_LEDGER_PARENT": "A causal parent has not been committed."
        => "commit the parent first",
    Capability = "E_LEDGER_CAPABILITY": "An actor lacks a right."
        => "have the founder grant it",
    Fence = "E_LEDGER_FENCE": "A fencing token is stale, or another actor's."
        => "stop writing, or read the topic again and take its fence",
    Resource = "E_LEDGER_RESOURCE": "A resource is minted twice, or spent without being minted."
        => "mint each serial once, before it is spent",
    DoubleSpend = "E_LEDGER_DOUBLE_SPEND": "A resource is spent twice."
        => "spend another",
    Conflict = "E_LEDGER_CONFLICT": "Effects contradict the facts, or one another."
        => "read the facts again; to change one, retract its value and assert the new one",
    Rollback = "E_LEDGER_ROLLBACK": "A rollback does not lead to an earlier root."
        => "ask `Ledger::rollback` again, with the root of a receipt",
    Receipt = "E_LEDGER_RECEIPT": "A receipt is not one that this ledger issued."
        => "use the receipt that the commit returned",
    Cancelled = "E_LEDGER_CANCELLED": "The caller stopped a commit."
        => "nothing has changed, so it can be committed again",
    Damaged = "E_SNAPSHOT": "Bytes are not a ledger, or are damaged."
        => "use another copy",
    Format = "E_SNAPSHOT_FORMAT": "A ledger is in a newer format than this release reads."
        => "use a newer release",
}

/// A refusal. Whatever was refused has changed nothing.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    code: Code,
    message: String,
}

impl Error {
    /// An error that says what is wrong.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub(crate) fn malformed(message: impl Into<String>) -> Self {
        Self::new(Code::Malformed, message)
    }

    pub(crate) fn within(self, place: &str) -> Self {
        Self::new(self.code, format!("in {place}, {}", self.message))
    }

    /// The stable code.
    pub fn code(&self) -> Code {
        self.code
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// `unwrap` and `main` print this form, so it holds everything.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}; help: {}", self.code, self.message, self.code.remedy())
    }
}

impl std::error::Error for Error {}

#[cfg(feature = "kernel")]
impl From<Error> for myriad_kernel::Error {
    fn from(Error { code, message }: Error) -> Self {
        let same = myriad_kernel::Code::ALL.iter().find(|own| own.as_str() == code.as_str());
        Self::new(*same.expect("the runtime has every code"), message).help(code.remedy())
    }
}
