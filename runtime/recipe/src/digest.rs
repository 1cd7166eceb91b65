//! The byte encoding that every digest is made of.

use std::fmt;

/// A BLAKE3 hash.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(pub [u8; 32]);

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&blake3::Hash::from_bytes(self.0).to_hex())
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Writes values as bytes, such that no two sequences of one layout give the same bytes.
#[derive(Debug)]
pub struct Encoder(pub(crate) Vec<u8>);

impl Encoder {
    /// Starts with a tag, which keeps digests of different things apart.
    pub fn new(tag: &str) -> Self {
        let mut bytes = Vec::with_capacity(256);
        bytes.extend_from_slice(tag.as_bytes());
        Self(bytes)
    }

    /// One byte.
    pub fn byte(&mut self, byte: u8) -> &mut Self {
        self.0.push(byte);
        self
    }

    /// Eight bytes, little-endian.
    pub fn long(&mut self, value: u64) -> &mut Self {
        self.0.extend_from_slice(&value.to_le_bytes());
        self
    }

    /// How many of something follow, as a [long](Self::long).
    pub fn count(&mut self, count: usize) -> &mut Self {
        self.long(count as u64)
    }

    /// Their count, and then the bytes.
    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.count(bytes.len()).0.extend_from_slice(bytes);
        self
    }

    /// Its UTF-8, as [bytes](Self::bytes).
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.bytes(text.as_bytes())
    }

    /// Its 32 bytes.
    pub fn digest(&mut self, digest: Digest) -> &mut Self {
        self.0.extend_from_slice(&digest.0);
        self
    }

    /// The hash of all that has been written.
    pub fn finish(&self) -> Digest {
        Digest(blake3::hash(&self.0).into())
    }
}
