//! The pieces that every byte form is made of.

use crate::{Error, Result};

/// A number with some bytes: a fact's subject and value, for one.
pub(crate) type Item<'b> = (u64, &'b [u8]);

/// The bytes that an item takes beside its own.
pub(crate) const ITEM_OVERHEAD: usize = 12;

pub(crate) trait Put {
    fn put_word(&mut self, word: usize);
    fn put_long(&mut self, long: u64);
    fn put_bytes(&mut self, bytes: &[u8]);

    fn put_item(&mut self, (number, bytes): Item) {
        self.put_long(number);
        self.put_bytes(bytes);
    }
}

impl Put for Vec<u8> {
    fn put_word(&mut self, word: usize) {
        self.extend_from_slice(&u32::try_from(word).expect("it is within a limit").to_le_bytes());
    }

    fn put_long(&mut self, long: u64) {
        self.extend_from_slice(&long.to_le_bytes());
    }

    fn put_bytes(&mut self, bytes: &[u8]) {
        self.put_word(bytes.len());
        self.extend_from_slice(bytes);
    }
}

/// The bytes that are left to read. It borrows, so a false length allocates nothing.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'b>(pub &'b [u8]);

#[cold]
fn cut_short() -> Error {
    Error::malformed("the bytes end too soon")
}

impl<'b> Reader<'b> {
    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (array, rest) = self.0.split_first_chunk().ok_or_else(cut_short)?;
        self.0 = rest;
        Ok(*array)
    }

    #[inline]
    pub fn word(&mut self) -> Result<usize> {
        Ok(u32::from_le_bytes(self.array()?) as usize)
    }

    #[inline]
    pub fn long(&mut self) -> Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    #[inline]
    pub fn bytes(&mut self) -> Result<&'b [u8]> {
        let length = self.word()?;
        self.0.split_off(..length).ok_or_else(cut_short)
    }

    pub fn text(&mut self) -> Result<&'b str> {
        str::from_utf8(self.bytes()?).map_err(|_| Error::malformed("a name is not UTF-8"))
    }

    #[inline]
    pub fn item(&mut self) -> Result<Item<'b>> {
        Ok((self.long()?, self.bytes()?))
    }

    pub fn finish(self) -> Result<()> {
        match self.0.len() {
            0 => Ok(()),
            left => Err(Error::malformed(format!("{left} bytes follow the end"))),
        }
    }
}

/// Items, end to end, that are known to be whole.
#[derive(Clone, Copy, Default)]
pub(crate) struct Items<'b>(pub &'b [u8]);

impl<'b> Iterator for Items<'b> {
    type Item = Item<'b>;

    #[inline]
    fn next(&mut self) -> Option<Item<'b>> {
        let mut reader = Reader(self.0);
        let item = (!self.0.is_empty()).then(|| reader.item().expect("they have been checked"));
        self.0 = reader.0;
        item
    }
}
