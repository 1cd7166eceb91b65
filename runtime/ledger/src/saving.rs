//! A ledger as bytes. They hold only the log: reading commits it all again, under every rule.

use crate::wire::{Put, Reader};
use crate::{Actor, Code, Error, Head, Ledger, Proposal, Receipt, Result, Transaction};

const MAGIC: &[u8] = b"myriad ledger\0\r\n";
const FORMAT: usize = 1;

impl Ledger {
    /// Its byte form. The same history always gives the same bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = MAGIC.to_vec();
        bytes.reserve(self.log.iter().map(|entry| entry.proposal.as_bytes().len()).sum());
        bytes.put_word(FORMAT);
        bytes.put_bytes(self.name().as_bytes());
        bytes.extend(self.founder().0);
        bytes.extend(self.origin().0);
        bytes.put_long(self.log.len() as u64);
        for entry in &self.log {
            bytes.put_bytes(&entry.transaction.to_bytes());
            bytes.put_bytes(entry.proposal.as_bytes());
            bytes.extend(entry.receipt.to_bytes());
        }
        bytes
    }

    /// Reads the byte form, and refuses damage and any history that breaks a rule. Bytes cannot
    /// prove who wrote them: for that, compare [`Ledger::head`] with one that you trust.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let other = || Error::new(Code::Snapshot, "the bytes are not those of a ledger");
        let damaged = |error| Error::new(Code::Snapshot, format!("the ledger is damaged: {error}"));
        let mut reader = Reader(bytes.strip_prefix(MAGIC).ok_or_else(other)?);
        match reader.word().map_err(damaged)? {
            0 => Err(other()),
            FORMAT => Self::read(reader).map_err(damaged),
            newer => {
                let message =
                    format!("the ledger is in format {newer}, and this release reads {FORMAT}");
                Err(Error::new(Code::SnapshotFormat, message))
            }
        }
    }

    fn read(mut reader: Reader) -> Result<Self> {
        let mut ledger = Self::new(reader.text()?, Actor(reader.array()?))?;
        if ledger.origin() != Head(reader.array()?) {
            return Err(Error::malformed("its name and founder do not match their hash"));
        }
        for sequence in 1..=reader.long()? {
            let read = ledger.read_entry(&mut reader);
            read.map_err(|error| error.within(&format!("commit {sequence}")))?;
        }
        reader.finish().map(|()| ledger)
    }

    fn read_entry(&mut self, reader: &mut Reader) -> Result<()> {
        let transaction = Transaction::from_bytes(reader.bytes()?)?;
        let proposal = Proposal::from_bytes(reader.bytes()?)?;
        if Receipt::read(reader)? != self.commit(&transaction, &proposal)? {
            return Err(Error::malformed("the receipt is not the one that the transaction gives"));
        }
        Ok(())
    }
}
