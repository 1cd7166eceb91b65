//! What a commit leaves with its caller.

use crate::digest::Domain;
use crate::wire::Reader;
use crate::{Head, Result, Root, TransactionId};

/// Says that a transaction was committed. It counts only if [`crate::Ledger::verify`] finds it in
/// the log, bit for bit, so there is no secret to steal and nothing to gain by making one up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Receipt {
    sequence: u64,
    transaction: TransactionId,
    root: Root,
    head: Head,
}

impl Receipt {
    /// The length of its byte form.
    pub const BYTES: usize = 104;

    pub(crate) fn following(
        previous: Head,
        sequence: u64,
        transaction: TransactionId,
        root: Root,
    ) -> Self {
        let bytes = [&previous.0[..], &sequence.to_le_bytes(), &transaction.0, &root.0].concat();
        Self { sequence, transaction, root, head: Head(Domain::HEAD.hash(&bytes)) }
    }

    /// Its place in the log, from 1.
    pub fn sequence(&self) -> u64 {
        self.sequence
    }

    /// What was committed.
    pub fn transaction(&self) -> TransactionId {
        self.transaction
    }

    /// The facts that held afterwards.
    pub fn root(&self) -> Root {
        self.root
    }

    /// The history up to and with this commit.
    pub fn head(&self) -> Head {
        self.head
    }

    /// Its byte form.
    pub fn to_bytes(&self) -> [u8; Self::BYTES] {
        let parts =
            [&self.sequence.to_le_bytes()[..], &self.transaction.0, &self.root.0, &self.head.0];
        parts.concat().try_into().expect("the parts have fixed lengths")
    }

    /// Reads the byte form. That does not make it genuine.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut reader = Reader(bytes);
        let receipt = Self::read(&mut reader)?;
        reader.finish().map(|()| receipt)
    }

    pub(crate) fn read(reader: &mut Reader) -> Result<Self> {
        Ok(Self {
            sequence: reader.long()?,
            transaction: TransactionId(reader.array()?),
            root: Root(reader.array()?),
            head: Head(reader.array()?),
        })
    }
}
