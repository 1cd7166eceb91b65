//! Why the ledger refused something.

use std::fmt;

pub use myriad_codes::Code;

/// A result whose error is the ledger's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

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
        Self::new(Code::LedgerMalformed, message)
    }

    pub(crate) fn within(self, place: &str) -> Self {
        Self::new(self.code, format!("in {place}, {}", self.message))
    }

    /// The stable code.
    pub fn code(&self) -> Code {
        self.code
    }

    /// What to do about it.
    pub fn remedy(&self) -> &'static str {
        match self.code {
            Code::LedgerMalformed => "build it with `Draft`, and pass its bytes on unchanged",
            Code::Limit => "split the work, and keep large values in the content store",
            Code::LedgerUnbound => "sign the terms that this ledger gives for this proposal",
            Code::LedgerReplay => "`Ledger::receipt_for` has its receipt",
            Code::LedgerKeyReused => "give each transaction a key of its own",
            Code::LedgerParent => "commit the parent first",
            Code::LedgerCapability => "have the founder grant it",
            Code::LedgerFence => "stop writing, or read the topic again and take its fence",
            Code::LedgerResource => "mint each serial once, before it is spent",
            Code::LedgerDoubleSpend => "spend another",
            Code::LedgerConflict => {
                "read the facts again; to change one, retract its value and assert the new one"
            }
            Code::LedgerRollback => "ask `Ledger::rollback` again, with the root of a receipt",
            Code::LedgerReceipt => "use the receipt that the commit returned",
            Code::LedgerCancelled => "nothing has changed, so it can be committed again",
            Code::Snapshot => "use another copy",
            Code::SnapshotFormat => "use a newer release",
            _ => "see the message",
        }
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
        write!(f, "{}: {}; help: {}", self.code, self.message, self.remedy())
    }
}

impl std::error::Error for Error {}

#[cfg(feature = "kernel")]
impl From<Error> for myriad_kernel::Error {
    fn from(error: Error) -> Self {
        Self::new(error.code, error.message()).help(error.remedy())
    }
}
